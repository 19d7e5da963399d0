//! Lists, dicts, sets and bytearrays. A call gets a copy of each, laid out as the library's classes expect.

use std::sync::Arc;

use kernbox_compiler::layout::{LIST_CAPACITY, LIST_IDENTITY_SHIFT, LIST_ITEMS, LIST_LENGTH, TABLE_ENTRIES};
use kernbox_compiler::types::{Constant, ObjectType, Scalar, Type};
use kernbox_runtime::Table;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyFrozenSet, PyList, PySet};

use super::hashing::{nan_identity, table_hash};
use super::items::{Inference, push_as};
use super::words_of;
use super::write_back::Passed;
use crate::errors::{refusal, runtime_fault, stopped};
use crate::once::intern;
use crate::package::imported;
use crate::values::numbers::{NAN_MODULES, is_nan, named_nan};
use crate::values::{Decoder, Encoder, type_objects};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    List,
    Dict,
    Set,
    FrozenSet,
    ByteArray,
}

fn list_header(length: usize, nan_identity: u64) -> [u64; LIST_ITEMS / 8] {
    let mut header = [0; LIST_ITEMS / 8];
    header[LIST_LENGTH / 8] = length as u64;
    header[LIST_CAPACITY / 8] = length as u64 | nan_identity << LIST_IDENTITY_SHIFT;
    header
}

/// The item type of a list or set, or the key and value types of a dict.
pub fn item_types(object: &ObjectType) -> impl Iterator<Item = &Type> + Clone {
    static NEVER: Type = Type::Never;
    object.fields.iter().filter_map(|(_, field)| match field {
        Type::Constant(Constant::Type(ty)) => Some(&**ty),
        Type::Constant(Constant::TypeVariable(_)) => Some(&NEVER),
        _ => None,
    })
}

impl Container {
    const ALL: [Self; 5] = [Self::List, Self::Dict, Self::Set, Self::FrozenSet, Self::ByteArray];

    /// Subclasses other than our own are not containers, since a kernel would ignore what they override.
    pub fn of(value: &Bound<PyAny>) -> PyResult<Option<Self>> {
        let py = value.py();
        Ok(Some(match () {
            () if value.is_exact_instance_of::<PyList>() => Self::List,
            () if value.is_exact_instance_of::<PyDict>() => Self::Dict,
            () if value.is_exact_instance_of::<PySet>() => Self::Set,
            () if value.is_exact_instance_of::<PyFrozenSet>() => Self::FrozenSet,
            () if value.is_exact_instance_of::<PyByteArray>() => Self::ByteArray,
            () if value.get_type().is(imported!(py, "kernbox.typed", "List")?) => Self::List,
            () if value.get_type().is(imported!(py, "kernbox.typed", "Dict")?) => Self::Dict,
            () => return Ok(None),
        }))
    }

