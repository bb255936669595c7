//! Splits HLSL into words, strings and single marks.
//!
//! Cargo compiles build dependencies unoptimised, so the loops here index bytes instead of using iterators.

/// The tokens of comment-free text, each with its byte offset. Directives are skipped.
pub(crate) struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// Skips past the `}` that closes a `{` just read, and gives what lay between them.
    pub fn skip_block(&mut self) -> &'a str {
        let (bytes, start) = (self.text.as_bytes(), self.position);
        let (len, mut position, mut depth) = (bytes.len(), start, 1);
        while position < len && depth > 0 {
            match bytes[position] {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'"' => position = string_end(bytes, position) - 1,
                _ => {}
            }
            position += 1;
        }
        self.position = position;
        &self.text[start..position]
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.text.as_bytes();
        let (len, mut start) = (bytes.len(), self.position);
        while start < len && (bytes[start] <= b' ' || bytes[start] == b'#') {
            start = if bytes[start] == b'#' { line_end(bytes, start) } else { start + 1 };
        }
        if start >= len {
            return None;
        }
        let mut end = start;
        while end < len && is_word_byte(bytes[end]) {
            end += 1;
        }
        self.position = if bytes[start] == b'"' { string_end(bytes, start) } else { end.max(start + 1) };
        Some((start, &self.text[start..self.position]))
    }
}

#[inline(always)]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

/// The same text with its comments turned into spaces, so that lines and offsets stay as they were.
pub(crate) fn blank_comments(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let source = text.as_bytes();
    let (len, mut position) = (source.len(), 0);
    while position + 1 < len {
        let end = match source[position] {
            b'/' if source[position + 1] == b'/' => line_end(source, position),
            b'/' if source[position + 1] == b'*' => {
                text[position + 2..].find("*/").map_or(len, |at| position + at + 4)
            }
            b'"' => {
                position = string_end(source, position);
                continue;
            }
            _ => {
                position += 1;
                continue;
            }
        };
        bytes[position..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        position = end;
    }
    String::from_utf8(bytes).expect("only whole characters were replaced")
}

fn line_end(bytes: &[u8], mut position: usize) -> usize {
    while position < bytes.len() && bytes[position] != b'\n' {
        position += 1;
    }
    position
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut position = start + 1;
    while position < bytes.len() && bytes[position] != b'"' && bytes[position] != b'\n' {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(position + 1)
}
