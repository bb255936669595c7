//! Finding programs and entry points, and permutations.

use shader_build::{Stage, Target};
use shader_compile::{BufferLayout, CrateTypes, Settings};
use shader_runtime::Variant;
use test_build::{Scratch, assert_has, compute};

const PIXEL: &str = "float4 main() : SV_Target { return 1; }";

#[test]
fn programs_are_found_and_named_by_their_paths() {
    let scratch = Scratch::new(&[
        ("shaders/a/blur_ps.hlsl", PIXEL),
        ("shaders/b/blur_ps.hlsl", PIXEL),
        ("shaders/type/3d.frag", PIXEL),
        ("shaders/old/broken.hlsl", "not HLSL {"),
        ("shaders/only_a_header.hlsl", "#ifndef WANTED\n#error include me\n#endif"),
        ("shaders/user.hlsl", &compute("#define WANTED\n#include \"only_a_header.hlsl\"", "1")),
        ("shaders/glsl.frag", "#version 450\nvoid main() {}"),
        ("more/x_ps.hlsl", PIXEL),
        ("anywhere/odd.txt", "float4 shade() : SV_Target { return 1; }"),
        (
            "shaders/shaders.toml",
            "exclude = [\"old\"]\nfolders = [\"more\"]\n[programs.odd]\nfile = \"anywhere/odd.txt\"\nentries.shade = \"pixel\"",
        ),
    ]);
    let package = scratch.package();
    let names: Vec<_> = package.programs().iter().map(|program| program.name.as_str()).collect();
    assert_eq!(names, ["a/blur_ps", "b/blur_ps", "more/x_ps", "odd", "type/3d.frag", "user"]);
    assert_has(
        &scratch.read("out/shaders/programs.rs"),
        &["pub mod r#type", "pub const _3D_FRAG", "super::package"],
    );
}

#[test]
fn an_entry_point_of_unknown_stage_is_reported() {
    assert_has(
        &Scratch::new(&[("shaders/sky.hlsl", PIXEL)]).errors(),
        &["`main` looks like an entry point, but nothing gives its stage", "shaders/sky.hlsl:1:8"],
    );
}

#[test]
fn bad_settings_point_at_their_line() {
    assert_has(
        &Scratch::new(&[("shaders/shaders.toml", "\u{feff}\r\ntarget = 1")]).errors(),
        &["unknown field `target`", "shaders.toml:2:1"],
    );
    for (settings, message, place) in [
        ("targets = \"spirv\"", "expected a list in `[]`, not this string", ":1:11"),
        ("targets = [\"spirv\", \"metal\"]", "`metal` is not one of spirv, dxil", ":1:21"),
        ("shader_model = 6.6", "expected a string in quotes, not this float", ":1:16"),
        ("optimize = 1", "expected `true` or `false`, not this integer", ":1:12"),
        ("max_root_bytes = -1", "-1 is out of range", ":1:18"),
        ("layout = \"std430\"", "`std430` is not one of dx, scalar, gl, relaxed", ":1:10"),
        ("defines.SCALE = 0.5", "in quotes", ":1:17"),
        ("shifts = 0", "expected a table", ":1:10"),
        ("[programs.a]\nentry = 1", "unknown field `entry`, expected one of `file`, `entries`", ":2:1"),
        ("flags = []\nflags = []", "duplicate key", ":2:1"),
    ] {
        let errors = Scratch::new(&[("shaders/shaders.toml", settings)]).errors();
        assert_has(&errors, &[message, &format!("shaders.toml{place}")]);
    }
}

#[test]
fn each_kind_of_setting_is_read() {
    let text = "layout = 'gl'\nmax_variants = 1_000\ndebug_info = true\nshifts.t = 0x10\n\
                defines = { A = -2, B = true, C = 'x' }\n\
                [[crates]]\npath = '../scene'\nfeatures = ['more']\n[programs.a]\ntargets = ['dxil']";
    let mut expected =
        Settings { layout: BufferLayout::Gl, max_variants: 1000, debug_info: true, ..Default::default() };
    expected.shifts.t = 16;
    expected.defines =
        [("A", "-2"), ("B", "1"), ("C", "x")].map(|(name, text)| (name.into(), text.into())).into();
    expected.crates.push(CrateTypes { path: "../scene".into(), features: Some(vec!["more".into()]) });
    expected.program("a").targets = Some(vec![Target::Dxil]);
    assert_eq!(Settings::load(&Scratch::new(&[("shaders.toml", text)]).path("")), Ok(expected));
}

