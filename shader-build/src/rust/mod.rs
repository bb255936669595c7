//! Rust source → type model.
//!
//! Types are matched by name, without imitating rustc's name resolution. That is safe because rustc is handed a
//! fingerprint of each result, and refuses any that differs from the real type's.

mod configuration;
mod evaluate;
mod imports;
mod index;
mod modules;
mod number;
mod recall;
mod resolve;
mod scan;
mod skim;
mod structs;

pub(crate) use configuration::Configuration;
pub(crate) use scan::{DependencyCheck, Scan, ScanError};
