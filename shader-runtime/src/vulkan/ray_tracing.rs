//! Ray-tracing pipelines and their binding tables.

use ash::vk;

use super::pipeline::Creation;
use super::{Buffer, Error, Result};
use crate::{Shader, Stage};

/// The records of a binding table, by entry point name, in the order that `TraceRay` indexes them. A name that
/// two files share is written `program:entry`.
///
/// A list left empty takes the program's shaders of that kind, provided there is at most one of each stage.
#[derive(Clone, Debug)]
pub struct RayTracingState {
    pub miss: Vec<String>,
    pub hit_groups: Vec<HitGroup>,
    pub callables: Vec<String>,
    pub max_recursion: u32,
}

/// With an intersection shader it is for procedural geometry, and without one, for triangles.
#[derive(Clone, Debug, Default)]
pub struct HitGroup {
    pub closest_hit: Option<String>,
    pub any_hit: Option<String>,
    pub intersection: Option<String>,
}

pub(super) struct BindingTable {
    /// Ray generation, miss, hit and callable.
    pub regions: [vk::StridedDeviceAddressRegionKHR; 4],
    _buffer: Buffer<u8>,
}

type Group = vk::RayTracingShaderGroupCreateInfoKHR<'static>;

impl Default for RayTracingState {
    fn default() -> Self {
        Self { miss: Vec::new(), hit_groups: Vec::new(), callables: Vec::new(), max_recursion: 1 }
    }
}

impl RayTracingState {
    /// # Safety
    /// The stages and layout must be valid.
    pub(super) unsafe fn create(&self, creation: &Creation) -> Result<(vk::Pipeline, [usize; 4])> {
        let limit =
            creation.gpu.query::<vk::PhysicalDeviceRayTracingPipelinePropertiesKHR>().max_ray_recursion_depth;
        if self.max_recursion > limit {
            return Err(Error::pipeline(
                creation.shaders[0],
                format!("this device allows rays to recurse {limit} deep, not {}", self.max_recursion),
            ));
        }
        let regions = self.groups(creation.shaders)?;
        let groups = regions.concat();
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .flags(creation.flags)
            .layout(creation.layout)
            .stages(creation.stages);
        let info = info.groups(&groups).max_pipeline_ray_recursion_depth(self.max_recursion);
        // SAFETY: the caller's contract, and each group names stages of the right kind.
        let created = unsafe {
            creation.gpu.0.ray_tracing.create_ray_tracing_pipelines(
                vk::DeferredOperationKHR::null(),
                creation.cache,
                &[info],
                None,
            )
        };
        Ok((created.map_err(|(_, error)| error)?[0], regions.map(|region| region.len())))
    }

    fn groups(&self, shaders: &[Shader]) -> Result<[Vec<Group>; 4]> {
        let find = |stage: Stage, name: Option<&String>| {
            let is_named = |shader: &Shader| {
                name.is_none_or(|name| {
                    name == shader.entry || *name == format!("{}:{}", shader.program, shader.entry)
                })
            };
            let mut found =
                (0..).zip(shaders).filter(|(_, shader)| shader.stage == stage && is_named(shader));
            match (found.next(), found.next(), name) {
                (Some((index, _)), None, _) => Ok(index),
                (None, _, None) => Ok(vk::SHADER_UNUSED_KHR),
                (None, _, Some(name)) => {
                    Err(Error::pipeline(shaders[0], format!("its pipeline has no {stage} shader `{name}`")))
                }
                _ => Err(Error::pipeline(
                    shaders[0],
                    format!("its pipeline has several {stage} shaders: list them in `RayTracingState`"),
                )),
            }
        };
        let unused = vk::SHADER_UNUSED_KHR;
        let empty = Group::default()
            .general_shader(unused)
            .closest_hit_shader(unused)
            .any_hit_shader(unused)
            .intersection_shader(unused);
        let general = |stage, names: &[String]| {
            let mut groups = Vec::new();
            // An empty list is looked up once, without a name.
            for position in 0..names.len().max(1) {
                let index = find(stage, names.get(position))?;
                if index != unused {
                    groups.push(empty.general_shader(index));
                }
            }
            Ok::<_, Error>(groups)
        };
        let hit = |group: Option<&HitGroup>| {
            let names = group.map(|group| [&group.closest_hit, &group.any_hit, &group.intersection]);
            let [closest, any, intersection] = [0, 1, 2].map(|part| match names.map(|names| names[part]) {
                Some(None) => Ok(unused),
                name => find(
                    [Stage::ClosestHit, Stage::AnyHit, Stage::Intersection][part],
                    name.and_then(Option::as_ref),
                ),
            });
            let group =
                empty.closest_hit_shader(closest?).any_hit_shader(any?).intersection_shader(intersection?);
            let is_procedural = group.intersection_shader != unused;
            Ok::<_, Error>(group.ty(if is_procedural {
                vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP
            } else {
                vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP
            }))
        };
        let mut hits = Vec::new();
        for position in 0..self.hit_groups.len().max(1) {
            hits.push(hit(self.hit_groups.get(position))?);
        }
        Ok([
            general(Stage::RayGeneration, &[])?,
            general(Stage::Miss, &self.miss)?,
            hits,
            general(Stage::Callable, &self.callables)?,
        ])
    }
}

impl BindingTable {
    /// # Safety
    /// `pipeline` must have `counts` groups in each region.
    pub unsafe fn new(gpu: &super::Gpu, pipeline: vk::Pipeline, counts: [usize; 4]) -> Result<Self> {
        let limits = gpu.query::<vk::PhysicalDeviceRayTracingPipelinePropertiesKHR>();
        let (handle_size, base) =
            (limits.shader_group_handle_size as usize, limits.shader_group_base_alignment as usize);
        let (stride, total) = (
            handle_size.next_multiple_of(limits.shader_group_handle_alignment as usize),
            counts.iter().sum::<usize>(),
        );
        // SAFETY: the caller's contract.
        let handles = unsafe {
            gpu.0.ray_tracing.get_ray_tracing_shader_group_handles(
                pipeline,
                0,
                total as u32,
                total * handle_size,
            )?
        };
        let mut buffer = Buffer::<u8>::zeroed(gpu, total * stride + counts.len() * base)?;
        let (address, mut handles, mut offset) = (buffer.address().get(), handles.chunks(handle_size), 0);
        let regions = counts.map(|count| {
            let start = ((address + offset as u64).next_multiple_of(base as u64) - address) as usize;
            handles
                .by_ref()
                .take(count)
                .enumerate()
                .for_each(|(index, handle)| buffer.write(start + index * stride, handle));
            offset = start + count * stride;
            let region = vk::StridedDeviceAddressRegionKHR {
                device_address: address + start as u64,
                stride: stride as u64,
                size: (count * stride) as u64,
            };
            if count == 0 { Default::default() } else { region }
        });
        Ok(Self { regions, _buffer: buffer })
    }
}
