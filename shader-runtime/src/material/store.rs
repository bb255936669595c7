//! Every instance of every material, as the GPU's buffer should hold them.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::ops::Range;

use shader_layout::MATERIAL_BLOCK_BYTES;

use super::{FieldHandle, Material, MaterialError, MaterialRef};
use crate::Reference;

const BLOCK_WORDS: usize = MATERIAL_BLOCK_BYTES / 4;
/// A shader's byte offsets are 32 bits.
const MAX_BLOCKS: usize = (u32::MAX as usize) / MATERIAL_BLOCK_BYTES;

type Result<T> = std::result::Result<T, MaterialError>;

/// The packed instances, in 32-byte blocks, and which of them have changed. Block 0 stays zero, for "none".
#[derive(Debug)]
pub struct Materials {
    blocks: Vec<Block>,
    /// Each type's id and name, by shader index.
    types: Vec<(TypeId, &'static str)>,
    /// The first blocks of the instances, and of those that changed. Bits stay in the processor's cache, so an
    /// update fetches nothing but the instance.
    starts: BlockSet,
    changed_starts: BlockSet,
    /// By first block, how many other instances refer to one.
    references: Vec<u32>,
    free: FreeBlocks,
    /// The first block and the block count of each instance that changed.
    changed: Vec<(u32, u32)>,
}

type Block = [u32; BLOCK_WORDS];

#[derive(Debug, Default)]
struct BlockSet(Vec<u64>);

/// Runs of free blocks, found by position to be merged, and by length to be reused.
#[derive(Debug, Default)]
struct FreeBlocks {
    by_start: BTreeSet<(u32, u32)>,
    by_len: BTreeSet<(u32, u32)>,
}

impl Default for Materials {
    fn default() -> Self {
        Self {
            blocks: vec![Block::default()],
            types: Vec::new(),
            starts: BlockSet::default(),
            changed_starts: BlockSet::default(),
            references: vec![0],
            free: FreeBlocks::default(),
            changed: vec![(0, 1)],
        }
    }
}

impl Materials {
    /// The number in the head of every `M`. Types are numbered from 0, in the order that they are first seen.
    pub fn shader_index<M: Material>(&mut self) -> u32 {
        self.known_index::<M>().unwrap_or_else(|| {
            self.types.push((TypeId::of::<M>(), M::NAME));
            self.types.len() as u32 - 1
        })
    }

    pub fn insert<M: Material>(&mut self, mut material: M) -> Result<MaterialRef<M>> {
        let (count, shader_index) = (block_count::<M>(), self.shader_index::<M>());
        let packed = self.prepare(&mut material, shader_index)?;
        let block = self.free.take(count).unwrap_or(self.blocks.len() as u32);
        let end = self.blocks.len().max((block + count) as usize);
        if end > MAX_BLOCKS {
            return Err(MaterialError::Full);
        }
        self.blocks.resize(end, Block::default());
        self.references.resize(end, 0);
        self.starts.set(block, true);
        self.count_references(&material, block, 1);
        self.store::<M>(block, &packed);
        Ok(MaterialRef::from_block(block))
    }

    pub fn get<M: Material>(&self, instance: MaterialRef<M>) -> Result<M> {
        let block = instance.block();
        let words = self
            .type_at(block)
            .filter(|(id, _)| *id == TypeId::of::<M>())
            .map(|_| &self.blocks[block as usize..].as_flattened()[..M::WORDS]);
        let material =
            words.and_then(|words| M::try_unpack(bytemuck::from_bytes(bytemuck::cast_slice(words))).ok());
        material.ok_or(MaterialError::NoSuchInstance { material: M::NAME, block })
    }

    /// Changes an instance. On an error it stays as it was.
    pub fn update<M: Material>(
        &mut self,
        instance: MaterialRef<M>,
        change: impl FnOnce(&mut M),
    ) -> Result<()> {
        let (mut old, block) = (self.get(instance)?, instance.block());
        let mut new = old;
        change(&mut new);
        let packed = self.prepare(&mut new, old.head_mut().shader_index)?;
        if bytemuck::cast_slice::<_, u32>(&[packed])
            != &self.blocks[block as usize..].as_flattened()[..M::WORDS]
        {
            self.count_references(&old, block, -1);
            self.count_references(&new, block, 1);
            self.store::<M>(block, &packed);
        }
        Ok(())
    }

    /// Sets a field that was resolved from its name.
    pub fn set<M: Material, T: 'static>(
        &mut self,
        instance: MaterialRef<M>,
        field: FieldHandle<M, T>,
        value: T,
    ) -> Result<()> {
        self.update(instance, |material| *field.of(material) = value)
    }

