//! Types as JSON, and back. `Type` in `kernbox/export/values.mjs` is the other side.

use std::sync::Arc;

use kernbox_compiler::library::VARIABLE_TUPLE;
use kernbox_compiler::types::{
    ArrayType, Class, Constant, DType, Field, HostClass, HostClassKind, Layout, Name, Number, ObjectId, ObjectType,
    RECORD, Record, Scalar, Type,
};
use kernbox_compiler::{RecordLayout, layout};
use rustc_hash::FxHashMap;

use crate::datum::joined;
use crate::{Json, items, object, size, with};

/// NumPy's limit.
const MAX_RANK: usize = 64;
pub const GENERATORS: [&str; 3] = ["numpy.random.Generator", "numpy.random.RandomState", "random.Random"];
/// The library's other classes whose fields are all there is to an object.
const PLAIN_CLASSES: [&str; 5] =
    ["builtins.range", "builtins.slice", "numpy.datetime64", "numpy.timedelta64", "numpy.polynomial.Polynomial"];

pub fn library_class(ty: &Type) -> Option<&str> {
    if let Type::Object(object) = ty
        && let Class::Library(name) = &object.class
    {
        return Some(name);
    }
    None
}

/// Of a container's items, or of its keys and its values. A defaultdict's factory comes after those.
pub fn item_types(object: &ObjectType) -> Vec<&Type> {
    let fields = object.fields.iter().take(3).filter_map(|(_, field)| match field {
        Type::Constant(Constant::Type(ty) | Constant::Open(_, ty)) => Some(&**ty),
        _ => None,
    });
    fields.collect()
}

pub fn is_named_tuple(class: &Class) -> bool {
    match class {
        Class::Library(name) => name.starts_with("numpy.linalg.") || name.starts_with("numpy.lib."),
        Class::Host(class) => matches!(class.kind, HostClassKind::NamedTuple { .. }),
    }
}

#[derive(Clone, Copy)]
pub struct Describer<'a> {
    pub records: &'a [RecordLayout],
    /// Whether the ids of functions and classes are their numbers in the text. Addresses mean nothing elsewhere.
    pub shows_ids: bool,
}

