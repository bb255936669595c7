//! A SPIR-V module's instructions and declarations, and a way to edit them.

use std::collections::BTreeMap;

use crate::sorted;

pub(crate) mod op {
    pub const UNDEF: u16 = 1;
    pub const NAME: u16 = 5;
    pub const MEMBER_NAME: u16 = 6;
    pub const LINE: u16 = 8;
    pub const EXT_INST: u16 = 12;
    pub const ENTRY_POINT: u16 = 15;
    pub const EXECUTION_MODE: u16 = 16;
    pub const CAPABILITY: u16 = 17;
    pub const TYPE_VOID: u16 = 19;
    pub const TYPE_BOOL: u16 = 20;
    pub const TYPE_INT: u16 = 21;
    pub const TYPE_FLOAT: u16 = 22;
    pub const TYPE_VECTOR: u16 = 23;
    pub const TYPE_MATRIX: u16 = 24;
    pub const TYPE_IMAGE: u16 = 25;
    pub const TYPE_SAMPLER: u16 = 26;
    pub const TYPE_SAMPLED_IMAGE: u16 = 27;
    pub const TYPE_ARRAY: u16 = 28;
    pub const TYPE_RUNTIME_ARRAY: u16 = 29;
    pub const TYPE_STRUCT: u16 = 30;
    pub const TYPE_POINTER: u16 = 32;
    pub const TYPE_FUNCTION: u16 = 33;
    pub const CONSTANT_TRUE: u16 = 41;
    pub const CONSTANT: u16 = 43;
    pub const SPEC_CONSTANT_OP: u16 = 52;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_PARAMETER: u16 = 55;
    pub const FUNCTION_CALL: u16 = 57;
    pub const VARIABLE: u16 = 59;
    pub const IMAGE_TEXEL_POINTER: u16 = 60;
    pub const LOAD: u16 = 61;
    pub const STORE: u16 = 62;
    pub const ACCESS_CHAIN: u16 = 65;
    pub const IN_BOUNDS_ACCESS_CHAIN: u16 = 66;
    pub const DECORATE: u16 = 71;
    pub const MEMBER_DECORATE: u16 = 72;
    pub const COMPOSITE_EXTRACT: u16 = 81;
    pub const COPY_OBJECT: u16 = 83;
    pub const SAMPLED_IMAGE: u16 = 86;
    pub const IMAGE_READ: u16 = 98;
    pub const IMAGE_WRITE: u16 = 99;
    pub const IMAGE: u16 = 100;
    /// From here to `BIT_COUNT` are conversions, arithmetic and logic, whose operands are all ids.
    pub const CONVERT_F_TO_U: u16 = 109;
    pub const SELECT: u16 = 169;
    pub const I_EQUAL: u16 = 170;
    pub const BIT_COUNT: u16 = 205;
    pub const PHI: u16 = 245;
    pub const NO_LINE: u16 = 317;
    pub const IMAGE_SPARSE_READ: u16 = 320;
    pub const EXECUTION_MODE_ID: u16 = 331;
    pub const EMIT_MESH_TASKS: u16 = 5294;
    pub const TYPE_ACCELERATION_STRUCTURE: u16 = 5341;
}

pub(crate) mod decoration {
    pub const SPEC_ID: u32 = 1;
    pub const BUFFER_BLOCK: u32 = 3;
    pub const ROW_MAJOR: u32 = 4;
    pub const ARRAY_STRIDE: u32 = 6;
    pub const MATRIX_STRIDE: u32 = 7;
    pub const PATCH: u32 = 15;
    pub const NON_WRITABLE: u32 = 24;
    pub const LOCATION: u32 = 30;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const OFFSET: u32 = 35;
    pub const PER_VERTEX: u32 = 5285;
    pub const NON_UNIFORM: u32 = 5300;
}

pub(crate) mod class {
    pub const UNIFORM_CONSTANT: u32 = 0;
    pub const INPUT: u32 = 1;
    pub const UNIFORM: u32 = 2;
    pub const OUTPUT: u32 = 3;
    pub const PUSH_CONSTANT: u32 = 9;
    pub const STORAGE_BUFFER: u32 = 12;
    pub const TASK_PAYLOAD: u32 = 5402;
}

const HEADER_WORDS: usize = 5;
const MAGIC: u32 = 0x0723_0203;

