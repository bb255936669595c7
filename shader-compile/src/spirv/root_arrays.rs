//! Lets generated accessors take any index in root constants.
//!
//! Vulkan allows an array in push constants only an index that is the same for all threads. An accessor hides
//! that it indexes one, so where its index may vary, the load becomes a load of each element and a choice among
//! them. Written in HLSL, that choice would slow down every other use, and DXC's optimiser with it.

use std::collections::HashMap;

use super::module::{Edits, Module, class, encode, op};
use super::uniformity::uniform_ids;

/// `OpSelect` takes a scalar condition for a vector only from this version on. Older targets have no push constants.
const SPIRV_1_4: u32 = 0x0001_0400;

pub(super) fn select_rows(module: &Module, edits: &mut Edits) {
    let Some(root) = module.variables.iter().find(|variable| variable.class == class::PUSH_CONSTANT) else {
        return;
    };
    if module.words[1] < SPIRV_1_4 || !has_rows(module, root.ty) {
        return;
    }
    let mut pass = Pass {
        module,
        edits,
        uniform: uniform_ids(module),
        root: root.id,
        root_type: root.ty,
        globals: HashMap::new(),
    };
    // Each pointer into the block, with its type and its indices from the top.
    let mut pointers: HashMap<u32, (u32, Vec<u32>)> = HashMap::from([(root.id, (0, Vec::new()))]);
    for instruction in module.code() {
        match (instruction.op, instruction.operands) {
            (op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN, &[ty, id, base, ref indices @ ..]) => {
                let path = pointers.get(&base).map(|(_, path)| [path, indices].concat());
                pointers.extend(path.map(|path| (id, (ty, path))));
            }
            (op::LOAD, &[ty, id, pointer, ..]) => {
                if let Some((pointer_type, path)) =
                    pointers.get(&pointer).filter(|(_, path)| pass.varying_step(path).is_some())
                {
                    let mut code = Vec::new();
                    let value = pass.load(&mut code, (ty, *pointer_type), path.clone());
                    code.extend(encode(op::COPY_OBJECT, &[ty, id, value]));
                    pass.edits.replace(instruction, code);
                }
            }
            _ => {}
        }
    }
}

struct Pass<'a> {
    module: &'a Module<'a>,
    edits: &'a mut Edits,
    uniform: Vec<bool>,
    root: u32,
    root_type: u32,
    globals: HashMap<(u16, Vec<u32>), u32>,
}

impl Pass<'_> {
    /// The position and the length of the first step of `path` that indexes accessor storage unevenly.
    fn varying_step(&self, path: &[u32]) -> Option<(usize, u32)> {
        let (mut ty, mut is_storage) = (self.root_type, false);
        for (step, index) in path.iter().enumerate() {
            let (kind, operands) = self.module.declaration(ty);
            if kind == op::TYPE_STRUCT {
                let member = self.module.constant(*index);
                (is_storage, ty) = (
                    is_storage_name(&self.module.member_name(ty, member)),
                    *operands.get(1 + member as usize)?,
                );
                continue;
            }
            // The ids that this pass adds are constants.
            if is_storage && self.uniform.get(*index as usize) == Some(&false) {
                return Some((
                    step,
                    if kind == op::TYPE_ARRAY { self.module.constant(operands[2]) } else { operands[2] },
                ));
            }
            ty = *operands.get(1)?;
        }
        None
    }

    /// Appends the code that loads `path`, and gives the value.
    fn load(&mut self, code: &mut Vec<u32>, (ty, pointer_type): (u32, u32), mut path: Vec<u32>) -> u32 {
        let Some((step, len)) = self.varying_step(&path) else {
            let pointer =
                self.emit(code, op::ACCESS_CHAIN, pointer_type, &[&[self.root], &path[..]].concat());
            return self.emit(code, op::LOAD, ty, &[pointer]);
        };
        let (wanted, boolean, unsigned) =
            (path[step], self.global(op::TYPE_BOOL, &[]), self.global(op::TYPE_INT, &[32, 0]));
        let mut chosen = 0;
        for element in 0..len {
            path[step] = self.global(op::CONSTANT, &[unsigned, element]);
            let value = self.load(code, (ty, pointer_type), path.clone());
            chosen = if element == 0 {
                value
            } else {
                let is_wanted = self.emit(code, op::I_EQUAL, boolean, &[wanted, path[step]]);
                self.emit(code, op::SELECT, ty, &[is_wanted, value, chosen])
            };
        }
        chosen
    }

    fn emit(&mut self, code: &mut Vec<u32>, op: u16, ty: u32, operands: &[u32]) -> u32 {
        let id = self.edits.new_id();
        code.extend(encode(op, &[&[ty, id], operands].concat()));
        id
    }

    /// The type or constant with these operands besides its id, declared if it is new.
    fn global(&mut self, op: u16, operands: &[u32]) -> u32 {
        let (before, after) = operands.split_at(usize::from(op == op::CONSTANT));
        *self.globals.entry((op, operands.to_vec())).or_insert_with(|| {
            let declared = self
                .module
                .preamble
                .iter()
                .find(|found| op != op::CONSTANT && found.op == op && found.operands[1..] == *operands);
            declared.map(|found| found.operands[0]).unwrap_or_else(|| {
                let id = self.edits.new_id();
                self.edits.globals.extend(encode(op, &[before, &[id], after].concat()));
                id
            })
        })
    }
}

fn has_rows(module: &Module, ty: u32) -> bool {
    let ty = module.element(ty).0;
    let (op::TYPE_STRUCT, [_, members @ ..]) = module.declaration(ty) else { return false };
    let is_indexed = |member| matches!(module.declaration(member).0, op::TYPE_ARRAY | op::TYPE_VECTOR);
    (0..).zip(members).any(|(index, member)| {
        is_indexed(*member) && is_storage_name(&module.member_name(ty, index)) || has_rows(module, *member)
    })
}

/// The members that generated accessors read.
fn is_storage_name(name: &str) -> bool {
    name.starts_with('_') || name.ends_with("_index")
}
