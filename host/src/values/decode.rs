//! Makes Python values from the words that a kernel hands back.

use kernbox_compiler::abi::{CONSTANTS_BUFFER, RAISED_IN_PYTHON};
use kernbox_compiler::types::{ArrayType, Class, Constant, Type};
use kernbox_runtime::{Buffers, Origin};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arrays;
use super::{Allowance, Fields, Objects, constants, elements, library_objects, numbers};
use crate::errors::{refusal, runtime_fault, stopped};
use crate::ffi::arrays::{Array, is_exact_array};
use crate::once::intern;
use crate::package::imported;
use crate::sharing::{Form, Links, remember_view};

pub struct Decoder<'a, 'py> {
    py: Python<'py>,
    pub buffers: &'a mut Buffers,
    pub objects: &'a Objects,
    lent: &'a [Array<'py>],
    made: arrays::Made<'py>,
    /// Whether the call hands out values at several times.
    hands_out_again: bool,
    /// The lists, dicts and sets that are known so far, by handle.
    pub(super) containers: FxHashMap<u64, Bound<'py, PyAny>>,
    /// The instances that it has made, by identity, and those that lack their live attributes, with their records.
    pub(super) instances: FxHashMap<u64, Bound<'py, PyAny>>,
    pub(super) unfilled: Vec<(Bound<'py, PyAny>, Fields, u64)>,
    depth: usize,
    /// The caller's own objects. A [`crate::sharing::Session`] lends them.
    pub links: Links,
    /// Whether the call goes on, and so shares with Python the objects that are made.
    pub links_results: bool,
    /// Whether the values are only to be shown, so that what can change is copied as the kernel now has it.
    pub only_shows: bool,
    /// Unlimited at first.
    pub allowance: Allowance,
    /// Whether each array gets memory of its own.
    pub copies_arrays: bool,
    /// If present, it gets each array with its words. A random generator comes with those of its state.
    pub origins: Option<Vec<(Bound<'py, PyAny>, Vec<u64>)>>,
    /// Whether all numbers become Python's. A list or dict whose type would be lost that way then declares it.
    pub follows_numba: bool,
    /// Present if arrays are to get the subclasses of those that were lent.
    pub(super) lineages: Option<&'a kernbox_compiler::Lineages>,
    /// Each plain array by its address, and what it has become then, so that one array stays one object.
    classed: FxHashMap<usize, (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    /// Whether it is known that no scalar may stand for an array of such a subclass.
    are_scalars_plain: bool,
    pub raised: Option<&'a crate::callbacks::Raised>,
    /// Whether a view of memory that no lent array holds becomes a read-only copy.
    pub seals_unowned: bool,
}

impl<'a, 'py> Decoder<'a, 'py> {
    /// `lent` are the arrays that the call borrowed. A view of memory that none of them holds keeps nothing alive.
    pub fn new(py: Python<'py>, buffers: &'a mut Buffers, objects: &'a Objects, lent: &'a [Array<'py>]) -> Self {
        Self {
            py,
            buffers,
            objects,
            lent,
            made: arrays::Made::default(),
            hands_out_again: false,
            containers: FxHashMap::default(),
            instances: FxHashMap::default(),
            unfilled: Vec::new(),
            depth: 0,
            links: Links::default(),
            links_results: false,
            only_shows: false,
            allowance: Allowance::default(),
            copies_arrays: false,
            origins: None,
            follows_numba: false,
            lineages: None,
            classed: FxHashMap::default(),
            are_scalars_plain: false,
            raised: None,
            seals_unowned: false,
        }
    }

    /// Makes values as the results of this code.
    pub fn follow(&mut self, compiled: &'a kernbox_compiler::Compiled, follows_numba: bool) {
        let has_subclass = !follows_numba && !self.lent.iter().all(|array| is_exact_array(array));
        (self.follows_numba, self.lineages) = (follows_numba, has_subclass.then_some(&compiled.lineages));
        self.hands_out_again =
            compiled.generator.is_some() || compiled.routines.iter().any(|it| it.id.runs_users_python());
    }

    /// Takes the result of a call from its words.
    #[inline]
    pub fn result(&mut self, ty: &Type, mut words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let result = self.value(ty, &mut words)?;
        match self.lineages {
            Some(lineages) => super::lineage::with_scalar_classes(result, self.lent, lineages),
            None => Ok(result),
        }
    }

    /// The exception of a callback, by its one word.
    pub fn raised_in_python(&self, words: &mut &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let found = words.split_off_first().and_then(|handle| self.raised?.get(handle));
        found.map(|found| found.bind(self.py).clone()).ok_or_else(|| runtime_fault(self.py, "an exception is unknown"))
    }

    pub fn py(&self) -> Python<'py> {
        self.py
    }

    /// The object that a container's buffer or a record is already known as.
    pub(super) fn known(&self, handle: u64) -> Option<Bound<'py, PyAny>> {
        self.containers
            .get(&handle)
            .cloned()
            .or_else(|| self.links.object(self.py, handle).filter(|_| !self.only_shows))
    }

    /// Notes what an object has been made from, if the call goes on.
    pub(super) fn link(
        &mut self,
        made: &Bound<PyAny>,
        form: Form,
        handle: u64,
        contents: Vec<Option<Py<PyAny>>>,
    ) -> PyResult<()> {
        if !self.links_results {
            return Ok(());
        }
        self.links
            .add_decoded(made, form, contents, (self.buffers, handle))
            .map_err(|failure| stopped(self.py, &failure))
    }

    fn array(&mut self, ty: &ArrayType, words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let (py, is_copied) = (self.py, self.copies_arrays);
        if let Some((bytes, start)) = self.links.bytearray(py, words[0]).filter(|_| !is_copied && !self.only_shows) {
            return arrays::view_of(&bytes, start, ty, words);
        } else if let Some(bytes) = self.containers.get(&words[0]).filter(|_| !is_copied && !self.only_shows) {
            return arrays::view_of(bytes, kernbox_compiler::layout::LIST_ITEMS, ty, words);
        }
        let is_kept = self.buffers.is_lasting() || !self.buffers.keepers(words[0]).is_empty();
        let badge = arrays::lasting_badge(words[words.len() - 1]);
        // One that was lent is found among those, where another call's may have the same elements.
        let is_lent =
            |buffers: &mut Buffers| badge == Some(0) && matches!(buffers.share(words[0]), Ok((_, Origin::Lent)));
        if !is_kept && (!self.hands_out_again || is_lent(self.buffers)) {
            return arrays::from_words(py, ty, words, self.buffers, self.lent, &mut self.made, is_copied);
        } else if let Some(known) = arrays::known_as(py, ty, words, self.buffers)? {
            return Ok(known);
        }
        let keepers =
            self.buffers.keepers(words[0]).iter().filter_map(|it| it.downcast_ref::<Py<numpy::PyUntypedArray>>());
        let keepers: Vec<_> = keepers.map(|keeper| keeper.bind(py).clone()).collect();
        let owners = if is_kept { &keepers } else { self.lent };
        let array = arrays::from_words(py, ty, words, self.buffers, owners, &mut self.made, is_copied)?;
        badge.map_or(Ok(()), |badge| remember_view(array.cast()?, badge)).map(|()| array)
    }

    /// Takes one value from the front of `words`.
    #[inline]
    pub fn value(&mut self, ty: &Type, words: &mut &[u64]) -> PyResult<Bound<'py, PyAny>> {
        self.depth += 1;
        let value = self.value_without_records(ty, words);
        let filled = if self.depth == 1 && !self.unfilled.is_empty() { self.fill_records() } else { Ok(()) };
        self.depth -= 1;
        filled.and(value)
    }

    fn value_without_records(&mut self, ty: &Type, words: &mut &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let own = words.split_off(..ty.word_count());
        let mut own = own.ok_or_else(|| runtime_fault(py, "a value has too few words"))?;
        self.allowance.charge_object(py)?;
        match ty {
            Type::Constant(constant) => {
                if let Constant::Str(text) = constant {
                    self.allowance.charge_text(py, text.len())?;
                } else if let Constant::Bytes(bytes) = constant {
                    self.allowance.charge_text(py, bytes.len())?;
                }
                self.constant(constant)
            }
            Type::Scalar(scalar) => {
                if let Some(lineages) = self.lineages.filter(|_| !scalar.python && !self.are_scalars_plain) {
                    super::lineage::require_plain_scalars(py, self.lent, lineages)?;
                    self.are_scalars_plain = true;
                }
                let number = numbers::to_object(py, *scalar, [own[0], own.get(1).copied().unwrap_or(0)])?;
                if self.follows_numba && !scalar.python { number.call_method0(intern!(py, "item")) } else { Ok(number) }
            }
            Type::Array(array) => {
                self.allowance.charge_array(
                    py,
                    &own[2..2 + array.rank],
                    array.dtype.size(),
                    self.copies_arrays || own[0] == CONSTANTS_BUFFER,
                )?;
                let array = self.array(array, own)?;
                self.origins.iter_mut().for_each(|origins| origins.push((array.clone(), own.to_vec())));
                if self.seals_unowned && array.getattr(intern!(py, "base"))?.is_instance_of::<PyTuple>() {
                    let copy = array.call_method1("copy", ("K",))?;
                    return copy.call_method1("setflags", (false,)).map(|_| copy);
                }
                match self.lineages {
                    Some(_) if let Some((_, known)) = self.classed.get(&array.as_ptr().addr()) => Ok(known.clone()),
                    Some(lineages) => {
                        let classed =
                            super::lineage::with_class(array.clone(), own[own.len() - 1], self.lent, lineages)?;
                        self.classed.insert(array.as_ptr().addr(), (array, classed.clone()));
                        Ok(classed)
                    }
                    None => Ok(array),
                }
            }
            Type::Tuple(items) => Ok(PyTuple::new(py, self.values(items.iter(), &mut own)?)?.into_any()),
            Type::Union(union) => {
                let (member, mut words) =
                    union.chosen(own).ok_or_else(|| runtime_fault(py, "a union has no member"))?;
                self.value(member, &mut words)
            }
            Type::Object(object) => match &object.class {
                Class::Host(_) if object.instance_class().is_some() => self.instance(ty, object, own),
                Class::Host(class) => {
                    let fields = PyTuple::new(py, self.values(object.fields.iter().map(|(_, ty)| ty), &mut own)?)?;
                    imported!(py, "kernbox._resolve.classes", "instantiate")?
                        .call1((self.objects.get(py, class.id)?, fields))
                }
                Class::Library(name) if **name == *RAISED_IN_PYTHON => self.raised_in_python(&mut own),
                Class::Library(_) if let Some(dtype) = elements::element_dtype(object) => {
                    // A time is made from its count as a NumPy integer.
                    let follows_numba = std::mem::take(&mut self.follows_numba);
                    let element = elements::decode(self, dtype, &object.fields[0].1, own);
                    self.follows_numba = follows_numba;
                    element
                }
                Class::Library(name) => library_objects::decode(self, name, object, own),
            },
            Type::Never | Type::Buffer => Err(runtime_fault(py, format_args!("a {ty} was returned"))),
        }
    }

    pub fn values<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t Type>,
        words: &mut &[u64],
    ) -> PyResult<SmallVec<[Bound<'py, PyAny>; 4]>> {
        types.into_iter().map(|ty| self.value(ty, words)).collect()
    }

    pub fn constant(&self, constant: &Constant) -> PyResult<Bound<'py, PyAny>> {
        if !self.buffers.is_resident() {
            return constants::to_object(self.py, constant, self.objects);
        }
        // From a sandbox comes only data. Even the text of a module or a function tells of the host.
        let object = (!matches!(constant, Constant::Function(_) | Constant::Namespace(..)))
            .then(|| constants::to_object(self.py, constant, self.objects))
            .transpose()?;
        object
            .filter(|object| !matches!(constant, Constant::Library(_)) || object.is_instance_of::<PyType>())
            .ok_or_else(|| {
                refusal(
                    self.py,
                    "a function or a module cannot leave a sandbox",
                    "use it inside the kernel, and hand back the result",
                )
            })
    }
}
