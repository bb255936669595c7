//! Several materials in one scene. The GPU sorts its draws into one indirect buffer for each pipeline.

mod meshes;
mod scene;
#[cfg(feature = "window")]
pub mod window;

use shader_runtime::ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stages};
use shader_runtime::glam::{UVec2, Vec3, camera::rh, uvec2, vec3};
use shader_runtime::library::*;
use shader_runtime::prelude::*;
use shader_runtime::vulkan::*;
use test_support::{Outcome, download, render};

use crate::post_process::{HDR_FORMAT, Passes, PostProcess};
use crate::shaders::showcase as programs;
use scene::Scene;

pub const PICTURE_SIZE: UVec2 = uvec2(1120, 520);
const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
const SKY_SIZE: u32 = 128;
const SKY_LEVELS: u32 = 6;

/// The pipelines of each material type, in the order that they are drawn.
const PASSES: [MaterialPass; 3] = [MaterialPass::Opaque, MaterialPass::AlphaTested, MaterialPass::Blended];

/// Bucket `pass * type_count + shader_index` has room for every instance.
#[shader_struct(table)]
pub struct SortDraws {
    pub scene: StructuredBuffer<SurfaceScene>,
    pub counts: RwStructuredBuffer<u32>,
    pub arguments: RwStructuredBuffer<[u32; 4]>,
    pub draws: RwStructuredBuffer<u32>,
    #[shader(bits = 8)]
    pub type_count: u32,
    pub uses_mesh_stage: bool,
    /// The instance to outline.
    #[shader(bits = 12)]
    pub selected: u32,
}

#[shader_struct(table)]
pub struct FilterSky {
    pub faces: RwTexture2DArray,
    pub size: u32,
    pub roughness: f32,
}

#[shader_struct]
pub struct Backdrop {
    pub clip_to_world: shader_runtime::glam::Mat4,
}

pub struct Renderer<'a> {
    pub scene: Scene,
    pub pipelines: Pipelines,
    pub heap: Heap,
    gpu: &'a Headless,
    barriers: Barriers,
    stages: SurfaceStages,
    material_buffer: MaterialBuffer,
    debug: DebugDraw,
    post: PostProcess,
    targets: [Image; 3],
    constants: (Buffer<SurfaceScene>, SurfaceScene),
    buckets: (DeviceBuffer<u32>, DeviceBuffer<[u32; 4]>, DeviceBuffer<u32>),
    sort: SortDraws,
    pass: SurfacePass,
}

