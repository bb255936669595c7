//! The same shaders and bytes give the same results on Vulkan, OpenGL, OpenGL ES and wgpu.

#![expect(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks each test's Vulkan use")]

#[cfg(target_os = "linux")]
mod opengl;

use portable::scene::{self, Corner, SIZE};
use portable::{shaders, webgpu::WebGpu};
use shader_runtime::ash::vk;
use shader_runtime::bytemuck::cast_slice;
use shader_runtime::vulkan::*;
use shader_runtime::{AddressMode, Filter, SamplerPreset, Stage, Target};
use test_support::{download, on_device, render, upload};

/// Three `Matrices` of 80 floats.
fn numbers() -> Vec<f32> {
    (0..3 * 80).map(|index| (index * 7 % 31) as f32).collect()
}

fn vulkan_picture() -> Vec<[u8; 4]> {
    let mut pixels = Vec::new();
    on_device(|gpu| unsafe {
        let format = vk::Format::R8G8B8A8_UNORM;
        let image = |side, usage| Image::new(gpu, ImageDesc::new_2d(format, [side; 2], usage));
        let pattern = image(2, vk::ImageUsageFlags::SAMPLED)?;
        let target = image(SIZE, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        upload(gpu, &pattern, &scene::PATTERN)?;
        let preset = SamplerPreset::new(Filter::Point, AddressMode::Wrap);
        let sampler = gpu.device().create_sampler(&preset.into(), None)?;
        let (corners, lighting) =
            (Buffer::new(gpu, &scene::corners())?, Buffer::new(gpu, &[scene::lighting()])?);
        let state = GraphicsState::new(&[format]).vertices::<Corner>();
        let pipeline = PipelineFactory::new(gpu).create(PipelineDesc::graphics(shaders::CARD, state))?;
        let (mut sets, mut barriers) = (DescriptorSets::new(&pipeline)?, Barriers::new(gpu)?);
        sets.buffer(shaders::card::LIGHTING, lighting.slice())?;
        sets.image(shaders::card::PATTERN, pattern.view())?.sampler(shaders::card::POINT_WRAP, sampler)?;
        gpu.run(|commands| {
            render(gpu, commands, &mut barriers, (&target, None), || {
                pipeline.bind(commands);
                sets.bind(commands);
                pipeline.push(commands, &scene::pose());
                gpu.device().cmd_bind_vertex_buffers(commands, 0, &[corners.raw()], &[0]);
                gpu.device().cmd_draw(commands, 6, 1, 0, 0);
            })
        })??;
        gpu.device().destroy_sampler(sampler, None);
        pixels = download(gpu, &mut barriers, &target)?;
        Ok(())
    });
    pixels
}

fn vulkan_numbers() -> Vec<f32> {
    let mut results = Vec::new();
    on_device(|gpu| unsafe {
        let buffer = Buffer::new(gpu, &numbers())?;
        let pipeline = PipelineFactory::new(gpu).create(PipelineDesc::compute(shaders::MATRICES))?;
        let mut sets = DescriptorSets::new(&pipeline)?;
        sets.untyped_buffer(shaders::matrices::MATRICES, buffer.slice())?;
        gpu.run(|commands| {
            pipeline.bind(commands);
            sets.bind(commands);
            pipeline.dispatch(commands, &(), [1; 3]);
        })?;
        results = buffer.read()?;
        Ok(())
    });
    assert_ne!(results, numbers());
    results
}

/// APIs may round a channel differently, and nothing more.
fn assert_same_picture(api: &str, pixels: &[[u8; 4]]) {
    let expected = vulkan_picture();
    let covered = expected.iter().filter(|pixel| pixel[3] == 255).count();
    assert_eq!((covered, pixels.len()), (expected.len() / 4, expected.len()));
    let pairs = pixels.as_flattened().iter().zip(expected.as_flattened());
    assert_eq!(
        pairs.filter(|(got, expected)| got.abs_diff(**expected) > 1).count(),
        0,
        "channels differ on {api}"
    );
}

#[test]
fn wgpu_draws_the_same_pixels() {
    assert_same_picture("wgpu", &WebGpu::new().unwrap().draw().unwrap());
}

#[test]
fn wgpu_reads_and_writes_the_same_matrices() {
    let (gpu, shader) =
        (WebGpu::new().unwrap(), shaders::MATRICES.shader(Target::Wgsl, Stage::Compute).unwrap());
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu.module(&shader),
        entry_point: Some(&shader.reflection.entry_name),
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer =
        gpu.buffer(cast_slice(&numbers()), wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    let entry = wgpu::BindGroupEntry {
        binding: shader.reflection.bindings[0].slot,
        resource: buffer.as_entire_binding(),
    };
    let layout = &pipeline.get_bind_group_layout(0);
    let group =
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &[entry] });
    let mut commands = gpu.device.create_command_encoder(&Default::default());
    let mut pass = commands.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    let results = gpu.read::<f32>(commands, buffer.size() as usize, |commands, staging| {
        commands.copy_buffer_to_buffer(&buffer, 0, staging, 0, None)
    });
    assert_eq!(results.unwrap(), vulkan_numbers());
}

#[test]
fn reflection_describes_each_targets_own_resources() {
    let bindings = |target, stage| {
        let reflection = shaders::CARD.shader(target, stage).unwrap().reflection;
        let lines = reflection
            .bindings
            .iter()
            .map(|it| format!("{} {:?} {} {}", it.name, it.kind, it.slot, it.target_name));
        lines.collect::<Vec<_>>()
    };
    assert_eq!(
        bindings(Target::Essl, Stage::Vertex),
        ["RootConstants ConstantBuffer 12 RootConstants_vs_block"]
    );
    assert_eq!(
        bindings(Target::Glsl, Stage::Pixel),
        ["lighting ConstantBuffer 0 lighting_fs_block", "pattern CombinedSampler 0 pattern_point_wrap"]
    );
    assert_eq!(
        bindings(Target::Msl, Stage::Pixel),
        ["lighting ConstantBuffer 0 ", "pattern Texture 0 ", "point_wrap Sampler 0 "]
    );
    let metal = shaders::CARD.shader(Target::Msl, Stage::Pixel).unwrap();
    let source = metal.source().unwrap();
    for part in
        ["lighting [[buffer(0)]]", "pattern [[texture(0)]]", "[[sampler(0)]]", &metal.reflection.entry_name]
    {
        assert!(source.contains(part), "no {part} in {source}");
    }
}
