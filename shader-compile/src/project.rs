//! Everything that a compile starts from.

use shader_wire::wire;
use std::path::{Path, PathBuf};

use crate::{Diagnostic, Settings, files};

/// Where a project's shaders are, and how they are compiled.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    /// What the paths in the settings are relative to. It never reaches DXC, so outputs don't depend on it.
    pub root: PathBuf,
    /// The main shader folder, relative to `root`.
    pub folder: PathBuf,
    pub settings: Settings,
    /// Holds the generated headers and the library.
    pub include_dir: PathBuf,
    pub cache_dir: PathBuf,
}
wire!(struct Project { root, folder, settings, include_dir, cache_dir });

/// A project with its types, as the build helper saves it for the command line and hot reload.
#[derive(Clone, Debug)]
pub struct SavedProject {
    pub project: Project,
    pub model: shader_layout::model::Model,
    /// The generated headers: paths with their text.
    pub headers: Vec<(String, String)>,
}
wire!(struct SavedProject { project, model, headers });

impl SavedProject {
    pub const FILE_NAME: &str = "project.bin";

    /// Where a build whose shaders failed leaves a copy, since Cargo doesn't say where such a build ran.
    pub fn path_after_failure(target_dir: &Path, package: &str) -> PathBuf {
        target_dir.join("shaders/failed").join(package).join(Self::FILE_NAME)
    }
}

impl Project {
    /// Overrides where compiled shaders are cached.
    pub const CACHE_VARIABLE: &str = "SHADER_CACHE_DIR";
    /// The name by which DXC and messages know `include_dir`.
    pub(crate) const INCLUDE_ALIAS: &str = "shader-include";

    /// The cache folder that the user chose, or else `default`.
    pub fn cache_dir_or(default: PathBuf) -> PathBuf {
        std::env::var_os(Self::CACHE_VARIABLE)
            .filter(|chosen| !chosen.is_empty())
            .map_or(default, PathBuf::from)
    }

    /// Makes `folder` hold the HLSL library and the `generated` headers, which are paths with their text.
    pub fn write_headers(folder: &Path, mut generated: Vec<(String, String)>) -> Result<(), Diagnostic> {
        generated.extend(shader_library::FILES.iter().map(|(name, text)| ((*name).into(), (*text).into())));
        for subfolder in ["generated/", "shader/"] {
            let inside = generated
                .iter()
                .filter_map(|(name, text)| Some((name.strip_prefix(subfolder)?.into(), text.clone())));
            files::mirror(&folder.join(subfolder), &inside.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Every folder that can hold a program or a header of the user's, relative to `root`.
    pub fn source_folders(&self) -> Vec<&PathBuf> {
        let mut folders = vec![&self.folder];
        folders.extend(&self.settings.folders);
        folders.extend(&self.settings.include);
        for program in self.settings.programs.values() {
            folders.extend(&program.include);
        }
        folders
    }

    /// The file that DXC knows as `name`.
    pub fn resolve(&self, name: &str) -> PathBuf {
        match name.strip_prefix(Self::INCLUDE_ALIAS).and_then(|rest| rest.strip_prefix('/')) {
            Some(header) => self.include_dir.join(header),
            None => self.root.join(name),
        }
    }

    /// The name by which DXC knows `path`, which is absolute or relative to `root`.
    pub(crate) fn name_of(&self, path: &Path) -> String {
        let name = files::slashed(&files::tidy(path.strip_prefix(&self.root).unwrap_or(path)));
        if name.is_empty() { ".".into() } else { name }
    }
}
