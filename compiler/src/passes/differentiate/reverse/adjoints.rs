//! Sums the adjoint of each value, and hands that of a pure one to its operands once it is complete.

use std::collections::BTreeMap;

use super::Reverser;
use crate::ir::Value;
use crate::passes::differentiate::slopes;

/// What the code of one scope adds to adjoints.
#[derive(Default)]
pub struct Adjoints {
    /// By home and then by number, so that a value comes after its operands.
    pure: BTreeMap<(usize, Value), Value>,
    anchored: BTreeMap<Value, Value>,
}

/// What a finished scope adds to the adjoint of each value from outside it.
pub type Shares = BTreeMap<Value, Value>;

impl Adjoints {
    pub fn into_shares(self) -> Shares {
        self.pure.into_iter().map(|((_, value), share)| (value, share)).chain(self.anchored).collect()
    }
}

impl Reverser<'_> {
    /// The position from which a value of the forward code can be computed.
    pub(super) fn home(&mut self, value: Value) -> usize {
        if let Some(&known) = self.homes.get(&value) {
            return known;
        }
        let Some(operands) = self.values.operation(value).map(|(_, operands)| operands.to_vec()) else {
            return self.study.survey.definition(value);
        };
        self.values.deep_beneath(value, |it| self.homes.contains_key(&it)).into_iter().for_each(|it| _ = self.home(it));
        let home = operands.into_iter().map(|operand| self.home(operand)).max().unwrap_or(0);
        self.homes.insert(value, home);
        home
    }

    pub(super) fn add(&mut self, value: Value, share: Value) {
        if !self.study.is_active(value) {
            return;
        }
        let (home, nothing) = (self.home(value), slopes::no_change(self.values, value));
        let total = match self.values.operation(value) {
            Some(_) => self.adjoints.pure.entry((home, value)).or_insert(nothing),
            None => self.adjoints.anchored.entry(value).or_insert(nothing),
        };
        *total = self.values.add(*total, share);
    }

    pub(super) fn add_all(&mut self, shares: impl IntoIterator<Item = (Value, Value)>) {
        shares.into_iter().for_each(|(value, share)| self.add(value, share));
    }

    /// The complete adjoint of an anchored value, unless it is zero.
    pub(super) fn take(&mut self, value: Value) -> Option<Value> {
        self.adjoints.anchored.remove(&value)
    }

    pub(super) fn take_or_zero(&mut self, value: Value) -> Value {
        self.take(value).unwrap_or_else(|| slopes::no_change(self.values, value))
    }

    /// Hands on the adjoints of the pure values whose home is at this position or later.
    pub(super) fn hand_on(&mut self, position: usize) {
        while let Some(entry) = self.adjoints.pure.last_entry().filter(|entry| entry.key().0 >= position) {
            let ((_, value), adjoint) = entry.remove_entry();
            self.values.site = self.values.site_of(value);
            for (operand, factor) in slopes::partials(self.values, value, self.study.level) {
                if self.study.is_active(operand) {
                    let share = slopes::apply(self.values, factor, adjoint, operand);
                    self.add(operand, share);
                }
            }
        }
    }
}
