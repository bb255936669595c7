//! What decided a build, for answering "what has changed?" without DXC.

use std::collections::HashMap;

use shader_wire::wire;

use crate::files::{self, Digest};
use crate::inputs::current_digest;
use crate::{Diagnostic, Diagnostics, ProgramReport, ProgramSource, Project, REVISION, discover, dxc};

/// Everything that decided a whole build.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    identity: Identity,
    pub(crate) package: Digest,
    pub(crate) dependencies: Vec<Dependency>,
    outside: Vec<String>,
    /// A [`Memo`] for each source. They stay encoded until something has changed.
    pub(crate) memos: Vec<u8>,
}
wire!(struct Manifest { identity, package, dependencies, outside, memos });

/// What decides a build, besides the files that it reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Identity {
    settings: Digest,
    pub toolchain: Digest,
    sources: Digest,
}
wire!(struct Identity { settings, toolchain, sources });

/// A project's sources as they are now.
pub(crate) struct Survey {
    pub sources: Vec<ProgramSource>,
    pub identity: Identity,
}

/// Something that was looked for, and what was found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dependency {
    File(String, Option<Digest>),
    /// A name in the model, with its fingerprint.
    Declaration(String, Option<u64>),
}
wire!(
    enum Dependency {
        File(name, digest),
        Declaration(name, fingerprint),
    }
);

/// What became of one source, apart from its part of the package.
pub(crate) struct Memo {
    pub source: ProgramSource,
    /// Indices into the manifest's dependencies.
    pub dependencies: Vec<u32>,
    /// `None` if it has no entry points.
    pub report: Option<ProgramReport>,
    pub diagnostics: Diagnostics,
    /// Whether it failed and was excused, which depends on the other sources.
    pub is_broken_header: bool,
}
wire!(struct Memo { source, dependencies, report, diagnostics, is_broken_header });

/// How a project differs from a [`Manifest`].
pub struct Changes {
    /// `None` if every program must be built again.
    pub(crate) survey: Option<Survey>,
    has_same_sources: bool,
    /// By dependency.
    pub(crate) is_stale: Vec<bool>,
}

/// The dependencies of a build in progress, each listed once.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub list: Vec<Dependency>,
    indices: HashMap<Dependency, u32>,
}

impl Manifest {
    /// What has changed since this build. It reads every input, so modification times don't matter, but it
    /// doesn't load DXC.
    pub fn changes(&self, project: &Project, fingerprint_of: &dyn Fn(&str) -> Option<u64>) -> Changes {
        self.add_model_changes(self.source_changes(project), project, fingerprint_of)
    }

    /// The first half of [`Self::changes`], which can run before the headers are written.
    pub fn source_changes(&self, project: &Project) -> Changes {
        self.file_changes(project, &|name| !may_be_generated(name))
    }

    /// The second half of [`Self::changes`].
    pub fn add_model_changes(
        &self,
        mut changes: Changes,
        project: &Project,
        fingerprint_of: &dyn Fn(&str) -> Option<u64>,
    ) -> Changes {
        self.mark_files(&mut changes.is_stale, project, &may_be_generated);
        for (index, dependency) in self.dependencies.iter().enumerate() {
            if let Dependency::Declaration(name, found) = dependency {
                changes.is_stale[index] = fingerprint_of(name) != *found;
            }
        }
        changes
    }

    /// What has changed, if the model is the same and so is every file whose name isn't suspect.
    pub fn file_changes(&self, project: &Project, is_suspect: &dyn Fn(&str) -> bool) -> Changes {
        let survey = Survey::new(project).ok().filter(|Survey { identity: now, .. }| {
            (now.settings, now.toolchain) == (self.identity.settings, self.identity.toolchain)
        });
        let has_same_sources = survey.as_ref().is_some_and(|now| now.identity == self.identity);
        let mut is_stale = vec![false; self.dependencies.len()];
        self.mark_files(&mut is_stale, project, is_suspect);
        Changes { survey, has_same_sources, is_stale }
    }

    fn mark_files(&self, is_stale: &mut [bool], project: &Project, is_suspect: &dyn Fn(&str) -> bool) {
        let mut suspects = Vec::new();
        for (index, dependency) in self.dependencies.iter().enumerate() {
            if let Dependency::File(name, digest) = dependency
                && is_suspect(name)
            {
                suspects.push((index, name, *digest));
            }
        }
        let now =
            files::digest_each(suspects.len(), 128, &|suspect| current_digest(project, suspects[suspect].1));
        for (suspect, &(index, _, digest)) in suspects.iter().enumerate() {
            is_stale[index] = now[suspect] != digest;
        }
    }

    /// The files that were read or looked for outside the project's source folders.
    pub fn files_outside(&self) -> &[String] {
        &self.outside
    }

    pub(crate) fn new(
        project: &Project,
        identity: Identity,
        dependencies: Vec<Dependency>,
        memos: &[Memo],
        package: &[u8],
    ) -> Self {
        let folders: Vec<String> =
            project.source_folders().into_iter().map(|folder| project.name_of(folder)).collect();
        let is_under = |name: &str, folder: &str| {
            name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/') && !rest.contains(".."))
        };
        let mut outside = Vec::new();
        for dependency in &dependencies {
            if let Dependency::File(name, _) = dependency
                && !is_under(name, Project::INCLUDE_ALIAS)
                && !folders.iter().any(|folder| is_under(name, folder))
            {
                outside.push(name.clone());
            }
        }
        let (package, memos) = (files::digest(package), shader_wire::encode(&memos));
        Self { identity, package, dependencies, outside, memos }
    }
}

impl Changes {
    /// Whether a build now would give the same output.
    pub fn is_empty(&self) -> bool {
        self.has_same_sources && !self.is_stale.contains(&true)
    }
}

impl Survey {
    pub fn new(project: &Project) -> Result<Self, Diagnostic> {
        let sources = discover(project)?;
        // A crate that only declares types needs no DXC.
        let dxc = if sources.is_empty() { 0 } else { dxc::locate()?.digest(&project.cache_dir)? };
        let identity = Identity {
            settings: files::digest_of(&(&project.folder, &project.settings)),
            toolchain: files::digest_of(&(dxc, REVISION, shader_package::FORMAT_VERSION)),
            sources: files::digest_of(&sources),
        };
        Ok(Self { sources, identity })
    }
}

impl Dependencies {
    pub fn index_of(&mut self, dependency: Dependency) -> u32 {
        *self.indices.entry(dependency).or_insert_with_key(|dependency| {
            self.list.push(dependency.clone());
            self.list.len() as u32 - 1
        })
    }

    /// Whether another of the `memos` read `source`.
    pub fn is_included(&self, source: &ProgramSource, memos: &[Memo]) -> bool {
        let is_source = |index: &u32| matches!(&self.list[*index as usize], Dependency::File(name, Some(_)) if *name == source.file);
        memos.iter().any(|memo| memo.source != *source && memo.dependencies.iter().any(is_source))
    }
}

/// Whether the build may write this file itself. A shader can also reach the copy of the headers in `header_dir`.
fn may_be_generated(name: &str) -> bool {
    name.starts_with(Project::INCLUDE_ALIAS) || name.contains("generated/")
}
