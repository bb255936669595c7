//! The device that everything else is made on.

use std::{any::Any, fmt, sync::Arc};

use ash::{ext, khr, vk};

use super::Features;

/// Your device, and what it was created with. Clones share it.
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Context>);

pub(crate) struct Context {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub features: Features,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub mesh: ext::mesh_shader::Device,
    pub push_descriptor: khr::push_descriptor::Device,
    pub ray_tracing: khr::ray_tracing_pipeline::Device,
    /// Destroys a headless device once nothing made on it is left.
    _owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl Gpu {
    /// Wraps your device. Pipelines are checked against `enabled`.
    ///
    /// # Safety
    /// `device` must have been created from `physical` with `enabled` and their extensions. It and `instance`
    /// must outlive this value, its clones and everything made from them.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: &ash::Device,
        enabled: Features,
    ) -> Self {
        // SAFETY: the caller's contract.
        unsafe { Self::with_owner(instance, physical, device, enabled, None) }
    }

    /// # Safety
    /// As for [`Self::new`], except that `owner` may be what keeps the device alive.
    pub(crate) unsafe fn with_owner(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: &ash::Device,
        features: Features,
        owner: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        // SAFETY: the caller's contract.
        let (properties, memory) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        Self(Arc::new(Context {
            instance: instance.clone(),
            physical,
            device: device.clone(),
            features,
            properties,
            memory,
            mesh: ext::mesh_shader::Device::new(instance, device),
            push_descriptor: khr::push_descriptor::Device::new(instance, device),
            ray_tracing: khr::ray_tracing_pipeline::Device::new(instance, device),
            _owner: owner,
        }))
    }

    pub fn instance(&self) -> &ash::Instance {
        &self.0.instance
    }

    pub fn physical_device(&self) -> vk::PhysicalDevice {
        self.0.physical
    }

    #[inline]
    pub fn device(&self) -> &ash::Device {
        &self.0.device
    }

    pub fn features(&self) -> &Features {
        &self.0.features
    }

    pub fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.0.properties
    }

    pub fn name(&self) -> String {
        self.0.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// One of the structs that extend `VkPhysicalDeviceProperties2`. The device must have it.
    pub(crate) fn query<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut found = T::default();
        // SAFETY: `new` was promised live handles.
        unsafe {
            self.0.instance.get_physical_device_properties2(
                self.0.physical,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut found),
            )
        };
        found
    }

    /// Takes charge of a handle that was just created on this device.
    pub(crate) fn own<H: Destroy>(&self, handle: H) -> Owned<H> {
        Owned { gpu: self.clone(), handle }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({})", self.name())
    }
}

/// A handle that is destroyed on drop, so that no error path leaks one.
pub(crate) struct Owned<H: Destroy> {
    pub gpu: Gpu,
    pub handle: H,
}

pub(crate) trait Destroy: Copy {
    /// # Safety
    /// It must belong to `device` and be out of use.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's contract.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineCache: destroy_pipeline_cache,
    PipelineLayout: destroy_pipeline_layout,
    Sampler: destroy_sampler,
    ShaderModule: destroy_shader_module,
}

impl<H: Destroy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: we own it, and whoever recorded a use of it promised to keep it until that had run.
        unsafe { self.handle.destroy(self.gpu.device()) }
    }
}
