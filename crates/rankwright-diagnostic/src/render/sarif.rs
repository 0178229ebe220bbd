use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Renderer, printable_json};
use crate::secrets::mask_message;
use crate::{Diagnostic, FileId, Position, Rule};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

impl Renderer<'_> {
    /// A SARIF 2.1.0 log of one run, for code-scanning services.
    pub fn sarif(&self, diagnostics: &[Diagnostic]) -> String {
        let rules: BTreeMap<&str, &Rule> = diagnostics
            .iter()
            .map(|found| (found.code(), found.rule()))
            .collect();
        printable_json(&Log {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            runs: [Run {
                column_kind: "unicodeCodePoints",
                results: Results(self, diagnostics),
                tool: json!({"driver": {
                    "name": "rankwright",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.into_values().map(descriptor).collect::<Value>(),
                }}),
            }],
            version: "2.1.0",
        })
    }

    fn result(&self, diagnostic: &Diagnostic) -> Value {
        let message = match diagnostic.help() {
            Some(help) => format!("{}: {help}", diagnostic.message()),
            None => diagnostic.message().to_owned(),
        };
        let related = diagnostic
            .related()
            .iter()
            .enumerate()
            .filter_map(|(id, label)| {
                let file = label.file().unwrap_or(diagnostic.file());
                let mut location = self.location(file, self.span_position(file, label.span())?)?;
                location["id"] = id.into();
                location["message"] = json!({"text": mask_message(label.message())});
                Some(location)
            });
        json!({
            "ruleId": diagnostic.code(),
            "level": diagnostic.severity().as_str(),
            "message": {"text": mask_message(&message)},
            "locations": self.location(diagnostic.file(), self.position(diagnostic)).as_slice(),
            "relatedLocations": related.collect::<Value>(),
        })
    }

    fn location(&self, file: FileId, position: Position) -> Option<Value> {
        let uri = utf8_percent_encode(self.file_name(file)?, ESCAPED_IN_PATHS).to_string();
        Some(json!({"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": position.line(), "startColumn": position.column()},
        }}))
    }
}

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    runs: [Run<R>; 1],
    version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<R> {
    column_kind: &'static str,
    results: R,
    tool: Value,
}

/// Results that are made as they are written, since each takes kilobytes as a [`Value`].
struct Results<'a, 's>(&'a Renderer<'s>, &'a [Diagnostic]);

impl Serialize for Results<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(renderer, diagnostics) = self;
        serializer.collect_seq(diagnostics.iter().map(|found| renderer.result(found)))
    }
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.code(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.harm()},
        "help": {"text": rule.to_string()},
        "defaultConfiguration": {"level": rule.severity().as_str()},
    })
}