    pub fn named(class: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|container| container.class() == class)
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::List => "builtins.list",
            Self::Dict => "builtins.dict",
            Self::Set => "builtins.set",
            Self::FrozenSet => "builtins.frozenset",
            Self::ByteArray => "builtins.bytearray",
        }
    }

    /// The items; for a dict, each key and then its value.
    fn contents<'py>(self, value: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        match self {
            Self::List => Ok(value.cast::<PyList>()?.iter().collect()),
            Self::Dict => Ok(value.cast::<PyDict>()?.iter().flat_map(<[_; 2]>::from).collect()),
            Self::Set | Self::FrozenSet => value.try_iter()?.collect(),
            Self::ByteArray => Ok(Vec::new()),
        }
    }

    /// The type object of a `typed.List` or `typed.Dict` that has one.
    pub fn declared_type<'py>(self, value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let is_typed = matches!(self, Self::List | Self::Dict)
            && !value.is_exact_instance_of::<PyList>()
            && !value.is_exact_instance_of::<PyDict>();
        let declared = is_typed.then(|| value.getattr(intern!(value.py(), "_type"))).transpose()?;
        Ok(declared.filter(|ty| !ty.is_none()))
    }

    pub fn infer<'py>(self, inference: &mut Inference<'py>, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Type> {
        let subjects: &[&str] = match self {
            Self::List => &["the items of this list"],
            Self::Dict => &["the keys of this dict", "the values of this dict"],
            Self::Set | Self::FrozenSet => &["the items of this set"],
            Self::ByteArray => &[],
        };
        if let Some(declared) = self.declared_type(value)? {
            return type_objects::to_type(&declared);
        }
        let contents = self.contents(value)?;
        let types = subjects.iter().enumerate().map(|(first, subject)| {
            inference.common_type(contents.iter().skip(first).step_by(subjects.len()), subject, depth)
        });
        Ok(Type::container(self.class(), &types.collect::<PyResult<Vec<_>>>()?))
    }

    /// Appends the handle of the value's copy, which is made the first time.
    pub fn encode_as<'py>(
        self,
        encoder: &mut Encoder<'py>,
        value: &Bound<'py, PyAny>,
        ty: &Arc<ObjectType>,
    ) -> PyResult<()> {
        let identity = value.as_ptr().addr();
        let copy = match encoder.frame.find_copy(identity) {
            Some(copy) => {
                encoder.passed[&identity].require_type(value.py(), ty)?;
                copy
            }
            None => {
                let contents = self.contents(value)?;
                let copy = self.copy(encoder, value, &contents, ty)?;
                encoder.passed.insert(identity, Passed::new(self, value, contents, ty, encoder.access));
                copy
            }
        };
        encoder.frame.push_copy(copy);
        Ok(())
    }

    fn copy<'py>(
        self,
        encoder: &mut Encoder<'py>,
        value: &Bound<'py, PyAny>,
        contents: &[Bound<'py, PyAny>],
        ty: &ObjectType,
    ) -> PyResult<usize> {
        let (identity, mark) = (value.as_ptr().addr(), encoder.frame.mark());
        let types: Vec<_> = item_types(ty).collect();
        if self == Self::ByteArray {
            let bytes = value.cast::<PyByteArray>()?.to_vec();
            let header = list_header(bytes.len(), 0).map(u64::to_le_bytes);
            return Ok(encoder.frame.add_copy(Some(identity), [header.as_flattened(), &bytes].concat()));
        }
        if self == Self::List {
            let nans = if *types[0] == Type::Scalar(Scalar::FLOAT) { shared_identity(contents)? } else { 0 };
            list_header(contents.len(), nans).into_iter().for_each(|word| encoder.frame.push(word));
            for item in contents {
                push_as(encoder, item, types[0])?;
                if types[0].word_count() == 0 {
                    encoder.frame.push(0);
                }
            }
            return Ok(encoder.frame.copy_since(mark, identity));
        }
        let count = contents.len() / types.len();
        let table = Table::holding(count, 8 + row_size(ty));
        let table = table.ok_or_else(|| PyMemoryError::new_err("a dict or set has too many keys"))?;
        (0..TABLE_ENTRIES / 8).for_each(|_| encoder.frame.push(0));
        for row in contents.chunks_exact(types.len()) {
            let start = encoder.frame.words().len();
            encoder.frame.push(0);
            row.iter().zip(&types).try_for_each(|(part, ty)| push_as(encoder, part, ty))?;
            let hash = table_hash(&encoder.frame, types[0], &encoder.frame.words()[start + 1..]);
            encoder.frame.set(start, hash ^ (shared_identity(&row[..1])? << 1));
        }
        let copy = encoder.frame.copy_since(mark, identity);
        table.complete(encoder.frame.copy_mut(copy), count);
        Ok(copy)
    }

    /// The number of rows in a buffer, and their words. A row is an item, or a key and its value.
    pub fn rows(self, bytes: &[u8], ty: &ObjectType) -> Option<(usize, Vec<u64>)> {
        let size = row_size(ty);
        if self == Self::List {
            // An item with no words still takes one, so that the memory limit bounds the length.
            let items = listed(bytes, size.max(8))?;
            let count = items.len() / size.max(8);
            return Some((count, words_of(&items[..count * size]).collect()));
        }
        let count = Table::entries(bytes, 8 + size)?.count();
        Some((count, Table::entries(bytes, 8 + size)?.flat_map(words_of).collect()))
    }

    /// Each row whose item or key, if it is a NaN, is a named one, with the module that names it.
    fn named_nans(self, bytes: &[u8], ty: &ObjectType, count: usize) -> Vec<(usize, &'static str)> {
        let module = |identity: u64| NAN_MODULES.get(usize::try_from(identity.checked_sub(2)?).ok()?).copied();
        if self == Self::List {
            // The top byte of the capacity has the identity of all the NaNs.
            let shared =
                bytes.get(LIST_CAPACITY + LIST_IDENTITY_SHIFT / 8).and_then(|&identity| module(identity.into()));
            return shared.map(|module| (0..count).map(|row| (row, module)).collect()).unwrap_or_default();
        }
        let entries = bytes.get(TABLE_ENTRIES..).unwrap_or_default().chunks_exact(8 + row_size(ty));
        let hashes = entries.filter_map(|entry| words_of(entry).next()).filter(|&hash| hash != 0).take(count);
        hashes.enumerate().filter_map(|(row, hash)| Some((row, module(nan_identity(hash))?))).collect()
    }

    /// A new container. `decode` makes each part of each row from its type and words.
    pub fn build<'a, 'py>(
        self,
        decoder: &mut Decoder<'a, 'py>,
        ty: &ObjectType,
        handle: u64,
        mut decode: impl FnMut(&mut Decoder<'a, 'py>, &Type, &[u64]) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = decoder.py();
        let malformed = || runtime_fault(py, "a container leaves its buffer");
        let bytes = decoder.buffers.bytes(handle).map_err(|failure| stopped(py, &failure))?;
        if self == Self::ByteArray {
            let bytes = listed(bytes, 1).ok_or_else(malformed)?;
            decoder.allowance.charge_text(py, bytes.len())?;
            return Ok(PyByteArray::new(py, bytes).into_any());
        }
        let (count, words) = self.rows(bytes, ty).ok_or_else(malformed)?;
        let named_nans = self.named_nans(bytes, ty, count);
        let types: Vec<_> = item_types(ty).map(|ty| (ty, ty.word_count())).collect();
        let (mut rest, mut parts) = (&words[..], Vec::new());
        for &(ty, size) in types.iter().cycle().take(count * types.len()) {
            parts.push(decode(decoder, ty, rest.split_off(..size).ok_or_else(malformed)?)?);
        }
        for (row, module) in named_nans {
            let part = &mut parts[row * types.len()];
            if is_nan(part) {
                *part = py.import(module)?.getattr("nan")?;
            }
        }
        if self != Self::List {
            decoder.allowance.charge_table(py, parts.iter().step_by(types.len()))?;
        }
        Ok(match self {
            Self::Dict => {
                let dict = PyDict::new(py);
                parts.chunks_exact(2).try_for_each(|pair| dict.set_item(&pair[0], &pair[1]))?;
                dict.into_any()
            }
            Self::Set => PySet::new(py, parts)?.into_any(),
            Self::FrozenSet => PyFrozenSet::new(py, parts)?.into_any(),
            _ => PyList::new(py, parts)?.into_any(),
        })
    }

    /// Whether Python's numbers in this container, or its lack of items, would leave its type unknown.
    fn hides_its_type(self, value: &Bound<PyAny>, ty: &ObjectType) -> PyResult<bool> {
        let is_narrow =
            |ty: &Type| matches!(ty, Type::Scalar(scalar) if Scalar::of_kind(scalar.kind()).number != scalar.number);
        Ok(self == Self::Dict || value.is_empty()? || item_types(ty).any(is_narrow))
    }

    /// One buffer is one object, which for an argument is the caller's own.
    pub fn decode<'py>(
        self,
        decoder: &mut Decoder<'_, 'py>,
        ty: &ObjectType,
        handle: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        if let Some(known) = decoder.containers.get(&handle).filter(|_| !decoder.allowance.counts_repeats()) {
            return Ok(known.clone());
        }
        let mut value = self.build(decoder, ty, handle, |decoder, ty, mut words| decoder.value(ty, &mut words))?;
        if decoder.follows_numba && matches!(self, Self::List | Self::Dict) && self.hides_its_type(&value, ty)? {
            let (py, declared) = (value.py(), Type::Object(Arc::new(ty.clone())));
            value = imported!(py, "kernbox.typed", "_declaring")?
                .call1((value, type_objects::from_type(py, &declared)?))?;
        }
        decoder.containers.insert(handle, value.clone());
        Ok(value)
    }
}

