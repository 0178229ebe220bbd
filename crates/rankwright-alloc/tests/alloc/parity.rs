//! Every recorded decision of the vendor's Volcano plugin.

use std::collections::{BTreeMap, HashMap};

use rankwright_alloc::{
    Affinity, Demand, DeviceSet, DeviceState, Layout, Refusal, Request, Strategy,
};

use crate::{cluster, grouped, host, layout, on, planned};

type Row = HashMap<String, String>;

fn rows(table: &str) -> Vec<Row> {
    let path = format!(
        "{}/../../tests/cases/alloc/{table}.tsv",
        env!("CARGO_MANIFEST_DIR")
    );
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    lines
        .map(|fields| header.clone().zip(fields).collect())
        .collect()
}

fn mask(row: &Row, column: &str) -> DeviceSet {
    DeviceSet::from_bits(
        row.get(column)
            .map_or(0, |hex| u64::from_str_radix(hex, 16).unwrap()),
    )
}

fn state(row: &Row) -> DeviceState {
    DeviceState::new(mask(row, "free"))
        .with_unhealthy(mask(row, "unhealthy"))
        .with_network_unhealthy(mask(row, "net_unhealthy"))
}

fn request(row: &Row) -> Request {
    Request::new(
        1 + usize::from(row["distributed"] == "1"),
        row["request"].parse().unwrap(),
    )
}

fn assert_node_agrees(layout: &Layout, row: &Row, demand: Demand) {
    assert_eq!(
        layout.score(state(row), demand),
        row["score"].parse().ok(),
        "{row:?}"
    );
    let Some(picked) = layout.pick(state(row), demand) else {
        // The plugin calls an oversized request for one card valid, and then never places it.
        let is_illegal = row["chosen"] == "invalid"
            || (layout.name().ends_with("-card")
                && demand.device_count() > layout.domains()[0].len());
        return assert_eq!(layout.split(demand).is_none(), is_illegal, "{row:?}");
    };
    assert!(layout.is_legal(picked, demand), "{row:?}");
    if !layout.name().starts_with("chip2") {
        assert_eq!(picked, mask(row, "chosen"), "{row:?}");
    } else if row.contains_key("seen_union") {
        assert!(picked.is_subset(mask(row, "seen_union")), "{row:?}");
    }
}

/// Makes each row a node of one cluster, which must rank them by the plugin's scores.
fn assert_cluster_agrees(layout: &Layout, rows: &[&Row]) {
    let request = request(rows[0]);
    let mut cluster = cluster(layout.name(), rows.len()).with_strategy(Strategy::Vendor);
    for (number, row) in rows.iter().enumerate() {
        let busy = layout.devices() - mask(row, "free");
        if !busy.is_empty() {
            cluster.adopt(number as u64, on(number, busy)).unwrap();
        }
        cluster
            .set_unhealthy(&host(number), mask(row, "unhealthy"))
            .unwrap();
        cluster
            .set_network_unhealthy(&host(number), mask(row, "net_unhealthy"))
            .unwrap();
    }
    let scores = rows
        .iter()
        .enumerate()
        .filter_map(|(number, row)| Some((-row["score"].parse::<i32>().ok()?, number)));
    let mut expected: Vec<_> = scores.collect();
    expected.sort_unstable();
    let hosts: Vec<_> = expected.iter().map(|&(_, number)| host(number)).collect();
    assert_eq!(
        cluster.rank(&request).concat(),
        hosts.iter().collect::<Vec<_>>()
    );

    match planned(&cluster, &request) {
        Ok(placement) => {
            for (pod, &(_, number)) in placement.pods().iter().zip(&expected) {
                assert_eq!(*pod.host(), host(number));
                assert_eq!(
                    Some(pod.devices()),
                    layout.pick(state(rows[number]), request.demand())
                );
            }
        }
        Err(Refusal::IllegalSize { .. }) => assert_eq!(layout.split(request.demand()), None),
        Err(_) => assert!(expected.len() < request.pod_count()),
    }
}

fn assert_agrees(layout_name: &str, rows: &[Row]) {
    let layout = layout(layout_name);
    let mut by_request = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        assert_node_agrees(&layout, row, request(row).demand());
        by_request
            .entry((&row["request"], &row["distributed"]))
            .or_default()
            .push(row);
    }
    by_request
        .values()
        .for_each(|rows| assert_cluster_agrees(&layout, rows));
}

fn layout_of(table: &str) -> String {
    table
        .replace("atlas800-2x4", "atlas-800")
        .replace("300i", "atlas-300i")
}

#[test]
fn healthy_nodes() {
    let mut row_count = 0;
    for table in [
        "atlas800-2x4",
        "chip4-node4",
        "chip8-node8",
        "chip8-node16",
        "chip2-node8",
        "chip2-node16",
        "chip4-node8",
        "chip4-node16",
        "300i-card",
        "300i-chip",
        "300i-duo-card",
        "300i-duo-chip",
        "300i-duo-chip-distributed",
    ] {
        let rows = rows(table);
        assert_agrees(&layout_of(table), &rows);
        row_count += rows.len();
    }
    assert_eq!(row_count, 36_240);
}

#[test]
fn faulty_nodes() {
    let mut by_hardware = BTreeMap::<_, Vec<_>>::new();
    for row in rows("faults") {
        by_hardware
            .entry(layout_of(&row["hardware"]))
            .or_default()
            .push(row);
    }
    assert_eq!(
        by_hardware.values().map(Vec::len).collect::<Vec<_>>(),
        [400; 4]
    );
    by_hardware
        .iter()
        .for_each(|(name, rows)| assert_agrees(name, rows));
}

#[test]
fn super_pods() {
    let numbers = |list: &str| {
        list.split(',')
            .map(str::parse)
            .collect::<Result<Vec<usize>, _>>()
            .ok()
    };
    let (mut agreed, mut vendor_defects) = (0, 0);
    for row in rows("superpod") {
        let sizes = numbers(&row["free_nodes_per_superpod"]).unwrap();
        let block_size: usize = row["block_nodes"].parse().unwrap();
        let pod_count = block_size * row["blocks"].parse::<usize>().unwrap();
        let affinity = if row["soft"] == "1" {
            Affinity::preferred(0)
        } else {
            Affinity::required(0)
        };
        let request =
            Request::new(pod_count, 16).with_affinity(affinity.with_sp_block(16 * block_size));

        let cluster = grouped("chip2-node16", &sizes).with_strategy(Strategy::Vendor);
        let taken = planned(&cluster, &request).ok().map(|placement| {
            let groups = placement
                .pods()
                .iter()
                .map(|pod| &cluster.node(pod.host()).unwrap().path()[0]);
            let count = |group| {
                groups
                    .clone()
                    .filter(|name| **name == format!("g{group}"))
                    .count()
            };
            (0..sizes.len()).map(count).collect::<Vec<_>>()
        });
        match numbers(&row["nodes_taken_per_superpod"]) {
            Some(expected) if expected.iter().sum::<usize>() > pod_count => {
                assert!(
                    taken
                        .unwrap()
                        .iter()
                        .zip(&expected)
                        .all(|(ours, theirs)| ours <= theirs),
                    "{row:?}"
                );
                vendor_defects += 1;
            }
            expected => {
                assert_eq!(taken, expected, "{row:?}");
                agreed += 1;
            }
        }
    }
    assert_eq!((agreed, vendor_defects), (992, 8));
}
