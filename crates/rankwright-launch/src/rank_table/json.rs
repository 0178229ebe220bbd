//! JSON values that know where they are in the text.
//!
//! `serde_json` lends each value as a slice of the input, and the slice's address gives its span.

use std::fmt;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use rankwright_diagnostic::{Diagnostic, Span, rules::LIMIT_EXCEEDED};
use serde::de::{Deserialize, Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::findings::Findings;
use super::shape;
use crate::rules;

/// A value and its place. The place is no part of its identity.
#[derive(Clone, Copy, Debug, Eq)]
pub(super) struct Located<T> {
    pub(super) value: T,
    pub(super) span: Span,
}

impl<T> Located<T> {
    pub(super) fn nowhere(value: T) -> Self {
        Self {
            value,
            span: Span::default(),
        }
    }

    pub(super) fn as_ref(&self) -> Located<&T> {
        Located {
            value: &self.value,
            span: self.span,
        }
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// A field of an object, not yet read.
pub(super) type Field<'a> = Option<&'a RawValue>;

/// How a layout writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Numbers {
    Quoted,
    Bare,
    Either,
}

/// Reads values, and reports each that is not what it should be.
#[derive(Debug)]
pub(super) struct Reader<'a> {
    text: &'a str,
    pub(super) numbers: Numbers,
    pub(super) findings: Findings,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            numbers: Numbers::Quoted,
            findings: Findings::default(),
        }
    }

    pub(super) fn root(&mut self) -> Field<'a> {
        let json = self.text.strip_prefix('\u{feff}').unwrap_or(self.text);
        if let Some(refusal) = shape::check(self.text) {
            self.findings.push(refusal);
            return None;
        }
        serde_json::from_str(json)
            .map_err(|error| self.report_syntax(json, &error))
            .ok()
    }

    pub(super) fn span(&self, value: &RawValue) -> Span {
        Span::of(value.get(), self.text)
    }

    /// The bracket that opens an object or a list, which may be far too long to point at whole.
    pub(super) fn opening(&self, value: &RawValue) -> Span {
        let first = value.get().ceil_char_boundary(1);
        Span::of(&value.get()[..first], self.text)
    }

    pub(super) fn required(&mut self, owner: &RawValue, name: &str, field: Field<'a>) -> Field<'a> {
        if field.is_none() {
            let (message, help) = (
                format!("`{name}` is missing"),
                format!("add \"{name}\" to this object"),
            );
            self.findings.add(
                &rules::RANK_TABLE_MISSING_FIELD,
                self.opening(owner),
                message,
                help,
            );
        }
        field
    }

    pub(super) fn required_list(
        &mut self,
        owner: &RawValue,
        name: &str,
        field: Field<'a>,
        limit: usize,
    ) -> Vec<&'a RawValue> {
        self.required(owner, name, field)
            .map_or_else(Vec::new, |value| self.list(name, value, limit))
    }

    pub(super) fn required_number(
        &mut self,
        owner: &RawValue,
        name: &str,
        field: Field<'a>,
        range: RangeInclusive<u32>,
    ) -> Option<Located<u32>> {
        self.required(owner, name, field)
            .and_then(|value| self.number(name, value, range))
    }

    pub(super) fn is_empty_list(value: &RawValue) -> bool {
        value
            .get()
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start() == "]")
    }

    pub(super) fn object<T: Deserialize<'a>>(
        &mut self,
        name: &str,
        value: &'a RawValue,
    ) -> Option<T> {
        if !value.get().starts_with('{') {
            return self.refuse(name, value, "an object in braces");
        }
        serde_json::from_str(value.get())
            .map_err(|error| self.report_syntax(value.get(), &error))
            .ok()
    }

    /// The items of a list that may be neither empty nor longer than `limit`.
    pub(super) fn list(
        &mut self,
        name: &str,
        value: &'a RawValue,
        limit: usize,
    ) -> Vec<&'a RawValue> {
        let items = serde_json::Deserializer::from_str(value.get()).deserialize_seq(AtMost(limit));
        match items {
            Ok(Some(items)) if !items.is_empty() => return items,
            Ok(None) => {
                let message = format!("{name} has more than the limit of {limit} entries");
                self.findings
                    .push(Diagnostic::new(&LIMIT_EXCEEDED, message).with_span(self.opening(value)));
            }
            _ => _ = self.refuse::<()>(name, value, "a list of one entry or more"),
        }
        Vec::new()
    }

    pub(super) fn string(&mut self, name: &str, value: &RawValue) -> Option<Located<String>> {
        let is_number = value.get().starts_with(|c: char| c.is_ascii_digit());
        let text = match serde_json::from_str(value.get()) {
            Ok(text) => text,
            Err(_) if is_number => {
                if self.numbers != Numbers::Either {
                    let message = format!("{name} is a JSON number, which HCCL refuses here");
                    let help = format!("write \"{}\", with the quotes", shortened(value.get()));
                    self.findings.add(
                        &rules::RANK_TABLE_INVALID_VALUE,
                        self.span(value),
                        message,
                        help,
                    );
                }
                value.get().to_owned()
            }
            Err(_) => return self.refuse(name, value, "a string"),
        };
        Some(Located {
            value: text,
            span: self.span(value),
        })
    }

    pub(super) fn number(
        &mut self,
        name: &str,
        value: &RawValue,
        range: RangeInclusive<u32>,
    ) -> Option<Located<u32>> {
        let digits = match self.numbers {
            Numbers::Bare => value.get().to_owned(),
            _ => self.string(name, value)?.value,
        };
        match digits
            .parse()
            .ok()
            .filter(|number| range.contains(number) && !digits.starts_with('+'))
        {
            Some(number) => Some(Located {
                value: number,
                span: self.span(value),
            }),
            None => {
                let quotes = if self.numbers == Numbers::Bare {
                    ", without quotes"
                } else {
                    ""
                };
                let (least, most) = range.into_inner();
                self.refuse(
                    name,
                    value,
                    &format!("a whole number from {least} to {most}{quotes}"),
                )
            }
        }
    }

    /// The addresses of a string that holds none, one, or several with commas between.
    pub(super) fn addresses(
        &mut self,
        name: &str,
        value: &RawValue,
    ) -> Option<Vec<Located<IpAddr>>> {
        const MOST: usize = 16;
        let Located { value: text, span } = self.string(name, value)?;
        let parse = |part: &str| {
            Some(Located {
                value: part.parse().ok()?,
                span,
            })
        };
        let addresses: Option<Vec<_>> = text.split_terminator(',').take(MOST).map(parse).collect();
        if addresses.is_none() {
            let message = format!("{name} {} is not an IP address", shortened(value.get()));
            let help = match name {
                "host_ip" => "write the host's address, or leave the field out",
                _ => "write the address that `hccn_tool -i N -ip -g` prints on that server",
            };
            self.findings
                .add(&rules::RANK_TABLE_INVALID_ADDRESS, span, message, help);
        }
        addresses
    }

    /// Reports that a value is not what was `expected`, and gives `None`.
    pub(super) fn refuse<T>(&mut self, name: &str, value: &RawValue, expected: &str) -> Option<T> {
        let (shown, span) = match value.get().as_bytes() {
            [b'{', ..] => ("an object", self.opening(value)),
            [b'[', ..] if Self::is_empty_list(value) => ("an empty list", self.opening(value)),
            [b'[', ..] => ("a list", self.opening(value)),
            _ => (shortened(value.get()), self.span(value)),
        };
        let message = format!("{name} cannot be {shown}");
        self.findings.add(
            &rules::RANK_TABLE_INVALID_VALUE,
            span,
            message,
            format!("write {expected}"),
        );
        None
    }

    fn report_syntax(&mut self, json: &str, error: &serde_json::Error) {
        let lines_before = json
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let (before, rest) = json.split_at(json.floor_char_boundary(offset));
        let help = match rest.chars().next() {
            _ if json.trim().is_empty() => "the file is empty; whatever writes it may not have run",
            _ if error.is_eof() => "the file ends too soon; it may have been cut short",
            _ if error.is_data() => "keep one of the two",
            Some('/' | '#') => {
                "remove the comment: JSON has none, although the vendor's samples do"
            }
            Some(']' | '}') if before.trim_end().ends_with(',') => {
                "remove the comma before this bracket"
            }
            Some('\'' | '“' | '”') => "write straight double quotes",
            Some('，' | '：') => "write ASCII punctuation",
            _ => "check the commas, quotes and brackets just before this",
        };
        let cause = error.to_string();
        let cause = cause
            .rsplit_once(" at line ")
            .map_or(cause.as_str(), |(cause, _)| cause);
        let span = Span::of(&rest[..rest.ceil_char_boundary(1)], self.text);
        self.findings.add(
            &rules::RANK_TABLE_SYNTAX,
            span,
            format!("the rank table is not valid JSON: {cause}"),
            help,
        );
    }
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}

/// Gives a list's items, or `None` if there are too many, without storing the excess.
struct AtMost(usize);

impl<'de> Visitor<'de> for AtMost {
    type Value = Option<Vec<&'de RawValue>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == self.0 {
                while list.next_element::<IgnoredAny>()?.is_some() {}
                return Ok(None);
            }
            items.push(item);
        }
        Ok(Some(items))
    }
}
