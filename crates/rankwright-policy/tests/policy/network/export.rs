use rankwright_inventory::{HccnConf, HccnInventory};
use rankwright_policy::{Checker, ExportError, NetworkConfig, rules};

use super::{MACS, all_to_all, config, planned};

fn lines_of_device(inventory: &str, device: u32) -> Vec<String> {
    let conf = config(inventory).nodes()[0].hccn_conf();
    conf.entries()
        .filter(|entry| entry.device() == Some(device))
        .map(|entry| entry.to_string())
        .collect()
}

#[test]
fn an_a3_device_gets_flow_control_and_a_routing_table() {
    let inventory = planned("a3", "10.20.0.0/16", 1)
        .replace("bitmap=\"\"", "bitmap=\"0,0,0,1,0,0,0,0\"")
        .replace("dscp_tc=\"\"", "dscp_tc=\"25:2,\"");
    let expected = [
        "address_15=10.20.1.9",
        "netmask_15=255.255.255.0",
        "netdetect_15=10.20.1.1",
        "dscp_tc_15=25:2,",
        "bitmap_15=0,0,0,1,0,0,0,0",
        "gateway_15=10.20.1.1",
        "ip_rule_15=add from 10.20.1.9 table 115",
        "ip_route_15=add 0.0.0.0/0 via 10.20.1.1 dev eth15 table 115",
    ];
    assert_eq!(lines_of_device(&inventory, 15), expected);
    let script = config(&inventory).nodes()[0].hccn_tool_script().unwrap();
    let commands = "\
hccn_tool -i 15 -ip -s address 10.20.1.9 netmask 255.255.255.0
hccn_tool -i 15 -netdetect -s address 10.20.1.1
hccn_tool -i 15 -dscp_to_tc -s dscp 25 tc 2
hccn_tool -i 15 -pfc -s bitmap 0,0,0,1,0,0,0,0
hccn_tool -i 15 -gateway -s gateway 10.20.1.1
hccn_tool -i 15 -ip_rule -a dir from ip 10.20.1.9 table 115
hccn_tool -i 15 -ip_route -a ip 0.0.0.0 ip_mask 0 via 10.20.1.1 dev eth15 table 115
";
    assert!(script.ends_with(commands), "{script}");
}

/// The deployer compares prefixes wrongly here, and writes an empty gateway.
#[test]
fn an_ipv6_device_high_in_its_subnet_gets_its_gateway() {
    let inventory =
        planned("a2", "2001:db8:40::/64", 1).replace("2001:db8:40::2,", "2001:db8:40:0:8000::11,");
    let expected = [
        "IPv6address_0=2001:db8:40:0:8000::11",
        "IPv6netmask_0=64",
        "IPv6netdetect_0=2001:db8:40::1",
        "IPv6gateway_0=2001:db8:40::1",
    ];
    assert_eq!(lines_of_device(&inventory, 0), expected);
    let names: Vec<_> = config(&inventory).files().map(|(name, _)| name).collect();
    assert_eq!(names, ["playbook.yml", "hosts.yml", "node1/hccn.conf"]);
}

#[test]
fn what_needs_the_hardware_is_taken_from_the_inventory() {
    let arp = lines_of_device(&all_to_all(MACS), 5);
    assert_eq!(
        arp[6],
        "ip_route_5=add 10.20.0.0/24 via 10.20.0.7 dev eth5 table 105"
    );
    assert_eq!(arp[7], "arp_5=-i eth5 -s 10.20.0.6 02:00:00:00:00:04");
    assert_eq!(arp.len(), 10);
    assert_eq!(
        lines_of_device(&all_to_all("rankwright_pcie_cards=true"), 5).len(),
        4
    );
    let shifted = planned("a2", "10.20.0.0/24", 1).replace(
        "roce_port",
        "rankwright_device_ids=8,9,10,11,12,13,14,15\nroce_port",
    );
    assert_eq!(lines_of_device(&shifted, 8)[0], "address_8=10.20.0.2");
}

#[test]
fn the_rules_about_hardware_fail_and_pass_their_examples() {
    for rule in [&rules::INVALID_HARDWARE_VARIABLE, &rules::NO_MAC_ADDRESSES] {
        let raises = |example| {
            config(&all_to_all(example))
                .diagnostics()
                .iter()
                .any(|found| found.code() == rule.code())
        };
        assert!(
            raises(rule.failing_example()) && !raises(rule.passing_example()),
            "{}",
            rule.code()
        );
    }
}

#[test]
fn foreign_keys_are_kept_and_so_are_arp_entries_that_cannot_be_written() {
    let existing = HccnConf::parse(
        "tls_enable_0=1\naddress_0=10.9.9.9\nbitmap_0=1,1,1,1,1,1,1,1\narp_0=old\n",
    )
    .value;
    let merged = |inventory: &str| {
        config(inventory).nodes()[0]
            .hccn_conf_keeping(&existing)
            .to_string()
    };
    let alone = |inventory: &str| config(inventory).nodes()[0].hccn_conf().to_string();
    assert_eq!(
        merged(&all_to_all(MACS)),
        alone(&all_to_all(MACS)) + "tls_enable_0=1\n"
    );
    assert_eq!(
        merged(&all_to_all("")),
        alone(&all_to_all("")) + "tls_enable_0=1\narp_0=old\n"
    );
}

#[test]
fn no_file_holds_a_password_or_leaves_the_folder() {
    let inventory = planned("a2", "10.20.0.0/24", 1);
    let with_password = inventory.replace("node1 ", "node1 ansible_ssh_pass=hunter2 ");
    assert!(
        config(&with_password)
            .files()
            .all(|(_, text)| !text.contains("hunter2"))
    );
    for host in ["../x", "collected"] {
        let inventory = HccnInventory::parse(&inventory.replace("node1", host)).value;
        assert_eq!(
            NetworkConfig::new(&inventory, &Checker::new()),
            Err(ExportError::InvalidHost(host.to_owned()))
        );
    }
}
