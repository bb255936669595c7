//! How types are written in HLSL, and how small numbers are converted.

use shader_layout::model::{Matrix, Model, Type};
use shader_layout::{HandleKind, Scalar, ScalarKind};

pub(super) const LANES: [&str; 4] = ["x", "y", "z", "w"];

pub(super) fn scalar(scalar: Scalar) -> &'static str {
    let widened = scalar.widened();
    match (widened.kind, widened.bytes) {
        (ScalarKind::Uint, 4) => "uint",
        (ScalarKind::Uint, _) => "uint64_t",
        (ScalarKind::Sint, 4) => "int",
        (ScalarKind::Sint, _) => "int64_t",
        (_, 4) => "float",
        _ => "double",
    }
}

pub(super) fn vector(lane: &str, width: usize) -> String {
    if width == 1 { lane.into() } else { format!("{lane}{width}") }
}

/// The type that a shader computes with, for anything but an array.
pub(super) fn value(ty: &Type) -> String {
    match ty {
        Type::Struct(name) => name.clone(),
        Type::Matrix(matrix) => {
            let (rows, columns) = rows_and_columns(matrix);
            format!("{}{rows}x{columns}", scalar(matrix.scalar))
        }
        _ => {
            let (lane, width) = ty.vector().unwrap_or((Scalar::U32, 1));
            vector(if *ty.innermost() == Type::Bool { "bool" } else { scalar(lane) }, width)
        }
    }
}

/// `float3 name[2][4]`.
pub(super) fn declaration(ty: &Type, name: &str) -> String {
    let (leaf, dimensions) = ty.leaf();
    format!("{} {name}{}", value(leaf), brackets(&dimensions))
}

/// A member's declaration, with a matrix order that no compiler flag can change.
pub(super) fn stored_declaration(ty: &Type, name: &str) -> String {
    let order = if matches!(ty.leaf().0, Type::Matrix(_)) { "column_major " } else { "" };
    format!("{order}{}", declaration(ty, name))
}

pub(super) fn brackets(indices: &[impl ToString]) -> String {
    indices.iter().map(|index| format!("[{}]", index.to_string())).collect()
}

pub(super) fn rows_and_columns(matrix: &Matrix) -> (usize, usize) {
    if matrix.is_row_major { (matrix.vectors, matrix.width) } else { (matrix.width, matrix.vectors) }
}

/// Each scalar of a value in the order that its constructor takes them: how to select it, and its index in
/// memory when a matrix's stored vectors are `pitch` apart.
pub(super) fn components(ty: &Type, pitch: impl Fn(&Matrix) -> usize) -> Vec<(String, usize)> {
    let Type::Matrix(matrix) = ty else {
        let width = ty.vector().map_or(1, |(_, width)| width);
        return (0..width)
            .map(|lane| (if width == 1 { String::new() } else { format!(".{}", LANES[lane]) }, lane))
            .collect();
    };
    let (rows, columns) = rows_and_columns(matrix);
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let index = |(row, column)| {
        if matrix.is_row_major { row * pitch(matrix) + column } else { column * pitch(matrix) + row }
    };
    cells.map(|(row, column)| (format!("[{row}][{column}]"), index((row, column)))).collect()
}

/// `float3(a, b, c)`, or just the one argument.
pub(super) fn construct(ty: &str, arguments: Vec<String>) -> String {
    if let [only] = &arguments[..] { only.clone() } else { format!("{ty}({})", arguments.join(", ")) }
}

