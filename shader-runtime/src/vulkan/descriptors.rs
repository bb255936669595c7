//! Descriptor sets for programs with ordinary `register()` bindings.

use std::sync::Arc;

use ash::vk;

use super::gpu::Owned;
use super::layout::{PipelineLayout, SetLayout};
use super::{BufferSlice, Error, ImageView, Pipeline, Result};
use crate::{Binding, Matches, UNTYPED};

/// What a descriptor refers to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    Buffer(vk::DescriptorBufferInfo),
    TexelBuffer(vk::BufferView),
    Image(ImageView),
    Sampler(vk::Sampler),
    Combined(ImageView, vk::Sampler),
    AccelerationStructure(vk::AccelerationStructureKHR),
}

/// One set for each of a pipeline's reflected set layouts.
///
/// # Safety
/// Its `unsafe` setters must not be called while a command buffer that binds it is recording or running. The
/// resource must allow that use, and outlive it.
pub struct DescriptorSets {
    /// By set number.
    sets: Vec<(u32, vk::DescriptorSet)>,
    /// Each binding's name, set and slot.
    places: Vec<(String, u32, u32)>,
    program: String,
    bind_point: vk::PipelineBindPoint,
    layout: Arc<PipelineLayout>,
    element: u32,
    _pool: Owned<vk::DescriptorPool>,
}

impl DescriptorSets {
    pub fn new<const ROOT: u64>(pipeline: &Pipeline<ROOT>) -> Result<Self> {
        let (raw, layout) = (&pipeline.0, pipeline.0.layout.clone());
        let (numbers, layouts): (Vec<u32>, Vec<&SetLayout>) =
            (0..).zip(&layout.sets).filter(|(_, set)| set.is_reflected()).unzip();
        let (pool, sets) = SetLayout::allocate(&layout.raw.gpu, &layouts, Default::default())?;
        let places =
            raw.bindings.iter().map(|binding| (binding.name.clone(), binding.set, binding.slot)).collect();
        Ok(Self {
            sets: numbers.into_iter().zip(sets).collect(),
            places,
            program: raw.name.clone(),
            bind_point: raw.bind_point,
            layout,
            element: 0,
            _pool: pool,
        })
    }

    pub fn raw(&self, set: u32) -> Option<vk::DescriptorSet> {
        self.sets.iter().find(|(number, _)| *number == set).map(|(_, set)| *set)
    }

    /// Makes the next setter write element `index` of an array.
    pub fn element(&mut self, index: u32) -> &mut Self {
        self.element = index;
        self
    }

