//! Makes pure values, rewriting each into its simplest form. No rule changes a result, for NaN,
//! negative zero or overflow either.

use super::{Definition, Op, Primitive, Range, Ty, Value, Values};

impl Values {
    pub fn pure(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Value {
        if let Some(exact) = op.overflowing().and_then(|tested| self.exact_range(tested, operands)) {
            let fits = Range::of(Primitive::I64).contains(exact);
            if fits || operands.iter().all(|&operand| self.bits(operand).is_some()) {
                return self.bool(!fits);
            }
        } else if let Some(value) = self.fold(op, ty, operands) {
            return value;
        }
        // Constants go on the right, so that each rule is written once.
        if let [left, right] = *operands
            && is_commutative(op)
            && self.bits(left).is_some()
        {
            return self.pure(op, ty, &[right, left]);
        }
        if let Some(value) = self.simpler(op, ty, operands) {
            return value;
        }
        let range = self.result_range(op, ty.primitive, operands);
        if range.low == range.high {
            return self.constant(ty, range.low as u64);
        }
        self.intern(ty, Definition::Pure(op, operands.into()), range)
    }

    /// An operation that stays as it is, even on a constant.
    pub fn intact(&mut self, op: Op, ty: Ty, operand: Value) -> Value {
        self.intern(ty, Definition::Pure(op, [operand].into_iter().collect()), Range::of(ty.primitive))
    }

    /// The operands of a value that is this operation.
    pub fn matching<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        self.operation(value).filter(|(actual, _)| *actual == op)?.1.try_into().ok()
    }

    /// The wanted operations that these values are computed from, by way of those that `is_searched` accepts.
    pub fn find_within(
        &self,
        roots: &[Value],
        mut is_searched: impl FnMut(Value) -> bool,
        is_wanted: impl Fn(Op) -> bool,
    ) -> Vec<Value> {
        let (mut pending, mut seen, mut found) = (roots.to_vec(), rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if let Some((op, operands)) = self.operation(value).filter(|_| seen.insert(value) && is_searched(value)) {
                found.extend(is_wanted(op).then_some(value));
                pending.extend(operands);
            }
        }
        found
    }

    /// Each `Expect` that these values are computed from, with its usual value.
    pub fn expectations(&self, roots: &[Value]) -> Vec<(Value, Value)> {
        let found = self.find_within(roots, |_| true, |op| op == Op::Expect).into_iter();
        found.filter_map(|value| self.matching(Op::Expect, value).map(|[_, usual]| (value, usual))).collect()
    }

    /// Which arm of an `if` on this condition is almost never taken, if either.
    pub fn rare_arm(&self, condition: Value) -> Option<usize> {
        match self.operation(condition)? {
            (Op::Rarely, _) => Some(0),
            (Op::Not, &[opposite]) => self.rare_arm(opposite).map(|arm| 1 - arm),
            _ => None,
        }
    }

    /// An integer as a sum of something and a constant.
    pub fn split_constant(&self, value: Value) -> (Value, i64) {
        match self.matching(Op::Add, value).map(|[rest, constant]| (rest, self.bits(constant))) {
            Some((rest, Some(constant))) => (rest, constant as i64),
            _ => (value, 0),
        }
    }

