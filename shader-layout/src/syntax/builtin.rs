//! The types that are known by name. Generated Rust proves each guess.

use alloc::boxed::Box;

use crate::model::{Matrix, Type};
use crate::{HandleKind, Scalar, ScalarKind};

/// The built-in type that `name` is when it has no type argument.
pub fn builtin_type(name: &str) -> Option<Type> {
    let matrix = |scalar, vectors, width, is_simd| {
        Type::Matrix(Matrix { scalar, vectors, width, is_simd, is_row_major: name == "Transform3x4" })
    };
    Some(match name {
        "bool" => Type::Bool,
        "Bool32" => Type::Bool32,
        "Vec3A" => Type::Simd(3),
        "Vec4" | "Quat" => Type::Simd(4),
        "DQuat" => Type::array(Type::Scalar(Scalar::F64), 4),
        "Mat2" => matrix(Scalar::F32, 2, 2, true),
        "Mat3" => matrix(Scalar::F32, 3, 3, false),
        "Mat3A" => matrix(Scalar::F32, 3, 3, true),
        "Mat4" => matrix(Scalar::F32, 4, 4, true),
        "Affine3" => matrix(Scalar::F32, 4, 3, false),
        "Affine3A" => matrix(Scalar::F32, 4, 3, true),
        "Transform3x4" => matrix(Scalar::F32, 3, 4, false),
        "DMat2" => matrix(Scalar::F64, 2, 2, false),
        "DMat3" => matrix(Scalar::F64, 3, 3, false),
        "DMat4" => matrix(Scalar::F64, 4, 4, false),
        "DAffine2" => matrix(Scalar::F64, 3, 2, false),
        "DAffine3" => matrix(Scalar::F64, 4, 3, false),
        _ => return scalar(name).map(Type::Scalar).or_else(|| vector(name)).or_else(|| bare_handle(name)),
    })
}

pub(super) fn handle_kind(name: &str) -> Option<HandleKind> {
    use HandleKind::*;
    Some(match name {
        "Texture2D" => Texture2D,
        "Texture2DArray" => Texture2DArray,
        "Texture3D" => Texture3D,
        "TextureCube" => TextureCube,
        "TextureCubeArray" => TextureCubeArray,
        "RwTexture2D" => RwTexture2D,
        "RwTexture2DArray" => RwTexture2DArray,
        "RwTexture3D" => RwTexture3D,
        "Sampler" => Sampler,
        "ComparisonSampler" => ComparisonSampler,
        "RawBuffer" => RawBuffer,
        "RwRawBuffer" => RwRawBuffer,
        "StructuredBuffer" => StructuredBuffer,
        "RwStructuredBuffer" => RwStructuredBuffer,
        "AppendBuffer" => AppendBuffer,
        "AccelerationStructure" => AccelerationStructure,
        _ => return None,
    })
}

/// Why the well-known type `name` cannot be shared, and what can.
pub(super) fn refusal(name: &str) -> Option<&'static str> {
    Some(match name {
        "usize" => "has a size that depends on the CPU: use `u32` or `u64`",
        "isize" => "has a size that depends on the CPU: use `i32` or `i64`",
        "u128" | "i128" => "is wider than any HLSL number: use `[u64; 2]`",
        "char" => "is not valid for every bit pattern: use `u32`",
        "Vec" | "VecDeque" => {
            "keeps its elements elsewhere: use an array `[T; N]` or a `StructuredBuffer<T>`"
        }
        "String" | "str" => "is text, which HLSL doesn't have: use an enum or a `u32` index",
        "Box" | "Rc" | "Arc" => "points into CPU memory: store the value itself, or use `DeviceAddress<T>`",
        "Option" => "has no fixed layout: add a `Bool32` beside the value, or leave a handle unset",
        "BVec2" | "BVec3" | "BVec3A" | "BVec4" | "BVec4A" => "is not plain data: use `[Bool32; N]`",
        "Affine2" => "has padding that depends on glam's features: use `Mat3`, or a `Mat2` and a `Vec2`",
        "USizeVec2" | "USizeVec3" | "USizeVec4" | "ISizeVec2" | "ISizeVec3" | "ISizeVec4" => {
            "has a size that depends on the CPU: use a `UVec` or an `IVec`"
        }
        _ => return None,
    })
}

fn scalar(name: &str) -> Option<Scalar> {
    use ScalarKind::*;
    let (kind, bytes) = match name {
        "f32" => (Float, 4),
        "u32" => (Uint, 4),
        "i32" => (Sint, 4),
        "f16" => (Float, 2),
        "f64" => (Float, 8),
        "u8" => (Uint, 1),
        "u16" => (Uint, 2),
        "u64" => (Uint, 8),
        "i8" => (Sint, 1),
        "i16" => (Sint, 2),
        "i64" => (Sint, 8),
        "Unorm8" => (Unorm, 1),
        "Unorm16" => (Unorm, 2),
        "Snorm8" => (Snorm, 1),
        "Snorm16" => (Snorm, 2),
        _ => return None,
    };
    Some(Scalar::new(kind, bytes))
}

fn vector(name: &str) -> Option<Type> {
    let (prefix, width) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let lane = match prefix {
        "Vec" => "f32",
        "UVec" => "u32",
        "IVec" => "i32",
        "DVec" => "f64",
        "U8Vec" => "u8",
        "I8Vec" => "i8",
        "U16Vec" => "u16",
        "I16Vec" => "i16",
        "U64Vec" => "u64",
        "I64Vec" => "i64",
        _ => return None,
    };
    let width = width.parse().ok().filter(|width| (2..=4).contains(width))?;
    Some(Type::array(Type::Scalar(scalar(lane)?), width))
}

fn bare_handle(name: &str) -> Option<Type> {
    let kind = handle_kind(name).filter(|kind| !kind.is_structured())?;
    let texel = kind.is_texture().then(|| Box::new(Type::array(Type::Scalar(Scalar::F32), 4)));
    Some(Type::Handle(kind, texel))
}
