use std::net::IpAddr;

use proptest::prelude::*;
use rankwright_diagnostic::Severity;
use rankwright_inventory::HccnInventory;
use rankwright_policy::{Catalog, Checker, PlanError, Planner, Product};

use super::{hosts, planned, planner, product};

fn addresses(inventory: &HccnInventory) -> Vec<Vec<IpAddr>> {
    inventory
        .nodes()
        .map(|node| node.devices().iter().collect())
        .collect()
}

fn assert_clean(inventory: &HccnInventory, checker: &Checker) {
    let mut found = checker.check_text(&inventory.to_string()).diagnostics;
    found.retain(|finding| finding.severity() > Severity::Note);
    assert_eq!(found, [], "{inventory}");
}

#[test]
fn a_910_node_gets_four_subnets() {
    let expected = r#"[hccn]
node1 ansible_ssh_user=root deviceip=10.20.0.2,10.20.1.2,10.20.2.2,10.20.3.2,10.20.0.3,10.20.1.3,10.20.2.3,10.20.3.3 detectip=10.20.0.1,10.20.1.1,10.20.2.1,10.20.3.1,10.20.0.1,10.20.1.1,10.20.2.1,10.20.3.1

[hccn:vars]
gateways="10.20.0.1,10.20.1.1,10.20.2.1,10.20.3.1"
netmask="255.255.255.0"
roce_port=4791
bitmap=""
dscp_tc=""
common_network="0.0.0.0/0"
rankwright_product="atlas-800-9000"

[worker]
"#;
    assert_eq!(planned("910", "10.20.0.0/16", 1), expected);
}

#[test]
fn subnets_shrink_or_grow_when_the_usual_size_does_not_fit() {
    for (name, pool, host_count, netmask) in [
        ("910", "10.20.0.0/24", 30, "255.255.255.192"),
        ("a2", "10.20.0.0/23", 62, "255.255.255.0"),
        ("a2", "10.20.0.0/23", 63, "255.255.254.0"),
        ("a2", "2001:db8::/32", 100, "64"),
        ("a2", "2001:db8::/120", 31, "120"),
    ] {
        let inventory = planner(name, pool).plan(hosts(host_count)).unwrap();
        assert_eq!(
            inventory
                .node(0)
                .unwrap()
                .netmask()
                .value()
                .unwrap()
                .to_string(),
            netmask
        );
    }
}

