//! Shared structs, enums and constants as they were written.

use alloc::{format, string::String, string::ToString, vec::Vec};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Data, DeriveInput, Expr, Fields, Ident, LitInt, LitStr, Token, ext::IdentExt};

use super::attributes::{Options, docs, representations};
use super::{Errors, TypeExpr, builtin_type, escape_member, is_reserved_global};
use crate::fingerprint;
use crate::model::{Kind, Type};

/// The names and docs of a declaration or one of its members.
#[derive(Clone)]
pub struct Naming {
    pub span: Span,
    /// Its name in Rust, without any `r#`.
    pub rust: String,
    pub hlsl: String,
    pub docs: String,
}

pub struct StructDecl {
    pub naming: Naming,
    pub kind: Kind,
    /// Declared with `#[derive(ShaderStruct)]`, so its padding is the user's.
    pub is_derived: bool,
    /// A tuple struct of one field, which stands for that field's type.
    pub is_newtype: bool,
    pub asserted_size: Option<Expr>,
    pub hlsl: String,
    pub fields: Vec<FieldDecl>,
}

pub struct FieldDecl {
    pub naming: Naming,
    /// The type that the shader sees.
    pub ty: TypeExpr,
    /// The tokens of that type, for errors.
    pub written: syn::Type,
    /// Whether `written` came from `#[shader(as = ..)]`.
    pub is_foreign: bool,
    pub is_padding: bool,
    pub asserted_offset: Option<Expr>,
    pub bits: Option<u32>,
    pub default: Option<TokenStream>,
    pub min: Option<TokenStream>,
    pub max: Option<TokenStream>,
    pub semantic: Option<String>,
}

pub struct EnumDecl {
    pub naming: Naming,
    pub is_flags: bool,
    pub has_repr: bool,
    pub variants: Vec<VariantDecl>,
}

pub struct VariantDecl {
    pub naming: Naming,
    pub value: Option<Expr>,
}

/// Any `const` item, shared or not.
pub struct ConstDecl {
    pub naming: Naming,
    pub visibility: syn::Visibility,
    pub ident: Ident,
    pub ty: syn::Type,
    pub value: TokenStream,
}

impl StructDecl {
    /// Reads `#[shader_struct(arguments)] item`, or with no arguments, `#[derive(ShaderStruct)] item`.
    pub fn parse(arguments: Option<TokenStream>, item: &DeriveInput) -> syn::Result<Self> {
        let Data::Struct(data) = &item.data else {
            let message = "only a struct can be a shader struct: for an enum, use `#[shader_enum]`";
            return Err(syn::Error::new_spanned(&item.ident, message));
        };
        let mut errors = Errors::default();
        let is_derived = arguments.is_none();
        let mut options = Options::read(arguments.unwrap_or_default(), &item.attrs, &mut errors);
        let kinds = [("tight", Kind::Tight), ("table", Kind::Table), ("material", Kind::Material)];
        let allowed = &kinds[..if is_derived { 1 } else { 3 }];
        let kind = allowed
            .iter()
            .find(|(key, _)| options.take(key).is_some())
            .map_or(Kind::Portable, |found| found.1);
        let mut declaration = Self {
            naming: Naming::global(&item.ident, &item.attrs, &mut options, &mut errors),
            kind,
            is_derived,
            is_newtype: matches!(data.fields, Fields::Unnamed(_)),
            asserted_size: options.parse("size", &mut errors),
            hlsl: options.parse::<LitStr>("hlsl", &mut errors).map(|text| text.value()).unwrap_or_default(),
            fields: Vec::new(),
        };
        let kinds = if is_derived { "`tight`" } else { "one of `tight`, `table` and `material`" };
        options.finish(&format!("{kinds}, and `size`, `rename` or `hlsl`"), &mut errors);
        declaration.check_form(item, &data.fields, &mut errors);

        let head: Option<syn::Field> = (kind == Kind::Material).then(Self::material_head);
        for field in head.iter().chain(&data.fields) {
            let Some(parsed) = FieldDecl::parse(field, &declaration, &mut errors) else { continue };
            let is_same =
                |other: &&FieldDecl| field.ident.is_some() && other.naming.hlsl == parsed.naming.hlsl;
            if let Some(other) = declaration.fields.iter().find(is_same) {
                errors.push(parsed.naming.clash(&other.naming));
            }
            declaration.fields.push(parsed);
        }
        errors.finish(declaration)
    }

    /// The field that every material starts with.
    pub fn material_head() -> syn::Field {
        syn::parse_quote! {
            /// What any shader can read of a material without knowing its type.
            pub head: ::shader_runtime::library::MaterialHead
        }
    }

    /// The part of the fingerprint that comes from names.
    pub fn seed(&self) -> u64 {
        let mut text = format!("{:?} {}", self.kind, self.naming.hlsl);
        self.fields.iter().for_each(|field| text.extend([" ", &field.naming.hlsl]));
        fingerprint::of_name(&text)
    }

