//! Typed indices into the bindless heap.
//!
//! Index 0 is the unset handle, so zeroed memory refers to nothing. The heap keeps a null descriptor there.

use std::{fmt, marker::PhantomData};

use shader_layout::{HandleKind, Packing, Shape};

use super::marked_integer;
use crate::material::{AssetKind, Assets, Value, load_asset, save_asset};
use crate::{Field, Visitor};

/// A handle of one heap index.
pub trait Handle: Field {
    const KIND: HandleKind;

    /// The handle for `index`, where 0 is the unset one.
    fn from_raw(index: u32) -> Self;

    fn to_raw(self) -> u32;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $(<$element:ident $(= $default:ty)?>)?;)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name$(<$element $(= $default)?>)?(u32, PhantomData<fn($($element)?)>);

        impl$(<$element>)? $name$(<$element>)? {
            /// Refers to nothing: a shader reads zeros from it, and `has_name()` is false.
            pub const UNSET: Self = Self(0, PhantomData);

            /// The handle of a slot in a heap of your own.
            ///
            /// # Panics
            /// If `index` is 0. That slot must hold a null descriptor, for unset handles to read.
            #[track_caller]
            pub const fn from_index(index: u32) -> Self {
                assert!(index != 0, "index 0 is the unset handle: keep a null descriptor in that slot of your heap");
                Self(index, PhantomData)
            }

            /// Its slot, unless it is unset.
            pub const fn index(self) -> Option<u32> {
                if self.is_set() { Some(self.0) } else { None }
            }

            pub const fn is_set(self) -> bool {
                self.0 != 0
            }
        }

        impl$(<$element: Field>)? Handle for $name$(<$element>)? {
            const KIND: HandleKind = HandleKind::$name;

            fn from_raw(index: u32) -> Self {
                Self(index, PhantomData)
            }

            fn to_raw(self) -> u32 {
                self.0
            }
        }

        marked_integer!(
            $name$(<$element: Field>)?,
            u32,
            shape: Shape::handle(Self::KIND, 0 $(+ $element::IDENTITY)?),
            packing: Packing::handle(Self::KIND, 0 $(+ $element::IDENTITY)?),
            {
                #[inline]
                fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
                    save_asset(AssetKind::Handle(Self::KIND), self.0, assets)
                }

                #[inline]
                fn load(&mut self, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
                    load_asset(AssetKind::Handle(Self::KIND), saved, assets).map(|index| self.0 = index)
                }

                #[inline]
                fn initial() -> Self {
                    Self::UNSET
                }

                #[inline]
                fn visit(&self, visitor: &mut Visitor<'_>) {
                    self.index().into_iter().for_each(|index| visitor(crate::Reference::Handle(Self::KIND, index)));
                }
            }
        );

        impl$(<$element>)? fmt::Debug for $name$(<$element>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.index() {
                    Some(index) => write!(f, "{}({index})", stringify!($name)),
                    None => write!(f, "{}::UNSET", stringify!($name)),
                }
            }
        }
    )*};
}

handles! {
    /// `Texture2D<T>`. A texel is one to four of `f32`, `u32` or `i32`.
    Texture2D<T = [f32; 4]>;
    /// `Texture2DArray<T>`.
    Texture2DArray<T = [f32; 4]>;
    /// `Texture3D<T>`.
    Texture3D<T = [f32; 4]>;
    /// `TextureCube<T>`. To write one, view it as a [`RwTexture2DArray`].
    TextureCube<T = [f32; 4]>;
    /// `TextureCubeArray<T>`.
    TextureCubeArray<T = [f32; 4]>;
    /// `RWTexture2D<T>`, in any format. With `u32` or `i32` texels it supports atomics.
    RwTexture2D<T = [f32; 4]>;
    /// `RWTexture2DArray<T>`.
    RwTexture2DArray<T = [f32; 4]>;
    /// `RWTexture3D<T>`.
    RwTexture3D<T = [f32; 4]>;
    /// `SamplerState`. [`SamplerPreset`](crate::SamplerPreset) gives the common ones.
    Sampler;
    /// `SamplerComparisonState`.
    ComparisonSampler;
    /// `ByteAddressBuffer`.
    RawBuffer;
    /// `RWByteAddressBuffer`.
    RwRawBuffer;
    /// `StructuredBuffer<T>`. For a table, HLSL's elements are `TData`.
    StructuredBuffer<T>;
    /// `RWStructuredBuffer<T>`.
    RwStructuredBuffer<T>;
    /// `RaytracingAccelerationStructure`.
    AccelerationStructure;
}

/// A buffer that shaders `Append` to, with a counter in the first word of another. Appends to a full buffer
/// are dropped but still counted.
#[repr(transparent)]
pub struct AppendBuffer<T>([u32; 2], PhantomData<fn(T)>);

impl<T> AppendBuffer<T> {
    pub const UNSET: Self = Self([0; 2], PhantomData);

    pub const fn new(items: RwStructuredBuffer<T>, counter: RwRawBuffer) -> Self {
        Self([items.0, counter.0], PhantomData)
    }

    pub const fn items(self) -> RwStructuredBuffer<T> {
        RwStructuredBuffer(self.0[0], PhantomData)
    }

    pub const fn counter(self) -> RwRawBuffer {
        RwRawBuffer(self.0[1], PhantomData)
    }
}

marked_integer!(
    AppendBuffer<T: Field>,
    [u32; 2],
    shape: Shape::handle(HandleKind::AppendBuffer, T::IDENTITY),
    packing: Packing::handle(HandleKind::AppendBuffer, T::IDENTITY),
    {
        fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
            self.items().save(assets).and_then(|items| Ok(Value::List(vec![items, self.counter().save(assets)?])))
        }

        fn load(&mut self, saved: &Value, assets: &mut dyn Assets) -> Result<(), String> {
            let (mut items, mut counter, saved) = (self.items(), self.counter(), saved.to_list(2)?);
            items.load(&saved[0], assets).and(counter.load(&saved[1], assets)).map(|()| *self = Self::new(items, counter))
        }

        fn initial() -> Self {
            Self::UNSET
        }

        fn visit(&self, visitor: &mut Visitor<'_>) {
            self.items().visit(visitor);
            self.counter().visit(visitor);
        }
    }
);

impl<T> fmt::Debug for AppendBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AppendBuffer").field(&self.items()).field(&self.counter()).finish()
    }
}
