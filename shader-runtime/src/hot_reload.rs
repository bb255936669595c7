//! Recompiles shaders while the program runs. Start from the generated `shaders::hot_reload()`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::{collections::HashSet, ffi::OsStr, fmt, time::Duration};

use shader_compile::watch::{StopOnDrop, Watcher};
use shader_compile::{Compiler, Manifest, Previous, Project, SavedProject, files};

use crate::{Package, Variant};

/// A save is answered from the files that its events name. Once there is this long a pause, all the others are read
/// too, since an event need not name every file that changed.
const FULL_CHECK_DELAY: Duration = Duration::from_millis(100);

/// The build's settings and types, as they were when this executable was built.
#[must_use]
pub struct HotReload {
    saved: &'static [u8],
    running: Package,
}

/// Results from the background thread. Dropping it ends the thread and its DXC processes.
pub struct Reloads<T> {
    results: Receiver<Result<T, ReloadError>>,
    stop: Option<StopOnDrop>,
    thread: Option<JoinHandle<()>>,
}

/// Shaders that changed, and that still fit the running program's structs.
#[derive(Debug)]
pub struct Reload {
    /// Every program. [`Variant::in_package`] finds yours.
    pub package: Package,
    /// The names of those that changed. It is empty if an error was only undone.
    pub changed: Vec<String>,
    /// As they would be printed, or empty.
    pub warnings: String,
}

/// Why the last good shaders are still in use, as it would be printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReloadError(pub String);

impl HotReload {
    #[doc(hidden)]
    pub fn new(saved: &'static [u8], running: &Package) -> Self {
        Self { saved, running: running.clone() }
    }

    /// Starts watching, for a renderer that owns its pipelines.
    pub fn start(self) -> Result<Reloads<Reload>, ReloadError> {
        self.start_with(Ok)
    }

    /// Starts watching. `finish` also runs on the background thread, so it can create pipelines there.
    pub fn start_with<T: Send + 'static>(
        self,
        mut finish: impl FnMut(Reload) -> Result<T, ReloadError> + Send + 'static,
    ) -> Result<Reloads<T>, ReloadError> {
        let mut saved: SavedProject = files::unseal(self.saved)
            .ok_or_else(|| ReloadError::new("this executable was built without its shaders"))?;
        // A later build may rewrite its own headers, but ours must go on matching this executable.
        saved.project.include_dir = saved
            .project
            .cache_dir
            .join(format!("headers/{:032x}", files::digest_of(&(&saved.headers, shader_library::FILES))));
        Project::write_headers(&saved.project.include_dir, std::mem::take(&mut saved.headers))
            .map_err(ReloadError::new)?;
        let watcher = Watcher::new(&saved.project).map_err(ReloadError::new)?;
        let (stop, (sender, results)) = (watcher.stopper(), mpsc::channel());
        let mut session = Session {
            saved,
            watcher,
            compiler: Compiler::default(),
            original: self.running.clone(),
            latest: self.running,
            built: None,
            has_failed: false,
        };
        let thread = thread::Builder::new().name("shader reload".into()).spawn(move || {
            session.compiler.warm_up(&session.saved.project, &session.saved.model);
            let (mut last_error, mut saved_paths) = (None, Vec::new());
            // The first pass catches what was saved since the build.
            loop {
                let outcome = session.rebuild(&saved_paths).transpose().filter(|outcome| {
                    outcome.as_ref().map_or(true, |reload| !reload.changed.is_empty() || last_error.is_some())
                });
                if let Some(outcome) = outcome {
                    let outcome = outcome
                        .and_then(|reload| Ok((reload.package.clone(), finish(reload)?)))
                        .map(|(package, finished)| {
                            session.latest = package;
                            finished
                        });
                    let error = outcome.as_ref().err().cloned();
                    if error.is_none() || error != last_error {
                        let _ = sender.send(outcome);
                    }
                    last_error = error;
                }
                let patience = if saved_paths.is_empty() { Duration::MAX } else { FULL_CHECK_DELAY };
                let Some(paths) = session.watcher.wait(patience) else { break };
                saved_paths = paths;
            }
        });
        Ok(Reloads { results, stop: Some(stop), thread: Some(thread.map_err(ReloadError::new)?) })
    }
}

impl<T> Reloads<T> {
    /// The next result, if there is one. It never blocks, so call it once a frame.
    pub fn poll(&self) -> Option<Result<T, ReloadError>> {
        self.results.try_recv().ok()
    }

    /// Waits for the next result, for tools and tests.
    pub fn wait(&self, timeout: Duration) -> Option<Result<T, ReloadError>> {
        self.results.recv_timeout(timeout).ok()
    }
}

impl<T> Drop for Reloads<T> {
    fn drop(&mut self) {
        self.stop = None;
        self.thread.take().map(JoinHandle::join);
    }
}

struct Session {
    saved: SavedProject,
    watcher: Watcher,
    compiler: Compiler,
    /// The package that this executable's constants came from, and the last one handed out.
    original: Package,
    latest: Package,
    /// The last compile that succeeded, and whether one has failed since.
    built: Option<(Manifest, Package)>,
    has_failed: bool,
}

impl Session {
    /// Gives `None` if no input has changed. If there are `saved_paths`, it only reads files of those names.
    fn rebuild(&mut self, saved_paths: &[PathBuf]) -> Result<Option<Reload>, ReloadError> {
        let SavedProject { project, model, .. } = &self.saved;
        let names: HashSet<&OsStr> = saved_paths.iter().filter_map(|path| path.file_name()).collect();
        // The manifest knows nothing of what was saved before a failure.
        let checks_all = names.is_empty() || self.has_failed;
        let is_suspect =
            |file: &str| checks_all || Path::new(file).file_name().is_some_and(|name| names.contains(name));
        let previous = self.built.as_ref().map(|(manifest, package)| Previous {
            manifest,
            // The model and its headers are those of this executable, and never change.
            changes: manifest.file_changes(project, &is_suspect),
            package: package.as_bytes(),
        });
        if !self.has_failed && previous.as_ref().is_some_and(|previous| previous.changes.is_empty()) {
            return Ok(None);
        }
        let outcome = self.compiler.recompile(project, model, previous);
        self.has_failed = outcome.is_err();
        let output = outcome.map_err(|errors| {
            // The compile's errors matter more than a failure to watch.
            let _ = self.watcher.add_culprits(project, &errors);
            ReloadError::new(errors)
        })?;
        self.watcher.add_inputs(project, &output.manifest).map_err(ReloadError::new)?;
        let package = Package::from_bytes(&output.package).map_err(ReloadError::new)?;
        self.built = Some((output.manifest, package.clone()));
        let differs = |name: &&String| !package.same_program(&self.latest, name);
        let changed: Vec<String> =
            package.programs().iter().map(|program| &program.name).filter(differs).cloned().collect();
        let is_in_doubt = |name: &String| changed.contains(name) || package.program(name).is_none();
        let mut running = Variant::all(&self.original).filter(|variant| is_in_doubt(&variant.info().name));
        running.try_for_each(|variant| variant.in_package(&package).map(drop)).map_err(ReloadError::new)?;
        Ok(Some(Reload { package, changed, warnings: output.warnings.to_string() }))
    }
}

impl ReloadError {
    pub fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for ReloadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ReloadError {}
