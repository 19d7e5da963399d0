//! The one text form of the IR. It keeps the user's names and numbers values in order of appearance.

use std::fmt::{self, Write};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Function, Instruction, Kind, Label, Module, Op, Primitive, Ty, Value};
use crate::analysis::schedule::Schedule;
use crate::source::Site;

struct Printer<'a> {
    module: &'a Module,
    schedule: Schedule,
    names: FxHashMap<Value, String>,
    name_counts: FxHashMap<&'a str, usize>,
    labels: FxHashMap<Label, usize>,
    last_line: Option<u32>,
    listing: &'a mut Listing,
}

/// The text of a module, line by line.
#[derive(Default)]
pub struct Listing {
    pub text: String,
    /// For each line, the user's line that it comes from.
    pub source_lines: Vec<Option<u32>>,
    /// The line of each instruction's heading, after those of the values computed for it.
    pub(super) places: FxHashMap<*const Instruction, Range<usize>>,
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:?}", self.primitive).to_lowercase())?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Within { start, reach } = self {
            return write!(f, "within({start}, {reach})");
        }
        for (position, character) in format!("{self:?}").char_indices() {
            if position > 0 && character.is_uppercase() {
                f.write_char('_')?;
            }
            f.write_char(character.to_ascii_lowercase())?;
        }
        Ok(())
    }
}

impl Instruction {
    pub(super) fn mnemonic(&self) -> &'static str {
        match self.kind {
            Kind::Load { .. } => "load",
            Kind::Store => "store",
            Kind::Index(_) => "index",
            Kind::Check(_) => "check",
            Kind::Fence => "fence",
            Kind::Runtime(import) => import.name(),
            Kind::Routine(..) => "routine",
            Kind::Call(_) => "call",
            Kind::SetGlobal(_) => "set_global",
            Kind::GetGlobal(_) => "get_global",
            Kind::Serial => "serial",
            Kind::Marker(_, marker) => marker.name(),
            Kind::Block(..) => "block",
            Kind::If(..) => "if",
            Kind::Loop(_) => "loop",
            Kind::Map(_) => "map",
            Kind::Jump(_) => "jump",
            Kind::Raise(_) => "raise",
            Kind::Pending(_) | Kind::Suspend(_) => "pending",
        }
    }
}

impl Module {
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        for function in self.functions.iter().filter(|function| !function.body.is_empty()) {
            let mut printer = Printer {
                module: self,
                schedule: Schedule::new(&self.values, function),
                names: FxHashMap::default(),
                name_counts: FxHashMap::default(),
                labels: FxHashMap::default(),
                last_line: None,
                listing: &mut listing,
            };
            printer.function(function);
        }
        listing
    }
}

impl Printer<'_> {
    fn value(&mut self, value: Value) -> String {
        let values = &self.module.values;
        match (values.as_float(value), values.as_integer(value)) {
            (Some(float), _) => return format!("{float:?}"),
            (_, Some(integer)) if values.primitive(value) == Primitive::Bool => return (integer != 0).to_string(),
            (_, Some(integer)) => return integer.to_string(),
            _ => {}
        }
        let name = self.names.entry(value).or_insert_with(|| {
            let stem = values.name(value).map_or("", |name| name);
            let count = self.name_counts.entry(stem).or_default();
            *count += 1;
            if stem.is_empty() { format!("%{count}") } else { format!("{stem}.{count}") }
        });
        name.clone()
    }

    fn uses(&mut self, list: &[Value]) -> String {
        list.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn definitions(&mut self, list: &[Value]) -> String {
        let module = self.module;
        list.iter()
            .map(|&value| format!("{}: {}", self.value(value), module.values.ty(value)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("@{}", self.labels.entry(label).or_insert(next))
    }

    fn line(&mut self, depth: usize, text: &str, site: Site) {
        self.listing.text += &"  ".repeat(depth);
        self.listing.text += text.trim_end();
        let line = self.module.sites.user_line(site);
        if let Some(number) = line.filter(|_| line != self.last_line) {
            self.listing.text += &format!("  ; line {number}");
            self.last_line = line;
        }
        self.listing.text.push('\n');
        self.listing.source_lines.push(line);
    }

    fn function(&mut self, function: &Function) {
        let (label, parameters) = (self.label(function.label), self.definitions(&function.parameters));
        self.line(0, &format!("function {} {label} ({parameters}) {{", function.name), Site::default());
        self.body(&function.body, 1);
        self.line(0, "}", Site::default());
    }

    fn body(&mut self, body: &[Instruction], depth: usize) {
        for instruction in body {
            let first = self.listing.source_lines.len();
            for value in self.schedule.before(instruction).to_vec() {
                if let Some((op, operands)) = self.module.values.operation(value) {
                    let text = format!("{} = {op} {}", self.definitions(&[value]), self.uses(operands));
                    self.line(depth, &text, self.module.values.site_of(value));
                }
            }
            let text = self.heading(instruction);
            self.line(depth, &text, instruction.site);
            self.listing.places.insert(instruction, first..self.listing.source_lines.len());
            let bodies = instruction.bodies();
            for (position, inner) in bodies.iter().enumerate() {
                self.body(inner, depth + 1);
                self.line(depth, if position + 1 < bodies.len() { "} else {" } else { "}" }, Site::default());
            }
        }
    }

    fn heading(&mut self, instruction: &Instruction) -> String {
        let mut words = Vec::new();
        if !instruction.results.is_empty() {
            words.push(format!("{} =", self.definitions(&instruction.results)));
        }
        words.push(instruction.mnemonic().to_owned());
        words.extend(instruction.label().map(|label| self.label(label)));
        match &instruction.kind {
            Kind::Jump(label) => words.push(self.label(*label)),
            Kind::Call(callee) => words.push(self.module.functions[callee.0].name.to_string()),
            Kind::Routine(number, _) | Kind::SetGlobal(number) | Kind::GetGlobal(number) => {
                words.push(format!("#{number}"))
            }
            Kind::Map(map) => words.push(format!("({}) over", self.definitions(&map.indices))),
            _ => {}
        }
        if let Some(inner) = instruction.as_loop() {
            if let Some((counter, start, end)) = instruction.bounds() {
                let [counter, start, end] = [counter, start, end].map(|value| self.value(value));
                words.push(format!("{counter} in {start}..{end}"));
                words.extend((inner.step != 1).then(|| format!("by {}", inner.step)));
            }
            if !inner.parameters.is_empty() {
                let (parameters, initial) =
                    (self.definitions(&inner.parameters), self.uses(instruction.initial_values()));
                words.push(format!("({parameters}) from ({initial})"));
            }
            words.extend(inner.hints.cold.then(|| "cold".to_owned()));
        } else if !instruction.arguments.is_empty() {
            words.push(self.uses(&instruction.arguments));
        }
        words.extend(instruction.label().map(|_| "{".to_owned()));
        words.join(" ")
    }
}
