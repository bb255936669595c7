//! Field types and their HLSL. The random test covers layouts; these cover meanings.

use serde::{Deserialize, Serialize};
use shader_runtime::vulkan::{Buffer, DescriptorSets, PipelineDesc, PipelineFactory};
use shader_runtime::{glam::*, prelude::*};
use test_support::on_device;

use crate::shaders::types as programs;
use crate::{dispatch, small_heap};

#[shader_struct]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Light {
    direction: Vec3,
    #[shader(default = 10.0, offset = 12)]
    range: f32,
    color: Vec3,
}

#[shader_struct]
#[derive(Debug, PartialEq)]
struct Scene {
    exposure: f32,
    light: Light,
    size: UVec2,
    transform: Mat4,
    weights: [f32; COUNT],
}

#[shader_struct]
struct Matrices {
    full: Mat4,
    plain: [[f32; 4]; 4],
    #[shader(as = Mat4)]
    foreign: old_glam::Mat4,
    affine: Affine3A,
    compact: Transform3x4,
    linear: Mat3,
    #[shader(as = Mat3)]
    from_arrays: [[f32; 3]; 3],
    #[shader(as = [f32; 3])]
    foreign_vector: old_glam::Vec3,
}

const BASE: usize = 2;
#[shader_const]
const COUNT: usize = BASE * 2 + 1;
#[shader_const]
const THIRD: f32 = 1.0 / 3.0 * std::f32::consts::PI;
#[shader_const]
const EDGES: [f32; COUNT] = [-0.0, f32::INFINITY, 1e-40, f32::MAX, 16_777_217u32 as f32];
#[shader_const]
const BIG: u64 = (1 << 63) | 5 << 32;
#[shader_const]
const LOWEST: i32 = i32::MIN;
#[shader_const]
const UP: Vec3 = Vec3::NEG_Y;
#[shader_const]
const PRECISE: f64 = 0.1;

#[shader_enum]
#[derive(Debug, PartialEq)]
enum Quality {
    Low = 2,
    High = Self::Low as u32 * 4,
}

#[shader_enum(flags)]
enum Layers {
    Camera = 1,
    Shadow = 1 << 4,
}

#[shader_struct]
#[derive(Debug)]
struct Metres(f32);

type Distance = Metres;

/// A comment that ends in a backslash \
#[shader_struct]
#[shader(hlsl = "uint sum() { return point_ + line_; }")]
#[derive(Debug)]
struct Awkward {
    /// */ #error not a comment ??/
    point: u32,
    /** A block
    #include "nowhere" \ */
    line: u32,
    default: u32,
    r#in: u32,
    r#static: u32,
    uint: u32,
    #[shader(rename = "other")]
    renamed: u32,
    #[cfg(any())]
    absent: Mat4,
    #[cfg(not(any()))]
    layers: Flags<Layers>,
    quality: Enum<Quality>,
    enabled: Bool32,
    distance: Distance,
}

#[derive(Clone, Copy, ShaderStruct)]
#[repr(C)]
struct Existing {
    scale: f32,
    _pad: [u32; 3],
    tint: [f32; 4],
}

#[shader_struct]
struct Node {
    value: u32,
    next: StructuredBuffer<Node>,
}

#[shader_struct(table)]
struct Walk {
    first: StructuredBuffer<Node>,
    sum: RwStructuredBuffer<u32>,
}

#[test]
fn a_struct_survives_root_constants_and_both_kinds_of_buffer() {
    let light = Light::new(vec3(1.0, 2.0, 3.0), 4.0, vec3(5.0, 6.0, 7.0));
    let transform = Mat4::from_cols_array(&std::array::from_fn(|index| index as f32));
    let scene = Scene::new(0.5, light, uvec2(640, 480), transform, [0.1, 0.2, 0.3, 0.4, 0.5]);
    on_device(|gpu| unsafe {
        let (constants, elements) = (Buffer::new(gpu, &[scene])?, Buffer::new(gpu, &[Scene::ZERO, scene])?);
        let copies = Buffer::<Scene>::zeroed(gpu, 3)?;
        let pipeline = PipelineFactory::new(gpu).create(PipelineDesc::compute(programs::ROUND_TRIP))?;
        let mut sets = DescriptorSets::new(&pipeline)?;
        sets.buffer(programs::round_trip::CONSTANTS, constants.slice())?;
        sets.buffer(programs::round_trip::ELEMENTS, elements.slice())?;
        sets.buffer(programs::round_trip::COPIES, copies.slice())?;
        gpu.run(|commands| {
            pipeline.bind(commands);
            sets.bind(commands);
            pipeline.dispatch(commands, &scene, [5, 1, 1]);
        })?;
        assert_eq!(copies.read()?, [scene; 3]);
        Ok(())
    });
}

