//! Every item of every crate, with its module and whether it is compiled, and lookup by name.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::{path::Path, sync::Arc};

use proc_macro2::Span;
use shader_compile::Location;
use shader_compile::files::{self, Digest};

use super::Configuration;
use super::imports::{self, Import};
use super::recall::{Lookup, Trace};
use super::scan::{Crate, SourceFile};
use super::skim::{Item, ItemKind};

/// Whether rustc compiles an item, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    Compiled,
    /// In a file that no `mod` leads to. A macro or `include!` may, so it is used if nothing else has its name.
    Unreached,
    ConfiguredOut,
    /// Tests may reuse a name, and get no header.
    TestOnly,
}

/// An item in its place.
#[derive(Clone)]
pub(super) struct Entry {
    pub file: usize,
    pub item: usize,
    pub presence: Presence,
    /// Starts with `crate`, or with a dependency's name.
    pub module: Arc<[String]>,
    /// The type whose `impl` it is in.
    pub owner: Option<String>,
}

pub(super) enum Found {
    Entry(usize),
    /// Nothing here declares it. This is its name after following renaming imports.
    Nothing(Vec<String>),
    Ambiguous(usize, usize),
}

pub(super) struct Index<'a> {
    pub root: &'a Path,
    pub crates: &'a [Crate],
    pub files: Vec<(SourceFile, Vec<Item>)>,
    pub entries: Vec<Entry>,
    pub consulted: RefCell<BTreeSet<String>>,
    /// By entry.
    pub traces: RefCell<Vec<Trace>>,
    identities: Vec<OnceCell<Digest>>,
    pub by_name: HashMap<String, Vec<usize>>,
    pub imports_by_module: HashMap<Arc<[String]>, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(root: &'a Path, crates: &'a [Crate], known: HashMap<String, SourceFile>) -> Self {
        let (consulted, traces, identities, by_name, imports_by_module) = Default::default();
        let mut index = Self {
            root,
            crates,
            files: Vec::new(),
            entries: Vec::new(),
            consulted,
            traces,
            identities,
            by_name,
            imports_by_module,
        };
        index.add_modules(known);
        index.identities.resize(index.entries.len(), OnceCell::new());
        index.traces.get_mut().resize(index.entries.len(), Trace::default());
        index
    }

    /// Identifies what a lookup found, from one run to the next. Lines and offsets don't count.
    pub fn identify(&self, found: &Found) -> Digest {
        match *found {
            Found::Entry(index) => *self.identities[index].get_or_init(|| {
                let (Entry { file, presence, module, owner, .. }, item) =
                    (&self.entries[index], self.item(index));
                let place = (&self.files[*file].0.path, *presence as u8, &**module, owner);
                files::digest_of(&(place, item.kind, &item.name, &item.text))
            }),
            Found::Nothing(ref path) => files::digest_of(path),
            Found::Ambiguous(..) => 0,
        }
    }

    pub fn item(&self, entry: usize) -> &Item {
        let entry = &self.entries[entry];
        &self.files[entry.file].1[entry.item]
    }

    pub fn configuration(&self, entry: usize) -> &'a Configuration {
        &self.crates[self.files[self.entries[entry].file].0.crate_index].configuration
    }

    /// `file:line` of an entry's name.
    pub fn place(&self, entry: usize) -> String {
        format!("{}:{}", self.files[self.entries[entry].file].0.path, self.item(entry).name_line)
    }

    /// Where `span`, which came from parsing an entry's text, is in its file.
    pub fn locate(&self, entry: usize, span: Span) -> Option<Location> {
        let (path, (first_line, first_column)) =
            (&self.files[self.entries[entry].file].0.path, self.item(entry).start);
        let text = files::decode(&std::fs::read(self.root.join(path)).ok()?);
        let (start, end) = (span.start(), span.end());
        let column = start.column + if start.line == 1 { first_column } else { 0 };
        let width = if end.line == start.line { end.column.saturating_sub(start.column) } else { 1 };
        Some(Location::new(path, &text, first_line + start.line.max(1) - 1, column, width))
    }

    /// The entries called `name`, whatever their presence.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The type, or else the constant, that `path` names within the entry `from`.
    pub fn find(&self, path: Vec<String>, from: usize, is_type: bool) -> Found {
        let found = self.search(path.clone(), from, is_type);
        let lookup = Lookup { path, is_type, found: self.identify(&found) };
        let lookups = &mut self.traces.borrow_mut()[from].lookups;
        if !lookups.contains(&lookup) {
            lookups.push(lookup);
        }
        found
    }

    fn search(&self, mut path: Vec<String>, from: usize, is_type: bool) -> Found {
        let here = &self.entries[from];
        if path[0] == "Self" {
            path[0] = here.owner.clone().unwrap_or_else(|| self.item(from).name.clone());
        }
        self.consulted.borrow_mut().insert(path[0].clone());
        let imports: Vec<Import> = self
            .imports_by_module
            .get(&here.module)
            .map_or_else(Vec::new, |uses| self.imports(uses, &path[0]));
        if let Some(import) = imports.iter().find(|import| import.name == path[0]) {
            path.splice(..1, import.path.iter().cloned());
        }
        let (name, qualifier) =
            path.split_last().map_or(("", &[][..]), |(name, qualifier)| (name, qualifier));
        self.consulted.borrow_mut().insert(name.into());
        if matches!(qualifier.first().map(String::as_str), Some("std" | "core" | "glam")) {
            return Found::Nothing(path);
        }

        // `Type::N` is an associated constant, and anything else is not.
        let owner = qualifier.last().filter(|last| last.starts_with(char::is_uppercase));
        let mut candidates = self.named(name).to_vec();
        candidates.retain(|entry| {
            let is_constant = matches!(self.item(*entry).kind, ItemKind::Constant | ItemKind::SharedConstant);
            is_constant != is_type
                && self.entries[*entry].owner.as_ref() == owner
                && self.entries[*entry].presence <= Presence::Unreached
        });
        let qualifier = &qualifier[..qualifier.len() - usize::from(owner.is_some())];
        let globs: Vec<_> =
            imports.iter().filter(|import| import.name == "*").map(|import| &import.path).collect();
        let preferences: [&dyn Fn(usize) -> bool; 6] = [
            &|entry| self.entries[entry].presence == Presence::Compiled,
            &|entry| *self.entries[entry].module == absolute(&here.module, qualifier),
            &|entry| !qualifier.is_empty() && self.entries[entry].module.ends_with(qualifier),
            &|entry| {
                globs.iter().any(|glob| {
                    *self.entries[entry].module == absolute(&here.module, glob)
                        || *self.entries[entry].module == **glob
                })
            },
            &|entry| self.entries[entry].file == here.file,
            &|entry| self.item(entry).kind != ItemKind::OtherType,
        ];
        for is_preferred in preferences {
            if candidates.len() > 1 && candidates.iter().any(|entry| is_preferred(*entry)) {
                candidates.retain(|entry| is_preferred(*entry));
            }
        }
        match candidates[..] {
            [] => self.find_renamed(&path, is_type, from).unwrap_or(Found::Nothing(path)),
            [first, ref others @ ..] => {
                let different = others.iter().find(|other| {
                    self.item(**other).text != self.item(first).text || self.item(first).kind.is_shared()
                });
                different.map_or(Found::Entry(first), |second| Found::Ambiguous(first, *second))
            }
        }
    }

    /// Follows a `pub use original as name` in any module.
    fn find_renamed(&self, path: &[String], is_type: bool, from: usize) -> Option<Found> {
        let name = path.last()?;
        let mut uses: Vec<usize> = self
            .imports_by_module
            .values()
            .flatten()
            .copied()
            .filter(|entry| *entry < from || self.item(from).kind != ItemKind::Use)
            .collect();
        uses.sort_unstable();
        uses.into_iter().find_map(|entry| {
            let renamed = self
                .imports(&[entry], name)
                .into_iter()
                .find(|import| import.name == *name && import.path.last() != Some(name))?;
            Some(self.search(renamed.path, entry, is_type))
        })
    }

    /// The imports among `uses` that could bind `name`.
    fn imports(&self, uses: &[usize], name: &str) -> Vec<Import> {
        let items = uses
            .iter()
            .map(|entry| self.item(*entry))
            .filter(|item| item.text.contains(name) || item.text.contains('*'));
        items.flat_map(|item| imports::parse(&item.text)).collect()
    }
}

/// The module that `qualifier` names, seen from `module`.
fn absolute(module: &[String], qualifier: &[String]) -> Vec<String> {
    let mut path = module.to_vec();
    for segment in qualifier {
        match segment.as_str() {
            "crate" => path.truncate(1),
            "super" => drop(path.pop()),
            "self" => {}
            _ => path.push(segment.clone()),
        }
    }
    path
}
