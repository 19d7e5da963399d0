//! Finds the mistake behind a parser's error. The parser tells only where it could not go on, which for an open bracket
//! or an empty block is on a later line.

use rustpython_parser::lexer::{LexicalErrorType, lex};
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{Mode, ParseError, ParseErrorType, Tok};

pub struct Mistake {
    pub message: String,
    pub hint: &'static str,
    pub range: TextRange,
}

type Token = (Tok, TextRange);

const GENERAL_HINT: &str = "kernels use the syntax of Python 3.11";

fn mistake(range: TextRange, message: impl Into<String>, hint: &'static str) -> Mistake {
    Mistake { message: message.into(), hint, range }
}

pub fn explain(text: &str, error: &ParseError) -> Mistake {
    if let Some((what, hint)) = super::newer::explain(text, error) {
        return mistake(TextRange::empty(error.offset), format!("kernels cannot have {what}"), hint);
    }
    let mut is_lexed_whole = true;
    let lexed = lex(text, Mode::Module).map_while(|token| {
        is_lexed_whole = token.as_ref().err().is_none_or(|error| error.location.to_usize() >= text.len());
        token.ok()
    });
    let tokens: Vec<Token> = lexed.collect();
    let (at, before) = match &error.error {
        // An indent starts where a token of no width may, so the kind must agree too.
        ParseErrorType::UnrecognizedToken(token, _) | ParseErrorType::ExtraToken(token) => {
            let position = tokens.iter().position(|(it, range)| range.start() == error.offset && it == token);
            (position.map(|position| &tokens[position]), &tokens[..position.unwrap_or(0)])
        }
        _ => (None, &tokens[..tokens.partition_point(|(_, range)| range.end() <= error.offset)]),
    };
    let place = Place { text, before, offset: error.offset };
    let bracket = || place.in_brackets(&tokens, is_lexed_whole);
    let found = match (&error.error, at) {
        (ParseErrorType::Lexical(kind), _) => place.of_characters(kind).or_else(bracket),
        (_, Some(token)) => bracket().or_else(|| Some(place.at_token(token))),
        (_, None) => bracket(),
    };
    found.or_else(|| place.empty_block()).unwrap_or_else(|| {
        mistake(TextRange::empty(error.offset), format!("cannot read this code: {}", error.error), GENERAL_HINT)
    })
}

/// Where the parser stopped.
struct Place<'a> {
    text: &'a str,
    /// The tokens that it had taken.
    before: &'a [Token],
    offset: TextSize,
}

