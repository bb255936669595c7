//! What generated code calls. None of it is public API.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use shader_layout::fault::Message;
pub use shader_layout::{
    Lanes, Packing, Placed, Placement, Rules, Run, Shape, TableLayout, fault, fingerprint,
};

pub use crate::material::value::{load_field, save_fields};
use crate::table::{read_integer, write_integer, write_whole};
use crate::{Enum, InvalidEnum, PackError, Package, Plain, ShaderEnum, ShaderType, Table};

pub const fn zeroed<T: ShaderType>() -> T {
    // SAFETY: every bit pattern is a valid `ShaderType`.
    unsafe { std::mem::zeroed() }
}

#[track_caller]
pub const fn report(fault: Option<Message>) {
    if let Some(message) = fault {
        panic!("{}", message.as_str());
    }
}

/// The first witness, for a field whose shape came from its type.
#[track_caller]
pub const fn check_field<T: ShaderType>(actual: usize, expected: usize, (): ()) {
    if actual != expected {
        misplaced(actual, expected);
    }
}

/// The first witness, for a field of a named type, which may be one that the struct cannot hold.
#[track_caller]
pub const fn check_member<T: ShaderType>(actual: usize, expected: usize, name: &str, is_portable: bool) {
    report(fault::member(name, &T::SHAPE, is_portable));
    if actual != expected {
        misplaced(actual, expected);
    }
}

/// The first witness, for a field whose shape was guessed from its name.
#[track_caller]
pub const fn check_builtin<T: ShaderType>(actual: usize, expected: usize, fingerprint: u64) {
    if T::SHAPE.fingerprint != fingerprint {
        panic!("this type has the name of a built-in field type, but other contents: give it another name");
    }
    if actual != expected {
        misplaced(actual, expected);
    }
}

/// The first two witnesses, for a field of the struct `name` that was placed by the build helper's reading of it.
#[track_caller]
pub const fn check_read<T: ShaderType>(actual: usize, expected: usize, name: &str, read: [u64; 5]) {
    let (real, mut index) = (const { T::SHAPE.checked_facts() }, 0);
    while index < 5 {
        if real[index] != read[index] {
            misread(name);
        }
        index += 1;
    }
    if actual != expected {
        misplaced(actual, expected);
    }
}

/// The first witness, for a field with `#[shader(as = ..)]`.
#[track_caller]
pub const fn check_foreign<T: Pod>(actual: usize, expected: usize, size: usize) {
    if size_of::<T>() != size {
        let message =
            Message::new("this type takes ").number(size_of::<T>()).text(" bytes, but its `as` type takes ");
        report(Some(message.number(size).text(": name a type of the same size")));
    }
    if actual != expected {
        misplaced(actual, expected);
    }
}

#[track_caller]
const fn misplaced(actual: usize, expected: usize) {
    let message =
        Message::new("Rust puts this field at byte ").number(actual).text(", but HLSL at ").number(expected);
    report(Some(
        message.text(": if its type is aligned for SIMD, describe it with `as = Vec4`, `Vec3A` or `Mat4`"),
    ));
}

#[track_caller]
pub const fn check_size<T: ShaderType>() {
    if size_of::<T>() != T::SHAPE.size {
        let message = Message::new("this struct takes ").number(size_of::<T>()).text(" bytes in Rust, but ");
        report(Some(message.number(T::SHAPE.size).text(" in HLSL: add padding up to its Rust alignment")));
    }
}

/// The second witness. `read` is the build helper's fingerprint as letters, if it saw this declaration.
#[track_caller]
pub const fn check_helper(name: &str, fingerprint: u64, read: Option<&str>) {
    if let Some(read) = read
        && !matches!(read.as_bytes().first_chunk(), Some(letters) if u128::from_le_bytes(*letters) == fingerprint::as_letters(fingerprint))
    {
        misread(name);
    }
}

#[track_caller]
const fn misread(name: &str) {
    report(Some(Message::new("shader-build read `").text(name).text(
        "` differently from rustc, so its header would be wrong: look for two aliases or constants of one name, \
         or a `cfg` that the helper cannot see (pass it with `Build::cfg`, or list a dependency's `features`)",
    )));
}

/// Stands for one declaration in another crate.
pub struct Declaration<const KEY: u64>;

/// Each key has one implementation, so rustc infers `T` and no path to the declaration is needed.
#[diagnostic::on_unimplemented(
    message = "shader-build read a declaration that its crate doesn't export",
    note = "check the `path` and `features` given for that crate"
)]
pub trait Declares<T: Fingerprinted> {}

pub trait Fingerprinted {
    const FINGERPRINT: u64;
}

/// The second witness, for a declaration in another crate.
#[track_caller]
pub const fn check_dependency<const KEY: u64, T: Fingerprinted>(name: &str, read: u64)
where
    Declaration<KEY>: Declares<T>,
{
    if T::FINGERPRINT != read {
        misread(name);
    }
}

