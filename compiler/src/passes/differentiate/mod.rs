//! Gives each region that the library has marked its derivative, in forward or in reverse mode.
//!
//! ```text
//! y = x[i] * c      =>      forward:  y = x[i] * c; y' = x'[i] * c
//!                           reverse:  y = x[i] * c; ...; x'[i] += y' * c
//! ```
//!
//! The derivatives of what a buffer holds are in its *shadow*, at the same offsets, so views, containers and records need
//! no rules of their own. It runs after fusion, so that no temporary which that removes is kept or gets a shadow. A
//! derivative is ordinary code to the later passes, and to the derivative of a lower level.

mod activity;
mod erase;
mod forward;
mod reverse;
mod slopes;
mod study;

use rustc_hash::{FxHashMap, FxHashSet};

use self::study::Study;
use crate::Diagnostic;
use crate::ir::{
    Body, Function, FunctionId, Instruction, Kind, Level, Marker, Module, Substitution, Value, Values, walk,
};
use crate::source::Sites;

/// Each level multiplies the code.
const VALUE_LIMIT: usize = 2_000_000;

/// The highest level of any marker; 0 if the module has no derivative.
pub fn highest_level(module: &Module) -> Level {
    let mut highest = 0;
    for function in &module.functions {
        walk(&function.body, &mut |instruction| {
            if let Kind::Marker(level, _) = instruction.kind {
                highest = highest.max(level);
            }
        });
    }
    highest
}

pub fn run(module: &mut Module) -> Result<(), Diagnostic> {
    for level in (1..=highest_level(module)).rev() {
        let globals = hidden_inputs(module);
        for id in functions_in_use(module) {
            let Module { values, functions, sites, .. } = &mut *module;
            let mut body = std::mem::take(&mut functions[id.0].body);
            let mut finder = Finder { values, functions, sites, globals: &globals, level, added: Vec::new() };
            finder.body(&mut body)?;
            let added = finder.added;
            functions[id.0].body = body;
            functions.extend(added);
        }
    }
    erase::all(module);
    Ok(())
}

/// Lowering leaves others, whose refusals concern nobody.
fn functions_in_use(module: &Module) -> Vec<FunctionId> {
    let mut used = Vec::from_iter([FunctionId(0)].into_iter().chain(module.resume));
    let (mut seen, mut next) = (FxHashSet::from_iter(used.clone()), 0);
    while let Some(&id) = used.get(next) {
        next += 1;
        walk(&module.functions[id.0].body, &mut |instruction| {
            if let Kind::Call(callee) = instruction.kind {
                used.extend(seen.insert(callee).then_some(callee));
            }
        });
    }
    used
}

fn hidden_inputs(module: &Module) -> FxHashMap<Value, u32> {
    let mut globals = FxHashMap::default();
    for function in &module.functions {
        walk(&function.body, &mut |instruction| match instruction.kind {
            Kind::SetGlobal(number) => _ = globals.insert(instruction.arguments[0], number),
            Kind::GetGlobal(number) => _ = globals.insert(instruction.results[0], number),
            _ => {}
        });
    }
    globals
}

/// A lower level may meet a derived function beside its original, and needs each value and label to have one definition.
fn renewed(values: &mut Values, function: &Function) -> Function {
    let mut substitution = Substitution::default();
    let parameters = substitution.renew(values, &function.parameters).into_vec();
    let label = substitution.renew_label(values, function.label);
    let (name, results) = (function.name.clone(), function.results.clone());
    Function { name, parameters, results, label, body: substitution.body(values, &function.body), ..*function }
}

/// Finds the regions of one level in a function.
struct Finder<'a> {
    values: &'a mut Values,
    functions: &'a [Function],
    sites: &'a Sites,
    globals: &'a FxHashMap<Value, u32>,
    level: Level,
    added: Vec<Function>,
}

impl Finder<'_> {
    fn body(&mut self, body: &mut Body) -> Result<(), Diagnostic> {
        let mut begin = None;
        for mut instruction in std::mem::take(body) {
            match (&instruction.kind, begin) {
                (&Kind::Marker(level, Marker::Begin { .. }), _) if level == self.level => begin = Some(body.len()),
                (&Kind::Marker(level, Marker::End), Some(start)) if level == self.level => {
                    let region = body.split_off(start);
                    body.extend(self.region(&region[0], &region[1..], instruction.arguments[0])?);
                    begin = None;
                    continue;
                }
                (_, None) => instruction.bodies_mut().iter_mut().try_for_each(|inner| self.body(inner))?,
                _ => {}
            }
            body.push(instruction);
        }
        Ok(())
    }

    fn region(&mut self, begin: &Instruction, code: &[Instruction], sweeps: Value) -> Result<Body, Diagnostic> {
        let Kind::Marker(level, Marker::Begin { is_reverse, overlap }) = begin.kind else {
            unreachable!("a region starts with its marker")
        };
        self.values.site = begin.site;
        let study = Study::of(self.values, self.functions, code, self.globals, level, overlap);
        if let Some(loss) = study.activity.loss {
            return Err(loss.refusal(self.sites));
        }
        let first_added = self.functions.len() + self.added.len();
        let mut body = study.guard(self.values);
        let (derived, functions) = match is_reverse {
            true => reverse::region(self.values, &study, code, sweeps, first_added),
            false => forward::region(self.values, &study, code, first_added),
        };
        if self.values.len() > VALUE_LIMIT {
            return Err(Diagnostic {
                code: "limit",
                message: "this derivative exceeds the limit on the work of compiling it".into(),
                hint: "take fewer derivatives of derivatives, or split the function".into(),
                trace: self.sites.trace(begin.site),
            });
        }
        body.extend(derived);
        self.added.extend(functions.iter().map(|function| renewed(self.values, function)));
        Ok(body)
    }
}
