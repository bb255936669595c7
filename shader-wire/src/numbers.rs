//! Numbers. Most take seven bits a byte, the lowest first, with the top bit set on all but the last byte.

use crate::{Decode, Encode};

impl Encode for u8 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn encode_all(items: &[Self], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }
}

impl Decode for u8 {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let [byte, rest @ ..] = *input else { return None };
        *input = rest;
        Some(*byte)
    }

    fn decode_all(count: usize, input: &mut &[u8]) -> Option<Vec<Self>> {
        Some(input.split_off(..count)?.to_vec())
    }
}

impl Encode for u64 {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }
}

impl Decode for u64 {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let (mut number, mut shift) = (0, 0);
        while let [byte, rest @ ..] = *input {
            if shift == 63 && *byte > 1 {
                break;
            }
            *input = rest;
            number |= ((*byte & 0x7f) as u64) << shift;
            if *byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
        None
    }
}

macro_rules! as_u64 {
    ($($type:ty),+) => {$(
        impl Encode for $type {
            fn encode(&self, out: &mut Vec<u8>) {
                (*self as u64).encode(out);
            }
        }

        impl Decode for $type {
            fn decode(input: &mut &[u8]) -> Option<Self> {
                match u64::decode(input) {
                    Some(number) if number <= Self::MAX as u64 => Some(number as Self),
                    _ => None,
                }
            }
        }
    )+};
}
as_u64!(u32, usize);

/// The sign goes in the lowest bit, so that small negative numbers are short too.
impl Encode for i64 {
    fn encode(&self, out: &mut Vec<u8>) {
        ((self << 1 ^ self >> 63) as u64).encode(out);
    }
}

impl Decode for i64 {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let number = u64::decode(input)?;
        Some((number >> 1) as i64 ^ -((number & 1) as i64))
    }
}

impl Encode for u128 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }
}

impl Decode for u128 {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let (bytes, rest) = input.split_first_chunk()?;
        *input = rest;
        Some(Self::from_le_bytes(*bytes))
    }
}

impl Encode for bool {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self as u8);
    }
}

impl Decode for bool {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        match u8::decode(input) {
            Some(byte @ 0..=1) => Some(byte == 1),
            _ => None,
        }
    }
}
