//! Materials on the device: their buffer and their pipelines.

use shader_runtime::ash::vk;
use shader_runtime::glam::Affine3A;
use shader_runtime::material::Materials;
use shader_runtime::vulkan::*;
use shader_runtime::{Target, library::*, prelude::*};
use test_support::{Outcome, on_device};

use crate::material_store::Primer;
use crate::shaders::materials as programs;
use crate::{SIZE, picture, small_heap, state};

#[shader_struct(material)]
pub struct Glow {
    color: [f32; 3],
    under: MaterialRef<Glow>,
}

#[shader_struct(table)]
pub struct ReadHeads {
    materials: RawBuffer,
    opacities: RwStructuredBuffer<f32>,
    first: u32,
}

/// Records a frame after each of `changes`, all before any has run. It gives each frame's handle, and the
/// opacities that it saw in blocks 1 and 2.
fn frames_in_flight(
    gpu: &Headless,
    changes: &[&dyn Fn(&mut Materials) -> Outcome],
) -> Outcome<(Vec<RawBuffer>, Vec<[f32; 2]>)> {
    let (heap, mut store) = (small_heap(gpu)?, Materials::default());
    let (mut buffer, seen) = (MaterialBuffer::new(&heap)?, Buffer::<f32>::zeroed(gpu, 3 * changes.len())?);
    store.insert(Primer::default())?;
    store.insert(Primer::default())?;
    // SAFETY: the shader reads blocks that exist, and all that it uses outlives the run.
    let handles = unsafe {
        let opacities = heap.register(seen.slice())?;
        let pipeline =
            PipelineFactory::new(gpu).with_heap(&heap).create(PipelineDesc::compute(programs::READ_HEADS))?;
        gpu.run(|commands| {
            let frames = changes.iter().zip(0..).map(|(change, frame)| {
                change(&mut store)?;
                let materials = buffer.upload(commands, &mut store)?;
                heap.bind(commands, pipeline.bind_point());
                pipeline.bind(commands);
                pipeline.dispatch(commands, &ReadHeads { materials, opacities, first: 3 * frame }, [3, 1, 1]);
                heap.end_frame();
                Ok(materials)
            });
            frames.collect::<Outcome<Vec<_>>>()
        })??
    };
    Ok((handles, seen.read()?.chunks(3).map(|frame| [frame[1], frame[2]]).collect()))
}

fn fade(store: &mut Materials, block: u32, opacity: f32) -> Outcome {
    Ok(store.update(MaterialRef::<Primer>::from_block(block), |primer| primer.head.opacity = opacity)?)
}

#[test]
fn frames_in_flight_keep_their_values_through_changes_and_growth() {
    on_device(|gpu| {
        let grow =
            |store: &mut Materials| (0..100).try_for_each(|_| Ok(_ = store.insert(Primer::default())?));
        let (handles, seen) = frames_in_flight(
            gpu,
            &[&|_| Ok(()), &|store| fade(store, 1, 0.5), &|store| fade(store, 1, 0.25), &grow, &|store| {
                fade(store, 2, 0.0)
            }],
        )?;
        assert_eq!(seen, [[1.0, 1.0], [0.5, 1.0], [0.25, 1.0], [0.25, 1.0], [0.25, 0.0]]);
        assert!(handles[0] == handles[2] && handles[2] != handles[3] && handles[3] == handles[4]);
        Ok(())
    });
}

#[test]
fn only_the_listed_changes_are_uploaded() {
    on_device(|gpu| {
        let hide_one_change = |store: &mut Materials| {
            fade(store, 1, 0.5)?;
            store.take_changes();
            fade(store, 2, 0.5)
        };
        assert_eq!(frames_in_flight(gpu, &[&|_| Ok(()), &hide_one_change])?.1, [[1.0, 1.0], [1.0, 0.5]]);
        Ok(())
    });
}

#[test]
fn scattered_changes_reach_the_buffer_by_dispatch_by_copy_and_with_a_full_heap() {
    const BLOCKS: u32 = 300;
    on_device(|gpu| {
        for (has_scatter, is_full) in [(false, false), (true, false), (true, true)] {
            let (heap, mut store) = (small_heap(gpu)?, Materials::default());
            let seen = Buffer::<f32>::zeroed(gpu, 3 * BLOCKS as usize)?;
            let mut buffer =
                if has_scatter { MaterialBuffer::new(&heap)? } else { MaterialBuffer::copying(&heap) };
            (1..BLOCKS).try_for_each(|_| store.insert(Primer::default()).map(drop))?;
            let mut expected = Vec::new();
            // SAFETY: the shader reads blocks that exist, and all that it uses outlives the run.
            unsafe {
                let (factory, opacities) =
                    (PipelineFactory::new(gpu).with_heap(&heap), heap.register(seen.slice())?);
                let reader = factory.create(PipelineDesc::compute(programs::READ_HEADS))?;
                gpu.run(|commands| {
                    for frame in 0..3 {
                        // Runs of one block, and then of two.
                        for block in (1..BLOCKS).rev().filter(|block| block % 3 < frame) {
                            fade(&mut store, block, (frame * BLOCKS + block) as f32)?;
                        }
                        expected.extend(
                            store
                                .bytes()
                                .chunks(32)
                                .map(|block| f32::from_ne_bytes(block[8..12].try_into().unwrap())),
                        );
                        let materials = buffer.upload(commands, &mut store)?;
                        while is_full && heap.register::<RawBuffer>(seen.slice().bytes()).is_ok() {}
                        heap.bind(commands, reader.bind_point());
                        reader.bind(commands);
                        reader.dispatch(
                            commands,
                            &ReadHeads { materials, opacities, first: frame * BLOCKS },
                            [BLOCKS, 1, 1],
                        );
                        heap.end_frame();
                    }
                    Outcome::Ok(())
                })??;
            }
            assert_eq!((seen.read()?, expected[2 * BLOCKS as usize + 4]), (expected, 604.0));
        }
        Ok(())
    });
}

