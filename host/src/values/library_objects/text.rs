//! `str` and `bytes`, with NumPy's scalars of both. Their words are a buffer, an offset, a length and a tag.

use std::sync::LazyLock;

use kernbox_compiler::types::Type;
use kernbox_runtime::Arguments;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::errors::{runtime_fault, stopped};
use crate::package::imported;
use crate::values::{Decoder, Encoder};

/// The tag of an `np.str_` or `np.bytes_`.
const NUMPY: u64 = 1;
/// From this length on, lending `bytes` is quicker than copying them.
const LENT_LENGTH: usize = 4096;
const CODEC: (&str, &str) = ("utf-32-le", "surrogatepass");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Str,
    Bytes,
}

impl Text {
    pub fn of(value: &Bound<PyAny>) -> Option<Self> {
        let text = value.is_instance_of::<PyString>().then_some(Self::Str);
        text.or_else(|| value.is_instance_of::<PyBytes>().then_some(Self::Bytes))
    }

    pub fn named(class: &str) -> Option<Self> {
        [Self::Str, Self::Bytes].into_iter().find(|text| text.class() == class)
    }

    fn class(self) -> &'static str {
        if self == Self::Str { "builtins.str" } else { "builtins.bytes" }
    }

    pub fn unit_size(self) -> usize {
        if self == Self::Str { 4 } else { 1 }
    }

    pub fn ty(self) -> &'static Type {
        static TYPES: LazyLock<[Type; 2]> =
            LazyLock::new(|| [Text::Str, Text::Bytes].map(|text| Type::text(text.class())));
        &TYPES[self as usize]
    }

    /// Appends a value's code units.
    pub fn write_units(self, value: &Bound<PyAny>, units: &mut Vec<u8>) -> PyResult<()> {
        if self == Self::Bytes {
            units.extend_from_slice(value.cast::<PyBytes>()?.as_bytes());
        } else if let Ok(text) = value.cast::<PyString>()?.to_str() {
            text.chars().for_each(|character| units.extend_from_slice(&u32::from(character).to_le_bytes()));
        } else {
            Self::Bytes.write_units(&value.call_method1("encode", CODEC)?, units)?;
        }
        Ok(())
    }

    fn numpy_class(self, py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
        if self == Self::Str { imported!(py, "numpy", "str_") } else { imported!(py, "numpy", "bytes_") }
    }

    fn tag(self, value: &Bound<PyAny>) -> PyResult<u64> {
        Ok(if value.get_type().is(self.numpy_class(value.py())?) { NUMPY } else { 0 })
    }

    /// Appends the words of text that is not in a container.
    pub fn encode<'py>(self, encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<()> {
        if self == Self::Str || value.len()? < LENT_LENGTH {
            return self.encode_copy(encoder, value);
        }
        // The words of a vector start with those of text.
        let end = encoder.frame.words().len() + 3;
        encoder.push(&imported!(value.py(), "numpy", "frombuffer")?.call1((value, "u1"))?)?;
        encoder.frame.truncate(end);
        encoder.frame.push(self.tag(value)?);
        Ok(())
    }

    /// All copied text shares one buffer, so that going from one item of a list to the next rebinds nothing.
    pub fn encode_copy(self, encoder: &mut Encoder, value: &Bound<PyAny>) -> PyResult<()> {
        let pool = *encoder.text_pool.get_or_insert_with(|| encoder.frame.add_copy(kernbox_runtime::Target::Buffer));
        let units = encoder.frame.copy_mut(pool);
        let offset = units.len().next_multiple_of(self.unit_size());
        units.resize(offset, 0);
        self.write_units(value, units)?;
        let length = (units.len() - offset) / self.unit_size();
        encoder.frame.push_copy(pool);
        [offset as u64, length as u64, self.tag(value)?].into_iter().for_each(|word| encoder.frame.push(word));
        Ok(())
    }

    /// The code units of what `encode_copy` wrote.
    pub fn copied_units<'a>(self, frame: &'a Arguments, words: &[u64]) -> &'a [u8] {
        self.units(frame.copy(words[0] as usize).1, words).unwrap_or_default()
    }

    fn units<'a>(self, buffer: &'a [u8], words: &[u64]) -> Option<&'a [u8]> {
        buffer.get(words[1] as usize..)?.get(..(words[2] as usize).checked_mul(self.unit_size())?)
    }

    pub fn decode<'py>(self, decoder: &mut Decoder<'_, 'py>, words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let py = decoder.py();
        let buffer = decoder.buffers.bytes(words[0]).map_err(|failure| stopped(py, &failure))?;
        let units = self.units(buffer, words).ok_or_else(|| runtime_fault(py, "text leaves its buffer"))?;
        decoder.allowance.charge_text(py, units.len())?;
        let characters = || units.as_chunks().0.iter().map(|&unit| char::from_u32(u32::from_le_bytes(unit)));
        let value = if self == Self::Bytes {
            PyBytes::new(py, units).into_any()
        } else if let Some(text) = characters().collect::<Option<String>>() {
            PyString::new(py, &text).into_any()
        } else {
            PyBytes::new(py, units).call_method1("decode", CODEC)?
        };
        if words[3] == NUMPY { self.numpy_class(py)?.call1((value,)) } else { Ok(value) }
    }
}
