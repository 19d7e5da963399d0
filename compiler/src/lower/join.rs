//! Finds the type of a value that comes from one of several paths.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::value::{Value, parts};
use super::wide_ints::{has_recipe, is_int, is_wide, settled_type};
use crate::ir::{self, Primitive};
use crate::types::{ArrayType, Class, Constant, HostClassKind, Kind, Layout, Number, ObjectType, Scalar, Type};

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

/// What becomes of numbers of different types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joining {
    /// Each keeps its own, in a union.
    Exact,
    /// Likewise, at the head of a loop. A negative seed may meet a masked hash there, and is then wide.
    Carried,
    /// Likewise, for the results of one operation on each member of a union. Wide ints and constant text stay so.
    Members,
    /// They are converted to one type, as Numba does and as the library's numerical code expects.
    Promoting,
}

/// More members than this come from a type that keeps growing, like a tuple that a loop adds to.
const FORM_LIMIT: usize = 12;
const MEMBER_LIMIT: usize = 64;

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

    fn members(&self) -> Vec<Self> {
        if matches!(self.ty, Type::Union(_)) { self.parts() } else { vec![self.clone()] }
    }

    fn union(members: &[Self]) -> Self {
        if let [only] = members {
            return only.clone();
        }
        let ty = Type::union(members.iter().map(|member| member.ty.clone()));
        let mut fits: SmallVec<[Fit; 4]> = smallvec![Fit::ALL; ty.word_count()];
        for (offset, part) in parts(&ty) {
            for member in members.iter().filter(|member| member.ty == *part) {
                fits[offset..].iter_mut().zip(&member.fits).for_each(|(fit, own)| fit.0 &= own.0);
            }
        }
        Self { ty, fits }
    }
}

fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::Constant(Constant::Str(_) | Constant::Bytes(_)))
}

/// Whether a value of the first type is literal text, and the second is the type of such text at run time.
pub fn is_literal_of(literal: &Type, ty: &Type) -> bool {
    match literal {
        Type::Constant(Constant::Str(_)) => *ty == Type::text("builtins.str"),
        Type::Constant(Constant::Bytes(_)) => *ty == Type::text("builtins.bytes"),
        _ => false,
    }
}

/// Whether two objects have one class and the same fields. In a class of the library, a constant or an array's dtype
/// is part of what the object is, as the unit of a time or the function of a bound method.
pub fn are_one_kind(a: &ObjectType, b: &ObjectType) -> bool {
    let is_type = |constant: &Constant| matches!(constant, Constant::Type(_) | Constant::TypeVariable(_));
    let agree = |x: &Type, y: &Type| match (x, y) {
        _ if x == y || matches!(&a.class, Class::Host(class) if class.kind != HostClassKind::Exception) => true,
        (Type::Constant(x), Type::Constant(y)) => is_type(x) && is_type(y),
        (Type::Array(x), Type::Array(y)) => join_arrays(x, y).is_some(),
        (Type::Object(x), Type::Object(y)) => are_one_kind(x, y),
        (Type::Tuple(x), Type::Tuple(y)) => x.len() == y.len(),
        _ => x.members().iter().chain(y.members()).all(|it| matches!(it, Type::Scalar(_)) || *it == Type::NONE),
    };
    a.class == b.class
        && a.fields.len() == b.fields.len()
        && a.fields.iter().zip(&b.fields).all(|((name, x), (other, y))| name == other && agree(x, y))
}

