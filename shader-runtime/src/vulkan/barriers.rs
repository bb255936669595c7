//! Optional barrier tracking: say what the next commands use, then flush one batch.

use std::collections::{BTreeMap, HashMap};

use ash::vk::{self, AccessFlags2 as Access, Handle as _, ImageLayout, PipelineStageFlags2 as Stages};

use super::descriptors::Resource;
use super::{Error, Gpu, Heap, ImageView, Result};
use crate::Field;

/// Tracks the last use of each buffer, and of each level and layer of each image, on one queue.
///
/// A resource that it has not seen is taken to be ready: finished with, and in the layout that its first use
/// needs. So loaded textures need no set-up, while a new image needs [`Barriers::discard`].
pub struct Barriers {
    gpu: Gpu,
    states: HashMap<Key, State>,
    pending: BTreeMap<Key, ImageUse>,
    aspects: HashMap<vk::Image, vk::ImageAspectFlags>,
}

/// How an image is about to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageUse {
    pub stages: Stages,
    pub access: Access,
    pub layout: ImageLayout,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    Buffer(vk::Buffer),
    AccelerationStructure(vk::AccelerationStructureKHR),
    /// A mip level and a layer.
    Image(vk::Image, u32, u32),
}

#[derive(Clone, Copy, Default)]
struct State {
    layout: ImageLayout,
    /// The last write or layout change.
    written: (Stages, Access),
    /// The reads since then. The write is visible to each of these accesses in each of these stages.
    read: (Stages, Access),
}

const WRITES: Access = Access::from_raw(
    Access::SHADER_WRITE.as_raw()
        | Access::SHADER_STORAGE_WRITE.as_raw()
        | Access::COLOR_ATTACHMENT_WRITE.as_raw()
        | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw()
        | Access::TRANSFER_WRITE.as_raw()
        | Access::HOST_WRITE.as_raw()
        | Access::MEMORY_WRITE.as_raw()
        | Access::ACCELERATION_STRUCTURE_WRITE_KHR.as_raw(),
);

impl ImageUse {
    pub const COLOR_ATTACHMENT: Self = Self {
        stages: Stages::COLOR_ATTACHMENT_OUTPUT,
        access: Access::from_raw(
            Access::COLOR_ATTACHMENT_READ.as_raw() | Access::COLOR_ATTACHMENT_WRITE.as_raw(),
        ),
        layout: ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
    };
    pub const DEPTH_ATTACHMENT: Self = Self {
        stages: Stages::from_raw(
            Stages::EARLY_FRAGMENT_TESTS.as_raw() | Stages::LATE_FRAGMENT_TESTS.as_raw(),
        ),
        access: Access::from_raw(
            Access::DEPTH_STENCIL_ATTACHMENT_READ.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
        ),
        layout: ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    };
    pub const TRANSFER_SOURCE: Self = Self {
        stages: Stages::ALL_TRANSFER,
        access: Access::TRANSFER_READ,
        layout: ImageLayout::TRANSFER_SRC_OPTIMAL,
    };
    pub const TRANSFER_DESTINATION: Self = Self {
        stages: Stages::ALL_TRANSFER,
        access: Access::TRANSFER_WRITE,
        layout: ImageLayout::TRANSFER_DST_OPTIMAL,
    };
    pub const PRESENT: Self =
        Self { stages: Stages::ALL_COMMANDS, access: Access::NONE, layout: ImageLayout::PRESENT_SRC_KHR };

    pub const fn sampled(stages: Stages) -> Self {
        Self { stages, access: Access::SHADER_SAMPLED_READ, layout: ImageLayout::SHADER_READ_ONLY_OPTIMAL }
    }

    pub const fn storage(stages: Stages) -> Self {
        let access =
            Access::from_raw(Access::SHADER_STORAGE_READ.as_raw() | Access::SHADER_STORAGE_WRITE.as_raw());
        Self { stages, access, layout: ImageLayout::GENERAL }
    }
}

