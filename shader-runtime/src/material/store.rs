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

/// Few enough instances to stay in the processor's first cache.
const FETCHED_TOGETHER: usize = 128;

type Result<T> = std::result::Result<T, MaterialError>;

/// The packed instances, in 32-byte blocks, and which of them have changed. Block 0 stays zero, for "none".
#[derive(Debug)]
pub struct Materials {
    blocks: Vec<Block>,
    /// Each type's id and name, by shader index.
    types: Vec<(TypeId, &'static str)>,
    /// The first blocks of the instances. Bits stay in the processor's cache, so an update fetches nothing but
    /// the instance.
    starts: BlockSet,
    /// By first block, how many other instances refer to one.
    references: Vec<u32>,
    free: FreeBlocks,
    /// The blocks that changed, each once, as a list and as a set.
    changed: Vec<u32>,
    is_changed: BlockSet,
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
            references: vec![0],
            free: FreeBlocks::default(),
            changed: vec![0],
            is_changed: BlockSet(vec![1]),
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
        for set in [&mut self.starts, &mut self.is_changed] {
            set.0.resize(end.div_ceil(64), 0);
        }
        self.starts.insert(block);
        self.count_references(&material, block, 1);
        self.store::<M>(block, &packed);
        Ok(MaterialRef::from_block(block))
    }

    #[inline]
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
    #[inline]
    pub fn update<M: Material>(
        &mut self,
        instance: MaterialRef<M>,
        change: impl FnOnce(&mut M),
    ) -> Result<()> {
        let (mut old, block) = (self.get(instance)?, instance.block());
        let mut new = old;
        change(&mut new);
        let packed = self.prepare(&mut new, old.head_mut().shader_index)?;
        let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&packed));
        let stored = &self.blocks[block as usize..].as_flattened()[..M::WORDS];
        // Compared word by word, the fields that `change` leaves alone cost nothing.
        if words.iter().zip(stored).fold(0, |differences, (new, old)| differences | new ^ old) != 0 {
            self.count_references(&old, block, -1);
            self.count_references(&new, block, 1);
            self.store::<M>(block, &packed);
        }
        Ok(())
    }

    /// [Updates](Self::update) each of `instances`, telling `change` its position. In a large store this is
    /// quicker, since it fetches many from memory at once. It stops at the first error.
    #[inline]
    pub fn update_each<M: Material>(
        &mut self,
        instances: &[MaterialRef<M>],
        mut change: impl FnMut(usize, &mut M),
    ) -> Result<()> {
        for (number, batch) in instances.chunks(FETCHED_TOGETHER).enumerate() {
            // These reads don't wait for one another, so their cache misses overlap.
            let read = |instance: &MaterialRef<M>| {
                self.blocks
                    .get(instance.block() as usize)
                    .map_or(0, |block| block[0] ^ block[BLOCK_WORDS - 1])
            };
            std::hint::black_box(batch.iter().map(read).fold(0, u32::wrapping_add));
            for (index, instance) in batch.iter().enumerate() {
                self.update(*instance, |material| change(number * FETCHED_TOGETHER + index, material))?;
            }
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
        self.starts.remove(block);
        self.free.give(block, block_count::<M>());
        Ok(material)
    }

    /// What the buffer should hold.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.blocks)
    }

    /// The ranges of [`Self::bytes`] that changed since the last call, sorted and merged.
    pub fn take_changes(&mut self) -> Vec<Range<usize>> {
        self.changed.sort_unstable();
        let bytes = |run: &[u32]| {
            run[0] as usize * MATERIAL_BLOCK_BYTES..(run[0] as usize + run.len()) * MATERIAL_BLOCK_BYTES
        };
        let ranges = self.changed.chunk_by(|block, next| block + 1 == *next).map(bytes).collect();
        self.forget_changes();
        ranges
    }

    /// The blocks that changed, in no order.
    #[cfg(feature = "vulkan")]
    pub(crate) fn changed_blocks(&self) -> &[u32] {
        &self.changed
    }

    pub(crate) fn forget_changes(&mut self) {
        for block in self.changed.drain(..) {
            self.is_changed.remove(block);
        }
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
    #[inline]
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

    #[inline]
    fn count_references<M: Material>(&mut self, material: &M, own_block: u32, step: i32) {
        material.visit(&mut |reference| match reference {
            Reference::Material { block, .. } if block != own_block => {
                let references = &mut self.references[block as usize];
                *references = references.wrapping_add_signed(step);
            }
            _ => {}
        });
    }

    #[inline]
    fn store<M: Material>(&mut self, block: u32, packed: &M::Bytes) {
        self.blocks[block as usize..].as_flattened_mut()[..M::WORDS]
            .copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(packed)));
        for block in block..block + block_count::<M>() {
            if self.is_changed.insert(block) {
                self.changed.push(block);
            }
        }
    }
}

impl BlockSet {
    #[inline]
    fn contains(&self, block: u32) -> bool {
        self.0.get(block as usize / 64).is_some_and(|bits| bits >> (block % 64) & 1 == 1)
    }

    /// Says whether it is new.
    #[inline]
    fn insert(&mut self, block: u32) -> bool {
        let (bits, bit) = (&mut self.0[block as usize / 64], 1 << (block % 64));
        std::mem::replace(bits, *bits | bit) & bit == 0
    }

    #[inline]
    fn remove(&mut self, block: u32) {
        self.0[block as usize / 64] &= !(1 << (block % 64));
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
