//! Parses a very large graph a few targets at a time.
//!
//! The parser holds all of a document's events at once, which for a hundred thousand targets is fifteen times the
//! size of their text.

use bumpalo::Bump;

use super::yaml::{Yaml, refuse_repeats};

const PIECE: usize = 64 << 10;

/// The document, if it is large and falls into pieces that each parse.
///
/// That makes it safe to cut at any line that is indented like a target's name: a cut through a quoted string or a
/// bracket, or between an anchor and its alias, leaves a piece that does not.
pub fn parse<'a>(text: &'a str, arena: &'a Bump) -> Option<Yaml<'a>> {
    const KEY: &str = "\ntargets:";
    let key = memchr::memmem::find(text.as_bytes(), KEY.as_bytes()).filter(|_| text.len() > 4 * PIECE)?;
    let start = key + KEY.len() + text[key + KEY.len()..].find('\n')? + 1;
    let entries = |piece: &'a str| {
        Yaml::parse_whole(piece, arena).ok()?.entries().ok().filter(|_| !piece.contains("<<:"))
    };

    let mut top = entries(&text[..start])?.to_vec();
    let (mut targets, mut indent) = (Vec::new(), None);
    let (mut from, mut to) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        let content = line.trim_start_matches(' ');
        let depth = line.len() - content.len();
        if !content.starts_with(['#', '\r', '\n']) {
            if depth == 0 {
                break;
            } else if depth == *indent.get_or_insert(depth) && to - from > PIECE {
                targets.extend_from_slice(entries(&text[from..to])?);
                from = to;
            }
        }
        to += line.len();
    }
    targets.extend_from_slice(entries(&text[from..to])?);
    top.last_mut().filter(|last| **last == ("targets", Yaml::Null))?.1 =
        Yaml::Map(arena.alloc_slice_copy(&targets));
    top.extend_from_slice(entries(&text[to..]).filter(|_| !text[to..].starts_with(['-', '.']))?);
    refuse_repeats(&targets).and(refuse_repeats(&top)).ok()?;
    Some(Yaml::Map(arena.alloc_slice_copy(&top)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(target: &str, tail: &str) -> String {
        let targets =
            (0..6000).map(|n| format!("  t{n}:\n    inputs: [1.10, a/rather/long/path]\n# c\n\n{target}"));
        format!("version: 1\nvars: {{a: &a x}}\ntargets: # all\n{}{tail}", targets.collect::<String>())
    }

    #[test]
    fn pieces_give_the_same_tree_as_the_whole() {
        let (arena, text) = (Bump::new(), graph("    run: |\n      a\n\n", "default: t1\n"));
        assert!(parse(&text, &arena).unwrap() == Yaml::parse_whole(&text, &arena).unwrap());
    }

    #[test]
    fn what_cannot_be_cut_is_left_whole() {
        let arena = Bump::new();
        for text in [
            graph("    run: *a\n", ""),
            graph("", "  t1: {}\n"),
            graph("", "vars: {}\n"),
            graph("", "---\na: b\n"),
        ] {
            assert!(parse(&text, &arena).is_none());
        }
    }
}
