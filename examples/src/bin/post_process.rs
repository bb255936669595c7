//! Blooms a row of ever brighter dots.

use shader_runtime::glam::{UVec2, uvec2};

fn main() -> test_support::Outcome {
    const SIZE: UVec2 = uvec2(640, 160);
    let color = |index: u32| {
        let (pixel, dot) = (uvec2(index % SIZE.x, index / SIZE.x), index % SIZE.x / 128);
        let power = if pixel.as_vec2().distance(uvec2(dot * 128 + 64, 80).as_vec2()) < 8.0 {
            4f32.powi(dot as i32)
        } else {
            0.01
        };
        [power, power * 0.4, power * 0.1, 1.0]
    };
    let colors: Vec<_> = (0..SIZE.element_product()).map(color).collect();
    examples::save_png(
        "post_process",
        SIZE.into(),
        &examples::post_process::run(&shader_runtime::vulkan::Headless::new()?, SIZE, &colors)?,
    )
}
