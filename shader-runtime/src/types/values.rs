//! Small value types that shaders need and Rust lacks.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::{fmt, marker::PhantomData};

use bytemuck::{Pod, Zeroable};
use shader_layout::fingerprint::Wrapper;
use shader_layout::{Packing, Run, Shape};

use super::marked_integer;
use crate::material::{Assets, Value};
use crate::{Field, InvalidEnum, PackError, ShaderType};

/// A `bool` of four bytes, for in-place structs. Anything but zero is true. In HLSL it is a `uint`.
#[derive(Clone, Copy, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "bool", into = "bool")
)]
#[repr(transparent)]
pub struct Bool32(u32);

/// The address of one or more `T` in a buffer. In HLSL it is a `uint64_t`, for `LoadTAt` and `StoreTAt`.
#[repr(transparent)]
pub struct DeviceAddress<T>(u64, PhantomData<fn() -> T>);

/// An affine transform in 48 bytes, as ray-tracing instances store it. In HLSL it is a `float3x4`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(transparent)]
pub struct Transform3x4 {
    pub rows: [[f32; 4]; 3],
}

/// The padding that `#[shader_struct]` adds. It never affects equality, order or hashing.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Pad<const BYTES: usize>([u8; BYTES]);

macro_rules! normalised {
    ($($(#[$doc:meta])* $name:ident($integer:ty) from $lowest:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[repr(transparent)]
        pub struct $name(pub $integer);

        impl From<f32> for $name {
            fn from(value: f32) -> Self {
                Self((value.clamp($lowest, 1.0) * f32::from(<$integer>::MAX)).round() as $integer)
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                (f32::from(value.0) / f32::from(<$integer>::MAX)).max($lowest)
            }
        }

        // SAFETY: it is a transparent wrapper of an integer.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}
    )*};
}

normalised! {
    /// 0 to 1 in a byte, which HLSL reads as a `float`. `[Unorm8; 4]` is an 8-bit colour.
    Unorm8(u8) from 0.0;
    /// 0 to 1 in two bytes, which HLSL reads as a `float`.
    Unorm16(u16) from 0.0;
    /// -1 to 1 in a byte, which HLSL reads as a `float`.
    Snorm8(i8) from -1.0;
    /// -1 to 1 in two bytes, which HLSL reads as a `float`.
    Snorm16(i16) from -1.0;
}

impl Bool32 {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub const fn new(value: bool) -> Self {
        Self(value as u32)
    }

    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool32 {
    fn from(value: bool) -> Self {
        Self::new(value)
    }
}

impl From<Bool32> for bool {
    fn from(value: Bool32) -> Self {
        value.get()
    }
}

impl PartialEq for Bool32 {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Bool32 {}

impl Hash for Bool32 {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get().hash(state);
    }
}

impl fmt::Debug for Bool32 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

// SAFETY: it is a transparent wrapper of a `u32`, and any value of that is allowed.
unsafe impl Zeroable for Bool32 {}
// SAFETY: as above.
unsafe impl Pod for Bool32 {}
// SAFETY: as above.
unsafe impl ShaderType for Bool32 {
    const SHAPE: Shape = Shape::wrapper(Wrapper::Bool32, 0);
}

impl Field for Bool32 {
    const PACKING: Packing = Packing::boolean(Wrapper::Bool32);
    const IDENTITY: u64 = Self::SHAPE.fingerprint;

    #[inline]
    fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
        self.get().save(assets)
    }

    #[inline]
    fn load(&mut self, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
        let mut value = false;
        value.load(saved, assets).map(|()| *self = Self::new(value))
    }

    #[inline]
    fn initial() -> Self {
        Self::FALSE
    }

    #[inline(always)]
    fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
        self.get().write(words, run, first)
    }

    #[inline(always)]
    fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
        bool::read(words, run, first).map(Self::new)
    }
}

impl<T> DeviceAddress<T> {
    pub const NULL: Self = Self::new(0);

    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub const fn get(self) -> u64 {
        self.0
    }
}

marked_integer!(DeviceAddress<T: Field>, u64, shape: Shape::wrapper(Wrapper::Address, T::IDENTITY), packing: Packing::in_place(&Self::SHAPE), {
    fn save(&self, _: &dyn Assets) -> Result<Value, String> {
        if self.0 == 0 { Ok(Value::number(0)) } else { Err("a device address means nothing in another run".into()) }
    }

    fn load(&mut self, saved: &Value, _: &mut dyn Assets) -> Result<(), String> {
        saved.to_number().map(|address| self.0 = address)
    }

    fn initial() -> Self {
        Self::NULL
    }
});

impl<T> fmt::Debug for DeviceAddress<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceAddress({:#x})", self.0)
    }
}

impl Transform3x4 {
    pub const IDENTITY: Self =
        Self { rows: [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]] };
}

impl Default for Transform3x4 {
    fn default() -> Self {
        Self::IDENTITY
    }
}

// SAFETY: it is a transparent wrapper of an array of floats.
unsafe impl Zeroable for Transform3x4 {}
// SAFETY: as above.
unsafe impl Pod for Transform3x4 {}
crate::__same_as!(Transform3x4, [[f32; 4]; 3], Self::default());

impl<const BYTES: usize> Pad<BYTES> {
    pub const ZERO: Self = Self([0; BYTES]);
}

impl<const BYTES: usize> Default for Pad<BYTES> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const BYTES: usize> PartialEq for Pad<BYTES> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<const BYTES: usize> Eq for Pad<BYTES> {}

impl<const BYTES: usize> PartialOrd for Pad<BYTES> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const BYTES: usize> Ord for Pad<BYTES> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<const BYTES: usize> Hash for Pad<BYTES> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
