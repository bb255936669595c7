//! Turns each shared declaration into its part of the model, following the names that it uses.

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Span, TokenStream};
use shader_compile::{Diagnostic, Diagnostics};
use shader_layout::fingerprint::{self, Wrapper};
use shader_layout::model::{Constant, Enum, Model, Type, Variant};
use shader_layout::syntax::{
    ConstDecl, EnumDecl, IMPLIED_TRAITS, Length, Naming, StructDecl, TypeExpr, builtin_type, derived_traits,
    witness,
};
use shader_layout::{MAX_NESTING, Scalar, fault};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, DeriveInput, Meta, Token, ext::IdentExt, spanned::Spanned};

use super::ScanError;
use super::index::{Found, Index, Presence};
use super::number::{Number, Primitive};
use super::recall::Recall;
use super::scan::Reading;
use super::skim::ItemKind;

/// An error has been recorded.
pub(super) struct Reported;
pub(super) type Outcome<T> = Result<T, Reported>;

#[derive(Clone)]
pub(super) enum Declared {
    Type(Type),
    Constant(Constant, Option<(Primitive, Number)>),
}

pub(super) struct Resolved {
    pub model: Model,
    /// A file, the ordinal of a shared item in it, and what rustc should find for that.
    pub witnesses: Vec<(usize, usize, Reading)>,
    pub consulted: BTreeSet<String>,
    /// See [`Recall::encode_traces`].
    pub traces: Vec<u8>,
}

pub(super) struct Resolver<'a> {
    pub index: &'a Index<'a>,
    pub model: Model,
    library_names: HashSet<String>,
    /// Enum variants, by entry and Rust name.
    pub variants: HashMap<(usize, String), i128>,
    /// Structs that are pointed to, and so are resolved after what points to them.
    pointed_to: Vec<usize>,
    done: HashMap<usize, Option<Declared>>,
    open: Vec<usize>,
    /// The entry behind each HLSL name, in lower case because headers are files.
    names: HashMap<String, usize>,
    diagnostics: Diagnostics,
    unparsed: Option<String>,
}

/// A struct or enum, and which of our macros is on it.
enum Parsed {
    Struct(Box<StructDecl>),
    Enum(EnumDecl),
    /// The attribute is under a `cfg_attr` that is off.
    Unshared,
}

impl<'a> Resolver<'a> {
    /// `library` holds the declarations that are there without being written.
    pub fn run(index: &'a Index<'a>, library: Model, earlier: Recall) -> Result<Resolved, ScanError> {
        let whole_library = library.structs.len() + library.enums.len();
        let model = without_shadowed(library, index);
        let library_names: HashSet<String> =
            model.structs.keys().chain(model.enums.keys()).cloned().collect();
        // Lookups into the library are not traced, so no trace is used or kept while part of it is shadowed.
        let is_traced = library_names.len() == whole_library;
        let (variants, pointed_to, done, open, names, diagnostics) = Default::default();
        let mut this = Self {
            index,
            model,
            library_names,
            variants,
            pointed_to,
            done,
            open,
            names,
            diagnostics,
            unparsed: None,
        };
        let all = || 0..index.entries.len();
        let has = |entry: usize, presence| index.entries[entry].presence == presence;
        if let Some(entry) = all()
            .find(|entry| index.item(*entry).kind == ItemKind::Malformed && has(*entry, Presence::Compiled))
        {
            return Err(ScanError::Syntax { place: index.place(entry), watched: Vec::new() });
        }
        let shared: Vec<usize> = all().filter(|entry| index.item(*entry).kind.is_shared()).collect();
        let compiled: Vec<usize> =
            shared.iter().copied().filter(|entry| has(*entry, Presence::Compiled)).collect();
        if is_traced {
            this.take_over(earlier, &compiled);
        }
        for entry in compiled {
            this.resolve_with_targets(entry);
        }
        if let Some(place) = this.unparsed {
            return Err(ScanError::Syntax { place, watched: Vec::new() });
        }
        // An unreached file may be one that rustc never sees, so its faults are left to the macro.
        for &entry in shared.iter().filter(|entry| has(**entry, Presence::Unreached)) {
            let is_shadowed = index
                .named(&index.item(entry).name)
                .iter()
                .any(|other| has(*other, Presence::Compiled) && index.item(*other).kind.is_shared());
            let (reported, mut clashes) = (this.diagnostics.0.len(), Vec::new());
            if !is_shadowed {
                this.resolve_with_targets(entry);
                clashes.extend(
                    this.diagnostics.0.drain(reported..).filter(|error| error.message.starts_with(CLASH)),
                );
            }
            this.diagnostics.0.extend(clashes);
        }
        crate::hlsl::check(&this.model).into_iter().for_each(|error| this.diagnostics.push(error));
        if this.diagnostics.has_errors() {
            return Err(ScanError::Declarations(this.diagnostics));
        }
        let witnesses = shared.iter().filter_map(|entry| this.witness(*entry)).collect();
        let traces = if is_traced { Recall::encode_traces(index) } else { Vec::new() };
        Ok(Resolved { model: this.model, witnesses, traces, consulted: index.consulted.take() })
    }

