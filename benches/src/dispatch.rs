//! What a table costs at run time: to record, and on the GPU.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::ensure;
use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Buffer, DeviceBuffer, Headless, Heap, PipelineDesc, PipelineFactory};
use shader_runtime::{Stage, Untyped, bytemuck, glam::*, prelude::*};

use crate::measure::{in_turns, seconds};
use crate::shaders;

#[shader_struct(table)]
struct Filter {
    source: StructuredBuffer<Vec4>,
    count: u32,
    weights: StructuredBuffer<f32>,
    negate: bool,
    tint: Vec3,
    output: RwStructuredBuffer<Vec4>,
    #[shader(bits = 8)]
    taps: u32,
    scale: f32,
}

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
        let pipeline =
            PipelineFactory::new(&gpu).with_heap(&heap).create(PipelineDesc::compute(shaders::TABLE))?;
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

pub fn on_the_gpu() -> anyhow::Result<()> {
    const COUNT: u32 = 1 << 20;
    let gpu = Headless::new()?;
    let (heap, device) = (Heap::new(&gpu, Default::default())?, gpu.device());
    let source = Buffer::new(&gpu, &(0..COUNT).map(|index| Vec4::splat(index as f32)).collect::<Vec<_>>())?;
    let (weights, output) =
        (Buffer::new(&gpu, &[0.25f32; 255])?, Buffer::<Vec4>::zeroed(&gpu, COUNT as usize)?);
    // The shaders work on the device's own memory, or the bus would hide any difference between them.
    let (local_source, local_weights, local_output) = (
        DeviceBuffer::<Vec4>::new(&gpu, source.len())?,
        DeviceBuffer::<f32>::new(&gpu, weights.len())?,
        DeviceBuffer::<Vec4>::new(&gpu, output.len())?,
    );
    // SAFETY: the shaders stay within the buffers, which outlive each run.
    unsafe {
        let factory = PipelineFactory::new(&gpu).with_heap(&heap).with_statistics();
        let (ours, by_hand) = (
            factory.create(PipelineDesc::compute(shaders::TABLE))?,
            factory.create(PipelineDesc::compute(shaders::BY_HAND))?,
        );
        let queries = device.create_query_pool(
            &vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2),
            None,
        )?;
        let copy = |from, to, bytes: usize| {
            gpu.run(|commands| {
                device.cmd_copy_buffer(commands, from, to, &[vk::BufferCopy::default().size(bytes as u64)])
            })
        };
        copy(source.raw(), local_source.raw(), source.bytes().len())?;
        copy(weights.raw(), local_weights.raw(), weights.bytes().len())?;
        let (source, weights, written) = (
            heap.register(local_source.slice())?,
            heap.register(local_weights.slice())?,
            heap.register(local_output.slice())?,
        );
        for taps in [1, 64] {
            let table = Filter {
                source,
                count: COUNT,
                weights,
                negate: true,
                tint: Vec3::ONE,
                output: written,
                taps,
                scale: 1.0,
            };
            let one = 1f32.to_bits();
            let words = Untyped([
                one,
                one,
                one,
                one,
                source.to_raw(),
                weights.to_raw(),
                written.to_raw(),
                COUNT,
                taps,
                1,
            ]);
            let mut results = [Vec::new(), Vec::new()];
            let [table_time, hand_time] = in_turns(51, |side| {
                gpu.run(|commands| {
                    heap.bind(commands, ours.bind_point());
                    if side == 0 {
                        ours.bind(commands)
                    } else {
                        by_hand.bind(commands)
                    }
                    device.cmd_reset_query_pool(commands, queries, 0, 2);
                    device.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, queries, 0);
                    if side == 0 {
                        ours.dispatch(commands, &table, [COUNT, 1, 1])
                    } else {
                        by_hand.dispatch(commands, &words, [COUNT, 1, 1])
                    }
                    device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries, 1);
                })?;
                if results[side].is_empty() {
                    copy(local_output.raw(), output.raw(), output.bytes().len())?;
                    results[side] = output.bytes().to_vec();
                }
                let mut ticks = [0u64; 2];
                device.get_query_pool_results(
                    queries,
                    0,
                    &mut ticks,
                    vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
                )?;
                Ok((ticks[1] - ticks[0]) as f64 * f64::from(gpu.properties().limits.timestamp_period) / 1e3)
            })?;
            ensure!(results[0] == results[1], "the two shaders disagree");
            println!(
                "{}, {taps} taps: the table takes {table_time:.1} us, {:.3}x the hand-written {hand_time:.1}",
                gpu.name(),
                table_time / hand_time
            );
        }
        device.destroy_query_pool(queries, None);
        println!(
            "table: {:?}\nby hand: {:?}",
            ours.statistics(Stage::Compute)?,
            by_hand.statistics(Stage::Compute)?
        );
    }
    Ok(())
}
