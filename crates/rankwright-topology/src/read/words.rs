//! Lines and words, as people type them and spreadsheets save them.

/// What spreadsheets put between cells, and what a Chinese keyboard gives for it.
pub(super) const DELIMITERS: [char; 5] = [',', ';', '，', '；', '、'];
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// The lines that hold anything, trimmed and without their `#` comments.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(['\n', '\r'])
        .map(|line| line.split_once('#').map_or(line, |(content, _)| content))
        // Joined files have a byte order mark in the middle.
        .map(|line| line.trim().trim_start_matches('\u{feff}'))
        .filter(|line| !line.is_empty())
}

/// Splits at separators that are outside the brackets of a range.
pub(super) fn split(
    text: &str,
    mut is_separator: impl FnMut(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut is_in_range = false;
    text.split(move |c| {
        is_in_range = c == '[' || (is_in_range && c != ']');
        !is_in_range && is_separator(c)
    })
}

/// The items of a list, whatever separates them.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    split(text, |c| c.is_whitespace() || DELIMITERS.contains(&c))
        .map(unquote)
        .filter(|item| !item.is_empty())
}

pub(super) fn unquote(word: &str) -> &str {
    word.trim().trim_matches(QUOTES).trim()
}

/// Whether a word heads a column of hosts.
pub(super) fn is_host_heading(word: &str) -> bool {
    const HEADINGS: [&str; 20] = [
        "host",
        "hosts",
        "hostname",
        "hostnames",
        "hostip",
        "node",
        "nodes",
        "nodename",
        "name",
        "server",
        "ip",
        "ipaddress",
        "address",
        "instance",
        "instanceid",
        "instancename",
        "nodeip",
        "privateip",
        "privateipaddress",
        "vpcip",
    ];
    let letters = || {
        word.chars()
            .filter(|c| !" _-".contains(*c))
            .map(|c| c.to_ascii_lowercase())
    };
    HEADINGS.iter().any(|heading| letters().eq(heading.chars()))
}
