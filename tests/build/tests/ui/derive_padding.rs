use shader_runtime::prelude::*;

#[derive(Clone, Copy, ShaderStruct)]
#[repr(C)]
struct Sprite {
    position: [f32; 3],
    tint: [f32; 4],
    depth: f32,
}

#[derive(Clone, Copy, ShaderStruct)]
struct Unordered {
    x: [f32; 4],
}

fn main() {}
