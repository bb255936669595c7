//! Evaluates constants made of literals, arithmetic and other constants.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use shader_layout::model::{Constant, Type};
use shader_layout::syntax::{ConstDecl, TypeExpr};
use shader_layout::{Scalar, ScalarKind, fingerprint};
use syn::{BinOp, Expr, Lit, UnOp, spanned::Spanned};

use super::index::Found;
use super::number::{Number, Primitive};
use super::resolve::{Declared, Outcome, Resolver, segments};

/// A long sum nests once for each term.
const MAX_EXPRESSION_DEPTH: usize = 1024;
const UNKNOWN_FORM: &str =
    "shader-build cannot evaluate this: use literals, arithmetic, casts and other constants";

impl Resolver<'_> {
    /// Evaluates `expression`, written in the entry `from`, as an integer of type `ty`.
    pub(super) fn integer(&mut self, expression: &Expr, from: usize, ty: Primitive) -> Outcome<i128> {
        match self.evaluate(expression, from, ty, 0)? {
            Number::Integer(value) => Ok(value),
            Number::Float(_) => Err(self.error(from, expression.span(), "expected an integer")),
        }
    }

    /// A `const` item. One of a primitive type can be used in other expressions.
    pub(super) fn constant(
        &mut self,
        declaration: &ConstDecl,
        entry: usize,
        is_shared: bool,
    ) -> Outcome<Declared> {
        let primitive = self.primitive(&declaration.ty, entry);
        let value = primitive
            .map(|ty| Ok((ty, self.evaluate_tokens(declaration.value.clone(), entry, ty)?)))
            .transpose()?;
        let (mut ty, scalars) = match value {
            Some((Primitive::Number(scalar), value)) => {
                (Type::Scalar(scalar), vec![Primitive::Number(scalar).bits(value)])
            }
            Some((Primitive::Bool, value)) => (Type::Bool, vec![Primitive::Bool.bits(value)]),
            None => {
                let written = TypeExpr::parse(&declaration.ty).map_err(|error| self.report(entry, error))?;
                let (ty, mut scalars) =
                    (self.resolve_type(&written, entry, declaration.ty.span())?, Vec::new());
                self.aggregate(declaration.value.clone(), entry, &ty, &mut scalars)?;
                (ty, scalars)
            }
        };
        let stored = if declaration.is_widened() { Type::Scalar(Scalar::U64) } else { ty.clone() };
        let shape = stored.shape(&self.model);
        let each = shape.size / scalars.len().max(1);
        let bytes: Vec<u8> =
            scalars.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(each)).collect();
        if declaration.is_widened() && ty != Type::Bool && scalars[0] <= u32::MAX.into() {
            ty = Type::Scalar(Scalar::U32);
        }
        let (name, docs) = (declaration.naming.hlsl.clone(), declaration.naming.docs.clone());
        let constant = Constant {
            name,
            docs,
            ty,
            scalars,
            fingerprint: fingerprint::mix_bytes(shape.fingerprint, &bytes),
        };
        if is_shared {
            self.claim_name(&declaration.naming, entry)?;
            self.model.constants.insert(constant.name.clone(), constant.clone());
        }
        Ok(Declared::Constant(constant, value))
    }

    /// Appends the scalars of an array or vector.
    fn aggregate(
        &mut self,
        tokens: TokenStream,
        from: usize,
        ty: &Type,
        scalars: &mut Vec<u64>,
    ) -> Outcome<()> {
        let span = tokens.span();
        let float = Type::Scalar(Scalar::F32);
        let column = Type::array(float.clone(), 4);
        let (element, len) = match ty {
            Type::Scalar(scalar)
                if matches!(scalar.kind, ScalarKind::Uint | ScalarKind::Sint) || scalar.bytes >= 4 =>
            {
                let ty = Primitive::Number(*scalar);
                return self.evaluate_tokens(tokens, from, ty).map(|value| scalars.push(ty.bits(value)));
            }
            Type::Vector(element, len) | Type::Array(element, len) => (&**element, *len),
            Type::Simd(4) => (&float, 4),
            Type::Matrix(matrix) if matrix.is_float4x4() && !matrix.is_simd => (&column, 4),
            _ => {
                return Err(self.error(
                    from,
                    span,
                    "a shared constant is a number, a `bool`, a vector or an array of those",
                ));
            }
        };
        let trees: Vec<TokenTree> = tokens.clone().into_iter().collect();
        let (function, group) = match &trees[..] {
            [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => (String::new(), group),
            [.., TokenTree::Ident(name), TokenTree::Group(group)] => (name.to_string(), group),
            _ => return self.named_aggregate(tokens, from, (element, len), scalars),
        };
        let arguments: Vec<TokenTree> = group.stream().into_iter().collect();
        let split = |mark: char| {
            let parts = arguments
                .split(move |token| matches!(token, TokenTree::Punct(found) if found.as_char() == mark));
            parts
                .filter(|part| !part.is_empty())
                .map(|part| part.iter().cloned().collect::<TokenStream>())
                .collect::<Vec<_>>()
        };
        let (listed, repeated, start) = (split(','), split(';'), scalars.len());
        if function == "from_array" {
            self.aggregate(group.stream(), from, ty, scalars)
        } else if function == "splat" || repeated.len() == 2 {
            self.aggregate(repeated.into_iter().next().unwrap_or_default(), from, element, scalars)?;
            let one = scalars.split_off(start);
            scalars.extend(one.repeat(len));
            Ok(())
        } else if listed.len() == len
            && (matches!(function.as_str(), "" | "new" | "from_xyzw") || function.contains("vec"))
        {
            listed.into_iter().try_for_each(|item| self.aggregate(item, from, element, scalars))
        } else {
            Err(self.error(
                from,
                span,
                "shader-build cannot evaluate this: write `[a, b, ..]`, `Type::new(..)` or `Type::splat(..)`",
            ))
        }
    }

    /// Another constant, or one of glam's such as `Vec3::Y`.
    fn named_aggregate(
        &mut self,
        tokens: TokenStream,
        from: usize,
        (element, len): (&Type, usize),
        scalars: &mut Vec<u64>,
    ) -> Outcome<()> {
        let span = tokens.span();
        let path = segments(&syn::parse2(tokens).map_err(|_| self.error(from, span, UNKNOWN_FORM))?);
        let name = path.last().cloned().unwrap_or_default();
        let lane_value = |lane: usize| {
            let (sign, axis) = name.strip_prefix("NEG_").map_or((1, &*name), |axis| (-1, axis));
            let position = ["X", "Y", "Z", "W", "ONE", "ZERO"].iter().position(|known| *known == axis)?;
            let ty = Primitive::Number(element.number()?);
            Some(ty.bits(ty.cast(Number::Integer(if position == lane || axis == "ONE" { sign } else { 0 }))))
        };
        if let Found::Entry(entry) = self.index.find(path, from, false)
            && let Declared::Constant(constant, _) = self.declared(entry, from, span)?
        {
            scalars.extend(constant.scalars);
            return Ok(());
        }
        let lanes = (0..len).map(lane_value).collect::<Option<Vec<_>>>();
        lanes.map(|lanes| scalars.extend(lanes)).ok_or_else(|| self.error(from, span, UNKNOWN_FORM))
    }

    fn evaluate_tokens(&mut self, tokens: TokenStream, from: usize, ty: Primitive) -> Outcome<Number> {
        let span = tokens.span();
        let trees: Vec<TokenTree> = tokens.clone().into_iter().collect();
        if trees.len() > 2 * MAX_EXPRESSION_DEPTH {
            return Err(self.error(
                from,
                span,
                format!("this expression has more than {MAX_EXPRESSION_DEPTH} terms: split it"),
            ));
        }
        let tokens = match &trees[..] {
            [TokenTree::Group(block)] if block.delimiter() == Delimiter::Brace => block.stream(),
            _ => tokens,
        };
        let expression = syn::parse2(tokens).map_err(|_| self.error(from, span, UNKNOWN_FORM))?;
        self.evaluate(&expression, from, ty, 0)
    }

    /// `ty` is the type that rustc would infer for the whole expression.
    fn evaluate(&mut self, expression: &Expr, from: usize, ty: Primitive, depth: usize) -> Outcome<Number> {
        if depth > MAX_EXPRESSION_DEPTH {
            return Err(self.error(
                from,
                expression.span(),
                format!("this expression has more than {MAX_EXPRESSION_DEPTH} terms: split it"),
            ));
        }
        let inner =
            |this: &mut Self, operand: &Expr, ty: Primitive| this.evaluate(operand, from, ty, depth + 1);
        let alone = |this: &mut Self, operand: &Expr| {
            let ty = this.infer(operand, from)?.or_default();
            inner(this, operand, ty)
        };
        let value = match expression {
            Expr::Paren(group) => return inner(self, &group.expr, ty),
            Expr::Path(path) => return Ok(self.path_value(&path.path, from)?.1),
            Expr::Lit(literal) => literal_value(&literal.lit, ty),
            Expr::Cast(cast) => {
                let source = match self.infer(&cast.expr, from)? {
                    Inferred::Integer if !ty.is_float() && !matches!(*cast.expr, Expr::Paren(_)) => ty,
                    Inferred::Float if ty.is_float() && !matches!(*cast.expr, Expr::Paren(_)) => ty,
                    other => other.or_default(),
                };
                Some(ty.cast(inner(self, &cast.expr, source)?))
            }
            Expr::Unary(unary) => match (&unary.op, inner(self, &unary.expr, ty)?) {
                (UnOp::Neg(_), Number::Float(value)) => Some(Number::Float(-value)),
                (UnOp::Neg(_), Number::Integer(value)) => Some(ty.cast(Number::Integer(-value))),
                (UnOp::Not(_), Number::Integer(value)) => Some(ty.cast(Number::Integer(!value))),
                _ => None,
            },
            Expr::Binary(binary) => {
                let ty = if is_comparison(&binary.op) {
                    self.infer(&binary.left, from)?.or(self.infer(&binary.right, from)?).or_default()
                } else {
                    ty
                };
                let left = inner(self, &binary.left, ty)?;
                let right = if is_shift(&binary.op) {
                    alone(self, &binary.right)?
                } else {
                    inner(self, &binary.right, ty)?
                };
                ty.apply(left, &binary.op, right)
            }
            Expr::MethodCall(call) => {
                let argument = call.args.first().map(|argument| inner(self, argument, ty)).transpose()?;
                ty.call(&call.method.to_string(), inner(self, &call.receiver, ty)?, argument)
            }
            Expr::Call(call) => match (&*call.func, call.args.first()) {
                (Expr::Path(path), Some(bits))
                    if segments(&path.path).last().is_some_and(|name| name == "from_bits") =>
                {
                    Some(ty.float_from_bits(self.integer(bits, from, Primitive::USIZE)? as u64))
                }
                _ => None,
            },
            Expr::Verbatim(tokens) if matches!(tokens.clone().into_iter().next(), Some(TokenTree::Group(block)) if block.delimiter() == Delimiter::Brace) =>
            {
                return self.evaluate_tokens(tokens.clone(), from, ty);
            }
            _ => None,
        };
        value.ok_or_else(|| self.error(from, expression.span(), UNKNOWN_FORM))
    }

    /// What an expression says of its own type.
    fn infer(&mut self, expression: &Expr, from: usize) -> Outcome<Inferred> {
        let suffixed = |suffix: &str, bare| Primitive::named(suffix).map_or(bare, Inferred::Exactly);
        Ok(match expression {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
                suffixed(number.suffix(), Inferred::Integer)
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) => {
                suffixed(number.suffix(), Inferred::Float)
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(_), .. }) => Inferred::Exactly(Primitive::Bool),
            Expr::Path(path) => Inferred::Exactly(self.path_value(&path.path, from)?.0),
            Expr::Cast(cast) => self.primitive(&cast.ty, from).map_or(Inferred::Integer, Inferred::Exactly),
            Expr::Paren(group) => self.infer(&group.expr, from)?,
            Expr::Unary(unary) => self.infer(&unary.expr, from)?,
            Expr::MethodCall(call) => self.infer(&call.receiver, from)?,
            Expr::Binary(binary) if is_comparison(&binary.op) => Inferred::Exactly(Primitive::Bool),
            Expr::Binary(binary) if is_shift(&binary.op) => self.infer(&binary.left, from)?,
            Expr::Binary(binary) => self.infer(&binary.right, from)?.or(self.infer(&binary.left, from)?),
            _ => Inferred::Integer,
        })
    }

    fn path_value(&mut self, path: &syn::Path, from: usize) -> Outcome<(Primitive, Number)> {
        let (names, span) = (segments(path), path.span());
        let found = match self.index.find(names.clone(), from, false) {
            Found::Entry(entry) => match self.declared(entry, from, span)? {
                Declared::Constant(_, value) => value,
                Declared::Type(_) => None,
            },
            Found::Ambiguous(first, second) => return Err(self.ambiguous(from, span, first, second)),
            Found::Nothing(full) => match full.split_last() {
                Some((name, qualifier)) => {
                    match qualifier.iter().find_map(|segment| Primitive::named(segment)) {
                        Some(primitive) => primitive.constant(name),
                        None => self.variant_value(&names, from, span)?,
                    }
                }
                None => None,
            },
        };
        let message = || {
            format!(
                "shader-build cannot find the constant `{}`: declare it in this crate, or add its crate with `Build::types_from_crate`",
                names.join("::")
            )
        };
        found.ok_or_else(|| self.error(from, span, message()))
    }

    fn variant_value(
        &mut self,
        names: &[String],
        from: usize,
        span: Span,
    ) -> Outcome<Option<(Primitive, Number)>> {
        let Some((variant, owner @ [_, ..])) = names.split_last() else { return Ok(None) };
        let Found::Entry(entry) = self.index.find(owner.to_vec(), from, true) else { return Ok(None) };
        // A variant can be made from the ones before it, while its enum is still being read.
        if entry != from {
            self.declared(entry, from, span)?;
        }
        let value = self.variants.get(&(entry, variant.clone()));
        Ok(value.map(|value| (Primitive::Number(Scalar::U32), Number::Integer(*value))))
    }

    fn primitive(&mut self, ty: &syn::Type, from: usize) -> Option<Primitive> {
        let syn::Type::Path(path) = ty else { return None };
        let names = segments(&path.path);
        Primitive::named(names.last()?).or_else(|| {
            let Found::Entry(entry) = self.index.find(names, from, true) else { return None };
            let target = self.alias_target(entry)?;
            let syn::Type::Path(path) = &target else { return None };
            Primitive::named(segments(&path.path).last()?)
        })
    }
}

