//! The little that we read of HLSL ourselves. Everything else is DXC's job.

pub(crate) mod entries;
pub(crate) mod lexer;
pub(crate) mod messages;
pub(crate) mod outline;
pub(crate) mod preprocessed;
pub(crate) mod sources;
