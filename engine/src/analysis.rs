//! What the playground shows of a compilation. `Analysis` in `playground/src/answers.ts` is the other side.

use std::collections::BTreeSet;

use kernbox_compiler::outline::{FORWARDER_FILE, FORWARDER_LINE};
use kernbox_compiler::{Diagnostic, ErrorSite, Location};

use crate::listings::{self, Listing};
use crate::{Build, Json, object, with};

fn at(place: &Location, facts: Json) -> Json {
    with(facts, &mut [("line", place.line.into()), ("column", place.column.into()), ("width", place.width.into())])
}

fn is_users(place: &&Location) -> bool {
    *place.filename != *FORWARDER_FILE
}

pub fn problem(title: &str, diagnostic: &Diagnostic) -> Json {
    let Diagnostic { code, message, hint, trace } = diagnostic;
    let facts =
        object! { title: title, code: *code, message: &message[..], hint: &hint[..], text: diagnostic.to_string() };
    trace.iter().rfind(is_users).into_iter().fold(facts, |facts, place| at(place, facts))
}

impl Build {
    fn placed(&self, line: u32) -> u32 {
        if line < FORWARDER_LINE { line } else { self.line }
    }

    pub(crate) fn analysis(&self) -> Json {
        let compiled = &self.compiled;
        let named = |name: &str, ty: &dyn ToString| object! { name: name, text: ty.to_string() };
        let variables = compiled.types.iter().filter(|span| is_users(&&span.location));
        let expressions = compiled.expression_types.iter().filter(|it| it.start.0 < FORWARDER_LINE).map(|it| {
            object! { text: it.ty.to_string(), line: it.start.0, column: it.start.1, end: vec![it.end.0, it.end.1] }
        });
        let remarks =
            compiled.remarks.iter().map(|it| object! { line: self.placed(it.location.line), text: &it.text[..] });
        let warnings = compiled.warnings.iter().filter(|warning| warning.location().filter(is_users).is_some());
        object! {
            arguments: self.parameters.iter().map(|(name, ty)| named(name, ty)).collect::<Json>(),
            result: compiled.result.to_string(),
            variables: variables.map(|span| at(&span.location, named(&span.name, &span.ty))).collect::<Json>(),
            expressions: expressions.collect::<Json>(),
            remarks: remarks.collect::<Json>(),
            cautions: warnings.map(|warning| problem("Warning", warning)).chain(self.unsure_reads()).collect::<Json>(),
            obstacles: self.obstacles().iter().map(|it| object! { message: &it.message[..], line: it.line }).collect::<Json>(),
            wasm_bytes: compiled.wasm.len(),
        }
    }

    /// Only the page warns of these, as an editor would. They are good Python until the variable lacks a value.
    fn unsure_reads(&self) -> impl Iterator<Item = Json> {
        let read = |error: &ErrorSite| {
            let place = error.trace.last().filter(is_users)?;
            let name: String =
                place.line_text.chars().skip(place.column as usize - 1).take(place.width as usize).collect();
            // The library's own variables have the place of the user's call.
            let is_about_it = error.template.as_ref()?.contains(&format!("variable '{name}' where"));
            is_about_it.then_some((place.line, place.column, place.width, name))
        };
        let reads: BTreeSet<_> = self.compiled.errors.iter().filter_map(read).collect();
        reads.into_iter().map(|(line, column, width, name)| {
            object! {
                title: "Warning",
                message: format!("`{name}` may have no value here, and the call would then fail"),
                hint: "give it one on every path that leads here",
                line: line, column: column, width: width,
            }
        })
    }

    pub(crate) fn listing(&self, Listing { text, lines }: Listing) -> Json {
        object! { text: text, lines: lines.into_iter().map(|line| self.placed(line)).collect::<Json>() }
    }

    pub(crate) fn stages(&self) -> Json {
        let stages = self.compiled.stages.iter();
        stages.map(|stage| with(self.listing(listings::stage(stage)), &mut [("name", stage.pass.into())])).collect()
    }

    pub(crate) fn graph(&self) -> Json {
        let edges = self.compiled.graph.iter().enumerate().flat_map(|(from, block)| {
            block.edges.iter().map(move |&(to, label)| object! { from: from, to: to, label: label })
        });
        let blocks = listings::blocks(&self.compiled).into_iter().map(|block| self.listing(block));
        object! { blocks: blocks.collect::<Json>(), edges: edges.collect::<Json>() }
    }

    /// The IR after the last pass.
    pub fn ir(&self) -> String {
        let text = self.compiled.stages.last().map_or("", |stage| &stage.text);
        let is_ours = |number: &str| number.parse().is_ok_and(|line: u32| line >= FORWARDER_LINE);
        let rows =
            text.lines().map(|row| row.split_once("  ; line ").filter(|it| is_ours(it.1)).map_or(row, |it| it.0));
        rows.flat_map(|row| [row, "\n"]).collect()
    }
}
