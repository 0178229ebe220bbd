//! The rules that a report's findings refer to.

use rankwright_diagnostic::{Rule, Severity};

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &SOCKET_FALLBACK,
    &SOCKETS_CHOSEN,
    &HOSTS_DISAGREE,
    &SETTINGS_DIFFER,
    &BUFFER_SIZES_DIFFER,
    &SETTING_IGNORED,
    &LIBRARY_FAILED,
    &HCCL_ERROR,
    &SINGLE_NODE,
    &PSM2_BYPASSES_IP,
    &CANNOT_TELL,
    &NO_START_UP_LINES,
];

const OVER_RDMA: &str = "gpu1:7:7 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB\n\
     gpu1:7:7 [0] NCCL INFO Using network IB\n\
     gpu1:7:7 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0";

/// The job fell back to TCP without saying so.
pub static SOCKET_FALLBACK: Rule = Rule::new(
    "log-socket-fallback",
    Severity::Warning,
    "The job fell back to TCP without saying so",
)
.with_harm(
    "With no usable RDMA adapter, NCCL and libfabric carry on over sockets. The job works, \
     several times slower.",
)
.with_examples(
    "gpu1:7:7 [0] NCCL INFO NET/IB : No device found.\n\
     gpu1:7:7 [0] NCCL INFO Using network Socket",
    OVER_RDMA,
)
.with_source("https://github.com/NVIDIA/nccl/issues/952");

/// The job used TCP because a variable asked for it.
pub static SOCKETS_CHOSEN: Rule = Rule::new(
    "log-sockets-chosen",
    Severity::Note,
    "The job used TCP because a variable asked for it",
)
.with_harm(
    "Such a setting is often left over from debugging, and keeps the job off the fast \
     network.",
)
.with_examples(
    "gpu1:7:7 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.\n\
     gpu1:7:7 [0] NCCL INFO Using network Socket",
    OVER_RDMA,
)
.with_source("NCCL's source and its issue tracker");

/// Hosts of one job chose different networks.
pub static HOSTS_DISAGREE: Rule = Rule::new(
    "log-hosts-disagree",
    Severity::Error,
    "Hosts of one job chose different networks",
)
.with_harm(
    "Ranks on different networks cannot connect, so the job hangs or fails in its first \
     collective.",
)
.with_examples(
    "gpu1:7:7 [0] NCCL INFO Using network IB\n\
     gpu2:7:7 [0] NCCL INFO Using network Socket",
    OVER_RDMA,
)
.with_source("https://github.com/NVIDIA/nccl/issues/626");

/// Ranks have different values of an NCCL variable that they must share.
pub static SETTINGS_DIFFER: Rule = Rule::new(
    "log-settings-differ",
    Severity::Warning,
    "Ranks have different values of an NCCL variable that they must share",
)
.with_harm("Ranks that differ in algorithm, protocol, buffer size or network can hang.")
.with_examples(
    "gpu1:7:7 [0] NCCL INFO NCCL_ALGO set by environment to Ring\n\
     gpu2:7:7 [0] NCCL INFO NCCL_ALGO set by environment to Tree",
    OVER_RDMA,
)
.with_source("https://github.com/NVIDIA/nccl/issues/626");

/// Ranks have different values of `HCCL_BUFFSIZE`.
pub static BUFFER_SIZES_DIFFER: Rule = Rule::new(
    "log-buffer-sizes-differ",
    Severity::Error,
    "Ranks have different values of `HCCL_BUFFSIZE`",
)
.with_harm("HCCL compares the size when two ranks connect, and stops with EI0005.")
.with_examples(
    "[INFO] HCCL(7,python3): [HCCL_ENV] HCCL_BUFFSIZE set by environment to [200]M\n\
     [INFO] HCCL(7,python3): [HCCL_ENV] HCCL_BUFFSIZE set by environment to [512]M",
    "[INFO] HCCL(7,python3): [HCCL_ENV] HCCL_BUFFSIZE set by environment to [200]M\n\
     [INFO] HCCL(7,python3): [HCCL_ENV] HCCL_BUFFSIZE set by environment to [200]M",
)
.with_source("CANN's HCCL user guide, on fault diagnosis");

