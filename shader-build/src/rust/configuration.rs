//! Evaluates `cfg`.

use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use shader_compile::{CrateTypes, Diagnostic, files};
use shader_layout::syntax::{condition_of, first_condition, resolve_attributes, resolve_condition};
use shader_wire::wire;
use syn::{Attribute, DeriveInput, Lit};
use toml::de::{DeTable, DeValue};

/// What one crate is compiled with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Configuration {
    pub package: String,
    /// What the crate being built calls this one, if it is a dependency.
    pub library: Option<String>,
    pub options: Vec<(String, Option<String>)>,
}
wire!(struct Configuration { package, library, options });

impl Configuration {
    /// The configuration of a dependency of the crate at `root`. Cargo doesn't tell a build script which of its
    /// features are on, so they come from the settings and its manifest.
    pub fn of_dependency(&self, root: &Path, dependency: &CrateTypes) -> Result<Self, Diagnostic> {
        let (mut our_text, mut their_text) = (String::new(), String::new());
        let (ours, theirs) =
            (manifest(root, &mut our_text)?, manifest(&root.join(&dependency.path), &mut their_text)?);
        let text = |table: &DeValue, section: &str, key: &str| {
            Some(child(child(table, section)?, key)?.as_str()?.to_owned())
        };
        let package = text(&theirs, "package", "name")
            .ok_or_else(|| Diagnostic::error(format!("{} is not a package", dependency.path.display())))?;
        let listed = child(&ours, "dependencies").and_then(|list| {
            let mut entries = list.as_table()?.iter().map(|(key, entry)| (&**key.get_ref(), entry.get_ref()));
            entries.find(|(key, entry)| {
                child(entry, "package").and_then(DeValue::as_str).unwrap_or(key) == package
            })
        });
        let renamed = listed.map(|(key, _)| key.to_owned()).filter(|key| *key != package);
        let library = renamed
            .or_else(|| text(&theirs, "lib", "name"))
            .unwrap_or_else(|| package.clone())
            .replace('-', "_");

        let mut pending =
            dependency.features.clone().unwrap_or_else(|| self.requested_features(&ours, listed));
        let mut options = self.options.clone();
        options.retain(|(name, _)| name != "feature");
        while let Some(feature) = pending.pop() {
            let option = ("feature".to_owned(), Some(feature.clone()));
            if !options.contains(&option) {
                options.push(option);
                pending.append(&mut strings(child(&theirs, "features"), &feature));
            }
        }
        Ok(Self { package, library: Some(library), options })
    }

    /// Applies `cfg` and `cfg_attr` in `attributes`, and says whether what they are on exists.
    pub fn apply(&self, attributes: &mut Vec<Attribute>) -> bool {
        while let Some(condition) = attributes.iter().find_map(condition_of) {
            if !resolve_attributes(attributes, &condition, self.holds(condition.clone())) {
                return false;
            }
        }
        true
    }

    /// Removes the fields and variants that are configured out.
    pub fn apply_to_members(&self, item: &mut DeriveInput) {
        while let Some(condition) = first_condition(item) {
            resolve_condition(item, &condition, self.holds(condition.clone()));
        }
    }

    /// The features that `manifest` asks of the dependency `listed` in it.
    fn requested_features(&self, manifest: &DeValue, listed: Option<(&str, &DeValue)>) -> Vec<String> {
        let Some((key, entry)) = listed else { return vec!["default".into()] };
        let mut features = strings(Some(entry), "features");
        if child(entry, "default-features").and_then(DeValue::as_bool).unwrap_or(true) {
            features.push("default".into());
        }
        // Our own enabled features can turn on theirs.
        for option in &self.options {
            let ("feature", Some(own)) = (option.0.as_str(), &option.1) else { continue };
            for item in strings(child(manifest, "features"), own) {
                if let Some((target, feature)) = item.split_once('/')
                    && target.trim_end_matches('?') == key
                {
                    features.push(feature.into());
                }
            }
        }
        features
    }

    fn holds(&self, predicate: TokenStream) -> bool {
        self.holds_tokens(&predicate.into_iter().collect::<Vec<_>>())
    }

    fn holds_tokens(&self, predicate: &[TokenTree]) -> bool {
        match predicate {
            [TokenTree::Ident(name)] => name == "true" || self.options.contains(&(name.to_string(), None)),
            [TokenTree::Ident(name), TokenTree::Punct(_), TokenTree::Literal(value)] => {
                matches!(Lit::new(value.clone()), Lit::Str(value) if self.options.contains(&(name.to_string(), Some(value.value()))))
            }
            [TokenTree::Ident(operator), TokenTree::Group(group)] => {
                let tokens: Vec<_> = group.stream().into_iter().collect();
                let operands =
                    tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
                let mut outcomes =
                    operands.filter(|operand| !operand.is_empty()).map(|operand| self.holds_tokens(operand));
                if operator == "all" {
                    outcomes.all(|holds| holds)
                } else {
                    outcomes.any(|holds| holds) != (operator == "not")
                }
            }
            _ => false,
        }
    }
}

/// Parses the manifest in `folder`, whose strings are borrowed from `text`.
fn manifest<'a>(folder: &Path, text: &'a mut String) -> Result<DeValue<'a>, Diagnostic> {
    let path = folder.join("Cargo.toml");
    *text = files::decode(&files::read(&path)?);
    DeTable::parse(text)
        .map(|table| DeValue::Table(table.into_inner()))
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

fn child<'a, 'text>(table: &'a DeValue<'text>, key: &str) -> Option<&'a DeValue<'text>> {
    Some(table.get(key)?.get_ref())
}

/// The strings in the list `key` of `table`.
fn strings(table: Option<&DeValue>, key: &str) -> Vec<String> {
    let items = table.and_then(|table| child(table, key)?.as_array());
    items.map_or(Vec::new(), |items| {
        items.iter().filter_map(|item| Some(item.get_ref().as_str()?.to_owned())).collect()
    })
}
