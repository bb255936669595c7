//! Shared constants. The item is left as it is, and its bits are compared with the build helper's.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use shader_layout::syntax::ConstDecl;
use syn::spanned::Spanned;

use crate::witness;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let declaration = ConstDecl::parse(arguments, item)?;
    let ident = &declaration.ident;
    let value = if declaration.is_widened() { quote!((#ident as u64)) } else { quote!(#ident) };
    let fingerprint =
        quote_spanned!(declaration.ty.span()=> ::shader_runtime::__private::constant_fingerprint(&#value));
    let helper = witness::helper_agrees(&declaration.naming, &fingerprint);
    let export = witness::export(&declaration.naming, &declaration.visibility, &fingerprint);
    Ok(quote!(const _: () = { #helper }; #export))
}
