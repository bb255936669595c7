//! Builds a package. The bytes depend only on what is added, and in what order.

use std::collections::HashMap;

use crate::format::{
    BLOB_ALIGN, BlobRecord, FORMAT_VERSION, HEADER_BYTES, Index, MAGIC, ShaderRecord, checksum,
};
use crate::{ProgramInfo, Reflection, ShaderId};

/// A package under construction. Equal blobs are stored once.
#[derive(Default)]
pub struct PackageWriter {
    index: Index,
    data: Vec<u8>,
    /// The index and offset of the blobs that have each checksum.
    blobs: HashMap<u64, Vec<(u32, usize)>>,
    shaders: HashMap<ShaderRecord, ShaderId>,
}

impl PackageWriter {
    /// Adds a shader's code and its [encoded](Self::encode_reflection) reflection. Each comes with its
    /// [`checksum`], which a cache can keep.
    pub fn add_shader(&mut self, code: (&[u8], u64), reflection: (&[u8], u64)) -> ShaderId {
        let record = ShaderRecord { code: self.add_blob(code), reflection: self.add_blob(reflection) };
        *self.shaders.entry(record).or_insert_with(|| {
            self.index.shaders.push(record);
            ShaderId(self.index.shaders.len() as u32 - 1)
        })
    }

    /// Reflection as a blob, with its checksum.
    pub fn encode_reflection(reflection: &Reflection) -> (Vec<u8>, u64) {
        let bytes = postcard::to_allocvec(reflection).expect("reflection has no unsized sequences");
        let sum = checksum(&bytes);
        (bytes, sum)
    }

    pub fn add_program(&mut self, program: ProgramInfo) {
        self.index.programs.push(program);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.index.programs.sort_by(|left, right| left.name.cmp(&right.name));
        let mut index = postcard::to_allocvec(&self.index).expect("the index has no unsized sequences");
        index.resize(index.len().next_multiple_of(BLOB_ALIGN), 0);
        let total = (HEADER_BYTES + index.len() + self.data.len()) as u64;
        let version_and_index_len = [FORMAT_VERSION, index.len() as u32].map(u32::to_le_bytes);
        let total_and_checksum = [total, checksum(&index)].map(u64::to_le_bytes);
        [MAGIC, version_and_index_len.as_flattened(), total_and_checksum.as_flattened(), &index, &self.data]
            .concat()
    }

    fn add_blob(&mut self, (bytes, checksum): (&[u8], u64)) -> u32 {
        let candidates = self.blobs.entry(checksum).or_default();
        let equal = candidates.iter().find(|(blob, offset)| {
            self.data[*offset..][..self.index.blobs[*blob as usize].len as usize] == *bytes
        });
        if let Some((blob, _)) = equal {
            return *blob;
        }
        let blob = self.index.blobs.len() as u32;
        candidates.push((blob, self.data.len()));
        self.index.blobs.push(BlobRecord { len: bytes.len() as u32, checksum });
        self.data.extend_from_slice(bytes);
        self.data.resize(self.data.len().next_multiple_of(BLOB_ALIGN), 0);
        blob
    }
}