impl Describer<'_> {
    pub fn describe(self, ty: &Type) -> Json {
        self.within(ty, &[])
    }

    /// `outer` are the classes whose records hold it.
    fn within(self, ty: &Type, outer: &[ObjectId]) -> Json {
        let all = |types: &[Type]| types.iter().map(|ty| self.within(ty, outer)).collect::<Json>();
        let described = match ty {
            Type::Scalar(scalar) => {
                Some(object! { kind: "scalar", dtype: scalar.number.name(), python: scalar.python })
            }
            Type::Array(array) => {
                let order = match array.layout {
                    Layout::C | Layout::Rows => Some("C"),
                    Layout::Fortran => Some("F"),
                    Layout::Any => None,
                };
                let facts = [("kind", "array".into()), ("rank", array.rank.into()), ("order", order.into())];
                Some(with(with(of_dtype(&array.dtype), &mut { facts }), &mut [("writable", array.writable.into())]))
            }
            Type::Tuple(items) => Some(object! { kind: "tuple", items: all(items) }),
            _ if let Some(inner) = ty.as_optional() => {
                Some(object! { kind: "optional", inner: self.within(inner, outer) })
            }
            Type::Union(union) => Some(object! {
                kind: "union",
                members: all(union.members()),
                offsets: union.parts().map(|(offset, _)| offset).collect::<Json>(),
                words: union.word_count(),
            }),
            Type::Never => Some(object! { kind: "constant", value: () }),
            Type::Constant(constant) => self.of_constant(constant),
            Type::Object(object) => self.of_object(object, outer),
            Type::Buffer => None,
        };
        let described = described.unwrap_or_else(|| object! { kind: "opaque", words: ty.word_count() });
        with(described, &mut [("name", ty.to_string().into())])
    }

    fn id(self, id: ObjectId) -> Json {
        self.shows_ids.then_some(id.0).into()
    }

    fn of_constant(self, constant: &Constant) -> Option<Json> {
        Some(match constant {
            Constant::None => object! { kind: "constant", value: () },
            Constant::Str(text) => object! { kind: "constant", value: &**text },
            Constant::Bytes(bytes) => object! { kind: "constant", value: &**bytes },
            Constant::BigInt(value) => object! { kind: "known", integer: value.to_string() },
            Constant::Ellipsis => object! { kind: "known", ellipsis: true },
            Constant::DType(dtype) => with(of_dtype(dtype), &mut [("kind", "known".into())]),
            Constant::Library(name) => object! { kind: "known", library: &**name },
            Constant::Function(id) => object! { kind: "known", function: self.id(*id) },
            Constant::Class(class) => object! { kind: "known", id: self.id(class.id) },
            _ => return None,
        })
    }

    fn of_object(self, object: &ObjectType, outer: &[ObjectId]) -> Option<Json> {
        let (class, id) = match &object.class {
            Class::Library(name) => (&**name, Json::Null),
            Class::Host(class) => (&*class.name, self.id(class.id)),
        };
        let (held, is_library) = (item_types(object), matches!(object.class, Class::Library(_)));
        let row = || match held[..] {
            [key, value] => Some(self.within(&Type::Tuple([key.clone(), value.clone()].into()), outer)),
            [item] => Some(self.within(item, outer)),
            _ => None,
        };
        let list = |item: Json, items_at: usize| {
            object! { kind: "list", class: class, item: item, length_at: layout::LIST_LENGTH, items_at: items_at }
        };
        let table = |kind: &str| {
            let at = object! {
                count: layout::TABLE_COUNT, used: layout::TABLE_USED, capacity: layout::TABLE_CAPACITY,
                shift: layout::TABLE_SHIFT, slots: layout::TABLE_SLOTS, entries: layout::TABLE_ENTRIES,
            };
            Some(object! { kind: kind, class: class, item: row()?, at: at })
        };
        Some(match if is_library { class } else { "" } {
            "builtins.str" => object! { kind: "str" },
            "builtins.bytes" => object! { kind: "bytes" },
            "builtins.list" => list(row()?, layout::LIST_ITEMS),
            "builtins.bytearray" => with(list(Json::Null, layout::LIST_ITEMS), &mut [("kind", "bytearray".into())]),
            "collections.deque" => {
                with(list(row()?, layout::DEQUE_ITEMS), &mut [("head_at", layout::DEQUE_HEAD.into())])
            }
            VARIABLE_TUPLE => with(self.within(&object.fields.first()?.1, outer), &mut [("class", class.into())]),
            "builtins.set" | "builtins.frozenset" => table("set")?,
            "builtins.dict" | "collections.OrderedDict" | "collections.Counter" => table("dict")?,
            "collections.defaultdict" => {
                with(table("dict")?, &mut [("factory", self.within(object.field("default_factory")?.1, outer))])
            }
            _ if is_named_tuple(&object.class) => object! {
                kind: "tuple",
                items: object.fields.iter().map(|(_, ty)| self.within(ty, outer)).collect::<Json>(),
                names: object.fields.iter().map(|(name, _)| &**name).collect::<Json>(),
                class: class,
                id: id,
            },
            _ if is_library && !PLAIN_CLASSES.contains(&class) && !GENERATORS.contains(&class) => return None,
            _ => object! {
                kind: "object",
                class: class,
                id: id,
                fields: self.fields(&object.fields, object.instance_class().map(|class| class.id), outer)?,
                hashed: object.key_fields().iter().map(|name| &**name).collect::<Json>(),
            },
        })
    }

    /// `None` for a class that holds its own instances, whose description would have no end.
    fn fields(self, fields: &[(Name, Type)], class: Option<ObjectId>, outer: &[ObjectId]) -> Option<Json> {
        let field = |(name, ty): &(Name, Type)| {
            let described = if **name == *RECORD {
                let record = self.records.iter().find(|it| Some(it.class) == class && !outer.contains(&it.class))?;
                object! { kind: "record", fields: self.fields(&record.fields, None, &[outer, &[record.class]].concat())? }
            } else {
                self.within(ty, outer)
            };
            Some(object! { name: &**name, type: described })
        };
        fields.iter().map(field).collect()
    }
}

