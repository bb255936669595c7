//! Every item of every crate, with its module and whether it is compiled, and lookup by name.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use proc_macro2::Span;
use shader_compile::Location;
use shader_compile::files::{self, Digest};
use syn::{Attribute, Expr, Lit, Meta, parse::Parser};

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
    pub module: Vec<String>,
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
    root: &'a Path,
    crates: &'a [Crate],
    pub files: Vec<(SourceFile, Vec<Item>)>,
    pub entries: Vec<Entry>,
    pub consulted: RefCell<BTreeSet<String>>,
    /// By entry.
    pub traces: RefCell<Vec<Trace>>,
    identities: Vec<OnceCell<Digest>>,
    by_name: HashMap<String, Vec<usize>>,
    imports_by_module: HashMap<Vec<String>, Vec<usize>>,
}

/// A file that is to be read as a module.
struct Visit {
    path: String,
    crate_index: usize,
    module: Vec<String>,
    presence: Presence,
    /// Where its own `mod name;` look, ending in `/`.
    children: String,
}

impl<'a> Index<'a> {
    pub fn new(root: &'a Path, crates: &'a [Crate], mut known: HashMap<String, SourceFile>) -> Self {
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
        let mut visits = Vec::new();
        for (crate_index, one) in crates.iter().enumerate() {
            let top = one.configuration.library.clone().unwrap_or_else(|| "crate".into());
            for path in &one.paths {
                let inside = path.strip_prefix(&one.source_folder);
                let segments: Vec<&str> = inside.unwrap_or(path).trim_end_matches(".rs").split('/').collect();
                let is_root = inside.is_some()
                    && matches!(segments[..], ["lib"] | ["main"] | ["bin", _] | ["bin", _, "main"]);
                let presence = match (is_root, crate_index == 0 || segments == ["lib"]) {
                    (true, true) => Presence::Compiled,
                    (true, false) => Presence::TestOnly,
                    (false, _) => Presence::Unreached,
                };
                let named = segments
                    .iter()
                    .filter(|segment| !is_root && **segment != "mod")
                    .map(|segment| segment.to_string());
                let children = if is_root { folder_of(path) } else { children_of(path) };
                visits.push(Visit {
                    path: path.clone(),
                    crate_index,
                    module: [top.clone()].into_iter().chain(named).collect(),
                    presence,
                    children,
                });
            }
        }
        // A file counts as the best way it is reached, and as unreached only if there is none.
        let mut queues: [Vec<Visit>; 4] = Default::default();
        let rank = |visit: &Visit| [0, 3, 1, 2][visit.presence as usize];
        visits.into_iter().rev().for_each(|visit| queues[rank(&visit)].push(visit));
        let mut seen = HashSet::new();
        while let Some(visit) = queues.iter_mut().find_map(Vec::pop) {
            if seen.insert(visit.path.clone())
                && let Some(file) = SourceFile::open(root, &visit.path, visit.crate_index, &mut known)
            {
                index.files.push(file);
                index.add_last_file(&visit).into_iter().for_each(|child| queues[rank(&child)].push(child));
            }
        }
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
                let place = (&self.files[*file].0.path, *presence as u8, module, owner);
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
            &|entry| self.entries[entry].module == absolute(&here.module, qualifier),
            &|entry| !qualifier.is_empty() && self.entries[entry].module.ends_with(qualifier),
            &|entry| {
                globs.iter().any(|glob| {
                    self.entries[entry].module == absolute(&here.module, glob)
                        || self.entries[entry].module == **glob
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

    /// Adds the entries of the file just read, and gives the files of its modules.
    fn add_last_file(&mut self, visit: &Visit) -> Vec<Visit> {
        let (file, configuration) = (self.files.len() - 1, &self.crates[visit.crate_index].configuration);
        let items = &self.files[file].1;
        let inner = |parent: Option<usize>| {
            let conditions =
                items.iter().filter(|item| item.kind == ItemKind::InnerCondition && item.parent == parent);
            conditions.map(|item| read_conditions(configuration, item).0).max().unwrap_or(Presence::Compiled)
        };
        let top = (visit.presence.max(inner(None)), visit.module.clone(), visit.children.clone());
        let (mut scopes, mut children) =
            (HashMap::<usize, (Presence, Vec<String>, String)>::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            let (around, module, folder) = item.parent.map_or(&top, |parent| &scopes[&parent]);
            let (own, path) = read_conditions(configuration, item);
            let presence = own.max(*around);
            let inside = || [&module[..], std::slice::from_ref(&item.name)].concat();
            match item.kind {
                ItemKind::Impl => drop(scopes.insert(index, (presence, module.clone(), folder.clone()))),
                ItemKind::InlineModule => {
                    let folder = format!("{folder}{}/", path.as_ref().unwrap_or(&item.name));
                    scopes.insert(index, (presence.max(inner(Some(index))), inside(), folder));
                }
                ItemKind::FileModule => {
                    let base = if path.is_some() && item.parent.is_none() {
                        folder_of(&visit.path)
                    } else {
                        folder.clone()
                    };
                    let options = path.clone().map_or_else(
                        || vec![format!("{}.rs", item.name), format!("{}/mod.rs", item.name)],
                        |path| vec![path],
                    );
                    children.extend(options.iter().map(|option| {
                        let found = files::slashed(&files::tidy(&Path::new(&base).join(option)));
                        let children = if path.is_some() { folder_of(&found) } else { children_of(&found) };
                        Visit {
                            path: found,
                            crate_index: visit.crate_index,
                            module: inside(),
                            presence,
                            children,
                        }
                    }));
                }
                ItemKind::InnerCondition => {}
                kind => {
                    if kind == ItemKind::Use && presence <= Presence::Unreached {
                        self.imports_by_module.entry(module.clone()).or_default().push(self.entries.len());
                    } else if kind != ItemKind::Use {
                        self.by_name.entry(item.name.clone()).or_default().push(self.entries.len());
                    }
                    let owner = item
                        .parent
                        .map(|parent| &items[parent])
                        .filter(|parent| parent.kind == ItemKind::Impl);
                    self.entries.push(Entry {
                        file,
                        item: index,
                        presence,
                        module: module.clone(),
                        owner: owner.map(|owner| owner.name.clone()),
                    });
                }
            }
        }
        children
    }
}

/// Whether an item's own attributes keep it, and its `#[path]`.
fn read_conditions(configuration: &Configuration, item: &Item) -> (Presence, Option<String>) {
    if item.conditions.is_empty() {
        return (Presence::Compiled, None);
    }
    let mut attributes = Attribute::parse_outer.parse_str(&item.conditions).unwrap_or_default();
    let is_for_tests = || {
        item.conditions
            .split(|character: char| !character.is_alphanumeric() && character != '"')
            .any(|word| matches!(word, "test" | "doctest"))
    };
    let presence = if configuration.apply(&mut attributes) {
        Presence::Compiled
    } else if is_for_tests() {
        Presence::TestOnly
    } else {
        Presence::ConfiguredOut
    };
    let path = attributes.iter().find_map(|attribute| match &attribute.meta {
        Meta::NameValue(syn::MetaNameValue {
            path,
            value: Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }),
            ..
        }) if path.is_ident("path") => Some(text.value()),
        _ => None,
    });
    (presence, path)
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

fn folder_of(path: &str) -> String {
    path[..path.rfind('/').map_or(0, |at| at + 1)].into()
}

fn children_of(path: &str) -> String {
    if path.ends_with("/mod.rs") { folder_of(path) } else { format!("{}/", path.trim_end_matches(".rs")) }
}
