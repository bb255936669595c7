//! What each edit recompiles, and that nothing stale survives.

use std::fs;

use shader_build::Build;
use shader_compile::files;
use test_build::{Scratch, compute};

fn project() -> Scratch {
    let user = |name| {
        compute(
            &format!(
                "#include \"generated/{name}.hlsli\"\n#include <common.hlsli>\nConstantBuffer<{name}> c; // Note."
            ),
            "c.x * SCALE",
        )
    };
    Scratch::new(&[
        (
            "src/lib.rs",
            "mod other;\nconst N: usize = 2;\n/// Docs.\n#[shader_struct] struct A { x: f32, y: [Vec4; N] }\n#[shader_struct] struct B { x: f32 }",
        ),
        ("src/other.rs", "const UNRELATED: u32 = 1; fn f() -> u32 { 1 }"),
        ("shaders/a.hlsl", &user("A")),
        ("shaders/b.hlsl", &user("B")),
        ("shaders/common.hlsli", "#define SCALE 2"),
        ("shaders/shaders.toml", "include = [\"first\"]"),
    ])
}

#[test]
fn only_the_users_of_an_edit_recompile() {
    let scratch = project();
    assert_eq!(scratch.work(), (2, 2));
    let edits = [
        ("src/other.rs", "1 }", "2 }", (0, 0)),
        ("src/other.rs", "= 1;", "= 2; #[shader_struct] struct Unused { x: f32 }", (0, 0)),
        ("src/lib.rs", "mod other;", "mod other;\n\n", (0, 0)),
        ("src/lib.rs", "Docs.", "Other docs.", (1, 0)),
        ("shaders/a.hlsl", "Note.", "Longer\n\n// note.", (1, 0)),
        ("src/lib.rs", "= 2", "= 3", (1, 1)),
        ("shaders/b.hlsl", "c.x *", "c.x +", (1, 1)),
        ("shaders/common.hlsli", "2", "3", (2, 2)),
        ("shaders/common.hlsli", "3", "2", (2, 0)),
        ("shaders/shaders.toml", "]", "]\nflags = [\"-O1\"]", (2, 2)),
    ];
    for (file, from, to, work) in edits {
        scratch.edit(file, from, to);
        assert_eq!((scratch.work(), scratch.work()), (work, (0, 0)), "{file}: {from} to {to}");
    }
}

#[test]
fn after_each_edit_a_rebuild_equals_a_first_build() {
    let scratch = project();
    let types = "const M: usize = N + 1;\ntype Row = [f32; M];\n#[shader_enum] enum Mode { Off, On }\n\
        #[shader_struct] struct Inner { row: Row, mode: Enum<Mode>, next: DeviceAddress<Outer> }\n\
        #[shader_struct] struct Outer { inner: Inner, head: MaterialHead, last: f32 }\n\
        #[shader_struct(table)] struct Root { outer: Outer, mode: Mode }\n// End.";
    scratch.write("src/other.rs", types);
    let modal =
        "#pragma permutation MODE enum Mode\n#include \"generated/Outer.hlsli\"\nConstantBuffer<Outer> c;";
    scratch.write("shaders/c.hlsl", compute(modal, "c.last * MODE"));
    scratch.write(
        "shaders/d.hlsl",
        compute("#include \"part.hlsl\"\n#pragma message(\"seen\")\nint x() { return 1.5; }", "x()"),
    );
    scratch.write("shaders/part.hlsl", "#ifndef __SHADER_TARGET_MAJOR\n#error\n#endif\n// Part.");
    let edits = [
        ("src/lib.rs", "= 2", "= 5"),
        ("src/other.rs", "[f32; M]", "[u32; M]"),
        ("src/other.rs", "Off, On", "Off, On, Auto = 9"),
        ("src/other.rs", "last: f32", "first: Vec3, last: f32"),
        ("src/other.rs", "const M", "const N: usize = 1; const M"),
        ("src/other.rs", "// End.", "#[shader_struct] struct MaterialHead { z: u32 } // End."),
        ("src/other.rs", "struct MaterialHead", "struct Unused"),
        ("src/other.rs", "// End.", "#[shader_struct] struct Unused { z: u32 } // End."),
        ("src/other.rs", "#[shader_struct] struct Unused { z: u32 } // End.", ""),
        ("shaders/a.hlsl", "c.x *", "c.x +"),
        ("shaders/b.hlsl", "c;", "c; Texture2D<float> t; static float u = t[uint2(0, 0)];"),
        ("shaders/b.hlsl", "c.x *", "u *"),
        ("shaders/b.hlsl", "CS_main", "broken CS_main"),
        ("shaders/b.hlsl", "broken CS_main", "CS_main"),
        ("shaders/part.hlsl", "// Part.", "#ifndef PART\n#error no part\n#endif"),
        ("shaders/d.hlsl", "#include", "#define PART\n#include"),
        ("shaders/d.hlsl", "#include", "// "),
        ("shaders/d.hlsl", "// ", "#include"),
        ("shaders/common.hlsli", "2", "3"),
    ];
    let outputs = |out: &str| {
        let built =
            Build::at(scratch.path(""), scratch.path(out)).run().map_err(|errors| errors.to_string())?;
        let headers =
            files::walk(&built.include_dir).unwrap().into_iter().map(|name| built.include_dir.join(name));
        let contents =
            headers.chain([built.package_path, built.constants_path]).map(|path| fs::read(path).unwrap());
        Ok::<_, String>((contents.collect::<Vec<_>>(), built.warnings.to_string()))
    };
    assert!(outputs("out").unwrap().1.contains("d.hlsl"));
    let mut failures = Vec::new();
    for (index, (file, from, to)) in edits.into_iter().enumerate() {
        scratch.edit(file, from, to);
        let rebuilt = outputs("out");
        assert!(rebuilt == outputs(&format!("first{index}")), "{file}: {from} to {to}: {:?}", rebuilt.err());
        failures.extend(rebuilt.err().map(|_| index));
    }
    assert_eq!(failures, [7, 12, 14, 16]);
    scratch.write("shaders/added.hlsl", compute("", "1"));
    assert!(outputs("out") == outputs("with"));
    fs::remove_file(scratch.path("shaders/b.hlsl")).unwrap();
    assert!(outputs("out") == outputs("without"));
}

