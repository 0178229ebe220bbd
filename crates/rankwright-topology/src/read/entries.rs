//! The lines of a host list: hosts, and the slots that follow them.

use std::net::IpAddr;
use std::sync::Arc;

use super::expression::{Budget, Expression};
use super::findings::{Findings, quoted};
use super::words;
use crate::host::is_name_byte;
use crate::rules;

/// The items of a list, before they are expanded.
#[derive(Default)]
pub(super) struct Entries<'a> {
    pub(super) entries: Vec<(Expression<'a>, Option<Arc<Details>>)>,
    pub(super) budget: Budget,
}

impl<'a> Entries<'a> {
    /// Reads runs of hosts, each followed by the settings that apply to the whole run.
    pub(super) fn read_line(&mut self, line: &'a str, findings: &mut Findings<'_>) {
        // Most lines of a long list are one bare name, which needs none of the care below.
        if line.bytes().all(is_name_byte) {
            if self.budget.spend(1, line, findings) {
                self.entries.push((Expression::plain(line), None));
            }
            return;
        }
        let mut run = self.entries.len();
        let mut details: Option<Details> = None;
        let mut previous: Option<&str> = None;
        let mut items = words::items(line).peekable();
        let is_host = |word: &str| !is_number(word) && !word.contains('=');
        if let Some(number) = items
            .next_if(|&first| is_number(first) && words::items(line).nth(1).is_some_and(is_host))
        {
            let message = format!("{} is taken for a row number, not a host", quoted(number));
            findings.report(
                &rules::HOST_LINE_AMBIGUOUS,
                number,
                message,
                "remove the column of numbers",
            );
        }
        while let Some(item) = items
            .next()
            .filter(|_| !self.budget.is_exceeded() && !findings.is_full())
        {
            let is_count = is_number(item) && previous.is_some_and(|host| !is_number(host));
            if item.contains('=') || items.peek().is_some_and(|next| next.starts_with('=')) {
                // Blanks around the `=` leave the setting in up to three pieces.
                let mut setting = item.to_owned();
                setting.extend(items.next_if(|next| !item.contains('=') && next.starts_with('=')));
                setting.extend(items.next_if(|_| setting.ends_with('=')));
                details
                    .get_or_insert_default()
                    .add(&setting, item, findings);
            } else if is_count {
                details
                    .get_or_insert_default()
                    .add(&format!("slots={item}"), item, findings);
            } else {
                if details.is_some() {
                    self.apply(run, details.take());
                    run = self.entries.len();
                }
                self.read_host(item, previous.filter(|_| items.peek().is_none()), findings);
                previous = Some(item);
            }
        }
        if previous.is_none() && details.is_some() {
            let help = "write the host first, as in `gpu01 slots=8`";
            findings.report(
                &rules::HOST_SLOTS_INVALID,
                line,
                format!("{} names no host", quoted(line)),
                help,
            );
        }
        self.apply(run, details);
    }

    fn read_host(&mut self, item: &'a str, previous: Option<&str>, findings: &mut Findings<'_>) {
        let is_address = |word: &str| word.parse::<IpAddr>().is_ok();
        if let Some(previous) = previous.filter(|&previous| {
            is_address(previous) != is_address(item)
                && !item.contains('[')
                && !previous.contains('[')
        }) {
            let message = format!(
                "{} and {} are taken for two hosts",
                quoted(previous),
                quoted(item)
            );
            findings.report(
                &rules::HOST_LINE_AMBIGUOUS,
                item,
                message,
                "if they are one node, keep only one of them",
            );
        }
        let (hosts, count) = item.split_at(count_suffix(item).unwrap_or(item.len()));
        let details = count.get(1..).map(|digits| {
            Arc::new(Details {
                slots: slots(digits, item, findings),
                text: count.into(),
            })
        });
        self.entries.extend(
            self.budget
                .expression(hosts, findings)
                .map(|expression| (expression, details)),
        );
    }

    fn apply(&mut self, run: usize, details: Option<Details>) {
        let Some(details) = details.map(Arc::new) else {
            return;
        };
        for (_, own) in &mut self.entries[run..] {
            *own = Some(match own.as_deref() {
                Some(own) => Arc::new(Details {
                    slots: details.slots.or(own.slots),
                    text: format!("{}{}", own.text, details.text),
                }),
                None => Arc::clone(&details),
            });
        }
    }
}

/// What a hostfile says after a host.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Details {
    pub(super) slots: Option<usize>,
    pub(super) text: String,
}

impl Details {
    /// The most bytes of settings on a line. Each of the line's hosts is written with all of them.
    const MAX_LENGTH: usize = 256;

    fn add(&mut self, setting: &str, place: &str, findings: &mut Findings<'_>) {
        let (key, value) = setting.split_once('=').unwrap_or_default();
        let is_plain = |text: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        if key.eq_ignore_ascii_case("slots") && self.slots.is_some() {
            let help = "give one number of slots; a range of hosts is written gpu[1-3]";
            findings.report(
                &rules::HOST_SLOTS_INVALID,
                place,
                "this host's slots are given twice",
                help,
            );
        } else if key.eq_ignore_ascii_case("slots") {
            self.slots = slots(words::unquote(value), place, findings);
            self.text
                .extend(self.slots.map(|slots| format!(" slots={slots}")));
        } else if is_plain(key)
            && is_plain(value)
            && self.text.len() + setting.len() < Self::MAX_LENGTH
        {
            self.text.extend([" ", setting]);
        } else {
            let message = format!("{} is not a hostfile setting", quoted(key));
            findings.report(
                &rules::HOST_SLOTS_INVALID,
                place,
                message,
                "write a line such as `gpu01 slots=8`",
            );
        }
    }
}

/// Where `:8` or `*8` starts. The colons of a bare IPv6 address or of a range start no count.
fn count_suffix(item: &str) -> Option<usize> {
    let start = item
        .bytes()
        .rposition(|byte| byte == b':' || byte == b'*')?;
    let (host, count) = item.split_at(start);
    let is_inside_address = count.starts_with(':') && host.contains(':') && !host.ends_with(']');
    (!is_inside_address && !count.contains([']', '['])).then_some(start)
}

fn slots(digits: &str, place: &str, findings: &mut Findings<'_>) -> Option<usize> {
    let slots = digits.parse().ok().filter(|&slots| slots > 0);
    if slots.is_none() {
        let message = format!("{} is not a number of slots", quoted(digits));
        findings.report(
            &rules::HOST_SLOTS_INVALID,
            place,
            message,
            "write a whole number from 1, as in `slots=8`",
        );
    }
    slots
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}
