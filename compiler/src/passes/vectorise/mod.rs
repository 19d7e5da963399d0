//! Runs several iterations of a counted loop at once, one in each lane of a vector.
//!
//! Any loop of a nest can be the one: vectorising an outer loop keeps the order of each inner sum,
//! so it needs no `fastmath`. A vector may span several registers, which is how loops are unrolled.
//! Branches become masks. When some lane would raise, leave the loop or take a rare branch, the
//! group is abandoned before it has stored anything and the original loop replays it. That loop also
//! runs the last few iterations, and all of them if a guard finds that memory overlaps.

mod carried;
mod control;
mod dependences;
mod flatten;
mod lanes;
mod memory;
mod narrowing;
mod operations;
mod recurrences;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::carried::Carried;
use self::control::Exit;
use self::dependences::Guards;
use self::lanes::Lanes;
use self::memory::{Access, Store};
use self::recurrences::Recurrences;
use super::writer::mark_cold;
use super::{Remarks, Writer};
use crate::analysis::cost;
use crate::analysis::invariance::Invariance;
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, Label, Loop, LoopHints, Module, Op, Operands, Substitution, Value,
    Values, size, walk,
};
use crate::source::Sites;

/// Loops within the loop that is vectorised, and instructions in it.
const DEPTH_LIMIT: usize = 2;
const SIZE_LIMIT: usize = 600;
/// The vector form must be estimated at this fraction of the other's time, or less.
const REQUIRED_GAIN: f64 = 0.85;
/// Above this many cycles for one iteration, two registers of lanes are enough to keep the processor busy.
const HEAVY_BODY: f64 = 20.0;

const REGISTERS: usize = 16;

/// Why a loop is not vectorised, in the user's terms.
type Obstacle = String;

struct Context<'a> {
    functions: &'a [Function],
    sites: &'a Sites,
}

/// Translates one iteration of a loop into code for a group of iterations.
struct Vectoriser<'a> {
    values: &'a mut Values,
    context: &'a Context<'a>,
    body: Body,
    lanes: u8,
    translations: FxHashMap<Value, Lanes>,
    /// The lanes that are running the current code.
    active: Lanes,
    /// The lanes that have jumped to each label, and with what.
    exits: BTreeMap<Label, Exit>,
    /// The labels within the loop. A jump to any other leaves it.
    labels: Vec<Label>,
    /// Pairs of masks that together make a third.
    unions: FxHashMap<(Lanes, Lanes), Lanes>,
    /// Where to go to abandon the group, and with what; `None` once something has been stored.
    retreat: Option<(Label, Operands)>,
    has_retreat: bool,
    /// Stores wait here for the end of the iteration, unless they are in a real branch or an inner loop.
    pending_stores: Option<Vec<Store>>,
    recurrences: Recurrences,
    accesses: Vec<Access>,
    /// Checked positions that equal their indices, because a negative one abandons the group.
    positions: Substitution,
    /// Code that hardly ever runs should be small rather than fast.
    is_in_rare_code: bool,
    has_separate_lanes: bool,
}

impl Builder for Vectoriser<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

/// A vector loop that still lacks its bounds.
struct Candidate {
    inner: Loop,
    carried: Vec<Carried>,
    guards: Guards,
    /// The label that an abandoned group jumps to, with its counter and parameters.
    retreat: Option<Label>,
    has_separate_lanes: bool,
}

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for index in 0..module.functions.len() {
        if !module.functions[index].pure {
            let body = std::mem::take(&mut module.functions[index].body);
            let mut writer = Writer::new(&mut module.values);
            rewrite(&mut writer, &Context { functions: &module.functions, sites: &module.sites }, body, remarks);
            module.functions[index].body = writer.finish();
        }
    }
}

fn depth(body: &[Instruction]) -> usize {
    let of = |instruction: &Instruction| {
        usize::from(instruction.as_loop().is_some())
            + instruction.bodies().iter().map(|inner| depth(inner)).max().unwrap_or(0)
    };
    body.iter().map(of).max().unwrap_or(0)
}

