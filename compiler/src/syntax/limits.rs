//! Refuses source that is too large or too deep, before the parser, which has no limits, sees it.

use rustpython_parser::lexer::lex;
use rustpython_parser::{Mode, Tok};

use super::{Parsed, Reader, SyntaxError};
use crate::source::Span;

const SOURCE_BYTES: usize = 1 << 20;
const BRACKET_DEPTH: usize = 200;
const INDENT_DEPTH: usize = 100;
const STATEMENT_TOKENS: usize = 50_000;
/// Chains of operators or of `elif` deepen the tree without brackets or indentation.
pub const TREE_DEPTH: usize = 2_000;

/// The most stack that parsing a text takes. Each character may add a level to its tree, up to the limits.
pub fn stack_bytes_for(text: &str) -> usize {
    (text.len() * 2_500).min(crate::STACK_BYTES - (1 << 20))
}

pub fn exceeded(limit: String, span: Span) -> SyntaxError {
    SyntaxError {
        code: "limit",
        message: format!("this function exceeds the limit of {limit}"),
        hint: "split it into smaller statements and functions, and pass large tables as arrays".into(),
        span,
    }
}

pub fn check(text: &str, reader: &Reader) -> Parsed<()> {
    if text.len() > SOURCE_BYTES {
        return Err(exceeded(format!("{SOURCE_BYTES} bytes of source"), Span::default()));
    }
    // No limit is within reach of the stack for so short a text, and lexing twice costs time.
    if text.len() <= 2 * BRACKET_DEPTH {
        return Ok(());
    }
    let (mut brackets, mut indents, mut tokens) = (0, 0, 0);
    // The parser reports a lexical error better.
    for (token, range) in lex(text, Mode::Module).map_while(Result::ok) {
        tokens += 1;
        match token {
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace => brackets += 1,
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace => brackets = usize::saturating_sub(brackets, 1),
            Tok::Indent => indents += 1,
            Tok::Dedent => indents = usize::saturating_sub(indents, 1),
            Tok::Newline => tokens = 0,
            // The expressions in an f-string are parsed too, though the lexer does not enter them.
            Tok::String { value, kind, .. } if kind.is_any_fstring() => tokens += value.len(),
            _ => {}
        }
        let limit = match () {
            () if brackets > BRACKET_DEPTH => format!("{BRACKET_DEPTH} nested brackets"),
            () if indents > INDENT_DEPTH => format!("{INDENT_DEPTH} levels of indentation"),
            () if tokens > STATEMENT_TOKENS => format!("{STATEMENT_TOKENS} tokens in one statement"),
            () => continue,
        };
        let start = reader.offset(range.start().into());
        return Err(exceeded(limit, Span { start, end: start }));
    }
    Ok(())
}
