//! Places the fields of an in-place struct, in declaration order.

use crate::{ROW_BYTES, Shape, fingerprint};

/// The two in-place layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// The same bytes in every use, on every target.
    Portable,
    /// C packing, rounded up to whole words.
    Tight,
}

/// Where a field went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    pub offset: usize,
    /// The bytes of padding before it.
    pub gap: usize,
}

/// A struct under construction.
#[derive(Clone, Copy, Debug)]
pub struct Placer {
    rules: Rules,
    shape: Shape,
}

impl Placer {
    /// Starts a struct whose names gave the fingerprint `seed`.
    pub const fn new(rules: Rules, seed: u64) -> Self {
        let shape = Shape {
            size: 0,
            span: 0,
            align: ROW_BYTES,
            tight_align: 4,
            padding_words: 0,
            fingerprint: seed,
            lanes: None,
        };
        Self { rules, shape }
    }

    pub const fn push(&mut self, field: &Shape) -> Placed {
        let (align, span) = match self.rules {
            // A tight struct in a portable one is reported by `fault::member`.
            Rules::Portable if field.align != 0 => (field.align, field.span),
            _ => (field.tight_align, field.size),
        };
        let placed = self.advance(align);
        let shape = &mut self.shape;
        shape.size = placed.offset + field.size;
        shape.span = placed.offset + span;
        if align > shape.align {
            shape.align = align;
        }
        if field.tight_align > shape.tight_align {
            shape.tight_align = field.tight_align;
        }
        if placed.offset < 256 && placed.offset & 3 == 0 {
            shape.padding_words |= field.padding_words << (placed.offset >> 2);
        }
        shape.fingerprint =
            fingerprint::mix(shape.fingerprint, field.fingerprint ^ ((placed.offset as u64) << 32));
        placed
    }

    /// The struct's shape, and the padding at its end.
    pub const fn finish(mut self) -> (Shape, usize) {
        let end = match self.rules {
            Rules::Portable => self.advance(self.shape.align),
            Rules::Tight => {
                self.shape.align = 0;
                self.advance(self.shape.tight_align)
            }
        };
        let fingerprint = fingerprint::mix(self.shape.fingerprint, end.offset as u64);
        (Shape { size: end.offset, span: end.offset, fingerprint, ..self.shape }, end.gap)
    }

    const fn advance(&mut self, align: usize) -> Placed {
        let offset = (self.shape.span + align - 1) & !(align - 1);
        let mut word = (self.shape.size + 3) >> 2;
        while word < offset >> 2 && word < 64 {
            self.shape.padding_words |= 1 << word;
            word += 1;
        }
        Placed { offset, gap: offset - self.shape.size }
    }
}

/// A finished struct of `N` fields, in the form that generated Rust uses.
#[derive(Clone, Copy, Debug)]
pub struct Placement<const N: usize> {
    pub offsets: [usize; N],
    /// The padding before each field.
    pub gaps: [usize; N],
    pub tail: usize,
    pub shape: Shape,
}

impl<const N: usize> Placement<N> {
    pub const fn new(rules: Rules, seed: u64, shapes: [Shape; N]) -> Self {
        let mut placer = Placer::new(rules, seed);
        let (mut offsets, mut gaps) = ([0; N], [0; N]);
        let mut index = 0;
        while index < N {
            Placed { offset: offsets[index], gap: gaps[index] } = placer.push(&shapes[index]);
            index += 1;
        }
        let (shape, tail) = placer.finish();
        Self { offsets, gaps, tail, shape }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    const FLOAT: Shape = Shape::scalar(Scalar::F32);

    fn check<const N: usize>(rules: Rules, shapes: [Shape; N], offsets: [usize; N], size: usize) {
        let placement = Placement::new(rules, 0, shapes);
        assert_eq!((placement.offsets, placement.shape.size), (offsets, size));
    }

    #[test]
    fn a_scalar_fills_the_tail_of_a_three_vector() {
        check(Rules::Portable, [FLOAT.array(3), FLOAT, FLOAT.array(3)], [0, 12, 16], 32);
    }

    #[test]
    fn a_small_array_takes_whole_rows() {
        check(Rules::Portable, [FLOAT, FLOAT.array(5), FLOAT], [0, 16, 48], 64);
    }

    #[test]
    fn wide_double_vectors_align_to_32() {
        check(Rules::Portable, [FLOAT, Shape::scalar(Scalar::F64).array(3)], [0, 32], 64);
    }

    #[test]
    fn tight_packs_like_c() {
        check(Rules::Tight, [FLOAT, FLOAT.array(4), Shape::scalar(Scalar::U64)], [0, 4, 24], 32);
        check(Rules::Tight, [FLOAT, FLOAT.array(4).simd()], [0, 16], 32);
    }

    #[test]
    fn padding_words_follow_nesting() {
        let inner = Placement::new(Rules::Portable, 0, [FLOAT.array(3)]).shape;
        let outer = Placement::new(Rules::Portable, 0, [FLOAT, inner.array(2)]).shape;
        assert_eq!(outer.padding_words, 0b1000_1000_1110);
    }
}
