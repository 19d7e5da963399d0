//! Puts the compiler's questions about classes to the real ones, through `kernbox._resolve.questions`.

use std::sync::Arc;

use kernbox_compiler::Attributes;
use kernbox_compiler::types::{Constant, Name, ObjectId};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use super::LiveResolver;
use super::places::Place;
use crate::once::Once;
use crate::package::imported;
use crate::values::{constant_of, constant_to_object};

fn to_attributes(names: Vec<String>) -> Attributes {
    Arc::new(names.into_iter().map(Name::from).collect())
}

/// The attributes of the common classes and of the library's modules.
pub fn standard_attributes(py: Python<'_>) -> PyResult<&Arc<FxHashMap<Name, Attributes>>> {
    static TABLE: Once<Arc<FxHashMap<Name, Attributes>>> = Once::new();
    TABLE.get_or_try_init(py, || {
        let listed: Vec<(String, _)> =
            imported!(py, "kernbox._resolve.questions", "standard_attributes")?.call0()?.extract()?;
        Ok(Arc::new(listed.into_iter().map(|(class, names)| (class.into(), to_attributes(names))).collect()))
    })
}

impl LiveResolver<'_, '_> {
    pub(super) fn find_standard_attributes(&self, name: &str) -> PyResult<Option<Attributes>> {
        if let Some(known) = standard_attributes(self.py)?.get(name) {
            return Ok(Some(known.clone()));
        }
        let listed = imported!(self.py, "kernbox._resolve.questions", "attributes_of")?.call1((name,))?;
        Ok(listed.extract::<Option<_>>()?.map(to_attributes))
    }

    pub(super) fn find_class(&mut self, object: ObjectId) -> PyResult<Constant> {
        let object = self.captures.objects.get(self.py, object)?;
        self.guard(Place::attribute(&object, "__class__"))?;
        self.captures.objects.keep(&object.get_type());
        constant_of(&object.get_type())
    }

    pub(super) fn find_virtual_subclass(&mut self, class: &Constant, base: ObjectId) -> PyResult<bool> {
        let (py, objects) = (self.py, &self.captures.objects);
        let class = match class {
            Constant::Library(name) => pyo3::types::PyString::new(py, name).into_any(),
            _ => constant_to_object(py, class, objects)?,
        };
        imported!(py, "kernbox._resolve.questions", "is_virtual_subclass")?
            .call1((class, objects.get(py, base)?))?
            .extract()
    }
}
