//! A device without a window, for tests and tools.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use ash::{ext, vk};

use super::gpu::Owned;
use super::{Error, Features, Gpu, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// How to create a [`Headless`] device.
#[derive(Clone, Debug, Default)]
pub struct HeadlessOptions {
    /// Runs under the validation layer, with synchronisation checks. It is an error if the layer is missing.
    pub validation: bool,
    /// Enables just these, and not every feature that the device and this crate have in common.
    pub features: Option<Features>,
}

/// A Vulkan 1.3 device with one queue. It is the best GPU there is, or the one whose name contains the value of
/// `SHADER_DEVICE`. It dereferences to its [`Gpu`].
pub struct Headless {
    queue: Mutex<(vk::Queue, Owned<vk::CommandPool>)>,
    queue_family: u32,
    gpu: Gpu,
    owner: Arc<Owner>,
}

type Messages = Mutex<Vec<String>>;

struct Owner {
    device: Option<ash::Device>,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    instance: ash::Instance,
    entry: ash::Entry,
    messages: Arc<Messages>,
}

impl Headless {
    /// A device without validation.
    pub fn new() -> Result<Self> {
        Self::with(&HeadlessOptions::default())
    }

    /// A device under the validation layer. See [`Self::validation_messages`].
    pub fn validated() -> Result<Self> {
        Self::with(&HeadlessOptions { validation: true, ..HeadlessOptions::default() })
    }

    pub fn with(options: &HeadlessOptions) -> Result<Self> {
        let mut owner = Owner::new(options)?;
        let (physical, queue_family) = owner.choose_device()?;
        // SAFETY: the physical device is this instance's, which asked for 1.3.
        let supported = unsafe { Features::supported(&owner.instance, physical)? };
        // Robust access slows shaders down, and hides the faults that tests should find.
        let usual =
            || Features::default().with(supported.iter().filter(|name| *name != "robustBufferAccess"));
        let features =
            options.features.clone().unwrap_or_else(usual).with(["dynamicRendering", "synchronization2"]);
        supported.require(&"this program", features.iter())?;

        let extensions: Vec<_> = features.extensions().iter().map(|name| name.as_ptr()).collect();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        let mut chain = features.chain()?;
        let info = chain.enable(
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions),
        );
        // SAFETY: the features are supported, and the owner that the `Gpu` holds keeps the device alive.
        unsafe {
            let device = owner.device.insert(owner.instance.create_device(physical, &info, None)?).clone();
            let owner = Arc::new(owner);
            let gpu = Gpu::with_owner(&owner.instance, physical, &device, features, Some(owner.clone()));
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(queue_family),
                None,
            )?;
            Ok(Self {
                queue: Mutex::new((device.get_device_queue(queue_family, 0), gpu.own(pool))),
                queue_family,
                gpu,
                owner,
            })
        }
    }

    /// Its queue and that queue's family. Don't use the queue during [`Self::run`].
    pub fn queue(&self) -> (vk::Queue, u32) {
        (self.queue.lock().unwrap_or_else(PoisonError::into_inner).0, self.queue_family)
    }

    /// Records commands, runs them and waits. What they wrote is then visible to the host and to later runs.
    ///
    /// # Safety
    /// What `record` records must be valid.
    pub unsafe fn run<T>(&self, record: impl FnOnce(vk::CommandBuffer) -> T) -> Result<T> {
        let (device, guard) = (self.gpu.device(), self.queue.lock().unwrap_or_else(PoisonError::into_inner));
        let (queue, pool) = (guard.0, guard.1.handle);
        let everything = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        // SAFETY: the lock guards the queue and the pool, and the buffer is freed only after it has run.
        unsafe {
            let buffers = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?;
            device.begin_command_buffer(
                buffers[0],
                &vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
            )?;
            let result = record(buffers[0]);
            device.cmd_pipeline_barrier2(
                buffers[0],
                &vk::DependencyInfo::default().memory_barriers(&everything),
            );
            device.end_command_buffer(buffers[0])?;
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(queue)?;
            device.free_command_buffers(pool, &buffers);
            Ok(result)
        }
    }

    /// The validation layer's warnings and errors so far.
    pub fn validation_messages(&self) -> Vec<String> {
        self.owner.messages.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Destroys the device and gives every validation message, those about leaked objects included.
    pub fn finish(self) -> Vec<String> {
        let (messages, owner) = (self.owner.messages.clone(), Arc::downgrade(&self.owner));
        drop(self);
        let mut messages = messages.lock().unwrap_or_else(PoisonError::into_inner).clone();
        messages
            .extend((owner.strong_count() > 0).then(|| "something made on the device is still alive".into()));
        messages
    }
}

