//! The field types.

mod enums;
#[cfg(feature = "glam")]
mod glam;
mod handles;
mod primitives;
mod values;

pub use enums::{Enum, Flags, InvalidEnum, IsEnum, ShaderEnum};
pub use handles::*;
pub use values::{Bool32, DeviceAddress, Pad, Snorm8, Snorm16, Transform3x4, Unorm8, Unorm16};

/// Everything that an integer with a marker type needs. `derive` would ask the same of the marker.
macro_rules! marked_integer {
    ($name:ident $(<$marker:ident: $bound:path>)?, $raw:ty, shape: $shape:expr, packing: $packing:expr, { $($methods:item)* }) => {
        impl$(<$marker>)? Clone for $name$(<$marker>)? {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl$(<$marker>)? Copy for $name$(<$marker>)? {}

        impl$(<$marker>)? PartialEq for $name$(<$marker>)? {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl$(<$marker>)? Eq for $name$(<$marker>)? {}

        impl$(<$marker>)? std::hash::Hash for $name$(<$marker>)? {
            fn hash<Hasher: std::hash::Hasher>(&self, state: &mut Hasher) {
                self.0.hash(state);
            }
        }

        impl$(<$marker: $bound>)? Default for $name$(<$marker>)? {
            fn default() -> Self {
                crate::Field::initial()
            }
        }

        // SAFETY: it is a transparent wrapper of integers, and any value of them is allowed.
        unsafe impl$(<$marker>)? bytemuck::Zeroable for $name$(<$marker>)? {}
        // SAFETY: as above.
        unsafe impl$(<$marker: 'static>)? bytemuck::Pod for $name$(<$marker>)? {}

        // SAFETY: as above, and the shape is that of those integers.
        unsafe impl$(<$marker: $bound>)? crate::ShaderType for $name$(<$marker>)? {
            const SHAPE: shader_layout::Shape = $shape;
        }

        impl$(<$marker: $bound>)? crate::Field for $name$(<$marker>)? {
            const PACKING: shader_layout::Packing = $packing;
            const IDENTITY: u64 = <Self as crate::ShaderType>::SHAPE.fingerprint;

            #[inline(always)]
            fn write(&self, words: &mut [u32], run: &shader_layout::Run, first: usize) -> Result<(), crate::PackError> {
                self.0.write(words, run, first)
            }

            #[inline(always)]
            fn read(words: &[u32], run: &shader_layout::Run, first: usize) -> Result<Self, crate::InvalidEnum> {
                <$raw>::read(words, run, first).map(bytemuck::cast)
            }

            $($methods)*
        }

        #[cfg(feature = "serde")]
        impl$(<$marker>)? serde::Serialize for $name$(<$marker>)? {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.serialize(serializer)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de $(, $marker: 'static)?> serde::Deserialize<'de> for $name$(<$marker>)? {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$raw>::deserialize(deserializer).map(bytemuck::cast)
            }
        }
    };
}
pub(crate) use marked_integer;
