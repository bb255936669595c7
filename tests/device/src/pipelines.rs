//! A draw or dispatch with each kind of pipeline.

use shader_runtime::ash::{self, vk};
use shader_runtime::vulkan::*;
use shader_runtime::{AddressMode, Filter, SamplerPreset, Stage, glam::*, prelude::*};
use test_support::{Outcome, download, on_device, render, upload};

use crate::shaders::pipelines::{self as programs, specialized};
use crate::small_heap;

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const PAINT: Paint = Paint { color: vec4(1.0, 0.2, 0.0, 1.0) };

#[shader_struct(table)]
pub struct Paint {
    color: Vec4,
}

#[shader_struct(tight)]
#[shader(size = 12)]
pub struct Corner2D {
    position: Vec2,
    #[shader(semantic = "COLOR1")]
    color: [Unorm8; 4],
}

#[shader_struct(tight)]
pub struct Tint {
    scales: [[f32; 4]; 2],
}

#[shader_struct(table)]
struct Rays {
    scene: AccelerationStructure,
    results: RwStructuredBuffer<u32>,
}

#[shader_enum]
enum Bias {
    Small = 1000,
    Large = 5000,
}

pub fn fill(state: GraphicsState) -> PipelineDesc<{ Paint::FINGERPRINT }> {
    PipelineDesc::graphics(programs::FILL, state)
}

/// The colour that `draw` leaves in the middle of a small target.
fn drawn(
    gpu: &Headless,
    desc: PipelineDesc<{ Paint::FINGERPRINT }>,
    draw: impl FnOnce(vk::CommandBuffer, &Pipeline<{ Paint::FINGERPRINT }>),
) -> Outcome<[u8; 4]> {
    unsafe {
        let target =
            Image::new(gpu, ImageDesc::new_2d(FORMAT, [4, 4], vk::ImageUsageFlags::COLOR_ATTACHMENT))?;
        let (pipeline, mut barriers) = (PipelineFactory::new(gpu).create(desc)?, Barriers::new(gpu)?);
        gpu.run(|commands| {
            render(gpu, commands, &mut barriers, (&target, None), || {
                pipeline.bind(commands);
                pipeline.push(commands, &PAINT);
                draw(commands, &pipeline);
            })
        })??;
        Ok(download(gpu, &mut barriers, &target)?[5])
    }
}

#[test]
fn vertex_tessellation_geometry_and_mesh_pipelines_draw() {
    on_device(|gpu| unsafe {
        let triangle = |desc| drawn(gpu, desc, |commands, _| gpu.device().cmd_draw(commands, 3, 1, 0, 0));
        let state = || GraphicsState::new(&[FORMAT]);
        let plain = || fill(state()).entry("VS_main").entry("PS_main");
        assert_eq!(triangle(plain())?, [255, 51, 0, 255]);
        assert_eq!(triangle(fill(state()).entry("VS_main").entry("PS_swapped"))?, [0, 51, 255, 255]);
        assert_eq!(triangle(plain().stage(Stage::Geometry, programs::AMPLIFY))?, [255, 51, 0, 0]);
        assert_eq!(
            triangle(plain().stage(Stage::Hull, programs::AMPLIFY).stage(Stage::Domain, programs::AMPLIFY))?,
            [51, 0, 255, 255]
        );
        let culled = state().cull(vk::CullModeFlags::FRONT_AND_BACK, vk::FrontFace::CLOCKWISE);
        assert_eq!(triangle(fill(culled).entry("VS_main").entry("PS_main"))?, [0; 4]);

        let mesh = PipelineDesc::graphics(programs::MESH, state())
            .stage(Stage::Pixel, programs::FILL)
            .entry("PS_main");
        assert_eq!(
            drawn(gpu, mesh, |commands, pipeline| pipeline.draw_mesh(commands, &PAINT, [1; 3]))?,
            [255, 51, 0, 255]
        );
        Ok(())
    });
}

#[test]
fn vertex_attributes_are_matched_by_semantic() {
    on_device(|gpu| unsafe {
        let corners = [vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0)]
            .map(|position| Corner2D { position, color: [200, 100, 50, 255].map(Unorm8) });
        let (corners, tints) = (
            Buffer::new(gpu, &corners)?,
            Buffer::new(gpu, &[Tint { scales: [[9.0; 4], [0.5, 1.0, 2.0, 1.0]] }])?,
        );
        let desc = fill(GraphicsState::new(&[FORMAT]).vertices::<Corner2D>().instances::<Tint>())
            .entry("VS_buffers")
            .entry("PS_main");
        let color = drawn(gpu, desc, |commands, _| {
            gpu.device().cmd_bind_vertex_buffers(commands, 0, &[corners.raw(), tints.raw()], &[0, 0]);
            gpu.device().cmd_draw(commands, 3, 1, 0, 0);
        })?;
        assert_eq!(color, [100, 100, 100, 255]);
        Ok(())
    });
}

