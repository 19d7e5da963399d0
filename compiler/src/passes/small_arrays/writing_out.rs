//! Writes out the short loops over small arrays, if that gives every access to one a constant offset.

use rustc_hash::FxHashSet;

use super::sizes::Sizes;
use crate::SHORT;
use crate::analysis::invariance::Invariance;
use crate::ir::{Body, Builder, Instruction, Kind, Value, Values, walk};
use crate::passes::Writer;
use crate::passes::unroll::{can_write_out, write_out};

/// The instructions that may be added to one function.
pub const BUDGET: usize = 8000;
/// The iterations of a loop that only copies or adds up, as through all of a matrix of 6 by 6.
const FLAT_TRIPS: i128 = 36;
const FLAT_BODY: usize = 4;

/// The most iterations of a loop that is short.
fn few_trips(values: &Values, construct: &Instruction) -> Option<usize> {
    let (_, start, end) = construct.bounds().filter(|_| can_write_out(construct))?;
    let (trips, body) = ((values.range(end).high - values.range(start).low).max(0), &construct.bodies()[0]);
    let is_flat = body.len() <= FLAT_BODY
        && body.iter().all(|each| each.accessed_value().is_some() || matches!(each.kind, Kind::Jump(_)));
    // A row of a system of equations has its right-hand sides beside it.
    (trips <= if is_flat { FLAT_TRIPS } else { (2 * SHORT).into() }).then_some(trips as usize)
}

fn size_written_out(values: &Values, body: &[Instruction]) -> usize {
    let of = |each: &Instruction| {
        let inner = each.bodies().iter().map(|inner| size_written_out(values, inner)).fold(0, usize::saturating_add);
        inner.saturating_mul(few_trips(values, each).unwrap_or(1)).saturating_add(1)
    };
    body.iter().map(of).fold(0, usize::saturating_add)
}

struct Survey<'a> {
    values: &'a Values,
    sizes: &'a Sizes,
    /// What is constant once the short loops are written out counts as invariant.
    constant: Invariance,
    repeated: FxHashSet<Value>,
    indexed_by_data: FxHashSet<Value>,
}

impl Survey<'_> {
    fn body(&mut self, body: &[Instruction], is_repeated: bool) {
        for each in body {
            let (mut is_long, arguments) = (each.as_loop().is_some(), &each.arguments[..]);
            match (&each.kind, each.bounds()) {
                (_, Some((counter, start, end))) => {
                    is_long = few_trips(self.values, each).is_none()
                        || !self.constant.holds_for_all(self.values, &[start, end]);
                    self.constant.include((!is_long).then_some(counter).as_slice());
                }
                (Kind::Index(_), _) if self.constant.holds_for_all(self.values, arguments) => {
                    self.constant.include(&each.results)
                }
                (Kind::Load { .. } | Kind::Store, _) if let Some(family) = self.sizes.family(arguments[0]) => {
                    self.repeated.extend(is_repeated.then_some(family));
                    self.indexed_by_data.extend((!self.constant.holds(self.values, arguments[1])).then_some(family));
                }
                _ => {}
            }
            each.bodies().iter().for_each(|inner| self.body(inner, is_repeated || is_long));
        }
    }
}

/// Returns whether it has written out any.
pub fn run(values: &mut Values, body: &mut Body, budget: &mut usize) -> bool {
    let sizes = Sizes::of(values, body, true);
    let (constant, repeated, indexed_by_data) = (Invariance::of_constants(), Default::default(), Default::default());
    let mut survey = Survey { values, sizes: &sizes, constant, repeated, indexed_by_data };
    survey.body(body, false);
    let wanted = &survey.repeated - &survey.indexed_by_data;
    if wanted.is_empty() {
        return false;
    }
    let is_wanted = |construct: &Instruction| {
        let mut is_wanted = false;
        walk(&construct.bodies()[0], &mut |each| {
            let family = each.accessed_value().and_then(|_| sizes.family(each.arguments[0]));
            is_wanted |= family.is_some_and(|family| wanted.contains(&family));
        });
        is_wanted
    };
    let (before, mut writer) = (*budget, Writer::new(values));
    rewrite(&mut writer, std::mem::take(body), &is_wanted, Some(budget));
    *body = writer.finish();
    *budget < before
}

/// Within a loop that is written out there is no budget, since that one has paid for all.
fn rewrite(writer: &mut Writer, body: Body, is_wanted: &dyn Fn(&Instruction) -> bool, mut budget: Option<&mut usize>) {
    for mut instruction in body {
        let values = writer.values();
        let is_known =
            instruction.bounds().is_some_and(|(_, start, end)| values.bits(start).and(values.bits(end)).is_some());
        let is_chosen = is_known
            && few_trips(values, &instruction).is_some()
            && budget.as_mut().is_none_or(|budget| {
                let left = budget.checked_sub(size_written_out(values, std::slice::from_ref(&instruction)));
                left.filter(|_| is_wanted(&instruction)).map(|left| **budget = left).is_some()
            });
        if is_chosen {
            instruction = writer.nested(|writer| write_out(writer, &instruction)).0.remove(0);
        }
        for inner in instruction.bodies_mut() {
            let budget = budget.as_deref_mut().filter(|_| !is_chosen);
            *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), is_wanted, budget)).0;
        }
        writer.body().push(instruction);
    }
}
