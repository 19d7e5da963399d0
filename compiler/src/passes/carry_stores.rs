//! Hands what an iteration stores to the next one in a register, if that would load it again.
//!
//! ```text
//! loop i { x = a[i - 1]; a[i] = f(x) }      =>      loop i (x = a[start - 1]) { a[i] = y = f(x); continue y }
//! ```
//!
//! The store stays. This shortens the chain that limits recurrences through memory, and `out[i] += ...`.

use super::Writer;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::Writes;
use crate::ir::{Body, Builder, Function, Instruction, Kind, Module, Op, Primitive, Substitution, Value, Values, walk};

/// Each carried value takes a register.
const CARRIED_LIMIT: usize = 6;

pub fn run(module: &mut Module) {
    for index in 0..module.functions.len() {
        let body = std::mem::take(&mut module.functions[index].body);
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, (&module.functions, module.shares_objects), body);
        module.functions[index].body = writer.finish();
    }
}

/// The functions of the module, and whether it shares objects.
type Setting<'a> = (&'a [Function], bool);

fn rewrite(writer: &mut Writer, setting: Setting, body: Body) {
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, setting, std::mem::take(inner))).0;
        }
        while let Some((load, stored)) = find(writer.values(), setting, &instruction) {
            carry(writer, &mut instruction, load, stored);
        }
        writer.body().push(instruction);
    }
}

/// The position of a load in the loop's body, and the value that the iteration before has stored there.
fn find(values: &mut Values, (functions, shares_objects): Setting, construct: &Instruction) -> Option<(usize, Value)> {
    let (inner, (counter, ..)) = (construct.as_loop()?, construct.bounds()?);
    let (last, body) = inner.body.split_last()?;
    let is_next = |instruction: &Instruction| matches!(instruction.kind, Kind::Jump(label) if label == inner.label);
    let mut continuations = 0;
    walk(&inner.body, &mut |each| continuations += usize::from(is_next(each)));
    if inner.hints.cold
        || inner.parameters.len() >= CARRIED_LIMIT
        || continuations > 1
        || !is_next(last)
        || body.iter().any(Instruction::has_loop)
    {
        return None;
    }
    let mut invariance = Invariance::of(values, construct);
    invariance.include(&[counter]);
    let following = values.with_constant(Op::Add, counter, inner.step);
    let mut next_iteration = Substitution::of(&[counter], &[following]);
    // The first iteration is sure to make these loads, so they can be made before it.
    let opening = body.iter().take_while(|each| matches!(each.kind, Kind::Load { .. }));
    opening.enumerate().find_map(|(position, load)| {
        let (buffer, ty) = (load.arguments[0], values.ty(load.results[0]));
        (ty.primitive != Primitive::Buffer && invariance.holds_for_all(values, &load.arguments)).then_some(())?;
        // What another thread stores in an object meanwhile would be undone.
        (!shares_objects || matches!(load.kind, Kind::Load { speculable: true })).then_some(())?;
        let changes =
            |each: &&Instruction| Writes::of(std::slice::from_ref(each), functions).may_change(values, buffer);
        let store = body.iter().rev().find(changes).filter(|each| matches!(each.kind, Kind::Store))?;
        let place = [buffer, next_iteration.value(values, load.arguments[1])];
        (store.arguments[..2] == place && values.ty(store.arguments[2]) == ty).then_some((position, store.arguments[2]))
    })
}

fn carry(writer: &mut Writer, construct: &mut Instruction, position: usize, stored: Value) {
    let (Some((counter, start, end)), Kind::Loop(inner)) = (construct.bounds(), &mut construct.kind) else { return };
    let load = inner.body.remove(position);
    let values = writer.values();
    values.site = load.site;
    let (is_entered, ty) = (values.less(start, end), values.ty(stored));
    let place = Substitution::of(&[counter], &[start]).list(values, &load.arguments);
    let first = writer.branch(is_entered, |writer, is_entered| {
        let value = if is_entered {
            writer.produce(Kind::Load { speculable: false }, &place, ty)
        } else {
            writer.values().zero(ty)
        };
        [value].into_iter().collect()
    });
    inner.parameters.push(load.results[0]);
    inner.body.last_mut().into_iter().for_each(|jump| jump.arguments.push(stored));
    construct.arguments.push(first[0]);
    construct.results.push(writer.values().anchored(ty));
}
