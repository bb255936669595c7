//! `cargo shader build`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use serde_json::json;
use shader_compile::watch::Watcher;
use shader_compile::{Compiler, Manifest, files};

use crate::Source;
use crate::report::Format;
use crate::workspace::Workspace;

pub struct Options {
    pub force: bool,
    pub out: Option<PathBuf>,
    pub watch: bool,
}

pub fn run(source: &Source, options: &Options, format: Format) -> anyhow::Result<()> {
    let (mut workspace, mut compiler) = (Workspace::open(source)?, Compiler::default());
    compiler.force = options.force;
    if !options.watch {
        return build(&workspace, &mut compiler, options, format).map(drop);
    }
    let mut watcher = Watcher::new(&workspace.saved.project)?;
    if workspace.is_cargo {
        watcher.add_folder(workspace.saved.project.root.join("src"))?;
    }
    let mut outcome = build(&workspace, &mut compiler, options, format);
    compiler.force = false;
    loop {
        match &outcome {
            Ok(manifest) => watcher.add_inputs(&workspace.saved.project, manifest)?,
            Err(error) => {
                if let Some(errors) = error.downcast_ref() {
                    watcher.add_culprits(&workspace.saved.project, errors)?;
                }
                crate::print_error(error);
            }
        }
        // Writing `--out` can be a change too, so only one that matters starts a build.
        outcome = loop {
            watcher.wait(Duration::MAX);
            match Workspace::open(source) {
                Ok(reopened) => workspace = reopened,
                Err(error) => break Err(error),
            }
            let (project, model) = (&workspace.saved.project, &workspace.saved.model);
            if !outcome.as_ref().is_ok_and(|manifest| {
                manifest.changes(project, &|name| model.fingerprint_of(name)).is_empty()
            }) {
                break build(&workspace, &mut compiler, options, format);
            }
        };
    }
}

fn build(
    workspace: &Workspace,
    compiler: &mut Compiler,
    options: &Options,
    format: Format,
) -> anyhow::Result<Manifest> {
    let started = Instant::now();
    let (output, package) = workspace.compile(compiler)?;
    let path = options.out.as_ref().map(|out| {
        if out.is_dir() || out.extension().is_none() { out.join("shaders.pkg") } else { out.clone() }
    });
    path.iter().try_for_each(|path| files::write_if_changed(path, &output.package))?;
    let (programs, shaders, compiled, bytes) = (
        package.programs().len(),
        package.all_shaders().count(),
        output.statistics.compiled,
        output.package.len(),
    );
    let seconds = started.elapsed().as_secs_f64();
    let report = json!({ "programs": programs, "shaders": shaders, "compiled": compiled, "bytes": bytes, "seconds": seconds, "package": path });
    format.print(&report, |_| {
        let place = path.as_ref().map(|path| format!(" in {}", path.display())).unwrap_or_default();
        format!("{programs} programs, {shaders} shaders, {bytes} bytes{place}; compiled {compiled} in {seconds:.2} s")
    })?;
    Ok(output.manifest)
}
