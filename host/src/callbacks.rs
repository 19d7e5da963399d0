//! What a call keeps for its callbacks, and how their arguments and results cross. Python may keep either.

use kernbox_compiler::abi::NULL_BUFFER;
use kernbox_compiler::types::{Class, Type};
use kernbox_compiler::{Compiled, RoutineId};
use kernbox_runtime::{Buffers, Failure, RoutineCall};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rustc_hash::FxHashMap;

use crate::errors::{location_tuple, refusal, runtime_fault, stopped};
use crate::ffi::arrays::{self, Array, Header};
use crate::interpreter::with_gil;
use crate::once::intern;
use crate::package::imported;
use crate::resolve::Captures;
use crate::sharing::{Session, remember_array};
use crate::values::{Decoder, Text, category_of, number_of};

/// By the handle of an empty buffer that the kernel holds in its place. Handles are reused, which bounds their number.
pub type Raised = FxHashMap<u64, Py<PyAny>>;

#[derive(Default)]
pub struct Callbacks {
    /// The arrays that the call was lent.
    lent: Vec<Py<PyUntypedArray>>,
    pub raised: Raised,
    /// The operands of a ufunc have no array that could keep their memory for Python.
    pub is_in_ufunc: bool,
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        with_gil(|_| (self.lent, self.raised) = Default::default());
    }
}

/// What the callbacks of a kernel need to know of it.
pub struct Caller<'a> {
    pub compiled: &'a Compiled,
    pub captures: &'a Captures,
    pub follows_numba: bool,
}

impl Caller<'_> {
    /// The inner result is the callback's own.
    fn run<'py>(&self, parts: &Bound<'py, PyTuple>) -> PyResult<PyResult<Bound<'py, PyAny>>> {
        let py = parts.py();
        let (handle, given, names): (Bound<PyAny>, Bound<PyTuple>, Bound<PyTuple>) = parts.extract()?;
        let (count, keywords) = (given.len() - names.len(), PyDict::new(py));
        names.iter().zip(given.iter().skip(count)).try_for_each(|(name, value)| keywords.set_item(name, value))?;
        let callback = handle.getattr(intern!(py, "base"))?.getattr(intern!(py, "original"))?;

        // Numba's kernels keep the values that their globals had at first.
        let before = (!self.follows_numba).then(|| self.captures.read_inputs(py)).transpose()?;
        let outcome = callback.call(given.get_slice(0, count), Some(&keywords));
        if let Some(name) = before.map(|before| self.captures.first_change(py, &before)).transpose()?.flatten() {
            let name =
                if matches!(&*name, "" | "cell_contents") { "a captured variable".into() } else { format!("`{name}`") };
            return Err(PyRuntimeError::new_err(format!(
                "a callback has changed {name}, which the kernel reads when its call starts\n\
                hint: keep it in an array, a list or an attribute, or return it from the callback"
            )));
        }
        Ok(outcome)
    }
}

