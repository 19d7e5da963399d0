//! The text of each stage, with the user's line for each of its lines.

use anyhow::Result;
use kernbox_compiler::{Compiled, Stage};

#[derive(Default)]
pub struct Listing {
    pub(crate) text: String,
    /// Zero where no line of the user's is responsible.
    pub(crate) lines: Vec<u32>,
}

impl<Text: AsRef<str>> FromIterator<(Text, Option<u32>)> for Listing {
    fn from_iter<Rows: IntoIterator<Item = (Text, Option<u32>)>>(rows: Rows) -> Self {
        let mut listing = Self::default();
        for (text, line) in rows {
            listing.text += if listing.lines.is_empty() { "" } else { "\n" };
            listing.text += text.as_ref().trim_end();
            listing.lines.push(line.unwrap_or(0));
        }
        listing
    }
}

/// A stage's lines without their `; line` comments, which the numbers beside them replace.
fn rows(stage: &Stage) -> impl Iterator<Item = (&str, Option<u32>)> {
    let bare = stage.text.lines().map(|text| text.split_once("  ; line ").map_or(text, |(code, _)| code));
    bare.zip(stage.source_lines.iter().copied())
}

pub(crate) fn stage(stage: &Stage) -> Listing {
    rows(stage).collect()
}

/// Those of the last stage's control flow.
pub(crate) fn blocks(compiled: &Compiled) -> Vec<Listing> {
    let Some(last) = compiled.stages.last() else { return Vec::new() };
    let rows: Vec<_> = rows(last).map(|(text, line)| (text.trim_start().trim_end_matches('{'), line)).collect();
    compiled.graph.iter().map(|block| block.lines.iter().filter_map(|&row| rows.get(row).copied()).collect()).collect()
}

/// Turns lines that each have an offset in the Wasm module into a listing.
pub fn located(compiled: &Compiled, rows: impl IntoIterator<Item = (impl AsRef<str>, Option<u32>)>) -> Listing {
    rows.into_iter().map(|(text, offset)| (text, offset.and_then(|offset| compiled.line_at(offset)))).collect()
}

pub(crate) fn wat(compiled: &Compiled) -> Result<Listing> {
    let mut storage = String::new();
    let rows = wasmprinter::Config::new().offsets_and_lines(&compiled.wasm, &mut storage)?;
    // Only instructions are indented twice and not in brackets.
    let is_code = |text: &str| text.starts_with("    ") && !text.trim_start().starts_with("(local");
    Ok(located(compiled, rows.map(|(offset, text)| (text, offset.filter(|_| is_code(text)).map(|at| at as u32)))))
}

/// Cranelift starts an instruction's line with `@` and its offset, in a wide column that is left out here.
pub fn clif(compiled: &Compiled, text: &str) -> Listing {
    let row = |text: &str| {
        let place = text.strip_prefix('@').and_then(|rest| rest.split_once(' '));
        let code = place.map_or(text, |(_, code)| code).trim_start();
        let is_heading = code.starts_with("block") || !text.starts_with(['@', ' ']);
        let offset = place.and_then(|(offset, _)| u32::from_str_radix(offset, 16).ok());
        (format!("{}{code}", if is_heading { "" } else { "    " }), offset)
    };
    located(compiled, text.lines().map(row))
}
