//! Files as people save them, and how DXC's messages are shown.

use test_build::{Scratch, assert_has, compute};

#[test]
fn every_way_of_saving_a_file_gives_the_same_shader() {
    let (program, header) =
        (compute("#include \"sub/größe.hlsli\" // é", "VALUE"), "#pragma once\n#define VALUE \\\n 2 // é\n");
    let utf16 =
        |text: &str| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 6] = [
        &|text| text.into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().replace("sub/", "sub\\").into(),
        &utf16,
        &|text| text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9),
    ];
    let packages = forms.map(|form| {
        let scratch = Scratch::new(&[]);
        scratch.write("shaders/a ü.hlsl", form(&program));
        scratch.write("shaders/sub/größe.hlsli", form(header));
        scratch.package().as_bytes().to_vec()
    });
    assert!(packages.iter().all(|package| *package == packages[0]));
}

#[test]
fn utf16_without_its_mark_is_named() {
    let scratch = Scratch::new(&[]);
    scratch.write(
        "shaders/a.hlsl",
        compute("", "1").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_has(&scratch.errors(), &["shaders/a.hlsl looks like UTF-16"]);
}

#[test]
fn pragma_once_holds_for_two_spellings() {
    let scratch = Scratch::new(&[
        (
            "shaders/a.hlsl",
            &compute("#include \"lib/once.hlsli\"\n#include \"lib\\inner\\uses.hlsli\"", "Once()"),
        ),
        ("shaders/lib/once.hlsli", "#pragma once\nfloat Once() { return 1; }"),
        ("shaders/lib/inner/uses.hlsli", "#include \"../once.hlsli\""),
    ]);
    assert_eq!(scratch.work(), (1, 1));
}

#[test]
fn a_missing_include_says_what_was_meant() {
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute("#include \"LIB/Noise.hlsli\"", "1")),
        ("shaders/lib/noise.hlsli", ""),
    ]);
    if let Err(errors) = scratch.helper().run() {
        assert_has(&errors.to_string(), &["shaders/lib/noise.hlsli differs only in letter case"]);
    }
    scratch.edit("shaders/a.hlsl", "LIB/Noise", "generated/Light");
    assert_has(&scratch.errors(), &["no shared type or constant called `Light`"]);
}

#[test]
fn an_unknown_generated_name_says_what_to_write() {
    let include = "#include \"generated/Frame.hlsli\"\n";
    let cases = [
        (format!("{include}FrameAttributes a;"), "`#[shader_struct(tight)]`"),
        (format!("{include}DECLARE_ROOT_CONSTANTS(FrameData);"), "write `Frame` itself"),
        ("ConstantBuffer<Frame> c;".into(), "add `#include \"generated/Frame.hlsli\"`"),
    ];
    for (prelude, advice) in cases {
        let files = [
            ("src/lib.rs", "#[shader_struct] struct Frame { x: f32 }"),
            ("shaders/a.hlsl", &compute(&prelude, "1")),
        ];
        assert_has(&Scratch::new(&files).errors(), &[advice]);
    }
}

#[test]
fn a_struct_too_large_for_a_d3d_structured_buffer_is_given_a_way_out() {
    let scratch = Scratch::new(&[
        ("src/lib.rs", "#[shader_struct] struct Big { rows: [Vec4; 400] }"),
        (
            "shaders/a.hlsl",
            &compute("#include \"generated/Big.hlsli\"\nStructuredBuffer<Big> b;", "b[0].rows[399].x"),
        ),
        ("shaders/shaders.toml", "targets = [\"dxil\"]"),
    ]);
    assert_has(&scratch.errors(), &["read it with `Load<T>` from a raw buffer"]);
    scratch.edit("shaders/a.hlsl", "StructuredBuffer<Big>", "ByteAddressBuffer");
    scratch.edit("shaders/a.hlsl", "b[0]", "b.Load<Big>(0)");
    assert_eq!(scratch.work(), (1, 1));
}

#[test]
fn a_file_without_directives_still_sees_defines() {
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute("", "SCALE")),
        ("shaders/shaders.toml", "defines = { SCALE = 2 }"),
    ]);
    let defined = scratch.package();
    scratch.edit("shaders/a.hlsl", "SCALE", "2 // Plain.\r\n");
    assert_eq!(scratch.package().as_bytes(), defined.as_bytes());
}

#[test]
fn an_error_is_shown_once_at_its_own_line_and_column() {
    let header = "#pragma once\n\n/* A\ncomment */\nfloat F() {\n\treturn   1 +   /* é */ nowhere;\n}";
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute("#pragma permutation N 0..8\n#include \"f.hlsli\"", "F() + N")),
        ("shaders/f.hlsli", header),
    ]);
    let expected = "\
error: use of undeclared identifier 'nowhere'
 --> shaders/f.hlsli:6:25
  |
6 |     return   1 +   /* é */ nowhere;
  |                            ^^^^^^^";
    assert_eq!(scratch.errors(), expected);
    scratch.edit("shaders/f.hlsli", "nowhere;", "\n#if N >= 6\nnowhere\n#else\n1\n#endif\n;");
    assert_has(&scratch.errors(), &["note: in `a` with N=6 for spirv, and 1 more"]);
}

#[test]
fn warnings_are_shown_again_from_the_cache_and_follow_their_line() {
    let scratch = Scratch::new(&[("shaders/a.hlsl", &compute("float F() { return float2(1, 2); }", "F()"))]);
    let first = scratch.build().warnings.to_string();
    assert_has(&first, &["warning: implicit truncation", "shaders/a.hlsl:1:20"]);
    assert_eq!(scratch.build().warnings.to_string(), first);
    scratch.edit("shaders/a.hlsl", "float F", "// Moved down.\nfloat F");
    let built = scratch.build();
    assert_eq!(built.statistics.compiled, 0);
    assert_has(&built.warnings.to_string(), &["shaders/a.hlsl:2:20"]);
}
