use crate::support::Scratch;

#[test]
fn codes_variables_products_and_hccl_errors_are_explained() {
    let scratch = Scratch::new();
    scratch
        .run("explain limit-exceeded")
        .exits(0)
        .says("Fails:")
        .says("Passes:");
    scratch
        .run("explain nccl_ib_timeout")
        .exits(0)
        .says("NCCL_IB_TIMEOUT");
    scratch
        .run("explain EI0006")
        .exits(0)
        .says("HCCL_CONNECT_TIMEOUT");
    assert_eq!(
        scratch.run("explain A2 --format json").exits(0).json()["product"]["id"],
        "atlas-800t-a2"
    );
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    Scratch::new()
        .run("explain limit-exceded")
        .exits(1)
        .says("did you mean `limit-exceeded`?");
    Scratch::new()
        .run("explain NCCL_ALGOS")
        .exits(1)
        .says("did you mean `NCCL_ALGO`?");
}

#[test]
fn with_no_name_the_codes_and_products_are_listed() {
    Scratch::new()
        .run("explain")
        .exits(0)
        .says("limit-exceeded")
        .says("atlas-300i-duo");
}
