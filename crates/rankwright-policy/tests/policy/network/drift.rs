use rankwright_diagnostic::{Diagnostic, FileId};
use rankwright_inventory::HccnConf;
use rankwright_policy::{NetworkConfig, rules};

use super::{config, planned};

/// Compares after `edit` has changed the exported file of the last node.
fn drift(config: &NetworkConfig, edit: impl Fn(String) -> String) -> Vec<Diagnostic> {
    let mut confs: Vec<_> = config.nodes().iter().map(|node| node.hccn_conf()).collect();
    let last = confs.pop().unwrap();
    confs.push(HccnConf::parse(&edit(last.to_string())).value);
    let collected = config.nodes().iter().zip(&confs).zip(1..);
    config.diff(collected.map(|((node, conf), file)| (node.host(), FileId::new(file), conf)))
}

fn messages(found: &[Diagnostic]) -> Vec<&str> {
    found.iter().map(Diagnostic::message).collect()
}

#[test]
fn one_stale_address_among_32_is_named() {
    let found = drift(&config(&planned("a2", "10.20.0.0/24", 4)), |text| {
        text.replace("address_5=10.20.0.31", "address_5=10.20.0.99")
    });
    assert_eq!(
        messages(&found),
        [r#"node4, device 5: address_5 is "10.20.0.99", but the plan has "10.20.0.31""#]
    );
    assert_eq!(found[0].file(), FileId::new(4));
}

#[test]
fn a_missing_address_is_named() {
    let found = drift(&config(&planned("a2", "10.20.0.0/24", 1)), |text| {
        text.replace("address_0=10.20.0.2\n", "")
    });
    assert_eq!(
        messages(&found),
        ["node1, device 0: the file lacks address_0"]
    );
}

#[test]
fn order_spelling_defaults_and_foreign_keys_are_no_drift() {
    let found = drift(&config(&planned("a2", "2001:db8::/64", 1)), |text| {
        let reversed: String = text.split_inclusive('\n').rev().collect();
        reversed
            .replace(":db8::", ":0DB8:0::")
            .replace('\n', "\r\n")
            + "bitmap_0=0,0,0,0,1,0,0,0\nsend_arp_status_0=1\n"
    });
    assert_eq!(found, []);
}

#[test]
fn flow_control_that_the_plan_leaves_at_its_default_has_to_be_the_default() {
    let found = drift(&config(&planned("a2", "10.20.0.0/24", 1)), |text| {
        text + "dscp_tc_2=25:2,\n"
    });
    assert_eq!(
        messages(&found),
        [r#"node1, device 2: dscp_tc_2 is "25:2,", but the plan has "33:2,""#]
    );
}

#[test]
fn a_second_route_is_unplanned_and_not_a_changed_one() {
    let found = drift(&config(&planned("910", "10.20.0.0/16", 1)), |text| {
        format!("ip_route_1=add old\n{text}")
    });
    assert_eq!(
        messages(&found),
        ["node1, device 1: ip_route_1=add old is not in the plan"]
    );
}

#[test]
fn each_rule_fails_and_passes_its_examples() {
    let node = |host| format!("{host} deviceip=10.20.0.2 detectip=10.20.0.1\n");
    let inventory = |hosts: &str| {
        format!(
            "[hccn]\n{hosts}[hccn:vars]\ngateways=10.20.0.1\nnetmask=255.255.255.0\nrankwright_product=a2\n"
        )
    };
    let codes = |found: Vec<Diagnostic>| found.iter().map(Diagnostic::code).collect::<Vec<_>>();

    let one = config(&inventory(&node("node1")));
    for rule in [
        &rules::DRIFT_WRONG_VALUE,
        &rules::DRIFT_MISSING_KEY,
        &rules::DRIFT_UNPLANNED_KEY,
        &rules::DRIFT_TLS_DIFFERS,
    ] {
        assert_eq!(
            codes(drift(&one, |_| rule.failing_example().to_owned())),
            [rule.code()]
        );
        assert_eq!(drift(&one, |_| rule.passing_example().to_owned()), []);
    }

    let (two, rule) = (
        config(&inventory(&(node("node1") + &node("node2")))),
        &rules::DRIFT_MISSING_FILE,
    );
    let conf = one.nodes()[0].hccn_conf();
    let with_files = |paths: &str| {
        two.diff(
            paths
                .lines()
                .map(|path| (path.trim_end_matches("/hccn.conf"), FileId::new(1), &conf)),
        )
    };
    assert_eq!(codes(with_files(rule.failing_example())), [rule.code()]);
    assert_eq!(with_files(rule.passing_example()), []);
}

#[test]
fn devices_that_the_file_never_mentions_are_one_finding() {
    let found = drift(&config(&planned("a2", "10.20.0.0/24", 1)), |text| {
        text.split_inclusive('\n')
            .filter(|line| !line.contains("_3=") && !line.contains("_5="))
            .collect()
    });
    let expected = "node1, devices 3, 5: the file lacks address_3, address_5 and all that goes with an address";
    assert_eq!(messages(&found), [expected]);
}
