//! Shared enums, and the types that store them in place.

use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::{fmt, marker::PhantomData};

use shader_layout::fingerprint::Wrapper;
use shader_layout::{Packing, Shape};

use super::marked_integer;
use crate::ShaderType;
use crate::material::value::{load_variant, save_variant};
use crate::material::{Assets, Value};

/// An enum declared with `#[shader_enum]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shared enum",
    note = "declare it with `#[shader_enum]`"
)]
pub trait ShaderEnum: Copy + 'static {
    /// Its name in HLSL.
    const NAME: &'static str;
    const VARIANTS: &'static [Self];
    const VARIANT_NAMES: &'static [&'static str];
    const VALUES: &'static [u32];
    #[doc(hidden)]
    const FINGERPRINT: u64;
    #[doc(hidden)]
    const INITIAL: fn() -> Self = || Self::VARIANTS[0];

    fn to_u32(self) -> u32;
}

/// Says that an enum is the one with this fingerprint.
#[diagnostic::on_unimplemented(message = "`{Self}` is not the enum that this permutation takes")]
pub trait IsEnum<const FINGERPRINT: u64>: ShaderEnum {}

/// A shared enum in an in-place struct. The GPU can write any number there, so reading it can fail.
#[repr(transparent)]
pub struct Enum<E>(u32, PhantomData<fn() -> E>);

/// A set of the bits of a `#[shader_enum(flags)]`.
#[repr(transparent)]
pub struct Flags<E>(u32, PhantomData<fn() -> E>);

/// A number that is not a variant of its enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidEnum {
    pub name: &'static str,
    pub value: u32,
}

impl<E: ShaderEnum> Enum<E> {
    pub fn new(variant: E) -> Self {
        Self::from_u32(variant.to_u32())
    }

    pub const fn from_u32(value: u32) -> Self {
        Self(value, PhantomData)
    }

    pub const fn to_u32(self) -> u32 {
        self.0
    }

    pub fn get(self) -> Result<E, InvalidEnum> {
        self.position().map(|index| E::VARIANTS[index]).ok_or(InvalidEnum { name: E::NAME, value: self.0 })
    }

    /// Which variant it is, counted in declaration order.
    pub(crate) fn position(self) -> Option<usize> {
        let is_dense = E::VALUES.get(self.0 as usize) == Some(&self.0);
        if is_dense { Some(self.0 as usize) } else { E::VALUES.iter().position(|value| *value == self.0) }
    }
}

impl<E: ShaderEnum> Flags<E> {
    pub const EMPTY: Self = Self::from_bits(0);

    pub const fn from_bits(bits: u32) -> Self {
        Self(bits, PhantomData)
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether it has every bit of `other`.
    pub fn contains(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        self & other == other
    }

    pub fn set(&mut self, other: impl Into<Self>, is_set: bool) {
        let bits = other.into().0;
        self.0 = if is_set { self.0 | bits } else { self.0 & !bits };
    }
}

marked_integer!(Enum<E: ShaderEnum>, u32, shape: Shape::wrapper(Wrapper::Enum, E::FINGERPRINT), packing: Packing::enumeration(E::VALUES, Self::SHAPE.fingerprint), {
    fn save(&self, _: &dyn Assets) -> Result<Value, String> {
        Ok(save_variant(*self))
    }

    fn load(&mut self, saved: &Value, _: &mut dyn Assets) -> Result<(), String> {
        load_variant::<E>(saved).map(|value| self.0 = value)
    }

    fn initial() -> Self {
        Self::new(E::INITIAL())
    }
});

marked_integer!(Flags<E: ShaderEnum>, u32, shape: Shape::wrapper(Wrapper::Flags, E::FINGERPRINT), packing: Packing::enumeration(E::VALUES, Self::SHAPE.fingerprint), {
    fn save(&self, _: &dyn Assets) -> Result<Value, String> {
        let bits = (0..32).map(|bit| 1 << bit).filter(|bit| self.0 & bit != 0);
        Ok(Value::List(bits.map(|bit| save_variant(Enum::<E>::from_u32(bit))).collect()))
    }

    fn load(&mut self, saved: &Value, _: &mut dyn Assets) -> Result<(), String> {
        let Value::List(flags) = saved else { return Err(saved.unlike("a list of flags")) };
        flags.iter().try_fold(0, |bits, flag| Ok(bits | load_variant::<E>(flag)?)).map(|bits| self.0 = bits)
    }

    fn initial() -> Self {
        Self::EMPTY
    }
});

impl<E: ShaderEnum> From<E> for Enum<E> {
    fn from(variant: E) -> Self {
        Self::new(variant)
    }
}

impl<E: ShaderEnum> From<E> for Flags<E> {
    fn from(flag: E) -> Self {
        Self::from_bits(flag.to_u32())
    }
}

impl<E: ShaderEnum, Other: Into<Self>> BitOr<Other> for Flags<E> {
    type Output = Self;

    fn bitor(self, other: Other) -> Self {
        Self::from_bits(self.0 | other.into().0)
    }
}

impl<E: ShaderEnum, Other: Into<Self>> BitAnd<Other> for Flags<E> {
    type Output = Self;

    fn bitand(self, other: Other) -> Self {
        Self::from_bits(self.0 & other.into().0)
    }
}

impl<E: ShaderEnum, Other: Into<Self>> BitOrAssign<Other> for Flags<E> {
    fn bitor_assign(&mut self, other: Other) {
        self.set(other, true);
    }
}

impl<E: ShaderEnum> fmt::Debug for Enum<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position() {
            Some(index) => f.write_str(E::VARIANT_NAMES[index]),
            None => write!(f, "{}({})", E::NAME, self.0),
        }
    }
}

impl<E: ShaderEnum> fmt::Debug for Flags<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut set, mut unnamed) = (f.debug_set(), self.0);
        for (bits, name) in E::VALUES
            .iter()
            .zip(E::VARIANT_NAMES)
            .filter(|(bits, _)| **bits != 0 && self.0 & **bits == **bits)
        {
            set.entry(&format_args!("{name}"));
            unnamed &= !bits;
        }
        set.entries((unnamed != 0).then_some(unnamed)).finish()
    }
}

impl fmt::Display for InvalidEnum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not a value of `{}`", self.value, self.name)
    }
}

impl std::error::Error for InvalidEnum {}
