//! Gives every buffer a type that a language without offsets or row-major matrices can spell, with the same bytes.
//!
//! HLSL's default matrices are `RowMajor` in SPIR-V. naga transposes those on some loads only, never on a store, and
//! refuses the ones that aren't square, so each becomes its column-major transpose. A gap left by `packoffset` or
//! `vk::offset` gets padding members. Values keep their types. The result repeats types, which naga accepts and
//! Vulkan would not.

use std::{collections::HashMap, ops::Range};

use shader_package::{BlockMember, Layout};

use super::module::{Edits, Module, decoration, encode, op};
use super::reflect::struct_layout;

const COLUMN_MAJOR: u32 = 5;
const COMPOSITE_CONSTRUCT: u16 = 80;
const TRANSPOSE: u16 = 84;

/// A place in a buffer whose type is respelled.
#[derive(Clone)]
struct Place {
    variable: u32,
    class: u32,
    indices: Vec<u32>,
    /// As the shader sees it.
    ty: u32,
    is_row_major: bool,
}

struct Rewriter<'a> {
    module: &'a Module<'a>,
    edits: &'a mut Edits,
    stored_types: HashMap<(u32, bool), u32>,
    /// By struct, where each member is among the stored ones.
    stored_members: HashMap<u32, Vec<u32>>,
    uint: u32,
    code: Vec<u32>,
}

pub(super) fn respell(module: &Module, edits: &mut Edits) {
    let mut rewriter = Rewriter {
        module,
        edits,
        stored_types: HashMap::new(),
        stored_members: HashMap::new(),
        uint: 0,
        code: Vec::new(),
    };
    rewriter.uint = rewriter.declare(op::TYPE_INT, &[32, 0]);
    let mut places = HashMap::new();
    for declared in module.preamble.iter().filter(|found| found.op == op::VARIABLE) {
        let &[pointer, variable, class, ..] = declared.operands else { continue };
        let ty = module.declaration(pointer).1[2];
        let stored = rewriter.stored(ty, false);
        if stored != ty {
            let pointer = rewriter.declare(op::TYPE_POINTER, &[class, stored]);
            rewriter.edits.replace(*declared, Vec::new());
            rewriter.edits.globals.extend(encode(op::VARIABLE, &[pointer, variable, class]));
            places.insert(variable, Place { variable, class, indices: Vec::new(), ty, is_row_major: false });
        }
    }
    for instruction in module.code() {
        match (instruction.op, instruction.operands) {
            (op::ACCESS_CHAIN, [_, id, base, indices @ ..]) if places.contains_key(base) => {
                let place = indices.iter().fold(places[base].clone(), |at, index| rewriter.step(at, *index));
                // Atomics take the pointer itself, and are never on a matrix.
                if !place.is_row_major {
                    rewriter.point(&place, *id);
                }
                if place.is_row_major || rewriter.stored(place.ty, false) != place.ty {
                    places.insert(*id, place);
                }
            }
            (op::LOAD, [ty, id, pointer, ..]) if places.contains_key(pointer) => {
                let value = rewriter.load(&places[pointer]);
                rewriter.code.extend(encode(op::COPY_OBJECT, &[*ty, *id, value]));
            }
            (op::STORE, [pointer, value, ..]) if places.contains_key(pointer) => {
                rewriter.store(&places[pointer], *value)
            }
            _ => continue,
        }
        rewriter.edits.replace(instruction, std::mem::take(&mut rewriter.code));
    }
}

