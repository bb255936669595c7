//! One pipeline, and the commands that use it.

use std::{fmt, sync::Arc};

use ash::vk;
use shader_package::BindingRole;

use super::description::{Description, Kind};
use super::descriptors::{Resource, write_descriptor};
use super::gpu::Owned;
use super::layout::{self, PipelineLayout};
use super::ray_tracing::BindingTable;
use super::stages::{self, Module};
use super::{BufferSlice, Error, Gpu, PipelineFactory, Result, SetLayout};
use crate::{Binding, Matches, Shader, UNTYPED};

/// A pipeline of any kind. `ROOT` is the fingerprint of its root constants: to name the type, write
/// `Pipeline<{ Shade::FINGERPRINT }>` or `Pipeline<{ shaders::shade::ROOT }>`.
#[repr(transparent)]
pub struct Pipeline<const ROOT: u64>(pub(crate) RawPipeline);

pub(crate) struct RawPipeline {
    pub name: String,
    pub bind_point: vk::PipelineBindPoint,
    pub bindings: Vec<shader_package::Binding>,
    pub layout: Arc<PipelineLayout>,
    pub flags: vk::PipelineCreateFlags,
    handle: Owned<vk::Pipeline>,
    /// The fingerprint of its root constants, and how many bytes of them its shaders read.
    root: (u64, usize),
    group_size: [u32; 3],
    group_divisors: [Divisor; 3],
    binding_table: Option<BindingTable>,
    recorder: Recorder,
}

/// Copies of what a dispatch needs, so that recording one follows no pointers.
struct Recorder {
    layout: vk::PipelineLayout,
    push_constants: vk::PFN_vkCmdPushConstants,
    dispatch: vk::PFN_vkCmdDispatch,
}

/// Divides by multiplying, which costs less, and lets the optimiser see that one thread is one group.
#[derive(Clone, Copy)]
struct Divisor(u64);

/// What every kind of pipeline is created from.
pub(super) struct Creation<'a> {
    pub gpu: &'a Gpu,
    pub shaders: &'a [Shader<'a>],
    pub stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    pub layout: vk::PipelineLayout,
    pub cache: vk::PipelineCache,
    pub flags: vk::PipelineCreateFlags,
}

impl<const ROOT: u64> Pipeline<ROOT> {
    pub fn raw(&self) -> vk::Pipeline {
        self.0.handle.handle
    }

    /// Its root constants are one range from offset 0, for `ShaderStageFlags::ALL`.
    #[inline]
    pub fn layout(&self) -> vk::PipelineLayout {
        self.0.recorder.layout
    }

    /// By set number.
    pub fn set_layouts(&self) -> &[SetLayout] {
        &self.0.layout.sets
    }

    pub fn bind_point(&self) -> vk::PipelineBindPoint {
        self.0.bind_point
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The `numthreads` of its compute, task or mesh shader.
    pub fn group_size(&self) -> [u32; 3] {
        self.0.group_size
    }

    /// The groups that cover `threads`. The shader must ignore the threads past the end.
    #[inline]
    pub fn groups_for(&self, threads: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.0.group_divisors[axis].div_ceil(threads[axis]))
    }

    /// The ray generation, miss, hit and callable regions of a ray-tracing pipeline.
    pub fn binding_table(&self) -> Option<&[vk::StridedDeviceAddressRegionKHR; 4]> {
        self.0.binding_table.as_ref().map(|table| &table.regions)
    }

    /// # Safety
    /// See the [module](super).
    #[inline]
    pub unsafe fn bind(&self, commands: vk::CommandBuffer) {
        // SAFETY: the caller's contract.
        unsafe { self.gpu().device().cmd_bind_pipeline(commands, self.0.bind_point, self.raw()) }
    }

    /// Pushes the root constants, packing them if they are a table. Any other struct is a type error.
    ///
    /// # Safety
    /// See the [module](super).
    ///
    /// # Panics
    /// If a table has a value too large for its bits.
    #[inline]
    #[track_caller]
    pub unsafe fn push<T: Matches<ROOT>>(&self, commands: vk::CommandBuffer, root: &T) {
        let packed = root.to_bytes();
        let bytes = bytemuck::bytes_of(&packed);
        // SAFETY: the caller's contract, and the bytes lie within the layout's range.
        unsafe {
            if bytes.len() > self.0.root.1 {
                self.0.recorder.push_part(commands, &bytes[..self.0.root.1]);
            } else {
                self.0.recorder.push(commands, bytes);
            }
        }
    }

    /// Pushes the root constants, and runs enough groups for `threads`.
    ///
    /// # Safety
    /// It must be a compute pipeline, and bound.
    #[inline]
    #[track_caller]
    pub unsafe fn dispatch<T: Matches<ROOT>>(
        &self,
        commands: vk::CommandBuffer,
        root: &T,
        threads: [u32; 3],
    ) {
        let [x, y, z] = self.groups_for(threads);
        // SAFETY: the caller's contract.
        unsafe {
            self.push(commands, root);
            (self.0.recorder.dispatch)(commands, x, y, z);
        }
    }

