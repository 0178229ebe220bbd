use proptest::prelude::*;
use rankwright_diagnostic::{Position, Source};

#[test]
fn a_byte_order_mark_takes_no_column() {
    let source = Source::new("f", "\u{feff}ab");
    assert_eq!(
        [0, 3, 4].map(|offset| source.position(offset).column()),
        [1, 1, 2]
    );
}

#[test]
fn a_lone_cr_ends_lines_only_in_a_text_with_no_line_feed() {
    let position = |text| Source::new("f", text).position(2);
    assert_eq!(position("a\rb\r"), Position::new(2, 1));
    assert_eq!(position("a\rb\n"), Position::new(1, 3));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn positions_agree_with_counting(text in "([a网😀]{0,900}\n?){0,3}", offset in 0..6000_usize) {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.split('\n').count() as u64;
        let column = before.rsplit('\n').next().unwrap().chars().count() as u64 + 1;
        prop_assert_eq!(Source::new("f", text.as_str()).position(offset), Position::new(line, column));
    }
}
