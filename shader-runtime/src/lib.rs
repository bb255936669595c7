//! Declare a struct once in Rust, and use it in HLSL. A CPU/GPU mismatch is a build error.
//!
//! ```
//! use shader_runtime::{glam::Vec3, prelude::*};
//!
//! #[shader_struct]
//! pub struct Light { pub direction: Vec3, pub range: f32, pub color: Vec3 }
//!
//! let light = Light { range: 10.0, ..Default::default() };
//! assert_eq!(as_bytes(&[light]).len(), 32);
//! ```
//!
//! `shader-build` writes the same layout to `generated/Light.hlsli` and compiles the shaders, and
//! [`include_shaders!`] gives a typed constant for each of them. The manual is in the repository's `docs/`.

#![deny(clippy::unwrap_used)]
#![cfg_attr(test, allow(clippy::unwrap_used))]

extern crate self as shader_runtime;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod d3d12;
#[cfg(feature = "hot-reload")]
pub mod hot_reload;
pub mod library;
pub mod material;
mod program;
mod sampler;
mod table;
mod traits;
mod types;
mod vertex;
#[cfg(feature = "vulkan")]
pub mod vulkan;

#[cfg(feature = "vulkan")]
pub use ash;
pub use bytemuck;
#[cfg(feature = "glam")]
pub use glam;
#[cfg(feature = "half")]
pub use half;
pub use shader_layout::{HandleKind, Scalar, ScalarKind};
pub use shader_package as package;
pub use shader_package::{Package, PackageError, Reflection, Shader, Stage, Target};

pub use program::{Binding, EnumChoice, PermutationKey, Program, ProgramError, Variant};
pub use sampler::{AddressMode, Filter, SamplerPreset};
pub use table::{PackError, Packed, Table};
pub use traits::{
    Field, Matches, NO_ROOT, Plain, Reference, ShaderData, ShaderStruct, ShaderType, UNTYPED, Untyped,
    Visitor, as_bytes,
};
pub use types::*;
pub use vertex::{Vertex, VertexAttribute, VertexField, VertexLayout};

/// Shares a struct with HLSL, as `generated/Name.hlsli`.
///
/// | Written | Meaning |
/// |---|---|
/// | `#[shader_struct]` | The struct is the GPU's bytes, and is right in every use. |
/// | `#[shader_struct(tight)]` | C packing, for structured buffers, raw buffers and vertices. |
/// | `#[shader_struct(table)]` | An ordinary struct that packs into words. See [`Table`]. |
/// | `#[shader_struct(material)]` | A table that starts with the common material head. |
///
/// It implements `Clone`, `Copy` and `Default`; in-place kinds also get `Pod`, `new` and `ZERO`. Write other
/// derives below it. `#[shader(..)]` takes `size`, `rename` and `hlsl` on the struct, and `offset`, `default`,
/// `rename`, `as`, `semantic`, `bits`, `min` and `max` on a field.
pub use shader_macros::shader_struct;

/// Shares an existing `#[repr(C)]` struct without changing it. Missing padding is an error that says what to
/// add. Fields whose names start with `_` are padding.
pub use shader_macros::ShaderStruct;

/// Shares an enum without fields. In HLSL its variants are `uint` constants: `Name::Variant`.
/// `#[shader_enum(flags)]` makes them bits to combine into [`Flags`].
pub use shader_macros::shader_enum;

/// Shares a constant, bit for bit, as `generated/NAME.hlsli`.
pub use shader_macros::shader_const;

/// The macros, field types and traits.
pub mod prelude {
    pub use crate::material::{Material, MaterialRef};
    pub use crate::types::*;
    pub use crate::{ShaderData, ShaderStruct, Table, as_bytes, field_range};
    pub use crate::{shader_const, shader_enum, shader_struct};
}

/// Declares what `shader-build` generated: a [`Program`] constant for each program, a module of its bindings
/// and permutation key, and `package()`. Folders become modules.
#[macro_export]
macro_rules! include_shaders {
    () => {
        ::core::include!(::core::env!(
            "SHADER_PROGRAMS",
            "`include_shaders!` needs `shader_build::Build::new().compile()` in build.rs"
        ));
    };
}

/// The bytes of a field within an in-place struct, for uploading only that part.
///
/// ```
/// # use shader_runtime::prelude::*;
/// #[shader_struct]
/// struct Frame { time: f32, tint: [f32; 3] }
/// assert_eq!(field_range!(Frame, tint), 16..28);
/// ```
#[macro_export]
macro_rules! field_range {
    ($type:ty, $($field:tt)+) => {{
        let start = ::core::mem::offset_of!($type, $($field)+);
        start..start + $crate::__private::size_of_field(|value: &$type| &raw const value.$($field)+)
    }};
}
