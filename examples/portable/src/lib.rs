//! One shader and one set of structs for every target, drawn through wgpu.

pub mod scene;
pub mod webgpu;

pub mod shaders {
    shader_runtime::include_shaders!();
}
