//! A type as it was written.

use alloc::{boxed::Box, format, string::ToString};
use syn::{Expr, GenericArgument, Lit, PathArguments};

use super::builtin::{builtin_type, handle_kind, refusal};
use crate::fingerprint::Wrapper;
use crate::model::Type;
use crate::{HandleKind, MAX_NESTING, MAX_STRUCT_BYTES};

/// A written type, with built-in names recognised and the others left for the caller.
#[derive(Clone)]
pub enum TypeExpr {
    Builtin(Type),
    Array(Box<TypeExpr>, Length),
    /// `Enum<E>`, `Flags<E>`, `DeviceAddress<T>` or `MaterialRef<M>`.
    Wrapped(Wrapper, Box<TypeExpr>),
    Handle(HandleKind, Box<TypeExpr>),
    Named(syn::Path),
}

#[derive(Clone)]
pub enum Length {
    Literal(usize),
    Expr(Box<Expr>),
}

impl TypeExpr {
    pub fn parse(ty: &syn::Type) -> syn::Result<Self> {
        Self::parse_nested(ty, 0)
    }

    /// The type inside any arrays.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element, _) = self { element.innermost() } else { self }
    }

    fn parse_nested(ty: &syn::Type, depth: usize) -> syn::Result<Self> {
        let refuse = |message: &str| Err(syn::Error::new_spanned(ty, message));
        if depth > MAX_NESTING {
            return refuse(&format!("this type nests more than {MAX_NESTING} deep: flatten it"));
        }
        let nested = |inner: &syn::Type| Self::parse_nested(inner, depth + 1).map(Box::new);
        let path = match ty {
            syn::Type::Paren(inner) => return Self::parse_nested(&inner.elem, depth + 1),
            syn::Type::Group(inner) => return Self::parse_nested(&inner.elem, depth + 1),
            syn::Type::Array(array) => {
                return Ok(Self::Array(nested(&array.elem)?, Length::parse(&array.len)));
            }
            syn::Type::Path(path) if path.qself.is_none() => &path.path,
            syn::Type::Reference(_) | syn::Type::Ptr(_) => {
                return refuse(
                    "a shader cannot follow a CPU pointer: store the value, or use `DeviceAddress<T>`",
                );
            }
            syn::Type::Tuple(_) => {
                return refuse("a tuple has no fixed layout: use an array or a `#[shader_struct]`");
            }
            _ => {
                return refuse(
                    "this type cannot be followed: name it directly, or add `#[shader(as = Type)]`",
                );
            }
        };
        let Some(last) = path.segments.last() else { return refuse("expected a type") };
        let name = last.ident.to_string();
        if let Some(reason) = refusal(&name) {
            return refuse(&format!("`{name}` {reason}"));
        }
        let argument = match &last.arguments {
            PathArguments::None => {
                return Ok(builtin_type(&name).map_or_else(|| Self::Named(path.clone()), Self::Builtin));
            }
            PathArguments::AngleBracketed(list) if list.args.len() == 1 => list.args.first(),
            _ => None,
        };
        match (argument, name.as_str(), handle_kind(&name)) {
            (Some(GenericArgument::Type(inner)), "Enum", _) => {
                Ok(Self::Wrapped(Wrapper::Enum, nested(inner)?))
            }
            (Some(GenericArgument::Type(inner)), "Flags", _) => {
                Ok(Self::Wrapped(Wrapper::Flags, nested(inner)?))
            }
            (Some(GenericArgument::Type(inner)), "DeviceAddress", _) => {
                Ok(Self::Wrapped(Wrapper::Address, nested(inner)?))
            }
            (Some(GenericArgument::Type(inner)), "MaterialRef", _) => {
                Ok(Self::Wrapped(Wrapper::Material, nested(inner)?))
            }
            (Some(GenericArgument::Type(inner)), _, Some(kind)) => Ok(Self::Handle(kind, nested(inner)?)),
            _ => refuse(&format!(
                "`{name}` is generic, so its layout is unknown: say what it holds, as in `#[shader(as = [f32; 3])]`"
            )),
        }
    }
}

impl Length {
    fn parse(expression: &Expr) -> Self {
        let literal = match expression {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
            _ => None,
        };
        let literal = literal.filter(|len| *len <= MAX_STRUCT_BYTES);
        literal.map_or_else(|| Self::Expr(Box::new(expression.clone())), Self::Literal)
    }
}
