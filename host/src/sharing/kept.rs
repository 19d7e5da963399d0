//! Python's handle to a list, dict, set or record that lives in the runtime. `kernbox.typed` and `jitclass` build on it.

use std::ops::Range;

use kernbox_compiler::layout::{LIST_CAPACITY, LIST_IDENTITY_SHIFT, LIST_ITEMS, LIST_LENGTH, TABLE_COUNT};
use kernbox_compiler::types::{ObjectType, Type};
use kernbox_runtime::{Buffers, Failure, Table};
use pyo3::exceptions::{PyAttributeError, PyIndexError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::store::{abandon, attach, with_table};
use super::{Links, remember_array};
use crate::errors::{runtime_fault, stopped};
use crate::ffi::arrays::give_owners;
use crate::values::{
    Container, Decoder, Encoder, Field, KeptClass, Objects, Writer, can_be_kept, is_nan, item_types, key_hash,
    type_objects, words_of,
};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "kernbox._native")]
pub struct Kept {
    handle: u64,
    /// It tells this apart from an earlier one for the same buffer.
    number: u64,
    ty: Type,
    /// Whether all numbers come out as Python's.
    follows_numba: bool,
}

impl Drop for Kept {
    fn drop(&mut self) {
        abandon(self.handle, self.number);
    }
}

