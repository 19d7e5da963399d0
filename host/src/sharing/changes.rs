//! Finds what a kernel has stored in its copies, and stores just that in the caller's objects.

use std::collections::VecDeque;

use kernbox_compiler::types::{ObjectType, Type};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PySlice, PyString};
use rustc_hash::FxHashMap;

use super::links::{Contents, Form};
use crate::errors::{runtime_fault, stopped};
use crate::ffi::cpython::set_attribute;
use crate::values::{Container, Decoder, Fields, item_types};

type Object<'py> = Bound<'py, PyAny>;

enum Store<'py> {
    Attribute(Bound<'py, PyString>, Object<'py>),
    /// By key, index or slice.
    Item(Object<'py>, Object<'py>),
    Delete(Object<'py>),
    Call(&'static str, Object<'py>),
    Clear,
}

/// What a kernel has done to one object.
pub struct Change<'py> {
    link: usize,
    object: Object<'py>,
    stores: Vec<Store<'py>>,
}

impl Change<'_> {
    pub fn apply(self) -> PyResult<()> {
        self.stores.into_iter().try_for_each(|store| match store {
            Store::Attribute(name, value) => set_attribute(&self.object, &name, &value),
            Store::Item(key, value) => self.object.set_item(key, value),
            Store::Delete(key) if key.is_instance_of::<PySlice>() => self.object.del_item(key),
            Store::Delete(key) => self.object.call_method1("pop", (key, self.object.py().None())).map(drop),
            Store::Call(method, argument) => self.object.call_method1(method, (argument,)).map(drop),
            Store::Clear => self.object.call_method0("clear").map(drop),
        })
    }
}

fn slice(py: Python<'_>, start: usize, stop: usize) -> Object<'_> {
    PySlice::new(py, start as isize, stop as isize, 1).into_any()
}

/// The rows of a container, before and after the kernel.
struct Rows<'a> {
    types: Vec<&'a Type>,
    size: usize,
    old: (usize, Vec<u64>),
    new: (usize, Vec<u64>),
}

impl Rows<'_> {
    fn part<'w>(&self, words: &'w [u64], row: usize, part: usize) -> &'w [u64] {
        let start = row * self.size + self.types[..part].iter().map(|ty| ty.word_count()).sum::<usize>();
        &words[start..start + self.types[part].word_count()]
    }

    fn old(&self, row: usize, part: usize) -> &[u64] {
        self.part(&self.old.1, row, part)
    }

    fn current(&self, row: usize, part: usize) -> &[u64] {
        self.part(&self.new.1, row, part)
    }
}

