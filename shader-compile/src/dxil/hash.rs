//! The container hash that D3D12 checks. DXC leaves it zero unless Microsoft's validator is beside it.
//!
//! It is MD5 with its own last block: the length in bits comes first, and a second form of it comes last.

use std::ops::Range;

const HASH: Range<usize> = 4..20;

/// Writes the hash of an unsigned container.
pub(crate) fn sign(container: &mut [u8]) {
    if container.get(HASH) != Some(&[0; 16]) {
        return;
    }
    let data = &container[HASH.end..];
    let (blocks, rest) = data.as_chunks::<64>();
    let bits = (data.len() as u32).wrapping_mul(8);
    let mut tail = [rest, &[0x80]].concat();
    if rest.len() >= 56 {
        tail.resize(64, 0);
        tail.extend(bits.to_le_bytes());
    } else {
        tail = [&bits.to_le_bytes(), &tail[..]].concat();
    }
    tail.resize(if rest.len() >= 56 { 124 } else { 60 }, 0);
    tail.extend((bits >> 2 | 1).to_le_bytes());

    let sines: [u32; 64] =
        std::array::from_fn(|step| (((step + 1) as f64).sin().abs() * 4_294_967_296.0) as u32);
    let initial = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let state =
        blocks.iter().chain(tail.as_chunks().0).fold(initial, |state, block| compress(state, block, &sines));
    container[HASH].copy_from_slice(state.map(u32::to_le_bytes).as_flattened());
}

/// MD5's block function, from RFC 1321.
fn compress(state: [u32; 4], block: &[u8; 64], sines: &[u32; 64]) -> [u32; 4] {
    const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];
    let words = bytemuck::pod_read_unaligned::<[u32; 16]>(block);
    let [mut a, mut b, mut c, mut d] = state;
    for step in 0..64 {
        let (mixed, word) = match step / 16 {
            0 => (b & c | !b & d, step),
            1 => (d & b | !d & c, 5 * step + 1),
            2 => (b ^ c ^ d, 3 * step + 5),
            _ => (c ^ (b | !d), 7 * step),
        };
        let sum =
            a.wrapping_add(mixed).wrapping_add(sines[step]).wrapping_add(u32::from_le(words[word % 16]));
        (a, d, c, b) = (d, c, b, b.wrapping_add(sum.rotate_left(ROTATIONS[step / 16][step % 4])));
    }
    [state[0].wrapping_add(a), state[1].wrapping_add(b), state[2].wrapping_add(c), state[3].wrapping_add(d)]
}