impl Deref for Headless {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl Owner {
    fn new(options: &HeadlessOptions) -> Result<Self> {
        // SAFETY: this is the system's Vulkan loader, and the owner keeps it loaded.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| Error::NoDevice(format!("the Vulkan loader was not found ({error})")))?;
        // SAFETY: the loader is loaded.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None)? };
        // MoltenVK is listed only for those who ask.
        let portability = Some(ash::khr::portability_enumeration::NAME)
            .filter(|name| offered.iter().any(|found| found.extension_name_as_c_str() == Ok(name)));
        let mut extensions = Vec::new();
        if options.validation {
            extensions = vec![ext::debug_utils::NAME.as_ptr(), ext::validation_features::NAME.as_ptr()];
        }
        extensions.extend(portability.map(CStr::as_ptr));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut checks = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        if portability.is_some() {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        if options.validation {
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        // SAFETY: everything that `info` points to is alive.
        let instance = unsafe { entry.create_instance(&info, None) }.map_err(|error| match error {
            vk::Result::ERROR_LAYER_NOT_PRESENT => {
                Error::NoDevice("the validation layer is not installed".into())
            }
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::NoDevice("no Vulkan driver is installed".into()),
            other => other.into(),
        })?;
        let mut owner = Self { device: None, messenger: None, instance, entry, messages: Arc::default() };
        if options.validation {
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(
                    vk::DebugUtilsMessageSeverityFlagsEXT::WARNING
                        | vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
                )
                .message_type(
                    vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION
                        | vk::DebugUtilsMessageTypeFlagsEXT::PERFORMANCE,
                )
                .pfn_user_callback(Some(collect_message))
                .user_data(Arc::as_ptr(&owner.messages).cast_mut().cast());
            // SAFETY: the owner keeps the messages alive until it has destroyed the messenger.
            owner.messenger = Some(unsafe { owner.debug_utils().create_debug_utils_messenger(&info, None)? });
        }
        Ok(owner)
    }

    fn choose_device(&self) -> Result<(vk::PhysicalDevice, u32)> {
        use vk::PhysicalDeviceType as Kind;
        let wanted = std::env::var("SHADER_DEVICE").unwrap_or_default().to_lowercase();
        // SAFETY: the instance is alive, and the physical devices are its own.
        let candidates = unsafe {
            self.instance.enumerate_physical_devices()?.into_iter().filter_map(|physical| {
                let properties = self.instance.get_physical_device_properties(physical);
                let families = self.instance.get_physical_device_queue_family_properties(physical);
                let family = families.iter().position(|family| {
                    family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
                })?;
                let is_wanted = properties
                    .device_name_as_c_str()
                    .ok()?
                    .to_string_lossy()
                    .to_lowercase()
                    .contains(&wanted);
                let rank = [Kind::CPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU]
                    .iter()
                    .position(|kind| *kind == properties.device_type);
                (is_wanted && properties.api_version >= vk::API_VERSION_1_3)
                    .then_some((rank, (physical, family as u32)))
            })
        };
        let none = || {
            Error::NoDevice(format!(
                "none has Vulkan 1.3{}",
                if wanted.is_empty() { "" } else { " and the name in SHADER_DEVICE" }
            ))
        };
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, chosen)| chosen).ok_or_else(none)
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.instance)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: everything of ours that was made on the device held this owner, and so is gone.
        unsafe {
            self.device.iter().for_each(|device| device.destroy_device(None));
            self.messenger
                .iter()
                .for_each(|messenger| self.debug_utils().destroy_debug_utils_messenger(*messenger, None));
            self.instance.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn collect_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer that the messenger was created with.
    let (text, messages) =
        unsafe { ((*data).message_as_c_str().unwrap_or_default(), &*messages.cast::<Messages>()) };
    messages.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_string_lossy().into_owned());
    vk::FALSE
}
