//! The traits that tie Rust types to what shaders take. The macros implement them.

use bytemuck::{Pod, Zeroable};
use shader_layout::{HandleKind, Packing, Run, Shape, fingerprint};

use crate::material::{Assets, Value};
use crate::{InvalidEnum, PackError};

/// The fingerprint of a program without root constants. It takes `()`.
pub const NO_ROOT: u64 = fingerprint::NONE;
/// The fingerprint of root constants or a binding that no Rust type describes. See [`Untyped`].
pub const UNTYPED: u64 = fingerprint::UNTYPED;

/// Something that a value refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// A handle that is set, with its heap index.
    Handle(HandleKind, u32),
    Material {
        name: &'static str,
        block: u32,
    },
}

/// Is told of each [`Reference`] in a value.
pub type Visitor<'a> = dyn FnMut(Reference) + 'a;

/// A type that a table can hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not shared with shaders",
    label = "unknown layout",
    note = "declare it with `#[shader_struct]` or `#[shader_enum]`, or say what it holds with `#[shader(as = ..)]`"
)]
pub trait Field: Copy + 'static {
    #[doc(hidden)]
    const PACKING: Packing;
    /// What a pointer or handle to it adds to a fingerprint.
    #[doc(hidden)]
    const IDENTITY: u64;

    /// Its value in a default struct: its `Default`, for arrays of any length too.
    fn initial() -> Self;

    /// Reports the handles and materials that it refers to.
    fn visit(&self, _visitor: &mut Visitor<'_>) {}

    /// Its value for a saved material. By default that is its packed words.
    #[doc(hidden)]
    fn save(&self, _assets: &dyn Assets) -> Result<Value, String> {
        let (mut words, mut has_reference) = (vec![0; Self::PACKING.total_words()], false);
        self.visit(&mut |_| has_reference = true);
        if has_reference {
            return Err(
                "a handle in an in-place struct cannot be saved by name: make that struct a table".into()
            );
        }
        self.write(&mut words, &Run::alone(Self::PACKING), 0).map_err(|error| error.to_string())?;
        let layout = Value::Text(format!("{:016x}", Self::PACKING.fingerprint));
        Ok(Value::List([layout].into_iter().chain(words.into_iter().map(Value::number)).collect()))
    }

    #[doc(hidden)]
    fn load(&mut self, saved: &Value, _assets: &mut dyn Assets) -> Result<(), String> {
        let items = saved.to_list(1 + Self::PACKING.total_words()).ok();
        let items =
            items.filter(|items| items[0] == Value::Text(format!("{:016x}", Self::PACKING.fingerprint)));
        let items = items
            .ok_or("its in-place struct has changed since it was saved; a table is saved by field name")?;
        let words = items[1..].iter().map(Value::to_number).collect::<Result<Vec<u32>, _>>()?;
        Self::read(&words, &Run::alone(Self::PACKING), 0)
            .map(|value| *self = value)
            .map_err(|error| error.to_string())
    }

    /// Sets its bits in zeroed `words`, as the leaves of `run` from `first` on. Implementations of this and `read`
    /// are always inlined: `run` is then a constant, and otherwise each leaf costs a division.
    #[doc(hidden)]
    fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError>;

    #[doc(hidden)]
    fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum>;
}

/// A type whose Rust bytes are its GPU bytes, so that an in-place struct can hold it.
///
/// # Safety
/// It must meet every condition of [`Pod`], and have the size that its shape states.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in place in a shader struct",
    label = "unknown layout",
    note = "declare a struct with `#[shader_struct]`, wrap an enum in `Enum<..>`, and put a table only in a table",
    note = "for another library's type, say what it holds, as in `#[shader(as = [f32; 3])]`",
    note = "glam's types need the `glam` feature of shader-runtime, and `f16` needs `half`"
)]
pub unsafe trait ShaderType: Field {
    #[doc(hidden)]
    const SHAPE: Shape;
}

/// An in-place struct.
///
/// # Safety
/// As for [`ShaderType`]. The macros prove it beside each implementation.
pub unsafe trait ShaderStruct: Copy + 'static {
    /// Its name in HLSL.
    const NAME: &'static str;
    #[doc(hidden)]
    const LAYOUT: Shape;
    #[doc(hidden)]
    const INITIAL: fn() -> Self = crate::__private::zeroed;

    #[doc(hidden)]
    fn visit(&self, _visitor: &mut Visitor<'_>) {}
}

/// A value that can be handed to the GPU.
pub trait ShaderData: Copy {
    /// What the GPU reads: the value itself, or a table's packed words.
    type Bytes: Pod;
    /// Identifies its layout and names. It is the parameter of the programs and pipelines that take it.
    const FINGERPRINT: u64;

