//! What launchers and Slurm add to the environment, leave out of it, and say about the nodes.

use std::collections::BTreeSet;

use rankwright_diagnostic::{Diagnostic, Label, Severity};

use super::Shell;
use super::options::{Arguments, CommandOption, MPIRUN, SLURM, TORCHRUN};
use crate::check::NodeCount;
use crate::environment::is_name;
use crate::read::text::{BATCH_RANK, Text};
use crate::read::{Forwarding, Step};
use crate::rules::{EARLY_RANK, IGNORED_DIRECTIVE, LOST_BACKSLASH, TOO_FEW_SLOTS};
use crate::setting::Setting;

/// Options that Open MPI has and Hydra, the launcher of MPICH and Intel MPI, lacks.
const OPEN_MPI_OPTIONS: [&str; 8] = [
    "x",
    "H",
    "mca",
    "gmca",
    "allow-run-as-root",
    "npernode",
    "oversubscribe",
    "tag-output",
];
/// What PyTorch's launchers set for their workers, whatever was exported.
const SET_BY_TORCHRUN: [&str; 7] = [
    "MASTER_ADDR",
    "MASTER_PORT",
    "RANK",
    "WORLD_SIZE",
    "LOCAL_RANK",
    "LOCAL_WORLD_SIZE",
    "GROUP_RANK",
];

impl Shell {
    pub(super) fn mpirun(&mut self, program: &Text, words: &[Text]) {
        let arguments = MPIRUN.split(words);
        self.require_program(program, &arguments);
        let host_lists: Vec<_> = arguments.all(&["H", "host", "hosts"]).collect();
        let hosts = host_lists
            .iter()
            .map(|list| list.value.known())
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default();
        let hosts: Vec<_> = hosts
            .iter()
            .flat_map(|list| list.split(','))
            .map(|host| host.split_once(':').unwrap_or((host, "")))
            .collect();
        let host_count = hosts
            .iter()
            .map(|(host, _)| host)
            .collect::<BTreeSet<_>>()
            .len();
        let rank_count = arguments.get(&["np", "n", "c"]);
        self.launch.is_distributed = true;
        self.launch.node_count = match host_lists.first() {
            _ if rank_count.and_then(CommandOption::count) == Some(1) => None,
            Some(list) => Some(counted(host_count as u64, list)).filter(|_| host_count > 0),
            None => self.script.allocation.or(self.launch.node_count),
        };
        // Only Open MPI gives a host's slots after a colon in `--host`.
        let has_slots =
            hosts.iter().any(|(_, slots)| !slots.is_empty()) && arguments.get(&["hosts"]).is_none();
        let is_open_mpi = arguments.get(&OPEN_MPI_OPTIONS).is_some()
            || has_slots && arguments.get(&["genv", "env", "ppn"]).is_none();
        if is_open_mpi && !arguments.has_unknown {
            if let Some(rank_count) = rank_count.filter(|_| has_slots) {
                self.count_slots(&arguments, rank_count, &hosts);
            }
            let has_host_file = arguments
                .get(&["hostfile", "machinefile", "rankfile"])
                .is_some();
            if host_count > 1 || has_host_file && host_count == 0 {
                self.forward_over_ssh(program, &arguments);
            }
        }
        for option in arguments.all(&["x", "genv", "env"]) {
            self.pass(&option.value);
        }
        self.launch_rest(&arguments);
    }

    fn count_slots(
        &mut self,
        arguments: &Arguments<'_>,
        rank_count: &CommandOption,
        hosts: &[(&str, &str)],
    ) -> Option<()> {
        let oversubscribes =
            |text: &Text| text.as_str().to_ascii_lowercase().contains("oversubscribe");
        let is_allowed = arguments
            .options
            .iter()
            .any(|option| oversubscribes(&option.written) || oversubscribes(&option.value))
            || [
                "OMPI_MCA_rmaps_base_oversubscribe",
                "PRTE_MCA_rmaps_default_mapping_policy",
            ]
            .iter()
            .any(|name| self.variables.is_exported(name));
        let slots = |(_, slots): &(&str, &str)| {
            if slots.is_empty() {
                Some(1)
            } else {
                slots.parse::<u32>().ok().map(u64::from)
            }
        };
        let (ranks, slots) = (
            rank_count.count()?,
            hosts.iter().map(slots).sum::<Option<u64>>()?,
        );
        let list = arguments.get(&["H", "host"])?;
        if ranks > slots
            && !is_allowed
            && !rank_count.value.is_fallback()
            && !list.value.is_fallback()
        {
            let option = rank_count.written.as_str();
            self.report(
                Diagnostic::new(
                    &TOO_FEW_SLOTS,
                    format!("{option} asks for {ranks} ranks, but the hosts have {slots} slots"),
                )
                .with_span(rank_count.span())
                .with_related(Label::new(list.span(), format!("{slots} slots")))
                .with_help(format!("write `{option} {slots}`, or add hosts")),
            );
        }
        Some(())
    }

