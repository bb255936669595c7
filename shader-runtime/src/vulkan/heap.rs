//! The bindless heap: one descriptor set that holds every resource, and the slots in it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;
use shader_library::{HEAP_SET, ROOT_SET};

use super::descriptors::{Resource, write_descriptor};
use super::gpu::Owned;
use super::layout::{PipelineLayout, SetLayout, layout_binding};
use super::{BufferSlice, Error, Gpu, ImageView, Result};
use crate::types::*;
use crate::{AddressMode, Field, Filter, HandleKind, Reference, SamplerPreset};

/// How many resources of each kind a heap holds. Each is lowered to what the device allows.
///
/// A table's handles can index the defaults without `#[shader(bits = N)]`.
#[derive(Clone, Copy, Debug)]
pub struct HeapCapacity {
    pub textures: u32,
    pub rw_textures: u32,
    pub buffers: u32,
    /// The presets take the first 32.
    pub samplers: u32,
    pub acceleration_structures: u32,
}

/// The bindless heap. Any thread may register and release. Clones share it.
///
/// A released slot is used again only once the frames that could still read it have finished: call
/// [`Heap::end_frame`] after recording each frame, and [`Heap::frame_finished`] when its fence has signalled.
#[derive(Clone)]
pub struct Heap(Arc<Shared>);

/// A handle, and what it is made from.
pub trait Registrable: Handle {
    type Source: Copy;

    #[doc(hidden)]
    fn resource(source: Self::Source) -> Resource;
}

struct Shared {
    state: Mutex<State>,
    set: vk::DescriptorSet,
    layout: Arc<PipelineLayout>,
    presets: Vec<Owned<vk::Sampler>>,
    _pool: Owned<vk::DescriptorPool>,
}

struct State {
    /// By binding.
    groups: [Slots; 5],
    frame: u64,
    /// A frame, a binding and a slot, oldest first.
    retired: VecDeque<(u64, usize, u32)>,
    /// What is kept until a frame has finished, oldest first.
    kept: VecDeque<(u64, Box<dyn Send>)>,
}

#[derive(Default)]
struct Slots {
    capacity: u32,
    /// What each slot handed out so far holds now.
    contents: Vec<Option<(HandleKind, Resource)>>,
    free: Vec<u32>,
}

/// The heap's bindings, in the order of `shader/heap.hlsli`.
const GROUPS: [(vk::DescriptorType, &str); 5] = [
    (vk::DescriptorType::SAMPLED_IMAGE, "textures"),
    (vk::DescriptorType::STORAGE_IMAGE, "writable textures"),
    (vk::DescriptorType::STORAGE_BUFFER, "buffers"),
    (vk::DescriptorType::SAMPLER, "samplers"),
    (vk::DescriptorType::ACCELERATION_STRUCTURE_KHR, "acceleration structures"),
];
const SAMPLERS: usize = 3;

impl Default for HeapCapacity {
    fn default() -> Self {
        Self {
            textures: 65_535,
            rw_textures: 65_535,
            buffers: 65_535,
            samplers: 2047,
            acceleration_structures: 1023,
        }
    }
}

