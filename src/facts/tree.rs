//! A syntax tree flattened into one array, which front ends walk far faster than the parser's own.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{ParseOptions, Parser};
use ustr::{Ustr, ustr};

use super::MAX_DEPTH;
use crate::finding::SkipReason;

/// The parser reports progress every hundred operations. Ordinary code needs about one operation for
/// each byte; error recovery on garbage can need thousands.
const MAX_REPORTS_PER_KIB: usize = 400;

/// A grammar, with its names ready to compare.
pub struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<&'static str>,
    named: Vec<bool>,
    comments: Vec<u16>,
    fields: Vec<&'static str>,
}

impl Grammar {
    pub fn new(language: impl Into<tree_sitter::Language>) -> Self {
        let language = language.into();
        let keep = |name: Option<&str>| ustr(name.unwrap_or_default()).as_str();
        let ids = 0..language.node_kind_count() as u16;
        let kinds: Vec<_> = ids.clone().map(|id| keep(language.node_kind_for_id(id))).collect();
        Self {
            comments: ids.clone().filter(|id| kinds[usize::from(*id)].ends_with("comment")).collect(),
            kinds,
            named: ids.map(|id| language.node_kind_is_named(id)).collect(),
            fields: (0..=language.field_count() as u16)
                .map(|id| keep(language.field_name_for_id(id)))
                .collect(),
            language,
        }
    }

    /// The parser's own tree, unless the text sends it into a runaway recovery.
    fn parse(&self, text: &str) -> Option<tree_sitter::Tree> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        let mut allowance = (text.len() / 1024 + 8) * MAX_REPORTS_PER_KIB;
        let mut spend = |_: &_| {
            allowance -= 1;
            if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.language).expect("the grammars are built with the parser");
            let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
            parser.parse_with_options(
                &mut read,
                None,
                Some(ParseOptions::new().progress_callback(&mut spend)),
            )
        })
    }
}

struct Raw {
    kind: u16,
    field: u16,
    start: u32,
    end: u32,
    /// The index just past its last descendant.
    next: u32,
}

pub struct Tree<'t> {
    grammar: &'static Grammar,
    text: &'t str,
    nodes: Vec<Raw>,
    pub comments: Vec<Range<usize>>,
    pub has_errors: bool,
    pub depth: usize,
}

impl<'t> Tree<'t> {
    pub fn parse(grammar: &'static Grammar, text: &'t str) -> Result<Self, SkipReason> {
        let parsed = grammar.parse(text).ok_or(SkipReason::Unreadable)?;
        let root = parsed.root_node();
        let nodes = Vec::with_capacity(root.descendant_count());
        let mut tree =
            Self { grammar, text, nodes, comments: Vec::new(), has_errors: root.has_error(), depth: 0 };
        let mut cursor = root.walk();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let node = cursor.node();
            let kind = node.kind_id();
            if grammar.comments.contains(&kind) {
                tree.comments.push(node.byte_range());
            } else {
                let index = tree.nodes.len();
                let field = cursor.field_id().map_or(0, |field| field.get());
                let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
                tree.nodes.push(Raw { kind, field, start, end, next: index as u32 + 1 });
                if node.child_count() > 0 && cursor.goto_first_child() {
                    open.push(index);
                    tree.depth = tree.depth.max(open.len());
                    if tree.depth > MAX_DEPTH {
                        return Err(SkipReason::TooDeep);
                    }
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return Ok(tree) };
                tree.nodes[parent].next = tree.nodes.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    pub fn root(&'t self) -> Node<'t> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Node<'t> {
    fn raw(self) -> &'t Raw {
        &self.tree.nodes[self.index as usize]
    }

    pub fn kind(self) -> &'static str {
        self.tree.grammar.kinds.get(usize::from(self.raw().kind)).unwrap_or(&"ERROR")
    }

    /// The field of its parent that it fills, or the empty string.
    pub fn role(self) -> &'static str {
        self.tree.grammar.fields[usize::from(self.raw().field)]
    }

    pub fn bytes(self) -> Range<usize> {
        self.raw().start as usize..self.raw().end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.bytes()).unwrap_or_default()
    }

    pub fn name(self) -> Ustr {
        ustr(self.text())
    }

    /// All children, keywords and punctuation included.
    pub fn tokens(self) -> impl Iterator<Item = Self> + Clone {
        let (tree, end) = (self.tree, self.raw().next);
        let at = move |index| (index < end).then_some(Self { tree, index });
        std::iter::successors(at(self.index + 1), move |child| at(child.raw().next))
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let named = &self.tree.grammar.named;
        self.tokens().filter(|child| *named.get(usize::from(child.raw().kind)).unwrap_or(&true))
    }

    /// Everything below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        (self.index + 1..self.raw().next).map(move |index| Self { tree: self.tree, index })
    }

    /// Everything that starts after it ends, in source order.
    pub fn following(self) -> impl Iterator<Item = Self> {
        (self.raw().next..self.tree.nodes.len() as u32).map(move |index| Self { tree: self.tree, index })
    }

    /// The nodes around it, from the root inward. Each step searches a node's children.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let inward = move |outer: &Self| outer.tokens().find(|child| child.raw().next > self.index);
        std::iter::successors(Some(self.tree.root()), inward).take_while(move |node| node.index < self.index)
    }

    /// The file's text up to it, comments included.
    pub fn text_before(self) -> &'t str {
        self.tree.text.get(..self.bytes().start).unwrap_or_default()
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn fields(self, name: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(move |child| child.role() == name)
    }

    pub fn field(self, name: &'static str) -> Option<Self> {
        self.fields(name).next()
    }

    /// The text of a field, or the empty string.
    pub fn field_text(self, name: &'static str) -> &'t str {
        self.field(name).map_or("", Self::text)
    }

    pub fn all(self, kind: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(move |child| child.kind() == kind)
    }

    pub fn find(self, kind: &'static str) -> Option<Self> {
        self.all(kind).next()
    }

    pub fn has(self, kind: &'static str) -> bool {
        self.find(kind).is_some()
    }
}