fn of_dtype(dtype: &DType) -> Json {
    let described = object! { dtype: dtype.to_string(), itemsize: dtype.size() };
    let DType::Record(record) = dtype else { return described };
    let field = |Field { name, dtype, offset, shape }: &Field| {
        with(
            of_dtype(dtype),
            &mut [("name", (**name).into()), ("offset", (*offset).into()), ("shape", shape[..].into())],
        )
    };
    with(described, &mut [("record", record.fields.iter().map(field).collect())])
}

fn read_dtype(described: &Json) -> Option<DType> {
    let Some(fields) = described["record"].as_array() else { return DType::parse(described["dtype"].as_str()?) };
    let record_size = size(&described["itemsize"])?;
    let field = |field: &Json| {
        let shape: Vec<_> = items(&field["shape"]).iter().map(size).collect::<Option<_>>()?;
        let (dtype, offset) = (read_dtype(field)?, size(&field["offset"])?);
        let bytes = shape.iter().try_fold(dtype.size(), |bytes, &length| bytes.checked_mul(length))?;
        let name = field["name"].as_str()?.into();
        (bytes.checked_add(offset)? <= record_size).then_some(Field { name, dtype, offset, shape })
    };
    Some(DType::Record(Arc::new(Record {
        fields: fields.iter().map(field).collect::<Option<_>>()?,
        size: record_size,
    })))
}

/// The fields of an object's description, with those of its record in place of that.
pub fn attributes_in(described: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let flat = items(&described["fields"]).iter().flat_map(|field| match field["name"].as_str() {
        Some(RECORD) => items(&field["type"]["fields"]),
        _ => std::slice::from_ref(field),
    });
    flat.filter_map(|field| Some((field["name"].as_str().filter(|name| !name.starts_with('.'))?, &field["type"])))
}

/// Reads descriptions, whose ids are those of a text's classes.
#[derive(Clone, Copy)]
pub struct Classes<'a>(pub &'a [Arc<HostClass>]);

