//! Programs, their variants and their bindings, as `include_shaders!` declares them.

use std::{fmt, marker::PhantomData};

use shader_package::ProgramInfo;

use crate::{Enum, IsEnum, Matches, Package, Shader, Stage, Target, UNTYPED};

/// One shader file. `ROOT` is the fingerprint of its root constants, and `Key` chooses among its permutations.
pub struct Program<const ROOT: u64, Key = ()> {
    package: fn() -> &'static Package,
    index: usize,
    name: &'static str,
    key: PhantomData<fn(Key)>,
}

/// A program with its permutation chosen. This is what pipelines are made from.
#[derive(Clone)]
pub struct Variant<const ROOT: u64> {
    package: Package,
    program: usize,
    variant: usize,
}

/// A resource that a program declares. `FINGERPRINT` is that of the struct it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding<const FINGERPRINT: u64> {
    /// Its name in HLSL.
    pub name: &'static str,
}

/// The `Key` that is generated for a program with permutations.
pub trait PermutationKey: fmt::Debug {
    /// Its variant's number, or `None` if a value is outside its dimension.
    fn variant(&self) -> Option<usize>;
}

/// A variant of a shared enum in a permutation key: `BlendMode::Opaque.into()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EnumChoice<const FINGERPRINT: u64>(usize);

/// A program or variant could not be found or used.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProgramError {
    NotFound {
        program: String,
    },
    /// The key has a value that its dimension doesn't.
    NoSuchVariant {
        program: String,
        key: String,
    },
    Excluded {
        program: String,
        variant: String,
    },
    /// The package was built from other declarations than this executable.
    Mismatch {
        program: String,
        cause: String,
    },
    /// It was not compiled for this target, or lacks this stage.
    Missing {
        program: String,
        what: String,
    },
    VertexInput {
        shader: String,
        cause: String,
    },
}

impl<const ROOT: u64, Key: PermutationKey> Program<ROOT, Key> {
    #[doc(hidden)]
    pub const fn new(package: fn() -> &'static Package, index: usize, name: &'static str) -> Self {
        Self { package, index, name, key: PhantomData }
    }

    /// Its path under the shader folder, without `.hlsl`.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Its entry points, dimensions and targets.
    pub fn info(self) -> &'static ProgramInfo {
        &(self.package)().programs()[self.index]
    }

    /// Chooses a permutation, in constant time.
    pub fn variant(self, key: Key) -> Result<Variant<ROOT>, ProgramError> {
        let variant = key.variant().ok_or_else(|| ProgramError::NoSuchVariant {
            program: self.name.into(),
            key: format!("{key:?}"),
        })?;
        Variant::new((self.package)().clone(), self.index, variant)
    }

    /// Every permutation that isn't excluded.
    pub fn variants(self) -> impl Iterator<Item = Variant<ROOT>> {
        let package = (self.package)();
        (0..self.info().variant_count())
            .filter_map(move |variant| Variant::new(package.clone(), self.index, variant).ok())
    }
}

impl<const ROOT: u64> Program<ROOT> {
    /// Its entry points for a target: blobs, names and reflection.
    pub fn shaders(self, target: Target) -> impl Iterator<Item = Shader<'static>> {
        (self.package)().shaders(self.info(), target, 0)
    }

    /// Its first entry point of a stage.
    pub fn shader(self, target: Target, stage: Stage) -> Result<Shader<'static>, ProgramError> {
        first_of_stage(self.name, self.shaders(target), target, stage)
    }
}

impl<const ROOT: u64> From<Program<ROOT>> for Variant<ROOT> {
    fn from(program: Program<ROOT>) -> Self {
        Self { package: (program.package)().clone(), program: program.index, variant: 0 }
    }
}

impl Variant<UNTYPED> {
    /// Every variant of every program in a package.
    pub fn all(package: &Package) -> impl Iterator<Item = Self> {
        let numbers =
            package.programs().iter().enumerate().flat_map(|(index, program)| {
                (0..program.variant_count()).map(move |variant| (index, variant))
            });
        numbers.filter_map(|(index, variant)| Self::new(package.clone(), index, variant).ok())
    }

    /// Finds a program by name. `choices` are values of its dimensions, as the shader spells them; those left
    /// out take their first value.
    pub fn by_name(package: &Package, name: &str, choices: &[(&str, &str)]) -> Result<Self, ProgramError> {
        let index = package.position(name).ok_or_else(|| ProgramError::NotFound { program: name.into() })?;
        let dimensions = &package.programs()[index].dimensions;
        let variant = choices.iter().try_fold(0, |variant, (dimension, value)| {
            let position = dimensions.iter().position(|known| known.name == *dimension)?;
            let stride: usize = dimensions[..position].iter().map(|known| known.values.len()).product();
            Some(variant + stride * dimensions[position].values.iter().position(|known| known == value)?)
        });
        let unknown = || ProgramError::NoSuchVariant { program: name.into(), key: format!("{choices:?}") };
        Self::new(package.clone(), index, variant.ok_or_else(unknown)?)
    }

    /// Ties it to the struct `T`, if that is what it takes.
    pub fn taking<T: Matches<ROOT>, const ROOT: u64>(self) -> Result<Variant<ROOT>, ProgramError> {
        if self.info().root != ROOT {
            return Err(self.mismatch(format!("its root constants are not `{}`", std::any::type_name::<T>())));
        }
        Ok(self.cast())
    }
}

impl<const ROOT: u64> Variant<ROOT> {
    pub fn package(&self) -> &Package {
        &self.package
    }

    pub fn info(&self) -> &ProgramInfo {
        &self.package.programs()[self.program]
    }

