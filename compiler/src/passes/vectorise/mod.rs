//! Runs several iterations of a counted loop at once, one in each lane of a vector.
//!
//! Any loop of a nest can be the one: vectorising an outer loop keeps the order of each inner sum,
//! so it needs no `fastmath`. A vector may span several registers, which is how loops are unrolled.
//! Branches become masks. When some lane would raise, leave the loop or take a rare branch, the
//! group is abandoned before it has stored anything and the original loop replays it. That loop also
//! runs the last few iterations, and all of them if a guard finds that memory overlaps.

mod candidate;
mod carried;
mod control;
mod flatten;
mod inner_loops;
mod lanes;
mod memory;
mod narrowing;
mod operations;
mod recurrences;
mod report;
mod tail;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use self::candidate::Candidate;
use self::carried::Carried;
use self::control::Exit;
use self::lanes::Lanes;
use self::memory::Store;
use self::recurrences::Recurrences;
use self::tail::Split;
use super::writer::mark_cold;
use super::{Remarks, Writer};
use crate::analysis::cost;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::lanes::{Guards, InLanes, guards};
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, Label, Loop, LoopHints, Module, Operands, Substitution, Value, Values,
    size, walk,
};
use crate::source::Sites;

/// Loops within the loop that is vectorised, and instructions in it.
const DEPTH_LIMIT: usize = 2;
const SIZE_LIMIT: usize = 600;
/// A chain of operations is translated by recursion.
const CHAIN_DEPTH_LIMIT: u32 = 2000;
/// The body is searched once for each value that it carries, and far fewer than this fit in registers.
const CARRIED_LIMIT: usize = 64;
/// The vector form must be estimated at this fraction of the other's time, or less.
const REQUIRED_GAIN: f64 = 0.85;
/// The two forms then have most of their work in common, so the estimate errs less.
const REQUIRED_PARTIAL_GAIN: f64 = 0.95;
/// Above this many cycles for one iteration, two registers of lanes are enough to keep the processor busy.
const HEAVY_BODY: f64 = 50.0;

const REGISTERS: usize = 16;
const SEPARATE_LANES: u8 = 8;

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
    accesses: Vec<InLanes>,
    /// Checked positions that equal their indices, because a negative one abandons the group.
    positions: Substitution,
    /// Code that hardly ever runs should be small rather than fast.
    is_in_rare_code: bool,
    has_separate_lanes: bool,
    wanted_apart: FxHashSet<Value>,
}

