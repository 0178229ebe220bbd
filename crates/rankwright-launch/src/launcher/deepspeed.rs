//! DeepSpeed keeps the hostfile's order. It pastes the command into a remote shell through pdsh,
//! though, and takes `slots=n` to mean devices 0 to n-1.

use super::first_ipv6_host;
use super::writer::{RANK_SCRIPT, USER_OPTIONS, Writer};
use crate::{Job, shell};

/// DeepSpeed rejects a program's option that abbreviates two of its own, which start like these.
const SHARED_OPTION_STEMS: [&str; 10] = [
    "--bind_core",
    "--enable_e",
    "--h",
    "--launcher",
    "--master_",
    "--no_ssh",
    "--num_",
    "--s",
    "--l",
    "--e",
];

pub(super) fn write(writer: &mut Writer<'_>) {
    let job = writer.job;
    writer.add_hostfile();
    let options = [
        format!(r#"deepspeed {USER_OPTIONS} --hostfile "$here/hostfile""#),
        format!(
            "--master_addr {} --master_port {}",
            job.master(),
            job.master_port()
        ),
    ];
    let is_direct = !writer.nodes_differ()
        && starts_at_device_zero(job)
        && job.program().words().all(arrives_intact)
        && writer
            .shared
            .iter()
            .all(|(_, value)| survives_double_quotes(value));
    let program = job.program();
    let command = shell::join(program.words());
    // The runner forwards names that start with PYTHON, and a remote shell may find another Python.
    let find_python = r#"PYTHON=$(command -v python3) && export PYTHON"#;
    if !is_direct {
        let arguments = shell::join(program.arguments().iter().map(String::as_str));
        let script = format!(
            r#""$PYTHON" -u {} "--local_rank=$LOCAL_RANK" {arguments}"#,
            shell::quote(program.name())
        );
        writer.add_rank_script(
            "RANK",
            if program.is_python_script() {
                script.trim_end().to_owned()
            } else {
                command.clone()
            },
        );
    }
    let entry_point = |rank_script: &str| match (is_direct, program.is_python_script()) {
        (true, true) => command.clone(),
        (true, false) => format!("--no_python --no_local_rank {command}"),
        (false, _) => format!("--no_python --no_local_rank {rank_script}"),
    };
    let needs_python = !is_direct && program.is_python_script();

    // pdsh reads what precedes a colon as a transport, so IPv6 nodes are started one by one.
    if first_ipv6_host(job).is_some() {
        writer.add_node_scripts(|index, script| {
            let script = if needs_python {
                script.line(find_python)
            } else {
                script
            };
            let rest = [
                format!("--no_ssh --node_rank {index}"),
                entry_point(RANK_SCRIPT),
            ];
            script
                .find_folder()
                .exec(options.clone().into_iter().chain(rest))
        });
        return;
    }

    let mut script = writer.head_script();
    if is_direct {
        writer.add_data(
            ".deepspeed_env",
            writer
                .shared
                .iter()
                .map(|(name, value)| format!("{name}={value}\n"))
                .collect(),
        );
        script = script.line(r#"export DS_ENV_FILE="$here/.deepspeed_env""#);
    } else if needs_python {
        script = script.line(find_python);
    }
    // With one node the runner would otherwise start the job here, wherever that node is.
    let force_remote = (job.nodes().len() == 1).then(|| "--force_multi".to_owned());
    let entry_point = entry_point(&format!(r#""$(printf %q {RANK_SCRIPT})""#));
    writer
        .add_head_script(script.exec(options.into_iter().chain(force_remote).chain([entry_point])));
}

fn starts_at_device_zero(job: &Job) -> bool {
    job.nodes().iter().all(|node| {
        node.devices()
            .iter()
            .enumerate()
            .all(|(slot, &device)| slot == device)
    })
}

fn arrives_intact(word: &str) -> bool {
    let option = word.split('=').next().unwrap_or(word);
    let is_ambiguous = option.starts_with("--")
        && SHARED_OPTION_STEMS
            .iter()
            .any(|stem| stem.starts_with(option));
    shell::is_plain(word) && !is_ambiguous
}

/// The runner trims a value and puts it in double quotes, and pdsh then replaces `%h` and the like.
fn survives_double_quotes(value: &str) -> bool {
    value.trim() == value && !value.contains(['"', '$', '`', '\\', '%', '\n', '\r'])
}
