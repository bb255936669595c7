//! `#[cfg]` on a field or variant reaches an attribute macro unevaluated, so we have rustc choose for us.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use shader_layout::syntax::{first_condition, resolve_condition};
use syn::{DeriveInput, Ident};

/// The item twice, once for each outcome of its first condition. rustc expands only the one that holds.
pub(crate) fn split(
    macro_name: &str,
    arguments: &proc_macro::TokenStream,
    item: &DeriveInput,
) -> Option<TokenStream> {
    let condition = first_condition(item)?;
    let [holds, fails] = [true, false].map(|outcome| {
        let mut item = item.clone();
        resolve_condition(&mut item, &condition, outcome);
        item
    });
    let (name, arguments) = (Ident::new(macro_name, Span::call_site()), TokenStream::from(arguments.clone()));
    Some(quote! {
        #[cfg(#condition)]
        #[::shader_runtime::#name(#arguments)]
        #holds
        #[cfg(not(#condition))]
        #[::shader_runtime::#name(#arguments)]
        #fails
    })
}
