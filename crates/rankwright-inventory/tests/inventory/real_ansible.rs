//! The same inventories through ansible-core. It only reads them, and contacts no host.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rankwright_inventory::{Host, Inventory, Value};
use serde_json::{Map, Value as Json, json};

use crate::generate;

#[test]
#[ignore = "needs ansible-core"]
fn ansibles_plugin_agrees_on_hosts_groups_values_and_errors() {
    let values = samples(generate::value(), 1000)
        .into_iter()
        .map(|value| format!("h\n[all:vars]\nx={value}"));
    let texts: Vec<String> = cases()
        .chain(samples(generate::inventory(), 1000))
        .chain(values)
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("texts.json");
    fs::write(&input, json!(texts).to_string()).unwrap();
    let theirs = run(Command::new("python3")
        .args(["-c", include_str!("real_ansible.py")])
        .stdin(File::open(input).unwrap()));

    let mut accepted_count = 0;
    for (text, theirs) in texts.iter().zip(theirs.as_array().unwrap()) {
        let ours = Inventory::parse(text)
            .into_result()
            .map(|inventory| json!({ "hosts": hosts(&inventory), "groups": groups(&inventory) }));
        accepted_count += usize::from(ours.is_ok());
        assert_eq!(&ours.unwrap_or_default(), theirs, "{text}");
    }
    assert!(
        (1300..texts.len() - 100).contains(&accepted_count),
        "{accepted_count}"
    );
}

#[test]
#[ignore = "needs ansible-core"]
fn ansible_inventory_lists_the_same_variables() {
    // One file of many inventories, with their own hosts and groups, is one run of the slow command.
    let sound = cases()
        .chain(samples(generate::inventory(), 300))
        .filter(|text| !Inventory::parse(text).has_errors());
    let text: String = sound
        .enumerate()
        .map(|(n, text)| {
            format!("[ungrouped]\n{text}\n")
                .replace("[g", &format!("[i{n}g"))
                .replace("  g", &format!("  i{n}g"))
                .replace("\n192.0.2.", &format!("\n10.0.{}.", n % 256))
        })
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hosts.ini");
    fs::write(&path, &text).unwrap();
    let theirs = run(Command::new("ansible-inventory")
        .arg("--list")
        .arg("-i")
        .arg(path)
        .stdin(Stdio::null()));
    assert_eq!(
        hosts(&Inventory::parse(&text).into_result().unwrap()),
        theirs["_meta"]["hostvars"]
    );
}

fn run(command: &mut Command) -> Json {
    let output = command.env("LC_ALL", "C.UTF-8").output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

fn cases() -> impl Iterator<Item = String> {
    let folder = fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/cases/inventory"
    ))
    .unwrap();
    let mut paths: Vec<_> = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "ini"))
        .collect();
    paths.sort();
    paths
        .into_iter()
        .map(|path| fs::read_to_string(path).unwrap())
}

fn samples(strategy: impl Strategy<Value = String>, count: usize) -> Vec<String> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

fn hosts(inventory: &Inventory) -> Json {
    let variables = |host: Host<'_>| {
        let mut variables: Map<_, _> = host
            .variables()
            .map(|variable| (variable.name().to_owned(), to_json(variable.value())))
            .collect();
        if let Some(port) = host.port().filter(|port| [22, 23].contains(port)) {
            variables.insert("ansible_port".to_owned(), port.into());
        }
        variables
    };
    inventory
        .hosts()
        .map(|host| (host.name(), variables(host)))
        .collect()
}

fn groups(inventory: &Inventory) -> Json {
    let members = |group: rankwright_inventory::Group<'_>| {
        let mut names: Vec<_> = group.hosts().map(|host| host.name().to_owned()).collect();
        names.sort();
        names
    };
    inventory
        .groups()
        .skip(1)
        .map(|group| (group.name(), members(group)))
        .collect()
}

fn to_json(value: Value) -> Json {
    match value {
        Value::Text(text) => text.into(),
        Value::Integer(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Bool(truth) => truth.into(),
        Value::List(items) => items.into_iter().map(to_json).collect(),
        Value::Map(pairs) => pairs
            .into_iter()
            .map(|(key, item)| (key.to_string(), to_json(item)))
            .collect(),
        _ => Json::Null,
    }
}
