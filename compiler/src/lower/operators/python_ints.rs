//! The operators of Python's `int`, which is exact while compiling, and has 64 bits at run time.
//!
//! Masking to 64 bits, as hashes do, gives a number that may be above 2**63. Such an int is read as
//! unsigned, and so is what is made from it for as long as the result cannot be negative. A result
//! that may not fit is [wide](crate::lower::wide_ints), unless the function wraps.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::ir::{self, Op, Primitive, Range};
use crate::lower::value::{Value, primitive_of};
use crate::lower::wide_ints::{WideInt, is_wide};
use crate::lower::{Flow, Lowering, Stop};
use crate::syntax::BinaryOp;
use crate::types::{Constant, Scalar};

/// Up to this exponent a power is a chain of products.
const MULTIPLIED_POWERS: i128 = 8;
/// Bits in an integer that is computed while compiling.
const CONSTANT_BITS: u64 = 4096;

/// The result, unless it raises or is too large.
fn evaluate(op: BinaryOp, a: &BigInt, b: &BigInt) -> Option<BigInt> {
    let count = || b.to_u32().filter(|&count| u64::from(count) <= CONSTANT_BITS);
    let remainder = || (!b.is_zero()).then(|| ((a % b) + b) % b);
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::FloorDivide => (a - remainder()?) / b,
        BinaryOp::Remainder => remainder()?,
        BinaryOp::Power => a.pow(count().filter(|&count| u64::from(count) * a.bits() <= 2 * CONSTANT_BITS)?),
        BinaryOp::ShiftLeft => a << count()?,
        BinaryOp::ShiftRight => a >> count()?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Divide | BinaryOp::MatrixMultiply => return None,
    };
    (result.bits() <= CONSTANT_BITS).then_some(result)
}

fn int_type(is_unsigned: bool) -> Scalar {
    if is_unsigned { Scalar::UNSIGNED_INT } else { Scalar::INT }
}

