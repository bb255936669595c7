//! One run of the helper. Any edit to Rust causes one, so each step first tries to show that it has nothing to do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use shader_compile::files::{self, Digest};
use shader_compile::{
    Changes, Diagnostic, Diagnostics, Manifest, Previous, Project, SavedProject, Statistics, dxc,
};
use shader_layout::model::Model;
use shader_package::PackageWriter;
use shader_wire::{Decode, Encode, wire};

use crate::rust::{Configuration, Scan, ScanError};
use crate::{cargo, constants, hlsl};

/// What a build produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Built {
    /// The package, to ship as a file if it is to be loaded from one.
    pub package_path: PathBuf,
    /// The folder that holds `generated/` and `shader/`.
    pub include_dir: PathBuf,
    /// The Rust that `include_shaders!` includes.
    pub constants_path: PathBuf,
    pub warnings: Diagnostics,
    pub statistics: Statistics,
    pub(crate) witnesses: Vec<(String, String)>,
    pub(crate) watched: BTreeSet<PathBuf>,
    /// Include folders that don't exist. A header that appears in one may shadow another.
    pub(crate) awaited: Vec<PathBuf>,
}

pub(crate) struct Run {
    pub project: Project,
    pub configuration: Configuration,
    pub out_dir: PathBuf,
    pub header_dir: Option<PathBuf>,
    pub target_dir: Option<PathBuf>,
}

/// The result of the last compile.
struct Compiled {
    manifest: Manifest,
    warnings: Diagnostics,
    constants: String,
    package_len: u64,
}
wire!(struct Compiled { manifest, warnings, constants, package_len });