    fn check_form(&self, item: &DeriveInput, fields: &Fields, errors: &mut Errors) {
        let name = &self.naming.rust;
        if !item.generics.params.is_empty() {
            errors.at(
                &item.generics,
                "a generic struct has no single layout: declare one struct for each type",
            );
        }
        if fields.is_empty() {
            errors.at(
                &item.ident,
                format!(
                    "`{name}` is empty, and back ends disagree on its size: remove it, or add a `u32` field"
                ),
            );
        } else if self.is_newtype && fields.len() > 1 {
            errors.at(fields, "HLSL needs names for these fields: write `{ name: Type, .. }`");
        } else if self.is_newtype && (self.kind != Kind::Portable || !self.hlsl.is_empty()) {
            errors.at(
                &item.ident,
                "a newtype is its field's type in HLSL: remove the options, or name the field",
            );
        }
        if builtin_type(name).is_some() {
            errors.at(
                &item.ident,
                format!("`{name}` is the name of a built-in field type: call this struct something else"),
            );
        }
        let representations = representations(&item.attrs);
        if self.is_derived && !representations.iter().any(|word| word == "C" || word == "transparent") {
            errors.at(&item.ident, format!("Rust may reorder the fields of `{name}`: add `#[repr(C)]`"));
        }
        if !self.is_derived && !self.kind.is_packed() {
            for word in representations.iter().filter(|word| *word == "packed" || *word == "align") {
                errors.at(word, format!("`#[shader_struct]` chooses the layout: remove `{word}`"));
            }
        }
    }
}

impl FieldDecl {
    /// The semantic that vertex input matches it by.
    pub fn semantic(&self) -> String {
        self.semantic.clone().unwrap_or_else(|| self.naming.rust.to_ascii_uppercase())
    }

    fn parse(field: &syn::Field, owner: &StructDecl, errors: &mut Errors) -> Option<Self> {
        let mut options = Options::read(TokenStream::new(), &field.attrs, errors);
        let ident = field.ident.clone().unwrap_or_else(|| Ident::new("value", owner.naming.span));
        let naming = Naming::member(&ident, &field.attrs, &mut options, errors);
        let foreign = options.parse::<syn::Type>("as", errors);
        let is_packed = owner.kind.is_packed();
        let is_material = owner.kind == Kind::Material;
        let mut only_if = |key: &str, is_allowed: bool, fix: &str| {
            let (name, value) = options.take(key)?;
            if !is_allowed || value.is_empty() {
                errors.at(
                    name,
                    if is_allowed {
                        format!("`{key}` needs a value: write `{key} = ..`")
                    } else {
                        format!("`{key}` {fix}")
                    },
                );
                return None;
            }
            Some(value)
        };
        let offset =
            only_if("offset", !is_packed, "has no meaning in a table, which reorders its fields: remove it");
        let bits = only_if("bits", is_packed, "needs a table: write `#[shader_struct(table)]`");
        let default =
            only_if("default", !owner.is_derived, "needs `#[shader_struct]`: implement `Default` instead");
        let [min, max] =
            ["min", "max"].map(|key| only_if(key, is_material, "needs `#[shader_struct(material)]`"));
        let semantic =
            only_if("semantic", owner.kind == Kind::Tight, "is for vertices: make the struct `tight`");
        options.finish("`offset`, `default`, `rename`, `as`, `semantic`, `bits`, `min` or `max`", errors);

        let asserted_offset = offset.and_then(|tokens| errors.keep(syn::parse2(tokens)));
        let bits = bits.and_then(|tokens| errors.keep(parse_bits(tokens)));
        let semantic = semantic.and_then(|tokens| errors.keep(syn::parse2(tokens).and_then(identifier)));
        let is_foreign = foreign.is_some();
        let written = foreign.unwrap_or_else(|| field.ty.clone());
        let ty = errors.keep(TypeExpr::parse(&written))?;
        if !is_packed && matches!(ty.innermost(), TypeExpr::Builtin(Type::Bool)) {
            errors.at(&written, crate::fault::BOOL_IN_PLACE);
        }
        let is_padding = owner.is_derived && naming.rust.starts_with('_');
        Some(Self {
            naming,
            ty,
            written,
            is_foreign,
            is_padding,
            asserted_offset,
            bits,
            default,
            min,
            max,
            semantic,
        })
    }
}

