//! 64-bit digests of a type's bytes and names. They guard against mistakes, not attackers.
//!
//! Packages store fingerprints, so changing these functions is a change of the package format.

/// The fingerprint of a program that takes no root constants.
pub const NONE: u64 = 0;
/// The fingerprint of a block that no Rust type describes.
pub const UNTYPED: u64 = 1;

/// Folds `value` into `state`. Kept to a few operations because rustc interprets it.
pub const fn mix(state: u64, value: u64) -> u64 {
    let product = (state ^ value ^ 0xa076_1d64_78bd_642f) as u128 * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64) ^ (state << 7)
}

/// Folds `bytes` and their length into `state`.
pub const fn mix_bytes(mut state: u64, mut bytes: &[u8]) -> u64 {
    state = mix(state, bytes.len() as u64);
    while let [byte, rest @ ..] = bytes {
        state = mix(state, *byte as u64);
        bytes = rest;
    }
    state
}

/// The fingerprint of a bare name.
pub const fn of_name(name: &str) -> u64 {
    mix_bytes(2, name.as_bytes())
}

/// The fingerprint of `len` elements in a row.
pub const fn of_array(element: u64, len: usize) -> u64 {
    mix(mix(3, element), len as u64)
}

/// The fingerprint of an enum whose names gave `seed`.
pub const fn of_enum(mut seed: u64, mut values: &[u32]) -> u64 {
    while let [value, rest @ ..] = values {
        seed = mix(seed, *value as u64);
        values = rest;
    }
    seed
}

/// The fingerprint of a built-in generic such as `Enum<E>`.
pub const fn of_wrapper(wrapper: Wrapper, argument: u64) -> u64 {
    mix(mix(4, wrapper as u64), argument)
}

/// The fingerprint of a handle whose texel or element type is identified by `element`.
pub const fn of_handle(kind: crate::HandleKind, element: u64) -> u64 {
    mix(mix(5, kind as u64), element)
}

/// Built-in types that are stored as a plain integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Bool,
    Bool32,
    Enum,
    Flags,
    Address,
    Material,
}

/// A fingerprint as 16 capital letters, in a form that rustc can compare without interpreting a loop.
pub const fn as_letters(fingerprint: u64) -> u128 {
    const EACH_BYTE: u128 = u128::MAX / 0xff;
    let nibbles = (fingerprint as u128 | ((fingerprint >> 4) as u128) << 64) & (EACH_BYTE * 0xf);
    nibbles + EACH_BYTE * b'A' as u128
}