impl<'a> Renderer<'a> {
    pub fn new(gpu: &'a Headless, size: UVec2, may_use_mesh_stage: bool) -> Outcome<Self> {
        let heap = Heap::new(gpu, Default::default())?;
        let (scene, debug) = (Scene::new(gpu, &heap)?, DebugDraw::new(&heap, 1024)?);
        let mut stages = SurfaceStages::new(gpu, programs::SURFACE_STAGES);
        stages.uses_mesh_stage &= may_use_mesh_stage;
        let state = GraphicsState::new(&[HDR_FORMAT]).depth(DEPTH_FORMAT, vk::CompareOp::LESS_OR_EQUAL);
        let surfaces = PASSES.iter().flat_map(|pass| {
            let cull = if *pass == MaterialPass::AlphaTested {
                vk::CullModeFlags::NONE
            } else {
                vk::CullModeFlags::BACK
            };
            scene::PROGRAMS.map(|program| {
                stages
                    .pipeline(program, *pass, state.clone().cull(cull, vk::FrontFace::COUNTER_CLOCKWISE))
                    .untyped()
            })
        });
        let others = [
            PipelineDesc::compute(programs::SORT_DRAWS).untyped(),
            PipelineDesc::compute(programs::FILTER_SKY).untyped(),
            PipelineDesc::graphics(programs::BACKDROP, state.clone()).untyped(),
            DebugDraw::pipeline(programs::DEBUG_LINES, state.clone()).untyped(),
        ];
        let (bucket_count, instance_count) =
            (PASSES.len() * scene::PROGRAMS.len(), scene.constants.instance_count as usize);
        let buckets = (
            DeviceBuffer::new(gpu, bucket_count)?,
            DeviceBuffer::new(gpu, bucket_count * instance_count)?,
            DeviceBuffer::new(gpu, bucket_count * instance_count)?,
        );
        let constants = Buffer::<SurfaceScene>::zeroed(gpu, 1)?;

        // SAFETY: these images and states are valid on any device, and the renderer owns all that it registers.
        unsafe {
            use vk::ImageUsageFlags as Usage;
            let color = Image::new(
                gpu,
                ImageDesc::new_2d(HDR_FORMAT, (size * 2).into(), Usage::COLOR_ATTACHMENT | Usage::SAMPLED),
            )?;
            let depth = Image::new(
                gpu,
                ImageDesc::new_2d(DEPTH_FORMAT, (size * 2).into(), Usage::DEPTH_STENCIL_ATTACHMENT),
            )?;
            let sky = ImageDesc::new_2d(HDR_FORMAT, [SKY_SIZE; 2], Usage::STORAGE | Usage::SAMPLED);
            let sky = Image::new(
                gpu,
                ImageDesc { view_type: vk::ImageViewType::CUBE, mips: SKY_LEVELS, layers: 6, ..sky },
            )?;
            let pass = SurfacePass {
                scene: heap.register(constants.slice())?,
                draws: heap.register(buckets.2.slice())?,
                first_draw: 0,
            };
            let sort = SortDraws {
                scene: pass.scene,
                counts: heap.register(buckets.0.slice())?,
                arguments: heap.register(buckets.1.slice())?,
                draws: heap.register(buckets.2.slice())?,
                type_count: scene::PROGRAMS.len() as u32,
                uses_mesh_stage: stages.uses_mesh_stage,
                selected: scene::SELECTED_INSTANCE,
            };
            let mut renderer = Self {
                pipelines: PipelineFactory::new(gpu)
                    .with_heap(&heap)
                    .create_all(surfaces.chain(others).chain(PostProcess::pipelines()))?,
                constants: (
                    constants,
                    SurfaceScene {
                        environment: heap.register(sky.view())?,
                        debug: debug.lines(),
                        ..scene.constants
                    },
                ),
                post: PostProcess::new(&heap, &color, size)?,
                material_buffer: MaterialBuffer::new(&heap)?,
                barriers: Barriers::new(gpu)?,
                targets: [color, depth, sky],
                scene,
                heap,
                gpu,
                stages,
                debug,
                buckets,
                sort,
                pass,
            };
            renderer.filter_sky()?;
            Ok(renderer)
        }
    }

    /// Fills each level of the environment map.
    pub fn filter_sky(&mut self) -> Outcome {
        let sky = &self.targets[2];
        self.barriers.discard(sky.view())?;
        // SAFETY: the shader checks its thread against the size, and the run ends before the handles are freed.
        unsafe {
            self.gpu.run(|commands| {
                let mut passes = Passes {
                    commands,
                    heap: &self.heap,
                    pipelines: &self.pipelines,
                    barriers: &mut self.barriers,
                };
                (0..SKY_LEVELS).try_for_each(|level| {
                    let filter = FilterSky {
                        faces: self.heap.register(sky.mip(level))?,
                        size: SKY_SIZE >> level,
                        roughness: level as f32 / (SKY_LEVELS - 1) as f32,
                    };
                    passes.compute(programs::FILTER_SKY, &filter, [filter.size, filter.size, 6])?;
                    Ok(self.heap.release(filter.faces)?)
                })
            })?
        }
    }

    /// Renders the scene with the camera turned by `angle`, and gives its sRGB pixels.
    pub fn frame(&mut self, angle: f32) -> Outcome<Vec<[u8; 4]>> {
        // SAFETY: the renderer owns everything that the frame uses, and waits for it.
        unsafe {
            self.gpu.run(|commands| self.record(commands, angle))??;
            self.heap.frame_finished(self.heap.end_frame());
        }
        download(self.gpu, &mut self.barriers, &self.post.output)
    }

