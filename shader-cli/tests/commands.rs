//! Each command of `cargo shader`, on a bare folder of HLSL.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, path::Path};

use serde_json::Value;
use tempfile::TempDir;

const SCALE: &str = "
struct Sparse { float first; float4 color; float last; };
cbuffer Settings : register(b0) { Sparse sparse; };
RWStructuredBuffer<float4> output : register(u0);
[numthreads(8, 1, 1)] void CS_main(uint id : SV_DispatchThreadID) { output[id] = sparse.color * sparse.last; }
";

struct Folder(TempDir);

impl Folder {
    fn new(source: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.0.path().join("my hlsl")).unwrap();
        folder.write("my hlsl/scale.hlsl", source);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-shader"));
        command.arg("shader").args(words.split(' ')).current_dir(self.0.path().join("my hlsl"));
        command.env("SHADER_CACHE_DIR", self.0.path().join("cache"));
        command
    }

    #[track_caller]
    fn output(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{words} --json"))).unwrap()
    }

    #[track_caller]
    fn error(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn build_caches_forces_and_writes_a_package() {
    let folder = Folder::new(SCALE);
    let compiled = |words| folder.json(words)["compiled"].as_u64().unwrap();
    assert_eq!([compiled("build"), compiled("build"), compiled("build --force")], [1, 0, 1]);
    assert_eq!(compiled("build --target spirv,dxil --out ../all.pkg"), 1);
    assert_eq!(
        shader_runtime::Package::from_bytes(&folder.read("all.pkg")).unwrap().all_shaders().count(),
        2
    );
}

#[test]
fn another_dxc_or_flag_compiles_again() {
    let folder = Folder::new(SCALE);
    let library = fs::read(folder.json("doctor")["dxc"].as_str().unwrap()).unwrap();
    let copy = folder.0.path().join(shader_compile::dxc::LIBRARY_NAME);
    let compiled_with = |extra: &[u8]| {
        fs::write(&copy, [&library, extra].concat()).unwrap();
        let output = folder.command("build --json").env("SHADER_DXC", &copy).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["compiled"].as_u64().unwrap()
    };
    assert_eq!([compiled_with(b""), compiled_with(b""), compiled_with(b"newer")], [1, 0, 1]);
    folder.write("my hlsl/shaders.toml", "flags = [\"-O1\"]");
    assert_eq!(compiled_with(b""), 1);
}

#[test]
fn killed_and_concurrent_builds_leave_a_sound_cache_and_no_process() {
    let source = format!("#pragma permutation N 0..40\n{}", SCALE.replace("sparse.last", "N"));
    let (folder, clean) = (Folder::new(&source), Folder::new(&source));
    for milliseconds in [20, 70, 120] {
        let mut child = folder.command("build").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        child.kill().unwrap();
        // Workers hold this pipe too, so it ends only when they are gone.
        assert_eq!(child.wait_with_output().unwrap().stderr, b"");
    }
    clean.output("build --out ../0.pkg");
    std::thread::scope(|scope| {
        for name in ["1.pkg", "2.pkg", "3.pkg"] {
            let (folder, clean) = (&folder, &clean);
            scope.spawn(move || {
                folder.output(&format!("build --out ../{name}"));
                assert!(folder.read(name) == clean.read("0.pkg"));
            });
        }
    });
}

#[test]
fn watching_builds_again_after_a_save() {
    let folder = Folder::new(SCALE);
    let mut child = folder.command("build --watch").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let first = lines.next();
    folder.write("my hlsl/second.hlsl", &SCALE.replace('8', "4"));
    let second = lines.next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_has(&first.unwrap().unwrap(), &["1 programs"]);
    assert_has(&second.unwrap().unwrap(), &["2 programs", "compiled 1"]);
}

#[test]
fn errors_go_to_stderr_with_their_place() {
    let folder = Folder::new(&SCALE.replace("sparse.last", "missing"));
    assert_has(&folder.error("build"), &["error: use of undeclared identifier 'missing'", "scale.hlsl:5:"]);
    assert_has(&folder.error("build nowhere"), &["nowhere is not a folder"]);
    assert_has(&folder.error("build --target metal"), &["spirv, dxil, msl, glsl, essl, wgsl"]);
}

#[test]
fn reflect_layout_and_commands_describe_the_shader() {
    let folder = Folder::new(SCALE);
    let reflected = &folder.json("reflect")[0];
    assert_eq!((&reflected["group_size"][0], &reflected["bindings"][1]["slot"]), (&8.into(), &400.into()));
    assert_has(&folder.output("layout Sparse"), &["color", "padding"]);
    assert_has(&folder.error("layout Absent"), &["Absent"]);
    assert_has(&folder.output("commands"), &["dxc ", "-T cs_6_6 -E CS_main", "-spirv", "scale.hlsl"]);
}

#[test]
fn stats_are_stable_and_check_fails_on_a_regression() {
    let folder = Folder::new(SCALE);
    let before = folder.output("stats --target spirv,dxil");
    folder.write("stats.txt", &before.replace('\n', "\r\n"));
    assert_eq!(folder.output("stats --target spirv,dxil --check ../stats.txt"), before);
    folder.write("my hlsl/scale.hlsl", &SCALE.replace("sparse.last", "sin(sparse.last + id)"));
    assert_has(&folder.error("stats --check ../stats.txt"), &["scale CS_main spirv: instructions rose"]);
}

#[test]
fn doctor_names_the_compiler_or_says_what_to_run() {
    let folder = Folder::new(SCALE);
    assert!(Path::new(folder.json("doctor")["dxc"].as_str().unwrap()).exists());
    let output = folder.command("build").env("SHADER_DXC", "absent").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["SHADER_DXC", "absent"]);
}

