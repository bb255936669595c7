//! A particle fountain. Each step appends the survivors to the other of two lists.

use shader_runtime::ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stages};
use shader_runtime::vulkan::{Barriers, Buffer, Headless, Heap, PipelineDesc, PipelineFactory};
use shader_runtime::{glam::Vec3, prelude::*};
use test_support::Outcome;

use crate::post_process::Passes;
use crate::shaders;

#[shader_const]
pub const GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);
#[shader_const]
pub const STEP_SECONDS: f32 = 1.0 / 64.0;
#[shader_const]
pub const LIFE_STEPS: u32 = 80;
#[shader_const]
pub const BIRTHS_PER_STEP: u32 = 128;

#[shader_struct(tight)]
#[shader(size = 28)]
#[derive(Debug)]
pub struct Particle {
    pub position: Vec3,
    pub velocity: Vec3,
    pub age: u32,
}

#[shader_struct(table)]
pub struct Simulate {
    pub before: StructuredBuffer<Particle>,
    pub before_count: RawBuffer,
    pub after: AppendBuffer<Particle>,
    #[shader(bits = 20)]
    pub step: u32,
}

/// The particles that are alive after `steps` steps.
pub fn run(gpu: &Headless, steps: u32) -> Outcome<Vec<Particle>> {
    const CAPACITY: u32 = BIRTHS_PER_STEP * LIFE_STEPS;
    let (heap, mut barriers) = (Heap::new(gpu, Default::default())?, Barriers::new(gpu)?);
    let list =
        || Outcome::Ok((Buffer::<Particle>::zeroed(gpu, CAPACITY as usize)?, Buffer::<u32>::zeroed(gpu, 1)?));
    let lists = [list()?, list()?];
    // SAFETY: the buffers outlive the run, and the shader stays within them.
    unsafe {
        let pipelines = PipelineFactory::new(gpu)
            .with_heap(&heap)
            .create_all([PipelineDesc::compute(shaders::PARTICLES).untyped()])?;
        let table = |from: usize| -> Outcome<_> {
            let ((before, before_count), (after, counter)) = (&lists[from], &lists[1 - from]);
            let after =
                AppendBuffer::new(heap.register(after.slice())?, heap.register(counter.slice().bytes())?);
            Ok(Simulate {
                before: heap.register(before.slice())?,
                before_count: heap.register(before_count.slice().bytes())?,
                after,
                step: 0,
            })
        };
        let tables = [table(0)?, table(1)?];
        gpu.run(|commands| {
            let mut passes = Passes { commands, heap: &heap, pipelines: &pipelines, barriers: &mut barriers };
            (0..steps).try_for_each(|step| {
                let counter = lists[1 - step as usize % 2].1.raw();
                passes.barriers.buffer(counter, Stages::ALL_TRANSFER, Access::TRANSFER_WRITE).flush(commands);
                gpu.device().cmd_fill_buffer(commands, counter, 0, 4, 0);
                passes.compute(
                    shaders::PARTICLES,
                    &Simulate { step, ..tables[step as usize % 2] },
                    [CAPACITY, 1, 1],
                )
            })
        })??;
    }
    let (particles, count) = &lists[steps as usize % 2];
    Ok(particles.read()?[..count.read()?[0] as usize].to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particles_live_their_span_and_follow_parabolas() {
        test_support::on_device(|gpu| {
            let particles = run(gpu, LIFE_STEPS + 5)?;
            assert!(
                (0..LIFE_STEPS)
                    .all(|age| particles.iter().filter(|one| one.age == age).count()
                        == BIRTHS_PER_STEP as usize)
            );
            assert_eq!(particles.len() as u32, BIRTHS_PER_STEP * LIFE_STEPS);
            for particle in particles {
                let seconds = particle.age as f32 * STEP_SECONDS;
                let launch = particle.velocity - GRAVITY * seconds;
                assert!((launch.length() - 6.0).abs() < 1e-3, "{particle:?}");
                assert!(
                    particle.position.abs_diff_eq((launch + particle.velocity) / 2.0 * seconds, 1e-3),
                    "{particle:?}"
                );
            }
            Ok(())
        });
    }
}
