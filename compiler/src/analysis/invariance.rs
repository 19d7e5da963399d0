//! Which values stay the same throughout a construct.

use rustc_hash::FxHashMap;

use crate::ir::{Instruction, Mark, Value, Values, walk};

pub struct Invariance {
    /// Nothing before this was defined within the construct.
    mark: Mark,
    known: FxHashMap<Value, bool>,
    /// Whether an anchored value is invariant unless it is known not to be.
    trusts_anchors: bool,
}

impl Invariance {
    pub fn of(values: &Values, construct: &Instruction) -> Self {
        let mut defined: Vec<_> = construct.bound_values().collect();
        for body in construct.bodies() {
            walk(body, &mut |inner| defined.extend(inner.bound_values().chain(inner.results.iter().copied())));
        }
        Self::apart_from(values, defined)
    }

    /// Takes everything as invariant that does not depend on these anchored values.
    pub fn apart_from(values: &Values, varying: impl IntoIterator<Item = Value>) -> Self {
        let known: FxHashMap<_, _> = varying.into_iter().map(|value| (value, false)).collect();
        Self { mark: known.keys().min().map_or(values.mark(), |first| first.mark()), known, trusts_anchors: true }
    }

    /// Takes only constants as invariant, and what is included later.
    pub fn of_constants() -> Self {
        Self { mark: Mark::START, known: FxHashMap::default(), trusts_anchors: false }
    }

    /// Takes these anchored values as invariant from now on, before anything was asked about their users.
    pub fn include(&mut self, anchored: &[Value]) {
        self.known.extend(anchored.iter().map(|&value| (value, true)));
    }

    pub fn holds(&mut self, values: &Values, value: Value) -> bool {
        if !values.depends_on_anchor_since(value, self.mark) {
            return true;
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let is_met = |it| self.known.contains_key(&it) || !values.depends_on_anchor_since(it, self.mark);
        values.deep_beneath(value, is_met).into_iter().for_each(|deep| _ = self.holds(values, deep));
        let holds = values
            .operation(value)
            .map_or(self.trusts_anchors, |(_, operands)| operands.iter().all(|&operand| self.holds(values, operand)));
        self.known.insert(value, holds);
        holds
    }

    pub fn holds_for_all(&mut self, values: &Values, list: &[Value]) -> bool {
        list.iter().all(|&value| self.holds(values, value))
    }
}
