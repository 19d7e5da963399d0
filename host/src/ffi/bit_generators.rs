//! NumPy's `bitgen_t`, in both directions: to draw from its bit generators, and to have it draw from ours.

use std::ffi::{CStr, c_void};
use std::ops::DerefMut;

use kernbox_runtime::random::Bits;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const CAPSULE_NAME: &CStr = c"BitGenerator";

/// `bitgen_t` of `numpy/random/bitgen.h`. Its `state` is a `&mut B` or a `Box<B>`.
#[repr(C)]
pub(super) struct Table<Pointer, B> {
    state: Pointer,
    word: extern "C" fn(&mut B) -> u64,
    half_word: extern "C" fn(&mut B) -> u32,
    unit: extern "C" fn(&mut B) -> f64,
    raw: extern "C" fn(&mut B) -> u64,
}

impl<Pointer: DerefMut<Target = B>, B: Bits> Table<Pointer, B> {
    pub(super) fn of(state: Pointer) -> Self {
        extern "C" fn word<B: Bits>(bits: &mut B) -> u64 {
            bits.word()
        }
        extern "C" fn half_word<B: Bits>(bits: &mut B) -> u32 {
            bits.half_word()
        }
        extern "C" fn unit<B: Bits>(bits: &mut B) -> f64 {
            bits.unit()
        }
        Self { state, word, half_word, unit, raw: word }
    }
}

/// The `capsule` of a bit generator of our own. NumPy uses it only under that generator's `lock`.
pub fn capsule_of<B: Bits + Send + 'static>(py: Python<'_>, bits: B) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, Table::of(Box::new(bits)), CAPSULE_NAME)
}

/// The same struct, as one of NumPy's bit generators has filled it in.
#[repr(C)]
#[derive(Clone, Copy)]
struct ForeignTable {
    state: *mut c_void,
    word: extern "C" fn(*mut c_void) -> u64,
    half_word: extern "C" fn(*mut c_void) -> u32,
    unit: extern "C" fn(*mut c_void) -> f64,
}

/// One of NumPy's bit generators. Drawing needs no GIL, but the generator's `lock`.
pub struct BitGenerator {
    table: ForeignTable,
    _owner: Py<PyAny>,
}

// SAFETY: NumPy lets any thread that holds the lock draw, and `crate::random` draws only during a call's turn.
unsafe impl Send for BitGenerator {}
// SAFETY: as above.
unsafe impl Sync for BitGenerator {}

impl BitGenerator {
    pub fn of(owner: &Bound<PyAny>) -> PyResult<Self> {
        let pointer = owner.getattr("capsule")?.cast::<PyCapsule>()?.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a `bitgen_t` that is valid while its owner lives. NumPy copies it too.
        Ok(Self { table: unsafe { pointer.cast().read() }, _owner: owner.clone().unbind() })
    }
}

impl Bits for &BitGenerator {
    fn word(&mut self) -> u64 {
        (self.table.word)(self.table.state)
    }

    fn half_word(&mut self) -> u32 {
        (self.table.half_word)(self.table.state)
    }

    fn unit(&mut self) -> f64 {
        (self.table.unit)(self.table.state)
    }
}
