//! Reading a trace of jobs from CSV.

use anyhow::{Context, Result, anyhow, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};
use rankwright::alloc::TraceJob;

const COLUMNS: [&str; 3] = ["arrival_s", "duration_s", "devices"];

#[derive(Debug, Default)]
pub(super) struct Trace {
    pub(super) jobs: Vec<TraceJob>,
    /// The line of each job, from 1.
    pub(super) lines: Vec<usize>,
}

/// Reads the rows below the header. Other columns, empty rows and `#` comments are passed over.
pub(super) fn parse(text: &str) -> Result<Trace> {
    let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
    let mut lines = lines
        .skip_while(|(_, line)| line.starts_with('#') || !line.to_lowercase().contains(COLUMNS[0]));
    let (skipped, header) = lines.next().with_context(|| {
        format!(
            "it has no header; the first line should be `{}`",
            COLUMNS.join(",")
        )
    })?;
    let table = lines.fold(header.to_lowercase(), |table, (_, line)| {
        table + "\n" + line
    });

    let delimiter = [b'\t', b';']
        .into_iter()
        .find(|delimiter| header.as_bytes().contains(delimiter));
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .trim(Trim::All)
        .flexible(true)
        .from_reader(table.as_bytes());
    let columns = Columns::find(reader.headers()?, delimiter == Some(b';'))?;

    let mut trace = Trace::default();
    for record in reader.records() {
        let record = record?;
        if record.iter().all(str::is_empty) || is_comment(&record) {
            continue;
        }
        // A record's position is that of any blank lines before it.
        let (start, line) = record
            .position()
            .map_or((0, 0), |at| (at.byte() as usize, at.line() as usize));
        let line = skipped
            + line
            + table
                .bytes()
                .skip(start)
                .take_while(|&byte| byte == b'\n')
                .count();
        trace.jobs.push(
            columns
                .job(&record)
                .with_context(|| format!("line {line}"))?,
        );
        trace.lines.push(line);
    }
    ensure!(!trace.jobs.is_empty(), "it has no jobs");
    Ok(trace)
}

/// A spreadsheet's `#N/A` in the first column is a fault, not a comment.
fn is_comment(record: &StringRecord) -> bool {
    record[0].starts_with("# ") || (record[0].starts_with('#') && record.len() == 1)
}

struct Columns {
    /// Of [`COLUMNS`].
    positions: Vec<usize>,
    count: usize,
    /// Where semicolons separate fields, `1.250` may well mean 1250.
    points_may_group: bool,
}

impl Columns {
    fn find(header: &StringRecord, points_may_group: bool) -> Result<Self> {
        let position = |name: &&str| {
            let position = header.iter().position(|cell| cell == *name);
            position.with_context(|| {
                format!(
                    "it has no column `{name}`; the header should be `{}`",
                    COLUMNS.join(",")
                )
            })
        };
        Ok(Self {
            positions: COLUMNS.iter().map(position).collect::<Result<_>>()?,
            count: header.len(),
            points_may_group,
        })
    }

    fn job(&self, record: &StringRecord) -> Result<TraceJob> {
        ensure!(
            record.iter().skip(self.count).all(str::is_empty),
            "it has more fields than the header"
        );
        let number = |column: usize| {
            let cell = record.get(self.positions[column]).unwrap_or_default();
            let looks_grouped = cell
                .split_once('.')
                .is_some_and(|(_, rest)| rest.len() == 3);
            ensure!(
                !(self.points_may_group && looks_grouped),
                "{} is `{cell}`, where the point may mark thousands; write whole numbers with no separator",
                COLUMNS[column]
            );
            let number = cell
                .parse()
                .ok()
                .filter(|number| (0.0..u64::MAX as f64).contains(number));
            number.ok_or_else(|| {
                anyhow!(
                    "{} is `{cell}`; write a number from 0 up, such as 1250",
                    COLUMNS[column]
                )
            })
        };
        let (arrival, duration, devices) = (number(0)?, number(1)?, number(2)?);
        ensure!(
            devices >= 1.0 && devices.fract() == 0.0,
            "devices is {devices}; write a whole number from 1 up"
        );
        Ok(TraceJob::new(
            arrival.round() as u64,
            duration.round() as u64,
            devices as usize,
        ))
    }
}
