//! The one value that holds every setting. `docs/settings.md` describes it to users.

mod file;

use std::{collections::BTreeMap, path::Path, path::PathBuf, str::FromStr};

use shader_package::{Stage, Target};
use shader_wire::wire;

use crate::{Diagnostic, files};
use file::settings_table;

/// How shaders are found and compiled. Paths are relative to the project's root.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Folders of programs besides the main one. Their programs' names start with the folder's name.
    pub folders: Vec<PathBuf>,
    /// Glob patterns, relative to a shader folder, of files and folders that hold no programs.
    pub exclude: Vec<String>,
    pub targets: Vec<Target>,
    pub shader_model: String,
    pub defines: BTreeMap<String, String>,
    /// Extra arguments for DXC.
    pub flags: Vec<String>,
    pub include: Vec<PathBuf>,
    /// Keeps source and line numbers in the shaders, for graphics debuggers.
    pub debug_info: bool,
    pub optimize: bool,
    /// How SPIR-V lays out hand-written and tight structs.
    pub layout: BufferLayout,
    pub shifts: Shifts,
    /// The largest table that may be root constants, in bytes.
    pub max_root_bytes: u32,
    /// The most variants that one program may have.
    pub max_variants: usize,
    /// How long one compile may take.
    pub timeout_seconds: u64,
    /// How much memory one compiler process may use.
    pub max_memory_mb: u64,
    pub max_cache_mb: u64,
    /// Warns of each block of shader data that no Rust type is checked against.
    pub report_uncovered: bool,
    /// Folders and files of Rust to search for types, besides `src`.
    pub types: Vec<PathBuf>,
    /// Other crates to take types from.
    pub crates: Vec<CrateTypes>,
    /// Settings for single programs, by name.
    pub programs: BTreeMap<String, ProgramSettings>,
}
settings_table!(Settings {
    folders, exclude, targets, shader_model, defines with file::defines, flags, include, debug_info,
    optimize, layout, shifts, max_root_bytes, max_variants, timeout_seconds, max_memory_mb, max_cache_mb,
    report_uncovered, types, crates, programs,
});

/// Settings for one program. Lists and defines add to the build's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProgramSettings {
    /// Its source, if that isn't found by the program's name.
    pub file: Option<PathBuf>,
    /// Entry points that their name or attributes don't give away.
    pub entries: BTreeMap<String, Stage>,
    /// Limits it to these of the build's targets.
    pub targets: Option<Vec<Target>>,
    pub shader_model: Option<String>,
    pub defines: BTreeMap<String, String>,
    pub flags: Vec<String>,
    pub include: Vec<PathBuf>,
    /// The Rust type to check a `cbuffer`, push-constant block or variable against.
    pub pairs: BTreeMap<String, String>,
}
settings_table!(ProgramSettings {
    file, entries, targets, shader_model, defines with file::defines, flags, include, pairs,
});

/// A dependency whose shared types are used here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CrateTypes {
    /// The folder that holds its `Cargo.toml`.
    pub path: PathBuf,
    /// Its enabled features, if they aren't just its default ones.
    pub features: Option<Vec<String>>,
}
settings_table!(CrateTypes { path, features });

/// DXC's SPIR-V layout modes. Structs in the default kind are the same under all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferLayout {
    /// As on D3D12.
    Dx,
    Scalar,
    /// std140 and std430.
    Gl,
    /// What DXC does when given no flag.
    Relaxed,
}
wire!(
    enum BufferLayout {
        Dx,
        Scalar,
        Gl,
        Relaxed,
    }
);

/// What is added to a register's number to give its Vulkan binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shifts {
    pub b: u32,
    pub t: u32,
    pub s: u32,
    pub u: u32,
}
settings_table!(Shifts { b, t, s, u });

impl FromStr for BufferLayout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "dx" => Ok(Self::Dx),
            "scalar" => Ok(Self::Scalar),
            "gl" => Ok(Self::Gl),
            "relaxed" => Ok(Self::Relaxed),
            _ => Err(format!("`{text}` is not one of dx, scalar, gl, relaxed")),
        }
    }
}

impl Shifts {
    /// Bindings equal register numbers, so `t1` and `s1` make one combined sampler.
    pub const NONE: Self = Self { b: 0, t: 0, s: 0, u: 0 };
}

impl Default for Shifts {
    fn default() -> Self {
        Self { b: 0, t: 100, s: 300, u: 400 }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            folders: Vec::new(),
            exclude: Vec::new(),
            targets: vec![Target::Spirv],
            shader_model: "6.6".into(),
            defines: BTreeMap::new(),
            flags: Vec::new(),
            include: Vec::new(),
            debug_info: false,
            optimize: true,
            layout: BufferLayout::Dx,
            shifts: Shifts::default(),
            max_root_bytes: 128,
            max_variants: 16_384,
            timeout_seconds: 300,
            max_memory_mb: 4096,
            max_cache_mb: 1024,
            report_uncovered: false,
            types: Vec::new(),
            crates: Vec::new(),
            programs: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// The name of the optional settings file in the main shader folder.
    pub const FILE_NAME: &str = "shaders.toml";

    /// Reads the settings file in `folder`, or gives the defaults if there is none.
    pub fn load(folder: &Path) -> Result<Self, Diagnostic> {
        let path = folder.join(Self::FILE_NAME);
        if !path.exists() {
            return Ok(Self::default());
        }
        file::parse(&files::slashed(&path), &files::decode(&files::read(&path)?))
    }

    /// The settings of the program called `name`, to change.
    pub fn program(&mut self, name: &str) -> &mut ProgramSettings {
        self.programs.entry(name.to_owned()).or_default()
    }
}
