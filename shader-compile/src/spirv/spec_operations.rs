//! naga reads specialisation constants, but not `OpSpecConstantOp`. Each becomes the instruction that it names.

use super::module::{Edits, Module, encode, op};

const LABEL: u16 = 248;

pub(super) fn move_into_code(module: &Module, edits: &mut Edits) {
    // Unoptimised code has several functions, which could not share the results.
    if module.code().filter(|instruction| instruction.op == op::FUNCTION).count() != 1 {
        return;
    }
    let mut code = Vec::new();
    for declared in module.preamble.iter().filter(|declared| declared.op == op::SPEC_CONSTANT_OP) {
        let [ty, id, opcode, operands @ ..] = declared.operands else { continue };
        code.extend(encode(*opcode as u16, &[&[*ty, *id], operands].concat()));
        edits.replace(*declared, Vec::new());
    }
    let is_prologue = |op| matches!(op, op::FUNCTION | LABEL | op::VARIABLE | op::LINE | op::NO_LINE);
    if let Some(first) =
        module.code().find(|instruction| !is_prologue(instruction.op)).filter(|_| !code.is_empty())
    {
        edits.replace(first, [code, encode(first.op, first.operands)].concat());
    }
}
