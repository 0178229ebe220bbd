//! Small pieces that the grammars of all three libraries are made of.

use std::borrow::Cow;

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // `from_utf8` is several times faster than the lossy form on valid text.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The name of a provider, interface or variable that `text` starts with.
pub(crate) fn leading_name(text: &str) -> &str {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.;".contains(c);
    text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())].trim_end_matches(['.', ';'])
}

/// The version, such as `2.27.7`, that `text` starts with.
pub(crate) fn leading_version(text: &str) -> &str {
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    text[..end].trim_end_matches('.')
}

pub(crate) fn leading_number(text: &str) -> Option<u32> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    number(&text.as_bytes()[..digit_count])
}

/// The value of a run of ASCII digits. Checking them for UTF-8 first would double the cost.
pub(crate) fn number(digits: &[u8]) -> Option<u32> {
    let append = |number: u32, digit: &u8| number * 10 + u32::from(digit - b'0');
    (1..=9)
        .contains(&digits.len())
        .then(|| digits.iter().fold(0, append))
}

/// Whatever follows the first `label` in `text`.
pub(crate) fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_once(label).map(|(_, rest)| rest)
}

/// `a, b, c and 5 more`.
pub(crate) fn abridged<T: AsRef<str>>(items: &[T], shown: usize) -> String {
    let first: Vec<&str> = items.iter().take(shown).map(AsRef::as_ref).collect();
    match items.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