    /// What `entry` declares. `from` and `span` are where it is used.
    pub fn declared(&mut self, entry: usize, from: usize, span: Span) -> Outcome<Declared> {
        if let Some(done) = self.done.get(&entry) {
            return done.clone().ok_or(Reported);
        }
        let item = self.index.item(entry);
        let name = &item.name;
        if self.open.contains(&entry) {
            return Err(self.error(
                from,
                span,
                format!("`{name}` contains itself: refer to it with `DeviceAddress<{name}>` or an index"),
            ));
        }
        if self.open.len() >= 4 * MAX_NESTING || item.depth > 2 * MAX_NESTING {
            return Err(self.error(
                from,
                span,
                format!("`{name}` is nested too deeply: the limit is {MAX_NESTING} levels"),
            ));
        }
        self.open.push(entry);
        let declared = self.declare(entry, from, span);
        self.open.pop();
        if item.kind != ItemKind::OtherType {
            self.done.insert(entry, declared.as_ref().ok().cloned());
        }
        declared
    }

    pub fn resolve_type(&mut self, ty: &TypeExpr, from: usize, span: Span) -> Outcome<Type> {
        Ok(match ty {
            TypeExpr::Builtin(builtin) => builtin.clone(),
            TypeExpr::Array(element, length) => {
                let element = self.resolve_type(element, from, span);
                self.array(element?, length, from)?
            }
            TypeExpr::Named(path) => match self.find_type(path, from)? {
                Ok(entry) => match self.declared(entry, from, path.span())? {
                    Declared::Type(ty) => ty,
                    Declared::Constant(..) => return Err(Reported),
                },
                Err(builtin) => builtin,
            },
            TypeExpr::Handle(kind, element) => {
                Type::Handle(*kind, Some(Box::new(self.resolve_target(element, from, span)?)))
            }
            TypeExpr::Wrapped(Wrapper::Address, target) => {
                Type::Address(Box::new(self.resolve_target(target, from, span)?))
            }
            TypeExpr::Wrapped(wrapper, inner) => match (wrapper, self.resolve_target(inner, from, span)?) {
                (Wrapper::Enum, Type::BareEnum(name)) => Type::Enum(name),
                (Wrapper::Flags, Type::BareEnum(name)) => Type::Flags(name),
                (Wrapper::Material, Type::Struct(name)) => Type::Material(name),
                (Wrapper::Material, _) => {
                    return Err(self.error(from, span, "`MaterialRef` takes a `#[shader_struct(material)]`"));
                }
                _ => {
                    return Err(self.error(
                        from,
                        span,
                        "`Enum` and `Flags` take an enum that has `#[shader_enum]`",
                    ));
                }
            },
        })
    }

    /// The type that an alias stands for, as it was written.
    pub fn alias_target(&self, entry: usize) -> Option<syn::Type> {
        let parser = |input: ParseStream| {
            Attribute::parse_outer(input)?;
            input.parse::<syn::Visibility>()?;
            input.parse::<Token![type]>()?;
            syn::Ident::parse_any(input)?;
            input.parse::<Token![=]>()?;
            let target = input.parse()?;
            input.parse::<Token![;]>().map(|_| target)
        };
        parser.parse_str(&self.index.item(entry).text).ok()
    }

    /// Reserves a declaration's HLSL name.
    pub fn claim_name(&mut self, naming: &Naming, entry: usize) -> Outcome<()> {
        let first = *self.names.entry(naming.hlsl.to_lowercase()).or_insert(entry);
        if self.library_names.contains(&naming.hlsl) {
            return Err(self.error(
                entry,
                naming.span,
                format!("the HLSL library has a `{}`: choose another name", naming.hlsl),
            ));
        } else if first == entry {
            self.index.traces.borrow_mut()[entry].declared = Some(naming.hlsl.clone());
            return Ok(());
        }
        let (name, places) = (&naming.hlsl, [first, entry].map(|entry| self.index.place(entry)));
        let fix = if self.index.item(entry).kind == ItemKind::SharedConstant {
            "#[shader_const(rename = \"..\")]"
        } else {
            "#[shader(rename = \"..\")]"
        };
        Err(self.error(
            entry,
            naming.span,
            format!(
                "{CLASH} `{name}`, at {} and {}: give one another HLSL name with `{fix}`",
                places[0], places[1]
            ),
        ))
    }

