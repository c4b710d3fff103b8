//! A Markdown document as a flat list of blocks, each with its place in the text.

use std::borrow::Cow;
use std::ops::Range;

use camino::Utf8Path;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::error::{Error, Result};
use crate::input;
use crate::text::{decode_strictly, one_line};

/// The most that a draft or a plan may hold, in bytes.
const LONGEST: u64 = 1 << 20;

/// The byte-order mark, which is kept where people's files have one.
pub const MARK: &str = "\u{feff}";

pub struct Block {
    pub kind: Kind,
    /// Its words or code, without the marks that make it a block.
    pub span: Range<usize>,
    /// For code, its lines without the indentation or the `>` of what it stands in.
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With its level, and where its marks start.
    Heading(usize, usize),
    Paragraph,
    /// A list's item, with its depth from one.
    Item(usize),
    Row,
    Code,
}

/// A document's text. UTF-8 comes back byte for byte.
pub fn read(file: &Utf8Path) -> Result<String> {
    let bytes = input::read(file, LONGEST, "split it")?;
    let text = str::from_utf8(&bytes).map(Cow::from).or_else(|_| decode_strictly(&bytes));
    match text.ok().filter(|text| !text.contains('\0')) {
        None => Err(Error::input(format!("{file} is not UTF-8 text")).help("save it as UTF-8")),
        Some(text) if text.trim_start_matches(MARK).trim().is_empty() => {
            Err(Error::input(format!("{file} is empty")))
        }
        Some(text) => Ok(text.into_owned()),
    }
}

pub fn blocks(text: &str) -> Vec<Block> {
    // Editors and web pages put these where Markdown wants a plain space or line feed. No offset moves.
    let body = text.trim_start_matches(MARK).replace('\u{a0}', "  ");
    let body = if body.contains('\n') { body } else { body.replace('\r', "\n") };
    let offset = |at: usize| text.ceil_char_boundary(at + text.len() - body.len());
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut blocks, mut kind, mut depth, mut is_open) = (Vec::<Block>::new(), None, 0, false);
    for (event, span) in Parser::new_ext(&body, options).into_offset_iter() {
        let span = offset(span.start)..offset(span.end);
        let prose = |depth| Some(if depth == 0 { Kind::Paragraph } else { Kind::Item(depth) });
        let next = match event {
            Event::Start(Tag::Heading { level, .. }) => Some(Kind::Heading(level as usize, span.start)),
            Event::Start(Tag::Paragraph | Tag::Item) => prose(depth),
            Event::Start(Tag::TableHead | Tag::TableRow) => Some(Kind::Row),
            Event::Start(Tag::CodeBlock(_)) => Some(Kind::Code),
            Event::Start(Tag::MetadataBlock(_)) => None,
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {
                depth = if matches!(event, Event::Start(_)) { depth + 1 } else { depth - 1 };
                None
            }
            Event::Text(_) | Event::Code(_) | Event::InlineHtml(_) => {
                let Some(kind) = kind else { continue };
                if !std::mem::replace(&mut is_open, true) {
                    blocks.push(Block { kind, span: span.clone(), code: String::new() });
                }
                let block = blocks.last_mut().expect("one is open");
                block.span.end = span.end;
                if kind == Kind::Code {
                    block.code += &text[span];
                }
                continue;
            }
            _ => continue,
        };
        (kind, is_open) = (next, false);
    }
    blocks
}

/// Each section whose heading's title `is_wanted`, from that heading to the next that is as high.
pub fn sections(text: &str, blocks: &[Block], is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let headings = blocks.iter().filter_map(|block| match block.kind {
        Kind::Heading(level, start) => Some((level, start, &text[block.span.clone()])),
        _ => None,
    });
    let headings: Vec<_> = headings.collect();
    let wanted = headings.iter().enumerate().filter(|(_, (_, _, title))| {
        is_wanted(&one_line(title.trim_matches(|letter: char| !letter.is_alphabetic())).to_lowercase())
    });
    let section = |(at, &(level, start, _)): (usize, &(usize, usize, &str))| {
        start..headings[at + 1..].iter().find(|next| next.0 <= level).map_or(text.len(), |next| next.1)
    };
    wanted.map(section).collect()
}

/// The code that a line starts with, if it does.
pub fn leading_code(line: &str) -> Option<String> {
    match Parser::new(line).nth(1)? {
        Event::Code(code) => Some(code.into_string()),
        _ => None,
    }
}
