//! `torchrun`, and the launchers that are built like it.

use rankwright_diagnostic::Diagnostic;

use super::{ONE_NODE, node_count};
use crate::read::shell::Shell;
use crate::read::shell::options::{Arguments, TORCHRUN};
use crate::read::text::{BATCH_RANK, Text};
use crate::rules::EARLY_RANK;

/// What PyTorch's launchers set for their workers, whatever was exported.
const SET_BY_TORCHRUN: [&str; 5] = [
    "RANK",
    "WORLD_SIZE",
    "LOCAL_RANK",
    "LOCAL_WORLD_SIZE",
    "GROUP_RANK",
];

impl Shell {
    pub(in crate::read::shell) fn torchrun(&mut self, words: &[Text]) {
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

    pub(in crate::read::shell) fn accelerate(&mut self, words: &[Text]) {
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

    pub(in crate::read::shell) fn deepspeed(&mut self, words: &[Text]) {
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
            self.launch.node_count = node_count(nodes);
        }
        let is_static = arguments
            .get(&["rdzv-backend"])
            .is_none_or(|backend| backend.value.as_str() == "static");
        if arguments.get(&["standalone"]).is_some() {
            self.launch.node_count = ONE_NODE;
        } else {
            let endpoint = arguments.get(&["rdzv-endpoint"]);
            self.stand_in(nodes, "PET_NNODES");
            self.stand_in(address, "PET_MASTER_ADDR");
            self.stand_in(port, "PET_MASTER_PORT");
            self.stand_in(endpoint, "PET_RDZV_ENDPOINT");
            if endpoint.is_some() || arguments.has_unknown {
                self.variables.unset("MASTER_ADDR");
            }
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
}
