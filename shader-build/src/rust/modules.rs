//! Fills the index by following `mod` declarations from each crate's roots, as rustc does.

use std::collections::{HashMap, HashSet};
use std::{path::Path, sync::Arc};

use shader_compile::files;
use syn::{Attribute, Expr, Lit, Meta, parse::Parser};

use super::Configuration;
use super::index::{Entry, Index, Presence};
use super::scan::{Crate, SourceFile};
use super::skim::{Item, ItemKind};

/// A file that is to be read as a module.
struct Visit {
    path: String,
    crate_index: usize,
    module: Arc<[String]>,
    presence: Presence,
    /// Where its own `mod name;` look, ending in `/`.
    children: String,
}

impl Index<'_> {
    /// Adds every file and its entries. Those in `known` are not read again.
    pub fn add_modules(&mut self, mut known: HashMap<String, SourceFile>) {
        let (root, crates) = (self.root, self.crates);
        // A file counts as the best way it is reached, and as unreached only if there is none.
        let (mut queues, mut others) = (<[Vec<Visit>; 4]>::default(), Vec::new());
        let rank = |visit: &Visit| [0, 3, 1, 2][visit.presence as usize];
        for (crate_index, one) in crates.iter().enumerate().rev() {
            for path in one.paths.iter().rev() {
                match Visit::of_root(one, crate_index, path) {
                    Some(root) => queues[rank(&root)].push(root),
                    None => others.push((crate_index, path)),
                }
            }
        }
        // Growing a map hashes its keys again, which is slow unoptimised.
        let mut seen = HashSet::with_capacity(known.len());
        self.by_name.reserve(known.len());
        self.imports_by_module.reserve(known.len());
        while let Some(visit) = queues.iter_mut().find_map(Vec::pop).or_else(|| {
            let (crate_index, path) =
                std::iter::from_fn(|| others.pop()).find(|(_, path)| !seen.contains(*path))?;
            Some(Visit::of_unreached(&crates[crate_index], crate_index, path))
        }) {
            if seen.insert(visit.path.clone())
                && let Some(file) = SourceFile::open(root, &visit.path, visit.crate_index, &mut known)
            {
                self.files.push(file);
                self.add_last_file(&visit, &known)
                    .into_iter()
                    .for_each(|child| queues[rank(&child)].push(child));
            }
        }
    }

    /// Adds the entries of the file just read, and gives the files of its modules.
    fn add_last_file(&mut self, visit: &Visit, known: &HashMap<String, SourceFile>) -> Vec<Visit> {
        let (file, configuration) = (self.files.len() - 1, &self.crates[visit.crate_index].configuration);
        let items = &self.files[file].1;
        let inner = |parent: Option<usize>| {
            let conditions =
                items.iter().filter(|item| item.kind == ItemKind::InnerCondition && item.parent == parent);
            conditions.map(|item| read_conditions(configuration, item).0).max().unwrap_or(Presence::Compiled)
        };
        let top = (visit.presence.max(inner(None)), visit.module.clone(), visit.children.clone());
        let (mut scopes, mut children) =
            (HashMap::<usize, (Presence, Arc<[String]>, String)>::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            let (around, module, folder) = item.parent.map_or(&top, |parent| &scopes[&parent]);
            let (own, path) = read_conditions(configuration, item);
            let presence = own.max(*around);
            let inside = || [&module[..], std::slice::from_ref(&item.name)].concat().into();
            match item.kind {
                ItemKind::Impl => drop(scopes.insert(index, (presence, module.clone(), folder.clone()))),
                ItemKind::InlineModule => {
                    let folder = files::prefix(&Path::new(folder).join(path.as_ref().unwrap_or(&item.name)));
                    scopes.insert(index, (presence.max(inner(Some(index))), inside(), folder));
                }
                ItemKind::FileModule => {
                    let mut add = |path: String, own_folder: String| {
                        let (crate_index, module) = (visit.crate_index, inside());
                        children.push(Visit { path, crate_index, module, presence, children: own_folder });
                    };
                    if let Some(path) = path {
                        let base = if item.parent.is_none() { &folder_of(&visit.path) } else { folder };
                        let found = files::slashed(&files::tidy(&Path::new(base).join(path)));
                        add(found.clone(), folder_of(&found));
                    } else {
                        let (beside, own_folder) =
                            ([folder, &item.name, ".rs"].concat(), [folder, &item.name, "/"].concat());
                        // rustc refuses a module that has both files.
                        if !known.contains_key(&beside) {
                            add(own_folder.clone() + "mod.rs", own_folder.clone());
                        }
                        add(beside, own_folder);
                    }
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

impl Visit {
    /// Gives `None` unless Cargo would start a library or a binary from `path`.
    fn of_root(one: &Crate, crate_index: usize, path: &str) -> Option<Self> {
        let inside = path.strip_prefix(&one.source_folder)?;
        let is_binary = |name: &str| !name.strip_suffix("/main.rs").unwrap_or(name).contains('/');
        if !matches!(inside, "lib.rs" | "main.rs") && !inside.strip_prefix("bin/").is_some_and(is_binary) {
            return None;
        }
        let presence =
            if crate_index == 0 || inside == "lib.rs" { Presence::Compiled } else { Presence::TestOnly };
        Some(Self {
            path: path.into(),
            crate_index,
            module: [top_module(one)].into(),
            presence,
            children: folder_of(path),
        })
    }

    /// Its module is guessed from its path.
    fn of_unreached(one: &Crate, crate_index: usize, path: &str) -> Self {
        let stem = path.trim_end_matches(".rs");
        let segments = stem.strip_prefix(&one.source_folder).unwrap_or(stem).split('/');
        let mut module = vec![top_module(one)];
        module.extend(segments.filter(|segment| *segment != "mod").map(String::from));
        let children = format!("{}/", stem.strip_suffix("/mod").unwrap_or(stem));
        Self {
            path: path.into(),
            crate_index,
            module: module.into(),
            presence: Presence::Unreached,
            children,
        }
    }
}

fn top_module(one: &Crate) -> String {
    one.configuration.library.clone().unwrap_or_else(|| "crate".into())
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

fn folder_of(path: &str) -> String {
    path[..path.rfind('/').map_or(0, |at| at + 1)].into()
}