pub const fn constant_fingerprint<T: ShaderType>(value: &T) -> u64 {
    // SAFETY: a `ShaderType` has no uninitialised bytes.
    let bytes = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) };
    fingerprint::mix_bytes(T::SHAPE.fingerprint, bytes)
}

pub const fn size_of_field<T, F>(_select: fn(&T) -> *const F) -> usize {
    size_of::<F>()
}

pub fn debug_struct(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    fields: &[(&str, &dyn fmt::Debug)],
) -> fmt::Result {
    fields.iter().fold(&mut f.debug_struct(name), |output, (name, value)| output.field(name, value)).finish()
}

#[inline]
pub fn from_foreign<F: Pod, T: ShaderType>(value: F) -> T {
    bytemuck::cast::<F, Plain<T>>(value).0
}

#[inline]
pub fn to_foreign<T: ShaderType, F: Pod>(value: T) -> F {
    bytemuck::cast(Plain(value))
}

#[inline]
pub fn convert<From: ShaderType, To: ShaderType>(value: From) -> To {
    from_foreign(Plain(value))
}

#[inline]
#[track_caller]
pub fn pack<T: Table>(table: &T) -> T::Bytes {
    // Passing the words through a `Result` would make the optimiser shuffle them into the error's fields.
    let mut packed = T::Bytes::zeroed();
    if write_whole(table, &mut packed).is_err() {
        pack_failed(table);
    }
    packed
}

/// Finds the error again, so that `pack` need not keep it.
#[cold]
#[inline(never)]
#[track_caller]
fn pack_failed<T: Table>(table: &T) -> ! {
    let error = table.try_pack().err().map(|error| error.to_string());
    panic!("cannot pack `{}`: {}", T::NAME, error.unwrap_or_default())
}

#[inline(always)]
pub fn write_enum<E: ShaderEnum>(
    value: E,
    words: &mut [u32],
    run: &Run,
    first: usize,
) -> Result<(), PackError> {
    write_integer(words, run, first, value.to_u32().into(), false)
}

#[inline(always)]
pub fn read_enum<E: ShaderEnum>(words: &[u32], run: &Run, first: usize) -> Result<E, InvalidEnum> {
    Enum::from_u32(read_integer(words, run, first, false)).get()
}

/// Aligns an embedded package, so that its SPIR-V is read in place.
#[repr(C, align(4))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

pub fn open_embedded(bytes: &'static Aligned<[u8]>) -> Package {
    Package::from_static(bytemuck::cast_slice(&bytes.0))
        .expect("shader-build and shader-runtime must be of one version")
}

/// `Clone`, `Copy` and `Pod` for a `ShaderType`.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_data {
    ($type:ident) => {
        $crate::__copy!($type);
        // SAFETY: it is a `ShaderType`, which promises as much.
        unsafe impl $crate::bytemuck::Zeroable for $type {}
        // SAFETY: as above.
        unsafe impl $crate::bytemuck::Pod for $type {}
    };
}

/// What `derive` would give, without its check of each field in `Clone`.
#[doc(hidden)]
#[macro_export]
macro_rules! __copy {
    ($type:ident) => {
        #[automatically_derived]
        impl ::core::clone::Clone for $type {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }
        impl ::core::marker::Copy for $type {}
    };
}

