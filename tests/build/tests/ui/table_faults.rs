use shader_runtime::prelude::*;

#[shader_struct(table)]
struct Narrowed {
    #[shader(bits = 8)]
    weight: f32,
    #[shader(bits = 12)]
    byte: u8,
}

#[shader_struct(table)]
struct Placed {
    #[shader(offset = 0, bits = 33)]
    x: u32,
}

#[shader_struct(table)]
struct Huge {
    values: [f32; 5000],
}

fn main() {}
