//! The words of a host line, which Ansible splits as a POSIX shell does.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_till;
use nom::character::complete::{anychar, char};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::delimited;
use rankwright_diagnostic::Span;

use super::Step;

/// Why the words of a line end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Line,
    /// At the `#` with this offset.
    Comment(usize),
    /// At the quote or backslash with this offset, which nothing completes.
    Unclosed(usize),
}

/// Replaces the contents of `words` by the places of the words of `line`, quotes included.
///
/// The places are those in a text that has `offset` bytes before the line.
pub(crate) fn split(line: &str, offset: usize, words: &mut Vec<Span>) -> Ending {
    words.clear();
    let (mut start, mut end) = (0, 0);
    loop {
        end += bare_length(&line.as_bytes()[end..]);
        let ending = match line.as_bytes().get(end) {
            Some(b' ' | b'\t') => None,
            None => Some(Ending::Line),
            Some(b'#') => Some(Ending::Comment(end)),
            Some(_) => match quoting(&line[end..]) {
                Ok((rest, _)) => {
                    end = line.len() - rest.len();
                    continue;
                }
                Err(_) => Some(Ending::Unclosed(end)),
            },
        };
        if start < end {
            words.push(Span::new(offset + start, offset + end));
        }
        if let Some(ending) = ending {
            return ending;
        }
        (start, end) = (end + 1, end + 1);
    }
}

/// The number of bytes before the first special one.
fn bare_length(bytes: &[u8]) -> usize {
    // Most of an inventory's bytes pass through here, so they are looked at eight at a time.
    let mut rest = bytes;
    while let Some((&block, after)) = rest.split_first_chunk() {
        match first_suspect(block) {
            None => rest = after,
            Some(offset) if is_special(block[offset]) => return bytes.len() - rest.len() + offset,
            Some(offset) => rest = &rest[offset + 1..],
        }
    }
    bytes.len() - rest.len() + rest.iter().take_while(|&&byte| !is_special(byte)).count()
}

/// Finds a byte that may be special, with no special one before it.
fn first_suspect(block: [u8; 8]) -> Option<usize> {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let bytes = u64::from_le_bytes(block);
    // Subtracting sets the top bit of each byte below `(` and each backslash, and leaves it on most non-ASCII.
    let low = bytes.wrapping_sub(each(b'('));
    let backslashes = (bytes ^ each(b'\\')).wrapping_sub(each(1));
    let suspects = (low | backslashes) & each(0x80);
    (suspects != 0).then(|| suspects.trailing_zeros() as usize / 8)
}

fn is_special(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'#' | b'"' | b'\'' | b'\\')
}

fn quoting(input: &str) -> Step<'_, &str> {
    alt((double_quoted, single_quoted, escape)).parse(input)
}

fn single_quoted(input: &str) -> Step<'_, &str> {
    delimited(char('\''), take_till(|c| c == '\''), char('\'')).parse(input)
}

fn double_quoted(input: &str) -> Step<'_, &str> {
    let plain = || take_till(|c| c == '"' || c == '\\');
    let inside = recognize((plain(), many0_count((escape, plain()))));
    delimited(char('"'), inside, char('"')).parse(input)
}

fn escape(input: &str) -> Step<'_, &str> {
    recognize((char('\\'), anychar)).parse(input)
}

/// Whether the text has quotes or backslashes for [`unquote`] to remove.
pub(crate) fn has_quoting(text: &str) -> bool {
    memchr::memchr3(b'"', b'\'', b'\\', text.as_bytes()).is_some()
}

/// Removes the quotes and backslashes of a word.
pub(crate) fn unquote(word: &str) -> Cow<'_, str> {
    if !has_quoting(word) {
        return word.into();
    }
    let inside = |quote| {
        word.strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|inside| !has_quoting(inside))
    };
    if let Some(inside) = inside('"').or_else(|| inside('\'')) {
        return inside.into();
    }
    let mut text = String::with_capacity(word.len());
    let mut open_quote = None;
    let mut chars = word.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, open_quote) {
            ('"' | '\'', None) => open_quote = Some(c),
            _ if open_quote == Some(c) => open_quote = None,
            ('\\', None) => text.extend(chars.next()),
            ('\\', Some('"')) => {
                text.push(chars.next_if(|&c| c == '"' || c == '\\').unwrap_or('\\'));
            }
            _ => text.push(c),
        }
    }
    text.into()
}

/// The word that [`unquote`] turns into `text`.
pub(crate) fn quote(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && !text.bytes().any(is_special) {
        text.into()
    } else if text.contains(['"', '\\']) && !text.contains('\'') {
        format!("'{text}'").into()
    } else {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_run_ends_at_its_first_special_byte_wherever_that_is() {
        for (before, byte) in
            (0..=u8::MAX).flat_map(|before| [b' ', b'\\', b'$', 0xef].map(|byte| (before, byte)))
        {
            for place in 0..20 {
                let mut bytes = [b'x'; 22];
                bytes[place..place + 2].copy_from_slice(&[before, byte]);
                let expected = bytes.iter().take_while(|&&byte| !is_special(byte)).count();
                assert_eq!(bare_length(&bytes), expected, "{bytes:?}");
            }
        }
    }
}
