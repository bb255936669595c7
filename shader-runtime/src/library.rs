//! The structs that the HLSL library uses. `shader-build` writes a header for each.

use crate::prelude::*;

shader_library::declare_shared_types!();
