//! Keeps the value of an escape such as `\ud800`, which Rust's strings cannot hold and the parser reads as U+FFFD.
//!
//! Before parsing, each becomes a mark that the text has nowhere else, and a private character with its low bits. A string
//! with marks is then spelled with `chr` and `+`.

use rustpython_parser::Tok;
use rustpython_parser::lexer::{LexResult, LexicalError, LexicalErrorType, Spanned};

use super::expressions::library_call;
use super::{BinaryOp, Expr, ExprKind};
use crate::source::Span;
use crate::types::Constant;

const FIRST: u32 = 0xD800;
const COUNT: u32 = 0x800;

/// One of Unicode's noncharacters, which have no name by which `\N` could give them.
#[derive(Clone, Copy)]
pub struct Mark(char);

/// The length of the escape that follows a backslash, and which surrogate it is.
fn escaped(rest: &str) -> Option<(usize, u32)> {
    let length = match rest.as_bytes().first()? {
        b'u' => 5,
        b'U' => 9,
        _ => return None,
    };
    let digits = rest.get(1..length).filter(|digits| !digits.starts_with('+'))?;
    Some((length, u32::from_str_radix(digits, 16).ok()?.checked_sub(FIRST).filter(|&low| low < COUNT)?))
}

pub fn may_be_in(text: &str) -> bool {
    text.match_indices('\\').any(|(at, _)| escaped(&text[at + 1..]).is_some())
}

impl Mark {
    pub fn not_in(text: &str) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        let is_free = |&mark: &char| !text.contains(mark) && !lower.contains(&format!("{:x}", u32::from(mark)));
        ('\u{FDD0}'..='\u{FDEF}').find(is_free).map(Self)
    }

    /// The token keeps its length, from which the parser finds the places of the fields in an f-string.
    pub fn put_in(self, (mut token, range): Spanned) -> LexResult {
        if let Tok::String { value, kind, .. } = &mut token {
            // A string within a field has a prefix of its own, which is not known here.
            if kind.is_any_fstring() && may_be_in(value) && super::newer::is_beyond_3_11(value) {
                return Err(LexicalError::new(LexicalErrorType::StringError, range.start()));
            } else if !kind.is_raw() && !kind.is_any_bytes() {
                *value = self.marked(value);
            }
        }
        Ok((token, range))
    }

    fn marked(self, mut rest: &str) -> String {
        let mut marked = String::new();
        while let Some((before, after)) = rest.split_once('\\') {
            marked += before;
            let private = |first, low| char::from_u32(first + low).expect("it is a private character");
            let (length, spelling) = match escaped(after) {
                Some((5, low)) => (5, format!("{}{}", self.0, private(0xE000, low))),
                Some((length, low)) => (length, format!("\\u{:x}{}", u32::from(self.0), private(0xF0000, low))),
                None if after.starts_with('\\') => (1, "\\\\".into()),
                None => (0, "\\".into()),
            };
            marked += &spelling;
            rest = &after[length..];
        }
        marked + rest
    }

    /// What a string stands for, if it has any marks.
    pub fn spell(self, text: &str, span: Span) -> Option<Expr> {
        let spanned = |kind| Expr { kind, span };
        let literal = |text: &str| spanned(ExprKind::Constant(Constant::Str(text.into())));
        let (first, rest) = text.split_once(self.0)?;
        let mut parts = vec![literal(first)];
        for piece in rest.split(self.0) {
            let mut characters = piece.chars();
            let code = FIRST + u32::from(characters.next()?) % COUNT;
            parts.push(spanned(library_call("builtins.chr", vec![spanned(ExprKind::Int(code.into()))], span)));
            parts.extend((!characters.as_str().is_empty()).then(|| literal(characters.as_str())));
        }
        Some(joined(parts))
    }
}

/// In halves, so that the tree stays shallow.
fn joined(mut parts: Vec<Expr>) -> Expr {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let (span, second) = (parts[0].span, parts.split_off(parts.len() / 2));
    Expr { kind: ExprKind::Binary(BinaryOp::Add, Box::new([joined(parts), joined(second)])), span }
}
