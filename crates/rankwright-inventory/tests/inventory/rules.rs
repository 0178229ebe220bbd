use rankwright_inventory::{HccnInventory, rules};

#[test]
fn each_rule_is_explained_by_its_examples() {
    for rule in rules::ALL
        .iter()
        .filter(|rule| !rule.code().starts_with("hccn-conf-"))
    {
        let is_raised = |text| {
            HccnInventory::parse(text)
                .diagnostics
                .iter()
                .any(|found| found.rule() == *rule)
        };
        assert!(is_raised(rule.failing_example()), "{rule}");
        assert!(!is_raised(rule.passing_example()), "{rule}");
        assert!(
            !rule.harm().is_empty() && !rule.source().is_empty(),
            "{rule}"
        );
    }
}