    pub fn error(&mut self, entry: usize, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.push(Diagnostic::error(message).at(self.index.locate(entry, span)));
        Reported
    }

    pub fn report(&mut self, entry: usize, errors: syn::Error) -> Reported {
        for error in errors {
            self.error(entry, error.span(), error.to_string());
        }
        Reported
    }

    pub fn check(&mut self, entry: usize, span: Span, fault: Option<fault::Message>) -> Outcome<()> {
        fault.map_or(Ok(()), |message| Err(self.error(entry, span, message.as_str())))
    }

    pub fn ambiguous(&mut self, from: usize, span: Span, first: usize, second: usize) -> Reported {
        let (name, first, second) =
            (&self.index.item(first).name, self.index.place(first), self.index.place(second));
        self.error(
            from,
            span,
            format!("`{name}` could be the one at {first} or at {second}: write its path from `crate::`"),
        )
    }

    /// Keeps the earlier results of those `entries` that would come out the same.
    fn take_over(&mut self, mut earlier: Recall, entries: &[usize]) {
        for (entry, name) in earlier.unchanged(self.index, entries) {
            // A second copy of a declaration finds it gone, and is resolved and reported as a clash.
            if let Some(one) = earlier.model.structs.remove(&name) {
                self.model.structs.insert(name.clone(), one);
                self.names.insert(name.to_lowercase(), entry);
                self.done.insert(entry, Some(Declared::Type(Type::Struct(name.clone()))));
                self.index.traces.borrow_mut()[entry].declared = Some(name);
            } else if let Some(one) = earlier.model.enums.get(&name) {
                // It is resolved again for its variants' values, but a kept struct may need it sooner.
                self.model.enums.insert(name, one.clone());
            }
        }
    }

    fn resolve_with_targets(&mut self, entry: usize) {
        self.pointed_to.push(entry);
        while let Some(entry) = self.pointed_to.pop() {
            if !matches!(self.parse_only_if_conditional(entry), Some(Parsed::Unshared)) {
                let _ = self.declared(entry, entry, Span::call_site());
            }
        }
    }

    fn parse_only_if_conditional(&mut self, entry: usize) -> Option<Parsed> {
        let item = self.index.item(entry);
        (item.kind == ItemKind::SharedType && item.conditions.contains("cfg_attr"))
            .then(|| self.parse(entry).ok())?
    }

    fn declare(&mut self, entry: usize, from: usize, span: Span) -> Outcome<Declared> {
        let item = self.index.item(entry);
        let parsed = match item.kind {
            ItemKind::Constant | ItemKind::SharedConstant => return self.declare_constant(entry),
            ItemKind::Alias => {
                let generic = || {
                    format!(
                        "shader-build cannot follow the alias `{}`: write the type that it stands for",
                        item.name
                    )
                };
                let target = self.alias_target(entry).ok_or_else(|| self.error(from, span, generic()))?;
                let ty = TypeExpr::parse(&target).map_err(|error| self.report(entry, error))?;
                return self.resolve_type(&ty, entry, target.span()).map(Declared::Type);
            }
            ItemKind::SharedType => self.parse(entry)?,
            _ => Parsed::Unshared,
        };
        match parsed {
            Parsed::Struct(declaration) => self.structure(&declaration, entry).map(Declared::Type),
            Parsed::Enum(declaration) => self.enumeration(&declaration, entry).map(Declared::Type),
            Parsed::Unshared => {
                let (name, place) = (&item.name, self.index.place(entry));
                Err(self.error(
                    from,
                    span,
                    format!(
                        "`{name}` is not shared: add `#[shader_struct]` or `#[shader_enum]` to it at {place}"
                    ),
                ))
            }
        }
    }

