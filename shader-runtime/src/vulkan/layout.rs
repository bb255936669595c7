//! Descriptor set layouts and pipeline layouts: shared with the heap, the caller's, or made from reflection.

use std::sync::Arc;

use ash::vk;
use shader_library::{FIRST_ROOT_BINDING, HEAP_SET, ROOT_SET, ROOT_SLOTS};
use shader_package::{Binding, BindingKind, BindingRole};

use super::gpu::Owned;
use super::stages::stage_flag;
use super::{Error, Gpu, Heap, Result};
use crate::Shader;

type LayoutBinding = vk::DescriptorSetLayoutBinding<'static>;

/// A descriptor set layout with its bindings, which Vulkan gives no way to read back.
#[derive(Clone)]
pub struct SetLayout {
    handle: vk::DescriptorSetLayout,
    bindings: Vec<LayoutBinding>,
    origin: Origin,
    _owned: Option<Arc<Owned<vk::DescriptorSetLayout>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Caller,
    /// The heap's set, or the pushed one.
    Runtime,
    Reflection,
}

pub(crate) struct PipelineLayout {
    pub raw: Owned<vk::PipelineLayout>,
    pub sets: Vec<SetLayout>,
    /// The size of its one push-constant range, which all stages see.
    pub root_bytes: u32,
}

impl SetLayout {
    /// Describes a layout of your own, which you keep and destroy.
    pub fn new(handle: vk::DescriptorSetLayout, bindings: &[vk::DescriptorSetLayoutBinding<'_>]) -> Self {
        let bindings = bindings.iter().map(|from| {
            layout_binding(from.binding, from.descriptor_type, from.descriptor_count, from.stage_flags)
        });
        Self { handle, bindings: bindings.collect(), origin: Origin::Caller, _owned: None }
    }

    pub fn raw(&self) -> vk::DescriptorSetLayout {
        self.handle
    }

    pub fn bindings(&self) -> &[vk::DescriptorSetLayoutBinding<'static>] {
        &self.bindings
    }

    pub(crate) fn binding(&self, slot: u32) -> Option<&LayoutBinding> {
        self.bindings.iter().find(|binding| binding.binding == slot)
    }

    /// Whether it is a set that [`DescriptorSets`](super::DescriptorSets) should allocate.
    pub(crate) fn is_reflected(&self) -> bool {
        self.origin == Origin::Reflection && !self.bindings.is_empty()
    }

    pub(crate) fn create(
        gpu: &Gpu,
        bindings: Vec<LayoutBinding>,
        flags: vk::DescriptorSetLayoutCreateFlags,
    ) -> Result<Self> {
        use vk::DescriptorBindingFlags as Each;
        let is_heap = flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL);
        let each = vec![
            Each::PARTIALLY_BOUND | Each::UPDATE_AFTER_BIND | Each::UPDATE_UNUSED_WHILE_PENDING;
            if is_heap { bindings.len() } else { 0 }
        ];
        let mut each = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&each);
        let info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(flags)
            .bindings(&bindings)
            .push_next(&mut each);
        // SAFETY: each binding number is used once, and callers have checked the features that `flags` need.
        let handle = unsafe { gpu.device().create_descriptor_set_layout(&info, None)? };
        let origin = if flags.is_empty() { Origin::Reflection } else { Origin::Runtime };
        Ok(Self { handle, bindings, origin, _owned: Some(Arc::new(gpu.own(handle))) })
    }

    pub(crate) fn for_root_buffers(gpu: &Gpu) -> Result<Self> {
        let bindings = (0..3 * ROOT_SLOTS).map(|index| {
            let ty = if index < ROOT_SLOTS {
                vk::DescriptorType::UNIFORM_BUFFER
            } else {
                vk::DescriptorType::STORAGE_BUFFER
            };
            layout_binding(FIRST_ROOT_BINDING + index, ty, 1, vk::ShaderStageFlags::ALL)
        });
        Self::create(gpu, bindings.collect(), vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
    }

    /// One set of each layout, from a pool that is just large enough.
    pub(crate) fn allocate(
        gpu: &Gpu,
        layouts: &[&Self],
        flags: vk::DescriptorPoolCreateFlags,
    ) -> Result<(Owned<vk::DescriptorPool>, Vec<vk::DescriptorSet>)> {
        let (mut sizes, mut handles) = (Vec::new(), Vec::new());
        for layout in layouts {
            handles.push(layout.handle);
            for &LayoutBinding { descriptor_type: ty, descriptor_count, .. } in &layout.bindings {
                sizes.push(vk::DescriptorPoolSize { ty, descriptor_count });
            }
        }
        let info = vk::DescriptorPoolCreateInfo::default()
            .flags(flags)
            .max_sets(handles.len().max(1) as u32)
            .pool_sizes(&sizes);
        // SAFETY: the layouts are ours and alive, and no count is zero.
        unsafe {
            let pool = gpu.own(gpu.device().create_descriptor_pool(&info, None)?);
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle).set_layouts(&handles);
            Ok((
                pool,
                if handles.is_empty() { Vec::new() } else { gpu.device().allocate_descriptor_sets(&info)? },
            ))
        }
    }
}