/// The library ignored a setting.
pub static SETTING_IGNORED: Rule = Rule::new(
    "log-setting-ignored",
    Severity::Warning,
    "The library ignored a setting",
)
.with_harm("The job runs with the default, and not as its script says.")
.with_examples(
    "MPI startup(): I_MPI_DEBUGG environment variable is not supported.",
    "[0] MPI startup(): I_MPI_DEBUG=5",
)
.with_source("Start-up logs of Intel MPI 2021.10 to 2021.19, and NCCL's source");

/// Intel MPI or NCCL reported a fatal error.
pub static LIBRARY_FAILED: Rule = Rule::new(
    "log-library-failed",
    Severity::Error,
    "Intel MPI or NCCL reported a fatal error",
)
.with_harm(
    "The job stopped, or hung until its time-out. Later errors usually follow from this one.",
)
.with_examples(
    "gpu1:7:7 [0] bootstrap.cc:129 NCCL WARN Bootstrap : no socket interface found",
    OVER_RDMA,
)
.with_source("Start-up logs of Intel MPI 2021.10 to 2021.19, and NCCL's source");

/// HCCL reported an `EI` error code.
pub static HCCL_ERROR: Rule = Rule::new(
    "log-hccl-error",
    Severity::Error,
    "HCCL reported an `EI` error code",
)
.with_harm(
    "The job stopped. A time-out (EI0002, EI0006) is often the echo of a failure on another \
     rank.",
)
.with_examples(
    "EI0006: Getting socket times out.",
    "[INFO] HCCL(7,python3): [HCCL_ENV] HCCL_BUFFSIZE set by environment to [200]M",
)
.with_source("The error code reference in CANN's hcomm");

/// The job stayed inside one node.
pub static SINGLE_NODE: Rule = Rule::new(
    "log-single-node",
    Severity::Note,
    "The job stayed inside one node",
)
.with_harm(
    "Such a trial says nothing about the network: Intel MPI does not load libfabric, and NCCL \
     names a network that it never uses.",
)
.with_examples(
    "[0] MPI startup(): single node launch is detected with spawn support disabled.",
    "[0] MPI startup(): libfabric provider: verbs",
)
.with_source("Start-up logs of Intel MPI 2021.10 to 2021.19, and NCCL's source");

/// The job used psm2, which is neither opx nor `ib0`.
pub static PSM2_BYPASSES_IP: Rule = Rule::new(
    "log-psm2-bypasses-ip",
    Severity::Note,
    "The job used psm2, which is neither opx nor `ib0`",
)
.with_harm(
    "Nothing, but it misleads. psm2 drives the Omni-Path adapter from user space, so the \
     counters of ib0 stay still and the fabric looks idle.",
)
.with_examples(
    "[0] MPI startup(): libfabric provider: psm2",
    "[0] MPI startup(): libfabric provider: verbs",
)
.with_source("Intel's forum thread \"Intel MPI for Omni Path Express Network Interface\"");

/// The log does not show the network or the NICs.
pub static CANNOT_TELL: Rule = Rule::new(
    "log-cannot-tell",
    Severity::Note,
    "The log does not show the network or the NICs",
)
.with_harm(
    "A fall-back to a slow network would go unseen. The finding says what to set or upgrade.",
)
.with_examples(
    "gpu1:7:7 [0] NCCL INFO Bootstrap: Using eth0:192.0.2.1<0>",
    OVER_RDMA,
)
.with_source("Start-up logs of Intel MPI 2021.10 to 2021.19, and the sources of NCCL and HCCL");

/// The log has no lines of Intel MPI, NCCL or HCCL.
pub static NO_START_UP_LINES: Rule = Rule::new(
    "log-no-start-up-lines",
    Severity::Warning,
    "The log has no lines of Intel MPI, NCCL or HCCL",
)
.with_harm("These libraries are silent by default, so nothing can be said about the network.")
.with_examples("epoch 1: loss 2.31", OVER_RDMA)
.with_source("The libraries' documentation of their debug variables");
