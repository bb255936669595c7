//! Settings + type model + HLSL → package: discover, compile, cache, reflect, verify.
//!
//! This crate knows nothing of Cargo or syn, so a build script, the command line and hot reload all run the
//! same compile. DXC is only ever loaded in worker processes.

#![deny(unsafe_code)]

mod arguments;
mod assemble;
mod cache;
mod carry;
mod commands;
mod compiler;
mod diagnostic;
mod discover;
pub mod dxc;
mod dxil;
pub mod files;
mod hlsl;
mod inputs;
mod job;
mod manifest;
mod permutation;
mod plan;
mod project;
mod settings;
mod sorted;
mod spirv;
#[cfg(feature = "translate")]
mod translate;
mod verify;
#[cfg(feature = "watch")]
pub mod watch;
mod worker;

pub use assemble::{ProgramReport, sketch};
pub use carry::Previous;
pub use commands::CommandLine;
pub use compiler::{Compiler, Output, Statistics};
pub use diagnostic::{Diagnostic, Diagnostics, Level, Location};
pub use discover::{ProgramSource, discover};
use inputs::Inputs;
pub use jobserver;
pub use manifest::{Changes, Manifest};
pub use permutation::{Axis, AxisKind};
pub use project::{Project, SavedProject};
pub use settings::{BufferLayout, CrateTypes, ProgramSettings, Settings, Shifts};
pub use shader_package::{Stage, Target};
pub use spirv::count_spirv_instructions;

/// Changes whenever this crate's source does.
pub const REVISION: &str = env!("SHADER_COMPILE_REVISION");
