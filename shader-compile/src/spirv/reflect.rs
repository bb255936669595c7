//! SPIR-V → [`Reflection`].

use shader_layout::{Scalar, ScalarKind};
use shader_library::{FIRST_ROOT_BINDING, ROOT_SET, ROOT_SLOTS};
use shader_package::{
    Binding, BindingKind, BindingRole, Block, BlockMember, Layout, Reflection, SpecializationConstant,
    Varying,
};

use super::features;
use super::module::{Module, Variable, class, decoration, op, string};
use crate::sorted;

pub(super) mod model {
    pub const VERTEX: u32 = 0;
    pub const HULL: u32 = 1;
    pub const GEOMETRY: u32 = 3;
    pub const PIXEL: u32 = 4;
    pub const TASK: u32 = 5364;
    pub const MESH: u32 = 5365;
}

const LOCAL_SIZE: u32 = 17;
const LOCAL_SIZE_ID: u32 = 38;
/// From this version on, an entry point lists every global that it uses.
const SPIRV_1_4: u32 = 0x0001_0400;

/// The reflection of each entry point, by name.
pub(crate) fn reflect(words: &[u32]) -> Result<Vec<(String, Reflection)>, String> {
    let module = Module::parse(words)?;
    let entries = module.preamble.iter().filter(|instruction| instruction.op == op::ENTRY_POINT);
    Ok(entries
        .map(|entry| reflect_entry(&module, entry.operands))
        .map(|found| (found.entry_name.clone(), found))
        .collect())
}

fn reflect_entry(module: &Module, operands: &[u32]) -> Reflection {
    let (execution_model, function) = (operands[0], operands[1]);
    let (entry_name, interface) = string(&operands[2..]);
    let mut reflection = Reflection { entry_name, ..Reflection::default() };
    for instruction in &module.preamble {
        match (instruction.op, instruction.operands) {
            (op::EXECUTION_MODE, &[of, LOCAL_SIZE, x, y, z]) if of == function => {
                reflection.group_size = [x, y, z]
            }
            (op::EXECUTION_MODE_ID, &[of, LOCAL_SIZE_ID, x, y, z]) if of == function => {
                reflection.group_size = [x, y, z].map(|id| module.constant(id));
            }
            (op::DECORATE, &[constant, decoration::SPEC_ID, id]) => {
                let scalar = module.declaration(constant).1.first().and_then(|ty| scalar(module, *ty));
                reflection.specialization_constants.push(SpecializationConstant {
                    name: module.name(constant),
                    id,
                    scalar,
                });
            }
            _ => {}
        }
    }
    for variable in module
        .variables
        .iter()
        .filter(|variable| module.words[1] < SPIRV_1_4 || interface.contains(&variable.id))
    {
        match variable.class {
            class::INPUT => add_varyings(
                module,
                variable,
                matches!(execution_model, model::HULL..=model::GEOMETRY),
                &mut reflection.inputs,
            ),
            class::OUTPUT => add_varyings(
                module,
                variable,
                matches!(execution_model, model::HULL | model::MESH),
                &mut reflection.outputs,
            ),
            _ => {
                if let Some(binding) = binding(module, variable) {
                    sorted::insert_by_key(&mut reflection.bindings, binding, |one| {
                        (one.set, one.slot, one.name.clone())
                    });
                }
            }
        }
    }
    reflection.bindings.dedup();
    reflection.features = features::needed(module, execution_model, &reflection.bindings);
    reflection
}

fn binding(module: &Module, variable: &Variable) -> Option<Binding> {
    let (element, count) = module.element(variable.ty);
    let kind = match module.declaration(element) {
        (op::TYPE_STRUCT, _)
            if variable.class == class::STORAGE_BUFFER
                || module.decoration(element, decoration::BUFFER_BLOCK).is_some() =>
        {
            let is_read_only = module.annotations(element).iter().any(|found| {
                found.op == op::MEMBER_DECORATE && found.operands[2] == decoration::NON_WRITABLE
            });
            if is_read_only { BindingKind::Buffer } else { BindingKind::RwBuffer }
        }
        (op::TYPE_STRUCT, _) => BindingKind::ConstantBuffer,
        // The operands that matter are the dimension (5 is a buffer, 6 an attachment) and 2 for storage.
        (op::TYPE_IMAGE, [_, _, 6, ..]) => BindingKind::InputAttachment,
        (op::TYPE_IMAGE, [_, _, 5, _, _, _, 2, ..]) => BindingKind::RwTexelBuffer,
        (op::TYPE_IMAGE, [_, _, 5, ..]) => BindingKind::TexelBuffer,
        (op::TYPE_IMAGE, [_, _, _, _, _, _, 2, ..]) => BindingKind::RwTexture,
        (op::TYPE_IMAGE, _) => BindingKind::Texture,
        (op::TYPE_SAMPLER, _) => BindingKind::Sampler,
        (op::TYPE_SAMPLED_IMAGE, _) => BindingKind::CombinedSampler,
        (op::TYPE_ACCELERATION_STRUCTURE, _) => BindingKind::AccelerationStructure,
        _ => return None,
    };
    let is_pushed = variable.class == class::PUSH_CONSTANT;
    let slot = module.decoration(variable.id, decoration::BINDING).or(is_pushed.then_some(0))?;
    let set = module.decoration(variable.id, decoration::DESCRIPTOR_SET).unwrap_or(0);
    let role = if is_pushed {
        BindingRole::RootConstants
    } else if module.is_heap(variable.id) {
        BindingRole::Heap
    } else if set == ROOT_SET && (FIRST_ROOT_BINDING..FIRST_ROOT_BINDING + 3 * ROOT_SLOTS).contains(&slot) {
        BindingRole::RootBuffer
    } else {
        BindingRole::Ordinary
    };
    Some(Binding {
        role,
        count,
        block: block(module, element),
        ..Binding::new(module.name(variable.id), kind, set, slot)
    })
}

