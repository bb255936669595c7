//! What is checked when a pipeline is created, the pipeline cache, and the data for D3D12.

use shader_runtime::ash::vk;
use shader_runtime::vulkan::*;
use shader_runtime::{Stage, Target, VertexLayout, d3d12};
use test_support::{on_device, on_device_with};

use crate::pipelines::{Corner2D, FORMAT, Tint, fill};
use crate::shaders::{self, pipelines as programs};

#[track_caller]
fn check<const ROOT: u64>(gpu: &Gpu, desc: PipelineDesc<ROOT>, expected: &str) {
    let message = unsafe { PipelineFactory::new(gpu).create(desc) }.unwrap_err().to_string();
    assert!(message.starts_with(expected), "{message}");
}

#[test]
fn faults_name_the_shader_and_the_cause() {
    on_device(|gpu| unsafe {
        let state = || GraphicsState::new(&[FORMAT]);
        let with_pixel =
            |entry| fill(state()).stage(Stage::Pixel, programs::MISMATCHED).entry("VS_main").entry(entry);
        check(gpu, fill(state()), "`pipelines/fill`: `VS_buffers` and `VS_main` are both vertex shaders");
        check(
            gpu,
            with_pixel("PS_absent"),
            "`PS_absent` of `pipelines/mismatched`: it reads TEXCOORD0 at location 1, which `VS_main` of `pipelines/fill` doesn't write",
        );
        check(
            gpu,
            with_pixel("PS_retyped"),
            "`PS_retyped` of `pipelines/mismatched`: it reads COLOR0 as 4 of u32",
        );
        check(
            gpu,
            with_pixel("PS_moved"),
            "`PS_moved` of `pipelines/mismatched`: it reads COLOR0 at location 1, but",
        );
        check(
            gpu,
            fill(state().vertices::<Corner2D>()).entry("VS_buffers").entry("PS_main"),
            "`VS_buffers` of `pipelines/fill`: its input SCALES0 has no attribute",
        );
        check(
            gpu,
            PipelineDesc::compute(programs::HUGE_ROOT),
            "`CS_main` of `pipelines/huge_root`: its root constants take 8192 bytes, but this device allows",
        );
        check(
            gpu,
            PipelineDesc::compute(shaders::heap::COPY),
            "`CS_main` of `heap/copy`: `shader_heap_RWStructuredBuffer_uint` (set 0, binding 2) is in the bindless heap",
        );

        let specialized =
            || PipelineDesc::compute(programs::SPECIALIZED.variant(Default::default()).unwrap());
        check(
            gpu,
            specialized().specialize("offset", 1u32),
            "`CS_main` of `pipelines/specialized`: the specialisation constant `offset` is f32, not u32",
        );
        for (slot, fits) in [(400, true), (0, false)] {
            let binding = vk::DescriptorSetLayoutBinding::default()
                .binding(slot)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE);
            let bindings = [binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER_DYNAMIC)];
            let own = gpu.device().create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?;
            let desc = specialized().set_layout(0, SetLayout::new(own, &bindings));
            if fits {
                assert_eq!(PipelineFactory::new(gpu).create(desc)?.set_layouts()[0].raw(), own);
            } else {
                check(
                    gpu,
                    desc,
                    "`CS_main` of `pipelines/specialized`: `result` (set 0, binding 400) is not in the set layout",
                );
            }
            gpu.device().destroy_descriptor_set_layout(own, None);
        }
        Ok(())
    });
}

#[test]
fn a_missing_feature_is_named() {
    on_device_with(HeadlessOptions { features: Some(Features::default()), ..Default::default() }, |gpu| {
        let mesh = PipelineDesc::graphics(programs::MESH, GraphicsState::new(&[]));
        check(
            gpu,
            mesh,
            "`AS_main` of `pipelines/mesh` needs device features that are not enabled: meshShader, taskShader",
        );
        assert!(
            Heap::new(gpu, HeapCapacity::default())
                .is_err_and(|error| error.to_string().contains("nullDescriptor"))
        );
        Ok(())
    });
}

#[test]
fn the_packages_features_are_enough_for_it() {
    let features = Some(Features::of(shaders::package()).with_heap());
    on_device_with(HeadlessOptions { features, ..Default::default() }, |gpu| unsafe {
        let is_compute =
            |variant: &shader_runtime::Variant<_>| variant.shader(Target::Spirv, Stage::Compute).is_ok();
        let variants = shader_runtime::Variant::all(shaders::package()).filter(|variant| {
            is_compute(variant) && variant.number() == 0 && variant.info().name != programs::HUGE_ROOT.name()
        });
        let pipelines = PipelineFactory::new(gpu)
            .with_heap(&crate::small_heap(gpu)?)
            .create_all(variants.map(PipelineDesc::compute))?;
        assert_eq!(pipelines.get(shaders::heap::COPY)?.groups_for([65, 1, 0]), [2, 1, 0]);
        assert_eq!(pipelines.get(shaders::types::ROUND_TRIP)?.groups_for([11, 2, 1]), [3, 2, 1]);
        Ok(())
    });
}

#[test]
fn a_saved_cache_loads_and_a_damaged_one_is_ignored() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipelines.cache");
    on_device(|gpu| unsafe {
        let create = |cache: &PipelineCache| {
            PipelineFactory::new(gpu).with_cache(cache).create(PipelineDesc::compute(programs::COMBINED))
        };
        let (cache, empty) = (PipelineCache::load(gpu, &path)?, PipelineCache::new(gpu)?.data()?);
        create(&cache)?;
        cache.save(&path)?;
        assert_eq!(PipelineCache::load(gpu, &path)?.data()?.len(), cache.data()?.len());
        let saved = std::fs::read(&path)?;
        for damaged in [&saved[..saved.len() - 1], &[&saved[..], b"x"].concat(), b"junk"] {
            std::fs::write(&path, damaged)?;
            let cache = PipelineCache::load(gpu, &path)?;
            assert_eq!(cache.data()?, empty);
            create(&cache)?;
        }
        Ok(())
    });
}

#[test]
fn d3d12_gets_its_root_signature_and_input_layout() {
    let signature = d3d12::RootSignature::new(shaders::types::CONSTANTS.shaders(Target::Dxil));
    assert_eq!(
        signature.to_string(),
        "RootFlags(0), RootConstants(num32BitConstants = 12, b0, space = 100), SRV(t3, space = 101), UAV(u1, space = 101)"
    );
    assert_eq!(d3d12::RootSignature::new(shaders::heap::EVERY_HANDLE.shaders(Target::Dxil)).flags, 0xc00);

    let shader = programs::FILL.shaders(Target::Dxil).find(|shader| shader.entry == "VS_buffers").unwrap();
    let elements = d3d12::input_elements(
        &shader,
        &[VertexLayout::of::<Corner2D>(), VertexLayout::per_instance::<Tint>()],
    )
    .unwrap();
    let summary: Vec<_> = elements
        .iter()
        .map(|one| {
            (
                one.semantic_name.as_str(),
                one.semantic_index,
                one.format,
                one.input_slot,
                one.aligned_byte_offset,
            )
        })
        .collect();
    assert_eq!(
        summary,
        [("SCALES", 0, 2, 1, 0), ("SCALES", 1, 2, 1, 16), ("POSITION", 0, 16, 0, 0), ("COLOR", 1, 28, 0, 8)]
    );
}
