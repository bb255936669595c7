//! One unit of work: a program's file, preprocessed as one variant for one target, and its entry points.

use std::collections::BTreeMap;

use shader_package::{Block, Stage, Target};
use shader_wire::wire;

use crate::arguments::Arguments;
use crate::files::Digest;
use crate::hlsl::messages::Message;
use crate::{Diagnostic, Inputs};

#[derive(Clone)]
pub(crate) struct Job {
    pub file: String,
    pub target: Target,
    pub arguments: Arguments,
    /// Entry points that the settings name.
    pub named: BTreeMap<String, Stage>,
    /// Whether each entry point that has permutations of its own is wanted in this variant.
    pub wanted: Vec<(String, bool)>,
    pub wants_others: bool,
}
wire!(struct Job { file, target, arguments, named, wanted, wants_others });

/// What a job found. It stays true for as long as its inputs are unchanged.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub entries: Vec<CompiledEntry>,
    pub declared_root: Option<String>,
    /// What this version of DXC needed besides the job's arguments.
    pub extra_flags: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}
wire!(struct Findings { entries, declared_root, extra_flags, diagnostics });

#[derive(Clone)]
pub(crate) struct CompiledEntry {
    pub name: String,
    pub stage: Stage,
    /// The key of its [`Artifact`].
    pub key: Digest,
}
wire!(struct CompiledEntry { name, stage, key });

#[derive(Default)]
pub(crate) struct JobResult {
    pub findings: Findings,
    pub inputs: Inputs,
    pub artifacts: Vec<(Digest, Artifact)>,
    /// The keys that were compiled, and not found in the cache.
    pub compiled: Vec<Digest>,
    /// Whether it failed, and has nothing that looks like an entry point.
    pub is_broken_header: bool,
}
wire!(struct JobResult { findings, inputs, artifacts, compiled, is_broken_header });

/// The output of one compile, as the cache holds it.
#[derive(Clone)]
pub(crate) struct Artifact {
    pub code: Vec<u8>,
    pub checksum: u64,
    pub entries: Vec<EncodedReflection>,
    /// The layouts of the hand-written structs that it loads from raw buffers.
    pub raw_blocks: Vec<Block>,
    pub messages: Vec<Message>,
}
wire!(struct Artifact { code, checksum, entries, raw_blocks, messages });

/// Reflection stays encoded, since most variants share theirs and it is decoded once for all of them.
#[derive(Clone)]
pub(crate) struct EncodedReflection {
    pub entry: String,
    pub bytes: Vec<u8>,
    pub checksum: u64,
}
wire!(struct EncodedReflection { entry, bytes, checksum });
