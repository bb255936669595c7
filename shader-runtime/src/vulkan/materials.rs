//! The pipelines that draw materials.

use ash::vk;

use super::{BufferSlice, Gpu, GraphicsState, Pipeline, PipelineDesc};
use crate::library::{MaterialFlag, MaterialHead, SurfacePass};
use crate::{ShaderData, Stage, Variant};

/// The fingerprint of every material pipeline's root constants.
pub const SURFACE_ROOT: u64 = SurfacePass::FINGERPRINT;

/// The pipelines that come from one material function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaterialPass {
    Opaque,
    AlphaTested,
    Blended,
    /// It has no pixel stage, so one such pipeline serves every opaque material.
    DepthOnly,
    AlphaTestedDepth,
}

/// The program that includes `shader/surface_stages.hlsli`, and which of its stages is used.
#[derive(Clone, Debug)]
pub struct SurfaceStages {
    program: Variant<SURFACE_ROOT>,
    pub uses_mesh_stage: bool,
}

impl MaterialPass {
    /// The colour pass that a material's flags ask for.
    pub fn of(head: &MaterialHead) -> Self {
        let flagged =
            [(MaterialFlag::Blended, Self::Blended), (MaterialFlag::AlphaTested, Self::AlphaTested)];
        flagged
            .into_iter()
            .find(|(flag, _)| head.flags.contains(*flag))
            .map_or(Self::Opaque, |(_, pass)| pass)
    }
}

impl SurfaceStages {
    /// Uses the mesh stage if the device has mesh shaders, and the vertex stage if not.
    pub fn new(gpu: &Gpu, program: impl Into<Variant<SURFACE_ROOT>>) -> Self {
        Self { program: program.into(), uses_mesh_stage: gpu.features().contains("meshShader") }
    }

    /// One pipeline of a program that has `MATERIAL_PASSES`, named `program:Pass`. `state` gives the attachments
    /// and the depth test. A blended pass also blends, and doesn't write depth.
    pub fn pipeline(
        &self,
        material: impl Into<Variant<SURFACE_ROOT>>,
        pass: MaterialPass,
        mut state: GraphicsState,
    ) -> PipelineDesc<SURFACE_ROOT> {
        let material = material.into();
        match pass {
            MaterialPass::Blended => {
                state = state.blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
                state.depth_stencil.depth_write_enable = vk::FALSE;
            }
            MaterialPass::DepthOnly | MaterialPass::AlphaTestedDepth => {
                state.blend.iter_mut().for_each(|blend| blend.color_write_mask = Default::default())
            }
            _ => {}
        }
        let (name, stage) =
            (format!("{material}:{pass:?}"), if self.uses_mesh_stage { Stage::Mesh } else { Stage::Vertex });
        let desc = PipelineDesc::graphics(material, state).stage(stage, self.program.clone()).named(name);
        match pass {
            MaterialPass::Opaque => desc.entry("PS_opaque"),
            MaterialPass::AlphaTested => desc.entry("PS_alpha_tested"),
            MaterialPass::Blended => desc.entry("PS_blended"),
            MaterialPass::AlphaTestedDepth => desc.entry("PS_alpha_tested_depth"),
            MaterialPass::DepthOnly => desc.without(Stage::Pixel),
        }
    }

    /// Binds `pipeline`, and makes as many of the draws in `arguments` as the first word of `count` says. Each
    /// is what HLSL's `SurfaceDrawArguments` gives.
    ///
    /// # Safety
    /// The heap must be bound, and the device needs `drawIndirectCount` and `multiDrawIndirect`.
    pub unsafe fn draw(
        &self,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline<SURFACE_ROOT>,
        pass: &SurfacePass,
        arguments: BufferSlice<[u32; 4]>,
        count: BufferSlice<u32>,
    ) {
        const STRIDE: u32 = size_of::<[u32; 4]>() as u32;
        let (gpu, most) = (pipeline.gpu(), (arguments.size / u64::from(STRIDE)) as u32);
        // SAFETY: the caller's contract.
        unsafe {
            pipeline.bind(commands);
            pipeline.push(commands, pass);
            if self.uses_mesh_stage {
                gpu.0.mesh.cmd_draw_mesh_tasks_indirect_count(
                    commands,
                    arguments.buffer,
                    arguments.offset,
                    count.buffer,
                    count.offset,
                    most,
                    STRIDE,
                );
            } else {
                gpu.device().cmd_draw_indirect_count(
                    commands,
                    arguments.buffer,
                    arguments.offset,
                    count.buffer,
                    count.offset,
                    most,
                    STRIDE,
                );
            }
        }
    }
}
