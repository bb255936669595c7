//! The files that an output was made from, for answering "has anything changed?" without DXC.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

use crate::files::{self, Digest};
use crate::{Diagnostic, ProgramSource, Project, REVISION, discover, dxc};
use shader_layout::model::Model;

/// Files by the name DXC knows them by, with the digest of what was read. `None` is a path where an include
/// was looked for in vain: a file that appears there would shadow the one that was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs(pub BTreeSet<(String, Option<Digest>)>);

/// The current digests of files, each read at most once.
#[derive(Default)]
pub(crate) struct Digests(HashMap<String, Option<Digest>>);

/// Everything that decided a whole build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Of the settings and the list of programs.
    project: Digest,
    toolchain: Digest,
    /// A list, which decodes faster than a set.
    files: Vec<(String, Option<Digest>)>,
    outside: Vec<String>,
    /// The names looked up in the model, with the fingerprint found for each.
    consulted: Vec<(String, Option<u64>)>,
}

impl Manifest {
    /// Whether a build now would give the same output. It reads every input, so modification times don't
    /// matter, but it doesn't load DXC.
    pub fn is_current(&self, project: &Project, fingerprint_of: impl Fn(&str) -> Option<u64>) -> bool {
        let now = discover(project).and_then(|sources| Self::new(project, &sources));
        now.is_ok_and(|now| (now.project, now.toolchain) == (self.project, self.toolchain))
            && self.consulted.iter().all(|(name, fingerprint)| fingerprint_of(name) == *fingerprint)
            && self.files.iter().all(|(name, digest)| current_digest(project, name) == *digest)
    }

    /// The files that were read or looked for outside the project's source folders.
    pub fn files_outside(&self) -> &[String] {
        &self.outside
    }

    pub(crate) fn new(project: &Project, sources: &[ProgramSource]) -> Result<Self, Diagnostic> {
        // A crate that only declares types needs no DXC.
        let dxc = if sources.is_empty() { 0 } else { dxc::locate()?.digest(&project.cache_dir)? };
        let toolchain = files::digest_of(&(dxc, REVISION, shader_package::FORMAT_VERSION));
        let project = files::digest_of(&(&project.folder, &project.settings, sources));
        Ok(Self { project, toolchain, files: Vec::new(), outside: Vec::new(), consulted: Vec::new() })
    }

    pub(crate) fn toolchain(&self) -> Digest {
        self.toolchain
    }

    pub(crate) fn record(
        &mut self,
        project: &Project,
        inputs: impl Iterator<Item = Inputs>,
        consulted: BTreeSet<String>,
        model: &Model,
    ) {
        self.files = inputs.flat_map(|inputs| inputs.0).collect::<BTreeSet<_>>().into_iter().collect();
        let folders: Vec<String> = project
            .source_folders()
            .map(|folder| project.name_of(folder))
            .chain([Project::INCLUDE_ALIAS.into()])
            .collect();
        let is_inside = |name: &str| {
            folders.iter().any(|folder| {
                name.strip_prefix(folder.as_str())
                    .is_some_and(|rest| rest.starts_with('/') && !rest.contains(".."))
            })
        };
        self.outside =
            self.files.iter().map(|(name, _)| name).filter(|name| !is_inside(name)).cloned().collect();
        self.consulted =
            consulted.into_iter().map(|name| (name.clone(), model.fingerprint_of(&name))).collect();
    }
}

impl Inputs {
    /// The names of the files that were read.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, digest)| digest.is_some()).map(|(name, _)| name.as_str())
    }

    /// The HLSL names of the shared declarations whose headers were read.
    pub fn generated_names(&self) -> impl Iterator<Item = &str> {
        let names = self.files().filter_map(|name| name.strip_prefix(Project::INCLUDE_ALIAS));
        names.filter_map(|name| name.strip_prefix("/generated/")?.strip_suffix(".hlsli"))
    }
}

impl Digests {
    pub fn agree_with(&mut self, project: &Project, inputs: &Inputs) -> bool {
        inputs.0.iter().all(|(name, digest)| match self.0.get(name) {
            Some(current) => current == digest,
            None => self.0.entry(name.clone()).or_insert(current_digest(project, name)) == digest,
        })
    }
}

fn current_digest(project: &Project, name: &str) -> Option<Digest> {
    std::fs::read(project.resolve(name)).ok().map(|bytes| files::digest(&bytes))
}
