//! The shared declarations of a crate, resolved and laid out.

mod encoding;
mod reorder;
mod storage;
mod types;

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::{Packing, Run, Shape};
pub use storage::{Member, MemberKind};
pub use types::{Matrix, Type};

/// Every shared declaration, by its HLSL name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub structs: BTreeMap<String, Struct>,
    pub enums: BTreeMap<String, Enum>,
    pub constants: BTreeMap<String, Constant>,
}

/// The argument of `#[shader_struct(..)]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Portable,
    Tight,
    Table,
    Material,
}

impl Kind {
    /// The rules of an in-place kind, or `None` for a packed one.
    pub fn rules(self) -> Option<crate::Rules> {
        match self {
            Self::Portable => Some(crate::Rules::Portable),
            Self::Tight => Some(crate::Rules::Tight),
            Self::Table | Self::Material => None,
        }
    }

    pub fn is_packed(self) -> bool {
        self.rules().is_none()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    /// Its name in HLSL.
    pub name: String,
    pub rust_name: String,
    pub kind: Kind,
    pub docs: String,
    /// The user's HLSL for the struct's body.
    pub hlsl: String,
    pub fields: Vec<Field>,
    /// Its bytes. For a table, these are its packed words.
    pub shape: Shape,
    pub packing: Packing,
    /// How many structs deep it is, counting itself.
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name in HLSL.
    pub name: String,
    pub rust_name: String,
    pub docs: String,
    pub ty: Type,
    pub semantic: String,
    /// Padding that the user wrote in a derived struct.
    pub is_padding: bool,
    /// Its offset in an in-place struct.
    pub offset: usize,
    /// Its position in a table.
    pub run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Enum {
    pub name: String,
    pub docs: String,
    pub variants: Vec<Variant>,
    pub fingerprint: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: String,
    pub docs: String,
    pub value: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub name: String,
    pub docs: String,
    pub ty: Type,
    /// The bits of each scalar, in memory order.
    pub scalars: Vec<u64>,
    pub fingerprint: u64,
}

impl Struct {
    /// The name of the HLSL struct that holds its bytes.
    pub fn storage_name(&self) -> String {
        if self.kind.is_packed() { alloc::format!("{}Data", self.name) } else { self.name.clone() }
    }
}

impl Model {
    /// The fingerprint of the declaration called `name`.
    pub fn fingerprint_of(&self, name: &str) -> Option<u64> {
        let of_struct = self.structs.get(name).map(|found| found.shape.fingerprint);
        let of_enum = || self.enums.get(name).map(|found| found.fingerprint);
        of_struct.or_else(of_enum).or_else(|| self.constants.get(name).map(|found| found.fingerprint))
    }

    /// The struct whose bytes the HLSL struct `name` holds.
    pub fn stored_as(&self, name: &str) -> Option<&Struct> {
        let in_place = self.structs.get(name).filter(|found| !found.kind.is_packed());
        in_place
            .or_else(|| self.structs.get(name.strip_suffix("Data")?).filter(|found| found.kind.is_packed()))
    }
}
