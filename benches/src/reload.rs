//! The daily loop: saving a shader while the program runs.

use std::{fs, time::Duration};

use anyhow::Context;
use shader_compile::{SavedProject, dxc};
use shader_runtime::hot_reload::HotReload;
use shader_runtime::vulkan::{Headless, PipelineDesc, PipelineFactory};
use shader_runtime::{Package, Variant};

use crate::measure::{median, seconds, write};
use crate::shader_builds::Helper;
use crate::shader_sets;

pub fn after_a_save() -> anyhow::Result<()> {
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
