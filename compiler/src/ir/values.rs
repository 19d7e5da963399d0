//! The table of values, shared by all the functions of a module.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Label, Range};
use crate::source::Site;
use crate::types::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// A handle. It is always anchored or constant, so that its lifetime can be tracked.
    Buffer,
}

/// A scalar, or a vector of any power of two of lanes, which the emitter splits into registers.
/// There are no vectors of `Bool`: a mask is a vector of signed integers, each 0 or -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub primitive: Primitive,
    pub lanes: u8,
}

/// Operands are numbered below the values that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

/// An operation that is defined for all inputs. Signedness comes from the operands' type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    /// For integers it rounds toward zero and wraps, and a divisor of 0 counts as 1.
    Divide,
    /// Integers only: what `Divide` leaves over.
    Remainder,
    Negate,
    Absolute,
    And,
    Or,
    Xor,
    Not,
    /// The count is a scalar `I32`, and only counts below the type's width have a defined result.
    ShiftLeft,
    ShiftRight,
    /// Integers only; a float minimum is a `Select`, which says what happens to NaN.
    Minimum,
    Maximum,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Rint,
    CopySign,
    Fma,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// A `Bool` chooses between whole values, and a mask of the same width between lanes.
    Select,
    /// Integers wrap, floats saturate to integers, and anything but 0 is true.
    Convert,
    Bitcast,
    /// An element of the table at this byte offset of the constants.
    Lookup(u32),
    /// Its first operand, which is usually equal to the constant that is its second.
    Expect,
    /// Its operand, which is almost never true.
    Rarely,
    /// Only as the offset of a load or store: `start` bytes past its operand, from which `reach` bytes are in the buffer.
    Within {
        start: u16,
        reach: u16,
    },
    Splat,

    /// A vector of one scalar operand for each lane.
    Pack,
    Extract(u8),
    /// The lower (0) or upper (1) half of a vector of several registers.
    Half(u8),
    /// The lanes from last to first.
    Reverse,
    /// Whether some lane of a mask is set.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The bits of a float, or an integer extended by its signedness. A vector has it in each lane.
    Constant(u64),
    Pure(Op, SmallVec<[Value; 3]>),
    /// A parameter, or the result of an instruction.
    Anchored,
}

#[derive(Clone)]
struct Data {
    ty: Ty,
    definition: Definition,
    range: Range,
    /// One more than the highest number of an anchored value that this depends on; 0 if none.
    latest_anchor: u32,
    site: Site,
    name: Option<Name>,
}

#[derive(Default)]
pub struct Values {
    data: Vec<Data>,
    interned: FxHashMap<(Ty, Definition), Value>,
    labels: u32,
    /// The place in the source that new values and instructions come from.
    pub site: Site,
}

impl Primitive {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Buffer => 8,
        }
    }

    pub fn integer(size: usize, signed: bool) -> Self {
        match (size, signed) {
            (1, true) => Self::I8,
            (1, false) => Self::U8,
            (2, true) => Self::I16,
            (2, false) => Self::U16,
            (4, true) => Self::I32,
            (4, false) => Self::U32,
            (_, true) => Self::I64,
            (_, false) => Self::U64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::F32 | Self::F64 | Self::Buffer)
    }

    /// The constant of this integer type that has the same low bits.
    pub fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Bool => bits & 1,
            _ if self.is_signed() => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    pub fn vector(self, lanes: u8) -> Ty {
        Ty { primitive: self, lanes }
    }
}

impl From<Primitive> for Ty {
    fn from(primitive: Primitive) -> Self {
        primitive.vector(1)
    }
}

impl Ty {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn size(self) -> usize {
        self.primitive.size() * usize::from(self.lanes)
    }

    /// The type of a comparison of two values of this type.
    pub fn mask(self) -> Self {
        let primitive =
            if self.is_vector() { Primitive::integer(self.primitive.size(), true) } else { Primitive::Bool };
        primitive.vector(self.lanes)
    }

    /// How many machine registers a value takes.
    pub fn registers(self) -> usize {
        self.size().div_ceil(16)
    }
}

impl Op {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessEqual)
    }
}

/// A moment in the life of the table, for asking whether a value needs anything anchored since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(u32);

