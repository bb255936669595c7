//! Whole-memory barriers, for the few commands that the runtime records on its own buffers.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

use super::Gpu;

/// Orders what `record` writes in `stage` after all earlier commands and before all later ones.
///
/// # Safety
/// `commands` must be outside a render pass.
pub(super) unsafe fn between_barriers(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    stage: Stages,
    record: impl FnOnce(),
) {
    // SAFETY: the caller's contract.
    unsafe {
        barrier(gpu, commands, Stages::ALL_COMMANDS, stage);
        record();
        barrier(gpu, commands, stage, Stages::ALL_COMMANDS);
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
