//! Collects the lines that shaders draw with `shader/debug_draw.hlsli`, and draws them in one call.

use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags as Stages};

use super::ordering::{barrier, between_barriers};
use super::{Buffer, DeviceBuffer, GraphicsState, Heap, Pipeline, PipelineDesc, Result};
use crate::library::{DebugLines, DebugLinesPass};
use crate::{RawBuffer, ShaderData, Variant};

/// The fingerprint of the debug pipeline's root constants.
pub const DEBUG_ROOT: u64 = DebugLinesPass::FINGERPRINT;

/// In words, as the header has them.
const ATTEMPTED_AT: usize = 4;
const DRAW_COUNT_AT: usize = 5;
const FIRST_LINE_AT: usize = 8;
const LINE_WORDS: usize = 8;

/// Each frame: [`begin`](Self::begin), the passes that draw lines, [`end`](Self::end), then [`draw`](Self::draw).
pub struct DebugDraw {
    heap: Heap,
    /// When this is dropped, the heap keeps both for the frames in flight.
    buffer: Arc<DeviceBuffer<u32>>,
    attempted: Arc<Buffer<u32>>,
    lines: DebugLines,
    readable: RawBuffer,
}

impl DebugDraw {
    /// Room for `capacity` lines. A point takes one and a box twelve.
    pub fn new(heap: &Heap, capacity: u32) -> Result<Self> {
        let buffer = DeviceBuffer::new(heap.gpu(), FIRST_LINE_AT + capacity as usize * LINE_WORDS)?;
        let mut this = Self {
            heap: heap.clone(),
            buffer: Arc::new(buffer),
            attempted: Arc::new(Buffer::zeroed(heap.gpu(), 1)?),
            lines: DebugLines::ZERO,
            readable: RawBuffer::UNSET,
        };
        // SAFETY: the buffer is kept until its handles' release has taken effect.
        unsafe {
            this.lines = DebugLines::new(heap.register(this.buffer.slice().bytes())?, capacity);
            this.readable = heap.register(this.buffer.slice().bytes())?;
        }
        Ok(this)
    }

    /// The pipeline for the program that includes `shader/debug_draw_stages.hlsli`. `state` gives the attachments
    /// and the depth test, which should pass on equal depths.
    pub fn pipeline(
        program: impl Into<Variant<DEBUG_ROOT>>,
        state: GraphicsState,
    ) -> PipelineDesc<DEBUG_ROOT> {
        let mut state = state.blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
        (state.topology, state.rasterization.cull_mode) =
            (vk::PrimitiveTopology::TRIANGLE_STRIP, vk::CullModeFlags::NONE);
        state.depth_stencil.depth_write_enable = vk::FALSE;
        PipelineDesc::graphics(program, state)
    }

    /// What shaders need in order to draw. Put it in any struct or table.
    pub fn lines(&self) -> DebugLines {
        self.lines
    }

    /// Forgets the last frame's lines.
    ///
    /// # Safety
    /// `commands` must be outside a render pass.
    pub unsafe fn begin(&self, commands: vk::CommandBuffer) {
        let (gpu, header) = (self.heap.gpu(), [4u32, 0, 0, 0, 0, 1]);
        // SAFETY: the caller's contract.
        unsafe {
            between_barriers(gpu, commands, Stages::TRANSFER, || {
                gpu.device().cmd_update_buffer(commands, self.buffer.raw(), 0, bytemuck::cast_slice(&header))
            })
        }
    }

    /// Makes the lines ready to draw.
    ///
    /// # Safety
    /// `commands` must be outside a render pass.
    pub unsafe fn end(&self, commands: vk::CommandBuffer) {
        let (gpu, copy) =
            (self.heap.gpu(), vk::BufferCopy { src_offset: ATTEMPTED_AT as u64 * 4, dst_offset: 0, size: 4 });
        // SAFETY: the caller's contract.
        unsafe {
            barrier(gpu, commands, Stages::ALL_COMMANDS, Stages::ALL_COMMANDS);
            gpu.device().cmd_copy_buffer(commands, self.buffer.raw(), self.attempted.raw(), &[copy]);
            barrier(gpu, commands, Stages::TRANSFER, Stages::HOST);
        }
    }

    /// Binds `pipeline` and draws every line. `pass.lines` is filled in here.
    ///
    /// # Safety
    /// `commands` must be in a render pass that suits the pipeline, with the heap bound.
    pub unsafe fn draw(
        &self,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline<DEBUG_ROOT>,
        pass: DebugLinesPass,
    ) {
        let (gpu, buffer) = (self.heap.gpu(), self.buffer.raw());
        // SAFETY: the caller's contract.
        unsafe {
            pipeline.bind(commands);
            pipeline.push(commands, &DebugLinesPass { lines: self.readable, ..pass });
            // After a draw with a count buffer, lavapipe applies that count to indirect draws that have none.
            if gpu.features().contains("drawIndirectCount") {
                let stride = size_of::<vk::DrawIndirectCommand>() as u32;
                gpu.device().cmd_draw_indirect_count(
                    commands,
                    buffer,
                    0,
                    buffer,
                    DRAW_COUNT_AT as u64 * 4,
                    1,
                    stride,
                );
            } else {
                gpu.device().cmd_draw_indirect(commands, buffer, 0, 1, 0);
            }
        }
    }

    /// How many lines didn't fit, in the last frame whose [`end`](Self::end) has run. It can be asked while
    /// frames are in flight.
    pub fn dropped(&self) -> u32 {
        self.attempted.first_word().saturating_sub(self.lines.capacity)
    }
}

impl Drop for DebugDraw {
    fn drop(&mut self) {
        let _ = (self.heap.release(self.lines.buffer), self.heap.release(self.readable));
        self.heap.retire((self.buffer.clone(), self.attempted.clone()));
    }
}
