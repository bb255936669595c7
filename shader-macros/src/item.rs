//! Re-emitting the user's item, and what all kinds of struct generate alike.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use shader_layout::fingerprint::Wrapper;
use shader_layout::model::Type;
use shader_layout::syntax::{FieldDecl, IMPLIED_TRAITS, TypeExpr, derived_traits};
use syn::{Attribute, Data, DeriveInput, Field};

/// An item's attributes, without ours and without the derives that we implement ourselves.
pub(crate) struct Attributes {
    pub tokens: TokenStream,
    /// The last segment of each trait that the user derived, removed or not.
    derived: Vec<String>,
}

impl Attributes {
    /// Removes the implied traits and those in `replaced`.
    pub fn new(attributes: &[Attribute], replaced: &[&str]) -> Self {
        let mut this = Self { tokens: TokenStream::new(), derived: Vec::new() };
        for attribute in attributes.iter().filter(|attribute| !is_option(attribute)) {
            let Some(mut paths) = derived_traits(attribute) else {
                attribute.to_tokens(&mut this.tokens);
                continue;
            };
            paths.retain(|path| {
                let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
                let is_kept = !IMPLIED_TRAITS.contains(&name.as_str()) && !replaced.contains(&name.as_str());
                this.derived.push(name);
                is_kept
            });
            this.tokens.extend(quote!(#[derive(#(#paths),*)]));
        }
        this
    }

    pub fn derives(&self, name: &str) -> bool {
        self.derived.iter().any(|derived| derived == name)
    }
}

pub(crate) fn fields_of(item: &DeriveInput) -> Vec<&Field> {
    if let Data::Struct(data) = &item.data { data.fields.iter().collect() } else { Vec::new() }
}

/// A field without its `#[shader(..)]`.
pub(crate) fn field_tokens(field: &Field) -> TokenStream {
    if !field.attrs.iter().any(is_option) {
        return field.to_token_stream();
    }
    let mut field = field.clone();
    field.attrs.retain(|attribute| !is_option(attribute));
    field.into_token_stream()
}

pub(crate) fn strip_options(item: &mut DeriveInput) {
    let strip = |attributes: &mut Vec<Attribute>| attributes.retain(|attribute| !is_option(attribute));
    strip(&mut item.attrs);
    match &mut item.data {
        Data::Struct(data) => data.fields.iter_mut().for_each(|field| strip(&mut field.attrs)),
        Data::Enum(data) => data.variants.iter_mut().for_each(|variant| strip(&mut variant.attrs)),
        Data::Union(_) => {}
    }
}

/// A field's value in `Default`, or `None` if that is known to be zero.
pub(crate) fn default_value(field: &FieldDecl) -> Option<TokenStream> {
    let is_zero = field.is_foreign
        || matches!(
            field.ty.innermost(),
            TypeExpr::Builtin(Type::Scalar(_) | Type::Vector(..)) | TypeExpr::Handle(..)
        );
    // `DQuat` is a vector whose default isn't zero.
    let is_zero = is_zero
        && !matches!(field.ty.innermost(), TypeExpr::Builtin(Type::Vector(lane, 4)) if lane.number().is_some_and(|scalar| scalar.bytes == 8) && !field.is_foreign);
    let explicit = field.default.clone().filter(|_| asset_path(field).is_none());
    explicit.or_else(|| (!is_zero).then(|| quote!(::shader_runtime::Field::initial())))
}

/// The path in `#[shader(default = "..")]` on a texture.
pub(crate) fn asset_path(field: &FieldDecl) -> Option<syn::LitStr> {
    let is_handle =
        matches!(field.ty, TypeExpr::Handle(..) | TypeExpr::Builtin(Type::Handle(..)) | TypeExpr::Named(_));
    syn::parse2(field.default.clone().filter(|_| is_handle)?).ok()
}

/// The `visit` method, unless no field can refer to anything.
pub(crate) fn visit<'a>(fields: impl Iterator<Item = (&'a FieldDecl, &'a Field)>) -> Option<TokenStream> {
    let may_hold = |field: &FieldDecl| {
        !field.is_foreign
            && matches!(
                field.ty.innermost(),
                TypeExpr::Handle(..)
                    | TypeExpr::Builtin(Type::Handle(..))
                    | TypeExpr::Named(_)
                    | TypeExpr::Wrapped(Wrapper::Material, _)
            )
    };
    let names: Vec<_> =
        fields.filter(|(declared, _)| may_hold(declared)).map(|(_, field)| &field.ident).collect();
    (!names.is_empty()).then(|| {
        quote! {
            fn visit(&self, visitor: &mut ::shader_runtime::Visitor<'_>) {
                #(::shader_runtime::Field::visit(&{ self.#names }, visitor);)*
            }
        }
    })
}

fn is_option(attribute: &Attribute) -> bool {
    attribute.path().is_ident("shader")
}