    /// Sets a constant or structured buffer. Any other struct than the binding's is a type error.
    ///
    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn buffer<T: Matches<FINGERPRINT>, const FINGERPRINT: u64>(
        &mut self,
        binding: Binding<FINGERPRINT>,
        slice: BufferSlice<T>,
    ) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::buffer(slice)) }
    }

    /// Sets a buffer that no Rust struct describes, such as a raw one or a `StructuredBuffer<float4>`.
    ///
    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn untyped_buffer<T>(
        &mut self,
        binding: Binding<UNTYPED>,
        slice: BufferSlice<T>,
    ) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::buffer(slice)) }
    }

    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn texel_buffer(
        &mut self,
        binding: Binding<UNTYPED>,
        view: vk::BufferView,
    ) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::TexelBuffer(view)) }
    }

    /// Sets a texture, a writable texture or an input attachment.
    ///
    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn image(&mut self, binding: Binding<UNTYPED>, view: ImageView) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::Image(view)) }
    }

    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn sampler(&mut self, binding: Binding<UNTYPED>, sampler: vk::Sampler) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::Sampler(sampler)) }
    }

    /// Sets a texture and a sampler that share a binding.
    ///
    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn combined(
        &mut self,
        binding: Binding<UNTYPED>,
        view: ImageView,
        sampler: vk::Sampler,
    ) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::Combined(view, sampler)) }
    }

    /// # Safety
    /// See [`DescriptorSets`].
    pub unsafe fn acceleration_structure(
        &mut self,
        binding: Binding<UNTYPED>,
        structure: vk::AccelerationStructureKHR,
    ) -> Result<&mut Self> {
        // SAFETY: the caller's contract.
        unsafe { self.set(binding.name, Resource::AccelerationStructure(structure)) }
    }

    /// # Safety
    /// See the [module](super).
    pub unsafe fn bind(&self, commands: vk::CommandBuffer) {
        let layout = &self.layout.raw;
        for &(number, set) in &self.sets {
            // SAFETY: the caller's contract.
            unsafe {
                layout.gpu.device().cmd_bind_descriptor_sets(
                    commands,
                    self.bind_point,
                    layout.handle,
                    number,
                    &[set],
                    &[],
                )
            };
        }
    }

    /// # Safety
    /// See [`DescriptorSets`].
    unsafe fn set(&mut self, name: &str, resource: Resource) -> Result<&mut Self> {
        let element = std::mem::take(&mut self.element);
        // The constant exists, so another variant of the program must be the one that uses it.
        let Some(&(_, number, slot)) = self.places.iter().find(|place| place.0 == name) else {
            return Ok(self);
        };
        let misuse = |cause: String| Error::Misuse(format!("`{name}` of `{}` {cause}", self.program));
        let found = self.raw(number).zip(self.layout.sets[number as usize].binding(slot));
        let (set, binding) = found.ok_or_else(|| {
            misuse("is not in a reflected set: it is a root buffer, or in a set layout of yours".into())
        })?;
        if !resource.suits(binding.descriptor_type) || element >= binding.descriptor_count {
            return Err(misuse(format!(
                "is {} of {:?}, which this doesn't fit",
                binding.descriptor_count, binding.descriptor_type
            )));
        }
        let target =
            vk::WriteDescriptorSet::default().dst_set(set).dst_binding(slot).dst_array_element(element);
        // SAFETY: the caller's contract, and the resource is of the binding's kind.
        write_descriptor(target.descriptor_type(binding.descriptor_type), resource, |writes| unsafe {
            self.layout.raw.gpu.device().update_descriptor_sets(writes, &[])
        });
        Ok(self)
    }
}

impl Resource {
    /// Vulkan has no empty range, and an empty buffer reads the same as none.
    pub(crate) fn buffer<T>(slice: BufferSlice<T>) -> Self {
        Self::Buffer(if slice.size == 0 {
            vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)
        } else {
            slice.info()
        })
    }

    fn suits(&self, ty: vk::DescriptorType) -> bool {
        use vk::DescriptorType as Type;
        matches!(
            (self, ty),
            (Self::Buffer(_), Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER)
                | (Self::TexelBuffer(_), Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER)
                | (Self::Image(_), Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT)
                | (Self::Sampler(_), Type::SAMPLER)
                | (Self::Combined(..), Type::COMBINED_IMAGE_SAMPLER)
                | (Self::AccelerationStructure(_), Type::ACCELERATION_STRUCTURE_KHR)
        )
    }
}

/// Completes `target` with `resource`, and hands it to `apply` while what it points to is alive.
#[inline]
pub(super) fn write_descriptor(
    target: vk::WriteDescriptorSet<'_>,
    resource: Resource,
    apply: impl FnOnce(&[vk::WriteDescriptorSet<'_>]),
) {
    let image = |view: ImageView, sampler| {
        let is_storage = target.descriptor_type == vk::DescriptorType::STORAGE_IMAGE;
        [vk::DescriptorImageInfo {
            sampler,
            image_view: view.view,
            image_layout: if is_storage { vk::ImageLayout::GENERAL } else { view.sampled_layout },
        }]
    };
    match resource {
        Resource::Buffer(info) => apply(&[target.buffer_info(&[info])]),
        Resource::TexelBuffer(view) => apply(&[target.texel_buffer_view(&[view])]),
        Resource::Image(view) => apply(&[target.image_info(&image(view, vk::Sampler::null()))]),
        Resource::Combined(view, sampler) => apply(&[target.image_info(&image(view, sampler))]),
        Resource::Sampler(sampler) => {
            apply(&[target.image_info(&[vk::DescriptorImageInfo::default().sampler(sampler)])])
        }
        Resource::AccelerationStructure(structure) => {
            apply(&[target.descriptor_count(1).push_next(
                &mut vk::WriteDescriptorSetAccelerationStructureKHR::default()
                    .acceleration_structures(&[structure]),
            )]);
        }
    }
}
