use shader_runtime::prelude::*;

#[shader_struct(compact)]
struct Options {
    #[shader(bits = 3)]
    a: u32,
    #[shader(min = 0.0)]
    b: f32,
    #[shader(semantic = "COLOR")]
    c: f32,
    #[shader(rename = "x; }")]
    d: f32,
    point: f32,
    point_: f32,
}

#[shader_enum(flags)]
enum Layers {
    Implicit,
}

#[shader_enum]
enum WithData {
    Value(u32),
}

#[shader_enum]
#[repr(i32)]
enum Signed {
    Negative = -1,
}

fn main() {}
