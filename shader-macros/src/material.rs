//! What a material has beyond a table, and how any table is saved by field name.

use proc_macro2::TokenStream;
use quote::quote;
use shader_layout::syntax::FieldDecl;
use syn::{Field, Ident};

use crate::item;

/// The first of `fields` is the head.
pub(crate) fn reflection(ident: &Ident, fields: &[(&FieldDecl, &Field)]) -> TokenStream {
    let option = |value: Option<TokenStream>| {
        value.map_or(
            quote!(::core::option::Option::None),
            |value| quote!(::core::option::Option::Some(#value)),
        )
    };
    let descriptions = fields[1..].iter().map(|(declared, field)| {
        let (name, docs, ty) = (&declared.naming.rust, &declared.naming.docs, &field.ty);
        let [min, max] = [&declared.min, &declared.max].map(|limit| option(limit.as_ref().map(|limit| quote!((#limit) as f64))));
        let asset = option(item::asset_path(declared).map(|path| quote!(#path)));
        quote!(::shader_runtime::material::MaterialField { name: #name, docs: #docs, type_name: ::core::any::type_name::<#ty>, min: #min, max: #max, asset: #asset })
    });
    let arms = fields[1..].iter().enumerate().map(|(index, (_, field))| {
        let name = &field.ident;
        quote!(#index => ::core::option::Option::Some(&mut self.#name),)
    });
    quote! {
        #[automatically_derived]
        impl ::shader_runtime::material::Material for #ident {
            const FIELDS: &'static [::shader_runtime::material::MaterialField] = &[#(#descriptions),*];

            fn head_mut(&mut self) -> &mut ::shader_runtime::library::MaterialHead { &mut self.head }

            fn field_mut(&mut self, index: usize) -> ::core::option::Option<&mut dyn ::core::any::Any> {
                match index { #(#arms)* _ => ::core::option::Option::None }
            }
        }
    }
}

/// The `save` and `load` methods. They are inline so that only tables that are saved pay to compile them.
pub(crate) fn saving(fields: &[(&FieldDecl, &Field)]) -> TokenStream {
    let (saves, loads): (Vec<_>, Vec<_>) = fields.iter().map(|(declared, field)| {
        let (name, label, stored) = (&field.ident, &declared.naming.rust, &declared.written);
        let (mut value, mut store) = (quote!(self.#name), quote!(self.#name = field;));
        if declared.is_foreign {
            value = quote!(::shader_runtime::__private::from_foreign::<_, #stored>(self.#name));
            store = quote!(self.#name = ::shader_runtime::__private::to_foreign(field););
        }
        let asset = item::asset_path(declared).map_or(quote!(None), |path| quote!(Some(#path)));
        let load = quote! {
            let mut field = #value;
            ::shader_runtime::__private::load_field(&mut field, (#label, ::core::option::Option::#asset), saved, assets)?;
            #store
        };
        (quote!((#label, ::shader_runtime::Field::save(&#value, assets))), load)
    }).unzip();
    quote! {
        #[inline]
        fn save(&self, assets: &dyn ::shader_runtime::material::Assets) -> ::core::result::Result<::shader_runtime::material::Value, ::std::string::String> {
            ::shader_runtime::__private::save_fields(::std::vec![#(#saves),*])
        }

        #[inline]
        fn load(&mut self, saved: &::shader_runtime::material::Value, assets: &mut dyn ::shader_runtime::material::Assets) -> ::core::result::Result<(), ::std::string::String> {
            #(#loads)*
            ::core::result::Result::Ok(())
        }
    }
}
