//! The words of a host line, which Ansible splits as a POSIX shell does.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_till, take_till1};
use nom::character::complete::{anychar, char};
use nom::combinator::recognize;
use nom::multi::{many0_count, many1_count};
use nom::sequence::delimited;
use rankwright_diagnostic::Span;

use super::{MISMATCH, Step};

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
pub(crate) fn split(line: &str, words: &mut Vec<Span>) -> Ending {
    words.clear();
    let mut rest = skip_blanks(line);
    while let Ok((after, found)) = word(rest) {
        words.push(Span::of(found, line));
        rest = skip_blanks(after);
    }
    match rest.as_bytes().first() {
        None => Ending::Line,
        Some(b'#') => Ending::Comment(line.len() - rest.len()),
        Some(_) => Ending::Unclosed(line.len() - rest.len()),
    }
}

fn skip_blanks(text: &str) -> &str {
    &text[text
        .bytes()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()..]
}

fn word(input: &str) -> Step<'_, &str> {
    let (rest, plain) = bare(input).unwrap_or((input, ""));
    if !plain.is_empty() && matches!(rest.as_bytes(), [] | [b' ', ..]) {
        return Ok((rest, plain));
    }
    recognize(many1_count(alt((
        bare,
        double_quoted,
        single_quoted,
        escape,
    ))))
    .parse(input)
}

fn bare(input: &str) -> Step<'_, &str> {
    // Most of an inventory's bytes pass through here, so blocks that cannot hold a special one are skipped.
    const BLOCK: usize = 8;
    let bytes = input.as_bytes();
    let is_plain = |block: &&[u8; BLOCK]| {
        block.iter().fold(true, |plain, &byte| {
            plain & (byte > b'\'') & (byte != b'\\')
        })
    };
    let skipped = BLOCK * bytes.as_chunks().0.iter().take_while(is_plain).count();
    match skipped
        + bytes[skipped..]
            .iter()
            .take_while(|&&byte| !is_special(byte))
            .count()
    {
        0 => Err(MISMATCH),
        end => Ok((&input[end..], &input[..end])),
    }
}

fn is_special(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'#' | b'"' | b'\'' | b'\\')
}

fn single_quoted(input: &str) -> Step<'_, &str> {
    delimited(char('\''), take_till(|c| c == '\''), char('\'')).parse(input)
}

fn double_quoted(input: &str) -> Step<'_, &str> {
    let inside = recognize(many0_count(alt((
        take_till1(|c| c == '"' || c == '\\'),
        escape,
    ))));
    delimited(char('"'), inside, char('"')).parse(input)
}

fn escape(input: &str) -> Step<'_, &str> {
    recognize((char('\\'), anychar)).parse(input)
}

/// Whether the text has quotes or backslashes for [`unquote`] to remove.
fn has_quoting(text: &str) -> bool {
    memchr::memchr3(b'"', b'\'', b'\\', text.as_bytes()).is_some()
}

/// Cuts a word at its first `=`, unless a quote or a backslash comes before that.
pub(crate) fn split_plain_name(word: &str) -> Option<(&str, &str)> {
    let end = word
        .bytes()
        .position(|byte| byte == b'=' || is_special(byte))?;
    Some((&word[..end], word[end..].strip_prefix('=')?))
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
