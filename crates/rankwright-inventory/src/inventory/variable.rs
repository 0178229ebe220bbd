use std::borrow::Cow;
use std::fmt;

use rankwright_diagnostic::Span;

use super::Inventory;
use crate::Value;
use crate::key::Key;
use crate::syntax::expression::Template;
use crate::syntax::{literal, words};

/// One variable of a host or a group, and where it is set.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub(super) inventory: &'a Inventory,
    pub(crate) index: u32,
    /// The host and its position on its line, which expressions depend on.
    pub(super) host: (&'a str, u32),
}

/// One `name=value` in the text.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub(crate) name: Span,
    pub(crate) value: Span,
    pub(crate) place: Place,
    pub(super) key: Option<Key>,
    pub(super) rarity: Option<Box<Rarity>>,
}

/// Where an assignment is, which decides how its value is quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// A word of a host line, which a shell unquotes first.
    HostLine,
    /// A line of a `:vars` section.
    OwnLine,
}

/// What few assignments need.
#[derive(Debug, Clone)]
pub(super) enum Rarity {
    /// The value has expressions.
    Template(Template),
    /// The value has an expression that fails, which has been reported.
    Broken,
    /// The text does not hold the name and value as they are read: the name is quoted, or the value has gaps.
    Rewritten { name: String, value: String },
}

impl<'a> Variable<'a> {
    /// The name.
    pub fn name(self) -> &'a str {
        match self.assignment().rarity.as_deref() {
            Some(Rarity::Rewritten { name, .. }) => name,
            _ => &self.inventory.text[self.name_span().range()],
        }
    }

    /// The value. `{{ }}` templates are left as they are.
    pub fn value(self) -> Value {
        let written = self.written();
        let unquoted = self.assignment().place.unquote(&written);
        literal::parse(&unquoted).unwrap_or_else(|| Value::Text(unquoted.into_owned()))
    }

    /// Where the name is written.
    pub fn name_span(self) -> Span {
        self.assignment().name
    }

    /// Where the value is written, with its quotes.
    pub fn span(self) -> Span {
        self.assignment().value
    }

    /// The value with its quotes, after the deployer has filled in its expressions.
    pub(crate) fn written(self) -> Cow<'a, str> {
        let source = self.source();
        let (address, position) = self.host;
        match self.assignment().rarity.as_deref() {
            None | Some(Rarity::Broken) => source.into(),
            Some(Rarity::Rewritten { value, .. }) => value.as_str().into(),
            Some(Rarity::Template(template)) => template
                .render(source, position, address)
                .map_or(source.into(), Cow::Owned),
        }
    }

    /// The text at [`Self::span`].
    pub(crate) fn source(self) -> &'a str {
        &self.whole_text()[self.span().range()]
    }

    pub(crate) fn whole_text(self) -> &'a str {
        &self.inventory.text
    }

    /// Whether the hosts of its line get different values.
    pub(crate) fn has_expressions(self) -> bool {
        matches!(
            self.assignment().rarity.as_deref(),
            Some(Rarity::Template(_))
        )
    }

    /// Whether the two are sure to have one value, whatever their hosts.
    pub(crate) fn is_written_like(self, other: Self) -> bool {
        let (own, theirs) = (self.assignment(), other.assignment());
        own.rarity.is_none()
            && theirs.rarity.is_none()
            && own.place == theirs.place
            && self.source() == other.source()
    }

    pub(crate) fn key(self) -> Option<Key> {
        self.assignment().key
    }

    pub(crate) fn is_broken(self) -> bool {
        matches!(self.assignment().rarity.as_deref(), Some(Rarity::Broken))
    }

    pub(crate) fn assignment(self) -> &'a Assignment {
        &self.inventory.assignments[self.index as usize]
    }
}

/// Leaves out the value, which may be a password.
impl fmt::Debug for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable")
            .field("name", &self.name())
            .field("span", &self.span())
            .finish_non_exhaustive()
    }
}

impl Place {
    /// What Ansible tries as a Python literal, for a value written here.
    pub(crate) fn unquote(self, written: &str) -> Cow<'_, str> {
        match self {
            Self::HostLine => words::unquote(written),
            Self::OwnLine => written.into(),
        }
    }

    /// How to write a value here so that it is read back the same.
    pub(crate) fn write(self, value: &Value) -> String {
        let stays_text = |text: &str| {
            literal::parse(text).is_none() && !text.contains(crate::value::is_invisible)
        };
        match (self, value) {
            (Self::OwnLine, _) => value.literal().to_string(),
            (Self::HostLine, Value::Text(text)) if stays_text(text) => {
                words::quote(text).into_owned()
            }
            (Self::HostLine, _) => words::quote(&value.literal().to_string()).into_owned(),
        }
    }
}

impl Inventory {
    /// An assignment that is taken for no host in particular.
    pub(crate) fn variable_at(&self, index: u32) -> Variable<'_> {
        Variable {
            inventory: self,
            index,
            host: ("", 0),
        }
    }
}
