//! The disk cache, as Python sees it. `kernbox._cache` decides where it is and how large.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::package::imported;

#[pyclass(frozen, module = "kernbox._native")]
pub struct Cache(pub kernbox_runtime::Cache);

impl Cache {
    /// The one to use now, unless its folder is refused.
    pub fn current(py: Python<'_>) -> PyResult<Option<Bound<'_, Self>>> {
        Ok(imported!(py, "kernbox._cache", "current")?.call0()?.extract()?)
    }
}

#[pymethods]
impl Cache {
    #[new]
    fn new(path: PathBuf, limit: u64) -> Self {
        Self(kernbox_runtime::Cache::new(path, limit))
    }

    /// Why code from the folder cannot be trusted, if that is so.
    fn distrust(&self) -> Option<String> {
        self.0.distrust()
    }

    /// The number of entries, and their bytes.
    fn contents(&self) -> PyResult<(usize, u64)> {
        Ok(self.0.contents().map(|found| (found.entries, found.bytes))?)
    }

    /// Removes the entries, and returns their number and bytes.
    fn clear(&self) -> PyResult<(usize, u64)> {
        Ok(self.0.clear().map(|found| (found.entries, found.bytes))?)
    }
}