    /// Under a scheduler, the scheduler starts the remote processes with the whole environment.
    fn forward_over_ssh(&mut self, program: &Text, arguments: &Arguments<'_>) -> Option<()> {
        let has_list_elsewhere = arguments.get(&["tune", "am"]).is_some()
            || arguments
                .all(&["mca", "gmca"])
                .any(|option| option.value.as_str().starts_with("mca_base_env_list"))
            || self.variables.is_exported("OMPI_MCA_mca_base_env_list");
        let name = |option: &CommandOption| {
            let name = option
                .value
                .split_once('=')
                .map_or_else(|| option.value.clone(), |(name, _)| name);
            name.known().map(str::to_owned)
        };
        let names = arguments.all(&["x"]).map(name).collect::<Option<_>>()?;
        if !self.script.is_scheduled && !has_list_elsewhere {
            self.variables
                .steps
                .push(Step::Forward(Box::new(Forwarding {
                    launcher: "mpirun",
                    span: program.span(),
                    names,
                })));
        }
        Some(())
    }

    pub(super) fn srun(&mut self, program: &Text, words: &[Text]) {
        let arguments = SLURM.split(words);
        self.require_program(program, &arguments);
        let is_one_task = arguments
            .get(&["n", "ntasks"])
            .and_then(CommandOption::count)
            == Some(1);
        self.launch.node_count = match arguments.get(&["N", "nodes"]) {
            _ if is_one_task => None,
            Some(nodes) => nodes.count().map(|count| counted(count, nodes)),
            None => self
                .script
                .allocation
                .filter(|_| arguments.get(&["w", "nodelist"]).is_none()),
        };
        self.launch.is_started_by_srun = true;
        self.launch.is_distributed = true;
        self.stand_in(arguments.get(&["network"]), "SLURM_NETWORK");
        self.stand_in(arguments.get(&["mpi"]), "SLURM_MPI_TYPE");
        if let Some(export) = arguments.get(&["export"]) {
            let items: Vec<Text> = export
                .value
                .as_str()
                .split(',')
                .map(|item| export.value.part(item))
                .collect();
            let name = |item: &Text| {
                item.as_str()
                    .split('=')
                    .next()
                    .filter(|name| is_name(name))
                    .map(str::to_owned)
            };
            let names: Option<Vec<String>> = items.iter().map(name).collect();
            // A helper such as `hostname` needs no settings.
            let is_helper = arguments.rest.first().is_some_and(|helper| {
                ["hostname", "mkdir", "nvidia-smi"].contains(&helper.as_str())
            });
            if let Some(names) = names.filter(|names| {
                !is_helper && !names.iter().any(|name| name.eq_ignore_ascii_case("ALL"))
            }) {
                self.variables
                    .steps
                    .push(Step::Forward(Box::new(Forwarding {
                        launcher: "srun",
                        span: export.span(),
                        names,
                    })));
            }
            self.pass_exports(export);
        }
        if arguments
            .get(&["container-image", "container-name", "environment"])
            .is_some()
        {
            self.hide_settings();
        }
        self.launch_rest(&arguments);
    }

    pub(super) fn sbatch(&mut self, words: &[Text]) {
        let arguments = SLURM.split(words);
        self.allocate(&arguments);
        self.hide_settings();
        match arguments.get(&["wrap"]) {
            Some(wrap) => self.run_nested(&wrap.value),
            None => self.end_of_settings(),
        }
    }

    /// Follows the text after `#SBATCH`.
    pub(super) fn directive(&mut self, line: &Text) {
        let words = line
            .as_str()
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'));
        let words: Vec<Text> = words.map(|word| line.part(word)).collect();
        let Some(first) = words
            .first()
            .filter(|first| first.as_str().starts_with('-'))
        else {
            return;
        };
        if self.script.has_begun {
            let finding = Diagnostic::new(
                &IGNORED_DIRECTIVE,
                "sbatch ignores this directive, because a command comes before it",
            );
            return self.report(
                finding
                    .with_span(first.span())
                    .with_help("move it above the first command"),
            );
        }
        if let Some(word) = words.iter().find(|word| word.as_str().contains('$')) {
            let finding = Diagnostic::new(
                &IGNORED_DIRECTIVE,
                "sbatch does not expand variables in a directive",
            )
            .with_span(word.span());
            // A note, since such files are often templates for `envsubst`.
            self.report(
                finding
                    .with_severity(Severity::Note)
                    .with_help("write the value, or pass the option to sbatch itself"),
            );
        }
        self.allocate(&SLURM.split(&words));
    }

    fn allocate(&mut self, arguments: &Arguments<'_>) {
        self.script.is_scheduled = true;
        if let Some(nodes) = arguments.get(&["N", "nodes"]) {
            self.script.allocation = nodes.count().map(|count| counted(count, nodes));
        }
        self.stand_in(arguments.get(&["network"]), "SBATCH_NETWORK");
        arguments
            .all(&["export"])
            .for_each(|export| self.pass_exports(export));
    }

