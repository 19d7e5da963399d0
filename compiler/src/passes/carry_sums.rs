//! Keeps what a backward loop adds to memory in registers, until no later iteration adds to the same place.
//!
//! ```text
//! loop i { a[0] += x }                   =>   s = loop i (s = 0) { continue s + x }; a[0] += s
//! loop i { a[i] += x; a[i + 1] += y }    =>   s = loop i (s = 0) { a[i] += s + x; continue y }; a[end] += s
//! ```
//!
//! Reverse mode turns each load into such an addition, so a loop that only read its neighbours would otherwise depend on them.

use std::collections::BTreeMap;

use super::writer::{Writer, mark_cold};
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::{Access, Writes};
use crate::ir::{Body, Builder, Function, Instruction, Kind, Module, Op, Operands, Substitution, Value, Values, walk};

/// Each takes a register, and in a vector loop several.
const CARRIED_LIMIT: usize = 12;
/// The most iterations for which an addition waits.
const LAG_LIMIT: i64 = 4;

/// A store of the sum of an amount and what was at its place, neither of which anything else uses.
#[derive(Clone, Copy)]
struct Addition {
    buffer: Value,
    offset: Value,
    loaded: Value,
    total: Value,
    amount: Value,
}

/// Additions to places that one iteration after another reaches.
struct Window {
    /// The bytes by which they move in an iteration. If none, all are to one place.
    stride: i64,
    /// Each with the number of iterations until the first reaches its place.
    additions: Vec<(usize, Addition)>,
}

impl Window {
    fn carried_count(&self) -> usize {
        if self.stride == 0 { 1 } else { self.additions.last().map_or(0, |&(lag, _)| lag) }
    }
}

pub fn run(module: &mut Module) {
    for index in 0..module.functions.len() {
        let body = std::mem::take(&mut module.functions[index].body);
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, &module.functions, body);
        module.functions[index].body = writer.finish();
    }
}

fn rewrite(writer: &mut Writer, functions: &[Function], body: Body) {
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, functions, std::mem::take(inner))).0;
        }
        let Some((windows, guard)) = plan(writer.values(), functions, &instruction) else {
            writer.body().push(instruction);
            continue;
        };
        writer.values().site = instruction.site;
        let label = writer.values().new_label();
        let mut fallback = Substitution::default().instruction(writer.values(), &instruction);
        mark_cold(std::slice::from_mut(&mut fallback));
        let results = writer.fresh_like(&instruction.results);
        let results = std::mem::replace(&mut instruction.results, results);
        let arms = [(instruction, &windows[..]), (fallback, &[])].map(|(construct, windows)| {
            let yielded = construct.results.clone();
            let write = |writer: &mut Writer| {
                carry(writer, construct, windows);
                writer.jump(label, &yielded);
            };
            writer.nested(write).0
        });
        writer.append(Kind::If(label, arms), &[guard], &results);
    }
}

/// Those of a body itself, and not of the bodies within it.
fn additions_in(values: &Values, body: &[Instruction], construct: &Instruction) -> Vec<Addition> {
    let find = |(position, store): (usize, &Instruction)| {
        let (Kind::Store, &[buffer, offset, total]) = (&store.kind, &store.arguments[..]) else { return None };
        let [a, b] = values.matching(Op::Add, total).filter(|_| values.primitive(total).is_float())?;
        let mut since_store =
            body[..position].iter().rev().take_while(|it| !it.any(&mut |each| matches!(each.kind, Kind::Store)));
        let load =
            since_store.find(|it| matches!(it.kind, Kind::Load { .. }) && it.arguments[..] == [buffer, offset])?;
        let loaded = load.results[0];
        let amount = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == loaded)?.1;
        let mut others = Invariance::apart_from(values, [loaded]);
        let is_used = construct.any(&mut |it| !std::ptr::eq(it, store) && !others.holds_for_all(values, &it.arguments));
        (!is_used && others.holds(values, amount)).then_some(Addition { buffer, offset, loaded, total, amount })
    };
    body.iter().enumerate().filter_map(find).collect()
}

