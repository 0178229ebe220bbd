use rankwright_diagnostic::{Diagnostic, Edit, Fix, apply_fixes};

use crate::RULE;

fn fixing(edits: &[(std::ops::Range<usize>, &str)]) -> Diagnostic {
    let edits = edits
        .iter()
        .map(|(range, text)| Edit::new(range.clone(), *text));
    Diagnostic::new(&RULE, "").with_fix(Fix::new("", edits))
}

#[test]
fn fixes_apply_in_any_order() {
    let found = [fixing(&[(4..5, "E"), (2..2, "+")]), fixing(&[(0..1, "")])];
    assert_eq!(apply_fixes("abcde", &found), "b+cdE");
}

#[test]
fn an_overlapping_fix_is_left_out_whole() {
    let found = [fixing(&[(0..2, "X")]), fixing(&[(1..3, "Y"), (4..5, "Z")])];
    assert_eq!(apply_fixes("abcde", &found), "Xcde");
}

#[test]
fn a_repeated_insertion_is_made_once() {
    assert_eq!(
        apply_fixes("ab", &[fixing(&[(1..1, ",")]), fixing(&[(1..1, ",")])]),
        "a,b"
    );
}

#[test]
fn a_fix_outside_the_text_or_inside_a_character_is_left_out() {
    assert_eq!(
        apply_fixes("é", &[fixing(&[(1..2, "x")]), fixing(&[(2..9, "x")])]),
        "é"
    );
}