impl Builder for Vectoriser<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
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
            Some(inner) if inner.hints.is_aside => {
                _ = rewrite_loop(writer, context, instruction, &mut Remarks::default())
            }
            Some(inner) if !inner.hints.is_over_strips => {
                has_room |= rewrite_loop(writer, context, instruction, remarks)
            }
            _ => {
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
    let is_long = |inner: &Instruction| inner.arguments.iter().any(|&it| writer.values().depth(it) > CHAIN_DEPTH_LIMIT);
    let has_long_chain = inner_size <= SIZE_LIMIT && original.any(&mut { is_long });
    let outcome = match () {
        () if original.bounds().is_none() => Err("the number of its iterations is not known beforehand".into()),
        () if inner_depth > 0 && !has_room => Err("the loops within it are vectorised instead".into()),
        () if inner_depth > DEPTH_LIMIT || inner_size > SIZE_LIMIT || has_long_chain => {
            Err("it holds too much code".into())
        }
        () if original.initial_values().len() > CARRIED_LIMIT => Err("it carries too many values".into()),
        () => {
            let values = writer.values();
            let whole = profitable_candidate(values, context, &original, &scalar, inner_depth);
            let obstacle = match &whole {
                Ok(whole) if whole.has_separate_lanes => whole.serial_obstacle(values),
                other => other.as_ref().err().cloned(),
            };
            let cost = |values: &Values, it: &Candidate| it.cost(values, context.functions);
            let partial = obstacle
                .as_ref()
                .filter(|_| inner_depth == 0)
                .and_then(|_| partial_candidate(values, context, &original));
            match partial
                .filter(|partial| whole.as_ref().ok().is_none_or(|whole| cost(values, partial) < cost(values, whole)))
            {
                Some(partial) => Ok(Candidate { partial_because: obstacle, ..partial }),
                None => whole,
            }
        }
    };
    match outcome {
        Ok(candidate) => {
            candidate.report(writer.values(), &original, remarks);
            let has_room = candidate.has_separate_lanes
                || candidate.partial_because.is_some()
                || candidate.carried.iter().any(Carried::is_serial);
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
            // The library's searches and retries, as in a dict or a random draw, are not loops to their user.
            if original.bounds().is_some() || context.sites.is_written_loop(original.site) {
                remarks.note(original.site, format!("not vectorised: {obstacle}"));
            }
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
    let mut candidate = Vectoriser::translate(values, context, original, lanes, None)?;
    // Cranelift makes all of a body's loads before it uses any.
    let loaded = loaded_registers(values, &candidate.inner.body);
    if loaded > REGISTERS && lanes > fewest {
        lanes = fewest.max(lanes >> if loaded > 2 * REGISTERS { 2 } else { 1 });
        candidate = Vectoriser::translate(values, context, original, lanes, None)?;
    }
    // Each lane that is handled by itself takes a register for its offset.
    if candidate.has_separate_lanes && lanes > SEPARATE_LANES {
        candidate = Vectoriser::translate(values, context, original, SEPARATE_LANES, None)?;
    }
    if candidate.cost(values, context.functions) > REQUIRED_GAIN * scalar_cost {
        let otherwise = match inner_depth {
            0 => "handling its elements one by one would take as long as it saves",
            _ => "vectorising the loops within it, or none, is faster",
        };
        return Err(candidate.serial_obstacle(values).unwrap_or_else(|| otherwise.into()));
    }
    Ok(candidate)
}

fn partial_candidate(values: &mut Values, context: &Context, original: &Instruction) -> Option<Candidate> {
    let split = Split::of(values, context.functions, original)?;
    let candidate = Vectoriser::translate(values, context, original, tail::LANES, Some(&split)).ok()?;
    let is_faster = candidate.cost(values, context.functions)
        <= REQUIRED_PARTIAL_GAIN * cost::of_iteration(values, context.functions, original);
    Some(candidate).filter(|_| is_faster)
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
    match construct.as_loop() {
        _ if lanes >= 2 => Ok((lanes as u8, per_register as u8)),
        Some(outer) if outer.hints.collapsed => Err("the loops within it run through all of its rows at once".into()),
        _ => Err("it never has a second iteration".into()),
    }
}

impl<'a> Vectoriser<'a> {
    /// With a split, only its head is done in vectors.
    fn translate(
        values: &'a mut Values,
        context: &'a Context<'a>,
        construct: &Instruction,
        lanes: u8,
        split: Option<&Split>,
    ) -> Result<Candidate, Obstacle> {
        let (carried, construct) = match split {
            Some(_) => (vec![Carried::Serial { would_regroup: false }; construct.results.len()], construct.clone()),
            None => {
                let carried = carried::classify(values, construct);
                let exposed = flatten::expose_recurrences(values, context.functions, construct, &carried)?;
                (carried, exposed)
            }
        };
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
        let recurring = if split.is_some() { &[] } else { &carried[..] };
        let mut this = Vectoriser {
            active: Lanes::Uniform(values.bool(true)),
            translations: [(original_counter, Lanes::Linear { first: counter, step: values.int(1) })]
                .into_iter()
                .collect(),
            wanted_apart: memory::wanted_apart(values, &original.body, split.map_or(&[], |split| &split.inputs)),
            recurrences: Recurrences::new(Invariance::of(values, &construct), original, recurring, &parameters),
            values,
            context,
            body: Body::new(),
            lanes,
            exits: BTreeMap::new(),
            labels: vec![original.label],
            unions: FxHashMap::default(),
            retreat: Some(way_back.clone()),
            has_retreat: false,
            pending_stores: Some(Vec::new()),
            accesses: Vec::new(),
            positions: Substitution::default(),
            is_in_rare_code: false,
            has_separate_lanes: false,
        };
        let (next, guards) = match split {
            Some(split) => {
                let guards = Guards { whole: split.guard, quick: split.guard, group: this.values.bool(true) };
                (this.split_iteration(original, split, &parameters)?, guards)
            }
            None => {
                let (next, group) = (this.iteration(original, &carried, &parameters)?, (counter, lanes.into()));
                (next, guards(this.values, context.sites, &construct, &this.accesses, group)?)
            }
        };
        this.flush_stores();
        this.jump(label, &next);
        let body = std::mem::take(&mut this.body);
        (this.retreat, this.active) = (Some(way_back), Lanes::Uniform(this.values.bool(true)));
        let is_group_unsafe = Lanes::Uniform(this.values.not(guards.group));
        this.retreat_if(is_group_unsafe, "")?;
        this.body.extend(body);
        let (step, hints) = (lanes.into(), LoopHints::default());
        Ok(Candidate {
            inner: Loop { label, counter: Some(counter), step, parameters, body: this.body, hints },
            carried,
            guards,
            retreat: this.has_retreat.then_some(retreat),
            has_separate_lanes: this.has_separate_lanes,
            partial_because: None,
        })
    }
}
