//! What a package knows of one program.

use crate::{Stage, Target};

/// One source file's entry points, in every variant and for every target.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ProgramInfo {
    /// Its path under the shader folder, without `.hlsl`.
    pub name: String,
    /// The fingerprint of its root constants.
    pub root: u64,
    /// The shared declarations that it uses, by HLSL name, with their fingerprints.
    pub shared: Vec<(String, u64)>,
    /// Its bindings outside the heap, by name, each with the fingerprint of what it holds.
    pub typed_bindings: Vec<(String, u64)>,
    pub dimensions: Vec<Dimension>,
    pub entry_points: Vec<EntryPoint>,
    pub targets: Vec<Target>,
    /// By target, then variant, then entry point. See [`ProgramInfo::slot`].
    pub shaders: Vec<Option<ShaderId>>,
}

/// One axis of a program's permutations.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Dimension {
    /// The macro that it defines.
    pub name: String,
    /// Its values, as they are written in the shader.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
}

/// A compiled shader within its package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ShaderId(pub(crate) u32);

impl ProgramInfo {
    /// How many combinations its dimensions have, excluded ones included.
    pub fn variant_count(&self) -> usize {
        self.dimensions.iter().fold(1, |count, dimension| count.saturating_mul(dimension.values.len()))
    }

    /// The index into `shaders`. The first dimension varies fastest in `variant`.
    pub fn slot(&self, target_index: usize, variant: usize, entry_index: usize) -> usize {
        (target_index * self.variant_count() + variant) * self.entry_points.len() + entry_index
    }

    /// The entry points that a variant has on a target. There are none if it is excluded there.
    pub fn shaders_of(
        &self,
        target: Target,
        variant: usize,
    ) -> impl Iterator<Item = (&EntryPoint, ShaderId)> {
        let target_index = self.targets.iter().position(|known| *known == target);
        let target_index = target_index.filter(|_| variant < self.variant_count());
        let shaders = target_index.map_or(&[][..], |index| &self.shaders[self.slot(index, variant, 0)..]);
        self.entry_points.iter().zip(shaders).filter_map(|(entry, shader)| Some((entry, (*shader)?)))
    }

    /// A variant as `NAME=value` pairs.
    pub fn describe_variant(&self, variant: usize) -> String {
        Dimension::describe(&self.dimensions, variant)
    }
}

impl Dimension {
    /// The index of each dimension's value in `variant`.
    pub fn choices(dimensions: &[Self], mut variant: usize) -> impl Iterator<Item = usize> {
        dimensions.iter().map(move |dimension| {
            let choice = variant % dimension.values.len();
            variant /= dimension.values.len();
            choice
        })
    }

    /// A variant as `NAME=value` pairs.
    pub fn describe(dimensions: &[Self], variant: usize) -> String {
        let pairs = dimensions.iter().zip(Self::choices(dimensions, variant));
        let pairs =
            pairs.map(|(dimension, choice)| format!("{}={}", dimension.name, dimension.values[choice]));
        pairs.collect::<Vec<_>>().join(" ")
    }
}
