//! Flattens either side of a comparison into its scalars.

use std::fmt::Write;

use shader_layout::Scalar;
use shader_layout::model::{Model, Struct, Type};
use shader_package::Layout;

/// One number in a struct.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub offset: u32,
    pub scalar: Scalar,
    /// Its name says that it is padding, so the other side need not have it.
    pub is_optional: bool,
    /// It is a bool, an enum or a handle, which either kind of integer can hold.
    pub ignores_sign: bool,
}

/// One level of a struct: both sides are described this way, so that they are walked by the same code.
pub(super) enum Node<'a, T> {
    Numbers { scalar: Scalar, width: u32, ignores_sign: bool },
    Array { element: T, len: u32, stride: u32 },
    Struct(Vec<(std::borrow::Cow<'a, str>, u32, T)>),
}

pub(super) trait Tree<'a>: Sized {
    fn node(&self) -> Node<'a, Self>;

    /// Its scalars, in declaration order.
    fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        push_cells(self, 0, false, &mut cells);
        cells
    }

    /// The path, such as `lights[2].color`, of scalar number `index`.
    fn path(&self, mut index: usize) -> String {
        let (mut path, mut node) = (String::new(), self.node());
        loop {
            node = match node {
                Node::Numbers { .. } => return path.trim_start_matches('.').to_owned(),
                Node::Array { element, .. } => {
                    let each = element.cells().len();
                    let _ = write!(path, "[{}]", index / each);
                    index %= each;
                    element.node()
                }
                Node::Struct(members) => {
                    let mut holds_it = |member: &Self| {
                        index.checked_sub(member.cells().len()).map(|rest| index = rest).is_none()
                    };
                    let Some((name, _, member)) = members.into_iter().find(|(_, _, member)| holds_it(member))
                    else {
                        return path;
                    };
                    let _ = write!(path, ".{name}");
                    member.node()
                }
            };
        }
    }
}

/// A layout from reflection. A matrix is an array of its stored vectors.
#[derive(Clone, Copy)]
pub(super) enum Reflected<'a> {
    Layout(&'a Layout),
    Vector(Scalar, u32),
}

/// A Rust type: its fields, or with `is_storage`, the HLSL members generated for them.
#[derive(Clone)]
pub(super) struct Declared<'a> {
    pub model: &'a Model,
    pub ty: Type,
    pub is_storage: bool,
}

impl<'a> Tree<'a> for Reflected<'a> {
    fn node(&self) -> Node<'a, Self> {
        match *self {
            Self::Vector(scalar, width) | Self::Layout(&Layout::Vector { scalar, width }) => {
                Node::Numbers { scalar, width, ignores_sign: false }
            }
            Self::Layout(&Layout::Matrix { scalar, width, vectors, stride }) => {
                Node::Array { element: Self::Vector(scalar, width), len: vectors, stride }
            }
            Self::Layout(Layout::Array { element, len, stride }) => {
                Node::Array { element: Self::Layout(element), len: *len, stride: *stride }
            }
            Self::Layout(Layout::Struct { members, .. }) => Node::Struct(
                members
                    .iter()
                    .map(|member| (member.name.as_str().into(), member.offset, Self::Layout(&member.layout)))
                    .collect(),
            ),
        }
    }
}

impl<'a> Tree<'a> for Declared<'a> {
    fn node(&self) -> Node<'a, Self> {
        let of = |ty| Self { ty, ..*self };
        match &self.ty {
            Type::Struct(name) => {
                let declared: &'a Struct = &self.model.structs[name];
                Node::Struct(if self.is_storage || declared.kind.is_packed() {
                    let members = declared.members(self.model).into_iter();
                    members.map(|member| (member.name.into(), member.offset as u32, of(member.ty))).collect()
                } else {
                    let fields = declared.fields.iter().filter(|field| !field.is_padding);
                    fields
                        .map(|field| (field.name.as_str().into(), field.offset as u32, of(field.ty.clone())))
                        .collect()
                })
            }
            Type::Array(element, len) => Node::Array {
                element: of((**element).clone()),
                len: *len as u32,
                stride: element.shape(self.model).size as u32,
            },
            Type::Matrix(matrix) => {
                let element = of(Type::array(Type::Scalar(matrix.scalar), matrix.width));
                Node::Array {
                    element,
                    len: matrix.vectors as u32,
                    stride: (matrix.pitch() * matrix.scalar.size()) as u32,
                }
            }
            ty => {
                let (scalar, width) = ty.vector().unwrap_or((Scalar::U32, 0));
                Node::Numbers {
                    scalar,
                    width: width as u32,
                    ignores_sign: !matches!(ty.innermost(), Type::Scalar(_) | Type::Simd(_)),
                }
            }
        }
    }
}

/// Names such as `_unused`, `pad0`, `m_padding` and `reserved1`.
pub(super) fn is_padding_name(name: &str) -> bool {
    let plain = name.strip_prefix("m_").unwrap_or(name).to_ascii_lowercase();
    let word = plain.trim_end_matches(|character: char| character.is_ascii_digit() || character == '_');
    let word = word.trim_start_matches('_');
    word.starts_with("padding")
        || word.ends_with("_pad")
        || matches!(word, "pad" | "reserved" | "unused" | "dummy")
}

fn push_cells<'a, T: Tree<'a>>(tree: &T, offset: u32, is_optional: bool, cells: &mut Vec<Cell>) {
    match tree.node() {
        Node::Numbers { scalar, width, ignores_sign } => {
            cells.extend((0..width).map(|lane| Cell {
                offset: offset + lane * u32::from(scalar.bytes),
                scalar,
                is_optional,
                ignores_sign,
            }));
        }
        Node::Array { element, len, stride } => {
            let first = cells.len();
            push_cells(&element, offset, is_optional, cells);
            let each = cells.len() - first;
            for copy in 0..len.saturating_sub(1) as usize * each {
                cells.push(Cell {
                    offset: cells[first + copy].offset.saturating_add(stride),
                    ..cells[first + copy]
                });
            }
        }
        Node::Struct(members) => {
            for (name, at, member) in members {
                push_cells(&member, offset + at, is_optional || is_padding_name(&name), cells);
            }
        }
    }
}
