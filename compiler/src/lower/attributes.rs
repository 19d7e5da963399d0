//! Attributes and special methods.

use std::sync::Arc;

use super::arrays::Array;
use super::flow::Exception;
use super::instances::SUPER;
use super::intrinsics::PRIMITIVES;
use super::value::{Value, primitive_of};
use super::{Flow, Lowering};
use crate::library::{self, ItemKind};
use crate::types::{Class, Constant, DType, HostClass, HostClassKind, Scalar, Type};

impl Lowering<'_> {
    pub(super) fn attribute(&mut self, owner: &Value, name: &str) -> Flow<Value> {
        if owner.is_union() {
            let message = format!("'NoneType' object has no attribute '{name}'");
            return self.each_member(owner, &mut |this, member| match member.is_none() && !name.starts_with("__") {
                true => Err(this.raise(Exception::builtin("AttributeError", &message, &[]))),
                false => this.attribute(&member, name),
            });
        }
        if let Some(module) = owner.as_library_name().filter(|name| super::names::is_module(name)) {
            return self.module_member(module, name);
        }
        // The library has one set of attributes for all numbers, of which Python's own lack many.
        if let Some(scalar) = owner.as_scalar().filter(|it| it.python && !self.in_library() && !self.is_numba_dialect())
            && self.library_member(owner, name).is_some()
            && self.class_has(&Constant::Library(format!("builtins.{scalar}").into()), name) == Some(false)
        {
            let message = format!("'{scalar}' object has no attribute '{name}'");
            return Err(self.raise(Exception::builtin("AttributeError", &message, &[])));
        }
        if !self.is_private(owner, name)
            && let Some(value) = self.find_attribute(owner, name)?
        {
            return Ok(value);
        }
        if let Some(value) = self.call_special(owner, "__getattr__", vec![Value::text(name)])? {
            return Ok(value);
        }
        let fields =
            owner.as_object().into_iter().flat_map(|object| &object.fields).map(|(field, _)| field.to_string());
        let fields = fields.filter(|field| !field.starts_with('.') && !self.is_private(owner, field));
        let built_in =
            ["shape", "ndim", "dtype", "strides"].into_iter().filter(|_| owner.is_array()).map(str::to_owned);
        let nearest = self.method_prefix(owner).and_then(|prefix| library::nearest(&prefix, name));
        let hint = match library::closest(name, fields.chain(built_in).chain(nearest)) {
            Some(nearest) => format!("the nearest supported attribute is `{nearest}`"),
            None => "compute it outside the kernel and pass the result in".into(),
        };
        Err(self.error(
            "attribute",
            format!("{} has no attribute `{name}` in a kernel", self.describe(&owner.ty)),
            hint,
        ))
    }

    /// Whether a name is one of the library's own, which trusts its arguments and is hidden from the user's code.
    pub(super) fn is_private(&self, owner: &Value, name: &str) -> bool {
        let is_hosts = matches!(owner.as_constant(), Some(Constant::Namespace(..) | Constant::Class(_)))
            || owner.host_class().is_some()
            || owner.is_instance_of(SUPER);
        let is_internal = ["__item__", "__cast__", "__new__"].contains(&name) || !name.ends_with("__");
        name.starts_with(['_', '.']) && is_internal && !is_hosts && !self.in_library()
    }

    /// The prefix under which the library registers this value's methods.
    fn method_prefix(&self, owner: &Value) -> Option<Arc<str>> {
        Some(match &owner.ty {
            Type::Scalar(_) | Type::Constant(Constant::BigInt(_)) => "number".into(),
            Type::Array(_) => "ndarray".into(),
            Type::Constant(Constant::DType(_)) => "dtype".into(),
            Type::Constant(Constant::Str(_)) => "builtins.str".into(),
            Type::Constant(Constant::Bytes(_)) => "builtins.bytes".into(),
            Type::Constant(constant) if self.is_ufunc(constant) => "ufunc".into(),
            Type::Object(object) if let Class::Library(class) = &object.class => class.clone(),
            _ if owner.items().is_some() => "tuple".into(),
            _ => return None,
        })
    }

    fn library_member(&self, owner: &Value, name: &str) -> Option<&'static library::Item> {
        let (index, prefix) = (library::index(), self.method_prefix(owner)?);
        match index.named(&prefix).filter(|class| class.kind == ItemKind::Class) {
            Some(class) => index.named(&index.member(class, name)?),
            None => index.named(&format!("{prefix}.{name}")),
        }
    }

    /// Whether a kernel can use the attribute.
    pub(super) fn has_attribute(&mut self, owner: &Value, name: &str) -> Flow<bool> {
        Ok(self.library_member(owner, name).is_some()
            || self.trial(|this| this.find_attribute(owner, name)).1?.is_some())
    }

    pub(super) fn find_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        if owner.is_instance_of(SUPER) {
            return self.inherited_attribute(owner, name);
        } else if owner.as_library_name() == Some("builtins.object")
            && let Some(method) = Self::method_of_object(name)
        {
            return Ok(Some(method));
        }
        self.require_followed(owner, name)?;
        if let Some(value) = self.extension_attribute(owner, name)? {
            return Ok(Some(value));
        }
        if let Some(value) = self.built_in_attribute(owner, name)? {
            return Ok(Some(value));
        }
        // Only its description tells whether a function is a ufunc.
        if let Some(Constant::Function(_)) = owner.as_constant() {
            self.callee(owner)?;
        }
        let answer = match &owner.ty {
            Type::Constant(Constant::Namespace(id, _)) => self.resolver.attribute(*id, name),
            Type::Constant(Constant::Class(class)) => self.resolver.attribute(class.id, name),
            // The library's reductions ask a user's ufunc for this option.
            Type::Constant(Constant::Function(id)) if name == "_identity" => self.resolver.attribute(*id, name),
            _ => owner.host_class().map_or(Ok(None), |class| self.resolver.member(class.id, name)),
        };
        if let Some(binding) = answer.map_err(|refusal| self.refused(refusal))? {
            let is_method = matches!(binding, crate::Binding::Method(_) | crate::Binding::Property(_));
            let value = self.bind(binding, Some(owner))?;
            let holder = owner.as_constant().cloned().or_else(|| owner.host_class().cloned().map(Constant::Class));
            holder.iter().filter(|_| !is_method).for_each(|holder| self.note_awaited_global(holder, name, &value));
            // Another thread may give the instance one of its own.
            if let Some(class) = owner.ty.instance_class().filter(|class| !is_method && class.has_plain_instances()) {
                self.note_awaited_attribute(owner, class, name, &value);
            }
            return Ok(Some(value));
        }
        if let Some(class) = owner.host_class().filter(|class| class.special_methods.iter().any(|it| **it == *name)) {
            let message = format!("`{}` has its own `{name}`, which this kernel cannot call", class.name);
            return Err(self.error("unsupported", message, "work with its fields, or pass those"));
        }
        let Some(item) = self.library_member(owner, name) else { return Ok(None) };
        if item.kind == ItemKind::Constant {
            // One statement may assign several names, and the item has only the first.
            let class = item.name.rsplit_once('.').map_or("", |(class, _)| class);
            return self.library_value(&format!("{class}.{name}"));
        }
        let function = Constant::Library(item.name.clone()).into();
        if item.has_decorator("staticmethod") {
            return Ok(Some(function));
        }
        let owner = if owner.is_literal_text() { self.call_hook("text", vec![owner.clone()])? } else { owner.clone() };
        Ok(Some(if item.has_decorator("property") {
            self.call(&function, vec![owner].into())?
        } else {
            Value::partial(function, vec![owner].into())
        }))
    }

    /// Refuses an attribute that the user's class has changed in a way that kernels cannot follow.
    pub(super) fn require_followed(&self, owner: &Value, name: &str) -> Flow<()> {
        let class = match owner.as_constant() {
            Some(Constant::Class(class)) => Some(class),
            _ => owner.host_class(),
        };
        let Some(class) = class.filter(|class| class.refused.iter().any(|refused| **refused == *name)) else {
            return Ok(());
        };
        let (subject, hint) = match name {
            "__new__" => ("constructor", "make the instance outside the kernel, and pass it in"),
            HostClassKind::METACLASS if !owner.is_class() => return Ok(()),
            HostClassKind::METACLASS => (name, "find that out before the call, and pass the answer"),
            _ => (&*format!("`{name}`"), "work with its fields or its value, or do this outside the kernel"),
        };
        Err(self.error("unsupported", format!("a kernel cannot follow the {subject} of `{}`", class.name), hint))
    }

    /// Calls a special method such as `__len__`; `None` if the value has none, or it declines.
    pub(super) fn call_special(&mut self, owner: &Value, name: &str, arguments: Vec<Value>) -> Flow<Option<Value>> {
        if let Some(Constant::Class(class)) = owner.as_constant()
            && let HostClassKind::Enum { .. } = class.kind
            && ["__contains__", "__getitem__", "__iter__", "__len__"].contains(&name)
        {
            self.require_followed(owner, HostClassKind::METACLASS)?;
            let members = self.enum_as_collection(class)?;
            return self.call_special(&members, name, arguments);
        }
        if matches!(owner.as_constant(), Some(Constant::Class(_) | Constant::Library(_))) {
            return Ok(None);
        }
        let Some(method) = self.find_attribute(owner, name)? else { return Ok(None) };
        let result = self.call(&method, arguments.into())?;
        Ok(Some(result).filter(|result| result.as_library_name() != Some("builtins.NotImplemented")))
    }

    fn named_enum_members(&mut self, class: &Arc<HostClass>) -> Flow<Value> {
        let HostClassKind::Enum { members: names, .. } = &class.kind else { return Ok(Value::tuple([])) };
        let named = names.iter().zip(self.enum_members(class)?.parts());
        Ok(Value::tuple(named.map(|(name, member)| Value::tuple([Value::text(name), member]))))
    }

    /// What answers for an enum's class when it is indexed or iterated.
    fn enum_as_collection(&mut self, class: &Arc<HostClass>) -> Flow<Value> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut members = self.enum_members(class)?.parts();
        members.retain(|member| seen.insert((member.ty.clone(), member.words.clone())));
        let is_flag = self.bool(class.refused.iter().any(|name| **name == *"__invert__"));
        let arguments = vec![self.named_enum_members(class)?, Value::tuple(members), is_flag];
        self.call_hook("enum_class", arguments)
    }

    /// A dotted name's attribute, for the library to get on the user's behalf.
    pub(super) fn public_attribute(&mut self, owner: &Value, path: &str) -> Flow<Value> {
        path.split('.').try_fold(owner.clone(), |owner, name| {
            if name.starts_with('_') && owner.host_class().is_none() {
                let message = format!("a kernel cannot get `{name}` of {} by its name", self.describe(&owner.ty));
                return Err(self.error("attribute", message, "use a lambda"));
            }
            self.attribute(&owner, name)
        })
    }

    pub(super) fn set_attribute(&mut self, owner: &Value, name: &str, value: Value) -> Flow<()> {
        if owner.is_union() {
            let set = &mut |this: &mut Self, it| this.set_attribute(&it, name, value.clone()).map(|()| Value::none());
            let message = format!("'NoneType' object has no attribute '{name}'");
            let owner = self.without_none(owner, "AttributeError", &message)?;
            return self.each_member(&owner, set).map(drop);
        }
        let owner = owner.clone();
        if self.assign_attribute(&owner, name, &value)? {
            return Ok(());
        }
        if self.library_member(&owner, "__setattr__").is_some()
            && self.call_special(&owner, "__setattr__", vec![Value::text(name), value])?.is_some()
        {
            return Ok(());
        }
        let message = format!("a kernel cannot assign to the attribute `{name}` of {}", self.describe(&owner.ty));
        Err(self.error("unsupported", message, "make a new value, or keep what changes in an array"))
    }

    fn built_in_attribute(&mut self, owner: &Value, name: &str) -> Flow<Option<Value>> {
        let dtype = |dtype: DType| Value::from(Constant::DType(dtype));
        Ok(Some(match (&owner.ty, name) {
            (&Type::Scalar(scalar), "real" | "imag") => {
                let part = if scalar == Scalar::BOOL {
                    Scalar::INT
                } else {
                    Scalar { number: scalar.number.real(), ..scalar }
                };
                let word = owner.words.get(usize::from(name == "imag")).copied();
                let word = word.unwrap_or_else(|| self.values.zero(primitive_of(part.number)));
                Value::scalar(part, &[self.values.convert(word, primitive_of(part.number))])
            }
            (_, "__class__") if owner.as_constant().is_none() => self.type_of_value(owner)?,
            (Type::Scalar(scalar), "dtype") if !scalar.python => dtype(DType::Number(scalar.number)),
            (Type::Array(array), "dtype") => dtype(array.dtype.clone()),
            (Type::Array(array), "ndim") => self.int(array.rank as i64),
            (Type::Array(_), "shape" | "strides") => {
                let Some(array) = Array::of(owner) else { return Ok(None) };
                Value::ints(if name == "shape" { &array.shape } else { &array.strides })
            }
            (Type::Constant(Constant::DType(dtype)), _) => return Ok(self.dtype_attribute(dtype, name)),
            (Type::Constant(Constant::Library(class)), _) => {
                let index = library::index();
                let member = index
                    .named(class)
                    .filter(|item| item.kind == ItemKind::Class)
                    .and_then(|item| index.member(item, name));
                return match member {
                    Some(member) => self.library_value(&member),
                    None if name == "__name__" => Ok(class.rsplit('.').next().map(Value::text)),
                    None => Ok(None),
                };
            }
            (Type::Object(_), "args") if owner.is_instance_of(crate::abi::RAISED_IN_PYTHON) => {
                let message = "a kernel does not know the arguments of an exception from a callback";
                return Err(self.error("unsupported", message, "use `str(error)`, or pass it to another callback"));
            }
            (Type::Object(_), "args") if let Some(exception) = Exception::from_value(owner) => match exception.template
            {
                Some(template) => Value::tuple([
                    self.call_hook("format", vec![Value::text(&template), Value::tuple(exception.details)])?
                ]),
                None => Value::tuple(exception.details),
            },
            (Type::Object(object), "name")
                if let Class::Host(class) = &object.class
                    && let HostClassKind::Enum { .. } = &class.kind =>
            {
                let members = self.named_enum_members(class)?;
                self.call_hook("enum_name", vec![owner.clone(), members])?
            }
            (Type::Object(_), "_replace") if owner.items().is_some() => {
                Value::partial(Value::library(&format!("{PRIMITIVES}replace_fields")), vec![owner.clone()].into())
            }
            (Type::Object(object), "_asdict") if owner.items().is_some() => {
                let pairs = object
                    .fields
                    .iter()
                    .zip(owner.parts())
                    .map(|((name, _), item)| Value::tuple([Value::text(name), item]));
                Value::partial(Value::library("builtins.dict"), vec![Value::tuple(pairs)].into())
            }
            (Type::Object(object), _) if object.instance_class().is_none() => return Ok(owner.field(name)),
            _ => return Ok(None),
        }))
    }
}
