//! Evaluates `cfg`.

use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use serde::Serialize;
use shader_compile::{CrateTypes, Diagnostic, files};
use shader_layout::syntax::{condition_of, first_condition, resolve_attributes, resolve_condition};
use syn::{Attribute, DeriveInput, Lit};

/// What one crate is compiled with.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Configuration {
    pub package: String,
    /// What the crate being built calls this one, if it is a dependency.
    pub library: Option<String>,
    pub options: Vec<(String, Option<String>)>,
}

impl Configuration {
    /// The configuration of a dependency of the crate at `root`. Cargo doesn't tell a build script which of its
    /// features are on, so they come from the settings and its manifest.
    pub fn of_dependency(&self, root: &Path, dependency: &CrateTypes) -> Result<Self, Diagnostic> {
        let (ours, theirs) = (manifest(root)?, manifest(&root.join(&dependency.path))?);
        let text = |table: &toml::Table, section: &str, key: &str| {
            Some(table.get(section)?.get(key)?.as_str()?.to_owned())
        };
        let package = text(&theirs, "package", "name")
            .ok_or_else(|| Diagnostic::error(format!("{} is not a package", dependency.path.display())))?;
        let listed = ours.get("dependencies").and_then(|list| {
            let is_theirs = |(key, entry): &(&String, &toml::Value)| {
                entry.get("package").and_then(|name| name.as_str()).unwrap_or(key) == package
            };
            list.as_table()?.iter().find(is_theirs)
        });
        let renamed = listed.map(|(key, _)| key.clone()).filter(|key| *key != package);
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
                pending.append(&mut strings(theirs.get("features"), &feature));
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
    fn requested_features(
        &self,
        manifest: &toml::Table,
        listed: Option<(&String, &toml::Value)>,
    ) -> Vec<String> {
        let Some((key, entry)) = listed else { return vec!["default".into()] };
        let mut features = strings(Some(entry), "features");
        if entry.get("default-features").and_then(toml::Value::as_bool).unwrap_or(true) {
            features.push("default".into());
        }
        // Our own enabled features can turn on theirs.
        for option in &self.options {
            let ("feature", Some(own)) = (option.0.as_str(), &option.1) else { continue };
            for item in strings(manifest.get("features"), own) {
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

fn manifest(folder: &Path) -> Result<toml::Table, Diagnostic> {
    let path = folder.join("Cargo.toml");
    files::decode(&files::read(&path)?)
        .parse()
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

/// The strings in the list `key` of `table`.
fn strings(table: Option<&toml::Value>, key: &str) -> Vec<String> {
    let items = table.and_then(|table| table.get(key)?.as_array());
    items
        .map_or(Vec::new(), |items| items.iter().filter_map(|item| Some(item.as_str()?.to_owned())).collect())
}
