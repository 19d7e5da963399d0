//! The width of the vectors in host routines, which tests vary to show that no result depends on it.

use kernbox_runtime::width;
use pyo3::prelude::*;

#[pyfunction]
pub fn vector_widths() -> Vec<u32> {
    width::available().to_vec()
}

#[pyfunction]
pub fn limit_vector_width(bits: u32) {
    width::limit(bits);
}
