//! The HLSL members that hold a struct's bytes.
//!
//! A field is its own member where HLSL stores its type alike in every use. The rest sit in plain rows or
//! words behind accessors: small array elements (a constant buffer gives each a row), matrices other than
//! `float4x4` (their strides differ), and 8- and 16-bit numbers (they need optional device features).

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::{Field, Kind, Model, Struct, Type};
use crate::{ROW_BYTES, Scalar};

/// One member of a generated struct. Together they cover every byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub size: usize,
    /// Made of 32- and 64-bit numbers, vectors, `float4x4`, arrays and structs.
    pub ty: Type,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    /// The field of this index, as it is.
    Direct(usize),
    /// Numbers that accessors decode.
    Encoded,
    Padding,
}

impl Struct {
    /// Its members in HLSL, by offset.
    pub fn members(&self, model: &Model) -> Vec<Member> {
        if self.kind.is_packed() {
            let words = 0..self.shape.size / 4;
            return words.map(|index| word(format!("word{index}"), index * 4, MemberKind::Encoded)).collect();
        }
        let mut members = Members { owner: self, list: Vec::new(), pad_count: 0 };
        for (index, field) in self.fields.iter().enumerate().filter(|(_, field)| !field.is_padding) {
            members.add(index, field, model);
        }
        members.pad_to(self.shape.size);
        members.list
    }
}

struct Members<'a> {
    owner: &'a Struct,
    list: Vec<Member>,
    pad_count: usize,
}

impl Members<'_> {
    fn add(&mut self, index: usize, field: &Field, model: &Model) {
        let (shape, offset) = (field.ty.shape(model), field.offset);
        let is_tight = self.owner.kind == Kind::Tight;
        let (leaf, dimensions) = field.ty.leaf();
        self.pad_to(offset / 4 * 4);

        let is_direct = match leaf {
            Type::Struct(_) => true,
            // SPIR-V reads matrix arrays of two dimensions transposed.
            Type::Matrix(matrix) => matrix.is_float4x4() && dimensions.len() <= 1,
            _ if leaf.vector().is_some_and(|(scalar, _)| scalar.bytes < 4) => false,
            _ if dimensions.is_empty() => true,
            Type::Simd(3) => false,
            _ => is_tight || leaf.shape(model).size.is_multiple_of(ROW_BYTES),
        };
        // Two to four handles are aligned as a vector, so they have to be stored as one.
        let handle_lanes = shape.lanes.filter(|lanes| matches!(leaf, Type::Handle(..)) && lanes.vectors == 1);
        let name = match leaf {
            Type::Handle(..) => format!("{}_index", field.name),
            _ if is_direct => field.name.clone(),
            _ => self.private_name(format!("_{}", field.name.trim_matches('_'))),
        };
        let mut push = |ty, size, kind| self.list.push(Member { name: name.clone(), offset, size, ty, kind });

        if let Some(lanes) = handle_lanes {
            return push(numbers(Scalar::U32, lanes.width), shape.size, MemberKind::Encoded);
        }
        if is_direct && !matches!(leaf, Type::Handle(..)) {
            let size = if field.ty == Type::Simd(3) { 12 } else { shape.size };
            return push(field.ty.clone(), size, MemberKind::Direct(index));
        }
        let scalar = shape.lanes.map_or(Scalar::U32, |lanes| lanes.scalar);
        let unit = if scalar.bytes < 4 { Scalar::U32 } else { scalar };
        let is_indexed = !dimensions.is_empty() || matches!(leaf, Type::Matrix(_));
        if is_indexed && !is_tight {
            // Rows of `double4` can crash the DXIL compiler, so a row is always 16 bytes.
            let row = numbers(unit, ROW_BYTES / unit.size());
            push(Type::Array(Box::new(row), shape.span / ROW_BYTES), shape.span, MemberKind::Encoded);
        } else if scalar.bytes >= 4 {
            let ty = Type::Array(Box::new(Type::Scalar(unit)), shape.size / unit.size());
            push(ty, shape.size, MemberKind::Encoded);
        } else {
            self.cover_small(offset, (offset + shape.size).next_multiple_of(4), is_indexed);
        }
    }

    /// Covers the bytes of 8- or 16-bit numbers with words, which neighbours may share.
    fn cover_small(&mut self, start: usize, end: usize, is_indexed: bool) {
        if is_indexed {
            let shared = self.list.pop_if(|last| last.offset + last.size > start);
            let offset = shared.map_or(start / 4 * 4, |shared| shared.offset);
            let ty = Type::Array(Box::new(Type::Scalar(Scalar::U32)), (end - offset) / 4);
            let name = self.private_name(format!("_words{}", offset / 4));
            self.list.push(Member { name, offset, size: end - offset, ty, kind: MemberKind::Encoded });
        }
        while self.end() < end {
            let name = self.private_name(format!("_word{}", self.end() / 4));
            self.list.push(word(name, self.end(), MemberKind::Encoded));
        }
    }

    /// Pads with single words, since an array of them would take a row each in a constant buffer.
    fn pad_to(&mut self, offset: usize) {
        while self.end() < offset {
            let name = self.private_name(format!("_pad{}", self.pad_count));
            self.pad_count += 1;
            self.list.push(word(name, self.end(), MemberKind::Padding));
        }
    }

    fn end(&self) -> usize {
        self.list.last().map_or(0, |last| last.offset + last.size)
    }

    fn private_name(&self, mut name: String) -> String {
        let is_field =
            |name: &str| self.owner.fields.iter().any(|field| !field.is_padding && field.name == name);
        while is_field(&name) || self.list.iter().any(|member| member.name == name) {
            name.push('_');
        }
        name
    }
}

fn word(name: String, offset: usize, kind: MemberKind) -> Member {
    Member { name, offset, size: 4, ty: Type::Scalar(Scalar::U32), kind }
}

fn numbers(scalar: Scalar, width: usize) -> Type {
    if width == 1 { Type::Scalar(scalar) } else { Type::array(Type::Scalar(scalar), width) }
}