/// Makes `$type` a field that is stored as `$stored`. It must be plain data of the same size.
#[doc(hidden)]
#[macro_export]
macro_rules! __same_as {
    ($type:ty, $stored:ty, $initial:expr) => {
        $crate::__same_as!($type, $stored, $initial, <$stored as $crate::ShaderType>::SHAPE);
    };
    ($type:ty, $stored:ty, $initial:expr, $shape:expr) => {
        // SAFETY: whoever uses this macro shows that the type is plain data of this size.
        unsafe impl $crate::ShaderType for $type {
            const SHAPE: $crate::__private::Shape = $shape;
        }

        impl $crate::Field for $type {
            const PACKING: $crate::__private::Packing = <$stored as $crate::Field>::PACKING;
            const IDENTITY: u64 = <$stored as $crate::Field>::IDENTITY;

            #[inline]
            fn save(
                &self,
                assets: &dyn $crate::material::Assets,
            ) -> ::core::result::Result<$crate::material::Value, ::std::string::String> {
                $crate::Field::save(&$crate::__private::convert::<Self, $stored>(*self), assets)
            }

            #[inline]
            fn load(
                &mut self,
                saved: &$crate::material::Value,
                assets: &mut dyn $crate::material::Assets,
            ) -> ::core::result::Result<(), ::std::string::String> {
                let mut stored = $crate::__private::convert::<Self, $stored>(*self);
                $crate::Field::load(&mut stored, saved, assets)
                    .map(|()| *self = $crate::__private::convert(stored))
            }

            #[inline]
            fn initial() -> Self {
                $initial
            }

            #[inline]
            fn visit(&self, visitor: &mut $crate::Visitor<'_>) {
                $crate::Field::visit(&$crate::__private::convert::<Self, $stored>(*self), visitor);
            }

            #[inline(always)]
            fn write(
                &self,
                words: &mut [u32],
                run: &$crate::__private::Run,
                first: usize,
            ) -> ::core::result::Result<(), $crate::PackError> {
                $crate::Field::write(&$crate::__private::convert::<Self, $stored>(*self), words, run, first)
            }

            #[inline(always)]
            fn read(
                words: &[u32],
                run: &$crate::__private::Run,
                first: usize,
            ) -> ::core::result::Result<Self, $crate::InvalidEnum> {
                <$stored as $crate::Field>::read(words, run, first).map($crate::__private::convert)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __table {
    ($visibility:vis $type:ident, $name:literal, $words:block) => {
        $crate::__copy!($type);

        impl $crate::Table for $type {
            const NAME: &'static str = $name;
        }

        impl $crate::ShaderData for $type {
            type Bytes = $crate::Packed<Self, $words>;
            const FINGERPRINT: u64 = <Self as $crate::Field>::PACKING.fingerprint;

            #[inline]
            #[track_caller]
            fn to_bytes(&self) -> Self::Bytes {
                $crate::__private::pack(self)
            }

            #[inline]
            fn from_bytes(bytes: &Self::Bytes) -> ::core::result::Result<Self, $crate::InvalidEnum> {
                $crate::Table::try_unpack(bytes)
            }
        }

        #[allow(dead_code)]
        impl $type {
            /// Its words, as the GPU reads them. Panics if a value is too large for its bits; `try_pack` doesn't.
            #[inline]
            #[track_caller]
            $visibility fn pack(&self) -> <Self as $crate::ShaderData>::Bytes {
                $crate::__private::pack(self)
            }

            /// Reverses `pack`. Panics if the words hold an invalid enum; `try_unpack` doesn't.
            #[track_caller]
            $visibility fn unpack(packed: &<Self as $crate::ShaderData>::Bytes) -> Self {
                packed.unpack()
            }
        }
    };
}

/// Lets a table hold a shared enum as it is.
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_field {
    ($type:ident) => {
        impl $crate::Field for $type {
            const PACKING: $crate::__private::Packing = <$crate::Enum<$type> as $crate::Field>::PACKING;
            const IDENTITY: u64 = <$crate::Enum<$type> as $crate::Field>::IDENTITY;

            #[inline]
            fn save(
                &self,
                assets: &dyn $crate::material::Assets,
            ) -> ::core::result::Result<$crate::material::Value, ::std::string::String> {
                $crate::Field::save(&$crate::Enum::new(*self), assets)
            }

            #[inline]
            fn load(
                &mut self,
                saved: &$crate::material::Value,
                assets: &mut dyn $crate::material::Assets,
            ) -> ::core::result::Result<(), ::std::string::String> {
                let mut stored = $crate::Enum::new(*self);
                $crate::Field::load(&mut stored, saved, assets)?;
                stored.get().map(|variant| *self = variant).map_err(|error| error.to_string())
            }

            #[inline]
            fn initial() -> Self {
                <Self as $crate::ShaderEnum>::INITIAL()
            }

            #[inline(always)]
            fn write(
                &self,
                words: &mut [u32],
                run: &$crate::__private::Run,
                first: usize,
            ) -> ::core::result::Result<(), $crate::PackError> {
                $crate::__private::write_enum(*self, words, run, first)
            }

            #[inline(always)]
            fn read(
                words: &[u32],
                run: &$crate::__private::Run,
                first: usize,
            ) -> ::core::result::Result<Self, $crate::InvalidEnum> {
                $crate::__private::read_enum(words, run, first)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __flags {
    ($type:ident) => {
        impl<Other: ::core::convert::Into<$crate::Flags<$type>>> ::core::ops::BitOr<Other> for $type {
            type Output = $crate::Flags<$type>;

            fn bitor(self, other: Other) -> Self::Output {
                $crate::Flags::from(self) | other
            }
        }
    };
}

/// Declares `hot_reload()`, with the build's saved settings.
#[cfg(feature = "hot-reload")]
#[doc(hidden)]
#[macro_export]
macro_rules! __hot_reload {
    ($saved:expr) => {
        /// Recompiles these programs when their files change.
        #[allow(dead_code)]
        pub fn hot_reload() -> $crate::hot_reload::HotReload {
            $crate::hot_reload::HotReload::new($saved, package())
        }
    };
}

/// Without the feature, the saved settings are never included.
#[cfg(not(feature = "hot-reload"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __hot_reload {
    ($saved:expr) => {};
}
