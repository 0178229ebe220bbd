//! Which names a file uses itself, wherever it does: in a test, a substitution or another language.

use std::collections::HashSet;

use rankwright_diagnostic::Span;

use super::{Assignment, Reach};
use crate::environment::is_name_char;

#[derive(Debug, Default)]
pub(super) struct Mentions<'a> {
    /// Written anywhere but in a comment or before an `=`.
    mentioned: HashSet<&'a str>,
    /// Expanded, other than to be printed or handed on under the same name.
    read: HashSet<&'a str>,
}

impl<'a> Mentions<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut mentions = Self::default();
        for line in text
            .lines()
            .map(str::trim_start)
            .filter(|line| !line.starts_with('#'))
        {
            let only_prints = line.starts_with("echo ") || line.starts_with("printf ");
            for name in line
                .split(|c| !is_name_char(c))
                .filter(|name| !name.is_empty())
            {
                let span = Span::of(name, line);
                let (before, after) = (&line[..span.start()], &line[span.end()..]);
                let assigned = before
                    .trim_end_matches(['$', '{', '"', '\''])
                    .strip_suffix('=');
                let is_handed_on = assigned.is_some_and(|assigned| assigned.ends_with(name));
                let is_expanded =
                    before.ends_with('$') || before.ends_with("${") || before.ends_with("$(");
                if is_expanded || !after.starts_with('=') {
                    mentions.mentioned.insert(name);
                }
                if is_expanded && !only_prints && !is_handed_on {
                    mentions.read.insert(name);
                }
            }
        }
        mentions
    }

    pub(super) fn classify(&self, assignments: &mut [Assignment]) {
        for Assignment { setting, reach } in assignments {
            setting.is_read_by_file = self.read.contains(setting.name.as_str());
            if *reach != Reach::Exported && self.mentioned.contains(setting.name.as_str()) {
                *reach = Reach::Shell;
            }
        }
    }
}
