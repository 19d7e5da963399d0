//! Asks `kernbox._overloads` which implementation a call has.

use kernbox_compiler::types::{Class, Constant, HostClassKind, Type};
use kernbox_compiler::{Argument, Binding};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::LiveResolver;
use super::places::Place;
use crate::errors::refusal;
use crate::package::imported;
use crate::values::type_objects::from_type;
use crate::values::{Access, constant_to_object, id_of};

impl<'py> LiveResolver<'_, 'py> {
    /// An entry of the library is registered by its name, and any other function by its id.
    pub(super) fn find_overloads(&self, function: &Constant) -> PyResult<Option<Bound<'py, PyAny>>> {
        let key = match function {
            Constant::Library(name) => name.into_bound_py_any(self.py)?,
            Constant::Function(id) | Constant::Namespace(id, _) => id.0.into_bound_py_any(self.py)?,
            Constant::Class(class) => class.id.0.into_bound_py_any(self.py)?,
            _ => return Ok(None),
        };
        imported!(self.py, "kernbox._overloads", "FUNCTIONS")?.cast::<pyo3::types::PyDict>()?.get_item(key)
    }

    pub(super) fn find_implementation(
        &mut self,
        function: &Constant,
        arguments: &[Argument],
    ) -> PyResult<Option<Binding>> {
        let Some(overloads) = self.find_overloads(function)? else { return Ok(None) };
        if self.captures.access != Access::Borrow {
            if matches!(function, Constant::Library(_)) {
                return Ok(None);
            }
            let hint = "write an ordinary function, and branch on `isinstance` or `.ndim` in it";
            return Err(refusal(self.py, "`overload` runs Python while compiling, so a sandbox refuses it", hint));
        }
        self.guard(Place::attribute(&overloads, "choosers"))?;
        let described = arguments.iter().map(|Argument { keyword, ty, integer }| {
            PyResult::Ok((keyword.as_deref(), self.type_object(ty)?, *integer))
        });
        let chosen = overloads.call_method1("choose", (described.collect::<PyResult<Vec<_>>>()?,))?;
        if chosen.is_none() { Ok(None) } else { self.bind_fixed(chosen).map(Some) }
    }

    pub(super) fn knows_attribute(&self, name: &str) -> PyResult<bool> {
        imported!(self.py, "kernbox._overloads", "MEMBERS")?.contains(name)
    }

    pub(super) fn find_added_attribute(&mut self, owner: &Type, name: &str) -> PyResult<Option<Binding>> {
        let found = imported!(self.py, "kernbox._overloads", "find_member")?.call1((self.type_object(owner)?, name))?;
        let Some((is_property, function)) = found.extract::<Option<(bool, Bound<PyAny>)>>()? else { return Ok(None) };
        self.captures.objects.keep(&function);
        Ok(Some(if is_property { Binding::Property(id_of(&function)) } else { Binding::Method(id_of(&function)) }))
    }

    /// Like [`from_type`], but with the constants and classes that only this compilation can look up.
    fn type_object(&self, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
        let (py, objects) = (self.py, &self.captures.objects);
        match ty {
            Type::Constant(Constant::None) => from_type(py, ty),
            Type::Constant(constant) if let Ok(value) = constant_to_object(py, constant, objects) => {
                imported!(py, "kernbox.types", "Literal")?.call1((value,))
            }
            Type::Tuple(items) => {
                let items = items.iter().map(|item| self.type_object(item));
                imported!(py, "kernbox.types", "Tuple")?.call1((items.collect::<PyResult<Vec<_>>>()?,))
            }
            Type::Object(object)
                if let Class::Host(class) = &object.class
                    && !matches!(class.kind, HostClassKind::Mutable { .. }) =>
            {
                let fields = object
                    .fields
                    .iter()
                    .filter(|(name, _)| !name.starts_with('.'))
                    .map(|(name, ty)| Ok((&**name, self.type_object(ty)?)));
                let fields = fields.collect::<PyResult<Vec<_>>>()?;
                imported!(py, "kernbox.types", "Instance")?.call1((objects.get(py, class.id)?, fields))
            }
            _ => from_type(py, ty),
        }
    }
}