    /// # Safety
    /// `commands` must be recording, and no earlier frame may be running.
    unsafe fn record(&mut self, commands: vk::CommandBuffer, angle: f32) -> Outcome {
        let (device, size) = (self.gpu.device(), self.post.tone_map.size.as_vec2());
        let eye = vec3(11.5 * angle.sin(), 3.4, 11.5 * angle.cos());
        let clip = rh::proj::vulkan::perspective(0.47, size.x / size.y, 0.1, 200.0)
            * rh::view::look_at_mat4(eye, vec3(0.0, 1.05, 0.0), Vec3::Y);
        let (counts, arguments, _) = &self.buckets;
        let surface_stages = Stages::ALL_GRAPHICS;
        // SAFETY: the caller's contract. Every index that the shaders follow comes from the scene.
        unsafe {
            let materials = self.material_buffer.upload(commands, &mut self.scene.materials)?;
            let constants = SurfaceScene {
                view_projection: clip.to_cols_array_2d(),
                eye: eye.into(),
                materials,
                ..self.constants.1
            };
            self.constants.0.write(0, &[constants]);
            self.debug.begin(commands);
            self.barriers.buffer(counts.raw(), Stages::ALL_TRANSFER, Access::TRANSFER_WRITE).flush(commands);
            device.cmd_fill_buffer(commands, counts.raw(), 0, vk::WHOLE_SIZE, 0);
            let mut passes = Passes {
                commands,
                heap: &self.heap,
                pipelines: &self.pipelines,
                barriers: &mut self.barriers,
            };
            passes.compute(programs::SORT_DRAWS, &self.sort, [constants.instance_count, 1, 1])?;
            self.debug.end(commands);

            passes.barriers.table(&self.heap, &self.pass, surface_stages)?.table(
                &self.heap,
                &constants.environment,
                surface_stages,
            )?;
            for indirect in [counts.raw(), arguments.raw()] {
                passes.barriers.buffer(indirect, Stages::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);
            }
            let names = PASSES
                .iter()
                .flat_map(|pass| scene::PROGRAMS.map(|program| format!("{}:{pass:?}", program.name())));
            let surfaces = names
                .map(|name| self.pipelines.by_name(&name)?.taking::<SurfacePass, SURFACE_ROOT>())
                .collect::<Result<Vec<_>>>()?;
            let (backdrop, lines) =
                (self.pipelines.get(programs::BACKDROP)?, self.pipelines.get(programs::DEBUG_LINES)?);
            render(self.gpu, commands, passes.barriers, (&self.targets[0], Some(&self.targets[1])), || {
                backdrop.bind(commands);
                backdrop.push(commands, &Backdrop { clip_to_world: clip.inverse() });
                device.cmd_draw(commands, 3, 1, 0, 0);
                self.heap.bind(commands, vk::PipelineBindPoint::GRAPHICS);
                for (bucket, pipeline) in surfaces.iter().enumerate() {
                    let room = constants.instance_count as usize;
                    let pass = SurfacePass { first_draw: (bucket * room) as u32, ..self.pass };
                    self.stages.draw(
                        commands,
                        pipeline,
                        &pass,
                        arguments.slice().part(bucket * room, room),
                        counts.slice().part(bucket, 1),
                    );
                }
                let pass = DebugLinesPass {
                    view_projection: constants.view_projection,
                    viewport_size: size.into(),
                    ..Default::default()
                };
                self.debug.draw(commands, lines, pass);
            })?;
            self.post.record(&mut passes)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean difference from `docs/showcase.png`, and the share of values that differ by more than 16.
    fn difference_from_the_picture(pixels: &[[u8; 4]]) -> Outcome<(f64, f64)> {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(include_bytes!("../../../docs/showcase.png")))
                .read_info()?;
        let mut expected = vec![0; pixels.len() * 3];
        reader.next_frame(&mut expected)?;
        let differences: Vec<f64> = pixels
            .iter()
            .flat_map(|pixel| &pixel[..3])
            .zip(expected)
            .map(|(ours, theirs)| ours.abs_diff(theirs).into())
            .collect();
        let count = differences.len() as f64;
        Ok((
            differences.iter().sum::<f64>() / count,
            differences.iter().filter(|difference| **difference > 16.0).count() as f64 / count,
        ))
    }

    #[test]
    fn both_geometry_stages_give_the_picture_in_the_readme() {
        test_support::on_device(|gpu| {
            let frame = |may_use_mesh_stage| Renderer::new(gpu, PICTURE_SIZE, may_use_mesh_stage)?.frame(0.0);
            let frames = [frame(true)?, frame(false)?];
            // The picture's limits allow for other devices, and would hide the loss of every debug line.
            let values = frames[0].as_flattened().iter().zip(frames[1].as_flattened());
            let unlike = values.filter(|(mesh, vertex)| mesh.abs_diff(**vertex) > 16).count();
            assert!(unlike < 200, "{unlike} values differ between the stages");
            for pixels in &frames {
                let (mean, outliers) = difference_from_the_picture(pixels)?;
                println!(
                    "{}: mean difference {mean:.3} of 255, {:.3}% over 16",
                    gpu.name(),
                    outliers * 100.0
                );
                assert!(mean < 1.0 && outliers < 0.005, "{mean} {outliers}");
            }
            Ok(())
        });
    }
}