#[test]
fn each_refusal_names_its_cause() {
    let refusal = |planner: Planner, hosts: &[&str]| planner.plan(hosts).unwrap_err().to_string();
    for (message, cause) in [
        (
            refusal(planner("a2", "10.20.0.0/28"), &["a", "b"]),
            "it takes a /27 (32 addresses), such as 10.20.0.0/27",
        ),
        (refusal(planner("a2", "10.20.0.0/16"), &[]), "no hosts"),
        (
            refusal(planner("a2", "10.20.0.0/16"), &["a b=c"]),
            "not a host name",
        ),
        (
            refusal(planner("a2", "10.20.0.0/24"), &["10.20.0.200"]),
            "holds the host 10.20.0.200",
        ),
        (
            refusal(planner("a2", "10.20.0.0/16").with_prefix_len(29), &["a"]),
            "/29 subnets cannot hold",
        ),
        (refusal(planner("a2", "224.0.0.0/16"), &["a"]), "multicast"),
        (
            refusal(planner("a3", "2001:db8::/32"), &["a"]),
            "does not take IPv6",
        ),
        (
            refusal(planner("atlas-300i", "10.20.0.0/16"), &["a"]),
            "no network ports",
        ),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_subnet_of_a_host_is_passed_over() {
    let inventory = planner("a2", "10.0.0.0/8").plan(["10.0.0.5"]).unwrap();
    assert_eq!(addresses(&inventory)[0][0].to_string(), "10.0.1.2");
}

#[test]
fn a_hyphen_is_kept_from_the_deployer_and_the_host_is_still_known() {
    let planner = planner("a2", "10.20.0.0/16");
    let inventory = planner.plan(["npu-node-01", "NPU-node-01"]).unwrap();
    assert!(
        inventory
            .to_string()
            .contains("\nnpu_node_01 ansible_host=npu-node-01 ")
    );
    assert_eq!(
        planner
            .extend(&inventory, ["npu-node-01"])
            .unwrap()
            .nodes()
            .len(),
        1
    );
}

const BY_HAND: &str = "\
# rack 1
[hccn]
192.0.2.1-192.0.2.2 ansible_ssh_user=root deviceip=10.20.4.{index*2},10.20.3.{index*2},10.20.2.{index*2},10.20.1.{index*2},\
10.20.4.{index*2+1},10.20.3.{index*2+1},10.20.2.{index*2+1},10.20.1.{index*2+1} \
detectip=10.20.4.254,10.20.3.254,10.20.2.254,10.20.1.254,10.20.4.254,10.20.3.254,10.20.2.254,10.20.1.254
[hccn:vars]
gateways=\"10.20.1.254,10.20.2.254,10.20.3.254,10.20.4.254\" # the switches
netmask=255.255.255.0
common_network=0.0.0.0/0
[master]
";

#[test]
fn an_inventory_written_by_hand_keeps_its_text_its_subnets_and_its_gateways() {
    let before = HccnInventory::parse(BY_HAND).into_result().unwrap();
    let after = planner("910", "10.20.0.0/16")
        .extend(&before, ["192.0.2.2", "192.0.2.3"])
        .unwrap()
        .to_string();
    let (new, old): (Vec<_>, Vec<_>) = after
        .split_inclusive('\n')
        .partition(|line| line.starts_with("192.0.2.3 "));
    assert_eq!(old.concat(), BY_HAND);
    assert!(
        new[0].contains("deviceip=10.20.4.1,10.20.3.1,10.20.2.1,10.20.1.1,10.20.4.6,"),
        "{new:?}"
    );
    assert!(new[0].contains("detectip=10.20.4.254,"), "{new:?}");
}

#[test]
fn a_cluster_can_be_extended_with_another_product() {
    let before = planner("a2", "10.20.0.0/16").plan(["a"]).unwrap();
    let after = planner("a3", "10.20.0.0/16")
        .extend(&before, ["b"])
        .unwrap();
    assert_clean(&after, &Checker::new());
    assert_eq!(
        after.node(1).unwrap().product().value(),
        Some("atlas-900-a3")
    );
}

#[test]
fn an_extension_keeps_the_ip_version_and_the_netmask() {
    let before = planner("a2", "10.20.0.0/16").plan(["a"]).unwrap();
    let refusal = |planner: Planner| planner.extend(&before, ["b"]).unwrap_err();
    assert!(matches!(
        refusal(planner("a2", "2001:db8::/32")),
        PlanError::OtherIpVersion(_)
    ));
    assert!(matches!(
        refusal(planner("a2", "10.20.0.0/16").with_prefix_len(20)),
        PlanError::OtherNetmask(_)
    ));
}

fn products_and_pools() -> impl Strategy<Value = (Product, String)> {
    let products: Vec<_> = Catalog::builtin()
        .into_iter()
        .filter(Product::has_device_network)
        .collect();
    let ipv4 = (prop::sample::select(products), 18..=32)
        .prop_map(|(product, length)| (product, format!("10.64.0.0/{length}")));
    let ipv6 = prop_oneof![48..=66, 116..=128]
        .prop_map(|length| (product("a2"), format!("2001:db8::/{length}")));
    prop_oneof![3 => ipv4, 1 => ipv6]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_plan_and_extension_passes_the_check_and_the_size_named_is_the_least((product, pool) in products_and_pools(), first in 1_usize..70, added in 0_usize..70) {
        let checker = Checker::new().with_product(product.clone());
        let in_pool = |pool| Planner::new(product.clone(), pool);
        let with_room = |attempt: &dyn Fn(Planner) -> Result<HccnInventory, PlanError>| match attempt(in_pool(pool.parse().unwrap())) {
            Err(PlanError::PoolTooSmall { needed, .. }) => {
                let half = needed.subnets(needed.prefix_len() + 1).unwrap().next().unwrap();
                assert!(attempt(in_pool(half)).is_err());
                attempt(in_pool(needed)).unwrap()
            }
            result => result.unwrap(),
        };
        let before = with_room(&|planner| planner.plan(hosts(first)));
        let after = with_room(&|planner| planner.extend(&before, hosts(first + added)));
        assert_clean(&before, &checker);
        assert_clean(&after, &checker);
        prop_assert_eq!(after.nodes().len(), first + added);
        prop_assert_eq!(&addresses(&after)[..first], addresses(&before));
    }
}
