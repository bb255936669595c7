//! `#pragma permutation` and `#pragma exclude`.

use shader_layout::model::Model;
use shader_package::{Dimension, Target};
use shader_wire::wire;

use crate::hlsl::lexer::blank_comments;
use crate::{Diagnostic, Location, sorted};

/// One dimension of a program's permutations.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub kind: AxisKind,
    /// Each value as it is written, with the number that the macro is defined as.
    pub values: Vec<(String, i64)>,
    /// The entry points it applies to, or none for all of them. The others see its first value.
    pub entries: Vec<String>,
}
wire!(struct Axis { name, kind, values, entries });

#[derive(Clone, Debug, PartialEq)]
pub enum AxisKind {
    Bool,
    Integer,
    Names,
    /// A shared enum, by its HLSL name and fingerprint.
    Enum(String, u64),
}
wire!(
    enum AxisKind {
        Bool,
        Integer,
        Names,
        Enum(name, fingerprint),
    }
);

/// A program's dimensions and exclusions. A variant is a number in which the first axis varies fastest.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Permutations {
    pub axes: Vec<Axis>,
    exclusions: Vec<Exclusion>,
}
wire!(struct Permutations { axes, exclusions });

#[derive(Clone, Debug, PartialEq)]
struct Exclusion {
    /// An axis, the index of one of its values, and whether it must be equal or unequal.
    conditions: Vec<(usize, usize, bool)>,
    targets: Vec<Target>,
}
wire!(struct Exclusion { conditions, targets });

const AXIS_FORMS: &str = "write `#pragma permutation NAME` and then `bool`, `0..=3`, `[1, 2, 4]`, `[LOW, HIGH]` or \
                          `enum Type`, and optionally `for PS_main`";

impl Permutations {
    /// Reads the pragmas of a program's own file.
    pub fn parse(file: &str, text: &str, model: &Model, max_variants: usize) -> Result<Self, Diagnostic> {
        let mut permutations = Self::default();
        if !text.contains("permutation") && !text.contains("exclude") {
            return Ok(permutations);
        }
        let code = blank_comments(text);
        let pragmas: Vec<_> =
            (1..).zip(code.lines()).filter_map(|(line, text)| Some((line, own_pragma(text)?))).collect();
        let at = |line: usize| {
            move |message: String| Diagnostic::error(message).at(Location::line(file, text, line))
        };
        let mut count: u128 = 1;
        for (line, (_, rest)) in pragmas.iter().filter(|(_, (word, _))| *word == "permutation") {
            let (axis, len) = Axis::parse(rest, model, max_variants).map_err(at(*line))?;
            if permutations.axes.iter().any(|other| other.name == axis.name) {
                return Err(at(*line)(format!("the permutation `{}` is declared twice", axis.name)));
            }
            count = count.saturating_mul(len);
            permutations.axes.push(axis);
        }
        if count > max_variants as u128 {
            let message = format!("this program has {count} variants, over the limit of {max_variants}");
            return Err(at(pragmas[0].0)(message)
                .note("use fewer values or specialisation constants, or raise `max_variants`"));
        }
        for (line, (_, rest)) in pragmas.iter().filter(|(_, (word, _))| *word == "exclude") {
            permutations.exclusions.push(permutations.parse_exclusion(rest).map_err(at(*line))?);
        }
        let is_gone = |variant| Target::ALL.iter().all(|target| permutations.is_excluded(variant, *target));
        if let Some((line, _)) = pragmas.last().filter(|_| (0..permutations.count()).all(is_gone)) {
            return Err(at(*line)("every variant of this program is excluded".into()));
        }
        Ok(permutations)
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    pub fn dimensions(&self) -> Vec<Dimension> {
        let labels = |axis: &Axis| axis.values.iter().map(|(label, _)| label.clone()).collect();
        self.axes.iter().map(|axis| Dimension { name: axis.name.clone(), values: labels(axis) }).collect()
    }

    pub fn is_excluded(&self, variant: usize, target: Target) -> bool {
        self.exclusions.iter().any(|exclusion| {
            (exclusion.targets.is_empty() || exclusion.targets.contains(&target))
                && exclusion
                    .conditions
                    .iter()
                    .all(|&(axis, value, equal)| (self.choice(variant, axis) == value) == equal)
        })
    }

    /// The entry points that some axis is limited to.
    pub fn named_entries(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for axis in &self.axes {
            axis.entries.iter().for_each(|name| sorted::insert_once(&mut names, name.as_str()));
        }
        names
    }

    /// The variant that `entry` is compiled as: the axes that don't apply to it take their first value.
    pub fn project(&self, mut variant: usize, entry: Option<&str>) -> usize {
        let (mut projected, mut stride) = (0, 1);
        for axis in &self.axes {
            if axis.entries.is_empty() || axis.entries.iter().any(|name| Some(name.as_str()) == entry) {
                projected += variant % axis.values.len() * stride;
            }
            variant /= axis.values.len();
            stride *= axis.values.len();
        }
        projected
    }

    /// The `NAME=value` macros of a variant.
    pub fn defines(&self, variant: usize) -> Vec<String> {
        let mut defines = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            defines.push(format!("{}={}", axis.name, axis.values[self.choice(variant, index)].1));
            if matches!(axis.kind, AxisKind::Names | AxisKind::Enum(..)) {
                defines.extend(
                    axis.values.iter().map(|(label, number)| format!("{}_{label}={number}", axis.name)),
                );
            }
        }
        defines
    }

