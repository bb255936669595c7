//! The HLSL library on the device, against its formulas.

use std::f32::consts::{PI, TAU};

use shader_runtime::glam::{Vec3, Vec4, vec2, vec3, vec4};
use shader_runtime::prelude::*;
use shader_runtime::vulkan::{Buffer, PipelineDesc, PipelineFactory};
use test_support::on_device;

use crate::{shaders, small_heap};

#[shader_struct(table)]
pub struct Probe {
    inputs: StructuredBuffer<Vec4>,
    outputs: RwStructuredBuffer<Vec4>,
    count: u32,
    subject: Subject,
}

#[shader_enum]
pub enum Subject {
    Scattering,
    Integrals,
    Directional,
    PointLight,
    Ambient,
    Srgb,
    YCoCg,
    Primaries,
    Hsv,
    Curves,
    Neutral,
    Mis,
    Directions,
    Unorm,
    Snorm,
    Halves,
    SharedExponent,
    Octahedral,
    Random,
}

/// A BSDF and where it is seen from.
#[derive(Clone, Copy, Debug)]
struct Surface {
    color: Vec3,
    metallic: f32,
    roughness: f32,
    view: Vec3,
}

fn probe(subject: Subject, cases: impl IntoIterator<Item = [Vec4; 3]>) -> Vec<[Vec4; 2]> {
    let (cases, mut results): (Vec<_>, _) = (cases.into_iter().collect(), Vec::new());
    on_device(|gpu| {
        let (heap, count) = (small_heap(gpu)?, cases.len() as u32);
        let (inputs, outputs) =
            (Buffer::new(gpu, cases.as_flattened())?, Buffer::<Vec4>::zeroed(gpu, 2 * cases.len())?);
        // SAFETY: the shader checks its thread against the count, and the buffers outlive the run.
        unsafe {
            let root = Probe {
                inputs: heap.register(inputs.slice())?,
                outputs: heap.register(outputs.slice())?,
                count,
                subject,
            };
            let pipeline =
                PipelineFactory::new(gpu).with_heap(&heap).create(PipelineDesc::compute(shaders::PROBE))?;
            gpu.run(|commands| {
                heap.bind(commands, pipeline.bind_point());
                pipeline.bind(commands);
                pipeline.dispatch(commands, &root, [count, 1, 1]);
            })?;
        }
        results = outputs.read()?.chunks(2).map(|pair| [pair[0], pair[1]]).collect();
        Ok(())
    });
    results
}

/// Each input with its two results, for a function of one vector.
fn map(subject: Subject, inputs: impl IntoIterator<Item = Vec4>) -> Vec<(Vec4, Vec4, Vec4)> {
    let inputs: Vec<Vec4> = inputs.into_iter().collect();
    let results = probe(subject, inputs.iter().map(|input| [*input; 3]));
    inputs.into_iter().zip(results).map(|(input, [first, second])| (input, first, second)).collect()
}

/// The tolerance is relative above 1.
#[track_caller]
fn assert_near(found: Vec4, expected: Vec3, tolerance: f32) {
    let is_near = (found.truncate() - expected).abs().cmple(expected.abs().max(Vec3::ONE) * tolerance).all();
    assert!(is_near, "found {found}, expected {expected}");
}

/// Every combination of three values.
fn cube(values: &[f32]) -> Vec<Vec4> {
    let pairs = values.iter().flat_map(|x| values.iter().map(|y| (*x, *y)));
    pairs.flat_map(|(x, y)| values.iter().map(move |z| vec4(x, y, *z, x))).collect()
}

fn word(halves: Vec4) -> u32 {
    halves.x as u32 | (halves.y as u32) << 16
}

fn direction(z: f32, turn: f32) -> Vec3 {
    (vec2((TAU * turn).cos(), (TAU * turn).sin()) * (1.0 - z * z).sqrt()).extend(z)
}

fn surfaces(color: Vec3, roughnesses: &[f32]) -> Vec<Surface> {
    let kinds =
        roughnesses.iter().flat_map(|roughness| [0.0, 0.5, 1.0].map(|metallic| (*roughness, metallic)));
    let seen = |(roughness, metallic)| {
        [1.0, 0.6, 0.15].map(|z| Surface { color, metallic, roughness, view: direction(z, 0.0) })
    };
    kinds.flat_map(seen).collect()
}