#[test]
fn a_shader_that_reads_the_copy_of_a_header_follows_its_changes() {
    let scratch = Scratch::new(&[
        ("src/lib.rs", "#[shader_const] const LIMIT: u32 = 2;"),
        ("shaders/a.hlsl", &compute("#include \"generated/LIMIT.hlsli\"", "LIMIT")),
    ]);
    let compiled = || scratch.helper().header_dir("shaders").run().unwrap().statistics.compiled;
    assert_eq!((compiled(), compiled()), (1, 0));
    scratch.edit("src/lib.rs", "2;", "3;");
    assert_eq!(compiled(), 1);
}

#[test]
fn a_new_header_that_shadows_an_old_one_is_noticed() {
    let scratch = project();
    scratch.build();
    scratch.write("first/common.hlsli", "#define SCALE 5");
    assert_eq!(scratch.work(), (2, 2));
}

#[test]
fn a_new_rust_twin_is_checked_without_recompiling() {
    let scratch = Scratch::new(&[
        ("src/lib.rs", ""),
        ("shaders/a.hlsl", &compute("struct T { float x; }; ConstantBuffer<T> t;", "t.x")),
    ]);
    scratch.build();
    scratch.write("src/lib.rs", "#[shader_struct] struct T { x: u32 }");
    assert!(scratch.errors().contains("differs from the Rust struct"));
}

#[test]
fn debug_information_can_be_asked_for_in_windows_spelling() {
    let scratch = project();
    let compiled = || scratch.helper().flag("/Zi").run().unwrap().statistics.compiled;
    compiled();
    scratch.edit("shaders/a.hlsl", "Note.", "A telling remark.");
    assert_eq!(compiled(), 1);
}

#[test]
fn with_debug_information_a_comment_matters() {
    let scratch = project();
    let build = || {
        scratch
            .helper()
            .debug(true)
            .targets([shader_build::Target::Spirv, shader_build::Target::Dxil])
            .run()
            .unwrap()
    };
    build();
    scratch.edit("shaders/a.hlsl", "Note.", "A telling remark.");
    let built = build();
    assert_eq!(built.statistics.compiled, 2);
    assert!(String::from_utf8_lossy(&fs::read(built.package_path).unwrap()).contains("A telling remark."));
}

#[test]
fn unchanged_outputs_are_not_rewritten_and_deleted_ones_disappear() {
    let scratch = project();
    let build = || scratch.helper().header_dir("editor").run().unwrap();
    let outputs = ["out/shaders/programs.rs", "out/shaders/shaders.pkg", "editor/generated/B.hlsli"];
    let times = || outputs.map(|name| scratch.path(name).metadata().unwrap().modified().unwrap());
    build();
    let before = times();
    scratch.edit("src/lib.rs", "Docs.", "More docs.");
    build();
    assert_eq!(times(), before);

    scratch.edit("src/lib.rs", "#[shader_struct] struct B { x: f32 }", "");
    fs::remove_file(scratch.path("shaders/b.hlsl")).unwrap();
    build();
    assert!(!scratch.path(outputs[2]).exists() && !scratch.read(outputs[0]).contains("const B"));
}

#[test]
fn another_out_dir_shares_the_cache_and_survives_its_damage() {
    let scratch = project();
    scratch.write("target/CACHEDIR.TAG", "");
    let build =
        |name: &str| Build::at(scratch.path(""), scratch.path(&format!("target/{name}/out"))).run().unwrap();
    let expected = fs::read(build("check").package_path).unwrap();
    assert_eq!(build("clippy").statistics.preprocessed, 0);

    let cache = scratch.path("target/shaders/cache");
    for (index, entry) in files::walk(&cache).unwrap().iter().enumerate() {
        let mut bytes = fs::read(cache.join(entry)).unwrap();
        if index % 2 == 0 {
            bytes.truncate(bytes.len() / 2)
        } else {
            *bytes.last_mut().unwrap() ^= 1
        }
        fs::write(cache.join(entry), bytes).unwrap();
    }
    // These race to repair it.
    let built = std::thread::scope(|scope| {
        ["a", "b", "c"].map(|name| scope.spawn(move || build(name))).map(|thread| thread.join().unwrap())
    });
    assert!(built.iter().all(|built| fs::read(&built.package_path).unwrap() == expected));
    assert_eq!(build("release").statistics.preprocessed, 0);
}

#[test]
fn the_cache_is_bounded() {
    let table = format!(
        "#pragma permutation N 0..160\nstatic const float T[] = {{ {} N }};",
        (0..600).map(|index| format!("{index}.5, ")).collect::<String>()
    );
    let scratch = Scratch::new(&[
        ("shaders/a.hlsl", &compute(&table, "T[uint(result[1])]")),
        ("shaders/shaders.toml", "max_cache_mb = 1"),
    ]);
    assert!(scratch.package().as_bytes().len() > 1 << 20);
    let cache = scratch.path("out/shaders/cache");
    let size: u64 =
        files::walk(&cache).unwrap().iter().map(|entry| cache.join(entry).metadata().unwrap().len()).sum();
    assert!((1 << 18..=1 << 20).contains(&size), "{size}");
}
