//! Faults that depend on a layout. They are `const fn` so that rustc and the build helper word them alike.

use crate::{MAX_STRUCT_BYTES, MAX_TABLE_WORDS, Packing, Placed, Shape};

/// Why an in-place struct cannot hold a `bool`.
pub const BOOL_IN_PLACE: &str =
    "`bool` is 1 byte in Rust and 4 in HLSL: use `Bool32`, or make the struct a `table`";

/// A message built without an allocator. Text past its capacity is dropped.
pub struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    pub const fn new(text: &str) -> Self {
        Self { bytes: [0; 512], len: 0 }.text(text)
    }

    pub const fn text(mut self, text: &str) -> Self {
        if text.len() <= self.bytes.len() - self.len {
            let free = self.bytes.split_at_mut(self.len).1;
            free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    pub const fn number(self, number: usize) -> Self {
        let message = if number >= 10 { self.number(number / 10) } else { self };
        message.text(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][number % 10])
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

const fn about(name: &str) -> Message {
    Message::new("`").text(name).text("` ")
}

/// `#[shader(offset = N)]` doesn't hold.
pub const fn offset(field: &str, actual: usize, asserted: usize) -> Option<Message> {
    if actual == asserted {
        return None;
    }
    let message = about(field).text("starts at byte ").number(actual).text(", not at the asserted ");
    Some(message.number(asserted).text(": change the fields before it, or the assertion"))
}

/// `#[shader(size = N)]` doesn't hold.
pub const fn size(name: &str, actual: usize, asserted: usize) -> Option<Message> {
    if actual == asserted {
        return None;
    }
    let message = about(name).text("takes ").number(actual).text(" bytes, not the asserted ");
    Some(message.number(asserted).text(": change its fields, or the assertion"))
}

/// A derived struct lacks the padding before its field number `index`.
pub const fn missing_padding(field: &str, index: usize, placed: Placed) -> Option<Message> {
    if placed.gap == 0 {
        return None;
    }
    let message = about(field).text("follows byte ").number(placed.offset - placed.gap);
    let message = message.text(" but must start at ").number(placed.offset);
    Some(add_padding(message, index, placed.gap).text("before it"))
}

/// A derived struct of `field_count` fields lacks the padding at its end.
pub const fn missing_tail(name: &str, field_count: usize, size: usize, gap: usize) -> Option<Message> {
    if gap == 0 {
        return None;
    }
    let message = about(name).text("ends at byte ").number(size - gap).text(" but must take ").number(size);
    Some(add_padding(message, field_count, gap).text("at its end"))
}

const fn add_padding(message: Message, index: usize, gap: usize) -> Message {
    message.text(": add `_pad").number(index).text(": [u8; ").number(gap).text("]` ")
}

/// A field cannot be stored: it has no bytes, or too many.
pub const fn extent(field: &str, bytes: usize) -> Option<Message> {
    if bytes == 0 {
        Some(about(field).text("is an empty array, which HLSL doesn't have: remove it or give it an element"))
    } else if bytes > MAX_STRUCT_BYTES {
        let message = about(field).text("takes more than the limit of ").number(MAX_STRUCT_BYTES);
        Some(message.text(" bytes: put the elements in a buffer of their own"))
    } else {
        None
    }
}

/// A field of an in-place struct has a bad [`extent`], or is a tight struct inside a portable one.
pub const fn member(field: &str, shape: &Shape, is_portable: bool) -> Option<Message> {
    if shape.align != 0 || !is_portable {
        return extent(field, shape.size);
    }
    Some(about(field).text(
        "holds a tight struct, whose bytes differ in a constant buffer: \
         remove `tight` from that struct, or make this one tight too",
    ))
}

/// `#[shader(bits = N)]` is on a type that cannot take it.
pub const fn bits(field: &str, packing: &Packing, bits: u32) -> Option<Message> {
    if packing.max_bits == 0 {
        Some(about(field).text(
            "cannot take `bits`: remove it, or use an integer of up to 32 bits, a bool, an enum or a handle",
        ))
    } else if bits > packing.max_bits {
        let message = about(field).text("has only ").number(packing.max_bits as usize).text(" bits, not ");
        Some(message.number(bits as usize).text(": lower `bits`, or use a wider integer"))
    } else {
        None
    }
}

/// A table has more words than can be compiled.
pub const fn table_size(name: &str, words: usize) -> Option<Message> {
    if words <= MAX_TABLE_WORDS {
        return None;
    }
    let message = about(name).text("packs into ").number(words).text(" words, over the limit of ");
    Some(message.number(MAX_TABLE_WORDS).text(": put its large arrays in a `StructuredBuffer`"))
}

/// A variant's value is not a `u32`.
pub const fn enum_value(variant: &str, value: i128) -> Option<Message> {
    if value >= 0 && value <= u32::MAX as i128 {
        return None;
    }
    Some(about(variant).text("is stored as a `uint`: give it a value from 0 to 4294967295"))
}
