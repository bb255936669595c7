//! Everything that is said to, or heard from, Cargo.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use shader_compile::{Compiler, Project, dxc, jobserver};

use crate::Built;
use crate::rust::Configuration;

pub(crate) fn configuration() -> Configuration {
    let mut configuration =
        Configuration { package: env::var("CARGO_PKG_NAME").unwrap_or_default(), ..Configuration::default() };
    for (name, values) in env::vars_os() {
        let Some((name, values)) =
            name.to_str().and_then(|name| name.strip_prefix("CARGO_CFG_")).zip(values.to_str())
        else {
            continue;
        };
        // Cargo joins an option's values with commas, and gives a bare option an empty one.
        for value in values.split(',') {
            configuration.options.push((name.to_lowercase(), Some(value.to_owned())));
        }
        if values.is_empty() {
            configuration.options.push((name.to_lowercase(), None));
        }
    }
    configuration
}

/// The folder that check, clippy and every profile share. `OUT_DIR` need not be under one called `target`.
pub(crate) fn target_dir(out_dir: &Path) -> Option<PathBuf> {
    let is_marked = |folder: &&Path| {
        [".rustc_info.json", "CACHEDIR.TAG"].iter().any(|marker| folder.join(marker).exists())
    };
    // A cross build has a marked folder for its target triple inside the real one.
    let marked = out_dir.ancestors().take(7).find(is_marked)?;
    let is_triple = marked.file_name() == env::var_os("TARGET").as_deref();
    Some(marked.parent().filter(|_| is_triple).unwrap_or(marked).into())
}

/// Whether the crate is being documented where there is no DXC.
pub(crate) fn is_docs_only() -> bool {
    env::var_os("DOCS_RS").is_some()
}

/// A compiler that takes its job slots from Cargo.
#[allow(unsafe_code)]
pub(crate) fn compiler() -> Compiler {
    let mut compiler = Compiler::default();
    compiler.jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(compiler.jobs);
    // SAFETY: Cargo keeps the descriptors that it names open for a build script, and they are checked to be
    // pipes before they are duplicated.
    compiler.jobserver = unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
    compiler
}

pub(crate) fn announce(built: &Built) {
    let mut directives = format!("cargo::rustc-env=SHADER_PROGRAMS={}\n", built.constants_path.display());
    for (variable, value) in &built.witnesses {
        let _ = writeln!(directives, "cargo::rustc-env={variable}={value}");
    }
    for variable in dxc::VARIABLES.iter().chain(&[Project::CACHE_VARIABLE, "DOCS_RS"]) {
        let _ = writeln!(directives, "cargo::rerun-if-env-changed={variable}");
    }
    let mut watched = built.awaited.clone();
    built.watched.iter().for_each(|path| add_without_output(path, &built.constants_path, &mut watched));
    for path in watched {
        // A line break in a name would start a directive of its own, so its folder is watched instead.
        let printable =
            path.ancestors().find_map(|path| path.to_str().filter(|text| !text.contains(['\n', '\r'])));
        let _ = writeln!(directives, "cargo::rerun-if-changed={}", printable.unwrap_or_default());
    }
    for line in built.warnings.to_string().split(['\n', '\r']).filter(|line| !line.is_empty()) {
        let _ = writeln!(directives, "cargo::warning={}", line.strip_prefix("warning: ").unwrap_or(line));
    }
    print!("{directives}");
}

/// Watching a path that is missing, or that holds the build's own output, would rerun every build.
fn add_without_output(path: &Path, output: &Path, watched: &mut Vec<PathBuf>) {
    let Ok(real) = path.canonicalize() else { return };
    if !output.starts_with(&real) && !output.starts_with(path) {
        return watched.push(path.into());
    }
    let Ok(children) = fs::read_dir(path) else { return };
    for child in children.flatten() {
        let child = child.path();
        if !child.ends_with(".git")
            && !child.join("CACHEDIR.TAG").exists()
            && !child.join(".rustc_info.json").exists()
        {
            add_without_output(&child, output, watched);
        }
    }
}
