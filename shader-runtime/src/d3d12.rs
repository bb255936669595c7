//! What a D3D12 renderer needs, as plain data. Numbers are those of `d3d12.h` and `dxgiformat.h`.
//!
//! Registers are in each DXIL shader's [`Reflection`](crate::Reflection): `slot` is the register, `set` its space.

use std::fmt;

use shader_package::{Binding, BindingKind, BindingRole};

use crate::{AddressMode, Filter, ProgramError, SamplerPreset, ScalarKind, Shader, Stage, VertexLayout};

/// A root signature that covers some shaders. It displays as HLSL's `RootSignature` text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RootSignature {
    /// `D3D12_ROOT_SIGNATURE_FLAGS`.
    pub flags: u32,
    /// Root constants first, then root buffers, then tables.
    pub parameters: Vec<RootParameter>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RootParameter {
    Constants {
        register: Register,
        words: u32,
    },
    Buffer(Register),
    /// Each range follows the one before. A count of 0 is unbounded.
    Table(Vec<(Register, u32)>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register {
    pub class: RegisterClass,
    pub space: u32,
    pub index: u32,
    /// The name of what is bound there.
    pub name: String,
}

/// `D3D12_DESCRIPTOR_RANGE_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RegisterClass {
    Srv = 0,
    Uav = 1,
    Cbv = 2,
    Sampler = 3,
}

/// `D3D12_INPUT_ELEMENT_DESC`.
#[derive(Clone, Debug, PartialEq)]
pub struct InputElement {
    pub semantic_name: String,
    pub semantic_index: u32,
    /// `DXGI_FORMAT`.
    pub format: u32,
    pub input_slot: u32,
    pub aligned_byte_offset: u32,
    pub is_per_instance: bool,
}

/// `D3D12_SAMPLER_DESC`, with no LOD bias and a minimum LOD of 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerDesc {
    pub filter: u32,
    /// For U, V and W.
    pub address: u32,
    pub max_anisotropy: u32,
    pub comparison_func: u32,
    pub border_color: [f32; 4],
    pub max_lod: f32,
}

const FLAGS: [(u32, &str); 3] = [
    (0x1, "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT"),
    (0x400, "CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED"),
    (0x800, "SAMPLER_HEAP_DIRECTLY_INDEXED"),
];

impl RootSignature {
    /// The smallest root signature for the DXIL shaders of one pipeline.
    pub fn new<'a>(shaders: impl IntoIterator<Item = Shader<'a>>) -> Self {
        let (mut signature, mut bindings) = (Self::default(), Vec::<&Binding>::new());
        for shader in shaders {
            signature.flags |= if shader.stage == Stage::Vertex && !shader.reflection.inputs.is_empty() {
                FLAGS[0].0
            } else {
                0
            };
            bindings.extend(&shader.reflection.bindings);
        }
        let rank = |binding: &Binding| {
            (
                binding.role != BindingRole::RootConstants,
                binding.role != BindingRole::RootBuffer,
                Register::of(binding),
            )
        };
        bindings.sort_by_key(|binding| rank(binding));
        bindings.dedup_by_key(|binding| {
            (binding.role, Register { name: String::new(), ..Register::of(binding) })
        });

        // Samplers cannot share a table with other descriptors, and nothing can follow an unbounded range.
        let mut tables = vec![Vec::new(), Vec::new()];
        for binding in bindings {
            let (register, is_sampler) = (Register::of(binding), binding.kind == BindingKind::Sampler);
            match binding.role {
                BindingRole::Heap => signature.flags |= FLAGS[1 + usize::from(is_sampler)].0,
                BindingRole::RootBuffer => signature.parameters.push(RootParameter::Buffer(register)),
                BindingRole::RootConstants => {
                    let words = binding.block.as_ref().map_or(0, |block| block.size.div_ceil(4));
                    signature.parameters.push(RootParameter::Constants { register, words });
                }
                BindingRole::Ordinary if binding.count == 0 => tables.push(vec![(register, 0)]),
                BindingRole::Ordinary => tables[usize::from(is_sampler)].push((register, binding.count)),
            }
        }
        signature
            .parameters
            .extend(tables.into_iter().filter(|ranges| !ranges.is_empty()).map(RootParameter::Table));
        signature
    }
}

