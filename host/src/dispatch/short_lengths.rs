//! The versions of a specialization that know the short axes of their arguments, such as three coordinates.

use std::sync::Mutex;

use kernbox_compiler::KnownLength;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::{Dispatcher, Specialization};

/// Beyond this the oldest is dropped.
const MAX_VERSIONS: usize = 64;

/// The lock is never held while Python code runs.
#[derive(Default)]
pub struct Versions(Mutex<Vec<Py<Specialization>>>);

impl Versions {
    fn find<'py>(&self, py: Python<'py>, lengths: &[KnownLength]) -> Option<Bound<'py, Specialization>> {
        let versions = self.0.lock().expect("nothing panics while holding the versions");
        Some(versions.iter().find(|known| known.get().request.settings.known_lengths == lengths)?.bind(py).clone())
    }

    fn add(&self, version: &Bound<Specialization>) {
        let mut versions = self.0.lock().expect("nothing panics while holding the versions");
        versions.push(version.clone().unbind());
        let _evicted = (versions.len() > MAX_VERSIONS).then(|| versions.remove(0));
        drop(versions);
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        self.0.try_lock().map_or(Ok(()), |versions| versions.iter().try_for_each(|version| visit.call(version)))
    }
}

impl Specialization {
    /// The version for a call with these words, if it needs one. `None` if that is yet to be compiled.
    #[inline]
    pub(super) fn known_version<'py>(&self, py: Python<'py>, words: &[u64]) -> Option<Option<Bound<'py, Self>>> {
        let lengths = self.compiled().short_lengths.choose(words);
        if lengths.is_empty() { Some(None) } else { self.versions.find(py, &lengths).map(Some) }
    }
}

impl Dispatcher {
    /// The code that suits a call with these words, which were written for `general`.
    #[inline]
    pub fn best_for<'py>(
        this: &Bound<'py, Self>,
        general: Bound<'py, Specialization>,
        words: &[u64],
    ) -> PyResult<Bound<'py, Specialization>> {
        match general.get().known_version(this.py(), words) {
            Some(version) => Ok(version.unwrap_or(general)),
            None => Self::compile_version(this, general, words),
        }
    }

    #[cold]
    fn compile_version<'py>(
        this: &Bound<'py, Self>,
        general: Bound<'py, Specialization>,
        words: &[u64],
    ) -> PyResult<Bound<'py, Specialization>> {
        let (base, mut request) = (general.get().compiled(), general.get().request.clone());
        request.settings.known_lengths = base.short_lengths.choose(words);
        let version = Self::specialization(this, request, &general.get().objects().all(this.py()))?;
        let compiled = version.get().compiled();
        // A global that has changed since is now a hidden input, so the words do not fit. The next call starts afresh.
        if (&compiled.inputs, &compiled.objects) != (&base.inputs, &base.objects) {
            this.get().forget(&general);
            return Ok(general);
        }
        general.get().versions.add(&version);
        Ok(version)
    }
}
