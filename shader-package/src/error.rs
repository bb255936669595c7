//! Why a package could not be opened.

use std::{fmt, io, path::PathBuf};

use crate::FORMAT_VERSION;

/// Why a package could not be opened.
#[derive(Debug)]
#[non_exhaustive]
pub enum PackageError {
    Io { path: PathBuf, source: io::Error },
    NotAPackage,
    Truncated { expected: u64, found: u64 },
    Corrupt(&'static str),
    Newer { version: u32 },
}

impl fmt::Display for PackageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { path, source } => {
                write!(f, "cannot read the shader package {}: {source}", path.display())
            }
            Self::NotAPackage => f.write_str("not a shader package, or corrupt at its first bytes"),
            Self::Truncated { expected, found } => {
                write!(f, "the shader package is truncated: it has {found} bytes and needs {expected}")
            }
            Self::Corrupt(what) => write!(f, "the shader package is corrupt: {what}"),
            Self::Newer { version } => write!(
                f,
                "the shader package has format {version}, newer than this program's {FORMAT_VERSION}: \
                 update shader-runtime, or rebuild the package"
            ),
        }
    }
}

impl std::error::Error for PackageError {}
