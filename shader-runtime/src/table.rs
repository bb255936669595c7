//! Tables and their packed words.

use std::{fmt, marker::PhantomData};

use bytemuck::{Pod, Zeroable};
use shader_layout::Run;

use crate::{Field, InvalidEnum, ShaderData};

/// A `#[shader_struct(table)]`: handles and values in any order, packed into as few words as they allow.
///
/// ```
/// # use shader_runtime::prelude::*;
/// #[shader_struct(table)]
/// struct Blur { source: Texture2D, radius: f32, vertical: bool, #[shader(bits = 4)] mip: u32 }
///
/// let packed = Blur { mip: 3, ..Default::default() }.pack();
/// assert_eq!((packed.words().len(), Blur::unpack(&packed).mip), (2, 3));
/// assert!(Blur { mip: 16, ..Default::default() }.try_pack().is_err());
/// ```
pub trait Table: Field + ShaderData {
    /// Its name in HLSL.
    const NAME: &'static str;
    /// How many 32-bit words it packs into.
    const WORDS: usize = Self::PACKING.total_words();

    /// Packs it, unless a value is too large for its bits.
    #[inline]
    fn try_pack(&self) -> Result<Self::Bytes, PackError> {
        let mut packed = Self::Bytes::zeroed();
        write_whole(self, &mut packed).map(|()| packed)
    }

    /// Unpacks it, unless the words hold a number that is not a variant of its enum.
    #[inline]
    fn try_unpack(packed: &Self::Bytes) -> Result<Self, InvalidEnum> {
        Self::read(
            bytemuck::cast_slice(std::slice::from_ref(packed)),
            &const { Run::alone(Self::PACKING) },
            0,
        )
    }
}

/// The words of the table `T`: HLSL's `TData`.
#[repr(transparent)]
pub struct Packed<T, const WORDS: usize>([u32; WORDS], PhantomData<fn() -> T>);

/// A value was too large for the bits that its table gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackError {
    /// The innermost field that holds it.
    pub field: &'static str,
    pub value: i64,
    pub bits: u32,
}

impl<T, const WORDS: usize> Packed<T, WORDS> {
    pub const fn from_words(words: [u32; WORDS]) -> Self {
        Self(words, PhantomData)
    }

    pub const fn words(&self) -> &[u32; WORDS] {
        &self.0
    }
}

impl<T: Table<Bytes = Self>, const WORDS: usize> Packed<T, WORDS> {
    /// # Panics
    /// If the words hold an invalid enum, which `pack` never writes. [`Table::try_unpack`] doesn't panic.
    #[track_caller]
    pub fn unpack(&self) -> T {
        match T::try_unpack(self) {
            Ok(table) => table,
            Err(error) => panic!("cannot unpack `{}`: {error}", T::NAME),
        }
    }
}

impl PackError {
    #[doc(hidden)]
    #[inline]
    pub fn in_field(self, field: &'static str) -> Self {
        if self.field.is_empty() { Self { field, ..self } } else { self }
    }
}

/// Packs `table` into zeroed words.
#[inline(always)]
pub(crate) fn write_whole<T: Table>(table: &T, packed: &mut T::Bytes) -> Result<(), PackError> {
    table.write(bytemuck::cast_slice_mut(std::slice::from_mut(packed)), &const { Run::alone(T::PACKING) }, 0)
}

/// Sets leaf `index` of `run` to an integer, if it fits.
#[inline(always)]
pub(crate) fn write_integer(
    words: &mut [u32],
    run: &Run,
    index: usize,
    value: i64,
    is_signed: bool,
) -> Result<(), PackError> {
    let (bit, bits) = run.bit_range(index);
    let lowest = if is_signed { -1 << (bits - 1) } else { 0 };
    if (value - lowest) as u64 >> bits != 0 {
        return Err(PackError { field: "", value, bits });
    }
    words[bit / 32] |= (value as u32 & u32::MAX >> (32 - bits)) << (bit % 32);
    Ok(())
}

#[inline(always)]
pub(crate) fn read_integer(words: &[u32], run: &Run, index: usize, is_signed: bool) -> u32 {
    let (bit, bits) = run.bit_range(index);
    let at_top = words[bit / 32] << (32 - bit as u32 % 32 - bits);
    if is_signed { (at_top as i32 >> (32 - bits)) as u32 } else { at_top >> (32 - bits) }
}

impl fmt::Display for PackError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, value, bits } = self;
        write!(
            f,
            "`{field}` is {value}, which doesn't fit in {bits} bits: give it more with `#[shader(bits = N)]`"
        )
    }
}

impl std::error::Error for PackError {}

impl<T, const WORDS: usize> Clone for Packed<T, WORDS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const WORDS: usize> Copy for Packed<T, WORDS> {}

impl<T, const WORDS: usize> PartialEq for Packed<T, WORDS> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T, const WORDS: usize> Eq for Packed<T, WORDS> {}

impl<T, const WORDS: usize> fmt::Debug for Packed<T, WORDS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Packed({:08x?})", self.0)
    }
}

// SAFETY: it is an array of `u32` and nothing else.
unsafe impl<T, const WORDS: usize> Zeroable for Packed<T, WORDS> {}
// SAFETY: as above.
unsafe impl<T: 'static, const WORDS: usize> Pod for Packed<T, WORDS> {}
