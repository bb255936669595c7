//! A post-processing chain: downsample, bloom and tone map. Each pass is one table, and its barriers follow from it.

use shader_runtime::ash::vk::{self, PipelineStageFlags2 as Stages};
use shader_runtime::vulkan::{Barriers, Heap, Image, ImageDesc, PipelineDesc, Pipelines};
use shader_runtime::{Field, Matches, Program, UNTYPED, glam::UVec2, prelude::*};
use test_support::Outcome;

use crate::shaders::post;

pub const HDR_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
const LEVELS: u32 = 5;

#[shader_struct(table)]
pub struct Resample {
    pub source: Texture2D,
    pub target: RwTexture2D,
    pub size: UVec2,
}

#[shader_struct(table)]
pub struct ToneMap {
    pub scene: Texture2D,
    pub bloom: Texture2D,
    pub target: RwTexture2D,
    pub size: UVec2,
    #[shader(default = 0.08)]
    pub bloom_share: f32,
    #[shader(default = 1.0)]
    pub exposure: f32,
}

pub struct PostProcess {
    pub output: Image,
    pub tone_map: ToneMap,
    bloom: Image,
    /// Each level's read-only and writable handles, and its size.
    levels: Vec<(Texture2D, RwTexture2D, UVec2)>,
}

impl PostProcess {
    pub fn pipelines() -> [PipelineDesc<UNTYPED>; 3] {
        [
            PipelineDesc::compute(post::DOWNSAMPLE).untyped(),
            PipelineDesc::compute(post::UPSAMPLE).untyped(),
            PipelineDesc::compute(post::TONE_MAP).untyped(),
        ]
    }

    /// `scene` is filtered down to `size`, so it may be supersampled.
    ///
    /// # Safety
    /// `scene` must be sampleable and outlive this value, and this value must outlive its commands.
    pub unsafe fn new(heap: &Heap, scene: &Image, size: UVec2) -> Outcome<Self> {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE;
        // SAFETY: every device supports these images, and the caller keeps them alive.
        unsafe {
            let output =
                Image::new(heap.gpu(), ImageDesc::new_2d(vk::Format::R8G8B8A8_UNORM, size.into(), usage))?;
            let bloom = Image::new(
                heap.gpu(),
                ImageDesc { mips: LEVELS, ..ImageDesc::new_2d(HDR_FORMAT, (size / 2).into(), usage) },
            )?;
            let level = |level| {
                Ok((heap.register(bloom.mip(level))?, heap.register(bloom.mip(level))?, (size / 2) >> level))
            };
            let levels: Vec<_> = (0..LEVELS).map(level).collect::<Outcome<_>>()?;
            let tone_map = ToneMap {
                scene: heap.register(scene.view())?,
                bloom: levels[0].0,
                target: heap.register(output.view())?,
                size,
                ..ToneMap::default()
            };
            Ok(Self { output, tone_map, bloom, levels })
        }
    }

    /// # Safety
    /// `commands` must be recording, outside a render pass.
    pub unsafe fn record(&self, passes: &mut Passes) -> Outcome {
        passes.barriers.discard(self.bloom.view())?.discard(self.output.view())?;
        let sources = [self.tone_map.scene].into_iter().chain(self.levels.iter().map(|level| level.0));
        // SAFETY: the caller's contract, and each shader checks its thread against the size.
        unsafe {
            for (source, &(_, target, size)) in sources.zip(&self.levels) {
                passes.compute(
                    post::DOWNSAMPLE,
                    &Resample { source, target, size },
                    size.extend(1).into(),
                )?;
            }
            for pair in self.levels.windows(2).rev() {
                let (source, (_, target, size)) = (pair[1].0, pair[0]);
                passes.compute(post::UPSAMPLE, &Resample { source, target, size }, size.extend(1).into())?;
            }
            passes.compute(post::TONE_MAP, &self.tone_map, self.tone_map.size.extend(1).into())
        }
    }
}

/// What recording a pass needs.
pub struct Passes<'a> {
    pub commands: vk::CommandBuffer,
    pub heap: &'a Heap,
    pub pipelines: &'a Pipelines,
    pub barriers: &'a mut Barriers,
}

impl Passes<'_> {
    /// # Safety
    /// `commands` must be recording, outside a render pass, and the shader must stay within its resources.
    pub unsafe fn compute<T: Matches<ROOT> + Field, const ROOT: u64>(
        &mut self,
        program: Program<ROOT>,
        table: &T,
        threads: [u32; 3],
    ) -> Outcome {
        let pipeline = self.pipelines.get(program)?;
        // SAFETY: the caller's contract.
        unsafe {
            self.barriers.table(self.heap, table, Stages::COMPUTE_SHADER)?.flush(self.commands);
            self.heap.bind(self.commands, pipeline.bind_point());
            pipeline.bind(self.commands);
            pipeline.dispatch(self.commands, table, threads);
        }
        Ok(())
    }
}

/// Runs the chain on linear colours, given by row.
pub fn run(
    gpu: &shader_runtime::vulkan::Headless,
    size: UVec2,
    colors: &[[f32; 4]],
) -> Outcome<Vec<[u8; 4]>> {
    let (heap, mut barriers) = (Heap::new(gpu, Default::default())?, Barriers::new(gpu)?);
    // SAFETY: everything outlives the run.
    unsafe {
        let scene = Image::new(
            gpu,
            ImageDesc::new_2d(vk::Format::R32G32B32A32_SFLOAT, size.into(), vk::ImageUsageFlags::SAMPLED),
        )?;
        test_support::upload(gpu, &scene, colors)?;
        let pipelines = shader_runtime::vulkan::PipelineFactory::new(gpu)
            .with_heap(&heap)
            .create_all(PostProcess::pipelines())?;
        let chain = PostProcess::new(&heap, &scene, size)?;
        gpu.run(|commands| {
            chain.record(&mut Passes {
                commands,
                heap: &heap,
                pipelines: &pipelines,
                barriers: &mut barriers,
            })
        })??;
        test_support::download(gpu, &mut barriers, &chain.output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bright_spot_glows_and_an_even_field_stays_even() {
        test_support::on_device(|gpu| {
            // The tone map takes 0.04 off, and sRGB encodes 0.46 as 181.
            assert!(
                run(gpu, UVec2::splat(64), &[[0.5; 4]; 64 * 64])?
                    .iter()
                    .all(|pixel| pixel[0].abs_diff(181) <= 1)
            );

            let mut colors = [[0.0; 4]; 64 * 64];
            colors[32 * 64 + 32] = [4000.0; 4];
            let row: Vec<u8> = run(gpu, UVec2::splat(64), &colors)?[32 * 64 + 32..][..24]
                .iter()
                .map(|pixel| pixel[0])
                .collect();
            assert!(
                row[0] == 255 && row[8] > 20 && row[23] < row[8] && row.is_sorted_by(|near, far| near >= far),
                "{row:?}"
            );
            Ok(())
        });
    }
}
