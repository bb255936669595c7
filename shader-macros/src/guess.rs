//! What the macro can know of a field's shape from its spelling alone.
//!
//! Literal padding is much cheaper for rustc than padding computed by a constant, and a struct that needs none
//! keeps its plain literal. The assertions prove each guess.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use shader_layout::model::Model;
use shader_layout::syntax::{Length, StructDecl, TypeExpr};
use shader_layout::{MAX_STRUCT_BYTES, Placed, Placer, ROW_BYTES, Rules, Shape};

use crate::witness;

#[derive(Clone, Copy)]
pub(crate) enum Guess {
    Exact(Shape),
    /// The layout is known, but the fingerprint depends on another declaration.
    Layout(Shape),
    /// An array of unknown length that is a whole number of rows. The shape has one element.
    Rows(Shape),
    Unknown,
}

/// A whole layout, in numbers.
pub(crate) struct Exact {
    pub fields: Vec<Shape>,
    /// Of each field, and then of the end.
    pub places: Vec<Placed>,
    pub shape: Shape,
}

impl Exact {
    /// Gives `None` unless each field's shape is known from its spelling or from the build helper.
    pub fn place(declaration: &StructDecl, rules: Rules, guesses: &[Guess]) -> Option<Self> {
        let read = Some(witness::shapes_read(&declaration.naming)).filter(|read| read.len() == guesses.len());
        let (mut placer, mut fields, mut places) =
            (Placer::new(rules, declaration.seed()), Vec::new(), Vec::new());
        for (index, field) in declaration.fields.iter().enumerate() {
            let shape = match guesses[index] {
                Guess::Exact(shape) => shape,
                _ if field.is_foreign || field.is_padding => return None,
                _ => read.as_ref()?[index]?,
            };
            places.push(placer.push(&shape));
            fields.push(shape);
        }
        let (shape, gap) = placer.finish();
        places.push(Placed { offset: shape.size, gap });
        (shape.size <= MAX_STRUCT_BYTES).then_some(Self { fields, places, shape })
    }
}

impl Guess {
    pub fn of(ty: &TypeExpr) -> Self {
        match ty {
            TypeExpr::Builtin(builtin) => Self::Exact(builtin.shape(&Model::default())),
            TypeExpr::Wrapped(wrapper, _) => Self::Layout(Shape::wrapper(*wrapper, 0)),
            TypeExpr::Handle(kind, _) => Self::Layout(Shape::handle(*kind, 0)),
            TypeExpr::Named(_) => Self::Unknown,
            TypeExpr::Array(element, length) => match (Self::of(element), length) {
                (Self::Exact(shape) | Self::Layout(shape), Length::Literal(len))
                    if *len == 0 || shape.size * len > MAX_STRUCT_BYTES =>
                {
                    Self::Unknown
                }
                (Self::Exact(shape), Length::Literal(len)) => Self::Exact(shape.array(*len)),
                (Self::Layout(shape), Length::Literal(len)) => Self::Layout(shape.array(*len)),
                (Self::Exact(shape) | Self::Layout(shape) | Self::Rows(shape), _)
                    if shape.size.is_multiple_of(ROW_BYTES) =>
                {
                    Self::Rows(shape.array(1))
                }
                _ => Self::Unknown,
            },
        }
    }

    fn shape(self) -> Option<Shape> {
        match self {
            Self::Exact(shape) | Self::Layout(shape) | Self::Rows(shape) => Some(shape),
            Self::Unknown => None,
        }
    }
}

/// The padding before each field and at the end, or `None` where only rustc can tell.
pub(crate) fn gaps(rules: Rules, guesses: &[Guess]) -> Vec<Option<usize>> {
    let align_of = |shape: &Shape| if rules == Rules::Portable { shape.align } else { shape.tight_align };
    let widest =
        guesses.iter().filter_map(|guess| guess.shape()).map(|shape| align_of(&shape)).max().unwrap_or(1);
    // An array of whole rows moves what follows by a multiple of its element, which may keep every alignment.
    let steady = |guess: &Guess| {
        guess.shape().filter(|shape| !matches!(guess, Guess::Rows(_)) || shape.size.is_multiple_of(widest))
    };

    let mut placer = Placer::new(rules, 0);
    let mut gaps: Vec<_> =
        guesses.iter().map_while(steady).map(|shape| Some(placer.push(&shape).gap)).collect();
    if gaps.len() == guesses.len() {
        gaps.push(Some(placer.finish().1));
        return gaps;
    }
    // Past that point, all we know of the end of a field is its remainder by a power of two.
    let (mut divisor, mut remainder) = (if gaps.is_empty() { usize::MAX } else { 1 }, 0_usize);
    // The bytes by which the last field's span exceeds its size, if that is known.
    let mut slack = gaps.is_empty().then_some(0);
    for guess in &guesses[gaps.len()..] {
        let Some(shape) = guess.shape() else {
            gaps.push((divisor == usize::MAX).then_some(0));
            (divisor, remainder, slack) = (1, 0, None);
            continue;
        };
        let align = align_of(&shape);
        let start = if align <= divisor { remainder.next_multiple_of(align) } else { 0 };
        gaps.push(slack.filter(|_| align <= divisor).map(|slack| slack + start - remainder));
        divisor = divisor.max(align).min(MAX_STRUCT_BYTES);
        if matches!(guess, Guess::Rows(_)) {
            divisor = divisor.min(1 << shape.size.trailing_zeros());
        }
        let span = if rules == Rules::Portable { shape.span } else { shape.size };
        (remainder, slack) = ((start + span) % divisor, Some(span - shape.size));
    }
    gaps.push(None);
    gaps
}

/// An expression for the shape of the type named in `#[shader(as = ..)]`, which need not exist in Rust.
pub(crate) fn shape_expression(ty: &TypeExpr, written: &syn::Type) -> TokenStream {
    match (Guess::of(ty), ty, written) {
        (Guess::Exact(shape), ..) => shape_literal(&shape),
        (_, TypeExpr::Array(element, _), syn::Type::Array(array)) => {
            let (element, len) = (shape_expression(element, &array.elem), &array.len);
            quote!(#element.array(#len))
        }
        _ => quote!(<#written as ::shader_runtime::ShaderType>::SHAPE),
    }
}

pub(crate) fn shape_literal(shape: &Shape) -> TokenStream {
    let Shape { size, span, align, tight_align, padding_words, fingerprint, lanes } = *shape;
    let [size, span, align, tight_align] = [size, span, align, tight_align].map(Literal::usize_unsuffixed);
    let lanes = lanes.map_or_else(
        || quote!(::core::option::Option::None),
        |shader_layout::Lanes { scalar, width, vectors, is_scalar }| {
            let (kind, bytes) = (format_ident!("{}", format!("{:?}", scalar.kind)), scalar.bytes);
            let scalar = quote!(::shader_runtime::Scalar::new(::shader_runtime::ScalarKind::#kind, #bytes));
            quote!(::core::option::Option::Some(::shader_runtime::__private::Lanes { scalar: #scalar, width: #width, vectors: #vectors, is_scalar: #is_scalar }))
        },
    );
    quote! {
        ::shader_runtime::__private::Shape {
            size: #size, span: #span, align: #align, tight_align: #tight_align,
            padding_words: #padding_words, fingerprint: #fingerprint, lanes: #lanes,
        }
    }
}
