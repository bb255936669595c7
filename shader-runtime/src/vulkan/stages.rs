//! Chooses a pipeline's shaders, checks that they fit together, and makes their modules.

use std::ffi::CString;

use ash::vk;

use super::description::{Description, Kind};
use super::gpu::Owned;
use super::{Error, Gpu, Result};
use crate::{NO_ROOT, Shader, Stage, Target, UNTYPED, Variant};

/// One shader, ready for pipeline creation.
pub(super) struct Module {
    module: Owned<vk::ShaderModule>,
    stage: vk::ShaderStageFlags,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u64>,
}

/// The shaders of a description, in pipeline order.
pub(super) fn choose<'a>(gpu: &Gpu, description: &'a Description) -> Result<Vec<Shader<'a>>> {
    let Description { program, borrowed, entries, .. } = description;
    let (title, is_ray_tracing) = (format!("`{program}`"), matches!(description.kind, Kind::RayTracing(_)));
    let is_replaced = |stage| !is_ray_tracing && borrowed.iter().any(|(_, other)| *other == stage);
    let mut offered: Vec<Shader> = Vec::new();
    let mut offer = |program: &'a Variant<UNTYPED>, is_wanted: &dyn Fn(Stage) -> bool| {
        offered.extend(program.shaders(Target::Spirv).filter(|shader| is_wanted(shader.stage)));
    };
    offer(program, &|stage| !is_replaced(stage));
    for (other, stage) in borrowed {
        other.shader(Target::Spirv, *stage)?;
        if ![NO_ROOT, program.info().root].contains(&other.info().root) {
            return Err(Error::pipeline(
                &title,
                format!(
                    "`{other}` takes other root constants; start from the program whose root constants are pushed"
                ),
            ));
        }
        offer(other, &|offered| offered == *stage);
    }
    if let Some(unknown) = entries.iter().find(|name| offered.iter().all(|shader| shader.entry != *name)) {
        return Err(Error::pipeline(&title, format!("it has no entry point `{unknown}`")));
    }
    let is_named = |shader: &Shader| entries.iter().any(|name| name == shader.entry);
    let is_narrowed = |stage| offered.iter().any(|shader| shader.stage == stage && is_named(shader));
    let mut shaders: Vec<Shader> = Vec::new();
    for shader in &offered {
        let is_of_kind = match description.kind {
            Kind::Compute => shader.stage == Stage::Compute,
            Kind::Graphics(_) => shader.stage.is_graphics(),
            Kind::RayTracing(_) => shader.stage.is_ray_tracing(),
        };
        if is_of_kind
            && !description.dropped.contains(&shader.stage)
            && (is_named(shader) || !is_narrowed(shader.stage))
        {
            shaders.insert(shaders.partition_point(|earlier| earlier.stage <= shader.stage), *shader);
        }
    }

    let has = |stage| shaders.iter().any(|shader| shader.stage == stage);
    let twins = shaders.windows(2).find(|pair| {
        pair[0].stage == pair[1].stage && (!is_ray_tracing || pair[0].stage == Stage::RayGeneration)
    });
    let fault = match (&description.kind, twins) {
        (_, Some([first, second])) => format!(
            "`{}` and `{}` are both {} shaders: choose one with `entry`",
            first.entry, second.entry, first.stage
        ),
        (Kind::Compute, _) if !has(Stage::Compute) => "it has no compute shader for spirv".into(),
        (Kind::RayTracing(_), _) if !has(Stage::RayGeneration) => {
            "it has no ray generation shader for spirv".into()
        }
        (Kind::Graphics(_), _) if !has(Stage::Vertex) && !has(Stage::Mesh) => {
            "it has no vertex or mesh shader for spirv: add one with `stage`".into()
        }
        (Kind::Graphics(_), _)
            if shaders[0].stage < Stage::Task && (has(Stage::Mesh) || has(Stage::Task)) =>
        {
            "it has both vertex and mesh stages: leave some out with `without`".into()
        }
        (Kind::Graphics(_), _) if has(Stage::Hull) != has(Stage::Domain) => {
            "tessellation needs both a hull and a domain shader".into()
        }
        _ => String::new(),
    };
    if !fault.is_empty() {
        return Err(Error::pipeline(&title, fault));
    }
    let is_declared = |name: &str| {
        shaders.iter().any(|shader| {
            shader.reflection.specialization_constants.iter().any(|constant| constant.name == name)
        })
    };
    if let Some((unknown, _)) = description.specialization.iter().find(|(name, _)| !is_declared(name)) {
        return Err(Error::pipeline(
            &title,
            format!("none of its shaders has a specialisation constant `{unknown}`"),
        ));
    }
    shaders.iter().try_for_each(|shader| {
        gpu.features().require(shader, shader.reflection.features.iter().map(String::as_str))
    })?;
    if matches!(description.kind, Kind::Graphics(_)) {
        shaders.windows(2).try_for_each(|pair| check_interface(&pair[0], &pair[1]))?;
    }
    Ok(shaders)
}

