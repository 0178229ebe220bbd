//! The job as a grid, one row for each stage, and paths that wind through it.

use crate::Parallelism;

/// The column and row of each position. Rows are rings.
pub(super) struct Grid {
    places: Vec<(usize, usize)>,
    pub(super) columns: usize,
    pub(super) rows: usize,
}

/// A way to walk a set of cells: strip by strip, within a strip band by band, and within a band
/// column by column. Hosts that follow each other on it fill a tile as high as a band.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Shape {
    pub(super) strips: usize,
    pub(super) bands: usize,
    /// Moves the taller bands up or down when the rows do not divide. Less than the rows walked.
    pub(super) skew: usize,
    /// The column at which a full ring is cut open.
    pub(super) origin: usize,
    pub(super) starts_leftwards: bool,
    pub(super) starts_upwards: bool,
    /// Whether columns are walked in alternate directions.
    pub(super) zigzags: bool,
}

impl Grid {
    pub(super) fn new(parallelism: &Parallelism, host_count: usize) -> Self {
        let rows = parallelism.stages.min(host_count);
        // The nodes of a tensor-parallel group share a place, so that no path parts them.
        let group_nodes = parallelism.tensor.div_ceil(parallelism.devices);
        let place = |cell: usize| {
            let row = cell * rows / host_count;
            (
                (cell - (row * host_count).div_ceil(rows)) / group_nodes,
                row,
            )
        };
        let places = (0..host_count).map(place).collect();
        Self {
            places,
            columns: host_count.div_ceil(rows).div_ceil(group_nodes),
            rows,
        }
    }

    pub(super) fn column(&self, cell: usize) -> usize {
        self.places[cell].0
    }

    /// The first row of some cells, and the number of rows from there to their last.
    pub(super) fn extent(&self, cells: &[usize]) -> (usize, usize) {
        let rows = cells.iter().map(|&cell| self.places[cell].1);
        let (top, bottom) = rows.fold((usize::MAX, 0), |(top, bottom), row| {
            (top.min(row), bottom.max(row))
        });
        (top, bottom + 1 - top)
    }

    /// Puts cells in the order of a path.
    pub(super) fn walk(&self, cells: &mut [usize], shape: Shape) {
        let (top, height) = self.extent(cells);
        let mut steps: Vec<Step> = cells
            .iter()
            .map(|&cell| {
                let (column, row) = self.places[cell];
                let column = column
                    + if column < shape.origin {
                        self.columns
                    } else {
                        0
                    }
                    - shape.origin;
                let band = ((row - top) * shape.bands + shape.skew % shape.bands) / height;
                let strip = if shape.strips > 1 {
                    column * shape.strips / self.columns
                } else {
                    0
                };
                let band = if strip % 2 == 1 {
                    shape.bands - 1 - band
                } else {
                    band
                };
                let is_upwards = shape.starts_upwards ^ (shape.zigzags && column % 2 == 1);
                Step::new(
                    strip * shape.bands + band,
                    column,
                    if is_upwards { !cell } else { cell },
                    is_upwards,
                )
            })
            .collect();
        steps.sort_unstable();

        for (index, band) in steps.chunk_by_mut(|a, b| a.band() == b.band()).enumerate() {
            band.rotate_left(self.after_widest_gap(band));
            if shape.starts_leftwards ^ (index % 2 == 1) {
                band.reverse();
            }
        }
        cells
            .iter_mut()
            .zip(steps)
            .for_each(|(cell, step)| *cell = step.cell());
    }

    /// Where to start on a band that covers part of a ring, so as not to jump over the rest.
    fn after_widest_gap(&self, band: &[Step]) -> usize {
        let mut widest = (
            band[0].column() + self.columns - band[band.len() - 1].column(),
            0,
        );
        for (index, pair) in band.windows(2).enumerate() {
            let gap = pair[1].column() - pair[0].column();
            if gap > widest.0 {
                widest = (gap, index + 1);
            }
        }
        widest.1
    }
}

/// A cell's band, column and place in the column, packed because sorting these is the hot spot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step(u64);

impl Step {
    const BITS: u32 = 21;
    const MASK: u64 = (1 << Self::BITS) - 1;

    fn new(band: usize, column: usize, cell: usize, is_upwards: bool) -> Self {
        let fields = [band, column, cell].map(|field| field as u64 & Self::MASK);
        Self(
            fields
                .iter()
                .fold(0, |packed, field| packed << Self::BITS | field)
                << 1
                | u64::from(is_upwards),
        )
    }

    fn band(self) -> u64 {
        self.0 >> (2 * Self::BITS + 1)
    }

    fn column(self) -> usize {
        (self.0 >> (Self::BITS + 1) & Self::MASK) as usize
    }

    fn cell(self) -> usize {
        let field = if self.0 & 1 == 1 { !self.0 } else { self.0 };
        (field >> 1 & Self::MASK) as usize
    }
}
