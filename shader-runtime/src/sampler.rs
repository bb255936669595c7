//! The sampler presets, numbered as `shader/samplers.hlsli` numbers them.

use std::fmt;

use shader_package::{Binding, BindingKind};

use crate::{ComparisonSampler, Sampler};

/// A common sampler. HLSL has it as `Sampler<Filter><AddressMode>()`, with `NoMip` after that if it has no mips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerPreset {
    pub filter: Filter,
    /// For all three axes.
    pub address: AddressMode,
    /// Without them, only the first level is read.
    pub has_mips: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Linear,
    Point,
    /// Linear, with up to 16 taps.
    Anisotropic,
    /// Linear comparison, which passes where the reference is less than or equal to the texel.
    Shadow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressMode {
    Clamp,
    Wrap,
    Mirror,
    /// Transparent black, or for a shadow sampler white, so that what is outside the map is lit.
    Border,
}

impl SamplerPreset {
    /// The taps of an anisotropic preset.
    pub const MAX_ANISOTROPY: u32 = 16;

    pub const fn new(filter: Filter, address: AddressMode) -> Self {
        Self { filter, address, has_mips: true }
    }

    pub const fn without_mips(self) -> Self {
        Self { has_mips: false, ..self }
    }

    /// Every preset, in heap order.
    pub fn all() -> impl Iterator<Item = Self> {
        use {AddressMode::*, Filter::*};
        (0..32).map(|slot: usize| Self {
            filter: [Linear, Point, Anisotropic, Shadow][slot / 8],
            address: [Clamp, Wrap, Mirror, Border][slot / 2 % 4],
            has_mips: slot.is_multiple_of(2),
        })
    }

    /// Its slot among the heap's samplers.
    pub const fn index(self) -> u32 {
        1 + self.filter as u32 * 8 + self.address as u32 * 2 + !self.has_mips as u32
    }

    /// # Panics
    /// If it is a shadow preset.
    pub const fn sampler(self) -> Sampler {
        assert!(!matches!(self.filter, Filter::Shadow), "a shadow preset is a `comparison_sampler`");
        Sampler::from_index(self.index())
    }

    /// # Panics
    /// Unless it is a shadow preset.
    pub const fn comparison_sampler(self) -> ComparisonSampler {
        assert!(matches!(self.filter, Filter::Shadow), "only a shadow preset compares");
        ComparisonSampler::from_index(self.index())
    }

    /// The preset that an ordinary sampler's name gives, such as `LinearWrapSampler` or `point_clamp_no_mip`.
    pub fn of(binding: &Binding) -> Option<Self> {
        let name =
            binding.sampler.as_ref().or((binding.kind == BindingKind::Sampler).then_some(&binding.name))?;
        let plain = name.replace('_', "").to_ascii_lowercase();
        let plain = plain.trim_start_matches("sampler").trim_end_matches("sampler");
        Self::all().find(|preset| plain.eq_ignore_ascii_case(&preset.to_string()))
    }
}

/// `LinearWrap`, or `LinearWrapNoMip`.
impl fmt::Display for SamplerPreset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{:?}{}", self.filter, self.address, if self.has_mips { "" } else { "NoMip" })
    }
}
