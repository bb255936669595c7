//! Text and containers. Those of variable length start with their count.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::{hash::Hash, path::PathBuf};

use crate::{Decode, Encode};

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }
}

impl<T: Encode> Encode for Box<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some(Self::new(T::decode(input)?))
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        if let Some(value) = self {
            value.encode(out);
        }
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some(if bool::decode(input)? { Some(T::decode(input)?) } else { None })
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        T::encode_all(self, out);
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_slice().encode(out);
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        T::decode_all(usize::decode(input)?, input)
    }
}

impl<T: Encode, const LEN: usize> Encode for [T; LEN] {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode_all(self, out);
    }
}

impl<T: Decode, const LEN: usize> Decode for [T; LEN] {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        T::decode_all(LEN, input)?.try_into().ok()
    }
}

impl Encode for str {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_bytes().encode(out);
    }
}

impl Encode for String {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_bytes().encode(out);
    }
}

impl Decode for String {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        Self::from_utf8(Vec::decode(input)?).ok()
    }
}

/// # Panics
/// If the path isn't Unicode.
impl Encode for PathBuf {
    fn encode(&self, out: &mut Vec<u8>) {
        self.to_str().expect("paths are checked to be Unicode").encode(out);
    }
}

impl Decode for PathBuf {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some(String::decode(input)?.into())
    }
}

impl<T: Encode> Encode for BTreeSet<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        for item in self {
            item.encode(out);
        }
    }
}

impl<T: Decode + Ord> Decode for BTreeSet<T> {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let mut set = Self::new();
        for _ in 0..usize::decode(input)? {
            set.insert(T::decode(input)?);
        }
        Some(set)
    }
}

macro_rules! map {
    ($map:ident where K: $($bound:tt)+) => {
        impl<K: Encode, V: Encode> Encode for $map<K, V> {
            fn encode(&self, out: &mut Vec<u8>) {
                self.len().encode(out);
                for (key, value) in self {
                    key.encode(out);
                    value.encode(out);
                }
            }
        }

        impl<K: Decode + $($bound)+, V: Decode> Decode for $map<K, V> {
            fn decode(input: &mut &[u8]) -> Option<Self> {
                let mut map = Self::new();
                for _ in 0..usize::decode(input)? {
                    map.insert(K::decode(input)?, V::decode(input)?);
                }
                Some(map)
            }
        }
    };
}
map!(BTreeMap where K: Ord);
map!(HashMap where K: Eq + Hash);

macro_rules! tuple {
    ($($index:tt $type:ident),+) => {
        impl<$($type: Encode),+> Encode for ($($type,)+) {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$index.encode(out);)+
            }
        }

        impl<$($type: Decode),+> Decode for ($($type,)+) {
            fn decode(input: &mut &[u8]) -> Option<Self> {
                Some(($($type::decode(input)?,)+))
            }
        }
    };
}
tuple!(0 A, 1 B);
tuple!(0 A, 1 B, 2 C);
tuple!(0 A, 1 B, 2 C, 3 D);
tuple!(0 A, 1 B, 2 C, 3 D, 4 E);
