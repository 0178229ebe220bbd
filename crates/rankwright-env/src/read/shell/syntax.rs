//! The part of a script's structure that bears on its environment.

use std::ops::Range;
use std::rc::Rc;

use rankwright_diagnostic::Span;

use crate::environment::is_name;
use crate::read::text::Text;

pub(super) type Block = Vec<Statement>;

#[derive(Debug)]
pub(super) enum Statement {
    Command(Command),
    /// Exactly one of the branches runs, chosen by the variables in `tested`.
    Choice {
        tested: Vec<String>,
        branches: Vec<Block>,
    },
    Subshell(Block),
    Function {
        name: String,
        body: Rc<Block>,
    },
    /// A variable gets a value that is known only at run time, as in a loop.
    Forget(Text),
    /// The text after `#SBATCH`.
    Directive(Text),
}

impl Statement {
    /// A block that may or may not run.
    pub(super) fn optional(tested: Vec<String>, block: Block) -> Self {
        Self::Choice {
            tested,
            branches: vec![block, Block::new()],
        }
    }
}

/// A simple command, with the assignments before it among its words.
#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    /// A here-document.
    pub(super) input: Option<Word>,
    /// The parser met an error in or round it, so its words prove no mistake.
    pub(super) is_doubtful: bool,
}

#[derive(Debug, Default)]
pub(super) struct Word {
    pub(super) parts: Vec<Part>,
    /// Its place in the script.
    pub(super) range: Range<usize>,
}

#[derive(Debug)]
pub(super) enum Part {
    Literal { text: Text, is_quoted: bool },
    Variable(Reference),
    Array(Vec<Word>),
    Unknown(Span),
}

/// `$name`, `${name}`, `${name[@]}` or `${name:-fallback}`.
#[derive(Debug)]
pub(super) struct Reference {
    pub(super) name: Text,
    pub(super) fallback: Option<Word>,
    /// The fallback is also assigned, as by `${name:=fallback}`.
    pub(super) assigns: bool,
    pub(super) is_quoted: bool,
}

impl Word {
    /// Appends a part, joining it to a literal before it.
    pub(super) fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (
                Some(Part::Literal {
                    text,
                    is_quoted: false,
                }),
                Part::Literal {
                    text: more,
                    is_quoted: false,
                },
            ) => text.push(&more),
            (_, part) => self.parts.push(part),
        }
    }

    /// The unquoted text with which it starts.
    pub(super) fn head(&self) -> &str {
        match self.parts.first() {
            Some(Part::Literal {
                text,
                is_quoted: false,
            }) => text.as_str(),
            _ => "",
        }
    }

    /// Its text, if all of it is unquoted and literal.
    pub(super) fn bare(&self) -> Option<&str> {
        Some(self.head()).filter(|head| self.parts.len() == 1 && !head.is_empty())
    }

    /// The variable that it assigns, as `NAME=`, `NAME+=` or `NAME[0]=`.
    pub(super) fn assigned_name(&self) -> Option<&str> {
        let (target, _) = self.head().split_once('=')?;
        target.split(['+', '[']).next().filter(|name| is_name(name))
    }
}