impl Heap {
    /// The device needs [`Features::with_heap`](super::Features::with_heap).
    pub fn new(gpu: &Gpu, capacity: HeapCapacity) -> Result<Self> {
        gpu.features().require(&"the heap", super::Features::default().with_heap().iter())?;
        let capacities = capacity.fit(gpu);
        let mut bindings = Vec::new();
        for (group, &(ty, _)) in GROUPS.iter().enumerate() {
            if capacities[group] > 0 {
                bindings.push(layout_binding(group as u32, ty, capacities[group], vk::ShaderStageFlags::ALL));
            }
        }
        let set_layout =
            SetLayout::create(gpu, bindings, vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)?;
        let (pool, sets) =
            SetLayout::allocate(gpu, &[&set_layout], vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)?;
        const { assert!(HEAP_SET == 0 && ROOT_SET == 1) };
        let mut set_layouts = vec![set_layout];
        if gpu.features().contains("pushDescriptor") {
            set_layouts.push(SetLayout::for_root_buffers(gpu)?);
        }
        let root_bytes = gpu.properties().limits.max_push_constants_size.min(256);
        let layout = PipelineLayout::new(gpu, set_layouts, root_bytes)?;

        let groups = capacities.map(|capacity| Slots { capacity, contents: vec![None], free: Vec::new() });
        let state = Mutex::new(State { groups, frame: 0, retired: VecDeque::new(), kept: VecDeque::new() });
        let mut presets = Vec::new();
        for preset in SamplerPreset::all() {
            presets.push(create_sampler(gpu, preset)?);
        }
        let heap = Self(Arc::new(Shared { state, set: sets[0], layout, presets, _pool: pool }));
        let mut state = heap.state();
        // SAFETY: the set is new, and the samplers live as long as it does.
        unsafe {
            (0..GROUPS.len()).filter(|group| capacities[*group] > 0).for_each(|group| heap.clear(group, 0));
            for (preset, sampler) in SamplerPreset::all().zip(&heap.0.presets) {
                heap.write(SAMPLERS, preset.index(), Resource::Sampler(sampler.handle));
                state.groups[SAMPLERS].contents.push(None);
            }
        }
        drop(state);
        Ok(heap)
    }

    /// Gives a resource a slot. The handle's type is often inferred from the field it goes into.
    ///
    /// # Safety
    /// The resource must allow this use, and live until the frame that releases it has finished. A texture's
    /// texel type must be of the same kind as its format: float, unsigned or signed.
    pub unsafe fn register<H: Registrable>(&self, source: H::Source) -> Result<H> {
        let (group, resource) = (group_of(H::KIND), H::resource(source));
        if let Resource::Image(view) = resource
            && view.view_type != view_type_of(H::KIND)
        {
            return Err(Error::Misuse(format!("a {:?} view cannot be a `{:?}`", view.view_type, H::KIND)));
        }
        let mut state = self.state();
        let slots = &mut state.groups[group];
        let index = slots.free.pop().unwrap_or(slots.contents.len() as u32);
        if index >= slots.capacity {
            return Err(Error::HeapFull {
                what: GROUPS[group].1,
                capacity: slots.capacity.saturating_sub(1),
            });
        }
        slots.contents.resize(slots.contents.len().max(index as usize + 1), None);
        slots.contents[index as usize] = Some((H::KIND, resource));
        // SAFETY: no frame uses the slot, and the caller vouches for the resource.
        unsafe { self.write(group, index, resource) };
        Ok(H::from_raw(index))
    }

    /// Gives a handle's slot back. Frames up to and including the current one may still use it.
    pub fn release<H: Handle>(&self, handle: H) -> Result<()> {
        let (group, index, mut state) = (group_of(H::KIND), handle.to_raw(), self.state());
        if index != 0 {
            let content = state.groups[group].contents.get_mut(index as usize);
            content
                .and_then(|content| content.take_if(|(kind, _)| *kind == H::KIND))
                .ok_or_else(|| not_registered(H::KIND, index))?;
            let frame = state.frame;
            state.retired.push_back((frame, group, index));
        }
        Ok(())
    }

    /// Keeps anything until the current frame has finished, and then drops it.
    pub fn retire(&self, object: impl Send + 'static) {
        let mut state = self.state();
        let frame = state.frame;
        state.kept.push_back((frame, Box::new(object)));
    }

    /// Ends the frame being recorded, and gives its number.
    pub fn end_frame(&self) -> u64 {
        let mut state = self.state();
        state.frame += 1;
        state.frame - 1
    }

    /// Frees the slots and objects that were given up by the end of `frame`.
    ///
    /// # Safety
    /// The device must have finished that frame and all before it.
    pub unsafe fn frame_finished(&self, frame: u64) {
        let mut state = self.state();
        while let Some(&(released, group, index)) = state.retired.front()
            && released <= frame
        {
            // SAFETY: by the caller's contract, nothing uses the slot. A stale handle now reads as unset.
            unsafe { self.clear(group, index) };
            state.groups[group].free.push(index);
            state.retired.pop_front();
        }
        let mut finished = Vec::new();
        while state.kept.front().is_some_and(|(kept, _)| *kept <= frame) {
            finished.push(state.kept.pop_front());
        }
        // Dropping one may release a handle, which takes the lock.
        drop((state, finished));
    }

