//! Places where DXC 1.8 writes SPIR-V that its own validator accepts, but a Vulkan device may not.

use std::collections::HashMap;

use super::module::{Edits, Instruction, Module, class, encode, op, string};

pub(super) fn repair(module: &Module, edits: &mut Edits) {
    pass_task_payload(module, edits);
    forward_acceleration_structures(module, edits);
    drop_unused_ray_queries(module, edits);
}

/// Any acceleration structure makes DXC ask for ray queries, which some devices with ray-tracing pipelines lack.
fn drop_unused_ray_queries(module: &Module, edits: &mut Edits) {
    const EXTENSION: u16 = 10;
    const TYPE_RAY_QUERY: u16 = 4472;
    const RAY_QUERY: u32 = 4472;
    const RAY_TRACING: u32 = 4479;
    let declares =
        |found: &Instruction, capability| found.op == op::CAPABILITY && found.operands == [capability];
    if !module.preamble.iter().any(|found| declares(found, RAY_TRACING))
        || module.preamble.iter().any(|found| found.op == TYPE_RAY_QUERY)
    {
        return;
    }
    for found in &module.preamble {
        if declares(found, RAY_QUERY)
            || found.op == EXTENSION && string(found.operands).0 == "SPV_KHR_ray_query"
        {
            edits.replace(*found, Vec::new());
        }
    }
}

/// `DispatchMesh` loses its payload operand.
fn pass_task_payload(module: &Module, edits: &mut Edits) {
    let Some(payload) = module.variables.iter().find(|variable| variable.class == class::TASK_PAYLOAD) else {
        return;
    };
    for instruction in module
        .code()
        .filter(|instruction| instruction.op == op::EMIT_MESH_TASKS && instruction.operands.len() == 3)
    {
        edits.replace(instruction, encode(instruction.op, &[instruction.operands, &[payload.id]].concat()));
    }
}

/// An acceleration structure cannot be stored, but one that passed through a struct or a parameter is left in
/// a local variable. Where that is written once, its loads become copies of what was written.
fn forward_acceleration_structures(module: &Module, edits: &mut Edits) {
    if module.preamble.iter().all(|instruction| instruction.op != op::TYPE_ACCELERATION_STRUCTURE) {
        return;
    }
    let holds_one = |pointer| matches!(module.declaration(pointer), (op::TYPE_POINTER, &[_, _, ty]) if module.declaration(ty).0 == op::TYPE_ACCELERATION_STRUCTURE);
    let mut uses: HashMap<u32, Vec<Instruction>> = HashMap::new();
    for instruction in module.code() {
        match (instruction.op, instruction.operands) {
            (op::VARIABLE, &[pointer, id, ..]) if holds_one(pointer) => {
                uses.entry(id).or_default().push(instruction)
            }
            (op::STORE, [variable, ..]) | (op::LOAD, [_, _, variable, ..]) => {
                uses.get_mut(variable).into_iter().for_each(|uses| uses.push(instruction))
            }
            _ => {}
        }
    }
    for (id, uses) in uses {
        let [variable, store, loads @ ..] = &uses[..] else { continue };
        if store.op == op::STORE && loads.iter().all(|load| load.op == op::LOAD) {
            [variable, store]
                .into_iter()
                .chain(module.annotations(id))
                .for_each(|removed| edits.replace(*removed, Vec::new()));
            loads.iter().for_each(|load| {
                edits.replace(
                    *load,
                    encode(op::COPY_OBJECT, &[load.operands[0], load.operands[1], store.operands[1]]),
                )
            });
        }
    }
}
