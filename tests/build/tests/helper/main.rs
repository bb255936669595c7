//! The build helper, run in this process with real DXC workers.

mod blobs;
mod caching;
mod finding_types;
mod package;
mod programs;
mod sources;
mod twins;
mod workers;