    /// Its number among its program's variants.
    pub fn number(&self) -> usize {
        self.variant
    }

    /// Its entry points for a target: blobs, names and reflection.
    pub fn shaders(&self, target: Target) -> impl Iterator<Item = Shader<'_>> {
        self.package.shaders(self.info(), target, self.variant)
    }

    /// Its first entry point of a stage.
    pub fn shader(&self, target: Target, stage: Stage) -> Result<Shader<'_>, ProgramError> {
        first_of_stage(self, self.shaders(target), target, stage).map_err(|missing| {
            let info = self.info();
            if !info.targets.contains(&target) || self.shaders(target).next().is_some() {
                return missing;
            }
            let variant = format!("{} on {target}", info.describe_variant(self.variant)).trim_start().into();
            ProgramError::Excluded { program: info.name.clone(), variant }
        })
    }

    /// The same variant in another package, such as one loaded from a file. It is an error if that was built
    /// from different structs or permutations.
    pub fn in_package(&self, package: &Package) -> Result<Self, ProgramError> {
        let ours = self.info();
        let index = package
            .position(&ours.name)
            .ok_or_else(|| ProgramError::NotFound { program: ours.name.clone() })?;
        let theirs = &package.programs()[index];
        let find =
            |list: &[(String, u64)], name: &str| list.iter().find(|own| own.0 == name).map(|own| own.1);
        let changed = |theirs: &[(String, u64)], known: &dyn Fn(&str) -> Option<u64>| {
            let differs =
                |(name, fingerprint): &&(String, u64)| known(name).is_some_and(|own| own != *fingerprint);
            theirs.iter().find(differs).map(|(name, _)| format!("`{name}` has changed"))
        };
        // A struct that this program has only just begun to use may be known from another.
        let elsewhere =
            |name: &str| self.package.programs().iter().find_map(|other| find(&other.shared, name));
        let cause = changed(&theirs.shared, &|name| find(&ours.shared, name).or_else(|| elsewhere(name)))
            .or_else(|| changed(&theirs.typed_bindings, &|name| find(&ours.typed_bindings, name)));
        let cause =
            cause.or_else(|| (ours.root != theirs.root).then(|| "it takes other root constants".into()));
        match cause.or_else(|| {
            (ours.dimensions != theirs.dimensions).then(|| "its permutations have changed".into())
        }) {
            Some(cause) => Err(self.mismatch(cause)),
            None => Self::new(package.clone(), index, self.variant),
        }
    }

    /// Forgets the type of its root constants.
    pub fn untyped(self) -> Variant<UNTYPED> {
        self.cast()
    }

    fn new(package: Package, program: usize, variant: usize) -> Result<Self, ProgramError> {
        let info = &package.programs()[program];
        if info.targets.iter().all(|target| info.shaders_of(*target, variant).next().is_none()) {
            return Err(ProgramError::Excluded {
                program: info.name.clone(),
                variant: info.describe_variant(variant),
            });
        }
        Ok(Self { package, program, variant })
    }

    fn cast<const OTHER: u64>(self) -> Variant<OTHER> {
        Variant { package: self.package, program: self.program, variant: self.variant }
    }

    fn mismatch(&self, cause: String) -> ProgramError {
        ProgramError::Mismatch { program: self.info().name.clone(), cause }
    }
}

fn first_of_stage<'a>(
    program: impl ToString,
    mut shaders: impl Iterator<Item = Shader<'a>>,
    target: Target,
    stage: Stage,
) -> Result<Shader<'a>, ProgramError> {
    let missing = || ProgramError::Missing {
        program: program.to_string(),
        what: format!("{stage} shader for {target}"),
    };
    shaders.find(|shader| shader.stage == stage).ok_or_else(missing)
}

impl<const FINGERPRINT: u64> EnumChoice<FINGERPRINT> {
    /// Which variant it is, counted in declaration order.
    pub const fn position(self) -> usize {
        self.0
    }
}

impl<E: IsEnum<FINGERPRINT>, const FINGERPRINT: u64> From<E> for EnumChoice<FINGERPRINT> {
    fn from(variant: E) -> Self {
        Self(Enum::new(variant).position().unwrap_or_default())
    }
}

impl PermutationKey for () {
    fn variant(&self) -> Option<usize> {
        Some(0)
    }
}

impl<const ROOT: u64, Key> Clone for Program<ROOT, Key> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<const ROOT: u64, Key> Copy for Program<ROOT, Key> {}

impl<const ROOT: u64, Key> fmt::Debug for Program<ROOT, Key> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({:?})", self.name)
    }
}

/// The program's name, and its choices if it has any: `forward[SHADOWS=true]`.
impl<const ROOT: u64> fmt::Display for Variant<ROOT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.info();
        f.write_str(&info.name)?;
        if info.dimensions.is_empty() {
            Ok(())
        } else {
            write!(f, "[{}]", info.describe_variant(self.variant))
        }
    }
}

impl<const ROOT: u64> fmt::Debug for Variant<ROOT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Variant({self})")
    }
}

impl fmt::Display for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { program } => write!(f, "the package has no program `{program}`"),
            Self::NoSuchVariant { program, key } => write!(f, "`{program}` has no variant {key}"),
            Self::Excluded { program, variant } => write!(f, "`{program}` excludes the variant {variant}"),
            Self::Mismatch { program, cause } => {
                write!(f, "`{program}` doesn't match this executable: {cause}")
            }
            Self::Missing { program, what } => write!(f, "`{program}` has no {what}"),
            Self::VertexInput { shader, cause } => write!(f, "{shader}: {cause}"),
        }
    }
}

/// Shows the message, which is what `unwrap` and `main` should print.
impl fmt::Debug for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ProgramError {}
