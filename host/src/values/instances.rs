//! Instances of plain classes, dataclasses and jitclasses, as they cross the boundary.

use std::sync::Arc;

use kernbox_compiler::RecordLayout;
use kernbox_compiler::types::{HostClass, HostClassKind, IDENTITY, Name, ObjectId, ObjectType, RECORD, Type};
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyDict, PyString, PyType};
use rustc_hash::FxHashSet;

use super::classes::category_of_class;
use super::library_objects::words_of;
use super::{Category, Decoder, Encoder, Text, category_of, is_big_int, type_objects};
use crate::errors::{attempted, refusal, runtime_fault, stopped};
use crate::ffi::cpython::{new_instance, set_attribute};
use crate::once::{Once, intern};
use crate::package::imported;
use crate::sharing::{Form, wrapper};

/// A plain class or a dataclass.
pub struct InstanceClass {
    pub host: Arc<HostClass>,
    /// The attributes that are not in an instance's `__dict__`.
    pub slots: Vec<(Name, Py<PyString>)>,
    /// Whether untrusted text has defined it.
    pub is_of_sandbox: bool,
}

/// A `jitclass`.
pub struct KeptClass {
    pub ty: Type,
    /// Not before they are needed, since one may name a class that is defined later.
    fields: Once<Fields>,
}

/// A live attribute.
pub struct Field {
    pub name: Py<PyString>,
    pub ty: Type,
    /// Of the word that tells whether it has been assigned, in bytes.
    pub offset: usize,
    /// Whether the kernel gets the value that it has in Python.
    pub is_passed: bool,
    pub starts_assigned: bool,
}

pub type Fields = Arc<[Field]>;

impl Field {
    pub fn all(py: Python, named: &[(Name, Type)], withheld: &[Name], are_declared: bool) -> Fields {
        let mut next = 0;
        let field = |(name, ty): &(Name, Type)| {
            let offset = next;
            next += RecordLayout::field_size(ty);
            let (is_passed, starts_assigned) =
                (!withheld.contains(name), are_declared && RecordLayout::starts_assigned(ty));
            Self { name: PyString::intern(py, name).unbind(), ty: ty.clone(), offset, is_passed, starts_assigned }
        };
        named.iter().map(field).collect()
    }

    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + RecordLayout::field_size(&self.ty)
    }

    /// 0 until it is assigned. Of two attributes, the one with the lesser turn came first.
    pub fn turn(&self, record: &[u8]) -> u64 {
        record.get(self.bytes()).and_then(|bytes| words_of(bytes).next()).unwrap_or(0)
    }

    /// The words of its value in a record, if it has one.
    pub fn words(&self, record: &[u8]) -> Option<Vec<u64>> {
        let mut words = words_of(record.get(self.bytes())?);
        (words.next()? != 0 || self.starts_assigned).then(|| words.collect())
    }
}

impl KeptClass {
    pub fn new(host: Arc<HostClass>) -> Self {
        Self { ty: Type::kept_instance(host), fields: Once::new() }
    }

    pub fn of(class: &Bound<PyType>) -> PyResult<Arc<Self>> {
        match category_of_class(class)? {
            Category::Kept(kept) => Ok(kept),
            _ => Err(runtime_fault(class.py(), "this is no jitclass")),
        }
    }

    pub fn fields(&self, class: &Bound<PyType>) -> PyResult<&Fields> {
        self.fields.get_or_try_init(class.py(), || {
            let names = class.getattr("_kernbox_fields")?.extract::<Vec<String>>()?.into_iter().map(Name::from);
            let named: Vec<_> = names.zip(type_objects::to_types(&class.getattr("_field_types")?)?).collect();
            Ok(Field::all(class.py(), &named, &[], true))
        })
    }
}

fn own_dict<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
    Ok(value.getattr_opt(intern!(value.py(), "__dict__"))?.and_then(|own| own.cast_into().ok()))
}

