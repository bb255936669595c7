//! Signing and reflecting DXIL containers.

mod hash;
mod listing;

pub(crate) use hash::sign;
pub(crate) use listing::reflect;
