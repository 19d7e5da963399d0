//! The classes of a text: their bases, their bodies, and what the compiler is told of them.

mod dataclasses;
mod enums;
mod named_tuples;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::decorators::Decorator;
use super::evaluation::MAX_KEYS;
use super::reader::Reader;
use super::statements::{ClassDefinition, Statement, StatementKind, Term, TermKind};
use super::{Class, Member, Outcome, Role, Value, annotations, over_limit, refusal, shortened};
use crate::library::names;
use crate::types::{Constant, HostClass, HostClassKind, Name, ObjectId};
use crate::{Binding, Diagnostic};

/// What a text can import to make classes with.
const MAKERS: [(&str, &str); 4] = [
    ("builtins", "classmethod property staticmethod"),
    ("collections", "namedtuple"),
    ("dataclasses", "InitVar KW_ONLY dataclass field"),
    ("enum", "Enum Flag IntEnum IntFlag StrEnum auto unique"),
];
/// They would change how classes or instances are made, or how attributes are found.
const UNFOLLOWED: &str = "__class__ __del__ __delattr__ __delete__ __dict__ __get__ __getattribute__ __init_subclass__ \
    __new__ __set__ __set_name__ __setattr__";
/// A description holds those of its ancestors, which hold theirs.
const MAX_ANCESTORS: usize = 8;
const MAX_FIELDS: usize = 255;
/// About what the embedder's own class takes, and what each member or field adds.
const CLASS_BYTES: u64 = 32 << 10;
const MEMBER_BYTES: u64 = 1 << 10;

/// What the statements of a class have bound so far.
#[derive(Default)]
pub struct Body {
    members: Vec<Member>,
    /// Each annotated name, with the last word of what its annotation starts with.
    annotated: Vec<(Name, Name)>,
    /// The maker of the enum that this is.
    enum_kind: Option<&'static str>,
}

impl Body {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.members.iter().find(|member| *member.name == *name).map(|member| &member.value)
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        self.members.extract_if(.., |member| *member.name == *name).next().map(|member| member.value)
    }
}

pub fn makers_in(module: &str) -> impl Iterator<Item = &'static str> {
    MAKERS.iter().filter(move |(owner, _)| *owner == module).flat_map(|(_, names)| names.split(' '))
}

pub fn is_maker(name: &str) -> bool {
    MAKERS.iter().any(|(_, names)| names.split(' ').any(|it| it == name))
}

/// The name of a maker, or of a member of `typing`, however the text has imported it.
pub fn word_for(value: &Value) -> Option<&str> {
    match value {
        Value::Decorator(decorator) => Some(decorator.name),
        Value::Unavailable(it) if annotations::is_for_annotations(value) => {
            it.name.split('[').next()?.rsplit('.').next()
        }
        _ => None,
    }
}

fn mistake(message: impl Into<String>) -> Diagnostic {
    refusal(message, "correct the class")
}

