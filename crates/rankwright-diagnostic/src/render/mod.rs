mod json;
mod sarif;
mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::{Diagnostic, FileId, Position, Sources, Span};

/// Writes findings as terminal text, JSON or SARIF, with every secret masked.
#[derive(Debug)]
pub struct Renderer<'a> {
    sources: &'a Sources<'a>,
    /// The lines shown so far, by file and index. Many findings may be on one very long line.
    masked_lines: Mutex<BTreeMap<(FileId, usize), Cow<'a, str>>>,
    colour: bool,
}

impl<'a> Renderer<'a> {
    /// A renderer for findings in `sources`.
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self {
            sources,
            masked_lines: Mutex::default(),
            colour: false,
        }
    }

    /// Whether [`text`](Self::text) uses ANSI colours. It does not by default.
    #[must_use]
    pub fn with_colour(mut self, colour: bool) -> Self {
        self.colour = colour;
        self
    }

    fn file_name(&self, file: FileId) -> Option<&'a str> {
        self.sources.get(file).map(|source| source.name())
    }

    fn span_position(&self, file: FileId, span: Span) -> Option<Position> {
        self.sources
            .get(file)
            .map(|source| source.position(span.start()))
    }

    /// Where a finding is. One about a whole file is at its start.
    fn position(&self, diagnostic: &Diagnostic) -> Position {
        let from_span = diagnostic
            .span()
            .and_then(|span| self.span_position(diagnostic.file(), span));
        diagnostic
            .position()
            .or(from_span)
            .unwrap_or(Position::new(1, 1))
    }
}

/// Writes control characters other than line feed and tab as escapes, such as `\u{1b}`.
///
/// Text from a file could otherwise move the cursor, retitle the window or reorder the line.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unprintable, |c| c.escape_unicode().to_string())
}

fn is_unprintable(c: char) -> bool {
    let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders_text || c.is_control() && !matches!(c, '\n' | '\t')
}

fn escape_where(
    text: &str,
    is_unsafe: fn(char) -> bool,
    escape: fn(char) -> String,
) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    text.chars()
        .map(|c| if is_unsafe(c) { escape(c) } else { c.into() })
        .collect()
}

/// Serialises JSON that is safe to print: serde_json escapes only the ASCII control characters.
fn printable_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    if json.contains(is_unprintable) {
        escape_where(&json, is_unprintable, |c| {
            format!("\\u{:04x}", u32::from(c))
        })
        .into_owned()
    } else {
        json
    }
}