impl Rewriter<'_> {
    fn declare(&mut self, op: u16, operands: &[u32]) -> u32 {
        let id = self.edits.new_id();
        self.edits.globals.extend(encode(op, &[&[id], operands].concat()));
        id
    }

    fn emit(&mut self, op: u16, ty: u32, operands: &[u32]) -> u32 {
        let id = self.edits.new_id();
        self.code.extend(encode(op, &[&[ty, id], operands].concat()));
        id
    }

    fn is_row_major(&self, ty: u32, member: u32) -> bool {
        let mut annotations = self.module.annotations(ty).iter();
        annotations.any(|found| {
            found.op == op::MEMBER_DECORATE && found.operands[1..] == [member, decoration::ROW_MAJOR]
        })
    }

    /// The type that holds `ty` in a buffer.
    fn stored(&mut self, ty: u32, is_row_major: bool) -> u32 {
        if let Some(known) = self.stored_types.get(&(ty, is_row_major)) {
            return *known;
        }
        let (opcode, operands) = self.module.declaration(ty);
        let mut pads = Vec::new();
        let parts: Vec<u32> = match (opcode, operands) {
            (op::TYPE_MATRIX, &[_, column, columns]) if is_row_major => {
                let vector = self.module.declaration(column).1;
                vec![self.declare(op::TYPE_VECTOR, &[vector[1], columns]), vector[2]]
            }
            (op::TYPE_ARRAY | op::TYPE_RUNTIME_ARRAY, [_, element, len @ ..]) => {
                [&[self.stored(*element, is_row_major)], len].concat()
            }
            (op::TYPE_STRUCT, [_, members @ ..]) => {
                let (mut parts, mut positions, gaps) = (Vec::new(), Vec::new(), self.gaps(ty));
                for (index, member) in (0..).zip(members) {
                    for offset in gaps.get(index as usize).cloned().unwrap_or_default().step_by(4) {
                        pads.push((parts.len() as u32, offset));
                        parts.push(self.uint);
                    }
                    positions.push(parts.len() as u32);
                    parts.push(self.stored(*member, self.is_row_major(ty, index)));
                }
                self.stored_members.insert(ty, positions);
                parts
            }
            _ => return ty,
        };
        let stored = if parts == operands[1..] { ty } else { self.declare(opcode, &parts) };
        for annotation in self.module.annotations(ty).iter().filter(|_| stored != ty) {
            let mut operands = [&[stored], &annotation.operands[1..]].concat();
            if annotation.op == op::MEMBER_DECORATE && operands[2] == decoration::ROW_MAJOR {
                operands[2] = COLUMN_MAJOR;
            }
            if matches!(annotation.op, op::MEMBER_NAME | op::MEMBER_DECORATE) {
                operands[1] = self.stored_members[&ty][operands[1] as usize];
            }
            let is_name = matches!(annotation.op, op::NAME | op::MEMBER_NAME);
            let section = if is_name { &mut self.edits.names } else { &mut self.edits.decorations };
            section.extend(encode(annotation.op, &operands));
            // The old type now only holds values, whose matrices no longer fit these offsets.
            if !is_name {
                self.edits.replace(*annotation, Vec::new());
            }
        }
        for (member, offset) in pads {
            self.edits
                .decorations
                .extend(encode(op::MEMBER_DECORATE, &[stored, member, decoration::OFFSET, offset]));
        }
        self.stored_types.insert((ty, is_row_major), stored);
        stored
    }

    /// The bytes before each member that its alignment doesn't explain.
    fn gaps(&self, ty: u32) -> Vec<Range<u32>> {
        let Some(Layout::Struct { members, .. }) = struct_layout(self.module, ty) else { return Vec::new() };
        let mut end = 0_u32;
        let gap = |member: &BlockMember| {
            let (extent, start) = (member.layout.extent(), end);
            let is_vector = matches!(member.layout, Layout::Vector { .. });
            let alignment = if is_vector { extent.next_power_of_two() } else { 16 };
            end = (member.offset + extent).next_multiple_of(if is_vector { 1 } else { 16 });
            if member.offset > start.next_multiple_of(alignment) {
                start.next_multiple_of(4)..member.offset
            } else {
                0..0
            }
        };
        members.iter().map(gap).collect()
    }

    fn constant(&mut self, value: u32) -> u32 {
        let id = self.edits.new_id();
        self.edits.globals.extend(encode(op::CONSTANT, &[self.uint, id, value]));
        id
    }

    fn step(&mut self, place: Place, index: u32) -> Place {
        self.part(place, index, self.module.constant(index))
    }

    /// `position` is the value of the id `index`, and matters only in a struct.
    fn part(&mut self, mut place: Place, index: u32, position: u32) -> Place {
        let (opcode, operands) = self.module.declaration(place.ty);
        let member = self.stored_members.get(&place.ty).map(|positions| positions[position as usize]);
        let index = member.map_or(index, |member| self.constant(member));
        let is_transposed_lane = opcode == op::TYPE_VECTOR && place.is_row_major;
        place.indices.insert(place.indices.len() - usize::from(is_transposed_lane), index);
        if opcode == op::TYPE_STRUCT {
            place.is_row_major = self.is_row_major(place.ty, position);
        }
        place.ty = operands[if opcode == op::TYPE_STRUCT { 1 + position as usize } else { 1 }];
        place
    }

    /// The places inside `place`, if it must be moved piece by piece.
    fn parts(&mut self, place: &Place) -> Option<Vec<Place>> {
        let is_changed = self.stored(place.ty, place.is_row_major) != place.ty;
        let count = match self.module.declaration(place.ty) {
            (op::TYPE_VECTOR, &[_, _, lanes]) if place.is_row_major => lanes,
            (op::TYPE_ARRAY, &[_, _, len]) if is_changed => self.module.constant(len),
            (op::TYPE_STRUCT, [_, members @ ..]) if is_changed => members.len() as u32,
            _ => return None,
        };
        let part = |position| {
            let index = self.constant(position);
            self.part(place.clone(), index, position)
        };
        Some((0..count).map(part).collect())
    }

    /// Makes `id` a pointer to `place`, and gives the type stored there.
    fn point(&mut self, place: &Place, id: u32) -> u32 {
        let stored = self.stored(place.ty, place.is_row_major);
        let pointer = self.declare(op::TYPE_POINTER, &[place.class, stored]);
        self.code
            .extend(encode(op::ACCESS_CHAIN, &[&[pointer, id, place.variable], &place.indices[..]].concat()));
        stored
    }

    fn load(&mut self, place: &Place) -> u32 {
        if let Some(parts) = self.parts(place) {
            let values: Vec<u32> = parts.iter().map(|part| self.load(part)).collect();
            return self.emit(COMPOSITE_CONSTRUCT, place.ty, &values);
        }
        let pointer = self.edits.new_id();
        let stored = self.point(place, pointer);
        let value = self.emit(op::LOAD, stored, &[pointer]);
        if stored == place.ty { value } else { self.emit(TRANSPOSE, place.ty, &[value]) }
    }

    fn store(&mut self, place: &Place, value: u32) {
        if let Some(parts) = self.parts(place) {
            for (position, part) in (0..).zip(&parts) {
                let piece = self.emit(op::COMPOSITE_EXTRACT, part.ty, &[value, position]);
                self.store(part, piece);
            }
            return;
        }
        let pointer = self.edits.new_id();
        let stored = self.point(place, pointer);
        let value = if stored == place.ty { value } else { self.emit(TRANSPOSE, stored, &[value]) };
        self.code.extend(encode(op::STORE, &[pointer, value]));
    }
}
