//! What a material says of its fields, and references between materials.

use std::any::{Any, type_name};
use std::{fmt, marker::PhantomData};

use shader_layout::fingerprint::{self, Wrapper};
use shader_layout::{Packing, Shape};

use super::{AssetKind, Assets, MaterialError, Value};
use crate::library::MaterialHead;
use crate::types::marked_integer;
use crate::{Reference, ShaderType, Table, Visitor};

/// A `#[shader_struct(material)]`: a table whose first field, `head`, is added for you.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a material",
    note = "declare it with `#[shader_struct(material)]`"
)]
pub trait Material: Table + Default {
    /// Its own fields, in declaration order.
    const FIELDS: &'static [MaterialField];

    fn head_mut(&mut self) -> &mut MaterialHead;

    /// The field at `index` of [`Self::FIELDS`], to downcast.
    fn field_mut(&mut self, index: usize) -> Option<&mut dyn Any>;

    /// Resolves a field's name once. A wrong name or type is an error.
    fn field<T: 'static>(name: &str) -> Result<FieldHandle<Self, T>, MaterialError> {
        let index = Self::FIELDS.iter().position(|field| field.name == name);
        let index =
            index.ok_or_else(|| MaterialError::NoSuchField { material: Self::NAME, field: name.into() })?;
        if !Self::default().field_mut(index).is_some_and(|field| field.is::<T>()) {
            return Err(MaterialError::WrongType {
                field: Self::FIELDS[index].name,
                is: (Self::FIELDS[index].type_name)(),
                asked: type_name::<T>(),
            });
        }
        Ok(FieldHandle { index, types: PhantomData })
    }

    /// The numbers of the field at `index`, for sliders, if it is an `f32` or a vector of them.
    fn floats_mut(&mut self, index: usize) -> Option<&mut [f32]> {
        let field = self.field_mut(index)?;
        macro_rules! try_each {
            ($($type:ty),*) => {$(if field.is::<$type>() {
                return field.downcast_mut::<$type>().map(|value| bytemuck::cast_slice_mut(std::slice::from_mut(value)));
            })*};
        }
        try_each!(f32, [f32; 2], [f32; 3], [f32; 4]);
        #[cfg(feature = "glam")]
        try_each!(glam::Vec2, glam::Vec3, glam::Vec4);
        None
    }

    /// Its default, with the textures that have a default path loaded.
    fn with_assets(assets: &mut dyn Assets) -> Result<Self, MaterialError> {
        super::SavedMaterial::empty::<Self>().load(assets)
    }
}

/// One field, for an editor. The limits are for its sliders, and are not enforced.
#[derive(Clone, Copy, Debug)]
pub struct MaterialField {
    pub name: &'static str,
    pub docs: &'static str,
    pub type_name: fn() -> &'static str,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The path of a texture's default. Other defaults are in the material's `Default`.
    pub asset: Option<&'static str>,
}

/// A field of `M` that is known to be a `T`.
pub struct FieldHandle<M, T> {
    index: usize,
    types: PhantomData<fn(M) -> T>,
}

/// An instance of `M` in the store, or none. In HLSL it is the `uint` for `LoadMBlock`, and 0 is none.
#[repr(transparent)]
pub struct MaterialRef<M>(u32, PhantomData<fn() -> M>);

impl<M: Material, T: 'static> FieldHandle<M, T> {
    pub fn of(self, material: &mut M) -> &mut T {
        material
            .field_mut(self.index)
            .and_then(|field| field.downcast_mut())
            .expect("`Material::field` checked the type")
    }
}

impl<M, T> Clone for FieldHandle<M, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M, T> Copy for FieldHandle<M, T> {}

impl<M: Material, T> fmt::Debug for FieldHandle<M, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", M::NAME, M::FIELDS[self.index].name)
    }
}

impl<M> MaterialRef<M> {
    pub const NONE: Self = Self::from_block(0);

    pub const fn from_block(block: u32) -> Self {
        Self(block, PhantomData)
    }

    /// Its first 32-byte block, which is how shaders know it.
    pub const fn block(self) -> u32 {
        self.0
    }

    pub const fn is_some(self) -> bool {
        self.0 != 0
    }
}

marked_integer!(MaterialRef<M: Material>, u32, shape: Shape::wrapper(Wrapper::Material, fingerprint::of_name(M::NAME)), packing: Packing::in_place(&Self::SHAPE), {
    fn initial() -> Self {
        Self::NONE
    }

    fn visit(&self, visitor: &mut Visitor<'_>) {
        if self.is_some() {
            visitor(Reference::Material { name: M::NAME, block: self.0 });
        }
    }

    fn save(&self, assets: &dyn Assets) -> Result<Value, String> {
        super::saved::save_asset(AssetKind::Material(M::NAME), self.0, assets)
    }

    fn load(&mut self, value: &Value, assets: &mut dyn Assets) -> Result<(), String> {
        super::saved::load_asset(AssetKind::Material(M::NAME), value, assets).map(|block| self.0 = block)
    }
});

impl<M> fmt::Debug for MaterialRef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_some() { write!(f, "MaterialRef({})", self.0) } else { f.write_str("MaterialRef::NONE") }
    }
}
