//! Opens a package. Its index and checksums are checked on the way in, so nothing that follows can panic.

use std::sync::{Arc, OnceLock};
use std::{borrow::Cow, fmt, ops::Range, path::Path};

use crate::directory::Directory;
use crate::format::{BLOB_ALIGN, Index, ShaderRecord, checksum};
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
    /// By blob. An embedded package decodes each when it is first needed, which keeps that out of start-up.
    reflections: Vec<OnceLock<Option<Box<Reflection>>>>,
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
        let directory = Directory::read(bytes)?;
        let mut words = vec![0u32; bytes.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        let package = Self::open(words.into(), directory);
        let stored: &[u8] = bytemuck::cast_slice(&package.0.words);
        for (range, record) in package.0.blobs.iter().zip(&package.0.index.blobs) {
            let padding = &stored[range.end..range.end.next_multiple_of(BLOB_ALIGN)];
            if checksum(&stored[range.clone()]) != record.checksum || padding.iter().any(|byte| *byte != 0) {
                return Err(PackageError::Corrupt("a shader fails its checksum"));
            }
        }
        if package.0.index.shaders.iter().any(|record| package.reflection(record).is_none()) {
            return Err(PackageError::Corrupt("its reflection cannot be read"));
        }
        Ok(package)
    }

    /// Opens a package that is part of the executable, in place. Its code is not checked, so that start-up
    /// doesn't read shaders it may never use.
    pub fn from_static(words: &'static [u32]) -> Result<Self, PackageError> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        let directory = Directory::read(bytes)?;
        let (Directory { index, blobs }, mut is_checked) = (&directory, vec![false; directory.blobs.len()]);
        for shader in &index.shaders {
            let blob = shader.reflection as usize;
            if !std::mem::replace(&mut is_checked[blob], true)
                && checksum(&bytes[blobs[blob].clone()]) != index.blobs[blob].checksum
            {
                return Err(PackageError::Corrupt("its reflection fails its checksum"));
            }
        }
        Ok(Self::open(words.into(), directory))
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
        self.0.index.position(name).ok()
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
        let mut features: Vec<&str> = Vec::new();
        for reflection in self.0.index.shaders.iter().filter_map(|record| self.reflection(record)) {
            for feature in &reflection.features {
                if let Err(place) = features.binary_search(&feature.as_str()) {
                    features.insert(place, feature);
                }
            }
        }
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
            reflection: self.reflection(record)?,
            code: &self.0.words[range.start / 4..range.end.div_ceil(4)],
            len: range.len(),
        })
    }

    fn reflection(&self, record: &ShaderRecord) -> Option<&Reflection> {
        let blob = record.reflection as usize;
        let decode = || Reflection::decode(&self.as_bytes()[self.0.blobs[blob].clone()]).map(Box::new);
        self.0.reflections[blob].get_or_init(decode).as_deref()
    }

    fn open(words: Cow<'static, [u32]>, Directory { index, blobs }: Directory) -> Self {
        let reflections = vec![OnceLock::new(); blobs.len()];
        Self(Arc::new(Contents { words, index, blobs, reflections }))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PackageWriter;

    #[test]
    fn reflection_with_a_good_checksum_must_also_decode() {
        let load = |reflection: &[u8]| {
            let mut writer = PackageWriter::default();
            writer.add_shader((b"code", checksum(b"code")), (reflection, checksum(reflection)));
            Package::from_bytes(&writer.finish())
        };
        assert!(load(&PackageWriter::encode_reflection(&Reflection::default()).0).is_ok());
        assert!(matches!(load(&[0xff; 4]), Err(PackageError::Corrupt("its reflection cannot be read"))));
    }
}
