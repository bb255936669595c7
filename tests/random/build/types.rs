//! A description of declarations that is independent of the layout engine's.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Portable,
    Tight,
    Table,
}

/// The last struct is the root, and each may hold those before it.
pub struct Case {
    pub structs: Vec<Struct>,
}

pub struct Struct {
    pub name: String,
    pub kind: Kind,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub leaf: Leaf,
    pub dimensions: Vec<usize>,
    pub bits: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Leaf {
    /// A plain array of that many, or with a width of 1, the scalar itself.
    Plain(Scalar, usize),
    /// One of glam's vectors.
    Vector(&'static str, Scalar, usize),
    /// A matrix type, with its columns and rows.
    Matrix(&'static str, Scalar, usize, usize),
    Handle(&'static str),
    Struct(usize),
}

/// A Rust type that is one number.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub rust: &'static str,
    pub class: Class,
    pub bits: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
    Unorm,
    Snorm,
    Truth,
    /// A variant of `Mode`, whose values are 0, 1 and 5.
    Mode,
}

impl Case {
    pub fn root(&self) -> &Struct {
        &self.structs[self.structs.len() - 1]
    }

    pub fn scalar_count(&self, leaf: Leaf) -> usize {
        match leaf {
            Leaf::Plain(_, width) | Leaf::Vector(_, _, width) => width,
            Leaf::Matrix(_, _, columns, rows) => columns * rows,
            Leaf::Handle(_) => 1,
            Leaf::Struct(index) => {
                let fields = self.structs[index].fields.iter();
                fields
                    .map(|field| self.scalar_count(field.leaf) * field.dimensions.iter().product::<usize>())
                    .sum()
            }
        }
    }
}

impl Scalar {
    pub const fn new(rust: &'static str, class: Class, bits: u32) -> Self {
        Self { rust, class, bits }
    }
}
