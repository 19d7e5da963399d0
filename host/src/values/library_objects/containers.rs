//! Lists, dicts, sets, bytearrays and the classes of `collections`, laid out as the library's classes expect.

use std::sync::Arc;

use kernbox_compiler::layout::{
    DEQUE_HEAD, DEQUE_ITEMS, DEQUE_LIMIT, LIST_CAPACITY, LIST_IDENTITY_SHIFT, LIST_ITEMS, LIST_LENGTH, TABLE_ENTRIES,
    TABLE_USED,
};
use kernbox_compiler::types::{Class, Constant, ObjectType, Scalar, Type};
use kernbox_runtime::{Arguments, Table};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyByteArray, PyDict, PyFrozenSet, PyList, PySet, PyTuple, PyType};

use super::hashing::{nan_identity, table_hash};
use super::words_of;
use crate::errors::{refusal, runtime_fault, stopped};
use crate::package::imported;
use crate::sharing::{Form, wrapper};
use crate::values::numbers::{NAN_MODULES, is_nan, named_nan};
use crate::values::{Decoder, Writer, library_member, type_objects};

type Object<'py> = Bound<'py, PyAny>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    List,
    Dict,
    Set,
    FrozenSet,
    ByteArray,
    Deque,
    DefaultDict,
    OrderedDict,
    Counter,
}

fn list_header(length: usize, nan_identity: u64) -> [u64; LIST_ITEMS / 8] {
    let mut header = [0; LIST_ITEMS / 8];
    header[LIST_LENGTH / 8] = length as u64;
    header[LIST_CAPACITY / 8] = length as u64 | nan_identity << LIST_IDENTITY_SHIFT;
    header
}

/// What follows a list's header in that of a deque that Python has.
fn deque_header(queue: &Object) -> PyResult<[u64; (DEQUE_ITEMS - LIST_ITEMS) / 8]> {
    let mut header = [0; _];
    header[(DEQUE_LIMIT - LIST_ITEMS) / 8] = queue.getattr("maxlen")?.extract::<Option<u64>>()?.unwrap_or(u64::MAX);
    Ok(header)
}

/// The item type of a list or set, or the key and value types of a dict.
pub fn item_types(object: &ObjectType) -> impl Iterator<Item = &Type> + Clone {
    // A defaultdict's factory comes after those, and may be a type too.
    object.fields.iter().take(3).filter_map(|(_, field)| match field {
        Type::Constant(Constant::Type(ty) | Constant::Open(_, ty)) => Some(&**ty),
        _ => None,
    })
}

/// The hash with which a table stores a key whose words have just been pushed.
pub fn key_hash(frame: &Arguments, key: &Object, ty: &Type, words: &[u64]) -> PyResult<u64> {
    Ok(table_hash(frame, ty, words) ^ (shared_identity([key].into_iter())? << 1))
}

impl Container {
    pub const ALL: [Self; 9] = [
        Self::List,
        Self::Dict,
        Self::Set,
        Self::FrozenSet,
        Self::ByteArray,
        Self::Deque,
        Self::DefaultDict,
        Self::OrderedDict,
        Self::Counter,
    ];

    /// Other subclasses are not containers, since a kernel would ignore what they override.
    pub fn of_class(class: &Bound<PyType>) -> PyResult<Option<Self>> {
        for container in Self::ALL {
            if library_member(class.py(), container.class())?.is(class) {
                return Ok(Some(container));
            }
        }
        Ok(None)
    }

    /// Whether its items lie in a row, and not in a table.
    pub fn is_sequence(self) -> bool {
        matches!(self, Self::List | Self::Deque)
    }

    /// Its counterpart in `kernbox.typed`.
    pub fn typed_class(self, py: Python<'_>) -> PyResult<Option<&Bound<'_, PyAny>>> {
        match self {
            Self::List => imported!(py, "kernbox.typed", "List").map(Some),
            Self::Dict => imported!(py, "kernbox.typed", "Dict").map(Some),
            Self::Set => imported!(py, "kernbox.typed", "Set").map(Some),
            _ => Ok(None),
        }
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
            Self::Deque => "collections.deque",
            Self::DefaultDict => "collections.defaultdict",
            Self::OrderedDict => "collections.OrderedDict",
            Self::Counter => "collections.Counter",
        }
    }

