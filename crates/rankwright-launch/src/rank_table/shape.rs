//! The limits on a JSON text that its brackets and commas show, before it is parsed.

use rankwright_diagnostic::limits::{self, MAX_HOSTS, MAX_NESTING};
use rankwright_diagnostic::rules::LIMIT_EXCEEDED;
use rankwright_diagnostic::{Diagnostic, Span};

/// Refuses deep nesting, and more entries than any list of a table may have.
///
/// Reading passes over a list once for each value that holds it, which for a huge one takes seconds.
pub(super) fn check(json: &str) -> Option<Diagnostic> {
    // Each open bracket's offset, and the commas after it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut in_string = false;
    let mut bytes = json.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            _ if in_string => {}
            (b'[' | b'{', _) => open.push((offset, 0)),
            (b']' | b'}', _) => _ = open.pop(),
            (b',', Some((start, commas))) => {
                *commas += 1;
                if *commas == MAX_HOSTS {
                    let message = format!("this has more than the limit of {MAX_HOSTS} entries");
                    return Some(
                        Diagnostic::new(&LIMIT_EXCEEDED, message).with_span(*start..*start + 1),
                    );
                }
            }
            _ => {}
        }
        if open.len() > MAX_NESTING {
            return Some(limits::too_deep().with_span(Span::default()));
        }
    }
    None
}
