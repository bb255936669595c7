//! Finds the values that are certainly the same for all threads.

use super::module::{Module, op};

/// By id: whether it is computed from constants alone, or points into constants at such an index.
pub(super) fn uniform_ids(module: &Module) -> Vec<bool> {
    let mut uniform = vec![false; module.id_bound() as usize];
    for instruction in &module.preamble {
        if let (op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP, &[_, id, ..]) =
            (instruction.op, instruction.operands)
        {
            uniform[id as usize] = true;
        }
    }
    module.variables.iter().for_each(|variable| uniform[variable.id as usize] = module.is_constant(variable));

    // Blocks come after those that dominate them, so one pass sees every operand but a phi's before its use.
    for instruction in module.code() {
        let &[_, id, ref operands @ ..] = instruction.operands else { continue };
        let sources = match (instruction.op, operands) {
            (op::LOAD | op::COPY_OBJECT | op::COMPOSITE_EXTRACT, [_, ..]) => &operands[..1],
            (op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN | op::CONVERT_F_TO_U..=op::BIT_COUNT, _) => {
                operands
            }
            (op::EXT_INST, [_, _, arguments @ ..]) => arguments,
            _ => continue,
        };
        uniform[id as usize] = sources.iter().all(|source| uniform.get(*source as usize) == Some(&true));
    }
    uniform
}