    /// Binds the heap for every bindless pipeline of one kind. Binding a program that has ordinary descriptor
    /// sets disturbs it.
    ///
    /// # Safety
    /// See the [module](super).
    pub unsafe fn bind(&self, commands: vk::CommandBuffer, bind_point: vk::PipelineBindPoint) {
        // SAFETY: the caller's contract.
        unsafe {
            self.gpu().device().cmd_bind_descriptor_sets(
                commands,
                bind_point,
                self.pipeline_layout(),
                HEAP_SET,
                &[self.0.set],
                &[],
            )
        }
    }

    pub fn descriptor_set(&self) -> vk::DescriptorSet {
        self.0.set
    }

    /// The layout that all bindless programs share.
    pub fn pipeline_layout(&self) -> vk::PipelineLayout {
        self.0.layout.raw.handle
    }

    /// A preset, for an ordinary binding.
    pub fn sampler(&self, preset: SamplerPreset) -> vk::Sampler {
        self.0.presets[preset.index() as usize - 1].handle
    }

    pub fn gpu(&self) -> &Gpu {
        &self.0.layout.raw.gpu
    }

    pub(crate) fn layout(&self) -> &Arc<PipelineLayout> {
        &self.0.layout
    }

    /// What each handle in `value` refers to. Samplers are left out.
    pub(crate) fn resources(
        &self,
        value: &impl Field,
        mut found: impl FnMut(HandleKind, Resource),
    ) -> Result<()> {
        let (state, mut outcome) = (self.state(), Ok(()));
        value.visit(&mut |reference| match reference {
            Reference::Handle(kind, index) if !kind.is_sampler() => {
                match state.groups[group_of(kind)].contents.get(index as usize) {
                    Some(Some((_, resource))) => found(kind, *resource),
                    _ => outcome = Err(not_registered(kind, index)),
                }
            }
            _ => {}
        });
        outcome
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// The state must be locked, the slot out of use, and the resource valid.
    unsafe fn write(&self, group: usize, index: u32, resource: Resource) {
        let target = vk::WriteDescriptorSet::default()
            .dst_set(self.0.set)
            .dst_binding(group as u32)
            .dst_array_element(index);
        // SAFETY: the caller's contract.
        write_descriptor(target.descriptor_type(GROUPS[group].0), resource, |writes| unsafe {
            self.gpu().device().update_descriptor_sets(writes, &[])
        });
    }

    /// # Safety
    /// As for [`Self::write`].
    unsafe fn clear(&self, group: usize, index: u32) {
        let null = match GROUPS[group].0 {
            vk::DescriptorType::STORAGE_BUFFER => {
                Resource::Buffer(vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE))
            }
            // Vulkan has no null sampler.
            vk::DescriptorType::SAMPLER => Resource::Sampler(self.0.presets[0].handle),
            vk::DescriptorType::ACCELERATION_STRUCTURE_KHR => {
                Resource::AccelerationStructure(vk::AccelerationStructureKHR::null())
            }
            _ => Resource::Image(ImageView::color_2d(vk::Image::null(), vk::ImageView::null())),
        };
        // SAFETY: the caller's contract, and the heap requires `nullDescriptor`.
        unsafe { self.write(group, index, null) }
    }
}

impl HeapCapacity {
    /// The descriptor count of each binding, with the unset slot, and leaving room for a program's other sets.
    fn fit(self, gpu: &Gpu) -> [u32; 5] {
        const SPARE: u32 = 64;
        let limits: vk::PhysicalDeviceVulkan12Properties = gpu.query();
        let acceleration_structures = gpu.features().contains("accelerationStructure").then(|| {
            let limits: vk::PhysicalDeviceAccelerationStructurePropertiesKHR = gpu.query();
            limits.max_per_stage_descriptor_update_after_bind_acceleration_structures
        });
        let share = limits.max_per_stage_update_after_bind_resources / 3;
        [
            (self.textures, limits.max_per_stage_descriptor_update_after_bind_sampled_images.min(share)),
            (self.rw_textures, limits.max_per_stage_descriptor_update_after_bind_storage_images.min(share)),
            (self.buffers, limits.max_per_stage_descriptor_update_after_bind_storage_buffers.min(share)),
            (self.samplers.max(32), limits.max_per_stage_descriptor_update_after_bind_samplers),
            (self.acceleration_structures, acceleration_structures.unwrap_or(0)),
        ]
        .map(|(wanted, limit)| wanted.saturating_add(1).min(limit - SPARE.min(limit / 2)))
    }
}

