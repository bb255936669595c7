//! Simulates a fountain, and plots it from the side through the post-processing chain.

use examples::{particles, post_process};
use shader_runtime::glam::{UVec2, uvec2, vec2};

fn main() -> test_support::Outcome {
    const SIZE: UVec2 = uvec2(640, 320);
    let gpu = shader_runtime::vulkan::Headless::new()?;
    let mut colors = vec![[0.0; 4]; SIZE.element_product() as usize];
    for particle in particles::run(&gpu, 100)? {
        let pixel = (vec2(320.0, 260.0) + particle.position.truncate() * vec2(110.0, -110.0))
            .as_uvec2()
            .min(SIZE - 1);
        let (color, heat) = (
            &mut colors[(pixel.y * SIZE.x + pixel.x) as usize],
            1.0 - particle.age as f32 / particles::LIFE_STEPS as f32,
        );
        *color = [color[0] + 1.5, color[1] + heat, color[2] + 0.2, 1.0];
    }
    examples::save_png("particles", SIZE.into(), &post_process::run(&gpu, SIZE, &colors)?)
}
