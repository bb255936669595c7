//! What a table costs to record.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Headless, Heap, PipelineDesc, PipelineFactory};
use shader_runtime::{bytemuck, prelude::*};

use crate::measure::{in_turns, seconds};
use crate::{shaders, tables::Filter};

struct CountingAllocator;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: every call goes straight to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn recording() -> anyhow::Result<()> {
    const DISPATCHES: usize = 2000;
    let gpu = Headless::new()?;
    let (heap, device) = (Heap::new(&gpu, Default::default())?, gpu.device());
    let table = |index: usize| Filter {
        source: StructuredBuffer::from_index(1 + index as u32),
        taps: index as u32 % 256,
        ..Filter::default()
    };
    let tables: Vec<Filter> = (0..DISPATCHES).map(table).collect();
    let prepared: Vec<_> = tables.iter().map(Filter::pack).collect();
    // SAFETY: the commands are valid, and are never submitted.
    unsafe {
        let pipeline = PipelineFactory::new(&gpu)
            .with_heap(&heap)
            .create(PipelineDesc::compute(shaders::filter::TABLE.variant(Default::default())?))?;
        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue().1),
            None,
        )?;
        let commands = device.allocate_command_buffers(
            &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
        )?[0];
        let (layout, mut allocations) = (pipeline.layout(), 0);
        let [ours, raw] = in_turns(1001, |side| {
            device.reset_command_pool(pool, Default::default())?;
            device.begin_command_buffer(commands, &Default::default())?;
            heap.bind(commands, pipeline.bind_point());
            pipeline.bind(commands);
            let before = ALLOCATIONS.load(Ordering::Relaxed);
            let (threads, groups) = black_box((1000, 16));
            let time = match side {
                0 => seconds(|| {
                    black_box(&tables)
                        .iter()
                        .for_each(|table| pipeline.dispatch(commands, table, [threads, 1, 1]))
                }),
                _ => seconds(|| {
                    for bytes in black_box(&prepared) {
                        device.cmd_push_constants(
                            commands,
                            layout,
                            vk::ShaderStageFlags::ALL,
                            0,
                            bytemuck::bytes_of(bytes),
                        );
                        device.cmd_dispatch(commands, groups, 1, 1);
                    }
                }),
            };
            allocations += ALLOCATIONS.load(Ordering::Relaxed) - before;
            device.end_command_buffer(commands)?;
            Ok(time * 1e9 / DISPATCHES as f64)
        })?;
        device.destroy_command_pool(pool, None);
        println!(
            "{}: pack + push + dispatch takes {ours:.1} ns, {:.3}x raw ash's {raw:.1}, with {allocations} allocations",
            gpu.name(),
            ours / raw
        );
    }
    Ok(())
}
