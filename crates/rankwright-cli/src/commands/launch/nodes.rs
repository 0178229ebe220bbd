//! The options that say which nodes there are.

use std::path::PathBuf;

use anyhow::Result;
use rankwright::job::{Pool, layout_of};
use rankwright::launch::Accelerator;
use rankwright::policy::Product;

use super::refused;
use crate::commands::inventory::{self, CheckerArgs};
use crate::{cluster, fabric};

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
    /// Names, addresses, hostfile lines or Slurm expressions. They are GPU nodes unless --product
    /// or an HCCL option says otherwise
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
    pub(super) fn load(&self, is_for_hccl: bool) -> Result<Nodes> {
        let (_, product) = self.checker.product.resolve()?;
        let mut pool = match (&self.inventory, &self.hosts) {
            (Some(path), _) => {
                let checker = self.checker.checker()?;
                let (_, inventory) = inventory::load(path, &checker)?;
                Pool::from_inventory(&inventory, &checker).map_err(refused)?
            }
            (None, path) => {
                let hosts = fabric::load_hosts(&path.clone().unwrap_or_default())?;
                Pool::from_hosts(&hosts).map_err(refused)?
            }
        };
        match (&self.layout, &product) {
            (Some(layout), _) => pool = pool.with_layout(&cluster::load_layout(layout)?),
            (None, Some(product)) if self.hosts.is_some() => {
                pool = pool.with_layout(&layout_of(product)?)
            }
            (None, _) => {}
        }
        if product.is_some() || is_for_hccl {
            pool = pool.with_accelerator(Accelerator::Ascend);
        }
        if let Some(path) = &self.cluster {
            pool = pool.with_cluster(cluster::load_snapshot(path)?);
        }
        Ok(Nodes { pool, product })
    }
}
