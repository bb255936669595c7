//! A field's value in a form that doesn't depend on its type's layout.

use std::collections::BTreeMap;

use super::Assets;
use crate::{Enum, Field, ShaderEnum};

/// A saved value. It needs a format that describes itself, such as JSON, TOML or RON.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(untagged, expecting = "expected a bool, a number, text, a list or named fields")
)]
pub enum Value {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    /// An enum variant, an asset's name, or a float that isn't finite.
    Text(String),
    List(Vec<Value>),
    Fields(BTreeMap<String, Value>),
}

impl Value {
    /// Goes through the shortest decimal form, so that `0.1f32` is saved as 0.1.
    pub(crate) fn number(number: impl ToString) -> Self {
        let text = number.to_string();
        let finite = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        let integer = text
            .parse()
            .map(Self::Signed)
            .or_else(|_| text.parse().map(Self::Unsigned))
            .ok()
            .filter(|_| text != "-0");
        integer.or_else(finite).unwrap_or(Self::Text(text))
    }

    pub(crate) fn to_number<T: std::str::FromStr + ToString>(&self) -> Result<T, String> {
        let text = match self {
            Self::Signed(number) => number.to_string(),
            Self::Unsigned(number) => number.to_string(),
            Self::Float(number) => number.to_string(),
            Self::Text(text) if matches!(text.as_str(), "inf" | "-inf" | "NaN") => text.clone(),
            _ => String::new(),
        };
        // Parsing gives infinity for a float that is too large.
        let fits = |number: &T| matches!(self, Self::Text(_)) || !number.to_string().ends_with("inf");
        text.parse().ok().filter(fits).ok_or_else(|| self.unlike(std::any::type_name::<T>()))
    }

    pub(crate) fn to_list(&self, len: usize) -> Result<&[Self], String> {
        match self {
            Self::List(items) if items.len() == len => Ok(items),
            _ => Err(self.unlike(&format!("a list of {len}"))),
        }
    }

    pub(crate) fn unlike(&self, expected: &str) -> String {
        let found = match self {
            Self::Bool(flag) => flag.to_string(),
            Self::Signed(number) => number.to_string(),
            Self::Unsigned(number) => number.to_string(),
            Self::Float(number) => format!("{number:?}"),
            Self::Text(text) => format!("{text:?}"),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Fields(_) => "named fields".into(),
        };
        format!("expected {expected}, found {found}")
    }
}

/// A variant by name, so that it survives being renumbered.
pub(crate) fn save_variant<E: ShaderEnum>(variant: Enum<E>) -> Value {
    variant
        .position()
        .map_or(Value::number(variant.to_u32()), |index| Value::Text(E::VARIANT_NAMES[index].into()))
}

pub(crate) fn load_variant<E: ShaderEnum>(value: &Value) -> Result<u32, String> {
    let named = E::VARIANT_NAMES.iter().position(|name| matches!(value, Value::Text(text) if text == name));
    named.map_or_else(
        || value.to_number().map_err(|_| value.unlike(&format!("one of {:?}", E::VARIANT_NAMES))),
        |index| Ok(E::VALUES[index]),
    )
}

/// Collects a struct's fields by name.
pub fn save_fields(fields: Vec<(&str, Result<Value, String>)>) -> Result<Value, String> {
    let mut named = BTreeMap::new();
    for (name, value) in fields {
        named.insert(name.to_owned(), value.map_err(|error| format!("`{name}`: {error}"))?);
    }
    Ok(Value::Fields(named))
}

/// Loads one field of a struct. If it wasn't saved it keeps its default, or loads its default asset.
pub fn load_field<T: Field>(
    field: &mut T,
    (name, asset): (&str, Option<&str>),
    saved: &Value,
    assets: &mut dyn Assets,
) -> Result<(), String> {
    let Value::Fields(fields) = saved else { return Err(saved.unlike("named fields")) };
    let default = asset.map(|path| Value::Text(path.into()));
    fields
        .get(name)
        .or(default.as_ref())
        .map_or(Ok(()), |value| field.load(value, assets))
        .map_err(|error| format!("`{name}`: {error}"))
}
