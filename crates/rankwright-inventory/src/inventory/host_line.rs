//! Reading one line of a host section.

use std::borrow::Cow;

use rankwright_diagnostic::{Diagnostic, Edit, Fix, Span};

use super::reader::{Reader, Refusal};
use super::variable::Rarity;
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
            &mut words,
        );
        let start = self.span(content).start();
        words
            .iter_mut()
            .for_each(|word| *word = word.shifted(start));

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
            if !self.address_range(pattern)? {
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
            if !has_stray_word && self.foreign_comment(&self.text[word.start()..line.end()]) {
                return Ok(has_stray_word);
            }
            if let Some((assignment, word_count)) = self.assignment(&words[next..]) {
                self.check_gap(Span::new(words[next - 1].end(), word.start()));
                let key = assignment.key;
                self.add_assignment(assignment)?;
                if let Some(preprocessor) = &mut self.preprocessor {
                    preprocessor.note_variable(key);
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
        let text = self.text;
        let word = &text[words[0].range()];
        let (name, value, mut taken) = match words::split_plain_name(word) {
            Some((name, value)) => (name, value, 1),
            None if word.contains('=') => return Some((quoted_assignment(word, words[0])?, 1)),
            None => (
                word,
                text[words.get(1)?.range()]
                    .strip_prefix('=')
                    .filter(|_| Key::named(word).is_some())?,
                2,
            ),
        };
        let (key, mut value_span) = (Key::named(name), self.span(value));

        // No variable of ours has spaces in its value, so a space in one is a slip.
        let mut last = value;
        while let Some(&span) = words.get(taken)
            && let next = &text[span.range()]
            && (last.is_empty() || last.ends_with(is_comma) || next.starts_with(is_comma))
            && !next.contains('=')
            && !next.starts_with(['/', ';'])
            && key.is_some()
        {
            value_span = if last.is_empty() {
                span
            } else {
                value_span.cover(span)
            };
            (last, taken) = (next, taken + 1);
        }
        let rarity = (taken > 1).then(|| Box::new(self.close_gaps(name, &words[..taken])));
        Some((
            Assignment {
                name: self.span(name),
                value: value_span,
                place: Place::HostLine,
                key,
                rarity,
            },
            taken,
        ))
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

/// Reads a word such as `"name=two words"`.
fn quoted_assignment(word: &str, span: Span) -> Option<Assignment> {
    let unquoted = words::unquote(word);
    let (name, value) = unquoted.split_once('=')?;
    let rarity = Rarity::Rewritten {
        name: name.to_owned(),
        value: words::quote(value).into_owned(),
    };
    Some(Assignment {
        name: span,
        value: span,
        place: Place::HostLine,
        key: Key::named(name),
        rarity: Some(Box::new(rarity)),
    })
}

/// Turns no-break and full-width spaces into as many bytes of plain ones, so that offsets hold.
fn with_plain_spaces(line: &str, is_wanted: bool) -> Cow<'_, str> {
    if !is_wanted {
        return line.into();
    }
    let mut plain = String::with_capacity(line.len());
    for c in line.chars() {
        // A backslash takes a whole character with it.
        if c.is_whitespace() && !c.is_ascii() && !plain.ends_with('\\') {
            plain.extend(std::iter::repeat_n(' ', c.len_utf8()));
        } else {
            plain.push(c);
        }
    }
    plain.into()
}
