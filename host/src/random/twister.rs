//! MT19937, for the states that live in a kernel's arrays.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kernbox_compiler::layout::{RANDOM_POSITION, RANDOM_WORDS};
use kernbox_runtime::{Failure, RoutineCall};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule, PyDict};

use super::state_in;
use super::states::Kind;
use crate::ffi::bit_generators::{Bits, capsule_of};
use crate::package::imported;

pub const TWISTER_WORDS: usize = 624;
const LAG: usize = 397;

/// `random.twist(state)` renews all the words. In a kernel it would be a loop, and so could be stopped halfway.
pub fn twist(call: &mut RoutineCall) -> Result<(), Failure> {
    let state = state_in::<{ RANDOM_WORDS + TWISTER_WORDS }>(call, 0)?;
    renew(&mut state[RANDOM_WORDS..]);
    Ok(())
}

fn renew(words: &mut [u64]) {
    let mut step = |place: usize, following: usize, lagged: usize| {
        let joined = words[place] & 0x8000_0000 | words[following] & 0x7FFF_FFFF;
        words[place] = words[lagged] ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_B0DF;
    };
    (0..TWISTER_WORDS - LAG).for_each(|place| step(place, place + 1, place + LAG));
    (TWISTER_WORDS - LAG..TWISTER_WORDS - 1).for_each(|place| step(place, place + 1, place + LAG - TWISTER_WORDS));
    step(TWISTER_WORDS - 1, 0, LAG - 1);
}

/// A bit generator for a `RandomState` that draws for such a state. NumPy's own takes 80 µs to give its state back.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Twister {
    pub shared: Shared,
    #[pyo3(get)]
    capsule: Py<PyCapsule>,
    #[pyo3(get)]
    lock: Py<PyAny>,
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<Vec<u64>>>);

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, Vec<u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Twister {
    #[new]
    fn new(py: Python) -> PyResult<Self> {
        let shared = Shared(Arc::new(Mutex::new(vec![0; Kind::Legacy.length()])));
        let (capsule, lock) = (capsule_of(py, shared.clone())?, imported!(py, "threading", "RLock")?.call0()?);
        Ok(Self { shared, capsule: capsule.unbind(), lock: lock.unbind() })
    }

    /// It only passes through `get_state` and `set_state`, which are called for the spare normal number.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        [("bit_generator", "MT19937")].into_py_dict(py)
    }

    #[setter]
    fn set_state(&self, _state: &Bound<PyAny>) {}
}

impl Bits for Shared {
    fn word(&mut self) -> u64 {
        u64::from(self.half_word()) << 32 | u64::from(self.half_word())
    }

    fn half_word(&mut self) -> u32 {
        let mut state = self.state();
        if state[RANDOM_POSITION] >= TWISTER_WORDS as u64 {
            renew(&mut state[RANDOM_WORDS..]);
            state[RANDOM_POSITION] = 0;
        }
        let mut word = state[RANDOM_WORDS + state[RANDOM_POSITION] as usize] as u32;
        state[RANDOM_POSITION] += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }

    fn unit(&mut self) -> f64 {
        (u64::from(self.half_word() >> 5) << 26 | u64::from(self.half_word() >> 6)) as f64 / (1u64 << 53) as f64
    }
}
