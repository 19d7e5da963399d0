//! Single draws that run no Python code: bits from a lent generator, and the C functions that NumPy exports.

use kernbox_compiler::layout::{RANDOM_IS_HELD, RANDOM_WORDS};
use kernbox_compiler::types::{Constant, Type};
use kernbox_runtime::{Failure, RoutineCall};
use pyo3::prelude::*;

use super::state_in;
use crate::ffi::bit_generators::Bits;
use crate::ffi::distributions::{call_function, find_functions};
use crate::interpreter::{Interpreter, with_gil};
use crate::once::intern;

/// The words of the key and of the array, which come before a distribution's parameters.
const SOURCE_WORDS: usize = 6;
/// A call of a method, in draws through the capsule.
const METHOD_COST: u32 = 8;

struct Pcg64 {
    state: u128,
    increment: u128,
}

impl Bits for Pcg64 {
    fn word(&mut self) -> u64 {
        self.state = self.state.wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645).wrapping_add(self.increment);
        ((self.state >> 64) as u64 ^ self.state as u64).rotate_right((self.state >> 122) as u32)
    }

    /// None of NumPy's functions that we call asks for one, so the unused half need not be kept.
    fn half_word(&mut self) -> u32 {
        self.word() as u32
    }

    fn unit(&mut self) -> f64 {
        unit_of(self.word())
    }
}

fn unit_of(word: u64) -> f64 {
    (word >> 11) as f64 / (1u64 << 53) as f64
}

/// Gives a word that the kernel has already taken before any other.
struct Planted<'a, B>(Option<u64>, &'a mut B);

impl<B: Bits> Bits for Planted<'_, B> {
    fn word(&mut self) -> u64 {
        self.0.take().unwrap_or_else(|| self.1.word())
    }

    fn half_word(&mut self) -> u32 {
        self.1.half_word()
    }

    fn unit(&mut self) -> f64 {
        self.0.take().map_or_else(|| self.1.unit(), unit_of)
    }
}

fn named<'a>(call: &RoutineCall<'a>) -> Result<&'a str, Failure> {
    match call.routine.arguments.first() {
        Some(Type::Constant(Constant::Str(name))) => Ok(name),
        _ => Err(unknown()),
    }
}

fn unknown() -> Failure {
    Failure::Fault("there is no such draw".into())
}

/// `random.next(what, key)`, from a lent generator whose state the kernel does not hold.
pub fn next(call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    let (what, &key) = (named(call)?, call.arguments.first().ok_or_else(unknown)?);
    let loan = interpreter.turn()?.loan(key)?;
    let drawn = match (loan.bits.as_ref(), what) {
        (Some(mut bits), "word") => Ok(bits.word()),
        (Some(mut bits), "half word") => Ok(bits.half_word().into()),
        (Some(mut bits), "unit") => Ok(bits.unit().to_bits()),
        // The call has the GIL, and these are written in C.
        (None, "half word") => {
            with_gil(|py| loan.generator.call_method1(py, intern!(py, "getrandbits"), (32,))?.extract(py))
        }
        (None, "unit") => {
            with_gil(|py| loan.generator.call_method0(py, intern!(py, "random"))?.extract(py).map(f64::to_bits))
        }
        _ => return Err(unknown()),
    };
    call.answer(drawn.map_err(|error| interpreter.interrupt(error))?);
    interpreter.turn()?.charge(key, 1).map_err(|error| interpreter.interrupt(error))
}

/// `random.normal(key)`, likewise. Only a `RandomState` itself knows whether it has one left from a pair.
pub fn legacy_normal(call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    let key = *call.arguments.first().ok_or_else(unknown)?;
    let drawn: f64 = interpreter.enter(|py| {
        super::Loan::find(py, key)?.get().generator.call_method0(py, intern!(py, "standard_normal"))?.extract(py)
    })?;
    call.answer(drawn.to_bits());
    interpreter.turn()?.charge(key, METHOD_COST).map_err(|error| interpreter.interrupt(error))
}

/// `random.native(name, key, state, *parameters)`, for a `Generator`. The key is -1 unless it is lent. The library has
/// checked the parameters. A third is a word that the kernel has taken for this draw already.
pub fn draw(call: &mut RoutineCall, interpreter: &mut Interpreter) -> Result<(), Failure> {
    let (name, ([key, ..], parameters)) =
        (named(call)?, call.arguments.split_first_chunk::<SOURCE_WORDS>().ok_or_else(unknown)?);
    let planted = parameters.get(2).copied();
    let parameters = [0, 1].map(|index| parameters.get(index).map_or(0.0, |&word| f64::from_bits(word)));
    if *key as i64 >= 0 && state_in::<RANDOM_WORDS>(call, 1)?[RANDOM_IS_HELD] == 0 {
        let mut bits = interpreter.turn()?.loan(*key)?.bits.as_ref().ok_or_else(unknown)?;
        call.answer(call_function(name, Planted(planted, &mut bits), parameters).ok_or_else(unknown)?);
        return Ok(());
    }
    let [.., low, high, added_low, added_high] = state_in::<{ RANDOM_WORDS + 4 }>(call, 1)?;
    let whole = |low: u64, high: u64| u128::from(low) | u128::from(high) << 64;
    // With an even increment the words could all be alike, and a draw that rejects them would never end.
    let mut bits = Pcg64 { state: whole(*low, *high), increment: whole(*added_low, *added_high) | 1 };
    let drawn = call_function(name, Planted(planted, &mut bits), parameters).ok_or_else(unknown)?;
    (*low, *high) = (bits.state as u64, (bits.state >> 64) as u64);
    call.answer(drawn);
    Ok(())
}

/// Measures the layers of NumPy's normal and exponential ziggurats: their widths and limits, in four rows.
///
/// A word picks a layer and a magnitude. Below the layer's limit the draw is the magnitude times the layer's
/// width, and takes no more words, which a kernel can do itself. A layer that behaves otherwise gets a limit of
/// zero, which leaves it to NumPy. This also finds the functions, so it comes before any [`draw`].
#[pyfunction]
pub fn ziggurat_layers(py: Python) -> PyResult<Vec<Vec<f64>>> {
    find_functions(py)?;
    let mut rows = Vec::new();
    for (name, layer_shift, magnitude_shift, magnitude_bits) in
        [("standard_normal", 0, 9, 52), ("standard_exponential", 3, 11, 53)]
    {
        let measure = |layer: u64| {
            let quick_draw = |magnitude: u64| {
                let planted = Some(layer << layer_shift | magnitude << magnitude_shift);
                let mut bits = Pcg64 { state: 0, increment: 1 };
                call_function(name, Planted(planted, &mut bits), [0.0; 2])
                    .filter(|_| bits.state == 0)
                    .map(f64::from_bits)
            };
            let width = quick_draw(1)?;
            let is_linear = |magnitude: u64| quick_draw(magnitude) == Some(magnitude as f64 * width);
            let limit =
                (0..magnitude_bits).rev().fold(0, |limit, bit| limit | u64::from(is_linear(limit | 1 << bit)) << bit);
            Some((width, limit as f64))
        };
        let (widths, limits) = (0..256).map(|layer| measure(layer).unwrap_or_default()).unzip();
        rows.extend([widths, limits]);
    }
    Ok(rows)
}
