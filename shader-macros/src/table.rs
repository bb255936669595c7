//! Tables: ordinary structs that pack into words.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use shader_layout::model::Kind;
use shader_layout::syntax::{FieldDecl, StructDecl, TypeExpr};
use syn::{DeriveInput, Field, spanned::Spanned};

use crate::item::{self, Attributes};
use crate::{material, witness};

pub(crate) fn expand(declaration: &StructDecl, item: &DeriveInput) -> TokenStream {
    let DeriveInput { ident, vis, .. } = item;
    let head = (declaration.kind == Kind::Material).then(StructDecl::material_head);
    let fields: Vec<(&FieldDecl, &Field)> =
        declaration.fields.iter().zip(head.iter().chain(item::fields_of(item))).collect();
    let layout = format_ident!("__SHADER_LAYOUT_{}", declaration.naming.rust);
    let (count, seed, name) = (fields.len(), declaration.seed(), &declaration.naming.hlsl);
    let attributes = Attributes::new(&item.attrs, &[]).tokens;
    let definitions = fields.iter().map(|(_, field)| item::field_tokens(field));
    let runs = fields.iter().map(|(declared, _)| {
        let (packing, narrowed) = (packing_of(declared), declared.bits.map(|bits| quote!(.with_bits(#bits))));
        quote!(::shader_runtime::__private::Run::alone(#packing #narrowed))
    });
    let defaults = fields.iter().map(|(declared, field)| {
        let (name, value) = (&field.ident, item::default_value(declared));
        let value = value.unwrap_or_else(|| quote!(::shader_runtime::bytemuck::Zeroable::zeroed()));
        quote!(#name: #value)
    });
    let codec = codec(&fields, &layout);
    let (visit, saving) = (item::visit(fields.iter().copied()), material::saving(&fields));
    let reflection = head.is_some().then(|| material::reflection(ident, &fields));
    let fingerprint = quote!(#layout.packing.fingerprint);
    let (helper, export) = (
        witness::helper_agrees(&declaration.naming, &fingerprint),
        witness::export(&declaration.naming, vis, &fingerprint),
    );
    let faults = faults(declaration, &fields, &layout);
    quote! {
        #attributes
        #vis struct #ident { #(#definitions),* }

        #[allow(non_upper_case_globals)]
        const #layout: ::shader_runtime::__private::TableLayout<#count> = ::shader_runtime::__private::TableLayout::new(#seed, [#(#runs),*]);

        #[automatically_derived]
        impl ::core::default::Default for #ident {
            fn default() -> Self { Self { #(#defaults),* } }
        }

        #[automatically_derived]
        impl ::shader_runtime::Field for #ident {
            const PACKING: ::shader_runtime::__private::Packing = #layout.packing;
            const IDENTITY: u64 = ::shader_runtime::__private::fingerprint::of_name(#name);
            fn initial() -> Self { ::core::default::Default::default() }
            #codec
            #visit
            #saving
        }

        ::shader_runtime::__table!(#vis #ident, #name, { #layout.packing.total_words() });
        impl ::shader_runtime::Matches<{ #fingerprint }> for #ident {}
        const _: () = { #helper };
        #export
        #reflection
        #faults
    }
}

/// The `write` and `read` methods. Every position is a constant, so they optimise to shifts and stores.
fn codec(fields: &[(&FieldDecl, &Field)], layout: &syn::Ident) -> TokenStream {
    let (writes, reads): (Vec<_>, Vec<_>) = fields.iter().enumerate().map(|(index, (declared, field))| {
        let (name, label, stored) = (&field.ident, &declared.naming.rust, &declared.written);
        let run = quote!(&const { #layout.fields[#index] }.within(&Self::PACKING, at));
        let (mut value, mut read) = (quote!(&self.#name), quote!(<#stored as ::shader_runtime::Field>::read(words, #run, 0)?));
        if declared.is_foreign {
            value = quote!(&::shader_runtime::__private::from_foreign::<_, #stored>(self.#name));
            read = quote!(::shader_runtime::__private::to_foreign(#read));
        }
        let write = quote!(::shader_runtime::Field::write(#value, words, #run, 0).map_err(|error| error.in_field(#label))?;);
        (write, quote!(#name: #read))
    }).unzip();
    quote! {
        #[inline(always)]
        fn write(&self, words: &mut [u32], run: &::shader_runtime::__private::Run, first: usize) -> ::core::result::Result<(), ::shader_runtime::PackError> {
            let at = run.leaf(first);
            #(#writes)*
            ::core::result::Result::Ok(())
        }

        #[inline(always)]
        fn read(words: &[u32], run: &::shader_runtime::__private::Run, first: usize) -> ::core::result::Result<Self, ::shader_runtime::InvalidEnum> {
            let at = run.leaf(first);
            ::core::result::Result::Ok(Self { #(#reads),* })
        }
    }
}

fn faults(declaration: &StructDecl, fields: &[(&FieldDecl, &Field)], layout: &syn::Ident) -> TokenStream {
    let mut faults = TokenStream::new();
    for (declared, field) in fields {
        let (name, span, packing) = (&declared.naming.rust, declared.naming.span, packing_of(declared));
        faults.extend(declared.bits.map(|bits| witness::fault(span, quote!(bits(#name, &#packing, #bits)))));
        if matches!(declared.ty, TypeExpr::Array(..)) {
            faults.extend(witness::fault(span, quote!(extent(#name, #packing.count))));
        }
        if declared.is_foreign {
            let (ty, stored) = (&field.ty, &declared.written);
            faults.extend(quote_spanned!(ty.span()=> const _: () = ::shader_runtime::__private::check_foreign::<#ty>(0, 0, ::core::mem::size_of::<#stored>());));
        }
    }
    let (name, span) = (&declaration.naming.rust, declaration.naming.span);
    faults.extend(witness::fault(span, quote!(table_size(#name, #layout.packing.total_words()))));
    faults.extend(declaration.asserted_size.as_ref().map(|asserted| {
        witness::fault(span, quote!(size(#name, #layout.packing.total_words() * 4, #asserted)))
    }));
    faults
}

fn packing_of(field: &FieldDecl) -> TokenStream {
    let written = &field.written;
    quote!(<#written as ::shader_runtime::Field>::PACKING)
}
