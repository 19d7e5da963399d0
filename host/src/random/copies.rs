//! The generators of a call in a sandbox, which steps copies of their states and writes them back at its end.

use kernbox_runtime::Limits;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::locks::{Locks, loan};
use crate::errors::stopped;
use crate::once::intern;

/// Holds their locks for the whole call.
pub struct CopiedGenerators<'py> {
    /// Each loan, with the bytes of its state as they were copied.
    loans: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    _locks: Locks,
}

impl<'py> CopiedGenerators<'py> {
    /// `None` if there are no keys.
    pub fn claim(py: Python<'py>, keys: &[u64], limits: Limits) -> PyResult<Option<Self>> {
        if keys.is_empty() {
            return Ok(None);
        }
        let (loans, mut locks) =
            (keys.iter().map(|&key| loan(py, key)).collect::<PyResult<Vec<_>>>()?, Locks::default());
        loans.iter().try_for_each(|loan| locks.add(loan))?;
        locks.acquire(py, limits)?.map_err(|failure| stopped(py, &failure))?;
        loans.iter().try_for_each(|loan| loan.call_method0(intern!(py, "before_copying_in")).map(drop))?;
        let loans = loans.into_iter().map(|loan| state_of(&loan).map(|state| (loan, state)));
        Ok(Some(Self { loans: loans.collect::<PyResult<_>>()?, _locks: locks }))
    }

    /// Python's own draws from a `random.Random` wait for no lock. This runs no bytecode, so no other thread either.
    pub fn require_unchanged(&self) -> PyResult<()> {
        for (loan, before) in &self.loans {
            if state_of(loan)?.ne(before)? {
                return Err(PyRuntimeError::new_err(
                    "other code drew from a generator while the sandbox had a copy of it, so numbers would repeat; \
                     give each thread a generator of its own",
                ));
            }
        }
        Ok(())
    }

    pub fn after_copying_out(&self) -> PyResult<()> {
        self.loans.iter().try_for_each(|(loan, _)| loan.call_method0(intern!(loan.py(), "after_copying_out")).map(drop))
    }
}

fn state_of<'py>(loan: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    loan.getattr(intern!(loan.py(), "state"))?.call_method0(intern!(loan.py(), "tobytes"))
}
