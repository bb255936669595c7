//! Hot reload for [`Pipelines`].

use super::pipelines::Rebuilt;
use super::{Pipeline, Pipelines};
use crate::UNTYPED;
use crate::hot_reload::{HotReload, Reload, ReloadError, Reloads};

/// Pipelines that were made in the background, and are ready to be swapped in.
#[must_use = "later reloads assume that this one was applied"]
pub struct NewPipelines {
    pub reload: Reload,
    rebuilt: Rebuilt,
}

impl HotReload {
    /// Starts watching, and remakes the affected ones of `pipelines` off the render thread.
    ///
    /// # Safety
    /// As for [`PipelineFactory::create_all`](super::PipelineFactory::create_all), until the result is dropped.
    pub unsafe fn start_for(self, pipelines: &Pipelines) -> Result<Reloads<NewPipelines>, ReloadError> {
        let mut blueprint = pipelines.blueprint();
        self.start_with(move |reload| {
            Ok(NewPipelines {
                // SAFETY: the caller's contract, and the package was just built.
                rebuilt: unsafe { blueprint.rebuild(&reload.package) }.map_err(ReloadError::new)?,
                reload,
            })
        })
    }
}

impl NewPipelines {
    /// Swaps them into the set that they were made for; call it between frames. It gives back the old ones, to
    /// be dropped when their frames have finished, which [`Heap::retire`](super::Heap::retire) does.
    pub fn apply(self, pipelines: &mut Pipelines) -> Vec<Pipeline<UNTYPED>> {
        pipelines.install(self.rebuilt)
    }
}
