//! Tests of materials, the HLSL library, debug draw and hot reload. They are modules of a library because that is
//! where the build helper looks for their types.

// Only the tests construct these types.
#![cfg_attr(not(test), allow(dead_code, unused_imports))]

mod debug_draw;
mod gltf;
mod library;
mod material_drawing;
mod material_store;
mod reload;

use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Barriers, GraphicsState, Headless, Heap, HeapCapacity, Image, ImageDesc};
use test_support::{Outcome, download, render};

mod shaders {
    shader_runtime::include_shaders!();
}

const SIZE: usize = 16;
const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT;

fn small_heap(gpu: &Headless) -> Outcome<Heap> {
    let capacity =
        HeapCapacity { textures: 8, rw_textures: 8, buffers: 64, samplers: 64, acceleration_structures: 4 };
    Ok(Heap::new(gpu, capacity)?)
}

/// The state that suits [`picture`].
fn state() -> GraphicsState {
    GraphicsState::new(&[COLOR]).depth(DEPTH, vk::CompareOp::LESS_OR_EQUAL)
}

/// The pixels that `draw` leaves in a small target with a depth buffer.
fn picture(gpu: &Headless, draw: impl FnOnce(vk::CommandBuffer)) -> Outcome<Vec<[u8; 4]>> {
    use vk::ImageUsageFlags as Usage;
    let (size, mut barriers) = ([SIZE as u32; 2], Barriers::new(gpu)?);
    // SAFETY: every device can draw to these formats, and the images outlive the run.
    unsafe {
        let color = Image::new(gpu, ImageDesc::new_2d(COLOR, size, Usage::COLOR_ATTACHMENT))?;
        let depth = Image::new(gpu, ImageDesc::new_2d(DEPTH, size, Usage::DEPTH_STENCIL_ATTACHMENT))?;
        gpu.run(|commands| render(gpu, commands, &mut barriers, (&color, Some(&depth)), || draw(commands)))??;
        download(gpu, &mut barriers, &color)
    }
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from:\n{text}"));
}