#[test]
fn mul_means_what_it_does_in_glam() {
    let affine = Affine3A::from_cols_array(&std::array::from_fn(|index| index as f32 + 1.0));
    let (full, linear, v) = (Mat4::from(affine), Mat3::from(affine.matrix3), vec4(1.0, 10.0, 100.0, 1.0));
    let foreign = old_glam::Mat4::from_cols_array(&full.to_cols_array());
    let matrices = Matrices::new(
        full,
        full.to_cols_array_2d(),
        foreign,
        affine,
        affine.into(),
        linear,
        linear.to_cols_array_2d(),
        old_glam::Vec3::Z,
    );
    on_device(|gpu| {
        let (input, products) = (Buffer::new(gpu, &[matrices])?, Buffer::<Vec4>::zeroed(gpu, 8)?);
        dispatch((gpu, &small_heap(gpu)?), programs::MATRICES, (&(), 1), |commands, pipeline| unsafe {
            pipeline.set_root_buffer(commands, programs::matrices::M, input.slice());
            pipeline.set_untyped_root_buffer(commands, programs::matrices::PRODUCTS, products.slice());
        })?;
        let expected =
            [&[full * v; 5][..], &[(linear * v.xyz()).extend(1.0); 2], &[Vec3::Z.extend(1.0)]].concat();
        assert_eq!(products.read()?, expected);
        Ok(())
    });
}

#[test]
fn constants_are_exact_and_awkward_declarations_work() {
    let awkward = Awkward::new(
        1,
        2,
        4,
        8,
        16,
        32,
        64,
        Layers::Camera | Layers::Shadow,
        Quality::High.into(),
        true.into(),
        Metres(100.0),
    );
    let existing = Existing { scale: 20.0, _pad: [9; 3], tint: [1.0, 2.0, 3.0, 4.0] };
    on_device(|gpu| {
        let (input, words) = (Buffer::new(gpu, &[existing; 2])?, Buffer::<u32>::zeroed(gpu, 14)?);
        dispatch(
            (gpu, &small_heap(gpu)?),
            programs::CONSTANTS,
            (&awkward, 1),
            |commands, pipeline| unsafe {
                pipeline.set_root_buffer(commands, programs::constants::EXISTING, input.slice());
                pipeline.set_untyped_root_buffer(commands, programs::constants::WORDS, words.slice());
            },
        )?;
        let rest =
            [(BIG >> 32) as u32, LOWEST as u32, UP.y.to_bits(), PRECISE.to_bits() as u32, 127, 3, 1, 123];
        assert_eq!(words.read()?, [&[THIRD.to_bits()][..], &EDGES.map(f32::to_bits), &rest].concat());
        Ok(())
    });
}

#[test]
fn a_struct_can_hold_a_handle_to_its_own_kind() {
    on_device(|gpu| unsafe {
        let (heap, sum) = (small_heap(gpu)?, Buffer::<u32>::zeroed(gpu, 1)?);
        let (mut first, mut buffers) = (StructuredBuffer::UNSET, Vec::new());
        for value in [1, 20, 300] {
            let buffer = Buffer::new(gpu, &[Node::new(value, first)])?;
            first = heap.register(buffer.slice())?;
            buffers.push(buffer);
        }
        dispatch(
            (gpu, &heap),
            programs::LINKED,
            (&Walk { first, sum: heap.register(sum.slice())? }, 1),
            |_, _| {},
        )?;
        assert_eq!(sum.read()?, [321]);
        Ok(())
    });
}

#[test]
fn padding_is_zero_and_never_shows() {
    let light = Light { color: Vec3::ONE, ..Light::default() };
    assert_eq!(as_bytes(&[light])[28..], [0; 4]);
    assert_eq!(
        format!("{light:?}"),
        "Light { direction: Vec3(0.0, 0.0, 0.0), range: 10.0, color: Vec3(1.0, 1.0, 1.0) }"
    );
    let json = serde_json::to_string(&light).unwrap();
    assert_eq!(json, r#"{"direction":[0.0,0.0,0.0],"range":10.0,"color":[1.0,1.0,1.0]}"#);
    assert_eq!(as_bytes(&[serde_json::from_str::<Light>(&json).unwrap()]), as_bytes(&[light]));

    let mut dirty = light;
    shader_runtime::bytemuck::bytes_of_mut(&mut dirty)[28] = 1;
    assert_eq!(dirty, light);
}

#[test]
fn defaults_nest_and_ranges_follow_paths() {
    assert_eq!((Scene::default().light.range, Scene::default().transform), (10.0, Mat4::IDENTITY));
    assert_eq!(Awkward::default().quality.get(), Ok(Quality::Low));
    assert_eq!(Enum::<Quality>::from_u32(3).get().unwrap_err().to_string(), "3 is not a value of `Quality`");
    assert_eq!(field_range!(Scene, light.color), 32..44);
}

#[test]
fn a_table_refuses_values_too_large_for_their_bits() {
    #[shader_struct(table)]
    #[derive(Debug, PartialEq)]
    struct Bits {
        #[shader(bits = 4)]
        signed: i32,
        #[shader(bits = 20)]
        wide: Texture2D,
        narrow: Sampler,
        quality: Quality,
    }
    let fits = Bits { signed: -8, wide: Texture2D::from_index(1_000_000), ..Bits::default() };
    assert_eq!((fits.pack().unpack(), Bits::WORDS), (fits, 2));
    let message = |bits: Bits| bits.try_pack().unwrap_err().to_string();
    assert!(message(Bits { signed: 8, ..fits }).starts_with("`signed` is 8, which doesn't fit in 4 bits"));
    assert!(message(Bits { narrow: Sampler::from_index(4096), ..fits }).starts_with("`narrow` is 4096"));
    assert!(Bits::try_unpack(&shader_runtime::Packed::from_words([0; 2])).is_err());
}