    fn simpler(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (Op::Select, &[condition, if_true, if_false]) => self.simpler_select(condition, if_true, if_false),
            (Op::Convert, &[value]) => self.simpler_conversion(value, ty),
            (Op::Bitcast, &[value]) if self.ty(value) == ty => Some(value),
            (Op::Bitcast, &[value]) if ty.primitive.is_integer() && self.primitive(value).is_integer() => {
                Some(self.convert(value, ty.primitive))
            }
            (Op::Bitcast, &[value]) => self.matching(op, value).map(|[inner]| self.bitcast(inner, ty.primitive)),
            (Op::Not, &[value]) => self.simpler_negation(value),
            (Op::Negate | Op::Reverse, &[value]) => self.matching(op, value).map(|[inner]| inner),
            (Op::Absolute, &[value]) if ty.primitive.is_integer() && self.range(value).low >= 0 => Some(value),
            (Op::Extract(lane), &[vector]) => match self.operation(vector)? {
                (Op::Splat, &[scalar]) => Some(scalar),
                (Op::Pack, lanes) => Some(lanes[usize::from(lane)]),
                _ => None,
            },
            (Op::Pack, _) if operands.iter().all(|&lane| lane == operands[0]) => {
                Some(self.splat(operands[0], ty.lanes))
            }
            (Op::Pack | Op::Expect | Op::AddOverflows | Op::SubtractOverflows | Op::MultiplyOverflows, _) => None,
            (_, &[left, right]) if self.primitive(left).is_float() => self.simpler_float(op, left, right),
            (_, &[left, right]) if op.is_comparison() => self.simpler_comparison(op, ty, left, right),
            (_, &[left, right]) => self.simpler_integer(op, ty, left, right),
            _ => None,
        }
    }

    fn simpler_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if let Some(holds) = self.as_bool(condition) {
            return Some(if holds { if_true } else { if_false });
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if let Some([opposite]) = self.matching(Op::Not, condition) {
            return Some(self.select(opposite, if_false, if_true));
        }
        let primitive = self.primitive(if_true);
        if primitive == Primitive::Bool {
            let opposite = self.not(condition);
            return match (self.as_bool(if_true), self.as_bool(if_false)) {
                (Some(true), _) => Some(self.or(condition, if_false)),
                (Some(false), _) => Some(self.and(opposite, if_false)),
                (_, Some(true)) => Some(self.or(opposite, if_true)),
                (_, Some(false)) => Some(self.and(condition, if_true)),
                _ if if_true == condition => Some(self.or(condition, if_false)),
                _ if if_false == condition => Some(self.and(condition, if_true)),
                _ => None,
            };
        }
        // Choosing what to add keeps the select off the chain from one total to the next.
        for (sum, total, is_first) in [(if_true, if_false, true), (if_false, if_true, false)] {
            if let Some((op @ (Op::Add | Op::Subtract), &[left, term])) = self.operation(sum)
                && left == total
                && matches!(self.definition(total), Definition::Anchored)
                && primitive.is_float()
            {
                let nothing = self.float(self.ty(term), if op == Op::Add { -0.0 } else { 0.0 });
                let term = if is_first {
                    self.select(condition, term, nothing)
                } else {
                    self.select(condition, nothing, term)
                };
                return Some(self.binary(op, total, term));
            }
        }
        match self.operation(condition).filter(|_| primitive.is_integer() && !self.ty(if_true).is_vector())? {
            (Op::Less | Op::LessEqual, &[a, b]) if (a, b) == (if_true, if_false) => {
                Some(self.binary(Op::Minimum, a, b))
            }
            (Op::Less | Op::LessEqual, &[a, b]) if (b, a) == (if_true, if_false) => {
                Some(self.binary(Op::Maximum, a, b))
            }
            _ => None,
        }
    }

    fn simpler_conversion(&mut self, value: Value, ty: Ty) -> Option<Value> {
        let (from, to) = (self.primitive(value), ty.primitive);
        if from == to {
            return Some(value);
        }
        if to == Primitive::Bool {
            let zero = self.zero(from);
            return Some(self.binary(Op::NotEqual, value, zero));
        }
        if (from, to) == (Primitive::F64, Primitive::F32)
            && let Some(single) = self.in_single_precision(value)
        {
            return Some(single);
        }
        // Vector conversions are spelled in the single steps that the machine has.
        let [inner] = self.matching(Op::Convert, value).filter(|_| !ty.is_vector())?;
        let skips_nothing = match self.primitive(inner) {
            Primitive::F32 => from == Primitive::F64,
            Primitive::F64 => false,
            _ => {
                let only_low_bits_matter = to.is_integer() && to.size() <= from.size();
                from.is_integer() && (only_low_bits_matter || Range::of(from).contains(self.range(inner)))
            }
        };
        skips_nothing.then(|| self.convert(inner, to))
    }

    /// One operation on float32 values rounds to the same float32 by way of float64, which has over twice the digits.
    fn in_single_precision(&mut self, value: Value) -> Option<Value> {
        let (op, operands) = self.operation(value).filter(|_| !self.ty(value).is_vector())?;
        let operands = smallvec::SmallVec::<[Value; 3]>::from(operands);
        matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Sqrt | Op::Negate | Op::Absolute)
            .then_some(())?;
        let narrowed = |&operand: &Value| match self.as_float(operand) {
            Some(constant) => (f64::from(constant as f32) == constant).then(|| self.float(Primitive::F32, constant)),
            None => self
                .matching(Op::Convert, operand)
                .map(|[single]| single)
                .filter(|&it| self.primitive(it) == Primitive::F32),
        };
        let singles = operands.iter().map(narrowed).collect::<Option<Vec<_>>>()?;
        Some(self.pure(op, Primitive::F32.into(), &singles))
    }

    fn simpler_negation(&mut self, value: Value) -> Option<Value> {
        let (op, left, right) = match self.operation(value)? {
            (Op::Not, &[inner]) => return Some(inner),
            (Op::Equal, &[a, b]) => (Op::NotEqual, a, b),
            (Op::NotEqual, &[a, b]) => (Op::Equal, a, b),
            // With a NaN both `a < b` and `b <= a` are false.
            (Op::Less, &[a, b]) if !self.primitive(a).is_float() => (Op::LessEqual, b, a),
            (Op::LessEqual, &[a, b]) if !self.primitive(a).is_float() => (Op::Less, b, a),
            _ => return None,
        };
        Some(self.binary(op, left, right))
    }

    fn simpler_float(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let constant = self.as_float(right)?;
        let is_power_of_two = constant.to_bits() << 12 == 0 && (1e-30..1e30).contains(&constant.abs());
        match op {
            Op::Multiply if constant == 1.0 => Some(left),
            // Only these leave both zeros as they are.
            Op::Subtract if constant.to_bits() == 0 => Some(left),
            Op::Add if constant.to_bits() == (-0.0f64).to_bits() => Some(left),
            Op::Divide if is_power_of_two => {
                let reciprocal = self.float(self.ty(left), constant.recip());
                Some(self.multiply(left, reciprocal))
            }
            _ => None,
        }
    }

    fn simpler_comparison(&mut self, op: Op, ty: Ty, left: Value, right: Value) -> Option<Value> {
        let (a, b) = (self.range(left), self.range(right));
        let holds = match op {
            _ if left == right => matches!(op, Op::Equal | Op::LessEqual),
            _ if self.primitive(left) == Primitive::Buffer && !self.may_alias(left, right) => op == Op::NotEqual,
            Op::Equal | Op::NotEqual if a.high < b.low || b.high < a.low => op == Op::NotEqual,
            Op::Less if a.high < b.low || a.low >= b.high => a.high < b.low,
            Op::LessEqual if a.high <= b.low || a.low > b.high => a.high <= b.low,
            Op::NotEqual if self.bits(right) == Some(0) => {
                let [inner] = self.matching(Op::Convert, left)?;
                return (self.primitive(inner) == Primitive::Bool).then_some(inner);
            }
            _ => return None,
        };
        Some(self.constant(ty, if holds { u64::MAX } else { 0 }))
    }

    fn simpler_integer(&mut self, op: Op, ty: Ty, left: Value, right: Value) -> Option<Value> {
        let constant = self.bits(right);
        let all_ones = ty.primitive.wrap(u64::MAX);
        let (a, b) = (self.range(left), self.range(right));
        let (left_rest, left_constant) = self.split_constant(left);
        let (right_rest, right_constant) = self.split_constant(right);
        let is_low_mask = |mask: u64| (mask.wrapping_add(1)).is_power_of_two();
        Some(match (op, constant) {
            (Op::Add | Op::Subtract | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight, Some(0)) => left,
            (Op::Multiply | Op::Divide, Some(1)) => left,
            (Op::Multiply | Op::And, Some(0)) => right,
            (Op::And, Some(mask)) if mask == all_ones => left,
            (Op::And, Some(mask)) if is_low_mask(mask) && a.low >= 0 && a.high <= i128::from(mask) => left,
            (Op::Or, Some(mask)) if mask == all_ones => right,
            (Op::And | Op::Or | Op::Minimum | Op::Maximum, _) if left == right => left,
            (Op::And | Op::Or, _) if self.matching(Op::Not, right) == Some([left]) => {
                self.constant(ty, if op == Op::Or { all_ones } else { 0 })
            }
            (Op::And, None) if ty.primitive == Primitive::Bool => {
                // `0 <= index < end` is one comparison without signs.
                let ([zero, index], [same, end]) =
                    (self.matching(Op::LessEqual, left)?, self.matching(Op::Less, right)?);
                (index == same && self.bits(zero) == Some(0) && self.primitive(index) == Primitive::I64)
                    .then_some(())?;
                let length = self.binary(Op::Maximum, end, zero);
                self.is_within(index, length)
            }
            (Op::Subtract | Op::Xor, _) if left == right => self.zero(ty),
            (Op::Minimum, _) if a.high <= b.low => left,
            (Op::Minimum, _) if b.high <= a.low => right,
            (Op::Maximum, _) if a.low >= b.high => left,
            (Op::Maximum, _) if b.low >= a.high => right,
            // Constants move outward, so that `a[i + 1]` and `a[i - 1]` share all but a displacement.
            (Op::Subtract, Some(constant)) => self.with_constant(Op::Add, left, (constant as i64).wrapping_neg()),
            (Op::Add, Some(constant)) if left_constant != 0 => {
                self.with_constant(Op::Add, left_rest, left_constant.wrapping_add(constant as i64))
            }
            (Op::Add | Op::Subtract, None) if left_constant != 0 || right_constant != 0 => {
                let rest = self.binary(op, left_rest, right_rest);
                let right_constant = if op == Op::Add { right_constant } else { right_constant.wrapping_neg() };
                self.with_constant(Op::Add, rest, left_constant.wrapping_add(right_constant))
            }
            (Op::Subtract, None) => match self.matching(Op::Add, left)? {
                [same, other] | [other, same] if same == right => other,
                _ => return None,
            },
            (Op::Multiply, Some(factor)) if left_constant != 0 => {
                let rest = self.multiply(left_rest, right);
                self.with_constant(Op::Add, rest, left_constant.wrapping_mul(factor as i64))
            }
            _ => return None,
        })
    }
}

fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::Add | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::Minimum | Op::Maximum | Op::Equal | Op::NotEqual
    ) || matches!(op, Op::AddOverflows | Op::MultiplyOverflows)
}
