//! Planning, exporting and auditing the device network.

mod drift;
mod export;
mod plan;
mod real_tools;

use rankwright_inventory::HccnInventory;
use rankwright_policy::{Catalog, Checker, NetworkConfig, Planner, Product};

fn product(name: &str) -> Product {
    Catalog::builtin().find(name).unwrap().clone()
}

fn planner(name: &str, pool: &str) -> Planner {
    Planner::new(product(name), pool.parse().unwrap())
}

fn hosts(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("node{number}")).collect()
}

fn config(inventory: &str) -> NetworkConfig {
    NetworkConfig::new(&HccnInventory::parse(inventory).value, &Checker::new()).unwrap()
}

fn planned(name: &str, pool: &str, host_count: usize) -> String {
    planner(name, pool)
        .plan(hosts(host_count))
        .unwrap()
        .to_string()
}

/// A 910 node in one subnet, as all-to-all operators need, with further variables.
fn all_to_all(variables: &str) -> String {
    let text = planned("a2", "10.20.0.0/24", 1).replace("atlas-800t-a2", "910");
    text.replace(
        "common_network=\"\"",
        &format!("common_network=0.0.0.0/0\n{variables}"),
    )
}

const MACS: &str = "rankwright_macs=02:00:00:00:00:00,02:00:00:00:00:01,02:00:00:00:00:02,02:00:00:00:00:03,\
                    02:00:00:00:00:04,02:00:00:00:00:05,02:00:00:00:00:06,02:00:00:00:00:07";
