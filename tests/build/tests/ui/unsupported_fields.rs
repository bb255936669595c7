use shader_runtime::prelude::*;

#[shader_struct]
struct Bad {
    enabled: bool,
    count: usize,
    items: Vec<f32>,
    maybe: Option<u32>,
    pair: (f32, f32),
    name: &'static str,
    transform: shader_runtime::glam::Affine2,
    mask: shader_runtime::glam::BVec3,
    marker: std::marker::PhantomData<u8>,
}

#[shader_struct]
struct Generic<T> {
    value: T,
}

#[shader_struct]
struct Empty {}

#[shader_struct]
struct Unnamed(f32, f32);

fn main() {}