/// Vulkan matches varyings by location, which DXC gives out in declaration order.
fn check_interface(producer: &Shader, consumer: &Shader) -> Result<()> {
    let outputs = &producer.reflection.outputs;
    for input in &consumer.reflection.inputs {
        let name = format!("{}{}", input.semantic, input.semantic_index);
        let by_location = outputs.iter().find(|output| output.location == input.location);
        let by_semantic = outputs.iter().find(|output| {
            (&output.semantic, output.semantic_index) == (&input.semantic, input.semantic_index)
        });
        let cause = match (by_location, by_semantic) {
            (_, Some(output)) if output.location != input.location => {
                format!(
                    "it reads {name} at location {}, but {producer} writes it at {}: share one struct between them",
                    input.location, output.location
                )
            }
            (None, _) => {
                format!("it reads {name} at location {}, which {producer} doesn't write", input.location)
            }
            (Some(output), _) if output.scalar != input.scalar || output.width < input.width => {
                format!(
                    "it reads {name} as {} of {}, but {producer} writes {} of {}",
                    input.width, input.scalar, output.width, output.scalar
                )
            }
            _ => continue,
        };
        return Err(Error::pipeline(consumer, cause));
    }
    Ok(())
}

impl Module {
    /// # Safety
    /// The shader must be valid SPIR-V, as it is in any package that `shader-build` wrote.
    pub unsafe fn new(gpu: &Gpu, shader: &Shader, description: &Description) -> Result<Self> {
        let (mut constants, mut values) = (Vec::new(), Vec::new());
        for constant in &shader.reflection.specialization_constants {
            let Some((_, value)) =
                description.specialization.iter().rfind(|(name, _)| *name == constant.name)
            else {
                continue;
            };
            if value.scalar != constant.scalar {
                let [needed, given] = [constant.scalar, value.scalar]
                    .map(|scalar| scalar.map_or("bool".into(), |scalar| scalar.to_string()));
                return Err(Error::pipeline(
                    shader,
                    format!("the specialisation constant `{}` is {needed}, not {given}", constant.name),
                ));
            }
            let size = value.scalar.map_or(4, |scalar| scalar.size());
            constants.push(vk::SpecializationMapEntry {
                constant_id: constant.id,
                offset: values.len() as u32 * 8,
                size,
            });
            values.push(value.bits);
        }
        // SAFETY: the caller's contract.
        let module = gpu.own(unsafe {
            gpu.device()
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(shader.words()), None)?
        });
        let entry = CString::new(shader.reflection.entry_name.as_str()).unwrap_or_default();
        Ok(Self { module, stage: stage_flag(shader.stage), entry, constants, values })
    }

    /// Calls `create` with the stages of `modules`.
    pub fn with_stages<T>(
        modules: &[Self],
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo<'_>]) -> T,
    ) -> T {
        let specialize = |module| {
            let Self { constants, values, .. }: &Self = module;
            vk::SpecializationInfo::default().map_entries(constants).data(bytemuck::cast_slice(values))
        };
        let specializations: Vec<_> = modules.iter().map(specialize).collect();
        let stages = modules.iter().zip(&specializations).map(|(module, specialization)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(module.stage)
                .module(module.module.handle)
                .name(&module.entry)
                .specialization_info(specialization)
        });
        create(&stages.collect::<Vec<_>>())
    }
}

pub(super) fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Hull => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::Domain => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Task => vk::ShaderStageFlags::TASK_EXT,
        Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
        Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        Stage::RayGeneration => vk::ShaderStageFlags::RAYGEN_KHR,
        Stage::Miss => vk::ShaderStageFlags::MISS_KHR,
        Stage::ClosestHit => vk::ShaderStageFlags::CLOSEST_HIT_KHR,
        Stage::AnyHit => vk::ShaderStageFlags::ANY_HIT_KHR,
        Stage::Intersection => vk::ShaderStageFlags::INTERSECTION_KHR,
        Stage::Callable => vk::ShaderStageFlags::CALLABLE_KHR,
    }
}