impl Run {
    pub fn execute(self) -> Result<Built, Diagnostics> {
        let project = &self.project;
        let mut built = Built {
            package_path: self.out_dir.join("shaders.pkg"),
            include_dir: project.include_dir.clone(),
            constants_path: self.out_dir.join("programs.rs"),
            warnings: Diagnostics::default(),
            statistics: Statistics::default(),
            witnesses: Vec::new(),
            watched: BTreeSet::new(),
            awaited: Vec::new(),
        };
        for folder in project.source_folders() {
            let path = files::tidy(&project.root.join(folder));
            if *folder != project.folder && !path.exists() {
                built.awaited.push(path.clone());
            }
            built.watched.insert(path);
        }
        // What an earlier version of the helper saved may mean something else.
        let helper = files::digest_of(&format!(
            "{:?}",
            env::current_exe().and_then(|path| path.metadata()?.modified()).ok()
        ));

        // Both read many small files, and neither needs the other.
        let (scanned, previous) = thread::scope(|scope| {
            let shaders = scope.spawn(|| {
                let compiled: Compiled = self.load("shaders.bin", helper)?;
                Some((compiled.manifest.source_changes(project), compiled))
            });
            let scanned = Scan::update(self.load("types.bin", helper), project, &self.configuration);
            (scanned, shaders.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (scan, is_changed) = match scanned {
            Ok(updated) => updated,
            Err(ScanError::Declarations(diagnostics)) => return Err(diagnostics),
            Err(ScanError::Syntax { place, watched }) => {
                built.watched.extend(watched);
                let programs = previous
                    .map(|(_, compiled)| compiled.constants)
                    .map_or_else(|| constants::without_compiling(project, &Default::default()), Ok)?;
                return self.finish_without_shaders(built, programs + &constants::unparsed(&place));
            }
        };
        built.watched.extend(scan.watched());
        let dependency_checks;
        (built.witnesses, dependency_checks) = scan.witnesses();
        let has_new_headers = self.write_headers(&scan, helper)?;
        if is_changed {
            self.save("types.bin", helper, &scan)?;
        }
        if cargo::is_docs_only() {
            let programs = constants::without_compiling(project, &scan.model())?;
            return self.finish_without_shaders(built, programs);
        }

        let previous = previous.map(|(changes, compiled)| {
            (
                compiled.manifest.add_model_changes(changes, project, &|name| scan.fingerprint_of(name)),
                compiled,
            )
        });
        let package_len = built.package_path.metadata().ok().map(|found| found.len());
        let compiled = match previous {
            Some((changes, compiled)) if changes.is_empty() && package_len == Some(compiled.package_len) => {
                compiled
            }
            previous => {
                let model = scan.model();
                if !has_new_headers {
                    // Someone may have edited a generated header, so the stamp isn't trusted here.
                    Project::write_headers(&project.include_dir, hlsl::headers(&model))?;
                }
                self.compile(&model, previous, helper, &mut built)?
            }
        };
        let source = compiled.constants + &constants::dependency_checks(&dependency_checks);
        files::write_if_changed(&built.constants_path, source.as_bytes())?;
        built.warnings = compiled.warnings;
        for folder in &built.awaited {
            let message = format!("the include folder {} doesn't exist", folder.display());
            built.warnings.push(
                Diagnostic::warning(message).note("every build looks for it, and compiles this crate again"),
            );
        }
        self.watch_includes(&compiled.manifest, &mut built.watched);
        Ok(built)
    }

    fn compile(
        &self,
        model: &Model,
        previous: Option<(Changes, Compiled)>,
        helper: Digest,
        built: &mut Built,
    ) -> Result<Compiled, Diagnostics> {
        let (changes, last) = previous.unzip();
        let package = fs::read(&built.package_path).unwrap_or_default();
        let previous = changes.zip(last.as_ref()).map(|(changes, last)| Previous {
            manifest: &last.manifest,
            changes,
            package: &package,
        });
        let output = cargo::compiler().recompile(&self.project, model, previous).inspect_err(|_| {
            // `cargo shader` is most useful when the build is broken.
            let copy = self
                .target_dir
                .as_ref()
                .map(|target| SavedProject::path_after_failure(target, &self.configuration.package));
            let saved = files::read(&self.out_dir.join(SavedProject::FILE_NAME));
            copy.iter().zip(saved).for_each(|(copy, saved)| drop(files::write_if_changed(copy, &saved)));
        })?;
        let constants = match last {
            Some(last) if output.has_same_programs => last.constants,
            _ => constants::of_programs(&output.programs)?,
        };
        // Until the new manifest is saved, the old one must not vouch for the new package.
        let _ = fs::remove_file(self.out_dir.join("shaders.bin"));
        files::write_if_changed(&built.package_path, &output.package)?;
        built.statistics = output.statistics;
        let compiled = Compiled {
            manifest: output.manifest,
            warnings: output.warnings,
            constants,
            package_len: output.package.len() as u64,
        };
        self.save("shaders.bin", helper, &compiled)?;
        Ok(compiled)
    }

    fn finish_without_shaders(&self, built: Built, constants: String) -> Result<Built, Diagnostics> {
        files::write_if_changed(&built.constants_path, constants.as_bytes())?;
        for (path, placeholder) in [
            (built.package_path.clone(), PackageWriter::default().finish()),
            (self.out_dir.join(SavedProject::FILE_NAME), Vec::new()),
        ] {
            if !path.exists() {
                files::write_if_changed(&path, &placeholder)?;
            }
        }
        Ok(built)
    }

    /// Writes the headers wherever a stamp doesn't show them to be current, and says whether it wrote
    /// those that DXC reads.
    fn write_headers(&self, scan: &Scan, helper: Digest) -> Result<bool, Diagnostic> {
        let stamp = format!("{:032x}", files::digest_of(&(helper, scan.model_digest(), &self.project)));
        let is_stale =
            |folder: &Path| fs::read_to_string(folder.join(".stamp")).ok().as_ref() != Some(&stamp);
        // docs.rs lets a build write only to `OUT_DIR`.
        let copy = self.header_dir.as_ref().filter(|_| !cargo::is_docs_only());
        let stale: Vec<&PathBuf> =
            [&self.project.include_dir].into_iter().chain(copy).filter(|folder| is_stale(folder)).collect();
        if stale.is_empty() {
            return Ok(false);
        }
        let model = scan.model();
        let saved = SavedProject { project: self.project.clone(), headers: hlsl::headers(&model), model };
        // If the build is killed from here on, no old stamp may vouch for what it wrote.
        stale.iter().for_each(|folder| drop(fs::remove_file(folder.join(".stamp"))));
        files::write_if_changed(&self.out_dir.join(SavedProject::FILE_NAME), &files::seal(&saved))?;
        for folder in &stale {
            Project::write_headers(folder, saved.headers.clone())?;
            files::write_if_changed(&folder.join(".stamp"), stamp.as_bytes())?;
        }
        Ok(stale[0] == &self.project.include_dir)
    }

    /// Adds the files that were read from outside the watched folders, and DXC itself.
    fn watch_includes(&self, manifest: &Manifest, watched: &mut BTreeSet<PathBuf>) {
        for name in manifest.files_outside() {
            let path = files::tidy(&self.project.resolve(name));
            // Where an include was missed, a new file would be noticed by its folder.
            watched.extend(if path.exists() { Some(path) } else { path.parent().map(PathBuf::from) });
        }
        watched.extend(dxc::locate().map(|found| found.library));
    }

    fn load<T: Decode>(&self, name: &str, helper: Digest) -> Option<T> {
        let bytes = fs::read(self.out_dir.join(name)).ok()?;
        files::unseal(bytes.strip_prefix(&helper.to_le_bytes())?)
    }

    fn save(&self, name: &str, helper: Digest, value: &dyn Encode) -> Result<(), Diagnostic> {
        files::write_if_changed(
            &self.out_dir.join(name),
            &[&helper.to_le_bytes(), &files::seal(value)[..]].concat(),
        )
    }
}
