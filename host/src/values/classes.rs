//! What a value's class means to a kernel.
//!
//! The commonest classes are recognised here. `kernbox._resolve.objects` decides for the others, once each.

use std::sync::{Arc, LazyLock, Mutex};

use kernbox_compiler::types::{HostClass, HostClassKind, Name, Scalar};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString, PyTuple, PyType};
use rustc_hash::FxHashMap;

use super::constants::{constant_of, id_of};
use super::dtypes::number_in;
use crate::errors::refusal;
use crate::ffi::arrays::is_exact_array;
use crate::package::imported;

#[derive(Clone)]
pub enum Category {
    Number(Scalar),
    Array,
    Tuple,
    /// A named tuple, dataclass or enum, with the attributes that are its fields.
    Fields(Arc<HostClass>, Arc<[(Name, Py<PyString>)]>),
    /// Known while compiling: `None`, a dtype, function, class or module, or a plain instance.
    Constant,
    /// Anything else, which is an object of the kernel library or is refused.
    Other,
}

#[inline]
pub fn category_of(value: &Bound<PyAny>) -> PyResult<Category> {
    Ok(if is_exact_array(value) {
        Category::Array
    } else if value.is_exact_instance_of::<PyFloat>() {
        Category::Number(Scalar::FLOAT)
    } else if value.is_exact_instance_of::<PyInt>() {
        Category::Number(Scalar::INT)
    } else if value.is_exact_instance_of::<PyBool>() {
        Category::Number(Scalar::BOOL)
    } else if value.is_exact_instance_of::<PyTuple>() {
        Category::Tuple
    } else {
        remembered(&value.get_type())?
    })
}

fn remembered(class: &Bound<PyType>) -> PyResult<Category> {
    /// By address. An entry keeps its class alive, so there is a bound on their number.
    type Table = FxHashMap<usize, (Py<PyType>, Category)>;
    static KNOWN: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
    const KEPT: usize = 1024;

    if let Some((_, category)) = KNOWN.lock().unwrap().get(&class.as_ptr().addr()) {
        return Ok(category.clone());
    }
    let category = categorize(class)?;
    // Such a class would keep its whole text alive.
    if crate::sandbox::description_of(class).is_some() {
        return Ok(category);
    }
    let mut known = KNOWN.lock().unwrap();
    let _evicted = (known.len() == KEPT).then(|| std::mem::take(&mut *known));
    let _replaced = known.insert(class.as_ptr().addr(), (class.clone().unbind(), category.clone()));
    drop(known);
    Ok(category)
}

fn categorize(class: &Bound<PyType>) -> PyResult<Category> {
    let py = class.py();
    Ok(match imported!(py, "kernbox._resolve.objects", "category_of")?.call1((class,))?.extract()? {
        "int" => Category::Number(Scalar::INT),
        "float" => Category::Number(Scalar::FLOAT),
        "complex" => Category::Number(Scalar::COMPLEX),
        "number" => match number_in(&PyArrayDescr::new(py, class)?) {
            Some(number) => Category::Number(Scalar::numpy(number)),
            None => {
                let message = format!("kernels cannot use numbers of type {}", class.name()?);
                return Err(refusal(py, &message, "convert it to np.float64 or np.complex128"));
            }
        },
        "array" => Category::Array,
        "tuple" => Category::Tuple,
        "fields" => {
            let host = host_class(class)?;
            let names = match &host.kind {
                HostClassKind::NamedTuple { fields } | HostClassKind::Dataclass { fields } => fields.clone(),
                HostClassKind::Mutable { .. } => vec![HostClassKind::STATE.into()],
                _ => vec!["value".into()],
            };
            let fields = names.into_iter().map(|name| (name.clone(), PyString::intern(py, &name).unbind()));
            Category::Fields(host, fields.collect())
        }
        "constant" => Category::Constant,
        _ => Category::Other,
    })
}

/// Describes a class of the user's program.
pub fn host_class(class: &Bound<PyType>) -> PyResult<Arc<HostClass>> {
    if let Some(description) = crate::sandbox::description_of(class) {
        return Ok(description);
    }
    let described = imported!(class.py(), "kernbox._resolve.classes", "describe_class")?.call1((class,))?;
    let (kind, names, parameters, refused, attributes, special_methods, is_abstract): (
        String,
        Vec<String>,
        _,
        _,
        _,
        _,
        _,
    ) = described.extract()?;
    let [names, parameters, refused, attributes, special_methods] =
        [names, parameters, refused, attributes, special_methods]
            .map(|list| list.into_iter().map(Name::from).collect());
    let kind = match &*kind {
        "namedtuple" => HostClassKind::NamedTuple { fields: names },
        "dataclass" => HostClassKind::Dataclass { fields: names },
        "enum" | "valueenum" | "flag" => {
            HostClassKind::Enum { members: names, is_value: kind != "enum", is_flag: kind == "flag" }
        }
        "jitclass" => HostClassKind::Mutable { fields: names },
        "exception" => HostClassKind::Exception,
        _ => HostClassKind::Plain,
    };
    let ancestors = class.mro().iter().skip(1).map(|base| constant_of(&base)).collect::<PyResult<_>>()?;
    Ok(Arc::new(HostClass {
        id: id_of(class),
        name: class.name()?.to_str()?.into(),
        kind,
        ancestors,
        parameters,
        refused,
        attributes,
        special_methods,
        is_abstract,
    }))
}
