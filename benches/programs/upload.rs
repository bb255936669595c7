//! Writes 100,000 structs of 96 bytes. It is a crate of its own so that it can be built in each profile.

use std::{hint::black_box, time::Instant};

use glam::{Mat4, Vec3};
use shader_runtime::prelude::*;

#[shader_struct]
struct Ours {
    transform: Mat4,
    color: Vec3,
    normal: Vec3,
}

#[derive(Clone, Default, encase::ShaderType)]
struct Theirs {
    transform: Mat4,
    color: Vec3,
    normal: Vec3,
}

fn main() {
    const COUNT: usize = 100_000;
    let (ours, theirs) = (vec![Ours::default(); COUNT], vec![Theirs::default(); COUNT]);
    // The sources are hidden from the optimiser, which would turn a copy of known bytes into a fill.
    let (bytes, mut mapped) = (as_bytes(&ours), vec![1u8; COUNT * 96]);
    let mut time = |write: &dyn Fn(&mut [u8])| {
        let samples = (0..30).map(|_| {
            let started = Instant::now();
            write(black_box(&mut mapped));
            started.elapsed().as_secs_f64() * 1e3
        });
        samples.fold(f64::MAX, f64::min)
    };
    let memcpy = time(&|mapped| mapped.copy_from_slice(black_box(bytes)));
    let ours = time(&|mapped| Ours::write_slice(black_box(&ours), mapped));
    let encase = time(&|mapped| encase::StorageBuffer::new(mapped).write(&theirs).unwrap());
    eprintln!("{ours:.2} ms, {:.2}x memcpy's {memcpy:.2}; 1/{:.1} of encase's {encase:.2}", ours / memcpy, encase / ours);
}
