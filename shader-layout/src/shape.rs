//! What the engine needs to know of a field's type.

use crate::{HandleKind, ROW_BYTES, Scalar, fingerprint};

/// The size, alignments and identity of a type that is stored in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The bytes it takes in Rust.
    pub size: usize,
    /// The bytes it takes in the default layout, where arrays fill whole rows.
    pub span: usize,
    /// Its alignment in the default layout, or 0 for a tight struct, which has no place there.
    pub align: usize,
    /// Its alignment in a tight struct.
    pub tight_align: usize,
    /// Which of its first 64 words are only padding. Tables leave those out.
    pub padding_words: u64,
    pub fingerprint: u64,
    /// Its scalars, unless it is or holds a struct.
    pub lanes: Option<Lanes>,
}

/// A type seen as `vectors` evenly spaced vectors of `width` scalars, which is how vertex input reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub scalar: Scalar,
    pub width: usize,
    pub vectors: usize,
    /// Whether two to four of this type make a vector.
    pub is_scalar: bool,
}

impl Shape {
    pub const fn scalar(scalar: Scalar) -> Self {
        let size = scalar.size();
        Self {
            size,
            span: size,
            align: size,
            tight_align: size,
            padding_words: 0,
            fingerprint: scalar.fingerprint(),
            lanes: Some(Lanes { scalar, width: 1, vectors: 1, is_scalar: true }),
        }
    }

    /// An integer that stands for something else.
    pub const fn wrapper(wrapper: fingerprint::Wrapper, argument: u64) -> Self {
        let scalar = if matches!(wrapper, fingerprint::Wrapper::Address) { Scalar::U64 } else { Scalar::U32 };
        Self { fingerprint: fingerprint::of_wrapper(wrapper, argument), ..Self::scalar(scalar) }
    }

    pub const fn handle(kind: HandleKind, element: u64) -> Self {
        let index = Self::scalar(Scalar::U32);
        let indices = if kind.index_count() == 1 { index } else { index.array(kind.index_count()) };
        Self { fingerprint: fingerprint::of_handle(kind, element), ..indices }
    }

    /// `len` of this type in a row. Two to four scalars are a vector.
    pub const fn array(self, len: usize) -> Self {
        let size = self.size.saturating_mul(len);
        let mut array = Self { size, fingerprint: fingerprint::of_array(self.fingerprint, len), ..self };
        match &mut array.lanes {
            Some(lanes) if lanes.is_scalar && len >= 2 && len <= 4 => {
                *lanes = Lanes { width: len, is_scalar: false, ..*lanes };
                array.span = size;
                array.align = self.size * if len == 2 { 2 } else { 4 };
                return array;
            }
            Some(lanes) => {
                *lanes = Lanes { vectors: lanes.vectors.saturating_mul(len), is_scalar: false, ..*lanes };
            }
            None => {}
        }
        array.span = size.div_ceil(ROW_BYTES).saturating_mul(ROW_BYTES);
        if array.align != 0 && array.align < ROW_BYTES {
            array.align = ROW_BYTES;
        }
        let mut offset = self.size;
        while self.padding_words != 0 && offset < size && offset < 256 {
            array.padding_words |= self.padding_words << (offset / 4);
            offset += self.size;
        }
        array
    }

    /// A glam type that SIMD builds align to 16. The GPU layout assumes so under `scalar-math` too.
    pub const fn simd(self) -> Self {
        Self { tight_align: ROW_BYTES, ..self }
    }

    /// A 4-vector whose last lane is padding, such as `Vec3A`.
    pub const fn without_last_lane(mut self) -> Self {
        if let Some(lanes) = &mut self.lanes {
            lanes.width = 3;
        }
        self.padding_words = 0b1000;
        self
    }

    /// A field that the user wrote as padding: only its bytes count.
    pub const fn as_padding(self) -> Self {
        let words = self.size / 4;
        Self {
            span: self.size,
            align: self.tight_align,
            padding_words: if words >= 64 { u64::MAX } else { (1 << words) - 1 },
            lanes: None,
            ..self
        }
    }

    /// What two readings of a field must agree on. Its tight alignment is left to the offset checks, since a user's
    /// own `Mat4` may be a plain array.
    pub const fn checked_facts(&self) -> [u64; 5] {
        [self.size as u64, self.span as u64, self.align as u64, self.padding_words, self.fingerprint]
    }

    /// Whether the word at `index` holds only padding.
    pub const fn is_padding_word(&self, index: usize) -> bool {
        index < 64 && self.padding_words >> index & 1 == 1
    }
}
