//! A Python value during lowering: a type, and one IR value for each of its words.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::ir::{self, Primitive, Range};
use crate::types::{Class, Constant, HostClass, HostClassKind, Kind, Layout, Name, Number, ObjectType, Scalar, Type};

pub type Words = SmallVec<[ir::Value; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Type,
    pub words: Words,
}

/// The IR type of a number, or of each part of a complex one.
pub fn primitive_of(number: Number) -> Primitive {
    match number.real() {
        Number::Bool => Primitive::Bool,
        Number::Float16 | Number::Float32 => Primitive::F32,
        Number::Float64 => Primitive::F64,
        integer => Primitive::integer(integer.size(), !integer.is_unsigned()),
    }
}

/// The IR type of each word of a type, with what is known of its range.
pub fn word_types(ty: &Type) -> Vec<(Primitive, Range)> {
    let any = |primitive| (primitive, Range::of(primitive));
    match ty {
        Type::Never | Type::Constant(_) => Vec::new(),
        Type::Scalar(scalar) => vec![any(primitive_of(scalar.number)); ty.word_count()],
        Type::Array(array) => {
            let (shape, strides) =
                (vec![(Primitive::I64, Range::LENGTH); array.rank], vec![any(Primitive::I64); array.rank]);
            [vec![any(Primitive::Buffer), any(Primitive::I64)], shape, strides, vec![any(Primitive::Bool)]].concat()
        }
        Type::Tuple(items) => items.iter().flat_map(word_types).collect(),
        Type::Object(object) => object.fields.iter().flat_map(|(_, ty)| word_types(ty)).collect(),
        Type::Union(union) => {
            let last = union.members().len() as i128 - 1;
            let tag = (if last == 1 { Primitive::Bool } else { Primitive::I64 }, Range { low: 0, high: last });
            let mut words = vec![tag; union.word_count()];
            for (offset, member) in union.parts() {
                words[offset..offset + member.word_count()].copy_from_slice(&word_types(member));
            }
            words
        }
        Type::Buffer => vec![any(Primitive::Buffer)],
    }
}

/// The types directly within a type, each with the position of its first word.
pub fn parts(ty: &Type) -> SmallVec<[(usize, &Type); 4]> {
    let inner: SmallVec<[&Type; 4]> = match ty {
        Type::Tuple(items) => items.iter().collect(),
        Type::Object(object) => object.fields.iter().map(|(_, ty)| ty).collect(),
        Type::Union(union) => return union.parts().collect(),
        _ => SmallVec::new(),
    };
    let mut position = 0;
    let place = |ty: &'_ Type| {
        let start = position;
        position += ty.word_count();
        start
    };
    inner.iter().copied().map(place).zip(inner.iter().copied()).collect()
}

/// Whether a constant that is part of the type passes the test.
pub fn mentions(ty: &Type, test: &mut impl FnMut(&Constant) -> bool) -> bool {
    match ty {
        Type::Constant(constant) => test(constant),
        _ => parts(ty).into_iter().any(|(_, part)| mentions(part, test)),
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self { ty: Type::Constant(constant), words: Words::new() }
    }
}

impl Value {
    pub fn none() -> Self {
        Constant::None.into()
    }

    pub fn scalar(scalar: Scalar, words: &[ir::Value]) -> Self {
        Self { ty: Type::Scalar(scalar), words: words.into() }
    }

    pub fn int(word: ir::Value) -> Self {
        Self::scalar(Scalar::INT, &[word])
    }

    pub fn bool(word: ir::Value) -> Self {
        Self::scalar(Scalar::BOOL, &[word])
    }

    pub fn buffer(word: ir::Value) -> Self {
        Self { ty: Type::Buffer, words: smallvec![word] }
    }

    pub fn text(text: &str) -> Self {
        Constant::Str(text.into()).into()
    }

    pub fn library(name: &str) -> Self {
        Constant::Library(name.into()).into()
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        let mut words = Words::new();
        let types = items.into_iter().map(|item| {
            words.extend(item.words);
            item.ty
        });
        Self { ty: Type::Tuple(types.collect()), words }
    }

    pub fn ints(words: &[ir::Value]) -> Self {
        Self::tuple(words.iter().map(|&word| Self::int(word)))
    }

    pub fn object(class: Class, fields: impl IntoIterator<Item = (Name, Self)>) -> Self {
        let mut words = Words::new();
        let fields = fields.into_iter().map(|(name, field)| {
            words.extend(field.words);
            (name, field.ty)
        });
        Self { ty: Type::Object(Arc::new(ObjectType { class, fields: fields.collect() })), words }
    }

