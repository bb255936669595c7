//! The checks that rustc runs. Each fault gets a constant of its own, so that all are reported at once.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use shader_layout::Shape;
use shader_layout::syntax::{Naming, witness};
use syn::Visibility;

/// Fails the build, at `span`, if `call` into `shader_layout::fault` gives a message.
pub(crate) fn fault(span: Span, call: TokenStream) -> TokenStream {
    quote_spanned!(span=> const _: () = ::shader_runtime::__private::report(::shader_runtime::__private::fault::#call);)
}

/// A statement that compares `fingerprint` with what the build helper made of this declaration.
pub(crate) fn helper_agrees(naming: &Naming, fingerprint: &TokenStream) -> TokenStream {
    let (variable, name) = (witness::variable(key(naming)), &naming.rust);
    quote_spanned!(naming.span=> ::shader_runtime::__private::check_helper(#name, #fingerprint, ::core::option_env!(#variable));)
}

/// The shapes that the build helper found for this declaration's fields. [`helper_agrees`] makes rustc track the
/// variable.
pub(crate) fn shapes_read(naming: &Naming) -> Vec<Option<Shape>> {
    witness::read_shapes(&std::env::var(witness::variable(key(naming))).unwrap_or_default())
}

/// Lets the build helper of a dependent crate check its own reading, without knowing a path to the item.
pub(crate) fn export(
    naming: &Naming,
    visibility: &Visibility,
    fingerprint: &TokenStream,
) -> Option<TokenStream> {
    // Nothing can depend on a binary.
    let is_reachable = std::env::var_os("CARGO_BIN_NAME").is_none();
    let key = (is_reachable && !matches!(visibility, Visibility::Inherited)).then(|| key(naming))?;
    Some(quote! {
        const _: () = {
            pub struct Export;
            impl ::shader_runtime::__private::Fingerprinted for Export {
                const FINGERPRINT: u64 = #fingerprint;
            }
            impl ::shader_runtime::__private::Declares<Export> for ::shader_runtime::__private::Declaration<#key> {}
        };
    })
}

fn key(naming: &Naming) -> u64 {
    let span = naming.span.unwrap();
    let file = span.file();
    let file_name = file.rsplit(['/', '\\']).next().unwrap_or_default();
    witness::key(&std::env::var("CARGO_PKG_NAME").unwrap_or_default(), file_name, span.line(), &naming.rust)
}
