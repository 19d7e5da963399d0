//! A Python `int` that may not fit in 64 bits.
//!
//! Arithmetic keeps the low bits, which are always right, and a flag that says whether they are all there is. A mask
//! clears the flag, so a hash is exact and checks nothing. Any use of the whole number *settles* it, and raises
//! OverflowError if the flag is set. A wide int lives only in variables, and between operators and inlined calls.

use num_bigint::BigInt;

use super::flow::Exception;
use super::join::{Joining, Shape};
use super::scopes::Storage;
use super::value::{Value, mentions, parts};
use super::{Flow, Lowering, Stop};
use crate::Overflow;
use crate::ir::{self, Op, Primitive};
use crate::types::{Class, Constant, Kind, Number, ObjectType, Scalar, Type};

const WIDE_INT: &str = "builtins.int";
const OVERFLOW: &str = "integer overflow: a Python int has 64 bits in a kernel, and this result does not fit\n\
    hint: compute with floats, or reduce it at each step with `% m` or `& 0xFFFFFFFFFFFFFFFF`; \
    the option `overflow=\"wrap\"` lets it wrap";
/// Words in a recipe. Two products and a few terms take half as many.
const RECIPE_LIMIT: usize = 24;

#[derive(Clone)]
pub struct WideInt {
    /// A signed or an unsigned int.
    pub low: Value,
    /// Whether the number differs from `low`.
    pub spills: ir::Value,
    /// If it spills, the top bits of `low` that a shift down has filled with wrong ones, as a uint64.
    pub unknown: Option<ir::Value>,
    /// How it was made, for `core/wide_integers.py` to repeat in 128 bits: `(symbol, left, right)`.
    pub recipe: Option<Value>,
}

impl WideInt {
    pub fn word(&self) -> ir::Value {
        self.low.words[0]
    }

    pub fn is_unsigned(&self) -> bool {
        self.low.as_scalar() == Some(Scalar::UNSIGNED_INT)
    }

    /// Its recipe, or else `(low, spills)`.
    pub fn tree(&self) -> Value {
        self.recipe.clone().unwrap_or_else(|| Value::tuple([self.low.clone(), Value::bool(self.spills)]))
    }

    pub fn recipe_of(symbol: &str, left: &Self, right: &Self) -> Option<Value> {
        Some(Value::tuple([Value::text(symbol), left.tree(), right.tree()])).filter(|it| it.words.len() <= RECIPE_LIMIT)
    }

    fn recipe_has(&self, symbols: &[&str]) -> bool {
        let is_wanted =
            &mut |constant: &Constant| matches!(constant, Constant::Str(text) if symbols.contains(&&**text));
        self.recipe.as_ref().is_some_and(|recipe| mentions(&recipe.ty, is_wanted))
    }

    /// Whether it is meant to pass 64 bits on the way to a smaller result. A sum of signed ints is not, and code for
    /// that case would hide `(i + n - 1) % n` from the passes.
    pub fn is_worth_repeating(&self) -> bool {
        fn has_unsigned(ty: &Type) -> bool {
            *ty == Type::Scalar(Scalar::UNSIGNED_INT) || parts(ty).into_iter().any(|(_, part)| has_unsigned(part))
        }
        self.recipe_has(&["*", "<<"]) || self.recipe.as_ref().is_some_and(|recipe| has_unsigned(&recipe.ty))
    }

    fn into_object(self) -> Value {
        let unknown = self.unknown.map_or(Value::none(), |mask| Value::scalar(Scalar::numpy(Number::UInt64), &[mask]));
        let fields = [
            (".low", self.low),
            (".spills", Value::bool(self.spills)),
            (".unknown", unknown),
            (".recipe", self.recipe.unwrap_or(Value::none())),
        ];
        Value::library_object(WIDE_INT, fields)
    }
}

fn wide_fields(ty: &Type) -> Option<&ObjectType> {
    match ty {
        Type::Object(object) if matches!(&object.class, Class::Library(name) if **name == *WIDE_INT) => Some(object),
        _ => None,
    }
}

pub fn is_wide(ty: &Type) -> bool {
    wide_fields(ty).is_some()
}

/// Whether it is wide, or a union with such a member.
pub fn may_be_wide(ty: &Type) -> bool {
    ty.members().iter().any(is_wide)
}

/// Whether it is that of a Python int at run time, of any width.
pub fn is_int(ty: &Type) -> bool {
    matches!(settled_type(ty), Type::Scalar(Scalar::INT | Scalar::UNSIGNED_INT))
}

