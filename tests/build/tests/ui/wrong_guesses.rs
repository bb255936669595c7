use shader_runtime::prelude::*;

type Vec3 = [u32; 3];

#[shader_struct]
struct Misnamed {
    position: Vec3,
}

#[shader_struct]
struct Foreign {
    #[shader(as = [f32; 4])]
    position: [f32; 3],
}

fn main() {}
