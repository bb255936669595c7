//! The one front end: reads a declaration and reports every fault that needs no other declaration to see.

mod attributes;
mod builtin;
mod conditions;
mod declaration;
mod names;
mod type_expr;
pub mod witness;

pub use attributes::derived_traits;
pub use builtin::builtin_type;
pub use conditions::{condition_of, first_condition, resolve_attributes, resolve_condition};
pub use declaration::{ConstDecl, EnumDecl, FieldDecl, Naming, StructDecl, VariantDecl};
pub use names::{escape_member, is_reserved_global};
pub use type_expr::{Length, TypeExpr};

/// The traits that `#[shader_struct]` implements, and so takes out of any `derive` below it.
pub const IMPLIED_TRAITS: [&str; 5] = ["Clone", "Copy", "Default", "Pod", "Zeroable"];

/// Gathers errors, so that all of a declaration's are reported at once.
#[derive(Default)]
struct Errors(Option<syn::Error>);

impl Errors {
    fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(first) => first.combine(error),
            None => self.0 = Some(error),
        }
    }

    fn at(&mut self, tokens: impl quote::ToTokens, message: impl core::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    fn finish<T>(self, value: T) -> syn::Result<T> {
        self.0.map_or(Ok(value), Err)
    }
}
