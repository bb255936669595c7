//! The GPU's copy of the materials.

use std::{ops::Range, sync::Arc};

use ash::vk::{self, PipelineStageFlags as Stages};
use shader_layout::MATERIAL_BLOCK_BYTES;

use super::ordering::between_barriers;
use super::{Buffer, DeviceBuffer, Heap, Pipeline, Registrable, Result};
use crate::library::MaterialScatterPass;
use crate::material::Materials;
use crate::{RawBuffer, ShaderData};

/// The fingerprint of the scatter pipeline's root constants.
pub const SCATTER_ROOT: u64 = MaterialScatterPass::FINGERPRINT;

/// Up to this many copy regions cost less than a dispatch.
const MOST_REGIONS: usize = 16;
/// The blocks that fit in the smallest dispatch that Vulkan allows.
const MOST_SCATTERED_BLOCKS: usize = 65_535 * 64;

/// The one buffer that holds every material.
///
/// Changes reach it as commands on the queue, behind a barrier, so a frame in flight keeps the values that it was
/// recorded with. It follows the heap's frames, and one queue.
pub struct MaterialBuffer {
    heap: Heap,
    current: Option<(DeviceBuffer<u8>, RawBuffer)>,
    /// One is free again once the heap has dropped its clone.
    staging: Vec<Arc<Buffer<u8>>>,
    scatter: Option<Pipeline<SCATTER_ROOT>>,
}

impl MaterialBuffer {
    pub fn new(heap: &Heap) -> Self {
        Self { heap: heap.clone(), current: None, staging: Vec::new(), scatter: None }
    }

    /// Uploads many separate changes in one dispatch, which costs far less than a copy region for each.
    /// `pipeline` is made from a program that includes `shader/material_scatter.hlsli`.
    ///
    /// [`Self::upload`] then needs a queue that can compute, and may bind its own compute pipeline and the heap.
    pub fn with_scatter(mut self, pipeline: Pipeline<SCATTER_ROOT>) -> Self {
        self.heap.retire(self.scatter.replace(pipeline));
        self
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
        let mut ranges = materials.take_changes();
        let bytes = materials.bytes();
        // If anything below fails, the next call starts afresh, so no change is lost.
        let (buffer, handle) = match self.current.take() {
            Some(fitting) if fitting.0.len() >= bytes.len() => fitting,
            outgrown => {
                self.retire(outgrown);
                ranges = std::iter::once(0..bytes.len()).collect();
                let buffer = DeviceBuffer::new(self.heap.gpu(), bytes.len().next_power_of_two())?;
                // SAFETY: the buffer is kept until its handle's release has taken effect.
                let handle = unsafe { self.heap.register(buffer.slice())? };
                (buffer, handle)
            }
        };
        // SAFETY: the caller's contract.
        let recorded = unsafe { self.record(commands, &buffer, bytes, &ranges) };
        match recorded {
            Ok(()) => self.current = Some((buffer, handle)),
            Err(_) => self.retire(Some((buffer, handle))),
        }
        recorded.map(|()| handle)
    }

    /// # Safety
    /// As for [`Self::upload`], and `buffer` must be as long as `bytes`.
    unsafe fn record(
        &mut self,
        commands: vk::CommandBuffer,
        buffer: &DeviceBuffer<u8>,
        bytes: &[u8],
        ranges: &[Range<usize>],
    ) -> Result<()> {
        let blocks = ranges.iter().map(Range::len).sum::<usize>() / MATERIAL_BLOCK_BYTES;
        if blocks == 0 {
            return Ok(());
        }
        let mut staging = self.free_staging(blocks * (MATERIAL_BLOCK_BYTES + size_of::<u32>()))?;
        let (contents, offsets) = staging.bytes_mut().split_at_mut(blocks * MATERIAL_BLOCK_BYTES);
        let places = contents.as_chunks_mut::<MATERIAL_BLOCK_BYTES>().0.iter_mut();
        let mut places = places.zip(offsets.as_chunks_mut().0);
        for range in ranges {
            let changed = bytes[range.clone()].as_chunks().0.iter().enumerate();
            for ((index, block), (content, offset)) in changed.zip(&mut places) {
                (*content, *offset) = (*block, ((range.start + index * block.len()) as u32).to_ne_bytes());
            }
        }
        let staging = Arc::new(staging);
        self.heap.retire(staging.clone());
        self.staging.push(staging.clone());

        let (heap, gpu) = (&self.heap, self.heap.gpu());
        let is_scattered = ranges.len() > MOST_REGIONS && blocks <= MOST_SCATTERED_BLOCKS;
        // SAFETY: the caller's contract, and the heap keeps both buffers until this frame has finished.
        unsafe {
            // Copies need no slots, so they also serve when the heap is full.
            if let Some(pipeline) = self.scatter.as_ref().filter(|_| is_scattered)
                && let Ok(changes) = for_this_frame(heap, staging.slice())
                && let Ok(materials) = for_this_frame(heap, buffer.slice())
            {
                let pass = MaterialScatterPass { changes, materials, count: blocks as u32 };
                between_barriers(gpu, commands, Stages::COMPUTE_SHADER, || {
                    heap.bind(commands, pipeline.bind_point());
                    pipeline.bind(commands);
                    pipeline.dispatch(commands, &pass, [pass.count, 1, 1]);
                });
            } else {
                between_barriers(gpu, commands, Stages::TRANSFER, || {
                    gpu.device().cmd_copy_buffer(commands, staging.raw(), buffer.raw(), &regions(ranges))
                });
            }
        }
        Ok(())
    }

    fn free_staging(&mut self, size: usize) -> Result<Buffer<u8>> {
        let free = self.staging.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let free = free.and_then(|index| Arc::into_inner(self.staging.swap_remove(index)));
        free.filter(|buffer| buffer.len() >= size)
            .map_or_else(|| Buffer::zeroed(self.heap.gpu(), size.next_power_of_two()), Ok)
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
        self.heap.retire(self.scatter.take());
    }
}

/// A handle that is already released, and so lasts for the rest of the frame.
///
/// # Safety
/// The source must live as long.
unsafe fn for_this_frame<H: Registrable>(heap: &Heap, source: H::Source) -> Result<H> {
    // SAFETY: the caller's contract.
    let handle = unsafe { heap.register(source)? };
    heap.release(handle).map(|()| handle)
}

/// The copies that fill `ranges` from their bytes laid end to end.
fn regions(ranges: &[Range<usize>]) -> Vec<vk::BufferCopy> {
    let mut end = 0;
    let region = |range: &Range<usize>| {
        let size = range.len() as u64;
        end += size;
        vk::BufferCopy { src_offset: end - size, dst_offset: range.start as u64, size }
    };
    ranges.iter().map(region).collect()
}
