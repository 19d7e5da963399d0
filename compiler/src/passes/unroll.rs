//! Writes out loops of a few known iterations, such as those over three coordinates, so that their
//! indices are constants and the loop around them can be vectorised.
//!
//! It also writes out the first iteration of a `while` loop if that alone sees another flag or tag, as after `z = 0`.

use super::{Remarks, Writer};
use crate::ir::{Body, Builder, Instruction, Kind, Module, Operands, Substitution, Threads, size};

const TRIP_LIMIT: i128 = 4;
/// Instructions in all the copies together.
const SIZE_LIMIT: usize = 120;

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for function in &mut module.functions {
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, std::mem::take(&mut function.body), remarks);
        function.body = writer.finish();
    }
}

fn rewrite(writer: &mut Writer, body: Body, remarks: &mut Remarks) {
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), remarks)).0;
        }
        if unroll(writer, &instruction).is_some() {
            remarks.note(instruction.site, "unrolled completely");
        } else if peel(writer, &instruction).is_none() {
            writer.body().push(instruction);
        }
    }
}

fn peel(writer: &mut Writer, construct: &Instruction) -> Option<()> {
    let inner = construct.as_loop().filter(|inner| inner.counter.is_none())?;
    (size(&inner.body) <= SIZE_LIMIT && !inner.body.iter().any(Instruction::has_loop)).then_some(())?;
    let (jumps, values) = (construct.own_jumps(), writer.values());
    let first = jumps.first()?;
    let settles = |position: usize| {
        values.range(inner.parameters[position]).is_like_a_tag()
            && values.bits(first[position]).is_some()
            && jumps.iter().all(|jump| jump[position] == first[position])
    };
    (0..inner.parameters.len()).any(settles).then_some(())?;
    let types: Vec<_> = inner.parameters.iter().map(|&parameter| values.ty(parameter)).collect();
    let settled: Vec<_> = (0..types.len()).map(|position| settles(position).then_some(first[position])).collect();
    writer.values().site = construct.site;
    let start = Substitution::of(&inner.parameters, &construct.arguments);
    let carried = writer.splice(&inner.body, inner.label, &types, start);
    let arguments = settled.iter().zip(carried).map(|(constant, value)| constant.unwrap_or(value)).collect();
    writer.body().push(Instruction { arguments, ..construct.clone() });
    Some(())
}

fn unroll(writer: &mut Writer, construct: &Instruction) -> Option<()> {
    let (inner, (counter, start, end)) = (construct.as_loop()?, construct.bounds()?);
    let (start, end) = (writer.values().as_integer(start)?, writer.values().as_integer(end)?);
    let continues = construct.any(&mut |each| matches!(each.kind, Kind::Jump(label) if label == inner.label));
    if end - start > TRIP_LIMIT
        || size(&inner.body) as i128 * (end - start) > SIZE_LIMIT as i128
        || inner.body.iter().any(Instruction::has_loop)
        || !continues
        || matches!(inner.hints.threads, Threads::Wanted | Threads::Promised)
    {
        return None;
    }
    let types: Vec<_> = inner.parameters.iter().map(|&parameter| writer.values().ty(parameter)).collect();
    writer.values().site = construct.site;
    let label = writer.values().new_label();
    let (copies, ()) = writer.nested(|writer| {
        let last = (start..end).fold(Operands::from(construct.initial_values()), |carried, index| {
            let mut substitution = Substitution::of(&inner.parameters, &carried);
            substitution.bind(counter, writer.values().int(index as i64));
            writer.splice(&inner.body, inner.label, &types, substitution)
        });
        writer.jump(label, &last);
    });
    writer.append(Kind::Block(label, copies), &[], &construct.results);
    Some(())
}
