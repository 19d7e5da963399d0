//! A generator that kernels draw from, and the array in which they have its state from time to time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use kernbox_compiler::layout::{
    RANDOM_ALGORITHM, RANDOM_BLOCKS_MADE, RANDOM_HAS_NORMAL, RANDOM_KEY, RANDOM_NORMAL, RANDOM_POSITION,
    RANDOM_WIDE_BLOCK,
};
use kernbox_runtime::random::{Algorithm, TWISTER_WORDS};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::states::{Class, Source};
use crate::ffi::bit_generators::BitGenerator;
use crate::once::intern;
use crate::package::imported;

/// In place of whether there is a spare normal number, while only the generator knows.
const UNKNOWN: u64 = 2;

#[pyclass(frozen, module = "kernbox._native")]
pub struct Loan {
    pub source: Source,
    /// The GIL guards Python's generators. Calls in a sandbox let go of it, so they take turns by a lock of the loan's.
    pub lock: Py<PyAny>,
    /// `None` for a `random.Random`.
    pub bits: Option<BitGenerator>,
    /// Whether copying the state would have paid in the last turn that drew, and so probably will in the next.
    was_busy: AtomicBool,
    #[pyo3(get)]
    state: Py<PyArray1<u64>>,
    words: PyBuffer<u64>,
}

#[pymethods]
impl Loan {
    /// A kernel finds the key in the state. It is 0 if the kernel only ever gets a copy.
    #[new]
    fn new(generator: Bound<PyAny>, key: u64) -> PyResult<Self> {
        let (py, source) = (generator.py(), Source::of(&generator)?);
        let (owner, state) = (source.owner.bind(py), unheld(&source, key));
        let (lock, bits) = match source.class {
            Class::Python => (imported!(py, "threading", "RLock")?.call0()?, None),
            _ => (owner.getattr(intern!(py, "lock"))?, Some(BitGenerator::of(owner)?)),
        };
        let state = PyArray1::from_slice(py, &state);
        let (words, was_busy) = (PyBuffer::get(&state)?, false.into());
        Ok(Self { source, lock: lock.unbind(), bits, was_busy, state: state.unbind(), words })
    }

    #[getter]
    fn generator(&self) -> &Py<PyAny> {
        &self.source.generator
    }

    #[getter]
    fn can_be_copied(&self) -> bool {
        self.source.algorithm.is_some()
    }

    /// Whether its outputs have 32 bits.
    #[getter]
    fn is_narrow(&self) -> bool {
        self.source.algorithm == Some(Algorithm::Twister)
    }
}

impl Loan {
    /// The `Loan` with this key in `kernbox._running.random.lending`.
    pub fn find(py: Python<'_>, key: u64) -> PyResult<Bound<'_, Self>> {
        Ok(imported!(py, "kernbox._running.random.lending", "LENT")?.get_item(key)?.cast_into()?)
    }

    #[inline]
    fn word(&self, py: Python, place: usize) -> u64 {
        self.state.bind(py).get_owned(place).unwrap_or_default()
    }

    /// What it costs to check the state out and in, in draws from the generator itself.
    pub fn cost_of_copying(&self) -> u64 {
        match self.source.algorithm {
            None => u64::MAX,
            // Without a GIL, nothing could keep Python from drawing the same numbers meanwhile.
            Some(_) if self.source.class == Class::Python && cfg!(Py_GIL_DISABLED) => u64::MAX,
            Some(_) if self.source.class == Class::Python => 300,
            Some(Algorithm::Twister) => 3000,
            Some(_) => 250,
        }
    }

    pub fn is_for_copies(&self, py: Python) -> bool {
        self.word(py, RANDOM_KEY) == 0
    }

    pub fn was_busy(&self) -> bool {
        self.was_busy.load(Relaxed)
    }

    /// What the generator has now.
    pub fn read(&self, py: Python) -> PyResult<Vec<u64>> {
        let mut state = vec![0; self.source.length()];
        self.source.read(py, &mut state).map(|()| state)
    }

    pub fn fill(&self, py: Python, state: &[u64]) -> PyResult<()> {
        self.words.copy_from_slice(py, state)
    }

    /// Gives the generator what the array has.
    pub fn write_back(&self, py: Python) -> PyResult<()> {
        self.source.write(py, &mut self.words.to_vec(py)?)
    }

    /// From now on the array has the state of the bit generator, which is itself out of date.
    pub fn check_out(&self, py: Python) -> PyResult<()> {
        if self.word(py, RANDOM_ALGORITHM) != 0 {
            return Ok(());
        }
        let mut state = self.words.to_vec(py)?;
        self.source.read_bits(py, &mut state)?;
        self.fill(py, &state)
    }

    /// Likewise for the normal number that may be left from a pair.
    pub fn check_out_normal(&self, py: Python) -> PyResult<()> {
        if self.word(py, RANDOM_HAS_NORMAL) != UNKNOWN {
            return Ok(());
        }
        let mut state = self.words.to_vec(py)?;
        [state[RANDOM_HAS_NORMAL], state[RANDOM_NORMAL]] = self.source.read_normal(py)?;
        self.fill(py, &state)
    }

    /// Undoes both, as far as they were done, after so many draws from the generator itself.
    pub fn check_in(&self, py: Python, mut draws: u64) -> PyResult<()> {
        let has_bits = self.word(py, RANDOM_ALGORITHM) != 0;
        let has_normal = self.source.class != Class::Generator && self.word(py, RANDOM_HAS_NORMAL) != UNKNOWN;
        if has_bits {
            let blocks = self.word(py, RANDOM_BLOCKS_MADE);
            let (used_up, block) =
                if self.is_narrow() { (blocks, TWISTER_WORDS / 2) } else { (blocks.max(1) - 1, RANDOM_WIDE_BLOCK) };
            draws = draws.saturating_add(used_up * block as u64);
        }
        if draws > 0 {
            self.was_busy.store(draws >= self.cost_of_copying(), Relaxed);
        }
        if !has_bits && !has_normal {
            return Ok(());
        }
        let mut state = self.words.to_vec(py)?;
        self.fill(py, &unheld(&self.source, state[RANDOM_KEY]))?;
        if has_bits {
            self.source.write_bits(py, &mut state)?;
        }
        if has_normal {
            self.source.write_normal(py, [state[RANDOM_HAS_NORMAL], state[RANDOM_NORMAL]])?;
        }
        Ok(())
    }
}

/// The array that sends each of a kernel's draws to the host.
fn unheld(source: &Source, key: u64) -> Vec<u64> {
    let mut state = vec![0; source.length()];
    (state[RANDOM_KEY], state[RANDOM_POSITION]) = (key, u64::MAX);
    state[RANDOM_HAS_NORMAL] = if source.class == Class::Generator { 0 } else { UNKNOWN };
    state
}
