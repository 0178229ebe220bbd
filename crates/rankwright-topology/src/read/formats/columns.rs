//! Which columns of a table hold what, going by its heading.

use super::Context;
use crate::read::findings::quoted;
use crate::read::words;

const LEAF_WORDS: [&str; 3] = ["leaf", "leaves", "tor"];
const OTHER_SWITCH_WORDS: [&str; 14] = [
    "switch",
    "level",
    "tier",
    "layer",
    "rack",
    "block",
    "spine",
    "superspine",
    "agg",
    "pod",
    "core",
    "zone",
    "root",
    "path",
];

/// Positions of cells in a row.
pub(super) struct Columns {
    names: Vec<usize>,
    /// Leaf first.
    switches: Vec<usize>,
    /// Cells from here on have no heading, and are further switches.
    width: usize,
}

impl Columns {
    /// A host, then its switches.
    pub(super) fn plain() -> Self {
        Self {
            names: vec![0],
            switches: Vec::new(),
            width: 1,
        }
    }

    /// Once any column is headed as a switch, those that are not are left out.
    pub(super) fn from_heading(heading: &[&str], context: &mut Context<'_>) -> Self {
        let is_leaf = |&column: &usize| has_word(heading[column], &LEAF_WORDS);
        let is_switch =
            |column: &usize| is_leaf(column) || has_word(heading[*column], &OTHER_SWITCH_WORDS);
        let (names, mut switches): (Vec<_>, Vec<_>) =
            (0..heading.len()).partition(|&column| words::is_host_heading(heading[column]));
        if switches.iter().any(is_switch) {
            let others = switches
                .extract_if(.., |column| !is_switch(column))
                .map(|column| heading[column]);
            for other in others.filter(|other| !other.is_empty()) {
                let help = "if it names switches, put `switch` or `level` in its heading";
                context.incomplete(other, format!("column {} is not read", quoted(other)), help);
            }
        }
        match switches.iter().position(is_leaf) {
            Some(leaf) if leaf + 1 == switches.len() => switches.reverse(),
            Some(leaf) => switches[..=leaf].rotate_right(1),
            None => {}
        }
        Self {
            names,
            switches,
            width: heading.len(),
        }
    }

    /// The names of a row's node.
    pub(super) fn names<'a>(&self, cells: &[&'a str]) -> Vec<&'a str> {
        self.names
            .iter()
            .filter_map(|&column| cells.get(column).copied())
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// A row's switches, up to the last that is given.
    pub(super) fn switches<'a>(&self, cells: &[&'a str]) -> Vec<&'a str> {
        let columns = self.switches.iter().copied().chain(self.width..cells.len());
        let mut switches: Vec<&str> = columns
            .map(|column| cells.get(column).copied().unwrap_or_default())
            .collect();
        while switches.pop_if(|switch| switch.is_empty()).is_some() {}
        switches
    }
}

fn has_word(heading: &str, known: &[&str]) -> bool {
    let heading = heading.to_ascii_lowercase();
    heading
        .split(|c: char| !c.is_alphabetic())
        .any(|word| known.iter().any(|known| word.starts_with(known)))
}
