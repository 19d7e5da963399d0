//! Types and signatures, as `kernbox.types` spells them, and the dtypes of records.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::evaluation::MAX_KEYS;
use super::reader::Reader;
use super::statements::{StatementKind, Term, TermKind};
use super::{Compound, Embedder, Outcome, Outline, Text, Unavailable, Value, decorators, refusal, shortened};
use crate::library::names;
use crate::types::{ArrayType, Constant, DType, Field, Layout, Name, Number, Record, Scalar, Type};
use crate::{Diagnostic, Signature};

/// NumPy's limit.
const MAX_RANK: usize = 64;
const MAX_TYPE_SIZE: usize = 10_000;
const MAX_SIGNATURE_LENGTH: usize = 2000;
const HINT: &str = "write a type such as `float64[:, ::1]`, or a signature such as `float64(int64)`";

/// The types that `kernbox` itself has.
pub const SHORT_NAMES: &str = "b1 bool_ boolean byte c8 c16 complex64 complex128 double f2 f4 f8 float16 float32 float64 \
    from_dtype i1 i2 i4 i8 int8 int16 int32 int64 int_ intc intp none optional u1 u2 u4 u8 uint uint8 uint16 uint32 \
    uint64 uintc uintp void";
const OTHER_NAMES: [&str; 5] = ["bytes_type", "pyobject", "string", "unicode_type", "voidptr"];

/// A function of `kernbox.types` that makes a type.
#[derive(Debug)]
pub struct Maker {
    pub(super) name: &'static str,
    /// One that ends in `?` may be left out, and is then `None`.
    parameters: &'static [&'static str],
    build: fn(&[Value]) -> Outcome<Type>,
}

