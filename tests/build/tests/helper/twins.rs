//! The third witness: hand-written HLSL against Rust.

use shader_build::Target;
use test_build::{Scratch, assert_has, compute};

const LIGHT: &str = "#[shader_struct] struct Light { direction: Vec3, range: f32, ids: [u32; 4] }";

fn project(rust: &str, hlsl: &str, value: &str) -> Scratch {
    Scratch::new(&[("src/lib.rs", rust), ("shaders/a.hlsl", &compute(hlsl, value))])
}

/// The errors on each target, which must be the same.
#[track_caller]
fn errors(scratch: &Scratch) -> String {
    let [spirv, dxil] = [Target::Spirv, Target::Dxil].map(|target| {
        scratch.helper().targets([target]).run().err().map(|errors| errors.to_string()).unwrap_or_default()
    });
    assert_eq!(spirv, dxil.replace("for dxil", "for spirv"));
    spirv
}

#[test]
fn a_moved_field_names_the_shader_the_field_and_both_offsets() {
    let scratch = project(
        LIGHT,
        "struct Light {\n    float range;\n    float3 direction;\n    uint4 ids;\n};\nConstantBuffer<Light> light;",
        "light.range",
    );
    let expected = "\
error: shaders/a.hlsl: `Light` differs from the Rust struct `Light`: `range` is at byte 0 in HLSL but 12 in Rust
 --> shaders/a.hlsl:2:11
  |
2 |     float range;
  |           ^^^^^
  = note: in the constant buffer `light`, for spirv
  = note: make the two agree, or replace the HLSL struct with `#include \"generated/Light.hlsli\"`";
    assert!(errors(&scratch).starts_with(expected), "{}", errors(&scratch));
}

#[test]
fn each_kind_of_difference_is_found() {
    let cases = [
        (
            "float3 direction; uint range; uint4 ids;",
            "HLSL has `range` (u32) at byte 12, where Rust has `range` (f32)",
        ),
        ("float3 direction; float range; uint3 ids;", "Rust has `ids` at byte 28, where HLSL has no member"),
        (
            "float3 direction; float range; uint4 ids; float more;",
            "HLSL has `more` at byte 32, where Rust has no field",
        ),
        ("float3 direction; float range; uint ids[4];", "Rust has `ids` (u32) at byte 20"),
    ];
    for (members, message) in cases {
        assert_has(
            &errors(&project(
                LIGHT,
                &format!("struct Light {{ {members} }}; ConstantBuffer<Light> l;"),
                "l.range",
            )),
            &[message],
        );
    }
}

#[test]
fn the_same_scalars_may_be_grouped_differently() {
    assert_eq!(
        errors(&project(
            LIGHT,
            "struct Light { float x, y, z, range; uint a, b, c, d; }; StructuredBuffer<Light> l;",
            "l[0].x"
        )),
        ""
    );
}

#[test]
fn a_stride_must_match() {
    let scratch = project(
        "#[shader_struct] struct P { p: Vec3 }",
        "struct P { float3 p; }; StructuredBuffer<P> b;",
        "b[1].p.x",
    );
    assert_has(&errors(&scratch), &["elements are 12 bytes apart in HLSL but 16 in Rust"]);
}

#[test]
fn a_struct_read_by_load_is_checked() {
    let scratch = project(
        LIGHT,
        "struct Light { float3 direction; uint4 ids; float range; }; ByteAddressBuffer b;",
        "b.Load<Light>(0).range",
    );
    assert_has(&errors(&scratch), &["`ids` is at byte 12 in HLSL but 16 in Rust", "in `Load<Light>`"]);
}

#[test]
fn blocks_and_variables_can_be_paired_and_the_rest_listed() {
    let hlsl = "cbuffer Sun { float3 direction; float range; uint4 ids; } struct Other { float3 direction; int range; uint4 ids; };
        cbuffer Both { float4 first; Other second; }";
    let scratch = project(LIGHT, hlsl, "range + second.range");
    let built = scratch
        .helper()
        .pair("a", "Sun", "Light")
        .settings(|settings| settings.report_uncovered = true)
        .run()
        .unwrap();
    assert_eq!(
        built.warnings.to_string(),
        "warning: shaders/a.hlsl: no Rust type covers the constant buffer `Both`"
    );
    let failure = |name, ty| scratch.helper().pair("a", name, ty).run().unwrap_err().to_string();
    assert_has(&failure("second", "Light"), &["HLSL has `range` (i32) at byte 12"]);
    assert_has(&failure("Moon", "Light"), &["no entry point uses a block or variable of that name"]);
    assert_has(&failure("Sun", "Lamp"), &["no shared struct has that name"]);
}

#[test]
fn one_stage_may_see_only_the_end_of_the_push_constants() {
    let hlsl = "struct Tail { [[vk::offset(12)]] float range; [[vk::offset(16)]] uint4 ids; }; [[vk::push_constant]] Tail tail;";
    assert!(project(LIGHT, hlsl, "tail.range").helper().pair("a", "tail", "Light").run().is_ok());
}

#[test]
fn a_tight_struct_fails_wherever_its_bytes_would_differ() {
    let rust = "#[shader_struct(tight)] struct Pair { a: Vec3, b: Vec3 }";
    let with = |declaration: &str, value| {
        project(rust, &format!("#include \"generated/Pair.hlsli\"\n{declaration}"), value)
    };
    assert_eq!(errors(&with("StructuredBuffer<Pair> p;", "p[0].b.x")), "");
    assert_has(
        &errors(&with("ConstantBuffer<Pair> p;", "p.b.x")),
        &["`b` is at byte 16 in HLSL but 12 in Rust", "remove `tight` from `Pair`"],
    );
    let root = with("DECLARE_ROOT_CONSTANTS(Pair);", "RootConstants.b.x");
    assert_has(
        &root.helper().targets([Target::Dxil]).run().unwrap_err().to_string(),
        &["in the root constants, for dxil"],
    );
}

#[test]
fn a_table_must_be_packed_and_must_fit() {
    let rust = "#[shader_struct(table)] struct Big { values: [f32; 33] }";
    let with = |declaration: &str, value| {
        project(rust, &format!("#include \"generated/Big.hlsli\"\n{declaration}"), value)
    };
    let root = with("DECLARE_ROOT_CONSTANTS(BigData);", "CreateBig(RootConstants).values[32]");
    assert_has(
        &errors(&root),
        &["the table `Big` takes 132 bytes, but root constants are limited to 128", "DECLARE_ROOT_CBV"],
    );
    assert!(root.helper().settings(|settings| settings.max_root_bytes = 256).run().is_ok());
    assert_has(
        &errors(&with("ConstantBuffer<Big> big;", "big.values[0]")),
        &["holds the table `Big` unpacked: store `BigData`"],
    );
}
