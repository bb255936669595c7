//! Tests that run shaders on a validated Vulkan device. They are modules of a library because that is where the
//! build helper looks for their types.

// Only the tests construct these types.
#![cfg_attr(not(test), allow(dead_code, unused_imports))]
#![expect(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks each test's Vulkan use")]

mod barriers;
mod creation;
mod heap;
mod pipelines;
mod types;

use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Headless, Heap, Pipeline, PipelineDesc, PipelineFactory};
use shader_runtime::{Matches, Variant};
use test_support::Outcome;

mod shaders {
    shader_runtime::include_shaders!();
}

/// Runs a bindless compute program once. `prepare` records whatever it needs first.
fn dispatch<T: Matches<ROOT>, const ROOT: u64>(
    (gpu, heap): (&Headless, &Heap),
    program: impl Into<Variant<ROOT>>,
    (root, threads): (&T, u32),
    prepare: impl FnOnce(vk::CommandBuffer, &Pipeline<ROOT>),
) -> Outcome {
    unsafe {
        let pipeline = PipelineFactory::new(gpu).with_heap(heap).create(PipelineDesc::compute(program))?;
        Ok(gpu.run(|commands| {
            heap.bind(commands, pipeline.bind_point());
            pipeline.bind(commands);
            prepare(commands, &pipeline);
            pipeline.dispatch(commands, root, [threads, 1, 1]);
        })?)
    }
}

fn small_heap(gpu: &Headless) -> Outcome<Heap> {
    let capacity = shader_runtime::vulkan::HeapCapacity {
        textures: 64,
        rw_textures: 64,
        buffers: 64,
        samplers: 64,
        acceleration_structures: 4,
    };
    Ok(Heap::new(gpu, capacity)?)
}
