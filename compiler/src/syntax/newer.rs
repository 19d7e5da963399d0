//! Names the syntax of Python 3.12 and later at which the parser stops.

use rustpython_parser::lexer::{LexicalErrorType, lex};
use rustpython_parser::text_size::TextRange;
use rustpython_parser::{Mode, ParseError, ParseErrorType, Tok};

/// What the syntax is called, and how to do without it.
pub fn explain(text: &str, error: &ParseError) -> Option<(&'static str, &'static str)> {
    // The tokens of the statement, up to the one at the error.
    let mut tokens: Vec<(Tok, TextRange)> = Vec::new();
    for (token, range) in lex(text, Mode::Module).map_while(Result::ok) {
        let is_last = range.end() > error.offset;
        match token {
            Tok::Newline | Tok::Indent | Tok::Dedent | Tok::Semi if !is_last => tokens.clear(),
            _ => tokens.push((token, range)),
        }
        if is_last {
            break;
        }
    }
    let is_named = |token: &Tok, names: &[&str]| matches!(token, Tok::Name { name } if names.iter().any(|it| it.eq_ignore_ascii_case(name)));
    let has_open_field = |token: &Tok| matches!(token, Tok::String { value, kind, .. } if kind.is_any_fstring() && is_beyond_3_11(value));
    let stops_in_string =
        matches!(error.error, ParseErrorType::Lexical(LexicalErrorType::OtherError(_) | LexicalErrorType::StringError));
    let rest = tokens.last().and_then(|(_, range)| text.get(range.end().into()..)).unwrap_or_default();
    let opened = open_bracket(&tokens).map(|at| &tokens[at..]);
    Some(match &tokens[..] {
        [.., (prefix, before), (Tok::String { .. }, string)]
            if is_named(prefix, &["t", "tr", "rt"]) && before.end() == string.start() =>
        {
            ("a template string", "use an f-string")
        }
        [(first, _), (Tok::Import | Tok::From, _)] if is_named(first, &["lazy"]) => {
            ("`lazy import`", "leave out `lazy`")
        }
        [(Tok::Except, _), .., (Tok::Comma, _)] if opened.is_none() => {
            ("several classes after `except` without parentheses", "put them in parentheses")
        }
        [(Tok::Def | Tok::Class | Tok::Type, _), _, (Tok::Lsqb, _), .., (Tok::Equal, _)]
            if open_bracket(&tokens) == Some(2) =>
        {
            ("the default of a type parameter", "leave out the default")
        }
        [(Tok::Case, _), .., (Tok::Plus, _)] => ("a `+` before a number in a pattern", "leave out the `+`"),
        _ if let Some([_, (Tok::Star | Tok::DoubleStar, _), .., (Tok::For, _)]) = opened => {
            ("unpacking in a comprehension that does not make a list", "add a second `for` over what is unpacked")
        }
        _ if tokens.iter().any(|(token, _)| has_open_field(token)) || (stops_in_string && starts_open_field(rest)) => (
            "a field of an f-string that reuses its quote, or has a backslash, a comment or a line break",
            "close the field, or compute it in a variable first",
        ),
        _ => return None,
    })
}

/// Where the innermost bracket that is still open stands.
fn open_bracket(tokens: &[(Tok, TextRange)]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|(token, _)| {
        depth -= super::mistakes::nesting(token);
        depth < 0
    })
}

/// Whether the inside of an f-string ends within a field, or has a comment or a string with a backslash in one.
pub fn is_beyond_3_11(inside: &str) -> bool {
    let (mut depth, mut has_string, mut characters) = (0_usize, false, inside.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '{' if depth == 0 && characters.next_if_eq(&'{').is_some() => {}
            '{' => (depth, has_string) = (depth + 1, has_string && depth > 0),
            '}' => depth = depth.saturating_sub(1),
            '"' | '\'' => has_string = true,
            '\\' if depth > 0 && has_string => return true,
            '#' if depth > 0 && inside.contains('\n') => return true,
            _ => {}
        }
    }
    depth > 0
}

/// Whether the text starts with an f-string whose line ends within a field.
fn starts_open_field(text: &str) -> bool {
    let line = text.trim_start().lines().next().unwrap_or_default();
    line.split_once(['"', '\''])
        .is_some_and(|(prefix, inside)| prefix.len() <= 2 && prefix.contains(['f', 'F']) && is_beyond_3_11(inside))
}
