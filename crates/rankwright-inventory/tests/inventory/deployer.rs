//! The deployer's dialect.

use rankwright_inventory::{Dialect, HccnInventory, Inventory, ParseOptions};

use crate::support::{SOUND, findings, spoilt};

#[test]
fn a_range_counts_from_one_and_always_has_its_last_address() {
    let text = "[worker]\n192.0.2.1-192.0.2.6 name=n{index}-{ip} step_len=4 slot={index*8+2}\n";
    let inventory =
        Inventory::parse_with(text, &ParseOptions::new().with_dialect(Dialect::Deployer))
            .into_result()
            .unwrap();
    let values = |host: rankwright_inventory::Host<'_>| {
        host.variables()
            .map(|variable| variable.value().to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        inventory.hosts().map(values).collect::<Vec<_>>(),
        [
            ["n1-192.0.2.1", "10"],
            ["n2-192.0.2.5", "18"],
            ["n3-192.0.2.6", "26"]
        ]
    );
}

#[test]
fn an_expression_that_fails_for_many_hosts_is_one_finding() {
    let line = "192.0.2.1-192.0.2.200 deviceip=10.40.0.{index*8} detectip=10.40.0.1\n[hccn:vars]";
    assert_eq!(
        findings(&spoilt("[hccn:vars]", &line.replace("192.0", "198.51"))),
        ["4:34 hccn-invalid-address"]
    );
}

#[test]
fn a_space_may_stand_for_the_equals_sign_of_a_group_variable() {
    let text = spoilt("netmask=", "netmask ");
    assert_eq!(findings(&text), [""; 0]);
    assert!(Inventory::parse(&text).has_errors());
}

#[test]
fn any_remark_may_follow_a_header() {
    let text = spoilt("[hccn]", "[hccn] training nodes");
    assert_eq!(findings(&text), [""; 0]);
    assert_eq!(
        Inventory::parse(&text).diagnostics[0].code(),
        "ini-invalid-section"
    );
}

#[test]
fn children_of_hccn_are_read_but_reported_once() {
    let text = spoilt(
        "[hccn]\n",
        "[hccn:children]\nrack\n[rack:vars]\nslot=1\n[rack]\n",
    );
    assert_eq!(findings(&text), ["1:1 deployer-dropped-section"]);
    assert_eq!(HccnInventory::parse(&text).value.nodes().len(), 2);
    for options in [
        ParseOptions::new().with_dialect(Dialect::Ansible),
        ParseOptions::new().with_lenient(true),
    ] {
        assert!(!HccnInventory::parse_with(&text, &options).has_errors());
    }
}

#[test]
fn a_dropped_section_is_as_grave_as_what_it_holds() {
    let severities = |section: &str| {
        let found =
            HccnInventory::parse(&format!("{SOUND}[rack]\n192.0.2.11\n{section}")).diagnostics;
        found
            .iter()
            .map(|found| found.severity().as_str())
            .collect::<Vec<_>>()
    };
    assert_eq!(severities(""), ["warning"]);
    assert_eq!(severities("[rack:vars]\nbitmap=\"\""), ["warning", "error"]);
    assert_eq!(severities("[rack:vars]\nrankwright_product=a2"), [""; 0]);
}

#[test]
fn indenting_every_line_alike_is_harmless() {
    let text: String = SOUND.lines().map(|line| format!("  {line}\n")).collect();
    assert_eq!(findings(&text), [""; 0]);
}

#[test]
fn the_shape_of_the_shipped_file_is_accepted() {
    let rest = "localhost ansible_connection='local'\n[npu_node]\n[all:vars]\nSCALE=\"false\"\np_instances_num=2  \t# P实例个数\n";
    assert_eq!(findings(&format!("{SOUND}{rest}")), [""; 0]);
}
