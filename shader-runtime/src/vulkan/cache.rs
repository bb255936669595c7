//! A pipeline cache that survives between runs.

use std::{fs, path::Path, sync::Arc};

use ash::vk;
use shader_package::checksum;

use super::gpu::Owned;
use super::{Error, Gpu, Result};

/// The driver's cache of compiled pipelines. Clones share it.
#[derive(Clone)]
pub struct PipelineCache(Arc<Owned<vk::PipelineCache>>);

impl PipelineCache {
    /// An empty cache.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // SAFETY: no data is always valid.
        unsafe { Self::with_data(gpu, &[]) }
    }

    /// The cache saved at `path`. If that is missing, damaged or from another driver, it is an empty one.
    ///
    /// # Safety
    /// The file must not have been forged: drivers trust what passes our checksum.
    pub unsafe fn load(gpu: &Gpu, path: impl AsRef<Path>) -> Result<Self> {
        let file = fs::read(path).unwrap_or_default();
        let data = file
            .split_first_chunk()
            .filter(|(stored, data)| **stored == seal(gpu, data))
            .map_or(&[][..], |(_, data)| data);
        // SAFETY: the data is empty, or is what this driver gave `save`.
        unsafe { Self::with_data(gpu, data) }
    }

    /// Writes it so that `path` is never left half written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, data) = (path.as_ref(), self.data()?);
        let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
        let written = fs::write(&temporary, [&seal(&self.0.gpu, &data), &data[..]].concat())
            .and_then(|()| fs::rename(&temporary, path));
        written
            .inspect_err(|_| drop(fs::remove_file(&temporary)))
            .map_err(|source| Error::Io { path: path.into(), source })
    }

    /// What the driver has stored.
    pub fn data(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache is alive, and Vulkan synchronises access to it.
        Ok(unsafe { self.0.gpu.device().get_pipeline_cache_data(self.raw())? })
    }

    pub fn raw(&self) -> vk::PipelineCache {
        self.0.handle
    }

    /// # Safety
    /// `data` must be empty, or have come from this driver.
    unsafe fn with_data(gpu: &Gpu, data: &[u8]) -> Result<Self> {
        // SAFETY: the caller's contract.
        let handle = unsafe {
            gpu.device()
                .create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)?
        };
        Ok(Self(Arc::new(gpu.own(handle))))
    }
}

/// A checksum of the data and of the driver that made it.
fn seal(gpu: &Gpu, data: &[u8]) -> [u8; 8] {
    let device = gpu.properties();
    let ids = [device.vendor_id, device.device_id, device.driver_version];
    checksum(
        &[bytemuck::cast_slice(&ids), &device.pipeline_cache_uuid[..], &checksum(data).to_le_bytes()]
            .concat(),
    )
    .to_le_bytes()
}
