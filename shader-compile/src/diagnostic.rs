//! Errors and warnings, shown as rustc shows its own.

use shader_wire::wire;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Error,
    Warning,
}
wire!(
    enum Level {
        Error,
        Warning,
    }
);

/// A place in a user's file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 0.
    pub column: usize,
    pub width: usize,
    /// The text of the line.
    pub excerpt: String,
}
wire!(struct Location { file, line, column, width, excerpt });

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub level: Level,
    pub message: String,
    pub location: Option<Box<Location>>,
    pub notes: Vec<String>,
}
wire!(struct Diagnostic { level, message, location, notes });

/// Everything that went wrong in one run.
#[derive(Clone, Default, PartialEq)]
pub struct Diagnostics(pub Vec<Diagnostic>);
wire!(struct Diagnostics { 0 });

impl Location {
    /// Points at `width` characters of line `line` of `text`.
    pub fn new(file: &str, text: &str, line: usize, column: usize, width: usize) -> Self {
        let excerpt = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().to_owned();
        Self { file: file.to_owned(), line, column, width, excerpt }
    }

    /// Points at the whole of a line.
    pub fn line(file: &str, text: &str, line: usize) -> Self {
        let whole = Self::new(file, text, line, 0, 0);
        let column = whole.excerpt.chars().take_while(|character| character.is_whitespace()).count();
        Self { column, width: whole.excerpt.trim().chars().count(), ..whole }
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { level: Level::Error, message: message.into(), location: None, notes: Vec::new() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(message) }
    }

    pub fn at(self, location: impl Into<Option<Location>>) -> Self {
        Self { location: location.into().map(Box::new), ..self }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

impl Diagnostics {
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }

    /// Adds `diagnostic` unless it is already here.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.0.contains(&diagnostic) {
            self.0.push(diagnostic);
        }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column + 1)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Generated code can have very long lines, so only this much is shown on each side of the caret.
        const CONTEXT: usize = 120;
        write!(f, "{}: {}", if self.is_error() { "error" } else { "warning" }, self.message)?;
        let margin = " ".repeat(self.location.as_ref().map_or(1, |location| location.line.to_string().len()));
        if let Some(location) = &self.location {
            let start = location.column.saturating_sub(CONTEXT);
            let shown = |len| {
                location.excerpt.chars().skip(start).take(len).collect::<String>().replace('\t', "    ")
            };
            let indent = " ".repeat(shown(location.column - start).chars().count());
            let carets = "^".repeat(location.width.clamp(1, CONTEXT));
            write!(
                f,
                "\n{margin}--> {location}\n{margin} |\n{} | {}",
                location.line,
                shown(2 * CONTEXT).trim_end()
            )?;
            write!(f, "\n{margin} | {indent}{carets}")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{margin} = note: {note}"))
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

/// Shows the rendered text, which is what `unwrap` and `main` should print.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
impl std::error::Error for Diagnostics {}
