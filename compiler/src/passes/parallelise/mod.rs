//! Shares the iterations of a `prange`, or of an array expression under `parallel=True`, among threads.
//!
//! The loop becomes a function of its bounds. The runtime calls that for chunks of the range, through
//! the module's task, and the caller combines their reductions in order. If the runtime declines, or
//! a guard finds that iterations could collide, the caller runs the whole range itself.

mod draws;
mod histograms;
mod outline;

use self::draws::Draws;
use self::histograms::Histograms;
use self::outline::{Outlined, Outliner};
use super::{Remarks, Writer};
use crate::Diagnostic;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::threads;
use crate::analysis::memory::touches::Context;
use crate::analysis::reductions::{self, Combination};
use crate::ir::{Body, Builder, FunctionId, Instruction, Module, Op, Primitive, Threads, Value, Values, walk};

/// A loop of the library with no more iterations than this, and no loops within, is never worth sharing.
const FEW_TRIPS: i128 = 1024;
/// The body is searched once for each value that it carries.
const CARRIED_LIMIT: usize = 256;

/// Why a loop runs on one thread, in the user's terms.
type Obstacle = String;

/// How the chunks' values of something that the loop carries make its result.
#[derive(Clone, Copy)]
enum Gathering {
    Combined(Combination),
    /// A sum or product of Python ints, and the position of the flag that says whether it has overflowed.
    Checked(Op, usize),
    /// Each iteration sets it without reading it.
    Last,
}

struct Paralleliser<'a> {
    context: Context<'a>,
    remarks: &'a mut Remarks,
    outlined: Vec<Outlined>,
}

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    let is_candidate =
        &mut |inner: &Instruction| inner.as_loop().is_some_and(|inner| inner.hints.threads != Threads::Never);
    if !module.functions.iter().flat_map(|function| &function.body).any(|instruction| instruction.any(is_candidate)) {
        return;
    }
    let Module { values, functions, sites, task, .. } = module;
    let originals = functions.clone();
    let context = Context::new(&originals, sites);
    let mut paralleliser = Paralleliser { context, remarks, outlined: Vec::new() };
    for function in functions.iter_mut().filter(|function| !function.pure) {
        let mut writer = Writer::new(values);
        paralleliser.rewrite(&mut writer, std::mem::take(&mut function.body));
        function.body = writer.finish();
    }
    if !paralleliser.outlined.is_empty() {
        let entry = outline::task(values, &paralleliser.outlined, &paralleliser.context.globals);
        functions.extend(paralleliser.outlined.into_iter().map(|outlined| outlined.function));
        *task = Some(FunctionId(functions.len()));
        functions.push(entry);
    }
}

