//! Integers as an invariant base plus invariant multiples of whatever varies.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use smallvec::SmallVec;

use super::invariance::Invariance;
use crate::ir::{Op, Value, Values};

/// Operations that are looked through for one value; the rest is taken as it is.
const BUDGET: usize = 200;

/// Equal to the value that it was made from, in wrapping arithmetic.
#[derive(Clone)]
pub struct Affine {
    pub base: Value,
    /// Each varying value with its coefficient, which is not the constant 0.
    pub terms: Terms,
}

type Terms = SmallVec<[(Value, Value); 3]>;

fn add_term(values: &mut Values, terms: &mut Terms, value: Value, factor: Value) {
    match terms.iter_mut().find(|(known, _)| *known == value) {
        Some((_, coefficient)) => *coefficient = values.add(*coefficient, factor),
        None => terms.push((value, factor)),
    }
}

impl Affine {
    pub fn of(values: &mut Values, invariance: &mut Invariance, value: Value) -> Self {
        let mut affine = Self { base: values.int(0), terms: SmallVec::new() };
        let mut pending = vec![(value, values.int(1))];
        let (mut steps, mut invariant_terms) = (0, Terms::new());
        while let Some((value, factor)) = pending.pop() {
            steps += 1;
            if invariance.holds(values, value) {
                add_term(values, &mut invariant_terms, value, factor);
                continue;
            }
            match values.operation(value).filter(|_| steps < BUDGET) {
                Some((Op::Add, &[a, b])) => pending.extend([(b, factor), (a, factor)]),
                Some((Op::Subtract, &[a, b])) => pending.extend([(b, values.unary(Op::Negate, factor)), (a, factor)]),
                Some((Op::Negate, &[a])) => pending.push((a, values.unary(Op::Negate, factor))),
                Some((Op::Multiply, &[a, b])) if invariance.holds(values, b) => {
                    pending.push((a, values.multiply(factor, b)))
                }
                Some((Op::Multiply, &[a, b])) if invariance.holds(values, a) => {
                    pending.push((b, values.multiply(factor, a)))
                }
                Some((Op::ShiftLeft, &[a, count])) if let Some(count @ 0..63) = values.bits(count) => {
                    pending.push((a, values.with_constant(Op::Multiply, factor, 1 << count)));
                }
                _ => add_term(values, &mut affine.terms, value, factor),
            }
        }
        affine.base = invariant_terms
            .into_iter()
            .fold(affine.base, |sum, (value, factor)| values.address(sum, &[value], &[factor]));
        affine.terms.retain(|(_, coefficient)| values.bits(*coefficient) != Some(0));
        affine
    }

    pub fn coefficient(&self, values: &mut Values, variable: Value) -> Value {
        self.terms
            .iter()
            .find(|(known, _)| *known == variable)
            .map_or_else(|| values.int(0), |(_, coefficient)| *coefficient)
    }

    /// The least and greatest multiple of a variable, given its own.
    pub fn scaled(values: &mut Values, range: [Value; 2], coefficient: Value) -> [Value; 2] {
        let [first, last] = range.map(|bound| values.multiply(bound, coefficient));
        let descends = values.with_constant(Op::Less, coefficient, 0);
        [values.select(descends, last, first), values.select(descends, first, last)]
    }

    /// The least and greatest value, given those of each variable, provided that nothing overflows.
    pub fn extremes(
        &self,
        values: &mut Values,
        mut of_variable: impl FnMut(&mut Values, Value) -> Option<[Value; 2]>,
    ) -> Option<[Value; 2]> {
        let [mut low, mut high] = [self.base; 2];
        for &(variable, coefficient) in &self.terms {
            let range = of_variable(values, variable)?;
            let [least, greatest] = Self::scaled(values, range, coefficient);
            (low, high) = (values.add(low, least), values.add(high, greatest));
        }
        Some([low, high])
    }
}

/// An integer's value when everything but its sums and products is a fixed, arbitrary number. Equal polynomials have
/// equal fingerprints, and others almost never do. It is for choosing what to try, and proves nothing.
pub fn fingerprint(values: &Values, value: Value) -> i64 {
    fn of(values: &Values, value: Value, budget: &mut usize) -> i64 {
        *budget = budget.saturating_sub(1);
        match values.operation(value).filter(|_| *budget > 0) {
            Some((Op::Add, &[a, b])) => of(values, a, budget).wrapping_add(of(values, b, budget)),
            Some((Op::Subtract, &[a, b])) => of(values, a, budget).wrapping_sub(of(values, b, budget)),
            Some((Op::Multiply, &[a, b])) => of(values, a, budget).wrapping_mul(of(values, b, budget)),
            Some((Op::Negate, &[a])) => of(values, a, budget).wrapping_neg(),
            _ => {
                values.bits(value).unwrap_or_else(|| BuildHasherDefault::<DefaultHasher>::new().hash_one(value)) as i64
            }
        }
    }
    of(values, value, &mut { BUDGET })
}
