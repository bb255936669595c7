//! Materials: their fields for an editor, the store of all instances, and saving them.

mod reflection;
mod saved;
mod store;
pub(crate) mod value;

use std::fmt;

pub use reflection::{FieldHandle, Material, MaterialField, MaterialRef};
pub use saved::{AssetKind, AssetNames, Assets, SavedMaterial};
pub(crate) use saved::{load_asset, save_asset};
pub use store::Materials;
pub use value::Value;

use crate::PackError;

#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum MaterialError {
    NoSuchField {
        material: &'static str,
        field: String,
    },
    WrongType {
        field: &'static str,
        is: &'static str,
        asked: &'static str,
    },
    /// It is none, its block is free, or it is of another type.
    NoSuchInstance {
        material: &'static str,
        block: u32,
    },
    StillReferenced {
        block: u32,
        count: u32,
    },
    /// The store would be larger than a shader can address.
    Full,
    Pack(PackError),
    /// A saved material doesn't fit its type, or an asset has no name or cannot be loaded.
    Saved(String),
}

impl fmt::Display for MaterialError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchField { material, field } => write!(f, "`{material}` has no field `{field}`"),
            Self::WrongType { field, is, asked } => write!(f, "`{field}` is a `{is}`, not a `{asked}`"),
            Self::NoSuchInstance { material, block } => {
                write!(f, "there is no `{material}` at block {block}")
            }
            Self::StillReferenced { block, count } => {
                write!(f, "the material at block {block} is still referred to (references: {count})")
            }
            Self::Full => f.write_str("the materials would take more than 4 GiB"),
            Self::Pack(error) => error.fmt(f),
            Self::Saved(message) => f.write_str(message),
        }
    }
}

/// Shows the message, which is what `unwrap` and `main` should print.
impl fmt::Debug for MaterialError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for MaterialError {}
