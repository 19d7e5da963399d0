//! Writes values as the types that a kernel takes them as. Each plain container, and each record, gets a linked copy.

use kernbox_compiler::types::{Class, Constant, IDENTITY, Layout, ObjectType, RECORD, Scalar, Type};
use kernbox_runtime::Target;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::instances::{Fields, KeptClass, own_attribute};
use super::library_objects::{Container, item_types};
use super::{Access, Category, Encoder, Objects, Text, category_of, constant_of, number_of, numbers, push_number};
use crate::errors::{refusal, runtime_fault};
use crate::sharing::{Form, Links, kept_part};

pub struct Writer<'a, 'py> {
    pub encoder: &'a mut Encoder<'py>,
    pub links: &'a mut Links,
    objects: &'a Objects,
    /// Whether the frame is for the table in which typed containers and jitclass instances live. If not, they are copied.
    reaches_kept: bool,
    /// Whether a number may become one of another type, as a declaration asks.
    pub converts: bool,
    /// Whether the types are declared, so that a typed container which has none yet takes its own from them.
    pub is_declaring: bool,
    /// The links whose copies are still empty. A chain of instances is too long to recurse into.
    unfilled: Vec<usize>,
}

impl<'a, 'py> Writer<'a, 'py> {
    pub fn new(encoder: &'a mut Encoder<'py>, links: &'a mut Links, objects: &'a Objects, reaches_kept: bool) -> Self {
        Self { encoder, links, objects, reaches_kept, converts: true, is_declaring: false, unfilled: Vec::new() }
    }

    /// Appends the words of a value, and copies all that it leads to.
    pub fn write(&mut self, value: &Bound<'py, PyAny>, ty: &Type) -> PyResult<()> {
        self.push(value, ty)?;
        self.finish(value.py())
    }

    /// Copies an object that is linked already once more, over its buffer.
    pub fn rewrite(&mut self, py: Python<'py>, link: usize) -> PyResult<()> {
        self.links[link].copy = Some(self.encoder.frame.add_copy(Target::Replaced(self.links[link].handle)));
        self.unfilled.push(link);
        self.finish(py)
    }

    fn finish(&mut self, py: Python<'py>) -> PyResult<()> {
        while let Some(link) = self.unfilled.pop() {
            self.fill(py, link)?;
        }
        Ok(())
    }

    pub fn push(&mut self, value: &Bound<'py, PyAny>, ty: &Type) -> PyResult<()> {
        let category = category_of(value)?;
        self.encoder.subclasses.note(value, &category);
        match (ty, &category) {
            (&Type::Scalar(wanted), &Category::Number(given)) if self.takes_number(wanted, given) => {
                let converted;
                let (value, category) = if given.number == wanted.number {
                    (value, category)
                } else {
                    converted = numbers::to_object(value.py(), wanted, [0; 2])?.get_type().call1((value,))?;
                    (&converted, category_of(&converted)?)
                };
                let (_, words) = number_of(value, &category)?.ok_or_else(|| misfit(value, ty))?;
                push_number(&mut self.encoder.frame, wanted, words);
            }
            (Type::Union(union), _) => {
                let tag = self.member_for(value, &category, union.members())?.ok_or_else(|| misfit(value, ty))?;
                let (offset, member) = union.parts().nth(tag).expect("it is a member");
                self.encoder.frame.push(tag as u64);
                self.pad(offset - 1);
                self.push(value, member)?;
                self.pad(union.word_count() - offset - member.word_count());
            }
            (Type::Tuple(types), Category::Tuple) if value.cast::<PyTuple>()?.len() == types.len() => {
                value.cast::<PyTuple>()?.iter().zip(types.iter()).try_for_each(|(item, ty)| self.push(&item, ty))?;
            }
            (Type::Object(object), Category::Fields(class, names)) if object.class == Class::Host(class.clone()) => {
                for ((_, attribute), (_, ty)) in names.iter().zip(&object.fields) {
                    self.push(&value.getattr(attribute)?, ty)?;
                }
            }
            (Type::Object(object), Category::Instance(class)) if object.instance_class() == Some(&class.host) => {
                self.push_instance(value, object)?;
            }
            (_, Category::Kept(class)) if class.ty == *ty => self.push_kept_instance(value, class)?,
            (Type::Object(object), &Category::Typed(container)) if container.is_class_of(object) => {
                let declared = Some(ty).filter(|_| self.is_declaring);
                match self.reaches_kept.then(|| kept_part(value, declared)).transpose()?.flatten() {
                    Some(kept) if have_same_words(kept.get().ty(), ty) => self.push_handle(kept.get().handle()),
                    Some(_) => return Err(misfit(value, ty)),
                    None => self.push_linked(value, Form::Container(container, object.clone()))?,
                }
            }
            (Type::Object(object), &Category::Container(container))
                if container.is_class_of(object) && has_factory_of(value, object)? =>
            {
                self.push_linked(value, Form::Container(container, object.clone()))?;
            }
            (_, Category::Other) if let Some(text) = Text::of(value).filter(|text| text.ty() == ty) => {
                text.encode_copy(self.encoder, value)?;
            }
            (Type::Constant(constant), _) if is_constant(value, &category, constant)? => {}
            (Type::Array(_) | Type::Object(_), Category::Array | Category::Other) => {
                if !holds(ty, &self.encoder.push(value)?) {
                    return Err(misfit(value, ty));
                }
            }
            _ => return Err(misfit(value, ty)),
        }
        Ok(())
    }

