//! Waits for a project's sources to change.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Diagnostic, Diagnostics, Manifest, Project, files};

/// An editor's save is several events. It is taken to be over once they pause for this long.
const QUIET: Duration = Duration::from_millis(4);

/// Watches folders and not files, so that a save by write-and-rename is seen too.
pub struct Watcher {
    inner: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    /// The paths that changed, if they are known. `None` asks [`Self::wait`] to give up.
    events: Receiver<Option<Vec<PathBuf>>>,
    sender: Sender<Option<Vec<PathBuf>>>,
}

/// Ends a [`Watcher`]'s waiting when it is dropped.
pub struct StopOnDrop(Sender<Option<Vec<PathBuf>>>);

impl Watcher {
    pub fn new(project: &Project) -> Result<Self, Diagnostic> {
        let (sender, events) = mpsc::channel();
        let (changed, outputs) = (sender.clone(), [project.cache_dir.clone(), project.include_dir.clone()]);
        let inner = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_ours = |path: &PathBuf| outputs.iter().any(|output| path.starts_with(output));
            // An error may mean lost events, so it counts as a change.
            let event = event.unwrap_or_default();
            if !matches!(event.kind, EventKind::Access(_))
                && (event.paths.is_empty() || !event.paths.iter().all(is_ours))
            {
                let _ = changed.send(Some(event.paths));
            }
        });
        let inner = inner.map_err(|error| Diagnostic::error(format!("cannot watch files: {error}")))?;
        let mut watcher = Self { inner, watched: BTreeSet::new(), events, sender };
        project
            .source_folders()
            .into_iter()
            .try_for_each(|folder| watcher.add(project.root.join(folder), RecursiveMode::Recursive))?;
        Ok(watcher)
    }

    /// Also watches all that is under `folder`.
    pub fn add_folder(&mut self, folder: PathBuf) -> Result<(), Diagnostic> {
        self.add(folder, RecursiveMode::Recursive)
    }

    /// Also watches what a build read from outside the project's folders.
    pub fn add_inputs(&mut self, project: &Project, manifest: &Manifest) -> Result<(), Diagnostic> {
        manifest.files_outside().iter().try_for_each(|name| self.add_file(project, name))
    }

    /// Also watches the files that a failed build points at, since it has no manifest.
    pub fn add_culprits(&mut self, project: &Project, errors: &Diagnostics) -> Result<(), Diagnostic> {
        let mut locations = errors.0.iter().filter_map(|error| error.location.as_ref());
        locations.try_for_each(|location| self.add_file(project, &location.file))
    }

    pub fn stopper(&self) -> StopOnDrop {
        StopOnDrop(self.sender.clone())
    }

    /// Blocks until something has changed or `patience` has run out, and gives the paths that events named. Other
    /// files may have changed too. It gives `None` if it was stopped.
    pub fn wait(&self, mut patience: Duration) -> Option<Vec<PathBuf>> {
        let mut paths = Vec::new();
        while let Ok(event) = self.events.recv_timeout(patience) {
            paths.append(&mut event?);
            patience = QUIET;
        }
        Some(paths)
    }

    fn add_file(&mut self, project: &Project, name: &str) -> Result<(), Diagnostic> {
        let mut folder = files::tidy(&project.resolve(name));
        folder.pop();
        // Watching part of a tree again would end the recursion there.
        if project
            .source_folders()
            .iter()
            .any(|source| folder.starts_with(files::tidy(&project.root.join(source))))
        {
            return Ok(());
        }
        let known = self.watched.len();
        self.add(folder, RecursiveMode::NonRecursive)?;
        if self.watched.len() > known {
            // The file may have been saved after the build read it.
            let _ = self.sender.send(Some(Vec::new()));
        }
        Ok(())
    }

    fn add(&mut self, folder: PathBuf, mode: RecursiveMode) -> Result<(), Diagnostic> {
        let folder = files::tidy(&folder);
        if folder.is_dir() && self.watched.insert(folder.clone()) {
            self.inner
                .watch(&folder, mode)
                .map_err(|error| Diagnostic::error(format!("cannot watch {}: {error}", folder.display())))?;
        }
        Ok(())
    }
}

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        let _ = self.0.send(None);
    }
}