/// Returns whether some loop was left that the loop around it might do better for.
fn rewrite(writer: &mut Writer, context: &Context, body: Body, remarks: &mut Remarks) -> bool {
    let mut has_room = false;
    for mut instruction in body {
        match instruction.as_loop() {
            Some(inner) if inner.hints.cold => writer.body().push(instruction),
            Some(_) => has_room |= rewrite_loop(writer, context, instruction, remarks),
            None => {
                for inner in instruction.bodies_mut() {
                    let (code, room) = writer.nested(|writer| rewrite(writer, context, std::mem::take(inner), remarks));
                    (*inner, has_room) = (code, has_room || room);
                }
                writer.body().push(instruction);
            }
        }
    }
    has_room
}

fn rewrite_loop(writer: &mut Writer, context: &Context, original: Instruction, remarks: &mut Remarks) -> bool {
    let (mut scalar, mut inner_remarks) = (original.clone(), Remarks::default());
    let body = &mut scalar.bodies_mut()[0];
    let (inner_depth, inner_size) = (depth(body), size(body));
    let (code, has_room) = writer.nested(|writer| rewrite(writer, context, std::mem::take(body), &mut inner_remarks));
    *body = code;
    writer.values().site = original.site;
    let outcome = match () {
        () if original.bounds().is_none() => Err("the number of its iterations is not known beforehand".into()),
        () if inner_depth > 0 && !has_room => Err("the loops within it are vectorised instead".into()),
        () if inner_depth > DEPTH_LIMIT || inner_size > SIZE_LIMIT => Err("it holds too much code".into()),
        () => profitable_candidate(writer.values(), context, &original, &scalar, inner_depth),
    };
    match outcome {
        Ok(candidate) => {
            remarks.note(original.site, candidate.describe(inner_depth > 0));
            walk(&original.bodies()[0], &mut |inner| {
                inner
                    .as_loop()
                    .filter(|inner| !inner.hints.cold)
                    .into_iter()
                    .for_each(|_| remarks.note(inner.site, "runs on the vectors of the loop around it"));
            });
            let has_room = candidate.has_separate_lanes || candidate.carried.iter().any(Carried::is_serial);
            if inner_depth == 0 {
                mark_cold(std::slice::from_mut(&mut scalar));
                // With a guard that always holds, the scalar loop only ever runs part of a group.
                if let Kind::Loop(inner) = &mut scalar.kind {
                    inner.hints.brief = writer.values().as_bool(candidate.guards.whole) == Some(true);
                }
            }
            candidate.assemble(writer, scalar);
            has_room
        }
        Err(obstacle) => {
            remarks.note(original.site, format!("not vectorised: {obstacle}"));
            remarks.append(inner_remarks);
            writer.body().push(scalar);
            inner_depth == 0 || has_room
        }
    }
}

fn profitable_candidate(
    values: &mut Values,
    context: &Context,
    original: &Instruction,
    scalar: &Instruction,
    inner_depth: usize,
) -> Result<Candidate, Obstacle> {
    let scalar_cost = cost::of_iteration(values, context.functions, scalar);
    let (mut lanes, fewest) = choose_lanes(values, original, if inner_depth == 0 { scalar_cost } else { 0.0 })?;
    let mut candidate = Vectoriser::translate(values, context, original, lanes)?;
    // Cranelift makes all of a body's loads before it uses any.
    let loaded = loaded_registers(values, &candidate.inner.body);
    if loaded > REGISTERS && lanes > fewest {
        lanes = fewest.max(lanes >> if loaded > 2 * REGISTERS { 2 } else { 1 });
        candidate = Vectoriser::translate(values, context, original, lanes)?;
    }
    let probe = Instruction {
        kind: Kind::Loop(Box::new(candidate.inner.clone())),
        arguments: Operands::new(),
        results: Operands::new(),
        site: original.site,
    };
    if cost::of_iteration(values, context.functions, &probe) > REQUIRED_GAIN * scalar_cost * f64::from(lanes) {
        return Err(
            match candidate.carried.iter().zip(&candidate.inner.parameters).find(|(carried, _)| carried.is_serial()) {
                Some((carried, &parameter)) => carried.explain(values, parameter),
                None if inner_depth > 0 => "vectorising the loops within it, or none, is faster".into(),
                None => "handling its elements one by one would take as long as it saves".into(),
            },
        );
    }
    Ok(candidate)
}

/// The most registers that the loads of any one body fill.
fn loaded_registers(values: &Values, body: &[Instruction]) -> usize {
    let loads = body.iter().filter(|instruction| matches!(instruction.kind, Kind::Load { .. }));
    let own = loads.map(|load| values.ty(load.results[0]).registers()).sum();
    body.iter().flat_map(Instruction::bodies).map(|inner| loaded_registers(values, inner)).fold(own, usize::max)
}

