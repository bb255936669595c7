//! What the build helper tells the macro of a declaration, through one environment variable.
//!
//! The value is the fingerprint as letters, and may go on with a shape for each field. Shapes spare rustc from
//! running the engine; it only has to compare each with the real type's.

use alloc::{format, string::String, vec::Vec};
use core::fmt::Write;

use crate::model::{Model, Struct, Type};
use crate::{Shape, fingerprint};

/// Identifies one declaration to both the build helper and the macro. A name alone would not do, since tests
/// and doctests see the helper's variables too and may reuse it.
pub fn key(package: &str, file_name: &str, line: usize, name: &str) -> u64 {
    fingerprint::of_name(&format!("{package}/{file_name}:{line}:{name}"))
}

pub fn variable(key: u64) -> String {
    format!("SHADER_STRUCT_{key:016X}")
}

/// `shapes` is empty, or from [`write_shapes`].
pub fn value(fingerprint: u64, shapes: &str) -> String {
    String::from_utf8_lossy(&fingerprint::as_letters(fingerprint).to_le_bytes()).into_owned() + shapes
}

/// The shapes of those fields of an in-place struct that the macro may not know by their spelling.
pub fn write_shapes(model: &Model, one: &Struct) -> String {
    let mut text = String::new();
    for field in one.fields.iter().filter(|_| !one.kind.is_packed()) {
        text.push(':');
        if !matches!(field.ty, Type::Scalar(_) | Type::Vector(..) | Type::Simd(_) | Type::Matrix(_)) {
            let Shape { size, span, align, tight_align, padding_words, fingerprint, .. } =
                field.ty.shape(model);
            let _ =
                write!(text, "{size:x}.{span:x}.{align:x}.{tight_align:x}.{padding_words:x}.{fingerprint:x}");
        }
    }
    if text.contains('.') { text } else { String::new() }
}

/// The shapes in a variable's value, by field.
pub fn read_shapes(value: &str) -> Vec<Option<Shape>> {
    let read = |field: &str| {
        let mut numbers = field.split('.');
        let mut next = || u64::from_str_radix(numbers.next()?, 16).ok();
        let [size, span, align, tight_align] =
            [next()?, next()?, next()?, next()?].map(|number| number as usize);
        Some(Shape {
            size,
            span,
            align,
            tight_align,
            padding_words: next()?,
            fingerprint: next()?,
            lanes: None,
        })
    };
    value.split(':').skip(1).map(read).collect()
}
