//! Creating pipelines, one at a time or all at start-up, and finding them again.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use ash::vk;

use super::description::Description;
use super::pipeline::RawPipeline;
use super::{Error, Gpu, Heap, Pipeline, PipelineCache, PipelineDesc, Result};
use crate::{Package, Target, UNTYPED, Variant};

/// Creates pipelines on one device, with one heap and one cache.
#[derive(Clone)]
#[must_use]
pub struct PipelineFactory {
    gpu: Gpu,
    pub(super) heap: Option<Heap>,
    cache: Option<PipelineCache>,
    pub(super) flags: vk::PipelineCreateFlags,
}

/// Pipelines that were created together.
pub struct Pipelines {
    factory: PipelineFactory,
    pipelines: Vec<(Description, RawPipeline)>,
    by_name: HashMap<String, usize>,
    /// By program, then by variant: the first pipeline made from it.
    by_program: HashMap<String, HashMap<usize, usize>>,
}

impl PipelineFactory {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), heap: None, cache: None, flags: vk::PipelineCreateFlags::empty() }
    }

    /// Makes bindless programs share this heap's pipeline layout.
    pub fn with_heap(self, heap: &Heap) -> Self {
        Self { heap: Some(heap.clone()), ..self }
    }

    pub fn with_cache(self, cache: &PipelineCache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    pub fn with_flags(self, flags: vk::PipelineCreateFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// Keeps the driver's figures for [`Pipeline::statistics`], if the device can.
    pub fn with_statistics(self) -> Self {
        let is_offered = self.gpu.features().contains("pipelineExecutableInfo");
        if is_offered { self.with_flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR) } else { self }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Creates one pipeline. Faults that reflection can show are errors that name the shader.
    ///
    /// # Safety
    /// The heap and cache must be of this device, the description's state and handles must be valid, and its
    /// package must be one that `shader-build` wrote.
    pub unsafe fn create<const ROOT: u64>(&self, desc: PipelineDesc<ROOT>) -> Result<Pipeline<ROOT>> {
        // SAFETY: the caller's contract.
        unsafe { RawPipeline::new(self, &desc.0) }.map(Pipeline)
    }

    /// Creates pipelines on all cores.
    ///
    /// # Safety
    /// As for [`Self::create`]. The handles must stay valid for as long as [`Pipelines::reload`] may be called.
    pub unsafe fn create_all(
        &self,
        descs: impl IntoIterator<Item = PipelineDesc<UNTYPED>>,
    ) -> Result<Pipelines> {
        let descriptions: Vec<Description> = descs.into_iter().map(|desc| desc.0).collect();
        let (mut by_name, mut by_program) = (HashMap::new(), HashMap::<_, HashMap<_, _>>::new());
        for (index, Description { name, program, .. }) in descriptions.iter().enumerate() {
            if by_name.insert(name.clone(), index).is_some() {
                return Err(Error::Misuse(format!(
                    "two pipelines are called `{name}`: tell them apart with `named`"
                )));
            }
            by_program
                .entry(program.info().name.clone())
                .or_default()
                .entry(program.number())
                .or_insert(index);
        }
        // SAFETY: the caller's contract.
        let created = unsafe { self.create_in_parallel(&descriptions)? };
        Ok(Pipelines {
            factory: self.clone(),
            pipelines: descriptions.into_iter().zip(created).collect(),
            by_name,
            by_program,
        })
    }

    pub(super) fn raw_cache(&self) -> vk::PipelineCache {
        self.cache.as_ref().map_or(vk::PipelineCache::null(), PipelineCache::raw)
    }

    /// # Safety
    /// As for [`Self::create`].
    unsafe fn create_in_parallel(&self, descriptions: &[Description]) -> Result<Vec<RawPipeline>> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let lock = || results.lock().unwrap_or_else(PoisonError::into_inner);
        lock().resize_with(descriptions.len(), || None);
        let work = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(description) = descriptions.get(index)
            {
                // SAFETY: the caller's contract. Vulkan lets threads share a device and a cache.
                let result = unsafe { RawPipeline::new(self, description) };
                lock()[index] = Some(result);
            }
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(descriptions.len());
        thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(work);
            }
            work();
        });
        let mut created = Vec::new();
        for result in lock().iter_mut() {
            created.extend(result.take().transpose()?);
        }
        Ok(created)
    }
}