pub fn join_arrays(a: &ArrayType, b: &ArrayType) -> Option<ArrayType> {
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

    /// The word of an int's mirror, if it has one that is known to hold it.
    pub(super) fn exact_mirror(&mut self, int: &Value, to: Scalar) -> Option<ir::Value> {
        let mirror = self.mirrored(int, to).filter(|_| self.fit(int.words[0]).has(to.number))?;
        self.fits.narrowings += 1;
        Some(mirror.words[0])
    }

    pub(super) fn shape(&self, value: &Value) -> Shape {
        self.whole_shape(value).without_recipe()
    }

    fn whole_shape(&self, value: &Value) -> Shape {
        Shape { ty: value.ty.clone(), fits: value.words.iter().map(|&word| self.fit(word)).collect() }
    }

    /// Records what is known of a value that was made from several others.
    pub(super) fn remember_fits(&mut self, shape: &Shape, words: &[ir::Value]) {
        let known = words.iter().copied().zip(shape.fits.iter().copied());
        self.fits.by_word.extend(known.filter(|(_, fit)| *fit != Fit::default()));
    }

    fn promote_scalars(&mut self, (a, a_fit): (Scalar, Fit), (b, b_fit): (Scalar, Fit)) -> Option<Scalar> {
        let is_unsigned_word = |scalar: Scalar| scalar.number == Number::UInt64;
        if (is_unsigned_word(a) && b.python && b_fit.is_negative_literal())
            || (is_unsigned_word(b) && a.python && a_fit.is_negative_literal())
        {
            return None;
        }
        match (a.python, b.python) {
            (true, true) => Some(a.promote(b)),
            (false, true) => self.promote_scalars((b, b_fit), (a, a_fit)),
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

    /// How values meet in the current function.
    pub(super) fn joining(&self) -> Joining {
        if self.frame().promotes { Joining::Promoting } else { Joining::Exact }
    }

    /// The narrowest type that holds the values of both, unless it would have too many members.
    pub(super) fn join(&mut self, a: &Shape, b: &Shape, mut how: Joining) -> Option<Shape> {
        match (&a.ty, &b.ty) {
            (Type::Never, _) => return Some(b.clone()),
            (_, Type::Never) => return Some(a.clone()),
            (x, y) if x == y => return self.join_alike(a, b, how),
            _ if how != Joining::Members
                && let Some(int) = self.join_wide_forms(a, b, how) =>
            {
                return Some(int);
            }
            (x, y)
                if is_int(x)
                    && is_int(y)
                    && let Some(int) = self.join_alike(a, b, how) =>
            {
                return Some(int);
            }
            _ => {}
        }
        // Numbers that have been kept apart are the user's.
        let has_numbers =
            |ty: &Type| ty.members().iter().filter(|member| matches!(member, Type::Scalar(_))).count() > 1;
        if how == Joining::Promoting && (has_numbers(&a.ty) || has_numbers(&b.ty)) {
            how = Joining::Exact;
        }
        let settled = |member: Shape| if how == Joining::Members { member } else { member.settled() };
        let mut members: Vec<_> = a.members().into_iter().map(settled).collect();
        for new in b.members().into_iter().map(settled) {
            let equal = members.iter().position(|member| member.ty == new.ty);
            let mut candidates = equal.into_iter().chain(0..members.len());
            let member_how = if how == Joining::Carried { Joining::Exact } else { how };
            match candidates.find_map(|place| Some((place, self.join_alike(&members[place], &new, member_how)?))) {
                Some((place, joined)) => members[place] = joined,
                None => members.push(new),
            }
        }
        let joined = Shape::union(&members);
        self.note_union(&joined.ty);
        let is_form = |member: &&Shape| matches!(member.ty, Type::Array(_) | Type::Tuple(_));
        let has_room = how == Joining::Members || members.iter().filter(is_form).count() <= FORM_LIMIT;
        (has_room && members.len() <= MEMBER_LIMIT).then_some(joined)
    }

    /// Ints of which some are wide stay so. Except at a loop's head, one that may be negative stays apart from the
    /// unsigned ones.
    fn join_wide_forms(&mut self, a: &Shape, b: &Shape, how: Joining) -> Option<Shape> {
        let types = || a.ty.members().iter().chain(b.ty.members());
        (types().all(is_int) && types().any(is_wide)).then_some(())?;
        let is_signed = |form: &Shape| *settled_type(&form.ty) == Type::Scalar(Scalar::INT);
        let forms = [a.members(), b.members()].concat();
        let parts_signs = how == Joining::Exact
            && self.frame().options.overflow != crate::Overflow::Wrap
            && forms.iter().any(|form| is_signed(form) && !form.fits[0].has(Number::UInt64));
        let (first, second): (Vec<_>, Vec<_>) = forms.into_iter().partition(|form| !parts_signs || is_signed(form));
        let mut joined = Vec::new();
        for group in [first, second].into_iter().filter(|group| !group.is_empty()) {
            let first = group[0].clone().without_recipe();
            joined.push(group[1..].iter().try_fold(first, |int, form| {
                match is_wide(&int.ty) || is_wide(&form.ty) {
                    true => self.join_wide(&int, form),
                    false => self.join_alike(&int, form, how),
                }
            })?);
        }
        let joined = Shape::union(&joined);
        self.note_union(&joined.ty);
        Some(joined)
    }

    /// One type for both that is not a union of the two, if there is one.
    fn join_alike(&mut self, a: &Shape, b: &Shape, how: Joining) -> Option<Shape> {
        let promotes = how == Joining::Promoting;
        let within = if how == Joining::Carried { Joining::Exact } else { how };
        Some(match (&a.ty, &b.ty) {
            (x, y) if x == y => {
                Shape { ty: x.clone(), fits: a.fits.iter().zip(&b.fits).map(|(a, b)| Fit(a.0 & b.0)).collect() }
            }
            (x, y) if how == Joining::Members && (has_recipe(x) || has_recipe(y)) => return None,
            (x, y) if is_wide(x) || is_wide(y) => (is_int(x) && is_int(y)).then(|| self.join_wide(a, b))??,
            (&Type::Scalar(x), &Type::Scalar(y)) => {
                let [x_fit, y_fit] = [a, b].map(|shape| Fit(shape.fits.iter().fold(u16::MAX, |all, fit| all & fit.0)));
                let are_ints = is_int(&a.ty) && is_int(&b.ty);
                let may_be_negative = !(if x == Scalar::INT { x_fit } else { y_fit }).has(Number::UInt64);
                let is_mixed = are_ints && may_be_negative && self.frame().options.overflow != crate::Overflow::Wrap;
                if !promotes && (!are_ints || (is_mixed && how != Joining::Carried)) {
                    return None;
                }
                let ty = Type::Scalar(self.promote_scalars((x, x_fit), (y, y_fit))?);
                let fit = if x.python && y.python { Fit(x_fit.0 & y_fit.0) } else { Fit::default() };
                let joined = Shape { fits: smallvec![fit; ty.word_count()], ty };
                if is_mixed && !promotes { joined.widened(false) } else { joined }
            }
            (Type::Constant(Constant::BigInt(_)), Type::Scalar(scalar))
            | (Type::Scalar(scalar), Type::Constant(Constant::BigInt(_)))
                if promotes && scalar.kind() >= Kind::Float =>
            {
                Shape::of_type(Type::Scalar(Scalar { number: scalar.number.promote(Number::Float64), ..*scalar }))
            }
            (Type::Array(x), Type::Array(y)) => Shape::of_type(Type::Array(join_arrays(x, y)?)),
            (Type::Tuple(x), Type::Tuple(y)) if x.len() == y.len() => {
                let (types, fits) = self.join_parts(a, b, within)?;
                Shape { ty: Type::Tuple(types.into()), fits }
            }
            (Type::Object(x), Type::Object(y)) if are_one_kind(x, y) => {
                let (types, fits) = self.join_parts(a, b, within)?;
                // Two containers whose items cannot have one type.
                let has_parted = |ty: &Type| matches!(ty.members(), [.., Type::Constant(_), Type::Constant(_)]);
                if matches!(x.class, Class::Library(_)) && types.iter().any(has_parted) {
                    return None;
                }
                let fields = x.fields.iter().map(|(name, _)| name.clone()).zip(types).collect();
                Shape { ty: Type::Object(Arc::new(ObjectType { class: x.class.clone(), fields })), fits }
            }
            (x, y) if is_literal_of(x, y) => Shape::of_type(y.clone()),
            (x, y) if is_literal_of(y, x) => Shape::of_type(x.clone()),
            (x, y) if is_text(x) && how != Joining::Members => {
                let both = ["builtins.str", "builtins.bytes"].map(Type::text);
                Shape::of_type(both.into_iter().find(|text| is_literal_of(x, text) && is_literal_of(y, text))?)
            }
            (Type::Constant(x), Type::Constant(y)) => Shape::of_type(Type::Constant(self.unify(x, y)?)),
            _ => return None,
        })
    }

    fn join_parts(&mut self, a: &Shape, b: &Shape, how: Joining) -> Option<(Vec<Type>, SmallVec<[Fit; 4]>)> {
        let joined = a.parts().iter().zip(&b.parts()).map(|(a, b)| self.join(a, b, how)).collect::<Option<Vec<_>>>()?;
        let fits = joined.iter().flat_map(|part| part.fits.iter().copied()).collect();
        Some((joined.into_iter().map(|part| part.ty).collect(), fits))
    }

    /// The shape that holds all the values; or else two types that do not go together.
    pub(super) fn join_all<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
        how: Joining,
    ) -> Result<Shape, [Type; 2]> {
        values.into_iter().try_fold(Shape::of_type(Type::Never), |joined, value| {
            let shape = if how == Joining::Members { self.whole_shape(value) } else { self.shape(value) };
            self.join(&joined, &shape, how).ok_or_else(|| [&joined.ty, &value.ty].map(|ty| settled_type(ty).clone()))
        })
    }

    pub(super) fn mismatch(&self, subject: &str, [first, second]: &[Type; 2]) -> super::Stop {
        if first == second {
            let message = format!("{subject} holds an inner function whose variables differ from path to path");
            return self.error("type-conflict", message, "define the function once, and pass it those as arguments");
        }
        self.error(
            "type-conflict",
            format!("{subject} would have too many types"),
            "use a list or an array for what grows",
        )
    }
}