#[derive(Clone, Copy, Default)]
pub(crate) struct Instruction<'a> {
    /// The index of its first word.
    pub position: usize,
    pub op: u16,
    pub operands: &'a [u32],
}

/// A global variable.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub id: u32,
    pub class: u32,
    /// The type that it points to.
    pub ty: u32,
}

pub(crate) struct Module<'a> {
    pub words: &'a [u32],
    /// Everything before the first function.
    pub preamble: Vec<Instruction<'a>>,
    pub variables: Vec<Variable>,
    code_start: usize,
    /// By id: the instruction that declares it, and those that name or decorate it.
    ids: Vec<(Instruction<'a>, Vec<Instruction<'a>>)>,
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self, String> {
        let [MAGIC, _, _, bound, _, ..] = words else { return Err("DXC's output is not SPIR-V".into()) };
        let mut ids = Vec::new();
        let (mut preamble, mut variables, mut code_start) = (Vec::new(), Vec::new(), words.len());
        for instruction in instructions(words, HEADER_WORDS) {
            let (id, is_declaration) = match (instruction.op, instruction.operands) {
                (op::FUNCTION, _) => {
                    code_start = instruction.position;
                    break;
                }
                (op::NAME | op::MEMBER_NAME | op::DECORATE | op::MEMBER_DECORATE, [id, ..]) => (*id, false),
                (op::TYPE_VOID..=op::TYPE_FUNCTION | op::TYPE_ACCELERATION_STRUCTURE, [id, ..]) => {
                    (*id, true)
                }
                (op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP | op::VARIABLE, [_, id, ..]) => (*id, true),
                _ => (0, false),
            };
            preamble.push(instruction);
            if id == 0 || id >= *bound {
                continue;
            }
            if ids.len() <= id as usize {
                ids.resize(id as usize + 1, (Instruction::default(), Vec::new()));
            }
            if is_declaration {
                ids[id as usize].0 = instruction
            } else {
                ids[id as usize].1.push(instruction)
            }
            if let (op::VARIABLE, &[pointer, _, class, ..]) = (instruction.op, instruction.operands) {
                variables.push(Variable { id, class, ty: ids[pointer as usize].0.operands[2] });
            }
        }
        Ok(Self { words, preamble, variables, code_start, ids })
    }

    /// The instructions of the functions.
    pub fn code(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        instructions(self.words, self.code_start)
    }

    pub fn id_bound(&self) -> u32 {
        self.words[3]
    }

    /// The opcode and operands that declare the global `id`.
    pub fn declaration(&self, id: u32) -> (u16, &'a [u32]) {
        self.ids.get(id as usize).map_or((0, &[]), |(found, _)| (found.op, found.operands))
    }

    /// The names and decorations of `id` and its members.
    pub fn annotations(&self, id: u32) -> &[Instruction<'a>] {
        self.ids.get(id as usize).map_or(&[], |(_, annotations)| annotations)
    }

    pub fn name(&self, id: u32) -> String {
        self.annotations(id)
            .iter()
            .find(|found| found.op == op::NAME)
            .map(|found| string(&found.operands[1..]).0)
            .unwrap_or_default()
    }

    pub fn member_name(&self, id: u32, member: u32) -> String {
        let found = self
            .annotations(id)
            .iter()
            .find(|found| found.op == op::MEMBER_NAME && found.operands[1] == member);
        found.map(|found| string(&found.operands[2..]).0).unwrap_or_default()
    }

    /// Whether a variable is a constant buffer or push constants, which no thread can change.
    pub fn is_constant(&self, variable: &Variable) -> bool {
        let is_storage = || self.decoration(self.element(variable.ty).0, decoration::BUFFER_BLOCK).is_some();
        variable.class == class::PUSH_CONSTANT || variable.class == class::UNIFORM && !is_storage()
    }

    /// The first operand of a decoration on `id`, or 0 if it has none.
    pub fn decoration(&self, id: u32, decoration: u32) -> Option<u32> {
        let found = self
            .annotations(id)
            .iter()
            .find(|found| found.op == op::DECORATE && found.operands[1] == decoration)?;
        Some(found.operands.get(2).copied().unwrap_or(0))
    }

    /// The low word of a constant.
    pub fn constant(&self, id: u32) -> u32 {
        self.declaration(id).1.get(2).copied().unwrap_or(0)
    }

    /// The type inside any arrays, and how many of it there are: 0 if that is unbounded.
    pub fn element(&self, ty: u32) -> (u32, u32) {
        let (inner, len) = match self.declaration(ty) {
            (op::TYPE_ARRAY, &[_, inner, len]) => (inner, self.constant(len)),
            (op::TYPE_RUNTIME_ARRAY, &[_, inner]) => (inner, 0),
            _ => return (ty, 1),
        };
        let (element, count) = self.element(inner);
        (element, count.saturating_mul(len))
    }

    pub fn is_heap(&self, variable: u32) -> bool {
        self.name(variable).starts_with(shader_library::HEAP_VARIABLE_PREFIX)
    }
}

