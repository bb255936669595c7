//! Marks the resource accesses whose index can differ between threads.
//!
//! DXC loses `NonUniform` on buffers held in a struct and on `OpSampledImage`, and neither validation nor most
//! drivers notice. Heap indices are judged here too, so that a handle from root constants costs nothing extra.

use super::module::{Edits, Module, class, decoration, encode, op};

const SHADER_NON_UNIFORM: u32 = 5301;

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Unknown,
    /// The same for all threads, or a pointer to constants that is.
    Uniform,
    /// An array of descriptors, with the capability that indexing it freely needs.
    Descriptors {
        capability: u32,
        is_heap: bool,
    },
    /// An index that the user marked, or a resource chosen by a varying index.
    Varying,
}

pub(super) fn mark(module: &Module, edits: &mut Edits) {
    let is_descriptor_array = |variable: &super::module::Variable| {
        module.element(variable.ty).0 != variable.ty
            && module.decoration(variable.id, decoration::BINDING).is_some()
    };
    if !module.variables.iter().any(is_descriptor_array) {
        return;
    }
    let mut values = vec![Value::Unknown; module.id_bound() as usize];
    for instruction in &module.preamble {
        match (instruction.op, instruction.operands) {
            (op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP, &[_, id, ..]) => values[id as usize] = Value::Uniform,
            (op::DECORATE, &[id, decoration::NON_UNIFORM]) => values[id as usize] = Value::Varying,
            _ => {}
        }
    }
    for variable in &module.variables {
        let element = module.element(variable.ty).0;
        let is_constant = variable.class == class::UNIFORM
            && module.decoration(element, decoration::BUFFER_BLOCK).is_none();
        if is_descriptor_array(variable) {
            let capability = indexing_capability(module, element, is_constant);
            values[variable.id as usize] =
                Value::Descriptors { capability, is_heap: module.is_heap(variable.id) };
        } else if is_constant || variable.class == class::PUSH_CONSTANT {
            values[variable.id as usize] = Value::Uniform;
        }
    }

    // Blocks come after those that dominate them, so one pass sees every operand but a phi's before its use.
    for instruction in module.code() {
        let &[ty, id, ref operands @ ..] = instruction.operands else { continue };
        let value = |id: &u32| values[*id as usize];
        let all_uniform = |ids: &[u32]| {
            if ids.iter().all(|id| value(id) == Value::Uniform) { Value::Uniform } else { Value::Unknown }
        };
        let is_resource = |ty| {
            matches!(
                module.declaration(ty).0,
                op::TYPE_IMAGE..=op::TYPE_SAMPLED_IMAGE | op::TYPE_POINTER | op::TYPE_ACCELERATION_STRUCTURE
            )
        };
        let result = match (instruction.op, operands) {
            (op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN, [base, index, ..]) => {
                match (value(base), value(index)) {
                    (Value::Descriptors { capability, .. }, Value::Varying)
                    | (Value::Descriptors { capability, is_heap: true }, Value::Unknown) => {
                        edits.capabilities.extend([SHADER_NON_UNIFORM, capability]);
                        Value::Varying
                    }
                    (Value::Varying, _) => Value::Varying,
                    _ => all_uniform(operands),
                }
            }
            (op::SAMPLED_IMAGE, _) if operands.iter().any(|id| value(id) == Value::Varying) => Value::Varying,
            (op::LOAD | op::COPY_OBJECT | op::IMAGE | op::IMAGE_TEXEL_POINTER, [source, ..])
                if value(source) == Value::Varying && is_resource(ty) =>
            {
                Value::Varying
            }
            (op::LOAD | op::COPY_OBJECT | op::COMPOSITE_EXTRACT, [source, ..]) => all_uniform(&[*source]),
            (op::CONVERT_F_TO_U..=op::BIT_COUNT, _) => all_uniform(operands),
            (op::EXT_INST, [_, _, arguments @ ..]) if arguments.iter().all(|id| *id < module.id_bound()) => {
                all_uniform(arguments)
            }
            _ => continue,
        };
        if values[id as usize] != Value::Varying {
            values[id as usize] = result;
            if result == Value::Varying {
                edits.decorations.extend(encode(op::DECORATE, &[id, decoration::NON_UNIFORM]));
            }
        }
    }
}

fn indexing_capability(module: &Module, element: u32, is_constant_buffer: bool) -> u32 {
    match module.declaration(element) {
        (op::TYPE_STRUCT, _) if is_constant_buffer => 5306,
        (op::TYPE_STRUCT, _) => 5308,
        // The operands that matter are the dimension (5 is a buffer, 6 an attachment) and 2 for storage.
        (op::TYPE_IMAGE, [_, _, 6, ..]) => 5310,
        (op::TYPE_IMAGE, [_, _, 5, _, _, _, 2, ..]) => 5312,
        (op::TYPE_IMAGE, [_, _, 5, ..]) => 5311,
        (op::TYPE_IMAGE, [_, _, _, _, _, _, 2, ..]) => 5309,
        (op::TYPE_ACCELERATION_STRUCTURE, _) => SHADER_NON_UNIFORM,
        _ => 5307,
    }
}