impl PipelineLayout {
    pub fn new(gpu: &Gpu, sets: Vec<SetLayout>, root_bytes: u32) -> Result<Arc<Self>> {
        let handles: Vec<_> = sets.iter().map(SetLayout::raw).collect();
        let range =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(root_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&handles)
            .push_constant_ranges(&range[..usize::from(root_bytes > 0)]);
        // SAFETY: the set layouts are alive, and the counts were checked against the device's limits.
        let raw = gpu.own(unsafe { gpu.device().create_pipeline_layout(&info, None)? });
        Ok(Arc::new(Self { raw, sets, root_bytes }))
    }

    /// Fails unless `shaders` fit this layout as it is.
    pub fn check(&self, shaders: &[Shader]) -> Result<()> {
        for shader in shaders {
            if root_bytes(&self.raw.gpu, shader)? > self.root_bytes {
                return Err(Error::pipeline(
                    shader,
                    "it reads more root constants than the running pipeline's layout has",
                ));
            }
            for binding in
                shader.reflection.bindings.iter().filter(|binding| binding.role != BindingRole::RootConstants)
            {
                let fit = self
                    .sets
                    .get(binding.set as usize)
                    .ok_or_else(|| "is not in the layout".into())
                    .and_then(|set| check_given(set, shader, binding));
                fit.map_err(|cause| {
                    binding_fault(shader, binding, &format!("{cause} of the running pipeline"))
                })?;
            }
        }
        Ok(())
    }

    /// The layout for `shaders`. Sets in `given` are used as they are, and checked against what the shaders use.
    pub fn for_shaders(
        gpu: &Gpu,
        heap: Option<&Heap>,
        shaders: &[Shader],
        given: &[(u32, SetLayout)],
    ) -> Result<Arc<Self>> {
        let (mut bindings, mut most_root_bytes) = (Vec::new(), 0);
        for shader in shaders {
            most_root_bytes = most_root_bytes.max(root_bytes(gpu, shader)?);
            for binding in
                shader.reflection.bindings.iter().filter(|binding| binding.role != BindingRole::RootConstants)
            {
                bindings.push((shader, binding));
            }
        }
        let has_role = |role| bindings.iter().any(|(_, binding)| binding.role == role);
        let is_given = |set| given.iter().any(|(number, _)| *number == set);
        let shared = heap.map(Heap::layout).filter(|_| {
            !is_given(HEAP_SET)
                && (has_role(BindingRole::Heap) || given.is_empty() && !has_role(BindingRole::Ordinary))
        });
        let mut fixed = given.to_vec();
        if let Some(shared) = shared {
            fixed.push((HEAP_SET, shared.sets[HEAP_SET as usize].clone()));
        }
        if has_role(BindingRole::RootBuffer) && !is_given(ROOT_SET) {
            let pushed = shared.and_then(|shared| shared.sets.get(ROOT_SET as usize).cloned());
            fixed.push((ROOT_SET, pushed.map_or_else(|| SetLayout::for_root_buffers(gpu), Ok)?));
        }
        let fixed_set = |set| fixed.iter().rfind(|(number, _)| *number == set).map(|(_, layout)| layout);

        // By set, and then sorted by slot.
        let mut reflected: Vec<Vec<LayoutBinding>> = Vec::new();
        for &(shader, binding) in &bindings {
            let fault = |cause: &str| binding_fault(shader, binding, cause);
            match fixed_set(binding.set) {
                _ if binding.set >= gpu.properties().limits.max_bound_descriptor_sets => {
                    return Err(fault("is in a higher set than the device can bind"));
                }
                Some(set) => check_given(set, shader, binding).map_err(|cause| fault(&cause))?,
                None if binding.role == BindingRole::Heap => {
                    return Err(fault(
                        "is in the bindless heap: call `PipelineFactory::with_heap`, or give a set layout",
                    ));
                }
                None if binding.count == 0 => {
                    return Err(fault("is an unbounded array: give it a length, or give a set layout"));
                }
                None => {
                    reflected.resize(reflected.len().max(binding.set as usize + 1), Vec::new());
                    merge(&mut reflected[binding.set as usize], shader, binding).map_err(fault)?
                }
            }
        }
        if let Some(shared) = shared
            && given.is_empty()
            && reflected.is_empty()
            && most_root_bytes <= shared.root_bytes
        {
            return Ok(shared.clone());
        }
        let mut sets = Vec::new();
        for set in 0..fixed.iter().fold(reflected.len() as u32, |count, (set, _)| count.max(set + 1)) {
            let create = || {
                SetLayout::create(
                    gpu,
                    reflected.get(set as usize).cloned().unwrap_or_default(),
                    Default::default(),
                )
            };
            sets.push(fixed_set(set).cloned().map_or_else(create, Ok)?);
        }
        // The same range keeps it compatible with the heap's layout, so the heap stays bound.
        Self::new(gpu, sets, most_root_bytes.max(shared.map_or(0, |shared| shared.root_bytes)))
    }
}