impl EnumDecl {
    /// Reads `#[shader_enum(arguments)] item`.
    pub fn parse(arguments: TokenStream, item: &DeriveInput) -> syn::Result<Self> {
        let Data::Enum(data) = &item.data else {
            let message = "only an enum can be a shader enum: for a struct, use `#[shader_struct]`";
            return Err(syn::Error::new_spanned(&item.ident, message));
        };
        let mut errors = Errors::default();
        let mut options = Options::read(arguments, &item.attrs, &mut errors);
        let is_flags = options.take("flags").is_some();
        let naming = Naming::global(&item.ident, &item.attrs, &mut options, &mut errors);
        options.finish("`flags` or `rename`", &mut errors);
        if data.variants.is_empty() {
            errors.at(&item.ident, format!("`{}` has no values: add a variant", naming.rust));
        }
        let mut variants: Vec<VariantDecl> = Vec::new();
        for variant in &data.variants {
            let mut options = Options::read(TokenStream::new(), &variant.attrs, &mut errors);
            let naming = Naming::member(&variant.ident, &variant.attrs, &mut options, &mut errors);
            options.finish("`rename`", &mut errors);
            if !matches!(variant.fields, Fields::Unit) {
                errors.at(
                    &variant.fields,
                    "HLSL enums hold no data: move these fields into a struct beside the enum",
                );
            }
            if is_flags && variant.discriminant.is_none() {
                errors.at(
                    &variant.ident,
                    format!("a flag needs its bit: write `{} = 1 << {}`", naming.rust, variants.len()),
                );
            }
            if let Some(other) = variants.iter().find(|other| other.naming.hlsl == naming.hlsl) {
                errors.push(naming.clash(&other.naming));
            }
            variants.push(VariantDecl {
                naming,
                value: variant.discriminant.as_ref().map(|(_, value)| value.clone()),
            });
        }
        errors.finish(Self { naming, is_flags, has_repr: !representations(&item.attrs).is_empty(), variants })
    }

    /// The part of the fingerprint that comes from names.
    pub fn seed(&self) -> u64 {
        let names = self.variants.iter().map(|variant| variant.naming.hlsl.as_bytes());
        names.fold(fingerprint::of_name(&self.naming.hlsl), fingerprint::mix_bytes)
    }
}

impl ConstDecl {
    /// Reads `#[shader_const(arguments)] item`.
    pub fn parse(arguments: TokenStream, item: TokenStream) -> syn::Result<Self> {
        let parser = |input: ParseStream| {
            let attributes = Attribute::parse_outer(input)?;
            let visibility = input.parse()?;
            if input.parse::<Token![const]>().is_err() {
                return Err(input.error("only a `const` item can be a shader constant"));
            }
            let ident: Ident = input.parse()?;
            input.parse::<Token![:]>()?;
            let ty = input.parse()?;
            input.parse::<Token![=]>()?;
            let mut value: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
            value.pop();

            let mut errors = Errors::default();
            let mut options = Options::read(arguments, &[], &mut errors);
            let naming = Naming::global(&ident, &attributes, &mut options, &mut errors);
            options.finish("`rename`", &mut errors);
            errors.finish(Self { naming, visibility, ident, ty, value: value.into_iter().collect() })
        };
        parser.parse2(item)
    }

    /// Whether it is a `usize` or a `bool`, which fields cannot be. Their fingerprint is that of a `u64`.
    pub fn is_widened(&self) -> bool {
        matches!(self.ty.to_token_stream().to_string().as_str(), "usize" | "bool")
    }
}

impl Naming {
    fn global(ident: &Ident, attributes: &[Attribute], options: &mut Options, errors: &mut Errors) -> Self {
        let mut naming = Self::read(ident, attributes, options, errors);
        if is_reserved_global(&naming.hlsl) {
            naming.hlsl.push('_');
        }
        naming
    }

    fn member(ident: &Ident, attributes: &[Attribute], options: &mut Options, errors: &mut Errors) -> Self {
        let naming = Self::read(ident, attributes, options, errors);
        Self { hlsl: escape_member(naming.hlsl), ..naming }
    }

    fn read(ident: &Ident, attributes: &[Attribute], options: &mut Options, errors: &mut Errors) -> Self {
        let rust = ident.unraw().to_string();
        let renamed = options.parse("rename", errors).and_then(|name| errors.keep(identifier(name)));
        Self {
            span: ident.span(),
            hlsl: renamed.unwrap_or_else(|| rust.clone()),
            rust,
            docs: docs(attributes),
        }
    }

    fn clash(&self, other: &Self) -> syn::Error {
        let (first, second, name) = (&other.rust, &self.rust, &self.hlsl);
        let message = format!(
            "`{first}` and `{second}` are both `{name}` in HLSL: add `#[shader(rename = \"..\")]` to one"
        );
        syn::Error::new(self.span, message)
    }
}

fn identifier(literal: LitStr) -> syn::Result<String> {
    let text = literal.value();
    let is_valid = text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|character| character == '_' || character.is_alphanumeric());
    if is_valid {
        Ok(text)
    } else {
        Err(syn::Error::new(literal.span(), "expected a name of letters, digits and `_`"))
    }
}

fn parse_bits(tokens: TokenStream) -> syn::Result<u32> {
    let literal: LitInt = syn::parse2(tokens)?;
    let bits = literal.base10_parse().ok().filter(|bits| (1..=32).contains(bits));
    bits.ok_or_else(|| syn::Error::new(literal.span(), "`bits` must be from 1 to 32"))
}