#[test]
fn a_callers_render_pass_works() {
    on_device(|gpu| unsafe {
        let (device, layout) = (gpu.device(), vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        let attachment = [vk::AttachmentDescription::default()
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::DONT_CARE)
            .final_layout(layout)];
        let reference =
            [vk::AttachmentReference { attachment: 0, layout: vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL }];
        let subpass = [vk::SubpassDescription::default().color_attachments(&reference)];
        let pass = device.create_render_pass(
            &vk::RenderPassCreateInfo::default().attachments(&attachment).subpasses(&subpass),
            None,
        )?;
        let target =
            Image::new(gpu, ImageDesc::new_2d(FORMAT, [1, 1], vk::ImageUsageFlags::COLOR_ATTACHMENT))?;
        let views = [target.view().view];
        let framebuffer = device.create_framebuffer(
            &vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(1)
                .height(1)
                .layers(1),
            None,
        )?;
        let pipeline = PipelineFactory::new(gpu)
            .create(fill(GraphicsState::in_render_pass(pass, 0, 1)).entry("VS_main").entry("PS_main"))?;
        let area = vk::Rect2D::from(vk::Extent2D { width: 1, height: 1 });
        gpu.run(|commands| {
            device.cmd_begin_render_pass(
                commands,
                &vk::RenderPassBeginInfo::default()
                    .render_pass(pass)
                    .framebuffer(framebuffer)
                    .render_area(area),
                vk::SubpassContents::INLINE,
            );
            device.cmd_set_viewport(commands, 0, &[vk::Viewport::default().width(1.0).height(1.0)]);
            device.cmd_set_scissor(commands, 0, &[area]);
            pipeline.bind(commands);
            pipeline.push(commands, &PAINT);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_render_pass(commands);
        })?;
        device.destroy_framebuffer(framebuffer, None);
        device.destroy_render_pass(pass, None);
        assert_eq!(
            download::<[u8; 4]>(gpu, Barriers::new(gpu)?.assume_layout(target.view(), layout)?, &target)?,
            [[255, 51, 0, 255]]
        );
        Ok(())
    });
}

#[test]
fn rays_reach_each_part_of_the_binding_table() {
    on_device(|gpu| unsafe {
        let extension = ash::khr::acceleration_structure::Device::new(gpu.instance(), gpu.device());
        let address = |address: u64| vk::DeviceOrHostAddressConstKHR { device_address: address };
        let build = |ty, geometry: vk::AccelerationStructureGeometryKHR| -> Outcome<_> {
            let (geometries, mut sizes) =
                ([geometry.flags(vk::GeometryFlagsKHR::OPAQUE)], Default::default());
            let info =
                vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(ty).geometries(&geometries);
            extension.get_acceleration_structure_build_sizes(
                vk::AccelerationStructureBuildTypeKHR::DEVICE,
                &info,
                &[1],
                &mut sizes,
            );
            let (storage, scratch) = (
                Buffer::<u8>::zeroed(gpu, sizes.acceleration_structure_size as usize)?,
                Buffer::<u8>::zeroed(gpu, sizes.build_scratch_size as usize + 256)?,
            );
            let created = vk::AccelerationStructureCreateInfoKHR::default()
                .ty(ty)
                .buffer(storage.raw())
                .size(sizes.acceleration_structure_size);
            let structure = extension.create_acceleration_structure(&created, None)?;
            let info = info.dst_acceleration_structure(structure).scratch_data(vk::DeviceOrHostAddressKHR {
                device_address: scratch.address().get().next_multiple_of(256),
            });
            gpu.run(|commands| {
                extension.cmd_build_acceleration_structures(
                    commands,
                    &[info],
                    &[&[vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(1)]],
                )
            })?;
            Ok((structure, storage))
        };
        let corners = Buffer::new(gpu, &[Vec3::ZERO, Vec3::X, Vec3::Y])?;
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_stride(12)
            .max_vertex(2);
        let triangles =
            triangles.vertex_data(address(corners.address().get())).index_type(vk::IndexType::NONE_KHR);
        let geometry = vk::AccelerationStructureGeometryKHR::default();
        let (bottom, _storage) = build(
            vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
            geometry.geometry(vk::AccelerationStructureGeometryDataKHR { triangles }),
        )?;

        #[shader_struct(tight)]
        struct Instance {
            transform: Transform3x4,
            index_and_mask: u32,
            offset_and_flags: u32,
            structure: u64,
        }
        let structure = extension.get_acceleration_structure_device_address(
            &vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom),
        );
        let instance = Buffer::new(gpu, &[Instance::new(Transform3x4::IDENTITY, 0xff << 24, 0, structure)])?;
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .data(address(instance.address().get()));
        let geometry = geometry
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        let (top, _storage) = build(vk::AccelerationStructureTypeKHR::TOP_LEVEL, geometry)?;

        let (heap, results) = (small_heap(gpu)?, Buffer::<u32>::zeroed(gpu, 3)?);
        let factory = PipelineFactory::new(gpu).with_heap(&heap);
        let needs =
            &programs::RAYS.shader(shader_runtime::Target::Spirv, Stage::RayGeneration)?.reflection.features;
        assert!(!needs.contains(&"rayQuery".into()));
        let unlisted = factory.create(PipelineDesc::ray_tracing(programs::RAYS, RayTracingState::default()));
        assert!(unlisted.is_err_and(|error| error.to_string().contains("several miss shaders")));
        let state =
            RayTracingState { miss: vec!["sky".into(), "ground".into()], ..RayTracingState::default() };
        let pipeline = factory.create(PipelineDesc::ray_tracing(programs::RAYS, state))?;
        let rays = Rays { scene: heap.register(top)?, results: heap.register(results.slice())? };
        gpu.run(|commands| {
            heap.bind(commands, pipeline.bind_point());
            pipeline.bind(commands);
            pipeline.trace_rays(commands, &rays, [3, 1, 1]);
        })?;
        [top, bottom].iter().for_each(|structure| extension.destroy_acceleration_structure(*structure, None));
        assert_eq!(results.read()?, [10, 20, 30]);
        Ok(())
    });
}

