//! What the deployer's preprocessor drops or fails on.
//!
//! It reads the file with Python's `configparser`, and writes the sections that it knows to a second file for Ansible.

use rankwright_diagnostic::{Diagnostic, Fix, Label, Severity, Span};

use super::{Inventory, Variable};
use crate::findings::shown;
use crate::key::Key;
use crate::syntax::address_range::AddressRange;
use crate::syntax::line::{self, BYTE_ORDER_MARK, Header, SectionKind};
use crate::{Findings, rules};

const KEPT_SECTIONS: [(&str, SectionKind); 8] = [
    ("hccn", SectionKind::Hosts),
    ("hccn", SectionKind::Variables),
    ("all", SectionKind::Variables),
    ("master", SectionKind::Hosts),
    ("worker", SectionKind::Hosts),
    ("npu_node", SectionKind::Hosts),
    ("apply", SectionKind::Hosts),
    ("other_build_image", SectionKind::Hosts),
];

#[derive(Debug, Default)]
pub(super) struct Preprocessor {
    section: Section,
    /// The header of each of [`KEPT_SECTIONS`] that has been met.
    kept: [Option<Span>; KEPT_SECTIONS.len()],
    dropped: Vec<Dropped>,
    /// The last line of this section that did not continue another.
    entry: Option<Entry>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Section {
    #[default]
    BeforeFirst,
    Kept(&'static str, SectionKind),
    /// The last of the dropped ones.
    Dropped,
}

#[derive(Debug)]
struct Dropped {
    group: String,
    kind: SectionKind,
    header: Span,
    has_lines: bool,
    sets_network: bool,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    indent: usize,
    has_value: bool,
}

impl Preprocessor {
    pub(super) fn keeps_section(&self) -> bool {
        matches!(self.section, Section::Kept(..))
    }

    /// Ends a section at the `line` of the next header, whose `content` is the line without its blanks.
    pub(super) fn end_section(
        &mut self,
        text: &str,
        line: &str,
        content: &str,
        findings: &mut Findings,
    ) {
        let indent = indent(text, line, content);
        if self
            .entry
            .take()
            .is_some_and(|above| indent.len() > above.indent)
        {
            report_indent(indent, "misses this section", findings);
        }
    }

    /// Starts a section, and returns the group that its author meant.
    pub(super) fn header<'a>(
        &mut self,
        header: Header<'a>,
        kind: SectionKind,
        span: Span,
        findings: &mut Findings,
    ) -> &'a str {
        let is_meant = |&(group, own_kind): &(&str, _)| {
            own_kind == kind && group.eq_ignore_ascii_case(header.group)
        };
        let Some(index) = KEPT_SECTIONS.iter().position(is_meant) else {
            self.section = Section::Dropped;
            self.dropped.push(Dropped {
                group: header.group.to_owned(),
                kind,
                header: span,
                has_lines: false,
                sets_network: false,
            });
            return header.group;
        };
        let group = KEPT_SECTIONS[index].0;
        self.section = Section::Kept(group, kind);
        let title = || format!("[{group}{}]", kind.suffix());
        // The deployer takes all up to the last `]` of the line for the name.
        if group != header.group || header.tag == Some("hosts") || header.trailer.contains(']') {
            findings.push(
                Diagnostic::new(
                    &rules::DROPPED_SECTION,
                    format!(
                        "the deployer does not take this for {}, and drops the section",
                        title()
                    ),
                )
                .with_span(span)
                .with_help(format!(
                    "write exactly `{}`, with no other `]` on the line",
                    title()
                )),
            );
        } else if let Some(first) = self.kept[index].replace(span) {
            findings.push_alike(
                index,
                Diagnostic::new(
                    &rules::REPEATED_SECTION,
                    format!("the deployer fails on a second {} section", title()),
                )
                .with_span(span)
                .with_related(Label::new(first, "the one before"))
                .with_help("move these lines to the first section"),
            );
        }
        group
    }

