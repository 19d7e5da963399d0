//! Finds one type for values that meet, and converts them to it.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::value::{Value, Words, parts};
use super::wide_ints::{is_wide, settled_type};
use super::{Flow, Lowering};
use crate::ir::{self, Primitive};
use crate::types::{ArrayType, Constant, Kind, Layout, Number, ObjectType, Scalar, Type};

/// The NumPy types that hold a Python number exactly, as a set of bits. Only of a literal are all known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fit(u16);

/// A type, with the fit of each of its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub ty: Type,
    pub fits: SmallVec<[Fit; 4]>,
}

/// What is known of Python numbers that are one of several literals.
#[derive(Default)]
pub struct Fits {
    by_word: rustc_hash::FxHashMap<ir::Value, Fit>,
    narrowings: usize,
}

impl Fits {
    /// How often such knowledge has decided a type.
    pub fn narrowings(&self) -> usize {
        self.narrowings
    }

    pub fn forget_since(&mut self, values: &ir::Values, mark: ir::Mark) {
        self.by_word.retain(|&word, _| !values.depends_on_anchor_since(word, mark));
    }
}

pub type Join<L> = fn(&mut L, &Shape, &Shape) -> Option<Shape>;

impl Fit {
    const ALL: Self = Self(u16::MAX);

    fn of_literal(float: f64, integer: Option<i128>) -> Self {
        let holds = |number: Number| match (number.integer_range(), number.real()) {
            (Some((low, high)), _) => integer.is_some_and(|value| (low..=high).contains(&value)),
            (_, Number::Float16) => float.is_nan() || half::f16::from_f64(float).to_f64() == float,
            (_, Number::Float32) => float.is_nan() || f64::from(float as f32) == float,
            _ => true,
        };
        Self(Number::ALL.into_iter().filter(|&number| holds(number)).map(|number| 1 << number as u16).sum())
    }

    pub fn has(self, number: Number) -> bool {
        self.0 & (1 << number as u16) != 0
    }

    fn is_negative_literal(self) -> bool {
        self.has(Number::Int64) && !self.has(Number::UInt64)
    }
}

impl Shape {
    pub fn of_type(ty: Type) -> Self {
        Self { fits: smallvec![Fit::default(); ty.word_count()], ty }
    }

    fn parts(&self) -> Vec<Self> {
        let part = |(start, ty): (usize, &Type)| Self {
            ty: ty.clone(),
            fits: self.fits[start..start + ty.word_count()].into(),
        };
        parts(&self.ty).into_iter().map(part).collect()
    }

    fn optional(mut self) -> Self {
        if !matches!(self.ty, Type::Optional(_)) {
            self.fits.insert(0, Fit::default());
            self.ty = Type::Optional(self.ty.into());
        }
        self
    }

    fn present(&self) -> Self {
        if matches!(self.ty, Type::Optional(_)) { self.parts().remove(0) } else { self.clone() }
    }
}

fn join_arrays(a: &ArrayType, b: &ArrayType) -> Option<ArrayType> {
    let layout = match (a.layout, b.layout) {
        (same, other) if same == other => same,
        (Layout::C | Layout::Rows, Layout::C | Layout::Rows) => Layout::Rows,
        _ => Layout::Any,
    };
    (a.dtype == b.dtype && a.rank == b.rank).then(|| ArrayType {
        layout,
        writable: a.writable && b.writable,
        ..a.clone()
    })
}

