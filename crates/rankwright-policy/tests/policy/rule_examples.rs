use rankwright_policy::{Catalog, Checker, rules};

#[test]
fn each_rule_of_the_check_is_explained_by_its_examples() {
    let checker = Checker::new();
    let findings = |text: &str| {
        if text.starts_with("version") {
            Catalog::parse(text).diagnostics
        } else {
            checker.check_text(text).diagnostics
        }
    };
    // The examples of the other rules are `hccn.conf` files.
    let own = rules::ALL.iter().filter(|rule| {
        ["[hccn]", "version"]
            .iter()
            .any(|start| rule.failing_example().starts_with(start))
    });
    assert!(own.clone().count() >= 31);
    for rule in own {
        let is_raised = |text| findings(text).iter().any(|found| found.rule() == *rule);
        assert!(is_raised(rule.failing_example()), "{rule}");
        assert!(!is_raised(rule.passing_example()), "{rule}");
    }
}
