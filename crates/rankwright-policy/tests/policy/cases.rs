//! The labelled inventories, and the examples of the vendor's guide.

use std::fs;

use rankwright_diagnostic::{Severity, Source};
use rankwright_policy::{Catalog, Checker};

pub(crate) fn case(name: &str) -> String {
    fs::read_to_string(format!(
        "{}/../../tests/cases/inventory/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

pub(crate) fn checker_for(product: &str) -> Checker {
    Checker::new().with_product(Catalog::builtin().find(product).unwrap().clone())
}

/// Each case's file, product, verdict and line.
fn expectations() -> Vec<[String; 4]> {
    let row = |line: &str| {
        let cells: Vec<_> = line.split('\t').collect();
        [0, 1, 2, 4].map(|column| cells[column].to_owned())
    };
    case("expected.tsv").lines().skip(1).map(row).collect()
}

#[test]
fn each_case_gives_its_one_finding_at_its_line() {
    assert_eq!(expectations().len(), 59);
    for [file, product, verdict, line] in expectations() {
        let source = Source::new("", case(&file));
        let found: Vec<_> = checker_for(&product)
            .check_text(source.text())
            .diagnostics
            .iter()
            .map(|found| {
                format!(
                    "{} {}",
                    found.severity(),
                    source.position(found.span().unwrap().start()).line()
                )
            })
            .collect();
        let expected = (verdict != "ok").then(|| format!("{verdict} {line}"));
        assert_eq!(found, Vec::from_iter(expected), "{file}");
    }
}

#[test]
fn fixing_mends_the_slips_and_touches_nothing_else() {
    let mut changed = Vec::new();
    for [file, product, ..] in expectations() {
        let (checker, text) = (checker_for(&product), case(&file));
        let fixed = checker.fix(&text);
        assert_eq!(checker.fix(&fixed), fixed, "{file}");
        if fixed != text {
            assert_eq!(checker.check_text(&fixed).diagnostics, [], "{file}");
            assert!(!checker.load(&text).has_errors(), "{file}");
            changed.push(file[..2].to_owned());
        }
    }
    assert_eq!(
        changed,
        ["14", "15", "16", "17", "18", "19", "20", "25", "30", "36"]
    );
}

#[test]
fn the_guides_examples_pass_as_their_own_product_only() {
    let codes = |file: &str, product, severity| {
        let found = checker_for(product)
            .check_text(&case(&format!("guide/{file}.ini")))
            .diagnostics;
        found
            .iter()
            .filter(|found| found.severity() == severity)
            .map(|found| found.code())
            .collect::<Vec<_>>()
    };
    for (file, product) in [
        ("a2_ipv4", "a2"),
        ("a2_ipv6", "a2"),
        ("a3", "a3"),
        ("910", "910"),
    ] {
        assert_eq!(codes(file, product, Severity::Error), [""; 0], "{file}");
    }
    assert_eq!(
        codes("a2_ipv4", "a2", Severity::Warning),
        ["unused-gateway"]
    );
    assert_eq!(
        codes("a2_ipv4", "910", Severity::Error),
        ["too-few-subnets", "too-few-subnets", "wrong-common-network"]
    );
    assert_eq!(
        codes("910", "a2", Severity::Error),
        ["node-in-several-subnets"; 2]
    );
}
