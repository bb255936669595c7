//! The top-level declarations of preprocessed HLSL.

use super::lexer::{Lexer, is_word_byte};

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub functions: Vec<Function<'a>>,
    /// The type of the root constants, even if no entry point reads them.
    pub root_type: Option<&'a str>,
    /// The names given to `struct` and `typedef`.
    type_names: Vec<&'a str>,
}

pub(crate) struct Function<'a> {
    pub name: &'a str,
    /// Where its name is.
    pub offset: usize,
    /// The tokens before its name: attributes and the return type.
    prefix: Vec<&'a str>,
    /// Whether its parameters or result have a semantic.
    pub has_semantic: bool,
    pub body: &'a str,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut outline = Self::default();
        let mut lexer = Lexer::new(text);
        let mut declaration = Vec::new();
        while let Some((offset, token)) = lexer.next() {
            match token.as_bytes()[0] {
                // The contents of a namespace are read as if they were at the top.
                b'{' if declaration.first().is_some_and(|(_, first)| *first == "namespace") => {
                    declaration.clear()
                }
                b'}' => declaration.clear(),
                b'{' => {
                    let body = lexer.skip_block();
                    match declaration[..] {
                        [(_, "typedef"), ..] => continue,
                        [(_, "struct"), (_, name), ..] => outline.type_names.push(name),
                        _ => outline.functions.extend(Function::new(&declaration, body)),
                    }
                    declaration.clear();
                }
                b';' => {
                    outline.note_variable(&declaration);
                    declaration.clear();
                }
                _ => declaration.push((offset, token)),
            }
        }
        outline
    }

    /// The user-defined types that `Load<T>` or `Store<T>` is given, as they are spelled there.
    pub fn raw_types(&self, text: &str) -> Vec<String> {
        let mut found = Vec::new();
        for method in ["Load", "Store"].into_iter().filter(|method| text.contains(method)) {
            for (at, _) in text.match_indices(method) {
                let Some(rest) = text[at + method.len()..].trim_start().strip_prefix('<') else { continue };
                let end = rest
                    .bytes()
                    .position(|byte| !is_word_byte(byte) && byte != b':' && byte != b' ')
                    .unwrap_or(0);
                let path = rest[..end].trim();
                if self.type_names.contains(&path.rsplit(':').next().unwrap_or(path)) {
                    found.push(path.to_owned());
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Whether the struct `name` came from a generated header, which proves its own layout.
    pub fn is_generated(&self, name: &str) -> bool {
        self.type_names.iter().any(|other| other.strip_suffix("_SizeCheck") == Some(name))
    }

    fn note_variable(&mut self, declaration: &[(usize, &'a str)]) {
        let tokens = || declaration.iter().map(|(_, token)| *token);
        if let [(_, "typedef"), .., (_, name)] = declaration {
            self.type_names.push(name);
        } else if tokens().any(|token| token == "push_constant" || token == "RootConstants") {
            let after_attributes = tokens().rposition(|token| token == "]").map_or(0, |at| at + 1);
            let mut words = tokens().skip(after_attributes).filter(|token| is_word_byte(token.as_bytes()[0]));
            let type_name = words.find(|word| !matches!(*word, "ConstantBuffer" | "const" | "uniform"));
            self.root_type = type_name.filter(|_| !tokens().any(|token| token == "=")).or(self.root_type);
        }
    }
}

impl<'a> Function<'a> {
    /// The text of the first argument of the attribute `name`, or "" if it has none.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let at = self
            .prefix
            .windows(2)
            .position(|pair| matches!(pair[0], "[" | ",") && pair[1].eq_ignore_ascii_case(name))?;
        Some(self.prefix.get(at + 3).map_or("", |argument| argument.trim_matches('"')))
    }

    pub fn returns_nothing(&self) -> bool {
        self.prefix.contains(&"void")
    }

    fn new(declaration: &[(usize, &'a str)], body: &'a str) -> Option<Self> {
        let mut depth = 0;
        let open = declaration.iter().position(|(_, token)| {
            depth += i32::from(*token == "[") - i32::from(*token == "]");
            depth == 0 && matches!(*token, "(" | "=")
        })?;
        let [prefix @ .., (offset, name)] = &declaration[..open] else { return None };
        if declaration[open].1 == "=" || prefix.last()?.1 == ":" {
            return None;
        }
        let is_colon = |(_, token): &(usize, &str)| *token == ":";
        let has_semantic = declaration[open..]
            .windows(3)
            .any(|run| is_colon(&run[1]) && !is_colon(&run[0]) && !is_colon(&run[2]));
        Some(Self {
            name,
            offset: *offset,
            prefix: prefix.iter().map(|(_, token)| *token).collect(),
            has_semantic,
            body,
        })
    }
}
