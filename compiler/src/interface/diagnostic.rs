//! Mistakes in a kernel, as data that is rendered late.

use std::fmt;

use crate::outline::FORWARDER_FILE;
use crate::types::Name;

/// A stretch of one line of the user's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub filename: Name,
    pub function: Name,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// In characters; at least 1.
    pub width: u32,
    pub line_text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// A stable name for the kind of mistake, such as `index-type`.
    pub code: &'static str,
    pub message: String,
    pub hint: String,
    /// The calls that led to the mistake, outermost first, and last the mistake itself. It is
    /// empty only when the kernel has no source.
    pub trace: Vec<Location>,
}

/// With the message, the source line, the caret and the hint, this keeps a report within 12 lines.
const CALLERS_SHOWN: usize = 4;
/// Characters of a long line that are shown on each side of the caret's start.
const CONTEXT: usize = 100;

impl Diagnostic {
    /// The code that says that the kernel reads an attribute which the embedder has withheld. The hint is its name.
    pub const WITHHELD: &str = "withheld";

    pub(crate) fn stopped() -> Self {
        let (message, hint) = ("compiling this kernel exceeds the time limit".into(), "split the kernel".into());
        Self { code: "limit", message, hint, trace: Vec::new() }
    }

    pub fn location(&self) -> Option<&Location> {
        self.trace.last()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if let Some((place, callers)) = self.trace.split_last() {
            let column = place.column as usize - 1;
            let indent = place.line_text.chars().take_while(|c| c.is_whitespace()).count();
            let start = indent.max(column.saturating_sub(CONTEXT)).min(column);
            let shown: String = (place.line_text.chars().skip(start).take(column - start + CONTEXT))
                .map(|c| if c.is_control() { ' ' } else { c })
                .collect();
            let (cut, caret) =
                (if start > indent { "..." } else { "" }, "^".repeat((place.width as usize).min(CONTEXT)));
            write!(f, "\n  File \"{}\", line {}, in {}", place.filename, place.line, place.function)?;
            write!(f, "\n    {cut}{shown}\n    {}{caret}", " ".repeat(cut.len() + column - start))?;
            for caller in callers.iter().rev().filter(|it| &*it.filename != FORWARDER_FILE).take(CALLERS_SHOWN) {
                write!(f, "\n  called from \"{}\", line {}, in {}", caller.filename, caller.line, caller.function)?;
            }
        }
        write!(f, "\nhint: {}", self.hint)
    }
}

impl std::error::Error for Diagnostic {}
