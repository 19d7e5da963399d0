//! Single draws by the C functions that NumPy exports, which run no Python code.

use kernbox_compiler::layout::RANDOM_KEY;
use kernbox_compiler::types::{Constant, Type};
use kernbox_runtime::random::{Bits, Stream, state_in, unit_of};
use kernbox_runtime::stack::on_thread_stack;
use kernbox_runtime::{Failure, RoutineCall};
use pyo3::prelude::*;

use super::Caller;
use crate::ffi::distributions::{call_function, find_functions};
use crate::once::Once;

/// No sound draw takes so many words.
const MOST_WORDS: u64 = 1 << 20;

/// The bits for one draw. A stream of zeros, or of equal words, could keep NumPy rejecting them for ever, and nothing
/// can stop its functions. So in the end these turn into others.
struct Watched<B> {
    /// A word that the kernel has already taken, which comes before any other.
    planted: Option<u64>,
    taken: u64,
    bits: B,
}

impl<B> Watched<B> {
    #[inline]
    fn substitute(&mut self) -> Option<u64> {
        self.taken += 1;
        let scrambled = |count: u64| count.wrapping_mul(count).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(17);
        self.planted.take().or_else(|| (self.taken > MOST_WORDS).then(|| scrambled(self.taken)))
    }
}

impl<B: Bits> Bits for Watched<B> {
    fn word(&mut self) -> u64 {
        self.substitute().unwrap_or_else(|| self.bits.word())
    }

    fn half_word(&mut self) -> u32 {
        self.substitute().map_or_else(|| self.bits.half_word(), |word| word as u32)
    }

    fn unit(&mut self) -> f64 {
        self.substitute().map_or_else(|| self.bits.unit(), unit_of)
    }
}

fn unknown() -> Failure {
    Failure::Fault("there is no such draw".into())
}

fn drawn_by(name: &str, bits: impl Bits, planted: Option<u64>, parameters: [f64; 3]) -> Result<u64, Failure> {
    let mut bits = Watched { planted, taken: 0, bits };
    let drawn = call_function(name, &mut bits, parameters).ok_or_else(unknown)?;
    (bits.taken <= MOST_WORDS).then_some(drawn).ok_or_else(|| Failure::Fault("this generator is stuck".into()))
}

/// `random.native(state, name, *parameters)`. The library has checked the parameters, which are floats. A uint64 after
/// them is a word that the kernel has taken for this draw already.
pub fn draw(call: &mut RoutineCall, caller: &mut Caller) -> Result<(), Failure> {
    let ([_, Type::Constant(Constant::Str(name)), types @ ..], &[state, ref given @ ..]) =
        (&call.routine.arguments[..], call.arguments)
    else {
        return Err(unknown());
    };
    let is_planted = matches!(types.last(), Some(Type::Scalar(scalar)) if !scalar.python);
    let planted = given.last().copied().filter(|_| is_planted);
    let parameters = [0, 1, 2].map(|index| given.get(index).map_or(0.0, |&word| f64::from_bits(word)));
    if LAYERS.get().is_none() {
        caller.enter(|py| layers(py).map(drop))?;
    }
    let words = state_in(call.buffers, state)?;
    let key = words[RANDOM_KEY];
    let drawn = match Stream::of(words) {
        Some(stream) => drawn_by(name, stream, planted, parameters)?,
        None => caller.interpreter()?.with_turn(|turn| {
            let bits = turn.loan(key)?.bits.as_ref().ok_or_else(unknown)?;
            // A bit generator of a user's may call CPython.
            let drawn = on_thread_stack(|| drawn_by(name, bits, planted, parameters))?;
            Ok(turn.charge(key, 1)?.map(|_| drawn))
        })?,
    };
    call.answer(drawn);
    Ok(())
}

static LAYERS: Once<Vec<f64>> = Once::new();

/// `random.layers(buffer)`, for a generator that a kernel makes.
pub fn copy_layers(call: &mut RoutineCall, caller: &mut Caller) -> Result<(), Failure> {
    if LAYERS.get().is_none() {
        caller.enter(|py| layers(py).map(drop))?;
    }
    let layers: &[u8] = bytemuck::cast_slice(LAYERS.get().ok_or_else(unknown)?);
    let target = call.buffers.bytes_mut(*call.arguments.first().ok_or_else(unknown)?)?;
    target.get_mut(..layers.len()).ok_or_else(unknown)?.copy_from_slice(layers);
    Ok(())
}

/// The layers of NumPy's ziggurats, in rows of 256: the limits of the normal one, its widths and their negatives, and then
/// the limits and widths of the exponential one.
#[pyfunction]
pub fn ziggurat_layers(py: Python) -> PyResult<Vec<f64>> {
    layers(py).cloned()
}

/// This also finds the functions, so it comes before any [`draw`].
fn layers(py: Python) -> PyResult<&'static Vec<f64>> {
    LAYERS.get_or_try_init(py, || {
        find_functions(py)?;
        let (normal_widths, normal_limits) = measure("standard_normal", 0, 9, 52);
        let (widths, limits) = measure("standard_exponential", 3, 11, 53);
        let negatives = normal_widths.iter().map(|width| -width).collect();
        Ok([normal_limits, normal_widths, negatives, limits, widths].concat())
    })
}

/// A word picks a layer and a magnitude. Below the layer's limit the draw is the magnitude times the layer's
/// width, and takes no more words, which a kernel can do itself. A layer that behaves otherwise gets a limit of
/// zero, which leaves it to NumPy.
fn measure(name: &str, layer_shift: u32, magnitude_shift: u32, magnitude_bits: u32) -> (Vec<f64>, Vec<f64>) {
    /// With these NumPy accepts what it has at once, or soon after.
    struct Middling;
    impl Bits for Middling {
        fn word(&mut self) -> u64 {
            1 << 12
        }

        fn half_word(&mut self) -> u32 {
            1 << 12
        }

        fn unit(&mut self) -> f64 {
            0.5
        }
    }
    let layer = |layer: u64| {
        let quick_draw = |magnitude: u64| {
            let planted = Some(layer << layer_shift | magnitude << magnitude_shift);
            let mut bits = Watched { planted, taken: 0, bits: Middling };
            call_function(name, &mut bits, [0.0; 3]).filter(|_| bits.taken == 1).map(f64::from_bits)
        };
        let width = quick_draw(1)?;
        let is_linear = |magnitude: u64| quick_draw(magnitude) == Some(magnitude as f64 * width);
        let limit =
            (0..magnitude_bits).rev().fold(0, |limit, bit| limit | u64::from(is_linear(limit | 1 << bit)) << bit);
        Some((width, limit as f64))
    };
    (0..256).map(|number| layer(number).unwrap_or_default()).unzip()
}