/// The value of a number held in `bits` bits of `word`.
pub(super) fn decode(kind: ScalarKind, word: &str, shift: &str, bits: u32) -> String {
    match kind {
        ScalarKind::Uint if bits == 32 => word.into(),
        ScalarKind::Sint if bits == 32 => format!("asint({word})"),
        ScalarKind::Float if bits == 32 => format!("asfloat({word})"),
        ScalarKind::Uint => format!("ShaderBits({word}, {shift}, {bits})"),
        ScalarKind::Sint => format!("ShaderSignedBits({word}, {shift}, {bits})"),
        ScalarKind::Float => format!("ShaderFromHalf({})", decode(ScalarKind::Uint, word, shift, bits)),
        ScalarKind::Unorm => {
            format!("ShaderFromUnorm({}, {bits})", decode(ScalarKind::Uint, word, shift, bits))
        }
        ScalarKind::Snorm => {
            format!("ShaderFromSnorm({}, {bits})", decode(ScalarKind::Sint, word, shift, bits))
        }
    }
}

/// A statement that stores `value` in `bits` bits of `word`.
pub(super) fn encode(kind: ScalarKind, word: &str, shift: &str, bits: u32, value: &str) -> String {
    let raw = match kind {
        ScalarKind::Uint if bits == 32 => return format!("{word} = {value};"),
        _ if bits == 32 => return format!("{word} = asuint({value});"),
        ScalarKind::Uint => format!("ShaderFit({value}, {bits})"),
        ScalarKind::Sint => format!("ShaderFitSigned({value}, {bits})"),
        ScalarKind::Float => format!("ShaderToHalf({value})"),
        ScalarKind::Unorm => format!("ShaderToUnorm({value}, {bits})"),
        ScalarKind::Snorm => format!("ShaderToSnorm({value}, {bits})"),
    };
    format!("{word} = ShaderWithBits({word}, {shift}, {bits}, {raw});")
}

/// A handle's resource.
pub(super) struct Resource {
    /// Such as `Texture2D<float4>`.
    pub ty: String,
    /// Such as `Texture2D_float4`: its name in `HEAP`.
    pub name: String,
    /// The macro calls that declare what it needs, each with the name that guards it.
    pub declarations: Vec<(String, String)>,
}

impl Resource {
    pub fn of(model: &Model, kind: HandleKind, element: Option<&Type>) -> Self {
        let argument = element.map(|element| match element {
            Type::Struct(name) => model.structs[name].storage_name(),
            _ => value(element),
        });
        let base = match kind {
            HandleKind::Sampler => "SamplerState".into(),
            HandleKind::ComparisonSampler => "SamplerComparisonState".into(),
            HandleKind::AccelerationStructure => "RaytracingAccelerationStructure".into(),
            _ => format!("{kind:?}").replace("Rw", "RW").replace("RawBuffer", "ByteAddressBuffer"),
        };
        let name = argument.as_ref().map_or_else(|| base.clone(), |argument| format!("{base}_{argument}"));
        if kind == HandleKind::AppendBuffer {
            let [items, counter] =
                [(HandleKind::RwStructuredBuffer, element), (HandleKind::RwRawBuffer, None)]
                    .map(|(kind, element)| Self::of(model, kind, element));
            let own =
                format!("DECLARE_APPEND_BUFFER({name}, {}, {})", items.name, argument.unwrap_or_default());
            return Self {
                ty: name.clone(),
                declarations: [items.declarations, counter.declarations, vec![(name.clone(), own)]].concat(),
                name,
            };
        }
        let ty = argument.map_or_else(|| base.clone(), |argument| format!("{base}<{argument}>"));
        let group = match kind {
            HandleKind::AccelerationStructure => "ACCELERATION_STRUCTURES",
            _ if kind.is_sampler() => "SAMPLERS",
            _ if kind.is_texture() && kind.is_writable() => "RW_TEXTURES",
            _ if kind.is_texture() => "TEXTURES",
            _ => "BUFFERS",
        };
        Self { declarations: vec![(name.clone(), format!("DECLARE_HEAP({name}, {ty}, {group})"))], ty, name }
    }
}

/// `uint i, uint j` for an array of that many dimensions, as a list of names.
pub(super) fn index_names(count: usize) -> Vec<String> {
    (0..count)
        .map(|index| ["i", "j", "k"].get(index).map_or_else(|| format!("i{index}"), |name| name.to_string()))
        .collect()
}

pub(super) fn parameters(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("uint {name}")).collect()
}
