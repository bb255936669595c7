//! Device features by name, and the structs that enable them.

use std::ffi::CStr;

use ash::vk;

use super::{Error, Result};
use crate::Package;

/// A set of device features, spelled as the specification spells them: `shaderInt64`, `meshShader`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Features(Vec<String>);

/// What a device must have for a feature struct to exist.
#[derive(Clone, Copy)]
enum Source {
    Version(u32),
    Extension(&'static CStr),
}

/// An extension that has no feature struct. Vulkan 1.4 calls its feature this.
const PUSH_DESCRIPTOR: &str = "pushDescriptor";

macro_rules! feature_structs {
    (core { $($core:ident)* } $($group:ident: $type:ident from $source:expr; { $($field:ident)* })*) => {
        /// The structs that enable some [`Features`].
        #[derive(Default)]
        pub struct FeatureChain {
            core: vk::PhysicalDeviceFeatures,
            $($group: vk::$type<'static>,)*
        }

        impl FeatureChain {
            /// Adds them to the creation of your own device.
            pub fn enable<'a>(&'a mut self, mut info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
                $(if $(self.$group.$field)|* != 0 {
                    self.$group.p_next = std::ptr::null_mut();
                    info = info.push_next(&mut self.$group);
                })*
                info.enabled_features(&self.core)
            }

            /// Gives `visit` each feature's name, where it comes from, and its switch.
            fn for_each(&mut self, visit: &mut dyn FnMut(String, Option<Source>, &mut vk::Bool32)) {
                $(visit(camel_case(stringify!($core)), None, &mut self.core.$core);)*
                $($(visit(camel_case(stringify!($field)), Some($source), &mut self.$group.$field);)*)*
            }

            /// # Safety
            /// `physical` must belong to `instance`, and have each source that `has` accepts.
            unsafe fn query(instance: &ash::Instance, physical: vk::PhysicalDevice, has: impl Fn(Source) -> bool) -> Self {
                let (mut chain, mut features) = (Self::default(), vk::PhysicalDeviceFeatures2::default());
                $(if has($source) {
                    features = features.push_next(&mut chain.$group);
                })*
                // SAFETY: the caller's contract.
                unsafe { instance.get_physical_device_features2(physical, &mut features) };
                Self { core: features.features, ..chain }
            }
        }
    };
}

feature_structs! {
    core {
        depth_bias_clamp depth_bounds depth_clamp draw_indirect_first_instance dual_src_blend
        fill_mode_non_solid fragment_stores_and_atomics geometry_shader image_cube_array independent_blend
        logic_op multi_draw_indirect multi_viewport robust_buffer_access sample_rate_shading
        sampler_anisotropy shader_clip_distance shader_cull_distance shader_float64
        shader_image_gather_extended shader_int16 shader_int64 shader_resource_min_lod
        shader_resource_residency shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        shader_storage_image_multisample shader_storage_image_read_without_format
        shader_storage_image_write_without_format shader_tessellation_and_geometry_point_size
        shader_uniform_buffer_array_dynamic_indexing tessellation_shader vertex_pipeline_stores_and_atomics
        wide_lines
    }
    v11: PhysicalDeviceVulkan11Features from Source::Version(vk::API_VERSION_1_2); {
        multiview shader_draw_parameters storage_buffer16_bit_access storage_input_output16
        storage_push_constant16 uniform_and_storage_buffer16_bit_access variable_pointers
        variable_pointers_storage_buffer
    }
    v12: PhysicalDeviceVulkan12Features from Source::Version(vk::API_VERSION_1_2); {
        buffer_device_address descriptor_binding_partially_bound
        descriptor_binding_sampled_image_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind
        descriptor_binding_storage_image_update_after_bind descriptor_binding_update_unused_while_pending
        draw_indirect_count runtime_descriptor_array scalar_block_layout shader_buffer_int64_atomics
        shader_float16 shader_input_attachment_array_non_uniform_indexing shader_int8 shader_output_layer
        shader_output_viewport_index shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        shader_storage_texel_buffer_array_non_uniform_indexing
        shader_uniform_buffer_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing vulkan_memory_model vulkan_memory_model_device_scope
    }
    v13: PhysicalDeviceVulkan13Features from Source::Version(vk::API_VERSION_1_3); {
        dynamic_rendering maintenance4 shader_demote_to_helper_invocation synchronization2
    }
    mesh: PhysicalDeviceMeshShaderFeaturesEXT from Source::Extension(ash::ext::mesh_shader::NAME); {
        mesh_shader task_shader
    }
    robustness: PhysicalDeviceRobustness2FeaturesEXT from Source::Extension(ash::ext::robustness2::NAME); {
        null_descriptor
    }
    acceleration: PhysicalDeviceAccelerationStructureFeaturesKHR from Source::Extension(ash::khr::acceleration_structure::NAME); {
        acceleration_structure descriptor_binding_acceleration_structure_update_after_bind
    }
    ray_tracing: PhysicalDeviceRayTracingPipelineFeaturesKHR from Source::Extension(ash::khr::ray_tracing_pipeline::NAME); {
        ray_tracing_pipeline
    }
    ray_query: PhysicalDeviceRayQueryFeaturesKHR from Source::Extension(ash::khr::ray_query::NAME); {
        ray_query
    }
    barycentric: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR from Source::Extension(ash::khr::fragment_shader_barycentric::NAME); {
        fragment_shader_barycentric
    }
    statistics: PhysicalDevicePipelineExecutablePropertiesFeaturesKHR from Source::Extension(ash::khr::pipeline_executable_properties::NAME); {
        pipeline_executable_info
    }
}

impl Features {
    /// What the shaders of a package need.
    pub fn of(package: &Package) -> Self {
        Self::default().with(package.features())
    }

