//! Shared enums and bit flags.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use shader_layout::syntax::EnumDecl;
use syn::{Data, DeriveInput};

use crate::item::{self, Attributes};
use crate::witness;

pub(crate) fn expand(arguments: TokenStream, item: &DeriveInput) -> syn::Result<TokenStream> {
    let declaration = EnumDecl::parse(arguments, item)?;
    let mut item = item.clone();
    item::strip_options(&mut item);
    let DeriveInput { ident, vis, attrs, data: Data::Enum(data), .. } = &item else {
        return Ok(TokenStream::new());
    };

    let attributes = Attributes::new(attrs, &[]);
    let derived_default = attributes.derives("Default").then(|| quote!(#[derive(::core::default::Default)]));
    let initial = derived_default.is_some().then(|| {
        quote!(
            const INITIAL: fn() -> Self = ::core::default::Default::default;
        )
    });
    let repr = (!declaration.has_repr).then(|| quote!(#[repr(u32)]));
    let (attributes, variants) = (attributes.tokens, &data.variants);
    let names: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let labels = declaration.variants.iter().map(|variant| &variant.naming.rust);
    let ranges =
        declaration.variants.iter().zip(&names).filter(|_| declaration.has_repr).map(|(variant, name)| {
            let label = &variant.naming.rust;
            witness::fault(variant.naming.span, quote!(enum_value(#label, #ident::#name as i128)))
        });
    let (name, seed) = (&declaration.naming.hlsl, declaration.seed());
    let fingerprint = quote!(<#ident as ::shader_runtime::ShaderEnum>::FINGERPRINT);
    let (helper, export) = (
        witness::helper_agrees(&declaration.naming, &fingerprint),
        witness::export(&declaration.naming, vis, &fingerprint),
    );
    let flags =
        declaration.is_flags.then(|| quote_spanned!(ident.span()=> ::shader_runtime::__flags!(#ident);));
    Ok(quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #derived_default
        #repr
        #attributes
        #vis enum #ident { #variants }

        #[automatically_derived]
        impl ::shader_runtime::ShaderEnum for #ident {
            const NAME: &'static str = #name;
            const VARIANTS: &'static [Self] = &[#(Self::#names),*];
            const VARIANT_NAMES: &'static [&'static str] = &[#(#labels),*];
            const VALUES: &'static [u32] = &[#(Self::#names as u32),*];
            const FINGERPRINT: u64 = ::shader_runtime::__private::fingerprint::of_enum(#seed, <Self as ::shader_runtime::ShaderEnum>::VALUES);
            #initial
            fn to_u32(self) -> u32 { self as u32 }
        }

        ::shader_runtime::__enum_field!(#ident);
        impl ::shader_runtime::IsEnum<{ #fingerprint }> for #ident {}
        #flags
        #(#ranges)*
        const _: () = { #helper };
        #export
    })
}
