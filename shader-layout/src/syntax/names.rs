//! The one renaming rule: a name that HLSL reserves gets a trailing underscore.

use alloc::string::String;

/// The HLSL name of a field or variant called `name`.
pub fn escape_member(mut name: String) -> String {
    if is_keyword(&name) || is_numeric_type(&name) || is_object_type(&name) {
        name.push('_');
    }
    name
}

/// Whether a type or constant called `name` needs the underscore.
pub fn is_reserved_global(name: &str) -> bool {
    let is_predeclared = matches!(
        name,
        "BuiltInTriangleIntersectionAttributes"
            | "RayDesc"
            | "ResourceDescriptorHeap"
            | "SamplerDescriptorHeap"
            | "RootConstants"
            | "center"
            | "dx"
            | "globallycoherent"
            | "hlsl"
            | "indices"
            | "main"
            | "matrix"
            | "payload"
            | "precise"
            | "primitives"
            | "reordercoherent"
            | "sample"
            | "sampler"
            | "std"
            | "string"
            | "vector"
            | "vertices"
            | "vk"
    );
    let prefixes = ["RAY_FLAG_", "HIT_KIND_", "COMMITTED_", "CANDIDATE_", "RAYTRACING_PIPELINE_FLAG_"];
    is_predeclared
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
        || is_keyword(name)
        || is_numeric_type(name)
        || is_object_type(name)
}

fn is_keyword(name: &str) -> bool {
    // C keeps these two forms for the implementation, and DXC uses many of them.
    if let [b'_', b'_' | b'A'..=b'Z', ..] = name.as_bytes() {
        return true;
    }
    matches!(
        name,
        "Technique"
            | "asm"
            | "auto"
            | "break"
            | "case"
            | "catch"
            | "cbuffer"
            | "centroid"
            | "char"
            | "class"
            | "column_major"
            | "const"
            | "const_cast"
            | "continue"
            | "default"
            | "delete"
            | "discard"
            | "do"
            | "dynamic_cast"
            | "else"
            | "enum"
            | "explicit"
            | "export"
            | "extern"
            | "false"
            | "for"
            | "friend"
            | "goto"
            | "groupshared"
            | "if"
            | "in"
            | "inline"
            | "inout"
            | "interface"
            | "line"
            | "lineadj"
            | "linear"
            | "long"
            | "mutable"
            | "namespace"
            | "new"
            | "nointerpolation"
            | "noperspective"
            | "operator"
            | "out"
            | "packoffset"
            | "point"
            | "private"
            | "protected"
            | "public"
            | "register"
            | "reinterpret_cast"
            | "return"
            | "row_major"
            | "sampler_state"
            | "shared"
            | "short"
            | "signed"
            | "sizeof"
            | "snorm"
            | "static"
            | "static_cast"
            | "struct"
            | "switch"
            | "tbuffer"
            | "technique"
            | "technique10"
            | "technique11"
            | "template"
            | "this"
            | "throw"
            | "triangle"
            | "triangleadj"
            | "true"
            | "try"
            | "typedef"
            | "typeid"
            | "typename"
            | "uniform"
            | "union"
            | "unorm"
            | "unsigned"
            | "using"
            | "virtual"
            | "void"
            | "volatile"
            | "wchar_t"
            | "while"
    )
}

/// `float`, `uint3`, `half4x4` and so on. A field of such a name would hide the type from later members.
fn is_numeric_type(name: &str) -> bool {
    let base = match name.as_bytes() {
        [base @ .., b'1'..=b'4', b'x', b'1'..=b'4'] | [base @ .., b'1'..=b'4'] | base => base,
    };
    matches!(
        base,
        b"bool"
            | b"int"
            | b"uint"
            | b"dword"
            | b"half"
            | b"float"
            | b"double"
            | b"min10float"
            | b"min16float"
            | b"min12int"
            | b"min16int"
            | b"min16uint"
            | b"int16_t"
            | b"int32_t"
            | b"int64_t"
            | b"uint16_t"
            | b"uint32_t"
            | b"uint64_t"
            | b"float16_t"
            | b"float32_t"
            | b"float64_t"
            | b"int8_t4_packed"
            | b"uint8_t4_packed"
    )
}

fn is_object_type(name: &str) -> bool {
    if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
        return false;
    }
    let prefixes = ["RW", "RasterizerOrdered", "Append", "Consume", "Feedback"];
    let base = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    matches!(
        base.strip_suffix("Array").unwrap_or(base),
        "Texture1D" | "Texture2D" | "Texture2DMS" | "Texture3D" | "TextureCube"
    ) || matches!(base, "ByteAddressBuffer" | "StructuredBuffer")
        || matches!(
            name,
            "Buffer"
                | "RWBuffer"
                | "ConstantBuffer"
                | "TextureBuffer"
                | "InputPatch"
                | "OutputPatch"
                | "PointStream"
                | "LineStream"
                | "TriangleStream"
                | "RayQuery"
                | "SamplerState"
                | "SamplerComparisonState"
                | "RaytracingAccelerationStructure"
        )
}