    fn pass_exports(&mut self, export: &CommandOption) {
        for item in export
            .value
            .as_str()
            .split(',')
            .filter(|item| item.contains('='))
        {
            self.pass(&export.value.part(item.trim_matches(['"', '\''])));
        }
    }

    pub(super) fn torchrun(&mut self, words: &[Text]) {
        let arguments = TORCHRUN.split(words);
        // Without `--nnodes`, each node that srun starts trains alone.
        if arguments.get(&["nnodes"]).is_none()
            && !self.variables.is_exported("PET_NNODES")
            && self.launch.is_started_by_srun
        {
            self.launch.node_count = None;
        }
        self.python_launcher(
            &arguments,
            ["nnodes", "node-rank", "master-addr", "master-port"],
        );
    }

    pub(super) fn accelerate(&mut self, words: &[Text]) {
        self.python_launcher(
            &TORCHRUN.split(words),
            [
                "num-machines",
                "machine-rank",
                "main-process-ip",
                "main-process-port",
            ],
        );
    }

    pub(super) fn deepspeed(&mut self, words: &[Text]) {
        self.python_launcher(
            &TORCHRUN.split(words),
            ["num-nodes", "node-rank", "master-addr", "master-port"],
        );
    }

    /// A launcher whose options, named in `names`, mean what torchrun's do.
    fn python_launcher(&mut self, arguments: &Arguments<'_>, names: [&str; 4]) {
        let [nodes, rank, address, port] = names.map(|name| arguments.get(&[name]));
        SET_BY_TORCHRUN
            .iter()
            .for_each(|name| self.variables.unset(name));
        if let Some(nodes) = nodes {
            self.launch.node_count = nodes.count().map(|count| counted(count, nodes));
        }
        let is_static = arguments
            .get(&["rdzv-backend"])
            .is_none_or(|backend| backend.value.as_str() == "static");
        if arguments.get(&["standalone"]).is_some() {
            self.launch.node_count = None;
        } else {
            self.stand_in(nodes, "PET_NNODES");
            self.stand_in(address, "PET_MASTER_ADDR");
            self.stand_in(port, "PET_MASTER_PORT");
            self.stand_in(arguments.get(&["rdzv-endpoint"]), "PET_RDZV_ENDPOINT");
            // Any other backend numbers the nodes itself.
            self.stand_in(rank.filter(|_| is_static), "PET_NODE_RANK");
        }
        let is_one_node =
            nodes.is_none() || self.launch.node_count.is_some_and(|nodes| nodes.count == 1);
        if let Some(rank) = rank.filter(|rank| rank.value.as_str() == BATCH_RANK)
            && self.launch.is_started_by_srun
            && is_static
            && !is_one_node
            && !arguments.has_unknown
        {
            let message = format!(
                "{} is 0 on every node, because the batch shell expands it before srun starts",
                rank.written.as_str()
            );
            let help = "let each task expand it: srun bash -c '... $SLURM_PROCID ...', in single quotes or with `\\$`";
            self.report(
                Diagnostic::new(&EARLY_RANK, message)
                    .with_span(rank.span())
                    .with_help(help),
            );
        }
        self.launch.is_distributed = true;
        self.start_program();
    }

    /// Takes an option for the variable that means the same.
    fn stand_in(&mut self, option: Option<&CommandOption>, name: &str) {
        if let Some(CommandOption { written, value, .. }) = option {
            let setting = Setting {
                option: Some(written.as_str().to_owned()),
                // The branch, if any, holds the launch too. Only a variable can come from another.
                is_conditional: false,
                ..self.setting(name, written.span(), value)
            };
            self.variables.assign(setting, vec![value.clone()], true);
        }
    }

    fn require_program(&mut self, launcher: &Text, arguments: &Arguments<'_>) {
        let needs_none = arguments
            .get(&[
                "app",
                "configfile",
                "help",
                "h",
                "version",
                "V",
                "test-only",
            ])
            .is_some();
        let passes_variables = arguments
            .get(&["x", "genv", "env", "export", "np"])
            .is_some();
        if arguments.rest.is_empty()
            && passes_variables
            && !needs_none
            && arguments
                .options
                .iter()
                .all(|option| option.value.known().is_some())
        {
            let finding = Diagnostic::new(
                &LOST_BACKSLASH,
                "the command ends before it names a program",
            )
            .with_span(launcher.span());
            self.report(finding.with_help("end each of its lines but the last with ` \\`"));
        }
    }

    fn launch_rest(&mut self, arguments: &Arguments<'_>) {
        let step_count = self.variables.steps.len();
        self.run_words(arguments.rest);
        if self.variables.steps.len() == step_count {
            self.start_program();
        }
    }
}

fn counted(count: u64, option: &CommandOption) -> NodeCount {
    NodeCount {
        count,
        span: Some(option.span()),
        is_fallback: option.value.is_fallback(),
    }
}
