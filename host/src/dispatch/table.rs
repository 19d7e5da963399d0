//! A kernel's compiled code, and which of it is still valid.

use std::ops::DerefMut;

use kernbox_compiler::types::Type;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashSet;

use super::{Dispatcher, Ready, Specialization, plain};
use crate::resolve::{Captures, PlaceKey};
use crate::values::Passing;

/// Beyond this the oldest is dropped, so that passing a new closure on every call does not leak.
const MAX_SPECIALIZATIONS: usize = 256;

pub struct Known {
    code: Py<Specialization>,
    /// Present if a plain call can use the code.
    key: Option<plain::Key>,
}

#[derive(Default)]
pub struct Table {
    specializations: Vec<Known>,
    /// Captured values that have changed since they were compiled in.
    pub changed: FxHashSet<PlaceKey>,
    pub passing: Passing,
}

impl Table {
    #[inline]
    pub fn with_key<'py>(
        &self,
        py: Python<'py>,
        key: plain::Key,
        fits: impl Fn(&Specialization) -> bool,
    ) -> Option<Bound<'py, Specialization>> {
        let known = self.specializations.iter().find(|known| known.key == Some(key) && fits(known.code.get()))?;
        Some(known.code.bind(py).clone())
    }

    pub fn all<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, Specialization>> {
        self.specializations.iter().map(|known| known.code.bind(py).clone()).collect()
    }

    /// What it returns must be dropped only after the table's lock.
    pub fn take_all(&mut self) -> Vec<Known> {
        std::mem::take(&mut self.specializations)
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        self.specializations.iter().try_for_each(|known| visit.call(&known.code))
    }
}

impl Dispatcher {
    #[inline]
    pub fn find<'py>(&self, py: Python<'py>, arguments: &[Type]) -> PyResult<Option<Ready<'py>>> {
        let (mut skipped, float_errors) = (0, self.float_errors(py)?);
        loop {
            let table = self.table(py);
            let mut matching = table.specializations.iter().filter(|known| {
                let request = &known.code.get().request;
                request.arguments == arguments && request.float_errors == float_errors
            });
            let Some(candidate) = matching.nth(skipped).map(|known| known.code.bind(py).clone()) else {
                return Ok(None);
            };
            drop(table);

            if self.note_changes(py, &candidate.get().captures)? {
                self.forget(&candidate);
            } else if !candidate.get().has_inputs() {
                return Ok(Some((candidate, None)));
            } else if let Some(inputs) = candidate.get().encode_inputs(py)? {
                return Ok(Some((candidate, Some(Box::new(inputs)))));
            } else {
                skipped += 1;
            }
        }
    }

    /// How many specializations have argument types that pass a test.
    pub fn count(&self, py: Python, test: impl Fn(&[Type]) -> bool) -> usize {
        self.table(py).specializations.iter().filter(|known| test(known.code.get().argument_types())).count()
    }

    pub(super) fn keep(&self, code: &Bound<Specialization>) {
        let key = plain::Key::of(code.get()).filter(|_| !self.is_sandboxed());
        let mut table = self.table(code.py());
        table.specializations.push(Known { code: code.clone().unbind(), key });
        let _evicted = (table.specializations.len() > MAX_SPECIALIZATIONS).then(|| table.specializations.remove(0));
        drop(table);
    }

    /// The caller's reference keeps the code from being dropped under the lock.
    pub(super) fn forget(&self, code: &Bound<Specialization>) {
        self.table(code.py()).specializations.retain(|known| !known.code.is(code));
    }

    /// Whether a value that was compiled in has changed.
    #[inline]
    pub(super) fn note_changes(&self, py: Python, captures: &Captures) -> PyResult<bool> {
        if captures.are_plainly_unchanged(py) {
            return Ok(false);
        }
        let changed = captures.changed(py)?;
        let any = !changed.is_empty();
        if any {
            self.table(py).changed.extend(changed);
        }
        Ok(any)
    }

    #[inline]
    pub(super) fn table<'a>(&'a self, py: Python<'a>) -> impl DerefMut<Target = Table> {
        self.table.lock(py)
    }
}
