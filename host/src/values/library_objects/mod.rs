//! Values whose class the kernel library implements, as they cross the boundary.
//!
//! A class that can be passed has an arm in [`encode`], and one that can be returned has an arm in
//! [`decode`]. Each must agree with the fields that the library gives to that class.

mod containers;
mod hashing;
mod text;

pub use containers::{Container, can_be_kept, item_types, key_hash};
use kernbox_compiler::types::{ObjectType, Type};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyRange, PySlice, PyString, PyTuple};
pub use text::Text;

use super::{Decoder, Encoder, composites, library_member};
use crate::errors::refusal;
use crate::package::imported;
use crate::random;

pub fn words_of(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

/// Whether a captured value must be read on every call: it can change while it stays the same object, or no
/// constant has its class.
pub fn is_mutable(value: &Bound<PyAny>) -> bool {
    !value.is_exact_instance_of::<PyString>()
        && !value.is_exact_instance_of::<PyBytes>()
        && !value.is_instance_of::<PySlice>()
}

pub fn encode<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<Type> {
    if let Some(text) = Text::of(value) {
        return text.encode(encoder, value).map(|()| text.ty().clone());
    }
    if random::is_generator(value)? {
        return random::encode(encoder, value);
    }
    if value.is_instance_of::<PyRange>() || value.is_instance_of::<PySlice>() {
        let class = if value.is_instance_of::<PyRange>() { "builtins.range" } else { "builtins.slice" };
        let mut bound = |name| PyResult::Ok((name, encoder.push(&value.getattr(name)?)?));
        return Ok(Type::library_object(class, [bound("start")?, bound("stop")?, bound("step")?]));
    }
    if let Some(ty) = composites::encode(encoder, value)? {
        return Ok(ty);
    }
    if let Some(refusal) = containers::subclass_refusal(value)? {
        return Err(refusal);
    }
    let hint = imported!(value.py(), "kernbox._values.composites", "advice_for")?.call1((value,))?;
    let hint = hint.extract()?;
    Err(refusal(value.py(), &format!("kernels cannot use a value of type {}", value.get_type().name()?), hint))
}

pub fn decode<'py>(
    decoder: &mut Decoder<'_, 'py>,
    class: &str,
    ty: &ObjectType,
    mut words: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    if let Some(text) = Text::named(class) {
        return text.decode(decoder, words);
    }
    if let Some(container) = Container::named(class) {
        return container.decode(decoder, ty, words[0]);
    }
    if class == kernbox_compiler::library::VARIABLE_TUPLE {
        return decoder.py().get_type::<PyTuple>().call1((decoder.value(&ty.fields[0].1, &mut words)?,));
    }
    if class.starts_with("numpy.random.") || class == "random.Random" {
        return random::decode(decoder, ty, words);
    }
    let is_named_tuple = class.starts_with("numpy.linalg.") || class.starts_with("numpy.lib.");
    if is_named_tuple || matches!(class, "builtins.range" | "builtins.slice" | "numpy.polynomial.Polynomial") {
        let fields = decoder.values(ty.fields.iter().map(|(_, ty)| ty), &mut words)?;
        return library_member(decoder.py(), class)?.call1(PyTuple::new(decoder.py(), fields)?);
    }
    if let Some(view) = class.strip_prefix("builtins._dict_") {
        return decoder.value(&ty.fields[0].1, &mut words)?.call_method0(view);
    }
    if let Some(made) = composites::decode(decoder, class, ty, words)? {
        return Ok(made);
    }
    let message = format!(
        "a kernel cannot hand this {} back to Python",
        class.trim_start_matches("builtins.").trim_start_matches('_')
    );
    Err(refusal(decoder.py(), &message, "return numbers, arrays, text or containers, such as a list of its items"))
}
