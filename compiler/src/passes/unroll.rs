//! Writes out loops of a few known iterations, such as those over three coordinates, so that their
//! indices are constants and the loop around them can be vectorised.
//!
//! It also writes out the first iteration of a `while` loop if that alone sees another flag or tag, as after `z = 0`.

use super::{Remarks, Writer, collapse};
use crate::SHORT;
use crate::ir::{Body, Builder, Instruction, Kind, Module, Op, Operands, Substitution, Threads, Value, Values, size};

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
        let is_long = known_range(writer.values(), &instruction)
            .is_none_or(|range| range.end.saturating_sub(range.start) > SHORT as i64);
        if !(is_long && collapse::may_apply(writer.values(), &instruction)) {
            for inner in instruction.bodies_mut() {
                *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), remarks)).0;
            }
        }
        let is_innermost = instruction.as_loop().is_some_and(|inner| !inner.body.iter().any(Instruction::has_loop));
        let fits = |copies: usize| is_innermost && copies * size(&instruction.bodies()[0]) <= SIZE_LIMIT;
        if !is_long
            && known_range(writer.values(), &instruction).is_some_and(|range| fits(range.count()))
            && can_write_out(&instruction)
        {
            write_out(writer, &instruction);
            remarks.note(instruction.site, "unrolled completely");
        } else if fits(1)
            && let Some(settled) = settling_flags(writer.values(), &instruction)
        {
            peel(writer, &instruction, &settled);
        } else {
            writer.body().push(instruction);
        }
    }
}

/// The parameters of a `while` loop that have one constant from the second iteration on, if any does.
fn settling_flags(values: &Values, construct: &Instruction) -> Option<Vec<(usize, Value)>> {
    let inner = construct.as_loop().filter(|inner| inner.counter.is_none())?;
    let jumps = construct.own_jumps();
    let first = jumps.first()?;
    let settles = |&(position, constant): &(usize, Value)| {
        values.range(inner.parameters[position]).is_like_a_tag()
            && values.bits(constant).is_some()
            && jumps.iter().all(|jump| jump[position] == constant)
    };
    Some(first.iter().copied().enumerate().filter(settles).collect()).filter(|settled: &Vec<_>| !settled.is_empty())
}

/// Appends a loop's first iteration, and then the loop for the others. `settled` are what some parameters then are.
pub fn peel(writer: &mut Writer, construct: &Instruction, settled: &[(usize, Value)]) {
    let Some(inner) = construct.as_loop() else { return };
    let types: Vec<_> = inner.parameters.iter().map(|&parameter| writer.values().ty(parameter)).collect();
    writer.values().site = construct.site;
    let mut first = Substitution::of(&inner.parameters, construct.initial_values());
    let run_first = |writer: &mut Writer, first| {
        let mut carried = writer.splice(&inner.body, inner.label, &types, first);
        settled.iter().for_each(|&(position, constant)| carried[position] = constant);
        carried
    };
    let Some((counter, start, end)) = construct.bounds() else {
        let arguments = run_first(writer, first);
        return writer.body().push(Instruction { arguments, ..construct.clone() });
    };
    first.bind(counter, start);
    let (is_entered, second) =
        (writer.values().less(start, end), writer.values().with_constant(Op::Add, start, inner.step));
    writer.branch(is_entered, |writer, is_entered| {
        if !is_entered {
            return construct.initial_values().into();
        }
        let carried = run_first(writer, first.clone());
        writer.produce_like(construct.kind.clone(), &[&[second, end], &carried[..]].concat(), &construct.results)
    });
    writer.body().last_mut().into_iter().for_each(|choice| choice.results.clone_from(&construct.results));
}

fn known_range(values: &Values, construct: &Instruction) -> Option<std::ops::Range<i64>> {
    let (_, start, end) = construct.bounds()?;
    Some(values.as_integer(start)? as i64..values.as_integer(end)? as i64)
}

pub fn can_write_out(construct: &Instruction) -> bool {
    let is_shared = |threads| matches!(threads, Threads::Wanted | Threads::Promised);
    construct.as_loop().is_some_and(|inner| !is_shared(inner.hints.threads)) && !construct.own_jumps().is_empty()
}

/// Appends one block with a copy of the body for each iteration of a loop with constant bounds.
pub fn write_out(writer: &mut Writer, construct: &Instruction) {
    let (Some(inner), Some(range)) = (construct.as_loop(), known_range(writer.values(), construct)) else { return };
    let types: Vec<_> = inner.parameters.iter().map(|&parameter| writer.values().ty(parameter)).collect();
    writer.values().site = construct.site;
    let label = writer.values().new_label();
    let (copies, ()) = writer.nested(|writer| {
        let last = range.fold(Operands::from(construct.initial_values()), |carried, index| {
            let mut substitution = Substitution::of(&inner.parameters, &carried);
            substitution.bind_all(inner.counter.as_slice(), &[writer.values().int(index)]);
            writer.splice(&inner.body, inner.label, &types, substitution)
        });
        writer.jump(label, &last);
    });
    writer.append(Kind::Block(label, copies), &[], &construct.results);
}
