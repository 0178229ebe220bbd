use std::borrow::Cow;

use serde::Serialize;

use super::{Renderer, printable_json};
use crate::secrets::mask_message;
use crate::{Diagnostic, Position};

impl Renderer<'_> {
    /// A JSON list with one object a finding.
    ///
    /// Each has `code`, `severity`, `message`, `file`, `line` and `column`, and where they apply
    /// `help`, `fix` and `related`. A finding about a whole file is at line 1, column 1.
    pub fn json(&self, diagnostics: &[Diagnostic]) -> String {
        let findings: Vec<Finding<'_>> = diagnostics
            .iter()
            .map(|diagnostic| self.finding(diagnostic))
            .collect();
        printable_json(&findings)
    }

    fn finding<'a>(&'a self, diagnostic: &'a Diagnostic) -> Finding<'a> {
        let remark = |message, file, position: Position| Remark {
            message: mask_message(message),
            file: self.file_name(file),
            line: position.line(),
            column: position.column(),
        };
        let related = diagnostic.related().iter().filter_map(|label| {
            let file = label.file().unwrap_or(diagnostic.file());
            Some(remark(
                label.message(),
                file,
                self.span_position(file, label.span())?,
            ))
        });
        Finding {
            code: diagnostic.code(),
            severity: diagnostic.severity().as_str(),
            remark: remark(
                diagnostic.message(),
                diagnostic.file(),
                self.position(diagnostic),
            ),
            help: diagnostic.help().map(mask_message),
            fix: diagnostic.fix().map(|fix| mask_message(fix.title())),
            related: related.collect(),
        }
    }
}

#[derive(Serialize)]
struct Finding<'a> {
    code: &'a str,
    severity: &'a str,
    #[serde(flatten)]
    remark: Remark<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Remark<'a>>,
}

#[derive(Serialize)]
struct Remark<'a> {
    message: Cow<'a, str>,
    file: Option<&'a str>,
    line: u64,
    column: u64,
}