    pub fn is_class_of(self, object: &ObjectType) -> bool {
        matches!(&object.class, Class::Library(class) if **class == *self.class())
    }

    /// How many types a row has. A row is an item, or a key and its value.
    pub fn width(self) -> usize {
        match self {
            Self::ByteArray => 0,
            Self::Dict | Self::DefaultDict | Self::OrderedDict | Self::Counter => 2,
            Self::List | Self::Set | Self::FrozenSet | Self::Deque => 1,
        }
    }

    /// The parts of each row, of a plain container or a typed one.
    pub fn contents<'py>(self, value: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        with_critical_section(value, || self.locked_contents(value))
    }

    fn locked_contents<'py>(self, value: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        match self {
            Self::List if let Ok(list) = value.cast::<PyList>() => Ok(list.iter().collect()),
            Self::Deque => value.try_iter()?.collect(),
            // Its order is not that of the dict within it.
            Self::OrderedDict => Self::Dict.contents(&value.py().get_type::<PyDict>().call1((value,))?),
            Self::Dict | Self::DefaultDict | Self::Counter if let Ok(dict) = value.cast::<PyDict>() => {
                Ok(dict.iter().flat_map(<[_; 2]>::from).collect())
            }
            Self::ByteArray => Ok(Vec::new()),
            _ if value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>() => {
                value.try_iter()?.collect()
            }
            _ => self.contents(&value.call_method0("_plain")?),
        }
    }

    /// Writes a container into a copy. A table gets removed entries at the positions of the `gaps`.
    pub fn fill<'py>(
        self,
        writer: &mut Writer<'_, 'py>,
        copy: usize,
        value: &Object<'py>,
        contents: &[Option<Object<'py>>],
        ty: &ObjectType,
        gaps: &[usize],
    ) -> PyResult<()> {
        let (mark, types) = (writer.encoder.frame.mark(), item_types(ty).collect::<Vec<_>>());
        if self == Self::ByteArray {
            let bytes = value.cast::<PyByteArray>()?.to_vec();
            let header = list_header(bytes.len(), 0).map(u64::to_le_bytes);
            *writer.encoder.frame.copy_mut(copy) = [header.as_flattened(), &bytes].concat();
            return Ok(());
        }
        if self.is_sequence() {
            let is_of_floats = types[0].members().contains(&Type::Scalar(Scalar::FLOAT));
            let nans = if is_of_floats { shared_identity(contents.iter().flatten())? } else { 0 };
            list_header(contents.len(), nans).into_iter().for_each(|word| writer.encoder.frame.push(word));
            if self == Self::Deque {
                deque_header(value)?.into_iter().for_each(|word| writer.encoder.frame.push(word));
            }
            let padding = usize::from(types[0].word_count() == 0);
            for item in contents.iter().flatten() {
                writer.push(item, types[0])?;
                writer.pad(padding);
            }
            writer.encoder.frame.fill_copy(copy, mark);
            return Ok(());
        }
        let (used, entry_size) = (contents.len() / types.len() + gaps.len(), 8 + row_size(ty));
        let table = Table::holding(used, entry_size);
        let table = table.ok_or_else(|| PyMemoryError::new_err("a dict or set has too many keys"))?;
        writer.pad(TABLE_ENTRIES / 8);
        let (mut rows, mut gaps) = (contents.chunks_exact(types.len()), gaps.iter().peekable());
        for entry in 0..used {
            let row = gaps.next_if_eq(&&entry).map_or_else(|| rows.next(), |_| None);
            let Some(row @ [Some(key), ..]) = row else {
                writer.pad(entry_size / 8);
                continue;
            };
            let start = writer.encoder.frame.words().len();
            writer.pad(1);
            row.iter().flatten().zip(&types).try_for_each(|(part, ty)| writer.push(part, ty))?;
            let frame = &mut writer.encoder.frame;
            frame.set(start, key_hash(frame, key, types[0], &frame.words()[start + 1..])?);
        }
        writer.encoder.frame.fill_copy(copy, mark);
        table.complete(writer.encoder.frame.copy_mut(copy), used);
        Ok(())
    }

    /// The positions of a table's removed entries.
    pub fn gaps(self, bytes: &[u8], ty: &ObjectType) -> Vec<usize> {
        let used = words_of(bytes).nth(TABLE_USED / 8).filter(|_| self.width() == 2 || self == Self::Set).unwrap_or(0);
        let entries = bytes.get(TABLE_ENTRIES..).unwrap_or_default().chunks_exact(8 + row_size(ty)).take(used as usize);
        entries.zip(0..).filter(|(entry, _)| words_of(entry).next() == Some(0)).map(|(_, position)| position).collect()
    }

    /// The bytes of the items of a list or bytearray.
    pub fn listed(bytes: &[u8], item_size: usize) -> Option<&[u8]> {
        bytes.get(LIST_ITEMS..)?.get(..(words_of(bytes).nth(LIST_LENGTH / 8)? as usize).checked_mul(item_size)?)
    }

    /// The number of rows in a buffer, and their words.
    pub fn rows(self, bytes: &[u8], ty: &ObjectType) -> Option<(usize, Vec<u64>)> {
        let size = row_size(ty);
        if self.is_sequence() {
            let word = |offset: usize| usize::try_from(words_of(bytes).nth(offset / 8)?).ok();
            let start = match self {
                Self::Deque => word(DEQUE_HEAD)?.checked_mul(size)?.checked_add(DEQUE_ITEMS)?,
                _ => LIST_ITEMS,
            };
            // An item with no words still takes one, so that the memory limit bounds the length.
            let items = bytes.get(start..)?.get(..word(LIST_LENGTH)?.checked_mul(size.max(8))?)?;
            let count = items.len() / size.max(8);
            return Some((count, words_of(&items[..count * size]).collect()));
        }
        let count = Table::entries(bytes, 8 + size)?.count();
        Some((count, Table::entries(bytes, 8 + size)?.flat_map(words_of).collect()))
    }

    /// Each row whose item or key, if it is a NaN, is a named one, with the module that names it.
    pub fn named_nans(self, bytes: &[u8], ty: &ObjectType, count: usize) -> Vec<(usize, &'static str)> {
        let module = |identity: u64| NAN_MODULES.get(usize::try_from(identity.checked_sub(2)?).ok()?).copied();
        if self.is_sequence() {
            // The top byte of the capacity has the identity of all the NaNs.
            let shared =
                bytes.get(LIST_CAPACITY + LIST_IDENTITY_SHIFT / 8).and_then(|&identity| module(identity.into()));
            return shared.map(|module| (0..count).map(|row| (row, module)).collect()).unwrap_or_default();
        }
        let entries = bytes.get(TABLE_ENTRIES..).unwrap_or_default().chunks_exact(8 + row_size(ty));
        let hashes = entries.filter_map(|entry| words_of(entry).next()).filter(|&hash| hash != 0).take(count);
        hashes.enumerate().filter_map(|(row, hash)| Some((row, module(nan_identity(hash))?))).collect()
    }

    /// A new plain container, with the parts of its rows.
    pub fn build<'py>(
        self,
        decoder: &mut Decoder<'_, 'py>,
        ty: &ObjectType,
        handle: u64,
    ) -> PyResult<(Object<'py>, Vec<Object<'py>>)> {
        let py = decoder.py();
        let malformed = || runtime_fault(py, "a container leaves its buffer");
        let bytes = decoder.buffers.bytes(handle).map_err(|failure| stopped(py, &failure))?;
        if self == Self::ByteArray {
            let bytes = Self::listed(bytes, 1).ok_or_else(malformed)?;
            decoder.allowance.charge_text(py, bytes.len())?;
            return Ok((PyByteArray::new(py, bytes).into_any(), Vec::new()));
        }
        let (count, words) = self.rows(bytes, ty).ok_or_else(malformed)?;
        let named_nans = self.named_nans(bytes, ty, count);
        let limit = words_of(bytes).nth(DEQUE_LIMIT / 8).and_then(|limit| isize::try_from(limit).ok());
        let types: Vec<_> = item_types(ty).collect();
        let (mut rest, mut parts) = (&words[..], Vec::new());
        for ty in types.iter().cycle().take(count * types.len()) {
            parts.push(decoder.value(ty, &mut rest)?);
        }
        for (row, module) in named_nans {
            let part = &mut parts[row * types.len()];
            if is_nan(part) {
                *part = py.import(module)?.getattr("nan")?;
            }
        }
        if !self.is_sequence() {
            decoder.allowance.charge_table(py, parts.iter().step_by(types.len()))?;
        }
        let built = match self {
            Self::Dict | Self::DefaultDict | Self::OrderedDict | Self::Counter => {
                let factory = ty.field("default_factory").map(|(_, ty)| decoder.value(ty, &mut &[][..])).transpose()?;
                let dict = match self {
                    Self::Dict => PyDict::new(py).into_any(),
                    _ => library_member(py, self.class())?.call1(PyTuple::new(py, factory)?)?,
                };
                parts.chunks_exact(2).try_for_each(|pair| dict.set_item(&pair[0], &pair[1]))?;
                dict
            }
            Self::Deque => library_member(py, self.class())?.call1((&parts, limit))?,
            Self::Set => PySet::new(py, &parts)?.into_any(),
            Self::FrozenSet => PyFrozenSet::new(py, &parts)?.into_any(),
            _ => PyList::new(py, &parts)?.into_any(),
        };
        Ok((built, parts))
    }

    /// Whether Python's numbers in this container, or its lack of items, would leave its type unknown.
    fn hides_its_type(self, bytes: &[u8], ty: &ObjectType) -> bool {
        let is_narrow =
            |ty: &Type| matches!(ty, Type::Scalar(scalar) if Scalar::of_kind(scalar.kind()).number != scalar.number);
        self == Self::Dict
            || (self == Self::List && (words_of(bytes).next() == Some(0) || item_types(ty).any(is_narrow)))
    }

    /// One buffer is one object, which for an argument is the caller's own.
    pub fn decode<'py>(self, decoder: &mut Decoder<'_, 'py>, ty: &ObjectType, handle: u64) -> PyResult<Object<'py>> {
        if let Some(known) = decoder.known(handle).filter(|_| !decoder.allowance.counts_repeats()) {
            return Ok(known);
        }
        let (py, object) = (decoder.py(), Arc::new(ty.clone()));
        let whole = Type::Object(object.clone());
        let bytes = decoder.buffers.bytes(handle).map_err(|failure| stopped(py, &failure))?;
        let is_typed = decoder.buffers.is_kept(handle) || (decoder.follows_numba && self.hides_its_type(bytes, ty));
        let is_typed = is_typed && !decoder.only_shows && !decoder.buffers.is_resident() && can_be_kept(py, &whole);
        let typed = self.typed_class(py)?.filter(|_| is_typed);
        if let Some(class) = typed.filter(|_| decoder.buffers.is_lasting()) {
            return wrapper(class.cast()?, decoder.buffers, &whole, handle, decoder.follows_numba);
        } else if self == Self::ByteArray
            && decoder.buffers.is_shared(handle)
            && !decoder.copies_arrays
            && !decoder.only_shows
        {
            let message = "a kernel cannot hand back a view of a bytearray before the bytearray itself";
            return Err(refusal(py, message, "put the bytearray first, or return a copy of the view"));
        }
        let (mut value, parts) = self.build(decoder, ty, handle)?;
        if let Some(class) = typed.filter(|_| !decoder.links_results) {
            value = class
                .call_method1("_declared", (value, type_objects::from_type(py, &whole)?, decoder.follows_numba))?;
        } else if self != Self::FrozenSet {
            decoder.link(
                &value,
                Form::Container(self, object),
                handle,
                parts.into_iter().map(|it| Some(it.unbind())).collect(),
            )?;
        }
        decoder.containers.insert(handle, value.clone());
        Ok(value)
    }
}

/// Whether its items mean the same to every kernel, and have a type that can be declared.
pub fn can_be_kept(py: Python, container: &Type) -> bool {
    !container.any(&mut |ty| match ty {
        Type::Constant(constant) => !matches!(constant, Constant::None | Constant::Type(_) | Constant::DType(_)),
        Type::Union(_) => ty.as_optional().is_none(),
        Type::Object(object) => type_objects::is_opaque(py, object),
        _ => *ty == Type::Never,
    })
}

/// The refusal of a subclass of a container, if the value is of one.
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
fn shared_identity<'a, 'py: 'a>(items: impl Iterator<Item = &'a Object<'py>>) -> PyResult<u64> {
    let mut nans = items.filter(|item| is_nan(item));
    let Some(first) = nans.next().filter(|first| nans.all(|other| other.is(*first))) else { return Ok(0) };
    Ok(named_nan(first)?.map_or(0, |position| position as u64 + 2))
}

fn row_size(ty: &ObjectType) -> usize {
    8 * item_types(ty).map(Type::word_count).sum::<usize>()
}