impl Place<'_> {
    fn quoted(&self, range: TextRange) -> String {
        let text = self.text.get(range.start().to_usize()..range.end().to_usize()).unwrap_or_default();
        if text.len() > 40 || text.contains(['\n', '`']) { "this".into() } else { format!("`{text}`") }
    }

    /// The tokens of the latest statement.
    fn statement(&self) -> &[Token] {
        let end = self.before.iter().rposition(|(token, _)| !is_layout(token)).map_or(0, |last| last + 1);
        let start = self.before[..end].iter().rposition(|(token, _)| is_layout(token)).map_or(0, |last| last + 1);
        &self.before[start..end]
    }

    /// The first character after the tokens that is neither blank nor in a comment.
    fn next_character(&self) -> Option<(char, TextRange)> {
        let start = self.before.last().map_or(0, |(_, range)| range.end().to_usize());
        let mut is_comment = false;
        let (position, character) = self.text.get(start..)?.char_indices().find(|&(_, character)| {
            is_comment = character == '#' || (is_comment && character != '\n');
            !is_comment && !character.is_ascii_whitespace()
        })?;
        Some((character, TextRange::at(TextSize::new((start + position) as u32), TextSize::of(character))))
    }

    fn of_characters(&self, kind: &LexicalErrorType) -> Option<Mistake> {
        use LexicalErrorType::{Eof, IndentationError, NestingError, OtherError, StringError, UnrecognizedToken};
        let (next, range) = self.next_character()?;
        let rest = &self.text[range.start().to_usize()..];
        let is_string = rest.trim_start_matches(['b', 'f', 'r', 'u', 'B', 'F', 'R', 'U']).starts_with(['"', '\'']);
        // The parser's own checks come after it has taken the token that they are about.
        let is_reached = range.start() <= self.offset;
        Some(match kind {
            Eof | StringError | OtherError(_)
                if is_string && is_reached && lex(rest, Mode::Module).next()?.is_err() =>
            {
                mistake(range, "this string is never closed", "end it with the quote that it starts with")
            }
            OtherError(_) if next.is_ascii_digit() && is_reached => {
                mistake(range, "this is not a number", "write it as in `12`, `1_000` or `1.5e-3`, with no leading zero")
            }
            NestingError => mistake(range, format!("this `{next}` closes nothing"), "remove it, or open it earlier"),
            IndentationError => {
                mistake(range, "this line is indented unlike any above it", "line it up with the block that it is in")
            }
            UnrecognizedToken { tok } => {
                let hint = match tok {
                    '!' => "write `not`",
                    '‘' | '’' | '“' | '”' => "use straight quotes",
                    _ if tok.is_whitespace() => "use an ordinary space",
                    _ => "remove it, or type again what it stands for",
                };
                let code = u32::from(*tok);
                let shown = if tok.is_control() { format!("'\\x{code:02x}'") } else { format!("{tok:?}") };
                mistake(range, format!("the character {shown} (U+{code:04X}) is not part of Python"), hint)
            }
            _ => return None,
        })
    }

    /// A bracket that is open here, and that the rest of the text closes wrongly or not at all.
    fn in_brackets(&self, tokens: &[Token], is_lexed_whole: bool) -> Option<Mistake> {
        let mut open: Vec<&Token> = Vec::new();
        let is_earlier = |(_, range): &Token| range.end() <= self.offset;
        for token in tokens {
            match token.0 {
                Tok::Lpar | Tok::Lsqb | Tok::Lbrace => open.push(token),
                Tok::Rpar | Tok::Rsqb | Tok::Rbrace => match (open.pop()?, &token.0) {
                    ((Tok::Lpar, _), Tok::Rpar) | ((Tok::Lsqb, _), Tok::Rsqb) | ((Tok::Lbrace, _), Tok::Rbrace) => {}
                    (opening, _) => {
                        let message = format!("this {} is closed by {}", self.quoted(opening.1), self.quoted(token.1));
                        let hint = "close each bracket with one of its own kind";
                        return is_earlier(opening).then(|| mistake(opening.1, message, hint));
                    }
                },
                _ => {}
            }
        }
        let (_, range) = open.into_iter().rfind(|token| is_lexed_whole && is_earlier(token))?;
        Some(mistake(*range, format!("this {} is never closed", self.quoted(*range)), "add the closing bracket"))
    }

    fn empty_block(&self) -> Option<Mistake> {
        let ([(_, keyword), .., (Tok::Colon, _)], (Tok::Newline | Tok::Dedent, _)) =
            (self.statement(), self.before.last()?)
        else {
            return None;
        };
        let message = format!("this {} has no body", self.quoted(*keyword));
        Some(mistake(*keyword, message, "indent the lines under it, or write `pass` there"))
    }

    fn at_token(&self, (token, range): &Token) -> Mistake {
        let (range, statement) = (*range, self.statement());
        if let Some(empty) = self.empty_block() {
            return empty;
        }
        let misplaced = |hint| mistake(range, format!("{} cannot stand here", self.quoted(range)), hint);
        if *token == Tok::Indent {
            let first = TextRange::empty(range.end());
            return mistake(first, "this line is indented, but starts no block", "line it up with the one above it");
        }
        let Some((last, last_range)) = self.before.last().filter(|(last, _)| !is_layout(last)) else {
            return match token {
                Tok::Else | Tok::Elif | Tok::Except | Tok::Finally => {
                    misplaced("line it up with the block that it goes on")
                }
                _ if is_layout(token) => {
                    let last = statement.last().map_or(range, |(_, range)| *range);
                    mistake(last, "more must follow this line", "add an `except` to a `try`, or a `def` to a decorator")
                }
                _ => misplaced(GENERAL_HINT),
            };
        };
        let (first, is_end) = (&statement[0].0, *token == Tok::Newline);
        let depth: isize = statement.iter().map(|(token, _)| nesting(token)).sum();
        let is_heading = starts_block(first) && !statement.iter().scan(0, is_outer_colon).any(|is_colon| is_colon);
        let is_whole = ends_operand(last)
            || (statement.len() == 1 && matches!(first, Tok::Else | Tok::Try | Tok::Finally | Tok::Except));
        let lacks_colon =
            is_heading && is_whole && (is_end || (*first == Tok::Def && *last == Tok::Rpar && depth == 0));
        match (last, token) {
            _ if lacks_colon => {
                mistake(*last_range, format!("a `:` is missing after {}", self.quoted(*last_range)), "add it")
            }
            (Tok::Else, Tok::If) => misplaced("write `elif`"),
            (Tok::Amper, Tok::Amper) | (Tok::Vbar, Tok::Vbar) => misplaced("write `and` for `&&`, and `or` for `||`"),
            (Tok::Plus | Tok::Minus, Tok::Newline) if statement.iter().rev().nth(1).is_some_and(|it| it.0 == *last) => {
                mistake(*last_range, "Python has no `++` or `--`", "write `+= 1` or `-= 1`")
            }
            (Tok::Lambda, Tok::Equal | Tok::Comma | Tok::Rpar) | (_, Tok::Lambda) => {
                let keyword = if *last == Tok::Lambda { *last_range } else { range };
                mistake(keyword, "`lambda` is a keyword, and cannot be a name", "use another, such as `lambda_`")
            }
            (_, Tok::Equal) if is_heading && matches!(first, Tok::If | Tok::Elif | Tok::While) => {
                misplaced("write `==` to compare")
            }
            _ if is_end => {
                let message = format!("the line ends too soon, after {}", self.quoted(*last_range));
                mistake(*last_range, message, "finish it, or put it in parentheses to go on in the next line")
            }
            (Tok::Name { name }, _) if name == "print" && starts_operand(token) => misplaced("write `print(...)`"),
            _ if ends_operand(last) && starts_operand(token) => {
                let message =
                    format!("something is missing between {} and {}", self.quoted(*last_range), self.quoted(range));
                mistake(*last_range, message, "add a comma or an operator")
            }
            _ => misplaced(GENERAL_HINT),
        }
    }
}

fn is_layout(token: &Tok) -> bool {
    matches!(token, Tok::Newline | Tok::Indent | Tok::Dedent)
}

pub(super) fn nesting(token: &Tok) -> isize {
    isize::from(matches!(token, Tok::Lpar | Tok::Lsqb | Tok::Lbrace))
        - isize::from(matches!(token, Tok::Rpar | Tok::Rsqb | Tok::Rbrace))
}

fn is_outer_colon(depth: &mut isize, (token, _): &Token) -> Option<bool> {
    *depth += nesting(token);
    Some(*depth == 0 && *token == Tok::Colon)
}

fn starts_block(token: &Tok) -> bool {
    use Tok::{Class, Def, Elif, Else, Except, Finally, For, If, Try, While, With};
    matches!(token, Class | Def | Elif | Else | Except | Finally | For | If | Try | While | With)
}

fn starts_operand(token: &Tok) -> bool {
    use Tok::{Complex, False, Float, Int, Name, None, String, True};
    matches!(token, Name { .. } | Int { .. } | Float { .. } | Complex { .. } | String { .. } | True | False | None)
}

fn ends_operand(token: &Tok) -> bool {
    starts_operand(token) || nesting(token) < 0
}
