//! Lines that a compute shader draws, in clip space.

use shader_runtime::ash::vk;
use shader_runtime::glam::Mat4;
use shader_runtime::vulkan::*;
use shader_runtime::{Stage, Target, Variant, library::*, prelude::*};
use test_support::{Outcome, on_device};

use crate::shaders::debug as programs;
use crate::{SIZE, picture, small_heap, state};

#[shader_struct]
pub struct Sketch {
    from: [f32; 3],
    shape: Enum<Figure>,
    to: [f32; 3],
    tests_depth: u32,
    lines: DebugLines,
}

#[shader_enum]
pub enum Figure {
    /// One for each thread, `to` apart.
    Dot,
    Stroke,
    Bounds,
}

/// The program with drawing off, on, and left out of the source.
fn variants() -> Vec<Variant<{ Sketch::FINGERPRINT }>> {
    programs::SKETCH.variants().collect()
}

fn sketch(shape: Figure, from: [f32; 3], to: [f32; 3]) -> Sketch {
    Sketch { from, to, shape: shape.into(), tests_depth: 1, ..Default::default() }
}

/// Draws one frame, and gives how many pixels it covered.
fn covered(gpu: &Headless, heap: &Heap, debug: &DebugDraw, sketch: Sketch, threads: u32) -> Outcome<usize> {
    let factory = PipelineFactory::new(gpu).with_heap(heap);
    let zeros = Buffer::<u32>::zeroed(gpu, 4)?;
    let sketch = Sketch { lines: debug.lines(), ..sketch };
    // SAFETY: the calls are in the order that `DebugDraw` asks for, and each run is waited for.
    let pixels = unsafe {
        let compute = factory.create(PipelineDesc::compute(variants().remove(1)))?;
        let lines = factory.create(DebugDraw::pipeline(programs::LINES, state()))?;
        gpu.run(|commands| {
            debug.begin(commands);
            heap.bind(commands, compute.bind_point());
            compute.bind(commands);
            compute.dispatch(commands, &sketch, [threads, 1, 1]);
            debug.end(commands);
        })?;
        let pass = DebugLinesPass {
            view_projection: Mat4::IDENTITY.to_cols_array_2d(),
            viewport_size: [SIZE as f32; 2],
            ..Default::default()
        };
        picture(gpu, |commands| {
            heap.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            // An empty bucket of materials comes first, whose count lavapipe would apply to the lines too.
            lines.bind(commands);
            lines.push(commands, &pass);
            gpu.device().cmd_draw_indirect_count(commands, zeros.raw(), 0, zeros.raw(), 0, 1, 16);
            debug.draw(commands, &lines, pass);
        })?
    };
    assert!(pixels.iter().all(|pixel| [[0; 4], [255, 51, 0, 255]].contains(pixel)), "{pixels:?}");
    Ok(pixels.iter().filter(|pixel| pixel[0] != 0).count())
}

#[test]
fn shapes_cover_the_pixels_that_their_thickness_says() {
    on_device(|gpu| {
        let heap = small_heap(gpu)?;
        let debug = DebugDraw::new(&heap, 12)?;
        let draw = |sketch| covered(gpu, &heap, &debug, sketch, 1);
        assert_eq!(draw(sketch(Figure::Stroke, [-0.5, 0.0, 0.5], [0.5, 0.0, 0.5]))?, 10 * 2);
        assert_eq!(draw(sketch(Figure::Bounds, [-0.5, -0.5, 0.2], [0.5, 0.5, 0.8]))?, 10 * 10 - 6 * 6);
        // Half of it is before the near plane.
        assert_eq!(draw(sketch(Figure::Stroke, [-0.5, 0.0, -0.5], [0.5, 0.0, 0.5]))?, 6 * 2);
        let too_far = sketch(Figure::Dot, [0.0, 0.0, 1.5], [0.0; 3]);
        assert_eq!((draw(too_far)?, draw(Sketch { tests_depth: 0, ..too_far })?), (0, 2 * 2));
        assert_eq!(debug.dropped(), 0);
        Ok(())
    });
}

#[test]
fn a_full_buffer_drops_the_excess_and_says_how_much() {
    on_device(|gpu| {
        let (heap, dots) = (small_heap(gpu)?, sketch(Figure::Dot, [-0.875, 0.0, 0.5], [0.25, 0.0, 0.0]));
        let debug = DebugDraw::new(&heap, 5)?;
        for (count, drawn, dropped) in [(8, 5, 3), (5, 5, 0), (2, 2, 0)] {
            assert_eq!((covered(gpu, &heap, &debug, dots, count)?, debug.dropped()), (4 * drawn, dropped));
        }
        let without_room = DebugDraw::new(&heap, 0)?;
        assert_eq!((covered(gpu, &heap, &without_room, dots, 8)?, without_room.dropped()), (0, 8));
        Ok(())
    });
}

#[test]
fn it_can_be_dropped_while_its_frame_is_in_flight() {
    on_device(|gpu| {
        let heap = small_heap(gpu)?;
        let debug = DebugDraw::new(&heap, 1)?;
        // SAFETY: these are outside a render pass, and the heap outlives the run.
        unsafe {
            gpu.run(|commands| {
                debug.begin(commands);
                debug.end(commands);
                drop(debug);
            })?;
        }
        assert_eq!(gpu.validation_messages(), [""; 0]);
        Ok(())
    });
}

#[test]
fn switched_off_it_leaves_nothing_in_the_blob() -> Outcome {
    for target in [Target::Spirv, Target::Dxil] {
        let sizes =
            variants().into_iter().map(|variant| Ok(variant.shader(target, Stage::Compute)?.bytes().len()));
        let sizes = sizes.collect::<Outcome<Vec<_>>>()?;
        assert!(sizes[0] == sizes[2] && sizes[0] < sizes[1], "{target}: {sizes:?}");
    }
    Ok(())
}