fn block(module: &Module, ty: u32) -> Option<Block> {
    let layout = layout(module, ty, Matrices::default())
        .filter(|_| !module.name(ty).ends_with("ByteAddressBuffer"))?;
    Some(match &layout {
        Layout::Struct { members, .. } => match &members[..] {
            [BlockMember { layout: Layout::Array { element, len: 0, stride }, .. }] => {
                Block { size: *stride, layout: (**element).clone() }
            }
            _ => Block { size: layout.extent(), layout },
        },
        _ => return None,
    })
}

#[cfg(feature = "translate")]
pub(super) fn struct_layout(module: &Module, ty: u32) -> Option<Layout> {
    layout(module, ty, Matrices::default())
}

/// The decorations of a member that apply to the matrices inside it.
#[derive(Clone, Copy, Default)]
struct Matrices {
    stride: u32,
    is_row_major: bool,
}

fn layout(module: &Module, ty: u32, matrices: Matrices) -> Option<Layout> {
    let array = |element, len| {
        let stride = module.decoration(ty, decoration::ARRAY_STRIDE).unwrap_or(0);
        Some(Layout::Array { element: Box::new(layout(module, element, matrices)?), len, stride })
    };
    match module.declaration(ty) {
        (op::TYPE_VECTOR, &[_, lane, width]) => Some(Layout::Vector { scalar: scalar(module, lane)?, width }),
        (op::TYPE_MATRIX, &[_, column, columns]) => {
            let Layout::Vector { scalar, width: rows } = layout(module, column, matrices)? else {
                return None;
            };
            let (width, vectors) = if matrices.is_row_major { (columns, rows) } else { (rows, columns) };
            Some(Layout::Matrix { scalar, width, vectors, stride: matrices.stride })
        }
        (op::TYPE_ARRAY, &[_, element, len]) => array(element, module.constant(len)),
        (op::TYPE_RUNTIME_ARRAY, &[_, element]) => array(element, 0),
        (op::TYPE_STRUCT, [_, types @ ..]) => {
            let mut facts = vec![(String::new(), 0, Matrices::default()); types.len()];
            for annotation in module.annotations(ty) {
                match (annotation.op, annotation.operands) {
                    (op::MEMBER_NAME, [_, index, name @ ..]) => facts[*index as usize].0 = string(name).0,
                    (op::MEMBER_DECORATE, &[_, index, decoration::OFFSET, offset]) => {
                        facts[index as usize].1 = offset
                    }
                    (op::MEMBER_DECORATE, &[_, index, decoration::MATRIX_STRIDE, stride]) => {
                        facts[index as usize].2.stride = stride
                    }
                    (op::MEMBER_DECORATE, &[_, index, decoration::ROW_MAJOR]) => {
                        facts[index as usize].2.is_row_major = true
                    }
                    _ => {}
                }
            }
            let members = facts.into_iter().zip(types).filter_map(|((name, offset, matrices), ty)| {
                Some(BlockMember { name, offset, layout: layout(module, *ty, matrices)? })
            });
            // A block's type is called `type.ConstantBuffer.T` or the like.
            let name = module.name(ty).rsplit(['.', ':']).next().unwrap_or_default().to_owned();
            Some(Layout::Struct { name, members: members.collect() })
        }
        (op::TYPE_POINTER, _) => Some(Layout::Vector { scalar: Scalar::U64, width: 1 }),
        _ => Some(Layout::Vector { scalar: scalar(module, ty)?, width: 1 }),
    }
}

fn scalar(module: &Module, ty: u32) -> Option<Scalar> {
    let (kind, bits) = match module.declaration(ty) {
        (op::TYPE_INT, &[_, bits, 0]) => (ScalarKind::Uint, bits),
        (op::TYPE_INT, &[_, bits, _]) => (ScalarKind::Sint, bits),
        (op::TYPE_FLOAT, &[_, bits, ..]) => (ScalarKind::Float, bits),
        _ => return None,
    };
    Some(Scalar::new(kind, (bits / 8) as u8))
}

fn add_varyings(module: &Module, variable: &Variable, is_per_vertex: bool, varyings: &mut Vec<Varying>) {
    let has = |decoration| module.decoration(variable.id, decoration);
    let Some(first) = has(decoration::LOCATION) else { return };
    let is_arrayed =
        is_per_vertex && has(decoration::PATCH).is_none() || has(decoration::PER_VERTEX).is_some();
    let ty = match module.declaration(variable.ty) {
        (op::TYPE_ARRAY, &[_, element, _]) if is_arrayed => element,
        _ => variable.ty,
    };
    let (element, count) = module.element(ty);
    let (scalar, width, vectors) = match layout(module, element, Matrices::default()) {
        Some(Layout::Vector { scalar, width }) => (scalar, width, 1),
        Some(Layout::Matrix { scalar, width, vectors, .. }) => (scalar, width, vectors),
        _ => return,
    };
    // DXC calls the variable `in.var.TEXCOORD1`.
    let (semantic, first_index) =
        Varying::split_semantic(module.name(variable.id).rsplit('.').next().unwrap_or_default());
    let locations_each = (u32::from(scalar.bytes) * width).div_ceil(16);
    for index in 0..count * vectors {
        let (semantic_index, location) = (first_index + index, first + index * locations_each);
        let varying = Varying { semantic: semantic.clone(), semantic_index, location, scalar, width };
        sorted::insert_by_key(varyings, varying, |varying| varying.location);
    }
}
