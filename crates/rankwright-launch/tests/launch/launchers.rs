//! The text that is written. `tests/launchers` at the top of the repository runs it for real.

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rankwright_env::Environment;
use rankwright_launch::{Job, JobError, LaunchError, Launcher, Program};

use crate::{job, node};

const HOSTS: [&str; 4] = [
    "172.16.176.11",
    "172.16.177.12",
    "172.16.177.25",
    "172.16.177.28",
];

fn text(launcher: Launcher, job: &Job, name: &str) -> String {
    launcher
        .write(job)
        .unwrap()
        .file(name)
        .unwrap()
        .text()
        .to_owned()
}

fn four_nodes() -> Job {
    job(HOSTS.map(|host| node(host, 0..8)))
}

#[test]
fn deepspeed_gets_the_hostfile_of_the_tccl_guide() {
    let hostfile = "172.16.176.11 slots=8\n172.16.177.12 slots=8\n172.16.177.25 slots=8\n172.16.177.28 slots=8\n";
    assert_eq!(
        text(Launcher::DeepSpeed, &four_nodes(), "hostfile"),
        hostfile
    );
    assert!(
        text(Launcher::DeepSpeed, &four_nodes(), "launch.sh")
            .ends_with("--master_addr 172.16.176.11 --master_port 29500 \\\n  train.py\n")
    );
}

#[test]
fn deepspeed_reaches_a_lone_node_rather_than_starting_here() {
    assert!(
        text(Launcher::DeepSpeed, &job([node("n1", 0..8)]), "launch.sh").contains("--force_multi")
    );
}

#[test]
fn each_torchrun_script_names_its_own_host_and_rank() {
    let script = text(Launcher::Torchrun, &four_nodes(), "node-2.sh");
    assert!(script.contains("Run this on 172.16.177.25."));
    assert!(
        script.contains("--nnodes=4 --nproc_per_node=8 --node_rank=2")
            && script.contains("--rdzv_backend=static")
    );
}

#[test]
fn mpirun_asks_for_as_many_ranks_as_there_are_slots() {
    assert!(text(Launcher::OpenMpi, &four_nodes(), "launch.sh").contains("-np 32 "));
    assert_eq!(
        text(Launcher::OpenMpi, &four_nodes(), "rankfile")
            .lines()
            .nth(8),
        Some("rank 8=172.16.177.12 slot=0")
    );
}

#[test]
fn msrun_counts_processes_and_brackets_an_ipv6_master() {
    let job = job([node("fd00::1", 0..4), node("fd00::2", 0..4)]);
    let script = text(Launcher::Msrun, &job, "node-1.sh");
    assert!(
        script.contains("--worker_num=8 --local_worker_num=4 --node_rank=1")
            && script.contains("--master_addr='[fd00::1]'")
    );
    assert!(matches!(
        Launcher::Msrun.write(&job.with_master_port(80)),
        Err(LaunchError::PortTooLow { .. })
    ));
}

#[test]
fn launchers_that_split_at_colons_refuse_ipv6_hosts() {
    for launcher in [
        Launcher::OpenMpi,
        Launcher::IntelMpi,
        Launcher::Mpich,
        Launcher::Slurm,
    ] {
        let error = launcher
            .write(&job([node("n1", 0..1), node("fd00::2", 0..1)]))
            .unwrap_err();
        assert_eq!(
            error,
            LaunchError::Ipv6Host {
                launcher,
                host: "fd00::2".parse().unwrap()
            }
        );
    }
}

#[test]
fn a_job_that_cannot_start_is_refused() {
    let refusal = |nodes: &[_]| Job::new(nodes.to_vec(), Program::new(["x"]).unwrap()).unwrap_err();
    assert_eq!(refusal(&[]), JobError::NoNodes);
    assert!(matches!(
        refusal(&[node("a", 0..0)]),
        JobError::NoDevices(_)
    ));
    assert!(matches!(
        refusal(&[node("a", 0..65)]),
        JobError::DeviceOutOfRange { device: 64, .. }
    ));
    assert!(matches!(
        refusal(&[node("a", 0..2), node("b", 0..4)]),
        JobError::UnevenDevices { .. }
    ));
    assert!(matches!(
        refusal(&[node("a", 0..2), node("a", 2..4)]),
        JobError::RepeatedHost(_)
    ));
    assert!(matches!(
        Program::new(["--epochs"]),
        Err(JobError::NotAProgram(_))
    ));
    assert!(matches!(
        Program::new(["x", "\0"]),
        Err(JobError::NulInArgument(_))
    ));
}

#[test]
fn launcher_names_round_trip() {
    for launcher in Launcher::ALL {
        assert_eq!(launcher.to_string().parse().as_ref(), Ok(launcher));
    }
    assert!(
        "mpirun"
            .parse::<Launcher>()
            .unwrap_err()
            .to_string()
            .contains("openmpi, intel-mpi")
    );
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_valid_bash_and_stays_text(word in "[a \n\t'\"$`\\\\;#!*~^{}()网=:-]{0,12}", second_first_device in 0..2_usize) {
        let mut environment = Environment::new();
        environment.insert("VALUE", &word).unwrap();
        let nodes = [node("a", 0..2), node("b", second_first_device..second_first_device + 2)];
        let job = Job::new(nodes, Program::new(["train.py", &word]).unwrap()).unwrap().with_environment(environment);
        for launcher in Launcher::ALL {
            for script in launcher.write(&job).unwrap().files().iter().filter(|file| file.is_executable()) {
                prop_assert!(Command::new("bash").args(["-n", "-c", script.text()]).status().unwrap().success(), "{}", script.text());
            }
        }
        let print_value = text(Launcher::Slurm, &job, "node-0.env") + "printf %s \"$VALUE\"";
        prop_assert_eq!(Command::new("bash").args(["-c", &print_value]).output().unwrap().stdout, word.as_bytes());
    }
}
