//! Finds the project that a command is about, and compiles it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use shader_compile::{Compiler, Output, Project, SavedProject, Settings, dxc, files};
use shader_layout::model::Model;
use shader_runtime::Package;

use crate::Source;

/// Work with fewer jobs than this is over before a bar could be read.
const LONG_WORK: usize = 16;

pub struct Workspace {
    pub saved: SavedProject,
    pub is_cargo: bool,
}

impl Workspace {
    pub fn open(source: &Source) -> anyhow::Result<Self> {
        let given = source.folder.clone().map_or_else(env::current_dir, Ok)?;
        let folder = files::tidy(&std::path::absolute(&given)?);
        if !folder.is_dir() {
            bail!("{} is not a folder", given.display());
        }
        let has_script = |package: &&Path| {
            fs::read_to_string(package.join("Cargo.toml"))
                .is_ok_and(|manifest| manifest.contains("shader-build") && manifest.contains("[package]"))
        };
        // A folder that was named is taken as it is, unless it is a package's own `shaders`.
        let reach =
            if source.folder.is_none() { usize::MAX } else { 1 + usize::from(folder.ends_with("shaders")) };
        let package = folder.ancestors().take(reach).find(has_script);
        let mut saved = package.map_or_else(|| bare(&folder), |package| from_cargo(package, source))?;
        if !source.targets.is_empty() {
            saved.project.settings.targets.clone_from(&source.targets);
        }
        Ok(Self { saved, is_cargo: package.is_some() })
    }

    /// Compiles, showing progress and warnings on the standard error.
    pub fn compile(&self, compiler: &mut Compiler) -> anyhow::Result<(Output, Package)> {
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("Compiling [{wide_bar}] {pos}/{len} ({eta})")?);
        let shown = bar.clone();
        compiler.progress = Box::new(move |done, total| {
            if total >= LONG_WORK {
                shown.set_length(total as u64);
                shown.set_position(done as u64);
            }
        });
        let output = compiler.compile(&self.saved.project, &self.saved.model);
        bar.finish_and_clear();
        let output = output?;
        output.warnings.0.iter().for_each(|warning| eprintln!("{warning}\n"));
        if output.programs.is_empty() {
            let project = &self.saved.project;
            bail!(
                "no program for these targets was found in {}",
                files::tidy(&project.root.join(&project.folder)).display()
            );
        }
        let package = Package::from_bytes(&output.package)?;
        Ok((output, package))
    }
}

fn bare(folder: &Path) -> anyhow::Result<SavedProject> {
    let tools =
        dxc::tools_dir().context("there is no home folder to keep a cache in: set SHADER_TOOLS_DIR")?;
    // Settings beside a `shaders` folder's programs are written relative to its parent.
    let (root, inner) = match folder.parent() {
        Some(parent) if folder.ends_with("shaders") => (parent, "shaders"),
        _ if folder.join("shaders").join(Settings::FILE_NAME).exists() => (folder, "shaders"),
        _ => (folder, "."),
    };
    let project = Project {
        root: root.into(),
        folder: inner.into(),
        settings: Settings::load(&root.join(inner))?,
        include_dir: tools.join("include").join(env!("CARGO_PKG_VERSION")),
        cache_dir: Project::cache_dir_or(tools.join("cache")),
    };
    Project::write_headers(&project.include_dir, Vec::new())?;
    Ok(SavedProject { project, model: Model::default(), headers: Vec::new() })
}

/// Only the build script knows the settings, so Cargo is asked to run it.
fn from_cargo(package: &Path, source: &Source) -> anyhow::Result<SavedProject> {
    let cargo = |arguments: &[&str]| {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command
            .current_dir(package)
            .args(arguments)
            .args(source.features.iter().flat_map(|features| ["--features", features]));
        command.output().context("cannot run cargo")
    };
    let listing = cargo(&["metadata", "--no-deps", "--format-version=1"])?;
    let metadata: Value = serde_json::from_slice(&listing.stdout)
        .with_context(|| String::from_utf8_lossy(&listing.stderr).into_owned())?;
    let manifest = package.join("Cargo.toml").canonicalize()?;
    let is_ours = |listed: &&Value| {
        listed["manifest_path"].as_str().and_then(|path| fs::canonicalize(path).ok()).as_ref()
            == Some(&manifest)
    };
    let listed = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(is_ours)
        .context("Cargo doesn't list this package")?;
    let build_dir =
        metadata["build_directory"].as_str().or(metadata["target_directory"].as_str()).unwrap_or_default();
    let after_failure =
        SavedProject::path_after_failure(Path::new(build_dir), listed["name"].as_str().unwrap_or_default());
    let _ = fs::remove_file(&after_failure);

    let check = cargo(&["check", "--quiet", "--message-format=json-render-diagnostics"])?;
    let messages = serde_json::Deserializer::from_slice(&check.stdout).into_iter::<Value>().flatten();
    let mut scripts = messages.filter(|message| {
        message["reason"] == "build-script-executed" && message["package_id"] == listed["id"]
    });
    let out_dir = scripts.next().and_then(|message| message["out_dir"].as_str().map(PathBuf::from));
    let path = out_dir.map_or(after_failure, |out_dir| out_dir.join("shaders").join(SavedProject::FILE_NAME));
    fs::read(path).ok().and_then(|bytes| files::unseal(&bytes)).with_context(|| {
        match check.status.success() {
            true => {
                "build.rs doesn't call `shader_build::Build`, or uses another version of it than this command"
                    .to_owned()
            }
            false => format!("`cargo check` failed\n{}", String::from_utf8_lossy(&check.stderr).trim_end()),
        }
    })
}
