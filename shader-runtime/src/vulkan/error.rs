//! The one error type.

use std::{fmt, io, path::PathBuf};

use ash::vk;

use crate::ProgramError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[non_exhaustive]
pub enum Error {
    Vulkan(vk::Result),
    /// There is no loader, device or validation layer to use.
    NoDevice(String),
    Program(ProgramError),
    /// A pipeline could not be created, because of this shader or program.
    Pipeline {
        shader: String,
        cause: String,
    },
    MissingFeatures {
        user: String,
        features: Vec<String>,
    },
    HeapFull {
        what: &'static str,
        capacity: u32,
    },
    /// A handle, binding or resource was used in a way that doesn't fit it.
    Misuse(String),
    Io {
        path: PathBuf,
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn pipeline(shader: impl ToString, cause: impl Into<String>) -> Self {
        Self::Pipeline { shader: shader.to_string(), cause: cause.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vulkan(result) => write!(f, "Vulkan failed with {result:?}"),
            Self::NoDevice(reason) => write!(f, "no usable Vulkan device: {reason}"),
            Self::Program(error) => error.fmt(f),
            Self::Pipeline { shader, cause } => write!(f, "{shader}: {cause}"),
            Self::MissingFeatures { user, features } => {
                write!(f, "{user} needs device features that are not enabled: {}", features.join(", "))
            }
            Self::HeapFull { what, capacity } => {
                write!(
                    f,
                    "the heap's {capacity} slots for {what} are in use: release some, report finished frames, or raise its capacity"
                )
            }
            Self::Misuse(message) => f.write_str(message),
            Self::Io { path, source } => write!(f, "cannot write {}: {source}", path.display()),
        }
    }
}

/// Shows the message, which is what `unwrap` and `main` should print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        Self::Vulkan(result)
    }
}

impl From<ProgramError> for Error {
    fn from(error: ProgramError) -> Self {
        Self::Program(error)
    }
}
