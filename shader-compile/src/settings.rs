//! The one value that holds every setting. `docs/settings.md` describes it to users.

use serde::{Deserialize, Serialize};
use shader_package::{Stage, Target};
use std::{collections::BTreeMap, path::Path, path::PathBuf};

use crate::{Diagnostic, Location, files};

/// How shaders are found and compiled. Paths are relative to the project's root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Folders of programs besides the main one. Their programs' names start with the folder's name.
    pub folders: Vec<PathBuf>,
    /// Glob patterns, relative to a shader folder, of files and folders that hold no programs.
    pub exclude: Vec<String>,
    pub targets: Vec<Target>,
    pub shader_model: String,
    #[serde(deserialize_with = "define_values")]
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

/// Settings for one program. Lists and defines add to the build's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramSettings {
    /// Its source, if that isn't found by the program's name.
    pub file: Option<PathBuf>,
    /// Entry points that their name or attributes don't give away.
    pub entries: BTreeMap<String, Stage>,
    /// Limits it to these of the build's targets.
    pub targets: Option<Vec<Target>>,
    pub shader_model: Option<String>,
    #[serde(deserialize_with = "define_values")]
    pub defines: BTreeMap<String, String>,
    pub flags: Vec<String>,
    pub include: Vec<PathBuf>,
    /// The Rust type to check a `cbuffer`, push-constant block or variable against.
    pub pairs: BTreeMap<String, String>,
}

/// A dependency whose shared types are used here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CrateTypes {
    /// The folder that holds its `Cargo.toml`.
    pub path: PathBuf,
    /// Its enabled features, if they aren't just its default ones.
    pub features: Option<Vec<String>>,
}

/// DXC's SPIR-V layout modes. Structs in the default kind are the same under all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BufferLayout {
    /// As on D3D12.
    Dx,
    Scalar,
    /// std140 and std430.
    Gl,
    /// What DXC does when given no flag.
    Relaxed,
}

/// What is added to a register's number to give its Vulkan binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shifts {
    pub b: u32,
    pub t: u32,
    pub s: u32,
    pub u: u32,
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
        let text = files::decode(&files::read(&path)?);
        toml::from_str(&text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let before = text.get(..span.start).unwrap_or_default();
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
            let line = before.matches('\n').count() + 1;
            Diagnostic::error(error.message()).at(Location::new(
                &files::slashed(&path),
                &text,
                line,
                column,
                span.len(),
            ))
        })
    }

    /// The settings of the program called `name`, to change.
    pub fn program(&mut self, name: &str) -> &mut ProgramSettings {
        self.programs.entry(name.to_owned()).or_default()
    }
}

/// In a settings file, a define may also be an integer or a bool.
fn define_values<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<BTreeMap<String, String>, D::Error> {
    if !reader.is_human_readable() {
        return BTreeMap::deserialize(reader);
    }
    spell_defines(toml::Table::deserialize(reader)?).map_err(serde::de::Error::custom)
}

fn spell_defines(values: toml::Table) -> Result<BTreeMap<String, String>, String> {
    let mut defines = BTreeMap::new();
    for (name, value) in values {
        let text = match value {
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Boolean(flag) => u8::from(flag).to_string(),
            _ => return Err(format!("write the value of `{name}` in quotes")),
        };
        defines.insert(name, text);
    }
    Ok(defines)
}
