//! A compilation as plain data, for the playground and for `kernbox compile`.

mod export;
mod listings;
mod manifest;

use std::collections::BTreeSet;

use kernbox_compiler::{Compiled, ErrorSite, Location};
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub use self::export::{custom_section, without_relaxed_simd};
pub use self::listings::Graph;
use self::listings::Listing;
use crate::dispatch::{Specialization, contained_fallible};

/// The source lines in these views are known only if the kernel was compiled with its stages kept.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Views(Py<Specialization>);

/// A line and a column, both from 1.
type Position = (u32, u32);

fn position(place: &Location) -> Position {
    (place.line, place.column)
}

impl Views {
    fn compiled(&self) -> &Compiled {
        self.0.get().compiled()
    }

    fn listing(&self, py: Python, make: impl FnOnce(&Compiled) -> anyhow::Result<Listing>) -> PyResult<Listing> {
        contained_fallible(py, || make(self.compiled()))
    }
}

#[pymethods]
impl Views {
    #[new]
    fn new(specialization: Py<Specialization>) -> Self {
        Self(specialization)
    }

    /// The type of the result, spelled as the types of variables are.
    fn result(&self) -> String {
        self.compiled().result.to_string()
    }

    /// The start, the end and the type of each of the user's expressions.
    fn expressions(&self) -> Vec<(Position, Position, String)> {
        self.compiled().expression_types.iter().map(|typed| (typed.start, typed.end, typed.ty.to_string())).collect()
    }

    /// The message, hint, start and width of each warning that has a place.
    fn warnings(&self) -> Vec<(&str, &str, Position, u32)> {
        let placed = self.compiled().warnings.iter().filter_map(|warning| Some((warning, warning.location()?)));
        placed.map(|(warning, place)| (&*warning.message, &*warning.hint, position(place), place.width)).collect()
    }

    /// The place and the name of each read of a user's variable that the module checks for a value.
    fn unsure_reads(&self) -> BTreeSet<(Position, String)> {
        let read = |error: &ErrorSite| {
            let place = error.trace.last()?;
            let name: String =
                place.line_text.chars().skip(place.column as usize - 1).take(place.width as usize).collect();
            // The library's own variables have the place of the user's call.
            let is_about_it = error.template.as_ref()?.contains(&format!("variable '{name}' where"));
            is_about_it.then(|| (position(place), name))
        };
        self.compiled().errors.iter().filter_map(read).collect()
    }

    /// The IR after the last pass.
    fn ir(&self) -> &str {
        self.compiled().stages.last().map_or("", |stage| &stage.text)
    }

    fn stages(&self) -> Vec<(&str, Listing)> {
        self.compiled().stages.iter().map(|stage| (stage.pass, listings::stage(stage))).collect()
    }

    fn graph(&self) -> Graph {
        listings::graph(self.compiled())
    }

    fn wat(&self, py: Python) -> PyResult<Listing> {
        self.listing(py, listings::wat)
    }

    fn clif(&self, py: Python) -> PyResult<Listing> {
        self.listing(py, |compiled| Ok(listings::clif(compiled, &self.0.get().program().clif()?)))
    }

    fn asm(&self, py: Python) -> PyResult<Listing> {
        self.listing(py, |compiled| Ok(listings::located(compiled, self.0.get().program().located_assembly()?)))
    }

    /// What a loader must know to call the module.
    fn manifest<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        manifest::describe(py, self.0.get())
    }
}
