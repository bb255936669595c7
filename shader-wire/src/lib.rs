//! The binary encoding of packages, caches and worker messages.
//!
//! The bytes are those of the postcard crate, except that a `u128` is 16 little-endian bytes, since ours are
//! hashes. It is written here because serde and its derives would be a sixth of a user's first build.

#![forbid(unsafe_code)]

mod collections;
mod numbers;

/// For [`wire!`] in a `no_std` crate.
#[doc(hidden)]
pub use std::vec::Vec;

/// A value that can be written as bytes. [`wire!`] implements it.
pub trait Encode {
    fn encode(&self, out: &mut Vec<u8>);

    /// Lets bytes be copied in one piece.
    #[doc(hidden)]
    fn encode_all(items: &[Self], out: &mut Vec<u8>)
    where
        Self: Sized,
    {
        for item in items {
            item.encode(out);
        }
    }
}

/// A value that can be read back. [`wire!`] implements it.
pub trait Decode: Sized {
    /// Takes one value from the front of `input`, or gives `None` if it holds none.
    fn decode(input: &mut &[u8]) -> Option<Self>;

    /// Lets bytes be copied in one piece.
    #[doc(hidden)]
    fn decode_all(count: usize, input: &mut &[u8]) -> Option<Vec<Self>> {
        // A damaged count must not reserve more than the input could fill.
        let mut items = Vec::with_capacity(count.min(input.len()));
        while items.len() < count {
            items.push(Self::decode(input)?);
        }
        Some(items)
    }
}

pub fn encode(value: &dyn Encode) -> Vec<u8> {
    let mut out = Vec::new();
    value.encode(&mut out);
    out
}

/// The value at the start of `bytes`. What follows it is ignored.
pub fn decode<T: Decode>(mut bytes: &[u8]) -> Option<T> {
    T::decode(&mut bytes)
}

/// Implements [`Encode`] and [`Decode`], with the fields and variants in the order given here. Leaving one out
/// is a compile error.
///
/// ```
/// struct Id(u32);
/// enum Place { Nowhere, Line(Id), Span { start: u32, end: u32 } }
/// shader_wire::wire!(struct Id { 0 });
/// shader_wire::wire!(enum Place { Nowhere, Line(id), Span { start, end } });
///
/// assert_eq!(shader_wire::encode(&Place::Span { start: 7, end: 300 }), [2, 7, 0xac, 0x02]);
/// ```
#[macro_export]
macro_rules! wire {
    (struct $name:ty { $($field:tt),+ $(,)? }) => {
        impl $crate::Encode for $name {
            fn encode(&self, out: &mut $crate::Vec<u8>) {
                $($crate::Encode::encode(&self.$field, out);)+
            }
        }

        impl $crate::Decode for $name {
            fn decode(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::Decode::decode(input)?),+ })
            }
        }
    };
    (enum $name:ty { $($variant:ident $(($($item:ident),+))? $({ $($field:ident),+ })?),+ $(,)? }) => {
        const _: () = {
            #[allow(clippy::enum_variant_names)]
            enum Tag { $($variant),+ }

            impl $crate::Encode for $name {
                fn encode(&self, out: &mut $crate::Vec<u8>) {
                    match self {
                        $(Self::$variant $(($($item),+))? $({ $($field),+ })? => {
                            $crate::Encode::encode(&(Tag::$variant as u32), out);
                            $($($crate::Encode::encode($item, out);)+)?
                            $($($crate::Encode::encode($field, out);)+)?
                        })+
                    }
                }
            }

            impl $crate::Decode for $name {
                fn decode(input: &mut &[u8]) -> Option<Self> {
                    let tag: u32 = $crate::Decode::decode(input)?;
                    $(if tag == Tag::$variant as u32 {
                        $($(let $item = $crate::Decode::decode(input)?;)+)?
                        $($(let $field = $crate::Decode::decode(input)?;)+)?
                        return Some(Self::$variant $(($($item),+))? $({ $($field),+ })?);
                    })+
                    None
                }
            }
        };
    };
}
