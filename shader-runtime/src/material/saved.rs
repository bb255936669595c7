//! Saving a material by field name. Heap indices and blocks mean nothing in the next run, so they are saved as
//! the names of their assets.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::value::{load_field, save_fields};
use super::{Material, MaterialError, MaterialRef, Value};
use crate::library::MaterialHead;
use crate::{Field, Handle, HandleKind, SamplerPreset};

/// The format that this release writes.
const FORMAT: u32 = 1;
const HEAD: &str = "head";

/// A material as serde sees it. It survives added, removed and reordered fields.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SavedMaterial {
    pub format: u32,
    /// The name of its type.
    pub material: String,
    pub fields: BTreeMap<String, Value>,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssetKind {
    Handle(HandleKind),
    /// An instance of the material of this name.
    Material(&'static str),
}

/// Your asset system. An index is a handle's slot or a material's block.
pub trait Assets {
    fn name_of(&self, kind: AssetKind, index: u32) -> Option<String>;

    fn load(&mut self, kind: AssetKind, name: &str) -> Result<u32, String>;
}

/// The simplest [`Assets`]: names for what is already loaded.
#[derive(Clone, Debug, Default)]
pub struct AssetNames {
    names: HashMap<(AssetKind, u32), String>,
    indices: HashMap<(AssetKind, String), u32>,
}

impl SavedMaterial {
    pub fn new<M: Material>(material: &M, assets: &dyn Assets) -> Result<Self, MaterialError> {
        let mut material = *material;
        let Value::Fields(mut fields) = material.save(assets).map_err(Self::fault::<M>)? else {
            unreachable!("a table saves its fields")
        };
        fields.insert(HEAD.into(), save_head(material.head_mut(), assets).map_err(Self::fault::<M>)?);
        Ok(Self { fields, ..Self::empty::<M>() })
    }

    /// Fields that weren't saved take their defaults.
    pub fn load<M: Material>(&self, assets: &mut dyn Assets) -> Result<M, MaterialError> {
        if self.format > FORMAT {
            return Err(Self::fault::<M>(format!(
                "it has format {}, newer than this program's {FORMAT}",
                self.format
            )));
        } else if self.material != M::NAME {
            return Err(Self::fault::<M>(format!("it was saved from a `{}`", self.material)));
        }
        let (mut material, mut fields) = (M::default(), self.fields.clone());
        if let Some(head) = fields.remove(HEAD) {
            load_head(material.head_mut(), &head, assets)
                .map_err(|error| Self::fault::<M>(format!("`{HEAD}`: {error}")))?;
        }
        material.load(&Value::Fields(fields), assets).map(|()| material).map_err(Self::fault::<M>)
    }

    /// The saved top-level fields that `M` doesn't have, which [`Self::load`] leaves out.
    pub fn unknown_fields<M: Material>(&self) -> impl Iterator<Item = &str> {
        self.fields
            .keys()
            .map(String::as_str)
            .filter(|name| *name != HEAD && M::FIELDS.iter().all(|field| field.name != *name))
    }

    pub(super) fn empty<M: Material>() -> Self {
        Self { format: FORMAT, material: M::NAME.into(), fields: BTreeMap::new() }
    }

    fn fault<M: Material>(cause: String) -> MaterialError {
        MaterialError::Saved(format!("cannot save or load `{}`: {cause}", M::NAME))
    }
}

impl fmt::Display for AssetKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Handle(kind) => write!(f, "`{kind:?}`"),
            Self::Material(name) => write!(f, "`{name}`"),
        }
    }
}

impl AssetNames {
    pub fn name_handle<H: Handle>(&mut self, name: &str, handle: H) {
        self.insert(AssetKind::Handle(H::KIND), name, handle.to_raw());
    }

    pub fn name_material<M: Material>(&mut self, name: &str, material: MaterialRef<M>) {
        self.insert(AssetKind::Material(M::NAME), name, material.block());
    }

    fn insert(&mut self, kind: AssetKind, name: &str, index: u32) {
        self.names.insert((kind, index), name.into());
        self.indices.insert((kind, name.into()), index);
    }
}

impl Assets for AssetNames {
    fn name_of(&self, kind: AssetKind, index: u32) -> Option<String> {
        self.names.get(&(kind, index)).cloned()
    }

    fn load(&mut self, kind: AssetKind, name: &str) -> Result<u32, String> {
        self.indices.get(&(kind, name.into())).copied().ok_or_else(|| format!("no {kind} is called `{name}`"))
    }
}

/// As an in-place struct the head would be saved as words, and any change to it would break every saved material.
/// The shader index is left out, since the store chooses it anew in each run.
fn save_head(head: &MaterialHead, assets: &dyn Assets) -> Result<Value, String> {
    save_fields(vec![("flags", head.flags.save(assets)), ("opacity", head.opacity.save(assets))])
}

fn load_head(head: &mut MaterialHead, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
    load_field(&mut head.flags, ("flags", None), saved, assets)?;
    load_field(&mut head.opacity, ("opacity", None), saved, assets)
}

/// Nothing is saved as "", and a sampler preset under its own name.
pub(crate) fn save_asset(kind: AssetKind, index: u32, assets: &dyn Assets) -> Result<Value, String> {
    let preset = presets(kind).find(|preset| preset.index() == index).map(|preset| preset.to_string());
    let name = (index == 0).then(String::new).or(preset).or_else(|| assets.name_of(kind, index));
    name.map(Value::Text).ok_or_else(|| format!("{kind} {index} has no asset name"))
}

pub(crate) fn load_asset(kind: AssetKind, value: &Value, assets: &mut dyn Assets) -> Result<u32, String> {
    let Value::Text(name) = value else { return Err(value.unlike("an asset's name")) };
    let preset = presets(kind).find(|preset| preset.to_string() == *name).map(SamplerPreset::index);
    name.is_empty().then_some(0).or(preset).map_or_else(|| assets.load(kind, name), Ok)
}

fn presets(kind: AssetKind) -> impl Iterator<Item = SamplerPreset> {
    SamplerPreset::all().filter(move |_| matches!(kind, AssetKind::Handle(kind) if kind.is_sampler()))
}
