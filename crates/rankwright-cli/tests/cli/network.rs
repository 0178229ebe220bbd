//! `inventory plan`, `export` and `diff`.

use std::fs;

use serde_json::json;

use crate::support::Scratch;

const PLAN: &str = "inventory plan --product a2 --hosts hosts --network 10.20.0.0/16";

/// A folder with `cluster.ini`, planned for two hosts.
pub(crate) fn planned() -> Scratch {
    let scratch = Scratch::new().with("hosts", "192.0.2.11\n192.0.2.12\n");
    let inventory = scratch.run(PLAN).exits(0).stdout;
    scratch.with("cluster.ini", inventory)
}

#[test]
fn a_plan_is_checked_exported_and_audited() {
    let scratch = planned();
    scratch
        .run("inventory check cluster.ini --product a2 --deny-warnings")
        .exits(0);
    scratch
        .run("inventory export cluster.ini --out 'the net'")
        .exits(0)
        .says("-i 'the net/hosts.yml'");
    let diff = "inventory diff cluster.ini --actual 'the net' --format json";
    assert_eq!(scratch.run(diff).exits(0).json()["diagnostics"], json!([]));

    let file = "the net/192.0.2.12/hccn.conf";
    let stale = scratch
        .read(file)
        .replace("address_1=10.20.0.11", "address_1=10.20.0.99");
    let found = scratch
        .with(file, stale)
        .run(diff)
        .exits(1)
        .says("192.0.2.12, device 1: address_1")
        .json();
    assert_eq!(
        (
            &found["diagnostics"][0]["file"],
            &found["diagnostics"][0]["line"]
        ),
        (&json!(file), &json!(5))
    );
}

#[test]
fn collected_files_may_be_flat_but_not_absent() {
    let scratch = planned();
    scratch
        .run("inventory export cluster.ini --out net")
        .exits(0);
    let conf = scratch.read("net/192.0.2.11/hccn.conf");
    let scratch = scratch.with("live/192.0.2.11.conf", conf);
    let run = scratch
        .run("inventory diff cluster.ini --actual live")
        .exits(1);
    run.says("no hccn.conf was collected from 192.0.2.12")
        .says("1 error");
    scratch
        .run("inventory diff cluster.ini --actual typo")
        .exits(2)
        .says("cannot read the folder typo");
}

#[test]
fn a_small_pool_gets_the_size_needed_and_no_output() {
    let run = planned()
        .run(&PLAN.replace("/16", "/28"))
        .exits(1)
        .says("it takes a /27");
    assert_eq!(run.stdout, "");
}

#[test]
fn an_extension_shows_no_password_and_loses_none() {
    let scratch = planned().with("hosts", "192.0.2.13\n");
    let before = scratch
        .read("cluster.ini")
        .replace("192.0.2.11 ", "192.0.2.11 ansible_ssh_pass=hunter2 ");
    let scratch = scratch.with("cluster.ini", &before);
    let printed = scratch
        .run(&format!("{PLAN} --extend cluster.ini"))
        .exits(0)
        .says("use --out");
    assert!(!printed.stdout.contains("hunter2"));

    scratch
        .run(&format!("{PLAN} --extend cluster.ini --out cluster.ini"))
        .exits(0)
        .says("1 new node");
    let after = scratch.read("cluster.ini");
    let old_lines = after
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("192.0.2.13 "));
    assert_eq!(old_lines.collect::<String>(), before);
}

#[test]
fn a_file_with_slips_is_extended_as_the_clean_one_is() {
    let scratch = planned().with("hosts", "192.0.2.13\n");
    let typed = format!(
        "\u{feff}{}",
        scratch
            .read("cluster.ini")
            .replace(',', "，")
            .replace('\n', "\r\n")
    );
    let scratch = scratch.with("typed.ini", typed);
    let extended = |name| {
        scratch
            .run(&format!("{PLAN} --extend {name}"))
            .exits(0)
            .stdout
    };
    assert_eq!(extended("typed.ini"), extended("cluster.ini"));
}

#[test]
fn the_empty_file_that_the_deployer_ships_can_be_extended() {
    let shipped = "[hccn]\n\n[hccn:vars]\ngateways=\"\"\nnetmask=\"255.255.255.0\"\n\n[worker]\nlocalhost ansible_connection='local'\n";
    let scratch = planned().with("inventory_file", shipped);
    scratch
        .run(&format!(
            "{PLAN} --extend inventory_file --out inventory_file"
        ))
        .exits(0);
    scratch.run("inventory check inventory_file").exits(0);
}

#[test]
fn a_faulty_inventory_exports_nothing() {
    let scratch = planned();
    scratch
        .run("inventory export cluster.ini --product 910 --out net")
        .exits(1);
    assert!(!fs::exists(scratch.path("net")).unwrap());
}

#[test]
fn diff_finds_a_file_named_after_the_login_host() {
    let scratch = Scratch::new().with("names", "npu-01\n");
    scratch
        .run("inventory plan --product a2 --hosts names --network 10.20.0.0/24 --out named.ini")
        .exits(0);
    scratch
        .run("inventory export named.ini --out network")
        .exits(0);
    let planned = scratch.read("network/npu_01/hccn.conf");
    scratch
        .with("actual/npu-01.conf", planned)
        .run("inventory diff named.ini --actual actual")
        .exits(0);
}
