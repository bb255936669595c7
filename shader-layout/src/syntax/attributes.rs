//! `#[shader(..)]`, doc comments, `#[repr]` and `#[derive]`.

use alloc::{format, string::String, string::ToString, vec::Vec};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Expr, Ident, Lit, Meta, Token, ext::IdentExt, punctuated::Punctuated};

use super::Errors;

/// The paths in a `#[derive(..)]`, or `None` for any other attribute.
pub fn derived_traits(attribute: &Attribute) -> Option<Vec<syn::Path>> {
    attribute.path().is_ident("derive").then_some(())?;
    let paths = attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).ok()?;
    Some(paths.into_iter().collect())
}

/// A list of `key` and `key = value` options.
#[derive(Default)]
pub(super) struct Options(Vec<(Ident, TokenStream)>);

impl Options {
    /// The options in `arguments` and in every `#[shader(..)]` among `attributes`.
    pub fn read(arguments: TokenStream, attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut options = Self::default();
        if !arguments.is_empty() {
            errors.keep((|input: ParseStream| options.extend(input)).parse2(arguments));
        }
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("shader")) {
            errors.keep(attribute.parse_args_with(|input: ParseStream| options.extend(input)));
        }
        options
    }

    /// Removes the option `key`, giving its name and the tokens of its value.
    pub fn take(&mut self, key: &str) -> Option<(Ident, TokenStream)> {
        Some(self.0.remove(self.0.iter().position(|(name, _)| name == key)?))
    }

    pub fn parse<T: Parse>(&mut self, key: &str, errors: &mut Errors) -> Option<T> {
        let (name, value) = self.take(key)?;
        if value.is_empty() {
            errors.at(name, format!("`{key}` needs a value: write `{key} = ..`"));
            return None;
        }
        errors.keep(syn::parse2(value))
    }

    /// Reports the options that nothing took.
    pub fn finish(self, known: &str, errors: &mut Errors) {
        for (name, _) in self.0 {
            errors.at(&name, format!("`{name}` is repeated or is not an option here: use {known}"));
        }
    }

    fn extend(&mut self, input: ParseStream) -> syn::Result<()> {
        while !input.is_empty() {
            let name = Ident::parse_any(input)?;
            let mut value = TokenStream::new();
            if input.parse::<Option<Token![=]>>()?.is_some() {
                while !input.is_empty() && !input.peek(Token![,]) {
                    value.extend([input.parse::<TokenTree>()?]);
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            self.0.push((name, value));
        }
        Ok(())
    }
}

/// The text of the doc comments.
pub(super) fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    });
    let lines: Vec<String> = lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_string()).collect();
    lines.join("\n")
}

/// The words in every `#[repr(..)]`.
pub(super) fn representations(attributes: &[Attribute]) -> Vec<Ident> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let tokens =
        lists.filter_map(|attribute| attribute.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    tokens.filter_map(|token| if let TokenTree::Ident(word) = token { Some(word) } else { None }).collect()
}
