//! A Markdown file that people edit too. It is read leniently and changed a line at a time, so the rest stays as it is.

use std::ops::Range;

use itertools::Itertools;

use crate::source::decode;
use crate::text::Printable;
use crate::workbench::markdown::MARK;

#[derive(Clone, PartialEq)]
pub struct Page {
    pub lines: Vec<String>,
    ending: &'static str,
    has_mark: bool,
}

/// The columns of a table. It is known by the first two, and the file may have them in any order, among others.
pub type Columns<const N: usize> = [&'static str; N];

pub struct Row<const N: usize> {
    pub line: usize,
    pub cells: [String; N],
}

impl Page {
    pub fn new(text: &str) -> Self {
        Self {
            lines: decode(text.as_bytes()).lines().map(str::to_owned).collect(),
            ending: if text.contains("\r\n") { "\r\n" } else { "\n" },
            has_mark: text.starts_with(MARK),
        }
    }

    /// With the line endings and byte-order mark that it came with.
    pub fn text(&self) -> String {
        let lines = self.lines.iter().flat_map(|line| [line, self.ending]);
        self.has_mark.then_some(MARK).into_iter().chain(lines).collect()
    }

    /// Adds lines at the end, after an empty one.
    pub fn append(&mut self, text: &str) {
        self.lines.extend(self.lines.last().is_some_and(|last| !last.trim().is_empty()).then(String::new));
        self.lines.extend(text.lines().map(str::to_owned));
    }

    /// Each heading's text, and the lines below it.
    pub fn sections(&self) -> Vec<(&str, Range<usize>)> {
        let starts = self.lines.iter().positions(|line| heading(line).is_some()).chain([self.lines.len()]);
        let section = |(start, end): (usize, usize)| Some((heading(&self.lines[start])?, start + 1..end));
        starts.tuple_windows().filter_map(section).collect()
    }

    pub fn section(&self, title: &str) -> Option<Range<usize>> {
        self.sections().into_iter().find(|section| is_named(section.0, title)).map(|section| section.1)
    }

    /// The line and value of `- Name: value`, however it is emphasised.
    pub fn field(&self, mut within: Range<usize>, name: &str) -> Option<(usize, &str)> {
        within.find_map(|line| {
            let (label, value) =
                self.lines[line].split_once(':').filter(|(label, _)| is_named(label, name))?;
            let emphasis =
                &label[..label.len() - label.trim_start_matches(|c: char| !c.is_alphabetic()).len()];
            let value = if emphasis.contains("**") { value.trim_start_matches('*') } else { value };
            Some((line, value.trim()))
        })
    }

    pub fn set_field(&mut self, within: Range<usize>, name: &str, value: &str) {
        if let Some((line, old)) = self.field(within, name) {
            let label = self.lines[line].trim_end().strip_suffix(old).unwrap_or_default().trim_end();
            self.lines[line] = format!("{label} {}", Printable(value));
        }
    }

    pub fn rows<const N: usize>(&self, columns: Columns<N>) -> Vec<Row<N>> {
        let Some((header, places)) = self.header(columns) else { return Vec::new() };
        let row = |line: usize| {
            let cells = cells(&self.lines[line]);
            let is_rule = cells.iter().all(|cell| cell.chars().all(|c| "-: ".contains(c)));
            let cell = |place: Option<usize>| {
                place.and_then(|it| cells.get(it)).map_or(String::new(), |it| it.trim().replace("\\|", "|"))
            };
            (!is_rule).then(|| Row { line, cells: places.map(cell) })
        };
        self.table(header).filter_map(row).collect()
    }

    /// Adds rows, and the table if there is none.
    pub fn extend<const N: usize>(&mut self, columns: Columns<N>, rows: &[[impl AsRef<str>; N]]) {
        if self.header(columns).is_none() && !rows.is_empty() {
            self.append(&table(columns));
        }
        let Some((header, _)) = self.header(columns) else { return };
        let end = self.table(header).last().unwrap_or(header) + 1;
        let empty = format!("|{}", " |".repeat(cells(&self.lines[header]).len()));
        self.lines.splice(end..end, vec![empty; rows.len()]);
        for (values, line) in rows.iter().zip(end..) {
            columns
                .iter()
                .zip(values)
                .for_each(|(column, value)| self.set(columns, line, column, value.as_ref()));
        }
    }

    /// Changes one cell, unless its column has been removed.
    pub fn set<const N: usize>(&mut self, columns: Columns<N>, line: usize, column: &str, value: &str) {
        let index = columns.iter().position(|it| *it == column).expect("it is one of the columns");
        let Some(place) = self.header(columns).and_then(|(_, places)| places[index]) else { return };
        let mut cells = cells(&self.lines[line]).into_iter().map(str::to_owned).collect_vec();
        cells.resize(cells.len().max(place + 1), " ".into());
        let value = Printable(value).to_string().replace('|', "\\|");
        // A cell that is padded to its column's width stays so.
        let width = if cells[place].ends_with("  ") { cells[place].chars().count() - 2 } else { 0 };
        cells[place] = format!(" {value:width$} ");
        self.lines[line] = format!("|{}|", cells.join("|"));
    }

    /// The header's line, and where each column is in it.
    fn header<const N: usize>(&self, columns: Columns<N>) -> Option<(usize, [Option<usize>; N])> {
        self.lines.iter().enumerate().filter(|(_, text)| text.contains('|')).find_map(|(line, text)| {
            let cells = cells(text);
            let places = columns.map(|column| cells.iter().position(|cell| is_named(cell, column)));
            places[..2].iter().all(Option::is_some).then_some((line, places))
        })
    }

    /// The lines of a table below its header. An empty line or a remark between rows does not end it.
    fn table(&self, header: usize) -> impl Iterator<Item = usize> {
        let has_edge = |line: usize| self.lines[line].trim_start().starts_with('|');
        let width = cells(&self.lines[header]).len();
        let is_row = move |line: usize| has_edge(line) || self.lines[line].matches('|').count() + 1 >= width;
        let is_header = move |line: usize| {
            let is_rule = |next: &String| {
                next.contains('|') && next.contains('-') && next.chars().all(|c| "|-: \t".contains(c))
            };
            self.lines.get(line + 1).is_some_and(is_rule)
        };
        let below = (header + 1..self.lines.len())
            .take_while(move |line| heading(&self.lines[*line]).is_none() && !is_header(*line));
        below.filter(move |line| is_row(*line) && !self.lines[*line].trim_start().starts_with("<!--"))
    }
}

/// An empty table.
pub fn table<const N: usize>(columns: Columns<N>) -> String {
    format!("| {} |\n|{}\n", columns.join(" | "), " --- |".repeat(N))
}

fn heading(line: &str) -> Option<&str> {
    line.trim_start()
        .strip_prefix('#')
        .filter(|_| !line.contains(" | "))
        .map(|title| title.trim_matches(['#', ' ', '\t']))
}

/// Case, spacing, emphasis and punctuation make no difference.
pub fn is_named(written: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| c.is_alphanumeric() || *c == '#').flat_map(char::to_lowercase)
    }
    letters(written).eq(letters(name))
}

/// As they are written, padding and escapes included.
fn cells(line: &str) -> Vec<&str> {
    let (line, mut previous) = (line.trim(), ' ');
    let mut cells = line.split(|c| std::mem::replace(&mut previous, c) != '\\' && c == '|').collect_vec();
    cells.pop_if(|last| last.is_empty());
    cells.into_iter().skip(line.starts_with('|').into()).collect()
}
