//! One `name=value` as the text has it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rankwright_diagnostic::Span;

use crate::Value;
use crate::key::Key;
use crate::syntax::expression::Template;
use crate::syntax::{literal, words};

/// One `name=value` in the text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assignment {
    pub(crate) name: Span,
    pub(crate) value: Span,
    pub(crate) place: Place,
    pub(crate) key: Option<Key>,
    /// Whether [`Rarities`] has more to say of it.
    pub(super) is_rare: bool,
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

/// The rarities of an inventory, by the place of each one's name.
#[derive(Debug, Clone, Default)]
pub(super) struct Rarities(BTreeMap<Span, Rarity>);

impl Assignment {
    pub(super) fn new(name: Span, value: Span, place: Place, key: Option<Key>) -> Self {
        Self {
            name,
            value,
            place,
            key,
            is_rare: false,
        }
    }
}

impl Rarities {
    pub(super) fn set(&mut self, assignment: &mut Assignment, rarity: Rarity) {
        assignment.is_rare = true;
        self.0.insert(assignment.name, rarity);
    }

    #[inline]
    pub(super) fn of(&self, assignment: &Assignment) -> Option<&Rarity> {
        assignment.is_rare.then(|| self.0.get(&assignment.name))?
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
