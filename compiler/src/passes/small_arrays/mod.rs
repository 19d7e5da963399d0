//! Keeps small arrays in registers, as one value for each element.
//!
//! ```text
//! loop (v = allocate 16) { w = allocate 16; loop k in 0..2 { w[k] = v[k] * 2 }; continue w }
//!     =>   loop (x, y) { continue x * 2, y * 2 }
//! ```
//!
//! That needs a constant size and constant offsets, so the loops over such an array are written out first. If it is
//! needed in memory at its last use, as a result is, it is allocated there.

mod elements;
mod owners;
mod sizes;
mod writing_out;

use self::owners::Owners;
use self::sizes::Sizes;
use super::unroll::peel;
use super::{Remarks, Writer, propagate_constants, simplify};
use crate::ir::{Body, Builder, Module, Threads, size};

/// Instructions in a loop whose first iteration is written out.
const PEELED_LIMIT: usize = 600;
/// Writing out a loop can show the bounds of those within it.
const ROUNDS: usize = 3;

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for index in 0..module.functions.len() {
        if Sizes::of(&module.values, &module.functions[index].body, true).is_empty() {
            continue;
        }
        if begin_with_own_arrays(module, index) {
            simplify::function(module, index);
            propagate_constants::propagate(module, index);
        }
        let mut budget = writing_out::BUDGET;
        for _ in 0..ROUNDS {
            if !writing_out::run(&mut module.values, &mut module.functions[index].body, &mut budget) {
                break;
            }
            simplify::function(module, index);
        }
        let (values, body) = (&mut module.values, &mut module.functions[index].body);
        let owners = Owners::of(values, body);
        elements::replace(values, body, &owners, remarks);
    }
}

/// Writes out the first iteration of each loop that starts from an array of the caller's and then makes its own.
fn begin_with_own_arrays(module: &mut Module, function: usize) -> bool {
    fn rewrite(writer: &mut Writer, body: Body, later: &Sizes, has_peeled: &mut bool) {
        for mut instruction in body {
            let is_wanted = instruction.as_loop().is_some_and(|inner| {
                let mut starts = inner.parameters.iter().zip(instruction.initial_values());
                starts.any(|(&parameter, &initial)| later.has(parameter) && !later.admits(writer.values(), initial))
                    && !inner.hints.cold
                    && !matches!(inner.hints.threads, Threads::Wanted | Threads::Promised)
                    && size(&inner.body) <= PEELED_LIMIT
            });
            if is_wanted {
                *has_peeled = true;
                peel(writer, &instruction, &[]);
                continue;
            }
            for inner in instruction.bodies_mut() {
                *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), later, has_peeled)).0;
            }
            writer.body().push(instruction);
        }
    }
    let (values, body, mut has_peeled) = (&mut module.values, &mut module.functions[function].body, false);
    let later = Sizes::of(values, body, false);
    let mut writer = Writer::new(values);
    rewrite(&mut writer, std::mem::take(body), &later, &mut has_peeled);
    *body = writer.finish();
    has_peeled
}