/// The refusal of a subclass such as `defaultdict`, if the value is of one.
pub fn subclass_refusal(value: &Bound<PyAny>) -> PyResult<Option<PyErr>> {
    let base = match () {
        () if value.is_instance_of::<PyList>() => "list",
        () if value.is_instance_of::<PyDict>() => "dict",
        () if value.is_instance_of::<PySet>() => "set",
        () => return Ok(None),
    };
    let message = format!("a kernel would ignore what a {} adds to a {base}", value.get_type().name()?);
    Ok(Some(refusal(value.py(), &message, &format!("pass `{base}(...)` of it"))))
}

/// The identity of the NaNs among Python's floats if all are the same named one, and otherwise 0.
fn shared_identity(items: &[Bound<PyAny>]) -> PyResult<u64> {
    let mut nans = items.iter().filter(|item| is_nan(item));
    let Some(first) = nans.next().filter(|first| nans.all(|other| other.is(*first))) else { return Ok(0) };
    Ok(named_nan(first)?.map_or(0, |position| position as u64 + 2))
}

fn row_size(ty: &ObjectType) -> usize {
    8 * item_types(ty).map(Type::word_count).sum::<usize>()
}

/// The bytes of the items of a list or bytearray.
fn listed(bytes: &[u8], item_size: usize) -> Option<&[u8]> {
    bytes.get(LIST_ITEMS..)?.get(..(words_of(bytes).nth(LIST_LENGTH / 8)? as usize).checked_mul(item_size)?)
}