impl Register {
    pub fn of(binding: &Binding) -> Self {
        let class = match binding.kind {
            BindingKind::ConstantBuffer => RegisterClass::Cbv,
            BindingKind::Sampler => RegisterClass::Sampler,
            BindingKind::RwBuffer | BindingKind::RwTexelBuffer | BindingKind::RwTexture => RegisterClass::Uav,
            _ => RegisterClass::Srv,
        };
        Self { class, space: binding.set, index: binding.slot, name: binding.name.clone() }
    }

    fn clause(&self, extra: &str) -> String {
        let (keyword, letter) =
            [("SRV", 't'), ("UAV", 'u'), ("CBV", 'b'), ("Sampler", 's')][self.class as usize];
        format!("{keyword}({letter}{}, space = {}{extra})", self.index, self.space)
    }
}

impl fmt::Display for RootSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags: Vec<&str> =
            FLAGS.iter().filter(|(bit, _)| self.flags & bit != 0).map(|(_, name)| *name).collect();
        write!(f, "RootFlags({})", if flags.is_empty() { "0".into() } else { flags.join(" | ") })?;
        self.parameters.iter().try_for_each(|parameter| match parameter {
            RootParameter::Constants { register, words } => {
                write!(
                    f,
                    ", RootConstants(num32BitConstants = {words}, b{}, space = {})",
                    register.index, register.space
                )
            }
            RootParameter::Buffer(register) => write!(f, ", {}", register.clause("")),
            RootParameter::Table(ranges) => {
                let count = |count: u32| if count == 0 { "unbounded".into() } else { count.to_string() };
                let clauses = ranges
                    .iter()
                    .map(|(register, len)| register.clause(&format!(", numDescriptors = {}", count(*len))));
                write!(f, ", DescriptorTable({})", clauses.collect::<Vec<_>>().join(", "))
            }
        })
    }
}

/// The input layout that feeds a vertex shader from `buffers`.
pub fn input_elements(shader: &Shader, buffers: &[VertexLayout]) -> Result<Vec<InputElement>, ProgramError> {
    let elements =
        VertexLayout::resolve(buffers, shader)?.into_iter().map(|(input, input_slot, attribute)| {
            let (scalar, width) = (attribute.scalar, attribute.width);
            // DXGI numbers each family's formats in a row, starting with its float or its unorm.
            let first = match (scalar.bytes, width) {
                (4, 1..=4) => Some([41, 16, 6, 2][width as usize - 1]),
                (2, 1 | 2 | 4) => Some([54, 34, 10][width as usize / 2]),
                (1, 1 | 2 | 4) => Some([60, 48, 27][width as usize / 2]),
                _ => None,
            };
            let step = match (scalar.kind, scalar.bytes) {
                (ScalarKind::Float, _) => 0,
                (ScalarKind::Unorm, _) | (ScalarKind::Uint, 4) => 1,
                (ScalarKind::Uint, _) | (ScalarKind::Sint, 4) => 2,
                (ScalarKind::Snorm, _) => 3,
                (ScalarKind::Sint, _) => 4,
            };
            let cause = || format!("DXGI has no format for {}, which is {width} of {scalar}", input.semantic);
            Ok(InputElement {
                semantic_name: input.semantic.clone(),
                semantic_index: input.semantic_index,
                format: first.ok_or_else(|| ProgramError::VertexInput {
                    shader: shader.to_string(),
                    cause: cause(),
                })? + step,
                input_slot,
                aligned_byte_offset: attribute.offset,
                is_per_instance: buffers[input_slot as usize].is_per_instance,
            })
        });
    elements.collect()
}

/// Put it in the sampler heap at the preset's [`index`](SamplerPreset::index).
impl From<SamplerPreset> for SamplerDesc {
    fn from(preset: SamplerPreset) -> Self {
        let is_shadow = preset.filter == Filter::Shadow;
        Self {
            filter: match preset.filter {
                Filter::Point => 0,
                Filter::Linear => 0x15,
                Filter::Anisotropic => 0x55,
                Filter::Shadow => 0x95,
            },
            address: match preset.address {
                AddressMode::Wrap => 1,
                AddressMode::Mirror => 2,
                AddressMode::Clamp => 3,
                AddressMode::Border => 4,
            },
            max_anisotropy: if preset.filter == Filter::Anisotropic {
                SamplerPreset::MAX_ANISOTROPY
            } else {
                1
            },
            comparison_func: if is_shadow { 4 } else { 1 },
            border_color: [if is_shadow { 1.0 } else { 0.0 }; 4],
            max_lod: if preset.has_mips { f32::MAX } else { 0.0 },
        }
    }
}
