//! The parts of the file that the reader and the writer share.

use crate::ProgramInfo;

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const MAGIC: &[u8; 8] = b"HLSLPKG\n";
pub(crate) const HEADER_BYTES: usize = 32;
pub(crate) const VERSION_AT: usize = 8;
pub(crate) const INDEX_BYTES_AT: usize = 12;
pub(crate) const TOTAL_BYTES_AT: usize = 16;
pub(crate) const INDEX_CHECKSUM_AT: usize = 24;
/// Blobs start on a multiple of this, so that SPIR-V is read in place.
pub(crate) const BLOB_ALIGN: usize = 4;

/// The checksum of a blob, as a package stores it.
pub fn checksum(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, 0)
}

#[derive(Default)]
pub(crate) struct Index {
    /// Sorted by name.
    pub programs: Vec<ProgramInfo>,
    pub shaders: Vec<ShaderRecord>,
    /// In file order, each after the one before.
    pub blobs: Vec<BlobRecord>,
}

impl Index {
    /// Where the program called `name` is, or would be.
    pub fn position(&self, name: &str) -> Result<usize, usize> {
        self.programs.binary_search_by(|program| program.name.as_str().cmp(name))
    }
}

/// Two indices into the blobs. Reflection is a blob too, so that equal ones are stored once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShaderRecord {
    pub code: u32,
    pub reflection: u32,
}

pub(crate) struct BlobRecord {
    pub len: u32,
    pub checksum: u64,
}
