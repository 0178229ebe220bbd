//! A shell's variables, with the means to take changes back and to join branches.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use rankwright_diagnostic::Span;

use crate::read::text::Text;
use crate::read::{Assignment, Reach, Step};
use crate::setting::Setting;

/// Assignments that a later `export` is traced back to, through the branches that made them.
const MAX_SOURCES: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Binding {
    /// One value, or the items of an array.
    pub(super) values: Vec<Text>,
    /// The assignments that may have made it. With one, and no doubt, it is certain.
    sources: Vec<usize>,
    is_certain: bool,
    is_exported: bool,
}

/// What a stretch of script left in each variable that it touched.
pub(super) type Changes = BTreeMap<String, Option<Rc<Binding>>>;

/// Undoing changes, instead of copying all variables for each branch, keeps the time linear.
#[derive(Debug, Default)]
pub(super) struct Variables {
    bindings: HashMap<String, Rc<Binding>>,
    /// The earlier binding of each name that was changed.
    trail: Vec<(String, Option<Rc<Binding>>)>,
    pub(super) assignments: Vec<Assignment>,
    pub(super) steps: Vec<Step>,
    /// Something was exported since the last program started.
    pub(super) has_news: bool,
}

impl Variables {
    pub(super) fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(name).map(Rc::as_ref)
    }

    pub(super) fn is_exported(&self, name: &str) -> bool {
        self.get(name).is_some_and(|binding| binding.is_exported)
    }

    /// Whether the variable has exactly this value.
    pub(super) fn holds(&self, name: &str, value: &Text) -> bool {
        self.get(name).is_some_and(
            |binding| matches!(&binding.values[..], [only] if only.as_str() == value.as_str()),
        )
    }

    pub(super) fn assign(&mut self, setting: Setting, values: Vec<Text>, exports: bool) {
        let name = setting.name.clone();
        let is_exported = exports || self.is_exported(&name);
        let reach = if is_exported {
            Reach::Exported
        } else {
            Reach::Unused
        };
        let sources = vec![self.assignments.len()];
        self.assignments.push(Assignment { setting, reach });
        self.has_news |= is_exported;
        self.bind(
            &name,
            Some(Rc::new(Binding {
                values,
                sources,
                is_certain: true,
                is_exported,
            })),
        );
    }

    /// Exports a variable that has a value. Returns whether it has one.
    pub(super) fn export(&mut self, name: &str) -> bool {
        let Some(binding) = self.get(name).cloned() else {
            return false;
        };
        for &source in &binding.sources {
            self.assignments[source].reach = Reach::Exported;
        }
        self.has_news = true;
        self.bind(
            name,
            Some(Rc::new(Binding {
                is_exported: true,
                ..binding
            })),
        );
        true
    }

    pub(super) fn unset(&mut self, name: &str) {
        if self.bindings.contains_key(name) {
            self.bind(name, None);
        }
    }

    /// The present moment, for [`Self::undo`].
    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Goes back to `mark`, and returns what had changed since.
    pub(super) fn undo(&mut self, mark: usize) -> Changes {
        let earliest: Changes = self.trail.split_off(mark).into_iter().rev().collect();
        let restore = |(name, earlier): (String, _)| {
            let latest = self.replace(&name, earlier);
            (name, latest)
        };
        earliest.into_iter().map(restore).collect()
    }

    /// Goes on after one of several branches. Whatever any of them changed is no longer certain.
    pub(super) fn join(&mut self, branches: Vec<Changes>) {
        let branch_count = branches.len();
        let mut outcomes: BTreeMap<String, Vec<Option<Rc<Binding>>>> = BTreeMap::new();
        for (name, binding) in branches.into_iter().flatten() {
            outcomes.entry(name).or_default().push(binding);
        }
        for (name, mut bindings) in outcomes {
            if bindings.len() < branch_count {
                bindings.push(self.bindings.get(&name).cloned());
            }
            let possible = || bindings.iter().flatten();
            let joined = possible().next().map(|_| Binding {
                values: vec![Text::unknown(Span::default())],
                sources: possible()
                    .flat_map(|binding| &binding.sources)
                    .copied()
                    .take(MAX_SOURCES)
                    .collect(),
                is_certain: false,
                is_exported: possible().any(|binding| binding.is_exported),
            });
            self.bind(&name, joined.map(Rc::new));
        }
    }

    fn bind(&mut self, name: &str, binding: Option<Rc<Binding>>) {
        let earlier = self.replace(name, binding);
        self.trail.push((name.to_owned(), earlier));
    }

    fn replace(&mut self, name: &str, binding: Option<Rc<Binding>>) -> Option<Rc<Binding>> {
        match binding.as_deref().filter(|binding| binding.is_exported) {
            Some(Binding {
                is_certain: true,
                sources,
                ..
            }) => self.steps.extend(sources.first().copied().map(Step::Set)),
            Some(_) => self.steps.push(Step::Blur(name.to_owned())),
            None if self.is_exported(name) => self.steps.push(Step::Unset(name.to_owned())),
            None => {}
        }
        match binding {
            Some(binding) => self.bindings.insert(name.to_owned(), binding),
            None => self.bindings.remove(name),
        }
    }
}
