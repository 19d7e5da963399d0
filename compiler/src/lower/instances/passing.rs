//! The containers and instances that come from the embedder. It says what they hold, and the kernel decides how they
//! are laid out, since it may store more in them.

use std::sync::Arc;

use super::construction::instance;
use crate::ir;
use crate::lower::join::Shape;
use crate::lower::scopes::Way;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, HostClass, IDENTITY, Name, ObjectId, ObjectType, RECORD, Type, as_withheld, withheld};
use crate::{Compiled, Dialect, Entry, MemoryModel, Sharing};

impl Lowering<'_> {
    /// Adds parameters to the entry point for a container or an instance. They come after all others.
    pub(in crate::lower) fn object_parameter(&mut self, given: &Type, dialect: Dialect) -> Flow<Value> {
        let ty = self.passed_as(given, dialect)?;
        let (encoded, mut value) = self.fresh_encoded(&ty, ir::Origin::Given);
        self.instances.object_words.extend(encoded);
        self.instances.objects.push(ty);
        self.mark_held(&mut value);
        Ok(value)
    }

    pub(in crate::lower) fn object_words(&self) -> &[ir::Value] {
        &self.instances.object_words
    }

    /// The outermost containers and instances among the parameters.
    pub(in crate::lower) fn given_objects(&self) -> &[Type] {
        &self.instances.objects
    }

    fn passed_as(&mut self, given: &Type, dialect: Dialect) -> Flow<Type> {
        let each = |this: &mut Self, types: &[Type]| {
            types.iter().map(|ty| this.passed_as(ty, dialect)).collect::<Flow<Vec<_>>>()
        };
        Ok(match given {
            // Numba converts what is stored to the type of what is there.
            Type::Constant(Constant::Open(_, items)) if dialect == Dialect::Numba && **items != Type::Never => {
                Type::Constant(Constant::Type(self.passed_as(items, dialect)?.into()))
            }
            Type::Constant(Constant::Open(number, items)) => {
                let variable = self.persistent.type_variables.at(self.persistent.places.of(Way::Given(*number)));
                self.hold_given(variable, items, dialect)?;
                Type::Constant(Constant::TypeVariable(variable))
            }
            Type::Constant(Constant::Type(_)) => {
                self.note_outliving();
                given.clone()
            }
            Type::Tuple(items) => Type::Tuple(each(self, items)?.into()),
            Type::Union(union) => Type::union(each(self, union.members())?),
            Type::Object(_) if given.is_kept_instance() => {
                self.note_outliving();
                given.clone()
            }
            Type::Object(object) if let Some(class) = object.instance_class() => {
                self.instance_layout(class, object, dialect)?
            }
            Type::Object(object) => {
                let fields = object.fields.iter().map(|(name, ty)| Ok((name.clone(), self.passed_as(ty, dialect)?)));
                let fields = fields.collect::<Flow<_>>()?;
                Type::Object(Arc::new(ObjectType { class: object.class.clone(), fields }))
            }
            _ => given.clone(),
        })
    }

    fn hold_given(&mut self, variable: u32, given: &Type, dialect: Dialect) -> Flow<()> {
        let layout = self.passed_as(given, dialect)?;
        self.widen_exactly(variable, &Shape::of_type(layout)).ok_or_else(|| {
            let message = "an argument holds values of too many types, or is nested too deeply";
            self.error("type-conflict", message, "pass only the parts that the kernel needs")
        })
    }

    fn instance_layout(&mut self, class: &Arc<HostClass>, given: &ObjectType, dialect: Dialect) -> Flow<Type> {
        self.instances.passed.insert(class.id, class.clone());
        self.order_of(class).start_with(given.attribute_names().into_iter().map(Name::from).collect());
        let mut fields = Vec::new();
        for (name, ty) in &given.fields {
            let (attribute, lessons) = (as_withheld(name), &mut self.persistent.instances);
            let linked = if let Type::Constant(Constant::Open(_, held)) = ty { Some(&**held) } else { None };
            if !name.starts_with('.') && (linked.is_some() || lessons.is_all_live(class)) {
                lessons.make_live(class, name);
            }
            if let Some(attribute) = attribute {
                let is_new = lessons.classes.entry(class.id).or_default().withheld.insert(attribute.into());
                lessons.is_stale |= is_new && lessons.is_live(class, attribute);
            }
            if !lessons.is_live(class, attribute.unwrap_or(name)) {
                fields.push((name.clone(), self.passed_as(ty, dialect)?));
            } else if attribute.is_none() {
                let variable = self.field_variable(class, name);
                self.hold_given(variable, linked.unwrap_or(ty), dialect)?;
            }
        }
        fields.extend(self.persistent.instances.has_record(class).then(|| (RECORD.into(), Type::Buffer)));
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Type::Object(Arc::new(ObjectType { class: given.class.clone(), fields })))
    }

    /// A global object of which a kernel could read only attributes, unless it turns out to need more.
    pub(in crate::lower) fn global_namespace(&mut self, id: ObjectId, class: Name) -> Flow<Value> {
        if self.persistent.instances.taken_apart.contains(&class)
            && let Some(passed) = self.taken_apart(id)?
        {
            return Ok(passed);
        } else if self.resolver.can_take_apart(id) {
            self.instances.compiled_in.insert(class.clone());
        }
        Ok(Constant::Namespace(id, class).into())
    }

    /// A global instance of a dataclass. Its attributes are compiled in, unless some are live.
    pub(in crate::lower) fn global_instance(
        &mut self,
        class: &Arc<HostClass>,
        given: Vec<(Name, Value)>,
    ) -> Flow<Value> {
        self.instances.passed.insert(class.id, class.clone());
        let identity = given.iter().find(|(name, _)| **name == *IDENTITY).and_then(|(_, it)| self.known_integer(it));
        if self.persistent.instances.has_record(class) {
            let passed = identity.map(|id| self.taken_apart(ObjectId(id as u64))).transpose()?.flatten();
            return passed.ok_or_else(|| {
                let message =
                    format!("this kernel changes instances of `{}`, so it cannot use a constant one", class.name);
                self.error("unsupported", message, "make the instance in the kernel, or pass it as an argument")
            });
        }
        let mut fields = Vec::new();
        for (name, value) in given {
            if value.ty == Type::Never {
                fields.push((withheld(&name), Value::none()));
                self.persistent.instances.classes.entry(class.id).or_default().withheld.insert(name);
            } else {
                fields.push((name, value));
            }
        }
        Ok(instance(class, fields))
    }

    fn taken_apart(&mut self, id: ObjectId) -> Flow<Option<Value>> {
        let binding = self.resolver.take_apart(id).map_err(|refusal| self.refused(refusal))?;
        binding.map(|binding| self.bind(binding, None)).transpose()
    }

    /// Fills in what the embedder must know of objects, once the result is there.
    pub(in crate::lower) fn describe_objects(&mut self, compiled: &mut Compiled) {
        compiled.records = self.record_layouts();
        let orders = std::mem::take(&mut self.instances.orders).into_iter();
        compiled.attribute_orders = orders.map(|(class, order)| (class, order.names)).collect();
        compiled.objects = self.instances.objects.iter().map(|ty| self.persistent.type_variables.resolve(ty)).collect();
        let fields = compiled.records.iter().flat_map(|record| &record.fields).map(|(_, ty)| ty);
        let step = compiled.generator.iter().map(|generator| &generator.step);
        let mut leaving = fields.chain([&compiled.result]).chain(step.clone()).chain(&compiled.objects);
        let is_call = matches!(self.request.entry, Entry::Call { .. });
        let can_share = is_call && self.request.settings.memory_model == MemoryModel::Borrowed;
        let hands_out_kept = can_share && leaving.any(|ty| ty.any(&mut Type::is_kept_instance));
        let has_state = compiled.objects.iter().any(|ty| ty.any(&mut Type::has_state));
        let to_python = compiled.routines.iter().filter(|routine| routine.id.runs_users_python());
        let hands_over_state =
            to_python.flat_map(|it| &it.arguments).chain(step).any(|ty| ty.any(&mut Type::has_state));
        compiled.sharing = Sharing {
            is_shared: hands_out_kept || (can_share && (has_state || hands_over_state)),
            changes_objects: self.instances.changes_objects || hands_over_state,
            hands_out_kept,
        };
    }
}
