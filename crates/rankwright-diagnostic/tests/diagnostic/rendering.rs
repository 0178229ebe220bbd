use proptest::prelude::*;
use rankwright_diagnostic::{Diagnostic, Label, Renderer, Source, Sources};
use serde_json::{Value, json};

use crate::RULE;

fn sources(text: &str) -> Sources<'_> {
    Source::new("my file", text).into()
}

#[test]
fn text_shows_both_places_of_a_clash() {
    let finding = Diagnostic::new(&RULE, "x is set twice")
        .with_span(8..9)
        .with_related(Label::new(2..3, "first here"))
        .with_help("remove one");
    let expected = "\
error[some-rule]: x is set twice
 --> my file:2:3
  |
2 | b x=2
  |   ^
  |
 ::: my file:1:3
  |
1 | a x=1
  |   - first here
  |
  = help: remove one";
    assert_eq!(
        Renderer::new(&sources("a x=1\nb x=2\n")).text(&finding),
        expected
    );
}

#[test]
fn a_long_line_fits_a_terminal_and_keeps_its_column() {
    let text = format!(
        "{} ansible_ssh_pass=hunter2 BAD={}",
        "x".repeat(1000),
        "网".repeat(1000)
    );
    let start = text.find("BAD").unwrap();
    let finding = Diagnostic::new(&RULE, "word ".repeat(60)).with_span(start..text.len());
    let shown = Renderer::new(&sources(&text)).text(&finding);
    assert!(
        shown.lines().all(|line| line.chars().count() <= 100),
        "{shown}"
    );
    assert!(
        shown.contains("BAD") && shown.contains(":1:1027") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn a_message_about_a_secret_stays_readable() {
    let finding = Diagnostic::new(&RULE, "HF_TOKEN is never set").with_help("write `HF_TOKEN=abc`");
    let shown = Renderer::new(&sources("")).text(&finding);
    assert!(
        shown.contains("HF_TOKEN is never set") && shown.contains("`HF_TOKEN=***`"),
        "{shown}"
    );
}

#[test]
fn json_and_sarif_give_line_and_column() {
    let sources = sources("a\n网 b");
    let found = [Diagnostic::new(&RULE, "bad \u{9b}").with_span(6..7)];
    let text = Renderer::new(&sources).json(&found);
    assert!(!text.contains('\u{9b}'));
    assert_eq!(
        serde_json::from_str::<Value>(&text).unwrap(),
        json!([{"code": "some-rule", "severity": "error", "message": "bad \u{9b}", "file": "my file", "line": 2, "column": 3}])
    );
    let sarif: Value = serde_json::from_str(&Renderer::new(&sources).sarif(&found)).unwrap();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20file"}, "region": {"startLine": 2, "startColumn": 3}})
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_span_renders_with_no_control_character(
        text in "\u{feff}?(pass=|[a网 \t\r\n\x1b\u{9b}\u{202e}]|x{50}){0,30}",
        start in 0..300_usize,
        length in 0..300_usize,
    ) {
        let finding = Diagnostic::new(&RULE, text.clone()).with_span(start..start + length).with_help(text.clone());
        let shown = Renderer::new(&sources(&text)).text(&finding);
        prop_assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']), "{:?}", shown);
    }
}
