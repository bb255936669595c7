//! A package of compiled shaders and their reflection: one writer, one reader.
//!
//! The format is described in `docs/package.md`.

#![forbid(unsafe_code)]

mod directory;
mod encoding;
mod error;
mod format;
mod program;
mod reader;
mod reflection;
mod stage;
mod writer;

pub use error::PackageError;
pub use format::{FORMAT_VERSION, checksum};
pub use program::{Dimension, EntryPoint, ProgramInfo, ShaderId};
pub use reader::{Package, Shader};
pub use reflection::{
    Binding, BindingKind, BindingRole, Block, BlockMember, Layout, Reflection, SpecializationConstant,
    Varying,
};
pub use stage::{Stage, Target};
pub use writer::{Donor, PackageWriter};