macro_rules! registrable {
    ($($($handle:ident $(<$element:ident>)?),+ from $source:ty => $make:expr;)*) => {$($(
        impl$(<$element: Field>)? Registrable for $handle$(<$element>)? {
            type Source = $source;

            fn resource(source: $source) -> Resource {
                $make(source)
            }
        }
    )+)*};
}

registrable! {
    Texture2D<T>, Texture2DArray<T>, Texture3D<T>, TextureCube<T>, TextureCubeArray<T> from ImageView => Resource::Image;
    RwTexture2D<T>, RwTexture2DArray<T>, RwTexture3D<T> from ImageView => Resource::Image;
    Sampler, ComparisonSampler from vk::Sampler => Resource::Sampler;
    RawBuffer, RwRawBuffer from BufferSlice<u8> => Resource::buffer;
    StructuredBuffer<T>, RwStructuredBuffer<T> from BufferSlice<T> => Resource::buffer;
    AccelerationStructure from vk::AccelerationStructureKHR => Resource::AccelerationStructure;
}

fn group_of(kind: HandleKind) -> usize {
    match kind {
        HandleKind::AccelerationStructure => 4,
        _ if kind.is_sampler() => SAMPLERS,
        _ if kind.is_texture() => usize::from(kind.is_writable()),
        _ => 2,
    }
}

fn view_type_of(kind: HandleKind) -> vk::ImageViewType {
    match kind {
        HandleKind::Texture2DArray | HandleKind::RwTexture2DArray => vk::ImageViewType::TYPE_2D_ARRAY,
        HandleKind::Texture3D | HandleKind::RwTexture3D => vk::ImageViewType::TYPE_3D,
        HandleKind::TextureCube => vk::ImageViewType::CUBE,
        HandleKind::TextureCubeArray => vk::ImageViewType::CUBE_ARRAY,
        _ => vk::ImageViewType::TYPE_2D,
    }
}

fn not_registered(kind: HandleKind, index: u32) -> Error {
    Error::Misuse(format!("`{kind:?}` {index} is not registered in this heap, or was already released"))
}

fn create_sampler(gpu: &Gpu, preset: SamplerPreset) -> Result<Owned<vk::Sampler>> {
    let mut info = vk::SamplerCreateInfo::from(preset);
    info.max_anisotropy = info.max_anisotropy.min(gpu.properties().limits.max_sampler_anisotropy);
    // SAFETY: the heap requires `samplerAnisotropy`, and the rest is always valid.
    Ok(gpu.own(unsafe { gpu.device().create_sampler(&info, None)? }))
}

impl From<SamplerPreset> for vk::SamplerCreateInfo<'_> {
    fn from(preset: SamplerPreset) -> Self {
        let (is_point, is_shadow) = (preset.filter == Filter::Point, preset.filter == Filter::Shadow);
        let filter = if is_point { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        let address = match preset.address {
            AddressMode::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            AddressMode::Wrap => vk::SamplerAddressMode::REPEAT,
            AddressMode::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            AddressMode::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        };
        Self::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(if is_point {
                vk::SamplerMipmapMode::NEAREST
            } else {
                vk::SamplerMipmapMode::LINEAR
            })
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .anisotropy_enable(preset.filter == Filter::Anisotropic)
            .max_anisotropy(SamplerPreset::MAX_ANISOTROPY as f32)
            .compare_enable(is_shadow)
            .compare_op(vk::CompareOp::LESS_OR_EQUAL)
            .max_lod(if preset.has_mips { vk::LOD_CLAMP_NONE } else { 0.0 })
            .border_color(if is_shadow {
                vk::BorderColor::FLOAT_OPAQUE_WHITE
            } else {
                vk::BorderColor::FLOAT_TRANSPARENT_BLACK
            })
    }
}