/// Values on their way into the table. Plain containers among them are copied.
fn encoded<'py, 't>(values: impl IntoIterator<Item = (&'t Object<'py>, &'t Type)>) -> PyResult<Encoder<'py>>
where
    'py: 't,
{
    let (mut encoder, mut links, objects) = (Encoder::default(), Links::default(), Objects::default());
    let mut writer = Writer::new(&mut encoder, &mut links, &objects, true);
    writer.is_declaring = true;
    values.into_iter().try_for_each(|(value, ty)| writer.write(value, ty))?;
    give_owners(&mut encoder.frame)?;
    encoder.frame.keeper().iter().try_for_each(remember_array)?;
    Ok(encoder)
}

fn attempt<T>(py: Python, result: Result<T, Failure>) -> PyResult<T> {
    result.map_err(|failure| stopped(py, &failure))
}

fn bring_in(py: Python, encoder: &mut Encoder, buffers: &mut Buffers) -> PyResult<Vec<u64>> {
    attempt(py, encoder.frame.bring_into(buffers, |_, _| Ok(())))
}

/// The type of a container that holds these items, if they are of one type and would lose nothing by being copied.
fn keepable(py: Python, ty: &Type) -> Option<Type> {
    let Type::Object(object) = ty else { return None };
    let class = Container::ALL.into_iter().find(|container| container.is_class_of(object))?.class();
    Some(Type::container(class, &item_types(object).cloned().collect::<Vec<_>>())).filter(|ty| can_be_kept(py, ty))
}

impl Kept {
    pub(super) fn new(handle: u64, number: u64, ty: Type, follows_numba: bool) -> Self {
        Self { handle, number, ty, follows_numba }
    }

    pub fn handle(&self) -> u64 {
        self.handle
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    fn object(&self) -> &ObjectType {
        let Type::Object(object) = &self.ty else { unreachable!("only containers and instances are kept") };
        object
    }

    /// The types of a row, and the bytes that it takes.
    fn row(&self) -> (Vec<&Type>, usize) {
        let types: Vec<_> = item_types(self.object()).collect();
        let size = 8 * types.iter().map(|ty| ty.word_count()).sum::<usize>();
        (types, if Container::List.is_class_of(self.object()) { size.max(8) } else { size })
    }

    fn words<'b>(
        &self,
        py: Python,
        buffers: &'b Buffers,
        bytes: Range<usize>,
    ) -> PyResult<impl Iterator<Item = u64> + 'b> {
        let bytes = attempt(py, buffers.bytes(self.handle))?.get(bytes);
        Ok(words_of(bytes.ok_or_else(|| runtime_fault(py, "a container leaves its buffer"))?))
    }

    fn word(&self, py: Python, buffers: &Buffers, offset: usize) -> PyResult<u64> {
        Ok(self.words(py, buffers, offset..offset + 8)?.next().unwrap_or(0))
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        buffers: &mut Buffers,
        offset: usize,
        ty: &Type,
        follows_numba: bool,
    ) -> PyResult<Object<'py>> {
        let words: smallvec::SmallVec<[_; 8]> =
            self.words(py, buffers, offset..offset + 8 * ty.word_count())?.collect();
        let objects = Objects::default();
        let mut decoder = Decoder::new(py, buffers, &objects, &[]);
        decoder.follows_numba = follows_numba;
        decoder.value(ty, &mut &words[..])
    }

    /// Stores the words of a value where there is none, or where one has been [discarded](Self::discard).
    fn write(&self, buffers: &mut Buffers, offset: usize, ty: &Type, words: &[u64]) -> Result<(), Failure> {
        ty.handles().into_iter().try_for_each(|(position, _)| buffers.adopt(self.handle, words[position]))?;
        let place = buffers.bytes_mut(self.handle)?[offset..].as_chunks_mut::<8>().0;
        place.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        Ok(())
    }

    fn discard(&self, py: Python, buffers: &mut Buffers, offset: usize, ty: &Type) -> PyResult<()> {
        for (position, _) in ty.handles() {
            let child = self.word(py, buffers, offset + 8 * position)?;
            attempt(py, buffers.disown(self.handle, child))?;
        }
        Ok(())
    }

    fn table(&self, py: Python, buffers: &Buffers) -> PyResult<Table> {
        let table = Table::within(attempt(py, buffers.bytes(self.handle))?, 8 + self.row().1);
        table.ok_or_else(|| runtime_fault(py, "a hash table is malformed"))
    }

    /// The entry of a key that has this hash.
    fn entry(&self, key: &Object, hash: u64, buffers: &mut Buffers) -> PyResult<Option<usize>> {
        let (py, table) = (key.py(), self.table(key.py(), buffers)?);
        let probed = table.probe(attempt(py, buffers.bytes(self.handle))?, hash);
        for entry in probed.filter(|&(_, own)| own == hash).map(|(entry, _)| entry).collect::<Vec<_>>() {
            let stored = self.read(py, buffers, table.row(entry).start, self.row().0[0], false)?;
            // The hash of a NaN has its identity.
            if stored.eq(key)? || (is_nan(&stored) && crate::values::named_nan(key)?.is_some()) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn read_row<'py>(&self, py: Python<'py>, buffers: &mut Buffers, mut offset: usize) -> PyResult<Vec<Object<'py>>> {
        let part = |ty: &Type| {
            offset += 8 * ty.word_count();
            self.read(py, buffers, offset - 8 * ty.word_count(), ty, self.follows_numba)
        };
        self.row().0.into_iter().map(part).collect()
    }

    fn remove_entry(&self, py: Python, buffers: &mut Buffers, entry: usize) -> PyResult<()> {
        let table = self.table(py, buffers)?;
        self.discard(py, buffers, table.row(entry).start, &Type::Tuple(self.row().0.into_iter().cloned().collect()))?;
        table.remove(attempt(py, buffers.bytes_mut(self.handle))?, entry);
        Ok(())
    }

    fn field<T>(owner: &Object, position: usize, action: impl FnOnce(&Field) -> PyResult<T>) -> PyResult<T> {
        let class = KeptClass::of(&owner.get_type())?;
        action(
            class
                .fields(&owner.get_type())?
                .get(position)
                .ok_or_else(|| runtime_fault(owner.py(), "there is no such field"))?,
        )
    }
}

#[pymethods]
impl Kept {
    /// Gives `owner` a copy of a plain container, with the declared type or that of its items. Returns whether it could.
    #[staticmethod]
    fn move_in(owner: &Object, contents: &Object, declared: Option<&Object>, follows_numba: bool) -> PyResult<bool> {
        let py = owner.py();
        // Nothing may be added to the contents from here on, and another thread may have been quicker.
        let _turn = super::turns::OBJECTS.take(py, kernbox_runtime::Limits::default())?;
        if !owner.getattr("_kernbox_kept")?.is_none() {
            return Ok(false);
        }
        let ty = match declared {
            Some(declared) => Some(type_objects::to_type(declared)?),
            None => crate::errors::attempted(py, Encoder::default().push(contents))?.and_then(|ty| keepable(py, &ty)),
        };
        let Some(ty) = ty else { return Ok(false) };
        let mut encoder = encoded([(contents, &ty)])?;
        with_table(py, |buffers| {
            let words = bring_in(py, &mut encoder, buffers)?;
            attach(owner, buffers, &ty, words[0], follows_numba).map(|()| true)
        })
    }

