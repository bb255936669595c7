//! The build script's side of `shader-runtime`: reads the shared types under `src/`, writes them as HLSL,
//! compiles the programs under `shaders/`, and generates their typed constants.
//!
//! ```no_run
//! // In build.rs:
//! shader_build::Build::new().compile();
//! ```

#![deny(unsafe_code)]

mod build;
mod cargo;
mod constants;
mod hlsl;
mod run;
mod rust;

pub use build::Build;
pub use run::Built;
pub use shader_compile::{
    BufferLayout, CrateTypes, Diagnostic, Diagnostics, ProgramSettings, Settings, Shifts, Stage, Statistics,
    Target,
};
