//! DXC crashing, hanging and running away with memory.

use test_build::{Scratch, assert_has, compute};

const ENDLESS: &str = "float F() { float x = 1; [unroll] for (uint i = 0; i < 60000; ++i) [unroll] for (uint j = 0; j < 60000; ++j) x = sin(x + i * j); return x; }";

#[test]
fn a_crash_names_the_permutation_and_the_other_jobs_finish() {
    let source = compute(
        "#pragma permutation N 0..4\n#if N == 2\nstruct A { float a; }; struct B : A { float b; }; ByteAddressBuffer raw;\n#define N raw.Load<B>(0).a\n#endif",
        "N",
    );
    let scratch = Scratch::new(&[("shaders/a.hlsl", &source)]);
    assert_has(&scratch.errors(), &["DXC crashed", "`CS_main` of shaders/a.hlsl", "with N=2"]);
    scratch.edit("shaders/a.hlsl", "N == 2", "N == 9");
    assert_eq!(scratch.work(), (4, 1));
}

#[test]
fn a_hang_is_stopped() {
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute(ENDLESS, "F()")),
        ("shaders/shaders.toml", "timeout_seconds = 1"),
    ]);
    assert_has(&scratch.errors(), &["DXC ran for more than 1 s", "shaders/a.hlsl"]);
}

#[test]
fn a_memory_blow_up_is_stopped() {
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute(ENDLESS, "F()")),
        ("shaders/shaders.toml", "max_memory_mb = 150"),
    ]);
    assert_has(&scratch.errors(), &["DXC used more than 150 MB"]);
}
