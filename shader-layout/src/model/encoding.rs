//! How the model is saved between builds.

use shader_wire::wire;

use super::{Constant, Enum, Field, Kind, Matrix, Model, Struct, Type, Variant};
use crate::{HandleKind, Lanes, Packing, Position, Run, Shape};

wire!(
    enum HandleKind {
        Texture2D,
        Texture2DArray,
        Texture3D,
        TextureCube,
        TextureCubeArray,
        RwTexture2D,
        RwTexture2DArray,
        RwTexture3D,
        Sampler,
        ComparisonSampler,
        RawBuffer,
        RwRawBuffer,
        StructuredBuffer,
        RwStructuredBuffer,
        AppendBuffer,
        AccelerationStructure,
    }
);
wire!(struct Model { structs, enums, constants });
wire!(
    enum Kind {
        Portable,
        Tight,
        Table,
        Material,
    }
);
wire!(struct Struct { name, rust_name, kind, docs, hlsl, fields, shape, packing, depth });
wire!(struct Field { name, rust_name, docs, ty, semantic, is_padding, offset, run });
wire!(struct Enum { name, docs, variants, fingerprint });
wire!(struct Variant { name, docs, value });
wire!(struct Constant { name, docs, ty, scalars, fingerprint });
wire!(
    enum Type {
        Scalar(scalar),
        Bool,
        Bool32,
        BareEnum(name),
        Enum(name),
        Flags(name),
        Address(target),
        Material(name),
        Handle(kind, element),
        Vector(element, width),
        Simd(width),
        Matrix(matrix),
        Array(element, len),
        Struct(name),
    }
);
wire!(struct Matrix { scalar, vectors, width, is_simd, is_row_major });
wire!(struct Packing { words, bits, count, max_bits, fingerprint });
wire!(struct Position { word, bit });
wire!(struct Run { packing, position });
wire!(struct Shape { size, span, align, tight_align, padding_words, fingerprint, lanes });
wire!(struct Lanes { scalar, width, vectors, is_scalar });