impl Surface {
    fn case(self, last: Vec4) -> [Vec4; 3] {
        [self.color.extend(self.metallic), self.view.extend(self.roughness), last]
    }

    /// Appendix B of the glTF specification, except that the base is dimmed at the more grazing direction.
    fn evaluate(self, light: Vec3) -> Vec3 {
        if light.z <= 0.0 {
            return Vec3::ZERO;
        }
        let (view, half, a2) = (self.view, (self.view + light).normalize(), self.roughness.powi(4));
        let distribution = a2 / (PI * (half.z * half.z * (a2 - 1.0) + 1.0).powi(2));
        let lambda = |z: f32| ((1.0 + a2 * (1.0 / (z * z) - 1.0)).sqrt() - 1.0) / 2.0;
        let specular = distribution / (1.0 + lambda(view.z) + lambda(light.z)) / (4.0 * view.z * light.z);
        let fresnel = |f0: Vec3, cosine: f32| f0 + (1.0 - f0) * (1.0 - cosine).powi(5);
        let (coat, cosine) = (Vec3::splat(0.04), view.dot(half));
        let dielectric =
            (1.0 - fresnel(coat, view.z.min(light.z))) * self.color / PI + fresnel(coat, cosine) * specular;
        dielectric.lerp(fresnel(self.color, cosine) * specular, self.metallic)
    }
}

/// The pdf's integral, the albedo and the mean direction's x and z: by a grid, and by the BSDF's samples.
fn integrals(surfaces: &[Surface]) -> Vec<[Vec4; 2]> {
    const ROWS: usize = 384;
    let rows =
        |surface: Surface| (0..ROWS).map(move |row| surface.case(vec4(row as f32, ROWS as f32, 0.0, 0.0)));
    let shares = probe(Subject::Integrals, surfaces.iter().copied().flat_map(rows));
    shares.chunks(ROWS).map(|rows| [0, 1].map(|way| rows.iter().map(|row| row[way]).sum())).collect()
}

#[test]
fn the_bsdf_is_that_of_gltf() {
    let lights = [direction(0.9, 0.5), direction(0.3, 0.1), direction(0.6, 0.48), direction(-0.2, 0.5)];
    let surfaces = surfaces(vec3(0.9, 0.5, 0.1), &[0.3, 0.6, 1.0]);
    let cases: Vec<_> = surfaces.iter().flat_map(|surface| lights.map(|light| (*surface, light))).collect();
    let results =
        probe(Subject::Scattering, cases.iter().map(|(surface, light)| surface.case(light.extend(0.0))));
    for ((surface, light), [found, _]) in cases.into_iter().zip(results) {
        assert_near(found, surface.evaluate(light), 1e-3);
    }
}

#[test]
fn the_pdf_integrates_to_one_and_describes_the_samples() {
    let surfaces = surfaces(vec3(0.9, 0.5, 0.1), &[0.35, 0.6, 1.0]);
    for (surface, [by_grid, by_samples]) in surfaces.iter().zip(integrals(&surfaces)) {
        assert!((by_grid.x - 1.0).abs() < 0.005, "{surface:?}: {by_grid}");
        assert!(by_grid.abs_diff_eq(by_samples, 0.01), "{surface:?}: {by_grid} {by_samples}");
    }
}

#[test]
fn a_white_furnace_gains_no_energy() {
    let surfaces = surfaces(Vec3::ONE, &[0.0, 0.1, 0.3, 0.6, 1.0]);
    for (surface, [_, by_samples]) in surfaces.iter().zip(integrals(&surfaces)) {
        // A rough metal loses what would have bounced twice.
        let least = if surface.roughness < 0.2 { 0.9 } else { 0.3 };
        assert!((least..1.002).contains(&by_samples.y), "{surface:?}: {}", by_samples.y);
    }
}

