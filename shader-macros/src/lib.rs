//! Front end → Rust: padding, traits and assertions. Use these through `shader-runtime`, which documents them.

#![forbid(unsafe_code)]

mod configure;
mod constant;
mod enumeration;
mod guess;
mod in_place;
mod item;
mod material;
mod newtype;
mod table;
mod witness;

use proc_macro::TokenStream;
use quote::ToTokens;
use shader_layout::syntax::StructDecl;
use syn::DeriveInput;

#[proc_macro_attribute]
pub fn shader_struct(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_attribute("shader_struct", arguments, item, |arguments, item| {
        let declaration = StructDecl::parse(Some(arguments), item)?;
        Ok(expand_struct(&declaration, item))
    })
}

#[proc_macro_derive(ShaderStruct, attributes(shader))]
pub fn derive_shader_struct(item: TokenStream) -> TokenStream {
    let expanded =
        syn::parse(item).and_then(|item| Ok(expand_struct(&StructDecl::parse(None, &item)?, &item)));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn shader_enum(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_attribute("shader_enum", arguments, item, enumeration::expand)
}

#[proc_macro_attribute]
pub fn shader_const(arguments: TokenStream, mut item: TokenStream) -> TokenStream {
    let checks = constant::expand(arguments.into(), item.clone().into());
    item.extend([TokenStream::from(checks.unwrap_or_else(syn::Error::into_compile_error))]);
    item
}

fn expand_struct(declaration: &StructDecl, item: &DeriveInput) -> proc_macro2::TokenStream {
    match declaration.kind.rules() {
        _ if declaration.is_newtype => newtype::expand(declaration, item),
        Some(rules) => in_place::expand(declaration, item, rules),
        None => table::expand(declaration, item),
    }
}

fn expand_attribute(
    name: &str,
    arguments: TokenStream,
    item: TokenStream,
    expand: impl FnOnce(proc_macro2::TokenStream, &DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let mut item: DeriveInput = match syn::parse(item) {
        Ok(item) => item,
        Err(error) => return error.into_compile_error().into(),
    };
    if let Some(branches) = configure::split(name, &arguments, &item) {
        return branches.into();
    }
    let expanded = expand(arguments.into(), &item).unwrap_or_else(|error| {
        // The item stays, so that its uses don't add errors of their own.
        item::strip_options(&mut item);
        [error.into_compile_error(), item.into_token_stream()].into_iter().collect()
    });
    expanded.into()
}
