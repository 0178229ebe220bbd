//! The settings that reach one process, and the findings about them.

use std::collections::BTreeMap;
use std::ops::Bound;

use rankwright_diagnostic::{Diagnostic, Label, Rule, Severity, Span};

use crate::Schema;
use crate::rules::{OTHER_PROVIDER, OVERRIDDEN};
use crate::setting::Setting;
use crate::value::{numbers, words};

/// The known variables in the environment of one process.
#[derive(Clone, Debug)]
pub(crate) struct Scope<'a> {
    schema: &'a Schema,
    /// `None` for a variable whose setting depends on a branch.
    settings: BTreeMap<&'a str, Option<&'a Setting>>,
    /// A variable that is not here is not set: no sourced file or image could hold it.
    pub(crate) is_complete: bool,
    /// Later lines may add to it, so nothing follows from what it lacks.
    pub(crate) may_grow: bool,
    /// What the launcher or the scheduler was asked for.
    pub(crate) node_count: Option<NodeCount>,
    /// The program is one of nccl-tests, which runs one collective.
    pub(crate) runs_one_collective: bool,
    pub(crate) is_started_by_srun: bool,
}

/// The number of nodes in a job, and where it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeCount {
    pub(crate) count: u64,
    pub(crate) span: Option<Span>,
    pub(crate) is_fallback: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            settings: BTreeMap::new(),
            is_complete: true,
            may_grow: false,
            node_count: None,
            runs_one_collective: false,
            is_started_by_srun: false,
        }
    }

    /// Sets a variable, or with `None` makes it uncertain. Unknown names are left out.
    pub(crate) fn set(&mut self, name: &'a str, setting: Option<&'a Setting>) {
        if self.schema.get(name).is_some() {
            self.settings.insert(name, setting);
        }
    }

    #[cfg(feature = "readers")]
    pub(crate) fn unset(&mut self, name: &str) {
        self.settings.remove(name);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a Setting> {
        *self.settings.get(name)?
    }

    /// Whether no branch of the file sets the variable.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        !self.may_grow && !self.settings.contains_key(name)
    }

    pub(crate) fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = &'a Setting> {
        let from = (Bound::Included(prefix), Bound::Unbounded);
        (self.settings.range::<str, _>(from))
            .take_while(move |(name, _)| name.starts_with(prefix))
            .filter_map(|(_, setting)| *setting)
    }

    /// A setting whose value is known and not empty.
    pub(crate) fn text(&self, name: &str) -> Option<(&'a Setting, &'a str)> {
        let setting = self.get(name)?;
        let value = setting.value.as_deref().filter(|value| !value.is_empty())?;
        Some((setting, value))
    }

    /// A setting, with the number that its library makes of it.
    pub(crate) fn integer(&self, name: &str) -> Option<(&'a Setting, i64)> {
        let (setting, value) = self.text(name)?;
        Some((
            setting,
            numbers::read(self.schema.get(name)?.library(), value)?,
        ))
    }

    /// A setting whose number is `wanted`.
    pub(crate) fn equal_to(&self, name: &str, wanted: i64) -> Option<&'a Setting> {
        let (setting, number) = self.integer(name)?;
        (number == wanted).then_some(setting)
    }

    /// A setting that says yes.
    pub(crate) fn enabled(&self, name: &str) -> Option<&'a Setting> {
        let (setting, value) = self.text(name)?;
        words::truth(value)?.then_some(setting)
    }

    /// The number of nodes that a launcher has left in the environment.
    fn node_count_in_variables(&self) -> Option<NodeCount> {
        let counted = [
            "PET_NNODES",
            "GROUP_WORLD_SIZE",
            "SLURM_NNODES",
            "SLURM_JOB_NUM_NODES",
            "NNODES",
        ];
        let (setting, count) =
            counted
                .iter()
                .find_map(|name| self.integer(name))
                .or_else(|| {
                    let (setting, size) = self.integer("WORLD_SIZE")?;
                    Some((
                        setting,
                        size.checked_div(self.integer("LOCAL_WORLD_SIZE")?.1)?,
                    ))
                })?;
        Some(NodeCount {
            count: count.try_into().ok()?,
            span: setting.span,
            is_fallback: setting.is_fallback,
        })
    }
}

/// Findings about one [`Scope`]. One that rests on a guess is lowered to a note.
#[derive(Debug)]
pub(super) struct Findings {
    found: Vec<Diagnostic>,
    is_complete: bool,
    node_count: Option<NodeCount>,
}

impl Findings {
    pub(super) fn new(scope: &Scope<'_>, assumed_node_count: Option<usize>) -> Self {
        let assumed = assumed_node_count.map(|count| NodeCount {
            count: count as u64,
            span: None,
            is_fallback: false,
        });
        Self {
            found: Vec::new(),
            is_complete: scope.is_complete,
            node_count: (scope.node_count)
                .or_else(|| scope.node_count_in_variables())
                .or(assumed),
        }
    }

    /// Adds a finding about `setting`, in the light of `others`.
    pub(super) fn add(&mut self, setting: &Setting, others: &[&Setting], mut finding: Diagnostic) {
        // A branch that turns something off is seldom meant to undo the general settings too.
        let is_idle_setting = [&OVERRIDDEN, &OTHER_PROVIDER].contains(&finding.rule());
        if is_idle_setting
            && others
                .iter()
                .any(|other| other.is_conditional != setting.is_conditional)
        {
            return;
        }
        for other in others {
            if let Some(span) = other.span {
                finding = finding.with_related(Label::new(span, other.statement()));
            }
        }
        if setting.is_fallback || others.iter().any(|other| other.is_fallback) {
            finding = finding.with_severity(Severity::Note);
        }
        self.found.push(finding);
    }

    /// Adds a finding that holds only if some other variable is not set. It is no error if one could be.
    pub(super) fn add_if_unset(&mut self, setting: &Setting, finding: Diagnostic) {
        let severity = if self.is_complete {
            finding.severity()
        } else {
            finding.severity().min(Severity::Warning)
        };
        self.add(setting, &[], finding.with_severity(severity));
    }

    /// Adds a finding about a setting that is wrong only if the job has several nodes.
    pub(super) fn add_if_several_nodes(
        &mut self,
        setting: &Setting,
        rule: &'static Rule,
        refine: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        // A branch that sets it is most likely the one for a single node.
        let Some(nodes) = self
            .node_count
            .filter(|nodes| nodes.count > 1 && !setting.is_conditional)
        else {
            return;
        };
        let message = format!(
            "{}, which does not reach past one node, but the job has {}",
            setting.statement(),
            nodes.count
        );
        let mut finding = refine(setting.finding(rule, message));
        if let Some(span) = nodes.span {
            finding = finding.with_related(Label::new(span, format!("{} nodes", nodes.count)));
        }
        if nodes.is_fallback {
            finding = finding.with_severity(Severity::Note);
        }
        self.add(setting, &[], finding);
    }

    pub(super) fn has_several_nodes(&self) -> bool {
        self.node_count.is_some_and(|nodes| nodes.count > 1)
    }

    pub(super) fn into_vec(self) -> Vec<Diagnostic> {
        self.found
    }
}