/// Decodes the string that starts `words`, and gives the words after it.
pub(crate) fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: &[u8] = bytemuck::cast_slice(words);
    let text = std::ffi::CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    (text.to_string_lossy().into_owned(), words.get(text.count_bytes() / 4 + 1..).unwrap_or_default())
}

pub(crate) fn encode(op: u16, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | u32::from(op)], operands].concat()
}

fn instructions(words: &[u32], mut position: usize) -> impl Iterator<Item = Instruction<'_>> {
    std::iter::from_fn(move || {
        let first = *words.get(position)?;
        let end = position + (first >> 16) as usize;
        let instruction = Instruction { position, op: first as u16, operands: words.get(position + 1..end)? };
        position = end;
        Some(instruction)
    })
}

/// Changes to a module, applied all at once.
pub(crate) struct Edits {
    id_bound: u32,
    capabilities: Vec<u32>,
    pub names: Vec<u32>,
    pub decorations: Vec<u32>,
    pub globals: Vec<u32>,
    /// The words that stand in for the instruction at each position.
    replacements: BTreeMap<usize, Vec<u32>>,
}

impl Edits {
    pub fn new(module: &Module) -> Self {
        let (names, decorations, globals) = Default::default();
        Self {
            id_bound: module.id_bound(),
            capabilities: Vec::new(),
            names,
            decorations,
            globals,
            replacements: BTreeMap::new(),
        }
    }

    pub fn new_id(&mut self) -> u32 {
        self.id_bound += 1;
        self.id_bound - 1
    }

    pub fn add_capability(&mut self, capability: u32) {
        sorted::insert_once(&mut self.capabilities, capability);
    }

    pub fn replace(&mut self, instruction: Instruction, words: Vec<u32>) {
        self.replacements.insert(instruction.position, words);
    }

    /// The edited module, or `None` if nothing changed.
    pub fn apply(mut self, module: &Module) -> Option<Vec<u32>> {
        for declared in module.preamble.iter().take_while(|instruction| instruction.op == op::CAPABILITY) {
            self.capabilities.retain(|capability| *capability != declared.operands[0]);
        }
        if self.capabilities.is_empty() && self.decorations.is_empty() && self.replacements.is_empty() {
            return None;
        }
        let first = |op| {
            module.preamble.iter().find(|found| found.op == op).map_or(HEADER_WORDS, |found| found.position)
        };
        let mut capabilities = Vec::new();
        for capability in self.capabilities {
            capabilities.append(&mut encode(op::CAPABILITY, &[capability]));
        }
        // A position, how many words are removed there, and what is put in their place.
        let mut splices = Vec::new();
        for (at, words) in self.replacements {
            splices.push((at, (module.words[at] >> 16) as usize, words));
        }
        for (at, words) in [
            (HEADER_WORDS, capabilities),
            (first(op::NAME), self.names),
            (first(op::DECORATE), self.decorations),
            (module.code_start, self.globals),
        ] {
            sorted::insert_by_key(&mut splices, (at, 0, words), |(at, removed, _)| (*at, *removed));
        }

        let (mut words, mut copied) = (Vec::with_capacity(module.words.len() + 64), 0);
        for (at, removed, new_words) in splices {
            words.extend_from_slice(&module.words[copied..at]);
            words.extend_from_slice(&new_words);
            copied = at + removed;
        }
        words.extend_from_slice(&module.words[copied..]);
        words[3] = self.id_bound;
        Some(words)
    }
}
