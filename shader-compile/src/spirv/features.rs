//! The Vulkan features that a shader needs, from the specification's "SPIR-V Environment" appendix.

use shader_package::{Binding, BindingKind, BindingRole, Layout};

use super::module::{Module, op};
use super::reflect::model;

pub(super) fn needed(module: &Module, execution_model: u32, bindings: &[Binding]) -> Vec<String> {
    let capabilities = module.preamble.iter().take_while(|instruction| instruction.op == op::CAPABILITY);
    let mut features: Vec<&str> =
        capabilities.filter_map(|instruction| of_capability(instruction.operands[0])).collect();
    let writes = bindings.iter().any(|binding| {
        matches!(binding.kind, BindingKind::RwBuffer | BindingKind::RwTexture | BindingKind::RwTexelBuffer)
    });
    features.extend(match execution_model {
        model::VERTEX..=model::GEOMETRY if writes => Some("vertexPipelineStoresAndAtomics"),
        model::PIXEL if writes => Some("fragmentStoresAndAtomics"),
        model::TASK => Some("taskShader"),
        _ => None,
    });
    for binding in bindings {
        features.extend(needs_scalar_layout(binding).then_some("scalarBlockLayout"));
        features
            .extend((binding.kind == BindingKind::AccelerationStructure).then_some("accelerationStructure"));
        features.extend((binding.role == BindingRole::RootBuffer).then_some("pushDescriptor"));
    }
    let mut names = Vec::new();
    features.iter().for_each(|feature| crate::sorted::insert_once(&mut names, feature.to_string()));
    names
}

fn of_capability(capability: u32) -> Option<&'static str> {
    Some(match capability {
        2 => "geometryShader",
        3 => "tessellationShader",
        9 => "shaderFloat16",
        10 => "shaderFloat64",
        11 => "shaderInt64",
        12 => "shaderBufferInt64Atomics",
        22 => "shaderInt16",
        23 | 24 => "shaderTessellationAndGeometryPointSize",
        25 => "shaderImageGatherExtended",
        27 | 48 => "shaderStorageImageMultisample",
        32 => "shaderClipDistance",
        33 => "shaderCullDistance",
        34 | 45 => "imageCubeArray",
        35 | 52 => "sampleRateShading",
        39 => "shaderInt8",
        41 => "shaderResourceResidency",
        42 => "shaderResourceMinLod",
        55 => "shaderStorageImageReadWithoutFormat",
        56 => "shaderStorageImageWriteWithoutFormat",
        57 => "multiViewport",
        69 => "shaderOutputLayer",
        70 => "shaderOutputViewportIndex",
        4427 => "shaderDrawParameters",
        4433 => "storageBuffer16BitAccess",
        4434 => "uniformAndStorageBuffer16BitAccess",
        4435 => "storagePushConstant16",
        4436 => "storageInputOutput16",
        4439 => "multiview",
        4441 => "variablePointersStorageBuffer",
        4442 => "variablePointers",
        4472 => "rayQuery",
        4479 => "rayTracingPipeline",
        5283 => "meshShader",
        5284 => "fragmentShaderBarycentric",
        5302 => "runtimeDescriptorArray",
        5306 => "shaderUniformBufferArrayNonUniformIndexing",
        5307 => "shaderSampledImageArrayNonUniformIndexing",
        5308 => "shaderStorageBufferArrayNonUniformIndexing",
        5309 => "shaderStorageImageArrayNonUniformIndexing",
        5310 => "shaderInputAttachmentArrayNonUniformIndexing",
        5311 => "shaderUniformTexelBufferArrayNonUniformIndexing",
        5312 => "shaderStorageTexelBufferArrayNonUniformIndexing",
        5345 => "vulkanMemoryModel",
        5347 => "bufferDeviceAddress",
        5379 => "shaderDemoteToHelperInvocation",
        _ => return None,
    })
}

/// Whether a block breaks the relaxed standard layout that every Vulkan 1.1 device accepts.
fn needs_scalar_layout(binding: &Binding) -> bool {
    let Some(block) = &binding.block else { return false };
    let is_uniform =
        binding.kind == BindingKind::ConstantBuffer && binding.role != BindingRole::RootConstants;
    let is_array = binding.kind != BindingKind::ConstantBuffer;
    standard_alignment(&block.layout, if is_uniform { 16 } else { 1 })
        .is_none_or(|align| is_array && block.size % align != 0)
}

/// The base alignment of `layout`, or `None` if something inside breaks the rules. Arrays, matrices and
/// structs align to at least `floor`.
fn standard_alignment(layout: &Layout, floor: u32) -> Option<u32> {
    let of_vector = |bytes: u8, width: u32| u32::from(bytes) * width.next_power_of_two();
    match layout {
        Layout::Vector { scalar, width } => Some(of_vector(scalar.bytes, *width)),
        Layout::Matrix { scalar, width, stride, .. } => {
            Some(of_vector(scalar.bytes, *width).max(floor)).filter(|align| stride % align == 0)
        }
        Layout::Array { element, stride, .. } => {
            Some(standard_alignment(element, floor)?.max(floor)).filter(|align| stride % align == 0)
        }
        Layout::Struct { members, .. } => {
            let (mut widest, mut free) = (floor, 0);
            for member in members {
                let (align, size) = (standard_alignment(&member.layout, floor)?, member.layout.extent());
                let is_vector = matches!(member.layout, Layout::Vector { .. });
                let is_placed_well = if is_vector && size <= 16 {
                    member.offset % 16 + size <= 16
                } else {
                    member.offset % if is_vector { 16 } else { align } == 0
                };
                (is_placed_well && member.offset >= free).then_some(())?;
                free = (member.offset + size).next_multiple_of(if is_vector { 1 } else { align });
                widest = widest.max(align);
            }
            Some(widest)
        }
    }
}
