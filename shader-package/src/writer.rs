//! Builds a package. The bytes depend only on what is added, and in what order.

use std::collections::HashMap;

use crate::directory::Directory;
use crate::format::{
    BLOB_ALIGN, BlobRecord, FORMAT_VERSION, HEADER_BYTES, Index, MAGIC, ShaderRecord, checksum,
};
use crate::{PackageError, ProgramInfo, Reflection, ShaderId};

/// A package under construction. Equal blobs are stored once.
#[derive(Default)]
pub struct PackageWriter {
    index: Index,
    data: Vec<u8>,
    /// The index and offset of the blobs that have each checksum.
    blobs: HashMap<u64, Vec<(u32, usize)>>,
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

    fn blob(&self, blob: u32) -> (&[u8], u64) {
        let Directory { index, blobs } = &self.directory;
        (&self.bytes[blobs[blob as usize].clone()], index.blobs[blob as usize].checksum)
    }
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
        let bytes = postcard2::to_vec(reflection).expect("reflection has no unsized sequences");
        let sum = checksum(&bytes);
        (bytes, sum)
    }

    pub fn add_program(&mut self, program: ProgramInfo) {
        let (Ok(place) | Err(place)) = self.index.position(&program.name);
        self.index.programs.insert(place, program);
    }

    /// Adds the program called `name` from `donor`, if it has one. Its shaders are added in the order of their slots.
    pub fn copy_program(&mut self, donor: &Donor, name: &str) {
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
        let mut index = postcard2::to_vec(&self.index).expect("the index has no unsized sequences");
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