impl Values {
    pub fn len(&self) -> usize {
        self.data.len()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.data.len() as u32)
    }

    pub fn depends_on_anchor_since(&self, value: Value, mark: Mark) -> bool {
        self.get(value).latest_anchor > mark.0
    }

    fn get(&self, value: Value) -> &Data {
        &self.data[value.0 as usize]
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.get(value).ty
    }

    pub fn primitive(&self, value: Value) -> Primitive {
        self.ty(value).primitive
    }

    pub fn definition(&self, value: Value) -> &Definition {
        &self.get(value).definition
    }

    /// The operation and operands of a pure value.
    pub fn operation(&self, value: Value) -> Option<(Op, &[Value])> {
        match self.definition(value) {
            Definition::Pure(op, operands) => Some((*op, operands)),
            _ => None,
        }
    }

    pub fn range(&self, value: Value) -> Range {
        self.get(value).range
    }

    pub fn site_of(&self, value: Value) -> Site {
        self.get(value).site
    }

    pub fn name(&self, value: Value) -> Option<&Name> {
        self.get(value).name.as_ref()
    }

    /// Gives the value the user's name for it, unless it has one.
    pub fn suggest_name(&mut self, value: Value, name: &Name) {
        self.data[value.0 as usize].name.get_or_insert_with(|| name.clone());
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.definition(value) {
            Definition::Constant(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The value of a constant bool or integer.
    pub fn as_integer(&self, value: Value) -> Option<i128> {
        let primitive = self.primitive(value);
        let bits = self.bits(value).filter(|_| !primitive.is_float())?;
        Some(if primitive.is_signed() { i128::from(bits as i64) } else { i128::from(bits) })
    }

    pub fn as_bool(&self, value: Value) -> Option<bool> {
        self.bits(value).map(|bits| bits != 0)
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        match (self.primitive(value), self.bits(value)?) {
            (Primitive::F32, bits) => Some(f64::from(f32::from_bits(bits as u32))),
            (Primitive::F64, bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    pub fn anchored(&mut self, ty: impl Into<Ty>) -> Value {
        let ty = ty.into();
        self.anchored_within(ty, Range::of(ty.primitive))
    }

    pub fn anchored_within(&mut self, ty: impl Into<Ty>, range: Range) -> Value {
        let latest_anchor = self.mark().0 + 1;
        self.push(ty.into(), Definition::Anchored, range, latest_anchor)
    }

    /// A new anchored value with the type, range and name of another.
    pub fn anchored_like(&mut self, original: Value) -> Value {
        let copy = self.anchored_within(self.ty(original), self.range(original));
        self.inherit_name(copy, original);
        copy
    }

    /// The result of an allocation.
    pub fn new_buffer(&mut self) -> Value {
        self.anchored_within(Primitive::Buffer, Range::ALLOCATED)
    }

    /// Whether two buffer values can be the same buffer. An allocation differs from any other, and from the arguments.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        let is_new = |value| self.range(value) == Range::ALLOCATED;
        let is_given = |value| self.range(value) == Range::GIVEN || self.bits(value).is_some();
        let are_apart = |a, b| is_new(a) && (is_new(b) || is_given(b));
        a == b || !(are_apart(a, b) || are_apart(b, a))
    }

    /// The counter of a loop from `start` to before `end`.
    pub fn counter(&mut self, start: Value, end: Value) -> Value {
        let low = self.range(start).low;
        self.anchored_within(Primitive::I64, Range { low, high: (self.range(end).high - 1).max(low) })
    }

    pub fn inherit_name(&mut self, copy: Value, original: Value) {
        if let Some(name) = self.name(original).cloned() {
            self.suggest_name(copy, &name);
        }
    }

    fn push(&mut self, ty: Ty, definition: Definition, range: Range, latest_anchor: u32) -> Value {
        self.data.push(Data { ty, definition, range, latest_anchor, site: self.site, name: None });
        Value(self.data.len() as u32 - 1)
    }

    /// The one value with this definition, exactly as given.
    pub(super) fn intern(&mut self, ty: Ty, definition: Definition, range: Range) -> Value {
        let key = (ty, definition);
        if let Some(&value) = self.interned.get(&key) {
            return value;
        }
        let latest_anchor = match &key.1 {
            Definition::Pure(_, operands) => operands.iter().map(|&operand| self.get(operand).latest_anchor).max(),
            _ => None,
        };
        let value = self.push(ty, key.1.clone(), range, latest_anchor.unwrap_or(0));
        self.interned.insert(key, value);
        value
    }

    pub fn constant(&mut self, ty: impl Into<Ty>, bits: u64) -> Value {
        let ty = ty.into();
        let bits = ty.primitive.wrap(bits);
        let range = Range::of_constant(ty.primitive, bits);
        self.intern(ty, Definition::Constant(bits), range)
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Primitive::I64, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Primitive::Bool, u64::from(value))
    }

    pub fn float(&mut self, ty: impl Into<Ty>, value: f64) -> Value {
        let ty = ty.into();
        let bits = if ty.primitive == Primitive::F32 { u64::from((value as f32).to_bits()) } else { value.to_bits() };
        self.constant(ty, bits)
    }

    pub fn zero(&mut self, ty: impl Into<Ty>) -> Value {
        self.constant(ty, 0)
    }

    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.pure(op, self.ty(operand), &[operand])
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        self.pure(op, if op.is_comparison() { ty.mask() } else { ty }, &[left, right])
    }

    /// `binary` with an integer constant of the same type on the right.
    pub fn with_constant(&mut self, op: Op, left: Value, right: i64) -> Value {
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight);
        let right = self.constant(if is_shift { Primitive::I32.into() } else { self.ty(left) }, right as u64);
        self.binary(op, left, right)
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Add, left, right)
    }

    pub fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Subtract, left, right)
    }

    pub fn multiply(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Multiply, left, right)
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::And, left, right)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Or, left, right)
    }

    pub fn not(&mut self, operand: Value) -> Value {
        self.unary(Op::Not, operand)
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Equal, left, right)
    }

    pub fn less(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::Less, left, right)
    }

    pub fn less_equal(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::LessEqual, left, right)
    }

    /// `0 <= index < length`, for a length that is not negative.
    pub fn is_within(&mut self, index: Value, length: Value) -> Value {
        let [index, length] = [index, length].map(|value| self.convert(value, Primitive::U64));
        self.less(index, length)
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let start = self.bool(true);
        conditions.into_iter().fold(start, |all, condition| self.and(all, condition))
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.pure(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn convert(&mut self, value: Value, to: Primitive) -> Value {
        self.pure(Op::Convert, to.vector(self.ty(value).lanes), &[value])
    }

    pub fn bitcast(&mut self, value: Value, to: Primitive) -> Value {
        self.pure(Op::Bitcast, to.vector(self.ty(value).lanes), &[value])
    }

    pub fn splat(&mut self, value: Value, lanes: u8) -> Value {
        self.pure(Op::Splat, self.primitive(value).vector(lanes), &[value])
    }

    pub fn pack(&mut self, lanes: &[Value]) -> Value {
        self.pure(Op::Pack, self.primitive(lanes[0]).vector(lanes.len() as u8), lanes)
    }

    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        self.pure(Op::Extract(lane), self.primitive(vector).into(), &[vector])
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.pure(Op::Any, Primitive::Bool.into(), &[mask])
    }

    /// The 64-bit form in which a word crosses the module's boundary or lies in a container.
    pub fn encode(&mut self, word: Value) -> Value {
        let bits = match self.primitive(word) {
            Primitive::Buffer => return word,
            Primitive::F32 => self.bitcast(word, Primitive::U32),
            Primitive::F64 => self.bitcast(word, Primitive::I64),
            _ => word,
        };
        self.convert(bits, Primitive::I64)
    }

    pub fn decode(&mut self, encoded: Value, primitive: Primitive) -> Value {
        let bits = if primitive == Primitive::F32 { self.convert(encoded, Primitive::U32) } else { encoded };
        if primitive.is_float() { self.bitcast(bits, primitive) } else { self.convert(bits, primitive) }
    }

    /// The bytes of an array of this shape, or a size that no allocation can have if that overflows.
    pub fn byte_size(&mut self, shape: &[Value], item_size: usize) -> Value {
        let mut exact = self.int(item_size as i64);
        let mut estimate = self.float(Primitive::F64, item_size as f64);
        let mut greatest = item_size as i128;
        for &length in shape {
            exact = self.multiply(exact, length);
            greatest = greatest.saturating_mul(self.range(length).high);
            let length = self.convert(length, Primitive::F64);
            estimate = self.multiply(estimate, length);
        }
        if greatest <= i128::from(i64::MAX) {
            return exact;
        }
        let limit = self.float(Primitive::F64, i64::MAX as f64);
        let (fits, impossible) = (self.less(estimate, limit), self.int(i64::MAX));
        self.select(fits, exact, impossible)
    }

    /// The strides of a contiguous array.
    pub fn contiguous_strides(&mut self, shape: &[Value], item_size: usize, fortran: bool) -> Vec<Value> {
        let mut strides = shape.to_vec();
        let mut stride = self.int(item_size as i64);
        for step in 0..shape.len() {
            let axis = if fortran { step } else { shape.len() - 1 - step };
            strides[axis] = stride;
            stride = self.multiply(stride, shape[axis]);
        }
        strides
    }

    /// `offset + indices[0] * strides[0] + ...`
    pub fn address(&mut self, offset: Value, indices: &[Value], strides: &[Value]) -> Value {
        indices.iter().zip(strides).fold(offset, |address, (&index, &stride)| {
            let step = self.multiply(index, stride);
            self.add(address, step)
        })
    }
}

impl Value {
    /// The moment just before the value was made.
    pub fn mark(self) -> Mark {
        Mark(self.0)
    }
}