    /// Pushes the root constants, and runs `groups` of the task shader, or without one, of the mesh shader.
    ///
    /// # Safety
    /// It must be a mesh pipeline, and bound.
    pub unsafe fn draw_mesh<T: Matches<ROOT>>(
        &self,
        commands: vk::CommandBuffer,
        root: &T,
        [x, y, z]: [u32; 3],
    ) {
        // SAFETY: the caller's contract.
        unsafe {
            self.push(commands, root);
            self.gpu().0.mesh.cmd_draw_mesh_tasks(commands, x, y, z);
        }
    }

    /// Pushes the root constants, and runs the ray generation shader once for each of `size`.
    ///
    /// # Safety
    /// It must be bound.
    ///
    /// # Panics
    /// Unless it is a ray-tracing pipeline.
    pub unsafe fn trace_rays<T: Matches<ROOT>>(
        &self,
        commands: vk::CommandBuffer,
        root: &T,
        [x, y, z]: [u32; 3],
    ) {
        let [generation, miss, hit, callable] =
            self.binding_table().expect("`trace_rays` needs a ray-tracing pipeline");
        // SAFETY: the caller's contract.
        unsafe {
            self.push(commands, root);
            self.gpu().0.ray_tracing.cmd_trace_rays(commands, generation, miss, hit, callable, x, y, z);
        }
    }

    /// Sets a root CBV, SRV or UAV. It does nothing if this variant doesn't use the buffer.
    ///
    /// # Safety
    /// See the [module](super).
    ///
    /// # Panics
    /// If the binding was not declared with `DECLARE_ROOT_CBV`, `_SRV` or `_UAV`.
    #[track_caller]
    pub unsafe fn set_root_buffer<T: Matches<FINGERPRINT>, const FINGERPRINT: u64>(
        &self,
        commands: vk::CommandBuffer,
        binding: Binding<FINGERPRINT>,
        slice: BufferSlice<T>,
    ) {
        // SAFETY: the caller's contract.
        unsafe { self.set_untyped_root_buffer(commands, Binding { name: binding.name }, slice) }
    }

    /// [`Self::set_root_buffer`], for elements that are not a shared struct.
    ///
    /// # Safety
    /// See the [module](super).
    #[track_caller]
    pub unsafe fn set_untyped_root_buffer<T>(
        &self,
        commands: vk::CommandBuffer,
        binding: Binding<UNTYPED>,
        slice: BufferSlice<T>,
    ) {
        let Some(found) = self.0.bindings.iter().find(|found| found.name == binding.name) else { return };
        assert!(
            found.role == BindingRole::RootBuffer,
            "`{}` of `{}` is not a root buffer",
            found.name,
            self.0.name
        );
        let target = vk::WriteDescriptorSet::default()
            .dst_binding(found.slot)
            .descriptor_type(layout::descriptor_type(found.kind));
        // SAFETY: the caller's contract, and the layout has this binding in its pushed set.
        write_descriptor(target, Resource::buffer(slice), |writes| unsafe {
            self.gpu().0.push_descriptor.cmd_push_descriptor_set(
                commands,
                self.0.bind_point,
                self.layout(),
                found.set,
                writes,
            );
        });
    }

    /// The same pipeline with its root constants typed as `T`, if that is what it takes.
    pub fn taking<T: Matches<OTHER>, const OTHER: u64>(&self) -> Result<&Pipeline<OTHER>> {
        let wrong = || {
            Error::Misuse(format!(
                "`{}` doesn't take `{}` as its root constants",
                self.0.name,
                std::any::type_name::<T>()
            ))
        };
        (self.0.root.0 == OTHER).then(|| self.0.typed()).ok_or_else(wrong)
    }

    #[inline]
    pub fn gpu(&self) -> &Gpu {
        &self.0.handle.gpu
    }
}

