//! Opens a package. Everything is checked on the way in, so nothing that follows can fail.

use std::{borrow::Cow, fmt, ops::Range, path::Path, sync::Arc};

use crate::format::*;
use crate::{EntryPoint, PackageError, ProgramInfo, Reflection, ShaderId, Stage, Target};

/// An open package. Clones share its bytes.
#[derive(Clone)]
pub struct Package(Arc<Contents>);

/// One compiled entry point, borrowed from its package.
#[derive(Clone, Copy)]
pub struct Shader<'a> {
    pub program: &'a str,
    /// The entry point's name in HLSL.
    pub entry: &'a str,
    pub stage: Stage,
    pub target: Target,
    pub reflection: &'a Reflection,
    code: &'a [u32],
    len: usize,
}

struct Contents {
    words: Cow<'static, [u32]>,
    index: Index,
    blobs: Vec<Range<usize>>,
    /// By blob, for those that are reflection.
    reflections: Vec<Option<Reflection>>,
}

impl Package {
    /// Reads and checks the package at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PackageError> {
        let path = path.as_ref();
        Self::from_bytes(
            &std::fs::read(path).map_err(|source| PackageError::Io { path: path.into(), source })?,
        )
    }

    /// Copies and checks a package. `bytes` need not be aligned.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PackageError> {
        let index = read_index(bytes)?;
        let mut words = vec![0u32; bytes.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        let package = Self::open(words.into(), index)?;
        let stored: &[u8] = bytemuck::cast_slice(&package.0.words);
        for (range, record) in package.0.blobs.iter().zip(&package.0.index.blobs) {
            let padding = &stored[range.end..range.end.next_multiple_of(BLOB_ALIGN)];
            if checksum(&stored[range.clone()]) != record.checksum || padding.iter().any(|byte| *byte != 0) {
                return Err(PackageError::Corrupt("a shader fails its checksum"));
            }
        }
        Ok(package)
    }

    /// Opens a package that is part of the executable, in place. Only its index is checked, so that start-up
    /// doesn't read shaders it may never use.
    pub fn from_static(words: &'static [u32]) -> Result<Self, PackageError> {
        Self::open(words.into(), read_index(bytemuck::cast_slice(words))?)
    }

    /// The whole file, to save or ship.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0.words)
    }

    /// Every program, sorted by name.
    pub fn programs(&self) -> &[ProgramInfo] {
        &self.0.index.programs
    }

    /// Where the program called `name` is in [`Self::programs`].
    pub fn position(&self, name: &str) -> Option<usize> {
        self.programs().binary_search_by(|program| program.name.as_str().cmp(name)).ok()
    }

    pub fn program(&self, name: &str) -> Option<&ProgramInfo> {
        Some(&self.programs()[self.position(name)?])
    }

    /// The shaders of one variant of `program`, which must be one of this package's.
    pub fn shaders<'a>(
        &'a self,
        program: &'a ProgramInfo,
        target: Target,
        variant: usize,
    ) -> impl Iterator<Item = Shader<'a>> {
        program
            .shaders_of(target, variant)
            .filter_map(move |(entry, id)| self.shader(program, entry, target, id))
    }

    /// Every shader of every program, with its variant.
    pub fn all_shaders(&self) -> impl Iterator<Item = (usize, Shader<'_>)> {
        self.programs().iter().flat_map(move |program| {
            let variants = move |&target| (0..program.variant_count()).map(move |variant| (target, variant));
            program.targets.iter().flat_map(variants).flat_map(move |(target, variant)| {
                self.shaders(program, target, variant).map(move |shader| (variant, shader))
            })
        })
    }

    /// Whether `other` has the program `name` with the same interface and code.
    pub fn same_program(&self, other: &Self, name: &str) -> bool {
        let Some((ours, theirs)) = self.program(name).zip(other.program(name)) else { return false };
        let code = |package: &Self, id: &Option<ShaderId>| {
            let blob = &package.0.index.blobs[package.0.index.shaders[id.as_ref()?.0 as usize].code as usize];
            Some((blob.len, blob.checksum))
        };
        (ours.root, &ours.dimensions, &ours.entry_points, &ours.targets)
            == (theirs.root, &theirs.dimensions, &theirs.entry_points, &theirs.targets)
            && ours
                .shaders
                .iter()
                .map(|id| code(self, id))
                .eq(theirs.shaders.iter().map(|id| code(other, id)))
    }

    /// The Vulkan features that its shaders need between them, sorted.
    pub fn features(&self) -> Vec<&str> {
        let reflections = self.0.reflections.iter().flatten();
        let mut features: Vec<&str> =
            reflections.flat_map(|found| &found.features).map(String::as_str).collect();
        features.sort_unstable();
        features.dedup();
        features
    }

    fn shader<'a>(
        &'a self,
        program: &'a ProgramInfo,
        entry: &'a EntryPoint,
        target: Target,
        id: ShaderId,
    ) -> Option<Shader<'a>> {
        let record = self.0.index.shaders.get(id.0 as usize)?;
        let range = &self.0.blobs[record.code as usize];
        Some(Shader {
            program: &program.name,
            entry: &entry.name,
            stage: entry.stage,
            target,
            reflection: self.0.reflections[record.reflection as usize].as_ref()?,
            code: &self.0.words[range.start / 4..range.end.div_ceil(4)],
            len: range.len(),
        })
    }

    fn open(words: Cow<'static, [u32]>, (index, mut offset): (Index, usize)) -> Result<Self, PackageError> {
        let inconsistent = || PackageError::Corrupt("its index is inconsistent");
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        let mut blobs = Vec::with_capacity(index.blobs.len());
        for blob in &index.blobs {
            let end = offset.checked_add(blob.len as usize).filter(|end| *end <= bytes.len());
            let end = end.ok_or_else(inconsistent)?;
            blobs.push(offset..end);
            offset = end.next_multiple_of(BLOB_ALIGN);
        }
        let mut reflections = vec![None; blobs.len()];
        for shader in &index.shaders {
            blobs.get(shader.code as usize).ok_or_else(inconsistent)?;
            let blob = shader.reflection as usize;
            if reflections.get(blob).ok_or_else(inconsistent)?.is_none() {
                let encoded = Some(&bytes[blobs[blob].clone()])
                    .filter(|data| checksum(data) == index.blobs[blob].checksum);
                let decoded = encoded.and_then(|data| postcard::from_bytes(data).ok());
                reflections[blob] =
                    Some(decoded.ok_or(PackageError::Corrupt("its reflection fails its checksum"))?);
            }
        }
        let is_whole = |program: &ProgramInfo| {
            let slots =
                program.variant_count().checked_mul(program.targets.len() * program.entry_points.len());
            slots == Some(program.shaders.len())
                && !program.shaders.is_empty()
                && program.shaders.iter().flatten().all(|id| (id.0 as usize) < index.shaders.len())
        };
        if offset != bytes.len() || !index.programs.iter().all(is_whole) {
            return Err(inconsistent());
        }
        Ok(Self(Arc::new(Contents { words, index, blobs, reflections })))
    }
}

impl<'a> Shader<'a> {
    /// The blob: SPIR-V, a DXIL container, or UTF-8 source.
    pub fn bytes(&self) -> &'a [u8] {
        &bytemuck::cast_slice(self.code)[..self.len]
    }

    /// The blob as aligned words, which is how Vulkan takes SPIR-V.
    pub fn words(&self) -> &'a [u32] {
        self.code
    }

    /// The source, for a target that is text.
    pub fn source(&self) -> Option<&'a str> {
        str::from_utf8(self.bytes()).ok().filter(|_| !matches!(self.target, Target::Spirv | Target::Dxil))
    }
}

impl fmt::Display for Shader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of `{}`", self.entry, self.program)
    }
}

impl fmt::Debug for Shader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} shader {self} ({} bytes of {})", self.stage, self.len, self.target)
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.programs().iter().map(|program| &program.name)).finish()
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
    let decoded =
        postcard::from_bytes(index).map_err(|_| PackageError::Corrupt("its index cannot be decoded"))?;
    Ok((decoded, HEADER_BYTES + index.len()))
}
