//! The order in memory of the axes of an array, and that which NumPy gives to the result of an operation.

use super::Array;
use crate::Entry;
use crate::ir::{self, Op};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Layout, Type};

/// How a new array is to lie in memory.
#[derive(Clone, Default)]
pub struct Order {
    /// Whether the first axis is the fastest, or with `axes` is likely to be.
    pub fortran: bool,
    /// The axes from the slowest to the fastest, unless they are known to be in C's order or in Fortran's.
    axes: Option<Value>,
}

/// An operand with a say in the order of a result.
struct Voter<'a> {
    array: &'a Array,
    layout: Layout,
    /// `Layout::C` or `Layout::Fortran`, if its axes are known to be in that order.
    order: Option<Layout>,
}

impl Order {
    pub fn plain(fortran: bool) -> Self {
        Self { fortran, axes: None }
    }
}

impl Lowering<'_> {
    /// The order that a tuple of the axes spells.
    pub(in crate::lower) fn order_of_axes(&self, axes: &Value, is_likely_fortran: bool) -> Order {
        let known: Option<Vec<_>> = axes.words.iter().map(|&axis| self.values.as_integer(axis)).collect();
        match known {
            Some(known) if known.is_sorted() => Order::plain(false),
            Some(known) if known.iter().rev().is_sorted() => Order::plain(true),
            _ => Order { fortran: is_likely_fortran, axes: Some(axes.clone()) },
        }
    }

    /// The strides of a new array, unless they are C's or Fortran's.
    pub(super) fn permuted_strides(
        &mut self,
        shape: &[ir::Value],
        item_size: usize,
        order: &Order,
    ) -> Flow<Option<Vec<ir::Value>>> {
        let Some(axes) = order.axes.clone() else { return Ok(None) };
        let likely = Value::text(if order.fortran { "F" } else { "C" });
        let arguments = vec![Value::ints(shape), self.int(item_size as i64), axes, likely];
        let strides = self.call_hook("strides_in_order", arguments)?;
        Ok(Some(self.real_strides(&strides.words)))
    }

    /// Notes that a slice keeps the order of the array that it was taken from, which its strides no longer show.
    pub(super) fn note_slice(&mut self, source: &Array, view: &Array) {
        if view.shape.len() > 1
            && let Some(order) = self.gapped_order(source)
        {
            self.arrays.slices.insert([view.shape.clone(), view.strides.clone()], order);
        }
    }

    /// The order of a contiguous array or of a slice of one. No stride of an axis that moves is then 0.
    fn gapped_order(&mut self, array: &Array) -> Option<Layout> {
        if let layout @ (Layout::C | Layout::Fortran) = self.layout_of(array) {
            return Some(layout);
        }
        let mut key = [array.shape.clone(), array.strides.clone()];
        if let Some(&order) = self.arrays.slices.get(&key) {
            return Some(order);
        }
        key.iter_mut().for_each(|words| words.reverse());
        self.arrays.slices.get(&key).map(|&order| if order == Layout::C { Layout::Fortran } else { Layout::C })
    }

    /// The embedder gives a matrix that has both layouts as C's, so one in Fortran's is no single row or column.
    pub(in crate::lower) fn note_given_layout(&mut self, given: &Value) {
        let is_exact = matches!(self.request.entry, Entry::Call { signature: None }) && !self.request.settings.portable;
        if matches!(&given.ty, Type::Array(array) if array.layout == Layout::Fortran && array.rank == 2) && is_exact {
            self.arrays.long.extend(Array::of(given).into_iter().flat_map(|array| array.shape));
        }
    }

    /// Whether the first axis is known to be the fastest, or is expected to be where only running tells.
    pub(in crate::lower) fn leans_to_fortran(&mut self, array: &Array) -> bool {
        let strides = self.real_strides(&array.strides);
        self.layout_of(array) == Layout::Fortran
            || (strides.len() > 1 && self.values.matching::<2>(Op::Expect, strides[0]).is_some())
    }

    /// The axes that may have more than one element.
    fn extended_axes(&self, shape: &[ir::Value]) -> Vec<usize> {
        (0..shape.len()).filter(|&axis| self.values.bits(shape[axis]) != Some(1)).collect()
    }

    /// Whether the axes are known to be in C's order or in Fortran's, with or without gaps.
    pub(in crate::lower) fn known_order(&mut self, array: &Array) -> Option<Layout> {
        let (axes, strides) = (self.extended_axes(&array.shape), self.real_strides(&array.strides));
        if axes.len() < 2 {
            return Some(Layout::C);
        } else if let Some(order) = self.gapped_order(array) {
            return Some(order);
        }
        let known = |this: &Self, axis: usize| this.values.as_integer(strides[axis]);
        if axes.len() == 2 && known(self, axes[1]) == Some(array.dtype.size() as i128) {
            return (known(self, axes[0]) != Some(0)).then_some(Layout::C);
        }
        let is_first_moving = known(self, axes[0]).is_some_and(|stride| stride != 0);
        let mut follows =
            |slow: usize, fast: usize| strides[slow] == self.values.multiply(strides[fast], array.shape[fast]);
        if axes.windows(2).all(|pair| follows(pair[0], pair[1])) {
            return Some(Layout::C);
        }
        (is_first_moving && axes.windows(2).all(|pair| follows(pair[1], pair[0]))).then_some(Layout::Fortran)
    }

    /// That of NumPy's iterator over operands that are broadcast to a shape.
    pub(in crate::lower) fn result_order(&mut self, operands: &[Array], shape: &[ir::Value]) -> Flow<Order> {
        let mut voters = Vec::new();
        for array in operands {
            if self.extended_axes(&array.shape).len() > 1 {
                voters.push(Voter { array, layout: self.layout_of(array), order: self.known_order(array) });
            }
        }
        let are_all = |order| voters.iter().all(|voter| voter.order == Some(order));
        if are_all(Layout::C) {
            return Ok(Order::plain(false));
        }
        let fortran = are_all(Layout::Fortran);
        for voter in &voters {
            // Any other may turn out to be one row or column, and have no vote.
            let is_long =
                fortran && shape.len() == 2 && voter.array.shape.iter().all(|it| self.arrays.long.contains(it));
            if is_long {
                self.arrays.long.extend(shape);
            }
            // C's order stands wherever the operands disagree.
            if is_long || (voter.array.shape == shape && (fortran || self.gapped_order(voter.array) == Some(Layout::C)))
            {
                return Ok(Order::plain(fortran));
            }
        }
        let fortran =
            voters.iter().all(|voter| voter.order == Some(Layout::Fortran) || self.leans_to_fortran(voter.array));
        let are_rows = voters.iter().all(|voter| matches!(voter.layout, Layout::C | Layout::Rows));
        let (zero, mut moves) = (self.values.int(0), Vec::new());
        for Voter { array, .. } in voters {
            let (mut strides, real) = (vec![zero; shape.len() - array.shape.len()], self.real_strides(&array.strides));
            for (axis, (&length, stride)) in array.shape.iter().zip(real).enumerate() {
                let is_still = self.values.with_constant(Op::Equal, length, 1);
                // Without a vote, the last axis stays the fastest.
                let has_no_vote = are_rows && axis + 1 == array.shape.len();
                strides.push(if has_no_vote { zero } else { self.values.select(is_still, zero, stride) });
            }
            moves.push(Value::ints(&strides));
        }
        let axes = self.call_hook("order_of_moves", vec![Value::tuple(moves)])?;
        Ok(self.order_of_axes(&axes, fortran))
    }
}
