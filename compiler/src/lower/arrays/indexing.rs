//! Subscripts. Integers, slices, `None` and `...` make views here; the library does the rest.

use super::Array;
use crate::Step;
use crate::ir::{self, Builder, Kind, Op, Range};
use crate::lower::flow::Exception;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{ArrayType, Constant, DType, Kind as NumberKind, Layout, Type};

const SLICE: &str = "builtins.slice";

impl Value {
    pub fn slice(start: Self, stop: Self, step: Self) -> Self {
        Self::library_object(SLICE, [("start", start), ("stop", stop), ("step", step)])
    }

    /// Whether it selects by mask or by a list of positions.
    fn is_advanced_index(&self) -> bool {
        self.is_array()
            || self.is_sequence()
            || self.as_scalar().is_some_and(|scalar| scalar.kind() == NumberKind::Bool)
    }
}

/// The container and the parts of the index, if the kind of subscript depends on a union among them.
fn open_subscript(container: &Value, index: &Value) -> Option<Vec<Value>> {
    let is_integer = |ty: &Type| matches!(ty, Type::Scalar(scalar) if scalar.kind() == NumberKind::Integer);
    let is_open = |ty: &Type| matches!(ty, Type::Union(union) if !union.members().iter().all(is_integer));
    let parts = if let Type::Tuple(parts) = &index.ty { parts } else { std::slice::from_ref(&index.ty) };
    let is_built_in = container.is_array() || matches!(container.ty, Type::Tuple(_)) || container.items().is_some();
    (container.is_union() || (is_built_in && parts.iter().any(is_open))).then(|| match index.ty {
        Type::Tuple(_) => [vec![container.clone()], index.parts()].concat(),
        _ => vec![container.clone(), index.clone()],
    })
}

/// The index within one case of [`open_subscript`].
fn index_of(original: &Value, subscript: &[Value]) -> Value {
    if matches!(original.ty, Type::Tuple(_)) { Value::tuple(subscript[1..].to_vec()) } else { subscript[1].clone() }
}

