//! Arrays that are defined element by element: broadcasting, and maps.

use super::{Array, Order};
use crate::ir::{self, Builder, Kind, LoopHints, Map, Op, Operands, Primitive, Range};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::types::{DType, Scalar, Type};

type ElementRule<'r, 'a, T> = &'r mut dyn FnMut(&mut Lowering<'a>, T) -> Flow<Value>;

impl<'a> Lowering<'a> {
    /// Applies a function of scalars to operands that are broadcast together.
    pub(in crate::lower) fn map_operands(
        &mut self,
        operands: &[Value],
        apply: ElementRule<'_, 'a, Vec<Value>>,
    ) -> Flow<Value> {
        if !operands.iter().any(Value::is_array) {
            return apply(self, operands.to_vec());
        }
        let as_array = |operand: &Value| {
            if operand.is_sequence() || operand.is_array_like() || operand.is_instance_of("builtins.bytearray") {
                self.call_named("numpy.asarray", vec![operand.clone()])
            } else {
                Ok(operand.clone())
            }
        };
        let operands = operands.iter().map(as_array).collect::<Flow<Vec<_>>>()?;
        // A list that is empty has another dtype.
        if operands.iter().any(|operand| {
            operand.is_union() && operand.ty.members().iter().all(|it| matches!(it, crate::types::Type::Array(_)))
        }) {
            return self.each_combination(&operands, &mut |this, operands| this.map_operands(&operands, apply));
        }
        let arrays: Vec<_> = operands.iter().map(Array::of).collect();
        let shape = self.broadcast_shape(&operands)?;
        let order = self.result_order(&arrays.iter().flatten().cloned().collect::<Vec<_>>(), &shape)?;
        let fastest_axis = if order.fortran { 0 } else { shape.len().saturating_sub(1) };
        let mut element = |this: &mut Self, indices: &[ir::Value]| {
            let mut elements = operands.clone();
            for (element, array) in elements.iter_mut().zip(&arrays) {
                let Some(array) = array else { continue };
                let skipped = shape.len() - array.shape.len();
                let index = |(axis, &length)| {
                    let step = this.broadcast_step(length, shape[axis], axis == fastest_axis);
                    this.values.multiply(indices[axis], step)
                };
                let indices: Vec<_> = (skipped..).zip(&array.shape).map(index).collect();
                let offset = this.values.address(array.offset, &indices, &array.strides);
                *element = this.load_element(array, offset, true)?;
            }
            apply(this, elements)
        };
        let result = match shape.is_empty() {
            true => element(self, &[])?,
            false => self.build_array(&shape, &order, &mut |this, indices| element(this, &indices))?,
        };
        Ok(self.derived(crate::Step::UFUNC, &operands, result))
    }

    /// 0 if an axis of this length is stretched to `full`, and otherwise 1.
    pub(in crate::lower) fn broadcast_step(
        &mut self,
        length: ir::Value,
        full: ir::Value,
        is_fastest: bool,
    ) -> ir::Value {
        let one = self.values.int(1);
        let advances =
            if length == full { self.values.bool(true) } else { self.values.binary(Op::NotEqual, length, one) };
        let step = self.values.convert(advances, Primitive::I64);
        if is_fastest { self.values.binary(Op::Expect, step, one) } else { step }
    }