fn is_special(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

fn library_class(name: &str) -> Constant {
    Constant::Library(format!("builtins.{name}").into())
}

/// An embedder's objects get such an attribute from the text, so it must not be one that other software acts on.
pub fn check_attribute_name(name: &str) -> Result<(), Diagnostic> {
    let is_word = !name.starts_with(|c: char| c.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_reserved =
        name.starts_with("__") || name.starts_with("_kernbox") || (name.starts_with('_') && name.ends_with('_'));
    if name.is_empty() || name.len() > 200 || !is_word || is_reserved {
        let message = format!("`{}` cannot be an attribute of a class in a sandbox", shortened(name, 100));
        return Err(refusal(message, "use a plain name, with at most one underscore at its start"));
    }
    Ok(())
}

/// The names in a list, or in a text such as "x, y".
fn listed_names(value: &Value) -> Outcome<Vec<Name>> {
    let names: Option<Vec<Name>> = match value.as_text() {
        Some(text) => Some(text.replace(',', " ").split_whitespace().map(Into::into).collect()),
        None => value.as_sequence().and_then(|items| items.iter().map(|item| Some(item.as_text()?.into())).collect()),
    };
    names.filter(|names| names.len() <= MAX_KEYS).ok_or_else(|| mistake("give the names as in 'x y' or ['x', 'y']"))
}

/// Python's order of the ancestors, given that of each base and then the bases themselves.
fn linearised(mut lists: Vec<Vec<Constant>>) -> Outcome<Vec<Constant>> {
    let mut order = Vec::new();
    while lists.iter().any(|list| !list.is_empty()) {
        let is_free = |head: &&Constant| lists.iter().all(|list| !list.iter().skip(1).any(|later| later == *head));
        let next = lists.iter().filter_map(|list| list.first()).find(is_free).cloned();
        let next = next.ok_or_else(|| mistake("these bases cannot be put in a consistent order"))?;
        lists.iter_mut().filter(|list| list.first() == Some(&next)).for_each(|list| drop(list.remove(0)));
        order.push(next);
    }
    Ok(order)
}

impl Reader<'_> {
    pub fn class_statement(&mut self, definition: &ClassDefinition) -> Outcome<Value> {
        let (decorators, bases) = (self.values(&definition.decorators)?, self.values(&definition.bases)?);
        let mut class = self.derive(definition.name.clone(), &bases)?;
        class.documentation = definition.documentation.clone();
        self.body = Some(Body { enum_kind: class.enum_kind(), ..Body::default() });
        for statement in &definition.body {
            self.execute_in_class(statement).map_err(|error| self.placed(error, statement.span))?;
        }
        let mut body = self.end_body();
        if class.maker == Some("NamedTuple") {
            named_tuples::take_fields(&mut class, &mut body)?;
        }
        for (term, decorator) in definition.decorators.iter().zip(decorators).rev() {
            let applied = match (&decorator, word_for(&decorator)) {
                (Value::Decorator(options), Some("dataclass")) => self.make_dataclass(&mut class, &mut body, options),
                (_, Some("unique")) if class.enum_kind().is_some() => {
                    class.options.insert("unique", true);
                    Ok(())
                }
                (_, Some("final")) => Ok(()),
                (Value::Unavailable(it), _) => Err(refusal(it.message(), it.hint)),
                _ => Err(refusal("this cannot decorate a class in a sandbox", "use `dataclass`, or no decorator")),
            };
            applied.map_err(|error| self.placed(error, term.span))?;
        }
        class.members.append(&mut body.members);
        self.finish_class(class)
    }

    /// A call such as `namedtuple("Point", "x y")` or `field(default=0)`.
    pub fn call_maker(&mut self, maker: &str, arguments: &[Term], keywords: Vec<(Name, Value)>) -> Outcome<Value> {
        let (arguments, options) = (self.values(arguments)?, BTreeMap::from_iter(keywords));
        let name = MAKERS.iter().flat_map(|(_, names)| names.split(' ')).find(|name| *name == maker);
        let call = Decorator { name: name.unwrap_or("NamedTuple"), arguments, options };
        match (maker, &call.arguments[..]) {
            ("auto" | "dataclass" | "field", []) => Ok(Value::Decorator(call.into())),
            ("namedtuple" | "NamedTuple", _) if self.body.is_none() => self.make_named_tuple(&call),
            _ if enums::is_kind(maker) && self.body.is_none() => self.make_enum(&call),
            _ => Err(mistake(format!("`{maker}` cannot be called like this in a sandbox"))),
        }
    }

    /// A class with these bases, and nothing of its own yet.
    fn derive(&mut self, name: Name, bases: &[Value]) -> Outcome<Class> {
        let mut class = Class::named(name);
        let (mut lineages, mut direct) = (Vec::new(), Vec::new());
        for base in bases {
            let lineage: Vec<_> = match (base, word_for(base)) {
                (_, Some("Generic")) => continue,
                (_, Some("NamedTuple")) if bases.iter().filter(|it| word_for(it) != Some("Generic")).count() == 1 => {
                    class.maker = Some("NamedTuple");
                    vec![library_class("tuple")]
                }
                (Value::Decorator(maker), _) if enums::is_kind(maker.name) => {
                    class.maker = Some(maker.name);
                    enums::data_class_of(maker.name).map(library_class).into_iter().collect()
                }
                (Value::Constant(constant @ Constant::Class(inherited)), _) => {
                    self.inherit(&mut class, inherited)?;
                    [constant].into_iter().chain(&inherited.ancestors).cloned().collect()
                }
                (Value::Constant(Constant::Library(name)), _) if names::exception_lineage(name).next().is_some() => {
                    class.description.kind = HostClassKind::Exception;
                    names::exception_lineage(name).map(|name| Constant::Library(name.into())).collect()
                }
                (Value::Constant(base), _) if *base == library_class("object") => continue,
                (Value::Constant(base), _)
                    if ["int", "float", "str"].map(library_class).contains(base)
                        && bases.iter().filter_map(word_for).any(enums::is_kind) =>
                {
                    vec![base.clone()]
                }
                _ => {
                    let hint = "derive from a class of the text, an exception, `NamedTuple` or an enum";
                    return Err(refusal(format!("a class in a sandbox cannot derive from {base}"), hint));
                }
            };
            class.bases.extend(if let Value::Constant(base) = base { Some(base.clone()) } else { None });
            direct.extend(lineage.first().cloned());
            lineages.push(lineage.into_iter().filter(|it| *it != library_class("object")).collect());
            if lineages.len() > MAX_ANCESTORS {
                break;
            }
        }
        lineages.push(direct);
        let ancestors = &mut class.description.ancestors;
        *ancestors = linearised(lineages)?;
        if bases.len().max(ancestors.iter().filter(|it| matches!(it, Constant::Class(_))).count()) > MAX_ANCESTORS {
            return Err(over_limit(format!("this class exceeds the limit of {MAX_ANCESTORS} ancestors"), "merge some"));
        }
        ancestors.push(library_class("object"));
        Ok(class)
    }

    /// Takes over the kind and the constructor of the first base that has any.
    fn inherit(&self, class: &mut Class, base: &HostClass) -> Outcome<()> {
        let inherited = self.classes.get(&base.id).ok_or_else(|| mistake("this base is not a class of the text"))?;
        if matches!(base.kind, HostClassKind::Enum { .. }) {
            return Err(refusal("an enum in a sandbox cannot be extended", "put shared methods in a plain class"));
        } else if class.description.kind == HostClassKind::Plain {
            (class.description.kind, class.description.parameters) = (base.kind.clone(), base.parameters.clone());
            class.fields = inherited.fields.clone();
        }
        Ok(())
    }

    fn execute_in_class(&mut self, statement: &Statement) -> Outcome<()> {
        match &statement.kind {
            StatementKind::Declare { name, annotation } => {
                let imported = self.look_up(annotation).ok().flatten();
                let word = match (imported.as_ref().and_then(word_for), &annotation.kind) {
                    (Some(word), _) => word.into(),
                    (None, TermKind::Name(word) | TermKind::Attribute(_, word)) => word.clone(),
                    _ => Name::default(),
                };
                let annotated = &mut self.body.get_or_insert_default().annotated;
                if annotated.len() == MAX_FIELDS {
                    return Err(over_limit(format!("this exceeds the limit of {MAX_FIELDS} fields"), "use an array"));
                }
                annotated.retain(|(known, _)| known != name);
                annotated.push((name.clone(), word));
                Ok(())
            }
            StatementKind::Define { function, decorators } => {
                let (name, role) = match decorators.first().map(|outermost| (outermost, &outermost.kind)) {
                    Some((_, TermKind::Attribute(_, part))) if &**part == "setter" => {
                        (format!("{}.setter", function.name).into(), Role::Setter)
                    }
                    Some((outermost, _)) => match self.look_up(outermost)?.as_ref().and_then(word_for) {
                        Some("property") => (function.name.clone(), Role::Property),
                        Some("staticmethod") => (function.name.clone(), Role::StaticMethod),
                        Some("classmethod") => (function.name.clone(), Role::ClassMethod),
                        _ => (function.name.clone(), Role::Method),
                    },
                    None => (function.name.clone(), Role::Method),
                };
                let kernel =
                    self.decorated(function, &decorators[usize::from(role != Role::Method)..], statement.span)?;
                self.bind_member(Member { name, role, value: Value::Constant(Constant::Function(kernel)) })
            }
            StatementKind::Import { .. } => Err(refusal("a class in a sandbox cannot import", "move the import up")),
            _ => self.execute(statement),
        }
    }

    /// An assignment in the body of a class.
    pub fn assign_member(&mut self, name: &str, value: Value) -> Outcome<()> {
        let (role, value) = match &self.body {
            _ if self.kernel_in(&value).is_some() => (Role::Method, value),
            Some(body) if body.enum_kind.is_some() && !is_special(name) => {
                (Role::Member, body.member_value(name, value)?)
            }
            _ => (Role::Constant, value),
        };
        self.bind_member(Member { name: name.into(), role, value })
    }

    fn bind_member(&mut self, member: Member) -> Outcome<()> {
        let name = member.name.strip_suffix(".setter").unwrap_or(&member.name);
        if !is_special(name) {
            check_attribute_name(name)?;
        } else if UNFOLLOWED.split(' ').any(|it| it == name) {
            return Err(refusal(
                format!("a class in a sandbox cannot have its own `{name}`"),
                "use an ordinary method",
            ));
        }
        let binding = self.charged_binding(&member.value)?;
        self.outline.class_body.insert(member.name.clone(), binding);
        let body = self.body.get_or_insert_default();
        body.take(&member.name);
        body.members.push(member);
        if body.members.len() > MAX_KEYS {
            return Err(over_limit(format!("this class exceeds the limit of {MAX_KEYS} members"), "use an array"));
        }
        Ok(())
    }

    fn end_body(&mut self) -> Body {
        self.outline.class_body.clear();
        self.body.take().unwrap_or_default()
    }

    /// The classes of the text that a class derives from, nearest first.
    fn ancestors_of<'c>(&'c self, class: &'c Class) -> impl DoubleEndedIterator<Item = &'c Class> {
        let of_text = |it: &Constant| if let Constant::Class(it) = it { self.classes.get(&it.id) } else { None };
        class.description.ancestors.iter().filter_map(of_text)
    }

    /// Completes the description, and tells the embedder and the compiler.
    fn finish_class(&mut self, mut class: Class) -> Outcome<Value> {
        let inherited = self.ancestors_of(&class).rev().flat_map(|ancestor| &ancestor.members);
        let found: BTreeMap<Name, Member> =
            inherited.chain(&class.members).map(|it| (it.name.clone(), it.clone())).collect();
        self.charge(CLASS_BYTES + MEMBER_BYTES * (found.len() + class.fields.len()) as u64)?;
        class.fields.iter().try_for_each(|field| check_attribute_name(&field.name))?;
        let is_written = |it: &&Member| is_special(&it.name) && ![Role::BuiltIn, Role::Constant].contains(&it.role);
        class.description.special_methods = found.values().filter(is_written).map(|it| it.name.clone()).collect();
        let usual = ["__doc__", "__module__"].map(Name::from);
        class.description.attributes = found.keys().cloned().chain(usual).collect();
        class.description.defined = class.members.iter().map(|member| member.name.clone()).collect();
        if matches!(class.description.kind, HostClassKind::Plain | HostClassKind::Dataclass { .. }) {
            self.describe_instances(&mut class, &found)?;
        }
        match class.description.kind {
            _ if class.enum_kind().is_some() => enums::describe(&mut class)?,
            HostClassKind::NamedTuple { .. } => named_tuples::describe(&mut class)?,
            HostClassKind::Dataclass { .. } => dataclasses::describe(&mut class, &found),
            HostClassKind::Exception => class.require_none_of(&["__init__", "__str__", "__repr__"])?,
            _ => {}
        }
        class.description.id = ObjectId(self.next_number()?);
        let description = self.embedder.admit_class(&class)?;
        self.enter_class(&description, &class, found)?;
        self.classes.insert(description.id, class);
        Ok(Value::Constant(Constant::Class(description)))
    }

    /// What plain classes and dataclasses have in common.
    fn describe_instances(&self, class: &mut Class, found: &BTreeMap<Name, Member>) -> Outcome<()> {
        let lineage = || [&*class].into_iter().chain(self.ancestors_of(class));
        let slots: Option<Vec<_>> = lineage().map(Class::own_slots).collect::<Outcome<_>>()?;
        let is_unhashable = found.get("__hash__").is_some_and(|member| member.role == Role::Constant);
        let has_own_hash = is_unhashable || class.has_own("__eq__") || class.has_own("__hash__");
        // A subclass that is no dataclass itself is frozen only in part.
        let is_partly_frozen = class.maker.is_none() && lineage().any(|it| it.description.is_frozen);
        class.description.refused.extend(has_own_hash.then(|| "__hash__".into()));
        class.description.refused.extend(is_partly_frozen.then(|| "__setattr__".into()));
        class.description.slots = slots.map(|slots| slots.concat()).filter(|all| !all.contains(&"__dict__".into()));
        Ok(())
    }

    fn enter_class(
        &mut self,
        description: &Arc<HostClass>,
        class: &Class,
        found: BTreeMap<Name, Member>,
    ) -> Outcome<()> {
        let (owner, itself) = (Some(description.id), Binding::Constant(Constant::Class(description.clone())));
        for (name, Member { role, value, .. }) in found {
            let binding = self.charged_binding(&value)?.map(|plain| match (role, self.kernel_in(&value)) {
                (Role::Method | Role::Setter | Role::Generated, Some(function)) => Binding::Method(function),
                (Role::Property, Some(function)) => Binding::Property(function),
                (Role::ClassMethod, _) => {
                    Binding::Partial { function: plain.into(), arguments: vec![itself.clone()], keywords: Vec::new() }
                }
                (Role::Member, _) => {
                    Binding::Object(crate::types::Class::Host(description.clone()), vec![("value".into(), plain)])
                }
                _ => plain,
            });
            if role != Role::BuiltIn {
                self.outline.define(owner, name, binding);
            }
        }
        for method in class.members.iter().filter_map(|member| self.kernel_in(&member.value)).collect::<Vec<_>>() {
            self.outline.define(Some(method), "__class__".into(), Ok(itself.clone()));
        }
        for field in &class.fields {
            if let Some(factory) = &field.factory {
                let call = self.charged_binding(factory)?.map(|factory| Binding::Call(factory.into()));
                self.outline.define(owner, format!("{}=", field.name).into(), call);
            }
            field.default.iter().try_for_each(|default| self.enter(owner, &format!("{}=", field.name), default))?;
        }
        self.enter(owner, "__name__", &Value::Constant(Constant::Str(description.name.clone())))
    }
}

impl Class {
    fn named(name: Name) -> Self {
        let description = HostClass {
            id: ObjectId(0),
            name,
            kind: HostClassKind::Plain,
            ancestors: Vec::new(),
            parameters: Vec::new(),
            refused: Vec::new(),
            attributes: Vec::new(),
            special_methods: Vec::new(),
            defined: Vec::new(),
            slots: None,
            is_frozen: false,
            equals_by_fields: false,
            is_abstract: false,
        };
        let (documentation, maker, options, bases, fields, members) = Default::default();
        Self { description, documentation, maker, options, bases, fields, members }
    }

    fn own_slots(&self) -> Outcome<Option<Vec<Name>>> {
        match self.members.iter().find(|member| &*member.name == "__slots__") {
            Some(member) => listed_names(&member.value).map(Some),
            None if self.options.get("slots") == Some(&true) => {
                Ok(Some(self.fields.iter().map(|field| field.name.clone()).collect()))
            }
            None => Ok(None),
        }
    }

    fn has_own(&self, name: &str) -> bool {
        self.description.special_methods.iter().any(|it| **it == *name)
    }

    fn require_none_of(&self, names: &[&str]) -> Outcome<()> {
        let Some(name) = names.iter().find(|name| self.has_own(name)) else { return Ok(()) };
        let message = format!("in a sandbox, a class such as `{}` cannot have its own `{name}`", self.description.name);
        Err(refusal(message, "use an ordinary method, or a dataclass"))
    }

    fn add_constant(&mut self, name: &str, value: Value) {
        self.members.push(Member { name: name.into(), role: Role::Constant, value });
    }
}
