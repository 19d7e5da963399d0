//! The classes that stand in Python for those of a text. `kernbox.sandbox._classes` makes them.

use std::sync::Arc;

use kernbox_compiler::outline::{Class, Field, Member, Role, Value};
use kernbox_compiler::types::HostClass;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::constants::Constants;
use crate::once::intern;
use crate::values::id_of;

/// What the reader has told the compiler of a class. An instance that is passed back in must have the very same.
#[pyclass(frozen, module = "kernbox._native")]
pub struct ClassDescription(Arc<HostClass>);

/// `None` unless the class itself is a stand-in.
pub fn description_of(class: &Bound<PyType>) -> Option<Arc<HostClass>> {
    let found = class.getattr_opt(intern!(class.py(), "_kernbox_sandboxed")).ok()??;
    Some(found.cast::<ClassDescription>().ok()?.get().0.clone()).filter(|it| it.id == id_of(class))
}

/// Has the loader make the stand-in, whose address is then the id of the class.
pub fn stand_in_for<'py>(
    class: &Class,
    loader: &Bound<'py, PyAny>,
    constants: &mut Constants<'py>,
) -> PyResult<Arc<HostClass>> {
    let (mut bases, mut fields, mut members) = (Vec::new(), Vec::new(), Vec::new());
    for base in &class.bases {
        bases.push(constants.object(&Value::Constant(base.clone()))?);
    }
    for Field { name, default, is_parameter, is_compared, is_shown, .. } in
        class.fields.iter().filter(|it| it.is_stored)
    {
        let default = default.iter().map(|default| constants.object(default)).collect::<PyResult<Vec<_>>>()?;
        fields.push((&**name, default, is_parameter, is_compared, is_shown));
    }
    for Member { name, role, value } in
        class.members.iter().filter(|it| ![Role::BuiltIn, Role::Generated].contains(&it.role))
    {
        members.push((&**name, format!("{role:?}"), constants.object(value)?));
    }
    let (name, documentation) = (&*class.description.name, class.documentation.as_deref());
    let stand_in =
        loader.call_method1("stand_in", (name, documentation, class.maker, &class.options, bases, fields, members))?;
    let description = Arc::new(HostClass { id: id_of(&stand_in), ..class.description.clone() });
    stand_in.setattr("_kernbox_sandboxed", ClassDescription(description.clone()))?;
    constants.kept.keep(&stand_in);
    Ok(description)
}
