//! What is remembered of the Rust source between runs, so that most edits need no parsing.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use shader_compile::files::{self, Digest};
use shader_compile::{Diagnostic, Diagnostics, Project};
use shader_layout::model::Model;
use shader_layout::syntax::witness;
use shader_wire::wire;

use super::Configuration;
use super::index::Index;
use super::recall::Recall;
use super::resolve::Resolver;
use super::skim::{Item, ItemKind, skim};

/// For one variable and for all. Systems limit the environment's size, and shapes only save time.
const MOST_SHAPE_BYTES: (usize, usize) = (16 << 10, 256 << 10);

#[derive(Default)]
pub(crate) struct Scan {
    /// Of the crates' configurations and their lists of files.
    inputs: Digest,
    /// The package and library name of each crate. The first is the one being built.
    crates: Vec<(String, Option<String>)>,
    folders: Vec<PathBuf>,
    files: Vec<SourceFile>,
    /// The names that resolving looked for. No other constant, alias or import can matter.
    consulted: BTreeSet<String>,
    fingerprints: HashMap<String, Option<u64>>,
    model: Vec<u8>,
    /// How the model was reached, and the digest of the configurations that it was reached under.
    traces: (Vec<u8>, Digest),
    /// The model of the HLSL library's own types, which never changes.
    library: Vec<u8>,
}
wire!(struct Scan { inputs, crates, folders, files, consulted, fingerprints, model, traces, library });

pub(super) struct SourceFile {
    /// From the root of the crate being built.
    pub path: String,
    pub crate_index: usize,
    digest: Digest,
    /// Of the items that can matter, without their positions.
    relevance: Option<Digest>,
    items: Vec<u8>,
    /// The name and line of each shared item, and what rustc should find for it.
    pub declarations: Vec<(String, usize, Option<Reading>)>,
}
wire!(struct SourceFile { path, crate_index, digest, relevance, items, declarations });

/// What was made of one declaration.
#[derive(Clone)]
pub(super) struct Reading {
    pub fingerprint: u64,
    /// See [`witness::write_shapes`].
    pub shapes: String,
}
wire!(struct Reading { fingerprint, shapes });

pub(crate) enum ScanError {
    /// The Rust doesn't parse, which is rustc's to report.
    Syntax {
        place: String,
        watched: Vec<PathBuf>,
    },
    Declarations(Diagnostics),
}

/// A declaration in another crate, for generated Rust to check.
pub(crate) struct DependencyCheck {
    pub library: String,
    pub key: u64,
    pub name: String,
    pub fingerprint: u64,
}

/// One crate's source.
pub(super) struct Crate {
    pub configuration: Configuration,
    /// The path of its `src`, ending in `/`.
    pub source_folder: String,
    pub paths: Vec<String>,
}
wire!(struct Crate { configuration, source_folder, paths });