    /// # Panics
    /// If it is a table with a value too large for its bits.
    fn to_bytes(&self) -> Self::Bytes;

    fn from_bytes(bytes: &Self::Bytes) -> Result<Self, InvalidEnum>;

    /// Writes `values` to the start of `destination`. For in-place types this is one `memcpy`.
    ///
    /// # Panics
    /// If `destination` is too short, or as [`Self::to_bytes`] does.
    fn write_slice(values: &[Self], destination: &mut [u8]) {
        let size = size_of::<Self::Bytes>();
        for (index, value) in values.iter().enumerate() {
            destination[index * size..][..size].copy_from_slice(bytemuck::bytes_of(&value.to_bytes()));
        }
    }
}

/// Says that a type is the one with this fingerprint.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the struct that this shader takes",
    label = "wrong struct",
    note = "the documentation of the shader's constant names the right one"
)]
pub trait Matches<const FINGERPRINT: u64>: ShaderData {}

/// An in-place value as [`Pod`], which a derived struct need not be itself.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Plain<T>(pub T);

/// Bytes for a hand-written block that no Rust type describes. Nothing checks them.
#[derive(Clone, Copy, Debug)]
pub struct Untyped<T>(pub T);

/// The bytes to upload for in-place values.
pub fn as_bytes<T: ShaderType>(values: &[T]) -> &[u8] {
    // SAFETY: a `ShaderType` has no uninitialised bytes.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

// SAFETY: `ShaderType` promises all that `Zeroable` asks.
unsafe impl<T: ShaderType> Zeroable for Plain<T> {}
// SAFETY: `ShaderType` promises all that `Pod` asks.
unsafe impl<T: ShaderType> Pod for Plain<T> {}

#[diagnostic::do_not_recommend]
// SAFETY: `ShaderStruct` makes the same promise.
unsafe impl<T: ShaderStruct> ShaderType for T {
    const SHAPE: Shape = T::LAYOUT;
}

#[diagnostic::do_not_recommend]
impl<T: ShaderStruct> Field for T {
    const PACKING: Packing = Packing::in_place(&T::LAYOUT);
    const IDENTITY: u64 = fingerprint::of_name(T::NAME);

    fn initial() -> Self {
        T::INITIAL()
    }

    fn visit(&self, visitor: &mut Visitor<'_>) {
        ShaderStruct::visit(self, visitor);
    }

    #[inline(always)]
    fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
        let (source, mut next) =
            (as_bytes(std::slice::from_ref(self)).as_chunks::<4>().0, run.leaf(first).word);
        for (index, word) in source.iter().enumerate() {
            if !T::LAYOUT.is_padding_word(index) {
                words[next] = u32::from_ne_bytes(*word);
                next += 1;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
        let (mut value, mut next) = (Plain::<T>::zeroed(), run.leaf(first).word);
        for (index, word) in bytemuck::bytes_of_mut(&mut value).as_chunks_mut::<4>().0.iter_mut().enumerate()
        {
            if !T::LAYOUT.is_padding_word(index) {
                *word = words[next].to_ne_bytes();
                next += 1;
            }
        }
        Ok(value.0)
    }
}

impl<T: ShaderType> ShaderData for T {
    type Bytes = Plain<T>;
    const FINGERPRINT: u64 = T::SHAPE.fingerprint;

    #[inline]
    fn to_bytes(&self) -> Plain<T> {
        Plain(*self)
    }

    fn from_bytes(bytes: &Plain<T>) -> Result<Self, InvalidEnum> {
        Ok(bytes.0)
    }

    #[inline]
    fn write_slice(values: &[Self], destination: &mut [u8]) {
        destination[..size_of_val(values)].copy_from_slice(as_bytes(values));
    }
}

impl ShaderData for () {
    type Bytes = ();
    const FINGERPRINT: u64 = NO_ROOT;

    fn to_bytes(&self) {}

    fn from_bytes(_: &()) -> Result<Self, InvalidEnum> {
        Ok(())
    }
}

impl<T: Pod> ShaderData for Untyped<T> {
    type Bytes = T;
    const FINGERPRINT: u64 = UNTYPED;

    fn to_bytes(&self) -> T {
        self.0
    }

    fn from_bytes(bytes: &T) -> Result<Self, InvalidEnum> {
        Ok(Self(*bytes))
    }
}

#[diagnostic::do_not_recommend]
impl Matches<NO_ROOT> for () {}
#[diagnostic::do_not_recommend]
impl<T: Pod> Matches<UNTYPED> for Untyped<T> {}
