//! Reading a list of addresses.

use std::net::IpAddr;

use rankwright_diagnostic::rules::LIMIT_EXCEEDED;
use rankwright_diagnostic::{Diagnostic, limits};

use super::values::{Subject, ValueReader};
use super::{AddressList, Content};
use crate::findings::shown;
use crate::key::Key;
use crate::rules;
use crate::syntax::ipv4;

impl ValueReader<'_> {
    /// Reads a list that is only addresses and commas, as nearly all are, without looking for slips.
    pub(super) fn sound_list(&mut self, key: Key, written: &str) -> Option<Content> {
        let start = self.addresses.len();
        let inside = written
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let mut rest = Some(inside.unwrap_or(written));
        while let Some(list) = rest {
            let next =
                first_entry(list).filter(|_| self.addresses.len() - start < most_entries(key));
            let Some((address, after)) = next else {
                self.addresses.truncate(start);
                return None;
            };
            self.addresses.push(Some(address));
            rest = after;
        }
        Some(Content::Addresses(
            start as u32..self.addresses.len() as u32,
        ))
    }

    pub(super) fn address_list(&mut self, subject: Subject<'_>, text: &str) -> Content {
        let (name, start) = (subject.key.name(), self.addresses.len());
        let most = most_entries(subject.key);
        self.addresses
            .extend(entries(text).take(most + 1).map(|entry| entry.parse().ok()));
        if self.addresses.len() - start > most {
            self.addresses.truncate(start);
            let message = format!("{name} has more entries than the limit of {most}");
            self.report(
                subject,
                &LIMIT_EXCEEDED,
                message,
                "give each node a line of its own",
            );
            return Content::Unreadable;
        }

        let list = AddressList {
            text: subject.variable.whole_text(),
            span: subject.variable.span(),
            entries: &self.addresses[start..],
        };
        if !list.is_whole() {
            let faulty = entries(text)
                .zip(list.spans())
                .zip(list.entries)
                .filter(|(_, address)| address.is_none());
            let mut reported = None;
            for ((entry, span), _) in faulty {
                let help = address_advice(entry);
                // One slip of the kind is enough to show, when a whole list has it.
                if reported.replace(help) != Some(help) {
                    let message = format!(
                        "{} in {name} is not an IP address",
                        if entry.is_empty() {
                            "an empty entry".to_owned()
                        } else {
                            shown(entry)
                        }
                    );
                    // The hosts of a range share their cause, whatever an expression makes of it.
                    let cause = if subject.variable.has_expressions() {
                        &list.text[span.range()]
                    } else {
                        entry
                    };
                    self.findings.push_alike(
                        cause,
                        Diagnostic::new(&rules::INVALID_ADDRESS, message)
                            .with_span(span)
                            .with_help(help),
                    );
                }
            }
        }
        Content::Addresses(start as u32..self.addresses.len() as u32)
    }
}

/// The address that a list starts with, and the rest if a comma follows it.
fn first_entry(list: &str) -> Option<(IpAddr, Option<&str>)> {
    match ipv4::leading(list.as_bytes()) {
        Some((address, [])) => Some((address.into(), None)),
        Some((address, [b',', rest @ ..])) => {
            Some((address.into(), Some(&list[list.len() - rest.len()..])))
        }
        _ => {
            let (entry, rest) = list
                .split_once(',')
                .map_or((list, None), |(entry, rest)| (entry, Some(rest)));
            Some((entry.parse().ok()?, rest))
        }
    }
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b',', list.as_bytes()).chain([list.len()]);
    ends.map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}

fn most_entries(key: Key) -> usize {
    if key == Key::Gateways {
        limits::MAX_HOSTS
    } else {
        limits::MAX_DEVICES
    }
}

fn address_advice(entry: &str) -> &'static str {
    let octets = || entry.split('.');
    if entry.is_empty() {
        "put one address between each two commas"
    } else if entry.contains(['x', 'X']) {
        "replace the placeholder by the real address"
    } else if entry.contains('{') {
        "an expression works only on the line of an address range, and without spaces"
    } else if entry.contains('/') {
        "leave out the prefix length, which netmask gives"
    } else if entry.contains([' ', ';']) {
        "separate addresses with commas"
    } else if entry.contains(':') {
        "write eight groups of up to four hexadecimal digits, or fewer and one `::`"
    } else if octets().any(|octet| octet.len() > 1 && octet.starts_with('0')) {
        "leave out the leading zero, which some programs read as octal"
    } else {
        "write four numbers of 0 to 255 with dots between them"
    }
}
