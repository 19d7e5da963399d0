//! Moves loads and pure calls that are the same in every iteration to just before their loop.

use rustc_hash::FxHashSet;

use crate::analysis::invariance::Invariance;
use crate::analysis::memory::{Writes, is_shared, may_wait};
use crate::ir::{Body, Function, Instruction, Kind, Module, Values, walk};

pub fn run(module: &mut Module) {
    for index in 0..module.functions.len() {
        let mut body = std::mem::take(&mut module.functions[index].body);
        rewrite(&mut module.values, &module.functions, &mut body);
        module.functions[index].body = body;
    }
}

fn rewrite(values: &mut Values, functions: &[Function], body: &mut Body) {
    for mut instruction in std::mem::take(body) {
        instruction.bodies_mut().iter_mut().for_each(|inner| rewrite(values, functions, inner));
        if instruction.as_loop().is_some_and(|inner| !inner.hints.cold) {
            hoist(values, functions, &mut instruction, body);
        }
        body.push(instruction);
    }
}

fn hoist(values: &Values, functions: &[Function], construct: &mut Instruction, before: &mut Body) {
    let writes = Writes::of(&construct.bodies()[0], functions);
    let mut invariance = Invariance::of(values, construct);
    // A check may be what makes a view valid, so no load may pass one.
    let (mut has_checked, mut may_have_left) = (false, false);
    let (may_wait, mut conditions) = (may_wait(construct), Vec::new());
    walk(&construct.bodies()[0], &mut |each| {
        conditions.extend(matches!(each.kind, Kind::Check(_)).then(|| each.arguments[0]))
    });
    let computed = values.find_within(&conditions, |value| !invariance.holds(values, value), |_| true);
    let operands = computed.iter().filter_map(|&value| values.operation(value)).flat_map(|(_, operands)| operands);
    let checked: FxHashSet<_> = operands.chain(&conditions).copied().collect();
    let mut invariance = Invariance::of(values, construct);
    let is_movable = |inner: &mut Instruction| {
        may_have_left |= !inner.exits().is_empty();
        has_checked |= may_have_left && inner.any(&mut |each| matches!(each.kind, Kind::Fence));

        has_checked |= matches!(inner.kind, Kind::Check(_))
            || !inner.bodies().is_empty() && inner.any(&mut |each| matches!(each.kind, Kind::Raise(_)));
        let is_safe = match inner.kind {
            Kind::Load { speculable } => {
                let may_be_flag =
                    (may_wait || checked.contains(&inner.results[0])) && is_shared(values, inner.arguments[0]);
                speculable && !has_checked && !may_be_flag && !writes.may_change(values, inner.arguments[0])
            }
            Kind::Call(callee) => functions[callee.0].pure,
            _ => false,
        };
        let is_movable = is_safe
            && values.primitive(inner.results[0]) != crate::ir::Primitive::Buffer
            && invariance.holds_for_all(values, &inner.arguments);
        if is_movable {
            invariance.include(&inner.results);
        }
        is_movable
    };
    before.extend(construct.bodies_mut()[0].extract_if(.., is_movable));
}
