//! The generators of a call in a sandbox, which steps copies of their states and writes them back at its end.

use kernbox_runtime::Limits;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::Turn;
use crate::errors::stopped;

/// Holds their locks for the whole call.
pub struct CopiedGenerators<'py> {
    py: Python<'py>,
    turn: Turn,
    /// The state of each, as it was copied.
    before: Vec<Vec<u64>>,
}

impl<'py> CopiedGenerators<'py> {
    /// `None` if there are no keys.
    pub fn claim(py: Python<'py>, keys: &[u64], limits: Limits) -> PyResult<Option<Self>> {
        if keys.is_empty() {
            return Ok(None);
        }
        let mut turn = Turn::new(py, keys, true)?;
        if turn.has_shared_state {
            return Err(PyValueError::new_err("two generators share a bit generator; pass a sandbox one of them"));
        }
        turn.acquire(py, limits)?.map_err(|failure| stopped(py, &failure))?;
        let copy = |loan: &super::Loan| loan.read(py).and_then(|state| loan.fill(py, &state).map(|()| state));
        let before = turn.loans().map(copy).collect::<PyResult<_>>()?;
        Ok(Some(Self { py, turn, before }))
    }

    /// Python's own draws from a `random.Random` wait for no lock. This runs no bytecode, so no other thread either.
    pub fn require_unchanged(&self) -> PyResult<()> {
        for (loan, before) in self.turn.loans().zip(&self.before) {
            if loan.read(self.py)? != *before {
                return Err(PyRuntimeError::new_err(
                    "other code drew from a generator while the sandbox had a copy of it, so numbers would repeat; \
                     give each thread a generator of its own",
                ));
            }
        }
        Ok(())
    }

    pub fn after_copying_out(&self) -> PyResult<()> {
        self.turn.loans().try_for_each(|loan| loan.write_back(self.py))
    }
}
