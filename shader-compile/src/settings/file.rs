//! Reads `shaders.toml`. An error points at the key or the value that is wrong.

use std::{collections::BTreeMap, ops::Range, path::PathBuf};

use shader_package::{Stage, Target};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{BufferLayout, Settings};
use crate::{Diagnostic, Location};

pub(super) type Value<'a> = Spanned<DeValue<'a>>;
/// What is wrong, and at which bytes of the file.
pub(super) type Fault = (String, Range<usize>);

/// The type of a setting.
pub(super) trait FromToml: Sized {
    fn from_toml(value: &Value) -> Result<Self, Fault>;
}

/// Makes a struct a table whose keys are all optional, and lets it be encoded. A field may name its own reader.
macro_rules! settings_table {
    ($name:ident { $($field:ident $(with $reader:path)?),+ $(,)? }) => {
        shader_wire::wire!(struct $name { $($field),+ });

        impl file::FromToml for $name {
            fn from_toml(table: &file::Value) -> Result<Self, file::Fault> {
                let mut this = Self::default();
                for (key, value) in file::entries(table)? {
                    match &**key.get_ref() {
                        $(stringify!($field) => this.$field = settings_table!(reader $($reader)?)(value)?,)+
                        unknown => {
                            let known = [$(stringify!($field)),+].join("`, `");
                            let message = format!("unknown field `{unknown}`, expected one of `{known}`");
                            return Err((message, key.span()));
                        }
                    }
                }
                Ok(this)
            }
        }
    };
    (reader) => { file::FromToml::from_toml };
    (reader $reader:path) => { $reader };
}
pub(super) use settings_table;

pub(super) fn parse(file_name: &str, text: &str) -> Result<Settings, Diagnostic> {
    let table =
        DeTable::parse(text).map_err(|error| (error.message().into(), error.span().unwrap_or_default()));
    let root = table.map(|table| Spanned::new(table.span(), DeValue::Table(table.into_inner())));
    root.and_then(|root| Settings::from_toml(&root)).map_err(|(message, span)| {
        let before = text.get(..span.start).unwrap_or_default();
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let line = before.matches('\n').count() + 1;
        Diagnostic::error(message).at(Location::new(file_name, text, line, column, span.len()))
    })
}

pub(super) fn entries<'a>(value: &'a Value<'a>) -> Result<&'a DeTable<'a>, Fault> {
    value.get_ref().as_table().ok_or_else(|| expected("a table", value))
}

/// A define may also be an integer or a bool.
pub(super) fn defines(table: &Value) -> Result<BTreeMap<String, String>, Fault> {
    map_of(table, |value| match value.get_ref() {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(_) => integer::<i64>(value).map(|number| number.to_string()),
        DeValue::Boolean(flag) => Ok(u8::from(*flag).to_string()),
        _ => Err(("write the value of this define in quotes".into(), value.span())),
    })
}

/// Implements [`FromToml`] for each type, with a function of the value.
macro_rules! read_with {
    ($($($type:ty),+ => $read:expr;)+) => {$($(
        impl FromToml for $type {
            fn from_toml(value: &Value) -> Result<Self, Fault> {
                $read(value)
            }
        }
    )+)+};
}

read_with! {
    u32, u64, usize => integer;
    String, PathBuf => |value| text(value).map(Self::from);
    Stage, Target, BufferLayout => |value| text(value)?.parse().map_err(|message| (message, value.span()));
    bool => |value: &Value| value.get_ref().as_bool().ok_or_else(|| expected("`true` or `false`", value));
}

impl<T: FromToml> FromToml for Option<T> {
    fn from_toml(value: &Value) -> Result<Self, Fault> {
        T::from_toml(value).map(Some)
    }
}

impl<T: FromToml> FromToml for Vec<T> {
    fn from_toml(value: &Value) -> Result<Self, Fault> {
        let mut items = Vec::new();
        for item in value.get_ref().as_array().ok_or_else(|| expected("a list in `[]`", value))? {
            items.push(T::from_toml(item)?);
        }
        Ok(items)
    }
}

impl<T: FromToml> FromToml for BTreeMap<String, T> {
    fn from_toml(table: &Value) -> Result<Self, Fault> {
        map_of(table, T::from_toml)
    }
}

fn map_of<T>(table: &Value, read: fn(&Value) -> Result<T, Fault>) -> Result<BTreeMap<String, T>, Fault> {
    let mut map = BTreeMap::new();
    for (key, value) in entries(table)? {
        map.insert(key.get_ref().to_string(), read(value)?);
    }
    Ok(map)
}

fn text<'a>(value: &'a Value) -> Result<&'a str, Fault> {
    value.get_ref().as_str().ok_or_else(|| expected("a string in quotes", value))
}

fn integer<T: TryFrom<i128>>(value: &Value) -> Result<T, Fault> {
    let digits = value.get_ref().as_integer().ok_or_else(|| expected("an integer", value))?;
    let number =
        i128::from_str_radix(digits.as_str(), digits.radix()).ok().and_then(|wide| wide.try_into().ok());
    number.ok_or_else(|| {
        (format!("{digits} is out of range for `{}`", std::any::type_name::<T>()), value.span())
    })
}

fn expected(wanted: &str, found: &Value) -> Fault {
    (format!("expected {wanted}, not this {}", found.get_ref().type_str()), found.span())
}