    /// Frees an instance's blocks, unless another material refers to it.
    pub fn remove<M: Material>(&mut self, instance: MaterialRef<M>) -> Result<M> {
        let (material, block) = (self.get(instance)?, instance.block());
        if let count @ 1.. = self.references[block as usize] {
            return Err(MaterialError::StillReferenced { block, count });
        }
        self.count_references(&material, block, -1);
        self.starts.set(block, false);
        self.changed_starts.set(block, false);
        self.free.give(block, block_count::<M>());
        Ok(material)
    }

    /// What the buffer should hold.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.blocks)
    }

    /// The ranges of [`Self::bytes`] that changed since the last call, sorted and merged.
    pub fn take_changes(&mut self) -> Vec<Range<usize>> {
        self.changed.sort_unstable();
        let mut ranges: Vec<Range<usize>> = Vec::with_capacity(self.changed.len());
        for (block, count) in self.changed.drain(..) {
            self.changed_starts.set(block, false);
            let range =
                block as usize * MATERIAL_BLOCK_BYTES..(block + count) as usize * MATERIAL_BLOCK_BYTES;
            match ranges.last_mut() {
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => ranges.push(range),
            }
        }
        ranges
    }

    fn known_index<M: Material>(&self) -> Option<u32> {
        self.types.iter().position(|(id, _)| *id == TypeId::of::<M>()).map(|index| index as u32)
    }

    /// The type of the instance that starts at `block`. Its head starts with its shader index.
    #[inline]
    fn type_at(&self, block: u32) -> Option<&(TypeId, &'static str)> {
        self.starts.contains(block).then(|| &self.types[self.blocks[block as usize][0] as usize])
    }

    /// Packs a material, if all that it refers to is here.
    fn prepare<M: Material>(&self, material: &mut M, shader_index: u32) -> Result<M::Bytes> {
        material.head_mut().shader_index = shader_index;
        let mut outcome = material.try_pack().map_err(MaterialError::Pack);
        material.visit(&mut |reference| {
            if let Reference::Material { name, block } = reference
                && self.type_at(block).is_none_or(|(_, found)| *found != name)
            {
                outcome = Err(MaterialError::NoSuchInstance { material: name, block });
            }
        });
        outcome
    }

    fn count_references<M: Material>(&mut self, material: &M, own_block: u32, step: i32) {
        material.visit(&mut |reference| match reference {
            Reference::Material { block, .. } if block != own_block => {
                let references = &mut self.references[block as usize];
                *references = references.wrapping_add_signed(step);
            }
            _ => {}
        });
    }

    fn store<M: Material>(&mut self, block: u32, packed: &M::Bytes) {
        self.blocks[block as usize..].as_flattened_mut()[..M::WORDS]
            .copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(packed)));
        if !self.changed_starts.contains(block) {
            self.changed_starts.set(block, true);
            self.changed.push((block, block_count::<M>()));
        }
    }
}

impl BlockSet {
    #[inline]
    fn contains(&self, block: u32) -> bool {
        self.0.get(block as usize / 64).is_some_and(|bits| bits >> (block % 64) & 1 == 1)
    }

    #[inline]
    fn set(&mut self, block: u32, is_member: bool) {
        let (index, bit) = (block as usize / 64, block % 64);
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        self.0[index] = self.0[index] & !(1 << bit) | u64::from(is_member) << bit;
    }
}

impl FreeBlocks {
    /// Takes from the shortest run that is long enough.
    fn take(&mut self, count: u32) -> Option<u32> {
        let &(len, start) = self.by_len.range((count, 0)..).next()?;
        self.forget(start, len);
        if len > count {
            self.give(start + count, len - count);
        }
        Some(start)
    }

    fn give(&mut self, mut start: u32, mut len: u32) {
        if let Some(&(after, after_len)) = self.by_start.range((start, 0)..).next()
            && after == start + len
        {
            self.forget(after, after_len);
            len += after_len;
        }
        if let Some(&(before, before_len)) = self.by_start.range(..(start, 0)).next_back()
            && before + before_len == start
        {
            self.forget(before, before_len);
            (start, len) = (before, len + before_len);
        }
        self.by_start.insert((start, len));
        self.by_len.insert((len, start));
    }

    fn forget(&mut self, start: u32, len: u32) {
        self.by_start.remove(&(start, len));
        self.by_len.remove(&(len, start));
    }
}

fn block_count<M: Material>() -> u32 {
    M::WORDS.div_ceil(BLOCK_WORDS) as u32
}