    pub(super) fn pad(&mut self, words: usize) {
        (0..words).for_each(|_| self.encoder.frame.push(0));
    }

    fn takes_number(&self, wanted: Scalar, given: Scalar) -> bool {
        wanted == given || (self.converts && given.kind() <= wanted.kind())
    }

    fn member_for(&self, value: &Bound<'py, PyAny>, category: &Category, members: &[Type]) -> PyResult<Option<usize>> {
        if let &Category::Number(given) = category {
            let takes = |member: &Type| matches!(*member, Type::Scalar(wanted) if self.takes_number(wanted, given));
            return Ok(members
                .iter()
                .position(|it| *it == Type::Scalar(given))
                .or_else(|| members.iter().position(takes)));
        } else if members.len() == 2 && members[0] == Type::NONE {
            return Ok(Some(usize::from(!value.is_none())));
        }
        for (tag, member) in members.iter().enumerate() {
            let is_last_of_class = members[tag + 1..].iter().all(|later| class_of(later) != class_of(member));
            if self.has_form_of(value, category, member, is_last_of_class)? {
                return Ok(Some(tag));
            }
        }
        Ok(None)
    }

    /// Whether a value is of this member of a union. For the last member with its class, that alone tells.
    fn has_form_of(
        &self,
        value: &Bound<'py, PyAny>,
        category: &Category,
        member: &Type,
        is_last: bool,
    ) -> PyResult<bool> {
        Ok(match (member, category) {
            (Type::Constant(constant), _) => is_constant(value, category, constant)?,
            (Type::Tuple(types), Category::Tuple) => value.len()? == types.len(),
            (Type::Object(object), Category::Fields(class, _)) => object.class == Class::Host(class.clone()),
            (_, Category::Kept(class)) => class.ty == *member,
            (Type::Object(object), Category::Instance(class)) if object.instance_class() == Some(&class.host) => {
                let live = self.objects.record(class.host.id).map_or(&[][..], |fields| fields);
                let is_live = |name: &str| live.iter().any(|field| field.name.bind(value.py()) == name);
                let own = || PyResult::Ok(class.attributes(value)?.into_iter().filter(|(name, _)| !is_live(name)));
                is_last
                    || own()?.map(|(name, _)| name.to_string()).collect::<std::collections::BTreeSet<_>>()
                        == object.attribute_names()
            }
            (Type::Object(object), &(Category::Container(container) | Category::Typed(container))) => {
                container.is_class_of(object)
                    && has_factory_of(value, object)?
                    && (is_last || self.has_items_of(value, container, object)?)
            }
            (_, Category::Other) if let Some(text) = Text::of(value) => text.ty() == member,
            (Type::Array(_) | Type::Object(_), Category::Array | Category::Other) => {
                let mut encoder = Encoder::with_access(self.encoder.access);
                encoder.inference.passing = self.encoder.inference.passing.clone();
                holds(member, &encoder.push(value)?)
            }
            _ => false,
        })
    }

