//! The materials, and what is drawn with them.

use std::any::Any;

use shader_runtime::ash::vk;
use shader_runtime::glam::{Affine3A, Quat, Vec3, vec2, vec3};
use shader_runtime::library::*;
use shader_runtime::material::{AssetNames, Materials};
use shader_runtime::vulkan::{Buffer, Headless, Heap, Image, ImageDesc, SURFACE_ROOT};
use shader_runtime::{Program, prelude::*};
use test_support::{Outcome, upload};

use super::meshes::Meshes;
use crate::shaders::showcase::materials as programs;

/// By shader index.
pub const PROGRAMS: [Program<SURFACE_ROOT>; 4] =
    [programs::GLTF, programs::TILES, programs::WORN, programs::LATTICE];
pub const SELECTED_INSTANCE: u32 = 3;

#[shader_struct(material)]
pub struct Tiles {
    #[shader(default = vec3(0.2, 0.21, 0.24), min = 0.0, max = 1.0)]
    pub color: Vec3,
    /// Tiles in a metre.
    #[shader(default = 0.7, min = 0.1, max = 3.0)]
    pub density: f32,
    #[shader(default = 0.45, min = 0.0, max = 1.0)]
    pub roughness: f32,
}

/// One material that wears through to another.
#[shader_struct(material)]
pub struct Worn {
    pub coat: MaterialRef<GltfMaterial>,
    pub base: MaterialRef<GltfMaterial>,
    /// How much of the base shows.
    #[shader(default = 0.47, min = 0.0, max = 1.0)]
    pub wear: f32,
    #[shader(default = 2.4, min = 0.5, max = 10.0)]
    pub patch_scale: f32,
}

#[shader_struct(material)]
pub struct Lattice {
    #[shader(default = vec3(0.05, 0.5, 0.42), min = 0.0, max = 1.0)]
    pub color: Vec3,
    /// The radius of each hole, in cells.
    #[shader(default = 0.4, min = 0.0, max = 0.7)]
    pub hole: f32,
    #[shader(default = "dimples")]
    pub normals: Texture2D,
}

pub struct Scene {
    pub materials: Materials,
    /// The parts that don't change between frames.
    pub constants: SurfaceScene,
    /// The instances that the window has sliders for.
    pub tunable: (MaterialRef<GltfMaterial>, MaterialRef<Worn>, MaterialRef<Lattice>, MaterialRef<Tiles>),
    _resources: Box<dyn Any>,
}

impl Scene {
    pub fn new(gpu: &Headless, heap: &Heap) -> Outcome<Self> {
        let (dimples, mut assets, mut materials) =
            (dimples(gpu)?, AssetNames::default(), Materials::default());
        // SAFETY: the scene keeps the image.
        let normal_texture = unsafe { heap.register(dimples.view())? };
        assets.name_handle("dimples", normal_texture);

        let flagged = |flag: MaterialFlag, opacity| MaterialHead {
            flags: flag.into(),
            opacity,
            ..MaterialHead::default()
        };
        let plain = |color: Vec3, metallic, roughness| GltfMaterial {
            base_color: color.extend(1.0).into(),
            metallic,
            roughness,
            ..GltfMaterial::default()
        };
        let gold = materials.insert(plain(vec3(1.0, 0.72, 0.28), 1.0, 0.22))?;
        let dimpled =
            materials.insert(GltfMaterial { normal_texture, ..plain(vec3(0.85, 0.85, 0.82), 0.0, 0.25) })?;
        let (coat, base) = (
            materials.insert(plain(vec3(0.55, 0.02, 0.02), 0.0, 0.2))?,
            materials.insert(plain(vec3(0.75, 0.77, 0.8), 1.0, 0.4))?,
        );
        let glass = materials.insert(GltfMaterial {
            head: flagged(MaterialFlag::Blended, 0.5),
            ..plain(vec3(0.1, 0.35, 0.95), 0.6, 0.08)
        })?;
        let lamp =
            materials.insert(GltfMaterial { emissive: [14.0, 6.0, 1.6], ..plain(Vec3::ZERO, 0.0, 1.0) })?;
        let tiles = materials.insert(Tiles::default())?;
        let worn = materials.insert(Worn { coat, base, ..Worn::default() })?;
        let lattice = materials.insert(Lattice {
            head: flagged(MaterialFlag::AlphaTested, 1.0),
            ..Lattice::with_assets(&mut assets)?
        })?;

        let mut meshes = Meshes::default();
        let (sphere, floor) = (meshes.sphere(), meshes.floor());
        let place = |mesh, material, scale, position| {
            let transform =
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), Quat::IDENTITY, position);
            SurfaceInstance { transform: transform.into(), material, ..mesh }
        };
        let row = [gold.block(), dimpled.block(), worn.block(), lattice.block(), glass.block()];
        let row = row
            .into_iter()
            .enumerate()
            .map(|(index, material)| place(sphere, material, 1.0, vec3(index as f32 * 2.3 - 4.6, 1.0, 0.0)));
        let lamp_position = vec3(2.3, 1.0, 0.0);
        let extras = [
            place(sphere, lamp.block(), 0.3, lamp_position),
            place(sphere, coat.block(), 0.45, vec3(5.2, 0.45, -2.2)),
        ];
        let instances: Vec<_> =
            [place(floor, tiles.block(), 90.0, Vec3::ZERO)].into_iter().chain(row).chain(extras).collect();
        let lights = [
            SurfaceLight::new([-0.55, 0.7, 0.45], 0.0, [2.6, 2.3, 1.9]),
            SurfaceLight::new(lamp_position.into(), 6.0, [3.0, 1.3, 0.35]),
        ];

        let buffers = (
            Buffer::new(gpu, &meshes.vertices)?,
            Buffer::new(gpu, &meshes.indices)?,
            Buffer::new(gpu, &instances)?,
            Buffer::new(gpu, &lights)?,
        );
        // SAFETY: the scene keeps the buffers.
        let constants = unsafe {
            SurfaceScene {
                vertices: heap.register(buffers.0.slice())?,
                indices: heap.register(buffers.1.slice())?,
                instances: heap.register(buffers.2.slice())?,
                instance_count: instances.len() as u32,
                lights: heap.register(buffers.3.slice())?,
                light_count: lights.len() as u32,
                ..SurfaceScene::default()
            }
        };
        Ok(Self {
            materials,
            constants,
            tunable: (gold, worn, lattice, tiles),
            _resources: Box::new((buffers, dimples)),
        })
    }
}

/// A normal map of round dents.
fn dimples(gpu: &Headless) -> Outcome<Image> {
    const SIZE: [u32; 2] = [1024, 512];
    let texel = |index: u32| {
        let offset = (vec2((index % SIZE[0]) as f32, (index / SIZE[0]) as f32) + 0.5) / 32.0 % 1.0 - 0.5;
        let slope = offset * vec2(-1.0, 1.0) * ((0.42 - offset.length()) * 12.0).clamp(0.0, 1.0) * 1.1;
        (slope.extend(1.0).normalize() * 0.5 + 0.5).extend(1.0).to_array().map(Unorm8::from)
    };
    // SAFETY: every device can sample this format.
    let image = unsafe {
        Image::new(gpu, ImageDesc::new_2d(vk::Format::R8G8B8A8_UNORM, SIZE, vk::ImageUsageFlags::SAMPLED))?
    };
    upload(gpu, &image, &(0..SIZE[0] * SIZE[1]).map(texel).collect::<Vec<_>>()).map(|()| image)
}
