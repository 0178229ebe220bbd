//! The problems met in one text.

use rankwright_diagnostic::{Diagnostic, Rule, Span, limits};

use super::words;
use crate::{Host, HostError, rules};

/// A file of another kind gives a finding on every line; these many make the point.
const MAX_FINDINGS: usize = 1000;

pub(super) struct Findings<'a> {
    text: &'a str,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            diagnostics: Vec::from_iter(limits::check_size(text)),
        }
    }

    /// The text without its byte order mark; nothing if it is too large to read.
    pub(super) fn body(&self) -> &'a str {
        let text = if self.text.len() > limits::MAX_TEXT_BYTES {
            ""
        } else {
            self.text
        };
        text.trim_start_matches('\u{feff}')
    }

    /// The lines of a text in which each describes a host or a switch. If there are too many,
    /// there are none: counting them is much cheaper than reading up to the limit.
    pub(super) fn lines<'t>(
        &mut self,
        text: &'t str,
    ) -> impl Iterator<Item = &'t str> + Clone + use<'t> {
        const HEADING_LINES: usize = 16;
        let excess = (text.len() > 2 * limits::MAX_HOSTS)
            .then(|| words::lines(text).nth(limits::MAX_HOSTS + HEADING_LINES));
        if excess.flatten().is_some() {
            self.push(limits::too_many_hosts());
            return words::lines("");
        }
        words::lines(text)
    }

    pub(super) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether there is no point in reading on.
    pub(super) fn is_full(&self) -> bool {
        self.diagnostics.len() >= MAX_FINDINGS && self.has_errors()
    }

    pub(super) fn push(&mut self, diagnostic: Diagnostic) {
        // Warnings must not crowd out the error that fails the read.
        if self.diagnostics.len() < MAX_FINDINGS || (diagnostic.is_error() && !self.has_errors()) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Adds a finding about a slice of the text, or about the first mention of a decoded value.
    pub(super) fn push_at(&mut self, part: &str, diagnostic: Diagnostic) {
        let start = if self.text.as_bytes().as_ptr_range().contains(&part.as_ptr()) {
            Some(Span::of(part, self.text).start())
        } else {
            (self.diagnostics.len() < MAX_FINDINGS)
                .then(|| self.text.find(part))
                .flatten()
        };
        self.push(match start {
            Some(start) => diagnostic.with_span(start..start + part.len()),
            None => diagnostic,
        });
    }

    pub(super) fn report(
        &mut self,
        rule: &'static Rule,
        part: &str,
        message: impl Into<String>,
        help: &str,
    ) {
        self.push_at(part, Diagnostic::new(rule, message).with_help(help));
    }

    /// Reads one host, or reports why it is none.
    pub(super) fn host(&mut self, word: &str) -> Option<Host> {
        word.parse()
            .map_err(|error| self.invalid_host(word, &error))
            .ok()
    }

    pub(super) fn invalid_host(&mut self, part: &str, error: &HostError) {
        let help = match error {
            HostError::Placeholder(_) => "write the node's real address",
            HostError::Address(_) => {
                "write an address such as 10.0.0.7 or fd00::7, or a range such as 10.0.0.[1-9]"
            }
            _ => "write an address, or a name made of letters, digits, `.`, `-` and `_`",
        };
        self.report(&rules::HOST_INVALID, part, error.to_string(), help);
    }

    pub(super) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}

/// User text for a message: in backticks, cut short, with control characters escaped.
pub(super) fn quoted(text: &str) -> String {
    let cut = text.floor_char_boundary(80);
    format!(
        "`{}{}`",
        text[..cut].escape_debug(),
        if cut < text.len() { "…" } else { "" }
    )
}
