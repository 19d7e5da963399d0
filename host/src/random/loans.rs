//! A generator that kernels draw from, and the array in which they step a copy of its state.

use kernbox_compiler::layout::{RANDOM_IS_HELD, RANDOM_WORDS};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::states::Kind;
use crate::ffi::bit_generators::BitGenerator;
use crate::package::imported;

#[pyclass(frozen, module = "kernbox._native")]
pub struct Loan {
    #[pyo3(get)]
    pub generator: Py<PyAny>,
    /// The object that has the state. Several generators may share one.
    pub owner: Py<PyAny>,
    /// The GIL guards Python's generators. Calls in a sandbox let go of it, so they take turns by a lock of the loan's.
    pub lock: Py<PyAny>,
    /// `None` if a kernel cannot step it.
    pub kind: Option<Kind>,
    /// `None` for a `random.Random`.
    pub bits: Option<BitGenerator>,
    #[pyo3(get)]
    state: Py<PyAny>,
    words: PyBuffer<u64>,
}

#[pymethods]
impl Loan {
    #[new]
    fn new(generator: Bound<PyAny>) -> PyResult<Self> {
        let (py, (kind, owner)) = (generator.py(), Kind::of(&generator)?);
        let state = imported!(py, "numpy", "zeros")?.call1((kind.map_or(RANDOM_WORDS, Kind::length), "uint64"))?;
        let (lock, bits) = match kind {
            Some(Kind::Python) => (imported!(py, "threading", "RLock")?.call0()?, None),
            _ => (owner.getattr("lock")?, Some(BitGenerator::of(&owner)?)),
        };
        let words = PyBuffer::get(&state)?;
        let [generator, owner, lock, state] = [generator, owner, lock, state].map(Bound::unbind);
        Ok(Self { generator, owner, lock, kind, bits, state, words })
    }

    #[getter]
    fn can_be_copied(&self) -> bool {
        self.kind.is_some()
    }
}

impl Loan {
    /// The `Loan` with this key in `kernbox._running.random.lending`.
    pub fn find(py: Python<'_>, key: u64) -> PyResult<Bound<'_, Self>> {
        Ok(imported!(py, "kernbox._running.random.lending", "LENT")?.get_item(key)?.cast_into()?)
    }

    /// What the generator has now.
    pub fn read(&self, py: Python) -> PyResult<Vec<u64>> {
        self.kind.map_or(Ok(vec![0; RANDOM_WORDS]), |kind| kind.read(self.generator.bind(py), self.owner.bind(py)))
    }

    pub fn fill(&self, py: Python, state: &[u64]) -> PyResult<()> {
        self.words.copy_from_slice(py, state)
    }

    /// Gives the generator what the array has.
    pub fn write_back(&self, py: Python) -> PyResult<()> {
        let state = self.words.to_vec(py)?;
        self.kind.map_or(Ok(()), |kind| kind.write(self.generator.bind(py), self.owner.bind(py), &state))
    }

    /// From now on the array has the state, and the generator is out of date.
    pub fn check_out(&self, py: Python) -> PyResult<()> {
        let mut state = self.read(py)?;
        state[RANDOM_IS_HELD] = 1;
        self.fill(py, &state)
    }

    /// Undoes [`Self::check_out`], if that has been done.
    pub fn check_in(&self, py: Python) -> PyResult<()> {
        let mut state = self.words.to_vec(py)?;
        if std::mem::take(&mut state[RANDOM_IS_HELD]) == 0 {
            return Ok(());
        }
        self.fill(py, &state).and_then(|()| self.write_back(py))
    }
}
