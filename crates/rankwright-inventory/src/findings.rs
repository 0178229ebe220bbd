use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rankwright_diagnostic::{Diagnostic, Edit, Fix, Label, Span};

/// Findings with one cause that are listed singly. More become one.
const MAX_ALIKE: usize = 5;
/// Causes told apart for one rule, which bounds memory when millions of lines are wrong.
const MAX_CAUSES: usize = 100_000;

/// Collects findings so that one cause gives one finding, not one for each of thousands of nodes.
///
/// ```
/// use rankwright_diagnostic::Diagnostic;
/// use rankwright_inventory::{Findings, rules::MISSING_VARIABLE};
///
/// let mut findings = Findings::new();
/// for start in 0..4096 {
///     findings.push_alike("netmask", Diagnostic::new(&MISSING_VARIABLE, "no netmask").with_span(start..start + 1));
/// }
/// assert_eq!(findings.into_vec()[0].message(), "no netmask (and 4095 more like it)");
/// ```
#[derive(Debug, Clone, Default)]
pub struct Findings {
    causes: Vec<Cause>,
    by_fingerprint: HashMap<u64, usize>,
    cause_counts: HashMap<&'static str, usize>,
    pushed_count: usize,
}

#[derive(Debug, Clone)]
struct Cause {
    first: Diagnostic,
    next: Vec<Diagnostic>,
    unlisted_count: usize,
    /// The edits of the fixes of all its findings, once some are unlisted.
    edits: Vec<Edit>,
    /// The hosts of a range come one after another, and count as one place.
    last_unlisted: Option<Span>,
}

impl Findings {
    /// No findings yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a finding with a cause of its own, unless its rule has already been reported at its place.
    pub fn push(&mut self, found: Diagnostic) {
        if found.span().is_none() {
            self.push_alike(found.message().to_owned(), found);
        } else {
            self.push_alike(found.span(), found);
        }
    }

    /// Adds a finding that may share its `cause` with others of its rule.
    ///
    /// Up to five places are listed for one cause. More become one finding, which counts the rest
    /// and carries all their fixes.
    pub fn push_alike(&mut self, cause: impl Hash, found: Diagnostic) {
        self.pushed_count += 1;
        let cause_count = self.cause_counts.entry(found.code()).or_default();
        let cause = (*cause_count < MAX_CAUSES).then_some(cause);
        let fingerprint = FixedState::default().hash_one((
            found.code(),
            found.severity(),
            found.fix().is_some(),
            cause,
        ));
        let index = *self
            .by_fingerprint
            .entry(fingerprint)
            .or_insert(self.causes.len());
        match self.causes.get_mut(index) {
            None => {
                *cause_count += 1;
                self.causes.push(Cause {
                    edits: Vec::new(),
                    first: found,
                    next: Vec::new(),
                    unlisted_count: 0,
                    last_unlisted: None,
                });
            }
            Some(cause) => cause.add(found),
        }
    }

    pub(crate) fn pushed_count(&self) -> usize {
        self.pushed_count
    }

    /// The findings, in the order of the text.
    pub fn into_vec(self) -> Vec<Diagnostic> {
        let mut all = Vec::with_capacity(self.causes.len());
        for cause in self.causes {
            if cause.unlisted_count == 0 {
                all.push(cause.first);
                all.extend(cause.next);
            } else {
                all.push(cause.fold());
            }
        }
        all.sort_by_key(|found| found.span().map(Span::start));
        all
    }
}

impl Cause {
    fn add(&mut self, found: Diagnostic) {
        let is_same_place = |listed: &Diagnostic| listed.span() == found.span();
        if is_same_place(&self.first) || self.next.iter().any(is_same_place) {
            return;
        }
        if 1 + self.next.len() < MAX_ALIKE {
            self.next.push(found);
        } else if std::mem::replace(&mut self.last_unlisted, found.span()) != found.span() {
            if self.unlisted_count == 0 {
                let listed = [&self.first].into_iter().chain(&self.next);
                self.edits.extend(listed.flat_map(edits).cloned());
            }
            self.unlisted_count += 1;
            self.edits.extend_from_slice(edits(&found));
        }
    }

    fn fold(self) -> Diagnostic {
        let Self {
            first,
            next,
            unlisted_count,
            edits: mut all_edits,
            ..
        } = self;
        let message = format!(
            "{} (and {} more like it)",
            first.message(),
            next.len() + unlisted_count
        );
        let mut folded = Diagnostic::new(first.rule(), message)
            .with_severity(first.severity())
            .with_file(first.file());
        if let Some(span) = first.span() {
            folded = folded.with_span(span);
        }
        if let Some(help) = first.help() {
            folded = folded.with_help(help);
        }
        let second = next
            .first()
            .and_then(Diagnostic::span)
            .map(|span| Label::new(span, "the next like it"));
        folded = first
            .related()
            .iter()
            .cloned()
            .chain(second)
            .fold(folded, Diagnostic::with_related);
        let Some(fix) = first.fix() else {
            return folded;
        };
        all_edits.sort_by_key(Edit::span);
        all_edits.dedup();
        folded.with_fix(Fix::new(fix.title(), all_edits))
    }
}

fn edits(found: &Diagnostic) -> &[Edit] {
    found.fix().map_or(&[], Fix::edits)
}

/// The user's text as a message shows it: in backticks, and cut short if it is long.
pub(crate) fn shown(text: &str) -> String {
    const MAX_BYTES: usize = 60;
    let ending = if text.len() > MAX_BYTES { "..." } else { "" };
    format!("`{}{ending}`", &text[..text.floor_char_boundary(MAX_BYTES)])
}
