//! Loads and stores of single elements. The library handles those that are not numbers.

use super::Array;
use crate::ir::{self, Builder, Kind, Op, Primitive};
use crate::lower::value::{Value, Words, primitive_of};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, DType, Kind as NumberKind, Number, Scalar};

/// The type of each part of a number in memory.
fn stored_primitive(number: Number) -> Primitive {
    if number == Number::Float16 { Primitive::U16 } else { primitive_of(number) }
}

#[derive(Clone)]
pub enum Stored {
    Number(Scalar),
    Other(DType),
}

impl super::Arrays {
    pub fn watch_stores(&mut self, arguments: &[Value]) {
        self.stored = arguments.iter().filter_map(Array::of).map(|array| (array.buffer, None)).collect();
    }

    pub fn stored_in(&self, argument: &Value) -> Option<DType> {
        match self.stored.get(&Array::of(argument)?.buffer)?.clone()? {
            Stored::Number(scalar) => Some(DType::Number(scalar.number)),
            Stored::Other(dtype) => Some(dtype),
        }
    }
}

impl Lowering<'_> {
    fn swap_bytes(&mut self, word: ir::Value) -> ir::Value {
        let (primitive, size) = (self.values.primitive(word), self.values.ty(word).size() as i64);
        let (bits, values) = (self.bits_of(word, Primitive::integer(size as usize, false)), &mut self.values);
        let mut swapped = values.zero(values.ty(bits));
        for byte in 0..size {
            let low = values.with_constant(Op::ShiftRight, bits, 8 * byte);
            let low = values.with_constant(Op::And, low, 0xff);
            let moved = values.with_constant(Op::ShiftLeft, low, 8 * (size - 1 - byte));
            swapped = values.or(swapped, moved);
        }
        values.bitcast(swapped, primitive)
    }

    /// The element of `array` at a byte offset of its buffer.
    pub(in crate::lower) fn load_element(&mut self, array: &Array, offset: ir::Value, speculable: bool) -> Flow<Value> {
        let mark = self.values.mark();
        let Some(number) = array.dtype.number() else {
            let (dtype, longest) = (array.dtype.native(), &mut self.arrays.longest_text);
            if matches!(dtype, DType::Bytes(_) | DType::Str(_))
                && longest.as_ref().is_none_or(|known| known.size() < dtype.size())
            {
                *longest = Some(dtype.clone());
            }
            let view = self.element_view(array, offset)?;
            let element = self.call_hook("load_element", vec![view])?;
            self.note_made(&element, mark);
            return Ok(element);
        };
        let (stored, mut words) = (stored_primitive(number), Words::new());
        for start in (0..number.size()).step_by(stored.size()) {
            let offset = self.values.with_constant(Op::Add, offset, start as i64);
            let word = self.produce(Kind::Load { speculable }, &[array.buffer, offset], stored);
            let word = if matches!(array.dtype, DType::Swapped(_)) { self.swap_bytes(word) } else { word };
            words.push(if number == Number::Float16 { self.half_from_bits(word) } else { word });
        }
        let element = Value::scalar(Scalar::numpy(number), &words);
        self.note_made(&element, mark);
        Ok(element)
    }

    fn element_view(&mut self, array: &Array, offset: ir::Value) -> Flow<Value> {
        self.array_value(Array { offset, shape: Vec::new(), strides: Vec::new(), ..array.clone() })
    }

    /// The parts of a number as they lie in memory.
    pub(super) fn stored_words(&mut self, number: &Value) -> Words {
        match number.as_scalar() {
            Some(scalar) if scalar.number == Number::Float16 => {
                [self.half_to_bits(number.words[0])].into_iter().collect()
            }
            _ => number.words.clone(),
        }
    }

    /// Keeps track of what goes into each argument, from which a gufunc infers the dtypes of its outputs.
    pub(in crate::lower) fn note_stored(&mut self, buffer: ir::Value, value: &Value) -> Flow<()> {
        let stored = match (self.arrays.stored.get(&buffer).cloned(), value.as_scalar()) {
            (Some(Some(Stored::Number(earlier))), Some(scalar)) => Stored::Number(earlier.promote(scalar)),
            (Some(None), Some(scalar)) => Stored::Number(scalar),
            (Some(_), None) if value.as_object().is_some() && self.has_attribute(value, "dtype")? => {
                Stored::Other(self.dtype_of(value)?)
            }
            _ => return Ok(()),
        };
        self.arrays.stored.insert(buffer, Some(stored));
        Ok(())
    }

    /// Stores a value, converted as by an assignment if `is_checked`, and else as by `astype`.
    pub(in crate::lower) fn store_element(
        &mut self,
        array: &Array,
        offset: ir::Value,
        value: &Value,
        is_checked: bool,
    ) -> Flow<()> {
        let value = self.operand(value)?;
        if value.is_union() {
            let store =
                &mut |this: &mut Self, it| this.store_element(array, offset, &it, is_checked).map(|()| Value::none());
            return self.each_member(&value, store).map(drop);
        }
        self.note_stored(array.buffer, &value)?;
        let Some(number) = array.dtype.number() else {
            let view = self.element_view(array, offset)?;
            return self.call_hook("store_element", vec![view, value]).map(drop);
        };

        let to = Scalar::numpy(number);
        let passes_through_int = is_checked && to.kind() == NumberKind::Integer && !number.is_unsigned();
        let store = |this: &mut Self| this.store_number(array, offset, &value, number, is_checked);
        // NumPy casts a scalar of its own straight into the array, and then looks for errors.
        if value.as_scalar().is_some_and(|from| !from.python && self.is_checked_cast(from, to)) && !passes_through_int {
            return self.float_checked("cast", std::slice::from_ref(&value), false, store).map(drop);
        }
        store(self).map(drop)
    }

    /// Gives the number as it was stored.
    fn store_number(
        &mut self,
        array: &Array,
        offset: ir::Value,
        value: &Value,
        number: Number,
        is_checked: bool,
    ) -> Flow<Value> {
        let value = match self.call_special(value, "__cast__", vec![Constant::DType(DType::Number(number)).into()])? {
            Some(converted) => converted,
            None if is_checked => self.construct(value, number, true)?,
            None => self.cast(value, Scalar::numpy(number))?,
        };
        for (position, word) in self.stored_words(&value).into_iter().enumerate() {
            let offset = self.values.with_constant(Op::Add, offset, (position * self.values.ty(word).size()) as i64);
            let word = if matches!(array.dtype, DType::Swapped(_)) { self.swap_bytes(word) } else { word };
            self.append(Kind::Store, &[array.buffer, offset, word], &[]);
        }
        Ok(value)
    }
}
