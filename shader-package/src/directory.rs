//! Reads a package's header and index, and checks that they describe its bytes.

use std::ops::Range;

use crate::format::*;
use crate::{PackageError, ProgramInfo};

/// A package's index, with where each blob is.
pub(crate) struct Directory {
    pub index: Index,
    pub blobs: Vec<Range<usize>>,
}

impl Directory {
    pub fn read(bytes: &[u8]) -> Result<Self, PackageError> {
        let (index, mut offset) = read_index(bytes)?;
        let inconsistent = || PackageError::Corrupt("its index is inconsistent");
        let mut blobs = Vec::with_capacity(index.blobs.len());
        for blob in &index.blobs {
            let end = offset.checked_add(blob.len as usize).filter(|end| *end <= bytes.len());
            let end = end.ok_or_else(inconsistent)?;
            blobs.push(offset..end);
            offset = end.next_multiple_of(BLOB_ALIGN);
        }
        let has_blobs = |shader: &ShaderRecord| (shader.code.max(shader.reflection) as usize) < blobs.len();
        let is_whole = |program: &ProgramInfo| {
            let slots =
                program.variant_count().checked_mul(program.targets.len() * program.entry_points.len());
            slots == Some(program.shaders.len())
                && !program.shaders.is_empty()
                && program.shaders.iter().all(|id| id.is_none_or(|id| (id.0 as usize) < index.shaders.len()))
        };
        if offset != bytes.len()
            || !index.shaders.iter().all(has_blobs)
            || !index.programs.iter().all(is_whole)
        {
            return Err(inconsistent());
        }
        Ok(Self { index, blobs })
    }
}

/// Checks the header and decodes the index. Also gives the offset of the first blob.
fn read_index(bytes: &[u8]) -> Result<(Index, usize), PackageError> {
    let found = bytes.len() as u64;
    if !bytes.starts_with(MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(PackageError::NotAPackage);
    }
    let number = |at: usize, len: usize| {
        let field = bytes
            .get(at..at + len)
            .ok_or(PackageError::Truncated { expected: HEADER_BYTES as u64, found })?;
        Ok(field.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    };
    match number(VERSION_AT, 4)? as u32 {
        FORMAT_VERSION => {}
        0 => return Err(PackageError::Corrupt("its format version is 0")),
        version => return Err(PackageError::Newer { version }),
    }
    let (expected, index_checksum) = (number(TOTAL_BYTES_AT, 8)?, number(INDEX_CHECKSUM_AT, 8)?);
    if found < expected {
        return Err(PackageError::Truncated { expected, found });
    }
    if found > expected || !bytes.len().is_multiple_of(BLOB_ALIGN) {
        return Err(PackageError::Corrupt("it has bytes past its end"));
    }
    let index = bytes[HEADER_BYTES..].get(..number(INDEX_BYTES_AT, 4)? as usize);
    let index =
        index.filter(|index| index.len().is_multiple_of(BLOB_ALIGN) && checksum(index) == index_checksum);
    let index = index.ok_or(PackageError::Corrupt("its index fails its checksum"))?;
    let decoded = shader_wire::decode(index).ok_or(PackageError::Corrupt("its index cannot be decoded"))?;
    Ok((decoded, HEADER_BYTES + index.len()))
}
