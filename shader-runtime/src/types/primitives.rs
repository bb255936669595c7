//! Numbers, `bool` and arrays as fields.

use shader_layout::fingerprint::{self, Wrapper};
use shader_layout::{Packing, Run, Scalar, ScalarKind, Shape};

use crate::material::{Assets, Value};
use crate::table::{read_integer, write_integer};
use crate::{Field, InvalidEnum, PackError, ShaderType, Snorm8, Snorm16, Unorm8, Unorm16, Visitor};

/// Each type is packed through the integer of its size, whose sign says whether it is sign-extended.
macro_rules! scalars {
    ($($type:ty: $kind:ident as $integer:ty, saved as $text:ty;)*) => {$(
        // SAFETY: a number is `Pod`, and its shape is made from its size.
        unsafe impl ShaderType for $type {
            const SHAPE: Shape = Shape::scalar(Scalar::new(ScalarKind::$kind, size_of::<Self>() as u8));
        }

        impl Field for $type {
            const PACKING: Packing = Packing::scalar(Scalar::new(ScalarKind::$kind, size_of::<Self>() as u8));
            const IDENTITY: u64 = Self::SHAPE.fingerprint;

            #[inline]
            fn save(&self, _: &dyn Assets) -> Result<Value, String> {
                Ok(Value::number(bytemuck::cast::<Self, $text>(*self)))
            }

            #[inline]
            fn load(&mut self, saved: &Value, _: &mut dyn Assets) -> Result<(), String> {
                saved.to_number::<$text>().map(|value| *self = bytemuck::cast(value))
            }

            #[inline]
            fn initial() -> Self {
                Self::default()
            }

            #[inline(always)]
            fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
                let value = i64::from(bytemuck::cast::<Self, $integer>(*self));
                if size_of::<Self>() < 8 {
                    return write_integer(words, run, first, value, <$integer>::MIN != 0);
                }
                words[run.leaf(first).word..][..2].copy_from_slice(&bytemuck::cast::<i64, [u32; 2]>(value));
                Ok(())
            }

            #[inline(always)]
            fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
                Ok(if size_of::<Self>() < 8 {
                    bytemuck::cast(read_integer(words, run, first, <$integer>::MIN != 0) as u64 as $integer)
                } else {
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[run.leaf(first).word..][..2]))
                })
            }
        }
    )*};
}

scalars! {
    u8: Uint as u8, saved as u8;
    u16: Uint as u16, saved as u16;
    u32: Uint as u32, saved as u32;
    u64: Uint as i64, saved as u64;
    i8: Sint as i8, saved as i8;
    i16: Sint as i16, saved as i16;
    i32: Sint as i32, saved as i32;
    i64: Sint as i64, saved as i64;
    f32: Float as u32, saved as f32;
    f64: Float as i64, saved as f64;
    Unorm8: Unorm as u8, saved as u8;
    Unorm16: Unorm as u16, saved as u16;
    Snorm8: Snorm as i8, saved as i8;
    Snorm16: Snorm as i16, saved as i16;
}

#[cfg(feature = "half")]
scalars! { half::f16: Float as u16, saved as half::f16; }

impl Field for bool {
    const PACKING: Packing = Packing::boolean(Wrapper::Bool);
    const IDENTITY: u64 = Self::PACKING.fingerprint;

    #[inline]
    fn save(&self, _: &dyn Assets) -> Result<Value, String> {
        Ok(Value::Bool(*self))
    }

    #[inline]
    fn load(&mut self, saved: &Value, _: &mut dyn Assets) -> Result<(), String> {
        let Value::Bool(value) = saved else { return Err(saved.unlike("true or false")) };
        *self = *value;
        Ok(())
    }

    #[inline]
    fn initial() -> Self {
        false
    }

    #[inline(always)]
    fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
        write_integer(words, run, first, (*self).into(), false)
    }

    #[inline(always)]
    fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
        Ok(read_integer(words, run, first, false) != 0)
    }
}

// SAFETY: an array of plain data is plain data, of its elements' size.
unsafe impl<T: ShaderType, const N: usize> ShaderType for [T; N] {
    const SHAPE: Shape = T::SHAPE.array(N);
}

impl<T: Field, const N: usize> Field for [T; N] {
    const PACKING: Packing = T::PACKING.array(N);
    const IDENTITY: u64 = fingerprint::of_array(T::IDENTITY, N);

    fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
        self.iter().map(|element| element.save(assets)).collect::<Result<_, _>>().map(Value::List)
    }

    fn load(&mut self, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
        self.iter_mut().zip(saved.to_list(N)?).try_for_each(|(element, saved)| element.load(saved, assets))
    }

    fn initial() -> Self {
        [T::initial(); N]
    }

    fn visit(&self, visitor: &mut Visitor<'_>) {
        self.iter().for_each(|element| element.visit(visitor));
    }

    #[inline(always)]
    fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
        for (index, element) in self.iter().enumerate() {
            element.write(words, run, first + index * T::PACKING.count)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
        let mut array = Self::initial();
        for (index, element) in array.iter_mut().enumerate() {
            *element = T::read(words, run, first + index * T::PACKING.count)?;
        }
        Ok(array)
    }
}
