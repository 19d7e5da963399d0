//! Lets threads add to the same elements, by giving each part of the loop an array of its own.
//!
//! ```text
//! prange i { counts[k] += 1 }   =>   prange part { loop i { own[part, k] += 1 } }; counts += own.sum(0)
//! ```
//!
//! The shared array changes only at the end. So if an iteration raises, the original loop can run instead, and
//! leaves it as Python would.

use rustc_hash::FxHashMap;

use crate::abi::Import;
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::{Access, Nest, field_offset};
use crate::ir::{
    Body, Builder, Function, Instruction, Kind, LoopHints, Op, Operands, Origin, Primitive, Substitution, Threads,
    Value, Values, walk,
};
use crate::passes::Writer;

const MOST_PARTS: i64 = 64;
/// The bytes of all the parts' arrays together.
const MOST_BYTES: i64 = 64 << 20;
/// The machine instructions of a part: at least, and for each byte that must be cleared and added up for it.
const LEAST_WORK: i64 = 1 << 16;
const WORK_PER_BYTE: i64 = 4;
/// No two parts write to one line of the cache.
const LINE: i64 = 128;
/// An interval up to this size serves as the bounds of an index.
const SMALL: i128 = 1 << 20;

struct Histogram {
    shared: Value,
    primitive: Primitive,
    /// The offsets of the first and the last element that may be added to.
    extent: [Value; 2],
    own: Value,
}

pub struct Histograms {
    all: Vec<Histogram>,
    /// The loop without the additions, which must have no collisions.
    pub rest: Instruction,
    pub guard: Value,
}

/// What is added, if the store is of `loaded + term`. Floats may be added in a wider type.
fn added_term(values: &Values, loaded: Value, stored: Value) -> Option<Value> {
    let unconverted = |value| match values.matching(Op::Convert, value) {
        Some([inner]) if values.primitive(inner).is_float() && values.primitive(value).is_float() => inner,
        _ => value,
    };
    match values.operation(unconverted(stored))? {
        (Op::Add | Op::Subtract, &[total, term]) if unconverted(total) == loaded => Some(term),
        (Op::Add, &[term, total]) if unconverted(total) == loaded => Some(term),
        _ => None,
    }
}

/// Takes out each load and store that only add to an element, and notes what they load and what else they use.
fn take_additions(
    values: &Values,
    body: &mut Body,
    buffer: Value,
    loaded: &mut Vec<Value>,
    terms: &mut Vec<Value>,
) -> Option<()> {
    let touches = |each: &Instruction| each.any(&mut |inner| inner.arguments.contains(&buffer));
    let mut position = 0;
    while let Some(found) = body[position..].iter().position(touches) {
        position += found;
        if !body[position].bodies().is_empty() {
            (!body[position].arguments.contains(&buffer)).then_some(())?;
            body[position]
                .bodies_mut()
                .iter_mut()
                .try_for_each(|inner| take_additions(values, inner, buffer, loaded, terms))?;
            position += 1;
            continue;
        }
        let load = body.remove(position);
        let store = body.remove(position + body[position..].iter().position(touches)?);
        let is_pair = matches!((&load.kind, &store.kind), (Kind::Load { .. }, Kind::Store))
            && load.arguments[..] == store.arguments[..2]
            && field_offset(values, load.arguments[1]).is_none();
        terms.push(added_term(values, *is_pair.then_some(&load.results)?.first()?, store.arguments[2])?);
        terms.push(load.arguments[1]);
        loaded.push(load.results[0]);
    }
    Some(())
}

impl Histograms {
    pub fn of(values: &mut Values, functions: &[Function], construct: &Instruction) -> Option<Self> {
        let has_other_effects = construct.any(&mut |each| match each.kind {
            Kind::Call(callee) => !functions[callee.0].pure,
            _ => matches!(each.kind, Kind::Routine(..)),
        });
        let (accesses, mut invariance) =
            (Access::all_in(values, &construct.bodies()[0]), Invariance::of(values, construct));
        let mut found = Self { all: Vec::new(), rest: construct.clone(), guard: values.bool(true) };
        let mut stored: Vec<_> =
            accesses.iter().filter(|it| it.is_store && !has_other_effects).map(|it| it.buffer).collect();
        stored.sort_unstable();
        stored.dedup();
        for &buffer in &stored {
            if invariance.holds(values, buffer) {
                found.add(values, construct, buffer, &accesses);
            }
        }
        // Nothing else may see a histogram, or what the loop stores, since it may run a second time.
        for (&written, other) in stored.iter().flat_map(|buffer| accesses.iter().map(move |other| (buffer, other))) {
            let is_histogram = found.all.iter().any(|histogram| histogram.shared == written);
            let is_own = !invariance.holds(values, written) && values.origin(written) == Origin::Allocated;
            if !is_own && if is_histogram { other.buffer != written } else { !other.is_store } {
                let differ = values.binary(Op::NotEqual, written.min(other.buffer), written.max(other.buffer));
                invariance.holds(values, differ).then_some(())?;
                found.guard = values.and(found.guard, differ);
            }
        }
        (!found.all.is_empty() && values.as_bool(found.guard) != Some(false)).then_some(found)
    }