impl RawPipeline {
    /// # Safety
    /// As for [`PipelineFactory::create`].
    pub unsafe fn new(factory: &PipelineFactory, description: &Description) -> Result<Self> {
        let gpu = factory.gpu();
        let shaders = stages::choose(gpu, description)?;
        let layout = match &description.kept_layout {
            Some(kept) => kept.check(&shaders).map(|()| kept.clone())?,
            None => {
                PipelineLayout::for_shaders(gpu, factory.heap.as_ref(), &shaders, &description.set_layouts)?
            }
        };
        let (limits, group_size) = (&gpu.properties().limits, shaders[0].reflection.group_size);
        let is_too_wide =
            || group_size.iter().zip(limits.max_compute_work_group_size).any(|(size, most)| *size > most);
        if matches!(description.kind, Kind::Compute)
            && (group_size.iter().product::<u32>() > limits.max_compute_work_group_invocations
                || is_too_wide())
        {
            return Err(Error::pipeline(
                shaders[0],
                format!("its group of {group_size:?} threads is larger than this device allows"),
            ));
        }
        // SAFETY: the caller's contract, and the checks above.
        let (handle, bind_point, binding_table) = unsafe {
            let mut modules = Vec::new();
            for shader in &shaders {
                modules.push(Module::new(gpu, shader, description)?);
            }
            Module::with_stages(&modules, |stages| {
                let creation = Creation {
                    gpu,
                    shaders: &shaders,
                    stages,
                    layout: layout.raw.handle,
                    cache: factory.raw_cache(),
                    flags: factory.flags,
                };
                create(&description.kind, &creation)
            })?
        };
        let (mut root_bytes, mut bindings) = (0, Vec::new());
        for shader in &shaders {
            root_bytes = root_bytes.max(layout::root_bytes(gpu, shader)?);
            for binding in &shader.reflection.bindings {
                if matches!(binding.role, BindingRole::Ordinary | BindingRole::RootBuffer) {
                    bindings.push(shader_package::Binding { block: None, ..binding.clone() });
                }
            }
        }
        Ok(Self {
            name: description.name.clone(),
            bind_point,
            bindings,
            recorder: Recorder {
                layout: layout.raw.handle,
                push_constants: gpu.device().fp_v1_0().cmd_push_constants,
                dispatch: gpu.device().fp_v1_0().cmd_dispatch,
            },
            layout,
            flags: factory.flags,
            handle,
            root: (description.program.info().root, root_bytes as usize),
            group_size,
            group_divisors: group_size.map(Divisor::new),
            binding_table,
        })
    }

    pub fn typed<const ROOT: u64>(&self) -> &Pipeline<ROOT> {
        // SAFETY: `Pipeline` is a transparent wrapper of this type.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl Recorder {
    /// # Safety
    /// `commands` must be recording, and `bytes` must lie within the layout's range.
    #[inline]
    unsafe fn push(&self, commands: vk::CommandBuffer, bytes: &[u8]) {
        let (stages, len) = (vk::ShaderStageFlags::ALL, bytes.len() as u32);
        if len != 0 {
            // SAFETY: the caller's contract.
            unsafe { (self.push_constants)(commands, self.layout, stages, 0, len, bytes.as_ptr().cast()) }
        }
    }

    /// For a variant that reads no root constants, or a hand-written twin without the padding at the end.
    ///
    /// # Safety
    /// As for [`Self::push`].
    #[cold]
    unsafe fn push_part(&self, commands: vk::CommandBuffer, bytes: &[u8]) {
        // SAFETY: the caller's contract.
        unsafe { self.push(commands, bytes) }
    }
}

impl Divisor {
    fn new(divisor: u32) -> Self {
        Self(u64::MAX / u64::from(divisor.max(1)))
    }

    /// The product falls short of the quotient, but by less than the quotient's smallest fraction.
    #[inline]
    fn div_ceil(self, value: u32) -> u32 {
        ((u128::from(self.0) * u128::from(value)) >> 64) as u32 + u32::from(value != 0)
    }
}

/// # Safety
/// Everything in `kind` and `creation` must be valid.
unsafe fn create(
    kind: &Kind,
    creation: &Creation,
) -> Result<(Owned<vk::Pipeline>, vk::PipelineBindPoint, Option<BindingTable>)> {
    let gpu = creation.gpu;
    // SAFETY: the caller's contract.
    unsafe {
        Ok(match kind {
            Kind::Compute => {
                let info = vk::ComputePipelineCreateInfo::default()
                    .flags(creation.flags)
                    .layout(creation.layout)
                    .stage(creation.stages[0]);
                let created = gpu
                    .device()
                    .create_compute_pipelines(creation.cache, &[info], None)
                    .map_err(|(_, error)| error)?;
                (gpu.own(created[0]), vk::PipelineBindPoint::COMPUTE, None)
            }
            Kind::Graphics(state) => {
                (gpu.own(state.create(creation)?), vk::PipelineBindPoint::GRAPHICS, None)
            }
            Kind::RayTracing(state) => {
                let (handle, counts) = state.create(creation)?;
                (
                    gpu.own(handle),
                    vk::PipelineBindPoint::RAY_TRACING_KHR,
                    Some(BindingTable::new(gpu, handle, counts)?),
                )
            }
        })
    }
}

impl<const ROOT: u64> fmt::Debug for Pipeline<ROOT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({})", self.0.name)
    }
}

#[cfg(test)]
mod tests {
    use super::Divisor;

    #[test]
    fn multiplying_gives_the_exact_group_count() {
        for size in (1..=1024).chain([u32::MAX]) {
            let last_multiple = u32::MAX / size * size;
            for around in [0, size, last_multiple, u32::MAX] {
                for threads in around.saturating_sub(2)..=around.saturating_add(2) {
                    assert_eq!(
                        Divisor::new(size).div_ceil(threads),
                        threads.div_ceil(size),
                        "{threads}/{size}"
                    );
                }
            }
        }
    }
}
