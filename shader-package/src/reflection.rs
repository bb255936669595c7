//! What a compiled shader takes and gives, in the terms of its target.

use shader_layout::Scalar;

/// The interface of one compiled entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Reflection {
    /// The entry point's name in the blob.
    pub entry_name: String,
    /// Threads in a group, for compute, task and mesh shaders.
    pub group_size: [u32; 3],
    pub bindings: Vec<Binding>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The Vulkan device features that it needs, spelled as the specification does.
    pub features: Vec<String>,
}

/// A resource, or the root constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Binding {
    /// Its name in HLSL.
    pub name: String,
    /// Its name in translated source, which is how OpenGL finds it. Empty for SPIR-V and DXIL.
    pub target_name: String,
    pub kind: BindingKind,
    pub role: BindingRole,
    /// The descriptor set, register space or bind group.
    pub set: u32,
    /// The binding number, register or Metal index.
    pub slot: u32,
    /// The length of an array, or 0 if it is unbounded.
    pub count: u32,
    /// The contents of a constant buffer, or one element of a structured buffer.
    pub block: Option<Block>,
    /// The sampler that a combined sampler was made with.
    pub sampler: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum BindingKind {
    ConstantBuffer,
    /// A structured or raw buffer that is only read.
    Buffer,
    RwBuffer,
    TexelBuffer,
    RwTexelBuffer,
    Texture,
    RwTexture,
    Sampler,
    CombinedSampler,
    InputAttachment,
    AccelerationStructure,
}

/// Who fills a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum BindingRole {
    /// The user, through a descriptor set or table.
    Ordinary,
    /// Push constants, or the uniform block that stands in for them.
    RootConstants,
    /// A root CBV, SRV or UAV.
    RootBuffer,
    /// The bindless heap.
    Heap,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Block {
    /// The bytes that the shader may read, or the stride of a structured buffer.
    pub size: u32,
    pub layout: Layout,
}

/// The bytes of a type, as the compiler laid them out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Layout {
    /// A scalar, or a vector of `width`.
    Vector {
        scalar: Scalar,
        width: u32,
    },
    /// `vectors` columns or rows, whichever are contiguous.
    Matrix {
        scalar: Scalar,
        width: u32,
        vectors: u32,
        stride: u32,
    },
    Array {
        element: Box<Layout>,
        len: u32,
        stride: u32,
    },
    Struct {
        name: String,
        members: Vec<BlockMember>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BlockMember {
    pub name: String,
    pub offset: u32,
    pub layout: Layout,
}

/// One location of a stage's input or output. System values are left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Varying {
    /// In upper case and without its index.
    pub semantic: String,
    pub semantic_index: u32,
    pub location: u32,
    pub scalar: Scalar,
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SpecializationConstant {
    pub name: String,
    pub id: u32,
    /// `None` for a `bool`.
    pub scalar: Option<Scalar>,
}

impl Reflection {
    /// Reverses [`PackageWriter::encode_reflection`](crate::PackageWriter::encode_reflection).
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        shader_wire::decode(bytes)
    }

    /// The root constants, if the shader reads any.
    pub fn root_constants(&self) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.role == BindingRole::RootConstants)
    }

    /// The binding called `name` in HLSL.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }
}

impl Binding {
    /// A single ordinary resource.
    pub fn new(name: impl Into<String>, kind: BindingKind, set: u32, slot: u32) -> Self {
        let (name, role) = (name.into(), BindingRole::Ordinary);
        Self { name, target_name: String::new(), kind, role, set, slot, count: 1, block: None, sampler: None }
    }
}

impl Layout {
    /// The offset just past its last scalar.
    pub fn extent(&self) -> u32 {
        match self {
            Self::Vector { scalar, width } => u32::from(scalar.bytes) * width,
            Self::Matrix { scalar, width, vectors, stride } => {
                vectors.saturating_sub(1) * stride + u32::from(scalar.bytes) * width
            }
            Self::Array { element, len, stride } => {
                len.saturating_sub(1).saturating_mul(*stride).saturating_add(element.extent())
            }
            Self::Struct { members, .. } => members
                .iter()
                .map(|member| member.offset.saturating_add(member.layout.extent()))
                .max()
                .unwrap_or(0),
        }
    }
}

impl Varying {
    /// Splits a semantic such as `TexCoord1` into `TEXCOORD` and 1.
    pub fn split_semantic(semantic: &str) -> (String, u32) {
        let name = semantic.trim_end_matches(|character: char| character.is_ascii_digit());
        (name.to_ascii_uppercase(), semantic[name.len()..].parse().unwrap_or(0))
    }
}
