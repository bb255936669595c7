//! Packs the fields of a table into 32-bit words.
//!
//! A value is some whole words and a tail of fewer than 32 bits. Whole words keep declaration order, and
//! tails share words. No tail crosses a word, so each decodes with one shift and one mask.

use crate::{HandleKind, Scalar, ScalarKind, Shape, fingerprint};

/// A table field, seen as `count` equal leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packing {
    /// The whole words of one leaf.
    pub words: usize,
    /// The bits of one leaf beyond its whole words.
    pub bits: u32,
    pub count: usize,
    /// The widest `#[shader(bits = N)]` it accepts, or 0 for none.
    pub max_bits: u32,
    pub fingerprint: u64,
}

impl Packing {
    /// An integer of `bits` bits, up to 32.
    pub const fn integer(bits: u32, max_bits: u32, fingerprint: u64) -> Self {
        Self { words: bits as usize / 32, bits: bits % 32, count: 1, max_bits, fingerprint }
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        let bits = scalar.bytes as u32 * 8;
        let is_integer = matches!(scalar.kind, ScalarKind::Uint | ScalarKind::Sint);
        Self::integer(bits, if is_integer && bits <= 32 { bits } else { 0 }, scalar.fingerprint())
    }

    pub const fn boolean(wrapper: fingerprint::Wrapper) -> Self {
        Self::integer(1, 32, fingerprint::of_wrapper(wrapper, 0))
    }

    /// An enum or a set of flags, in as many bits as its largest value needs.
    pub const fn enumeration(mut values: &[u32], fingerprint: u64) -> Self {
        let mut used = 1;
        while let [value, rest @ ..] = values {
            used |= *value;
            values = rest;
        }
        Self::integer(32 - used.leading_zeros(), 32, fingerprint)
    }

    pub const fn handle(kind: HandleKind, element: u64) -> Self {
        let index = Self::integer(kind.default_bits(), 32, fingerprint::of_handle(kind, element));
        Self { count: kind.index_count(), ..index }
    }

    /// An in-place value, copied word by word without its padding.
    pub const fn in_place(shape: &Shape) -> Self {
        let words = shape.size / 4 - shape.padding_words.count_ones() as usize;
        Self { words, bits: 0, count: 1, max_bits: 0, fingerprint: shape.fingerprint }
    }

    pub const fn array(self, len: usize) -> Self {
        Self {
            count: self.count.saturating_mul(len),
            fingerprint: fingerprint::of_array(self.fingerprint, len),
            ..self
        }
    }

    /// The same field with each leaf in `bits` bits. See `fault::bits` for what is allowed.
    pub const fn with_bits(self, bits: u32) -> Self {
        let fingerprint = fingerprint::mix(self.fingerprint, bits as u64);
        Self { count: self.count, ..Self::integer(bits, self.max_bits, fingerprint) }
    }

    /// The words it takes on its own.
    pub const fn total_words(&self) -> usize {
        self.whole_words() + (self.tail_bits() != 0) as usize
    }

    const fn tails_per_word(&self) -> usize {
        (32 / self.bits) as usize
    }

    /// The bits left over once the leaves' tails have filled what words they can.
    const fn tail_bits(&self) -> u32 {
        if self.bits == 0 || self.count == 0 {
            return 0;
        }
        ((self.count - 1) % self.tails_per_word() + 1) as u32 * self.bits % 32
    }

    const fn whole_words(&self) -> usize {
        let shared = if self.bits == 0 { 0 } else { self.count.div_ceil(self.tails_per_word()) };
        self.words * self.count + shared - (self.tail_bits() != 0) as usize
    }
}

/// Where a value lies in a table's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The first of its whole words.
    pub word: usize,
    /// The first bit of its tail, counted from the start of the table.
    pub bit: usize,
}

/// A field and its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub packing: Packing,
    pub position: Position,
}

impl Run {
    /// A value that has the words to itself.
    pub const fn alone(packing: Packing) -> Self {
        Self { packing, position: Position { word: 0, bit: packing.whole_words() * 32 } }
    }

    /// Where leaf `index` of the field lies.
    #[inline(always)]
    pub const fn leaf(&self, index: usize) -> Position {
        let packing = &self.packing;
        let word = self.position.word + index * packing.words;
        if packing.bits == 0 {
            return Position { word, bit: word * 32 };
        }
        let shared_word = packing.words * packing.count + index / packing.tails_per_word();
        let shift = index % packing.tails_per_word() * packing.bits as usize;
        let is_whole = shared_word < packing.whole_words();
        Position {
            word,
            bit: shift + if is_whole { (self.position.word + shared_word) * 32 } else { self.position.bit },
        }
    }

    /// The first bit and the width of leaf `index`, if leaves are integers of up to 32 bits.
    #[inline(always)]
    pub const fn bit_range(&self, index: usize) -> (usize, u32) {
        (self.leaf(index).bit, if self.packing.bits == 0 { 32 } else { self.packing.bits })
    }

    /// This field of `table`, once the table is itself placed at `at`.
    #[inline(always)]
    pub const fn within(&self, table: &Packing, at: Position) -> Self {
        let Position { word, bit } = self.position;
        let bit = if bit >= table.words * 32 { at.bit + bit - table.words * 32 } else { at.word * 32 + bit };
        Self { packing: self.packing, position: Position { word: at.word + word, bit } }
    }
}

