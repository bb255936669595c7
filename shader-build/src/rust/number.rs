//! Rust's constant arithmetic, bit for bit.

use shader_layout::{Scalar, ScalarKind};
use syn::BinOp;

/// A primitive type. `usize` is taken as 64 bits; if that matters, the fingerprint shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Primitive {
    Bool,
    Number(Scalar),
}

/// A value of a primitive type. A `bool` is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Primitive {
    pub const USIZE: Self = Self::Number(Scalar::U64);

    pub fn named(name: &str) -> Option<Self> {
        match name {
            "bool" => Some(Self::Bool),
            "usize" => Some(Self::USIZE),
            "isize" => Self::named("i64"),
            _ if name.starts_with(['u', 'i', 'f']) && name != "f16" => {
                shader_layout::syntax::builtin_type(name)?.number().map(Self::Number)
            }
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Number(Scalar { kind: ScalarKind::Float, .. }))
    }

    /// `value as self`.
    pub fn cast(self, value: Number) -> Number {
        let (lowest, highest) = self.range();
        match value {
            Number::Integer(value) if self == Self::Number(Scalar::F32) => {
                Number::Float((value as f32).into())
            }
            Number::Float(value) if self == Self::Number(Scalar::F32) => Number::Float((value as f32).into()),
            Number::Integer(value) if self.is_float() => Number::Float(value as f64),
            Number::Float(_) if self.is_float() => value,
            Number::Float(value) => Number::Integer((value as i128).clamp(lowest, highest)),
            Number::Integer(value) => {
                Number::Integer((value.wrapping_sub(lowest) & (highest - lowest)) + lowest)
            }
        }
    }

    pub fn bits(self, value: Number) -> u64 {
        let (lowest, highest) = self.range();
        match value {
            Number::Float(value) if self == Self::Number(Scalar::F32) => (value as f32).to_bits().into(),
            Number::Float(value) => value.to_bits(),
            Number::Integer(value) => (value & (highest - lowest)) as u64,
        }
    }

    pub fn float_from_bits(self, bits: u64) -> Number {
        Number::Float(if self == Self::Number(Scalar::F32) {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        })
    }

    /// `left operator right` on this type. Rounding an `f64` result to `f32` is exact for these operators.
    pub fn apply(self, left: Number, operator: &BinOp, right: Number) -> Option<Number> {
        let order = match (left, right) {
            (Number::Integer(left), Number::Integer(right)) => left.partial_cmp(&right),
            (Number::Float(left), Number::Float(right)) => left.partial_cmp(&right),
            _ => return None,
        };
        let truth = |holds: bool| Some(Number::Integer(holds.into()));
        let result = match (left, operator, right) {
            (_, BinOp::Eq(_), _) => return truth(order.is_some_and(|order| order.is_eq())),
            (_, BinOp::Ne(_), _) => return truth(order.is_none_or(|order| order.is_ne())),
            (_, BinOp::Lt(_), _) => return truth(order.is_some_and(|order| order.is_lt())),
            (_, BinOp::Le(_), _) => return truth(order.is_some_and(|order| order.is_le())),
            (_, BinOp::Gt(_), _) => return truth(order.is_some_and(|order| order.is_gt())),
            (_, BinOp::Ge(_), _) => return truth(order.is_some_and(|order| order.is_ge())),
            (Number::Float(left), _, Number::Float(right)) => Number::Float(match operator {
                BinOp::Add(_) => left + right,
                BinOp::Sub(_) => left - right,
                BinOp::Mul(_) => left * right,
                BinOp::Div(_) => left / right,
                BinOp::Rem(_) => left % right,
                _ => return None,
            }),
            (Number::Integer(left), _, Number::Integer(right)) => Number::Integer(match operator {
                BinOp::Add(_) => left + right,
                BinOp::Sub(_) => left - right,
                BinOp::Mul(_) => left.wrapping_mul(right),
                BinOp::Div(_) => left.checked_div(right)?,
                BinOp::Rem(_) => left.checked_rem(right)?,
                BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?)?,
                BinOp::Shr(_) => left.checked_shr(right.try_into().ok()?)?,
                BinOp::BitAnd(_) | BinOp::And(_) => left & right,
                BinOp::BitOr(_) | BinOp::Or(_) => left | right,
                BinOp::BitXor(_) => left ^ right,
                _ => return None,
            }),
            _ => return None,
        };
        Some(self.cast(result))
    }

    /// The common `const` methods of numbers.
    pub fn call(self, method: &str, receiver: Number, argument: Option<Number>) -> Option<Number> {
        use Number::{Float, Integer};
        Some(self.cast(match (method, receiver, argument) {
            ("pow", Integer(base), Some(Integer(exponent))) => {
                Integer(base.checked_pow(exponent.try_into().ok()?)?)
            }
            ("div_ceil", Integer(value), Some(Integer(step @ 1..))) => Integer((value + step - 1) / step),
            ("next_multiple_of", Integer(value), Some(Integer(step @ 1..))) => {
                Integer((value + step - 1) / step * step)
            }
            ("next_power_of_two", Integer(value), None) => {
                Integer((value as u128).checked_next_power_of_two()? as i128)
            }
            ("abs", Integer(value), None) => Integer(value.abs()),
            ("abs", Float(value), None) => Float(value.abs()),
            ("recip", Float(value), None) => Float(value.recip()),
            ("to_radians", Float(value), None) if self == Self::Number(Scalar::F32) => {
                Float((value as f32).to_radians().into())
            }
            ("to_radians", Float(value), None) => Float(value.to_radians()),
            _ => return None,
        }))
    }

    /// `u32::MAX`, `f32::consts::PI` and their kin, with the type of each.
    pub fn constant(self, name: &str) -> Option<(Self, Number)> {
        use std::f64::consts::*;
        let (lowest, highest) = self.range();
        if !self.is_float() {
            return match name {
                "MIN" => Some((self, Number::Integer(lowest))),
                "MAX" => Some((self, Number::Integer(highest))),
                "BITS" => {
                    Some((Self::Number(Scalar::U32), Number::Integer((highest - lowest).count_ones().into())))
                }
                _ => None,
            };
        }
        let by_width =
            |single: f32, double: f64| if self == Self::Number(Scalar::F32) { single.into() } else { double };
        let value = match name {
            "MIN" => by_width(f32::MIN, f64::MIN),
            "MAX" => by_width(f32::MAX, f64::MAX),
            "EPSILON" => by_width(f32::EPSILON, f64::EPSILON),
            "MIN_POSITIVE" => by_width(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
            "INFINITY" => f64::INFINITY,
            "NEG_INFINITY" => f64::NEG_INFINITY,
            "NAN" => f64::NAN,
            "PI" => PI,
            "TAU" => TAU,
            "E" => E,
            "SQRT_2" => SQRT_2,
            "LN_2" => LN_2,
            "LN_10" => LN_10,
            "LOG2_E" => LOG2_E,
            "LOG10_E" => LOG10_E,
            "FRAC_1_PI" => FRAC_1_PI,
            "FRAC_2_PI" => FRAC_2_PI,
            "FRAC_PI_2" => FRAC_PI_2,
            "FRAC_PI_3" => FRAC_PI_3,
            "FRAC_PI_4" => FRAC_PI_4,
            "FRAC_PI_6" => FRAC_PI_6,
            "FRAC_PI_8" => FRAC_PI_8,
            "FRAC_1_SQRT_2" => FRAC_1_SQRT_2,
            _ => return None,
        };
        Some((self, self.cast(Number::Float(value))))
    }

    fn range(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            Self::Number(Scalar { kind: ScalarKind::Sint, bytes }) => {
                (-1 << (bytes * 8 - 1), (1 << (bytes * 8 - 1)) - 1)
            }
            Self::Number(Scalar { bytes, .. }) => (0, (1 << (bytes * 8)) - 1),
        }
    }
}