    fn declare_constant(&mut self, entry: usize) -> Outcome<Declared> {
        let tokens: TokenStream =
            self.index.item(entry).text.parse().map_err(|_| self.leave_to_rustc(entry))?;
        let attributes =
            (|input: ParseStream| Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?)))
                .parse2(tokens.clone());
        let (mut attributes, _) = attributes.map_err(|_| self.leave_to_rustc(entry))?;
        self.index.configuration(entry).apply(&mut attributes);
        let arguments = attributes.iter().find_map(|attribute| arguments_of(attribute, "shader_const"));
        if ConstDecl::parse(TokenStream::new(), tokens.clone()).is_err() {
            return Err(self.leave_to_rustc(entry));
        }
        let declaration = ConstDecl::parse(arguments.clone().unwrap_or_default(), tokens)
            .map_err(|error| self.report(entry, error))?;
        self.constant(&declaration, entry, arguments.is_some())
    }

    fn parse(&mut self, entry: usize) -> Outcome<Parsed> {
        let mut item: DeriveInput =
            syn::parse_str(&self.index.item(entry).text).map_err(|_| self.leave_to_rustc(entry))?;
        let configuration = self.index.configuration(entry);
        configuration.apply(&mut item.attrs);
        configuration.apply_to_members(&mut item);
        let last_name = |path: &syn::Path| segments(path).pop().unwrap_or_default();
        let mut derived: Vec<syn::Path> = Vec::new();
        for attribute in &item.attrs {
            derived.extend(derived_traits(attribute).unwrap_or_default());
            let (for_struct, for_enum) =
                (arguments_of(attribute, "shader_struct"), arguments_of(attribute, "shader_enum"));
            if for_struct.is_none() && for_enum.is_none() {
                continue;
            }
            // A derive above the attribute runs first, where the macro cannot see it.
            let clashes = |name: String| {
                if for_enum.is_some() {
                    name == "Clone" || name == "Copy"
                } else {
                    IMPLIED_TRAITS.contains(&name.as_str())
                }
            };
            if let Some(early) = derived.iter().find(|path| clashes(last_name(path))) {
                let (name, ours) = (last_name(early), last_name(attribute.path()));
                self.error(
                    entry,
                    early.span(),
                    format!("`#[{ours}]` implements `{name}` too: move this `derive` below it"),
                );
            }
            let parsed = for_enum.map_or_else(
                || StructDecl::parse(for_struct, &item).map(Box::new).map(Parsed::Struct),
                |arguments| EnumDecl::parse(arguments, &item).map(Parsed::Enum),
            );
            return parsed.map_err(|error| self.report(entry, error));
        }
        if derived.iter().all(|path| last_name(path) != "ShaderStruct") {
            return Ok(Parsed::Unshared);
        }
        StructDecl::parse(None, &item)
            .map(Box::new)
            .map(Parsed::Struct)
            .map_err(|error| self.report(entry, error))
    }

    fn enumeration(&mut self, declaration: &EnumDecl, entry: usize) -> Outcome<Type> {
        let (mut variants, mut next) = (Vec::new(), 0);
        for variant in &declaration.variants {
            let naming = &variant.naming;
            let ty = Primitive::Number(if declaration.has_repr {
                Scalar::new(shader_layout::ScalarKind::Sint, 8)
            } else {
                Scalar::U32
            });
            let value = variant.value.as_ref().map_or(Ok(next), |value| self.integer(value, entry, ty))?;
            let _ = self.check(entry, naming.span, fault::enum_value(&naming.rust, value));
            self.variants.insert((entry, naming.rust.clone()), value);
            variants.push(Variant {
                name: naming.hlsl.clone(),
                docs: naming.docs.clone(),
                value: value as u32,
            });
            next = value + 1;
        }
        let values: Vec<u32> = variants.iter().map(|variant| variant.value).collect();
        let Naming { hlsl: name, docs, .. } = declaration.naming.clone();
        self.claim_name(&declaration.naming, entry)?;
        let fingerprint = fingerprint::of_enum(declaration.seed(), &values);
        self.model.enums.insert(name.clone(), Enum { name: name.clone(), docs, variants, fingerprint });
        Ok(Type::BareEnum(name))
    }

    /// A type behind a pointer or handle. A struct there gives only its name, since it may be the one being read.
    fn resolve_target(&mut self, ty: &TypeExpr, from: usize, span: Span) -> Outcome<Type> {
        if let TypeExpr::Named(path) = ty
            && let Ok(entry) = self.find_type(path, from)?
            && self.index.item(entry).kind == ItemKind::SharedType
            && !self.done.contains_key(&entry)
            && let Parsed::Struct(declaration) = self.parse(entry)?
            && !declaration.is_newtype
        {
            self.pointed_to.push(entry);
            return Ok(Type::Struct(declaration.naming.hlsl));
        }
        self.resolve_type(ty, from, span)
    }

    /// The entry that declares a type, or the built-in type that an import renames.
    fn find_type(&mut self, path: &syn::Path, from: usize) -> Outcome<Result<usize, Type>> {
        let (names, span) = (segments(path), path.span());
        match if names == ["Self"] { Found::Entry(from) } else { self.index.find(names.clone(), from, true) } {
            Found::Entry(entry) => Ok(Ok(entry)),
            Found::Ambiguous(first, second) => Err(self.ambiguous(from, span, first, second)),
            Found::Nothing(full) => full.last().and_then(|name| builtin_type(name).or_else(|| self.library_type(name))).map(Err).ok_or_else(|| {
                let message = format!(
                    "shader-build cannot find the type `{}`: declare it with `#[shader_struct]` outside any macro or function, add \
                     its crate with `Build::types_from_crate`, or say what it holds with `#[shader(as = ..)]`",
                    names.join("::")
                );
                self.error(from, span, message)
            }),
        }
    }

    fn library_type(&self, name: &str) -> Option<Type> {
        let name = self.library_names.get(name)?.clone();
        Some(if self.model.enums.contains_key(&name) { Type::BareEnum(name) } else { Type::Struct(name) })
    }

    fn array(&mut self, element: Type, length: &Length, from: usize) -> Outcome<Type> {
        Ok(match length {
            Length::Literal(len) => Type::literal_array(element, *len),
            Length::Expr(len) => Type::array(
                element,
                self.integer(len, from, Primitive::USIZE)?.try_into().unwrap_or(usize::MAX),
            ),
        })
    }

    fn leave_to_rustc(&mut self, entry: usize) -> Reported {
        self.unparsed.get_or_insert_with(|| self.index.place(entry));
        Reported
    }

    /// What rustc should find for a shared item. If it compiles one that we took to be configured out, that must
    /// still equal the one whose header was written.
    fn witness(&self, entry: usize) -> Option<(usize, usize, Reading)> {
        let (index, place) = (self.index, &self.index.entries[entry]);
        let declared =
            |entry: &usize| self.done.get(entry)?.as_ref().filter(|_| index.item(*entry).kind.is_shared());
        let is_own = index.configuration(entry).library.is_none();
        let declared = match place.presence {
            Presence::ConfiguredOut if is_own => {
                index.named(&index.item(entry).name).iter().find_map(declared)
            }
            _ => declared(&entry),
        };
        // Another crate exports only what it could be asked about.
        let is_exported = || index.item(entry).is_public && place.presence == Presence::Compiled;
        let declared = declared.filter(|_| is_own || is_exported())?;
        let shapes = match declared {
            // A newtype resolves to the struct inside it, whose fields are not its own.
            Declared::Type(Type::Struct(name))
                if is_own && self.names.get(&name.to_lowercase()) == Some(&entry) =>
            {
                witness::write_shapes(&self.model, &self.model.structs[name])
            }
            _ => String::new(),
        };
        let fingerprint = match declared {
            Declared::Constant(constant, _) => constant.fingerprint,
            Declared::Type(Type::BareEnum(name)) => self.model.enums[name].fingerprint,
            Declared::Type(ty) => ty.shape(&self.model).fingerprint,
        };
        let ordinal =
            index.files[place.file].1[..place.item].iter().filter(|item| item.kind.is_shared()).count();
        Some((place.file, ordinal, Reading { fingerprint, shapes }))
    }
}

