use rankwright_topology::{Fabric, HostList, rules};

#[test]
fn each_rule_is_raised_by_its_failing_example_and_not_by_its_passing_one() {
    for rule in rules::ALL {
        let codes = |text| {
            let found = if rule.code().starts_with("host-") {
                HostList::parse(text).diagnostics
            } else {
                Fabric::parse(text).diagnostics
            };
            found.iter().map(|found| found.code()).collect::<Vec<_>>()
        };
        assert_eq!(codes(rule.failing_example()), [rule.code()]);
        assert_eq!(codes(rule.passing_example()), [""; 0], "{}", rule.code());
    }
}
