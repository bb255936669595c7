//! The kinds of bindless handle.

/// What a handle refers to. Each is named as its Rust type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum HandleKind {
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

impl HandleKind {
    pub const fn is_texture(self) -> bool {
        self as u8 <= Self::RwTexture3D as u8
    }

    pub const fn is_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::ComparisonSampler)
    }

    pub const fn is_structured(self) -> bool {
        matches!(self, Self::StructuredBuffer | Self::RwStructuredBuffer | Self::AppendBuffer)
    }

    pub const fn is_writable(self) -> bool {
        use HandleKind::*;
        matches!(
            self,
            RwTexture2D | RwTexture2DArray | RwTexture3D | RwRawBuffer | RwStructuredBuffer | AppendBuffer
        )
    }

    /// The bits that a table gives the handle by default. Vulkan guarantees only 4,000 samplers.
    pub const fn default_bits(self) -> u32 {
        if self.is_sampler() { 12 } else { 16 }
    }

    /// How many heap indices the handle holds. An append buffer has one for its counter.
    pub const fn index_count(self) -> usize {
        if matches!(self, Self::AppendBuffer) { 2 } else { 1 }
    }
}
