//! Finds where the items of a Rust file start and end, so that syn parses only the few that matter.
//!
//! Cargo compiles build dependencies unoptimised, where syn takes over half a second a megabyte. For the same
//! reason the loops here index bytes instead of using iterators.

use shader_layout::MAX_NESTING;
use shader_wire::wire;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    /// `mod name;`
    FileModule,
    /// `mod name { .. }`
    InlineModule,
    /// `impl Name { .. }`, which may hold constants.
    Impl,
    /// `#![cfg(..)]`, on its parent or its file.
    InnerCondition,
    /// A struct or enum that may be shared.
    SharedType,
    SharedConstant,
    /// Any other struct or enum.
    OtherType,
    Constant,
    Alias,
    Use,
    /// The file isn't valid Rust from here on.
    Malformed,
}
wire!(
    enum ItemKind {
        FileModule,
        InlineModule,
        Impl,
        InnerCondition,
        SharedType,
        SharedConstant,
        OtherType,
        Constant,
        Alias,
        Use,
        Malformed,
    }
);

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub name: String,
    pub is_public: bool,
    /// The index of the inline module or `impl` around it.
    pub parent: Option<usize>,
    /// Its `cfg`, `cfg_attr` and `path` attributes.
    pub conditions: String,
    /// Its source, for the kinds that may be parsed.
    pub text: String,
    /// The deepest nesting of brackets in it.
    pub depth: usize,
    /// Where `text` starts: a line from 1 and a character from 0.
    pub start: (usize, usize),
    pub name_line: usize,
}
wire!(struct Item { kind, name, is_public, parent, conditions, text, depth, start, name_line });

impl Item {
    /// The names and numbers in its text.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .filter(|word| !word.is_empty())
    }
}

impl ItemKind {
    pub fn is_shared(self) -> bool {
        matches!(self, Self::SharedType | Self::SharedConstant)
    }
}

pub(crate) fn skim(text: &str) -> Vec<Item> {
    let mut skimmer =
        Skimmer { text, bytes: text.as_bytes(), at: 0, counted: (0, 1), deepest: 0, items: Vec::new() };
    if text.starts_with("#!") && !text.starts_with("#![") {
        skimmer.at = text.find('\n').unwrap_or(text.len());
    }
    if skimmer.items_until(None, 0).is_none() {
        let at = (skimmer.at..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
        skimmer.push(ItemKind::Malformed, (at, at), None, String::new());
    }
    skimmer.items
}

struct Skimmer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    /// An offset, and its line.
    counted: (usize, usize),
    deepest: usize,
    items: Vec<Item>,
}

/// Each method gives `None` if the text is malformed.
impl<'a> Skimmer<'a> {
    /// Reads items up to the brace that closes `parent`, or to the end of the file.
    fn items_until(&mut self, parent: Option<usize>, depth: usize) -> Option<()> {
        loop {
            self.skip_space(false)?;
            match self.bytes.get(self.at) {
                None => return parent.is_none().then_some(()),
                Some(b'}') => return parent.map(|_| self.at += 1),
                Some(_) => self.item(parent, depth)?,
            }
        }
    }

    fn item(&mut self, parent: Option<usize>, depth: usize) -> Option<()> {
        let start = self.at;
        let (mut conditions, mut is_shared) = (String::new(), false);
        self.deepest = 0;
        while self.skip_space(true).is_some() && self.peek() == b'#' {
            let (attribute_start, is_inner) = (self.at, self.bytes.get(self.at + 1) == Some(&b'!'));
            self.at += 1 + usize::from(is_inner);
            self.skip_space(true)?;
            (self.peek() == b'[').then(|| self.skip_group())??;
            let attribute = &self.text[attribute_start..self.at];
            let content = attribute.trim_start_matches(['#', '!', '[', ' ']);
            if content.starts_with("cfg") || content.starts_with("path") {
                conditions.extend(["#[", content]);
            }
            if is_inner {
                if !conditions.is_empty() {
                    self.push(ItemKind::InnerCondition, (start, start), parent, conditions);
                }
                return Some(());
            }
            is_shared |= is_shared_attribute(content);
        }
        let mut keyword = self.word();
        let is_public = keyword == "pub";
        while matches!(keyword, "pub" | "unsafe" | "default") {
            self.skip_space(true)?;
            if self.peek() == b'(' {
                self.skip_group()?;
            }
            keyword = self.word();
        }
        self.skip_space(true)?;
        let name_start = self.at;
        let name = if keyword == "use" || keyword == "impl" { "" } else { self.word() };
        let kind = match keyword {
            "mod" | "impl" if depth < MAX_NESTING => {
                return self.scope(keyword, (start, name_start), parent, conditions, depth);
            }
            "struct" | "enum" if is_shared => ItemKind::SharedType,
            "struct" | "enum" | "union" => ItemKind::OtherType,
            "const" if matches!(name, "fn" | "unsafe" | "async" | "extern") => return self.skip_item(false),
            "const" if is_shared => ItemKind::SharedConstant,
            "const" => ItemKind::Constant,
            "type" => ItemKind::Alias,
            "use" => ItemKind::Use,
            "" if self.at == self.bytes.len() => return Some(()),
            _ => return self.skip_item(keyword == "static"),
        };
        self.skip_item(!matches!(kind, ItemKind::SharedType | ItemKind::OtherType))?;
        let index = self.push(kind, (start, name_start), parent, conditions);
        (self.items[index].name, self.items[index].is_public) = (name.into(), is_public);
        if kind != ItemKind::OtherType {
            self.items[index].text = self.text[start..self.at].into();
        }
        Some(())
    }

