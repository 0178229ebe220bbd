use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::Position;

/// Bytes between two stored character counts, which keep columns cheap on very long lines.
const BLOCK: usize = 1024;

/// A named text that findings point into.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
    index: OnceLock<Index>,
}

#[derive(Clone, Debug)]
struct Index {
    line_starts: Vec<usize>,
    chars_before_block: Vec<usize>,
}

impl<'a> Source<'a> {
    /// A text under the name that reports show, usually its path.
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            index: OnceLock::new(),
        }
    }

    /// The name that reports show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column of a byte offset. A byte order mark takes no column.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let (line, Range { start, .. }) = self.line_at(offset);
        let column = self
            .chars_before(offset)
            .saturating_sub(self.chars_before(start));
        Position::new(line as u64 + 1, column as u64 + 1)
    }

    /// The index and the bytes of the line that holds `offset`, its line break included.
    pub(crate) fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = &self.index().line_starts;
        let line = starts
            .partition_point(|&start| start <= offset)
            .saturating_sub(1);
        let end = starts.get(line + 1).copied().unwrap_or(self.text.len());
        (line, starts[line]..end)
    }

    fn chars_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK;
        self.index().chars_before_block[block] + self.char_count(block * BLOCK..offset)
    }

    /// Counts the characters that end within `bytes`, which may be cut anywhere.
    fn char_count(&self, bytes: Range<usize>) -> usize {
        let floor = |offset| self.text.floor_char_boundary(offset);
        self.text[floor(bytes.start)..floor(bytes.end)]
            .chars()
            .count()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let first = bytes.len()
                - self
                    .text
                    .strip_prefix('\u{feff}')
                    .unwrap_or(&self.text)
                    .len();
            // Among line feeds, a lone CR is a stray character, as it is to a shell.
            let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
            let later_lines = memchr::memchr_iter(line_end, bytes).map(|end| end + 1);
            let running_counts = (0..bytes.len()).step_by(BLOCK).scan(0, |total, start| {
                *total += self.char_count(start..start + BLOCK);
                Some(*total)
            });
            Index {
                line_starts: [first].into_iter().chain(later_lines).collect(),
                chars_before_block: [0].into_iter().chain(running_counts).collect(),
            }
        })
    }
}

/// The files of one run, each known by its [`FileId`].
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    files: Vec<Source<'a>>,
}

impl<'a> Sources<'a> {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file. Ids count up from the default one.
    pub fn add(&mut self, source: Source<'a>) -> FileId {
        self.files.push(source);
        FileId::new(self.files.len() - 1)
    }

    /// The file with this id.
    pub fn get(&self, file: FileId) -> Option<&Source<'a>> {
        self.files.get(file.index())
    }

    /// The files, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Source<'a>> {
        self.files.iter()
    }
}

impl<'a> From<Source<'a>> for Sources<'a> {
    fn from(source: Source<'a>) -> Self {
        Self {
            files: vec![source],
        }
    }
}

/// Which of several files is meant: its position in the caller's list, or in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

impl FileId {
    /// The file at this position, from 0.
    pub fn new(index: usize) -> Self {
        Self(u32::try_from(index).unwrap_or(u32::MAX))
    }

    /// The position, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