impl Barriers {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.features().require(&"barrier tracking", ["synchronization2"])?;
        Ok(Self {
            gpu: gpu.clone(),
            states: HashMap::new(),
            pending: BTreeMap::new(),
            aspects: HashMap::new(),
        })
    }

    /// Notes that `stages` will use every handle in a table or struct: reading, or for `Rw` handles, writing too.
    /// Handles that are stored inside those resources are not followed.
    pub fn table(&mut self, heap: &Heap, table: &impl Field, stages: Stages) -> Result<&mut Self> {
        let mut outcome = Ok(());
        heap.resources(table, |kind, resource| {
            let storage = ImageUse::storage(stages);
            match resource {
                Resource::Image(view) => {
                    let usage = if kind.is_writable() {
                        storage
                    } else {
                        ImageUse { layout: view.sampled_layout, ..ImageUse::sampled(stages) }
                    };
                    if let Err(error) = self.image(view, usage) {
                        outcome = Err(error);
                    }
                }
                Resource::Buffer(info) => drop(self.buffer(
                    info.buffer,
                    stages,
                    if kind.is_writable() { storage.access } else { Access::SHADER_STORAGE_READ },
                )),
                Resource::AccelerationStructure(structure) => drop(self.acceleration_structure(
                    structure,
                    stages,
                    Access::ACCELERATION_STRUCTURE_READ_KHR,
                )),
                _ => {}
            }
        })?;
        outcome.map(|()| self)
    }

    /// Notes a use that no table describes. It is an error if this batch already needs another layout of it.
    pub fn image(&mut self, view: ImageView, usage: ImageUse) -> Result<&mut Self> {
        *self.aspects.entry(view.image).or_default() |= view.range.aspect_mask;
        for key in keys(view)? {
            let layout = self.note(key, usage).layout;
            if layout != usage.layout {
                let (image, wanted) = (view.image.as_raw(), usage.layout);
                return Err(Error::Misuse(format!(
                    "image {image:#x} cannot be in {layout:?} and {wanted:?} at once: use separate levels, or sample it in GENERAL"
                )));
            }
        }
        Ok(self)
    }

    /// Notes a use that no table describes, such as a root buffer, indirect arguments or a copy.
    pub fn buffer(&mut self, buffer: vk::Buffer, stages: Stages, access: Access) -> &mut Self {
        self.note(Key::Buffer(buffer), ImageUse { stages, access, layout: ImageLayout::UNDEFINED });
        self
    }

    pub fn acceleration_structure(
        &mut self,
        structure: vk::AccelerationStructureKHR,
        stages: Stages,
        access: Access,
    ) -> &mut Self {
        self.note(
            Key::AccelerationStructure(structure),
            ImageUse { stages, access, layout: ImageLayout::UNDEFINED },
        );
        self
    }

    /// Says that an image's contents don't matter, as for a new one. Call it before noting the next use.
    pub fn discard(&mut self, view: ImageView) -> Result<&mut Self> {
        self.assume_layout(view, ImageLayout::UNDEFINED)
    }

    /// Says what layout something else has left an image in.
    pub fn assume_layout(&mut self, view: ImageView, layout: ImageLayout) -> Result<&mut Self> {
        // Waiting on all commands also chains to a semaphore, as a swapchain image needs.
        let unseen = State { written: (Stages::ALL_COMMANDS, Access::NONE), ..State::default() };
        keys(view)?.for_each(|key| self.states.entry(key).or_insert(unseen).layout = layout);
        Ok(self)
    }

    /// Drops what is known of a destroyed image, whose handle Vulkan may give out again.
    pub fn forget_image(&mut self, image: vk::Image) {
        self.aspects.remove(&image);
        self.states.retain(|key, _| !matches!(key, Key::Image(known, ..) if *known == image));
    }

    pub fn forget_buffer(&mut self, buffer: vk::Buffer) {
        self.states.remove(&Key::Buffer(buffer));
    }

    /// Records one barrier for all that was noted, or none if none is needed. Gives the number of parts in it.
    ///
    /// # Safety
    /// `commands` must be outside a render pass, and run in the order that it was tracked in.
    pub unsafe fn flush(&mut self, commands: vk::CommandBuffer) -> usize {
        let (mut memory, mut images) = (None::<vk::MemoryBarrier2>, Vec::<vk::ImageMemoryBarrier2>::new());
        for (key, usage) in std::mem::take(&mut self.pending) {
            let state = self.states.entry(key).or_insert(State { layout: usage.layout, ..State::default() });
            let old_layout = state.layout;
            let Some((source, target)) = state.advance(usage) else { continue };
            match key {
                Key::Image(image, level, layer) if old_layout != usage.layout => {
                    let range = vk::ImageSubresourceRange {
                        aspect_mask: self.aspects[&image],
                        base_mip_level: level,
                        level_count: 1,
                        base_array_layer: layer,
                        layer_count: 1,
                    };
                    let barrier = vk::ImageMemoryBarrier2::default()
                        .image(image)
                        .subresource_range(range)
                        .old_layout(old_layout)
                        .new_layout(usage.layout);
                    let barrier = barrier
                        .src_stage_mask(source.0)
                        .src_access_mask(source.1)
                        .dst_stage_mask(target.0)
                        .dst_access_mask(target.1);
                    let facts = |barrier: &vk::ImageMemoryBarrier2| {
                        let masks = (
                            barrier.src_stage_mask,
                            barrier.src_access_mask,
                            barrier.dst_stage_mask,
                            barrier.dst_access_mask,
                        );
                        (
                            barrier.image,
                            barrier.subresource_range.base_mip_level,
                            barrier.old_layout,
                            barrier.new_layout,
                            masks,
                        )
                    };
                    match images.last_mut() {
                        Some(last)
                            if facts(last) == facts(&barrier)
                                && last.subresource_range.base_array_layer
                                    + last.subresource_range.layer_count
                                    == layer =>
                        {
                            last.subresource_range.layer_count += 1;
                        }
                        _ => images.push(barrier),
                    }
                }
                _ => {
                    let memory = memory.get_or_insert_default();
                    (memory.src_stage_mask, memory.src_access_mask) =
                        (memory.src_stage_mask | source.0, memory.src_access_mask | source.1);
                    (memory.dst_stage_mask, memory.dst_access_mask) =
                        (memory.dst_stage_mask | target.0, memory.dst_access_mask | target.1);
                }
            }
        }
        let count = memory.as_slice().len() + images.len();
        if count > 0 {
            let info = vk::DependencyInfo::default()
                .memory_barriers(memory.as_slice())
                .image_memory_barriers(&images);
            // SAFETY: the caller's contract.
            unsafe { self.gpu.device().cmd_pipeline_barrier2(commands, &info) };
        }
        count
    }

    fn note(&mut self, key: Key, usage: ImageUse) -> &ImageUse {
        let noted = self.pending.entry(key).or_insert(usage);
        (noted.stages, noted.access) = (noted.stages | usage.stages, noted.access | usage.access);
        noted
    }
}

