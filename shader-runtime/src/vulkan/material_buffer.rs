//! The GPU's copy of the materials.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags as Stages};
use shader_layout::MATERIAL_BLOCK_BYTES;

use super::ordering::between_barriers;
use super::{
    Buffer, BufferSlice, DeviceBuffer, Heap, Pipeline, PipelineDesc, PipelineFactory, Registrable, Result,
};
use crate::library::MaterialScatterPass;
use crate::material::Materials;
use crate::{Package, RawBuffer, ShaderData, Variant};

/// `shader/material_scatter.hlsli`, compiled ahead so that the runtime needs no DXC.
const SCATTER_PACKAGE: &[u8] = include_bytes!("material_scatter.pkg");
const SCATTER_ROOT: u64 = MaterialScatterPass::FINGERPRINT;

/// Fewer blocks cost less as a copy region each. More may not fit in one dispatch.
const SCATTERED_BLOCKS: RangeInclusive<usize> = 5..=65_535 * 64;

/// The one buffer that holds every material.
///
/// Changes reach it as commands on the queue, behind a barrier, so a frame in flight keeps the values that it was
/// recorded with. It follows the heap's frames, and one queue.
pub struct MaterialBuffer {
    heap: Heap,
    current: Option<(DeviceBuffer<u8>, RawBuffer)>,
    staging: Staging,
    scatter: Option<Pipeline<SCATTER_ROOT>>,
}

/// Buffers that the host can write. One is free again once the heap has dropped its clone.
#[derive(Default)]
struct Staging(Vec<Arc<Buffer<u8>>>);

impl MaterialBuffer {
    /// Uploads many changes in one dispatch, which costs far less than a copy region for each. So
    /// [`Self::upload`] needs a queue that can compute, and may replace the bound compute pipeline, its descriptor
    /// sets and the push constants. Each dispatch takes two of the heap's buffer slots until its frame has finished.
    pub fn new(heap: &Heap) -> Result<Self> {
        let package = Package::from_bytes(SCATTER_PACKAGE).expect("a test compares it with its source");
        let program = Variant::by_name(&package, "material_scatter", &[])?
            .taking::<MaterialScatterPass, SCATTER_ROOT>()?;
        let (factory, mut this) = (PipelineFactory::new(heap.gpu()).with_heap(heap), Self::copying(heap));
        // SAFETY: the description holds no handles.
        this.scatter = Some(unsafe { factory.create(PipelineDesc::compute(program))? });
        Ok(this)
    }

    /// Only ever records copies, and so binds nothing.
    pub fn copying(heap: &Heap) -> Self {
        Self { heap: heap.clone(), current: None, staging: Staging::default(), scatter: None }
    }

    /// Records the upload of what has changed, and gives the handle to use this frame. That changes when the
    /// buffer grows. Call it before binding anything: see [`Self::new`].
    ///
    /// # Safety
    /// `commands` must be outside a render pass, and be submitted before any later upload's. `materials` must be
    /// the same store each time.
    pub unsafe fn upload(
        &mut self,
        commands: vk::CommandBuffer,
        materials: &mut Materials,
    ) -> Result<RawBuffer> {
        let size = materials.bytes().len();
        // If anything below fails, the next call starts afresh, so no change is lost.
        let ((buffer, handle), is_new) = match self.current.take() {
            Some(fitting) if fitting.0.len() >= size => (fitting, false),
            outgrown => {
                self.retire(outgrown);
                let buffer = DeviceBuffer::new(self.heap.gpu(), size.next_power_of_two())?;
                // SAFETY: the buffer is kept until its handle's release has taken effect.
                let handle = unsafe { self.heap.register(buffer.slice())? };
                ((buffer, handle), true)
            }
        };
        // SAFETY: the caller's contract.
        let recorded = unsafe {
            if is_new {
                self.copy(commands, &buffer, materials.bytes(), std::slice::from_ref(&(0..size)))
            } else if self.scatter(commands, &buffer, materials).is_some() {
                Ok(())
            } else {
                let ranges = materials.take_changes();
                self.copy(commands, &buffer, materials.bytes(), &ranges)
            }
        };
        materials.forget_changes();
        match recorded {
            Ok(()) => self.current = Some((buffer, handle)),
            Err(_) => self.retire(Some((buffer, handle))),
        }
        recorded.map(|()| handle)
    }

