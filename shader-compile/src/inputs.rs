//! The files that one program was made from.

use shader_wire::wire;
use std::collections::HashMap;

use crate::files::{self, Digest};
use crate::{Project, sorted};

/// Files by the name DXC knows them by, sorted, with the digest of what was read. `None` is a path where an
/// include was looked for in vain: a file that appears there would shadow the one that was found.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs(pub Vec<(String, Option<Digest>)>);
wire!(struct Inputs { 0 });

/// The current digests of files, each read at most once.
#[derive(Default)]
pub(crate) struct Digests(HashMap<String, Option<Digest>>);

impl Inputs {
    pub fn insert(&mut self, name: String, digest: Option<Digest>) {
        sorted::insert_once(&mut self.0, (name, digest));
    }

    /// The names of the files that were read.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(name, digest)| digest.map(|_| name.as_str()))
    }

    /// The HLSL names of the shared declarations whose headers were read.
    pub fn generated_names(&self) -> impl Iterator<Item = &str> {
        self.files().filter_map(|name| {
            name.strip_prefix(Project::INCLUDE_ALIAS)?.strip_prefix("/generated/")?.strip_suffix(".hlsli")
        })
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

pub(crate) fn current_digest(project: &Project, name: &str) -> Option<Digest> {
    std::fs::read(project.resolve(name)).ok().map(|bytes| files::digest(&bytes))
}