    /// Checks a line that is neither a header nor a comment. `content` is the `line` without its blanks.
    pub(super) fn entry(&mut self, text: &str, line: &str, content: &str, findings: &mut Findings) {
        let indent = indent(text, line, content);
        let (first_word, rest) = line::split_first_word(content);
        let is_host = matches!(self.section, Section::Kept(_, SectionKind::Hosts))
            && !content.starts_with("//");
        let is_range = is_host && AddressRange::parse(first_word).is_some();

        let continued = self.entry.filter(|above| indent.len() > above.indent);
        match continued {
            None => {
                self.entry = Some(Entry {
                    indent: indent.len(),
                    has_value: rest.starts_with(' ') || content.contains([' ', '=']),
                });
            }
            Some(above) if !above.has_value => report_indent(indent, "fails", findings),
            Some(_) if is_range => report_indent(indent, "does not expand its range", findings),
            Some(_) => {}
        }
        match self.section {
            Section::BeforeFirst => findings.push_alike(
                (),
                Diagnostic::new(
                    &rules::TEXT_BEFORE_SECTION,
                    "the deployer fails on text before the first section",
                )
                .with_span(Span::of(first_word, text))
                .with_help(
                    "put hosts below a header such as `[hccn]`, and `#` before anything else",
                ),
            ),
            Section::Dropped => self
                .dropped
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|section| section.has_lines = true),
            Section::Kept(..) if is_host && continued.is_none() => {
                check_host(text, first_word, rest, is_range, findings);
            }
            Section::Kept(..) => {}
        }
    }

    /// Notes what the current section sets.
    pub(super) fn note_variable(&mut self, key: Option<Key>) {
        if self.section == Section::Dropped
            && let Some(section) = self.dropped.last_mut()
        {
            section.sets_network |= key.is_some_and(Key::is_network);
        }
    }

    /// Checks a line of a `:vars` section, given the group's `earlier` one of the same name.
    pub(super) fn variable(
        &mut self,
        variable: Variable<'_>,
        earlier: Option<Variable<'_>>,
        findings: &mut Findings,
    ) {
        self.note_variable(variable.key());
        if let Some(earlier) = earlier.filter(|_| self.keeps_section()) {
            let name = shown(variable.name());
            findings.push_alike(
                variable.name(),
                Diagnostic::new(
                    &rules::REPEATED_VARIABLE,
                    format!("the deployer fails because {name} is set twice"),
                )
                .with_span(variable.name_span())
                .with_related(Label::new(earlier.name_span(), "also set here"))
                .with_help("keep one of the two lines"),
            );
        }
    }

    /// Reports a host that the patterns `first` and `again` both list in this section.
    pub(super) fn repeated_host(
        &self,
        host: &str,
        text: &str,
        first: Span,
        again: Span,
        findings: &mut Findings,
    ) {
        let found = match self.section {
            Section::Kept(group, _)
                if first != again && text[first.range()] == text[again.range()] =>
            {
                Diagnostic::new(
                    &rules::REPEATED_HOST,
                    format!(
                        "{} is listed twice in [{group}]",
                        shown(&text[again.range()])
                    ),
                )
                .with_help("correct one of the two, or join them into one line")
            }
            Section::Kept("hccn", _) => Diagnostic::new(
                &rules::OVERLAPPING_RANGE,
                format!(
                    "{} is listed again, so this line's values replace the earlier ones",
                    shown(host)
                ),
            )
            .with_help("list each host once, if need be by splitting the range"),
            _ => return,
        };
        findings.push_alike(
            first,
            found
                .with_span(again)
                .with_related(Label::new(first, "first listed here")),
        );
    }

    pub(super) fn finish(self, inventory: &Inventory, findings: &mut Findings) {
        let hccn = inventory.group("hccn");
        let mut is_in_hccn = vec![false; inventory.groups.len()];
        hccn.iter()
            .flat_map(|hccn| hccn.descendants())
            .for_each(|group| is_in_hccn[group] = true);
        let only_names_product = |group: super::Group<'_>| {
            group
                .variables()
                .map(Variable::name)
                .eq([Key::Product.name()])
        };

        for section in self.dropped.iter().filter(|section| section.has_lines) {
            let Some(group) = inventory.group(&section.group) else {
                continue;
            };
            let severity = match section.group.as_str() {
                "hccn" => Severity::Error,
                // These are lost through [hccn:children], which is the one cause.
                _ if is_in_hccn[group.index] => continue,
                _ if section.sets_network => Severity::Error,
                // The deployer has no use for such a group.
                _ if only_names_product(group) => continue,
                _ => Severity::Warning,
            };
            findings.push_alike((), section.finding().with_severity(severity));
        }

        let has = |name| {
            KEPT_SECTIONS
                .iter()
                .zip(self.kept)
                .any(|(&(group, _), header)| group == name && header.is_some())
        };
        if let Some(header) = hccn
            .and_then(|hccn| hccn.span())
            .filter(|_| !has("master") && !has("worker"))
        {
            findings.push(
                Diagnostic::new(&rules::NO_WORKER_SECTION, "the deployer needs a [worker] or [master] section in the whole file")
                    .with_span(header)
                    .with_help("add an empty `[worker]`, unless this is to be pasted into the deployer's own file"),
            );
        }
    }
}