    /// Gives an instance of a `jitclass` a record in which nothing has been assigned.
    #[staticmethod]
    fn start_record(owner: &Object) -> PyResult<()> {
        let (py, class) = (owner.py(), KeptClass::of(&owner.get_type())?);
        let size = class.fields(&owner.get_type())?.last().map_or(0, |field| field.bytes().end);
        with_table(py, |buffers| {
            let handle = attempt(py, buffers.allocate_record(size as u64, true))?;
            attach(owner, buffers, &class.ty, handle, false)
        })
    }

    #[getter]
    fn r#type<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        type_objects::from_type(py, &self.ty)
    }

    /// Whether no call and no other kept object has it.
    fn is_alone(&self, py: Python) -> PyResult<bool> {
        with_table(py, |buffers| Ok(buffers.is_alone(self.handle)))
    }

    fn get_field<'py>(&self, owner: &Object<'py>, position: usize, follows_numba: bool) -> PyResult<Object<'py>> {
        let py = owner.py();
        Self::field(owner, position, |field| {
            with_table(py, |buffers| {
                if !field.starts_assigned && self.word(py, buffers, field.offset)? == 0 {
                    return Err(PyAttributeError::new_err(format!("the field '{}' has not been assigned", field.name)));
                }
                self.read(py, buffers, field.offset + 8, &field.ty, follows_numba)
            })
        })
    }

    fn set_field(&self, owner: &Object, position: usize, value: &Object) -> PyResult<()> {
        let py = owner.py();
        Self::field(owner, position, |field| {
            let mut encoder = encoded([(value, &field.ty)])?;
            with_table(py, |buffers| {
                let words = bring_in(py, &mut encoder, buffers)?;
                self.discard(py, buffers, field.offset + 8, &field.ty)?;
                attempt(py, self.write(buffers, field.offset + 8, &field.ty, &words))?;
                attempt(py, self.write(buffers, field.offset, &Type::NONE, &[1]))
            })
        })
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        const { assert!(LIST_LENGTH == TABLE_COUNT) };
        with_table(py, |buffers| Ok(self.word(py, buffers, LIST_LENGTH)? as usize))
    }

    /// A plain container of the same items.
    fn copied<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let container = Container::ALL.into_iter().find(|container| container.is_class_of(self.object()));
        let container = container.ok_or_else(|| runtime_fault(py, "this is no container"))?;
        with_table(py, |buffers| {
            let objects = Objects::default();
            let mut decoder = Decoder::new(py, buffers, &objects, &[]);
            decoder.follows_numba = self.follows_numba;
            Ok(container.build(&mut decoder, self.object(), self.handle)?.0)
        })
    }

    /// An item of a list.
    fn item<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Object<'py>> {
        with_table(py, |buffers| {
            let (length, (types, size)) = (self.word(py, buffers, LIST_LENGTH)? as isize, self.row());
            let index =
                Some(if index < 0 { index + length } else { index }).filter(|index| (0..length).contains(index));
            let index = index.ok_or_else(|| PyIndexError::new_err("list index out of range"))? as usize;
            self.read(py, buffers, LIST_ITEMS + index * size, types[0], self.follows_numba)
        })
    }

    /// Replaces up to `count` items of a list from a position, which counts as a slice's start does. If it `must_exist`,
    /// the one item there is returned.
    #[pyo3(signature = (start, count, items, must_exist = false))]
    fn splice<'py>(
        &self,
        start: isize,
        count: usize,
        items: &Bound<'py, PyList>,
        must_exist: bool,
    ) -> PyResult<Option<Object<'py>>> {
        let (py, (types, size), items) = (items.py(), self.row(), items.iter().collect::<Vec<_>>());
        let (ty, mut encoder) = (types[0], encoded(items.iter().map(|item| (item, types[0])))?);
        with_table(py, |buffers| {
            let length = self.word(py, buffers, LIST_LENGTH)? as usize;
            let place = if start < 0 { start.saturating_add(length as isize) } else { start };
            if must_exist && !(0..length as isize).contains(&place) {
                return Err(PyIndexError::new_err("list index out of range"));
            }
            let (start, offset) = ((place.max(0) as usize).min(length), |index| LIST_ITEMS + index * size);
            let (stop, words) = (start.saturating_add(count).min(length), bring_in(py, &mut encoder, buffers)?);
            let replaced =
                must_exist.then(|| self.read(py, buffers, offset(start), ty, self.follows_numba)).transpose()?;
            let (needed, header) = (length - (stop - start) + items.len(), self.word(py, buffers, LIST_CAPACITY)?);
            let mut capacity = (header & ((1 << LIST_IDENTITY_SHIFT) - 1)) as usize;
            if needed > capacity {
                capacity = needed + needed / 2 + 4;
                attempt(py, buffers.resize(self.handle, offset(capacity) as u64))?;
            }
            if !ty.handles().is_empty() {
                (start..stop).try_for_each(|index| self.discard(py, buffers, offset(index), ty))?;
            }
            attempt(py, buffers.bytes_mut(self.handle))?
                .copy_within(offset(stop)..offset(length), offset(start + items.len()));
            for (index, words) in (start..).zip(words.chunks_exact(ty.word_count().max(1))) {
                attempt(py, self.write(buffers, offset(index), ty, words))?;
            }
            let adds_no_nan = matches!(ty, Type::Scalar(_)) && items.iter().all(|item| item.eq(item).unwrap_or(false));
            let identity = if adds_no_nan { header >> LIST_IDENTITY_SHIFT << LIST_IDENTITY_SHIFT } else { 0 };
            const { assert!(LIST_CAPACITY == LIST_LENGTH + 8) };
            attempt(py, self.write(buffers, LIST_LENGTH, &Type::NONE, &[needed as u64, capacity as u64 | identity]))?;
            Ok(replaced)
        })
    }

    /// The row of a key in a dict or a set, which is the key with any value. It `is_removed` if asked.
    fn find<'py>(&self, key: &Object<'py>, is_removed: bool) -> PyResult<Option<Vec<Object<'py>>>> {
        let (py, key_type) = (key.py(), self.row().0[0]);
        let encoder = encoded([(key, key_type)])?;
        let hash = key_hash(&encoder.frame, key, key_type, encoder.frame.words())?;
        with_table(py, |buffers| {
            let Some(entry) = self.entry(key, hash, buffers)? else { return Ok(None) };
            let row = self.read_row(py, buffers, self.table(py, buffers)?.row(entry).start)?;
            if is_removed { self.remove_entry(py, buffers, entry).map(|()| Some(row)) } else { Ok(Some(row)) }
        })
    }

    /// Adds a row, or if it `replaces` gives an existing key its value.
    fn store(&self, row: Vec<Object>, replaces: bool) -> PyResult<()> {
        let (types, _) = self.row();
        let Some(key) = row.first().filter(|_| row.len() == types.len()) else { return Ok(()) };
        let (py, mut encoder) = (key.py(), encoded(row.iter().zip(types.iter().copied()))?);
        let hash = key_hash(&encoder.frame, key, types[0], encoder.frame.words())?;
        with_table(py, |buffers| {
            let words = bring_in(py, &mut encoder, buffers)?;
            let (key_words, value_words) = words.split_at(types[0].word_count());
            // It is looked for as it will be stored, which may have rounded it.
            let objects = Objects::default();
            let stored = Decoder::new(py, buffers, &objects, &[]).value(types[0], &mut { key_words })?;
            let (table, key_size) = (self.table(py, buffers)?, 8 * key_words.len());
            let offset = match (self.entry(if is_nan(key) { key } else { &stored }, hash, buffers)?, types.get(1)) {
                (Some(entry), Some(ty)) if replaces => {
                    self.discard(py, buffers, table.row(entry).start + key_size, ty).map(|()| table.row(entry).start)?
                }
                (Some(_), _) => return Ok(()),
                (None, _) => {
                    let offset = attempt(py, table.insert(buffers, self.handle, hash))?.start;
                    attempt(py, self.write(buffers, offset, types[0], key_words)).map(|()| offset)?
                }
            };
            types.get(1).map_or(Ok(()), |ty| attempt(py, self.write(buffers, offset + key_size, ty, value_words)))
        })
    }

    /// Removes the newest row, and returns it.
    fn pop_last<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Object<'py>>>> {
        with_table(py, |buffers| {
            let used = self.word(py, buffers, kernbox_compiler::layout::TABLE_USED)? as usize;
            let Some(entry) = used.checked_sub(1) else { return Ok(None) };
            let row = self.read_row(py, buffers, self.table(py, buffers)?.row(entry).start)?;
            self.remove_entry(py, buffers, entry).map(|()| Some(row))
        })
    }
}
