//! Recognises the declarations that would resolve as they did last time, since parsing one is slow.
//!
//! A declaration's meaning follows from its text and from what its names lead to. So if the same lookups find the
//! same texts, all the way down, the earlier result stands.

use std::collections::HashMap;

use shader_compile::files::Digest;
use shader_layout::model::Model;
use shader_wire::wire;

use super::index::{Found, Index, Presence};

/// One call of [`Index::find`].
#[derive(Clone, PartialEq)]
pub(super) struct Lookup {
    pub path: Vec<String>,
    pub is_type: bool,
    /// See [`Index::identify`].
    pub found: Digest,
}
wire!(struct Lookup { path, is_type, found });

/// What resolving one entry did.
#[derive(Clone, Default)]
pub(super) struct Trace {
    pub lookups: Vec<Lookup>,
    /// The HLSL name of the struct or enum that it declared.
    pub declared: Option<String>,
}
wire!(struct Trace { lookups, declared });

/// An earlier run's model, and its traces by the identity of their entries.
#[derive(Default)]
pub(super) struct Recall {
    pub model: Model,
    traces: HashMap<Digest, Trace>,
}

impl Recall {
    pub fn decode(model: &[u8], traces: &[u8]) -> Option<Self> {
        Some(Self { model: shader_wire::decode(model)?, traces: shader_wire::decode(traces)? })
    }

    /// This run's traces, for [`Self::decode`].
    pub fn encode_traces(index: &Index) -> Vec<u8> {
        let mut traces = HashMap::new();
        for (entry, trace) in index.traces.take().into_iter().enumerate() {
            if trace.declared.is_some() || !trace.lookups.is_empty() {
                traces.insert(index.identify(&Found::Entry(entry)), trace);
            }
        }
        shader_wire::encode(&traces)
    }

    /// Those of `roots` that are unchanged, each with the HLSL name that it declared.
    pub fn unchanged(&self, index: &Index, roots: &[usize]) -> Vec<(usize, String)> {
        let trace_of = |entry: usize| self.traces.get(&index.identify(&Found::Entry(entry)));
        let count = index.entries.len();
        let (mut users, mut is_seen) = (vec![Vec::new(); count], vec![false; count]);
        let (mut pending, mut changed) = (roots.to_vec(), Vec::new());
        while let Some(from) = pending.pop() {
            let Some(trace) = trace_of(from).filter(|_| !is_seen[from]) else { continue };
            is_seen[from] = true;
            for lookup in &trace.lookups {
                let found = index.find(lookup.path.clone(), from, lookup.is_type);
                match found {
                    _ if index.identify(&found) != lookup.found => changed.push(from),
                    // What rustc may not compile is only resolved on demand.
                    Found::Entry(entry) if index.entries[entry].presence != Presence::Compiled => {
                        changed.push(from)
                    }
                    Found::Entry(entry) => {
                        users[entry].push(from);
                        pending.push(entry);
                    }
                    _ => {}
                }
            }
        }
        let mut is_changed = vec![false; count];
        while let Some(entry) = changed.pop() {
            is_changed[entry] = true;
            changed.append(&mut users[entry]);
        }
        let declared =
            |&root: &usize| Some((root, trace_of(root).filter(|_| !is_changed[root])?.declared.clone()?));
        roots.iter().filter_map(declared).collect()
    }
}
