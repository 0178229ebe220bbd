use crate::support::Scratch;

#[test]
fn completions_know_the_commands() {
    Scratch::new()
        .run("completions bash")
        .exits(0)
        .says("completions");
}

#[test]
fn there_is_a_man_page_for_every_command() {
    let scratch = Scratch::new();
    scratch.run("man").exits(0).says(".TH rankwright 1");
    scratch.run("man --out pages").exits(0);
    assert!(
        scratch
            .read("pages/rankwright-completions.1")
            .contains("SHELL")
    );
}
