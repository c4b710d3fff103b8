//! A plan's acceptance commands: where they stand in Markdown, and how a script is held to each of its lines.

use std::process::{Command, Stdio};

use itertools::Itertools;

use super::Plan;
use crate::error::{Error, Result};
use crate::source::decode;
use crate::workbench::markdown::{self, Kind};

impl Plan {
    /// The commands are those under a heading that starts with "Acceptance": each block of code, and each item
    /// of a list that starts with code.
    pub fn read(text: &str) -> Result<Self> {
        let blocks = markdown::blocks(text);
        let sections = markdown::sections(text, &blocks, |title| title.starts_with("acceptance"));
        let within = blocks.iter().filter(|block| sections.iter().any(|it| it.contains(&block.span.start)));
        let commands = within.filter_map(|block| match block.kind {
            Kind::Code => Some(without_prompts(&decode(block.code.as_bytes()))),
            Kind::Item(_) | Kind::Paragraph => markdown::leading_code(&text[block.span.clone()]),
            _ => None,
        });
        let acceptance: Vec<_> = commands.collect();
        if acceptance.is_empty() && !sections.is_empty() {
            return Err(Error::input("the plan has a section on acceptance, and no command in it")
                .help("put the commands in a block of code, or give the section another name"));
        }
        Ok(Self { plan: text.to_owned(), acceptance })
    }
}

/// In a transcript, a command follows a `$`, and goes on for as long as the shell would prompt for more.
fn without_prompts(script: &str) -> String {
    let first = script.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    if !first.is_some_and(|line| line.starts_with("$ ")) {
        return script.lines().join("\n");
    }
    let mut commands = Vec::<String>::new();
    for line in script.lines() {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push(command.to_owned()),
            (None, Some(open)) if !is_whole(open) => {
                open.extend(["\n", line.strip_prefix("> ").unwrap_or(line)])
            }
            (None, _) => {}
        }
    }
    commands.join("\n")
}

/// Makes a script fail with any of its commands. `sh -e` alone lets `! a` and `a && b` fail on all but the last line.
pub fn strict(script: &str) -> String {
    let (mut checked, mut start) = (String::new(), 0);
    for line in script.lines() {
        checked += line;
        if is_whole(&checked[start..]) {
            checked += "\n(exit $?)";
            start = checked.len();
        }
        checked += "\n";
    }
    checked
}

/// Whether a command ends with its last line. If not, it swallows the brace that the shell then misses.
fn is_whole(command: &str) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-nc", &format!("{{ :\n{command}\n}}")]).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