    fn has_items_of(&self, value: &Bound<'py, PyAny>, container: Container, ty: &ObjectType) -> PyResult<bool> {
        if let Category::Typed(_) = category_of(value)?
            && let Some(kept) = kept_part(value, None)?
        {
            return Ok(matches!(kept.get().ty(), Type::Object(own) if **own == *ty));
        }
        for (item, ty) in container.contents(value)?.iter().zip(item_types(ty).cycle()) {
            let fits = match category_of(item)? {
                Category::Number(scalar) => ty.members().contains(&Type::Scalar(scalar)),
                category => self.member_for(item, &category, ty.members())?.is_some(),
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn push_instance(&mut self, value: &Bound<'py, PyAny>, object: &ObjectType) -> PyResult<()> {
        let py = value.py();
        for (name, ty) in &object.fields {
            match &**name {
                IDENTITY => {
                    self.encoder.frame.push(self.links.identity_of(value, self.encoder.access != Access::Borrow))
                }
                RECORD => {
                    let fields = object.instance_class().and_then(|class| self.objects.record(class.id));
                    let fields = fields.ok_or_else(|| runtime_fault(py, "a record has no layout"))?;
                    self.push_linked(value, Form::Record(fields.clone()))?;
                }
                _ if name.starts_with('.') => {}
                _ => {
                    let attribute = own_attribute(value, &PyString::intern(py, name))?.ok_or_else(|| {
                        let message = format!("a `{}` lacks the attribute `{name}`", object.class.name());
                        refusal(py, &message, "give all instances of a class the same attributes")
                    })?;
                    self.push(&attribute, ty)?;
                }
            }
        }
        Ok(())
    }

    fn push_kept_instance(&mut self, value: &Bound<'py, PyAny>, class: &KeptClass) -> PyResult<()> {
        match self.reaches_kept.then(|| kept_part(value, None)).transpose()?.flatten() {
            Some(kept) => self.push_handle(kept.get().handle()),
            None => self.push_linked(value, Form::Record(class.fields(&value.get_type())?.clone()))?,
        }
        Ok(())
    }

    fn push_handle(&mut self, handle: u64) {
        let copy = self.encoder.frame.add_copy(Target::Kept(handle));
        self.encoder.frame.push_copy(copy);
    }

    fn push_linked(&mut self, value: &Bound<'py, PyAny>, form: Form) -> PyResult<()> {
        let link = match self.links.find(value) {
            Some(link) => self.links[link].require_form(value.py(), &form).map(|()| link)?,
            None => {
                // The hash of a key that holds a frozenset is made from the copy.
                let is_urgent = matches!(form, Form::Container(Container::FrozenSet, _));
                let target = if let Form::Record(_) = form { Target::Record } else { Target::Buffer };
                let link = self.links.add_given(value, form, self.encoder.frame.add_copy(target), self.encoder.access);
                if is_urgent {
                    self.fill(value.py(), link)?
                } else {
                    self.unfilled.push(link)
                }
                link
            }
        };
        match self.links[link].copy {
            Some(copy) => self.encoder.frame.push_copy(copy),
            None => self.push_handle(self.links[link].handle),
        }
        Ok(())
    }

    fn fill(&mut self, py: Python<'py>, link: usize) -> PyResult<()> {
        let (value, form) = (self.links[link].object.bind(py).clone(), self.links[link].form.clone());
        let contents = form.contents(&value)?;
        let copy = self.links[link].copy.expect("it was given a copy");
        match &form {
            Form::Record(fields) => self.fill_record(copy, fields, &contents)?,
            Form::Container(container, ty) => {
                let gaps = self.links[link].gaps_among(&contents);
                container.fill(self, copy, &value, &contents, ty, &gaps)?;
            }
        }
        self.links[link].contents = contents.into_iter().map(|part| part.map(Bound::unbind)).collect();
        Ok(())
    }

    fn fill_record(&mut self, copy: usize, fields: &Fields, contents: &[Option<Bound<'py, PyAny>>]) -> PyResult<()> {
        let mark = self.encoder.frame.mark();
        for (field, value) in fields.iter().zip(contents) {
            match value.as_ref().filter(|_| field.is_passed) {
                None => self.pad(1 + field.ty.word_count()),
                Some(value) => {
                    self.encoder.frame.push(1);
                    self.push(value, &field.ty)?;
                }
            }
        }
        self.pad(usize::from(fields.is_empty()));
        self.encoder.frame.fill_copy(copy, mark);
        Ok(())
    }
}

fn class_of(ty: &Type) -> Option<&Class> {
    if let Type::Object(object) = ty { Some(&object.class) } else { None }
}

/// A defaultdict's factory is part of its type.
fn has_factory_of(value: &Bound<PyAny>, ty: &ObjectType) -> PyResult<bool> {
    let Some((_, Type::Constant(factory))) = ty.field("default_factory") else { return Ok(true) };
    Ok(constant_of(&value.getattr("default_factory")?)? == *factory)
}

fn is_constant(value: &Bound<PyAny>, category: &Category, constant: &Constant) -> PyResult<bool> {
    let may_be = match constant {
        Constant::None => return Ok(value.is_none()),
        Constant::Str(_) | Constant::Bytes(_) => Text::of(value).is_some(),
        Constant::Namespace(id, _) | Constant::Function(id) => return Ok(*id == super::id_of(value)),
        _ => matches!(category, Category::Constant),
    };
    Ok(may_be && constant_of(value)? == *constant)
}

/// Whether the words of a value of the second type are those of one of the first.
fn holds(ty: &Type, given: &Type) -> bool {
    match (ty, given) {
        (Type::Array(ty), Type::Array(given)) => {
            let has_layout = matches!((ty.layout, given.layout), (Layout::Any, _) | (Layout::Rows, Layout::C));
            (&ty.dtype, ty.rank) == (&given.dtype, given.rank)
                && (has_layout || ty.layout == given.layout)
                && (given.writable || !ty.writable)
        }
        (Type::Object(ty), Type::Object(given)) if ty.class == given.class && ty.fields.len() == given.fields.len() => {
            ty.fields.iter().zip(&given.fields).all(|((_, ty), (_, given))| holds(ty, given))
        }
        _ => ty == given,
    }
}

/// Whether two types differ at most in taking a number for Python's or NumPy's.
fn have_same_words(a: &Type, b: &Type) -> bool {
    match (a, b) {
        _ if a == b => true,
        (Type::Scalar(a), Type::Scalar(b)) => a.number == b.number,
        (Type::Constant(Constant::Type(a)), Type::Constant(Constant::Type(b))) => have_same_words(a, b),
        (Type::Tuple(a), Type::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| have_same_words(a, b))
        }
        (Type::Object(x), Type::Object(y)) if a.is_container() && x.class == y.class => {
            x.fields.iter().zip(&y.fields).all(|((_, a), (_, b))| have_same_words(a, b))
        }
        _ => false,
    }
}

fn misfit(value: &Bound<PyAny>, ty: &Type) -> PyErr {
    let given = Encoder::default().push(value);
    let is_read_only = matches!((&given, ty), (Ok(Type::Array(given)), Type::Array(ty)) if given == ty);
    let given = given.map_or_else(|_| value.get_type().to_string(), |ty| ty.to_string());
    if *ty == Type::Never {
        let message = format!("a container that was empty as the call began has been given {given}");
        return refusal(value.py(), &message, "give it an item first, or use a typed container");
    }
    let hint = if is_read_only {
        "pass `kb.writable(...)` of what holds it"
    } else {
        "convert the item to that type, or begin with the type that it is to have"
    };
    refusal(value.py(), &format!("a place for {ty} cannot hold {given}"), hint)
}
