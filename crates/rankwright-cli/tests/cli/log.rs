use serde_json::json;

use crate::support::{Run, Scratch, repository};

const OVER_IB: &str = "\
gpu1:7:7 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB
gpu1:7:7 [0] NCCL INFO Using network IB
gpu1:7:7 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0
";
const OVER_SOCKETS: &str = "epoch 0\ngpu2:7:7 [0] NCCL INFO Using network Socket\n";

#[test]
fn the_answer_comes_before_the_findings() {
    let log = repository("tests/cases/logs/omni-path-thread.log");
    let run = Scratch::new().run(&format!("log '{log}'")).exits(0);
    assert!(
        run.stdout
            .starts_with("Intel MPI 2021.10\n  provider   psm2 (RDMA)\n"),
        "{run:?}"
    );
    run.says("FI_TCP_IFACE=ib0").says("upgrade to 2021.12");
}

#[test]
fn json_has_the_provider_and_nics_of_standard_input() {
    let run = Run::from(Scratch::new().command("log - --format json").stdin(OVER_IB)).exits(0);
    let answer = run.json();
    assert_eq!(
        (&answer["provider"], &answer["nics"]),
        (&json!("IB"), &json!(["mlx5_0"]))
    );
    let rank = json!({"rank": 0, "host": "gpu1", "provider": "IB", "nics": ["mlx5_0"]});
    assert_eq!(answer["networks"][0]["ranks"], json!([rank]));
}

#[test]
fn a_finding_names_its_file_line_and_column() {
    let scratch = Scratch::new()
        .with("a.log", OVER_IB)
        .with("b.log", OVER_SOCKETS);
    let answer = scratch.run("log a.log b.log --format json").exits(1).json();
    let first = &answer["diagnostics"][0];
    assert_eq!(
        json!([
            first["code"],
            first["file"],
            first["line"],
            first["column"],
            answer["provider"]
        ]),
        json!(["log-hosts-disagree", "b.log", 2, 14, null]),
    );
}

#[test]
fn a_fall_back_fails_only_with_deny_warnings() {
    let scratch = Scratch::new().with("job.log", OVER_SOCKETS);
    scratch
        .run("log job.log")
        .exits(0)
        .says("fell back to TCP sockets on gpu2");
    scratch.run("log job.log --deny-warnings").exits(1);
}

#[test]
fn utf_16_and_binary_noise_are_read_through() {
    let utf_16: Vec<u8> = format!("\u{feff}{OVER_IB}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let scratch = Scratch::new()
        .with("wide.log", utf_16)
        .with("noisy.log", [b"\0\xff\xc3\n", OVER_IB.as_bytes()].concat());
    for name in ["wide.log", "noisy.log"] {
        scratch
            .run(&format!("log {name}"))
            .exits(0)
            .says("mlx5_0: rank 0");
    }
}

#[test]
fn an_empty_or_missing_log_says_so() {
    let scratch = Scratch::new().with("empty.log", "");
    scratch
        .run("log empty.log")
        .exits(0)
        .says("NCCL_DEBUG=INFO");
    scratch
        .run("log absent.log")
        .exits(2)
        .says("cannot read absent.log");
}

#[test]
fn a_compressed_log_is_named_as_such() {
    Scratch::new()
        .with("a.gz", b"\x1f\x8b\x08\0\0\0")
        .run("log a.gz")
        .exits(2)
        .says("compressed");
}
