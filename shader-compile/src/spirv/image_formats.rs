//! Lets a writable texture have any format, as it can on D3D12.
//!
//! DXC declares `RWTexture2D<float4>` as `Rgba32f`, which is undefined behaviour on any other image. Here such
//! types become `Unknown`. Atomics do need a format, so in the heap they get an array of their own.

use std::collections::{HashMap, HashSet};

use super::module::{Edits, Instruction, Module, class, encode, op, string};

const READ_WITHOUT_FORMAT: u32 = 55;
const WRITE_WITHOUT_FORMAT: u32 = 56;
/// The index of the format among the operands of `OpTypeImage`.
const FORMAT: usize = 7;

pub(super) fn fix(module: &Module, edits: &mut Edits, keeps_formats: bool) {
    let has_format =
        |ty| matches!(module.declaration(ty), (op::TYPE_IMAGE, [_, _, _, _, _, _, 2, 1..=u32::MAX, ..]));
    let images = module.variables.iter().map(|variable| (variable.id, module.element(variable.ty).0));
    let image_of: HashMap<u32, u32> = images.filter(|(_, image)| has_format(*image)).collect();
    if image_of.is_empty() {
        return;
    }
    let atomics = find_atomics(module, &image_of);
    let candidates = image_of.iter().filter(|(variable, _)| !keeps_formats || module.is_heap(**variable));
    let mut cleared: HashSet<u32> = candidates.map(|(_, image)| *image).collect();
    for atomic in atomics.iter().filter(|atomic| atomic.index.is_none() || !module.is_heap(atomic.variable)) {
        cleared.remove(&image_of[&atomic.variable]);
    }
    if cleared.is_empty() {
        return;
    }
    let merged = clear_formats(module, edits, &cleared);
    for instruction in module.code() {
        match (instruction.op, instruction.operands) {
            (op::IMAGE_READ | op::IMAGE_SPARSE_READ, _) => edits.add_capability(READ_WITHOUT_FORMAT),
            (op::IMAGE_WRITE, _) => edits.add_capability(WRITE_WITHOUT_FORMAT),
            (
                op::LOAD
                | op::COPY_OBJECT
                | op::UNDEF
                | op::PHI
                | op::FUNCTION
                | op::FUNCTION_PARAMETER
                | op::FUNCTION_CALL,
                [ty, rest @ ..],
            ) => {
                if let Some(kept) = merged.get(ty) {
                    edits.replace(instruction, encode(instruction.op, &[&[*kept], rest].concat()));
                }
            }
            _ => {}
        }
    }
    redirect_atomics(
        module,
        edits,
        atomics.iter().filter(|atomic| cleared.contains(&image_of[&atomic.variable])),
        &image_of,
    );
}

/// An `OpImageTexelPointer`, and the image that it points into.
struct Atomic<'a> {
    instruction: Instruction<'a>,
    variable: u32,
    index: Option<u32>,
}

fn find_atomics<'a>(module: &Module<'a>, image_of: &HashMap<u32, u32>) -> Vec<Atomic<'a>> {
    let mut pointers: HashMap<u32, (u32, Option<u32>)> =
        image_of.keys().map(|id| (*id, (*id, None))).collect();
    let mut atomics = Vec::new();
    for instruction in module.code() {
        if !matches!(
            instruction.op,
            op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN | op::COPY_OBJECT | op::IMAGE_TEXEL_POINTER
        ) {
            continue;
        }
        let &[_, id, base, ref rest @ ..] = instruction.operands else { continue };
        let Some(&(variable, index)) = pointers.get(&base) else { continue };
        if instruction.op == op::IMAGE_TEXEL_POINTER {
            atomics.push(Atomic { instruction, variable, index });
        } else {
            pointers.insert(id, (variable, index.or(rest.first().copied())));
        }
    }
    atomics
}

