//! What compiled code took from outside its arguments, and whether that still holds.

use kernbox_compiler::types::Type;
use pyo3::prelude::*;
use pyo3::types::PyCode;
use pyo3::types::{PyFloat, PyInt, PyType};
use pyo3::{PyTraverseError, PyVisit};

use super::places::{Place, PlaceKey};
use crate::errors::attempted;
use crate::package::imported;
use crate::values::{Access, Encoder, Objects, Passing, Stamp};

#[derive(Default)]
pub struct Captures {
    /// Places that must still hold these values, or still be undefined.
    pub(super) guards: Vec<(Place, Option<Py<PyAny>>)>,
    /// The classes that were described, which must still have the same members.
    pub(super) classes: Vec<(Py<PyType>, Stamp)>,
    /// Places that are read on every call and must still have these types, by `InputId`.
    pub(super) inputs: Vec<(Place, Type)>,
    pub objects: Objects,
    /// How a call gets the inputs.
    pub access: Access,
    /// The inputs that are variables of a notebook, which a call in its sandbox may change.
    pub(super) variables: Vec<usize>,
    pub passing: Passing,
    /// Places that a loop may be waiting for, and that the code does not read again.
    pub(super) watched: Vec<Place>,
}

impl Captures {
    /// For inputs that are always the same objects, of which a call gets copies.
    pub fn of_constants(inputs: impl Iterator<Item = (Py<PyAny>, Type)>, variables: Vec<usize>) -> Self {
        Self {
            variables,
            inputs: inputs.map(|(value, ty)| (Place::Fixed(value), ty)).collect(),
            access: Access::ReadOnlyCopy,
            passing: Passing::of_all_attributes(),
            ..Self::default()
        }
    }

    pub fn guards_data(&self, py: Python) -> bool {
        let mut values = self.guards.iter().filter_map(|(_, value)| Some(value.as_ref()?.bind(py)));
        values.any(|value| {
            let is_code = value.is_callable() || value.is_instance_of::<PyModule>() || value.is_instance_of::<PyCode>();
            !is_code && !value.is_none()
        })
    }

    /// Once the compiler has asked about all that it needs.
    pub(super) fn stamp_classes(&mut self, py: Python) -> PyResult<()> {
        for class in self.objects.all(py).into_iter().filter_map(|object| object.cast_into::<PyType>().ok()) {
            self.classes.extend(Stamp::of(&class)?.map(|stamp| (class.unbind(), stamp)));
        }
        Ok(())
    }

    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        !self.watched.is_empty()
    }

    /// A quick way to learn that [`Self::changed`] would find nothing.
    #[inline]
    pub fn are_plainly_unchanged(&self, py: Python) -> bool {
        let holds = |(place, expected): &(Place, Option<Py<PyAny>>)| {
            expected.as_ref().is_some_and(|expected| place.plainly_holds(py, expected.as_ptr()))
        };
        self.guards.iter().all(holds) && self.classes.iter().all(|(class, stamp)| stamp.plainly_holds(class.bind(py)))
    }

    /// The places whose compiled-in values have changed.
    pub fn changed(&self, py: Python) -> PyResult<Vec<PlaceKey>> {
        let mut changed = Vec::new();
        for (place, expected) in &self.guards {
            let holds = match (place.read(py)?, expected) {
                (Some(now), Some(then)) => now.is(then) || is_same_value(&now, then.bind(py))?,
                (now, then) => now.is_none() && then.is_none(),
            };
            if !holds {
                changed.extend(place.key());
            }
        }
        for (class, stamp) in &self.classes {
            if !stamp.holds(class.bind(py))? {
                changed.push((class.as_ptr().addr(), class.bind(py).name()?.to_string()));
            }
        }
        Ok(changed)
    }

    /// Encodes the inputs with these ids, unless one no longer has its type.
    pub fn encode<'py>(&self, py: Python<'py>, ids: impl Iterator<Item = usize>) -> PyResult<Option<Encoder<'py>>> {
        let mut encoder = Encoder::with_access(self.access);
        encoder.inference.passing = self.passing.clone();
        for id in ids {
            let (place, ty) = &self.inputs[id];
            // A value that is now refused is reported by the next compilation, which knows the line.
            let Some(value) = place.read(py)? else { return Ok(None) };
            encoder.access = if self.variables.contains(&id) { Access::WritableCopy } else { self.access };
            if attempted(py, encoder.push_input(id, &value))?.as_ref() != Some(ty) {
                return Ok(None);
            }
        }
        Ok(Some(encoder))
    }

    pub fn read_input<'py>(&self, py: Python<'py>, id: usize) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.inputs[id].0.read(py)
    }

    pub fn read_inputs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Option<Bound<'py, PyAny>>>> {
        self.inputs.iter().map(|(place, _)| place.read(py)).collect()
    }

    /// The name of a place that holds another value than was compiled in, or than [`Self::read_inputs`] found.
    pub fn first_change(&self, py: Python, inputs: &[Option<Bound<PyAny>>]) -> PyResult<Option<String>> {
        for ((place, _), then) in self.inputs.iter().zip(inputs) {
            let is_same = match (place.read(py)?, then) {
                (Some(now), Some(then)) => now.is(then) || is_same_value(&now, then)?,
                (now, then) => now.is_none() && then.is_none(),
            };
            if !is_same {
                return Ok(place.key().map(|(_, name)| name));
            }
        }
        Ok(if self.are_plainly_unchanged(py) { None } else { self.changed(py)?.pop().map(|(_, name)| name) })
    }

    pub fn inputs_keep_their_types(&self, py: Python) -> PyResult<bool> {
        Ok(self.inputs.is_empty() || self.encode(py, 0..self.inputs.len())?.is_some())
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        for (place, expected) in &self.guards {
            place.traverse(visit)?;
            visit.call(expected)?;
        }
        self.inputs.iter().map(|(place, _)| place).chain(&self.watched).try_for_each(|place| place.traverse(visit))?;
        self.classes.iter().try_for_each(|(class, _)| visit.call(class))?;
        self.objects.traverse(visit)
    }
}

/// Whether two objects compile to the same thing, as an equal number or a method bound again does.
#[cold]
pub(super) fn is_same_value(now: &Bound<PyAny>, then: &Bound<PyAny>) -> PyResult<bool> {
    if let (Ok(now), Ok(then)) = (now.cast_exact::<PyFloat>(), then.cast_exact::<PyFloat>()) {
        Ok(now.value().to_bits() == then.value().to_bits())
    } else if now.is_exact_instance_of::<PyInt>() && then.is_exact_instance_of::<PyInt>() {
        now.eq(then)
    } else {
        imported!(now.py(), "kernbox._resolve.objects", "is_same_value")?.call1((now, then))?.extract()
    }
}
