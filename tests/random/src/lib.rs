//! Random structs and tables. Building this crate lays each one out, checks it with all three witnesses and
//! compiles it for SPIR-V and DXIL. The test then reads and writes it on the device in every use.

#![cfg(test)]

use std::fmt::Debug;

use shader_runtime::vulkan::{Buffer, DescriptorSets, Headless, PipelineDesc, PipelineFactory};
use shader_runtime::{Binding, Matches, Variant};
use test_support::{Outcome, on_device};

mod shaders {
    shader_runtime::include_shaders!();
}

#[allow(unused_imports, clippy::needless_update, clippy::useless_conversion, clippy::unnecessary_cast)]
mod cases {
    use super::{Headless, Outcome, check};
    use shader_runtime::{glam::*, half::f16, prelude::*};

    include!(concat!(env!("OUT_DIR"), "/cases/cases.rs"));
}

#[test]
fn every_case_round_trips() {
    // The validation layer slows down as a device ages.
    for cases in cases::CASES.chunks(100) {
        on_device(|gpu| cases.iter().try_for_each(|case| case(gpu)));
    }
}

fn check<T, const FINGERPRINT: u64>(
    gpu: &Headless,
    program: &str,
    is_tight: bool,
    value: T,
    expected: &[u32],
) -> Outcome
where
    T: Matches<FINGERPRINT> + Default + PartialEq + Debug,
{
    const USES: [&str; 5] =
        ["structured buffer", "raw buffer", "pointer", "constant buffer", "root constants"];
    let program = Variant::by_name(shaders::package(), program, &[])?;
    let (constants, elements) = (Buffer::new(gpu, &[value])?, Buffer::new(gpu, &[T::default(), value])?);
    let [written, raw_written, pointer_written] = [(); 3].map(|()| Buffer::<T>::zeroed(gpu, 2).unwrap());
    let pointers = Buffer::new(gpu, &[elements.address().get(), 0, pointer_written.address().get(), 0])?;
    let words = Buffer::<u32>::zeroed(gpu, USES.len() * expected.len())?;
    let has_root = program.info().root == FINGERPRINT;

    // SAFETY: each buffer is as large as the shader's accesses, and outlives the run.
    unsafe {
        let pipeline = PipelineFactory::new(gpu).create(PipelineDesc::compute(program))?;
        let mut sets = DescriptorSets::new(&pipeline)?;
        let slices = [
            ("constants", &constants),
            ("elements", &elements),
            ("raw", &elements),
            ("written", &written),
            ("raw_written", &raw_written),
        ];
        for (name, buffer) in slices {
            sets.untyped_buffer(Binding { name }, buffer.slice())?;
        }
        sets.untyped_buffer(Binding { name: "pointers" }, pointers.slice())?
            .untyped_buffer(Binding { name: "words" }, words.slice())?;
        gpu.run(|commands| {
            pipeline.bind(commands);
            sets.bind(commands);
            pipeline.taking::<T, FINGERPRINT>().iter().for_each(|typed| typed.push(commands, &value));
            gpu.device().cmd_dispatch(commands, 1, 1, 1);
        })?;
        let name = pipeline.name();
        let use_count = if is_tight { 3 } else { 4 + usize::from(has_root) };
        for (usage, read) in USES.iter().zip(words.read()?.chunks(expected.len())).take(use_count) {
            assert_eq!(read, expected, "{name} was misread from a {usage}");
        }
        for (usage, buffer) in USES.iter().zip([written, raw_written, pointer_written]) {
            assert_eq!(buffer.read()?[1], value, "{name} was miswritten to a {usage}");
            assert!(
                buffer.bytes()[..size_of::<T::Bytes>()].iter().all(|byte| *byte == 0),
                "{name} spilt in a {usage}"
            );
        }
    }
    Ok(())
}
