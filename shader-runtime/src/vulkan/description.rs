//! What a pipeline is made from. A description is kept, so that the pipeline can be made again on reload.

use shader_layout::Scalar;

use super::{GraphicsState, RayTracingState, Result, SetLayout};
use crate::{Package, Stage, UNTYPED, Variant};

/// A pipeline to create. `ROOT` is the fingerprint of its root constants.
#[derive(Clone)]
#[must_use]
pub struct PipelineDesc<const ROOT: u64>(pub(crate) Description);

/// A value for a `[[vk::constant_id]]` constant. It must have the constant's own type.
#[derive(Clone, Copy, Debug)]
pub struct SpecializationValue {
    /// `None` for a `bool`.
    pub(crate) scalar: Option<Scalar>,
    pub(crate) bits: u64,
}

#[derive(Clone)]
pub(crate) struct Description {
    pub name: String,
    pub program: Variant<UNTYPED>,
    pub kind: Kind,
    /// Programs that supply a stage in place of the main one's, or for ray tracing, besides it.
    pub borrowed: Vec<(Variant<UNTYPED>, Stage)>,
    pub dropped: Vec<Stage>,
    /// The entry points chosen where a stage has several.
    pub entries: Vec<String>,
    pub specialization: Vec<(String, SpecializationValue)>,
    /// The caller's layouts, each with its set. A later one replaces an earlier one.
    pub set_layouts: Vec<(u32, SetLayout)>,
    /// On reload, the layout of the pipeline being replaced.
    pub kept_layout: Option<std::sync::Arc<super::layout::PipelineLayout>>,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Compute,
    Graphics(Box<GraphicsState>),
    RayTracing(RayTracingState),
}

impl<const ROOT: u64> PipelineDesc<ROOT> {
    pub fn compute(program: impl Into<Variant<ROOT>>) -> Self {
        Self::new(program.into(), Kind::Compute)
    }

    /// A pipeline of all the program's graphics stages: vertex to pixel, or task, mesh and pixel.
    pub fn graphics(program: impl Into<Variant<ROOT>>, state: GraphicsState) -> Self {
        Self::new(program.into(), Kind::Graphics(Box::new(state)))
    }

    pub fn ray_tracing(program: impl Into<Variant<ROOT>>, state: RayTracingState) -> Self {
        Self::new(program.into(), Kind::RayTracing(state))
    }

    /// Sets the name that [`Pipelines`](super::Pipelines) finds it by. The default is the program's, with any
    /// permutation: `forward[SHADOWS=true]`.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.0.name = name.into();
        self
    }

    /// Chooses among the entry points of one stage.
    pub fn entry(mut self, name: &str) -> Self {
        self.0.entries.push(name.into());
        self
    }

    /// Takes a stage from another file, which must have the same root constants or none.
    pub fn stage<const OTHER: u64>(mut self, stage: Stage, program: impl Into<Variant<OTHER>>) -> Self {
        self.0.borrowed.push((program.into().untyped(), stage));
        self
    }

    /// Leaves a stage out, such as the pixel stage of a depth pass.
    pub fn without(mut self, stage: Stage) -> Self {
        self.0.dropped.push(stage);
        self
    }

    /// Sets a specialisation constant, by its name in HLSL.
    pub fn specialize(mut self, name: &str, value: impl Into<SpecializationValue>) -> Self {
        self.0.specialization.push((name.into(), value.into()));
        self
    }

    /// Uses a layout of your own for one set.
    pub fn set_layout(mut self, set: u32, layout: SetLayout) -> Self {
        self.0.set_layouts.push((set, layout));
        self
    }

    /// Forgets the type of its root constants, so that it can be listed with others.
    pub fn untyped(self) -> PipelineDesc<UNTYPED> {
        PipelineDesc(self.0)
    }

    fn new(program: Variant<ROOT>, kind: Kind) -> Self {
        let (borrowed, dropped, entries, specialization, set_layouts) = Default::default();
        Self(Description {
            name: program.to_string(),
            program: program.untyped(),
            kind,
            borrowed,
            dropped,
            entries,
            specialization,
            set_layouts,
            kept_layout: None,
        })
    }
}

impl Description {
    pub fn programs(&self) -> impl Iterator<Item = &Variant<UNTYPED>> {
        [&self.program].into_iter().chain(self.borrowed.iter().map(|(program, _)| program))
    }

    /// The same pipeline, with each program that `package` has taken from there.
    pub fn in_package(&self, package: &Package) -> Result<Self> {
        let mut moved = self.clone();
        let programs =
            [&mut moved.program].into_iter().chain(moved.borrowed.iter_mut().map(|(program, _)| program));
        for program in programs.filter(|program| package.program(&program.info().name).is_some()) {
            *program = program.in_package(package)?;
        }
        Ok(moved)
    }
}

impl From<bool> for SpecializationValue {
    fn from(value: bool) -> Self {
        Self { scalar: None, bits: value.into() }
    }
}

macro_rules! specialization_values {
    ($($type:ty as $bits:ty),*) => {$(
        impl From<$type> for SpecializationValue {
            fn from(value: $type) -> Self {
                let scalar = <$type as crate::ShaderType>::SHAPE.lanes.map(|lanes| lanes.scalar);
                Self { scalar, bits: bytemuck::cast::<_, $bits>(value).into() }
            }
        }
    )*};
}

specialization_values!(u32 as u32, i32 as u32, f32 as u32, u64 as u64, i64 as u64, f64 as u64);
