//! A crate in a temporary folder, for the helper or Cargo to build.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use shader_build::{Build, Built};
use shader_runtime::Package;

pub struct Scratch {
    folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Self {
        // Spaces and other scripts in paths must work everywhere.
        let scratch = Self { folder: tempfile::Builder::new().prefix("tèst 着色 ").tempdir().unwrap() };
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Replaces text, and keeps the file's modification time, so that only contents can reveal the edit.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let (text, modified) = (self.read(name), fs::metadata(self.path(name)).unwrap().modified().unwrap());
        assert!(text.contains(from));
        self.write(name, text.replace(from, to));
        fs::File::options().write(true).open(self.path(name)).unwrap().set_modified(modified).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn helper(&self) -> Build {
        Build::at(self.folder.path(), self.path("out"))
    }

    #[track_caller]
    pub fn build(&self) -> Built {
        self.helper().run().unwrap()
    }

    /// Builds, and gives how many jobs went to DXC and how many of them it compiled.
    #[track_caller]
    pub fn work(&self) -> (usize, usize) {
        let statistics = self.build().statistics;
        (statistics.preprocessed, statistics.compiled)
    }

    #[track_caller]
    pub fn package(&self) -> Package {
        Package::load(self.build().package_path).unwrap()
    }

    #[track_caller]
    pub fn errors(&self) -> String {
        self.helper().run().expect_err("the build should fail").to_string()
    }

    pub fn header(&self, name: &str) -> String {
        self.read(&format!("out/shaders/include/generated/{name}.hlsli"))
    }

    /// Cargo, in this folder. All scratch crates share one target folder, so dependencies are built once.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command
            .current_dir(self.folder.path())
            .args(arguments)
            .env("CARGO_TARGET_DIR", workspace().join("target/scratch"));
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_TERM_COLOR", "never");
        command
    }

    /// Adds a manifest that depends on this checkout, and the plain build script unless there is one.
    pub fn with_manifest(self, name: &str, runtime_options: &str, rest: &str) -> Self {
        let [runtime, build] = ["shader-runtime", "shader-build"].map(|folder| workspace().join(folder));
        let package = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n[build-dependencies]\nshader-build.path = {build:?}\n"
        );
        self.write("Cargo.toml", format!("{package}[dependencies]\nshader-runtime = {{ path = {runtime:?}, {runtime_options} }}\n{rest}"));
        fs::copy(workspace().join("Cargo.lock"), self.path("Cargo.lock")).unwrap();
        if !self.path("build.rs").exists() {
            self.write("build.rs", "fn main() { shader_build::Build::new().compile(); }");
        }
        self
    }
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// What a command printed, on both streams. It must succeed or fail as expected.
#[track_caller]
pub fn output_of(command: &mut Command, should_succeed: bool) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.success(), should_succeed, "{command:?}\n{text}");
    text
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from:\n{text}"));
}

/// A compute shader that stores `value`, after `prelude`.
pub fn compute(prelude: &str, value: &str) -> String {
    format!(
        "{prelude}\nRWStructuredBuffer<float> result;\n[numthreads(1, 1, 1)] void CS_main() {{ result[0] = {value}; }}\n"
    )
}
