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
use super::instances::{InstanceClass, KeptClass};
use super::library_objects::Container;
use super::stamps::Stamp;
use crate::errors::refusal;
use crate::ffi::arrays::is_exact_array;
use crate::package::{from_attributes, imported};

#[derive(Clone)]
pub enum Category {
    Number(Scalar),
    Array,
    Tuple,
    /// A named tuple or an enum, with the attributes that are its fields.
    Fields(Arc<HostClass>, Arc<[(Name, Py<PyString>)]>),
    Container(Container),
    /// One of `kernbox.typed`.
    Typed(Container),
    Instance(Arc<InstanceClass>),
    Kept(Arc<KeptClass>),
    /// Known while compiling: `None`, a dtype, function, class or module, or an instance that hides its state.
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
        category_of_class(&value.get_type())?
    })
}

pub fn category_of_class(class: &Bound<PyType>) -> PyResult<Category> {
    /// By address. An entry keeps its class alive, so there is a bound on their number.
    type Table = FxHashMap<usize, (Py<PyType>, Category, Option<Arc<Stamp>>)>;
    static KNOWN: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
    const KEPT: usize = 1024;

    let doubtful = match KNOWN.lock().unwrap().get(&class.as_ptr().addr()) {
        Some((_, category, Some(stamp))) if !stamp.plainly_holds(class) => Some((category.clone(), stamp.clone())),
        Some((_, category, _)) => return Ok(category.clone()),
        None => None,
    };
    if let Some((category, stamp)) = doubtful
        && stamp.holds(class)?
    {
        return Ok(category);
    }
    let (stamp, category) = (Stamp::of(class)?.map(Arc::new), categorize(class)?);
    // Such a class would keep its whole text alive.
    if crate::sandbox::description_of(class).is_some() {
        return Ok(category);
    }
    let mut known = KNOWN.lock().unwrap();
    let _evicted = (known.len() == KEPT).then(|| std::mem::take(&mut *known));
    let _replaced = known.insert(class.as_ptr().addr(), (class.clone().unbind(), category.clone(), stamp));
    drop(known);
    Ok(category)
}

fn categorize(class: &Bound<PyType>) -> PyResult<Category> {
    let py = class.py();
    if let Some(container) = Container::of_class(class)? {
        return Ok(Category::Container(container));
    }
    for container in Container::ALL {
        if container.typed_class(py)?.is_some_and(|typed| typed.is(class)) {
            return Ok(Category::Typed(container));
        }
    }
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
                HostClassKind::NamedTuple { fields } => fields.clone(),
                _ => vec!["value".into()],
            };
            let fields = names.into_iter().map(|name| (name.clone(), PyString::intern(py, &name).unbind()));
            Category::Fields(host, fields.collect())
        }
        "instance" => {
            let slots: Vec<String> =
                imported!(py, "kernbox._resolve.classes", "slots_of")?.call1((class,))?.extract()?;
            let slots = slots.into_iter().map(|name| (Name::from(&*name), PyString::intern(py, &name).unbind()));
            let is_of_sandbox = crate::sandbox::description_of(class).is_some();
            Category::Instance(Arc::new(InstanceClass {
                host: host_class(class)?,
                slots: slots.collect(),
                is_of_sandbox,
            }))
        }
        "jitclass" => Category::Kept(Arc::new(KeptClass::new(host_class(class)?))),
        "constant" => Category::Constant,
        _ => Category::Other,
    })
}

from_attributes! {
    /// `kernbox._resolve.classes.Description`.
    struct Description {
        kind: String,
        names: Vec<String>,
        parameters: Vec<String>,
        refused: Vec<String>,
        attributes: Vec<String>,
        defined: Vec<String>,
        special_methods: Vec<String>,
        slots: Option<Vec<String>>,
        is_abstract: bool,
        is_frozen: bool,
        equals_by_fields: bool,
    }
}

/// Describes a class of the user's program.
pub fn host_class(class: &Bound<PyType>) -> PyResult<Arc<HostClass>> {
    if let Some(description) = crate::sandbox::description_of(class) {
        return Ok(description);
    }
    let described = imported!(class.py(), "kernbox._resolve.classes", "describe_class")?.call1((class,))?;
    let described: Description = described.extract()?;
    let as_names = |list: Vec<String>| list.into_iter().map(Name::from).collect();
    let (kind, names) = (described.kind, as_names(described.names));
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
        parameters: as_names(described.parameters),
        refused: as_names(described.refused),
        attributes: as_names(described.attributes),
        defined: as_names(described.defined),
        slots: described.slots.map(as_names),
        is_frozen: described.is_frozen,
        equals_by_fields: described.equals_by_fields,
        special_methods: as_names(described.special_methods),
        is_abstract: described.is_abstract,
    }))
}