#[cfg(all(feature = "glsl", feature = "msl", feature = "wgsl"))]
mod translated {
    use super::*;

    #[test]
    fn dump_writes_every_target() {
        let folder = Folder::new(SCALE);
        folder.output("dump --target spirv,dxil,msl,glsl,essl,wgsl --out ../out");
        for (extension, start) in [
            ("spv", "\x03\x02#\x07"),
            ("dxil", "DXBC"),
            ("metal", "// language: metal2.3"),
            ("glsl", "#version 430"),
            ("essl", "#version 310 es"),
            ("wgsl", "struct "),
        ] {
            assert!(
                folder.read(&format!("out/scale.CS_main.{extension}")).starts_with(start.as_bytes()),
                "{extension}"
            );
        }
    }

    #[test]
    fn what_a_target_lacks_is_an_error_until_the_program_leaves_it_out() {
        let folder = Folder::new(SCALE);
        folder.write(
            "my hlsl/bindless.hlsl",
            "#include \"shader/samplers.hlsli\"\nTexture2D image;\n\
             float4 PS_main() : SV_Target { return image.Sample(SamplerLinearWrap(), 0); }",
        );
        assert_has(&folder.error("build --target glsl"), &["to glsl", "bindless heap", "bindless.hlsl:3"]);
        folder.write("my hlsl/shaders.toml", "[programs.bindless]\ntargets = [\"spirv\"]");
        assert_eq!(folder.json("build --target spirv,glsl")["shaders"], 3);
    }

    #[test]
    fn a_layout_that_the_target_would_change_is_an_error() {
        let folder = Folder::new(
            "#include \"shader/core.hlsli\"\nstruct Root { float weights[4]; };\nDECLARE_ROOT_CONSTANTS(Root);\n\
             float4 PS_main() : SV_Target { return RootConstants.weights[1]; }",
        );
        assert_has(&folder.error("build --target glsl"), &["weights` are 4 bytes apart, but would be 16"]);
    }

    #[test]
    fn a_texture_that_is_only_written_is_declared_so() {
        let source =
            "RWTexture2D<float4> image; [numthreads(1, 1, 1)] void CS_main() { image[int2(0, 0)] = 1; }";
        let folder = Folder::new(source);
        folder.output("dump --target essl --out ..");
        assert_has(&String::from_utf8_lossy(&folder.read("scale.CS_main.essl")), &["writeonly"]);
        folder.write("my hlsl/scale.hlsl", &source.replace(" = 1", " += 1"));
        assert_has(&folder.error("build --target essl"), &["`image` is both read and written"]);
    }
}