    pub(in crate::lower) fn broadcast_shape(&mut self, operands: &[Value]) -> Flow<Vec<ir::Value>> {
        let shapes: Vec<_> = operands.iter().filter_map(Array::of).map(|array| array.shape).collect();
        let one = self.values.int(1);
        let mut common = vec![one; shapes.iter().map(Vec::len).max().unwrap_or(0)];
        let mut agreements = Vec::new();
        for shape in &shapes {
            for (full, &length) in common.iter_mut().rev().zip(shape.iter().rev()) {
                let [is_stretched, was_stretched, are_equal] =
                    [(length, one), (*full, one), (length, *full)].map(|(a, b)| self.values.equal(a, b));
                let stretches = self.values.or(is_stretched, was_stretched);
                agreements.push(self.values.or(are_equal, stretches));
                // Once the shapes agree, a constant length other than 1 is the common one.
                *full = match self.values.bits(length) {
                    Some(1) => *full,
                    Some(_) => length,
                    None if self.is_broadcast_from(*full, length) => *full,
                    None if self.is_broadcast_from(length, *full) => length,
                    None => self.values.select(was_stretched, length, *full),
                };
            }
        }
        let agree = self.values.all(agreements);
        let template = format!("operands could not be broadcast together with shapes{}", " {}".repeat(shapes.len()));
        self.check(agree, "ValueError", &template, &shapes.iter().map(|shape| Value::ints(shape)).collect::<Vec<_>>())?;
        if self.values.as_bool(agree).is_none() {
            self.fence();
        }
        Ok(common)
    }

    /// Whether a length was made by broadcasting this one with others, so that it is 1 only if this one is.
    fn is_broadcast_from(&self, full: ir::Value, length: ir::Value) -> bool {
        const SEARCHED: usize = 32;
        let mut parts = vec![full];
        for next in 0..SEARCHED {
            let Some(&part) = parts.get(next) else { break };
            if let Some([is_one, other, first]) = self.values.matching(Op::Select, part)
                && self
                    .values
                    .matching(Op::Equal, is_one)
                    .is_some_and(|[left, one]| left == first && self.values.bits(one) == Some(1))
            {
                parts.extend([first, other]);
            }
        }
        parts.contains(&length)
    }

    /// A new array with the elements that a rule gives, or a tuple of arrays if it gives tuples.
    pub(in crate::lower) fn build_array(
        &mut self,
        shape: &[ir::Value],
        order: &Order,
        rule: ElementRule<'_, 'a, Operands>,
    ) -> Flow<Value> {
        let (label, zero) = (self.values.new_label(), self.values.int(0));
        let indices: Operands = shape.iter().map(|&length| self.values.counter(zero, length)).collect();
        // An exception that leaves a map cannot be caught, so inside `try` the library's loops do the work.
        let is_protected = self.control.is_protected();
        let outer_text = self.arrays.longest_text.take();
        let (mut body, element) = self.apart(|this| rule(this, indices.clone()));
        let longest_text = self.arrays.longest_text.clone();
        self.arrays.longest_text = outer_text.or(longest_text.clone());
        let element = match element {
            Err(Stop::Diverged) => return self.raise_from_first_element(shape, rule),
            other => other?,
        };
        if element.is_union() {
            let dtypes = element.parts().iter().map(|member| self.dtype_of(member)).collect::<Flow<Vec<_>>>()?;
            if let [DType::Number(number), ..] = dtypes[..]
                && dtypes.iter().all(|dtype| *dtype == dtypes[0])
            {
                let ty = Type::Scalar(Scalar::numpy(number));
                return self.build_array(shape, order, &mut |this, indices| {
                    let element = rule(this, indices)?;
                    this.convert(&element, &ty)
                });
            }
            let message = format!("an element of this array would be {}", self.describe(&element.ty));
            return Err(self.error("type-conflict", message, "convert it to one type, as with `float(x)`"));
        }
        if let Some(items) = element.items() {
            let item = |position: usize| {
                self.build_array(shape, order, &mut |this, indices| Ok(rule(this, indices)?.parts().remove(position)))
            };
            return Ok(Value::tuple((0..items.len()).map(item).collect::<Flow<Vec<_>>>()?));
        }
        if element.is_array() {
            return Err(self.error(
                "element-assignment",
                "an element of this array would be an array",
                "pass a number here",
            ));
        }
        // Text has no dtype of its own. Elements that are copied or chosen fit in the longest that they came from.
        let is_text = element.is_instance_of("builtins.bytes") || element.is_instance_of("builtins.str");
        let is_loaded =
            element.field("tag").is_some_and(|tag| self.values.range(tag.words[0]) == Range { low: 1, high: 1 });
        if (is_text && !is_loaded) || element.is_literal_text() {
            let hint = "make the array with `np.empty(n, 'U20')` and fill it in a loop";
            return Err(self.error("unsupported", "the length of this text is not known while compiling", hint));
        }
        let dtype = longest_text.filter(|_| is_text).map_or_else(|| self.dtype_of(&element), Ok)?;
        let can_fail = body.iter().any(|instruction| {
            instruction.any(&mut |inner| matches!(inner.kind, Kind::Check(_) | Kind::Index(_) | Kind::Raise(_)))
        });
        let is_word = dtype.number().is_some()
            || (dtype.size() == 8
                && element.words.len() == 1
                && self.values.primitive(element.words[0]) == Primitive::I64);
        if !is_word || (is_protected && can_fail) {
            return self.build_with_loops(shape, dtype, order, rule);
        }
        let (tail, parts) = self.nested(|this| {
            let parts = this.stored_words(&element);
            this.jump(label, &parts);
            parts
        });
        body.extend(tail);
        let map = Map {
            label,
            indices,
            element: self.values.primitive(parts[0]),
            parts: parts.len(),
            fortran: order.fortran,
            cold: false,
            threads: self.library_threads(),
            body,
        };
        let buffer = self.values.new_buffer(ir::Origin::Allocated);
        let strides: Vec<_> = shape.iter().map(|_| self.values.anchored(Primitive::I64)).collect();
        let arguments = [shape, &self.permuted_strides(shape, dtype.size(), order)?.unwrap_or_default()].concat();
        self.arrays.map_strides.bind_all(&strides, &map.strides(&mut self.values, &arguments));
        self.append(Kind::Map(Box::new(map)), &arguments, &[&[buffer], &strides[..]].concat());
        self.allocated_array(dtype, buffer, shape.into(), strides)
    }

