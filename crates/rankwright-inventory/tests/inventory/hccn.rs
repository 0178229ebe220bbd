//! The typed view of `[hccn]`.

use std::net::IpAddr;

use rankwright_inventory::{DscpTc, HccnInventory, IpVersion, Netmask, Node, PfcBitmap};

use crate::support::{SOUND, findings, meaning, spoilt};

fn address(text: &str) -> IpAddr {
    text.parse().unwrap()
}

#[test]
fn a_node_has_the_values_of_its_line_and_its_groups() {
    let text = spoilt(
        "192.0.2.12 ",
        "second ansible_host=192.0.2.12 rankwright_product=910 dscp_tc=7:3, ",
    );
    let hccn = HccnInventory::parse(&text).into_result().unwrap();
    let node = hccn.node(1).unwrap();
    assert_eq!((node.host(), node.login_host()), ("second", "192.0.2.12"));
    assert_eq!(
        (node.user().value(), node.product().value()),
        (Some("root"), Some("910"))
    );
    assert_eq!(node.devices().to_string(), "10.40.0.4,10.40.0.5");
    assert_eq!(&text[node.devices().span_of(1).range()], "10.40.0.5");
    assert_eq!(&text[node.gateways().span_of(1).range()], "10.40.1.1");
    assert_eq!(
        node.gateway_for(address("10.40.1.9")),
        Some(address("10.40.1.1"))
    );
    assert_eq!(node.gateway_for(address("10.40.2.9")), None);
    assert_eq!(node.netmask().value(), Netmask::new(IpVersion::V4, 24).ok());
    assert_eq!(
        node.bitmap().value().unwrap().queues().collect::<Vec<_>>(),
        [3]
    );
    assert_eq!(node.dscp_tc().value(), DscpTc::new(7, 3).ok());
    assert_eq!(node.common_network().value(), None);
    assert_eq!(hccn.to_string(), text);
}

#[test]
fn nodes_are_in_the_order_of_hccn_even_if_another_group_comes_first() {
    let hccn = HccnInventory::parse(&format!("[master]\n192.0.2.12\n{SOUND}"))
        .into_result()
        .unwrap();
    assert_eq!(
        hccn.nodes().map(Node::host).collect::<Vec<_>>(),
        ["192.0.2.11", "192.0.2.12"]
    );
}

#[test]
fn a_fault_that_many_nodes_have_is_shown_at_the_first_in_the_file() {
    let text = format!(
        "[rack]\nn1\nn2\nn3\nn4\nn5\n{}[hccn:children]\nrack\n",
        spoilt("[hccn]\n", "[hccn]\nn6\n")
    );
    let found = HccnInventory::parse(&text).diagnostics;
    let first = found
        .iter()
        .find(|found| found.message().contains("no deviceip"));
    assert_eq!(
        first.unwrap().message(),
        "n1 has no deviceip (and 5 more like it)"
    );
}

#[test]
fn a_template_that_one_host_cannot_fill_in_is_still_read_for_the_next() {
    let text = spoilt("\"255.255.255.0\"", "{{ mask }}")
        .replace("192.0.2.12 ", "192.0.2.12 mask=255.255.0.0 ");
    let hccn = HccnInventory::parse(&text).value;
    let masks: Vec<_> = hccn.nodes().map(|node| node.netmask().value()).collect();
    assert_eq!(masks, [None, Netmask::new(IpVersion::V4, 16).ok()]);
}

#[test]
fn a_faulty_entry_keeps_its_place() {
    let parsed = HccnInventory::parse(&spoilt("10.40.0.2,", "10.40.0.256,"));
    let devices = parsed.value.node(0).unwrap().devices();
    assert_eq!(
        devices.indexed().collect::<Vec<_>>(),
        [(1, address("10.40.0.3"))]
    );
    assert!(parsed.has_errors() && !devices.is_whole());
}

#[test]
fn other_spellings_that_ansible_takes_mean_the_same() {
    let sound = meaning(&HccnInventory::parse(SOUND).value);
    for (old, new) in [
        (
            "\"10.40.0.1,10.40.1.1\"",
            "[\"10.40.0.1\", '10.40.1.1'] # leaves",
        ),
        (
            "\"10.40.0.1,10.40.1.1\"",
            "\"{{ first }},10.40.1.1\"\nfirst=10.40.0.1",
        ),
        (
            "deviceip=10.40.0.2,10.40.0.3",
            "\"deviceip=10.40.0.2,10.40.0.3\"",
        ),
        ("ansible_ssh_user=\"root\"", "ansible_user=root"),
        ("[hccn:vars]", "[all:vars]"),
    ] {
        let parsed = HccnInventory::parse(&spoilt(old, new));
        assert_eq!(parsed.diagnostics, [], "{new}");
        assert_eq!(meaning(&parsed.value), sound, "{new}");
    }
}

#[test]
fn an_empty_file_says_so() {
    assert_eq!(
        HccnInventory::parse("").diagnostics[0].message(),
        "the inventory is empty"
    );
}

#[test]
fn a_fault_in_a_group_variable_is_one_finding_for_any_number_of_nodes() {
    let text = "[hccn]\n10.0.0.1-10.0.9.1 deviceip=10.40.0.2 detectip=10.40.0.1\n[hccn:vars]\nnetmask=mask\n[worker]";
    assert_eq!(
        findings(text),
        ["1:1 hccn-missing-variable", "4:9 hccn-invalid-netmask"]
    );
}

#[test]
fn settings_print_as_they_are_read() {
    for text in ["255.255.254.0", "255.255.255.255", "64"] {
        assert_eq!(text.parse::<Netmask>().unwrap().to_string(), text);
    }
    for text in ["0.0.0.0", "0", "129", "+64", "255.0.255.0", "::/64"] {
        assert!(text.parse::<Netmask>().is_err(), "{text}");
    }
    assert_eq!(PfcBitmap::default().to_string(), "0,0,0,0,1,0,0,0");
    assert_eq!(DscpTc::default().to_string(), "33:2,");
    assert!("25:4,".parse::<DscpTc>().is_err() && "25:2,26:2,".parse::<DscpTc>().is_err());
}