/// Enough lanes to fill several registers with the widest data, and enough to fill one.
fn choose_lanes(values: &Values, construct: &Instruction, cost: f64) -> Result<(u8, u8), Obstacle> {
    let (mut widest, mut carried_values) = (0, 0);
    walk(std::slice::from_ref(construct), &mut |inner| {
        let data = match &inner.kind {
            Kind::Store => &inner.arguments[2..],
            Kind::Load { .. } | Kind::Call(_) => &inner.results[..],
            Kind::Loop(inner) => &inner.parameters[..],
            _ => &[],
        };
        widest = data.iter().map(|&value| values.ty(value).size()).fold(widest, usize::max);
        carried_values += inner.as_loop().map_or(0, |inner| inner.parameters.len());
    });
    let registers = if cost > HEAVY_BODY || carried_values > 2 { 2 } else { 4 };
    let most_trips = construct.bounds().map_or(0, |(_, start, end)| values.range(end).high - values.range(start).low);
    let per_register = 16 / if widest == 0 { 8 } else { widest };
    let mut lanes = (registers * per_register).min(32);
    while lanes as i128 > most_trips && lanes > 1 {
        lanes /= 2;
    }
    if lanes < 2 { Err("it has too few iterations".into()) } else { Ok((lanes as u8, per_register as u8)) }
}

impl<'a> Vectoriser<'a> {
    fn translate(
        values: &'a mut Values,
        context: &'a Context<'a>,
        construct: &Instruction,
        lanes: u8,
    ) -> Result<Candidate, Obstacle> {
        let carried = carried::classify(values, construct);
        let construct = &flatten::expose_recurrences(values, context.functions, construct, &carried)?;
        let (Some(original), Some((original_counter, start, end))) = (construct.as_loop(), construct.bounds()) else {
            unreachable!("only counted loops are tried")
        };
        let (label, retreat, counter) = (values.new_label(), values.new_label(), values.counter(start, end));
        values.inherit_name(counter, original_counter);
        let parameters: Operands = carried
            .iter()
            .zip(&original.parameters)
            .map(|(carried, &parameter)| carried.parameter(values, parameter, lanes))
            .collect();
        let way_back = (retreat, [counter].into_iter().chain(parameters.iter().copied()).collect());
        let invariance = Invariance::of(values, construct);
        let mut this = Vectoriser {
            active: Lanes::Uniform(values.bool(true)),
            translations: [(original_counter, Lanes::Linear { first: counter, step: values.int(1) })]
                .into_iter()
                .collect(),
            values,
            context,
            body: Body::new(),
            lanes,
            exits: BTreeMap::new(),
            labels: vec![original.label],
            unions: FxHashMap::default(),
            retreat: Some(way_back.clone()),
            recurrences: Recurrences::new(invariance, original, &carried, &parameters),
            has_retreat: false,
            pending_stores: Some(Vec::new()),
            accesses: Vec::new(),
            positions: Substitution::default(),
            is_in_rare_code: false,
            has_separate_lanes: false,
        };
        let next = this.iteration(original, &carried, &parameters)?;
        this.flush_stores();
        this.jump(label, &next);
        let guards = this.independence(construct, counter)?;
        let body = std::mem::take(&mut this.body);
        (this.retreat, this.active) = (Some(way_back), Lanes::Uniform(this.values.bool(true)));
        let is_group_unsafe = Lanes::Uniform(this.values.not(guards.group));
        this.retreat_if(is_group_unsafe, "")?;
        this.body.extend(body);
        let inner = Loop {
            label,
            counter: Some(counter),
            step: lanes.into(),
            parameters,
            body: this.body,
            hints: LoopHints::default(),
        };
        Ok(Candidate {
            inner,
            carried,
            guards,
            retreat: this.has_retreat.then_some(retreat),
            has_separate_lanes: this.has_separate_lanes,
        })
    }
}

impl Candidate {
    fn describe(&self, is_outer: bool) -> String {
        let mut text = format!("vectorised, {} iterations at a time", self.inner.step);
        text += if is_outer { ", around its inner loops" } else { "" };
        text += if self.has_separate_lanes { ", with some elements handled one by one" } else { "" };
        text +=
            if self.carried.iter().any(Carried::is_serial) { ", keeping the order of what it accumulates" } else { "" };
        text
    }

