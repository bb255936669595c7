//! What the driver says of a compiled shader.

use ash::vk;

use super::stages::stage_flag;
use super::{Pipeline, Result};
use crate::Stage;

/// Figures for one stage. Each is `None` where the driver doesn't give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriverStatistics {
    /// Registers for each thread.
    pub registers: Option<u64>,
    pub shared_memory_bytes: Option<u64>,
    pub binary_bytes: Option<u64>,
}

impl<const ROOT: u64> Pipeline<ROOT> {
    /// Needs [`PipelineFactory::with_statistics`](super::PipelineFactory::with_statistics).
    pub fn statistics(&self, stage: Stage) -> Result<DriverStatistics> {
        if !self.0.flags.contains(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR) {
            return Ok(DriverStatistics::default());
        }
        let extension =
            ash::khr::pipeline_executable_properties::Device::new(self.gpu().instance(), self.gpu().device());
        // SAFETY: the pipeline was created with the flag, which needs the feature.
        let figures = unsafe {
            let executables = extension
                .get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(self.raw()))?;
            let Some(index) = executables.iter().position(|found| found.stages.contains(stage_flag(stage)))
            else {
                return Ok(DriverStatistics::default());
            };
            extension.get_pipeline_executable_statistics(
                &vk::PipelineExecutableInfoKHR::default().pipeline(self.raw()).executable_index(index as u32),
            )?
        };
        // Each vendor has its own names.
        let find = |names: &[&str]| {
            let is_named = |figure: &&vk::PipelineExecutableStatisticKHR| {
                names.iter().any(|name| {
                    figure
                        .name_as_c_str()
                        .is_ok_and(|own| own.to_bytes().eq_ignore_ascii_case(name.as_bytes()))
                })
            };
            let figure = figures.iter().find(is_named)?;
            let is_integer = matches!(
                figure.format,
                vk::PipelineExecutableStatisticFormatKHR::UINT64
                    | vk::PipelineExecutableStatisticFormatKHR::INT64
            );
            // SAFETY: the format says that the union holds a 64-bit integer.
            if is_integer { Some(unsafe { figure.value.u64 }) } else { None }
        };
        Ok(DriverStatistics {
            registers: find(&["Register Count", "VGPRs", "numUsedVgprs", "Number of GPRs"]),
            shared_memory_bytes: find(&[
                "Shared Memory Size",
                "LDS size",
                "ldsUsageSizeInBytes",
                "Workgroup Memory Size",
            ]),
            binary_bytes: find(&["Binary Size", "Code size"]),
        })
    }
}