#[test]
fn lights_follow_the_cosine_the_distance_and_the_range() {
    // The shader's normal is +Y.
    let world = |local: Vec3| vec3(local.y, local.z, local.x);
    let (surfaces, light) = (surfaces(vec3(0.9, 0.5, 0.1), &[0.4, 1.0]), direction(0.7, 0.4));
    let lit = |subject, last: Vec4, scale: f32| {
        let cases =
            surfaces.iter().map(|surface| Surface { view: world(surface.view), ..*surface }.case(last));
        for (surface, [found, _]) in surfaces.iter().zip(probe(subject, cases)) {
            assert_near(found, surface.evaluate(light) * light.z * 3.0 * scale, 1e-3);
        }
    };
    lit(Subject::Directional, world(light).extend(0.0), 1.0);
    lit(Subject::Directional, -world(light).extend(0.0), 0.0);
    lit(Subject::PointLight, (world(light) * 2.0).extend(4.0), (1.0 - 0.5f32.powi(4)) / 4.0);
    lit(Subject::PointLight, (world(light) * 2.0).extend(1.9), 0.0);
}

#[test]
fn ambient_light_gains_no_energy() {
    let surfaces = surfaces(Vec3::ONE, &[0.0, 0.3, 0.6, 1.0]);
    let cases = surfaces
        .iter()
        .map(|own| Surface { view: vec3(own.view.x, own.view.z, 0.0), ..*own }.case(Vec4::ZERO));
    for (surface, [found, _]) in surfaces.iter().zip(probe(Subject::Ambient, cases)) {
        let least = if surface.metallic == 0.0 { 0.999 } else { 0.4 };
        assert!((least..1.0001).contains(&found.x), "{surface:?}: {found}");
    }
}

#[test]
fn colour_spaces_match_their_definitions() {
    let colors = || cube(&[0.0, 0.002, 0.18, 0.7, 1.0]);
    let encode = |x: f32| if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
    for (color, encoded, back) in map(Subject::Srgb, colors()) {
        assert_near(encoded, color.truncate().map(encode), 1e-4);
        assert_near(back, color.truncate(), 1e-4);
    }
    for (color, encoded, back) in map(Subject::YCoCg, colors()) {
        let [r, g, b, _] = color.to_array();
        assert_near(encoded, vec3(r + 2.0 * g + b, 2.0 * (r - b), 2.0 * g - r - b) / 4.0, 1e-6);
        assert_near(back, color.truncate(), 1e-6);
    }
    // A change of primaries keeps the luminance, and so keeps white.
    for (color, wide, _) in map(Subject::Primaries, colors()) {
        let luminance = color.truncate().dot(vec3(0.2126, 0.7152, 0.0722));
        assert!((wide.w - luminance).abs() < 1e-6, "{color}");
        assert!((wide.truncate().dot(vec3(0.2627, 0.6780, 0.0593)) - luminance).abs() < 2e-4, "{color}");
    }
    for (hsv, found, _) in map(Subject::Hsv, cube(&[0.0, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 1.0])) {
        let (v, f) = (hsv.z, (hsv.x * 6.0).fract());
        let [p, q, t] = [1.0, f, 1.0 - f].map(|part| v * (1.0 - hsv.y * part));
        let sectors = [[v, t, p], [q, v, p], [p, v, t], [p, q, v], [t, p, v], [v, p, q]];
        assert_near(found, sectors[(hsv.x * 6.0) as usize % 6].into(), 1e-5);
    }
}

#[test]
fn tone_maps_match_their_curves() {
    let colors = || cube(&[0.0, 0.05, 0.5, 0.9, 4.0, 60000.0]);
    for (color, reinhard, aces) in map(Subject::Curves, colors()) {
        let x = color.truncate();
        assert_near(reinhard, x / (1.0 + x), 1e-5);
        assert_near(
            aces,
            ((2.51 * x * x + 0.03 * x) / (2.43 * x * x + 0.59 * x + 0.14)).min(Vec3::ONE),
            1e-5,
        );
    }
    for (color, found, _) in map(Subject::Neutral, colors()) {
        let darkest = color.min_element();
        let lowered =
            color.truncate() - if darkest < 0.08 { darkest - 6.25 * darkest * darkest } else { 0.04 };
        let peak = lowered.max_element();
        let new_peak = 1.0 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
        let compressed = (lowered * new_peak / peak)
            .lerp(Vec3::splat(new_peak), 1.0 - 1.0 / (0.15 * (peak - new_peak) + 1.0));
        assert_near(found, if peak < 0.76 { lowered } else { compressed }, 1e-4);
    }
}