impl Scan {
    /// Brings `previous` up to date, and says whether that changed it.
    pub fn update(
        previous: Option<Self>,
        project: &Project,
        own: &Configuration,
    ) -> Result<(Self, bool), ScanError> {
        let (crates, folders) = list_crates(project, own)?;
        let inputs = files::digest_of(&(&project.root, &crates));
        let mut scan = previous.unwrap_or_default();
        let (mut is_changed, mut is_relevant) = (false, scan.inputs != inputs);
        let read = |file: &SourceFile| fs::read(project.root.join(&file.path)).ok();
        let mut now = files::digest_each(scan.files.len(), 64, &|index| {
            Some(files::digest(&read(&scan.files[index])?))
        })
        .into_iter();
        scan.files.retain_mut(|file| {
            if now.next() != Some(Some(file.digest)) {
                let Some(bytes) = read(file) else {
                    is_relevant = true;
                    return false;
                };
                let (mut new, items) = SourceFile::new(file.path.clone(), file.crate_index, &bytes);
                new.relevance = Some(relevance(&items, &scan.consulted));
                new.declarations
                    .iter_mut()
                    .zip(&file.declarations)
                    .for_each(|(new, old)| new.2 = old.2.clone());
                (is_changed, is_relevant) = (true, is_relevant || new.relevance != file.relevance);
                *file = new;
            }
            true
        });
        if !is_relevant {
            return Ok((scan, is_changed));
        }

        let known: HashMap<String, SourceFile> =
            scan.files.into_iter().map(|file| (file.path.clone(), file)).collect();
        let names = crates
            .iter()
            .map(|one| (one.configuration.package.clone(), one.configuration.library.clone()))
            .collect();
        let library = shader_wire::decode(&scan.library).map_or_else(|| library_model(&project.root), Ok)?;
        let configured = files::digest_of(&crates.iter().map(|one| &one.configuration).collect::<Vec<_>>());
        let earlier = Recall::decode(&scan.model, &scan.traces.0).filter(|_| scan.traces.1 == configured);
        let consulted_before = scan.consulted;
        let mut scan = Self {
            inputs,
            crates: names,
            folders,
            library: shader_wire::encode(&library),
            ..Self::default()
        };
        let mut index = Index::new(&project.root, &crates, known);
        let outcome =
            with_large_stack(&mut index, |index| Resolver::run(index, library, earlier.unwrap_or_default()))?;
        let paths = index.files.iter().map(|(file, _)| project.root.join(&file.path));
        let resolved = outcome.map_err(|error| match error {
            ScanError::Syntax { place, .. } => {
                ScanError::Syntax { place, watched: scan.folders.iter().cloned().chain(paths).collect() }
            }
            other => other,
        })?;
        for (file, ordinal, reading) in resolved.witnesses {
            index.files[file].0.declarations[ordinal].2 = Some(reading);
        }
        let outside = index
            .files
            .iter()
            .map(|(file, _)| &file.path)
            .filter(|path| !crates.iter().any(|one| path.starts_with(&one.source_folder)));
        scan.folders.extend(outside.map(|path| project.root.join(path)));
        let is_same_interest = consulted_before == resolved.consulted;
        for (mut file, items) in index.files {
            if !is_same_interest || file.relevance.is_none() {
                file.relevance = Some(relevance(&items, &resolved.consulted));
            }
            scan.files.push(file);
        }
        let model = resolved.model;
        let mut note = |name: &String| _ = scan.fingerprints.insert(name.clone(), model.fingerprint_of(name));
        model.structs.keys().for_each(&mut note);
        model.enums.keys().for_each(&mut note);
        model.constants.keys().for_each(&mut note);
        Ok((
            Self {
                consulted: resolved.consulted,
                traces: (resolved.traces, configured),
                model: shader_wire::encode(&model),
                ..scan
            },
            true,
        ))
    }

    pub fn model(&self) -> Model {
        shader_wire::decode(&self.model).expect("the scan is checksummed")
    }

    pub fn model_digest(&self) -> Digest {
        files::digest(&self.model)
    }

    pub fn fingerprint_of(&self, name: &str) -> Option<u64> {
        self.fingerprints.get(name).copied()?
    }

    pub fn watched(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().cloned()
    }

    /// The variables that tell the macro what was read of this crate's declarations, and the checks for other crates'.
    pub fn witnesses(&self) -> (Vec<(String, String)>, Vec<DependencyCheck>) {
        let (mut variables, mut checks, mut shape_bytes) = (Vec::new(), Vec::new(), 0);
        for file in &self.files {
            let (package, library) = &self.crates[file.crate_index];
            for (name, line, reading) in &file.declarations {
                let Some(&Reading { fingerprint, ref shapes }) = reading.as_ref() else { continue };
                let key =
                    witness::key(package, file.path.rsplit('/').next().unwrap_or_default(), *line, name);
                if let Some(library) = library.clone() {
                    checks.push(DependencyCheck { library, key, name: name.clone(), fingerprint });
                    continue;
                }
                shape_bytes += shapes.len();
                let has_room = shapes.len() <= MOST_SHAPE_BYTES.0 && shape_bytes <= MOST_SHAPE_BYTES.1;
                variables.push((
                    witness::variable(key),
                    witness::value(fingerprint, if has_room { shapes } else { "" }),
                ));
            }
        }
        (variables, checks)
    }
}

impl SourceFile {
    /// The file at `path` and its items, without reading it again if it is in `known`.
    pub fn open(
        root: &Path,
        path: &str,
        crate_index: usize,
        known: &mut HashMap<String, Self>,
    ) -> Option<(Self, Vec<Item>)> {
        let Some(mut file) = known.remove(path) else {
            return Some(Self::new(path.into(), crate_index, &fs::read(root.join(path)).ok()?));
        };
        file.declarations.iter_mut().for_each(|declaration| declaration.2 = None);
        let items = shader_wire::decode(&file.items)?;
        Some((Self { crate_index, ..file }, items))
    }

