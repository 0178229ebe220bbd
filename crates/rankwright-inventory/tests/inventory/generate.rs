//! Strategies for inventories.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::SOUND;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// An inventory in Ansible's dialect. Many have an error.
pub(crate) fn inventory() -> impl Strategy<Value = String> {
    let assignment = || (select(&["x", "y", "ansible_port"][..]), value());
    let host = "(a|b|db|n\\[[0-3]:[2-4](:2)?\\]|r\\[0[89]:1[01]\\]\\[a:b\\]|192\\.0\\.2\\.\\[1:2\\]|2001:db8::[1-2]|\\[2001:db8::1\\]:22|\"a\")(:2[23])?";
    let host_line = (
        host,
        vec((assignment(), select(&["", "\"", "'"][..])), 0..3),
        select(&["", " # c", "#c"][..]),
    )
        .prop_map(|(host, words, comment)| {
            let words: String = words
                .iter()
                .map(|((name, value), quote)| format!(" {name}={quote}{value}{quote}"))
                .collect();
            format!("{host}{words}{comment}\n")
        });
    let variable_line = prop_oneof![
        6 => (assignment(), select(&["=", " = "][..])).prop_map(|((name, value), equals)| format!("{name}{equals}{value}\n")),
        1 => "ansible_group_priority=[0-3]\n",
    ];
    let group = || "g[1-4]|g[1-4]|g[1-4]|g[1-4]|g[1-4]|all|ungrouped";
    let section = prop_oneof![
        3 => (group(), vec(host_line, 0..3)).prop_map(|(group, lines)| format!("[{group}]\n{}", lines.concat())),
        3 => (group(), vec(variable_line, 0..3)).prop_map(|(group, lines)| format!("[{group}:vars] # c\n{}", lines.concat())),
        1 => ("g[1-4]", "g[1-4]").prop_map(|(parent, child)| format!("[{parent}:children]\n; c\n  {child} # c\n")),
    ];
    ("(a x=0\n)?", vec(section, 1..7)).prop_map(|(start, sections)| {
        format!("{start}{}[g1]\n[g2]\n[g3]\n[g4]\n", sections.concat())
    })
}

/// A value as it is written, at the edges of what Python takes for a literal.
pub(crate) fn value() -> impl Strategy<Value = String> {
    let atom = || {
        prop_oneof![
            "-?(0|00|7|010|1_0|1__0|0x1F|0x|0b10|0o17|1\\.5|\\.5|2\\.|1e3|1e|01\\.5)",
            "True|true|None|Nonesuch|word|10\\.0\\.0\\.1|25:2|“x”|a=b|",
            "[ru]?(\"|'|\"\"\")(a|#|\\\\n|\\\\x41|\\\\xg|\\\\101|\\\\u00e9|\\\\d|\\\\\\\\|\\\\'){0,2}(\"|'|\"\"\")",
        ]
    };
    prop_oneof![
        6 => atom(),
        3 => (select(&["", "[]", "()"][..]), vec(atom(), 0..3), "(,)?").prop_map(|(brackets, items, comma)| {
            let (open, close) = brackets.split_at(brackets.len() / 2);
            format!("{open}{}{comma}{close}", items.join(","))
        }),
        1 => atom().prop_map(|item| format!("{{'k': [{item}]}}")),
        1 => (atom(), " # c| 'b'").prop_map(|(item, rest)| item + &rest),
    ]
}

/// A sound inventory with troublesome pieces put in anywhere.
pub(crate) fn mangled() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        " ",
        "\t",
        "\n",
        "\r",
        "\n ",
        "\"",
        "'",
        "\\",
        "#",
        " # c",
        ";",
        " // ",
        ",",
        ", ",
        "=",
        "[",
        "]",
        ":",
        "-",
        "{index}",
        "{{x}}",
        "，",
        "“",
        "”",
        "\u{a0}",
        "\u{feff}",
        "\u{200b}",
        "-192.0.2.14",
        "[1:2]",
    ];
    vec((0..SOUND.len(), select(PIECES), 0..2usize), 1..5).prop_map(|insertions| {
        let mut text = SOUND.to_owned();
        for (offset, piece, replaced) in insertions {
            text.replace_range(
                text.floor_char_boundary(offset)..text.floor_char_boundary(offset + replaced),
                piece,
            );
        }
        text
    })
}
