//! Which of a call's buffers stands for which plain object, and what both held when they last agreed.

use std::sync::Arc;

use kernbox_compiler::abi::NULL_BUFFER;
use kernbox_compiler::layout::LIST_ITEMS;
use kernbox_compiler::types::{ObjectType, Type};
use kernbox_runtime::{Arguments, Buffers, Failure};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rustc_hash::FxHashMap;

use crate::errors::refusal;
use crate::values::{Access, Container, Fields, own_attribute};

/// A container's items, or each key and then its value, or each live attribute.
pub type Contents = Vec<Option<Py<PyAny>>>;

#[derive(Clone)]
pub enum Form {
    Container(Container, Arc<ObjectType>),
    Record(Fields),
}

impl Form {
    pub fn contents<'py>(&self, object: &Bound<'py, PyAny>) -> PyResult<Vec<Option<Bound<'py, PyAny>>>> {
        match self {
            Self::Container(container, _) => Ok(container.contents(object)?.into_iter().map(Some).collect()),
            Self::Record(fields) => {
                fields.iter().map(|field| own_attribute(object, field.name.bind(object.py()))).collect()
            }
        }
    }
}

pub struct Link {
    pub object: Py<PyAny>,
    pub form: Form,
    /// The call has a reference to it for the link's sake.
    pub handle: u64,
    /// Its number in the frame that is on its way to the call, if it has a copy there.
    pub copy: Option<usize>,
    pub contents: Contents,
    pub(super) bytes: Vec<u8>,
    /// The buffers that `bytes` name. While they are held, no others can get their handles and pass for them.
    pub(super) pinned: Vec<u64>,
    pub is_writable: bool,
    /// Whether the kernel has made the object.
    is_made: bool,
}

impl Link {
    /// One object has one copy, so it cannot have two types.
    pub fn require_form(&self, py: Python, form: &Form) -> PyResult<()> {
        let (Form::Container(_, first), Form::Container(_, second)) = (&self.form, form) else { return Ok(()) };
        if first == second {
            return Ok(());
        }
        let [first, second] = [first, second].map(|ty| Type::Object(ty.clone()));
        let message = format!("one object is passed both as a {first} and as a {second}");
        Err(refusal(py, &message, "pass it only as an argument, and not as a global too"))
    }

    /// The removed entries that a table must keep if it still has the same keys, since a loop may be counting entries.
    pub fn gaps_among(&self, contents: &[Option<Bound<PyAny>>]) -> Vec<usize> {
        match &self.form {
            Form::Container(container, ty) if contents.len() == self.contents.len() => container.gaps(&self.bytes, ty),
            _ => Vec::new(),
        }
    }

    pub(super) fn has_changed_in_python(&self, py: Python) -> PyResult<bool> {
        let object = self.object.bind(py);
        if let Ok(bytes) = object.cast::<PyByteArray>() {
            return Ok(Container::listed(&self.bytes, 1) != Some(&bytes.to_vec()));
        }
        let now = self.form.contents(object)?;
        let is_same = |(now, then): (&Option<Bound<PyAny>>, &Option<Py<PyAny>>)| {
            now.as_ref().map(Bound::as_ptr) == then.as_ref().map(Py::as_ptr)
        };
        Ok(now.len() != self.contents.len() || !now.iter().zip(&self.contents).all(is_same))
    }

    pub(super) fn has_changed_in(&self, buffers: &Buffers) -> bool {
        let differs = |now: &[u8]| match self.form {
            // Its capacity also tells whether it has been viewed.
            Form::Container(Container::ByteArray, _) => Container::listed(now, 1) != Container::listed(&self.bytes, 1),
            _ => now != self.bytes,
        };
        self.handle != NULL_BUFFER && buffers.bytes(self.handle).is_ok_and(differs)
    }

    /// Takes the buffer as it is for what Python has too.
    pub(super) fn agree(&mut self, buffers: &mut Buffers) -> Result<(), Failure> {
        buffers.bytes(self.handle)?.clone_into(&mut self.bytes);
        let pinned = buffers.retain_children(self.handle)?;
        std::mem::replace(&mut self.pinned, pinned).into_iter().try_for_each(|child| buffers.release(child))
    }
}

#[derive(Default)]
pub struct Links {
    links: Vec<Link>,
    by_address: FxHashMap<usize, usize>,
    by_handle: FxHashMap<u64, usize>,
    /// By identity, the instances that Python has, with whether a kernel has made them.
    instances: FxHashMap<u64, (Py<PyAny>, bool)>,
    /// The identities that are not simply addresses.
    identities: FxHashMap<usize, u64>,
    /// Whether the objects that are added now are the constants of a sandbox, of which a caller gets only copies.
    pub are_private: bool,
    /// Their addresses.
    private: rustc_hash::FxHashSet<usize>,
}

impl std::ops::Deref for Links {
    type Target = [Link];

    fn deref(&self) -> &[Link] {
        &self.links
    }
}

impl std::ops::DerefMut for Links {
    fn deref_mut(&mut self) -> &mut [Link] {
        &mut self.links
    }
}

impl Links {
    pub fn traverse(&self, visit: &pyo3::PyVisit) -> Result<(), pyo3::PyTraverseError> {
        let linked = self.links.iter().flat_map(|link| link.contents.iter().flatten().chain([&link.object]));
        linked.chain(self.instances.values().map(|(instance, _)| instance)).try_for_each(|object| visit.call(object))
    }

    pub fn find(&self, object: &Bound<PyAny>) -> Option<usize> {
        self.by_address.get(&object.as_ptr().addr()).copied()
    }

