//! The GPU's copy of the materials, and the pipelines that draw them.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

use super::{Buffer, BufferSlice, DeviceBuffer, Gpu, GraphicsState, Heap, Pipeline, PipelineDesc, Result};
use crate::library::{MaterialFlag, MaterialHead, SurfacePass};
use crate::material::Materials;
use crate::{RawBuffer, ShaderData, Stage, Variant};

/// The fingerprint of every material pipeline's root constants.
pub const SURFACE_ROOT: u64 = SurfacePass::FINGERPRINT;

/// The one buffer that holds every material.
///
/// Changes reach it as copies on the queue, behind a barrier, so a frame in flight keeps the values that it was
/// recorded with. It follows the heap's frames, and one queue.
pub struct MaterialBuffer {
    heap: Heap,
    current: Option<(DeviceBuffer<u8>, RawBuffer)>,
    /// One is free again once the heap has dropped its clone.
    staging: Vec<Arc<Buffer<u8>>>,
}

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

impl MaterialBuffer {
    pub fn new(heap: &Heap) -> Self {
        Self { heap: heap.clone(), current: None, staging: Vec::new() }
    }

    /// Records the upload of what has changed, and gives the handle to use this frame. That changes when the
    /// buffer grows.
    ///
    /// # Safety
    /// `commands` must be outside a render pass, and be submitted before any later upload's. `materials` must be
    /// the same store each time.
    pub unsafe fn upload(
        &mut self,
        commands: vk::CommandBuffer,
        materials: &mut Materials,
    ) -> Result<RawBuffer> {
        let gpu = self.heap.gpu().clone();
        let mut ranges = materials.take_changes();
        let bytes = materials.bytes();
        // If anything below fails, the next call starts afresh, so no change is lost.
        let (buffer, handle) = match self.current.take() {
            Some(fitting) if fitting.0.len() >= bytes.len() => fitting,
            outgrown => {
                self.retire(outgrown);
                ranges = std::iter::once(0..bytes.len()).collect();
                let buffer = DeviceBuffer::new(&gpu, bytes.len().next_power_of_two())?;
                // SAFETY: the buffer is kept until its handle's release has taken effect.
                let handle = unsafe { self.heap.register(buffer.slice())? };
                (buffer, handle)
            }
        };
        if !ranges.is_empty() {
            let mut staging = match self.free_staging(&gpu, ranges.iter().map(|range| range.len()).sum()) {
                Ok(staging) => staging,
                Err(error) => return Err(error).inspect_err(|_| self.retire(Some((buffer, handle)))),
            };
            let mut next = 0;
            let copies = ranges.into_iter().map(|range| {
                staging.write(next, &bytes[range.clone()]);
                next += range.len();
                vk::BufferCopy {
                    src_offset: (next - range.len()) as u64,
                    dst_offset: range.start as u64,
                    size: range.len() as u64,
                }
            });
            let copies: Vec<_> = copies.collect();
            // SAFETY: the caller's contract, and the heap keeps the staging buffer until this frame has finished.
            unsafe {
                between_barriers(&gpu, commands, || {
                    gpu.device().cmd_copy_buffer(commands, staging.raw(), buffer.raw(), &copies)
                })
            };
            let staging = Arc::new(staging);
            self.heap.retire(staging.clone());
            self.staging.push(staging);
        }
        self.current = Some((buffer, handle));
        Ok(handle)
    }

    fn free_staging(&mut self, gpu: &Gpu, size: usize) -> Result<Buffer<u8>> {
        let free = self.staging.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let free = free.and_then(|index| Arc::into_inner(self.staging.swap_remove(index)));
        free.filter(|buffer| buffer.len() >= size)
            .map_or_else(|| Buffer::zeroed(gpu, size.next_power_of_two()), Ok)
    }

    fn retire(&self, buffer: Option<(DeviceBuffer<u8>, RawBuffer)>) {
        if let Some((buffer, handle)) = buffer {
            // It fails only if the user has released the handle already.
            let _ = self.heap.release(handle);
            self.heap.retire(buffer);
        }
    }
}

impl Drop for MaterialBuffer {
    fn drop(&mut self) {
        let current = self.current.take();
        self.retire(current);
    }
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

/// Orders what `record` writes after all earlier commands and before all later ones.
///
/// # Safety
/// `commands` must be outside a render pass.
pub(super) unsafe fn between_barriers(gpu: &Gpu, commands: vk::CommandBuffer, record: impl FnOnce()) {
    // SAFETY: the caller's contract.
    unsafe {
        barrier(gpu, commands, Stages::ALL_COMMANDS, Stages::TRANSFER);
        record();
        barrier(gpu, commands, Stages::TRANSFER, Stages::ALL_COMMANDS);
    }
}

/// # Safety
/// `commands` must be outside a render pass.
pub(super) unsafe fn barrier(gpu: &Gpu, commands: vk::CommandBuffer, from: Stages, to: Stages) {
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
    // SAFETY: the caller's contract.
    unsafe { gpu.device().cmd_pipeline_barrier(commands, from, to, Default::default(), &[memory], &[], &[]) };
}