impl InstanceClass {
    /// All that an instance has itself.
    pub fn attributes<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Vec<(Name, Bound<'py, PyAny>)>> {
        let mut attributes = Vec::new();
        for (name, slot) in &self.slots {
            attributes.extend(value.getattr_opt(slot)?.map(|attribute| (name.clone(), attribute)));
        }
        if self.host.slots.is_none()
            && let Some(own) = own_dict(value)?
        {
            with_critical_section(&own, || {
                for (name, attribute) in &own {
                    let name = name.extract::<&str>().ok().filter(|name| !name.starts_with('.')).map(Name::from);
                    attributes.extend(name.map(|name| (name, attribute)));
                }
            });
        }
        Ok(attributes)
    }

    /// Whether an attribute is passed to every kernel. Any other would have to be copied, or would make a kernel compile
    /// again for each instance, so it is passed only to those that read it.
    pub fn always_passes(&self, name: &Name, attribute: &Bound<PyAny>) -> PyResult<bool> {
        let is_field = matches!(&self.host.kind, HostClassKind::Dataclass { fields } if fields.contains(name));
        Ok(attempted(attribute.py(), is_simple(attribute, is_field, 2))? == Some(true))
    }
}

fn is_simple(value: &Bound<PyAny>, is_field: bool, depth: usize) -> PyResult<bool> {
    match category_of(value)? {
        category @ Category::Number(_) => Ok(!is_big_int(value, &category)),
        Category::Array => Ok(true),
        Category::Tuple if depth > 0 => {
            value.try_iter()?.try_fold(true, |all, item| Ok(all && is_simple(&item?, is_field, depth - 1)?))
        }
        Category::Constant => Ok(is_field || value.is_none()),
        _ => Ok(Text::of(value).is_some()),
    }
}

/// An attribute that an instance has itself, and not from its class.
pub fn own_attribute<'py>(
    value: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    match category_of(value)? {
        Category::Instance(class)
            if class.slots.iter().all(|(_, slot)| name != slot.bind(value.py()).to_str().unwrap_or("")) =>
        {
            own_dict(value)?.map_or(Ok(None), |own| own.get_item(name))
        }
        _ => value.getattr_opt(name),
    }
}

/// Refuses a named tuple that has more than its items.
pub fn require_only_items(value: &Bound<PyAny>, class: &HostClass) -> PyResult<()> {
    let own = if let HostClassKind::NamedTuple { .. } = class.kind { own_dict(value)? } else { None };
    let Some((name, _)) = own.and_then(|own| own.iter().next()) else { return Ok(()) };
    let message =
        format!("this `{}` has an attribute `{name}` beside its items, which a kernel would miss", class.name);
    Err(refusal(value.py(), &message, "make the class a dataclass"))
}

/// How instances are passed to one kernel.
#[derive(Clone, Default)]
pub struct Passing {
    /// The attributes that it has been seen to read, among those that are not always passed.
    wanted: Option<Arc<FxHashSet<Name>>>,
    wants_all: bool,
    /// Whether an instance of a plain class is compiled in, because the kernel needs its attributes while compiling.
    pub compiles_in: bool,
}

impl Passing {
    /// For values whose types are fixed before any kernel has read them.
    pub fn of_all_attributes() -> Self {
        Self { wants_all: true, ..Self::default() }
    }

    pub fn wants(&self, name: &str) -> bool {
        self.wants_all || self.wanted.as_ref().is_some_and(|wanted| wanted.contains(name))
    }

    /// The keys under which it has asked tables for columns, in a fixed order.
    pub fn columns(&self) -> Vec<&str> {
        let names = self.wanted.iter().flat_map(|wanted| wanted.iter());
        let mut keys: Vec<_> = names.filter_map(|name| name.strip_prefix(Type::COLUMN_PREFIX)).collect();
        keys.sort_unstable();
        keys
    }

    /// Returns whether that is news.
    pub fn want(&mut self, name: &str) -> bool {
        Arc::make_mut(self.wanted.get_or_insert_default()).insert(name.into())
    }
}

impl<'py> Encoder<'py> {
    /// Leaves a container or an instance to be written once the kernel has said how, and returns its type.
    pub(super) fn defer(&mut self, value: &Bound<'py, PyAny>, category: Category) -> PyResult<Type> {
        let ty = self.inference.given_type(value, category, self.access, self.depth)?;
        self.mentioned.append(&mut self.inference.mentioned);
        if !matches!(ty, Type::Constant(_)) {
            self.objects.push((value.clone(), self.access));
        }
        Ok(ty)
    }
}

