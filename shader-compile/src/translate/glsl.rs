//! GLSL and ESSL, with blocks and combined samplers named after their HLSL.

use std::collections::{HashMap, HashSet};

use naga::back::glsl::{self, Version, WriterFlags};
use naga::{Module, ShaderStage};
use shader_package::{Binding, BindingKind, Reflection, Target};

use super::{explain, global_of, location, specialize};

/// A vertex shader's slots come after the 12 blocks and 16 textures that a pixel shader is sure to have.
const FIRST_VERTEX_BLOCK: u32 = 12;
const FIRST_VERTEX_TEXTURE: u32 = 16;

pub(super) fn write(module: Module, target: Target, reflection: &mut Reflection) -> Result<String, String> {
    let (module, info) = specialize(module, glsl::supported_capabilities(), reflection)?;
    let stage = module.entry_points[0].stage;
    let version = match (target, stage) {
        (Target::Glsl, ShaderStage::Compute) => Version::Desktop(430),
        (Target::Glsl, _) => Version::Desktop(330),
        (_, ShaderStage::Compute) => Version::new_gles(310),
        _ => Version::new_gles(300),
    };
    let slots = assign_slots(&reflection.bindings, stage);
    let places = reflection.bindings.iter().map(location);
    let options = glsl::Options {
        version,
        writer_flags: WriterFlags::TEXTURE_SHADOW_LOD,
        binding_map: places.zip(slots.iter().map(|slot| *slot as u8)).collect(),
        zero_initialize_workgroup_memory: false,
    };
    let entry_point = module.entry_points[0].name.clone();
    let pipeline = glsl::PipelineOptions { shader_stage: stage, entry_point, multiview: None };
    let mut source = String::new();
    let written = glsl::Writer::new(&mut source, &module, &info, &options, &pipeline, Default::default())
        .and_then(|mut writer| writer.write())
        .map_err(explain)?;

    let suffix = match stage {
        ShaderStage::Vertex => "vs",
        ShaderStage::Fragment => "fs",
        _ => "cs",
    };
    let mut names = Names { taken: words(&source).map(String::from).collect(), new: HashMap::new() };
    let mut bindings = Vec::new();
    for (mut binding, slot) in std::mem::take(&mut reflection.bindings).into_iter().zip(slots) {
        let Some(global) = global_of(&module, &binding) else { continue };
        let variable = format!("_group_{}_binding_{}_{suffix}", binding.set, binding.slot);
        if let Some(texture) = written.texture_mapping.get(&variable) {
            binding.sampler =
                texture.sampler.and_then(|sampler| module.global_variables[sampler].name.clone());
            binding.target_name =
                names.rename(&variable, &binding.name, binding.sampler.as_deref().unwrap_or(suffix));
            if binding.sampler.is_some() {
                binding.kind = BindingKind::CombinedSampler;
            }
        } else if let Some(block) = written.uniforms.get(&global) {
            // Each stage has blocks of its own, since blocks of one name must be spelled alike to link.
            binding.target_name = names.rename(block, &binding.name, &format!("{suffix}_block"));
            names.rename(&variable, &binding.name, suffix);
        } else {
            continue;
        }
        bindings.push(Binding { set: 0, slot, ..binding });
    }
    reflection.bindings = bindings;
    reflection.entry_name = "main".into();
    Ok(words(&source).map(|word| names.new.get(word).map_or(word, String::as_str)).collect())
}

/// OpenGL counts uniform blocks, storage blocks, textures and images apart.
fn assign_slots(bindings: &[Binding], stage: ShaderStage) -> Vec<u32> {
    let mut next = [0; 5];
    if stage == ShaderStage::Vertex {
        (next[0], next[1]) = (FIRST_VERTEX_BLOCK, FIRST_VERTEX_TEXTURE);
    }
    let slot = |binding: &Binding| {
        let class = match binding.kind {
            BindingKind::ConstantBuffer => 0,
            BindingKind::Texture => 1,
            BindingKind::Buffer | BindingKind::RwBuffer => 2,
            BindingKind::RwTexture => 3,
            _ => 4,
        };
        next[class] += 1;
        next[class] - 1
    };
    bindings.iter().map(slot).collect()
}

struct Names {
    taken: HashSet<String>,
    new: HashMap<String, String>,
}

impl Names {
    /// Calls `old` `first_second`, without the double underscores and `gl_` prefix that GLSL reserves.
    fn rename(&mut self, old: &str, first: &str, second: &str) -> String {
        let parts =
            [first, second].into_iter().flat_map(|name| name.split(|c: char| !c.is_ascii_alphanumeric()));
        let mut name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
        if name.starts_with("gl_") || name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while !self.taken.insert(name.clone()) {
            name.push('x');
        }
        self.new.insert(old.into(), name.clone());
        name
    }
}

/// Splits `source` into runs of identifier characters and runs of others.
fn words(source: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = source;
    std::iter::from_fn(move || {
        let starts_word = is_word(rest.chars().next()?);
        let (run, after) = rest.split_at(rest.find(|c| is_word(c) != starts_word).unwrap_or(rest.len()));
        rest = after;
        Some(run)
    })
}