impl<'py> Decoder<'_, 'py> {
    /// Whether the kernel has changed an object that it may only read.
    pub fn has_changed_read_only(&self) -> bool {
        self.links.iter().any(|link| !link.is_writable && link.has_changed_in(self.buffers))
    }

    /// What the kernel has stored since it last agreed with Python. Nothing of the caller's changes yet.
    pub fn changes(&mut self) -> PyResult<Vec<Change<'py>>> {
        let (py, mut changes) = (self.py(), Vec::new());
        for link in 0..self.links.len() {
            if !self.links[link].has_changed_in(self.buffers) {
                continue;
            }
            let now = self.buffers.bytes(self.links[link].handle).map_err(|failure| stopped(py, &failure))?.to_vec();
            let stores = match self.links[link].form.clone() {
                Form::Record(fields) => self.record_stores(link, &fields, &now)?,
                Form::Container(Container::ByteArray, _) => self.byte_stores(link, &now)?,
                Form::Container(container, ty) => self.container_stores(link, container, &ty, &now)?,
            };
            changes.push(Change { link, object: self.links[link].object.bind(py).clone(), stores });
        }
        Ok(changes)
    }

    /// Gives the caller's objects all that the kernel has stored.
    pub fn write_back(&mut self) -> PyResult<()> {
        for change in self.changes()? {
            if self.links_results {
                self.links[change.link].agree(self.buffers).map_err(|failure| stopped(change.object.py(), &failure))?;
            }
            change.apply()?;
        }
        Ok(())
    }

    fn record_stores(&mut self, link: usize, fields: &Fields, now: &[u8]) -> PyResult<Vec<Store<'py>>> {
        let mut stores = Vec::new();
        let mut fields: Vec<_> = fields.iter().enumerate().collect();
        fields.sort_by_key(|(_, field)| field.turn(now));
        for (position, field) in fields {
            let before = field.words(&self.links[link].bytes);
            if let Some(words) = field.words(now).filter(|words| Some(words) != before.as_ref()) {
                let value = self.value(&field.ty, &mut &words[..])?;
                self.links[link].contents[position] = Some(value.clone().unbind());
                stores.push(Store::Attribute(field.name.bind(self.py()).clone(), value));
            }
        }
        Ok(stores)
    }

    fn byte_stores(&mut self, link: usize, now: &[u8]) -> PyResult<Vec<Store<'py>>> {
        let py = self.py();
        let new = Container::listed(now, 1).ok_or_else(|| runtime_fault(py, "a container leaves its buffer"))?;
        self.allowance.charge_text(py, new.len())?;
        let old = Container::listed(&self.links[link].bytes, 1).unwrap_or_default();
        let (mut stores, mut start) = (Vec::new(), 0);
        let differs: Vec<_> = old.iter().zip(new).map(|(old, new)| old != new).collect();
        for run in differs.chunk_by(PartialEq::eq) {
            let stop = start + run.len();
            stores.extend(
                run[0].then(|| Store::Item(slice(py, start, stop), PyBytes::new(py, &new[start..stop]).into_any())),
            );
            start = stop;
        }
        self.finish_sequence(link, stores, (old.len(), new.len()), PyBytes::new(py, &new[start..]).into_any())
    }

    /// Adds to the stores of single items the change of length. Positions mean nothing if Python has changed that too.
    fn finish_sequence(
        &self,
        link: usize,
        mut stores: Vec<Store<'py>>,
        (old, new): (usize, usize),
        added: Object<'py>,
    ) -> PyResult<Vec<Store<'py>>> {
        let (py, only_appends) = (self.py(), stores.is_empty() && new >= old);
        let length = self.links[link].object.bind(py).len()?;
        if !only_appends && (length < old || (length > old && new != old)) {
            return Err(PyRuntimeError::new_err(
                "another thread changed the length of a list while a kernel changed its items, which are not written back",
            ));
        }
        stores.extend((new > old).then_some(Store::Call("extend", added)));
        stores.extend((new < old).then(|| Store::Delete(slice(py, new, old))));
        Ok(stores)
    }

    fn container_stores(
        &mut self,
        link: usize,
        container: Container,
        ty: &ObjectType,
        now: &[u8],
    ) -> PyResult<Vec<Store<'py>>> {
        let py = self.py();
        let new = container.rows(now, ty).ok_or_else(|| runtime_fault(py, "a container leaves its buffer"))?;
        let (types, old) = (item_types(ty).collect::<Vec<_>>(), container.rows(&self.links[link].bytes, ty));
        let rows =
            Rows { size: types.iter().map(|ty| ty.word_count()).sum(), types, old: old.unwrap_or_default(), new };
        let before: Vec<_> = self.links[link].contents.iter().flatten().map(|part| part.bind(py).clone()).collect();
        let nans = container.named_nans(now, ty, rows.new.0).into_iter().collect();
        let mut parts = Parts { rows: &rows, before: &before, nans, moved: None };
        let (stores, after) = match container {
            Container::List => self.list_stores(link, &mut parts)?,
            Container::Deque => self.deque_stores(link, &mut parts)?,
            _ => self.table_stores(&mut parts)?,
        };
        self.links[link].contents = after.into_iter().map(|part| Some(part.unbind())).collect::<Contents>();
        Ok(stores)
    }

    fn list_stores(
        &mut self,
        link: usize,
        parts: &mut Parts<'_, 'py>,
    ) -> PyResult<(Vec<Store<'py>>, Vec<Object<'py>>)> {
        let (py, rows, mut stores) = (self.py(), parts.rows, Vec::new());
        let (old, new, mut after) = (rows.old.0, rows.new.0, Vec::new());
        for row in 0..new {
            if row < old && rows.old(row, 0) == rows.current(row, 0) {
                after.push(parts.before[row].clone());
                continue;
            }
            after.push(parts.object(self, row, 0)?);
            if row < old {
                stores.push(Store::Item(row.into_pyobject(py)?.into_any(), after[row].clone()));
            }
        }
        let added = PyList::new(py, &after[old.min(new)..])?.into_any();
        Ok((self.finish_sequence(link, stores, (old, new), added)?, after))
    }

    /// Its positions shift with every change at its start, so unless it has only grown it is filled anew.
    fn deque_stores(
        &mut self,
        link: usize,
        parts: &mut Parts<'_, 'py>,
    ) -> PyResult<(Vec<Store<'py>>, Vec<Object<'py>>)> {
        let (py, (stores, after)) = (self.py(), self.list_stores(link, parts)?);
        if stores.iter().all(|store| matches!(store, Store::Call(..))) {
            return Ok((stores, after));
        } else if self.links[link].has_changed_in_python(py)? {
            return Err(PyRuntimeError::new_err(
                "another thread changed a deque while a kernel changed its items, which are not written back",
            ));
        }
        Ok((vec![Store::Clear, Store::Call("extend", PyList::new(py, &after)?.into_any())], after))
    }

    /// The keys that have stayed come first and in their order, since a table adds only at its end.
    fn table_stores(&mut self, parts: &mut Parts<'_, 'py>) -> PyResult<(Vec<Store<'py>>, Vec<Object<'py>>)> {
        let (rows, before, width) = (parts.rows, parts.before, parts.rows.types.len());
        let (mut stores, mut after, mut row) = (Vec::new(), Vec::new(), 0);
        for (old, pair) in before.chunks_exact(width).enumerate() {
            if row == rows.new.0 || rows.old(old, 0) != rows.current(row, 0) {
                stores.push(if width == 1 {
                    Store::Call("discard", pair[0].clone())
                } else {
                    Store::Delete(pair[0].clone())
                });
                continue;
            }
            after.extend_from_slice(pair);
            if width == 2 && rows.old(old, 1) != rows.current(row, 1) {
                after[2 * row + 1] = parts.object(self, row, 1)?;
                stores.push(Store::Item(pair[0].clone(), after[2 * row + 1].clone()));
            }
            row += 1;
        }
        for added in row..rows.new.0 {
            let key = parts.object(self, added, 0)?;
            after.push(key.clone());
            if width == 1 {
                stores.push(Store::Call("add", key));
            } else {
                after.push(parts.object(self, added, 1)?);
                stores.push(Store::Item(key, after[2 * added + 1].clone()));
            }
        }
        self.allowance.charge_table(self.py(), after.iter().step_by(width))?;
        Ok((stores, after))
    }
}