    pub fn object<'py>(&self, py: Python<'py>, handle: u64) -> Option<Bound<'py, PyAny>> {
        self.unless_private(self.links[*self.by_handle.get(&handle)?].object.bind(py))
    }

    pub fn instance<'py>(&self, py: Python<'py>, identity: u64) -> Option<Bound<'py, PyAny>> {
        self.unless_private(self.instances.get(&identity)?.0.bind(py))
    }

    fn unless_private<'py>(&self, object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
        (!self.private.contains(&object.as_ptr().addr())).then(|| object.clone())
    }

    /// Its address, as for an instance that is compiled in. Untrusted code gets a number that tells nothing.
    pub fn identity_of(&mut self, instance: &Bound<PyAny>, is_hidden: bool) -> u64 {
        let address = instance.as_ptr().addr();
        self.private.extend(self.are_private.then_some(address));
        let identity = match self.identities.get(&address) {
            Some(&known) => known,
            None if is_hidden => *self.identities.entry(address).insert_entry(self.instances.len() as u64 + 1).get(),
            None => address as u64,
        };
        self.instances.entry(identity).or_insert_with(|| (instance.clone().unbind(), false));
        identity
    }

    pub fn add_made(&mut self, identity: u64, instance: &Bound<PyAny>) {
        self.identities.insert(instance.as_ptr().addr(), identity);
        self.instances.insert(identity, (instance.clone().unbind(), true));
    }

    fn add(&mut self, object: &Bound<PyAny>, form: Form) -> &mut Link {
        self.by_address.insert(object.as_ptr().addr(), self.links.len());
        let (contents, bytes, pinned) = Default::default();
        let object = object.clone().unbind();
        self.links.push_mut(Link {
            object,
            form,
            handle: NULL_BUFFER,
            copy: None,
            contents,
            bytes,
            pinned,
            is_writable: true,
            is_made: false,
        })
    }

    pub fn add_given(&mut self, object: &Bound<PyAny>, form: Form, copy: usize, access: Access) -> usize {
        self.private.extend(self.are_private.then(|| object.as_ptr().addr()));
        let link = self.add(object, form);
        (link.copy, link.is_writable) = (Some(copy), access != Access::ReadOnlyCopy);
        self.links.len() - 1
    }

    /// Links an object that has just been made from a buffer.
    pub fn add_decoded(
        &mut self,
        object: &Bound<PyAny>,
        form: Form,
        contents: Contents,
        (buffers, handle): (&mut Buffers, u64),
    ) -> Result<(), Failure> {
        buffers.retain(handle)?;
        self.by_handle.insert(handle, self.links.len());
        let link = self.add(object, form);
        (link.handle, link.contents, link.is_made) = (handle, contents, true);
        link.agree(buffers)
    }

    /// Learns the handles from the frame with which a call begins. That holds each of its buffers until the end.
    pub fn anchor(&mut self, frame: &Arguments) {
        for (index, link) in self.links.iter_mut().enumerate() {
            let Some((handle, bytes)) = link.copy.take().map(|copy| frame.copy(copy)) else { continue };
            (link.handle, link.bytes) = (handle, bytes.to_vec());
            self.by_handle.insert(handle, index);
        }
    }

    /// The same for a frame that is brought into a call.
    pub fn anchor_in(&mut self, frame: &Arguments, buffers: &mut Buffers) -> Result<(), Failure> {
        for (index, link) in self.links.iter_mut().enumerate() {
            let Some((handle, _)) = link.copy.take().map(|copy| frame.copy(copy)) else { continue };
            if std::mem::replace(&mut link.handle, handle) == NULL_BUFFER {
                buffers.retain(handle)?;
                self.by_handle.insert(handle, index);
            }
            link.agree(buffers)?;
        }
        Ok(())
    }

    /// Whether a call has changed any copy in its frame, which has not been [anchored](Self::anchor).
    pub fn any_changed(&self, frame: &Arguments, buffers: &Buffers) -> bool {
        let mut copies = self.links.iter().filter_map(|link| link.copy).map(|copy| frame.copy(copy));
        copies.any(|(handle, before)| buffers.bytes(handle).is_ok_and(|now| now != before))
    }

    /// Forgets each object that only one side can still reach. Both must agree on all.
    pub(super) fn prune(&mut self, py: Python, buffers: &mut Buffers) -> Result<(), Failure> {
        let count = self.links.len();
        let is_needless = |link: &mut Link| {
            let own = 1 + isize::from(self.identities.contains_key(&link.object.as_ptr().addr()));
            buffers.is_alone(link.handle)
                || (link.is_made && crate::ffi::cpython::references(link.object.bind(py)) <= own)
        };
        let needless: Vec<_> = self.links.extract_if(.., is_needless).collect();
        for link in needless {
            link.pinned.iter().chain([&link.handle]).try_for_each(|&handle| buffers.release(handle))?;
        }
        if self.links.len() < count {
            self.by_address = self.links.iter().map(|link| link.object.as_ptr().addr()).zip(0..).collect();
            self.by_handle = self.links.iter().map(|link| link.handle).zip(0..).collect();
        }
        self.instances.retain(|_, (instance, is_made)| {
            let is_needless = *is_made && crate::ffi::cpython::references(instance.bind(py)) == 1;
            !is_needless || self.identities.remove(&instance.as_ptr().addr()).is_none()
        });
        Ok(())
    }

    /// The caller's bytearray that a buffer stands for, and where its bytes start there.
    pub fn bytearray<'py>(&self, py: Python<'py>, handle: u64) -> Option<(Bound<'py, PyAny>, usize)> {
        Some((self.object(py, handle).filter(|object| object.is_instance_of::<PyByteArray>())?, LIST_ITEMS))
    }
}
