//! Reads DXC's messages.

use shader_wire::wire;

use super::lexer::is_word_byte;
use crate::{Level, Location};

/// One message, placed in the text that DXC was given.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    /// `None` for a note on the message before.
    pub level: Option<Level>,
    pub text: String,
    /// A file, a line and a byte column, the last two counted from 1.
    pub place: Option<(String, usize, usize)>,
}
wire!(struct Message { level, text, place });

pub(crate) fn parse(output: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    // Every DXIL compile says this, and we sign the container ourselves.
    let lines = output.lines().filter(|line| !line.trim().is_empty() && !line.contains("signing library"));
    let mut lines = lines.peekable();
    while let Some(line) = lines.next() {
        let is_caret =
            |line: &&str| line.contains('^') && line.trim().bytes().all(|byte| b"^~ ".contains(&byte));
        if lines.next_if(is_caret).is_some() || line.starts_with("In file included from") {
            continue;
        }
        match (parse_line(line), messages.last()) {
            (Some(message), _) => messages.push(message),
            // What follows a placed message is its excerpt or a suggested edit.
            (None, Some(Message { place: Some(_), .. })) => {}
            (None, last) => {
                let level = last.is_none().then_some(Level::Error);
                messages.push(Message { level, text: line.trim().into(), place: None });
            }
        }
    }
    messages
}

/// Points at the token that starts `after` in the user's line, which preprocessing may have respaced.
pub(crate) fn locate_token(mut line: Location, (before, after): (&str, &str)) -> Location {
    let word_len = after.bytes().take_while(|byte| is_word_byte(*byte)).count();
    let token = &after[..word_len.max(after.chars().next().map_or(0, char::len_utf8))];
    if !token.is_empty()
        && let Some((at, _)) = line.excerpt.match_indices(token).nth(before.matches(token).count())
    {
        (line.column, line.width) = (line.excerpt[..at].chars().count(), token.chars().count());
    }
    line
}

fn parse_line(line: &str) -> Option<Message> {
    let labels = [
        ("fatal error: ", Some(Level::Error)),
        ("error: ", Some(Level::Error)),
        ("warning: ", Some(Level::Warning)),
        ("note: ", None),
    ];
    let found = labels.iter().filter_map(|(label, level)| Some((line.find(label)?, label.len(), *level)));
    let (at, label_len, level) = found.min_by_key(|(at, ..)| *at)?;
    let text = line[at + label_len..].trim().to_owned();
    if at == 0 {
        return Some(Message { level, text, place: None });
    }
    let mut parts = line[..at].strip_suffix(": ")?.rsplitn(3, ':');
    let mut number = || parts.next()?.parse().ok();
    let numbers = number().zip(number());
    let place = numbers.zip(parts.next()).map(|((column, line), file)| (file.to_owned(), line, column));
    Some(Message { level, text, place })
}
