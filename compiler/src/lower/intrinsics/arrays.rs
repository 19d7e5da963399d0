//! Primitives on arrays.

use crate::abi::CONSTANTS_BUFFER;
use crate::ir::{Op, Operands, Primitive};
use crate::lower::arrays::{Array, Order};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, DType, Layout, Number, Type};

impl Lowering<'_> {
    /// The library makes views without checks, and any check that it has made on the way may be what they rest on.
    fn fence_if_checked(&mut self) {
        if self.control.raises.all > self.frame().raises_before {
            self.fence();
        }
    }

    pub(super) fn array_primitive(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let is_fortran = |order: &Value| order.as_text() == Some("F");
        Ok(Some(match (name, arguments) {
            ("buffer_of", [array]) => Value::buffer(self.require_array(array)?.buffer),
            ("offset_of", [array]) => Value::int(self.require_array(array)?.offset),
            ("is_writable", [array]) => Value::bool(self.require_array(array)?.writable),
            ("new_array", [shape, dtype, zeroed, order]) => {
                let (shape, dtype, zeroed) =
                    (self.shape_words(shape)?, self.require_dtype(dtype)?, self.truth(zeroed)?);
                self.new_array(&shape, dtype, zeroed, is_fortran(order))?
            }
            ("make_view", [buffer @ Value { ty: Type::Buffer, .. }, offset, shape, strides, dtype, writable]) => {
                let (shape, dtype) = (self.shape_words(shape)?, self.require_dtype(dtype)?);
                let shape = self.as_lengths(&shape);
                let strides = match strides.as_text() {
                    Some(_) => self.values.contiguous_strides(&shape, dtype.size(), is_fortran(strides)),
                    None => self.shape_words(strides)?,
                };
                if strides.len() != shape.len() {
                    return Err(self.error(
                        "index-count",
                        "the shape and the strides differ in length",
                        "give one stride for each dimension",
                    ));
                }
                let (offset, writable) = (self.index_word(offset, "an offset")?, self.truth(writable)?);
                self.fence_if_checked();

                self.array_value(Array { dtype, buffer: buffer.words[0], offset, shape, strides, writable })?
            }
            ("known_contiguous", [array, order]) => {
                let array = self.require_array(array)?;
                let strides = self.values.contiguous_strides(&array.shape, array.dtype.size(), is_fortran(order));
                self.marked_array(Array { strides, ..array })?
            }
            ("build", [shape, element, order]) => {
                let shape = self.shape_words(shape)?;
                let shape = self.as_lengths(&shape);
                let rule =
                    &mut |this: &mut Self, indices: Operands| this.call(element, vec![Value::ints(&indices)].into());
                if shape.iter().any(|&length| self.values.bits(length) == Some(0))
                    && self.always_raises(&shape, rule)?
                {
                    // The library asks so for a dtype. Any will do, since its real loop will raise.
                    let zeroed = self.values.bool(false);
                    self.new_array(&shape, DType::Number(Number::Bool), zeroed, false)?
                } else {
                    let order = match order.items() {
                        Some(_) => self.order_of_axes(order, false),
                        None => Order::plain(is_fortran(order)),
                    };
                    self.build_array(&shape, &order, rule)?
                }
            }
            ("known_order", [array]) => {
                let array = self.require_array(array)?;
                let letter = |order| Value::text(if order == Layout::C { "C" } else { "F" });
                self.known_order(&array).map_or(Value::none(), letter)
            }
            ("leans_to_fortran", [array]) => {
                let array = self.require_array(array)?;
                let leans = self.leans_to_fortran(&array);
                self.bool(leans)
            }
            ("elementwise", [function, operands @ ..]) => {
                self.map_operands(operands, &mut |this, elements| this.call(function, elements.into()))?
            }
            ("broadcast_shape", operands) => Value::ints(&self.broadcast_shape(operands)?),
            ("broadcast_step", [length, full, is_fastest]) => {
                let (length, full) = (self.index_word(length, "a length")?, self.index_word(full, "a length")?);
                Value::int(self.broadcast_step(length, full, self.known_integer(is_fastest) == Some(1)))
            }
            ("get" | "put", [array, index, value @ ..]) => {
                let (mut array, indices) = (self.require_array(array)?, self.shape_words(index)?);
                if indices.len() > array.shape.len() {
                    return Ok(None);
                }
                array.offset = self.values.address(array.offset, &indices, &array.strides);
                array.shape.drain(..indices.len());
                array.strides.drain(..indices.len());
                match (name, value, array.shape.is_empty()) {
                    ("get", [], true) => self.load_element(&array, array.offset, false)?,
                    ("get", [], false) => {
                        self.fence_if_checked();
                        self.array_value(array)?
                    }
                    ("put", [value], true) => {
                        self.store_element(&array, array.offset, value, false).map(|()| Value::none())?
                    }
                    _ => return Ok(None),
                }
            }
            ("note_stored", [array, value]) => {
                let (array, value) = (self.require_array(array)?, self.operand(value)?);
                self.note_stored(array.buffer, &value).map(|()| Value::none())?
            }
            ("position", [index, length, message]) => {
                let (index, length) = (self.index_word(index, "an index")?, self.index_word(length, "a length")?);
                let length = self.values.with_constant(Op::Maximum, length, 0);
                Value::int(self.checked_position(index, length, self.require_text(message)?)?)
            }
            ("slice_bounds", [slice, length]) if slice.is_instance_of("builtins.slice") => {
                let length = self.index_word(length, "a length")?;
                Value::ints(&self.slice_bounds(slice, length)?)
            }
            ("constant_data", [text]) => {
                let (number, bytes): (_, Vec<u8>) = match text.as_constant() {
                    Some(Constant::Str(text)) => (
                        Number::UInt32,
                        text.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect(),
                    ),
                    Some(Constant::Bytes(bytes)) => (Number::UInt8, bytes.to_vec()),
                    _ => return Ok(None),
                };
                let length = bytes.len() / number.size();
                let [offset, length, stride] = [self.findings.constant_offset(bytes) as usize, length, number.size()]
                    .map(|word| self.values.int(word as i64));
                let (buffer, writable) =
                    (self.values.constant(Primitive::Buffer, CONSTANTS_BUFFER), self.values.bool(false));
                self.array_value(Array {
                    dtype: DType::Number(number),
                    buffer,
                    offset,
                    shape: vec![length],
                    strides: vec![stride],
                    writable,
                })?
            }
            _ => return Ok(None),
        }))
    }
}
