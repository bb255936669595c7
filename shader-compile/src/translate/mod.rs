//! SPIR-V → MSL, GLSL, ESSL and WGSL, through naga.

#[cfg(feature = "glsl")]
mod glsl;
mod images;
#[cfg(feature = "msl")]
mod msl;
mod offsets;

use std::error::Error;
use std::panic::{self, AssertUnwindSafe};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, GlobalVariable, Handle, Module, ResourceBinding};
use shader_library::FIRST_ROOT_BINDING;
use shader_package::{Binding, BindingKind, BindingRole, Reflection, Stage, Target};

/// Root buffers, and then root constants, go at the end of group 0: WebGPU's bindings stop at 999.
const FIRST_ROOT_BUFFER: u32 = 980;
const ROOT_CONSTANTS: u32 = 999;

/// What naga's terser refusals mean in HLSL.
const MEANINGS: [(&str, &str); 5] = [
    ("storage class %11", "an atomic operation on a texture"),
    ("ImageSparse", "the residency status of a sparse texture"),
    ("PointSize", "a point size, which `DECLARE_POINT_SIZE` leaves out where there is none"),
    ("BINDING_ARRAY", "an array of textures or samplers"),
    ("BUFFER_STORAGE", "a structured or raw buffer outside a compute shader"),
];

/// Gives the source, and changes `reflection` to describe it.
pub(crate) fn translate(
    words: Vec<u32>,
    stage: Stage,
    target: Target,
    reflection: &mut Reflection,
) -> Result<String, String> {
    let attempt = AssertUnwindSafe(|| {
        refuse_unsupported(stage, reflection)?;
        write(parse(words, reflection)?, target, reflection)
    });
    let outcome = panic::catch_unwind(attempt).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(format!(
            "naga panicked: {}",
            text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default()
        ))
    });
    outcome.map_err(|cause| {
        format!(
            "this shader cannot be translated to {target}: {cause}. Guard that code with `SHADER_TARGET_{}`, or \
             leave {target} out of this program's `targets` in shaders.toml",
            target.name().to_ascii_uppercase()
        )
    })
}

fn refuse_unsupported(stage: Stage, reflection: &Reflection) -> Result<(), String> {
    if !matches!(stage, Stage::Vertex | Stage::Pixel | Stage::Compute) {
        return Err(format!("it is a {stage} shader, and only vertex, pixel and compute shaders translate"));
    }
    for binding in &reflection.bindings {
        let feature = match binding.kind {
            _ if binding.role == BindingRole::Heap => return Err("it uses the bindless heap".into()),
            _ if binding.count == 0 => "an unbounded (bindless) array",
            BindingKind::AccelerationStructure => "an acceleration structure",
            BindingKind::InputAttachment => "an input attachment",
            BindingKind::TexelBuffer | BindingKind::RwTexelBuffer => "a typed buffer",
            BindingKind::CombinedSampler => "a combined image sampler",
            _ => continue,
        };
        return Err(format!("`{}` is {feature}", binding.name));
    }
    Ok(())
}

/// Reads the module, with root constants as a uniform block and nothing that the entry point doesn't use.
fn parse(words: Vec<u32>, reflection: &mut Reflection) -> Result<Module, String> {
    let words = crate::spirv::for_naga(words)?;
    let options = naga::front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        block_ctx_dump_prefix: None,
    };
    let mut module = naga::front::spv::Frontend::new(words.into_iter(), &options).parse().map_err(explain)?;
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);

    let mut kept = Vec::new();
    for (_, global) in module.global_variables.iter_mut() {
        let is_root = global.space == AddressSpace::Immediate;
        let is_same = |binding: &&Binding| match binding.role {
            BindingRole::RootConstants => is_root,
            _ => global.binding == Some(location(binding)) && global.name.as_ref() == Some(&binding.name),
        };
        let Some(mut binding) = reflection.bindings.iter().find(is_same).cloned() else { continue };
        if is_root {
            (global.space, binding.set, binding.slot) = (AddressSpace::Uniform, 0, ROOT_CONSTANTS);
        } else if binding.role == BindingRole::RootBuffer {
            (binding.set, binding.slot) = (0, FIRST_ROOT_BUFFER + binding.slot - FIRST_ROOT_BINDING);
        }
        global.binding = Some(location(&binding));
        kept.push(binding);
    }
    kept.sort_by_key(|binding| (binding.set, binding.slot));
    reflection.bindings = kept;
    reflection.features.clear();
    Ok(module)
}

fn write(mut module: Module, target: Target, reflection: &mut Reflection) -> Result<String, String> {
    offsets::check(&module, target)?;
    images::narrow_access(&mut module, target)?;
    match target {
        #[cfg(feature = "glsl")]
        Target::Glsl | Target::Essl => glsl::write(module, target, reflection),
        #[cfg(feature = "msl")]
        Target::Msl => msl::write(module, reflection),
        #[cfg(feature = "wgsl")]
        Target::Wgsl => write_wgsl(&module, reflection),
        _ => unreachable!("a target whose feature is off is refused before it is compiled"),
    }
}

#[cfg(feature = "wgsl")]
fn write_wgsl(module: &Module, reflection: &mut Reflection) -> Result<String, String> {
    let (info, flags) = (validate(module, Capabilities::all())?, naga::back::wgsl::WriterFlags::empty());
    let source = naga::back::wgsl::write_string(module, &info, flags).map_err(explain)?;
    // Reading it back shows that it is valid, and what the writer renamed.
    let written = naga::front::wgsl::parse_str(&source).map_err(|error| error.message().to_owned())?;
    validate(&written, Capabilities::all())?;
    reflection.entry_name = written.entry_points[0].name.clone();
    for binding in &mut reflection.bindings {
        let name =
            global_of(&written, binding).and_then(|global| written.global_variables[global].name.clone());
        binding.target_name = name.unwrap_or_default();
    }
    Ok(source)
}

fn validate(module: &Module, capabilities: Capabilities) -> Result<ModuleInfo, String> {
    Validator::new(ValidationFlags::all(), capabilities)
        .validate(module)
        .map_err(|error| explain(error.into_inner()))
}

/// For a target without specialisation constants: they take their default values.
#[cfg(any(feature = "glsl", feature = "msl"))]
fn specialize(
    module: Module,
    capabilities: Capabilities,
    reflection: &mut Reflection,
) -> Result<(Module, ModuleInfo), String> {
    let info = validate(&module, capabilities)?;
    if std::mem::take(&mut reflection.specialization_constants).is_empty() {
        return Ok((module, info));
    }
    let (module, info) =
        naga::back::pipeline_constants::process_overrides(&module, &info, None, &Default::default())
            .map_err(explain)?;
    Ok((module.into_owned(), info.into_owned()))
}

fn location(binding: &Binding) -> ResourceBinding {
    ResourceBinding { group: binding.set, binding: binding.slot }
}

fn global_of(module: &Module, binding: &Binding) -> Option<Handle<GlobalVariable>> {
    module
        .global_variables
        .iter()
        .find(|(_, global)| global.binding == Some(location(binding)))
        .map(|found| found.0)
}

/// naga's outermost message only says where; the cause is further down the chain.
fn explain(error: impl Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let text = causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"));
    let meaning = MEANINGS.iter().find(|(part, _)| text.contains(part));
    meaning.map_or(text.clone(), |(_, meaning)| format!("it uses {meaning} ({text})"))
}
