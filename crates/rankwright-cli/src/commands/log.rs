//! `rankwright log`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rankwright::diagnostic::{Source, Sources};
use rankwright::log::{Network, Scanner, Transport};

use crate::report::{CheckFormat, ReportArgs};
use crate::{Outcome, input, output};

/// How gzip, zstd and xz files begin. Read as text, they would pass for a log that says nothing.
const COMPRESSED_STARTS: [&[u8]; 3] = [b"\x1f\x8b", b"\x28\xb5\x2f", b"\xfd7z"];

/// Say which network a job used, from its Intel MPI, NCCL or HCCL log
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Run the job with NCCL_DEBUG=INFO or I_MPI_DEBUG=10. HCCL logs to ~/ascend/log/run/plog.

Examples:
  rankwright log slurm-4711.out
  rankwright log node-*.log --format json
  kubectl logs trainer-0 | rankwright log -")]
pub(crate) struct Log {
    /// The logs of one job, of any size
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(serde::Serialize)]
struct Answer<'a> {
    provider: Option<&'a str>,
    transport: Transport,
    nics: &'a [String],
    networks: &'a [Network],
}

impl Log {
    pub(crate) fn run(self) -> Result<Outcome> {
        let mut scanner = Scanner::new();
        let mut sources = Sources::new();
        for path in &self.files {
            scan(input::open(path)?, &mut scanner)
                .with_context(|| format!("cannot read {}", input::name(path)))?;
            scanner.next_file();
            sources.add(Source::new(input::name(path), ""));
        }
        let report = scanner.finish();
        if self.report.format == CheckFormat::Text {
            let gap = if report.diagnostics().is_empty() {
                ""
            } else {
                "\n"
            };
            output::print(format_args!("{report}{gap}"))?;
        }
        let answer = Answer {
            provider: report.provider(),
            transport: report.transport(),
            nics: report.nics(),
            networks: report.networks(),
        };
        self.report
            .finish_with(&sources, report.diagnostics(), &answer)
    }
}

fn scan(log: impl Read, scanner: &mut Scanner) -> Result<()> {
    /// The kernel fills an aligned buffer up to twice as fast, and filling is most of the work.
    #[repr(align(4096))]
    struct Buffer([u8; 64 << 10]);

    let mut text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(log);
    let Buffer(buffer) = &mut Buffer([0; _]);
    let mut is_start = true;
    while let length @ 1.. = text.read(buffer)? {
        let is_compressed = is_start
            && COMPRESSED_STARTS
                .iter()
                .any(|start| buffer.starts_with(start));
        ensure!(
            !is_compressed,
            "it is compressed; unpack it into `rankwright log -`"
        );
        scanner.push(&buffer[..length]);
        is_start = false;
    }
    Ok(())
}
