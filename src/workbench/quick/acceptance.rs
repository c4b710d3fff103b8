//! A plan's acceptance commands: where they stand in Markdown, and how a script is held to each of its lines.

use std::process::{Command, Stdio};

use super::Plan;
use crate::error::{Error, Result};
use crate::workbench::markdown::{self, Kind};

impl Plan {
    /// The commands are those under a heading that starts with "Acceptance": each block of code, and each item
    /// of a list that starts with code.
    pub fn read(text: &str) -> Result<Self> {
        let blocks = markdown::blocks(text);
        let sections = markdown::sections(text, &blocks, |title| title.starts_with("acceptance"));
        let within = blocks.iter().filter(|block| sections.iter().any(|it| it.contains(&block.span.start)));
        let commands = within.filter_map(|block| match (block.kind, &text[block.span.clone()]) {
            (Kind::Code, script) => Some(without_prompts(script)),
            (Kind::Item(_) | Kind::Paragraph, line) => markdown::leading_code(line),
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

/// In a transcript, only the lines after a `$` are commands.
fn without_prompts(script: &str) -> String {
    let is_transcript = script.starts_with("$ ");
    let lines =
        script.lines().filter_map(|line| if is_transcript { line.strip_prefix("$ ") } else { Some(line) });
    itertools::join(lines, "\n")
}

/// Makes a script fail with any of its commands. `sh -e` alone lets `! a` and `a && b` fail on all but the last line.
pub fn strict(script: &str) -> String {
    let (mut checked, mut start) = (String::new(), 0);
    for line in script.lines() {
        checked.extend([line, "\n"]);
        if is_whole(&checked[start..], line.trim()) {
            checked += "(exit $?)\n";
            start = checked.len();
        }
    }
    checked
}

/// Whether a command ends with its `last` line. The shell says so, but lets a here-document or a `\` run out.
fn is_whole(command: &str, last: &str) -> bool {
    let delimiter = command
        .rsplit_once("<<")
        .and_then(|(_, rest)| shlex::Shlex::new(rest.trim_start_matches('-')).next());
    let mut shell = Command::new("/bin/sh");
    !last.ends_with('\\')
        && delimiter.is_none_or(|delimiter| delimiter == last)
        && shell.args(["-nc", command]).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
