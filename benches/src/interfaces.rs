//! Every command and entry point, on a small and a large project. The gaps to look for are a command that costs far
//! more than a cached build, and a call whose cost for each item grows with the project.

use std::{fs, hint::black_box, path::Path, process::Command, time::Duration};

use anyhow::Context;
use shader_compile::SavedProject;
use shader_runtime::ash::vk;
use shader_runtime::hot_reload::HotReload;
use shader_runtime::material::{AssetNames, Materials, SavedMaterial};
use shader_runtime::vulkan::*;
use shader_runtime::{Binding, Package, Target, Variant, d3d12, glam::Vec4, prelude::*};

use crate::cargo_costs::Crate;
use crate::measure::{self, median, seconds, workspace, write};
use crate::shader_builds::Helper;
use crate::{shader_sets, tables::Filter};

const SIZES: [usize; 2] = [4, 800];

const COMMANDS: &[&str] = &[
    "build --force",
    "build",
    "build --out game.pkg",
    "layout Job1",
    "layout Limits",
    "reflect",
    "reflect --json",
    "dump --out dump",
    "dump --out dump --target dxil,msl,wgsl",
    "commands",
    "stats",
    "stats --check stats.txt",
    "setup",
    "doctor",
];

#[shader_struct(material)]
struct Cloth {
    color: Vec4,
    sheen: f32,
    lining: MaterialRef<Cloth>,
}

/// The seconds of each call, by name, at each of [`SIZES`].
#[derive(Default)]
struct Times(Vec<(String, Vec<f64>)>);

impl Times {
    fn note(&mut self, name: &str, seconds: f64) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, sizes)) => sizes.push(seconds),
            None => self.0.push((name.into(), vec![seconds])),
        }
    }

    /// Runs `work` once, since most calls change something, and shares its time among `items`.
    fn of<T>(&mut self, name: &str, items: usize, work: impl FnOnce() -> T) -> T {
        let started = std::time::Instant::now();
        let result = black_box(work());
        self.note(name, started.elapsed().as_secs_f64() / items as f64);
        result
    }

    /// Calls `work` for each index.
    fn each<T>(
        &mut self,
        name: &str,
        items: usize,
        work: impl FnMut(usize) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        self.of(name, items, || (0..items).map(work).collect())
    }
}

pub fn commands() -> anyhow::Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    measure::process(cargo.current_dir(workspace()).args(["build", "--release", "--package=shader-cli"]))?;
    let (program, mut times) = (std::env::current_exe()?.with_file_name("cargo-shader"), Times::default());
    for count in SIZES {
        let project = Crate::ours(&format!("commands-{count}"), "default-features = false", "")?;
        shader_sets::simulation(&project.folder, count)?;
        let command = |words: &str| {
            let mut command = Command::new(&program);
            command
                .current_dir(&project.folder)
                .args(words.split(' '))
                .env("CARGO_TARGET_DIR", project.target_dir());
            command
        };
        fs::write(project.folder.join("stats.txt"), command("stats").output()?.stdout)?;
        for words in COMMANDS {
            let runs = (0..3).map(|_| Ok(measure::process(&mut command(words))?.seconds));
            times.note(words, median(runs.collect::<anyhow::Result<_>>()?));
        }
    }
    let cached = times.0[1].1.clone();
    println!("ms with {SIZES:?} programs, and the ratio to a cached build");
    for (name, sizes) in times.0 {
        let [small, large] =
            [0, 1].map(|size| format!("{:8.0} {:6.2}x", sizes[size] * 1e3, sizes[size] / cached[size]));
        println!("{name:40}{small}{large}");
    }
    Ok(())
}

pub fn entry_points() -> anyhow::Result<()> {
    let (helper, mut times) = (Helper::build()?, Times::default());
    for count in SIZES {
        let root = tempfile::tempdir()?;
        shader_sets::simulation(root.path(), count)?;
        write(root.path(), "shaders/shaders.toml", "targets = [\"spirv\", \"dxil\"]")?;
        times.of("Build::compile, cold", count, || helper.run(root.path()))?;
        times.of("Build::compile, current", count, || helper.run(root.path()))?;
        let gpu = times.of("Headless::new", 1, Headless::new)?;
        // SAFETY: the descriptions hold no handles, the recorded commands are valid, and the buffers outlive them.
        unsafe {
            programs(&mut times, &gpu, root.path(), count)?;
            resources(&mut times, &gpu, count * 50)?;
        }
    }
    println!("us for each item, with {SIZES:?} programs and fifty times as many resources");
    for (name, sizes) in times.0 {
        println!("{name:40}{:12.3}{:12.3}{:8.2}x", sizes[0] * 1e6, sizes[1] * 1e6, sizes[1] / sizes[0]);
    }
    Ok(())
}