impl Classes<'_> {
    fn numbered(self, id: &Json) -> Option<Arc<HostClass>> {
        self.0.iter().find(|class| Some(class.id.0) == id.as_u64()).cloned()
    }

    pub fn class(self, described: &Json) -> Option<Class> {
        match &described["id"] {
            Json::Null => Some(Class::Library(described["class"].as_str()?.into())),
            id => self.numbered(id).map(Class::Host),
        }
    }

    pub fn read(self, described: &Json) -> Option<Type> {
        let all = |key: &str| items(&described[key]).iter().map(|ty| self.read(ty)).collect::<Option<Vec<_>>>();
        let container = |usual: &'static str| described["class"].as_str().unwrap_or(usual);
        Some(match described["kind"].as_str()? {
            "scalar" => {
                let number = Number::from_name(described["dtype"].as_str()?)?;
                let is_python = described["python"] == true;
                let can_be_python = number == Scalar::of_kind(number.kind()).number || number == Number::UInt64;
                Type::Scalar(Scalar { number, python: is_python && can_be_python })
            }
            "array" => {
                let rank = size(&described["rank"]).filter(|&rank| rank <= MAX_RANK)?;
                let layout = match described["order"].as_str() {
                    Some("F") if rank > 1 => Layout::Fortran,
                    Some(_) => Layout::C,
                    None => Layout::Any,
                };
                Type::Array(ArrayType {
                    dtype: read_dtype(described)?,
                    rank,
                    layout,
                    writable: described["writable"] != false,
                })
            }
            "tuple" if described["class"].is_null() => Type::Tuple(all("items")?.into()),
            "tuple" => {
                let names = items(&described["names"]).iter().map(|name| name.as_str().map(Name::from));
                let fields = names.zip(all("items")?).map(|(name, ty)| Some((name?, ty))).collect::<Option<_>>()?;
                object_type(self.class(described)?, fields)
            }
            "optional" => self.read(&described["inner"])?.optional(),
            "union" => all("members")?.iter().fold(Type::Never, |all, member| joined(&all, member)),
            "str" => Type::text("builtins.str"),
            "bytes" => Type::text("builtins.bytes"),
            "bytearray" => Type::container("builtins.bytearray", &[]),
            "list" => Type::container(container("builtins.list"), &[self.read(&described["item"])?]),
            "set" => Type::container(container("builtins.set"), &[self.read(&described["item"])?]),
            "dict" => {
                let Type::Tuple(pair) = self.read(&described["item"])? else { return None };
                let mut parts: Vec<_> = pair.iter().map(|ty| Constant::Type(ty.clone().into())).collect();
                parts.extend(self.constant(&described["factory"]));
                Type::container_of(container("builtins.dict"), &parts)
            }
            "object" => {
                let fields = attributes_in(described).map(|(name, ty)| Some((name.into(), self.read(ty)?)));
                object_type(self.class(described)?, fields.collect::<Option<_>>()?)
            }
            _ if described["name"] == "Never" => Type::Never,
            _ => Type::Constant(self.constant(described)?),
        })
    }

    fn constant(self, described: &Json) -> Option<Constant> {
        let is = |kind: &str| described["kind"] == kind;
        Some(match &described["value"] {
            Json::String(text) if is("constant") => Constant::Str(text[..].into()),
            Json::Array(_) if is("constant") => Constant::Bytes(bytes_in(&described["value"])?),
            _ if is("constant") => Constant::None,
            _ if !is("known") => return None,
            _ if let Some(digits) = described["integer"].as_str() => Constant::BigInt(Arc::new(digits.parse().ok()?)),
            _ if let Some(name) = described["library"].as_str() => Constant::Library(name.into()),
            _ if let Some(id) = described["function"].as_u64() => Constant::Function(ObjectId(id)),
            _ if described["ellipsis"] == true => Constant::Ellipsis,
            _ if described["dtype"].is_string() => Constant::DType(read_dtype(described)?),
            _ => Constant::Class(self.numbered(&described["id"])?),
        })
    }
}

pub fn bytes_in(list: &Json) -> Option<Arc<[u8]>> {
    list.as_array()?.iter().map(|byte| byte.as_u64()?.try_into().ok()).collect()
}

/// As a caller gives an object with these attributes.
pub fn object_type(class: Class, fields: Vec<(Name, Type)>) -> Type {
    match class {
        Class::Host(class) if class.has_plain_instances() => {
            Type::instance(class, fields.into_iter().map(|(name, ty)| (name, Some(ty))))
        }
        class => Type::Object(Arc::new(ObjectType { class, fields })),
    }
}

/// Lets a kernel store more kinds of items in the containers that it is given, as it can in Python's.
#[derive(Default)]
pub struct Opener {
    /// Containers of one type may be one object, so they have the same numbers.
    seen: FxHashMap<Type, u32>,
}

impl Opener {
    /// The numbers start at `base`.
    pub fn open(&mut self, ty: &Type, base: u32) -> Type {
        match ty {
            Type::Tuple(items) => Type::Tuple(items.iter().map(|item| self.open(item, base)).collect()),
            Type::Union(_) => ty.map_members(|member| self.open(member, base)),
            Type::Object(object) => {
                let next = self.seen.len() as u32;
                let position = *self.seen.entry(ty.clone()).or_insert(next);
                let fields = object.fields.iter().zip(0..).map(|((name, field), place)| match field {
                    Type::Constant(Constant::Type(item)) if ty.is_container() && place < 3 => {
                        let number = base + 3 * position + place;
                        (name.clone(), Type::Constant(Constant::Open(number, self.open(item, base).into())))
                    }
                    _ => (name.clone(), self.open(field, base)),
                });
                Type::Object(Arc::new(ObjectType { class: object.class.clone(), fields: fields.collect() }))
            }
            _ => ty.clone(),
        }
    }
}
