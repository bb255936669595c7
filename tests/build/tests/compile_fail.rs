//! Each error that the macros and the type system give, with its whole message.

#[test]
fn errors_read_as_recorded() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