#[test]
fn code_that_tests_its_stage_is_preprocessed_for_each() {
    let source = "#if __SHADER_TARGET_STAGE == __SHADER_STAGE_PIXEL\nfloat4 PS_main() : SV_Target { return 1; }\n\
                  #elif __SHADER_TARGET_STAGE == __SHADER_STAGE_VERTEX\nfloat4 VS_main() : SV_Position { return 1; }\n#else\n#error wrong stage\n#endif";
    let package = Scratch::new(&[("shaders/a.hlsl", source)]).package();
    assert_eq!(
        package.all_shaders().map(|(_, shader)| shader.stage).collect::<Vec<_>>(),
        [Stage::Vertex, Stage::Pixel]
    );
}

#[test]
fn a_dimension_compiles_only_the_entry_points_it_names() {
    let source = "#pragma permutation SKIN bool for VS_main\n#pragma permutation LIGHTS 0..4 for PS_main\n// #pragma permutation OFF bool
        #pragma exclude SKIN=0 LIGHTS=0\n#pragma exclude LIGHTS!=1 on dxil
        float4 VS_main() : SV_Position { return SKIN; }\nfloat4 PS_main() : SV_Target { return LIGHTS; }";
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", source),
        ("shaders/shaders.toml", "targets = [\"spirv\", \"dxil\"]"),
    ]);
    assert_eq!(scratch.work().1, (2 + 4) + (2 + 1));
    let package = scratch.package();
    let variant = |skin, lights| Variant::by_name(&package, "a", &[("SKIN", skin), ("LIGHTS", lights)]);
    let code = |skin, lights, stage| {
        variant(skin, lights).unwrap().shader(Target::Spirv, stage).unwrap().bytes().to_vec()
    };
    assert_eq!(code("true", "2", Stage::Pixel), code("false", "2", Stage::Pixel));
    assert_ne!(code("true", "0", Stage::Pixel), code("true", "2", Stage::Pixel));
    assert_ne!(code("true", "2", Stage::Vertex), code("false", "2", Stage::Vertex));
    assert_eq!(
        variant("false", "0").unwrap_err().to_string(),
        "`a` excludes the variant SKIN=false LIGHTS=0"
    );
    let on_dxil = variant("true", "2").unwrap().shader(Target::Dxil, Stage::Pixel).map(drop);
    assert_eq!(on_dxil.unwrap_err().to_string(), "`a` excludes the variant SKIN=true LIGHTS=2 on dxil");
}

#[test]
fn bad_permutations_are_refused_at_once() {
    let cases = [
        (
            "#pragma permutation A 0..1000000000\n#pragma permutation B bool",
            "has 2000000000 variants, over the limit of 16384",
        ),
        ("#pragma permutation A 0..=4000000000", "has 4000000001 variants"),
        ("#pragma permutation A [-1, 4294967295]", "must all fit a `u32`, or all an `i32`"),
        ("#pragma permutation A [0x10, 2]", "`0x10` is not a decimal integer"),
        ("#pragma permutation A 3..1", "needs at least one value"),
        ("#pragma permutation A [low, LOW]", "would both be `Low` in Rust"),
        ("#pragma permutation A bool\n#pragma permutation a bool", "would both be `a` in Rust"),
        ("#pragma permutation A bool\n#pragma exclude A=0\n#pragma exclude A=1", "every variant"),
        ("#pragma permutation A boolean", "write `#pragma permutation NAME`"),
        ("#pragma permutation A enum Missing", "`Missing` is not a shared enum"),
        ("#pragma permutation A bool\n#pragma exclude A=2", "`2` is not a value of `A`"),
        ("#pragma permutation A bool for PS_typo", "`PS_typo` is named as an entry point"),
    ];
    for (pragmas, message) in cases {
        assert_has(&Scratch::new(&[("shaders/a.hlsl", &compute(pragmas, "1"))]).errors(), &[message]);
    }
}

#[test]
fn settings_apply_to_the_build_or_to_one_program() {
    let settings = "defines.A = \"1\"\n[programs.b]\ndefines.A = \"2\"\nshader_model = \"6.2\"\ninclude = [\"extra\"]\nflags = [\"-enable-16bit-types\"]";
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute("#if A != 1 || __SHADER_TARGET_MINOR != 6\n#error a\n#endif", "1")),
        ("shaders/b.hlsl", &compute("#include <check.hlsli>", "1")),
        (
            "extra/check.hlsli",
            "#if A != 2 || __SHADER_TARGET_MINOR != 2 || !__HLSL_ENABLE_16_BIT\n#error b\n#endif",
        ),
        ("shaders/shaders.toml", settings),
    ]);
    assert_eq!(scratch.package().programs().len(), 2);
    assert_has(
        &scratch.helper().define("A", "1\n#error").run().unwrap_err().to_string(),
        &["a define is a name and one line"],
    );
}