    fn scope(
        &mut self,
        keyword: &str,
        starts: (usize, usize),
        parent: Option<usize>,
        conditions: String,
        depth: usize,
    ) -> Option<()> {
        while !matches!(self.peek(), b'{' | b';') {
            self.skip_token()?;
        }
        let header = &self.text[starts.1..self.at];
        let name = header
            .trim()
            .trim_start_matches("r#")
            .split(|character: char| !character.is_alphanumeric() && character != '_');
        let name = if keyword == "mod" { name.into_iter().next() } else { name.into_iter().next_back() };
        let kind = match (keyword, self.peek()) {
            ("mod", b';') => ItemKind::FileModule,
            ("mod", _) => ItemKind::InlineModule,
            _ => ItemKind::Impl,
        };
        let index = self.push(kind, starts, parent, conditions);
        self.items[index].name = name.unwrap_or_default().into();
        self.at += 1;
        if self.bytes[self.at - 1] == b'{' {
            self.items_until(Some(index), depth + 1)?;
        }
        if kind == ItemKind::Impl && self.items.len() == index + 1 {
            self.items.pop();
        }
        Some(())
    }

    fn push(
        &mut self,
        kind: ItemKind,
        (start, name_start): (usize, usize),
        parent: Option<usize>,
        conditions: String,
    ) -> usize {
        let column = self.text[self.text[..start].rfind('\n').map_or(0, |at| at + 1)..start].chars().count();
        let (start, name_line) = ((self.line_of(start), column), self.line_of(name_start));
        self.items.push(Item {
            kind,
            name: String::new(),
            is_public: false,
            parent,
            conditions,
            text: String::new(),
            depth: self.deepest,
            start,
            name_line,
        });
        self.items.len() - 1
    }

    fn line_of(&mut self, offset: usize) -> usize {
        let (bytes, (mut at, mut line)) = (self.bytes, self.counted);
        while at < offset {
            line += (bytes[at] == b'\n') as usize;
            at += 1;
        }
        self.counted = (at, line);
        line
    }

    /// Skips to the end of an item: past a `;`, or unless `needs_semicolon`, past a block.
    fn skip_item(&mut self, needs_semicolon: bool) -> Option<()> {
        loop {
            self.skip_space(true)?;
            let (first, start) = (self.peek(), self.at);
            self.skip_token()?;
            // A missing `;` would otherwise swallow the next declaration, and hide the real error.
            let is_next_item = match &self.bytes[start..self.at] {
                b"pub" | b"struct" | b"enum" | b"mod" | b"type" => needs_semicolon,
                b"const" => {
                    needs_semicolon
                        && self.text[self.at..].trim_start().starts_with(char::is_uppercase)
                        && !self.text[..start].trim_end().ends_with(['*', '<', ','])
                }
                b"#" => is_shared_attribute(self.text[self.at..].lines().next().unwrap_or_default()),
                _ => false,
            };
            if is_next_item {
                return None;
            }
            if first == b';' || first == b'{' && !needs_semicolon {
                return Some(());
            }
        }
    }

    fn skip_token(&mut self) -> Option<()> {
        match *self.bytes.get(self.at)? {
            b'(' | b'[' | b'{' => self.skip_group(),
            b')' | b']' | b'}' => None,
            b'"' | b'\'' | b'/' => self.skip_text(),
            _ => {
                let start = self.at;
                self.skip_word();
                self.at = self.at.max(start + 1);
                Some(())
            }
        }
    }