#[derive(Clone, Copy)]
enum Inferred {
    Exactly(Primitive),
    Integer,
    Float,
}

impl Inferred {
    fn or(self, other: Self) -> Self {
        if matches!(other, Self::Exactly(_)) { other } else { self }
    }

    fn or_default(self) -> Primitive {
        match self {
            Self::Exactly(ty) => ty,
            Self::Integer => Primitive::Number(Scalar::I32),
            Self::Float => Primitive::Number(Scalar::F64),
        }
    }
}

fn literal_value(literal: &Lit, ty: Primitive) -> Option<Number> {
    let digits = match literal {
        Lit::Bool(truth) => return Some(Number::Integer(truth.value.into())),
        Lit::Byte(byte) => return Some(Number::Integer(byte.value().into())),
        Lit::Int(number) => number.base10_digits(),
        Lit::Float(number) => number.base10_digits(),
        _ => return None,
    };
    match ty {
        // Going through `f64` would round twice.
        Primitive::Number(Scalar::F32) => digits.parse::<f32>().ok().map(|value| Number::Float(value.into())),
        _ if ty.is_float() => digits.parse().ok().map(Number::Float),
        _ => digits.parse::<u64>().ok().map(|value| Number::Integer(value.into())),
    }
}

fn is_comparison(operator: &BinOp) -> bool {
    matches!(
        operator,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    )
}

fn is_shift(operator: &BinOp) -> bool {
    matches!(operator, BinOp::Shl(_) | BinOp::Shr(_))
}
