//! Fails a CI job on a faulty inventory, with a rule of the site's own.
//!
//! `cargo run --example inventory_gate --features render -- cluster.ini a2`
#![allow(clippy::print_stdout, reason = "a program, not a library")]

use std::error::Error;
use std::process::ExitCode;

use rankwright::diagnostic::{Diagnostic, Renderer, Rule, Severity, Source, Sources};
use rankwright::inventory::Findings;
use rankwright::policy::{Catalog, Check, Checker, Context};

static STORED_PASSWORD: Rule = Rule::new(
    "stored-password",
    Severity::Error,
    "A password is in the inventory",
);

struct KeysOnly;

impl Check for KeysOnly {
    fn rules(&self) -> Vec<&'static Rule> {
        vec![&STORED_PASSWORD]
    }

    fn check(&self, context: &Context<'_>, findings: &mut Findings) {
        for (node, _product) in context.nodes() {
            if node.variable("ansible_ssh_pass").is_some() {
                let message = format!("{} logs in with a password", node.host());
                findings.push(Diagnostic::new(&STORED_PASSWORD, message).with_span(node.span()));
            }
        }
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (path, product) = arguments
        .next()
        .zip(arguments.next())
        .ok_or("usage: inventory_gate FILE PRODUCT")?;
    let text = std::fs::read_to_string(&path)?;

    let checker = Checker::new()
        .with_product(Catalog::builtin().find(&product)?.clone())
        .with_check(KeysOnly);
    let checked = checker.check_text(&text);

    let sources = Sources::from(Source::new(path, text));
    let renderer = Renderer::new(&sources);
    for finding in &checked.diagnostics {
        println!("{}\n", renderer.text(finding));
    }
    Ok(if checked.has_errors() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
