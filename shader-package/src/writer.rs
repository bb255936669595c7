//! Builds a package. The bytes depend only on what is added, and in what order.

use std::collections::HashMap;

use crate::directory::Directory;
use crate::format::{
    BLOB_ALIGN, BlobRecord, FORMAT_VERSION, HEADER_BYTES, Index, MAGIC, ShaderRecord, checksum,
};
use crate::{PackageError, ProgramInfo, Reflection, ShaderId};

/// A package under construction. Equal blobs are stored once.
#[derive(Default)]
pub struct PackageWriter<'a> {
    index: Index,
    /// They are borrowed so that each is copied only once.
    blobs: Vec<&'a [u8]>,
    by_checksum: HashMap<u64, Vec<u32>>,
    shaders: HashMap<ShaderRecord, ShaderId>,
}

/// A package to copy programs from. Its blobs are copied with their checksums, and are not checked.
pub struct Donor<'a> {
    bytes: &'a [u8],
    directory: Directory,
}

impl<'a> Donor<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, PackageError> {
        Ok(Self { bytes, directory: Directory::read(bytes)? })
    }

    fn blob(&self, blob: u32) -> (&'a [u8], u64) {
        let Directory { index, blobs } = &self.directory;
        (&self.bytes[blobs[blob as usize].clone()], index.blobs[blob as usize].checksum)
    }
}

impl<'a> PackageWriter<'a> {
    /// Adds a shader's code and its [encoded](Self::encode_reflection) reflection. Each comes with its
    /// [`checksum`], which a cache can keep.
    pub fn add_shader(&mut self, code: (&'a [u8], u64), reflection: (&'a [u8], u64)) -> ShaderId {
        let record = ShaderRecord { code: self.add_blob(code), reflection: self.add_blob(reflection) };
        *self.shaders.entry(record).or_insert_with(|| {
            self.index.shaders.push(record);
            ShaderId(self.index.shaders.len() as u32 - 1)
        })
    }

    /// Reflection as a blob, with its checksum.
    pub fn encode_reflection(reflection: &Reflection) -> (Vec<u8>, u64) {
        let bytes = shader_wire::encode(reflection);
        let sum = checksum(&bytes);
        (bytes, sum)
    }

    pub fn add_program(&mut self, program: ProgramInfo) {
        let (Ok(place) | Err(place)) = self.index.position(&program.name);
        self.index.programs.insert(place, program);
    }

    /// Adds the program called `name` from `donor`, if it has one. Its shaders are added in the order of their slots.
    pub fn copy_program(&mut self, donor: &Donor<'a>, name: &str) {
        let index = &donor.directory.index;
        let Ok(position) = index.position(name) else { return };
        let mut program = index.programs[position].clone();
        for slot in &mut program.shaders {
            let Some(id) = slot else { continue };
            let ShaderRecord { code, reflection } = index.shaders[id.0 as usize];
            *id = self.add_shader(donor.blob(code), donor.blob(reflection));
        }
        self.add_program(program);
    }

    pub fn finish(self) -> Vec<u8> {
        let mut index = shader_wire::encode(&self.index);
        index.resize(index.len().next_multiple_of(BLOB_ALIGN), 0);
        let padded = |blob: &&[u8]| blob.len().next_multiple_of(BLOB_ALIGN);
        let total = HEADER_BYTES + index.len() + self.blobs.iter().map(padded).sum::<usize>();
        let version_and_index_len = [FORMAT_VERSION, index.len() as u32].map(u32::to_le_bytes);
        let total_and_checksum = [total as u64, checksum(&index)].map(u64::to_le_bytes);
        let mut bytes =
            [MAGIC, version_and_index_len.as_flattened(), total_and_checksum.as_flattened(), &index].concat();
        bytes.reserve_exact(total - bytes.len());
        for blob in self.blobs {
            bytes.extend_from_slice(blob);
            bytes.resize(bytes.len().next_multiple_of(BLOB_ALIGN), 0);
        }
        bytes
    }

    fn add_blob(&mut self, (bytes, checksum): (&'a [u8], u64)) -> u32 {
        let candidates = self.by_checksum.entry(checksum).or_default();
        let is_equal = |known: &[u8]| std::ptr::eq(known, bytes) || known == bytes;
        if let Some(blob) = candidates.iter().find(|blob| is_equal(self.blobs[**blob as usize])) {
            return *blob;
        }
        let blob = self.index.blobs.len() as u32;
        candidates.push(blob);
        self.index.blobs.push(BlobRecord { len: bytes.len() as u32, checksum });
        self.blobs.push(bytes);
        blob
    }
}
