//! Repeats the body of a very short scalar loop that streams through an array, such as a histogram's.
//! The copies share the loop's own test, and Wasm's bounds check of the stream.

use super::Writer;
use super::writer::mark_cold;
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::ir::{Body, Builder, Instruction, Kind, Module, Op, Operands, Substitution, Value, Values, size};

const COPIES: i64 = 4;
const SIZE_LIMIT: usize = 7;

pub fn run(module: &mut Module) {
    for function in &mut module.functions {
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, std::mem::take(&mut function.body));
        function.body = writer.finish();
    }
}

fn rewrite(writer: &mut Writer, body: Body) {
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner))).0;
        }
        unroll(writer, &mut instruction);
        writer.body().push(instruction);
    }
}

/// Whether it is a load whose offset moves by a constant in each iteration.
fn streams(values: &mut Values, invariance: &mut Invariance, counter: Value, instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Load { speculable: true })
        && invariance.holds(values, instruction.arguments[0])
        && matches!(Affine::of(values, invariance, instruction.arguments[1]).terms[..], [(only, step)] if only == counter && values.bits(step).is_some())
}

/// Appends the unrolled loop, and leaves the last few iterations to the original.
fn unroll(writer: &mut Writer, construct: &mut Instruction) -> Option<()> {
    let (inner, (counter, start, end)) = (construct.as_loop()?, construct.bounds()?);
    let is_plain = |each: &Instruction| matches!(each.kind, Kind::Load { .. } | Kind::Store | Kind::Index(_));
    let (last, body) = inner.body.split_last()?;
    // What a loop carries sets its pace, however it is written.
    let is_candidate = !inner.hints.cold && inner.step == 1 && inner.parameters.is_empty() && size(body) <= SIZE_LIMIT;
    (is_candidate && body.iter().all(is_plain) && matches!(last.kind, Kind::Jump(label) if label == inner.label))
        .then_some(())?;
    let values = writer.values();
    let mut invariance = Invariance::of(values, construct);
    body.iter().any(|each| streams(values, &mut invariance, counter, each)).then_some(())?;

    values.site = construct.site;
    let last = values.binary(Op::Maximum, end, start);
    let count = values.subtract(last, start);
    let whole_groups = values.with_constant(Op::And, count, -COPIES);
    let groups_end = values.add(start, whole_groups);
    writer.counted_loop((start, groups_end, COPIES), &[], inner.hints, |writer, first, _| {
        for copy in 0..COPIES {
            let index = writer.values().with_constant(Op::Add, first, copy);
            let mut code = Substitution::of(&[counter], &[index]).body(writer.values(), body);
            writer.body().append(&mut code);
        }
        Operands::new()
    });
    construct.arguments[0] = groups_end;
    mark_cold(std::slice::from_mut(construct));
    if let Kind::Loop(inner) = &mut construct.kind {
        inner.hints.brief = true;
    }
    Some(())
}
