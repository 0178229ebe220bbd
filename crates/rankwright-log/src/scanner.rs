use std::io;

use crate::findings::Findings;
use crate::hccl::Hccl;
use crate::intel_mpi::IntelMpi;
use crate::nccl::Nccl;
use crate::stream::{Marker, Message, Stream};
use crate::{Location, Report, rules};

/// Reads the logs of one job, a chunk at a time, in bounded memory.
///
/// Chunks may end anywhere, even inside a character: the report is the same however the bytes
/// are divided.
///
/// ```
/// use rankwright_log::Scanner;
///
/// let mut scanner = Scanner::new();
/// scanner.push(b"gpu1:7:7 [0] NCCL INFO Using net");
/// scanner.push(b"work IB\n");
/// scanner.next_file();
/// scanner.push(b"gpu2:9:9 [0] NCCL INFO Using network Socket\n");
/// let report = scanner.finish();
///
/// let finding = &report.diagnostics()[0];
/// assert_eq!(finding.code(), "log-hosts-disagree");
/// assert_eq!(finding.file().index(), 1);
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    stream: Stream,
    readers: Readers,
}

impl Scanner {
    /// A scanner at the start of its first file.
    pub fn new() -> Self {
        Self {
            stream: Stream::new(),
            readers: Readers::default(),
        }
    }

    /// Reads the next bytes of the current file. They need not be valid UTF-8.
    pub fn push(&mut self, bytes: &[u8]) {
        self.stream
            .push(bytes, |message| self.readers.read(message));
    }

    /// Ends the current file. What is pushed next is another file of the same job.
    pub fn next_file(&mut self) {
        self.stream.end_file(|message| self.readers.read(message));
        self.readers.intel_mpi.end_file();
    }

    /// Ends the last file and draws the conclusions.
    pub fn finish(mut self) -> Report {
        self.next_file();
        self.readers.conclude()
    }
}

impl Default for Scanner {
    fn default() -> Self {
        Self::new()
    }
}

/// Lets [`io::copy`] feed a scanner from any reader. Writing never fails.
impl io::Write for Scanner {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
struct Readers {
    nccl: Nccl,
    hccl: Hccl,
    intel_mpi: IntelMpi,
    findings: Findings,
}

impl Readers {
    fn read(&mut self, message: &Message<'_>) {
        let findings = &mut self.findings;
        match message.marker {
            Marker::NcclInfo => self.nccl.read_info(message, findings),
            Marker::NcclWarning => self.nccl.read_warning(message, findings),
            Marker::NcclVersion => self.nccl.read_version(message),
            Marker::HcclAny
            | Marker::HcclSetting
            | Marker::HcclDevice
            | Marker::HcclInterface
            | Marker::HcclRdmaLink => self.hccl.read(message, findings),
            Marker::HcclCode => self.hccl.read_error_code(message, findings),
            Marker::MpiStartup => self.intel_mpi.read_startup(message, findings),
            Marker::MpiAbort
            | Marker::MpiNoProvider
            | Marker::MpiNoEndpoint
            | Marker::MpiBadVariable => self.intel_mpi.read_abort(message),
        }
    }

    fn conclude(self) -> Report {
        let Self {
            nccl,
            hccl,
            intel_mpi,
            mut findings,
        } = self;
        // Where MPI only starts the job, the collective library carries the data, so it leads.
        let networks = [
            nccl.conclude(&mut findings),
            hccl.conclude(&mut findings),
            intel_mpi.conclude(&mut findings),
        ];
        let networks: Vec<_> = networks.into_iter().flatten().collect();
        if networks.is_empty() {
            findings.add(
                &rules::NO_START_UP_LINES,
                Location::start_of(0),
                "the log has no start-up lines of Intel MPI, NCCL or HCCL",
                "run the job with NCCL_DEBUG=INFO or I_MPI_DEBUG=10; \
                 for HCCL, give the files in ~/ascend/log/run/plog",
            );
        }
        Report {
            networks,
            diagnostics: findings.into_sorted(),
        }
    }
}
