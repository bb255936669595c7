//! Crates outside the checkout, built by Cargo.

use std::fs;
use std::process::Command;

use test_build::{Scratch, assert_has, compute, output_of, workspace};

const PUBLISHED: [&str; 9] =
    ["wire", "layout", "macros", "package", "library", "compile", "build", "runtime", "cli"];
const MINIMAL: &str = "default-features = false";

/// The README's quick start: each code block that starts with a comment naming its file.
fn quick_start(name: &str, source_of: impl Fn(&str) -> String, patches: &str) -> Scratch {
    let (readme, scratch) = (fs::read_to_string(workspace().join("README.md")).unwrap(), Scratch::new(&[]));
    for block in readme.split("```").skip(1).step_by(2) {
        let Some(file) =
            block.lines().nth(1).and_then(|line| line.strip_prefix("// ").or(line.strip_prefix("# ")))
        else {
            continue;
        };
        scratch.write(file, block.split_once('\n').unwrap().1);
    }
    let dependencies =
        ["shader-runtime", "shader-build"].iter().fold(scratch.read("Cargo.toml"), |text, name| {
            text.replace(&format!("{name} = \"0.1\""), &format!("{name} = {}", source_of(name)))
        });
    scratch.write(
        "Cargo.toml",
        format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n{dependencies}{patches}"),
    );
    fs::copy(workspace().join("Cargo.lock"), scratch.path("Cargo.lock")).unwrap();
    scratch
}

#[track_caller]
fn run_quick_start(scratch: &Scratch) {
    assert_eq!(
        output_of(&mut scratch.cargo(&["run", "--quiet"]), true),
        "[Vec4(2.0, 1.0, 0.5, 1.0), Vec4(4.0, 2.0, 1.0, 1.0)]\n"
    );
}

#[test]
fn the_quick_start_runs_from_packaged_crates() {
    let packaged = Scratch::new(&[]);
    let mut package = packaged.cargo(&[
        "package",
        "--workspace",
        "--no-verify",
        "--allow-dirty",
        "--exclude=test-*",
        "--exclude=xtask",
        "--exclude=examples",
        "--exclude=benches",
    ]);
    output_of(package.current_dir(workspace()).env("CARGO_TARGET_DIR", packaged.path("")), true);
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in PUBLISHED.map(|name| format!("shader-{name}")) {
        output_of(
            Command::new("tar")
                .current_dir(packaged.path(""))
                .args(["-xmf", &format!("package/{name}-0.1.0.crate")]),
            true,
        );
        patches.extend(
            (name != "shader-cli")
                .then(|| format!("{name}.path = {:?}\n", packaged.path(&format!("{name}-0.1.0")))),
        );
    }
    run_quick_start(&quick_start("from-packages", |_| "\"0.1\"".into(), &patches));
}

#[test]
fn the_quick_start_runs_from_a_git_url() {
    // A repository of the working tree, so that uncommitted changes are tested too.
    let repository = tempfile::tempdir().unwrap();
    let git = |arguments: &[&str]| {
        output_of(
            Command::new("git")
                .current_dir(repository.path())
                .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
                .args(arguments),
            true,
        )
    };
    let tree = format!("--work-tree={}", workspace().display());
    git(&["init"]);
    git(&[&tree, "add", "--all"]);
    git(&[&tree, "commit", "--no-gpg-sign", "--message=test"]);
    run_quick_start(&quick_start(
        "from-git",
        |_| format!("{{ git = \"file://{}\" }}", repository.path().display()),
        "",
    ));
}

