//! Preprocessed text without its blank lines, indentation and file names.
//!
//! This is what gets compiled and what keys the cache, so comments, line numbers and folders cannot affect an
//! output, and two jobs share one only if DXC would have been given the same input.

use super::lexer::blank_comments;
use crate::arguments::Arguments;
use crate::permutation::own_pragma;

pub(crate) struct Preprocessed {
    pub text: String,
    files: Vec<String>,
    lines: Vec<Line>,
    /// The file and line of each `#pragma permutation` or `#pragma exclude`.
    pub own_pragmas: Vec<(String, usize)>,
}

struct Line {
    offset: usize,
    file: usize,
    number: usize,
}

impl Preprocessed {
    pub fn new(output: &str) -> Self {
        let text = String::with_capacity(output.len());
        let mut this = Self { text, files: vec![String::new()], lines: Vec::new(), own_pragmas: Vec::new() };
        let bytes = output.as_bytes();
        let (len, mut start, mut number) = (bytes.len(), 0, 0);
        while start < len {
            while start < len && matches!(bytes[start], b' ' | b'\t') {
                start += 1;
            }
            let mut end = start;
            while end < len && bytes[end] != b'\n' {
                end += 1;
            }
            let line = output[start..end].trim_ascii_end();
            let is_directive = !line.is_empty() && bytes[start] == b'#';
            start = end + 1;
            number += 1;
            if is_directive && let Some((next, file)) = line_directive(line) {
                number = next.saturating_sub(1);
                this.files.push(file);
            } else if is_directive && own_pragma(line).is_some() {
                this.own_pragmas.push((this.files[this.files.len() - 1].clone(), number));
            } else if !line.is_empty() {
                this.lines.push(Line { offset: this.text.len(), file: this.files.len() - 1, number });
                this.text.push_str(line);
                this.text.push('\n');
            }
        }
        this
    }

    /// The same for a file that gives the preprocessor nothing to do but drop line comments, which saves a run of DXC.
    pub fn of_plain(file: &str, source: &str, arguments: &Arguments) -> Option<Self> {
        let is_plain = ["#", "\\", "/*", "__", "??", "_Pragma"].iter().all(|mark| !source.contains(mark))
            && source.matches('\r').count() == source.matches("\r\n").count()
            && !arguments.may_define_part_of(source);
        is_plain.then(|| Self { files: vec![file.into()], ..Self::new(&blank_comments(source)) })
    }

    /// The offset of a line and a byte column, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        Some(self.lines.get(line.checked_sub(1)?)?.offset + column.saturating_sub(1))
    }

    /// The file and line that `offset` came from, and its own line split at that offset.
    pub fn origin(&self, offset: usize) -> Option<(&str, usize, (&str, &str))> {
        let line = &self.lines[self.lines.partition_point(|line| line.offset <= offset).checked_sub(1)?];
        let text = self.text[line.offset..].lines().next()?;
        Some((
            &self.files[line.file],
            line.number,
            text.split_at_checked(offset - line.offset).unwrap_or((text, "")),
        ))
    }
}

fn line_directive(line: &str) -> Option<(usize, String)> {
    let (number, quoted) = line.strip_prefix("#line ")?.split_once(' ')?;
    let mut escaped = quoted.strip_prefix('"')?.strip_suffix('"')?;
    let mut file = Vec::new();
    // Clang writes a byte outside ASCII as three octal digits.
    while let Some((plain, rest)) = escaped.split_once('\\') {
        let octal = rest.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        file.extend(plain.bytes().chain(octal.or(rest.bytes().next())));
        escaped = rest.get(if octal.is_some() { 3 } else { 1 }..)?;
    }
    Some((number.parse().ok()?, String::from_utf8_lossy(&file).into_owned() + escaped))
}
