//! Assignments, and the commands that act on the shell itself.

use super::Shell;
use super::commands::program_name;
use super::syntax::{Part, Word};
use crate::read::text::{Text, UNKNOWN};

/// Files that set up a login, a toolkit or a Python, and seldom a communication variable.
const SET_UP_FILES: [&str; 6] = [
    ".bashrc",
    "activate",
    "set_env.sh",
    "conda.sh",
    "setvars.sh",
    "vars.sh",
];

impl Shell {
    /// Follows a command that acts on this shell itself. Returns whether it is one.
    pub(super) fn builtin(&mut self, words: &[Text]) -> bool {
        let Some((name, arguments)) = words.split_first() else {
            return true;
        };
        let has = |wanted: &str| arguments.iter().any(|argument| argument.as_str() == wanted);
        match name.as_str() {
            "unset" => arguments
                .iter()
                .for_each(|name| self.variables.unset(name.as_str())),
            "read" | "mapfile" | "getopts" => arguments
                .iter()
                .for_each(|name| self.assign(name, vec![Text::unknown(name.span())], false)),
            "set" => {
                let has_flag = |sign: char| {
                    arguments.iter().any(|flags| {
                        flags.as_str().starts_with(sign) && flags.as_str().contains('a')
                    })
                };
                self.script.exports_all = !has_flag('+')
                    && (self.script.exports_all || has_flag('-') || has("allexport"));
            }
            "source" | "." => {
                if !arguments
                    .first()
                    .is_some_and(|file| SET_UP_FILES.contains(&program_name(file)))
                {
                    self.hide_settings();
                }
            }
            "eval"
                if arguments
                    .iter()
                    .all(|argument| argument.as_str() == UNKNOWN) =>
            {
                self.hide_settings();
            }
            "eval" => self.deeper(|shell| shell.evaluate(&Text::joined(arguments))),
            "exit" => self.script.has_exited = true,
            name => return self.call(name),
        }
        true
    }

    pub(super) fn declaration(&mut self, keyword: &str, arguments: &[Word]) {
        let has_flag = |flag| {
            arguments
                .iter()
                .any(|word| word.head().starts_with('-') && word.head().contains(flag))
        };
        let exports = keyword == "export" && !has_flag('n') || has_flag('x');
        for word in arguments {
            if word.assigned_name().is_some() {
                self.assignment(word, exports);
                continue;
            }
            let mut fields = Vec::new();
            self.fields(word, &mut fields);
            for field in &fields {
                match field.split_once('=') {
                    Some((name, value)) => self.assign(&name, vec![value], exports),
                    None if field.known().is_none() => self.hide_settings(),
                    None if exports => self.export_as_it_is(field),
                    None => self.variables.unset(field.as_str()),
                }
            }
        }
    }

    pub(super) fn assignment(&mut self, word: &Word, exports: bool) {
        let (Some(name), Some((target, value))) =
            (word.assigned_name(), self.unsplit(word).split_once('='))
        else {
            return;
        };
        let mut values = Vec::new();
        let is_array = matches!(word.parts.last(), Some(Part::Array(_)));
        match word.parts.last() {
            Some(Part::Array(items)) => {
                items.iter().for_each(|item| self.fields(item, &mut values));
            }
            _ => values.push(value),
        }
        let unknown = || vec![Text::unknown(target.span())];
        if target.as_str().contains('[') {
            values = unknown();
        } else if target.as_str().ends_with('+') {
            let mut earlier = self.value_of(&target.slice(0..name.len()));
            match (earlier.last_mut(), values.first()) {
                (Some(last), Some(more)) if !is_array => last.push(more),
                _ => earlier.append(&mut values),
            }
            values = earlier;
        }
        self.assign(&target.slice(0..name.len()), values, exports);
    }
}
