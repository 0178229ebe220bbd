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
    fn a_text_that_is_handed_over_is_read_alike_and_not_copied(text in mangled()) {
        let (borrowed, place) = (HccnInventory::parse(&text), text.as_ptr());
        let owned = HccnInventory::parse_owned(text, &ParseOptions::new());
        prop_assert_eq!(owned.value.inventory().text().as_ptr(), place);
        prop_assert_eq!(meaning(&owned.value), meaning(&borrowed.value));
        prop_assert_eq!(owned.diagnostics, borrowed.diagnostics);
    }

    #[test]
    fn each_node_has_the_settings_of_its_own_line(lines in prop::collection::vec((0..3_u16, 0..3_u8), 1..12)) {
        let mut text = String::from("[hccn]\n");
        for (index, (port, mask)) in lines.iter().enumerate() {
            let port = ["", " roce_port=1", " roce_port=2"][usize::from(*port)];
            let mask = ["", " netmask=128.0.0.0", " netmask=192.0.0.0"][usize::from(*mask)];
            text += &format!("n{index}{port}{mask}\n");
        }
        let hccn = HccnInventory::parse(&text).value;
        let settings = hccn.nodes().map(|node| {
            (node.roce_port().value().unwrap_or(0), node.netmask().value().map_or(0, |mask| mask.prefix_len()))
        });
        prop_assert_eq!(settings.collect::<Vec<_>>(), lines);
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
