//! The builder that build scripts call.

use std::{env, path::PathBuf};

use shader_compile::{CrateTypes, Diagnostic, Diagnostics, Project, Settings, Target};

use crate::cargo;
use crate::run::{Built, Run};
use crate::rust::Configuration;

/// Compiles a crate's shaders. It starts from `shaders/shaders.toml`, if there is one. Paths are relative to
/// the crate's folder.
#[must_use = "call `compile`"]
pub struct Build {
    root: PathBuf,
    out_dir: PathBuf,
    settings: Result<Settings, Diagnostic>,
    configuration: Configuration,
    header_dir: Option<PathBuf>,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// # Panics
    /// Outside a build script.
    pub fn new() -> Self {
        let variable =
            |name| env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: call this from build.rs"));
        Self {
            configuration: cargo::configuration(),
            ..Self::at(variable("CARGO_MANIFEST_DIR"), variable("OUT_DIR"))
        }
    }

    /// A build outside Cargo, of the crate at `root`. No `cfg` is set.
    pub fn at(root: impl Into<PathBuf>, out_dir: impl Into<PathBuf>) -> Self {
        let root = root.into();
        let settings = Settings::load(&root.join(SHADER_FOLDER));
        Self {
            root,
            out_dir: out_dir.into(),
            settings,
            configuration: Configuration::default(),
            header_dir: None,
        }
    }

    /// Changes any setting.
    pub fn settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        self.settings.iter_mut().next().map(change);
        self
    }

    /// Compiles for these targets, and not just for SPIR-V.
    pub fn targets(self, targets: impl IntoIterator<Item = Target>) -> Self {
        self.settings(|settings| settings.targets = targets.into_iter().collect())
    }

    pub fn define(self, name: &str, value: impl ToString) -> Self {
        self.settings(|settings| drop(settings.defines.insert(name.into(), value.to_string())))
    }

    /// Passes one more argument to DXC.
    pub fn flag(self, flag: &str) -> Self {
        self.settings(|settings| settings.flags.push(flag.into()))
    }

    /// Looks for headers in `folder` too.
    pub fn include(self, folder: impl Into<PathBuf>) -> Self {
        self.settings(|settings| settings.include.push(folder.into()))
    }

    /// Looks for programs in `folder` too.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        self.settings(|settings| settings.folders.push(folder.into()))
    }

    /// Keeps source in the shaders and leaves them unoptimised, for graphics debuggers.
    pub fn debug(self, debug: bool) -> Self {
        self.settings(|settings| (settings.debug_info, settings.optimize) = (debug, !debug))
    }

    /// Looks for this crate's shared types in a folder or file besides `src`, such as `examples`.
    pub fn types(self, path: impl Into<PathBuf>) -> Self {
        self.settings(|settings| settings.types.push(path.into()))
    }

    /// Takes shared types from the dependency in `folder`, assuming its default features.
    pub fn types_from_crate(self, folder: impl Into<PathBuf>) -> Self {
        self.settings(|settings| settings.crates.push(CrateTypes { path: folder.into(), features: None }))
    }

    /// Checks the `cbuffer`, push-constant block or variable `name` of `program` against a shared struct.
    pub fn pair(self, program: &str, name: &str, rust_type: &str) -> Self {
        self.settings(|settings| drop(settings.program(program).pairs.insert(name.into(), rust_type.into())))
    }

    /// Says that a `cfg` holds which Cargo doesn't tell build scripts of, such as one this script sets.
    pub fn cfg(mut self, name: &str, value: Option<&str>) -> Self {
        self.configuration.options.push((name.into(), value.map(String::from)));
        self
    }

    /// Copies the headers to `folder`, and not to `target/shaders/include/<package>`.
    pub fn header_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { header_dir: Some(self.root.join(folder.into())), ..self }
    }

    /// Builds, and tells Cargo the result. On an error it prints the diagnostics and ends the process.
    pub fn compile(self) -> Built {
        match self.run() {
            Ok(built) => {
                cargo::announce(&built);
                built
            }
            Err(diagnostics) => {
                eprintln!("{diagnostics}");
                std::process::exit(1)
            }
        }
    }

    /// Builds without printing anything.
    pub fn run(self) -> Result<Built, Diagnostics> {
        if let Some(path) = [&self.root, &self.out_dir]
            .into_iter()
            .find(|path| path.to_str().is_none_or(|text| text.contains(['\n', '\r'])))
        {
            return Err(Diagnostic::error(format!("the path {path:?} is not one line of Unicode")).into());
        }
        let out_dir = self.out_dir.join("shaders");
        let target_dir = cargo::target_dir(&self.out_dir);
        let shared_dir = target_dir.as_ref().map(|target| target.join("shaders"));
        let public_dir =
            shared_dir.as_ref().map(|shared| shared.join("include").join(&self.configuration.package));
        let project = Project {
            root: self.root,
            folder: SHADER_FOLDER.into(),
            settings: self.settings?,
            include_dir: out_dir.join("include"),
            cache_dir: Project::cache_dir_or(shared_dir.unwrap_or_else(|| out_dir.clone()).join("cache")),
        };
        let header_dir = self.header_dir.or(public_dir);
        Run { project, configuration: self.configuration, out_dir, header_dir, target_dir }.execute()
    }
}

const SHADER_FOLDER: &str = "shaders";
