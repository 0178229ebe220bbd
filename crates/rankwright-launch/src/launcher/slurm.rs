//! Only `SLURM_PROCID` follows a host file. `SLURM_NODEID` and the node lists stay sorted, so
//! nothing here uses them, and the master is written out.

use super::Launcher;
use super::writer::{USER_OPTIONS, Writer};
use crate::LaunchError;

pub(super) fn write(writer: &mut Writer<'_>) -> Result<(), LaunchError> {
    Launcher::Slurm.refuse_ipv6(writer.job)?;
    writer.add_data(
        "slurm.hosts",
        writer
            .rank_hosts()
            .map(|host| format!("{host}\n"))
            .collect(),
    );
    let command = [
        format!(
            "srun {USER_OPTIONS} --ntasks={} --distribution=arbitrary --export=ALL",
            writer.job.rank_count()
        ),
        // A lone colon starts another component of a heterogeneous step.
        writer.entry_point("SLURM_PROCID", |word| word == ":"),
    ];
    let script = writer
        .head_script()
        .export(&writer.shared)
        .line(r#"export SLURM_HOSTFILE="$here/slurm.hosts""#);
    writer.add_head_script(script.exec(command));
    Ok(())
}
