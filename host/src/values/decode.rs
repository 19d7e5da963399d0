//! Makes Python values from the words that a kernel hands back.

use kernbox_compiler::abi::{CONSTANTS_BUFFER, RAISED_IN_PYTHON};
use kernbox_compiler::types::{Class, Constant, HostClassKind, Type};
use kernbox_runtime::Buffers;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arrays;
use super::{Allowance, Objects, constants, elements, library_objects, numbers};
use crate::errors::{refusal, runtime_fault};
use crate::ffi::arrays::{Array, is_exact_array};
use crate::once::intern;
use crate::package::imported;

pub struct Decoder<'a, 'py> {
    py: Python<'py>,
    pub buffers: &'a mut Buffers,
    objects: &'a Objects,
    lent: &'a [Array<'py>],
    made: SmallVec<[Array<'py>; 4]>,
    /// The lists, dicts and sets that are known so far, by handle.
    pub(super) containers: FxHashMap<u64, Bound<'py, PyAny>>,
    /// Unlimited at first.
    pub allowance: Allowance,
    /// Whether each array gets memory of its own.
    pub copies_arrays: bool,
    /// Whether all numbers become Python's. A list or dict whose type would be lost that way then declares it.
    pub follows_numba: bool,
    /// Present if arrays are to get the subclasses of those that were lent.
    pub(super) lineages: Option<&'a kernbox_compiler::Lineages>,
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
            made: SmallVec::new(),
            containers: FxHashMap::default(),
            allowance: Allowance::default(),
            copies_arrays: false,
            follows_numba: false,
            lineages: None,
            raised: None,
            seals_unowned: false,
        }
    }

    /// Makes values as the results of this code.
    pub fn follow(&mut self, compiled: &'a kernbox_compiler::Compiled, follows_numba: bool) {
        let has_subclass = !follows_numba && !self.lent.iter().all(|array| is_exact_array(array));
        (self.follows_numba, self.lineages) = (follows_numba, has_subclass.then_some(&compiled.lineages));
    }

    /// The exception of a callback, by its one word.
    pub fn raised_in_python(&self, words: &mut &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let found = words.split_off_first().and_then(|handle| self.raised?.get(handle));
        found.map(|found| found.bind(self.py).clone()).ok_or_else(|| runtime_fault(self.py, "an exception is unknown"))
    }

    pub fn py(&self) -> Python<'py> {
        self.py
    }

    /// Takes one value from the front of `words`.
    pub fn value(&mut self, ty: &Type, words: &mut &[u64]) -> PyResult<Bound<'py, PyAny>> {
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
                let array =
                    arrays::from_words(py, array, own, self.buffers, self.lent, &mut self.made, self.copies_arrays)?;
                if self.seals_unowned && array.getattr(intern!(py, "base"))?.is_instance_of::<PyTuple>() {
                    let copy = array.call_method1("copy", ("K",))?;
                    return copy.call_method1("setflags", (false,)).map(|_| copy);
                }
                match self.lineages {
                    Some(lineages) => super::lineage::with_class(array, own[own.len() - 1], self.lent, lineages),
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
                Class::Host(class) => {
                    let others = &object.fields[object.declared_fields()..];
                    if let Some((name, _)) = others.iter().find(|(_, ty)| *ty == Type::Never) {
                        let message =
                            format!("a kernel cannot hand back this `{}`, since it would lose `{name}`", class.name);
                        return Err(refusal(
                            py,
                            &message,
                            "declare that as a field, or return the position of the object",
                        ));
                    }
                    let others: Vec<_> = others.iter().map(|(name, _)| &**name).collect();
                    // The fields of a jitclass are kept as they are declared.
                    let follows_numba = self.follows_numba;
                    self.follows_numba &= object.fields.iter().all(|(name, _)| **name != *HostClassKind::STATE);
                    let fields = self.values(object.fields.iter().map(|(_, ty)| ty), &mut own)?;
                    self.follows_numba = follows_numba;
                    let class = self.objects.get(py, class.id)?;
                    imported!(py, "kernbox._resolve.classes", "instantiate")?.call1((
                        class,
                        PyTuple::new(py, fields)?,
                        others,
                    ))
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
