//! Which object Python has for an array that a kernel may hand out again: by a kept object, a callback or a `yield`.

use std::sync::{LazyLock, Mutex, MutexGuard};

use pyo3::prelude::*;
use pyo3::types::PyWeakrefReference;
use rustc_hash::FxHashMap;

use crate::ffi::arrays::{Array, Header};

/// By the address of the first element, and the badge of a view.
type Known = FxHashMap<(usize, u64), Py<PyWeakrefReference>>;

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    KNOWN.lock().expect("nothing panics while holding the arrays")
}

/// For an array that goes to a kernel, and so has no badge.
pub fn remember_array(array: &Array) -> PyResult<()> {
    remember_view(array, 0)
}

pub fn remember_view(array: &Array, badge: u64) -> PyResult<()> {
    let (py, reference) = (array.py(), PyWeakrefReference::new(array)?.unbind());
    // Dropping a weak reference runs no code. Dropping an array may, so those outlive the lock.
    let mut alive = Vec::new();
    let mut known = known();
    if known.len() == known.capacity() {
        known.retain(|_, reference| reference.bind(py).upgrade().map(|array| alive.push(array)).is_some());
        let count = known.len();
        known.reserve(count);
    }
    known.insert((Header::of(array).first.addr(), badge), reference);
    Ok(())
}

/// The latest array that starts at this address, if it still exists.
pub fn known_array(py: Python<'_>, first: usize, badge: u64) -> Option<Array<'_>> {
    known().get(&(first, badge))?.bind(py).upgrade()?.cast_into().ok()
}
