//! The programs under `tests/flows`, damaged at random. No scan of them may crash, hang or be stale.
//!
//! `OUSAST_TEST_ROUNDS=200` makes a long run. The rounds are the same each time.

use std::time::Duration;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::flows::programs;
use crate::workspace::{Run, Workspace};

const FILES_PER_ROUND: usize = 24;

#[derive(Clone, Copy, Debug)]
enum Damage {
    Truncate,
    Delete,
    /// With some of another file.
    Splice,
    /// Repeats a few words, which makes long chains of operators, calls and arguments.
    Stutter(usize),
    /// Repeats a few lines, which makes huge functions.
    Lengthen(usize),
    /// Puts a bracket, with the start of its line, inside itself.
    Nest(usize),
}

/// Where it is done: a start, a length, and for a splice another file and a place in that.
type Mutation = (Damage, Index, usize, Index, Index);

fn mutation() -> impl Strategy<Value = Mutation> {
    let times = || select(&[2, 30, 600, 5000][..]);
    let damage = prop_oneof![
        1 => Just(Damage::Truncate),
        3 => Just(Damage::Delete),
        3 => Just(Damage::Splice),
        1 => times().prop_map(Damage::Stutter),
        1 => times().prop_map(|times| Damage::Lengthen(times.min(150))),
        1 => times().prop_map(Damage::Nest),
    ];
    (damage, any::<Index>(), 1..6usize, any::<Index>(), any::<Index>())
}

/// The text before, within and after `length` of its pieces, which end at `ends`.
fn around(text: &str, ends: impl Fn(char) -> bool, start: Index, length: usize) -> [&str; 3] {
    let cuts: Vec<_> = text.match_indices(ends).map(|(at, _)| at).chain([text.len()]).collect();
    let first = start.index(cuts.len());
    let (from, to) = (cuts[first], cuts[(first + length).min(cuts.len() - 1)]);
    [&text[..from], &text[from..to], &text[to..]]
}

fn mutated(
    text: &str,
    (damage, start, length, other, there): Mutation,
    others: &[(String, String)],
) -> String {
    let is_mark = |character: char| !character.is_alphanumeric();
    let [before, words, after] = around(text, is_mark, start, length);
    match damage {
        Damage::Truncate => before.into(),
        Damage::Delete => [before, after].concat(),
        Damage::Splice => {
            [before, around(&other.get(others).1, is_mark, there, length * 8)[1], after].concat()
        }
        Damage::Stutter(times) => [before, &words.repeat(times), after].concat(),
        Damage::Lengthen(times) => {
            let [before, lines, after] = around(text, |character| character == '\n', start, length);
            [before, &lines.repeat(times), after].concat()
        }
        Damage::Nest(times) => nested(text, start, times).unwrap_or_else(|| text.into()),
    }
}

fn nested(text: &str, start: Index, times: usize) -> Option<String> {
    let open = around(text, |character| "([{".contains(character), start, 0)[0].len();
    let mut depth = 0;
    let closes = |character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0
    };
    let close = open + text[open..].find(closes)?;
    // A block comes with its `if` or `while`, and arguments with their function.
    let starts_head = if text[open..].starts_with('{') { &['\n'][..] } else { &['\n', ' ', '(', '['] };
    let head = text[..open].rfind(starts_head).map_or(0, |at| at + 1);
    let (opening, closing) = (text[head..=open].repeat(times), text[close..=close].repeat(times));
    Some([&text[..head], &opening, &text[open + 1..close], &closing, &text[close + 1..]].concat())
}

#[test]
fn values_that_share_their_parts_take_no_exponential_time() {
    let flags: String = (0..64).map(|n| format!("f{0} = f{n} and f{n}\n", n + 1)).collect();
    let doubling = "x = x + x\n".repeat(64);
    let start = "import os, flask\nx = flask.request.args['x']\nf0 = x == 'a'\n";
    let workspace = Workspace::with(&[
        ("flags.py", &format!("{start}{flags}if not f64: os.system(x)")),
        ("doubling.py", &format!("{start}{doubling}os.system(x)")),
    ]);
    scan(&workspace).exits(1).says("flags.py").says("doubling.py");
}

fn scan(workspace: &Workspace) -> Run {
    let mut command = assert_cmd::Command::from_std(workspace.command("scan . --include-all"));
    command.timeout(Duration::from_secs(300)).output().unwrap().into()
}

fn rounds() -> impl Iterator<Item = (usize, String)> {
    let rounds = std::env::var("OUSAST_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let languages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/flows")).unwrap();
    let languages = languages.map(|folder| folder.unwrap().file_name().into_string().unwrap()).sorted();
    (0..rounds).cartesian_product(languages)
}

/// Adds a blank line, or copies, moves or deletes a few lines.
fn edited(text: &str, (kind, start, length, to): (u8, Index, usize, Index)) -> String {
    let [before, lines, after] = around(text, |character| character == '\n', start, length);
    let rest = if kind < 2 { text.to_owned() } else { [before, after].concat() };
    let [above, _, below] = around(&rest, |character| character == '\n', to, 0);
    [above, ["\n", lines, lines, ""][usize::from(kind)], below].concat()
}

#[test]
fn a_scan_after_random_edits_equals_a_cold_one() {
    let mut runner = TestRunner::deterministic();
    for (round, language) in rounds() {
        let files: Vec<_> = programs(&language).into_iter().flat_map(|program| program.files).collect();
        let workspace = Workspace::default();
        let scan = |flags: &str| {
            workspace
                .run(&format!("scan --include-all --format json --show disputed,rejected {flags}"))
                .exits(1)
                .stdout
        };
        files.iter().for_each(|(path, text)| workspace.write(path, text));
        scan("");
        for (path, text) in &files {
            let edit = (0..4u8, any::<Index>(), 1..4usize, any::<Index>());
            workspace.write(path, edited(text, edit.new_tree(&mut runner).unwrap().current()));
        }
        let (warm, cold) = (scan(""), scan("--force"));
        let difference = warm.lines().zip(cold.lines()).position(|(warm, cold)| warm != cold);
        assert!(warm == cold, "round {round} of {language} differs at line {difference:?}:\n{warm}\n{cold}");
    }
}

#[test]
fn no_damaged_program_crashes_or_hangs_a_scan() {
    let mut runner = TestRunner::deterministic();
    for (round, language) in rounds() {
        let files: Vec<_> = programs(&language).into_iter().flat_map(|program| program.files).collect();
        let workspace = Workspace::default();
        // The rest of each program stays whole, so that flows still cross files.
        files.iter().for_each(|(path, text)| workspace.write(path, text));
        let plan = prop::collection::vec((any::<Index>(), mutation()), FILES_PER_ROUND);
        for (number, (file, mutation)) in
            plan.new_tree(&mut runner).unwrap().current().into_iter().enumerate()
        {
            let (path, text) = file.get(&files);
            let (folder, name) = path.rsplit_once('/').unwrap();
            workspace.write(&format!("{folder}/m{number}{name}"), mutated(text, mutation, &files));
        }
        let run = scan(&workspace);
        // It finds what is left whole. A file that nests too deeply is reported, and makes it exit 3.
        if !matches!(run.code, Some(1 | 3)) || run.stderr.contains("panicked") {
            let kept = workspace.home.with_extension("kept");
            std::fs::rename(&workspace.root, &kept).unwrap();
            panic!("round {round} of {language}, kept in {kept}, ended with {:?}:\n{}", run.code, run.stderr);
        }
    }
}
