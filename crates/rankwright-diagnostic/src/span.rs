use std::ops::Range;

/// A range of bytes in one text.
///
/// Offsets are held in 32 bits, far above [`MAX_TEXT_BYTES`](crate::limits::MAX_TEXT_BYTES).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The bytes from `start` up to, but not including, `end`. A reversed range is empty.
    pub fn new(start: usize, end: usize) -> Self {
        let narrow = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Self {
            start: narrow(start),
            end: narrow(end.max(start)),
        }
    }

    /// Where `part` lies in `text`, given that it was sliced from it. Otherwise, an empty span.
    ///
    /// ```
    /// # use rankwright_diagnostic::Span;
    /// let text = "netmask=24";
    /// let (_, value) = text.split_once('=').unwrap();
    /// assert_eq!(Span::of(value, text), Span::new(8, 10));
    /// ```
    pub fn of(part: &str, text: &str) -> Self {
        part.as_ptr()
            .addr()
            .checked_sub(text.as_ptr().addr())
            .filter(|start| start + part.len() <= text.len())
            .map_or_else(Self::default, |start| Self::new(start, start + part.len()))
    }

    /// The offset of the first byte.
    pub fn start(self) -> usize {
        self.start as usize
    }

    /// The offset just past the last byte.
    pub fn end(self) -> usize {
        self.end as usize
    }

    /// The offsets, for slicing.
    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// The number of bytes.
    pub fn len(self) -> usize {
        self.end() - self.start()
    }

    /// Whether the span marks a place between two bytes.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The smallest span that holds both.
    #[must_use]
    pub fn cover(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    /// The same span in a text that has `offset` more bytes in front.
    #[must_use]
    pub fn shifted(self, offset: usize) -> Self {
        Self::new(
            self.start().saturating_add(offset),
            self.end().saturating_add(offset),
        )
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    line: u64,
    column: u64,
}

impl Position {
    /// The given line and column. A zero is raised to 1.
    pub fn new(line: u64, column: u64) -> Self {
        Self {
            line: line.max(1),
            column: column.max(1),
        }
    }

    /// The line, from 1.
    pub fn line(self) -> u64 {
        self.line
    }

    /// The column, from 1.
    pub fn column(self) -> u64 {
        self.column
    }
}