impl Dropped {
    fn finding(&self) -> Diagnostic {
        let title = format!("[{}{}]", self.group, self.kind.suffix());
        let is_close =
            |group: &str| self.group.len() < 32 && strsim::osa_distance(group, &self.group) == 1;
        let help = match KEPT_SECTIONS.iter().find(|&&(group, kind)| kind == self.kind && is_close(group)) {
            Some((group, kind)) => format!("did you mean `[{group}{}]`?", kind.suffix()),
            None => "list nodes directly in `[hccn]`, and their variables on their lines or in `[hccn:vars]`".to_owned(),
        };
        Diagnostic::new(
            &rules::DROPPED_SECTION,
            format!("the deployer silently drops the section {}", shown(&title)),
        )
        .with_span(self.header)
        .with_help(help)
    }
}

/// Checks a line of a host section that the deployer keeps, cut into the `host` and the `rest`.
fn check_host(text: &str, host: &str, rest: &str, is_range: bool, findings: &mut Findings) {
    let span = Span::of(host, text);
    let variables = rest.trim_start();
    let gap = &rest[..rest.len() - variables.len()];
    if !gap.contains(' ') && gap.contains('\t') && !variables.starts_with('#') {
        let gap = Span::of(gap, text);
        findings.push_alike(
            (),
            Diagnostic::new(
                &rules::TAB_AFTER_HOST,
                "the deployer garbles a line that has a tab after the host",
            )
            .with_span(gap)
            .with_fix(Fix::replace("use a space", gap, " ")),
        );
    }
    let found = if host.starts_with('[') {
        Diagnostic::new(
            &rules::BRACKETED_HOST,
            "the deployer takes this for a section header, and drops it and the hosts below it",
        )
        .with_help("write the host without brackets, and its port as `ansible_port=22`")
    } else if is_range && variables.is_empty() {
        Diagnostic::new(
            &rules::BARE_RANGE,
            "the deployer fails on a range with no variables after it",
        )
        .with_help("add one, such as `ansible_ssh_user=root`")
    } else if !is_range && host.contains('-') && !host.contains('=') {
        Diagnostic::new(
            &rules::HYPHEN_IN_HOST,
            format!(
                "the deployer takes {} for an address range, and fails",
                shown(host)
            ),
        )
        .with_help(
            "write the node's address, or a name with no hyphen and `ansible_host=` after it",
        )
    } else {
        return;
    };
    findings.push_alike((), found.with_span(span));
}

fn indent(text: &str, line: &str, content: &str) -> Span {
    let line = line.trim_start_matches(BYTE_ORDER_MARK);
    Span::new(
        Span::of(line, text).start(),
        Span::of(content, text).start(),
    )
}

fn report_indent(indent: Span, outcome: &str, findings: &mut Findings) {
    let message =
        format!("the deployer takes an indented line for part of the one above, and {outcome}");
    findings.push_alike(
        (),
        Diagnostic::new(&rules::INDENTED_LINE, message)
            .with_span(indent)
            .with_fix(Fix::replace("remove the indent", indent, "")),
    );
}
