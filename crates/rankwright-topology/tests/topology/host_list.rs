use std::process::Command;

use proptest::prelude::*;
use rankwright_topology::{Host, HostList, fold};

use crate::{host, messages};

fn expand(text: &str) -> String {
    HostList::parse(text)
        .into_result()
        .unwrap()
        .to_string()
        .trim_end()
        .replace('\n', "|")
}

const EXPRESSIONS: [(&str, &str); 8] = [
    ("n[3,1-2],n1", "n3|n1|n2|n1"),
    ("n[008-11]", "n008|n009|n010|n011"),
    ("n[8-011]", "n8|n9|n10|n11"),
    ("r[1-2]n[1-2]", "r1n1|r1n2|r2n1|r2n2"),
    ("10.0.0.[1-2]", "10.0.0.1|10.0.0.2"),
    ("[1-2]", "1|2"),
    ("a,,b c", "a|b|c"),
    ("n[09,9,010]", "n09|n9|n010"),
];

#[test]
fn expressions_keep_their_order_and_repeats() {
    for (expression, hosts) in EXPRESSIONS {
        assert_eq!(expand(expression), hosts);
    }
    assert_eq!(
        expand("n[1-2]-ib fd00::[9-10]"),
        "n1-ib|n2-ib|fd00::9|fd00::10"
    );
}

#[test]
fn slots_are_kept_in_the_spelling_that_was_read() {
    for (line, written, slots) in [
        ("a slots=8", "a slots=8", Some(8)),
        (
            "a\tSLOTS = 8 max_slots=9 # note",
            "a slots=8 max_slots=9",
            Some(8),
        ),
        ("a[1-2] slots=4", "a1 slots=4|a2 slots=4", Some(4)),
        ("a slots=1 b slots=2", "a slots=1|b slots=2", Some(1)),
        ("a:8,b:4", "a:8|b:4", Some(8)),
        ("a*2", "a*2", Some(2)),
        ("a,8", "a slots=8", Some(8)),
        ("[fd00::1]:8", "[fd00::1]:8", Some(8)),
        ("fd00::1:8", "fd00::1:8", None),
        ("fd00::1 slots=8", "fd00::1 slots=8", Some(8)),
    ] {
        assert_eq!(expand(line), written);
        assert_eq!(HostList::parse(line).value.slots(0), slots, "{line}");
    }
}

#[test]
fn lists_read_as_people_save_them() {
    for text in [
        "\u{feff}a1\r\n\r\na2\r\n",
        "\"a1\",\n\"a2\",",
        "a1，a2",
        "“a1”; “a2”",
        "Hostname\na1\na2",
        "a[1, 2]",
    ] {
        assert_eq!(expand(text), "a1|a2", "{text:?}");
    }
}

#[test]
fn every_problem_is_reported_at_its_place() {
    let text = "ok\nn[3-1]\nn[1-2\nn[01:03]\nn1 slots=0\nslots=8\n10.0.0.[255-256]\nxx.xx.xx.xx";
    let parsed = HostList::parse(text);
    let places: Vec<_> = parsed
        .diagnostics
        .iter()
        .map(|found| (&text[found.span().unwrap().range()], found.message()))
        .collect();
    assert_eq!(
        places,
        [
            ("n[3-1]", "`n[3-1]` has a range that runs backwards"),
            ("n[1-2", "`n[1-2` has an unmatched bracket"),
            ("n[01:03]", "`n[01:03]` has a malformed range"),
            ("slots=0", "`0` is not a number of slots"),
            ("slots=8", "`slots=8` names no host"),
            ("10.0.0.[255-256]", "`10.0.0.256` is not a valid IP address"),
            (
                "xx.xx.xx.xx",
                "`xx.xx.xx.xx` is a placeholder, not an address"
            ),
        ]
    );
    assert_eq!(parsed.value.hosts()[0], host("ok"));
    assert_eq!(messages(&HostList::parse("")), ["the host list is empty"]);
}

#[test]
fn numbers_after_a_host_are_not_taken_for_more_hosts() {
    assert_eq!(
        messages(&HostList::parse("gpu1,2,3")),
        ["this host's slots are given twice"]
    );
}

#[test]
fn folding_splits_the_ranges_that_slurm_would_not_expand() {
    let list = HostList::parse("n[1-70000]").value;
    assert_eq!(fold(list.hosts()), "n[1-65536,65537-70000]");
}

fn hosts() -> impl Strategy<Value = Vec<Host>> {
    let name = "(|n|r1n|10\\.0\\.0\\.1|fd00::1|n0)(8|9|10|11|99)?"
        .prop_filter_map("a host", |name| name.parse().ok());
    prop::collection::vec(name, 1..20)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn folding_keeps_the_order(hosts in hosts()) {
        let list = HostList::parse(&fold(&hosts)).into_result().unwrap();
        prop_assert_eq!(list.hosts(), hosts);
    }
}

#[test]
#[ignore = "needs scontrol"]
fn expanding_and_folding_agree_with_scontrol() {
    let folder = tempfile::tempdir().unwrap();
    let conf = folder.path().join("slurm.conf");
    std::fs::write(&conf, "ClusterName=test\nSlurmctldHost=localhost\n").unwrap();
    let scontrol = |what: &str, list: &str| {
        let output = Command::new("scontrol")
            .args(["show", what, list])
            .env("SLURM_CONF", &conf)
            .output()
            .unwrap();
        String::from_utf8(output.stdout)
            .unwrap()
            .trim_end()
            .replace('\n', "|")
    };

    let more = [
        "n[1-3],m1,n[4-5]",
        "n[098-102,5]",
        "n9,n10,n011,n012",
        "r[1-2]n[9-10],login",
        "n1,n1,n2,n",
        "n[5,4,3]",
        "n09,n10,n9,n10",
    ];
    for expression in EXPRESSIONS.iter().map(|case| case.0).chain(more) {
        let hosts = expand(expression);
        assert_eq!(
            hosts,
            scontrol("hostnames", expression),
            "expanding {expression}"
        );
        let folded = fold(HostList::parse(expression).value.hosts());
        assert_eq!(
            folded,
            scontrol("hostlist", &hosts.replace('|', ",")),
            "folding {expression}"
        );
        assert_eq!(scontrol("hostnames", &folded), hosts);
    }
}

#[test]
fn titles_and_row_numbers_are_reported_and_are_no_hosts() {
    for text in ["GPU nodes\ng2\ng1", "No.,Host\n1,g2\n2,g1", "1\tg2\n2\tg1"] {
        let parsed = HostList::parse(text);
        assert_eq!(parsed.value.to_string(), "g2\ng1\n");
        assert_eq!(parsed.diagnostics[0].code(), "host-line-ambiguous");
    }
}

#[test]
fn a_host_that_is_a_very_long_number_is_not_folded_into_slots() {
    let hosts = ["n1", "81099999999999999999"].map(crate::host);
    assert_eq!(fold(&hosts), "n1,8[1099999999999999999]");
}
