//! Plain lists, hostfiles and Slurm expressions.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use foldhash::HashSet;
use rankwright_diagnostic::{Diagnostic, Parsed};

use super::entries::{Details, Entries};
use super::findings::{Findings, quoted};
use super::words;
use crate::{Host, rules};

/// Hosts in the order written, repeats included, each with the slots that its line gave it.
///
/// A list may mix names, addresses and Slurm expressions, parted by lines, commas or blanks, with
/// `#` comments. Slots are written `host slots=8`, `host:8` or `host*8`. `Display` writes one host
/// a line, with its slots in the spelling that was read.
///
/// ```
/// use rankwright_topology::HostList;
///
/// let list = HostList::parse("gpu[09-10] slots=8\nfd00::7  # spare").into_result()?;
/// assert_eq!(list.to_string(), "gpu09 slots=8\ngpu10 slots=8\nfd00::7\n");
/// assert_eq!(list.slots(0), Some(8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostList {
    hosts: Vec<Host>,
    details: Vec<Option<Arc<Details>>>,
}

impl HostList {
    /// Reads a list. Nothing is expanded if the whole would be over 1,048,576 hosts.
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut findings = Findings::new(text);
        let mut entries = Entries::default();
        for (index, line) in findings.lines(findings.body()).enumerate() {
            if entries.budget.is_exceeded() || findings.is_full() {
                break;
            }
            if index == 0 && is_heading(line) {
                let message = format!("{} is taken for a heading, not a host", quoted(line));
                findings.report(
                    &rules::HOST_LINE_AMBIGUOUS,
                    line,
                    message,
                    "start a heading with `#`",
                );
            } else {
                entries.read_line(line, &mut findings);
            }
        }

        let mut list = Self::default();
        if !entries.budget.is_exceeded() {
            for (expression, details) in &entries.entries {
                expression.for_each_host(&mut findings, |host| list.hosts.push(host));
                list.details.resize(list.hosts.len(), details.clone());
            }
        }
        list.check(&mut findings);
        Parsed {
            value: list,
            diagnostics: findings.into_diagnostics(),
        }
    }

    fn check(&self, findings: &mut Findings<'_>) {
        if self.hosts.is_empty() && !findings.has_errors() {
            let empty = Diagnostic::new(&rules::HOST_LIST_EMPTY, "the host list is empty");
            findings.push(
                empty.with_help("write one name or address a line, or a range such as gpu[01-08]"),
            );
        }
        let mut seen = HashSet::with_capacity_and_hasher(self.hosts.len(), <_>::default());
        let mut repeats = self.hosts.iter().filter(|&host| !seen.insert(host));
        if let Some(host) = repeats.next() {
            let message = match repeats.count() {
                0 => format!("`{host}` is listed twice"),
                more => format!("`{host}` is listed again, and so are hosts in {more} more places"),
            };
            let help = "list each node once, and give its ranks as `slots=N`";
            findings.push(Diagnostic::new(&rules::HOST_REPEATED, message).with_help(help));
        }
    }

    /// The hosts, in order.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// The slots of the host at a position, if its line gave any.
    pub fn slots(&self, index: usize) -> Option<usize> {
        self.details.get(index)?.as_ref()?.slots
    }

    /// The hosts at these positions, with their slots. Positions past the end select nothing.
    #[must_use]
    pub fn select(&self, indices: &[usize]) -> Self {
        let entry =
            |&index: &usize| Some((self.hosts.get(index)?.clone(), self.details[index].clone()));
        let (hosts, details) = indices.iter().filter_map(entry).unzip();
        Self { hosts, details }
    }
}

impl FromIterator<Host> for HostList {
    fn from_iter<I: IntoIterator<Item = Host>>(hosts: I) -> Self {
        let hosts = Vec::from_iter(hosts);
        Self {
            details: vec![None; hosts.len()],
            hosts,
        }
    }
}

impl fmt::Display for HostList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (host, details) in self.hosts.iter().zip(&self.details) {
            let details = details.as_ref().map_or("", |details| &details.text);
            if details.starts_with(':') && matches!(host.address(), Some(IpAddr::V6(_))) {
                writeln!(f, "[{host}]{details}")?;
            } else {
                [host.as_str(), details, "\n"]
                    .iter()
                    .try_for_each(|part| f.write_str(part))?;
            }
        }
        Ok(())
    }
}

/// Column names, or a title such as `GPU nodes`: hosts are numbered, and those are not.
fn is_heading(line: &str) -> bool {
    let is_label = |word: &str| words::is_host_heading(word) || word.eq_ignore_ascii_case("slots");
    !line.contains(|c: char| c.is_ascii_digit() || c == '=') && words::items(line).any(is_label)
}
