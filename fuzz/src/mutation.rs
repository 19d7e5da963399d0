//! Changes that mostly leave a text valid. Few of libFuzzer's own changes to bytes get past the parser.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use kernbox_compiler::library;

/// The last section of the dictionary. `Q` stands for the operand that one of them replaces.
static EXPRESSIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let (_, section) = include_str!("../tokens.dict").split_once("# Expressions\n").expect("the last section");
    section.lines().map(|line| line.trim_matches('"')).collect()
});

/// The last part of every name in the library.
static MEMBERS: LazyLock<Vec<String>> = LazyLock::new(|| {
    library::entries().iter().filter_map(|(name, _)| Some(name.rsplit_once('.')?.1.to_owned())).collect()
});

const OPERATORS: &[&str] =
    &["+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^", "<", ">=", "==", "!=", "and", "or", "in"];
const KEYWORDS: &[&str] = &[
    "and", "as", "assert", "case", "def", "del", "elif", "else", "except", "finally", "for", "from", "if", "in", "is",
    "lambda", "match", "nonlocal", "not", "or", "raise", "return", "try", "while", "yield",
];
const HEADING_WORDS: &str = "fastmath numpy_errors raise_on_overflow parallel numba resident stages vectorize \
    guvectorize None bool int float complex int8 uint64 float16 complex64 bool/1C uint8/1C int16/1A int64/1C uint64/2C \
    float16/1C float32/2F float64/0C float64/1C! float64/2R float64/3A complex128/1C >f8/1C M8[s]/1C m8[D]/1C U3/1C S2/1C";

/// Changes `data[..size]`, and returns the new size.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut choices = Rng::with_seed(seed.into());
    let changed = str::from_utf8(&data[..size]).ok().and_then(|text| change(text, &mut choices));
    match changed {
        Some(text) => store(&text, &mut data[..most]),
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

/// Puts an operand or a statement of the donor in the text.
pub fn cross(text: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> usize {
    let (text, donor) = (String::from_utf8_lossy(text), String::from_utf8_lossy(donor));
    store(&graft(&text, &donor, &mut Rng::with_seed(seed.into())).unwrap_or_default(), out)
}

fn store(text: &str, out: &mut [u8]) -> usize {
    let size = text.len().min(out.len());
    out[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}

fn change(text: &str, choices: &mut Rng) -> Option<String> {
    let (old, new) = match choices.u8(..10) {
        0 => {
            let spaces = text.lines().next()?.match_indices(' ').map(|(at, _)| at).collect::<Vec<_>>();
            let words: Vec<_> = HEADING_WORDS.split(' ').collect();
            let at = choices.choice(spaces)?;
            let end = text[at + 1..].find([' ', '\n']).filter(|_| choices.bool()).map_or(at, |length| at + 1 + length);
            (at..end, format!(" {}", choices.choice(words)?))
        }
        1 => {
            let is_operator = |word: &Range<usize>| OPERATORS.contains(&&text[word.clone()]);
            let found: Vec<_> = runs(text, |c| !c.is_whitespace()).filter(is_operator).collect();
            (choices.choice(found)?, choices.choice(OPERATORS)?.to_string())
        }
        2 => {
            let members: Vec<_> = words(text).filter(|word| text[..word.start].ends_with('.')).collect();
            (choices.choice(members)?, choices.choice(&*MEMBERS)?.clone())
        }
        3 | 4 => {
            let old = choices.choice(operands(text))?;
            (old.clone(), choices.choice(&*EXPRESSIONS)?.replace('Q', &text[old]))
        }
        5 => (choices.choice(statements(text))?, String::new()),
        6 | 7 => return graft(text, text, choices),
        _ => return None,
    };
    Some([&text[..old.start], &new, &text[old.end..]].concat())
}

fn graft(text: &str, donor: &str, choices: &mut Rng) -> Option<String> {
    let (old, new) = if choices.bool() {
        (choices.choice(operands(text))?, donor[choices.choice(operands(donor))?].to_owned())
    } else {
        let (at, lines) = (choices.choice(statements(text))?.start, &donor[choices.choice(statements(donor))?]);
        let (from, to) = (indent(lines), &text[at..at + indent(&text[at..])]);
        (at..at, lines.lines().map(|line| format!("{to}{}\n", &line[from.min(indent(line))..])).collect())
    };
    Some([&text[..old.start], &new, &text[old.end..]].concat())
}

/// The longest stretches of characters of one kind.
fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    text.split(move |c| !belongs(c)).filter(|run| !run.is_empty()).map(move |run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        start..start + run.len()
    })
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, |c| c.is_alphanumeric() || c == '_')
}

/// Names and numbers on indented lines, alone and with each attribute, call and subscript that follows.
fn operands(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for word in words(text).filter(|word| !KEYWORDS.contains(&&text[word.clone()])) {
        let before = &text[..word.start];
        if before.ends_with('.') || !before.rsplit('\n').next().is_some_and(|line| line.starts_with(' ')) {
            continue;
        }
        let mut depth = 0;
        for (at, c) in text[word.end..].char_indices() {
            let goes_on = c.is_alphanumeric() || "_.([".contains(c);
            if depth == 0 && (!goes_on || c == '[') {
                found.push(word.start..word.end + at);
            }
            if c == '\n' || (depth == 0 && !goes_on) {
                break;
            }
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        }
    }
    found
}

/// Each indented line with the block that it opens.
fn statements(text: &str) -> Vec<Range<usize>> {
    let starts = text.match_indices("\n ").map(|(at, _)| at + 1);
    let block = |start: usize| {
        let mut lines = text[start..].split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        start..start + first.len() + lines.take_while(|line| indent(line) > indent(first)).map(str::len).sum::<usize>()
    };
    starts.map(block).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
