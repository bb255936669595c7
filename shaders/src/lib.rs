//! The HLSL library, and the binding numbers that it shares with the compiler and the runtime.

#![no_std]
#![forbid(unsafe_code)]

mod types;

pub use types::SHARED_TYPES;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("shader/", $name, ".hlsli"), include_str!(concat!("../shader/", $name, ".hlsli")))),*]
    };
}

/// Each header's path, as it is included, and its text.
pub const FILES: &[(&str, &str)] = files![
    "bits",
    "bsdf",
    "color",
    "core",
    "debug_draw",
    "debug_draw_stages",
    "fullscreen",
    "gltf",
    "heap",
    "lighting",
    "material_scatter",
    "packing",
    "random",
    "samplers",
    "sampling",
    "surface",
    "surface_stages",
    "target"
];

/// What the name of each of the heap's arrays starts with.
pub const HEAP_VARIABLE_PREFIX: &str = "shader_heap_";
/// The descriptor set of the bindless heap.
pub const HEAP_SET: u32 = 0;
/// The descriptor set of root buffers, which are pushed.
pub const ROOT_SET: u32 = 1;
/// How many root buffers there can be of each kind.
pub const ROOT_SLOTS: u32 = 4;
/// The Vulkan binding of root CBV 0. Root SRVs and then root UAVs follow.
pub const FIRST_ROOT_BINDING: u32 = 1000;
/// The D3D12 register space of root constants.
pub const ROOT_CONSTANT_SPACE: u32 = 100;
/// The D3D12 register space of root buffers.
pub const ROOT_BUFFER_SPACE: u32 = 101;