/// Types that become equal must be merged. Gives the type that replaces each one removed.
fn clear_formats(module: &Module, edits: &mut Edits, cleared: &HashSet<u32>) -> HashMap<u32, u32> {
    let (mut merged, mut distinct) = (HashMap::new(), HashMap::new());
    for &instruction in &module.preamble {
        let mut operands = instruction.operands.to_vec();
        match instruction.op {
            op::TYPE_IMAGE => {
                let id = operands[0];
                if cleared.contains(&id) {
                    operands[FORMAT] = 0;
                }
                let kept = *distinct.entry(operands[1..].to_vec()).or_insert(id);
                if kept != id {
                    merged.insert(id, kept);
                    module
                        .annotations(id)
                        .iter()
                        .chain([&instruction])
                        .for_each(|removed| edits.replace(*removed, Vec::new()));
                    continue;
                }
            }
            op::TYPE_SAMPLED_IMAGE..=op::TYPE_STRUCT | op::TYPE_POINTER | op::TYPE_FUNCTION | op::UNDEF => {
                let first_type = match instruction.op {
                    op::UNDEF => 0,
                    op::TYPE_POINTER => 2,
                    _ => 1,
                };
                operands[first_type..].iter_mut().for_each(|id| *id = *merged.get(id).unwrap_or(id));
            }
            _ => continue,
        }
        if operands != instruction.operands {
            edits.replace(instruction, encode(instruction.op, &operands));
        }
    }
    merged
}

fn redirect_atomics<'a>(
    module: &Module,
    edits: &mut Edits,
    atomics: impl Iterator<Item = &'a Atomic<'a>>,
    image_of: &HashMap<u32, u32>,
) {
    // Each original variable, with its twin and the type of a pointer to one of the twin's images.
    let mut twins: Vec<(u32, u32, u32)> = Vec::new();
    for atomic in atomics {
        if twins.iter().all(|twin| twin.0 != atomic.variable) {
            let (variable, pointer) =
                declare_twin(module, edits, atomic.variable, image_of[&atomic.variable]);
            twins.push((atomic.variable, variable, pointer));
        }
        let twin = twins.iter().find(|twin| twin.0 == atomic.variable);
        let (Some(&(_, variable, pointer)), Some(index)) = (twin, atomic.index) else { continue };
        let mut operands = atomic.instruction.operands.to_vec();
        operands[2] = edits.new_id();
        let chain = encode(op::ACCESS_CHAIN, &[pointer, operands[2], variable, index]);
        edits.replace(atomic.instruction, [chain, encode(op::IMAGE_TEXEL_POINTER, &operands)].concat());
    }
    for &entry in module.preamble.iter().filter(|instruction| instruction.op == op::ENTRY_POINT) {
        let interface = string(&entry.operands[2..]).1;
        let added = twins.iter().filter(|twin| interface.contains(&twin.0)).map(|twin| twin.1);
        edits.replace(
            entry,
            encode(op::ENTRY_POINT, &entry.operands.iter().copied().chain(added).collect::<Vec<_>>()),
        );
    }
}

fn declare_twin(module: &Module, edits: &mut Edits, original: u32, image: u32) -> (u32, u32) {
    let [typed, pointer, array, array_pointer, variable] = [(); 5].map(|()| edits.new_id());
    let declarations = [
        encode(op::TYPE_IMAGE, &[&[typed], &module.declaration(image).1[1..]].concat()),
        encode(op::TYPE_POINTER, &[pointer, class::UNIFORM_CONSTANT, typed]),
        encode(op::TYPE_RUNTIME_ARRAY, &[array, typed]),
        encode(op::TYPE_POINTER, &[array_pointer, class::UNIFORM_CONSTANT, array]),
        encode(op::VARIABLE, &[array_pointer, variable, class::UNIFORM_CONSTANT]),
    ];
    edits.globals.extend(declarations.concat());
    for annotation in module.annotations(original) {
        let section = if annotation.op == op::NAME { &mut edits.names } else { &mut edits.decorations };
        section.extend(encode(annotation.op, &[&[variable], &annotation.operands[1..]].concat()));
    }
    (variable, pointer)
}
