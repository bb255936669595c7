//! The types that a field can have.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::Model;
use crate::fingerprint::{self, Wrapper};
use crate::{HandleKind, Packing, Scalar, Shape};

/// A field's type, with aliases and newtypes resolved. Names are keys of the [`Model`].
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    /// `bool`, which only tables hold.
    Bool,
    Bool32,
    /// A bare enum, which only tables hold.
    BareEnum(String),
    Enum(String),
    Flags(String),
    Address(Box<Type>),
    Material(String),
    Handle(HandleKind, Option<Box<Type>>),
    /// Two to four of a type that is one number.
    Vector(Box<Type>, usize),
    /// `Vec4` or `Quat`, or with 3 lanes, `Vec3A`.
    Simd(usize),
    Matrix(Matrix),
    Array(Box<Type>, usize),
    Struct(String),
}

/// A matrix, stored as `vectors` columns (or rows) of `width` scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub scalar: Scalar,
    pub vectors: usize,
    pub width: usize,
    /// Aligned to 16 in Rust, with any 3-wide column padded to 4.
    pub is_simd: bool,
    pub is_row_major: bool,
}

impl Matrix {
    /// The scalars from one stored vector to the next.
    pub fn pitch(&self) -> usize {
        if self.is_simd && self.width == 3 { 4 } else { self.width }
    }

    /// Whether this is the one matrix that HLSL stores alike in every use.
    pub fn is_float4x4(&self) -> bool {
        self.scalar == Scalar::F32 && self.vectors == 4 && self.width == 4
    }
}

impl Type {
    /// `[element; len]`.
    pub fn array(element: Self, len: usize) -> Self {
        let is_number = element.number().is_some() && !matches!(element, Self::Handle(..));
        if is_number && (2..=4).contains(&len) {
            Self::Vector(Box::new(element), len)
        } else {
            Self::Array(Box::new(element), len)
        }
    }

    /// `[element; len]` with a literal length, where `[[f32; 4]; 4]` is a matrix.
    pub fn literal_array(element: Self, len: usize) -> Self {
        match &element {
            Self::Vector(lane, 4) if len == 4 && **lane == Self::Scalar(Scalar::F32) => {
                Self::Matrix(Matrix {
                    scalar: Scalar::F32,
                    vectors: 4,
                    width: 4,
                    is_simd: false,
                    is_row_major: false,
                })
            }
            _ => Self::array(element, len),
        }
    }

    /// The scalar that stores it, if it is one number.
    pub fn number(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            Self::Address(_) => Some(Scalar::U64),
            Self::Bool
            | Self::Bool32
            | Self::BareEnum(_)
            | Self::Enum(_)
            | Self::Flags(_)
            | Self::Material(_) => Some(Scalar::U32),
            Self::Handle(kind, _) if kind.index_count() == 1 => Some(Scalar::U32),
            _ => None,
        }
    }

    /// The scalar and lane count of a number or a vector.
    pub fn vector(&self) -> Option<(Scalar, usize)> {
        match self {
            Self::Vector(lane, width) => Some((lane.number()?, *width)),
            Self::Simd(width) => Some((Scalar::F32, *width)),
            Self::Handle(kind, _) => Some((Scalar::U32, kind.index_count())),
            _ => Some((self.number()?, 1)),
        }
    }

    /// The innermost element, and the lengths around it from the outside in.
    pub fn leaf(&self) -> (&Self, Vec<usize>) {
        let (mut leaf, mut dimensions) = (self, Vec::new());
        while let Self::Array(element, len) = leaf {
            dimensions.push(*len);
            leaf = element;
        }
        (leaf, dimensions)
    }

    /// The innermost type, looking through vectors too.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array(element, _) | Self::Vector(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// Its shape in place. Names that `model` lacks leave the fingerprint, but not the layout, wrong.
    pub fn shape(&self, model: &Model) -> Shape {
        match self {
            Self::Scalar(scalar) => Shape::scalar(*scalar),
            Self::Bool => Shape::wrapper(Wrapper::Bool, 0),
            Self::Bool32 => Shape::wrapper(Wrapper::Bool32, 0),
            Self::BareEnum(name) | Self::Enum(name) => {
                Shape::wrapper(Wrapper::Enum, enum_fingerprint(model, name))
            }
            Self::Flags(name) => Shape::wrapper(Wrapper::Flags, enum_fingerprint(model, name)),
            Self::Address(target) => Shape::wrapper(Wrapper::Address, target.identity(model)),
            Self::Material(name) => Shape::wrapper(Wrapper::Material, fingerprint::of_name(name)),
            Self::Handle(kind, element) => Shape::handle(*kind, element_identity(model, element)),
            Self::Vector(element, len) | Self::Array(element, len) => element.shape(model).array(*len),
            Self::Simd(3) => Self::Simd(4).shape(model).without_last_lane(),
            Self::Simd(_) => Shape::scalar(Scalar::F32).array(4).simd(),
            Self::Matrix(matrix) => {
                let vector = Shape::scalar(matrix.scalar).array(matrix.pitch());
                let vector = if matrix.pitch() > matrix.width { vector.without_last_lane() } else { vector };
                let vectors = vector.array(matrix.vectors);
                if matrix.is_simd { vectors.simd() } else { vectors }
            }
            Self::Struct(name) => model.structs[name].shape,
        }
    }

    /// How a table packs it.
    pub fn packing(&self, model: &Model) -> Packing {
        match self {
            Self::Scalar(scalar) => Packing::scalar(*scalar),
            Self::Bool => Packing::boolean(Wrapper::Bool),
            Self::Bool32 => Packing::boolean(Wrapper::Bool32),
            Self::BareEnum(name) | Self::Enum(name) | Self::Flags(name) => {
                let values: Vec<u32> =
                    model.enums[name].variants.iter().map(|variant| variant.value).collect();
                Packing::enumeration(&values, self.shape(model).fingerprint)
            }
            Self::Address(_) | Self::Material(_) => Packing::in_place(&self.shape(model)),
            Self::Handle(kind, element) => Packing::handle(*kind, element_identity(model, element)),
            Self::Vector(element, len) | Self::Array(element, len) => element.packing(model).array(*len),
            Self::Simd(width) => Packing::scalar(Scalar::F32).array(*width),
            Self::Matrix(matrix) => Packing::scalar(matrix.scalar).array(matrix.width).array(matrix.vectors),
            Self::Struct(name) => model.structs[name].packing,
        }
    }

    /// What it adds to the fingerprint of a pointer or handle: for a struct only its name, or a struct that
    /// points to itself would have none.
    pub fn identity(&self, model: &Model) -> u64 {
        match self {
            Self::Struct(name) => fingerprint::of_name(name),
            Self::Vector(element, len) | Self::Array(element, len) => {
                fingerprint::of_array(element.identity(model), *len)
            }
            _ => self.shape(model).fingerprint,
        }
    }
}

fn enum_fingerprint(model: &Model, name: &str) -> u64 {
    model.enums.get(name).map_or(0, |found| found.fingerprint)
}

fn element_identity(model: &Model, element: &Option<Box<Type>>) -> u64 {
    element.as_ref().map_or(0, |element| element.identity(model))
}