impl Lowering<'_> {
    pub(in crate::lower) fn get_item(&mut self, container: &Value, index: &Value) -> Flow<Value> {
        let container = self.present(container)?;
        if let Some(subscript) = open_subscript(&container, index) {
            return self
                .each_combination(&subscript, &mut |this, parts| this.get_item(&parts[0], &index_of(index, &parts)));
        }
        if let Some(items) = container.items() {
            return self.tuple_item(&items, index);
        }
        if let Some(array) = Array::of(&container) {
            let index = &self.written_out_index(&array, index)?;
            let Some((view, is_element)) = self.basic_view(&array, index)? else {
                let items = self.call_hook("advanced_get", vec![container.clone(), index.clone()])?;
                let is_view = items.words.first() == Some(&array.buffer);
                return Ok(self.derived(if is_view { Step::SLICE } else { Step::SELECTION }, &[container], items));
            };
            if is_element {
                return self.load_element(&view, view.offset, true);
            }
            let view = self.array_value(view)?;
            return Ok(self.derived(Step::SLICE, &[container], view));
        }
        if let Some(Constant::Library(class)) = container.as_constant()
            && let Some(method) = self.find_attribute(&Value::library(class), "__class_getitem__")?
        {
            return self.call(&method, vec![container, index.clone()].into());
        }
        // `types.float64[:, :]`, as the item type of a typed container.
        let axes = index.items().unwrap_or_else(|| vec![index.clone()]);
        if let Some(number) = container.as_library_name().and_then(crate::library::names::scalar_type)
            && axes.iter().all(|axis| axis.is_instance_of("builtins.slice"))
        {
            let is_contiguous = axes.last().and_then(|axis| axis.field("step")).is_some_and(|step| !step.is_none());
            let layout = if is_contiguous { Layout::C } else { Layout::Any };
            let array = ArrayType { dtype: DType::Number(number), rank: axes.len(), layout, writable: true };
            return Ok(Constant::Type(Type::Array(array).into()).into());
        }
        self.call_special(&container, "__getitem__", vec![index.clone()])?.ok_or_else(|| {
            let hint = "only arrays and other containers have items; check the number of indices and dimensions";
            self.error("not-indexable", format!("cannot index {}", self.describe(&container.ty)), hint)
        })
    }

    pub(in crate::lower) fn set_item(&mut self, container: &Value, index: &Value, value: Value) -> Flow<()> {
        let container = self.present(container)?;
        if let Some(subscript) = open_subscript(&container, index) {
            let set = &mut |this: &mut Self, parts: Vec<Value>| {
                this.set_item(&parts[0], &index_of(index, &parts), value.clone()).map(|()| Value::none())
            };
            return self.each_combination(&subscript, set).map(drop);
        } else if container.is_array() && value.is_union() {
            let set = &mut |this: &mut Self, member| this.set_item(&container, index, member).map(|()| Value::none());
            return self.each_member(&value, set).map(drop);
        }
        let Some(array) = Array::of(&container) else {
            return self.call_special(&container, "__setitem__", vec![index.clone(), value])?.map(drop).ok_or_else(
                || {
                    let hint =
                        "make a new one, or use an array, a list, a dict or a bytearray, whose items can be changed";
                    self.error(
                        "not-assignable",
                        format!("cannot assign to an item of {}", self.describe(&container.ty)),
                        hint,
                    )
                },
            );
        };
        self.check(array.writable, "ValueError", "assignment destination is read-only", &[])?;
        let index = &self.written_out_index(&array, index)?;
        match self.basic_view(&array, index)? {
            Some((view, true)) if !value.is_array() => self.store_element(&view, view.offset, &value, true),
            Some((_, true)) if Array::of(&value).is_some_and(|source| !source.shape.is_empty()) => Err(self.error(
                "element-assignment",
                "cannot store an array in one element",
                "pick one of its elements, or assign to a slice",
            )),
            Some((view, true)) => {
                let element = self.element_if_no_axes(&value)?;
                self.store_element(&view, view.offset, &element, false)
            }
            Some((view, false)) => {
                let view = self.array_value(view)?;
                self.call_hook("assign", vec![view, value]).map(drop)
            }
            None => self.call_hook("advanced_set", vec![container, index.clone(), value]).map(drop),
        }
    }

    fn written_out_index(&mut self, array: &Array, index: &Value) -> Flow<Value> {
        if !index.is_instance_of(crate::library::VARIABLE_TUPLE) {
            return Ok(index.clone());
        }
        let rank = self.int(array.shape.len() as i64);
        self.call_hook("tuple_as_index", vec![index.clone(), rank])
    }

    fn tuple_item(&mut self, items: &[Value], index: &Value) -> Flow<Value> {
        let length = self.values.int(items.len() as i64);
        if index.is_instance_of(SLICE) {
            let [Some(start), Some(step), Some(count)] =
                self.slice_bounds(index, length)?.map(|word| self.values.as_integer(word))
            else {
                return Err(self.error(
                    "tuple-length",
                    "a slice of a tuple must have constant bounds",
                    "use a list or an array instead",
                ));
            };
            return Ok(Value::tuple((0..count).map(|position| items[(start + position * step) as usize].clone())));
        }
        let index = self.index_word(index, "a tuple's index")?;
        let position = self.checked_position(index, length, "tuple index out of range")?;
        if let Some(position) = self.values.as_integer(position) {
            return Ok(items[position as usize].clone());
        }
        let table = Value::tuple(items.to_vec());
        if items.len() > 4
            && self.is_known(&table)
            && items.iter().all(|item| item.words.len() == 1 && item.ty == items[0].ty && item.is_number())
        {
            return Ok(Value {
                ty: items[0].ty.clone(),
                words: [self.lookup(&table.words, position)].into_iter().collect(),
            });
        }
        self.choose_among(items, 0, position)
    }

    /// `items[position - first]`, by bisection.
    fn choose_among(&mut self, items: &[Value], first: usize, position: ir::Value) -> Flow<Value> {
        if let [only] = items {
            return Ok(only.clone());
        }
        let middle = items.len() / 2;
        let (low, high) = (
            self.choose_among(&items[..middle], first, position)?,
            self.choose_among(&items[middle..], first + middle, position)?,
        );
        let is_low = self.values.with_constant(Op::Less, position, (first + middle) as i64);
        self.choose(is_low, &low, &high)
    }

    /// An index counted from the start, raising IndexError if it is out of range. The template gets
    /// the index and the length.
    pub(in crate::lower) fn checked_position(
        &mut self,
        index: ir::Value,
        length: ir::Value,
        template: &str,
    ) -> Flow<ir::Value> {
        let details = [Value::int(index), Value::int(length)];
        let is_decided = self.values.bits(index).is_some() && self.values.bits(length).is_some();
        let is_plain = !self.control.is_protected() && !self.control.is_handling();
        if is_decided || !is_plain || self.values.bits(length) == Some(0) {
            let (is_negative, from_end) =
                (self.values.with_constant(Op::Less, index, 0), self.values.add(index, length));
            let position = self.values.select(is_negative, from_end, index);
            let is_within = self.values.is_within(position, length);
            self.check(is_within, "IndexError", template, &details)?;
            if self.values.bits(length) == Some(0) {
                return Err(self.raise(Exception::builtin("IndexError", template, &details)));
            }
            // The instruction below cannot fail now, but it ties any load to this point, after the test.
            if is_decided {
                return Ok(position);
            }
        }
        let (error, _) = self.failure(Exception::builtin("IndexError", template, &details))?;
        let position = self
            .values
            .anchored_within(ir::Primitive::I64, Range { low: 0, high: (self.values.range(length).high - 1).max(1) });
        self.append(Kind::Index(error), &[index, length], &[position]);
        Ok(position)
    }

    /// The view that an index selects, and whether that is one element; `None` for an advanced index.
    fn basic_view(&mut self, array: &Array, index: &Value) -> Flow<Option<(Array, bool)>> {
        let mut parts = index.items().unwrap_or_else(|| vec![index.clone()]);
        for part in parts.iter_mut().filter(
            |part| matches!(&part.ty, Type::Array(array) if array.rank == 0 && "iu".contains(array.dtype.code())),
        ) {
            *part = self.get_item(part, &Value::tuple([]))?;
        }
        let is_field = |part: &Value| {
            matches!(array.dtype, DType::Record(_)) && (part.is_literal_text() || part.is_instance_of("builtins.str"))
        };
        if parts.iter().any(|part| part.is_advanced_index() || is_field(part)) {
            return Ok(None);
        }
        let is_ellipsis = |part: &&Value| part.as_constant() == Some(&Constant::Ellipsis);
        let (rank, ellipses) = (array.shape.len(), parts.iter().filter(is_ellipsis).count());
        let indexed = parts.iter().filter(|part| !part.is_none()).count() - ellipses;
        if indexed > rank || ellipses > 1 {
            let message =
                format!("too many indices: the array is {rank}-dimensional, but {} were given", indexed + ellipses);
            return Err(self.error("index-count", message, "give at most one index for each dimension, and one `...`"));
        }
        let (mut view, mut axis) = (Array { shape: Vec::new(), strides: Vec::new(), ..array.clone() }, 0);
        let rest = (ellipses == 0).then(|| Value::from(Constant::Ellipsis));
        for part in parts.iter().chain(&rest) {
            if part.is_none() {
                view.shape.push(self.values.int(1));
                view.strides.push(self.values.int(0));
            } else if is_ellipsis(&part) {
                view.shape.extend(&array.shape[axis..axis + rank - indexed]);
                view.strides.extend(&array.strides[axis..axis + rank - indexed]);
                axis += rank - indexed;
            } else {
                let (length, stride) = (array.shape[axis], array.strides[axis]);
                let first = if part.is_instance_of(SLICE) {
                    let [start, step, count] = self.slice_bounds(part, length)?;
                    view.shape.push(count);
                    view.strides.push(self.values.multiply(stride, step));
                    start
                } else {
                    let index = self.index_word(part, "an array's index")?;
                    self.checked_position(
                        index,
                        length,
                        &format!("index {{}} is out of bounds for axis {axis} with size {{}}"),
                    )?
                };
                view.offset = self.values.address(view.offset, &[first], &[stride]);
                axis += 1;
            }
        }
        self.note_slice(array, &view);
        let is_element = view.shape.is_empty() && ellipses == 0;
        Ok(Some((view, is_element)))
    }

    /// The start, step and number of items of a slice of a sequence of this length.
    pub(in crate::lower) fn slice_bounds(&mut self, slice: &Value, length: ir::Value) -> Flow<[ir::Value; 3]> {
        let parts = slice.parts();
        let one = self.values.int(1);
        let step = self.slice_part(&parts[2], one, |_, step| step)?;
        let is_valid = self.values.with_constant(Op::NotEqual, step, 0);
        self.check(is_valid, "ValueError", "slice step cannot be zero", &[])?;
        let is_backward = self.values.with_constant(Op::Less, step, 0);
        let shift = self.values.convert(is_backward, ir::Primitive::I64);
        let (low, high) = (self.values.unary(Op::Negate, shift), self.values.subtract(length, shift));
        let clamp = |this: &mut Self, bound| {
            let (is_negative, from_end) =
                (this.values.with_constant(Op::Less, bound, 0), this.values.add(bound, length));
            let (raised, lowered) =
                (this.values.binary(Op::Maximum, from_end, low), this.values.binary(Op::Minimum, bound, high));
            let clamped = this.values.select(is_negative, raised, lowered);
            this.values.binary(Op::Maximum, clamped, low)
        };
        let (first, last) = (self.values.select(is_backward, high, low), self.values.select(is_backward, low, high));
        let (start, stop) = (self.slice_part(&parts[0], first, clamp)?, self.slice_part(&parts[1], last, clamp)?);
        let values = &mut self.values;
        let (forward, backward) = (values.subtract(stop, start), values.subtract(start, stop));
        let distance = values.select(is_backward, backward, forward);
        let (distance, stride) = (values.with_constant(Op::Maximum, distance, 0), values.unary(Op::Absolute, step));
        if stride == one {
            return Ok([start, step, distance]);
        }
        // Unsigned, so that rounding up cannot overflow.
        let [distance, stride] = [distance, stride].map(|word| values.convert(word, ir::Primitive::U64));
        let padded = values.add(distance, stride);
        let padded = values.with_constant(Op::Add, padded, -1);
        let count = values.binary(Op::Divide, padded, stride);
        let count = values.convert(count, ir::Primitive::I64);
        Ok([start, step, values.with_constant(Op::Maximum, count, 0)])
    }

    fn slice_part(
        &mut self,
        part: &Value,
        default: ir::Value,
        adjust: impl Fn(&mut Self, ir::Value) -> ir::Value,
    ) -> Flow<ir::Value> {
        let bound = self.each_member(part, &mut |this, given| {
            let given = if given.is_none() { None } else { Some(this.index_word(&given, "a slice's bound")?) };
            Ok(Value::int(given.map_or(default, |given| adjust(this, given))))
        })?;
        Ok(bound.words[0])
    }
}
