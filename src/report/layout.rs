//! Places the boxes of a dependency graph in rows, each below all that it needs.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

/// In cells, which the page scales.
#[derive(Debug, PartialEq, Serialize)]
pub struct Layout {
    /// Each box's column and row. Rows are centred, so a column may be a half.
    cells: Vec<(f32, usize)>,
    /// From the needed box to the one that needs it, less those that a longer path implies.
    edges: Vec<(usize, usize)>,
    columns: usize,
    rows: usize,
}

impl Layout {
    /// An edge that would close a cycle is left out: targets can form one where their nodes do not.
    pub fn new(boxes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut above = vec![BTreeSet::new(); boxes];
        let mut needs = vec![Vec::new(); boxes];
        for (from, to) in edges.unique() {
            if from != to && !above[from].contains(&to) {
                needs[to].push(from);
                let gained = above[from].iter().copied().chain([from]).collect_vec();
                let below = above.iter_mut().enumerate().filter(|(one, set)| *one == to || set.contains(&to));
                below.for_each(|(_, set)| set.extend(&gained));
            }
        }

        let mut cells = vec![(0.0, 0); boxes];
        for one in (0..boxes).sorted_by_key(|&one| above[one].len()) {
            cells[one].1 = needs[one].iter().map(|&need| cells[need].1 + 1).max().unwrap_or(0);
        }
        let rows = (0..boxes).into_group_map_by(|&one| cells[one].1);
        let columns = rows.values().map(Vec::len).max().unwrap_or(0);
        for row in rows.values() {
            for (place, &one) in row.iter().enumerate() {
                cells[one].0 = (columns - row.len()) as f32 / 2.0 + place as f32;
            }
        }

        let all = (0..boxes).flat_map(|to| needs[to].iter().map(move |&from| (from, to)));
        let edges = all.filter(|(from, to)| !needs[*to].iter().any(|&other| above[other].contains(from)));
        Self { cells, edges: edges.collect(), columns, rows: rows.len() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diamond_is_centred_and_loses_its_shortcut_and_its_cycle() {
        let layout = Layout::new(4, [(0, 1), (0, 2), (0, 3), (1, 3), (2, 3), (3, 0)].into_iter());
        assert_eq!(layout.cells, [(0.5, 0), (0.0, 1), (1.0, 1), (0.5, 2)]);
        assert_eq!(layout.edges, [(0, 1), (0, 2), (1, 3), (2, 3)]);
    }
}