impl Lowering<'_> {
    fn fit(&self, word: ir::Value) -> Fit {
        match (self.values.as_float(word), self.values.as_integer(word)) {
            (Some(float), _) => Fit::of_literal(float, None),
            (_, Some(integer)) => Fit::of_literal(integer as f64, Some(integer)),
            _ if self.values.primitive(word) == Primitive::Bool => Fit::ALL,
            _ => {
                let is_natural = self.values.primitive(word) == Primitive::I64 && self.values.range(word).low >= 0;
                Fit(self.fits.by_word.get(&word).map_or(0, |fit| fit.0)
                    | u16::from(is_natural) << Number::UInt64 as u16)
            }
        }
    }

    pub(super) fn shape(&self, value: &Value) -> Shape {
        Shape { ty: value.ty.clone(), fits: value.words.iter().map(|&word| self.fit(word)).collect() }.without_recipe()
    }

    /// Records what is known of a value that was made from several others.
    pub(super) fn remember_fits(&mut self, shape: &Shape, words: &[ir::Value]) {
        let known = words.iter().copied().zip(shape.fits.iter().copied());
        self.fits.by_word.extend(known.filter(|(_, fit)| *fit != Fit::default()));
    }

    fn join_scalars(&mut self, (a, a_fit): (Scalar, Fit), (b, b_fit): (Scalar, Fit)) -> Option<Scalar> {
        let is_unsigned_word = |scalar: Scalar| scalar.number == Number::UInt64;
        if (is_unsigned_word(a) && b.python && b_fit.is_negative_literal())
            || (is_unsigned_word(b) && a.python && a_fit.is_negative_literal())
        {
            return None;
        }
        match (a.python, b.python) {
            (true, true) => Some(a.promote(b)),
            (false, true) => self.join_scalars((b, b_fit), (a, a_fit)),
            (true, false) if a == Scalar::INT && is_unsigned_word(b) => Some(b),
            (true, false) if a.kind() <= b.kind() && a_fit.has(b.number) && !self.is_numba_dialect() => {
                self.fits.narrowings += usize::from(!a.number.casts_safely_to(b.number));
                Some(b)
            }
            _ if self.is_numba_dialect() => Some(Scalar::numpy(a.number.promote(b.number))),
            // NumPy's float64 for a signed integer and a uint64 would hold neither.
            _ => {
                Some(Scalar::numpy(a.number.promote(b.number))).filter(|joined| joined.kind() == a.kind().max(b.kind()))
            }
        }
    }

    /// The narrowest type that holds the values of both, if there is one.
    pub(super) fn join(&mut self, a: &Shape, b: &Shape) -> Option<Shape> {
        let common_fits = || a.fits.iter().zip(&b.fits).map(|(a, b)| Fit(a.0 & b.0)).collect();
        let is_text = |ty: &Type| matches!(ty, Type::Constant(Constant::Str(_) | Constant::Bytes(_)));
        Some(match (&a.ty, &b.ty) {
            (same, other) if same == other => Shape { ty: same.clone(), fits: common_fits() },
            (Type::Never, _) => b.clone(),
            (_, Type::Never) => a.clone(),
            (x, y) if is_wide(x) || is_wide(y) => self.join_wide(a, b)?,
            (Type::Constant(Constant::None), _) => b.clone().optional(),
            (_, Type::Constant(Constant::None)) => a.clone().optional(),
            (Type::Optional(_), _) | (_, Type::Optional(_)) => self.join(&a.present(), &b.present())?.optional(),
            (&Type::Scalar(x), &Type::Scalar(y)) => {
                let [x_fit, y_fit] = [a, b].map(|shape| Fit(shape.fits.iter().fold(u16::MAX, |all, fit| all & fit.0)));
                let ty = Type::Scalar(self.join_scalars((x, x_fit), (y, y_fit))?);
                let fit = if x.python && y.python { Fit(x_fit.0 & y_fit.0) } else { Fit::default() };
                Shape { fits: smallvec![fit; ty.word_count()], ty }
            }
            (Type::Constant(Constant::BigInt(_)), Type::Scalar(scalar))
            | (Type::Scalar(scalar), Type::Constant(Constant::BigInt(_)))
                if scalar.kind() >= Kind::Float =>
            {
                Shape::of_type(Type::Scalar(Scalar { number: scalar.number.promote(Number::Float64), ..*scalar }))
            }
            // `mask = 0`, to which flags are added in a loop.
            (Type::Object(flag), Type::Scalar(_)) if flag.is_flag() => self.join(&a.parts()[0], b)?,
            (Type::Scalar(_), Type::Object(flag)) if flag.is_flag() => self.join(b, a)?,
            (x, y) if let Some(choice) = self.join_functions(x, y) => Shape::of_type(choice),
            (Type::Array(x), Type::Array(y)) => Shape::of_type(Type::Array(join_arrays(x, y)?)),
            (Type::Tuple(x), Type::Tuple(y)) if x.len() == y.len() => {
                let (types, fits) = self.join_parts(a, b)?;
                Shape { ty: Type::Tuple(types.into()), fits }
            }
            (Type::Object(x), Type::Object(y))
                if x.class == y.class && x.fields.iter().map(|x| &x.0).eq(y.fields.iter().map(|y| &y.0)) =>
            {
                let (types, fits) = self.join_parts(a, b)?;
                let fields = x.fields.iter().map(|(name, _)| name.clone()).zip(types).collect();
                Shape { ty: Type::Object(Arc::new(ObjectType { class: x.class.clone(), fields })), fits }
            }
            (Type::Constant(text), _) if is_text(&a.ty) => {
                let dynamic = self.dynamic_text_shape(text)?;
                self.join(&dynamic, b)?
            }
            (_, ty) if is_text(ty) => self.join(b, a)?,
            (Type::Constant(x), Type::Constant(y)) => Shape::of_type(Type::Constant(self.unify(x, y)?)),
            _ => return None,
        })
    }

    fn join_parts(&mut self, a: &Shape, b: &Shape) -> Option<(Vec<Type>, SmallVec<[Fit; 4]>)> {
        let joined = a.parts().iter().zip(&b.parts()).map(|(a, b)| self.join(a, b)).collect::<Option<Vec<_>>>()?;
        let fits = joined.iter().flat_map(|part| part.fits.iter().copied()).collect();
        Some((joined.into_iter().map(|part| part.ty).collect(), fits))
    }

    fn dynamic_text_shape(&mut self, text: &Constant) -> Option<Shape> {
        let (_, dynamic) = self.trial(|this| this.call_hook("text", vec![text.clone().into()]));
        Some(Shape::of_type(dynamic.ok()?.ty))
    }

    /// The shape that holds all the values; or else two types that do not go together.
    pub(super) fn join_all<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Result<Shape, [Type; 2]> {
        self.join_all_by(values, Self::join)
    }

    pub(super) fn join_all_by<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
        join: Join<Self>,
    ) -> Result<Shape, [Type; 2]> {
        values.into_iter().try_fold(Shape::of_type(Type::Never), |joined, value| {
            join(self, &joined, &self.shape(value))
                .ok_or_else(|| [&joined.ty, &value.ty].map(|ty| settled_type(ty).clone()))
        })
    }

    /// The value as a type that [`Self::join`] found for it.
    pub(super) fn convert(&mut self, value: &Value, ty: &Type) -> Flow<Value> {
        self.note_shared(value);
        let words = match (&value.ty, ty) {
            (from, to) if from == to => return Ok(value.clone()),
            (Type::Object(flag), to) if flag.is_flag() && matches!(settled_type(to), Type::Scalar(_)) => {
                return self.convert(&value.parts()[0], ty);
            }
            (_, to) if is_wide(to) => return self.convert_to_wide(value, to),
            (from, _) if is_wide(from) => {
                let settled = self.settle(value)?;
                return self.convert(&settled, ty);
            }
            (Type::Scalar(Scalar::INT), Type::Scalar(Scalar::UNSIGNED_INT))
                if self.frame().options.overflow != crate::Overflow::Wrap =>
            {
                let is_negative = self.values.with_constant(ir::Op::Less, value.words[0], 0);
                self.overflow_if(is_negative)?;
                return self.cast(value, Scalar::UNSIGNED_INT);
            }
            (Type::Constant(Constant::None), Type::Optional(_)) => self.zeros(ty).words,
            (Type::Optional(_), Type::Optional(inner)) => {
                value.words[..1].iter().copied().chain(self.convert(&value.parts()[0], inner)?.words).collect()
            }
            (_, Type::Optional(inner)) => {
                [self.values.bool(true)].into_iter().chain(self.convert(value, inner)?.words).collect()
            }
            (Type::Scalar(Scalar::INT), &Type::Scalar(to)) if to == Scalar::numpy(Number::UInt64) => {
                return self.adapt(value, to);
            }
            (Type::Scalar(_) | Type::Constant(Constant::BigInt(_)), &Type::Scalar(to)) => return self.cast(value, to),
            (Type::Constant(Constant::Str(_) | Constant::Bytes(_)), Type::Object(_)) => {
                let dynamic = self.call_hook("text", vec![value.clone()])?;
                return self.convert(&dynamic, ty);
            }
            (_, Type::Object(_)) if let Some(choice) = self.as_choice(value, ty) => return Ok(choice),
            (Type::Array(_), Type::Array(_)) | (Type::Constant(_), Type::Constant(_)) => value.words.clone(),
            (Type::Tuple(_), Type::Tuple(_)) | (Type::Object(_), Type::Object(_))
                if parts(ty).len() == parts(&value.ty).len() =>
            {
                let mut words = Words::new();
                for (part, (_, part_type)) in value.parts().iter().zip(parts(ty)) {
                    words.extend(self.convert(part, part_type)?.words);
                }
                words
            }
            _ => return Err(self.mismatch("this value", &[value.ty.clone(), ty.clone()])),
        };
        if words.len() != ty.word_count() {
            return Err(self.mismatch("this value", &[value.ty.clone(), ty.clone()]));
        }
        Ok(Value { ty: ty.clone(), words })
    }

    pub(super) fn mismatch(&self, subject: &str, [first, second]: &[Type; 2]) -> super::Stop {
        let hint = match (first, second) {
            (Type::Array(a), Type::Array(b)) if a.rank == b.rank => {
                "give both arrays one dtype with `astype`, or use two names"
            }
            (Type::Array(_), Type::Scalar(_)) | (Type::Scalar(_), Type::Array(_)) => {
                "start it as an array, such as `np.zeros(n)`, or use two names"
            }
            (Type::Scalar(_), Type::Scalar(_)) => "no 64-bit type holds both; convert one of them, as in `np.int64(x)`",
            _ if [first, second].iter().any(|ty| matches!(ty, Type::Constant(Constant::BigInt(_)))) => {
                "a Python int has 64 bits in a kernel; use a smaller number, or a float such as `math.inf`"
            }
            _ => "make both the same kind of value, or keep them under two names",
        };
        let (first, second) = (self.describe(first), self.describe(second));
        self.error("type-conflict", format!("{subject} is {first} on one path and {second} on another"), hint)
    }
}
