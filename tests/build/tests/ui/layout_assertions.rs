use shader_runtime::prelude::*;

#[shader_struct]
struct Inner {
    x: f32,
}

#[shader_struct]
#[shader(size = 40)]
struct Light {
    range: f32,
    #[shader(offset = 4)]
    direction: [f32; 3],
    #[shader(offset = 28)]
    inner: Inner,
}

#[shader_struct(tight)]
struct Vertex {
    position: [f32; 3],
}

#[shader_struct]
struct Holder {
    vertex: Vertex,
    nothing: [f32; 0],
}

fn main() {}
