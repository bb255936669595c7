//! What a `use` item brings into scope.

use proc_macro2::{TokenStream, TokenTree};

/// One leaf of a `use` tree.
pub(super) struct Import {
    /// The name that it binds, or `*`.
    pub name: String,
    /// The path of what it names, or for `*`, of the module.
    pub path: Vec<String>,
}

pub(super) fn parse(text: &str) -> Vec<Import> {
    let tokens = text.parse::<TokenStream>().unwrap_or_default().into_iter();
    let tree = tokens.skip_while(|token| !matches!(token, TokenTree::Ident(word) if word == "use")).skip(1);
    let mut imports = Vec::new();
    add_trees(&tree.collect::<Vec<_>>(), &[], &mut imports);
    imports
}

fn add_trees(tokens: &[TokenTree], prefix: &[String], imports: &mut Vec<Import>) {
    for tree in
        tokens.split(|token| matches!(token, TokenTree::Punct(mark) if matches!(mark.as_char(), ',' | ';')))
    {
        let (mut path, mut name, mut is_renaming) = (prefix.to_vec(), None, false);
        for token in tree {
            match token {
                TokenTree::Ident(word) if word == "as" => is_renaming = true,
                TokenTree::Ident(word) => {
                    let word = word.to_string().trim_start_matches("r#").to_owned();
                    path.extend((!is_renaming && (word != "self" || path.is_empty())).then(|| word.clone()));
                    name = if is_renaming { Some(word) } else { path.last().cloned() };
                }
                TokenTree::Punct(mark) if mark.as_char() == '*' => name = Some("*".into()),
                TokenTree::Group(group) => {
                    name = None;
                    add_trees(&group.stream().into_iter().collect::<Vec<_>>(), &path, imports);
                }
                _ => {}
            }
        }
        imports.extend(name.map(|name| Import { name, path }));
    }
}