/// The bytes of root constants that a shader reads.
pub(super) fn root_bytes(gpu: &Gpu, shader: &Shader) -> Result<u32> {
    let size = shader
        .reflection
        .root_constants()
        .and_then(|root| root.block.as_ref())
        .map_or(0, |block| block.size.next_multiple_of(4));
    let limit = gpu.properties().limits.max_push_constants_size;
    if size > limit {
        return Err(Error::pipeline(
            shader,
            format!(
                "its root constants take {size} bytes, but this device allows {limit}: move some into a constant buffer"
            ),
        ));
    }
    Ok(size)
}

pub(super) fn descriptor_type(kind: BindingKind) -> vk::DescriptorType {
    match kind {
        BindingKind::ConstantBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        BindingKind::Buffer | BindingKind::RwBuffer => vk::DescriptorType::STORAGE_BUFFER,
        BindingKind::TexelBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        BindingKind::RwTexelBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        BindingKind::Texture => vk::DescriptorType::SAMPLED_IMAGE,
        BindingKind::RwTexture => vk::DescriptorType::STORAGE_IMAGE,
        BindingKind::Sampler => vk::DescriptorType::SAMPLER,
        BindingKind::CombinedSampler => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        BindingKind::InputAttachment => vk::DescriptorType::INPUT_ATTACHMENT,
        BindingKind::AccelerationStructure => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
    }
}

/// Whether a descriptor of type `offered` can be read as `needed`.
fn serves(offered: vk::DescriptorType, needed: vk::DescriptorType) -> bool {
    use vk::DescriptorType as Type;
    offered == needed
        || matches!(
            (offered, needed),
            (Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE | Type::SAMPLER)
                | (Type::UNIFORM_BUFFER_DYNAMIC | Type::INLINE_UNIFORM_BLOCK, Type::UNIFORM_BUFFER)
                | (Type::STORAGE_BUFFER_DYNAMIC, Type::STORAGE_BUFFER)
                | (Type::MUTABLE_EXT, _)
        )
}

fn binding_fault(shader: &Shader, binding: &Binding, cause: &str) -> Error {
    Error::pipeline(
        shader,
        format!("`{}` (set {}, binding {}) {cause}", binding.name, binding.set, binding.slot),
    )
}

fn check_given(set: &SetLayout, shader: &Shader, binding: &Binding) -> Result<(), String> {
    let needed = descriptor_type(binding.kind);
    match set.binding(binding.slot) {
        _ if set.origin == Origin::Runtime && binding.role == BindingRole::Ordinary => {
            Err("is in a set that the heap or root buffers take: move it to `space2` or above".into())
        }
        None => Err("is not in the set layout".into()),
        Some(offered) if !serves(offered.descriptor_type, needed) => {
            Err(format!("is a {needed:?}, but the set layout has a {:?}", offered.descriptor_type))
        }
        Some(offered) if offered.descriptor_count < binding.count => Err(format!(
            "has {} elements, but the set layout has {}",
            binding.count, offered.descriptor_count
        )),
        Some(offered) if !offered.stage_flags.contains(stage_flag(shader.stage)) => {
            Err(format!("is not visible to the {} stage in the set layout", shader.stage))
        }
        Some(_) => Ok(()),
    }
}

/// A texture and a sampler on one binding become a combined sampler.
fn merge(set: &mut Vec<LayoutBinding>, shader: &Shader, binding: &Binding) -> Result<(), &'static str> {
    let needed = descriptor_type(binding.kind);
    let place = set.partition_point(|known| known.binding < binding.slot);
    if set.get(place).is_none_or(|known| known.binding != binding.slot) {
        set.insert(place, layout_binding(binding.slot, needed, 0, vk::ShaderStageFlags::empty()));
    }
    let merged = &mut set[place];
    let both = [merged.descriptor_type, needed];
    let serving = [needed, vk::DescriptorType::COMBINED_IMAGE_SAMPLER]
        .into_iter()
        .find(|ty| both.iter().all(|one| serves(*ty, *one)));
    merged.descriptor_type = serving.ok_or(
        "shares its binding with a resource of another kind: give each its own, or keep the default `shifts`",
    )?;
    merged.descriptor_count = merged.descriptor_count.max(binding.count);
    merged.stage_flags |= stage_flag(shader.stage);
    Ok(())
}

pub(super) fn layout_binding(
    slot: u32,
    ty: vk::DescriptorType,
    count: u32,
    stages: vk::ShaderStageFlags,
) -> LayoutBinding {
    LayoutBinding::default().binding(slot).descriptor_type(ty).descriptor_count(count).stage_flags(stages)
}
