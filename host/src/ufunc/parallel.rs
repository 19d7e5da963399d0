//! Decides whether the inner loop of a `target="parallel"` ufunc is split among threads.

use std::time::Duration;

use kernbox_compiler::Memory;
use kernbox_compiler::types::Type;
use kernbox_runtime::Arguments;
use kernbox_runtime::threads::Split;
use pyo3::prelude::*;

use crate::dispatch::Specialization;
use crate::ffi::ufunc::Operand;

const INSTRUCTIONS_PER_NANOSECOND: u128 = 4;

/// Why an inner loop runs on one thread whatever its operands are.
#[pyfunction]
pub fn thread_obstacle(specialization: &Specialization) -> Option<&'static str> {
    let (program, arguments) = (specialization.program(), specialization.argument_types());
    if program.needs_embedder() {
        return Some("it prints, formats text or draws random numbers, which needs Python");
    }
    let inputs = || program.compiled().inputs.iter().map(|(_, ty)| ty).chain(&program.compiled().objects);
    if inputs().any(|ty| holds(ty, |part| *part == Type::Buffer)) {
        return Some("it uses a list, dict, set or text from outside; pass the data in arrays");
    }
    let operand_words: usize = arguments.iter().map(Type::word_count).sum();
    let may_be_captured = |memory| !matches!(memory, Memory::Parameter(word) if word < operand_words);
    if inputs().any(|ty| holds(ty, |part| matches!(part, Type::Array(array) if array.writable)))
        && program.stored_memories().any(may_be_captured)
    {
        return Some(
            "it may store to an array from outside; if it does not, set that array's `flags.writeable` to False",
        );
    }
    None
}

fn holds(ty: &Type, test: fn(&Type) -> bool) -> bool {
    match ty {
        Type::Tuple(items) => items.iter().any(|item| holds(item, test)),
        Type::Object(object) => object.fields.iter().any(|(_, field)| holds(field, test)),
        Type::Union(union) => union.members().iter().any(|member| holds(member, test)),
        _ => test(ty),
    }
}

/// What the inner loops of one use of a ufunc have cost. The first is always split, since nothing tells its cost.
#[derive(Default)]
pub struct Pace {
    /// The machine instructions of an iteration, or 0.
    work: u64,
}

impl Pace {
    pub fn record(&mut self, iterations: usize, busy: Duration) {
        self.work = (busy.as_nanos() * INSTRUCTIONS_PER_NANOSECOND / iterations as u128).max(1) as u64;
    }

    /// The chunks for an inner loop, if it is long enough and no iteration can see what another stores.
    #[inline]
    pub fn split(&self, iterations: usize, operands: &[Operand], captured: Option<&Arguments>) -> Option<Split> {
        let is_alone = |stored: &Operand| {
            stored.has_distinct_elements()
                && !captured.is_some_and(|frame| frame.lends_any_of(&stored.extent()))
                && operands.iter().all(|other| !stored.overlaps(other) || stored.coincides_with(other))
        };
        let may_split = || operands.iter().filter(|operand| operand.writable).all(is_alone);
        (Split::is_worthwhile(iterations as u64, self.work) && may_split())
            .then(|| Split::new(iterations as u64, self.work))?
    }
}
