//! Cuts a long loop into *stretches* at the edges of a stencil: where an index wraps around or stops, or where a test of
//! the counter changes. Within each, indices rise steadily and such tests are fixed. So checks can leave the loop, and
//! elements can be loaded as vectors.
//!
//! ```text
//! loop j in 0..n { a[(j + k) % n] }   =>   loop first from 0 { loop j in first..stop { a[(first + k) % n + j - first] } }
//! ```
//!
//! A stretch takes long to start, so the original runs if there would be many.

mod stretch;

use self::stretch::Stretch;
use super::{Remarks, Writer};
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, Loop, LoopHints, Module, Op, Primitive, Substitution, Value, Values,
    size,
};

/// The fewest iterations, and the shortest period, that repay it.
const SHORTEST: i64 = 16;
const SIZE_LIMIT: usize = 400;

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for index in 0..module.functions.len() {
        let body = std::mem::take(&mut module.functions[index].body);
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, &module.functions, body, &[], remarks);
        module.functions[index].body = writer.finish();
    }
}

fn rewrite(writer: &mut Writer, functions: &[Function], body: Body, counters: &[Value], remarks: &mut Remarks) {
    for mut instruction in body {
        if is_candidate(writer.values(), functions, &instruction) && cut(writer, &instruction, counters).is_some() {
            remarks.note(instruction.site, "if it is long, cut where an index meets an edge");
            continue;
        }
        let counters = [counters, instruction.as_loop().and_then(|inner| inner.counter).as_slice()].concat();
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, functions, std::mem::take(inner), &counters, remarks)).0;
        }
        writer.body().push(instruction);
    }
}

/// A loop that may be left early is often a short search, and one that calls the runtime would gain too little.
fn is_candidate(values: &Values, functions: &[Function], construct: &Instruction) -> bool {
    let (Some(inner), Some((_, start, end))) = (construct.as_loop(), construct.bounds()) else { return false };
    let is_slow = &mut |each: &Instruction| match each.kind {
        Kind::Call(callee) => !functions[callee.0].pure,
        _ => matches!(each.kind, Kind::Loop(_) | Kind::Runtime(_) | Kind::Routine(..)),
    };
    let LoopHints { cold, brief, is_backward, .. } = inner.hints;
    !(cold || brief || is_backward || inner.step != 1 || inner.body.iter().any(|each| each.any(is_slow)))
        && values.range(end).high - values.range(start).low >= SHORTEST.into()
        && size(&inner.body) <= SIZE_LIMIT
        && construct.exits().is_empty()
        && !construct.own_jumps().is_empty()
}

/// Appends both versions of a loop, if it has edges.
fn cut(writer: &mut Writer, original: &Instruction, outer_counters: &[Value]) -> Option<()> {
    let values = writer.values();
    values.site = original.site;
    Stretch::of(values, original)?.straighten_all(&mut original.clone(), outer_counters)?;

    let mut copy = Substitution::default().instruction(values, original);
    let mut stretch = Stretch::of(values, &copy)?;
    stretch.straighten_all(&mut copy, outer_counters)?;
    let Stretch { first, further, mut conditions, .. } = stretch;
    let (_, start, end) = original.bounds()?;
    let last = values.convert(further, Primitive::I64);
    let last = values.add(first, last);
    let (stop, count) = (values.with_constant(Op::Add, last, 1), values.subtract(end, start));
    let (shortest, goes_on) = (values.int(SHORTEST), values.less(stop, end));
    conditions.extend([values.less(start, end), values.less_equal(shortest, count)]);
    let is_long = values.all(conditions);

    writer.branch(is_long, |writer, is_long| {
        if !is_long {
            let mut kind = original.kind.clone();
            if let Kind::Loop(inner) = &mut kind {
                inner.hints.is_aside = true;
            }
            return writer.produce_like(kind, &original.arguments, &original.results);
        }
        let [label, exit] = [(); 2].map(|()| writer.values().new_label());
        let carried = writer.fresh_like(original.initial_values());
        let (body, ()) = writer.nested(|writer| {
            let results = writer.produce_like(copy.kind.clone(), &[&[first, stop], &carried[..]].concat(), &carried);
            writer.when(goes_on, |writer, _| writer.jump(label, &[&[stop], &results[..]].concat()));
            writer.jump(exit, &results);
        });
        let parameters = [first].into_iter().chain(carried).collect();
        let hints = LoopHints { is_over_strips: true, ..LoopHints::default() };
        let stretches = Kind::Loop(Box::new(Loop { label, counter: None, step: 1, parameters, body, hints }));
        let (block, ()) =
            writer.nested(|writer| writer.append(stretches, &[&[start], original.initial_values()].concat(), &[]));
        writer.produce_like(Kind::Block(exit, block), &[], &original.results)
    });
    writer.body().last_mut()?.results.clone_from(&original.results);
    Some(())
}