/// The type that a value has once it is settled.
pub fn settled_type(ty: &Type) -> &Type {
    wide_fields(ty).map_or(ty, |object| &object.fields[0].1)
}

pub fn has_recipe(ty: &Type) -> bool {
    wide_fields(ty).is_some_and(|object| object.fields[3].1 != Type::NONE)
}

fn has_unknown_bits(ty: &Type) -> bool {
    wide_fields(ty).is_some_and(|object| object.fields[2].1 != Type::NONE)
}

impl Value {
    pub fn is_python_int(&self) -> bool {
        match settled_type(&self.ty) {
            Type::Scalar(scalar) => scalar.python && scalar.kind() <= Kind::Integer,
            ty => matches!(ty, Type::Constant(Constant::BigInt(_))),
        }
    }
}

impl Shape {
    /// The wide form of the shape of a Python int, which has no recipe. Any other shape stays as it is.
    pub fn widened(self, has_unknown_bits: bool) -> Self {
        if !matches!(self.ty, Type::Scalar(Scalar::INT | Scalar::UNSIGNED_INT)) {
            return self;
        }
        let unknown = if has_unknown_bits { Type::Scalar(Scalar::numpy(Number::UInt64)) } else { Type::NONE };
        let fields = [
            (".low", self.ty),
            (".spills", Type::Scalar(Scalar::BOOL)),
            (".unknown", unknown),
            (".recipe", Type::NONE),
        ];
        let fields = fields.map(|(name, ty)| (name.into(), ty)).into();
        let mut wide =
            Self::of_type(Type::Object(ObjectType { class: Class::Library(WIDE_INT.into()), fields }.into()));
        wide.fits[0] = self.fits[0];
        wide
    }

    pub fn settled(&self) -> Self {
        let ty = settled_type(&self.ty).clone();
        Self { fits: self.fits[..ty.word_count()].into(), ty }
    }

    pub fn without_recipe(self) -> Self {
        if is_wide(&self.ty) { self.settled().widened(has_unknown_bits(&self.ty)) } else { self }
    }
}

