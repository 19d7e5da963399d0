//! Which array Python has of the elements that a kept object holds, so that reading a field twice gives one object.

use std::sync::{LazyLock, Mutex, MutexGuard};

use pyo3::prelude::*;
use pyo3::types::PyWeakrefReference;
use rustc_hash::FxHashMap;

use crate::ffi::arrays::{Array, Header};

/// By the address of the first element.
type Known = FxHashMap<usize, Py<PyWeakrefReference>>;

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    KNOWN.lock().expect("nothing panics while holding the arrays")
}

pub fn remember_array(array: &Array) -> PyResult<()> {
    let (py, reference) = (array.py(), PyWeakrefReference::new(array)?.unbind());
    let mut known = known();
    // Dropping a weak reference runs no code, and nor does dropping an array that others still have.
    if known.len() == known.capacity() {
        known.retain(|_, reference| reference.bind(py).upgrade().is_some());
        let count = known.len();
        known.reserve(count);
    }
    known.insert(Header::of(array).first.addr(), reference);
    Ok(())
}

/// The latest array that starts at this address, if it still exists.
pub fn known_array(py: Python<'_>, first: usize) -> Option<Array<'_>> {
    known().get(&first)?.bind(py).upgrade()?.cast_into().ok()
}