#[test]
fn packed_words_have_the_standard_bits_and_unpack() {
    for (value, back, halves) in map(Subject::Unorm, cube(&[-1.0, 0.2, 0.61, 1.0, 2.0])) {
        let bytes = value.to_array().map(|part| (part * 255.0).round() as u8);
        assert_eq!(word(halves), u32::from_le_bytes(bytes));
        assert!(back.abs_diff_eq(Vec4::from(bytes.map(f32::from)) / 255.0, 1e-6), "{value}");
    }
    for (value, back, halves) in map(Subject::Snorm, cube(&[-2.0, -0.4, 0.0, 0.25, 1.0])) {
        let [x, y] = [value.x, value.y].map(|part| (part.clamp(-1.0, 1.0) * 32767.0).round() as i16);
        assert_eq!([halves.x as u16, halves.y as u16], [x as u16, y as u16]);
        assert_near(back, vec3(x.into(), y.into(), 0.0) / 32767.0, 1e-6);
    }
    let (_, back, halves) = map(Subject::Halves, [vec4(1.5, -65504.0, 0.0, 0.0)])[0];
    assert_eq!((word(halves), back.x, back.y), (0xfbff_3e00, 1.5, -65504.0));
    for (value, back, halves) in map(Subject::SharedExponent, cube(&[-1.0, 1e-6, 0.3, 0.9995, 700.0, 1e9])) {
        let (color, word) = (value.truncate().clamp(Vec3::ZERO, Vec3::splat(65408.0)), word(halves));
        let step = 2f32.powi((word >> 27) as i32 - 24);
        let decoded = Vec3::from([0, 9, 18].map(|shift| (word >> shift & 511) as f32)) * step;
        assert_near(back, decoded, 1e-5);
        assert!(decoded.abs_diff_eq(color, (color.max_element() / 511.0).max(3e-8)), "{color} {decoded}");
    }
    let normals =
        cube(&[-1.0, -0.3, 0.0, 0.6, 1.0]).into_iter().filter_map(|value| value.truncate().try_normalize());
    for (normal, back, _) in map(Subject::Octahedral, normals.map(|normal| normal.extend(0.0))) {
        assert_near(back, normal.truncate(), 1e-4);
    }
}

#[test]
fn random_numbers_are_pcg() {
    let next = |state: &mut u32| {
        *state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let word = ((*state >> ((*state >> 28) + 4)) ^ *state).wrapping_mul(277_803_737);
        (word >> 22) ^ word
    };
    for (seed, floats, halves) in map(Subject::Random, cube(&[0.0, 1.0, 77.0, 1e6])) {
        let mut state = next(&mut (seed.x as u32).wrapping_add(next(&mut (seed.y as u32))));
        assert_eq!(word(halves), next(&mut state));
        assert_eq!([floats.x, floats.y], [(); 2].map(|()| (next(&mut state) >> 8) as f32 / 16_777_216.0));
    }
}

#[test]
fn directions_invert_their_distributions() {
    for (u, sphere, cosine) in map(Subject::Directions, cube(&[0.0, 0.3, 0.8, 0.999])) {
        assert_near(sphere, direction(1.0 - 2.0 * u.x, u.y), 1e-3);
        assert_near(cosine, direction((1.0 - u.x).sqrt(), u.y), 1e-3);
    }
}

#[test]
fn mis_weights_hold_for_zero_and_huge_densities() {
    for (pdfs, weights, _) in map(Subject::Mis, cube(&[0.0, 1e-20, 0.5, 3.0, 1e30])) {
        let (own, other) = (f64::from(pdfs.x), f64::from(pdfs.y));
        let weight = |power| {
            if own > 0.0 { (own.powi(power) / (own.powi(power) + other.powi(power))) as f32 } else { 0.0 }
        };
        assert_near(weights, vec3(weight(1), weight(2), 0.0), 1e-5);
    }
}