/// # Safety
/// The package in `root` must be one that the helper wrote.
unsafe fn programs(times: &mut Times, gpu: &Headless, root: &Path, count: usize) -> anyhow::Result<()> {
    let package = times.of("Package::load", count, || Package::load(root.join("out/shaders/shaders.pkg")))?;
    times.of("Features::of", count, || Features::of(&package));
    let variants = times.each("Variant::by_name", count, |index| {
        Ok(Variant::by_name(&package, &format!("step{index}"), &[])?)
    })?;
    times.each("Variant::in_package", count, |index| Ok(variants[index].in_package(&package)?))?;
    times.each("d3d12::RootSignature::new", count, |index| {
        Ok(d3d12::RootSignature::new(variants[index].shaders(Target::Dxil)))
    })?;
    let (cache, cache_path) = (PipelineCache::new(gpu)?, root.join("pipelines.cache"));
    let (factory, buffer) = (PipelineFactory::new(gpu).with_cache(&cache), Buffer::<f32>::zeroed(gpu, 64)?);
    let saved = fs::read(root.join("out/shaders").join(SavedProject::FILE_NAME))?.leak();
    // SAFETY: the caller's contract, and no set is ever bound.
    unsafe {
        let descs = variants.iter().cloned().map(PipelineDesc::compute);
        let mut pipelines = times.of("PipelineFactory::create_all", count, || factory.create_all(descs))?;
        times.of("PipelineCache::save", count, || cache.save(&cache_path))?;
        times.of("PipelineCache::load", count, || PipelineCache::load(gpu, &cache_path))?;
        times.of("Pipelines::reload, unchanged", count, || pipelines.reload(&package))?;
        let found =
            times.each("Pipelines::get", count, |index| Ok(pipelines.get(variants[index].clone())?))?;
        times.each("Pipelines::by_name", count, |index| Ok(pipelines.by_name(found[index].name())?))?;
        let mut sets =
            times.each("DescriptorSets::new", count, |index| Ok(DescriptorSets::new(found[index])?))?;
        times.each("DescriptorSets::untyped_buffer", count, |index| {
            Ok(sets[index].untyped_buffer(Binding { name: "state" }, buffer.slice()).map(drop)?)
        })?;
        let reloads = times
            .of("HotReload::start_for", count, || HotReload::new(saved, &package).start_for(&pipelines))?;
        for (name, file, from) in [
            ("first reload", "step1.hlsl", "0.5"),
            ("reload of one program", "step2.hlsl", "0.5"),
            ("reload of a header that all use", "integrate.hlsli", "9.8"),
        ] {
            let (file, mut reloaded) = (format!("shaders/{file}"), None);
            let edited = fs::read_to_string(root.join(&file))?.replace(from, "0.25");
            let time = seconds(|| {
                reloaded =
                    write(root, &file, &edited).ok().and_then(|()| reloads.wait(Duration::from_secs(60)))
            });
            times.note(name, time / reloaded.context("nothing was reloaded")??.reload.changed.len() as f64);
        }
    }
    Ok(())
}

/// # Safety
/// Nothing else may be using `gpu`.
unsafe fn resources(times: &mut Times, gpu: &Headless, count: usize) -> anyhow::Result<()> {
    let heap = times.of("Heap::new", 1, || Heap::new(gpu, Default::default()))?;
    let (values, mut barriers) = (vec![Vec4::ONE; count * 16], Barriers::new(gpu)?);
    let buffer = times.of("Buffer::new", count, || Buffer::new(gpu, &values))?;
    times.of("Buffer::read", count, || buffer.read())?;
    let (mut materials, mut assets) = (Materials::default(), AssetNames::default());
    let instances = times.each("Materials::insert", count, |_| Ok(materials.insert(Cloth::default())?))?;
    let sheen = times.of("Material::field", 1, || Cloth::field::<f32>("sheen"))?;
    times.each("Materials::set", count, |index| Ok(materials.set(instances[index], sheen, 0.5)?))?;
    let cloths = times.each("Materials::get", count, |index| Ok(materials.get(instances[index])?))?;
    let saved =
        times.each("SavedMaterial::new", count, |index| Ok(SavedMaterial::new(&cloths[index], &assets)?))?;
    times.each("SavedMaterial::load", count, |index| Ok(saved[index].load::<Cloth>(&mut assets)?))?;
    let debug = times.of("DebugDraw::new", 1, || DebugDraw::new(&heap, count as u32))?;
    let mut material_buffer = MaterialBuffer::new(&heap)?;
    // SAFETY: only barriers and copies are recorded, and they have run before anything is released.
    unsafe {
        let handles = times
            .each("Heap::register", count, |index| Ok(heap.register(buffer.slice().part(index * 16, 16))?))?;
        let tables: Vec<Filter> =
            handles.iter().map(|&source| Filter { source, ..Filter::default() }).collect();
        let packed = times.each("Table::pack", count, |index| Ok(tables[index].pack()))?;
        times.each("Table::unpack", count, |index| Ok(packed[index].unpack()))?;
        gpu.run(|commands| {
            let stages = vk::PipelineStageFlags2::COMPUTE_SHADER;
            times.each("Barriers::table and flush", count, |index| {
                Ok(barriers.table(&heap, &tables[index], stages)?.flush(commands))
            })?;
            times.of("DebugDraw::begin and end", 1, || (debug.begin(commands), debug.end(commands)));
            anyhow::Ok(
                times.of("MaterialBuffer::upload", count, || {
                    material_buffer.upload(commands, &mut materials)
                })?,
            )
        })??;
        times.each("Heap::release", count, |index| Ok(heap.release(handles[index])?))?;
        times.of("Heap::frame_finished", count, || heap.frame_finished(heap.end_frame()));
    }
    // Every other one first, so that the free list is at its most broken up.
    let order: Vec<usize> = (0..count).step_by(2).chain((1..count).step_by(2)).collect();
    times.each("Materials::remove", count, |index| Ok(materials.remove(instances[order[index]])?)).map(drop)
}
