//! Structs whose Rust bytes are the GPU's bytes.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use shader_layout::Rules;
use shader_layout::syntax::{FieldDecl, StructDecl, TypeExpr};
use syn::{DeriveInput, Field, Ident, spanned::Spanned};

use crate::guess::{self, Exact, Guess};
use crate::item::{self, Attributes};
use crate::witness;

pub(crate) fn expand(declaration: &StructDecl, item: &DeriveInput, rules: Rules) -> TokenStream {
    let guesses = declaration.fields.iter().map(|field| match Guess::of(&field.ty) {
        Guess::Exact(shape) if field.is_padding => Guess::Exact(shape.as_padding()),
        _ if field.is_padding => Guess::Unknown,
        guess => guess,
    });
    let guesses: Vec<Guess> = guesses.collect();
    let expansion = Expansion {
        declaration,
        item,
        rules,
        fields: declaration.fields.iter().zip(item::fields_of(item)).collect(),
        gaps: guess::gaps(rules, &guesses),
        exact: Exact::place(declaration, rules, &guesses),
        guesses,
        placement: format_ident!("__SHADER_PLACEMENT_{}", declaration.naming.rust),
    };
    let mut tokens = if declaration.is_derived { expansion.padding_faults() } else { expansion.definition() };
    tokens.extend([expansion.placement(), expansion.traits(), expansion.proof(), expansion.faults()]);
    tokens
}

struct Expansion<'a> {
    declaration: &'a StructDecl,
    item: &'a DeriveInput,
    rules: Rules,
    fields: Vec<(&'a FieldDecl, &'a Field)>,
    guesses: Vec<Guess>,
    gaps: Vec<Option<usize>>,
    /// The layout, if every field is built in or was read by the build helper.
    exact: Option<Exact>,
    /// The constant that holds it otherwise.
    placement: Ident,
}