#[test]
fn keys_and_specialisation_choose_the_code() {
    let key = specialized::Key {
        negate: true,
        scale: 10,
        step: 2,
        shape: specialized::Shape::Cube,
        bias: Bias::Large.into(),
    };
    let error = |key| programs::SPECIALIZED.variant(key).unwrap_err().to_string();
    assert_eq!(
        error(specialized::Key { scale: 100, ..key }),
        "`pipelines/specialized` excludes the variant NEGATE=true SCALE=100 STEP=2 SHAPE=CUBE BIAS=Large"
    );
    assert!(
        error(specialized::Key { step: 4, ..key })
            .contains("has no variant Key { negate: true, scale: 10, step: 4")
    );
    assert_eq!(programs::SPECIALIZED.variants().count(), 60);

    on_device(|gpu| unsafe {
        let variants =
            [key, specialized::Key::default()].map(|key| programs::SPECIALIZED.variant(key).unwrap());
        let descs = variants
            .clone()
            .map(|variant| PipelineDesc::compute(variant).specialize("offset", 0.5f32).untyped());
        let (pipelines, result) =
            (PipelineFactory::new(gpu).create_all(descs)?, Buffer::<f32>::zeroed(gpu, 1)?);
        for (variant, expected) in variants.into_iter().zip([4920.5, 1001.5]) {
            assert_eq!(pipelines.by_name(&variant.to_string())?.raw(), pipelines.get(variant.clone())?.raw());
            let pipeline = pipelines.get(variant)?;
            let mut sets = DescriptorSets::new(pipeline)?;
            sets.untyped_buffer(specialized::RESULT, result.slice())?;
            gpu.run(|commands| {
                pipeline.bind(commands);
                sets.bind(commands);
                pipeline.dispatch(commands, &(), [1; 3]);
            })?;
            assert_eq!(result.read()?, [expected]);
        }
        Ok(())
    });
}

#[test]
fn registers_of_each_class_and_combined_samplers_work_without_a_heap() {
    use programs::combined::*;
    on_device(|gpu| unsafe {
        let image =
            Image::new(gpu, ImageDesc::new_2d(vk::Format::R32_SFLOAT, [1, 1], vk::ImageUsageFlags::SAMPLED))?;
        upload(gpu, &image, &[3.0f32])?;
        let sampler = gpu
            .device()
            .create_sampler(&SamplerPreset::new(Filter::Point, AddressMode::Clamp).into(), None)?;
        let (scale, result) = (Buffer::new(gpu, &[10.0f32])?, Buffer::<f32>::zeroed(gpu, 1)?);
        let pipeline = PipelineFactory::new(gpu).create(PipelineDesc::compute(programs::COMBINED))?;
        assert_eq!(pipeline.set_layouts()[1].bindings()[0].binding, 7);
        let mut sets = DescriptorSets::new(&pipeline)?;
        sets.untyped_buffer(SCALE, scale.slice())?.untyped_buffer(RESULT, result.slice())?;
        sets.image(SEPARATE, image.view())?.sampler(POINT_CLAMP, sampler)?.combined(
            TOGETHER,
            image.view(),
            sampler,
        )?;
        assert!(sets.sampler(SEPARATE, sampler).is_err());
        gpu.run(|commands| {
            pipeline.bind(commands);
            sets.bind(commands);
            pipeline.dispatch(commands, &(), [1; 3]);
        })?;
        gpu.device().destroy_sampler(sampler, None);
        assert_eq!(result.read()?, [33.0]);
        Ok(())
    });
}