impl Callbacks {
    pub fn keep<'py>(&mut self, arrays: impl IntoIterator<Item = Array<'py>>) {
        self.lent.extend(arrays.into_iter().map(Bound::unbind));
    }

    pub fn lent<'py>(&self, py: Python<'py>) -> Vec<Array<'py>> {
        self.lent.iter().map(|array| array.bind(py).clone()).collect()
    }

    /// `python.call`. An error ends the call, where the callback's own exception goes to the kernel.
    pub fn call(
        &mut self,
        py: Python,
        call: &mut RoutineCall,
        caller: &Caller,
        session: Option<&mut Session>,
    ) -> PyResult<()> {
        let (routine, lent) = (call.routine, self.lent(py));
        let mut decoder = Decoder::new(py, call.buffers, &caller.captures.objects, &lent);
        decoder.follow(caller.compiled, caller.follows_numba);
        (decoder.raised, decoder.seals_unowned) = (Some(&self.raised), self.is_in_ufunc);
        let outcome = Session::call_python(session, &mut decoder, (&routine.arguments, call.arguments), |parts| {
            caller.run(&parts)
        })?;
        drop(decoder);
        drop(call.buffers.take_departed());

        let Type::Tuple(answer) = &routine.result else { return Err(runtime_fault(py, "a callback has no answer")) };
        let mut words = Vec::new();
        match outcome {
            Ok(result) => {
                words.extend([0, NULL_BUFFER]);
                self.answer(PyTuple::new(py, [result])?.as_any(), &answer[2], call.buffers, &mut words)?;
            }
            Err(error) => {
                let trace: Vec<_> = routine.trace.iter().map(location_tuple).collect();
                let with_callers = imported!(py, "kernbox._running.tracebacks", "with_callers")?;
                let handle = call.buffers.allocate(0, false).map_err(|failure| stopped(py, &failure))?;
                self.raised.insert(handle, with_callers.call1((error.into_value(py), trace))?.unbind());
                words.extend([1, handle]);
                words.resize(routine.result.word_count(), 0);
            }
        }
        words.into_iter().for_each(|word| call.answer(word));
        Ok(())
    }

    /// Appends the words of a value that `Callback.__call__` has converted to this type.
    fn answer(&mut self, value: &Bound<PyAny>, ty: &Type, buffers: &mut Buffers, words: &mut Vec<u64>) -> PyResult<()> {
        let py = value.py();
        match ty {
            Type::Constant(_) => {}
            Type::Tuple(items) => {
                for (item, ty) in value.cast::<PyTuple>()?.as_slice().iter().zip(items.iter()) {
                    self.answer(item, ty, buffers, words)?;
                }
            }
            Type::Union(_) if value.is_none() => words.resize(words.len() + ty.word_count(), 0),
            Type::Union(_) if let Some(inner) = ty.as_optional() => {
                words.push(1);
                self.answer(value, inner, buffers, words)?;
            }
            Type::Scalar(_) if let Some((_, number)) = number_of(value, &category_of(value)?)? => {
                words.extend(&number[..ty.word_count()]);
            }
            Type::Array(_) => self.share(value.cast()?, buffers, words)?,
            Type::Object(object) if let Class::Library(class) = &object.class => match Text::named(class) {
                Some(text) => {
                    let mut units = Vec::new();
                    text.write_units(value, &mut units)?;
                    let handle = filled(buffers, &units).map_err(|failure| stopped(py, &failure))?;
                    words.extend([handle, 0, (units.len() / text.unit_size()) as u64, 0]);
                }
                None => words.push(value.call_method1("view", ("i8",))?.extract::<i64>()? as u64),
            },
            _ => return Err(runtime_fault(py, format_args!("a callback cannot answer with a {ty}"))),
        }
        Ok(())
    }

    /// A new array is copied, which nothing can notice, so that the kernel can free it. Any other stays lent.
    fn share(&mut self, array: &Array, buffers: &mut Buffers, words: &mut Vec<u64>) -> PyResult<()> {
        let py = array.py();
        let place = match arrays::is_new(array) {
            true => Some(arrays::copy_in(buffers, array).map_err(|failure| stopped(py, &failure))?),
            false => remember_array(array).and_then(|()| arrays::lend_more(buffers, array))?,
        };
        let message = "a callback has returned an array that overlaps only a part of one that the kernel has\n\
            hint: return a copy, or give the kernel the whole array that both are views of";
        let (handle, offset) = place.ok_or_else(|| PyValueError::new_err(message))?;
        let writable = Header::of(array).writable && buffers.bytes_mut(handle).is_ok();
        words.extend([handle, offset as u64]);
        words.extend(array.shape().iter().map(|&length| length as u64));
        words.extend(array.strides().iter().map(|&stride| stride as u64));
        words.push(writable.into());
        Ok(())
    }
}

/// A ufunc has copies of the objects that it captures, which could differ from the originals while Python runs.
pub fn require_no_copies(py: Python, compiled: &Compiled) -> PyResult<()> {
    let callbacks = || compiled.routines.iter().filter(|routine| routine.id == RoutineId::Callback);
    let mut shared = compiled.objects.iter().chain(callbacks().flat_map(|routine| &routine.arguments));
    match shared.find(|ty| ty.any(&mut Type::has_state)) {
        Some(ty) if callbacks().next().is_some() && !compiled.sharing.is_shared => {
            Err(refusal(py, &format!("a ufunc with callbacks cannot share {ty} with Python"), "use arrays and tuples"))
        }
        _ => Ok(()),
    }
}

/// A new buffer with these bytes.
pub fn filled(buffers: &mut Buffers, bytes: &[u8]) -> Result<u64, Failure> {
    let handle = buffers.allocate(bytes.len() as u64, false)?;
    buffers.bytes_mut(handle)?.copy_from_slice(bytes);
    Ok(handle)
}