impl Expansion<'_> {
    /// The struct with its padding, its constructors and its standard traits.
    fn definition(&self) -> TokenStream {
        let DeriveInput { ident, vis, .. } = self.item;
        let has_pads = self.gaps.iter().any(|gap| *gap != Some(0));
        let attributes = Attributes::new(&self.item.attrs, if has_pads { &["Debug"] } else { &[] });
        let skip = (attributes.derives("Serialize") || attributes.derives("Deserialize"))
            .then(|| quote!(#[serde(skip)]));
        let (mut body, mut pads) = (TokenStream::new(), Vec::new());
        for index in 0..=self.fields.len() {
            if self.gaps[index] != Some(0) {
                let (pad, gap) = (format_ident!("__pad{}", pads.len()), self.gap(index));
                // Pads are public so that `..Default::default()` works from other modules.
                body.extend(quote!(#[doc(hidden)] #skip pub #pad: ::shader_runtime::Pad<{ #gap }>,));
                pads.push(pad);
            }
            body.extend(
                self.fields
                    .get(index)
                    .map(|(_, field)| item::field_tokens(field))
                    .map(|field| quote!(#field,)),
            );
        }

        let names: Vec<_> = self.fields.iter().map(|(_, field)| &field.ident).collect();
        let types = self.fields.iter().map(|(_, field)| &field.ty);
        let defaults = self.fields.iter().filter_map(|(declared, field)| {
            let (name, value) = (&field.ident, item::default_value(declared)?);
            Some(quote!(#name: #value,))
        });
        let debug = (has_pads && attributes.derives("Debug")).then(|| self.debug());
        let attributes = attributes.tokens;
        quote! {
            #[repr(C)]
            #attributes
            #vis struct #ident { #body }

            #[allow(dead_code, non_snake_case, clippy::too_many_arguments)]
            impl #ident {
                /// The value whose bytes are all zero.
                #vis const ZERO: Self = ::shader_runtime::__private::zeroed();

                /// Takes the fields in order, and zeroes the padding.
                #vis const fn new(#(#names: #types),*) -> Self {
                    Self { #(#names,)* #(#pads: ::shader_runtime::Pad::ZERO,)* }
                }
            }

            #[automatically_derived]
            impl ::core::default::Default for #ident {
                #[allow(clippy::needless_update)]
                fn default() -> Self { Self { #(#defaults)* ..Self::ZERO } }
            }

            ::shader_runtime::__plain_data!(#ident);
            #debug
        }
    }

    fn debug(&self) -> TokenStream {
        let (ident, name) = (&self.item.ident, &self.declaration.naming.rust);
        let labels = self.fields.iter().map(|(declared, _)| &declared.naming.rust);
        let names = self.fields.iter().map(|(_, field)| &field.ident);
        quote! {
            #[automatically_derived]
            impl ::core::fmt::Debug for #ident {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::shader_runtime::__private::debug_struct(f, #name, &[#((#labels, &self.#names)),*])
                }
            }
        }
    }

    fn placement(&self) -> TokenStream {
        if self.exact.is_some() {
            return TokenStream::new();
        }
        let (placement, count, seed) = (&self.placement, self.fields.len(), self.declaration.seed());
        let rules = if self.rules == Rules::Tight { quote!(Tight) } else { quote!(Portable) };
        let shapes = self.fields.iter().map(|(declared, _)| {
            let shape = shape_of(declared);
            if declared.is_padding { quote!(#shape.as_padding()) } else { shape }
        });
        quote! {
            #[allow(non_upper_case_globals)]
            const #placement: ::shader_runtime::__private::Placement<#count> =
                ::shader_runtime::__private::Placement::new(::shader_runtime::__private::Rules::#rules, #seed, [#(#shapes),*]);
        }
    }

    fn traits(&self) -> TokenStream {
        let (ident, name, placement) = (&self.item.ident, &self.declaration.naming.hlsl, &self.placement);
        let shape = self
            .exact
            .as_ref()
            .map_or_else(|| quote!(#placement.shape), |exact| guess::shape_literal(&exact.shape));
        let fingerprint = self.fingerprint();
        let initial = (!self.declaration.is_derived).then(|| {
            quote!(
                const INITIAL: fn() -> Self = ::core::default::Default::default;
            )
        });
        let visit = item::visit(self.fields.iter().copied());
        let vertex = (self.rules == Rules::Tight).then(|| self.vertex());
        let export = witness::export(&self.declaration.naming, &self.item.vis, &fingerprint);
        quote! {
            // The constant from `proof` shows that the struct is plain data of this shape.
            #[automatically_derived]
            unsafe impl ::shader_runtime::ShaderStruct for #ident {
                const NAME: &'static str = #name;
                const LAYOUT: ::shader_runtime::__private::Shape = #shape;
                #initial
                #visit
            }
            impl ::shader_runtime::Matches<{ #fingerprint }> for #ident {}
            #vertex
            #export
        }
    }

    fn vertex(&self) -> TokenStream {
        let ident = &self.item.ident;
        let fields = self.fields.iter().enumerate().filter(|(_, (declared, _))| !declared.is_padding);
        let fields = fields.map(|(index, (declared, _))| {
            let (semantic, offset, shape) = (declared.semantic(), self.offset(index), shape_of(declared));
            quote!(::shader_runtime::VertexField::new(#semantic, #offset, &#shape))
        });
        quote!(impl ::shader_runtime::Vertex for #ident { const FIELDS: &'static [::shader_runtime::VertexField] = &[#(#fields),*]; })
    }

    /// Every field is plain data at its place, and the size leaves no room for implicit padding.
    fn proof(&self) -> TokenStream {
        let (ident, naming) = (&self.item.ident, &self.declaration.naming);
        // rustc checks one pattern much faster than an index for each field.
        let (offsets, placement): (Vec<_>, _) =
            ((0..self.fields.len()).map(|index| format_ident!("__offset{index}")).collect(), &self.placement);
        let pattern = self.exact.is_none().then(|| quote!(let [#(#offsets),*] = #placement.offsets;));
        let checks = self.fields.iter().enumerate().map(|(index, (declared, field))| {
            let (name, ty) = (&field.ident, &field.ty);
            let offset = if self.exact.is_some() { self.offset(index) } else { offsets[index].to_token_stream() };
            let (check, expected) = match (self.guesses[index], &self.exact) {
                _ if declared.is_foreign => {
                    let shape = shape_of(declared);
                    (quote!(check_foreign), quote!(#shape.size))
                }
                (Guess::Exact(shape), _) => (quote!(check_builtin), shape.fingerprint.into_token_stream()),
                (_, Some(exact)) => {
                    let (label, facts) = (&naming.rust, exact.fields[index].checked_facts());
                    (quote!(check_read), quote!(#label, [#(#facts),*]))
                }
                // A constant for each would report several at once, but the build helper does that, for less.
                (Guess::Unknown, None) if matches!(declared.ty, TypeExpr::Named(_)) && !declared.is_padding => {
                    let (label, is_portable) = (&declared.naming.rust, self.rules == Rules::Portable);
                    return quote_spanned!(declared.naming.span=> ::shader_runtime::__private::check_member::<#ty>(::core::mem::offset_of!(#ident, #name), #offset, #label, #is_portable););
                }
                _ => (quote!(check_field), quote!(())),
            };
            quote_spanned!(ty.span()=> ::shader_runtime::__private::#check::<#ty>(::core::mem::offset_of!(#ident, #name), #offset, #expected);)
        });
        let size_check = quote_spanned!(naming.span=> ::shader_runtime::__private::check_size::<#ident>(););
        let layout_checks = quote!(#pattern #(#checks)* #size_check);
        let helper = witness::helper_agrees(naming, &self.fingerprint());
        if !self.declaration.is_derived {
            return quote!(const _: () = { #layout_checks #helper };);
        }
        // Missing padding is reported with its fix, and would only be reported again here.
        let gaps =
            (0..self.gaps.len()).filter(|index| self.gaps[*index] != Some(0)).map(|index| self.gap(index));
        quote!(const _: () = if 0 #(+ #gaps)* == 0 { #layout_checks #helper };)
    }

    fn padding_faults(&self) -> TokenStream {
        let open = (0..self.gaps.len()).filter(|index| self.gaps[*index] != Some(0));
        let faults = open.map(|index| {
            let (gap, naming) = (self.gap(index), self.fields.get(index).map_or(&self.declaration.naming, |(field, _)| &field.naming));
            let (name, size) = (&naming.rust, self.size());
            let call = if index < self.fields.len() {
                let offset = self.offset(index);
                quote!(missing_padding(#name, #index, ::shader_runtime::__private::Placed { offset: #offset, gap: #gap }))
            } else {
                quote!(missing_tail(#name, #index, #size, #gap))
            };
            witness::fault(naming.span, call)
        });
        faults.collect()
    }

    fn faults(&self) -> TokenStream {
        let mut faults: Vec<(Span, TokenStream)> = Vec::new();
        for (index, (declared, _)) in self.fields.iter().enumerate() {
            let (name, span) = (&declared.naming.rust, declared.naming.span);
            if let Some(asserted) = &declared.asserted_offset {
                let offset = self.offset(index);
                faults.push((span, quote!(offset(#name, #offset, #asserted))));
            }
            let may_be_empty = matches!(declared.ty, TypeExpr::Array(..)) || declared.is_foreign;
            if may_be_empty
                && !declared.is_padding
                && !matches!(self.guesses[index], Guess::Exact(_) | Guess::Layout(_))
            {
                let (shape, is_portable) = (shape_of(declared), self.rules == Rules::Portable);
                faults.push((span, quote!(member(#name, &#shape, #is_portable))));
            }
        }
        let (naming, size) = (&self.declaration.naming, self.size());
        let name = &naming.rust;
        faults.extend(
            self.declaration
                .asserted_size
                .as_ref()
                .map(|asserted| (naming.span, quote!(size(#name, #size, #asserted)))),
        );
        faults.into_iter().map(|(span, call)| witness::fault(span, call)).collect()
    }

    fn offset(&self, index: usize) -> TokenStream {
        let placement = &self.placement;
        self.exact
            .as_ref()
            .map_or_else(|| quote!(#placement.offsets[#index]), |exact| number(exact.places[index].offset))
    }

    /// The padding before field `index`, or at the end.
    fn gap(&self, index: usize) -> TokenStream {
        let placement = &self.placement;
        match self.gaps[index].or(self.exact.as_ref().map(|exact| exact.places[index].gap)) {
            Some(gap) => number(gap),
            None if index < self.fields.len() => quote!(#placement.gaps[#index]),
            None => quote!(#placement.tail),
        }
    }

    fn size(&self) -> TokenStream {
        let placement = &self.placement;
        self.exact.as_ref().map_or_else(|| quote!(#placement.shape.size), |exact| number(exact.shape.size))
    }

    fn fingerprint(&self) -> TokenStream {
        let placement = &self.placement;
        self.exact.as_ref().map_or_else(
            || quote!(#placement.shape.fingerprint),
            |exact| exact.shape.fingerprint.into_token_stream(),
        )
    }
}

fn shape_of(field: &FieldDecl) -> TokenStream {
    let written = &field.written;
    if field.is_foreign {
        guess::shape_expression(&field.ty, written)
    } else {
        quote!(<#written as ::shader_runtime::ShaderType>::SHAPE)
    }
}

fn number(value: usize) -> TokenStream {
    Literal::usize_unsuffixed(value).into_token_stream()
}
