//! The types of the objects that have an identity: containers, and instances of the user's classes.
//!
//! An instance's fields are in the order of their names. First comes [`IDENTITY`]. The attributes that cannot change
//! while the kernel looks follow as words, so such an instance is as cheap as a tuple. The others are *live*: they lie
//! in the buffer [`RECORD`], as [`crate::RecordLayout`] tells. An instance of a `jitclass` has only that.

use std::sync::Arc;

use super::{Class, Constant, HostClass, HostClassKind, Name, ObjectType, Scalar, Type};

/// An int: negative if a kernel has made the instance, and otherwise the embedder's number for it.
pub const IDENTITY: &str = ".identity";
pub const RECORD: &str = ".record";
/// Starts the name of a field with no words, which stands for an attribute that the embedder has not passed.
const WITHHELD: &str = ".withheld ";

const CONTAINERS: [&str; 9] = [
    "builtins.list",
    "builtins.dict",
    "builtins.set",
    "builtins.frozenset",
    "builtins.bytearray",
    "collections.deque",
    "collections.defaultdict",
    "collections.OrderedDict",
    "collections.Counter",
];

impl HostClass {
    /// Whether it is a plain class or a dataclass.
    pub fn has_plain_instances(&self) -> bool {
        matches!(self.kind, HostClassKind::Plain | HostClassKind::Dataclass { .. })
    }
}

impl Type {
    /// An instance as the embedder gives it. An attribute without a type is withheld.
    pub fn instance(class: Arc<HostClass>, attributes: impl IntoIterator<Item = (Name, Option<Self>)>) -> Self {
        let field = |(name, ty): (Name, Option<Self>)| match ty {
            Some(ty) => (name, ty),
            None => (withheld(&name), Self::NONE),
        };
        let mut fields: Vec<_> = attributes.into_iter().map(field).collect();
        fields.push((IDENTITY.into(), Self::Scalar(Scalar::INT)));
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Self::Object(Arc::new(ObjectType { class: Class::Host(class), fields }))
    }

    /// An instance of a `jitclass`.
    pub fn kept_instance(class: Arc<HostClass>) -> Self {
        Self::Object(Arc::new(ObjectType { class: Class::Host(class), fields: vec![(RECORD.into(), Self::Buffer)] }))
    }

    /// Whether this or a type within it passes a test. The types of items count.
    pub fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Constant(Constant::Type(inner) | Constant::Open(_, inner)) => inner.any(test),
                Self::Tuple(items) => items.iter().any(|item| item.any(test)),
                Self::Object(object) => object.fields.iter().any(|(_, field)| field.any(test)),
                Self::Union(union) => union.members().iter().any(|member| member.any(test)),
                _ => false,
            }
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Self::Object(object) if matches!(&object.class, Class::Library(name) if CONTAINERS.contains(&&**name)))
    }

    /// The class, if it is an instance of a plain class, a dataclass or a `jitclass`.
    pub fn instance_class(&self) -> Option<&Arc<HostClass>> {
        let Self::Object(object) = self else { return None };
        object.instance_class()
    }

    pub fn is_kept_instance(&self) -> bool {
        self.instance_class().is_some_and(|class| !class.has_plain_instances())
    }

    /// Whether its words include the handle of a container or of a record of its own.
    pub fn has_state(&self) -> bool {
        self.is_container() || matches!(self, Self::Object(object) if object.field(RECORD).is_some())
    }

    /// The position of each handle among its words, and whether that is of data: an array's elements, or text.
    pub fn handles(&self) -> Vec<(usize, bool)> {
        let mut handles = Vec::new();
        self.list_handles(0, true, &mut handles);
        handles
    }

    fn list_handles(&self, mut start: usize, is_data: bool, handles: &mut Vec<(usize, bool)>) {
        let parts: Vec<_> = match self {
            Self::Array(_) => return handles.push((start, true)),
            Self::Buffer => return handles.push((start, is_data)),
            Self::Union(union) => return union.parts().for_each(|(at, it)| it.list_handles(start + at, true, handles)),
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(object) => object.fields.iter().map(|(_, field)| field).collect(),
            Self::Never | Self::Constant(_) | Self::Scalar(_) => return,
        };
        for part in parts {
            part.list_handles(start, !self.has_state(), handles);
            start += part.word_count();
        }
    }
}

pub(crate) fn withheld(attribute: &str) -> Name {
    format!("{WITHHELD}{attribute}").into()
}

pub(crate) fn as_withheld(field: &str) -> Option<&str> {
    field.strip_prefix(WITHHELD)
}

impl ObjectType {
    pub fn instance_class(&self) -> Option<&Arc<HostClass>> {
        match &self.class {
            Class::Host(class) if class.has_plain_instances() => Some(class),
            Class::Host(class) if matches!(class.kind, HostClassKind::Mutable { .. }) => Some(class),
            _ => None,
        }
    }

    /// Each field with the position of its first word.
    pub fn placed_fields(&self) -> impl Iterator<Item = (&Name, usize, &Type)> {
        self.fields
            .iter()
            .scan(0, |next, (name, ty)| Some((name, std::mem::replace(next, *next + ty.word_count()), ty)))
    }

    pub fn field(&self, name: &str) -> Option<(usize, &Type)> {
        let position = self.fields.iter().position(|(field, _)| **field == *name)?;
        self.placed_fields().nth(position).map(|(_, start, ty)| (start, ty))
    }

    pub fn withheld_attributes(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().filter_map(|(name, _)| as_withheld(name))
    }

    /// Those of an instance that are not live, whether or not they are withheld.
    pub fn attribute_names(&self) -> std::collections::BTreeSet<String> {
        let names = self.fields.iter().map(|(name, _)| as_withheld(name).unwrap_or(name));
        names.filter(|name| !name.starts_with('.')).map(str::to_owned).collect()
    }

    /// The names of the fields that decide its hash.
    pub fn key_fields(&self) -> Vec<Name> {
        match &self.class {
            Class::Host(class)
                if let HostClassKind::Dataclass { fields } = &class.kind
                    && class.equals_by_fields =>
            {
                fields.clone()
            }
            Class::Host(class) if class.has_plain_instances() => vec![IDENTITY.into()],
            _ => self.fields.iter().map(|(name, _)| name.clone()).collect(),
        }
    }
}
