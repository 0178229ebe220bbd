//! Reading one line of a host section.

use std::borrow::Cow;

use rankwright_diagnostic::{Diagnostic, Edit, Fix, Span};

use super::assignment::Rarity;
use super::reader::{Reader, Refusal};
use super::{Assignment, HostLine, Place};
use crate::key::Key;
use crate::rules;
use crate::syntax::is_comma;
use crate::syntax::words::{self, Ending};

impl<'a> Reader<'a> {
    pub(super) fn host_line(&mut self, group: usize, content: &'a str) -> Result<(), Refusal> {
        if self.foreign_comment(content) {
            return Ok(());
        }
        let mut words = std::mem::take(&mut self.words);
        let ending = words::split(
            &with_plain_spaces(content, self.preprocessor.is_some() && !self.is_line_ascii),
            self.span(content).start(),
            &mut words,
        );

        let first_assignment = self.inventory.assignments.len() as u32;
        let is_damaged = self.assignments(content, &words, ending)?;
        let assignments = first_assignment..self.inventory.assignments.len() as u32;
        if let Some(&pattern) = words.first() {
            let line = HostLine {
                group,
                pattern,
                assignments,
                port: None,
                is_damaged,
            };
            self.inventory.host_lines.push(line);
            let written = &self.text[pattern.range()];
            if is_plain_name(written) {
                self.reserve_hosts(pattern, 1, written.len())?;
                self.add_host(written, 0)?;
            } else if !self.address_range(pattern)? {
                self.host_pattern(pattern)?;
            }
        }
        self.words = words;
        Ok(())
    }

    /// Reads the words after the host. Returns whether any of the line was lost.
    fn assignments(
        &mut self,
        content: &'a str,
        words: &[Span],
        ending: Ending,
    ) -> Result<bool, Refusal> {
        let line = self.span(content);
        let mut has_stray_word = false;
        let mut next = 1;
        while let Some(&word) = words.get(next) {
            // The first byte spares nearly every word a closer look.
            let may_be_comment =
                !has_stray_word && matches!(self.text.as_bytes()[word.start()], b'/' | b';');
            if may_be_comment && self.foreign_comment(&self.text[word.start()..line.end()]) {
                return Ok(has_stray_word);
            }
            if let Some((assignment, word_count)) = self.assignment(&words[next..]) {
                self.check_gap(Span::new(words[next - 1].end(), word.start()));
                self.add_assignment(assignment)?;
                if let Some(preprocessor) = &mut self.preprocessor {
                    preprocessor.note_variable(assignment.key);
                }
                next += word_count;
                continue;
            }
            if !std::mem::replace(&mut has_stray_word, true) {
                // The word is not shown, since it may be the second half of a password.
                self.findings.push_alike(
                    next,
                    Diagnostic::new(
                        &rules::MISSING_EQUALS,
                        "every word after the host has to be `name=value`",
                    )
                    .with_span(word)
                    .with_help(
                        "put quotes round a value that has spaces, and `#` before a comment",
                    ),
                );
            }
            next += 1;
        }
        self.check_ending(line, words.last().copied(), ending);
        Ok(has_stray_word || matches!(ending, Ending::Unclosed(_)))
    }

    fn check_ending(&mut self, line: Span, last_word: Option<Span>, ending: Ending) {
        let found = match ending {
            Ending::Unclosed(offset) => {
                let span = Span::new(offset, offset + 1).shifted(line.start());
                let problem = if &self.text[span.range()] == "\\" {
                    "backslash escapes nothing"
                } else {
                    "quote is never closed"
                };
                Diagnostic::new(&rules::UNCLOSED_QUOTE, format!("this {problem}"))
                    .with_span(span)
                    .with_help(
                        "close each quote on its line; a host and all its variables go on one line",
                    )
            }
            Ending::Comment(offset)
                if last_word.is_some_and(|word| word.end() == line.start() + offset) =>
            {
                if self.text[..line.start() + offset].ends_with(['"', '\'']) {
                    return;
                }
                Diagnostic::new(
                    &rules::HASH_IN_WORD,
                    "this `#` starts a comment, so the rest of the line is lost",
                )
                .with_span(Span::new(offset, offset + 1).shifted(line.start()))
                .with_help("put quotes round the value, or a space before the comment")
            }
            Ending::Comment(_) | Ending::Line => return,
        };
        self.findings.push_alike((), found);
    }

