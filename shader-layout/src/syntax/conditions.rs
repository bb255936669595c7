//! `#[cfg]` and `#[cfg_attr]` on fields and variants. Whoever calls this decides what holds.

use alloc::{string::ToString, vec::Vec};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Data, DeriveInput, Fields, Meta, Token, parse::Parser, punctuated::Punctuated};

/// The predicate of a `#[cfg]` or `#[cfg_attr]`.
pub fn condition_of(attribute: &Attribute) -> Option<TokenStream> {
    split(attribute).map(|(condition, _)| condition)
}

/// The first predicate on a field or variant of `item`.
pub fn first_condition(item: &DeriveInput) -> Option<TokenStream> {
    match &item.data {
        Data::Struct(data) => data.fields.iter().flat_map(|field| &field.attrs).find_map(condition_of),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.attrs).find_map(condition_of),
        Data::Union(_) => None,
    }
}

/// Applies every use of `condition` on the fields or variants of `item`.
pub fn resolve_condition(item: &mut DeriveInput, condition: &TokenStream, holds: bool) {
    fn retain<T>(members: &mut Punctuated<T, Token![,]>, mut keep: impl FnMut(&mut T) -> bool) {
        *members = core::mem::take(members)
            .into_iter()
            .filter_map(|mut one| keep(&mut one).then_some(one))
            .collect();
    }
    let apply = |attributes: &mut Vec<Attribute>| resolve_attributes(attributes, condition, holds);
    match &mut item.data {
        Data::Struct(data) => match &mut data.fields {
            Fields::Named(fields) => retain(&mut fields.named, |field| apply(&mut field.attrs)),
            Fields::Unnamed(fields) => retain(&mut fields.unnamed, |field| apply(&mut field.attrs)),
            Fields::Unit => {}
        },
        Data::Enum(data) => retain(&mut data.variants, |variant| apply(&mut variant.attrs)),
        Data::Union(_) => {}
    }
}

/// Applies every use of `condition` in `attributes`, and says whether what they are on still exists.
pub fn resolve_attributes(attributes: &mut Vec<Attribute>, condition: &TokenStream, holds: bool) -> bool {
    let (condition, mut exists) = (condition.to_string(), true);
    for attribute in core::mem::take(attributes) {
        match split(&attribute).filter(|(own, _)| own.to_string() == condition) {
            None => attributes.push(attribute),
            Some(_) if attribute.path().is_ident("cfg") => exists &= holds,
            Some((_, rest)) if holds => {
                let metas = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(rest).unwrap_or_default();
                attributes.extend(metas.into_iter().map(|meta| Attribute { meta, ..attribute.clone() }));
            }
            Some(_) => {}
        }
    }
    exists
}

fn split(attribute: &Attribute) -> Option<(TokenStream, TokenStream)> {
    let Meta::List(list) = &attribute.meta else { return None };
    (list.path.is_ident("cfg") || list.path.is_ident("cfg_attr")).then_some(())?;
    let mut tokens = list.tokens.clone().into_iter();
    let condition =
        tokens.by_ref().take_while(|token| !matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
    Some((condition.collect(), tokens.collect()))
}