    /// Appends the vector loop from `from`, and returns the next index with the carried values there.
    fn run_groups(
        &self,
        writer: &mut Writer,
        guard: Value,
        from: Value,
        end: Value,
        initial: &[Value],
    ) -> (Value, Operands) {
        let values = writer.values();
        let last = values.binary(Op::Maximum, end, from);
        let count = values.subtract(last, from);
        let whole_groups = values.with_constant(Op::And, count, -self.inner.step);
        let (groups_end, has_group) =
            (values.add(from, whole_groups), values.with_constant(Op::NotEqual, whole_groups, 0));
        let runs = values.and(has_group, guard);
        let reached = writer.branch(runs, |writer, runs| {
            if runs { self.run_to(writer, from, groups_end, initial) } else { [&[from], initial].concat().into() }
        });
        (reached[0], reached[1..].into())
    }

    fn run_to(&self, writer: &mut Writer, from: Value, groups_end: Value, initial: &[Value]) -> Operands {
        let values = writer.values();
        let lanes = self.inner.step as u8;
        let starts: Operands =
            self.carried.iter().zip(initial).map(|(carried, &initial)| carried.start(values, initial, lanes)).collect();
        let run = |writer: &mut Writer| {
            let results = writer.produce_like(
                Kind::Loop(Box::new(self.inner.clone())),
                &[&[from, groups_end], &starts[..]].concat(),
                &starts,
            );
            [groups_end].into_iter().chain(results).collect::<Operands>()
        };
        let reached = match self.retreat {
            None => run(writer),
            Some(label) => {
                let (code, reached) = writer.nested(|writer| {
                    let reached = run(writer);
                    writer.jump(label, &reached);
                    reached
                });
                writer.produce_like(Kind::Block(label, code), &[], &reached)
            }
        };
        let finish = |((carried, &lanes), &initial): ((&Carried, &Value), &Value)| {
            carried.finish(writer.values(), lanes, initial)
        };
        [reached[0]].into_iter().chain(self.carried.iter().zip(&reached[1..]).zip(initial).map(finish)).collect()
    }

    /// Appends the whole replacement for a loop, which has the results of `scalar`.
    fn assemble(self, writer: &mut Writer, mut scalar: Instruction) {
        let (start, end, initial) = (scalar.arguments[0], scalar.arguments[1], Operands::from(scalar.initial_values()));
        let Guards { whole, quick, .. } = self.guards;
        let guard = if whole == quick {
            whole
        } else {
            let fails = writer.values().not(quick);
            let fails = writer.values().unary(Op::Rarely, fails);
            writer.branch(fails, |writer, fails| {
                [if fails { whole } else { writer.values().bool(true) }].into_iter().collect()
            })[0]
        };
        if self.retreat.is_none() {
            let (next, carried) = self.run_groups(writer, guard, start, end, &initial);
            scalar.arguments = [next, end].into_iter().chain(carried).collect();
            return writer.body().push(scalar);
        }
        let (done, again) = (writer.values().new_label(), writer.values().new_label());
        let parameters = writer.fresh_like(&[&[start], &initial[..]].concat());
        let results = std::mem::take(&mut scalar.results);
        let (body, ()) = writer.nested(|writer| {
            let (next, carried) = self.run_groups(writer, guard, parameters[0], end, &parameters[1..]);
            let values = writer.values();
            let (left, group) = (values.subtract(end, next), values.int(self.inner.step));
            let (is_last, is_over) = (values.is_within(left, group), values.less_equal(end, next));
            let (is_last, is_unguarded) = (values.or(is_last, is_over), values.not(guard));
            let (is_last, after_group) = (values.or(is_last, is_unguarded), values.add(next, group));
            let stop = values.select(is_last, end, after_group);
            let replayed = writer.produce_like(scalar.kind, &[&[next, stop], &carried[..]].concat(), &results);
            writer.when(is_last, |writer, _| writer.jump(done, &replayed));
            writer.jump(again, &[&[stop], &replayed[..]].concat());
        });
        let hints = LoopHints { cold: true, ..LoopHints::default() };
        let resume = Kind::Loop(Box::new(Loop { label: again, counter: None, step: 1, parameters, body, hints }));
        let (code, ()) = writer.nested(|writer| writer.append(resume, &[&[start], &initial[..]].concat(), &[]));
        writer.append(Kind::Block(done, code), &[], &results);
    }
}
