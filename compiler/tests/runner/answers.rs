//! The questions that a case can ask. No answer has a line number, so that an edit leaves the other answers alone.

use std::collections::BTreeSet;

use kernbox_compiler::{Compiled, Diagnostic};

use crate::given::Outcome;
use crate::listing;

/// It fails if the question has no meaning for this outcome.
pub fn answer(outcome: &Outcome, question: &str) -> Result<Vec<String>, String> {
    let (subject, words) = question.split_once(": ").unwrap_or((question, ""));
    let [subject, words] = [subject, words].map(|part| part.split_whitespace().collect::<Vec<_>>());
    let lines = match (outcome, &subject[..]) {
        (Err(diagnostic), ["error"]) => report(diagnostic),
        (Err(diagnostic), _) => return Err(format!("the kernel is refused: {diagnostic}")),
        (Ok(_), ["error"]) => return Err("the kernel is accepted".into()),
        (Ok(compiled), ["warnings"]) => compiled.warnings.iter().flat_map(report).collect(),
        (Ok(compiled), ["types"]) => types(compiled),
        (Ok(compiled), ["remarks"]) => remarks(compiled),
        (Ok(compiled), ["wasm"]) if !words.is_empty() => instructions(compiled, &words),
        (Ok(compiled), ["ir", stage @ ..]) => ir(compiled, stage, &words)?,
        _ => return Err(format!("`{question}` is not a known question")),
    };
    Ok(if lines.is_empty() { vec!["nothing".into()] } else { lines })
}

fn report(diagnostic: &Diagnostic) -> Vec<String> {
    let places = diagnostic.trace.iter().map(|place| {
        let marked: String =
            place.line_text.chars().skip(place.column as usize - 1).take(place.width as usize).collect();
        format!("at `{marked}`")
    });
    let (cause, hint) = (format!("{}: {}", diagnostic.code, diagnostic.message), format!("hint: {}", diagnostic.hint));
    [cause].into_iter().chain(places).chain([hint]).collect()
}

fn types(compiled: &Compiled) -> Vec<String> {
    let variables = compiled.types.iter().map(|span| format!("{}: {}", span.name, span.ty));
    variables.chain([format!("return: {}", compiled.result)]).collect()
}

fn remarks(compiled: &Compiled) -> Vec<String> {
    let mut lines = Vec::new();
    for remark in &compiled.remarks {
        lines.push(remark.location.line_text.trim().to_owned());
        lines.extend(remark.text.split("; ").map(|part| format!("  {part}")));
    }
    lines
}

/// The kinds of Wasm instruction that have one of the words in their names.
fn instructions(compiled: &Compiled, words: &[&str]) -> Vec<String> {
    let text = kernbox_compiler::wat(&compiled.wasm);
    let names = text.lines().filter_map(|line| line.split_whitespace().next());
    let found: BTreeSet<_> = names.filter(|name| words.iter().any(|word| name.contains(word))).collect();
    found.into_iter().map(str::to_owned).collect()
}

fn ir(compiled: &Compiled, stage: &[&str], words: &[&str]) -> Result<Vec<String>, String> {
    let stages = &compiled.stages;
    let position = |pass| stages.iter().position(|stage| stage.pass == pass).ok_or(format!("`{pass}` has not run"));
    let chosen = match *stage {
        [] => stages.len() - 1,
        ["after", pass] => position(pass)?,
        ["before", pass] => position(pass)?.checked_sub(1).ok_or("nothing comes before that")?,
        _ => return Err("write `ir`, `ir after PASS` or `ir before PASS`".into()),
    };
    // Otherwise a misspelt or renamed operation would be absent for ever.
    if let Some(word) = words.iter().find(|&word| stages.iter().all(|it| listing::sketch(&it.text, &[word]).is_empty()))
    {
        return Err(format!("no stage has `{word}`, so its absence shows nothing"));
    }
    let text = &stages[chosen].text;
    Ok(if words.is_empty() { listing::lines(text).map(str::to_owned).collect() } else { listing::sketch(text, words) })
}