    /// Skips from an opening bracket past its partner.
    fn skip_group(&mut self) -> Option<()> {
        let (bytes, len, mut open) = (self.bytes, self.bytes.len(), Vec::new());
        let mut at = self.at;
        while at < len {
            match bytes[at] {
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                close @ (b')' | b']' | b'}') => {
                    self.at = at + 1;
                    self.deepest = self.deepest.max(open.len());
                    if open.pop() != Some(close) {
                        return None;
                    } else if open.is_empty() {
                        return Some(());
                    }
                }
                b'"' | b'\'' | b'/' => {
                    self.at = at;
                    self.skip_text()?;
                    at = self.at - 1;
                }
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// Skips a string, a character or a comment, or else one byte.
    fn skip_text(&mut self) -> Option<()> {
        let (bytes, len, start) = (self.bytes, self.bytes.len(), self.at);
        let mut at = start + 1;
        match &bytes[start..] {
            [b'/', b'/', ..] => {
                while at < len && bytes[at] != b'\n' {
                    at += 1;
                }
            }
            [b'/', b'*', ..] => {
                let mut depth = 1;
                at += 1;
                while depth > 0 {
                    let step = match bytes.get(at..at + 2)? {
                        b"/*" => 1,
                        b"*/" => -1,
                        _ => 0,
                    };
                    depth += step;
                    at += if step == 0 { 1 } else { 2 };
                }
            }
            [b'"', ..] => {
                let before = self.text[..start].trim_end_matches('#');
                if before.ends_with('r') {
                    let close = format!("\"{}", &self.text[before.len()..start]);
                    at += self.text[at..].find(&close)? + close.len();
                } else {
                    while at < len && bytes[at] != b'"' {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    at = (at < len).then_some(at + 1)?;
                }
            }
            [b'\'', b'\\', _, rest @ ..] => at += 3 + rest.iter().position(|byte| *byte == b'\'')?,
            // Anything else after a quote is a lifetime.
            [b'\'', ..] => {
                let end = at + self.text[at..].chars().next()?.len_utf8();
                at = if bytes.get(end) == Some(&b'\'') { end + 1 } else { at };
            }
            _ => {}
        }
        self.at = at;
        Some(())
    }

    /// Skips white space and comments. Doc comments belong to the item after them, so they are optional.
    fn skip_space(&mut self, skips_docs: bool) -> Option<()> {
        loop {
            match &self.bytes[self.at..] {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => self.at += 1,
                [b'/', b'/', b'/', next, ..] | [b'/', b'*', b'*', next, ..]
                    if !skips_docs && !matches!(next, b'/' | b'*') =>
                {
                    return Some(());
                }
                [b'/', b'/' | b'*', ..] => self.skip_text()?,
                _ => return Some(()),
            }
        }
    }

    fn word(&mut self) -> &'a str {
        self.skip_space(true);
        if self.bytes[self.at..].starts_with(b"r#") {
            self.at += 2;
        }
        let start = self.at;
        self.skip_word();
        &self.text[start..self.at]
    }

    fn skip_word(&mut self) {
        while self.at < self.bytes.len()
            && matches!(self.bytes[self.at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
        {
            self.at += 1;
        }
    }

    fn peek(&self) -> u8 {
        if self.at < self.bytes.len() { self.bytes[self.at] } else { 0 }
    }
}

fn is_shared_attribute(content: &str) -> bool {
    !content.starts_with("doc")
        && content.contains("hader")
        && ["shader_struct", "shader_enum", "shader_const", "ShaderStruct"]
            .iter()
            .any(|name| content.contains(name))
}

#[cfg(test)]
mod tests {
    use super::{ItemKind::*, *};

    fn check(text: &str, expected: &[(ItemKind, &str)]) {
        assert_eq!(
            skim(text).iter().map(|item| (item.kind, item.name.as_str())).collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn brackets_in_text_are_not_brackets() {
        let text = r###"fn f<'a>(x: &'a u8) { ('}', "}\"", r#"}" "#, b'\'', '\u{7d}', 'é'); /* } /* } */ */ // }
            } #[shader_struct] pub(crate) struct A { x: u8 }"###;
        check(text, &[(SharedType, "A")]);
    }

    #[test]
    fn scopes_are_entered_and_functions_are_not() {
        let text = "mod a { impl B { const N: usize = 1; const fn f() { const M: u8 = 1; } } } mod r#c; impl C { fn g() {} }";
        check(text, &[(InlineModule, "a"), (Impl, "B"), (Constant, "N"), (FileModule, "c")]);
    }

    #[test]
    fn a_lost_semicolon_or_brace_is_malformed() {
        check("const N: usize = 1\n#[shader_struct] struct A { x: u8 }", &[(Malformed, "")]);
        check("fn f() { (} struct A;", &[(Malformed, "")]);
    }

    #[test]
    fn unusual_valid_items_are_not_malformed() {
        let text = "#![allow(x)] static P: *const Foo = 0 as *const Foo; type F = fn() -> u8; extern \"C\" { fn f(); } m! {} m!();";
        check(text, &[(Alias, "F")]);
    }
}
