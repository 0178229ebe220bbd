//! What a libfabric provider's name says. Intel MPI and NCCL's OFI plugin both choose one.

use crate::Transport;

/// The provider that does the work: `verbs` of `verbs;ofi_rxm`.
pub(crate) fn core_provider(provider: &str) -> &str {
    provider.split(';').next().unwrap_or(provider)
}

pub(crate) fn transport(provider: &str) -> Transport {
    match core_provider(provider) {
        "tcp" | "sockets" | "net" => Transport::Tcp,
        "verbs" | "mlx" | "psm" | "psm2" | "opx" | "efa" | "cxi" | "gni" => Transport::Rdma,
        "shm" | "sm2" => Transport::WithinNode,
        // psm3 and ucx run over either, and the name does not say which.
        _ => Transport::Unknown,
    }
}