    fn add(&mut self, values: &mut Values, construct: &Instruction, shared: Value, accesses: &[Access]) -> Option<()> {
        let (mut rest, mut loaded, mut used) = (self.rest.clone(), Vec::new(), Vec::new());
        take_additions(values, &mut rest.bodies_mut()[0], shared, &mut loaded, &mut used)?;
        walk(&construct.bodies()[0], &mut |each| {
            used.extend(
                each.arguments.iter().filter(|_| each.accessed_value().is_none() || each.arguments[0] != shared),
            )
        });
        let primitive = values.primitive(*loaded.first()?);
        let is_regrouped = construct.as_loop().is_some_and(|inner| inner.hints.regroup);
        (loaded.iter().all(|&total| values.primitive(total) == primitive)
            && (primitive.is_integer() || (primitive.is_float() && is_regrouped))
            && Invariance::apart_from(values, loaded).holds_for_all(values, &used))
        .then_some(())?;
        let offsets: Vec<_> =
            accesses.iter().filter(|it| it.buffer == shared && it.is_store).map(|it| it.offset).collect();
        let (extent, is_aligned) = extent(values, construct, &offsets, primitive.size() as i64)?;
        (self.rest, self.guard) = (rest, values.and(self.guard, is_aligned));
        self.all.push(Histogram { shared, primitive, extent, own: values.new_buffer(Origin::Allocated) });
        Some(())
    }

    /// Appends the making of the parts' arrays. Gives the loop over the parts, of which there are none unless the
    /// guard holds. `work` is that of an iteration.
    pub fn split(&self, writer: &mut Writer, construct: &Instruction, guard: Value, work: Value) -> Instruction {
        let (Some(inner), Some((counter, start, end))) = (construct.as_loop(), construct.bounds()) else {
            unreachable!("only counted loops are shared")
        };
        let values = writer.values();
        let (zero, mut bytes, mut conditions) = (values.int(0), values.int(0), vec![guard, values.less(start, end)]);
        for histogram in &self.all {
            let (own, limit) = (histogram.bytes(values), values.int(MOST_BYTES));
            conditions.push(values.is_within(own, limit));
            bytes = values.add(bytes, own);
        }
        let (count, longest) = (values.subtract(end, start), values.int(1 << 40));
        conditions.push(values.is_within(count, longest));
        let (all_work, least) =
            (values.multiply(count, work), values.with_constant(Op::Multiply, bytes, WORK_PER_BYTE));
        let (least, room) = (values.with_constant(Op::Maximum, least, LEAST_WORK), values.int(MOST_BYTES));
        let limits = [values.binary(Op::Divide, all_work, least), values.binary(Op::Divide, room, bytes), count];
        let most =
            limits.into_iter().fold(values.int(MOST_PARTS), |most, limit| values.binary(Op::Minimum, most, limit));
        let one = values.int(1);
        conditions.push(values.less(one, most));
        let (is_split, last) = (values.all(conditions), values.with_constant(Op::Add, count, -1));
        let rounded_up = |values: &mut Values, divisor| {
            let quotient = values.binary(Op::Divide, last, divisor);
            values.add(quotient, one)
        };
        let length = rounded_up(values, most);
        let parts = rounded_up(values, length);
        let parts = values.select(is_split, parts, zero);
        for histogram in &self.all {
            let bytes = histogram.bytes(writer.values());
            let size = writer.values().multiply(bytes, parts);
            writer.append(Kind::Runtime(Import::Allocate), &[size, one], &[histogram.own]);
        }
        let hints = LoopHints { threads: Threads::Never, ..inner.hints };
        let (mut code, _) = writer.nested(|writer| {
            writer.counted_loop(
                (zero, parts, 1),
                construct.initial_values(),
                LoopHints::default(),
                |writer, part, carried| {
                    let values = writer.values();
                    let done = values.multiply(part, length);
                    let (first, left) = (values.add(start, done), values.subtract(count, done));
                    let own_length = values.binary(Op::Minimum, left, length);
                    let (after, mut body) = (values.add(first, own_length), inner.body.clone());
                    self.redirect(values, &mut body, part);
                    writer.counted_loop((first, after, 1), carried, hints, |writer, index, parameters| {
                        let mut copy = Substitution::of(&inner.parameters, parameters);
                        copy.bind(counter, index);
                        let types: Vec<_> = parameters.iter().map(|&parameter| writer.values().ty(parameter)).collect();
                        writer.splice(&body, inner.label, &types, copy)
                    })
                },
            )
        });
        code.remove(0)
    }