    /// Reads the assignment that `words` start with, and says how many words it took.
    fn assignment(&mut self, words: &[Span]) -> Option<(Assignment, usize)> {
        let (text, word) = (self.text, words[0]);
        let equals = memchr::memchr(b'=', &text.as_bytes()[word.range()]);
        let name_span = equals.map_or(word, |at| Span::new(word.start(), word.start() + at));
        let name = &text[name_span.range()];
        let key = Key::named(name);
        let (mut value_span, mut taken) = match (equals, key) {
            (Some(_), None) if words::has_quoting(name) => {
                return Some((self.quoted_assignment(word)?, 1));
            }
            (Some(_), _) => (Span::new(name_span.end() + 1, word.end()), 1),
            (None, Some(_)) => (self.span(text[words.get(1)?.range()].strip_prefix('=')?), 2),
            (None, None) => return None,
        };

        // No variable of ours has spaces in its value, so a space in one is a slip.
        let mut last = value_span;
        while key.is_some()
            && let Some(&next) = words.get(taken)
            && continues(text, last, next)
        {
            value_span = if last.is_empty() {
                next
            } else {
                value_span.cover(next)
            };
            (last, taken) = (next, taken + 1);
        }
        let mut assignment = Assignment::new(name_span, value_span, Place::HostLine, key);
        if taken > 1 {
            let whole = self.close_gaps(name, &words[..taken]);
            self.inventory.rarities.set(&mut assignment, whole);
        }
        Some((assignment, taken))
    }

    /// Reads a word such as `"name=two words"`.
    fn quoted_assignment(&mut self, word: Span) -> Option<Assignment> {
        let unquoted = words::unquote(&self.text[word.range()]);
        let (name, value) = unquoted.split_once('=')?;
        let mut assignment = Assignment::new(word, word, Place::HostLine, Key::named(name));
        let rarity = Rarity::Rewritten {
            name: name.to_owned(),
            value: words::quote(value).into_owned(),
        };
        self.inventory.rarities.set(&mut assignment, rarity);
        Some(assignment)
    }

    /// Reports the spaces that cut one assignment into `words`, and returns it whole.
    fn close_gaps(&mut self, name: &str, words: &[Span]) -> Rarity {
        let gaps = words
            .windows(2)
            .map(|pair| Edit::new(pair[0].end()..pair[1].start(), ""));
        self.findings.push_alike(
            (),
            Diagnostic::new(&rules::STRAY_SPACE, format!("a space cuts {name} in two"))
                .with_span(words[0].end()..words[1].start())
                .with_fix(Fix::new("remove the spaces", gaps)),
        );
        let whole: String = words.iter().map(|word| &self.text[word.range()]).collect();
        Rarity::Rewritten {
            name: name.to_owned(),
            value: whole[name.len() + 1..].to_owned(),
        }
    }

    fn check_gap(&mut self, gap: Span) {
        if !self.is_line_ascii && !self.text[gap.range()].is_ascii() {
            self.findings.push_alike(
                (),
                Diagnostic::new(
                    &rules::NON_ASCII_PUNCTUATION,
                    "a no-break or full-width space does not separate words",
                )
                .with_span(gap)
                .with_fix(Fix::replace("use the ASCII character", gap, " ")),
            );
        }
    }
}

/// Whether a host is sure to have no range, port or quotes. Quotes and `-` come before `.` in ASCII.
fn is_plain_name(host: &str) -> bool {
    !host
        .bytes()
        .any(|byte| matches!(byte, ..b'.' | b':' | b'[' | b'\\'))
}

/// Whether a word is the rest of the value that ends in `last`.
fn continues(text: &str, last: Span, word: Span) -> bool {
    // The other commas are not ASCII. A byte is quicker to test than a character.
    let may_be_comma = |at: usize| matches!(text.as_bytes()[at], b',' | 0x80..);
    let is_cut = last.is_empty()
        || may_be_comma(last.end() - 1) && text[last.range()].ends_with(is_comma)
        || may_be_comma(word.start()) && text[word.range()].starts_with(is_comma);
    is_cut && !text[word.range()].contains('=') && !text[word.range()].starts_with(['/', ';'])
}

/// Turns no-break and full-width spaces into as many bytes of plain ones, so that offsets hold.
fn with_plain_spaces(line: &str, is_wanted: bool) -> Cow<'_, str> {
    let mut plain = Cow::from(line);
    if is_wanted {
        for (start, space) in line.match_indices(|c: char| !c.is_ascii() && c.is_whitespace()) {
            // A backslash takes a whole character with it.
            if !line[..start].ends_with('\\') {
                let spaces = " ".repeat(space.len());
                plain
                    .to_mut()
                    .replace_range(start..start + space.len(), &spaces);
            }
        }
    }
    plain
}