    /// Adds features by name.
    pub fn with<Name: Into<String>>(mut self, names: impl IntoIterator<Item = Name>) -> Self {
        for name in names {
            self.insert(name.into());
        }
        if self.contains("rayTracingPipeline") || self.contains("rayQuery") {
            self.insert("accelerationStructure".into());
        }
        if self.contains("accelerationStructure") {
            self.insert("bufferDeviceAddress".into());
            self.insert("descriptorBindingAccelerationStructureUpdateAfterBind".into());
        }
        self
    }

    /// Adds what a [`Heap`](super::Heap) needs.
    pub fn with_heap(self) -> Self {
        self.with([
            "descriptorBindingPartiallyBound",
            "descriptorBindingSampledImageUpdateAfterBind",
            "descriptorBindingStorageBufferUpdateAfterBind",
            "descriptorBindingStorageImageUpdateAfterBind",
            "descriptorBindingUpdateUnusedWhilePending",
            "nullDescriptor",
            "runtimeDescriptorArray",
            "samplerAnisotropy",
            "shaderSampledImageArrayDynamicIndexing",
            "shaderStorageBufferArrayDynamicIndexing",
            "shaderStorageImageArrayDynamicIndexing",
        ])
    }

    /// Those that a device offers, of the ones that this crate knows.
    ///
    /// # Safety
    /// `physical` must belong to `instance`, which must have been created for Vulkan 1.3.
    pub unsafe fn supported(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: the caller's contract.
        let (version, extensions) = unsafe {
            (
                instance.get_physical_device_properties(physical).api_version,
                instance.enumerate_device_extension_properties(physical)?,
            )
        };
        let has = |source| match source {
            Source::Version(needed) => version >= needed,
            Source::Extension(name) => {
                extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
            }
        };
        // SAFETY: as above.
        let mut chain = unsafe { FeatureChain::query(instance, physical, has) };
        let mut supported = Self::default();
        chain.for_each(&mut |name, _, switch| {
            if *switch != 0 {
                supported.insert(name)
            }
        });
        if has(Source::Extension(ash::khr::push_descriptor::NAME)) {
            supported.insert(PUSH_DESCRIPTOR.into());
        }
        Ok(supported)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.position(name).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The device extensions that they come from.
    pub fn extensions(&self) -> Vec<&'static CStr> {
        let mut extensions = Vec::new();
        FeatureChain::default().for_each(&mut |name, source, _| {
            if let Some(Source::Extension(extension)) = source
                && self.contains(&name)
                && !extensions.contains(&extension)
            {
                extensions.push(extension);
            }
        });
        extensions.extend(self.contains(PUSH_DESCRIPTOR).then_some(ash::khr::push_descriptor::NAME));
        extensions.extend(
            self.contains("accelerationStructure").then_some(ash::khr::deferred_host_operations::NAME),
        );
        extensions
    }

    /// The structs that enable them. It is an error if a name is unknown.
    pub fn chain(&self) -> Result<FeatureChain> {
        let (mut chain, mut unknown) = (FeatureChain::default(), self.0.clone());
        chain.for_each(&mut |name, _, switch| {
            *switch = self.contains(&name).into();
            unknown.retain(|other| *other != name);
        });
        match unknown.iter().find(|name| *name != PUSH_DESCRIPTOR) {
            Some(name) => Err(Error::Misuse(format!("`{name}` is not a feature that this crate can enable"))),
            None => Ok(chain),
        }
    }

    /// Fails, naming `user`, unless all of `needed` are in this set.
    pub(crate) fn require<'a>(
        &self,
        user: &dyn std::fmt::Display,
        needed: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let mut features = Vec::new();
        for name in needed {
            if !self.contains(name) {
                features.push(name.to_owned());
            }
        }
        if features.is_empty() {
            Ok(())
        } else {
            Err(Error::MissingFeatures { user: user.to_string(), features })
        }
    }

    /// Where `name` is among the sorted names, or would be.
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|known| known.as_str().cmp(name))
    }

    fn insert(&mut self, name: String) {
        if let Err(place) = self.position(&name) {
            self.0.insert(place, name);
        }
    }
}

fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}
