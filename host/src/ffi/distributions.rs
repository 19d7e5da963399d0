//! The C functions that NumPy exports for single draws, which need no GIL.

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::OnceLock;

use kernbox_runtime::random::Bits;
use pyo3::prelude::*;

use super::bit_generators::Table;
use crate::package::imported;

/// What follows the generator in a function's declaration in `numpy/random/distributions.h`.
#[derive(Clone, Copy)]
enum Signature {
    Real0,
    Real1,
    Real2,
    Real3,
    Count1,
    Count2,
    Binomial,
    Hypergeometric,
}

/// By the name of the method, which is the function's without `random_`.
const FUNCTIONS: [(&str, Signature); 29] = [
    ("standard_normal", Signature::Real0),
    ("standard_exponential", Signature::Real0),
    ("standard_cauchy", Signature::Real0),
    ("standard_gamma", Signature::Real1),
    ("standard_t", Signature::Real1),
    ("chisquare", Signature::Real1),
    ("pareto", Signature::Real1),
    ("power", Signature::Real1),
    ("rayleigh", Signature::Real1),
    ("weibull", Signature::Real1),
    ("beta", Signature::Real2),
    ("f", Signature::Real2),
    ("gamma", Signature::Real2),
    ("gumbel", Signature::Real2),
    ("laplace", Signature::Real2),
    ("logistic", Signature::Real2),
    ("noncentral_chisquare", Signature::Real2),
    ("vonmises", Signature::Real2),
    ("wald", Signature::Real2),
    ("noncentral_f", Signature::Real3),
    ("triangular", Signature::Real3),
    ("logseries", Signature::Count1),
    ("zipf", Signature::Count1),
    ("hypergeometric", Signature::Hypergeometric),
    ("lognormal", Signature::Real2),
    ("geometric", Signature::Count1),
    ("poisson", Signature::Count1),
    ("negative_binomial", Signature::Count2),
    ("binomial", Signature::Binomial),
];

static ADDRESSES: OnceLock<Vec<usize>> = OnceLock::new();

/// The word of one draw, or `None` if there is no such function.
pub fn call_function(name: &str, bits: &mut impl Bits, [first, second, third]: [f64; 3]) -> Option<u64> {
    type Function<Result> = extern "C" fn(*mut c_void) -> Result;
    type Function1<Result> = extern "C" fn(*mut c_void, f64) -> Result;
    type Function2<Result> = extern "C" fn(*mut c_void, f64, f64) -> Result;
    type Function3<Number> = extern "C" fn(*mut c_void, Number, Number, Number) -> Number;
    // The last parameter is a cache of 17 words, which is empty if they are zero.
    type Binomial = extern "C" fn(*mut c_void, f64, i64, &mut [u64; 64]) -> i64;

    let index = FUNCTIONS.iter().position(|(known, _)| *known == name)?;
    let address: *const c_void = std::ptr::with_exposed_provenance(ADDRESSES.get()?[index]);
    let mut table = Table::of(bits);
    let bits = (&raw mut table).cast();
    // SAFETY: the address is that of NumPy's function of this signature, in a module that is never unloaded.
    // Whatever its numbers are, such a function touches only the generator and the cache.
    Some(unsafe {
        match FUNCTIONS[index].1 {
            Signature::Real0 => transmute::<*const c_void, Function<f64>>(address)(bits).to_bits(),
            Signature::Real1 => transmute::<*const c_void, Function1<f64>>(address)(bits, first).to_bits(),
            Signature::Real2 => transmute::<*const c_void, Function2<f64>>(address)(bits, first, second).to_bits(),
            Signature::Real3 => {
                transmute::<*const c_void, Function3<f64>>(address)(bits, first, second, third).to_bits()
            }
            Signature::Hypergeometric => {
                transmute::<*const c_void, Function3<i64>>(address)(bits, first as i64, second as i64, third as i64)
                    as u64
            }
            Signature::Count1 => transmute::<*const c_void, Function1<i64>>(address)(bits, first) as u64,
            Signature::Count2 => transmute::<*const c_void, Function2<i64>>(address)(bits, first, second) as u64,
            Signature::Binomial => {
                transmute::<*const c_void, Binomial>(address)(bits, second, first as i64, &mut [0; 64]) as u64
            }
        }
    })
}

pub fn find_functions(py: Python) -> PyResult<()> {
    let address_of = imported!(py, "kernbox._running.random.draws", "address_of")?;
    let addresses = FUNCTIONS.iter().map(|(name, _)| address_of.call1((name,))?.extract()).collect::<PyResult<_>>()?;
    ADDRESSES.get_or_init(|| addresses);
    Ok(())
}
