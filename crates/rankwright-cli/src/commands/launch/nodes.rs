//! The options that say which nodes there are.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rankwright::inventory::{HccnInventory, Node};
use rankwright::job::{Pool, layout_of};
use rankwright::launch::Accelerator;
use rankwright::policy::{Checker, Product};

use super::refused;
use crate::commands::inventory::{self, CheckerArgs};
use crate::{cluster, fabric, output};

#[derive(Debug, clap::Args)]
pub(super) struct NodeArgs {
    /// An Ascend inventory, whose hccn group lists the nodes
    #[arg(
        long,
        value_name = "FILE",
        required_unless_present = "hosts",
        conflicts_with = "hosts"
    )]
    inventory: Option<PathBuf>,
    /// Names, addresses, hostfile lines or Slurm expressions. They are GPU nodes unless --product,
    /// --cluster or an HCCL option says otherwise
    #[arg(long, value_name = "FILE")]
    hosts: Option<PathBuf>,
    /// How a node's devices are linked, in place of the product's layout, as for `place`
    #[arg(long, value_name = "NAME|FILE", conflicts_with = "cluster")]
    layout: Option<String>,
    /// A snapshot of the nodes' faults and running jobs, as `place --save` writes it
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    #[command(flatten)]
    checker: CheckerArgs,
}

/// The nodes, and the product that the command line names.
pub(super) struct Nodes {
    pub(super) pool: Pool,
    pub(super) product: Option<Product>,
}

impl NodeArgs {
    /// The file that lists the nodes.
    pub(super) fn list(&self) -> &Path {
        self.inventory
            .as_deref()
            .or(self.hosts.as_deref())
            .unwrap_or(Path::new("-"))
    }

    pub(super) fn load(&self, is_for_hccl: bool) -> Result<Nodes> {
        let (catalog, product) = self.checker.product.resolve()?;
        let mut pool = if self.inventory.is_some() {
            let checker = self.checker.checker()?;
            let (_, inventory) = inventory::load(self.list(), &checker)?;
            remark_on(&inventory, &checker);
            Pool::from_inventory(&inventory, &checker).map_err(refused)?
        } else {
            Pool::from_hosts(&fabric::load_hosts(self.list())?).map_err(refused)?
        };
        match (&self.layout, &product) {
            (Some(layout), _) => pool = pool.with_layout(&cluster::load_layout(layout)?),
            (None, Some(product)) if self.hosts.is_some() => {
                pool = pool.with_layout(&layout_of(product)?);
            }
            (None, _) => {}
        }
        let mut is_ascend = product.is_some() || is_for_hccl;
        if let Some(path) = &self.cluster {
            let snapshot = cluster::load_snapshot(path)?;
            let is_a_product = |name: &str| {
                catalog
                    .products()
                    .iter()
                    .any(|product| name.starts_with(product.layout()))
            };
            is_ascend |= pool
                .hosts()
                .filter_map(|host| snapshot.node(host))
                .any(|node| is_a_product(node.layout().name()));
            pool = pool.with_cluster(snapshot);
        }
        if is_ascend {
            pool = pool.with_accelerator(Accelerator::Ascend);
        }
        Ok(Nodes { pool, product })
    }
}

/// Says what of the inventory a launch cannot take into account.
fn remark_on(inventory: &HccnInventory, checker: &Checker) {
    if let Some(node) = inventory
        .nodes()
        .find(|&node| checker.product_of(node).is_none())
    {
        let host = node.host();
        output::remark(format_args!(
            "note: no product is named for {host}, so only the general rules were checked and any devices may be chosen; add --product"
        ));
    }
    let port_of = |node: Node<'_>| {
        let variable = ["ansible_port", "ansible_ssh_port"]
            .into_iter()
            .find_map(|name| node.variable(name));
        variable
            .and_then(|port| port.value().as_integer())
            .or(node.inventory_host().port().map(i64::from))
    };
    if let Some((host, port)) = inventory
        .nodes()
        .find_map(|node| Some((node.host(), port_of(node).filter(|&port| port != 22)?)))
    {
        output::remark(format_args!(
            "warning: {host} has SSH port {port}, which launchers take only from ~/.ssh/config"
        ));
    }
}