/// A user's declaration replaces the library's of that name, and takes along those that depend on it.
fn without_shadowed(whole: Model, index: &Index) -> Model {
    let is_shadowed = |name: &String| {
        index.named(name).iter().any(|entry| {
            index.item(*entry).kind.is_shared() && index.entries[*entry].presence <= Presence::Unreached
        })
    };
    let mut library = Model::default();
    for (name, one) in whole.enums {
        if !is_shadowed(&name) {
            library.enums.insert(name, one);
        }
    }
    for (name, one) in whole.structs {
        if !is_shadowed(&name) {
            library.structs.insert(name, one);
        }
    }
    loop {
        let is_missing = |ty: &Type| match ty.innermost() {
            Type::Flags(name) => !library.enums.contains_key(name),
            _ => crate::hlsl::struct_named(ty).is_some_and(|name| !library.structs.contains_key(name)),
        };
        let broken =
            library.structs.values().find(|one| one.fields.iter().any(|field| is_missing(&field.ty)));
        let Some(name) = broken.map(|one| one.name.clone()) else { return library };
        library.structs.remove(&name);
    }
}

const CLASH: &str = "two shared declarations are called";

pub(super) fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect()
}

/// The arguments of `attribute`, if it is the macro `name` under any path.
fn arguments_of(attribute: &Attribute, name: &str) -> Option<TokenStream> {
    attribute.path().segments.last().filter(|last| last.ident == name)?;
    Some(if let Meta::List(list) = &attribute.meta { list.tokens.clone() } else { TokenStream::new() })
}
