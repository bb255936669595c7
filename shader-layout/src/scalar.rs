//! Single numbers.

use core::fmt;

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ScalarKind {
    Uint,
    Sint,
    Float,
    /// An unsigned integer that stands for 0 to 1.
    Unorm,
    /// A signed integer that stands for -1 to 1.
    Snorm,
}

/// A number of 1, 2, 4 or 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scalar {
    pub kind: ScalarKind,
    pub bytes: u8,
}

impl Scalar {
    pub const U32: Self = Self::new(ScalarKind::Uint, 4);
    pub const I32: Self = Self::new(ScalarKind::Sint, 4);
    pub const F32: Self = Self::new(ScalarKind::Float, 4);
    pub const U64: Self = Self::new(ScalarKind::Uint, 8);
    pub const F64: Self = Self::new(ScalarKind::Float, 8);

    pub const fn new(kind: ScalarKind, bytes: u8) -> Self {
        Self { kind, bytes }
    }

    pub const fn size(self) -> usize {
        self.bytes as usize
    }

    pub const fn fingerprint(self) -> u64 {
        0x100 + self.kind as u64 * 16 + self.bytes as u64
    }

    /// The scalar that a shader computes with: 8- and 16-bit numbers widen to 32 bits.
    pub const fn widened(self) -> Self {
        match self.kind {
            ScalarKind::Unorm | ScalarKind::Snorm => Self::F32,
            kind if self.bytes < 4 => Self::new(kind, 4),
            _ => self,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.kind {
            ScalarKind::Uint => "u",
            ScalarKind::Sint => "i",
            ScalarKind::Float => "f",
            ScalarKind::Unorm => "Unorm",
            ScalarKind::Snorm => "Snorm",
        };
        write!(f, "{prefix}{}", self.size() * 8)
    }
}

// These are part of the package format.
#[cfg(feature = "wire")]
shader_wire::wire! { enum ScalarKind { Uint, Sint, Float, Unorm, Snorm } }
#[cfg(feature = "wire")]
shader_wire::wire! { struct Scalar { kind, bytes } }
