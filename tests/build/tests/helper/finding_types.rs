//! Rust source → headers.

use test_build::{Scratch, assert_has};

fn rust(source: &str) -> Scratch {
    Scratch::new(&[("src/lib.rs", source)])
}

#[test]
fn cfg_is_honoured_on_modules_items_and_fields() {
    let scratch = Scratch::new(&[
        (
            "src/lib.rs",
            r#"#[cfg(feature = "big")] mod big; #[cfg(not(feature = "big"))] #[path = "other/small.rs"] mod small;
            #[cfg(test)] mod tests { #[shader_struct] struct A { wrong: f32 } }
            #[cfg_attr(feature = "big", shader_struct)] struct A { list: [Vec4; N], #[cfg(all(unix, feature = "big"))] extra: f32 }"#,
        ),
        ("src/big.rs", "pub const N: usize = 8;"),
        ("src/other/small.rs", "pub const N: usize = 2; #[shader_struct] struct OnlySmall { x: f32 }"),
        ("src/old_copy.rs", "#[shader_struct] struct A { stale: bool "),
    ]);
    scratch.build();
    assert!(
        scratch.header("OnlySmall").contains("float x;")
            && !scratch.path("out/shaders/include/generated/A.hlsli").exists()
    );
    scratch.helper().cfg("feature", Some("big")).run().unwrap();
    assert!(scratch.header("A").contains("float4 list[8];") && !scratch.header("A").contains("extra"));
    assert!(!scratch.path("out/shaders/include/generated/OnlySmall.hlsli").exists());
}

#[test]
fn modules_are_followed_from_each_root_and_other_folders_are_searched() {
    // A file that no `mod` was seen to lead to would get a header.
    let declare = |name| format!("#[shader_struct] struct {name} {{ x: f32 }}");
    let scratch = Scratch::new(&[
        ("src/lib.rs", "mod a; #[path = \"../other\"] mod b { #[cfg(test)] mod off; }"),
        ("src/a/mod.rs", "mod inner { #[cfg(test)] mod off; }"),
        ("src/a/inner/off.rs", &declare("OffInline")),
        ("other/off.rs", &declare("OffElsewhere")),
        ("src/bin/tool/main.rs", "#[cfg(test)] mod off;"),
        ("src/bin/tool/off.rs", &declare("OffInBinary")),
        ("loose.rs", "#[shader_struct] struct Loose { x: f32 }"),
        ("shaders/shaders.toml", "types = [\".\"]"),
    ]);
    scratch.build();
    let has_header = |name| scratch.path(&format!("out/shaders/include/generated/{name}.hlsli")).exists();
    assert_eq!(
        ["OffInline", "OffElsewhere", "OffInBinary", "Loose"].map(has_header),
        [false, false, false, true]
    );
}

#[test]
fn aliases_imports_and_constants_are_followed() {
    let scratch = rust(
        "mod a { pub const N: usize = 2; pub type Colour = [f32; super::b::N]; }
         mod b { pub const N: usize = 3; pub struct Limits; impl Limits { pub const MOST: u32 = (N * 2) as u32 + 1; } }
         use glam::Vec2 as Float2; use a::{N, Colour};
         #[shader_struct] struct A { colour: Colour, uv: Float2, few: [Vec4; N], many: [Vec4; b::Limits::MOST as usize] }",
    );
    scratch.build();
    assert_has(&scratch.header("A"), &["float3 colour;", "float2 uv;", "float4 few[2];", "float4 many[7];"]);
}

#[test]
fn two_types_of_one_name_are_both_named_and_one_can_be_renamed() {
    let scratch = Scratch::new(&[
        (
            "src/lib.rs",
            "mod other;\n#[shader_struct] struct Light { x: f32 }\n#[shader_struct] struct Both { a: Light, b: other::Light }",
        ),
        ("src/other.rs", "\n\n#[shader_struct] pub struct Light { y: u32 }"),
    ]);
    assert_has(&scratch.errors(), &["called `Light`, at src/lib.rs:2 and src/other.rs:3", "rename"]);
    scratch.edit("src/other.rs", "pub struct", "#[shader(rename = \"Lamp\")] pub struct");
    scratch.build();
    assert_has(&scratch.header("Both"), &["Light a;", "Lamp b;"]);
}

#[test]
fn what_cannot_be_followed_names_the_fix() {
    let cases = [
        ("#[shader_struct] struct A { x: Missing }", "cannot find the type `Missing`"),
        (
            "struct Plain(f32); #[shader_struct] struct A { x: Plain }",
            "`Plain` is not shared: add `#[shader_struct]`",
        ),
        (
            "const N: usize = size_of::<u8>(); #[shader_struct] struct A { x: [Vec4; N] }",
            "use literals, arithmetic, casts and other constants",
        ),
        ("#[shader_struct] struct A { x: [A; 2] }", "`A` contains itself"),
        ("#[derive(Clone, Copy)] #[shader_struct] struct A { x: f32 }", "move this `derive` below it"),
        ("#[shader_enum] enum E { X } #[shader_struct] struct A { x: E }", "use `Enum<E>`"),
        ("#[shader_struct(table)] struct A { x: Texture2D<u8> }", "a texel is one to four of"),
        (
            "#[shader_struct(table)] struct A { x: StructuredBuffer<Mat3> }",
            "wrap it in a `#[shader_struct(tight)]`",
        ),
        ("#[shader_struct] struct A { x: Texture2D, has_x: u32 }", "both need the HLSL name `has_x`"),
        ("#[shader_struct] struct A { x: [[Vec4; 1 << 40]; 1 << 40] }", "takes more than the limit"),
    ];
    for (source, message) in cases {
        assert_has(&rust(source).errors(), &[message]);
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let chain: String = (1..3000)
        .map(|index| format!("#[shader_struct] struct S{index} {{ x: S{} }}\n", index + 1))
        .collect();
    assert_has(&rust(&(chain + "#[shader_struct] struct S3000 { x: f32 }")).errors(), &["nested too deeply"]);
    let brackets =
        format!("#[shader_struct] struct A {{ x: {}f32{} }}", "[".repeat(100_000), "; 1]".repeat(100_000));
    assert_has(&rust(&brackets).errors(), &["nested too deeply"]);
}

/// The messages that rustc prints in `tests/ui` are the ones that the helper gives, at the same places.
#[test]
fn the_helper_words_each_fault_as_the_macro_does() {
    for name in ["layout_assertions", "unsupported_fields", "derive_padding", "bad_options", "table_faults"] {
        let [source, printed] = ["rs", "stderr"]
            .map(|extension| std::fs::read_to_string(format!("tests/ui/{name}.{extension}")).unwrap());
        let errors = rust(&source).helper().run().unwrap_err().0;
        assert_eq!(
            errors.len(),
            printed.lines().filter(|line| line.starts_with("error")).count(),
            "{name}: {errors:#?}"
        );
        for error in errors {
            assert_has(
                &printed,
                &[&format!("{}\n", error.message), &format!("{name}.rs:{}:", error.location.unwrap().line)],
            );
        }
    }
}
