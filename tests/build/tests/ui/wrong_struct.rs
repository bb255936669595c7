use shader_runtime::prelude::*;

use shader_runtime::vulkan::{BufferSlice, DescriptorSets, Pipeline};
use shader_runtime::{Binding, ash::vk};

#[shader_struct]
struct Light {
    range: f32,
}

#[shader_struct(table)]
struct Shade {
    image: Texture2D,
}

unsafe fn push(pipeline: &Pipeline<{ Shade::FINGERPRINT }>, commands: vk::CommandBuffer) {
    unsafe { pipeline.push(commands, &Light::ZERO) }
}

unsafe fn bind(sets: &mut DescriptorSets, binding: Binding<{ Shade::FINGERPRINT }>, slice: BufferSlice<Light>) {
    let _ = unsafe { sets.buffer(binding, slice) };
}

fn cube_for_flat(cube: TextureCube) -> Shade {
    Shade { image: cube }
}

fn main() {}
