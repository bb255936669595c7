//! postcard is the oracle: the same values give the same bytes, and the same bytes are refused.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use shader_wire::{decode, encode, wire};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Leaf,
    Numbers(u8, u32, u64, i64),
    Text { text: String, bytes: Vec<u8>, flag: bool },
    Node(Box<Node>),
}
wire!(enum Tree { Leaf, Numbers(a, b, c, d), Text { text, bytes, flag }, Node(node) });

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Node {
    children: Vec<Option<Tree>>,
    named: BTreeMap<String, (usize, [u32; 2])>,
    set: BTreeSet<u32>,
}
wire!(struct Node { children, named, set });

/// Every length is as likely as any other.
fn number(rng: &mut Rng) -> u64 {
    [rng.u64(..), u64::MAX, 1 << 63][rng.usize(..3)] >> rng.u32(..64)
}

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..50)).map(|_| rng.char(..)).collect()
}

fn tree(rng: &mut Rng, depth: usize) -> Tree {
    match rng.usize(..3 + depth) {
        0 => Tree::Leaf,
        1 => Tree::Numbers(rng.u8(..), number(rng) as u32, number(rng), number(rng) as i64 ^ -rng.i64(0..2)),
        2 => Tree::Text { text: text(rng), bytes: text(rng).into(), flag: rng.bool() },
        _ => Tree::Node(Box::new(Node {
            children: (0..rng.usize(..4)).map(|_| rng.bool().then(|| tree(rng, depth - 1))).collect(),
            named: (0..rng.usize(..3))
                .map(|_| (text(rng), (number(rng) as usize, [7, rng.u32(..)])))
                .collect(),
            set: (0..rng.usize(..3)).map(|_| number(rng) as u32).collect(),
        })),
    }
}

#[test]
fn values_are_written_as_postcard_writes_them_and_read_back() {
    for seed in 0..2000 {
        let value = tree(&mut Rng::with_seed(seed), 3);
        let bytes = encode(&value);
        assert_eq!(bytes, postcard2::to_vec(&value).unwrap(), "seed {seed}");
        assert_eq!(decode(&bytes), Some(value), "seed {seed}");
    }
}

#[test]
fn damaged_bytes_are_read_or_refused_as_postcard_does() {
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = encode(&tree(&mut rng, 3));
        let place = rng.usize(..bytes.len());
        assert_eq!(decode::<Tree>(&bytes[..place]), None, "seed {seed}");
        bytes[place] = rng.u8(..);
        assert_eq!(decode::<Tree>(&bytes), postcard2::from_bytes(&bytes).ok(), "seed {seed}");
    }
}

#[test]
fn a_count_beyond_the_input_is_refused() {
    let count = encode(&usize::MAX);
    assert_eq!((decode::<Vec<u8>>(&count), decode::<Vec<String>>(&count)), (None, None));
}

#[test]
fn a_hash_takes_sixteen_bytes() {
    let bytes = encode(&(5u128, true));
    assert_eq!((bytes.len(), decode(&bytes)), (17, Some((5u128, true))));
}
