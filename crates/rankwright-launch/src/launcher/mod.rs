mod deepspeed;
mod hydra;
mod msrun;
mod openmpi;
mod slurm;
mod torchrun;
mod writer;

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use rankwright_topology::Host;

use crate::{Job, Launch, LaunchError};
use writer::Writer;

/// A program that starts one process a device on every node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Launcher {
    /// DeepSpeed's runner, over pdsh.
    DeepSpeed,
    /// PyTorch's `torchrun`, started on each node.
    Torchrun,
    /// Open MPI 4 or 5.
    OpenMpi,
    /// Intel MPI.
    IntelMpi,
    /// MPICH's Hydra.
    Mpich,
    /// Slurm's `srun`.
    Slurm,
    /// MindSpore's `msrun`, started on each node.
    Msrun,
}

impl Launcher {
    /// Every launcher.
    pub const ALL: &[Self] = &[
        Self::DeepSpeed,
        Self::Torchrun,
        Self::OpenMpi,
        Self::IntelMpi,
        Self::Mpich,
        Self::Slurm,
        Self::Msrun,
    ];

    /// The name that [`FromStr`] reads.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::DeepSpeed => "deepspeed",
            Self::Torchrun => "torchrun",
            Self::OpenMpi => "openmpi",
            Self::IntelMpi => "intel-mpi",
            Self::Mpich => "mpich",
            Self::Slurm => "slurm",
            Self::Msrun => "msrun",
        }
    }

    /// The files that start `job` with this launcher, so that ranks follow the order of its nodes.
    ///
    /// # Errors
    ///
    /// If the launcher cannot express the job, or the job lacks what its [`Discovery`](crate::Discovery) needs.
    pub fn write(self, job: &Job) -> Result<Launch, LaunchError> {
        let mut writer = Writer::new(job)?;
        match self {
            Self::DeepSpeed => deepspeed::write(&mut writer),
            Self::Torchrun => torchrun::write(&mut writer),
            Self::OpenMpi => openmpi::write(&mut writer)?,
            Self::IntelMpi | Self::Mpich => hydra::write(&mut writer, self)?,
            Self::Slurm => slurm::write(&mut writer)?,
            Self::Msrun => msrun::write(&mut writer)?,
        }
        Ok(writer.finish())
    }

    /// Refuses the first host that is an IPv6 address, for launchers that split a host at a colon.
    fn refuse_ipv6(self, job: &Job) -> Result<(), LaunchError> {
        match first_ipv6_host(job) {
            Some(host) => Err(LaunchError::Ipv6Host {
                launcher: self,
                host: host.clone(),
            }),
            None => Ok(()),
        }
    }
}

fn first_ipv6_host(job: &Job) -> Option<&Host> {
    job.hosts()
        .find(|host| matches!(host.address(), Some(IpAddr::V6(_))))
}

impl fmt::Display for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Launcher {
    type Err = LaunchError;

    fn from_str(name: &str) -> Result<Self, LaunchError> {
        let known = Self::ALL
            .iter()
            .find(|launcher| launcher.as_str().eq_ignore_ascii_case(name));
        known
            .copied()
            .ok_or_else(|| LaunchError::UnknownLauncher(name.to_owned()))
    }
}