/// The windows of a loop, and the condition that it has an iteration and does nothing to their buffers but add.
fn plan(values: &mut Values, functions: &[Function], construct: &Instruction) -> Option<(Vec<Window>, Value)> {
    let (inner, (counter, start, end)) = (construct.as_loop()?, construct.bounds()?);
    let is_plain = inner.hints.is_backward
        && !inner.hints.cold
        && inner.step == 1
        && construct.exits().is_empty()
        && construct.own_jumps().len() == 1
        && matches!(inner.body.last()?.kind, Kind::Jump(label) if label == inner.label)
        && !inner
            .body
            .iter()
            .any(|it| it.any(&mut |it| matches!(it.kind, Kind::Loop(_) | Kind::Runtime(_) | Kind::Routine(..))))
        && !Writes::of(&inner.body, functions).is_unknown;
    let own = additions_in(values, is_plain.then_some(&inner.body)?, construct);
    let mut all = own.clone();
    walk(&inner.body, &mut |it| all.extend(it.bodies().iter().flat_map(|body| additions_in(values, body, construct))));
    let mut others = Vec::new();
    walk(&inner.body, &mut |it| {
        let adds = all.iter().any(|each| [each.loaded, each.total].map(Some).contains(&it.accessed_value()));
        others.extend(Access::of(values, it).filter(|_| !adds).map(|access| access.buffer));
    });

    let (mut invariance, mut groups) = (Invariance::of(values, construct), BTreeMap::<_, Vec<_>>::new());
    for addition in own.into_iter().filter(|it| !others.contains(&it.buffer)) {
        let Affine { base, terms } = Affine::of(values, &mut invariance, addition.offset);
        let stride = match terms[..] {
            [] => Some(0),
            [(variable, stride)] if variable == counter => values.bits(stride).map(|bits| bits as i64),
            _ => None,
        };
        let Some(stride) = stride.filter(|it| it.unsigned_abs() < 1 << 32) else { continue };
        let Affine { base, terms: mut rest } = Affine::of(values, &mut Invariance::of_constants(), base);
        let Some(constant) = values.bits(base).map(|bits| bits as i64) else { continue };
        rest.sort();
        let (phase, row) =
            if stride == 0 { (constant, 0) } else { (constant.rem_euclid(stride), constant.div_euclid(stride)) };
        let key = (addition.buffer, rest, stride, phase, values.ty(addition.total).size());
        groups.entry(key).or_default().push((row, addition));
    }
    let (mut windows, mut carried, mut guard) = (Vec::new(), inner.parameters.len(), values.less(start, end));
    for ((buffer, _, stride, ..), mut rows) in groups {
        rows.sort_by_key(|&(row, _)| row);
        let lags = rows.iter().map(|&(row, addition)| (row.saturating_sub(rows[0].0), addition));
        let additions: Vec<_> = lags.filter(|&(lag, _)| lag <= LAG_LIMIT).map(|(lag, it)| (lag as usize, it)).collect();
        let apart: Vec<_> = others.iter().map(|&other| values.binary(Op::NotEqual, buffer, other)).collect();
        let (window, is_apart) = (Window { stride, additions }, values.all(apart));
        let is_useful = stride == 0 || window.additions.len() > 1;
        if is_useful
            && invariance.holds_for_all(values, &[buffer, is_apart])
            && carried + window.carried_count() <= CARRIED_LIMIT
        {
            carried += window.carried_count();
            guard = values.and(guard, is_apart);
            windows.push(window);
        }
    }
    (!windows.is_empty()).then_some((windows, guard))
}

fn add_to(writer: &mut Writer, buffer: Value, offset: Value, amount: Value) {
    let earlier = writer.produce_like(Kind::Load { speculable: false }, &[buffer, offset], &[amount])[0];
    let total = writer.values().add(earlier, amount);
    writer.append(Kind::Store, &[buffer, offset, total], &[]);
}

/// Appends the loop, which has an iteration if there are windows, and then the additions that it has left.
fn carry(writer: &mut Writer, mut construct: Instruction, windows: &[Window]) {
    let ((counter, _, end), Kind::Loop(inner)) = (construct.bounds().expect("it is counted"), &mut construct.kind)
    else {
        unreachable!("it is a loop")
    };
    let (mut jump, mut left) = (inner.body.pop().expect("it ends in a jump"), Vec::new());
    for window in windows {
        let is_moved = |it: &Instruction| {
            window.additions.iter().any(|(_, each)| [each.loaded, each.total].map(Some).contains(&it.accessed_value()))
        };
        inner.body.retain(|it| !is_moved(it));
        let (Addition { buffer, offset, total, .. }, values) = (window.additions[0].1, writer.values());
        let (ty, count) = (values.ty(total), window.carried_count());
        let [waiting, results] = [(); 2].map(|()| Operands::from_iter((0..count).map(|_| values.anchored(ty))));
        let nothing = values.float(ty, -0.0);
        let mut sums: Operands = waiting.iter().copied().chain((window.stride != 0).then_some(nothing)).collect();
        window.additions.iter().for_each(|&(lag, it)| sums[lag] = values.add(sums[lag], it.amount));
        let first_left = Substitution::of(&[counter], &[end]).value(values, offset);
        for (lag, &result) in results.iter().enumerate() {
            left.push((buffer, values.with_constant(Op::Add, first_left, lag as i64 * window.stride), result));
        }
        if window.stride != 0 {
            let complete = sums.remove(0);
            inner.body.extend(writer.nested(|writer| add_to(writer, buffer, offset, complete)).0);
        }
        inner.parameters.extend(waiting);
        jump.arguments.extend(sums);
        construct.arguments.extend(std::iter::repeat_n(nothing, count));
        construct.results.extend(results);
    }
    inner.body.push(jump);
    writer.body().push(construct);
    left.into_iter().for_each(|(buffer, offset, amount)| add_to(writer, buffer, offset, amount));
}
