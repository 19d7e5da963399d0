//! `scipy.special(name, numbers...)`: one element of a special function, as the floats that make up its results.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kernbox_compiler::types::{Constant, Kind, Type};
use kernbox_special::{Complex64, Number, TooLarge};
use smallvec::SmallVec;

use super::operands::mismatch;
use super::{Embedder, RoutineCall};
use crate::Failure;

/// Both are more than is usual, so that a loop over the slowest arguments still polls in time.
const USUAL_WORK: u64 = 5_000;
const SLOW_WORK: u64 = 250_000;

pub(super) fn evaluate(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let [Type::Constant(Constant::Str(name)), types @ ..] = &call.routine.arguments[..] else { return Err(mismatch()) };
    let mut words = call.arguments.iter().copied();
    let mut number = |ty: &Type| {
        let (Type::Scalar(scalar), first) = (ty, words.next()?) else { return None };
        Some(match scalar.kind() {
            Kind::Float => Number::Real(f64::from_bits(first)),
            Kind::Complex => Number::Complex(Complex64::new(f64::from_bits(first), f64::from_bits(words.next()?))),
            _ => Number::Whole(first as i64),
        })
    };
    let mut arguments = SmallVec::<[Number; 5]>::new();
    for ty in types {
        arguments.push(number(ty).ok_or_else(mismatch)?);
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| kernbox_special::evaluate(name, &arguments)))
        .map_err(|_| Failure::fault(format_args!("scipy.special.{name} failed for {arguments:?}")))?;
    let results = outcome.ok_or_else(mismatch)?.map_err(|TooLarge { magnitude, limit }| {
        let message = format!("scipy.special.{name} would take too long for {magnitude:e}; a kernel allows {limit:e}");
        call.raise("builtins.ValueError", message)
    })?;
    results.parts().iter().for_each(|part| call.answer(part.to_bits()));
    call.spend(embedder, if results.may_be_slow { SLOW_WORK } else { USUAL_WORK })
}