    fn choice(&self, variant: usize, axis: usize) -> usize {
        let stride: usize = self.axes[..axis].iter().map(|axis| axis.values.len()).product();
        variant / stride % self.axes[axis].values.len()
    }

    fn parse_exclusion(&self, text: &str) -> Result<Exclusion, String> {
        let (conditions, targets) = split_at_word(text, "on");
        let spaced = conditions.replace("!=", " ! ").replace("==", " = ").replace('=', " = ");
        let words = list(&spaced);
        let conditions = words.chunks(3).map(|condition| {
            let [name, operator @ ("=" | "!"), value] = condition else { return Err(None) };
            let axis = self.axes.iter().position(|axis| axis.name == *name);
            let axis = axis.ok_or_else(|| format!("`{name}` is not a permutation of this program"))?;
            let values = &self.axes[axis].values;
            let found =
                values.iter().position(|(label, number)| label == value || value.parse() == Ok(*number));
            Ok((
                axis,
                found.ok_or_else(|| format!("`{value}` is not a value of `{name}`"))?,
                *operator == "=",
            ))
        });
        let usage = || "write `#pragma exclude NAME=value OTHER!=value`, and optionally `on dxil`".to_owned();
        let conditions =
            conditions.collect::<Result<Vec<_>, _>>().map_err(|error| error.unwrap_or_else(usage))?;
        let targets = list(targets).into_iter().map(str::parse).collect::<Result<Vec<_>, _>>()?;
        if conditions.is_empty() && targets.is_empty() {
            Err(usage())
        } else {
            Ok(Exclusion { conditions, targets })
        }
    }
}

impl Axis {
    /// Also gives the number of values, since no more than the limit are stored.
    fn parse(text: &str, model: &Model, max_variants: usize) -> Result<(Self, u128), String> {
        let (name, rest) =
            text.split_once(char::is_whitespace).filter(|(name, _)| is_name(name)).ok_or(AXIS_FORMS)?;
        let (form, entries) = split_at_word(rest, "for");
        let integer = |text: &str| {
            text.trim()
                .parse::<i64>()
                .map_err(|_| format!("`{}` is not a decimal integer: {AXIS_FORMS}", text.trim()))
        };
        let numbered = |number: i64| (number.to_string(), number);
        let mut range_len = None;
        let (kind, values): (_, Vec<_>) = if form == "bool" {
            (AxisKind::Bool, vec![("false".into(), 0), ("true".into(), 1)])
        } else if let ["enum", type_name] = list(form)[..] {
            let missing =
                || format!("`{type_name}` is not a shared enum: declare it in Rust with `#[shader_enum]`");
            let shared = model.enums.get(type_name).ok_or_else(missing)?;
            (
                AxisKind::Enum(type_name.into(), shared.fingerprint),
                shared.variants.iter().map(|one| (one.name.clone(), one.value.into())).collect(),
            )
        } else if let Some(items) = form.strip_prefix('[').and_then(|form| form.strip_suffix(']')).map(list) {
            if items.iter().all(|item| is_name(item)) {
                (AxisKind::Names, items.into_iter().map(String::from).zip(0..).collect())
            } else {
                (
                    AxisKind::Integer,
                    items.into_iter().map(|item| integer(item).map(numbered)).collect::<Result<_, _>>()?,
                )
            }
        } else {
            let (start, end) = form.split_once("..").ok_or(AXIS_FORMS)?;
            let last = end.strip_prefix('=');
            let range = integer(start)?..integer(last.unwrap_or(end))?.saturating_add(last.is_some().into());
            range_len = Some(range.end.abs_diff(range.start).into());
            (AxisKind::Integer, range.take(max_variants).map(numbered).collect())
        };
        let distinct: std::collections::HashSet<_> = values.iter().map(|(label, _)| label).collect();
        if values.is_empty() || distinct.len() < values.len() {
            return Err(format!("`{name}` needs at least one value, and each only once"));
        }
        let all_within =
            |least: i64, most: i64| values.iter().all(|(_, number)| (least..=most).contains(number));
        if !all_within(0, u32::MAX.into()) && !all_within(i32::MIN.into(), i32::MAX.into()) {
            return Err(format!("the values of `{name}` must all fit a `u32`, or all an `i32`"));
        }
        let len = range_len.unwrap_or(values.len() as u128);
        Ok((
            Self {
                name: name.into(),
                kind,
                values,
                entries: list(entries).into_iter().map(String::from).collect(),
            },
            len,
        ))
    }
}

/// Splits one of our pragmas into its word and the rest.
pub(crate) fn own_pragma(line: &str) -> Option<(&str, &str)> {
    let pragma = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("pragma")?.trim();
    let (word, rest) = pragma.split_once(char::is_whitespace).unwrap_or((pragma, ""));
    matches!(word, "permutation" | "exclude").then_some((word, rest.trim_start()))
}

fn split_at_word<'a>(text: &'a str, word: &str) -> (&'a str, &'a str) {
    let is_break = |neighbour: Option<char>| neighbour.is_none_or(char::is_whitespace);
    let mut found = text.rmatch_indices(word).map(|(at, _)| (&text[..at], &text[at + word.len()..]));
    let found = found.find(|(before, after)| {
        is_break(before.chars().next_back())
            && after.starts_with(char::is_whitespace)
            && !before.trim_end().ends_with('=')
    });
    found.map_or((text.trim(), ""), |(before, after)| (before.trim(), after))
}

fn list(text: &str) -> Vec<&str> {
    text.split(|character: char| character == ',' || character.is_whitespace())
        .filter(|item| !item.is_empty())
        .collect()
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric())
}
