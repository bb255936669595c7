//! What a table costs on the GPU, beside hand-written root constants.

use anyhow::ensure;
use shader_runtime::ash::vk;
use shader_runtime::vulkan::{Buffer, DeviceBuffer, Headless, Heap, PipelineDesc, PipelineFactory};
use shader_runtime::{Stage, Untyped, glam::*, prelude::*};

use crate::measure::in_turns;
use crate::shaders::filter;

#[shader_struct(table)]
pub struct Filter {
    pub source: StructuredBuffer<Vec4>,
    pub count: u32,
    pub weights: StructuredBuffer<f32>,
    pub negate: bool,
    pub tint: Vec3,
    pub output: RwStructuredBuffer<Vec4>,
    #[shader(bits = 8)]
    pub taps: u32,
    pub scale: f32,
}

/// [`Filter`] with a word for each field.
#[shader_struct(table)]
struct WideFilter {
    #[shader(bits = 32)]
    source: StructuredBuffer<Vec4>,
    count: u32,
    #[shader(bits = 32)]
    weights: StructuredBuffer<f32>,
    #[shader(bits = 32)]
    negate: bool,
    tint: Vec3,
    #[shader(bits = 32)]
    output: RwStructuredBuffer<Vec4>,
    taps: u32,
    scale: f32,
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
        for (kind, taps) in (0..4).flat_map(|kind| [(kind, 1), (kind, 64)]) {
            let pipelines = (
                factory.create(PipelineDesc::compute(
                    filter::TABLE.variant(filter::table::Key { r#loop: kind })?,
                ))?,
                factory.create(PipelineDesc::compute(
                    filter::BY_HAND.variant(filter::by_hand::Key { r#loop: kind })?,
                ))?,
                factory.create(PipelineDesc::compute(
                    filter::WIDE_TABLE.variant(filter::wide_table::Key { r#loop: kind })?,
                ))?,
                factory.create(PipelineDesc::compute(
                    filter::WIDE_BY_HAND.variant(filter::wide_by_hand::Key { r#loop: kind })?,
                ))?,
            );
            let (count, negate, tint, scale) = (COUNT, true, Vec3::ONE, 1.0);
            let table = Filter { source, count, weights, negate, tint, output: written, taps, scale };
            let wide = WideFilter { source, count, weights, negate, tint, output: written, taps, scale };
            let (one, [source, weights, written]) =
                (1f32.to_bits(), [source.to_raw(), weights.to_raw(), written.to_raw()]);
            let narrow =
                Untyped([one, one, one, one, COUNT, source | weights << 16, written | taps << 16 | 1 << 24]);
            let plain = Untyped([one, one, one, one, source, weights, written, COUNT, taps, 1]);
            let raw = [pipelines.0.raw(), pipelines.1.raw(), pipelines.2.raw(), pipelines.3.raw()];
            let mut results = [const { Vec::new() }; 4];
            let [table, narrow, wide, plain] = in_turns(51, |side| {
                gpu.run(|commands| {
                    heap.bind(commands, vk::PipelineBindPoint::COMPUTE);
                    device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, raw[side]);
                    device.cmd_reset_query_pool(commands, queries, 0, 2);
                    device.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, queries, 0);
                    match side {
                        0 => pipelines.0.dispatch(commands, &table, [COUNT, 1, 1]),
                        1 => pipelines.1.dispatch(commands, &narrow, [COUNT, 1, 1]),
                        2 => pipelines.2.dispatch(commands, &wide, [COUNT, 1, 1]),
                        _ => pipelines.3.dispatch(commands, &plain, [COUNT, 1, 1]),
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
            ensure!(results.iter().all(|result| *result == results[0]), "the shaders disagree");
            let statistics = [
                pipelines.0.statistics(Stage::Compute)?,
                pipelines.1.statistics(Stage::Compute)?,
                pipelines.2.statistics(Stage::Compute)?,
                pipelines.3.statistics(Stage::Compute)?,
            ];
            println!(
                "{}, loop {kind}, {taps} taps, {table:.1} us: packed {:.3}x its twin, wide {:.3}x its twin, packed {:.3}x the wide twin; registers {:?}",
                gpu.name(),
                table / narrow,
                wide / plain,
                table / plain,
                statistics.map(|found| found.registers)
            );
        }
        device.destroy_query_pool(queries, None);
    }
    Ok(())
}
