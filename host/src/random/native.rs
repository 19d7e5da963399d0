//! Single draws by the C functions that NumPy exports for the purpose, with no need of the GIL.
//!
//! They draw from a copy of a PCG64 state that arrives and leaves as words, so no address comes from a module.

use kernbox_compiler::types::{Constant, Type};
use kernbox_runtime::{Failure, RoutineCall};
use pyo3::prelude::*;

use crate::ffi::distributions::{Pcg64, call_function, find_functions};

/// `random.native(name, state, increment, *parameters) -> (draw, state)`, with each 128 bits as low and high
/// words. The library has checked the parameters. A third is a word that the kernel has taken for this draw already.
pub fn draw(call: &mut RoutineCall) -> Result<(), Failure> {
    let unknown = || Failure::Fault("NumPy has no such distribution".into());
    let (Some(Type::Constant(Constant::Str(name))), Some((words, parameters))) =
        (call.routine.arguments.first(), call.arguments.split_first_chunk::<4>())
    else {
        return Err(unknown());
    };
    let [state, increment] = [0, 2].map(|low| u128::from(words[low]) | u128::from(words[low + 1]) << 64);
    // With an even increment the words could all be alike, and a draw that rejects them would never end.
    let mut bits = Pcg64 { state, increment: increment | 1, planted: parameters.get(2).copied() };
    let parameters = [0, 1].map(|index| parameters.get(index).map_or(0.0, |&word| f64::from_bits(word)));
    let drawn = call_function(name, &mut bits, parameters).ok_or_else(unknown)?;
    [drawn, bits.state as u64, (bits.state >> 64) as u64].into_iter().for_each(|word| call.answer(word));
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
                let mut bits = Pcg64 { state: 0, increment: 1, planted };
                call_function(name, &mut bits, [0.0; 2]).filter(|_| bits.state == 0).map(f64::from_bits)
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
