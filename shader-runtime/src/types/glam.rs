//! glam's types as fields. Their shapes don't depend on `scalar-math`.

use glam::*;
use shader_layout::{Packing, Run, Shape};

use crate::material::{Assets, Value};
use crate::{Field, InvalidEnum, PackError, ShaderType, Transform3x4};

/// Types that have exactly the bytes of an array.
macro_rules! like_arrays {
    ($($($type:ty),+ => $array:ty $([$adjust:ident])?;)*) => {$(
        like_arrays!(@each [$($type),+] $array, <$array>::SHAPE $(.$adjust())?);
    )*};
    (@each [$($type:ty),+] $array:ty, $shape:expr) => {$(
        crate::__same_as!($type, $array, Self::default(), $shape);
        const _: () = crate::__private::check_foreign::<$type>(0, 0, size_of::<$array>());
    )+};
}

like_arrays! {
    Vec2 => [f32; 2]; Vec3 => [f32; 3]; Vec4, Quat => [f32; 4] [simd];
    DVec2 => [f64; 2]; DVec3 => [f64; 3]; DVec4, DQuat => [f64; 4];
    UVec2 => [u32; 2]; UVec3 => [u32; 3]; UVec4 => [u32; 4];
    IVec2 => [i32; 2]; IVec3 => [i32; 3]; IVec4 => [i32; 4];
    U8Vec2 => [u8; 2]; U8Vec3 => [u8; 3]; U8Vec4 => [u8; 4];
    I8Vec2 => [i8; 2]; I8Vec3 => [i8; 3]; I8Vec4 => [i8; 4];
    U16Vec2 => [u16; 2]; U16Vec3 => [u16; 3]; U16Vec4 => [u16; 4];
    I16Vec2 => [i16; 2]; I16Vec3 => [i16; 3]; I16Vec4 => [i16; 4];
    U64Vec2 => [u64; 2]; U64Vec3 => [u64; 3]; U64Vec4 => [u64; 4];
    I64Vec2 => [i64; 2]; I64Vec3 => [i64; 3]; I64Vec4 => [i64; 4];
    Mat2 => [[f32; 2]; 2] [simd]; Mat3 => [[f32; 3]; 3]; Mat4 => [[f32; 4]; 4] [simd]; Affine3 => [[f32; 3]; 4];
    DMat2 => [[f64; 2]; 2]; DMat3 => [[f64; 3]; 3]; DMat4 => [[f64; 4]; 4];
    DAffine2 => [[f64; 2]; 3]; DAffine3 => [[f64; 3]; 4];
}

const PADDED_COLUMN: Shape = <[f32; 4]>::SHAPE.simd().without_last_lane();

/// Types with a padding lane in each column, which a table leaves out.
macro_rules! padded {
    ($($type:ty => $array:ty, $shape:expr, $to_array:ident, $from_array:expr;)*) => {$(
        // SAFETY: the constant below shows that it is `Pod` and has this size.
        unsafe impl ShaderType for $type {
            const SHAPE: Shape = $shape;
        }
        const _: () = crate::__private::check_foreign::<$type>(0, 0, $shape.size);

        impl Field for $type {
            const PACKING: Packing = <$array>::PACKING;
            const IDENTITY: u64 = Self::SHAPE.fingerprint;

            #[inline]
            fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
                self.$to_array().save(assets)
            }

            #[inline]
            fn load(&mut self, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
                let mut array = self.$to_array();
                array.load(saved, assets).map(|()| array).map($from_array).map(|loaded| *self = loaded)
            }

            #[inline]
            fn initial() -> Self {
                Self::default()
            }

            #[inline(always)]
            fn write(&self, words: &mut [u32], run: &Run, first: usize) -> Result<(), PackError> {
                self.$to_array().write(words, run, first)
            }

            #[inline(always)]
            fn read(words: &[u32], run: &Run, first: usize) -> Result<Self, InvalidEnum> {
                <$array>::read(words, run, first).map($from_array)
            }
        }
    )*};
}

padded! {
    Vec3A => [f32; 3], PADDED_COLUMN, to_array, Vec3A::from_array;
    Mat3A => [[f32; 3]; 3], PADDED_COLUMN.array(3), to_cols_array_2d, |columns| Mat3A::from_cols_array_2d(&columns);
    Affine3A => [[f32; 3]; 4], PADDED_COLUMN.array(4), to_cols_array_2d, |columns| Affine3A::from_cols_array_2d(&columns);
}

impl From<Affine3A> for Transform3x4 {
    fn from(affine: Affine3A) -> Self {
        Mat4::from(affine).into()
    }
}

/// Drops the last row, which must be 0, 0, 0, 1 for nothing to be lost.
impl From<Mat4> for Transform3x4 {
    fn from(matrix: Mat4) -> Self {
        Self { rows: [0, 1, 2].map(|row| matrix.row(row).to_array()) }
    }
}

impl From<Transform3x4> for Affine3A {
    fn from(Transform3x4 { rows }: Transform3x4) -> Self {
        Self::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])))
    }
}
