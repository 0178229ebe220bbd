//! Collects findings so that a slip in a generator, made for every device, does not bury the rest.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexMap;
use rankwright_diagnostic::{Diagnostic, Label, Rule, Span};

use super::json::Located;
use crate::rules;

const MOST_OF_A_RULE: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Findings {
    kept: Vec<Diagnostic>,
    /// For each code, how many were found, and the first that was left out.
    tallies: IndexMap<&'static str, (usize, Option<Diagnostic>)>,
}

impl Findings {
    pub(super) fn add(
        &mut self,
        rule: &'static Rule,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.push(
            Diagnostic::new(rule, message)
                .with_span(span)
                .with_help(help),
        );
    }

    pub(super) fn push(&mut self, finding: Diagnostic) {
        let (count, first_left_out) = self.tallies.entry(finding.code()).or_default();
        *count += 1;
        if *count <= MOST_OF_A_RULE {
            self.kept.push(finding);
        } else {
            first_left_out.get_or_insert(finding);
        }
    }

    /// Reports each value that has come before, pointing at both places.
    pub(super) fn require_unique<T: Display + Eq + Hash>(
        &mut self,
        rule: &'static Rule,
        field: &str,
        help: &str,
        values: impl IntoIterator<Item = Located<T>>,
    ) {
        let mut seen = HashMap::new();
        for Located { value, span } in values {
            match seen.entry(value) {
                Entry::Vacant(first) => _ = first.insert(span),
                Entry::Occupied(first) => self.push(
                    Diagnostic::new(rule, format!("{field} {} is used twice", first.key()))
                        .with_span(span)
                        .with_related(Label::new(*first.get(), "first used here"))
                        .with_help(help),
                ),
            }
        }
    }

    /// Reports ranks that repeat, and the first that is not below `count`, if that is known.
    pub(super) fn require_dense_ranks(&mut self, ranks: &[Located<u32>], count: Option<usize>) {
        let help = "number the ranks from 0 through the whole table, leaving none out";
        self.require_unique(
            &rules::RANK_TABLE_RANKS,
            "rank_id",
            help,
            ranks.iter().copied(),
        );
        if let Some(count) = count
            && let Some(rank) = ranks.iter().find(|rank| rank.value as usize >= count)
        {
            let message = format!(
                "rank_id {} leaves a gap: the number of ranks is {count}",
                rank.value
            );
            self.add(&rules::RANK_TABLE_RANKS, rank.span, message, help);
        }
    }

    pub(super) fn into_sorted(mut self) -> Vec<Diagnostic> {
        for (count, first_left_out) in self.tallies.into_values() {
            self.kept.extend(
                first_left_out.map(|finding| match count - MOST_OF_A_RULE - 1 {
                    0 => finding,
                    more => finding.with_help(format!("{more} more of this kind are not listed")),
                }),
            );
        }
        self.kept.sort_by_key(Diagnostic::span);
        self.kept
    }
}
