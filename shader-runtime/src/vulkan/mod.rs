//! A small guest in your Vulkan renderer: it takes your `ash` device and command buffers, and hands out raw handles.
//!
//! It needs Vulkan 1.2, and 1.3 for dynamic rendering and [`Barriers`].
//!
//! # Safety
//! Every `unsafe` function here asks for Vulkan's usual contract: handles are valid and belong to the [`Gpu`]'s
//! device, a command buffer is recording and not used by another thread, the state and the shaders' accesses
//! follow the specification's valid-usage rules, and whatever a command uses outlives its execution. Objects
//! destroy their handles when dropped. Each function states only what it adds to that.

mod barriers;
mod cache;
mod debug_draw;
mod description;
mod descriptors;
mod error;
mod features;
mod gpu;
mod graphics;
mod headless;
mod heap;
mod layout;
mod material_buffer;
mod materials;
mod memory;
mod ordering;
mod pipeline;
mod pipelines;
mod ray_tracing;
#[cfg(feature = "hot-reload")]
mod reload;
mod stages;
mod statistics;

pub use barriers::{Barriers, ImageUse};
pub use cache::PipelineCache;
pub use debug_draw::{DEBUG_ROOT, DebugDraw};
pub use description::{PipelineDesc, SpecializationValue};
pub use descriptors::DescriptorSets;
pub use error::{Error, Result};
pub use features::{FeatureChain, Features};
pub use gpu::Gpu;
pub use graphics::{Attachments, GraphicsState};
pub use headless::{Headless, HeadlessOptions};
pub use heap::{Heap, HeapCapacity, Registrable};
pub use layout::SetLayout;
pub use material_buffer::MaterialBuffer;
pub use materials::{MaterialPass, SURFACE_ROOT, SurfaceStages};
pub use memory::{Buffer, BufferSlice, DeviceBuffer, Image, ImageDesc, ImageView};
pub use pipeline::Pipeline;
pub use pipelines::{PipelineFactory, Pipelines};
pub use ray_tracing::{HitGroup, RayTracingState};
#[cfg(feature = "hot-reload")]
pub use reload::NewPipelines;
pub use statistics::DriverStatistics;
