//! Lets the innermost loop of a nest run through all of a contiguous array, so that short rows fill vectors.
//!
//! ```text
//! loop i in 0..n { loop j in 0..m { a[i, j] } }   =>   loop i in 0..1 { loop j in 0..n * m { a[i, j] } }
//! ```
//!
//! Only the bounds change, and only if the strides turn out to allow it, so no code is copied.

use crate::analysis::invariance::Invariance;
use crate::analysis::memory::{Access, Nest};
use crate::ir::{Instruction, Kind, Module, Op, Substitution, Value, Values, walk};

pub fn run(module: &mut Module) {
    module.functions.iter_mut().for_each(|function| rewrite(&mut module.values, &mut function.body));
}

/// Whether the strides may allow it, so that a short innermost loop is better left whole.
pub fn may_apply(values: &mut Values, construct: &Instruction) -> bool {
    new_ends(values, construct).is_some()
}

fn rewrite(values: &mut Values, body: &mut [Instruction]) {
    for instruction in body {
        match new_ends(values, instruction) {
            Some(ends) => {
                set_ends(instruction, &ends);
                // The innermost counter has outgrown the range that was known for it.
                widen_counter(values, instruction);
            }
            None => instruction.bodies_mut().iter_mut().for_each(|inner| rewrite(values, inner)),
        }
    }
}

fn set_ends(construct: &mut Instruction, ends: &[Value]) {
    if let Some((&end, inner_ends)) = ends.split_first() {
        construct.arguments[1] = end;
        if let Kind::Loop(level) = &mut construct.kind {
            level.hints.collapsed = !inner_ends.is_empty();
        }
        set_ends(&mut construct.bodies_mut()[0][0], inner_ends);
    }
}

fn widen_counter(values: &mut Values, construct: &mut Instruction) {
    if only_inner_loop(construct).is_some() {
        return widen_counter(values, &mut construct.bodies_mut()[0][0]);
    }
    if let (Some((counter, start, end)), Kind::Loop(inner)) = (construct.bounds(), &mut construct.kind) {
        let wider = values.counter(start, end);
        values.inherit_name(wider, counter);
        inner.counter = Some(wider);
        Substitution::of(&[counter], &[wider]).apply(values, &mut inner.body);
    }
}

/// The loop that is all of this one's body, and carries its values.
fn only_inner_loop(construct: &Instruction) -> Option<&Instruction> {
    let outer = construct.as_loop()?;
    let [inner, jump] = &outer.body[..] else { return None };
    let continues = matches!(jump.kind, Kind::Jump(label) if label == outer.label) && jump.arguments == inner.results;
    (inner.bounds().is_some() && continues && inner.initial_values() == &outer.parameters[..]).then_some(inner)
}

/// For each loop of a nest, from the outermost.
fn new_ends(values: &mut Values, construct: &Instruction) -> Option<Vec<Value>> {
    let nest: Vec<_> = std::iter::successors(Some(construct), |outer| only_inner_loop(outer)).collect();
    let innermost = nest[nest.len() - 1].as_loop().filter(|inner| nest.len() > 1 && !inner.hints.cold)?;
    let levels: Vec<_> = nest.iter().map(|level| level.bounds()).collect::<Option<_>>()?;
    let outer_parameters = nest[..nest.len() - 1].iter().flat_map(|level| level.bound_values());
    let mut is_unaware = Invariance::apart_from(values, outer_parameters.chain(innermost.counter));
    let mut moves = Nest::of(values, construct);
    let mut is_plain = nest[nest.len() - 1].exits().is_empty()
        && levels.iter().all(|&(_, start, end)| moves.are_invariant(&[start, end]));

    // The counters may do nothing but move loads and stores.
    let mut strides: Vec<Vec<Value>> = Vec::new();
    walk(&innermost.body, &mut |each| {
        let offset = Access::of(moves.values, each).map(|access| access.offset);
        let others = each.arguments.iter().enumerate().filter(|(position, _)| offset.is_none() || *position != 1);
        is_plain &= others.into_iter().all(|(_, &argument)| is_unaware.holds(moves.values, argument));
        if let Some(offset) = offset.filter(|_| is_plain) {
            let (affine, values) = (moves.affine(offset), &mut *moves.values);
            let is_counter = |variable| levels.iter().any(|level| level.0 == variable);
            is_plain &=
                affine.terms.iter().all(|&(variable, _)| is_counter(variable) || is_unaware.holds(values, variable));
            strides.push(levels.iter().map(|level| affine.coefficient(values, level.0)).collect());
        }
    });
    // Some array then has an element for each iteration, so their number cannot overflow.
    let last = levels.len() - 1;
    (is_plain && strides.iter().any(|each| values.bits(each[last]).is_some_and(|stride| stride != 0))).then_some(())?;

    values.site = construct.site;
    let count = |values: &mut Values, (_, start, end): (Value, Value, Value)| {
        let end = values.binary(Op::Maximum, end, start);
        values.subtract(end, start)
    };
    let (mut total, mut joins) = (count(values, levels[last]), values.bool(true));
    let mut ends = vec![total; levels.len()];
    for level in (0..last).rev() {
        for each in &strides {
            let is_still = |stride| values.bits(stride) == Some(0);
            let could_join = is_still(each[level]) == is_still(each[last]);
            let row = values.multiply(total, each[last]);
            let conditions = [joins, values.bool(could_join), values.equal(each[level], row)];
            joins = values.all(conditions);
        }
        (level + 1 < last || values.as_bool(joins) != Some(false)).then_some(())?;
        let (rows, after_first) = (count(values, levels[level]), values.with_constant(Op::Add, levels[level].1, 1));
        let (all, once) = (values.multiply(total, rows), values.binary(Op::Minimum, after_first, levels[level].2));
        (total, ends[level]) = (values.select(joins, all, total), values.select(joins, once, levels[level].2));
    }
    ends[last] = values.add(levels[last].1, total);
    Some(ends)
}