impl Lowering<'_> {
    pub(super) fn exact_value(&self, value: &Value) -> Option<BigInt> {
        match value.as_constant() {
            Some(Constant::BigInt(big)) => Some((**big).clone()),
            _ => self.known_integer(value).map(BigInt::from),
        }
    }

    pub(in crate::lower) fn too_large(&self) -> Stop {
        let hint = "a Python int has 64 bits in a kernel; use a float, or mask it with `& 0xFFFFFFFFFFFFFFFF`";
        self.error("integer-size", "this integer does not fit in 64 bits", hint)
    }

    pub(in crate::lower) fn low_bits(&mut self, big: &BigInt) -> Flow<Value> {
        let low = self.exact_int(&(big & BigInt::from(u64::MAX)));
        if big.is_negative() { self.cast(&low, Scalar::INT) } else { Ok(low) }
    }

    pub(super) fn binary_python_ints(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Flow<Value> {
        use BinaryOp::{Add, And, FloorDivide, Multiply, Or, Power, Remainder, ShiftRight, Subtract, Xor};
        let exact = [left, right].map(|operand| self.exact_value(operand));
        if let [Some(a), Some(b)] = &exact
            && let Some(result) = evaluate(op, a, b)
        {
            return Ok(self.exact_int(&result));
        }
        if let Some(divisor) = exact[1].as_ref().filter(|it| it.is_positive() && it.magnitude().count_ones() == 1) {
            let count = divisor.bits() - 1;
            if op == Remainder && (count == 64 || is_wide(&left.ty) || (count > 64 && self.is_exact())) {
                let mask = self.exact_int(&(divisor - 1));
                return self.binary_python_ints(And, left, &mask);
            } else if op == FloorDivide && (count >= 64 || is_wide(&left.ty)) {
                let count = self.int(count as i64);
                return self.binary_python_ints(ShiftRight, left, &count);
            }
        }

        // The low bits of the other operators' operands do not decide those of their results.
        let needs_low_bits = matches!(op, Add | Subtract | Multiply | And | Or | Xor);
        if !needs_low_bits && [left, right].iter().any(|operand| operand.as_constant().is_some()) {
            return Err(self.too_large());
        }
        let right = if needs_low_bits { right.clone() } else { self.settle(right)? };
        if op == Power
            && self.is_users_arithmetic()
            && !self.is_numba_dialect()
            && self.values.range(right.words[0]).low < 0
        {
            return self.power_of_any_sign(left, &right);
        }
        let (x, y) = (self.as_wide_int(left)?, self.as_wide_int(&right)?);
        let result = match (op, self.known_integer(&right)) {
            (FloorDivide | Remainder, _) => return self.divide_python_ints(op, x, &y),
            _ if !self.is_exact() => return self.wrapping(op, &x, &y),
            (Add | Subtract | Multiply, _) => self.ring_operation(op, x, y)?,
            (And | Or | Xor, _) => self.bitwise_operation(op, x, y)?,
            (Power, Some(exponent @ 1..=MULTIPLIED_POWERS)) => self.multiplied_power(&x, exponent)?,
            (Power, _) => self.power(x, &y)?,
            (ShiftRight, _) => self.shift_down(x, &y)?,
            _ => self.shift_up(x, &y)?,
        };
        Ok(self.wide_value(result))
    }

    /// An int to a negative power is a float.
    fn power_of_any_sign(&mut self, base: &Value, exponent: &Value) -> Flow<Value> {
        let is_negative = self.values.with_constant(Op::Less, exponent.words[0], 0);
        self.fork(is_negative, |this, is_negative| {
            if is_negative {
                let base = this.settle(base)?;
                let base = this.cast(&base, Scalar::FLOAT)?;
                return this.binary(BinaryOp::Power, &base, exponent);
            }
            let natural = Value::int(this.values.with_constant(Op::Maximum, exponent.words[0], 0));
            this.binary_python_ints(BinaryOp::Power, base, &natural)
        })
    }

    fn is_negative(&mut self, number: &WideInt) -> ir::Value {
        self.values.with_constant(Op::Less, number.word(), 0)
    }

    fn is_natural(&self, number: &WideInt) -> bool {
        self.values.range(number.word()).low >= 0
    }

    /// An unsigned int as a signed one, if that holds it.
    fn narrowest(&mut self, int: Value) -> Flow<Value> {
        let fits_signed = Range::of(Primitive::I64).contains(self.values.range(int.words[0]));
        if fits_signed { self.cast(&int, Scalar::INT) } else { Ok(int) }
    }

    /// The low bits of the result.
    fn wrapping(&mut self, op: BinaryOp, x: &WideInt, y: &WideInt) -> Flow<Value> {
        let is_unsigned = (x.is_unsigned() || y.is_unsigned())
            && match op {
                BinaryOp::Subtract => false,
                BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => true,
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::Power => x.is_unsigned(),
                _ => self.is_natural(x) && self.is_natural(y),
            };
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let is_negative = self.is_negative(y);
            let is_valid = self.values.not(is_negative);
            self.check(is_valid, "ValueError", "negative shift count", &[])?;
        } else if op == BinaryOp::Power && is_unsigned {
            self.call_hook("natural_exponent", vec![y.low.clone()])?;
        }
        let scalar = int_type(is_unsigned);
        let (a, b) = (self.cast(&x.low, scalar)?, self.cast(&y.low, scalar)?);
        let result = self.compute(op, &a, &b, scalar)?;
        self.narrowest(result)
    }

    /// A result whose own operation overflows under this condition, and that has no recipe.
    fn made_from(&mut self, low: Value, overflows: ir::Value, x: &WideInt, y: &WideInt) -> WideInt {
        let inherited = self.values.or(x.spills, y.spills);
        let (spills, none) = (self.values.or(inherited, overflows), self.values.zero(Primitive::U64));
        // An operand's bits are unknown only while it spills itself.
        let unknown = [x, y].map(|operand| match operand.unknown? {
            unknown if operand.spills == spills => Some(unknown),
            unknown => Some(self.values.select(operand.spills, unknown, none)),
        });
        let unknown = unknown.into_iter().flatten().reduce(|a, b| self.values.or(a, b));
        WideInt { low, spills, unknown, recipe: None }
    }

    /// The bits that a word may have set, as far as a few steps of looking show.
    fn possible_bits(&self, word: ir::Value, steps: usize) -> u64 {
        match self.values.operation(word) {
            Some((Op::Or, &[a, b]) | (Op::Select, &[_, a, b])) if steps > 0 => {
                self.possible_bits(a, steps - 1) | self.possible_bits(b, steps - 1)
            }
            _ => self.values.bits(word).unwrap_or(u64::MAX),
        }
    }

    fn ring_operation(&mut self, op: BinaryOp, mut x: WideInt, mut y: WideInt) -> Flow<WideInt> {
        let recipe = WideInt::recipe_of(op.spelling().0, &x, &y);
        if recipe.is_none() {
            (x, y) = (self.refined(x)?, self.refined(y)?);
        }
        let (low, operands) = (self.wrapping(op, &x, &y)?, [x.word(), y.word()]);
        let (plain, test) = match op {
            BinaryOp::Add => (Op::Add, Op::AddOverflows),
            BinaryOp::Subtract => (Op::Subtract, Op::SubtractOverflows),
            _ => (Op::Multiply, Op::MultiplyOverflows),
        };
        let holds = Range::of(self.values.primitive(low.words[0]));
        let overflows = if self.values.exact_range(plain, &operands).is_some_and(|range| holds.contains(range)) {
            self.values.bool(false)
        } else if x.is_unsigned() || y.is_unsigned() {
            self.values.has_wrapped(plain, operands, low.words[0])
        } else {
            self.values.pure(test, Primitive::Bool.into(), &operands)
        };
        Ok(WideInt { recipe, ..self.made_from(low, overflows, &x, &y) })
    }

    fn bitwise_operation(&mut self, op: BinaryOp, x: WideInt, y: WideInt) -> Flow<WideInt> {
        if op == BinaryOp::And {
            // A mask usually leaves none of the bits that a shift down has missed.
            let masked = self.masked(&x, &y)?;
            if self.values.as_bool(masked.spills) == Some(false) {
                return Ok(masked);
            }
        }
        let (x, y) = (self.refined(x)?, self.refined(y)?);
        if op == BinaryOp::And {
            return self.masked(&x, &y);
        }
        let (low, signs) = (self.wrapping(op, &x, &y)?, [self.is_negative(&x), self.is_negative(&y)]);
        let is_mixed = self.values.bool(x.is_unsigned() != y.is_unsigned());
        let is_negative = self.values.or(signs[0], signs[1]);
        let overflows = self.values.and(is_mixed, is_negative);
        Ok(self.made_from(low, overflows, &x, &y))
    }

    /// `x & y`, for which either may spill if the other is a natural number that hides its unknown bits.
    fn masked(&mut self, x: &WideInt, y: &WideInt) -> Flow<WideInt> {
        let (low, never) = (self.wrapping(BinaryOp::And, x, y)?, self.values.bool(false));
        let mut result = self.made_from(low, never, x, y);
        for (mask, number) in [(x, y), (y, x)] {
            let is_negative = self.is_negative(mask);
            let is_negative = self.values.unary(Op::Rarely, is_negative);
            let mut lets_through = self.values.or(mask.spills, is_negative);
            let may_show = |&unknown: &_| self.possible_bits(unknown, 8) & self.possible_bits(mask.word(), 0) != 0;
            if let Some(unknown) = number.unknown.filter(may_show) {
                let bits = self.values.convert(mask.word(), Primitive::U64);
                let shown = self.values.and(unknown, bits);
                let shows_unknown = self.values.convert(shown, Primitive::Bool);
                lets_through = self.values.or(lets_through, shows_unknown);
            }
            result.spills = self.values.and(result.spills, lets_through);
        }
        Ok(result)
    }

    fn shift_up(&mut self, mut x: WideInt, count: &WideInt) -> Flow<WideInt> {
        let recipe = WideInt::recipe_of("<<", &x, count);
        if recipe.is_none() {
            x = self.refined(x)?;
        }
        let low = self.wrapping(BinaryOp::ShiftLeft, &x, count)?;
        let (primitive, known) = (self.values.primitive(x.word()), self.values.range(x.word()));
        let fits_after =
            |count: i128| Range::of(primitive).contains(Range { low: known.low << count, high: known.high << count });
        let safe_count = (0..64).take_while(|&count| fits_after(count)).last().unwrap_or(0);
        let is_beyond = self.values.with_constant(Op::LessEqual, count.word(), safe_count as i64);
        let is_beyond = self.values.not(is_beyond);
        let overflows = match self.known_integer(&count.low) {
            _ if self.values.as_bool(is_beyond) == Some(false) => is_beyond,
            _ if known.low == known.high && known.low != 0 => is_beyond,
            Some(count @ ..63) if !x.is_unsigned() => {
                let factor = self.values.int(1 << count);
                self.values.pure(Op::MultiplyOverflows, Primitive::Bool.into(), &[x.word(), factor])
            }
            _ => {
                let shifted = self.values.convert(low.words[0], primitive);
                let back = self.shift(BinaryOp::ShiftRight, shifted, count.word());
                self.values.binary(Op::NotEqual, back, x.word())
            }
        };
        Ok(WideInt { recipe, ..self.made_from(low, overflows, &x, count) })
    }

    /// It shifts only the low bits. The recipe has the rest, for a use that needs them.
    fn shift_down(&mut self, mut x: WideInt, count: &WideInt) -> Flow<WideInt> {
        let recipe = WideInt::recipe_of(">>", &x, count).filter(|_| x.is_worth_repeating());
        if recipe.is_none() {
            x = self.refined(x)?;
        }
        let mut low = self.wrapping(BinaryOp::ShiftRight, &x, count)?;
        if recipe.is_some() {
            low = self.cast(&low, int_type(x.is_unsigned()))?;
        }
        let unknown = x.unknown.unwrap_or_else(|| self.values.zero(Primitive::U64));
        let known = self.values.not(unknown);
        let known = self.shift(BinaryOp::ShiftRight, known, count.word());
        Ok(WideInt { low, spills: x.spills, unknown: Some(self.values.not(known)), recipe })
    }

    fn multiplied_power(&mut self, base: &WideInt, exponent: i128) -> Flow<WideInt> {
        if exponent == 1 {
            return Ok(base.clone());
        }
        let root = self.multiplied_power(base, exponent / 2)?;
        let square = self.ring_operation(BinaryOp::Multiply, root.clone(), root)?;
        if exponent % 2 == 0 { Ok(square) } else { self.ring_operation(BinaryOp::Multiply, square, base.clone()) }
    }

    fn power(&mut self, base: WideInt, exponent: &WideInt) -> Flow<WideInt> {
        let base = self.refined(base)?;
        let low = self.wrapping(BinaryOp::Power, &base, exponent)?;
        let overflows = if (Range { low: -1, high: 1 }).contains(self.values.range(base.word())) {
            self.bool(false)
        } else {
            self.call_hook("power_overflows", vec![base.low.clone(), exponent.low.clone(), low.clone()])?
        };
        Ok(self.made_from(low, overflows.words[0], &base, exponent))
    }

    /// `//` or `%`. A dividend that spills, or a negative operand beside an unsigned one, takes the way of 128 bits.
    fn divide_python_ints(&mut self, op: BinaryOp, mut x: WideInt, y: &WideInt) -> Flow<Value> {
        // A product that is known to fit has no recipe of its own.
        let is_product = |&word: &ir::Value| self.values.matching::<2>(Op::Multiply, word).is_some();
        if !x.is_worth_repeating() && !x.recipe.as_ref().is_some_and(|recipe| recipe.words.iter().any(is_product)) {
            let settled = self.settle_wide(x)?;
            x = self.as_wide_int(&settled)?;
        }
        let wants_quotient = op == BinaryOp::FloorDivide;
        let scalar = int_type(if wants_quotient { x.is_unsigned() && self.is_natural(y) } else { y.is_unsigned() });
        let working = int_type(x.is_unsigned() || y.is_unsigned());
        let mut is_hard = x.spills;
        for operand in [&x, y].into_iter().filter(|_| working != Scalar::INT) {
            let is_negative = self.is_negative(operand);
            is_hard = self.values.or(is_hard, is_negative);
        }
        let is_defined = self.truth(&y.low)?;
        let is_hard = self.values.and(is_hard, is_defined);
        let is_hard = self.values.unary(Op::Rarely, is_hard);
        let result = self.conditional(is_hard, |this, is_hard| {
            if is_hard {
                let choices = [wants_quotient, scalar == Scalar::UNSIGNED_INT].map(|choice| this.bool(choice));
                let found = this.call_hook("divide_exactly", [[x.tree(), y.low.clone()], choices].concat())?.words;
                this.overflow_if(found[1])?;
                let word = this.values.convert(found[0], primitive_of(scalar.number));
                return Ok(Value::scalar(scalar, &[if wants_quotient { word } else { this.below(word, y) }]));
            }
            let (a, b) = (this.cast(&x.low, working)?, this.cast(&y.low, working)?);
            let result = this.compute(op, &a, &b, working)?;
            if wants_quotient && scalar != working {
                let fits = this.is_in_range(result.words[0], Range::of(Primitive::I64));
                let overflows = this.values.not(fits);
                this.overflow_if(overflows)?;
            }
            this.cast(&result, scalar)
        })?;
        self.narrowest(result)
    }

    /// A remainder, with the interval that a positive divisor gives it.
    fn below(&mut self, remainder: ir::Value, divisor: &WideInt) -> ir::Value {
        let Range { low: 1.., high } = self.values.range(divisor.word()) else { return remainder };
        let natural = self.values.with_constant(Op::Maximum, remainder, 0);
        self.values.with_constant(Op::Minimum, natural, (high - 1) as i64)
    }
}