    fn redirect(&self, values: &mut Values, body: &mut [Instruction], part: Value) {
        for instruction in body {
            instruction.bodies_mut().iter_mut().for_each(|inner| self.redirect(values, inner, part));
            if let Some(histogram) = self.all.iter().find(|it| instruction.arguments.first() == Some(&it.shared)) {
                let (bytes, back) = (histogram.bytes(values), values.unary(Op::Negate, histogram.extent[0]));
                let shift = values.address(back, &[part], &[bytes]);
                (instruction.arguments[0], instruction.arguments[1]) =
                    (histogram.own, values.add(shift, instruction.arguments[1]));
            }
        }
    }

    /// Appends the loops that add the parts' arrays to the shared ones. What no part has added to may be a gap.
    pub fn add_up(&self, writer: &mut Writer, parts: Value) {
        for histogram in &self.all {
            let (values, primitive) = (writer.values(), histogram.primitive);
            let (zero, bytes, nothing) = (values.int(0), histogram.bytes(values), values.zero(primitive));
            let elements = values.with_constant(Op::Divide, bytes, primitive.size() as i64);
            let (load, hints) = (Kind::Load { speculable: false }, LoopHints::default());
            writer.counted_loop((zero, elements, 1), &[], hints, |writer, element, _| {
                let offset = writer.values().with_constant(Op::Multiply, element, primitive.size() as i64);
                let total = writer.counted_loop((zero, parts, 1), &[nothing], hints, |writer, part, total| {
                    let place = writer.values().address(offset, &[part], &[bytes]);
                    let share = writer.produce(load.clone(), &[histogram.own, place], primitive);
                    [writer.values().add(total[0], share)].into_iter().collect()
                })[0];
                let (is_touched, place) = (
                    writer.values().binary(Op::NotEqual, total, nothing),
                    writer.values().add(histogram.extent[0], offset),
                );
                writer.when(is_touched, |writer, label| {
                    let before = writer.produce(load.clone(), &[histogram.shared, place], primitive);
                    let after = writer.values().add(before, total);
                    writer.append(Kind::Store, &[histogram.shared, place, after], &[]);
                    writer.jump(label, &[]);
                });
                Operands::new()
            });
        }
    }
}

impl Histogram {
    /// Those of one part.
    fn bytes(&self, values: &mut Values) -> Value {
        let span = values.subtract(self.extent[1], self.extent[0]);
        let beyond = values.with_constant(Op::Add, span, 2 * LINE);
        values.with_constant(Op::And, beyond, -LINE)
    }
}

/// The least and greatest of some offsets, and the condition that they all lie a whole number of elements apart.
/// There is none if one moves with the loop's own counter, since each iteration then has its own elements.
fn extent(values: &mut Values, construct: &Instruction, offsets: &[Value], size: i64) -> Option<([Value; 2], Value)> {
    let mut nest = Nest::of(values, construct);
    let mut ends = FxHashMap::default();
    walk(&construct.bodies()[0], &mut |each| {
        let zero = nest.values.int(0);
        ends.extend(matches!(each.kind, Kind::Index(_)).then(|| (each.results[0], [zero, each.arguments[1]])));
        ends.extend(each.bounds().map(|(counter, start, end)| (counter, [start, end])));
    });
    ends.retain(|_, bounds| nest.are_invariant(bounds));
    let own_counter = construct.as_loop()?.counter;
    let mut indexes_by_counter = false;
    walk(&construct.bodies()[0], &mut |each| {
        indexes_by_counter |= matches!(each.kind, Kind::Index(_))
            && Some(nest.values.split_constant(each.arguments[0]).0) == own_counter
            && offsets.iter().any(|&offset| nest.affine(offset).terms.iter().any(|term| term.0 == each.results[0]));
    });
    (!indexes_by_counter).then_some(())?;
    let affines: Vec<Affine> = offsets.iter().map(|&offset| nest.affine(offset)).collect();
    let (values, mut extent) = (nest.values, None);
    let mut misfit = values.int(0);
    for affine in &affines {
        let [low, high] = affine.extremes(values, |values, variable| match ends.get(&variable) {
            Some(&[first, end]) => Some([first, values.with_constant(Op::Add, end, -1)]),
            None => {
                let range = Some(values.range(variable))
                    .filter(|it| it.magnitude() <= SMALL && Some(variable) != own_counter)?;
                Some([range.low, range.high].map(|bound| values.int(bound as i64)))
            }
        })?;
        let [least, greatest] = extent.unwrap_or([low, high]);
        extent = Some([values.binary(Op::Minimum, least, low), values.binary(Op::Maximum, greatest, high)]);
        let distance = values.subtract(affine.base, affines[0].base);
        misfit =
            affine.terms.iter().map(|term| term.1).chain([distance]).fold(misfit, |all, step| values.or(all, step));
    }
    let misfit = values.with_constant(Op::And, misfit, size - 1);
    Some((extent?, values.with_constant(Op::Equal, misfit, 0)))
}