#[test]
fn only_alpha_tested_variants_discard() {
    // OpKill, OpTerminateInvocation and OpDemoteToHelperInvocation.
    const DISCARDS: [u32; 3] = [252, 4416, 5380];
    let shaders = programs::GLOW.shaders(Target::Spirv).map(|shader| {
        let words = shader.words();
        let mut starts = std::iter::successors(Some(5), |at| {
            Some(at + (words[*at] >> 16) as usize).filter(|next| *next < words.len())
        });
        (shader.reflection.entry_name.as_str(), starts.any(|at| DISCARDS.contains(&(words[at] & 0xffff))))
    });
    let mut shaders: Vec<_> = shaders.collect();
    shaders.sort_unstable();
    assert_eq!(
        shaders,
        [
            ("PS_alpha_tested", true),
            ("PS_alpha_tested_depth", true),
            ("PS_blended", false),
            ("PS_opaque", false)
        ]
    );
}

/// Draws a red layer in `pass`, and then an opaque layer behind it whose green is blended with blue. It gives a
/// pixel on the left, where alpha is 0.4, and one on the right.
fn layers(
    gpu: &Headless,
    uses_mesh_stage: bool,
    pass: MaterialPass,
    is_backed: bool,
) -> Outcome<[[u8; 3]; 2]> {
    let (heap, mut store) = (small_heap(gpu)?, Materials::default());
    let mut glow = |color, under| store.insert(Glow { color, under, ..Default::default() });
    let (red, blue) = (glow([1.0, 0.0, 0.0], MaterialRef::NONE)?, glow([0.0, 0.0, 1.0], MaterialRef::NONE)?);
    let green = glow([0.0, 1.0, 0.0], blue)?;
    let instances = [(red, 0.25), (green, 0.5)].map(|(material, z)| SurfaceInstance {
        transform: Affine3A::from_translation([0.0, 0.0, z].into()).into(),
        material: material.block(),
        triangle_count: 1,
        ..Default::default()
    });
    let vertices = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]].map(|uv: [f32; 2]| SurfaceVertex {
        position: [uv[0] * 2.0 - 1.0, uv[1] * 2.0 - 1.0, 0.0],
        normal: [0.0, 0.0, 1.0],
        uv,
        ..Default::default()
    });
    let (instances, vertices) = (Buffer::new(gpu, &instances)?, Buffer::new(gpu, &vertices)?);
    // These serve as indices, as each draw's instance, and from the second on, as the count.
    let numbers = Buffer::new(gpu, &[0u32, 1, 2])?;
    let arguments = Buffer::new(gpu, &[if uses_mesh_stage { [1u32, 1, 1, 0] } else { [3, 1, 0, 0] }])?;
    let (mut buffer, mut stages) = (MaterialBuffer::new(&heap)?, SurfaceStages::new(gpu, programs::STAGES));
    stages.uses_mesh_stage = uses_mesh_stage;
    // SAFETY: every index is in range, and all that the draws use outlives them.
    let pixels = unsafe {
        let scene = SurfaceScene {
            view_projection: shader_runtime::glam::Mat4::IDENTITY.to_cols_array_2d(),
            eye: [0.0, 0.0, -1.0],
            vertices: heap.register(vertices.slice())?,
            indices: heap.register(numbers.slice())?,
            instances: heap.register(instances.slice())?,
            materials: gpu.run(|commands| buffer.upload(commands, &mut store))??,
            ..Default::default()
        };
        let (draws, scene) = (scene.indices, Buffer::new(gpu, &[scene])?);
        let root = SurfacePass { scene: heap.register(scene.slice())?, draws, first_draw: 0 };
        let factory = PipelineFactory::new(gpu).with_heap(&heap);
        let create = |pass| factory.create(stages.pipeline(programs::GLOW, pass, state()));
        let pipelines = [create(pass)?, create(MaterialPass::Opaque)?];
        picture(gpu, |commands| {
            heap.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            for (pipeline, first_draw) in pipelines.iter().zip(0..=u32::from(is_backed)) {
                let root = SurfacePass { first_draw, ..root };
                stages.draw(commands, pipeline, &root, arguments.slice(), numbers.slice().part(1, 1));
            }
        })?
    };
    Ok([0, SIZE - 1].map(|x| [pixels[x][0], pixels[x][1], pixels[x][2]]))
}

#[test]
fn each_pass_draws_with_either_geometry_stage() {
    let (black, red, behind) = ([0; 3], [255, 0, 0], [0, 153, 102]);
    on_device(|gpu| {
        for uses_mesh_stage in [false, true] {
            for (pass, is_backed, expected) in [
                (MaterialPass::Opaque, true, [red, red]),
                (MaterialPass::AlphaTested, true, [behind, red]),
                (MaterialPass::DepthOnly, true, [black, black]),
                (MaterialPass::AlphaTestedDepth, true, [behind, black]),
                (MaterialPass::Blended, false, [[102, 0, 0], red]),
                // It writes no depth.
                (MaterialPass::Blended, true, [behind, behind]),
            ] {
                assert_eq!(
                    layers(gpu, uses_mesh_stage, pass, is_backed)?,
                    expected,
                    "{pass:?} {uses_mesh_stage}"
                );
            }
        }
        Ok(())
    });
}
