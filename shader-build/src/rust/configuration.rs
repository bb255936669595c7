//! Evaluates `cfg`.

use std::collections::BTreeSet;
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
    pub options: BTreeSet<(String, Option<String>)>,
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
        let listed = ours.get("dependencies").and_then(|list| list.as_table()).into_iter().flatten();
        let listed = listed.into_iter().find(|(key, entry)| {
            entry.get("package").and_then(|name| name.as_str()).unwrap_or(key) == package
        });
        let renamed = listed.map(|(key, _)| key.clone()).filter(|key| *key != package);
        let library = renamed
            .or_else(|| text(&theirs, "lib", "name"))
            .unwrap_or_else(|| package.clone())
            .replace('-', "_");

        let strings = |list: Option<&toml::Value>| {
            let items = list.and_then(|list| list.as_array()).into_iter().flatten();
            items.filter_map(|item| item.as_str().map(String::from)).collect::<Vec<_>>()
        };
        let mut pending = dependency.features.clone().unwrap_or_else(|| {
            let entry = listed.map(|(_, entry)| entry);
            let has_defaults =
                entry.and_then(|entry| entry.get("default-features")?.as_bool()).unwrap_or(true);
            // Our own enabled features can turn on theirs.
            let prefixes = listed
                .into_iter()
                .flat_map(|(key, _)| [format!("{key}/"), format!("{key}?/")])
                .collect::<Vec<_>>();
            let own = self
                .options
                .iter()
                .filter(|(name, _)| name == "feature")
                .filter_map(|(_, feature)| feature.as_ref());
            let enabled = own
                .flat_map(|feature| strings(ours.get("features").and_then(|features| features.get(feature))));
            let forwarded = enabled.filter_map(|item| {
                prefixes.iter().find_map(|prefix| item.strip_prefix(prefix).map(String::from))
            });
            forwarded
                .chain(strings(entry.and_then(|entry| entry.get("features"))))
                .chain(has_defaults.then(|| "default".into()))
                .collect()
        });
        let mut options: BTreeSet<_> =
            self.options.iter().filter(|(name, _)| name != "feature").cloned().collect();
        while let Some(feature) = pending.pop() {
            if options.insert(("feature".into(), Some(feature.clone()))) {
                pending.extend(strings(theirs.get("features").and_then(|features| features.get(&feature))));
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
