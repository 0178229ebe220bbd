//! msrun hands out ranks as nodes join unless it is given `--node_rank`.

use std::net::IpAddr;

use super::writer::{USER_OPTIONS, Writer};
use crate::{LaunchError, shell};

const LOWEST_PORT: u16 = 1024;

pub(super) fn write(writer: &mut Writer<'_>) -> Result<(), LaunchError> {
    let job = writer.job;
    let port = job.master_port();
    if port < LOWEST_PORT {
        return Err(LaunchError::PortTooLow {
            launcher: super::Launcher::Msrun,
            port,
            lowest: LOWEST_PORT,
        });
    }
    let master = match job.master().address() {
        Some(IpAddr::V6(address)) => format!("'[{address}]'"),
        _ => job.master().to_string(),
    };
    writer.add_node_scripts(|index, script| {
        script.exec([
            format!("msrun {USER_OPTIONS} --join=True"),
            format!(
                "--worker_num={} --local_worker_num={} --node_rank={index}",
                job.rank_count(),
                job.devices_per_node()
            ),
            format!("--master_addr={master} --master_port={port}"),
            shell::join(job.program().words()),
        ])
    });
    Ok(())
}
