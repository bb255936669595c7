//! Updating and uploading 1,000 materials, in a small store and in a large one.

use std::hint::black_box;

use shader_runtime::material::{MaterialError, Materials};
use shader_runtime::vulkan::{Headless, Heap, MaterialBuffer};
use shader_runtime::{ash::vk, glam::Vec4, prelude::*};

use crate::measure::{in_turns, median, seconds};

const UPDATED: usize = 1000;
const MANY: usize = 100_000;

#[shader_struct(material)]
struct Paint {
    color: Vec4,
    roughness: f32,
}

type Instances = [MaterialRef<Paint>];
/// The size of a store, and which of its instances a frame updates.
type Pattern = (usize, fn(&mut fastrand::Rng, usize) -> usize);
type Update = fn(&mut Materials, &Instances) -> Result<(), MaterialError>;
/// Updates these instances, and records their upload.
type Frame = Box<dyn FnMut(vk::CommandBuffer, &Instances) -> anyhow::Result<()>>;

const PATTERNS: [Pattern; 4] = [
    (UPDATED, |_, index| index),
    (MANY, |_, index| index),
    (MANY, |_, index| index * (MANY / UPDATED)),
    (MANY, |rng, _| rng.usize(..MANY)),
];
const WAYS: [&str; 4] =
    ["update", "update_each", "update, with only copies", "a plain array, with no upload"];
const SIDES: usize = PATTERNS.len() * WAYS.len();

pub fn updates() -> anyhow::Result<()> {
    let gpu = Headless::new()?;
    let (heap, mut frames) = (Heap::new(&gpu, Default::default())?, Vec::new());
    let singly: Update = |materials, chosen| {
        chosen.iter().try_for_each(|instance| materials.update(*instance, |paint| paint.roughness += 1.0))
    };
    let together: Update =
        |materials, chosen| materials.update_each(chosen, |_, paint| paint.roughness += 1.0);
    for (count, _) in PATTERNS {
        frames.push([
            store(count, singly, MaterialBuffer::new(&heap)?)?,
            store(count, together, MaterialBuffer::new(&heap)?)?,
            store(count, singly, MaterialBuffer::copying(&heap))?,
            plain_array(count),
        ]);
    }
    let (mut rng, mut recording) = (fastrand::Rng::with_seed(1), [const { Vec::new() }; SIDES]);
    let whole = in_turns::<SIDES>(101, |side| {
        let (way, pattern, mut outcome) = (side / PATTERNS.len(), side % PATTERNS.len(), Ok(()));
        // Each instance takes one block, and the first block is "none".
        let choose = |index| MaterialRef::from_block(PATTERNS[pattern].1(&mut rng, index) as u32 + 1);
        let chosen: Vec<_> = (0..UPDATED).map(choose).collect();
        let record = |commands| seconds(|| outcome = frames[pattern][way](commands, &chosen));
        let mut recorded = Ok(0.0);
        // SAFETY: the run is the whole frame, and has finished when it returns.
        let time = seconds(|| unsafe {
            recorded = gpu.run(record);
            heap.frame_finished(heap.end_frame());
        });
        recording[side].push(recorded?);
        outcome.map(|()| time)
    })?;
    println!("{}: 1,000 of 1,000; and of 100,000 as neighbours, evenly spread and at random", gpu.name());
    for (span, times) in
        [("until the device has finished", whole), ("recording alone", recording.map(median))]
    {
        println!("{span}");
        for (way, [few, many @ ..]) in WAYS.iter().zip(times.as_chunks::<{ PATTERNS.len() }>().0) {
            let many = many.map(|time| format!("{:.0} us ({:.2}x)", time * 1e6, time / few));
            println!("  {way}: {:.0} us; {}", few * 1e6, many.join(", "));
        }
    }
    Ok(())
}

fn store(count: usize, update: Update, mut buffer: MaterialBuffer) -> anyhow::Result<Frame> {
    let mut materials = Materials::default();
    (0..count).try_for_each(|_| materials.insert(Paint::default()).map(drop))?;
    Ok(Box::new(move |commands, chosen| {
        update(&mut materials, chosen)?;
        // SAFETY: there is no render pass, and each buffer keeps to its store.
        Ok(unsafe { buffer.upload(commands, &mut materials) }.map(drop)?)
    }))
}

/// Shows what the machine's memory charges for the same addresses.
fn plain_array(count: usize) -> Frame {
    let mut blocks = vec![[1f32; 8]; count + 1];
    Box::new(move |_, chosen| {
        chosen.iter().for_each(|instance| blocks[instance.block() as usize][7] += 1.0);
        black_box(&mut blocks);
        Ok(())
    })
}
