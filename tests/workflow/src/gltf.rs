//! The stock material's textures, and image-based lighting.

use shader_runtime::ash::vk;
use shader_runtime::glam::{Vec4, vec3, vec4};
use shader_runtime::material::Materials;
use shader_runtime::vulkan::*;
use shader_runtime::{library::GltfMaterial, prelude::*};
use test_support::{on_device, upload};

use crate::shaders::materials::INSPECT;
use crate::{COLOR, picture, small_heap, state};

#[shader_struct(table)]
pub struct Inspect {
    materials: RawBuffer,
    block: u32,
    environment: TextureCube,
}

#[test]
fn textures_scale_their_factors_and_a_mirror_shows_each_face_of_the_sky() {
    on_device(|gpu| {
        let (heap, mut store, texel) = (small_heap(gpu)?, Materials::default(), vec4(0.2, 0.6, 0.8, 0.4));
        let faces = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0].map(|red| vec4(red, 1.0 - red, 0.2, 0.0));
        let (mut buffer, desc) =
            (MaterialBuffer::new(&heap)?, ImageDesc::new_2d(COLOR, [1, 1], vk::ImageUsageFlags::SAMPLED));
        // SAFETY: every device can sample this format, and all that the draw uses outlives it.
        let pixels = unsafe {
            let image = Image::new(gpu, desc)?;
            let sky = Image::new(gpu, ImageDesc { view_type: vk::ImageViewType::CUBE, layers: 6, ..desc })?;
            upload(gpu, &image, &[texel.to_array().map(Unorm8::from)])?;
            upload(gpu, &sky, &faces.map(|face| face.to_array().map(Unorm8::from)))?;
            let texture = heap.register(image.view())?;
            let material = store.insert(GltfMaterial {
                base_color: [0.5; 4],
                roughness: 0.5,
                metallic: 0.25,
                emissive: [1.0, 0.5, 0.0],
                normal_scale: 2.0,
                occlusion_strength: 0.5,
                base_color_texture: texture,
                metallic_roughness_texture: texture,
                normal_texture: texture,
                occlusion_texture: texture,
                emissive_texture: texture,
                ..Default::default()
            })?;
            let root = Inspect {
                materials: gpu.run(|commands| buffer.upload(commands, &mut store))??,
                block: material.block(),
                environment: heap.register(sky.view())?,
            };
            let pipeline = PipelineFactory::new(gpu)
                .with_heap(&heap)
                .create(PipelineDesc::graphics(INSPECT, state()))?;
            picture(gpu, |commands| {
                heap.bind(commands, pipeline.bind_point());
                pipeline.bind(commands);
                pipeline.push(commands, &root);
                gpu.device().cmd_draw(commands, 3, 1, 0, 0);
            })?
        };
        // The shader's normal, tangent and bitangent are X, Y and Z.
        let normal = (vec3(0.6, -0.6 * 2.0, 0.2 * 2.0).normalize() * 0.5 + 0.5).extend(0.0);
        let surface = [texel * 0.5, vec4(0.3, 0.2, 0.6, 0.5), vec4(0.2, 0.3, 0.0, 0.0), normal];
        for (pixel, expected) in pixels.iter().zip(surface.iter().chain(&faces)) {
            let found = Vec4::from(pixel.map(f32::from)) / 255.0;
            assert!(found.abs_diff_eq(*expected, 0.01), "found {found}, expected {expected}");
        }
        Ok(())
    });
}
