//! Bounds what the host makes of a module's words.
//!
//! The memory limit alone does not: a small list can name one long text a million times, and lists that
//! share their items print to a length that is exponential in their depth.

use kernbox_runtime::Limits;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{over_memory_limit, stopped};

/// Python cannot be stopped while it formats. This many items take it about a quarter of a second.
const MAX_FORMATTED_ITEMS: u64 = 500_000;
const MAX_KEYS_PER_HASH: usize = 256;
const CHARGES_PER_CHECK: u32 = 1024;

#[derive(Clone, Copy, Default)]
pub struct Allowance {
    /// Without one, nothing is counted.
    limit: Option<u64>,
    bytes: u64,
    /// Counted only for values that are to become text.
    items: Option<u64>,
    clock: Limits,
    charges: u32,
}

impl Allowance {
    /// It ends at the time limit too.
    pub fn within(limits: Limits) -> Self {
        Self { limit: limits.memory_if_limited(), clock: limits, ..Self::default() }
    }

    pub fn start_formatting(&mut self) {
        self.items = self.limit.map(|_| 0);
    }

    /// Whether an object must be counted again each time that it is met.
    pub fn counts_repeats(&self) -> bool {
        self.items.is_some()
    }

    /// A small object, with the reference to it.
    #[inline]
    pub fn charge_object(&mut self, py: Python) -> PyResult<()> {
        self.charge(py, 32, 1)
    }

    pub fn charge_text(&mut self, py: Python, bytes: usize) -> PyResult<()> {
        self.charge(py, bytes as u64, bytes as u64 / 64)
    }

    /// Keys that share one of Python's hashes would take quadratic time to insert, with no way to stop it.
    pub fn charge_table<'a, 'py: 'a>(
        &mut self,
        py: Python,
        keys: impl Iterator<Item = &'a Bound<'py, PyAny>>,
    ) -> PyResult<()> {
        if self.limit.is_none() {
            return Ok(());
        }
        let mut hashes = keys.map(|key| key.hash()).collect::<PyResult<Vec<_>>>()?;
        hashes.sort_unstable();
        if hashes.chunk_by(PartialEq::eq).any(|run| run.len() > MAX_KEYS_PER_HASH) {
            let message =
                format!("a call with limits cannot hand back more than {MAX_KEYS_PER_HASH} keys with one hash");
            return Err(PyValueError::new_err(message));
        }
        self.charge(py, 192 + 32 * hashes.len() as u64, 0)
    }

    /// NumPy is far slower to format than Python, but shows only the edges of an array of over 1000 elements.
    #[inline]
    pub fn charge_array(&mut self, py: Python, shape: &[u64], item_size: usize, is_copied: bool) -> PyResult<()> {
        if self.limit.is_none() {
            return Ok(());
        }
        let count = |most: u64| shape.iter().fold(1, |count: u64, &length| count.saturating_mul(length.min(most)));
        let size = count(u64::MAX);
        let shown = if size > 1000 { count(6) } else { size };
        let copied = if is_copied { size.saturating_mul(item_size as u64) } else { 0 };
        self.charge(py, copied.saturating_add(128), shown.saturating_mul(16 + item_size as u64).saturating_add(256))
    }

    #[inline]
    fn charge(&mut self, py: Python, bytes: u64, items: u64) -> PyResult<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        self.charges = self.charges.wrapping_add(1);
        if self.charges.is_multiple_of(CHARGES_PER_CHECK) {
            self.clock.check_time().map_err(|failure| stopped(py, &failure))?;
        }
        self.bytes = self.bytes.saturating_add(bytes);
        self.items = self.items.map(|known| known.saturating_add(items));
        let message = if self.bytes > limit {
            format!("as Python objects, the kernel's values would pass the memory limit of {limit} bytes")
        } else if self.items > Some(MAX_FORMATTED_ITEMS) {
            format!("a call with limits can turn about {MAX_FORMATTED_ITEMS} items into text at once, and this is more")
        } else {
            return Ok(());
        };
        Err(over_memory_limit(py, message))
    }
}