impl<'py> Decoder<'_, 'py> {
    pub(super) fn instance(&mut self, ty: &Type, object: &ObjectType, words: &[u64]) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py();
        let host = object.instance_class().ok_or_else(|| runtime_fault(py, "this is no instance"))?;
        let class = self.objects.get(py, host.id)?.cast_into::<PyType>()?;
        let word = |name| object.field(name).map(|(position, _)| words[position]);
        let Some(identity) = word(IDENTITY) else { return self.kept_instance(ty, &class, words[0]) };
        if let Some(known) =
            self.instances.get(&identity).filter(|_| !self.allowance.counts_repeats() || ty.has_state())
        {
            return Ok(known.clone());
        }
        let known = self.links.instance(py, identity).or_else(|| self.objects.instance(py, ObjectId(identity)));
        let original = known.filter(|known| known.get_type().is(&class));
        let is_copied = self.only_shows && ty.any(&mut Type::has_state);
        let made = match &original {
            Some(original) if !is_copied => return Ok(original.clone()),
            _ => new_instance(&class)?,
        };
        if let (Some(original), Category::Instance(class)) = (&original, category_of_class(&class)?) {
            for (name, attribute) in class.attributes(original)? {
                set_attribute(&made, &PyString::new(py, &name), &attribute)?;
            }
        }
        self.instances.insert(identity, made.clone());
        let fields = word(RECORD).map(|record| Some((self.objects.record(host.id)?, record)));
        let fields = fields.map(|it| it.ok_or_else(|| runtime_fault(py, "a record has no layout"))).transpose()?;
        // A `__dict__` keeps the order of the first assignments, so each attribute takes its place now.
        let turn_of = |name: &Name| {
            let (fields, record) = fields?;
            let field = fields.iter().find(|field| *field.name.bind(py) == **name)?;
            Some(field.turn(self.buffers.bytes(record).ok()?))
        };
        let names = self.objects.attribute_order(host.id).iter();
        let mut turns: Vec<_> =
            names.map(|it| (turn_of(it).unwrap_or(object.field(it).is_some().into()), it)).collect();
        turns.sort_by_key(|&(turn, _)| turn);
        for (_, name) in turns.into_iter().filter(|&(turn, _)| turn != 0) {
            set_attribute(&made, &PyString::intern(py, name), &py.None().into_bound(py))?;
        }
        for (name, position, ty) in object.placed_fields().filter(|(name, ..)| !name.starts_with('.')) {
            set_attribute(&made, &PyString::intern(py, name), &self.value(ty, &mut &words[position..])?)?;
        }
        if self.links_results {
            self.links.add_made(identity, &made);
        }
        if let Some((fields, record)) = fields {
            self.unfilled.push((made.clone(), fields.clone(), record));
        }
        Ok(made)
    }

    fn kept_instance(&mut self, ty: &Type, class: &Bound<'py, PyType>, record: u64) -> PyResult<Bound<'py, PyAny>> {
        if self.buffers.is_lasting() && !self.only_shows {
            return wrapper(class, self.buffers, ty, record, self.follows_numba);
        } else if let Some(known) = self.known(record) {
            return Ok(known);
        }
        let made = imported!(self.py(), "kernbox.experimental", "_blank")?.call1((class,))?;
        self.containers.insert(record, made.clone());
        self.unfilled.push((made.clone(), KeptClass::of(class)?.fields(class)?.clone(), record));
        Ok(made)
    }

    /// Gives the instances that have been made their live attributes. Those may lead back to them, and on without end.
    pub(super) fn fill_records(&mut self) -> PyResult<()> {
        let py = self.py();
        while let Some((made, fields, handle)) = self.unfilled.pop() {
            let record = self.buffers.bytes(handle).map_err(|failure| stopped(py, &failure))?.to_vec();
            let mut contents = Vec::new();
            for field in fields.iter() {
                let value = field.words(&record).map(|words| self.value(&field.ty, &mut &words[..])).transpose()?;
                value.iter().try_for_each(|value| set_attribute(&made, field.name.bind(py), value))?;
                contents.push(value.map(Bound::unbind));
            }
            self.link(&made, Form::Record(fields), handle, contents)?;
        }
        Ok(())
    }
}