    pub(in crate::lower) fn always_raises(
        &mut self,
        shape: &[ir::Value],
        rule: ElementRule<'_, 'a, Operands>,
    ) -> Flow<bool> {
        let indices = shape.iter().map(|_| self.values.anchored(Primitive::I64)).collect();
        Ok(reached(self.apart(|this| rule(this, indices)).1)?.is_none())
    }

    /// For a rule that always raises. An empty array of its results would have no dtype, so that raises too.
    fn raise_from_first_element(&mut self, shape: &[ir::Value], rule: ElementRule<'_, 'a, Operands>) -> Flow<Value> {
        let zero = self.values.int(0);
        let lengths: Vec<_> = shape.iter().map(|&length| self.values.less(zero, length)).collect();
        let has_elements = self.values.all(lengths);
        self.check(has_elements, "OverflowError", "this operation fails for every element of such an array", &[])?;
        rule(self, shape.iter().map(|_| zero).collect())
    }

    fn build_with_loops(
        &mut self,
        shape: &[ir::Value],
        dtype: DType,
        order: &Order,
        rule: ElementRule<'_, 'a, Operands>,
    ) -> Flow<Value> {
        let zeroed = self.values.bool(false);
        let mut result = self.new_array(shape, dtype, zeroed, order.fortran)?;
        let mut array = self.require_array(&result)?;
        if let Some(strides) = self.permuted_strides(&array.shape, array.dtype.size(), order)? {
            array.strides = strides;
            result = self.marked_array(array.clone())?;
        }
        self.fill_axes(&array, &mut Operands::new(), rule)?;
        Ok(result)
    }

    fn fill_axes(&mut self, array: &Array, indices: &mut Operands, rule: ElementRule<'_, 'a, Operands>) -> Flow<()> {
        let Some(&length) = array.shape.get(indices.len()) else {
            let element = rule(self, indices.clone())?;
            let offset = self.values.address(array.offset, indices, &array.strides);
            return self.store_element(array, offset, &element, false);
        };
        let zero = self.values.int(0);
        self.counted_iteration([zero, length], LoopHints::default(), &[], |this, index| {
            indices.push(index);
            let outcome = this.fill_axes(array, indices, rule);
            indices.pop();
            outcome
        })
    }
}