    /// An object of a class that the compiler knows by name.
    pub fn library_object<const N: usize>(class: &str, fields: [(&str, Self); N]) -> Self {
        Self::object(Class::Library(class.into()), fields.map(|(name, field)| (name.into(), field)))
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        match self.ty {
            Type::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        match &self.ty {
            Type::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self.as_constant()? {
            Constant::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_library_name(&self) -> Option<&str> {
        match self.as_constant()? {
            Constant::Library(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&ObjectType> {
        match &self.ty {
            Type::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The user's class, if it is an instance of one.
    pub fn host_class(&self) -> Option<&Arc<HostClass>> {
        match &self.as_object()?.class {
            Class::Host(class) => Some(class),
            Class::Library(_) => None,
        }
    }

    pub fn is_none(&self) -> bool {
        self.ty == Type::NONE
    }

    pub fn is_number(&self) -> bool {
        matches!(self.ty, Type::Scalar(_) | Type::Constant(Constant::BigInt(_)))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.ty, Type::Array(_))
    }

    /// Whether it is a `str` or `bytes` that is known while compiling.
    pub fn is_literal_text(&self) -> bool {
        matches!(self.ty, Type::Constant(Constant::Str(_) | Constant::Bytes(_)))
    }

    pub fn is_instance_of(&self, class: &str) -> bool {
        self.as_object().is_some_and(|object| matches!(&object.class, Class::Library(name) if **name == *class))
    }

    /// The items of a tuple, the fields of an object, or a union as each of its members.
    pub fn parts(&self) -> Vec<Self> {
        let part = |(start, ty): (usize, &Type)| Self {
            ty: ty.clone(),
            words: self.words[start..start + ty.word_count()].into(),
        };
        parts(&self.ty).into_iter().map(part).collect()
    }

    /// The items of a tuple or named tuple.
    pub fn items(&self) -> Option<Vec<Self>> {
        let is_named = self.host_class().is_some_and(|class| matches!(class.kind, HostClassKind::NamedTuple { .. }));
        (is_named || matches!(self.ty, Type::Tuple(_))).then(|| self.parts())
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        let position = self.as_object()?.fields.iter().position(|(field, _)| **field == *name)?;
        let (start, ty) = parts(&self.ty)[position];
        Some(Self { ty: ty.clone(), words: self.words[start..start + ty.word_count()].into() })
    }
}

impl Lowering<'_> {
    pub(super) fn int(&mut self, value: i64) -> Value {
        Value::int(self.values.int(value))
    }

    pub(super) fn bool(&mut self, value: bool) -> Value {
        Value::bool(self.values.bool(value))
    }

    pub(super) fn float(&mut self, value: f64) -> Value {
        Value::scalar(Scalar::FLOAT, &[self.values.float(Primitive::F64, value)])
    }

    /// A Python `int` of any size.
    pub(super) fn exact_int(&mut self, value: &BigInt) -> Value {
        match (value.to_i64(), value.to_u64()) {
            (Some(signed), _) => self.int(signed),
            (_, Some(unsigned)) => {
                Value::scalar(Scalar::UNSIGNED_INT, &[self.values.constant(Primitive::U64, unsigned)])
            }
            _ => Constant::BigInt(Arc::new(value.clone())).into(),
        }
    }

    /// The value of a bool or integer that is known while compiling.
    pub(super) fn known_integer(&self, value: &Value) -> Option<i128> {
        value
            .as_scalar()
            .filter(|scalar| scalar.kind() <= Kind::Integer)
            .and_then(|_| self.values.as_integer(value.words[0]))
    }

    pub(super) fn is_known(&self, value: &Value) -> bool {
        value.words.iter().all(|&word| self.values.bits(word).is_some())
    }

    /// A stand-in for a value that is absent or not yet assigned.
    pub(super) fn zeros(&mut self, ty: &Type) -> Value {
        Value {
            ty: ty.clone(),
            words: word_types(ty).into_iter().map(|(primitive, _)| self.values.zero(primitive)).collect(),
        }
    }

    /// New anchored values for the words of a type.
    pub(super) fn fresh_words(&mut self, ty: &Type) -> Words {
        word_types(ty).into_iter().map(|(primitive, range)| self.values.anchored_within(primitive, range)).collect()
    }

    /// The value with these words, except for those that its type already tells.
    pub(super) fn assemble(&mut self, ty: &Type, words: &[ir::Value]) -> Value {
        let mut words = Words::from(words);
        self.impose(ty, &mut words);
        Value { ty: ty.clone(), words }
    }

    fn impose(&mut self, ty: &Type, words: &mut [ir::Value]) {
        let Type::Array(array) = ty else {
            return parts(ty).into_iter().for_each(|(start, part)| self.impose(part, &mut words[start..]));
        };
        let (shape, rest) = words[2..].split_at_mut(array.rank);
        let contiguous = self.values.contiguous_strides(shape, array.dtype.size(), array.layout == Layout::Fortran);
        let known = match array.layout {
            Layout::C | Layout::Fortran => 0,
            Layout::Rows => array.rank.saturating_sub(1),
            Layout::Any => array.rank,
        };
        rest[known..array.rank].copy_from_slice(&contiguous[known..]);
        if array.writable {
            rest[array.rank] = self.values.bool(true);
        }
    }

    pub(super) fn encode(&mut self, words: &[ir::Value]) -> Words {
        words.iter().map(|&word| self.values.encode(word)).collect()
    }

    /// New anchored values for the encoded words of a type, and the value that they spell.
    pub(super) fn fresh_encoded(&mut self, ty: &Type, buffer_origin: ir::Origin) -> (Words, Value) {
        let (mut encoded, mut words) = (Words::new(), Words::new());
        for (primitive, range) in word_types(ty) {
            let raw = match primitive {
                Primitive::Buffer => self.values.new_buffer(buffer_origin),
                Primitive::I64 => self.values.anchored_within(primitive, range),
                _ => self.values.anchored(Primitive::I64),
            };
            encoded.push(raw);
            words.push(self.values.decode(raw, primitive));
        }
        self.restore_mirrors(ty, &mut words);
        (encoded, self.assemble(ty, &words))
    }

    /// The type in the user's terms, as a noun phrase without an article.
    pub(super) fn describe(&self, ty: &Type) -> String {
        match ty {
            Type::Array(array) => format!("{}-d array of {}", array.rank, array.dtype),
            _ if *ty == Type::NONE => "None".into(),
            Type::Union(_) if ty.as_optional().is_none() => {
                ty.members().iter().map(|member| self.describe(member)).collect::<Vec<_>>().join(" or ")
            }
            _ => self.persistent.type_variables.resolve(ty).to_string(),
        }
    }
}
