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
