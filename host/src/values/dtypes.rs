//! `numpy.dtype` to and from [`DType`].

use std::sync::{Arc, Mutex};

use kernbox_compiler::types::{DType, Field, Number, Record, TimeUnit};
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::errors::refusal;
use crate::ffi::scalars::{native_number, number_descriptor};
use crate::once::intern;
use crate::package::imported;

/// NumPy's own types, as opposed to those of extensions, are numbered below this.
const FIRST_USER_TYPE: i32 = 256;
const MAX_RECORD_DEPTH: usize = 32;

#[inline]
pub fn dtype_of(descriptor: &Bound<PyArrayDescr>) -> PyResult<DType> {
    match native_number(descriptor.as_borrowed()) {
        Some((number, _)) => Ok(DType::Number(number)),
        None => remembered(descriptor),
    }
}

pub fn number_in(descriptor: &Bound<PyArrayDescr>) -> Option<Number> {
    Number::from_code(descriptor.kind().into(), descriptor.itemsize()).filter(|_| descriptor.num() < FIRST_USER_TYPE)
}

/// Reading a record's fields takes microseconds, so the latest are kept. A dtype's `names` can be assigned.
fn remembered(descriptor: &Bound<PyArrayDescr>) -> PyResult<DType> {
    type Entry = (Py<PyArrayDescr>, Py<PyAny>, DType);
    static LATEST: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    const KEPT: usize = 32;

    let names = descriptor.getattr(intern!(descriptor.py(), "names"))?;
    if let Some(entry) = LATEST.lock().unwrap().iter().find(|entry| entry.0.is(descriptor) && entry.1.is(&names)) {
        return Ok(entry.2.clone());
    }
    let dtype = read(descriptor, 0)?;
    let mut latest = LATEST.lock().unwrap();
    latest.push((descriptor.clone().unbind(), names.unbind(), dtype.clone()));
    let _evicted = (latest.len() > KEPT).then(|| latest.remove(0));
    drop(latest);
    Ok(dtype)
}

fn read(descriptor: &Bound<PyArrayDescr>, depth: usize) -> PyResult<DType> {
    let py = descriptor.py();
    let unit = || -> PyResult<TimeUnit> {
        let (base, count): (String, u32) = imported!(py, "numpy", "datetime_data")?.call1((descriptor,))?.extract()?;
        Ok(TimeUnit { base: base.into(), count })
    };
    let native = match (number_in(descriptor), descriptor.kind(), descriptor.names()) {
        (Some(number), ..) => DType::Number(number),
        (_, b'M', _) => DType::DateTime(unit()?),
        (_, b'm', _) => DType::TimeDelta(unit()?),
        (_, b'S', _) => DType::Bytes(descriptor.itemsize()),
        (_, b'U', _) => DType::Str(descriptor.itemsize() / 4),
        (_, b'V', Some(names)) if depth < MAX_RECORD_DEPTH => {
            let fields = names.into_iter().map(|name| {
                let (field, offset) = descriptor.get_field(&name)?;
                Ok(Field { name: name.into(), dtype: read(&field.base(), depth + 1)?, offset, shape: field.shape() })
            });
            DType::Record(Arc::new(Record { fields: fields.collect::<PyResult<_>>()?, size: descriptor.itemsize() }))
        }
        _ => {
            let hint =
                "convert it with `.astype(...)` to a bool, integer, float, complex, `S`, `U`, time or record dtype";
            return Err(refusal(py, &format!("kernels cannot use the dtype {descriptor}"), hint));
        }
    };
    Ok(if descriptor.is_native_byteorder() == Some(false) { DType::Swapped(Arc::new(native)) } else { native })
}

pub fn descriptor_of<'py>(py: Python<'py>, dtype: &DType) -> PyResult<Bound<'py, PyArrayDescr>> {
    match dtype {
        DType::Number(number) => number_descriptor(py, *number).cloned(),
        DType::Swapped(native) => Ok(descriptor_of(py, native)?.call_method0("newbyteorder")?.cast_into()?),
        DType::Record(record) => {
            let formats = record.fields.iter().map(|field| {
                PyArrayDescr::new(py, (descriptor_of(py, &field.dtype)?, PyTuple::new(py, &field.shape)?))
            });
            let form = PyDict::new(py);
            form.set_item("names", record.fields.iter().map(|field| &*field.name).collect::<Vec<_>>())?;
            form.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
            form.set_item("offsets", record.fields.iter().map(|field| field.offset).collect::<Vec<_>>())?;
            form.set_item("itemsize", record.size)?;
            PyArrayDescr::new(py, form)
        }
        DType::DateTime(_) | DType::TimeDelta(_) | DType::Bytes(_) | DType::Str(_) => {
            PyArrayDescr::new(py, dtype.to_string())
        }
    }
}
