//! The layout engine. No other crate computes an offset.
//!
//! The core is `const fn`, so that rustc can run it for the macro, which sees one struct at a time, and the
//! build helper can run the same code on the source it has read.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "model")]
extern crate alloc;

pub mod fault;
pub mod fingerprint;
mod handle;
#[cfg(feature = "model")]
pub mod model;
mod packing;
mod placement;
mod scalar;
mod shape;
#[cfg(feature = "syntax")]
pub mod syntax;

pub use handle::HandleKind;
pub use packing::{Packing, Position, Run, TableLayout, pack_runs};
pub use placement::{Placed, Placement, Placer, Rules};
pub use scalar::{Scalar, ScalarKind};
pub use shape::{Lanes, Shape};

/// The size of a constant-buffer row, in bytes.
pub const ROW_BYTES: usize = 16;
/// The largest in-place struct, in bytes.
pub const MAX_STRUCT_BYTES: usize = 16 << 20;
/// The largest table, in 32-bit words. SPIR-V allows a struct 16,383 members, and each word is one.
pub const MAX_TABLE_WORDS: usize = 4096;
/// How deeply types, arrays and constants may nest.
pub const MAX_NESTING: usize = 64;
/// Materials are stored in blocks of this many bytes.
pub const MATERIAL_BLOCK_BYTES: usize = 32;