    fn new(path: String, crate_index: usize, bytes: &[u8]) -> (Self, Vec<Item>) {
        let items = skim(&files::decode(bytes));
        let declarations = items
            .iter()
            .filter(|item| item.kind.is_shared())
            .map(|item| (item.name.clone(), item.name_line, None))
            .collect();
        (
            Self {
                path,
                crate_index,
                digest: files::digest(bytes),
                relevance: None,
                items: shader_wire::encode(&items),
                declarations,
            },
            items,
        )
    }
}

impl From<Diagnostic> for ScanError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Declarations(diagnostic.into())
    }
}

/// Reads the library's declarations as a crate of one file.
fn library_model(root: &Path) -> Result<Model, ScanError> {
    let path = "shader-library/lib.rs".to_owned();
    let known = HashMap::from([(
        path.clone(),
        SourceFile::new(path.clone(), 0, shader_library::SHARED_TYPES.as_bytes()).0,
    )]);
    let crates = [Crate {
        configuration: Configuration::default(),
        source_folder: "shader-library/".into(),
        paths: vec![path],
    }];
    Ok(Resolver::run(&Index::new(root, &crates, known), Model::default(), Recall::default())?.model)
}

/// Resolving recurses as deeply as the limits allow, in unoptimised code, and a main thread may have only 1 MB.
fn with_large_stack<A: Send, R: Send>(
    argument: A,
    work: impl FnOnce(A) -> R + Send,
) -> Result<R, Diagnostic> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, || work(argument));
        let thread = thread.map_err(|error| Diagnostic::error(format!("cannot start a thread: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn relevance(items: &[Item], consulted: &BTreeSet<String>) -> Digest {
    let matters = |item: &&Item| match item.kind {
        ItemKind::Constant | ItemKind::Alias | ItemKind::OtherType => consulted.contains(&item.name),
        ItemKind::Use => item.text.contains('*') || item.words().any(|word| consulted.contains(word)),
        ItemKind::Impl => false,
        _ => true,
    };
    let mut description = String::new();
    for item in items.iter().filter(matters) {
        for enclosing in std::iter::successors(Some(item), |item| Some(&items[item.parent?])) {
            description.extend([
                char::from(enclosing.kind as u8).encode_utf8(&mut [0; 4]),
                &*enclosing.name,
                "\0",
                &enclosing.conditions,
                "\0",
            ]);
        }
        description.extend([&item.text, "\0\0"]);
    }
    files::digest(description.as_bytes())
}

/// The crates to read, and the folders and files that their sources are in.
fn list_crates(project: &Project, own: &Configuration) -> Result<(Vec<Crate>, Vec<PathBuf>), Diagnostic> {
    let (root, settings, mut watched) = (&project.root, &project.settings, Vec::new());
    let mut list = |configuration, folder: &Path, extra: &[PathBuf]| {
        let source = files::tidy(&folder.join("src"));
        let mut paths = Vec::new();
        for place in [&source].into_iter().chain(extra) {
            let (full, name) = (root.join(place), files::slashed(&files::tidy(place)));
            if full.is_file() {
                paths.push(name);
            } else if full.is_dir() || *place == source {
                let prefix = files::prefix(place);
                paths.extend(
                    files::walk(&full)?
                        .iter()
                        .filter(|path| path.ends_with(".rs"))
                        .map(|path| [&*prefix, path].concat()),
                );
            } else {
                return Err(Diagnostic::error(format!(
                    "cannot look for types in {name}, which doesn't exist"
                )));
            }
            watched.push(full);
        }
        Ok(Crate { configuration, source_folder: files::prefix(&source), paths })
    };
    let mut crates = vec![list(own.clone(), Path::new(""), &settings.types)?];
    for dependency in &settings.crates {
        crates.push(list(own.of_dependency(root, dependency)?, &dependency.path, &[])?);
    }
    let manifests = settings.crates.iter().flat_map(|dependency| [root.join(&dependency.path), root.clone()]);
    watched.extend(manifests.map(|folder| folder.join("Cargo.toml")));
    Ok((crates, watched))
}