#[test]
fn the_build_script_runs_once_and_only_when_something_changed() {
    let script = "fn main() { std::io::Write::write_all(&mut std::fs::File::options().append(true).create(true).open(\"runs\").unwrap(), b\"x\").unwrap();
        shader_build::Build::new().compile(); }";
    let main = "#![deny(warnings)] #![forbid(unsafe_code)] use shader_runtime::{Stage, Target, prelude::*};
        mod private { #[shader_runtime::shader_struct] pub struct Root { pub x: [f32; 3] } }
        mod shaders { shader_runtime::include_shaders!(); }
        fn main() {
            let shader = shaders::A.shader(Target::Spirv, Stage::Compute).unwrap();
            println!(\"{} {:x} {}\", shader.entry, shader.words()[0], shaders::a::ROOT == private::Root::FINGERPRINT);
        }";
    let shader = compute(
        "#include \"generated/Root.hlsli\"\n#include \"../outside.hlsli\"\nDECLARE_ROOT_CONSTANTS(Root);",
        "VALUE",
    );
    let files = [
        ("build.rs", script),
        ("src/main.rs", main),
        ("shaders/a.hlsl", &shader),
        ("outside.hlsli", "#define VALUE 1"),
    ];
    let scratch = Scratch::new(&files).with_manifest("runs-once", MINIMAL, "");
    let run = || output_of(&mut scratch.cargo(&["run", "--quiet"]), true);
    assert_eq!(
        (run(), run(), scratch.read("runs")),
        ("CS_main 7230203 true\n".into(), "CS_main 7230203 true\n".into(), "x".into())
    );
    assert!(workspace().join("target/scratch/shaders/include/runs-once/generated/Root.hlsli").exists());
    assert!(!output_of(&mut scratch.cargo(&["tree", "--edges=normal"]), true).contains(" ash "));
    scratch.write("outside.hlsli", "#define VALUE 2");
    run();
    assert_eq!(scratch.read("runs"), "xx");
}

#[test]
fn an_include_folder_that_appears_later_is_noticed() {
    let main = "mod shaders { shader_runtime::include_shaders!(); }
        fn main() { print!(\"{}\", shaders::package().all_shaders().next().unwrap().1.reflection.group_size[0]); }";
    let scratch = Scratch::new(&[
        ("src/main.rs", main),
        ("shaders/a.hlsl", "#include <size.hlsli>\n[numthreads(SIZE, 1, 1)] void CS_main() {}\n#pragma permutation N [1, 4294967295]"),
        ("shaders/size.hlsli", "#define SIZE 1"),
        ("shaders/shaders.toml", "include = [\"override\"]"),
    ])
    .with_manifest("late-include", MINIMAL, "");
    let run = || output_of(&mut scratch.cargo(&["run", "--quiet"]), true);
    assert_eq!(run(), "1");
    assert_has(&scratch.build().warnings.to_string(), &["override doesn't exist"]);
    scratch.write("override/size.hlsli", "#define SIZE 2");
    assert_eq!(run(), "2");
}

#[test]
fn each_failure_is_reported_once_by_whoever_knows_best() {
    let prelude = "use shader_runtime::prelude::*; mod shaders { shader_runtime::include_shaders!(); }\n";
    let scratch = Scratch::new(&[("shaders/a.hlsl", &compute("#include \"generated/A.hlsli\"", "1"))])
        .with_manifest("failures", MINIMAL, "");
    let check = |source: &str| {
        scratch.write("src/lib.rs", format!("{prelude}{source}"));
        output_of(&mut scratch.cargo(&["check", "--quiet"]), false)
    };
    assert_eq!(check("#[shader_struct] struct A { x: bool }").matches("use `Bool32`").count(), 1);
    let syntax = check("#[shader_struct] struct A { x: f32 y: f32 }");
    assert!(syntax.contains("expected `,`") && !syntax.contains("custom build command"), "{syntax}");

    // The helper cannot see inside the macro, and takes the other `N`.
    let misread = "macro_rules! n { () => { const N: usize = 3; } } n!(); mod other { const N: usize = 2; }
        #[shader_struct] struct A { x: [[f32; 4]; N] }";
    assert_has(&check(misread), &["shader-build read `A` differently from rustc"]);

    // A plain array under glam's name has the same bytes, though not its alignment.
    let alias = "type Mat4 = [[f32; 4]; 4]; const N: usize = 2; #[shader_struct] struct A { x: f32, bones: [Mat4; N] }";
    scratch.write("src/lib.rs", format!("{prelude}{alias}"));
    output_of(&mut scratch.cargo(&["check", "--quiet"]), true);
}

#[test]
fn without_dxc_a_crate_documents_but_does_not_build() {
    let library = "pub mod shaders { shader_runtime::include_shaders!(); }\npub use shaders::{A, a::Key};";
    let scratch = Scratch::new(&[
        ("src/lib.rs", library),
        ("shaders/a.hlsl", &compute("#pragma permutation FAST bool", "1")),
    ])
    .with_manifest("no-dxc", MINIMAL, "");
    let without_dxc = |arguments: &[&str]| {
        let mut command = scratch.cargo(arguments);
        command.env("SHADER_DXC", scratch.path("nowhere"));
        command
    };
    assert_has(&output_of(&mut without_dxc(&["build"]), false), &["SHADER_DXC is"]);
    output_of(without_dxc(&["doc", "--no-deps"]).env("DOCS_RS", "1"), true);
}

#[test]
fn types_come_from_another_crate_and_are_checked_against_it() {
    let shared = "mod hidden { #[shader_runtime::shader_struct] pub struct Shared { pub x: f32, #[cfg(feature = \"more\")] pub y: f32 } } pub use hidden::*;";
    let manifest = format!(
        "[package]\nname = \"common-types\"\nedition = \"2024\"\n[features]\nmore = []\n[dependencies]\nshader-runtime = {{ path = {:?}, {MINIMAL} }}",
        workspace().join("shader-runtime")
    );
    let files = [
        ("common/Cargo.toml", manifest.as_str()),
        ("common/src/lib.rs", shared),
        ("src/lib.rs", "pub mod shaders { shader_runtime::include_shaders!(); }"),
        (
            "shaders/a.hlsl",
            &compute("#include \"generated/Shared.hlsli\"\nByteAddressBuffer b;", "b.Load<Shared>(0).x"),
        ),
        ("shaders/shaders.toml", "[[crates]]\npath = \"common\"\n"),
    ];
    let scratch = Scratch::new(&files).with_manifest(
        "dependent",
        MINIMAL,
        "common-types = { path = \"common\", features = [\"more\"] }",
    );
    output_of(&mut scratch.cargo(&["check"]), true);
    scratch.write("shaders/shaders.toml", "[[crates]]\npath = \"common\"\nfeatures = []");
    assert_has(
        &output_of(&mut scratch.cargo(&["check"]), false),
        &["shader-build read `Shared` differently from rustc"],
    );
}

#[test]
fn scalar_math_changes_no_layout() {
    let main = "use shader_runtime::{glam::*, prelude::*};
        #[shader_struct] struct A { x: f32, v: Vec4, m: Mat2, t: Affine3A, a: Vec3A }
        #[shader_struct(tight)] struct B { x: f32, q: Quat, y: f32 }
        fn main() { println!(\"{} {} {}\", align_of::<Vec4>(), size_of::<A>(), size_of::<B>()); }";
    let glam = "glam = { version = \"0.34\", default-features = false, features = [\"scalar-math\"] }";
    let scratch = Scratch::new(&[("src/main.rs", main)]).with_manifest(
        "scalar-math",
        "default-features = false, features = [\"glam\"]",
        glam,
    );
    assert_eq!(output_of(&mut scratch.cargo(&["run", "--quiet"]), true), "4 128 48\n");
}
