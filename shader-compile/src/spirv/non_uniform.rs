//! Marks the resource accesses whose index can differ between threads.
//!
//! DXC loses `NonUniform` on buffers held in a struct and on `OpSampledImage`, and neither validation nor most
//! drivers notice. Heap indices are judged here too, so that a handle from root constants costs nothing extra.

use super::module::{Edits, Module, Variable, decoration, encode, op};
use super::uniformity::uniform_ids;

const SHADER_NON_UNIFORM: u32 = 5301;

pub(super) fn mark(module: &Module, edits: &mut Edits) {
    let is_descriptor_array = |variable: &&Variable| {
        module.element(variable.ty).0 != variable.ty
            && module.decoration(variable.id, decoration::BINDING).is_some()
    };
    let arrays: Vec<(&Variable, bool)> = module
        .variables
        .iter()
        .filter(is_descriptor_array)
        .map(|array| (array, module.is_heap(array.id)))
        .collect();
    if arrays.is_empty() {
        return;
    }
    let uniform = uniform_ids(module);
    let mut marked = vec![false; uniform.len()];
    for instruction in &module.preamble {
        if let (op::DECORATE, &[id, decoration::NON_UNIFORM]) = (instruction.op, instruction.operands) {
            marked[id as usize] = true;
        }
    }
    let is_resource = |ty| {
        matches!(
            module.declaration(ty).0,
            op::TYPE_IMAGE..=op::TYPE_SAMPLED_IMAGE | op::TYPE_POINTER | op::TYPE_ACCELERATION_STRUCTURE
        )
    };
    for instruction in module.code() {
        let &[ty, id, ref operands @ ..] = instruction.operands else { continue };
        let varies = match (instruction.op, operands) {
            (op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN, &[base, index, ..]) => {
                let index_varies =
                    |is_heap: bool| marked[index as usize] || is_heap && !uniform[index as usize];
                let array = arrays.iter().find(|(array, is_heap)| array.id == base && index_varies(*is_heap));
                if let Some((array, _)) = array {
                    edits.add_capability(SHADER_NON_UNIFORM);
                    edits.add_capability(indexing_capability(module, array));
                }
                array.is_some() || marked[base as usize]
            }
            (op::SAMPLED_IMAGE, &[image, sampler]) => marked[image as usize] || marked[sampler as usize],
            (op::LOAD | op::COPY_OBJECT | op::IMAGE | op::IMAGE_TEXEL_POINTER, &[source, ..]) => {
                marked[source as usize] && is_resource(ty)
            }
            _ => continue,
        };
        if varies && !std::mem::replace(&mut marked[id as usize], true) {
            edits.decorations.extend(encode(op::DECORATE, &[id, decoration::NON_UNIFORM]));
        }
    }
}

fn indexing_capability(module: &Module, array: &Variable) -> u32 {
    match module.declaration(module.element(array.ty).0) {
        (op::TYPE_STRUCT, _) if module.is_constant(array) => 5306,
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
