//! MSL, with Metal's buffer, texture and sampler indices counted from 0.

use naga::back::msl::{self, BindSamplerTarget, BindTarget, EntryPointResources};
use naga::{BuiltIn, Module, TypeInner};
use shader_layout::Scalar;
use shader_package::{Binding, BindingKind, Block, BlockMember, Layout, Reflection};

use super::{explain, location, specialize};

/// The oldest version with arrays of textures, SIMD-group functions and 64-bit integers in buffers.
const VERSION: (u8, u8) = (2, 3);

pub(super) fn write(module: Module, reflection: &mut Reflection) -> Result<String, String> {
    let (module, info) = specialize(module, msl::supported_capabilities(), reflection)?;
    let sizes = buffer_sizes(&module);
    let mut resources = EntryPointResources::default();
    let (mut buffers, mut textures, mut samplers) = (0, 0, 0);
    for binding in &mut reflection.bindings {
        let mutable = matches!(binding.kind, BindingKind::RwBuffer | BindingKind::RwTexture);
        let mut target = BindTarget { mutable, ..BindTarget::default() };
        // An array of resources is an argument buffer.
        let slot = match binding.kind {
            BindingKind::Texture | BindingKind::RwTexture if binding.count == 1 => {
                *target.texture.insert(take(&mut textures, 128, "textures")?)
            }
            BindingKind::Sampler if binding.count == 1 => {
                let slot = take(&mut samplers, 16, "samplers")?;
                target.sampler = Some(BindSamplerTarget::Resource(slot));
                slot
            }
            _ => *target.buffer.insert(take(&mut buffers, 31, "buffers")?),
        };
        resources.resources.insert(location(binding), target);
        (binding.set, binding.slot) = (0, slot.into());
    }
    if let Some(block) = sizes {
        let slot = *resources.sizes_buffer.insert(take(&mut buffers, 31, "buffers")?);
        let binding = Binding::new("_buffer_sizes", BindingKind::ConstantBuffer, 0, slot.into());
        reflection.bindings.push(Binding { block: Some(block), ..binding });
    }

    let options = msl::Options {
        lang_version: VERSION,
        per_entry_point_map: [(module.entry_points[0].name.clone(), resources)].into(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..msl::Options::default()
    };
    let pipeline = msl::PipelineOptions {
        allow_and_force_point_size: writes_point_size(&module),
        vertex_pulling_transform: false,
        ..msl::PipelineOptions::default()
    };
    let (source, mut written) = msl::write_string(&module, &info, &options, &pipeline).map_err(explain)?;
    reflection.entry_name = written.entry_point_names.remove(0).map_err(explain)?;
    Ok(source)
}

fn take(next: &mut u8, limit: u8, what: &str) -> Result<u8, String> {
    *next += 1;
    if *next > limit { Err(format!("it binds more than Metal's {limit} {what}")) } else { Ok(*next - 1) }
}

/// Metal doesn't tell a shader how long a buffer is, so it takes a block with the byte size of each.
fn buffer_sizes(module: &Module) -> Option<Block> {
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let buffers = globals.filter(|global| module.types[global.ty].inner.is_dynamically_sized(&module.types));
    let members: Vec<_> = (0..)
        .zip(buffers)
        .map(|(index, buffer)| BlockMember {
            name: buffer.name.clone().unwrap_or_default(),
            offset: 4 * index,
            layout: Layout::Vector { scalar: Scalar::U32, width: 1 },
        })
        .collect();
    let size = 4 * members.len() as u32;
    (size > 0).then(|| Block { size, layout: Layout::Struct { name: "_mslBufferSizes".into(), members } })
}

fn writes_point_size(module: &Module) -> bool {
    let result = module.entry_points[0].function.result.as_ref().map(|result| &module.types[result.ty].inner);
    matches!(result, Some(TypeInner::Struct { members, .. })
        if members.iter().any(|member| member.binding == Some(naga::Binding::BuiltIn(BuiltIn::PointSize))))
}