/// A finished table of `N` fields, in the form that generated Rust uses.
#[derive(Clone, Copy, Debug)]
pub struct TableLayout<const N: usize> {
    pub fields: [Run; N],
    pub packing: Packing,
}

impl<const N: usize> TableLayout<N> {
    pub const fn new(seed: u64, mut fields: [Run; N]) -> Self {
        let packing = pack_runs(seed, &mut fields);
        Self { fields, packing }
    }
}

/// Gives each field its position, and returns the packing of the table as a whole.
pub const fn pack_runs(seed: u64, fields: &mut [Run]) -> Packing {
    let mut table = Packing { words: 0, bits: 0, count: 1, max_bits: 0, fingerprint: seed };
    let mut tails = [0; 32];
    let mut index = 0;
    while index < fields.len() {
        let field = &mut fields[index];
        field.position = Position { word: table.words, bit: UNPLACED };
        table.words += field.packing.whole_words();
        table.fingerprint = fingerprint::mix(table.fingerprint, field.packing.fingerprint);
        match field.packing.tail_bits() {
            0 => field.position.bit = 0,
            bits => tails[bits as usize] += 1,
        }
        index += 1;
    }

    // Neither rule of thumb always wins, so count the words of both.
    let fill_exactly = count_words(tails, true) <= count_words(tails, false);
    while let Some(mut chosen) = take_word(&mut tails, fill_exactly) {
        table.words += (table.bits != 0) as usize;
        table.bits = 0;
        let mut index = 0;
        while index < fields.len() {
            let bits = fields[index].packing.tail_bits();
            if fields[index].position.bit == UNPLACED && chosen[bits as usize] > 0 {
                chosen[bits as usize] -= 1;
                fields[index].position.bit = table.words * 32 + table.bits as usize;
                table.bits += bits;
            }
            index += 1;
        }
    }
    Packing { words: table.words + table.bits as usize / 32, bits: table.bits % 32, ..table }
}

const UNPLACED: usize = usize::MAX;

/// How many tails there are of each width.
type Tails = [u32; 32];

const fn count_words(mut tails: Tails, fill_exactly: bool) -> usize {
    let mut words = 0;
    while take_word(&mut tails, fill_exactly).is_some() {
        words += 1;
    }
    words
}

/// Takes the widest tail and others to share its word: those that leave the least room, or just the widest.
const fn take_word(tails: &mut Tails, fill_exactly: bool) -> Option<Tails> {
    let mut width = 31;
    while tails[width] == 0 {
        if width == 1 {
            return None;
        }
        width -= 1;
    }
    let mut chosen = [0; 32];
    tails[width] -= 1;
    chosen[width] = 1;
    let mut room = 32 - width;

    // Bit `n` of `sums[w]` says that tails no wider than `w` can add up to `n`.
    let mut sums = [1u64; 32];
    let mut narrower = 1;
    while narrower <= width {
        sums[narrower] = sums[narrower - 1];
        let mut copies = 1;
        while copies <= tails[narrower] as usize && copies * narrower <= room {
            sums[narrower] |= sums[narrower - 1] << (copies * narrower);
            copies += 1;
        }
        narrower += 1;
    }
    while fill_exactly && sums[width] >> room & 1 == 0 {
        room -= 1;
    }
    while width > 0 {
        let fitting = (room / width) as u32;
        let mut copies = if fitting < tails[width] { fitting } else { tails[width] };
        while fill_exactly && sums[width - 1] >> (room - copies as usize * width) & 1 == 0 {
            copies -= 1;
        }
        tails[width] -= copies;
        chosen[width] += copies;
        room -= copies as usize * width;
        width -= 1;
    }
    Some(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table<const N: usize>(widths: [u32; N]) -> TableLayout<N> {
        TableLayout::new(0, widths.map(|bits| Run::alone(Packing::integer(bits, 32, 0))))
    }

    #[test]
    fn words_are_filled_exactly_where_widest_first_would_spill() {
        assert_eq!(table([14, 14, 9, 9, 9, 9]).packing.total_words(), 2);
    }

    #[test]
    fn a_nested_table_shares_its_last_word() {
        let inner = table([32, 3]).packing;
        let outer = TableLayout::new(0, [inner.array(2), Packing::integer(26, 32, 0)].map(Run::alone));
        assert_eq!(outer.packing.total_words(), 3);
    }

    #[test]
    fn fields_never_overlap_or_cross_a_word() {
        for seed in 0..500 {
            let widths: [u32; 12] =
                core::array::from_fn(|index| (fingerprint::mix(seed, index as u64) >> 9) as u32 % 32 + 1);
            let layout = table(widths);
            let mut used = [0u64; 12];
            for field in layout.fields {
                let (bit, width) = field.bit_range(0);
                let mask = ((1 << width) - 1) << (bit % 32);
                assert!(mask >> 32 == 0 && used[bit / 32] & mask == 0, "{widths:?}");
                assert!(bit / 32 < layout.packing.total_words());
                used[bit / 32] |= mask;
            }
        }
    }
}
