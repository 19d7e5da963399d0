//! Gives the caller's own containers the changes that a call made to their copies.

use std::collections::VecDeque;
use std::sync::Arc;

use kernbox_compiler::Compiled;
use kernbox_compiler::abi::NULL_BUFFER;
use kernbox_compiler::types::{ObjectType, Type};
use kernbox_runtime::{Arguments, Buffers};
use pyo3::prelude::*;
use pyo3::types::PySlice;
use rustc_hash::FxHashMap;

use super::containers::{Container, item_types};
use super::open_types::settle;
use crate::errors::refusal;
use crate::values::{Access, Decoder};

/// A container of the caller's, with its contents as they were copied.
pub struct Passed {
    container: Container,
    object: Py<PyAny>,
    contents: Vec<Py<PyAny>>,
    ty: Arc<ObjectType>,
    pub is_writable: bool,
}

/// New contents for a container of the caller's.
pub struct Change<'py> {
    container: Container,
    object: Bound<'py, PyAny>,
    contents: Bound<'py, PyAny>,
}

impl Change<'_> {
    pub fn apply(self) -> PyResult<()> {
        if matches!(self.container, Container::List | Container::ByteArray) {
            return self.object.set_item(PySlice::full(self.object.py()), self.contents);
        }
        self.object.call_method0("clear")?;
        self.object.call_method1("update", (self.contents,)).map(drop)
    }
}

/// By address, which is also the identity of the copy in the frame.
pub type PassedContainers = FxHashMap<usize, Passed>;

impl Passed {
    pub fn new(
        container: Container,
        object: &Bound<PyAny>,
        contents: Vec<Bound<PyAny>>,
        ty: &Arc<ObjectType>,
        access: Access,
    ) -> Self {
        let contents = contents.into_iter().map(Bound::unbind).collect();
        Self {
            container,
            object: object.clone().unbind(),
            contents,
            ty: ty.clone(),
            is_writable: access != Access::ReadOnlyCopy,
        }
    }

    pub fn ty(&self) -> &Arc<ObjectType> {
        &self.ty
    }

    /// One object has one copy, so it cannot have two types.
    pub fn require_type(&self, py: Python, ty: &Arc<ObjectType>) -> PyResult<()> {
        if self.ty == *ty {
            return Ok(());
        }
        let [first, second] = [&self.ty, ty].map(|ty| Type::Object(ty.clone()));
        let message = format!("one object is passed both as a {first} and as a {second}");
        Err(refusal(py, &message, "give it the item type of the containers beside it, or pass a copy"))
    }

    fn change<'py>(
        &self,
        decoder: &mut Decoder<'_, 'py>,
        ty: &ObjectType,
        handle: u64,
        before: &[u8],
    ) -> PyResult<Change<'py>> {
        let py = decoder.py();
        let (_, old_words) = self.container.rows(before, ty).unwrap_or_default();

        // What was only kept or moved stays the same object: an array, a dataclass, an int among floats.
        let (mut rest, mut numbers) = (&old_words[..], Vec::new());
        let mut others: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        for (object, ty) in self.contents.iter().zip(item_types(ty).cycle()) {
            let words = rest.split_off(..ty.word_count()).unwrap_or_default();
            match ty {
                Type::Scalar(_) => numbers.push((words, object)),
                _ => others.entry((std::ptr::from_ref(ty), words.to_vec())).or_default().push_back(object),
            }
        }
        // Only a declared type outlasts a change to Python's numbers.
        let follows_numba = decoder.follows_numba;
        decoder.follows_numba &= self.container.declared_type(self.object.bind(py))?.is_some();
        let mut numbers = numbers.into_iter();
        let changed = self.container.build(decoder, ty, handle, |decoder, ty, mut words| {
            let kept = match ty {
                Type::Scalar(_) => numbers.next().filter(|(old, _)| *old == words).map(|(_, object)| object),
                _ => others.get_mut(&(std::ptr::from_ref(ty), words.to_vec())).and_then(VecDeque::pop_front),
            };
            kept.map_or_else(|| decoder.value(ty, &mut words), |object| Ok(object.bind(py).clone()))
        })?;
        decoder.follows_numba = follows_numba;

        Ok(Change { container: self.container, object: self.object.bind(py).clone(), contents: changed })
    }
}

/// Each container that got as far as the call, with its handle and its bytes before the call.
fn copies<'a>(passed: &'a PassedContainers, frame: &'a Arguments) -> impl Iterator<Item = (&'a Passed, u64, &'a [u8])> {
    passed.iter().filter_map(|(&identity, passed)| {
        let (handle, before) = frame.copy(frame.find_copy(identity)?);
        (handle != NULL_BUFFER).then_some((passed, handle, before))
    })
}

fn has_changed(buffers: &Buffers, handle: u64, before: &[u8]) -> bool {
    buffers.bytes(handle).is_ok_and(|now| now != before)
}

pub fn any_changed(passed: &PassedContainers, frame: &Arguments, buffers: &Buffers) -> bool {
    copies(passed, frame).any(|(_, handle, before)| has_changed(buffers, handle, before))
}

/// Also lets the decoder know the containers, so that one that is returned is the same object.
pub fn changes_to<'py>(
    passed: &PassedContainers,
    frame: &Arguments,
    compiled: &Compiled,
    decoder: &mut Decoder<'_, 'py>,
) -> PyResult<Vec<Change<'py>>> {
    let (py, mut changes) = (decoder.py(), Vec::new());
    decoder
        .containers
        .extend(copies(passed, frame).map(|(passed, handle, _)| (handle, passed.object.bind(py).clone())));
    for (passed, handle, before) in copies(passed, frame) {
        if has_changed(decoder.buffers, handle, before) {
            changes.push(passed.change(decoder, &settle(&passed.ty, &compiled.given_variables), handle, before)?);
        }
    }
    Ok(changes)
}

pub fn write_back(
    passed: &PassedContainers,
    frame: &Arguments,
    compiled: &Compiled,
    decoder: &mut Decoder,
) -> PyResult<()> {
    changes_to(passed, frame, compiled, decoder)?.into_iter().try_for_each(Change::apply)
}
