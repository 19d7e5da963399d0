//! The quick way through a call whose arguments are all numbers, `None` or ordinary arrays of numbers.
//!
//! Their types pack into one integer, so such a call builds no `Type` and no `Encoder`.

use kernbox_compiler::Request;
use kernbox_compiler::types::{Constant, DType, Layout, Number, Scalar, Type};
use kernbox_runtime::Borrowing;
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use smallvec::SmallVec;

use super::Dispatcher;
use crate::ffi::arrays::lend_if_plain;
use crate::ffi::cpython::is_of_subclass;
use crate::interpreter::Interpreter;
use crate::values::{category_of, number_of, push_number};

/// One code for each argument, none of them zero, and then a byte for the modes of `np.errstate`.
pub type Key = u128;

const CODE_BITS: u32 = 12;
const MAX_ARGUMENTS: usize = ((Key::BITS - u8::BITS) / CODE_BITS) as usize;
const NONE: u32 = 1;

#[inline]
const fn scalar_code(scalar: Scalar) -> u32 {
    2 | (scalar.number as u32) << 2 | (scalar.python as u32) << 6
}

#[inline]
fn array_code(number: Number, rank: usize, layout: Layout, writable: bool) -> Option<u32> {
    let code = 3 | (number as u32) << 2 | u32::from(writable) << 6 | (layout as u32) << 7 | (rank as u32) << 9;
    (code >> CODE_BITS == 0).then_some(code)
}

/// The key that such a call has, if it has one.
pub fn key_of(request: &Request) -> Option<Key> {
    let code = |ty: &Type| match ty {
        Type::Constant(Constant::None) => Some(NONE),
        Type::Scalar(scalar) => Some(scalar_code(*scalar)),
        Type::Array(array) if let DType::Number(number) = array.dtype => {
            array_code(number, array.rank, array.layout, array.writable)
        }
        _ => None,
    };
    let few = Some(&request.arguments).filter(|types| types.len() <= MAX_ARGUMENTS)?;
    let key = few.iter().try_fold(0, |key: Key, ty| Some(key << CODE_BITS | Key::from(code(ty)?)))?;
    Some(key << u8::BITS | Key::from(request.float_errors.bits()))
}

/// Makes the call, unless it needs the general way: to bind or convert arguments, to compile, or to read inputs.
#[inline]
pub fn call<'py>(
    py: Python<'py>,
    kernel: &Dispatcher,
    arguments: &[Bound<'py, PyAny>],
) -> Option<PyResult<Bound<'py, PyAny>>> {
    if Some(arguments.len()) != kernel.configuration.arity || arguments.len() > MAX_ARGUMENTS {
        return None;
    }
    let (mut frame, mut key) = (Borrowing::default(), 0);
    for argument in arguments {
        let code = if let Ok(float) = argument.cast_exact::<PyFloat>() {
            frame.push(float.value().to_bits());
            scalar_code(Scalar::FLOAT)
        } else if let Some((number, rank, layout, writable)) = lend_if_plain(argument, &mut frame) {
            array_code(number, rank, layout, writable)?
        } else {
            push_other(argument, &mut frame)?
        };
        key = key << CODE_BITS | Key::from(code);
    }
    let key = match kernel.float_errors(py) {
        Ok(modes) => key << u8::BITS | Key::from(modes.bits()),
        Err(error) => return Some(Err(error)),
    };
    let found = kernel.table().with_key(py, key).filter(|found| found.get().compiled().generator.is_none())?;
    let specialization = found.get();
    if !specialization.captures.are_plainly_unchanged(py) {
        match specialization.captures.changed(py) {
            Ok(changed) => changed.is_empty().then_some(())?,
            Err(error) => return Some(Err(error)),
        }
    }

    let (limits, mut interpreter) = (kernel.limits(), Interpreter::default());
    if let Err(error) = specialization.take_turn(py, &mut interpreter, limits) {
        return Some(Err(error));
    }
    let (mut outcome, _) = specialization.run(&mut frame, limits, &mut interpreter);
    if let Ok(outcome) = &mut outcome
        && let Ok(words) = outcome.parts().0
        && let Some(result) = specialization.plain_result(py, words)
    {
        return Some(result);
    }
    let lent: SmallVec<[_; 4]> =
        arguments.iter().filter_map(|each| each.cast::<PyUntypedArray>().ok().cloned()).collect();
    Some(specialization.conclude(py, outcome, &mut interpreter, &lent))
}

fn push_other(argument: &Bound<PyAny>, frame: &mut Borrowing) -> Option<u32> {
    if argument.is_none() {
        return Some(NONE);
    }
    // The general way reports any error.
    (!is_of_subclass(argument)).then_some(())?;
    let (scalar, words) = number_of(argument, &category_of(argument).ok()?).ok()??;
    push_number(frame, scalar, words);
    Some(scalar_code(scalar))
}
