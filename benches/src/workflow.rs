//! The daily loop: saving a shader, and tuning materials.

use std::{fs, time::Duration};

use anyhow::Context;
use shader_compile::{SavedProject, dxc};
use shader_runtime::hot_reload::HotReload;
use shader_runtime::material::Materials;
use shader_runtime::vulkan::{Headless, Heap, MaterialBuffer, PipelineDesc, PipelineFactory};
use shader_runtime::{Package, Variant, glam::Vec4, prelude::*};

use crate::measure::{in_turns, median, seconds, write};
use crate::shader_builds::Helper;
use crate::{shader_sets, shaders};

#[shader_struct(material)]
struct Paint {
    color: Vec4,
    roughness: f32,
}

pub fn reload() -> anyhow::Result<()> {
    let (helper, gpu) = (Helper::build()?, Headless::new()?);
    // SAFETY: the user's installation named this library, and no other thread reads the locale.
    let dxc = unsafe { dxc::Dxc::load(&dxc::locate()?.library) }.map_err(anyhow::Error::msg)?;
    let source = |edit: usize| {
        format!(
            "RWStructuredBuffer<float> output; [numthreads(64, 1, 1)] void CS_main(uint id : SV_DispatchThreadID) {{ output[id] = sin(id * {edit}.5); }}"
        )
    };
    for others in [10, 1000] {
        let root = tempfile::tempdir()?;
        let (root, factory) = (root.path(), PipelineFactory::new(&gpu));
        shader_sets::small(root, others)?;
        write(root, "shaders/edited.hlsl", &source(0))?;
        helper.run(root)?;
        let package = Package::load(root.join("out/shaders/shaders.pkg"))?;
        let saved = fs::read(root.join("out/shaders").join(SavedProject::FILE_NAME))?.leak();
        let describe =
            |package: &Package| anyhow::Ok(PipelineDesc::compute(Variant::by_name(package, "edited", &[])?));
        // SAFETY: the descriptions hold no handles.
        let reloads = unsafe {
            HotReload::new(saved, &package).start_for(&factory.create_all([describe(&package)?])?)?
        };
        let (mut ours, mut least) = (Vec::new(), Vec::new());
        for edit in 1..=21 {
            let mut reloaded = None;
            ours.push(seconds(|| {
                reloaded = write(root, "shaders/edited.hlsl", &source(edit))
                    .ok()
                    .and_then(|()| reloads.wait(Duration::from_secs(60)));
            }));
            let desc = describe(&reloaded.context("nothing was reloaded")??.reload.package)?;
            let arguments = ["-T", "cs_6_6", "-E", "CS_main", "-spirv"].map(String::from);
            least.push(seconds(|| {
                dxc.run(&source(edit), &arguments, &mut |_| None);
                // SAFETY: as above.
                drop(unsafe { PipelineFactory::new(&gpu).create(desc) });
            }));
        }
        let (ours, least) = (median(ours) * 1e3, median(least) * 1e3);
        println!(
            "among {others} shaders: save to pipeline takes {ours:.1} ms, {:.1} more than a warm compile and creation's {least:.1}",
            ours - least
        );
    }
    Ok(())
}

pub fn materials() -> anyhow::Result<()> {
    const UPDATED: usize = 1000;
    let gpu = Headless::new()?;
    let heap = Heap::new(&gpu, Default::default())?;
    let store = |count: usize, has_scatter: bool| {
        let mut materials = Materials::default();
        let instances =
            (0..count).map(|_| materials.insert(Paint::default())).collect::<Result<Vec<_>, _>>()?;
        let mut buffer = MaterialBuffer::new(&heap);
        if has_scatter {
            let desc = PipelineDesc::compute(shaders::MATERIAL_SCATTER);
            // SAFETY: the description holds no handles.
            buffer =
                buffer.with_scatter(unsafe { PipelineFactory::new(&gpu).with_heap(&heap).create(desc)? });
        }
        anyhow::Ok((materials, instances, buffer))
    };
    let mut stores = [
        (store(100_000, false)?, 100),
        (store(100_000, true)?, 100),
        (store(100_000, true)?, 1),
        (store(UPDATED, true)?, 1),
    ];
    let [copied, scattered, together, few] = in_turns(101, |side| {
        let ((materials, instances, buffer), step) = &mut stores[side];
        let mut update = |commands| {
            for instance in instances.iter().step_by(*step).take(UPDATED) {
                materials.update(*instance, |paint| paint.roughness += 1.0)?;
            }
            // SAFETY: there is no render pass, and each buffer keeps to its store.
            anyhow::Ok(unsafe { buffer.upload(commands, materials) }.map(drop)?)
        };
        let mut outcome = Ok(());
        // SAFETY: the run is the whole frame, and has finished when it returns.
        let time = unsafe {
            let time = gpu.run(|commands| seconds(|| outcome = update(commands)))?;
            heap.frame_finished(heap.end_frame());
            time
        };
        outcome.map(|()| time * 1e6)
    })?;
    println!("{}: updating 1,000 of 1,000 materials takes {few:.0} us", gpu.name());
    println!(
        "1,000 of 100,000: {:.2}x that if they are neighbours, {:.2}x if no two are, or {:.2}x without the scatter pipeline",
        together / few,
        scattered / few,
        copied / few
    );
    Ok(())
}
