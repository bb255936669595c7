//! Tuple structs of one field, which are that field's type to a shader.

use proc_macro2::TokenStream;
use quote::quote;
use shader_layout::syntax::StructDecl;
use syn::DeriveInput;

use crate::item::{self, Attributes};
use crate::witness;

pub(crate) fn expand(declaration: &StructDecl, item: &DeriveInput) -> TokenStream {
    let DeriveInput { ident, vis, .. } = item;
    let (declared, field) = (&declaration.fields[0], item::fields_of(item)[0]);
    let (inner, stored) = (&field.ty, &declared.written);
    let shape = quote!(<#stored as ::shader_runtime::ShaderType>::SHAPE);
    let check = if declared.is_foreign {
        quote!(check_foreign::<#inner>(0, 0, #shape.size))
    } else {
        quote!(check_field::<#inner>(0, 0, ()))
    };
    let initial = item::default_value(declared)
        .unwrap_or_else(|| quote!(::shader_runtime::bytemuck::Zeroable::zeroed()));
    let helper = witness::helper_agrees(&declaration.naming, &quote!(#shape.fingerprint));
    let export = witness::export(&declaration.naming, vis, &quote!(#shape.fingerprint));
    let name = &declaration.naming.rust;
    let size = declaration
        .asserted_size
        .as_ref()
        .map(|asserted| witness::fault(declaration.naming.span, quote!(size(#name, #shape.size, #asserted))));

    let definition = (!declaration.is_derived).then(|| {
        let has_repr = item.attrs.iter().any(|attribute| attribute.path().is_ident("repr"));
        let repr = (!has_repr).then(|| quote!(#[repr(transparent)]));
        let (attributes, field) = (Attributes::new(&item.attrs, &[]).tokens, item::field_tokens(field));
        quote! {
            #repr
            #attributes
            #vis struct #ident(#field);

            #[allow(dead_code)]
            impl #ident {
                /// The value whose bytes are all zero.
                #vis const ZERO: Self = ::shader_runtime::__private::zeroed();
            }

            #[automatically_derived]
            impl ::core::default::Default for #ident {
                fn default() -> Self { ::shader_runtime::Field::initial() }
            }

            ::shader_runtime::__plain_data!(#ident);
        }
    });
    quote! {
        #definition
        // The constant below shows that it is plain data of the stored type's size.
        ::shader_runtime::__same_as!(#ident, #stored, Self(#initial));
        const _: () = {
            ::shader_runtime::__private::#check;
            ::shader_runtime::__private::check_size::<#ident>();
            #helper
        };
        #export
        #size
    }
}