impl Pipelines {
    /// The first pipeline made from a program or variant.
    pub fn get<const ROOT: u64>(&self, program: impl Into<Variant<ROOT>>) -> Result<&Pipeline<ROOT>> {
        let program = program.into();
        let found =
            self.by_program.get(&program.info().name).and_then(|variants| variants.get(&program.number()));
        let found = found
            .map(|index| &self.pipelines[*index])
            .filter(|(description, _)| description.program.info().root == program.info().root);
        found
            .map(|(_, pipeline)| pipeline.typed())
            .ok_or_else(|| Error::Misuse(format!("no pipeline was made from `{program}`")))
    }

    /// The pipeline of that name. [`Pipeline::taking`] gives it its type back.
    pub fn by_name(&self, name: &str) -> Result<&Pipeline<UNTYPED>> {
        let found = self.by_name.get(name).map(|index| self.pipelines[*index].1.typed());
        found.ok_or_else(|| Error::Misuse(format!("no pipeline is called `{name}`")))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pipeline<UNTYPED>> {
        self.pipelines.iter().map(|(_, pipeline)| pipeline.typed())
    }

    /// Remakes the pipelines whose shaders differ in `package`, all or none. It gives back the old ones, to be
    /// dropped when the frames that use them have finished.
    ///
    /// # Safety
    /// As for [`PipelineFactory::create`].
    pub unsafe fn reload(&mut self, package: &Package) -> Result<Vec<Pipeline<UNTYPED>>> {
        // SAFETY: the caller's contract.
        let rebuilt = unsafe { self.blueprint().rebuild(package)? };
        Ok(self.install(rebuilt))
    }

    pub(crate) fn blueprint(&self) -> Blueprint {
        let pipelines = self
            .pipelines
            .iter()
            .map(|(description, pipeline)| (description.clone(), pipeline.layout.clone()));
        Blueprint { factory: self.factory.clone(), pipelines: pipelines.collect() }
    }

    pub(crate) fn install(&mut self, rebuilt: Rebuilt) -> Vec<Pipeline<UNTYPED>> {
        let mut old = Vec::new();
        for (index, new) in rebuilt {
            old.push(Pipeline(std::mem::replace(&mut self.pipelines[index], new).1));
        }
        old
    }
}

/// What another thread needs to remake a set of pipelines.
pub(crate) struct Blueprint {
    factory: PipelineFactory,
    pipelines: Vec<(Description, std::sync::Arc<super::layout::PipelineLayout>)>,
}

/// New pipelines, each with its place in the set.
pub(crate) type Rebuilt = Vec<(usize, (Description, RawPipeline))>;

impl Blueprint {
    /// # Safety
    /// As for [`PipelineFactory::create`].
    pub unsafe fn rebuild(&mut self, package: &Package) -> Result<Rebuilt> {
        let (mut places, mut changed) = (Vec::new(), Vec::new());
        for (index, (old, layout)) in self.pipelines.iter().enumerate() {
            let mut new = old.in_package(package)?;
            // Most programs are the same as a whole, which is quicker to see.
            let is_same =
                |program: &Variant<UNTYPED>| package.same_program(program.package(), &program.info().name);
            if !old.programs().all(is_same) && code_of(&new) != code_of(old) {
                // The program's descriptor sets were allocated for the old layout, so the new shaders must fit it.
                new.kept_layout = Some(layout.clone());
                places.push(index);
                changed.push(new);
            }
        }
        // SAFETY: the caller's contract.
        let created = unsafe { self.factory.create_in_parallel(&changed)? };
        let mut rebuilt = Vec::new();
        for (position, pipeline) in created.into_iter().enumerate() {
            let (index, description) = (places[position], &changed[position]);
            self.pipelines[index].0 = description.clone();
            rebuilt.push((index, (description.clone(), pipeline)));
        }
        Ok(rebuilt)
    }
}

fn code_of(description: &Description) -> Vec<&[u8]> {
    let mut code = Vec::new();
    for program in description.programs() {
        for shader in program.shaders(Target::Spirv) {
            code.push(shader.bytes());
        }
    }
    code
}