const fn maker(name: &'static str, parameters: &'static [&'static str], build: fn(&[Value]) -> Outcome<Type>) -> Maker {
    Maker { name, parameters, build }
}

static MAKERS: [Maker; 13] = [
    maker("Array", &["dtype", "ndim", "layout", "readonly?", "aligned?"], |given| {
        array(element_of(&given[0]), size_in(&given[1]), given[2].as_text(), !given[3].is_true())
    }),
    maker("CharSeq", &["count"], |given| element_named(&format!("S{}", given[0]))),
    maker("UnicodeCharSeq", &["count"], |given| element_named(&format!("U{}", given[0]))),
    maker("NPDatetime", &["unit"], |given| element_named(&format!("M8[{}]", given[0].as_text().unwrap_or("?")))),
    maker("NPTimedelta", &["unit"], |given| element_named(&format!("m8[{}]", given[0].as_text().unwrap_or("?")))),
    maker("from_dtype", &["dtype"], |given| match given[0].as_text() {
        Some(name) => element_named(name),
        None => element_of(&given[0]).map_or_else(|| as_type(&given[0]), |dtype| Ok(element(dtype))),
    }),
    maker("ListType", &["item_type", "reflected?"], |given| container("builtins.list", &given[..1])),
    maker("DictType", &["key_type", "value_type"], |given| container("builtins.dict", given)),
    maker("Set", &["item_type"], |given| container("builtins.set", given)),
    maker("Optional", &["type"], optional),
    maker("optional", &["type"], optional),
    maker("Tuple", &["types"], |given| match &given[0] {
        Value::Type(tuple @ Type::Tuple(_)) => Ok(tuple.clone()),
        types => types.as_sequence().ok_or_else(unfit)?.iter().map(as_type).collect::<Outcome<_>>().map(Type::Tuple),
    }),
    maker("UniTuple", &["dtype", "count"], |given| {
        Ok(Type::Tuple(vec![as_type(&given[0])?; size_in(&given[1]).ok_or_else(unfit)?].into()))
    }),
];

impl Maker {
    pub(super) fn make(&self, arguments: Vec<Value>, keywords: Vec<(Name, Value)>) -> Outcome<Type> {
        if !arguments.iter().chain(keywords.iter().map(|(_, value)| value)).all(can_describe_type) {
            return Err(unfit());
        }
        let wrong_call = || mistake(format!("`{}` takes {}", self.name, self.parameters.join(", ").replace('?', "")));
        let (mut arguments, mut keywords, mut given) = (arguments.into_iter(), keywords, Vec::new());
        for parameter in self.parameters {
            let named = keywords.iter().position(|(name, _)| **name == *parameter.trim_end_matches('?'));
            let value = arguments.next().or_else(|| Some(keywords.swap_remove(named?).1));
            given.push(value.or(parameter.ends_with('?').then_some(Value::NONE)).ok_or_else(wrong_call)?);
        }
        if arguments.next().is_some() || !keywords.is_empty() {
            return Err(wrong_call());
        }
        (self.build)(&given).map_err(|error| mistake(error.message))
    }
}

/// All that `kernbox.types` has for a text.
pub fn all_names<'a>() -> impl Iterator<Item = &'a str> {
    SHORT_NAMES.split(' ').chain(OTHER_NAMES).chain(MAKERS.iter().map(|maker| maker.name))
}

pub fn named(name: &str) -> Option<Value> {
    let undeclarable = |reason| {
        let hint = "leave the types out, and they are inferred";
        Some(Value::Unavailable(Unavailable { name: name.into(), reason, hint }.into()))
    };
    Some(Value::Type(match name {
        _ if let Some(maker) = MAKERS.iter().find(|maker| maker.name == name) => return Some(Value::Maker(maker)),
        "voidptr" => return undeclarable("(a raw pointer) cannot be declared"),
        "pyobject" => return undeclarable("(which needs object mode) cannot be declared"),
        "none" | "void" => Type::NONE,
        "string" | "unicode_type" => Type::text("builtins.str"),
        "bytes_type" => Type::text("builtins.bytes"),
        // Numba's, unlike NumPy's, has no sign.
        "byte" => element(DType::Number(Number::UInt8)),
        "boolean" => element(DType::Number(Number::Bool)),
        _ => element(DType::parse(SHORT_NAMES.split(' ').find(|short| *short == name)?)?),
    }))
}

pub fn mistake(message: impl Into<String>) -> Diagnostic {
    refusal(message, HINT)
}

fn unfit() -> Diagnostic {
    mistake("a type cannot be made of these")
}

fn size_in(value: &Value) -> Option<usize> {
    usize::try_from(value.as_integer()?).ok().filter(|size| *size <= MAX_TYPE_SIZE)
}

fn can_describe_type(value: &Value) -> bool {
    match value {
        _ if let Some(items) = value.as_sequence() => items.iter().all(|item| matches!(item, Value::Type(_))),
        _ if let Some(text) = value.as_text() => text.len() <= 16 && text.chars().all(is_in_word),
        _ => matches!(value, Value::Number(Scalar::BOOL, _)) || size_in(value).is_some() || as_type(value).is_ok(),
    }
}

pub fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn element(dtype: DType) -> Type {
    if let DType::Number(_) = dtype { Type::element(&dtype) } else { Type::Constant(Constant::DType(dtype)) }
}

fn element_named(name: &str) -> Outcome<Type> {
    DType::parse(name).map(element).ok_or_else(|| mistake(format!("data type '{name}' not understood")))
}

/// The dtype of a type that an array can have for its elements.
pub fn element_of(value: &Value) -> Option<DType> {
    match value {
        Value::Type(Type::Scalar(scalar)) => Some(DType::Number(scalar.number)),
        Value::Type(Type::Constant(Constant::DType(dtype))) => Some(dtype.clone()),
        _ => None,
    }
}

/// What a dtype or one of NumPy's scalar classes stands for.
fn dtype_in(value: &Value) -> Option<DType> {
    match value {
        Value::Constant(Constant::DType(dtype)) => Some(dtype.clone()),
        Value::Constant(Constant::Library(class)) => match class.strip_prefix("numpy.")? {
            "str_" => Some(DType::Str(0)),
            "bytes_" => Some(DType::Bytes(0)),
            time @ ("datetime64" | "timedelta64") => DType::parse(time),
            _ => names::scalar_type(class).map(DType::Number),
        },
        _ => None,
    }
}

pub fn as_type(value: &Value) -> Outcome<Type> {
    match value {
        Value::Type(ty) => Ok(ty.clone()),
        _ => dtype_in(value).map(element).ok_or_else(|| {
            decorators::mistake(format!(
                "{value} is not a type; write one such as `kernbox.float64` or `kernbox.int32[:]`"
            ))
        }),
    }
}

/// The type that a kernel's value has, given one as [`Value::Type`] has it.
pub fn compiled(ty: &Type) -> Type {
    match ty {
        Type::Constant(Constant::DType(dtype)) => Type::element(dtype),
        Type::Tuple(items) => Type::Tuple(items.iter().map(compiled).collect()),
        other => other.clone(),
    }
}

/// What a kernel finds under the name of a type. That of an element serves as a dtype.
pub fn as_constant(ty: &Type) -> Constant {
    match (compiled(ty), ty) {
        (Type::Scalar(scalar), _) => Constant::Library(format!("numpy.{}", scalar.number).into()),
        (_, Type::Constant(dtype @ Constant::DType(_))) => dtype.clone(),
        (other, _) => Constant::Type(other.into()),
    }
}

pub fn spelled(signature: &Signature) -> String {
    let result =
        signature.result.iter().map(|ty| if *ty == Type::NONE { "void".into() } else { compiled(ty).to_string() });
    let arguments: Vec<_> = signature.arguments.iter().map(|ty| compiled(ty).to_string()).collect();
    format!("{}({})", result.collect::<String>(), arguments.join(", "))
}

fn optional(given: &[Value]) -> Outcome<Type> {
    Ok(compiled(&as_type(&given[0])?).optional())
}

fn container(class: &str, items: &[Value]) -> Outcome<Type> {
    /// In a container, numbers as wide as Python's own are Python's.
    fn as_item(ty: &Type) -> Type {
        match ty {
            Type::Scalar(it) if Scalar::of_kind(it.kind()).number == it.number => {
                Type::Scalar(Scalar::of_kind(it.kind()))
            }
            Type::Tuple(items) => Type::Tuple(items.iter().map(as_item).collect()),
            Type::Union(_) => ty.map_members(as_item),
            other => other.clone(),
        }
    }
    let items = items.iter().map(|item| Ok(as_item(&compiled(&as_type(item)?))));
    Ok(Type::container(class, &items.collect::<Outcome<Vec<_>>>()?))
}

fn array(dtype: Option<DType>, rank: Option<usize>, layout: Option<&str>, writable: bool) -> Outcome<Type> {
    let layouts = [("C", Layout::C), ("F", Layout::Fortran), ("R", Layout::Rows), ("A", Layout::Any)];
    let layout = layouts.into_iter().find(|(letter, _)| Some(*letter) == layout);
    let (Some(dtype), Some(rank @ ..=MAX_RANK), Some((_, layout))) = (dtype, rank, layout) else {
        return Err(mistake(
            "an array type takes an element type, a rank and a layout, as in `Array(float64, 2, 'C')`",
        ));
    };
    let layout = if rank == 0 || (rank == 1 && layout != Layout::Any) { Layout::C } else { layout };
    Ok(Type::Array(ArrayType { dtype, rank, layout, writable }))
}

/// `np.dtype([...])`. Records do not nest, since a few lines could then make a vast one.
pub fn record(fields: &Value, keywords: &[(Name, Value)]) -> Outcome<DType> {
    let hint = "list the fields as in `np.dtype([('x', 'f8'), ('counts', np.int32, (3,))], align=True)`";
    let unfit = || refusal("a record of a sandbox's text has named fields of numbers, times or text", hint);
    let is_aligned = match keywords {
        [] => false,
        [(name, align @ Value::Number(Scalar::BOOL, _))] if &**name == "align" => align.is_true(),
        _ => return Err(unfit()),
    };
    let (mut record, mut names, mut widest) = (Record { fields: Vec::new(), size: 0 }, FxHashSet::default(), 1);
    for written in fields.as_sequence().filter(|fields| fields.len() <= MAX_KEYS).ok_or_else(unfit)? {
        let mut field = field(written).ok_or_else(unfit)?;
        if field.name.is_empty() {
            field.name = format!("f{}", names.len()).into();
        }
        if !names.insert(field.name.clone()) {
            return Err(refusal(format!("field '{}' occurs more than once", shortened(&field.name, 100)), hint));
        }
        let alignment = if is_aligned { field.dtype.alignment() } else { 1 };
        (field.offset, widest) = (record.size.next_multiple_of(alignment), widest.max(alignment));
        let bytes = field.shape.iter().fold(field.dtype.size(), |bytes, length| bytes.saturating_mul(*length));
        record.size = field.offset.saturating_add(bytes);
        if i32::try_from(record.size).is_err() {
            return Err(refusal("a record's size in bytes must fit into a C int", hint));
        }
        record.fields.push(field);
    }
    record.size = record.size.next_multiple_of(widest);
    Ok(DType::Record(Arc::new(record)))
}

fn field(written: &Value) -> Option<Field> {
    let Value::Compound(Compound::Tuple, parts) = written else { return None };
    let (name, element, shape) = match &parts[..] {
        [name, element] => (name, element, &[][..]),
        [name, element, Value::Compound(Compound::Tuple, shape)] => (name, element, &shape[..]),
        [name, element, length] => (name, element, std::slice::from_ref(length)),
        _ => return None,
    };
    let dtype = match element {
        Value::Constant(Constant::Str(code)) if code.len() <= 32 => DType::parse(code).filter(|_| !code.contains(">>")),
        Value::Constant(Constant::Library(class)) if let Some(name) = class.strip_prefix("builtins.") => {
            DType::parse(name)
        }
        _ => dtype_in(element),
    };
    let dtype = dtype.filter(|dtype| !matches!(dtype, DType::Record(_)) && shape.len() <= MAX_RANK)?;
    Some(Field {
        name: name.as_text()?.into(),
        dtype,
        offset: 0,
        shape: shape.iter().map(size_in).collect::<Option<_>>()?,
    })
}

/// The signature that a string spells, with types as [`Value::Type`] has them. An error has only its message.
pub fn read_signature(text: &str, embedder: &mut dyn Embedder) -> Result<Signature, Diagnostic> {
    let mut outline = Outline::default();
    Reader::new(&mut outline, Text::DEFAULT_MEMORY, embedder).signature(&Value::Constant(Constant::Str(text.into())))
}

impl Reader<'_> {
    /// As in `float64[:, ::1]`.
    pub fn array_type(&mut self, dtype: DType, index: &Term) -> Outcome<Type> {
        let axes = if let TermKind::Tuple(axes) = &index.kind { axes } else { std::slice::from_ref(index) };
        let mut contiguous = Vec::new();
        for axis in axes {
            let bounds = if let TermKind::Slice(bounds) = &axis.kind { self.values(bounds)? } else { Vec::new() };
            contiguous.push(match &bounds[..] {
                [start, stop, step]
                    if start.is_none() && stop.is_none() && (step.is_none() || size_in(step) == Some(1)) =>
                {
                    !step.is_none()
                }
                _ => {
                    let example = format!("`{}[:, ::1]`", Value::Type(element(dtype)));
                    return Err(mistake(format!("write each axis of an array type as `:` or `::1`, as in {example}")));
                }
            });
        }
        let layout = match contiguous[..] {
            [] | [.., true] => "C",
            [true, ..] => "F",
            _ => "A",
        };
        array(Some(dtype), Some(axes.len()), Some(layout), true)
    }

    /// The value itself, or what it spells if it is a string.
    pub fn unquoted(&mut self, value: &Value) -> Outcome<Value> {
        let Some(text) = value.as_text() else { return self.weighed(value.clone()) };
        self.is_in_signature = true;
        let spelled = self.spelled_by(text);
        self.is_in_signature = false;
        spelled.map_err(|error| decorators::mistake(format!("{value} is not a signature ({}); {HINT}", error.message)))
    }

    fn spelled_by(&mut self, text: &str) -> Outcome<Value> {
        if text.chars().nth(MAX_SIGNATURE_LENGTH).is_some() {
            return Err(mistake(format!("it has more than {MAX_SIGNATURE_LENGTH} characters")));
        }
        match self.parse(format!("_ = ({}\n)", text.trim()).into())?.first().map(|statement| &statement.kind) {
            Some(StatementKind::Assign { value, .. }) => self.value(value),
            _ => Err(mistake("this is not a type")),
        }
    }

    pub fn signature(&mut self, value: &Value) -> Outcome<Signature> {
        let arguments = match (self.unquoted(value)?, value.as_text()) {
            (Value::Signature(signature), _) => return Ok(Arc::unwrap_or_clone(signature)),
            (Value::Compound(Compound::Tuple, types), _) => types.iter().map(as_type).collect::<Outcome<_>>()?,
            (Value::Type(ty), Some(_)) => vec![ty],
            (_, Some(_)) => return Err(decorators::mistake(format!("{value} is not a signature; {HINT}"))),
            (_, None) => {
                let example = "write `float64(float64[:], int64)` or a tuple of argument types";
                return Err(decorators::mistake(format!("{value} is not a signature; {example}")));
            }
        };
        Ok(Signature { arguments, result: None })
    }
}
