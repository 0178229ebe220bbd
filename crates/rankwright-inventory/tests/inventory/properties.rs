//! What holds for any input.

use proptest::prelude::*;
use rankwright_inventory::{Document, HccnInventory, Inventory, ParseOptions, Value};

use crate::generate::{config, inventory, mangled};
use crate::support::{fixed, meaning};

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn printing_gives_the_input_back(text in prop_oneof![inventory(), mangled(), any::<String>()]) {
        prop_assert_eq!(&Document::new(&text).to_string(), &text);
        let parsed = HccnInventory::parse(&text);
        prop_assert_eq!(&parsed.value.to_string(), &text);
        for span in parsed.diagnostics.iter().filter_map(|found| found.span()) {
            prop_assert!(text.get(span.range()).is_some());
        }
    }

    #[test]
    fn fixes_settle_and_keep_the_meaning(text in mangled()) {
        let lenient = ParseOptions::new().with_lenient(true);
        let (before, after) = (HccnInventory::parse_with(&text, &lenient), HccnInventory::parse_with(&fixed(&text), &lenient));
        if !before.has_errors() {
            prop_assert!(!after.has_errors(), "{:?}", after.diagnostics);
            prop_assert_eq!(meaning(&before.value), meaning(&after.value));
        }
    }

    #[test]
    fn text_that_is_written_stays_that_text(text in prop_oneof![crate::generate::value(), "[ -~\\s，“]{0,8}"]) {
        let mut document = Document::default();
        document.append_host("g", "h", [("on_line", text.as_str().into())]).unwrap();
        document.set_group_variable("g", "in_group", text.as_str()).unwrap();
        let inventory = Inventory::parse(&document.to_string()).into_result().unwrap();
        let values: Vec<_> = inventory.host("h").unwrap().variables().map(|variable| variable.value()).collect();
        prop_assert_eq!(values, [Value::Text(text.clone()), Value::Text(text)]);
    }
}