impl Lowering<'_> {
    /// Whether the arithmetic of Python ints here must not wrap.
    pub(super) fn is_exact(&self) -> bool {
        self.frame().options.overflow != Overflow::Wrap && self.is_users_arithmetic()
    }

    /// Whether a variable, an argument or a result may be wide. A handler that expects the error needs it at once.
    pub(super) fn may_stay_wide(&self) -> bool {
        self.frame().options.overflow != Overflow::Raise || !self.control.is_protected()
    }

    /// Any Python int or bool. One beyond 64 bits is its low bits, and spills.
    pub(super) fn as_wide_int(&mut self, value: &Value) -> Flow<WideInt> {
        if is_wide(&value.ty) {
            let [low, spills, unknown, recipe] = value.parts().try_into().expect("a wide int has four fields");
            let (unknown, recipe) = (unknown.words.first().copied(), Some(recipe).filter(|recipe| !recipe.is_none()));
            return Ok(WideInt { low, spills: spills.words[0], unknown, recipe });
        }
        let (low, spills) = match value.as_constant() {
            Some(Constant::BigInt(big)) => return self.wide_constant(big),
            _ if value.as_scalar() == Some(Scalar::BOOL) => (self.cast(value, Scalar::INT)?, false),
            _ => (value.clone(), false),
        };
        Ok(WideInt { low, spills: self.values.bool(spills), unknown: None, recipe: None })
    }

    /// One of up to 128 bits, such as the product of two constants, has its two halves for a recipe.
    fn wide_constant(&mut self, big: &BigInt) -> Flow<WideInt> {
        let (low, high) = (self.low_bits(big)?, big >> 64u8);
        let recipe = u64::try_from(&high).is_ok().then(|| {
            let [high, count, low] = [self.exact_int(&high), self.int(64), low.clone()]
                .map(|part| Value::tuple([part, Value::bool(self.values.bool(false))]));
            Value::tuple([Value::text("+"), Value::tuple([Value::text("<<"), high, count]), low])
        });
        Ok(WideInt { low, spills: self.values.bool(true), unknown: None, recipe })
    }

    /// A plain int if it cannot spill.
    pub(super) fn wide_value(&self, wide: WideInt) -> Value {
        if self.values.as_bool(wide.spills) == Some(false) { wide.low } else { wide.into_object() }
    }

    /// Makes up for the bits that a shift down has missed, as in `a * b >> 64`.
    pub(super) fn refined(&mut self, wide: WideInt) -> Flow<WideInt> {
        let Some(unknown) = wide.unknown.filter(|_| wide.recipe_has(&[">>"])) else { return Ok(wide) };
        let (spills, scalar) = (self.values.unary(Op::Rarely, wide.spills), self.require_number(&wide.low)?);
        let repeated = self.conditional(spills, |this, spills| {
            if !spills {
                return Ok(Value::tuple([wide.low.clone(), this.bool(false), this.bool(false)]));
            }
            let is_unsigned = this.bool(wide.is_unsigned());
            let found = this.call_hook("repeat_exactly", vec![wide.tree(), is_unsigned])?.words;
            let exact = this.values.convert(found[0], this.values.primitive(wide.word()));
            let low = Value::scalar(scalar, &[this.values.select(found[2], wide.word(), exact)]);
            Ok(Value::tuple([low, Value::bool(found[1]), Value::bool(found[2])]))
        })?;
        let (words, none) = (&repeated.words, self.values.zero(Primitive::U64));
        let unknown = Some(self.values.select(words[2], unknown, none));
        Ok(WideInt { low: Value::scalar(scalar, &words[..1]), spills: words[1], unknown, recipe: None })
    }

    /// The value as a plain one, raising OverflowError if it does not fit.
    pub(super) fn settle(&mut self, value: &Value) -> Flow<Value> {
        if !may_be_wide(&value.ty) {
            return Ok(value.clone());
        } else if value.is_union() {
            return self.each_member(value, &mut |this, member| this.settle(&member));
        }
        let wide = self.as_wide_int(value)?;
        self.settle_wide(wide)
    }

    pub(super) fn settle_wide(&mut self, wide: WideInt) -> Flow<Value> {
        // The error names the operation, and not the use.
        let origin =
            if self.values.bits(wide.spills).is_some() { self.values.site } else { self.values.site_of(wide.spills) };
        let wide = self.refined(wide)?;
        let site = std::mem::replace(&mut self.values.site, origin);
        let outcome = self.overflow_if(wide.spills);
        self.values.site = site;
        outcome.map(|()| wide.low)
    }

    /// Settles the value of a variable, which is plain from then on unless a loop would have to carry it for that.
    pub(super) fn settle_variable(&mut self, name: &str, value: &Value) -> Flow<Value> {
        let settled = self.settle(value)?;
        let is_from_this_loop = self.control.loops().last().is_none_or(|&start| self.value_is_newer_than(value, start));
        if let Some((frame, local)) = self.find_variable(name).filter(|_| is_from_this_loop)
            && let Storage::Open(base) = self.scopes[frame].storage
        {
            self.scopes.variables[base + local] = self.bound(settled.clone());
        }
        Ok(settled)
    }

    pub(super) fn overflow(&mut self) -> Stop {
        let exception = Exception::builtin("OverflowError", OVERFLOW, &[]);
        if self.frame().options.overflow == Overflow::Raise { self.raise(exception) } else { self.give_up(exception) }
    }

    pub(super) fn overflow_if(&mut self, condition: ir::Value) -> Flow<()> {
        self.conditional(condition, |this, holds| if holds { Err(this.overflow()) } else { Ok(Value::none()) })
            .map(drop)
    }

    /// [`Self::join`] for two ints, of which either is wide.
    pub(super) fn join_wide(&mut self, a: &Shape, b: &Shape) -> Option<Shape> {
        let low = self.join(&a.settled(), &b.settled(), Joining::Promoting)?;
        Some(low.widened(has_unknown_bits(&a.ty) || has_unknown_bits(&b.ty)))
    }

    /// [`Self::convert`] to a wide type.
    pub(super) fn convert_to_wide(&mut self, value: &Value, ty: &Type) -> Flow<Value> {
        let wide = self.as_wide_int(value)?;
        let mut wide = WideInt { recipe: None, ..self.refined(wide)? };
        if *settled_type(ty) == Type::Scalar(Scalar::UNSIGNED_INT) {
            let is_negative = self.values.with_constant(Op::Less, wide.word(), 0);
            wide.spills = self.values.or(wide.spills, is_negative);
            wide.low = self.cast(&wide.low, Scalar::UNSIGNED_INT)?;
        }
        if has_unknown_bits(ty) {
            wide.unknown = wide.unknown.or_else(|| Some(self.values.zero(Primitive::U64)));
        }
        Ok(wide.into_object())
    }
}