/// Makes the objects for a container's new rows. What has only moved stays the same object: an array, a tuple, text.
struct Parts<'a, 'py> {
    rows: &'a Rows<'a>,
    before: &'a [Object<'py>],
    nans: FxHashMap<usize, &'static str>,
    /// The old objects, by their place in a row and their words.
    moved: Option<ByWords<'a, 'py>>,
}

type ByWords<'a, 'py> = FxHashMap<(usize, &'a [u64]), VecDeque<&'a Object<'py>>>;

impl<'py> Parts<'_, 'py> {
    fn object(&mut self, decoder: &mut Decoder<'_, 'py>, row: usize, part: usize) -> PyResult<Object<'py>> {
        let (rows, width) = (self.rows, self.rows.types.len());
        let (ty, mut words) = (rows.types[part], rows.current(row, part));
        if !matches!(ty, Type::Scalar(_)) {
            let moved = self.moved.get_or_insert_with(|| {
                let mut moved: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
                for (position, object) in self.before.iter().enumerate() {
                    moved
                        .entry((position % width, rows.old(position / width, position % width)))
                        .or_default()
                        .push_back(object);
                }
                moved
            });
            // Equal objects take turns, and the last stands for any further copy.
            if let Some(objects) = moved.get_mut(&(part, words)) {
                return Ok(if objects.len() > 1 { objects.pop_front() } else { objects.front().copied() }
                    .expect("there is one")
                    .clone());
            }
        }
        let object = decoder.value(ty, &mut words)?;
        match self.nans.get(&row).filter(|_| part == 0 && crate::values::is_nan(&object)) {
            Some(module) => decoder.py().import(*module)?.getattr("nan"),
            None => Ok(object),
        }
    }
}