impl State {
    /// Moves on to `usage`, and gives the source and destination of the barrier that it needs.
    fn advance(&mut self, usage: ImageUse) -> Option<((Stages, Access), (Stages, Access))> {
        let (before, wanted) = (*self, (usage.stages, usage.access));
        let (writes, changes_layout) = (usage.access.intersects(WRITES), usage.layout != before.layout);
        if writes || changes_layout {
            let read = if writes { Default::default() } else { wanted };
            *self = Self { layout: usage.layout, written: (usage.stages, usage.access & WRITES), read };
            let source = (before.written.0 | before.read.0, before.written.1);
            return (changes_layout || !source.0.is_empty()).then_some((source, wanted));
        }
        self.read = (before.read.0 | usage.stages, before.read.1 | usage.access);
        (self.read != before.read && !before.written.0.is_empty()).then_some((before.written, self.read))
    }
}

fn keys(view: ImageView) -> Result<impl Iterator<Item = Key>> {
    let range = view.range;
    if range.level_count == vk::REMAINING_MIP_LEVELS || range.layer_count == vk::REMAINING_ARRAY_LAYERS {
        return Err(Error::Misuse(
            "tracking needs an image view's real counts of levels and layers, not `REMAINING`".into(),
        ));
    }
    let layers = move |level| {
        (0..range.layer_count).map(move |layer| {
            Key::Image(view.image, range.base_mip_level + level, range.base_array_layer + layer)
        })
    };
    Ok((0..range.level_count).flat_map(layers))
}
