//! Finds the types of the containers and instances that a call is given, however they refer to each other.
//!
//! The items of a plain container have a variable as their type, and containers that may be one object share theirs.
//! So has an attribute that leads back to its own class, whose values wait in a list, since such a chain has no bound.

use std::sync::Arc;

use kernbox_compiler::types::{ArrayType, Class, Constant, HostClassKind, Layout, Name, ObjectId, ObjectType, Type};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::encode::{MAX_DEPTH, too_deep};
use super::instances::{InstanceClass, Passing, require_only_items};
use super::library_objects::Container;
use super::{Access, Category, Encoder, Text, category_of, constant_of};
use crate::errors::{is_interruption, refusal};
use crate::sharing::kept_part;

const MAX_MEMBERS: usize = 32;

struct Variable {
    /// The variable that this one was merged into, or itself.
    parent: u32,
    ty: Type,
    /// What the compiler has been told to call it.
    number: Option<u32>,
    is_attribute: bool,
}

#[derive(Default)]
pub struct Inference<'py> {
    pub passing: Passing,
    /// The objects whose ids the types mention.
    pub(super) mentioned: Vec<Bound<'py, PyAny>>,
    /// By address, so that an object that occurs often is walked once.
    known: FxHashMap<usize, (Bound<'py, PyAny>, Type)>,
    variables: Vec<Variable>,
    last_number: u32,
    /// Whether two variables have turned out to be one after both were given numbers.
    has_stale_numbers: bool,
    /// The attributes that are being walked, outermost first.
    path: Vec<(ObjectId, Name)>,
    linked: FxHashMap<(ObjectId, Name), u32>,
    waiting: Vec<(u32, Bound<'py, PyAny>)>,
    is_sandboxed: bool,
    /// Why an attribute that the kernel reads has been withheld.
    pub refusals: FxHashMap<Name, PyErr>,
    /// Whether an instance of a plain class has been taken apart.
    pub met_plain_instance: bool,
    /// Whether a typed container or an instance of a `jitclass` is among the values.
    pub met_kept: bool,
}

fn variable(number: u32) -> Type {
    Type::Constant(Constant::TypeVariable(number))
}

fn with_fields(object: &ObjectType, types: impl Iterator<Item = Type>) -> Type {
    let fields = object.fields.iter().map(|(name, _)| name.clone()).zip(types).collect();
    Type::Object(Arc::new(ObjectType { class: object.class.clone(), fields }))
}

impl<'py> Inference<'py> {
    pub(super) fn given_type(
        &mut self,
        value: &Bound<'py, PyAny>,
        category: Category,
        access: Access,
        depth: usize,
    ) -> PyResult<Type> {
        self.is_sandboxed = access != Access::Borrow;
        let ty = self.type_in(value, category, depth)?;
        if self.variables.is_empty() && access != Access::ReadOnlyCopy {
            return Ok(ty);
        }
        while let Some((variable, value)) = self.waiting.pop() {
            let ty = self.type_of(&value, 0)?;
            self.widen(value.py(), variable, &ty)?;
        }
        self.spelled(&ty, access == Access::ReadOnlyCopy, &mut FxHashSet::default(), 0)
            .ok_or_else(|| too_deep(value.py()))
    }

    /// Forgets the values that it has seen. Its numbers for variables go on from this one.
    pub fn restart(&mut self, last_number: u32) {
        let (passing, met_kept) = (std::mem::take(&mut self.passing), self.met_kept);
        *self = Self { passing, met_kept, last_number, ..Self::default() };
    }

    /// Whether the types that it has given must be asked for again. If so, it is ready for that.
    pub fn take_stale_numbers(&mut self) -> bool {
        if self.has_stale_numbers {
            self.variables.iter_mut().for_each(|variable| variable.number = None);
            self.last_number = 0;
        }
        std::mem::take(&mut self.has_stale_numbers)
    }

    fn type_of(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Type> {
        match category_of(value)? {
            Category::Number(scalar) => Ok(Type::Scalar(scalar)),
            category => self.type_in(value, category, depth),
        }
    }

    fn type_in(&mut self, value: &Bound<'py, PyAny>, category: Category, depth: usize) -> PyResult<Type> {
        if depth >= MAX_DEPTH {
            return Err(too_deep(value.py()));
        } else if let Some((_, ty)) = self.known.get(&value.as_ptr().addr()) {
            return Ok(ty.clone());
        }
        self.met_kept |= matches!(category, Category::Kept(_) | Category::Typed(_));
        Ok(match category {
            Category::Tuple => {
                let items = value.cast::<PyTuple>()?.iter().map(|item| self.type_of(&item, depth + 1));
                Type::Tuple(items.collect::<PyResult<_>>()?)
            }
            Category::Fields(class, names) => {
                require_only_items(value, &class)?;
                self.mention(value.get_type().into_any());
                let field = |(name, attribute): &(Name, Py<PyString>)| {
                    Ok((name.clone(), self.type_of(&value.getattr(attribute)?, depth + 1)?))
                };
                let fields = names.iter().map(field).collect::<PyResult<_>>()?;
                Type::Object(Arc::new(ObjectType { class: Class::Host(class), fields }))
            }
            Category::Instance(class) if self.takes_apart(&class) => self.instance_type(value, &class, depth)?,
            Category::Instance(_) => {
                self.mention(value.clone());
                Type::Constant(constant_of(value)?)
            }
            Category::Kept(class) => class.ty.clone(),
            Category::Typed(_) if let Some(kept) = kept_part(value, None)? => kept.get().ty().clone(),
            Category::Typed(container) | Category::Container(container) => {
                self.container_type(value, container, depth)?
            }
            Category::Other if let Some(text) = Text::of(value) => text.ty().clone(),
            _ => {
                let mut encoder = Encoder::default();
                encoder.inference.passing = self.passing.clone();
                let ty = encoder.push(value)?;
                encoder.mentioned.into_iter().for_each(|object| self.mention(object));
                ty
            }
        })
    }

    fn mention(&mut self, object: Bound<'py, PyAny>) {
        if !self.mentioned.iter().rev().take(8).any(|known| known.is(&object)) {
            self.mentioned.push(object);
        }
    }

    /// Untrusted code gets at the attributes of a plain instance only if the class is its own.
    fn takes_apart(&mut self, class: &InstanceClass) -> bool {
        if class.host.kind != HostClassKind::Plain {
            return true;
        }
        let is_allowed = !self.is_sandboxed || class.is_of_sandbox;
        self.met_plain_instance |= is_allowed;
        is_allowed && !self.passing.compiles_in
    }

    fn container_type(&mut self, value: &Bound<'py, PyAny>, container: Container, depth: usize) -> PyResult<Type> {
        let variables: Vec<_> = (0..container.width()).map(|_| self.new_variable(false)).collect();
        let mut items: Vec<_> = variables.iter().map(|&number| Constant::TypeVariable(number)).collect();
        if container == Container::DefaultDict {
            let factory = value.getattr("default_factory")?;
            items.push(constant_of(&factory)?);
            self.mention(factory);
        }
        let ty = Type::container_of(container.class(), &items);
        self.known.insert(value.as_ptr().addr(), (value.clone(), ty.clone()));
        let contents = container.contents(value)?;
        for (first, &variable) in variables.iter().enumerate() {
            let mut last = Type::Never;
            for item in contents.iter().skip(first).step_by(variables.len()) {
                let ty = self.type_of(item, depth + 1)?;
                if ty != last {
                    self.widen(value.py(), variable, &ty)?;
                    last = ty;
                }
            }
        }
        Ok(ty)
    }

    fn instance_type(&mut self, value: &Bound<'py, PyAny>, class: &InstanceClass, depth: usize) -> PyResult<Type> {
        self.mention(value.get_type().into_any());
        let mut typed = Vec::new();
        for (name, attribute) in class.attributes(value)? {
            let is_passed = self.passing.wants(&name) || class.always_passes(&name, &attribute)?;
            let ty = match is_passed.then(|| self.attribute_type((class.host.id, name.clone()), attribute, depth)) {
                Some(Err(error)) if is_interruption(value.py(), &error) => return Err(error),
                Some(Err(error)) => self.refusals.insert(name.clone(), error).and(None),
                Some(Ok(ty)) => Some(ty),
                None => None,
            };
            typed.push((name, ty));
        }
        let ty = Type::instance(class.host.clone(), typed);
        self.known.insert(value.as_ptr().addr(), (value.clone(), ty.clone()));
        Ok(ty)
    }

    fn attribute_type(&mut self, key: (ObjectId, Name), value: Bound<'py, PyAny>, depth: usize) -> PyResult<Type> {
        if self.path.contains(&key) && !self.linked.contains_key(&key) {
            let number = self.new_variable(true);
            self.linked.insert(key.clone(), number);
        }
        if let Some(&number) = self.linked.get(&key) {
            self.waiting.push((number, value));
            return Ok(variable(number));
        }
        self.path.push(key.clone());
        let ty = self.type_of(&value, depth + 1);
        self.path.pop();
        match self.linked.get(&key) {
            Some(&number) => self.widen(value.py(), number, &ty?).map(|()| variable(number)),
            None => ty,
        }
    }

    fn new_variable(&mut self, is_attribute: bool) -> u32 {
        let parent = self.variables.len() as u32;
        self.variables.push(Variable { parent, ty: Type::Never, number: None, is_attribute });
        parent
    }

    fn root(&self, mut variable: u32) -> usize {
        while self.variables[variable as usize].parent != variable {
            variable = self.variables[variable as usize].parent;
        }
        variable as usize
    }

    fn widen(&mut self, py: Python, variable: u32, ty: &Type) -> PyResult<()> {
        // Joining may lead back here, and widen or merge this very variable.
        let root = self.root(variable);
        let known = std::mem::take(&mut self.variables[root].ty);
        let joined = self.join(py, &known, ty)?;
        let root = self.root(variable);
        if self.variables[root].ty != Type::Never {
            return self.widen(py, variable, &joined);
        }
        self.variables[root].ty = joined;
        Ok(())
    }

    fn merge(&mut self, py: Python, first: u32, second: u32) -> PyResult<Type> {
        let (first, second) = (self.root(first), self.root(second));
        let (kept, merged) = (first.min(second), first.max(second));
        if kept != merged {
            self.variables[merged].parent = kept as u32;
            self.has_stale_numbers |= self.variables[merged].number.is_some();
            let ty = std::mem::take(&mut self.variables[merged].ty);
            self.widen(py, kept as u32, &ty)?;
        }
        Ok(variable(kept as u32))
    }

    /// The narrowest type that holds the values of both, each as what it is.
    fn join(&mut self, py: Python, a: &Type, b: &Type) -> PyResult<Type> {
        match (a, b) {
            _ if a == b => return Ok(a.clone()),
            (&Type::Constant(Constant::TypeVariable(x)), &Type::Constant(Constant::TypeVariable(y))) => {
                return self.merge(py, x, y);
            }
            (&Type::Constant(Constant::TypeVariable(linked)), ty)
            | (ty, &Type::Constant(Constant::TypeVariable(linked))) => {
                return self.widen(py, linked, ty).map(|()| variable(linked));
            }
            _ => {}
        }
        let mut members = a.members().to_vec();
        for new in b.members() {
            match members.iter().position(|member| are_alike(member, new)) {
                Some(place) => members[place] = self.join_alike(py, &members[place], new)?,
                None => members.push(new.clone()),
            }
        }
        if members.len() > MAX_MEMBERS {
            let message = format!("a container holds values of more than {MAX_MEMBERS} types");
            return Err(refusal(py, &message, "pass only the parts that the kernel needs"));
        }
        Ok(Type::union(members))
    }

    fn join_alike(&mut self, py: Python, a: &Type, b: &Type) -> PyResult<Type> {
        Ok(match (a, b) {
            _ if a == b => a.clone(),
            (Type::Array(a), Type::Array(b)) => {
                let layout = if a.layout == b.layout { a.layout } else { Layout::Any };
                Type::Array(ArrayType { layout, writable: a.writable && b.writable, ..a.clone() })
            }
            (Type::Tuple(a), Type::Tuple(b)) => {
                Type::Tuple(a.iter().zip(b.iter()).map(|(a, b)| self.join(py, a, b)).collect::<PyResult<_>>()?)
            }
            // An attribute that is withheld of one is withheld of both.
            (Type::Object(a), Type::Object(b)) if let Some(class) = a.instance_class() => {
                let mut typed = Vec::new();
                for name in a.attribute_names() {
                    let both = a.field(&name).zip(b.field(&name));
                    typed.push((name.into(), both.map(|((_, a), (_, b))| self.join(py, a, b)).transpose()?));
                }
                Type::instance(class.clone(), typed)
            }
            (Type::Object(a), Type::Object(b)) => {
                let types = a.fields.iter().zip(&b.fields).map(|((_, a), (_, b))| self.join(py, a, b));
                with_fields(a, types.collect::<PyResult<Vec<_>>>()?.into_iter())
            }
            _ => a.clone(),
        })
    }

    /// The type as the compiler takes it, unless it is too deep. What an attribute's variable holds is told only once.
    fn spelled(&mut self, ty: &Type, is_read_only: bool, told: &mut FxHashSet<usize>, depth: usize) -> Option<Type> {
        let mut inner = |this: &mut Self, ty: &Type| this.spelled(ty, is_read_only, told, depth + 1);
        Some(match ty {
            _ if depth > 3 * MAX_DEPTH => return None,
            &Type::Constant(Constant::TypeVariable(variable)) => {
                let root = self.root(variable);
                let Variable { ty: held, number, is_attribute, .. } = &mut self.variables[root];
                let number = *number.get_or_insert_with(|| {
                    self.last_number += 1;
                    self.last_number
                });
                let held = if *is_attribute && !told.insert(root) { Type::Never } else { held.clone() };
                Type::Constant(Constant::Open(number, self.spelled(&held, is_read_only, told, depth + 1)?.into()))
            }
            Type::Constant(Constant::Type(declared)) => Type::Constant(Constant::Type(inner(self, declared)?.into())),
            Type::Array(array) => Type::Array(ArrayType { writable: array.writable && !is_read_only, ..array.clone() }),
            Type::Tuple(items) => Type::Tuple(items.iter().map(|item| inner(self, item)).collect::<Option<_>>()?),
            Type::Union(union) => {
                Type::union(union.members().iter().map(|it| inner(self, it)).collect::<Option<Vec<_>>>()?)
            }
            Type::Object(object) => {
                let types = object.fields.iter().map(|(_, field)| inner(self, field));
                with_fields(object, types.collect::<Option<Vec<_>>>()?.into_iter())
            }
            _ => ty.clone(),
        })
    }
}

/// Whether one member of a union can stand for both.
fn are_alike(a: &Type, b: &Type) -> bool {
    let is_plain = |object: &ObjectType| {
        object.fields.iter().any(|(_, it)| matches!(it, Type::Constant(Constant::TypeVariable(_))))
    };
    match (a, b) {
        (Type::Array(a), Type::Array(b)) => a.dtype == b.dtype && a.rank == b.rank,
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(x), Type::Object(y)) if x.class == y.class && a != b => match x.class {
            Class::Host(_) => x.attribute_names() == y.attribute_names(),
            Class::Library(_) => is_plain(x) && is_plain(y) && x.field("default_factory") == y.field("default_factory"),
        },
        _ => a == b,
    }
}