impl Paralleliser<'_> {
    fn rewrite(&mut self, writer: &mut Writer, body: Body) {
        for mut instruction in body {
            let threads = instruction
                .as_loop()
                .filter(|inner| !inner.hints.cold)
                .map_or(Threads::Never, |inner| inner.hints.threads);
            if threads != Threads::Never && self.share(writer, &instruction, threads) {
                continue;
            }
            // The loops within one of the library's are short.
            for inner in instruction.bodies_mut().iter_mut().filter(|_| threads != Threads::Allowed) {
                *inner = writer.nested(|writer| self.rewrite(writer, std::mem::take(inner))).0;
            }
            writer.body().push(instruction);
        }
    }

    /// The condition under which no iterations collide, once these histograms are set apart.
    fn guard(
        &self,
        values: &mut Values,
        construct: &Instruction,
        threads: Threads,
    ) -> Result<(Value, Option<Histograms>), Obstacle> {
        threads::guard(values, &self.context, construct, threads).map(|guard| (guard, None)).or_else(|obstacle| {
            let found =
                (threads != Threads::Allowed).then(|| Histograms::of(values, self.context.functions, construct));
            let histograms = found.flatten().ok_or(obstacle)?;
            let rest = threads::guard(values, &self.context, &histograms.rest, threads)?;
            Ok((values.and(rest, histograms.guard), Some(histograms)))
        })
    }

    /// Appends the parallel form of a loop, if it has one.
    fn share(&mut self, writer: &mut Writer, construct: &Instruction, threads: Threads) -> bool {
        let (values, site) = (writer.values(), construct.site);
        values.site = site;
        let most_trips = values.range(construct.arguments[1]).high - values.range(construct.arguments[0]).low;
        let is_small = most_trips <= FEW_TRIPS && !construct.bodies()[0].iter().any(Instruction::has_loop);
        if most_trips <= 1 || (threads == Threads::Allowed && is_small) {
            return false;
        }
        let plan = gatherings(values, construct).and_then(|gatherings| {
            let draws = Draws::of(values, &self.context, construct)?;
            let guarded = match &draws {
                None => self.guard(values, construct, threads)?,
                // A loop with histograms may run a second time, and draws cannot be taken back.
                Some(draws) => {
                    let guard = threads::guard(values, &self.context, construct, threads)?;
                    (values.and(guard, draws.guard), None)
                }
            };
            Ok((gatherings, guarded, draws))
        });
        match plan {
            Ok((gatherings, (guard, histograms), draws)) => {
                let how = if histograms.is_some() { ", with each part adding to an array of its own" } else { "" };
                let unless = match (values.as_bool(guard), draws.as_ref().is_some_and(Draws::picks_generators)) {
                    (Some(_), false) => "",
                    (None, false) => ", unless its arrays overlap",
                    (Some(_), true) => ", unless two iterations have one generator",
                    (None, true) => ", unless its arrays overlap or two iterations have one generator",
                };
                self.remarks.note(site, format!("runs in parallel{how}{unless}"));
                let (number, id) =
                    (self.outlined.len(), FunctionId(self.context.functions.len() + self.outlined.len()));
                let outliner = Outliner { context: &self.context, construct, number, id, draws };
                self.outlined.push(match histograms {
                    Some(histograms) => outliner.replace_in_parts(writer, &gatherings, guard, &histograms),
                    None => outliner.replace(writer, &gatherings, guard),
                });
                return true;
            }
            Err(_) if threads == Threads::Allowed => {}
            Err(obstacle) => {
                self.remarks.note(site, format!("not run in parallel: {obstacle}"));
                let warning = Diagnostic {
                    code: "serial-prange",
                    message: format!("this loop runs on one thread, since {obstacle}"),
                    hint: "write `range`; or, if iterations never touch each other's elements, `prange(n, independent=True)`".into(),
                    trace: self.context.sites.trace(site),
                };
                if !self.remarks.warnings.iter().any(|earlier| earlier.location() == warning.location()) {
                    self.remarks.warnings.push(warning);
                }
            }
        }
        false
    }
}

fn gatherings(values: &Values, construct: &Instruction) -> Result<Vec<Gathering>, Obstacle> {
    let Some(inner) = construct.as_loop().filter(|_| construct.exits().is_empty()) else {
        return Err("it can be left early, by `break`, `return` or a caught exception".into());
    };
    if inner.parameters.len() > CARRIED_LIMIT {
        return Err(format!("it carries more than {CARRIED_LIMIT} values from one iteration to the next"));
    }
    let is_unread = |parameter: Value| {
        let (mut unrelated, mut is_unread) = (Invariance::apart_from(values, [parameter]), true);
        walk(&inner.body, &mut |each| is_unread &= unrelated.holds_for_all(values, &each.arguments));
        is_unread
    };
    let gathering = |(position, &parameter): (usize, &Value)| {
        let primitive = values.primitive(parameter);
        match reductions::combination(values, inner, position) {
            Some(combination @ Combination::Extreme { .. }) => Ok(Gathering::Combined(combination)),
            Some(combination) if inner.hints.regroup || !primitive.is_float() => Ok(Gathering::Combined(combination)),
            _ if primitive != Primitive::Buffer && is_unread(parameter) => Ok(Gathering::Last),
            _ if primitive == Primitive::I64
                && let Some((op, flag)) = reductions::checked_combination(values, inner, position) =>
            {
                Ok(Gathering::Checked(op, flag))
            }
            _ => {
                let name = values.name(parameter).map_or("a value".into(), |name| format!("`{name}`"));
                Err(format!("each iteration needs {name} from the one before"))
            }
        }
    };
    inner.parameters.iter().enumerate().map(gathering).collect()
}