    /// # Safety
    /// As for [`Self::upload`], and `buffer` must be as long as `bytes`.
    unsafe fn copy(
        &mut self,
        commands: vk::CommandBuffer,
        buffer: &DeviceBuffer<u8>,
        bytes: &[u8],
        ranges: &[Range<usize>],
    ) -> Result<()> {
        if ranges.is_empty() {
            return Ok(());
        }
        let mut regions = Vec::with_capacity(ranges.len());
        let staged = self.staging.fill(&self.heap, ranges.iter().map(Range::len).sum(), |staging| {
            let mut end = 0;
            for range in ranges {
                staging[end..][..range.len()].copy_from_slice(&bytes[range.clone()]);
                let [src_offset, dst_offset, size] = [end as u64, range.start as u64, range.len() as u64];
                regions.push(vk::BufferCopy { src_offset, dst_offset, size });
                end += range.len();
            }
        })?;
        let gpu = self.heap.gpu();
        // SAFETY: the caller's contract, and the heap keeps both buffers until this frame has finished.
        unsafe {
            between_barriers(gpu, commands, Stages::TRANSFER, || {
                gpu.device().cmd_copy_buffer(commands, staged.buffer, buffer.raw(), &regions)
            });
        }
        Ok(())
    }

    /// Gives `None`, with nothing recorded, if copying is better or the heap has no slots left.
    ///
    /// # Safety
    /// As for [`Self::upload`], and `buffer` must be as long as the store.
    unsafe fn scatter(
        &mut self,
        commands: vk::CommandBuffer,
        buffer: &DeviceBuffer<u8>,
        materials: &Materials,
    ) -> Option<()> {
        let (heap, changed) = (&self.heap, materials.changed_blocks());
        let pipeline = self.scatter.as_ref().filter(|_| SCATTERED_BLOCKS.contains(&changed.len()))?;
        let blocks = materials.bytes().as_chunks::<MATERIAL_BLOCK_BYTES>().0;
        let contents_len = changed.len() * MATERIAL_BLOCK_BYTES;
        let staged = self.staging.fill(heap, contents_len + size_of_val(changed), |staging| {
            let (contents, places) = staging.split_at_mut(contents_len);
            for (content, block) in contents.as_chunks_mut().0.iter_mut().zip(changed) {
                *content = blocks[*block as usize];
            }
            places.copy_from_slice(bytemuck::cast_slice(changed));
        });
        // SAFETY: the caller's contract, and the heap keeps both buffers until this frame has finished.
        unsafe {
            let pass = MaterialScatterPass {
                changes: for_this_frame(heap, staged.ok()?)?,
                materials: for_this_frame(heap, buffer.slice())?,
                count: changed.len() as u32,
            };
            between_barriers(heap.gpu(), commands, Stages::COMPUTE_SHADER, || {
                heap.bind(commands, pipeline.bind_point());
                pipeline.bind(commands);
                pipeline.dispatch(commands, &pass, [pass.count, 1, 1]);
            });
        }
        Some(())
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

impl Staging {
    /// `size` bytes as `write` leaves them, which last for the rest of the frame.
    fn fill(&mut self, heap: &Heap, size: usize, write: impl FnOnce(&mut [u8])) -> Result<BufferSlice<u8>> {
        let free = self.0.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let free = free.and_then(|index| Arc::into_inner(self.0.swap_remove(index)));
        let fitting = free.filter(|buffer| buffer.len() >= size);
        let mut buffer = fitting.map_or_else(|| Buffer::zeroed(heap.gpu(), size.next_power_of_two()), Ok)?;
        write(&mut buffer.bytes_mut()[..size]);
        let (slice, buffer) = (buffer.slice().part(0, size), Arc::new(buffer));
        heap.retire(buffer.clone());
        self.0.push(buffer);
        Ok(slice)
    }
}

/// A handle that is already released, and so lasts for the rest of the frame.
///
/// # Safety
/// The source must live as long.
unsafe fn for_this_frame<H: Registrable>(heap: &Heap, source: H::Source) -> Option<H> {
    // SAFETY: the caller's contract.
    let handle = unsafe { heap.register(source).ok()? };
    heap.release(handle).ok().map(|()| handle)
}
