//! The table of values, shared by all the functions of a module.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Label, Op, Primitive, Range, Ty};
use crate::Watch;
use crate::source::Site;
use crate::types::Name;

/// So long a chain of operations can be followed by recursion.
pub const SHALLOW: u32 = 500;

/// Operands are numbered below the values that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The bits of a float, or an integer extended by its signedness. A vector has it in each lane.
    Constant(u64),
    Pure(Op, SmallVec<[Value; 3]>),
    /// A parameter, or the result of an instruction.
    Anchored,
}

/// Where a buffer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Unknown,
    /// Straight from an allocation.
    Allocated,
    /// Straight from the caller.
    Given,
}

#[derive(Clone)]
struct Data {
    ty: Ty,
    definition: Definition,
    range: Range,
    origin: Origin,
    /// One more than the highest number of an anchored value that this depends on; 0 if none.
    latest_anchor: u32,
    /// The length of the longest chain of operations that ends here.
    depth: u32,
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
    /// It may stop the compilation at any look at a value.
    pub watch: Watch,
}

/// A moment in the life of the table, for asking whether a value needs anything anchored since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(u32);

impl Mark {
    pub const START: Self = Self(0);
}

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
        self.watch.count(1);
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

    pub fn depth(&self, value: Value) -> u32 {
        self.get(value).depth
    }

    /// The deep values beneath this one that a walk has not met, each after its operands. A recursion that remembers
    /// its answers visits these first, and so stays shallow.
    pub fn deep_beneath(&self, value: Value, is_met: impl Fn(Value) -> bool) -> BTreeSet<Value> {
        let (mut next, mut pending, mut found) =
            (Some(value).filter(|&it| self.depth(it) > SHALLOW), Vec::new(), BTreeSet::new());
        while let Some((_, operands)) = next.and_then(|value| self.operation(value)) {
            pending.extend(operands.iter().filter(|&&it| self.depth(it) > SHALLOW && !is_met(it) && found.insert(it)));
            next = pending.pop();
        }
        found
    }

    pub fn origin(&self, buffer: Value) -> Origin {
        self.get(buffer).origin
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

    /// A new anchored value with the type, range, origin and name of another.
    pub fn anchored_like(&mut self, original: Value) -> Value {
        let copy = self.anchored_within(self.ty(original), self.range(original));
        self.data[copy.0 as usize].origin = self.origin(original);
        self.inherit_name(copy, original);
        copy
    }

    pub fn new_buffer(&mut self, origin: Origin) -> Value {
        let buffer = self.anchored(Primitive::Buffer);
        self.data[buffer.0 as usize].origin = origin;
        buffer
    }

    /// Whether two buffer values can be the same buffer. An allocation differs from any other, and from the arguments.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        let is_new = |value| self.origin(value) == Origin::Allocated;
        let is_given = |value| self.origin(value) == Origin::Given || self.bits(value).is_some();
        let are_apart = |a, b| is_new(a) && (is_new(b) || is_given(b));
        a == b || !(are_apart(a, b) || are_apart(b, a))
    }

    /// The counter of a loop from `start` to before `end`.
    ///
    /// If the loop may be empty, the counter's range has at least two values. With one it would be folded into the
    /// offsets that it indexes, and nothing would then tie their loads to the loop.
    pub fn counter(&mut self, start: Value, end: Value) -> Value {
        let (first, last) = (self.range(start), self.range(end));
        let least_high = (first.low + i128::from(first.high >= last.low)).min(i64::MAX.into());
        self.anchored_within(Primitive::I64, Range { low: first.low, high: (last.high - 1).max(least_high) })
    }

    pub fn inherit_name(&mut self, copy: Value, original: Value) {
        if let Some(name) = self.name(original).cloned() {
            self.suggest_name(copy, &name);
        }
    }

    /// Takes over the name of what an anchored value stands for, and the place where that was computed.
    pub fn inherit_origin(&mut self, anchored: Value, original: Value) {
        self.inherit_name(anchored, original);
        if self.bits(original).is_none() {
            self.data[anchored.0 as usize].site = self.site_of(original);
        }
    }

    fn push(&mut self, ty: Ty, definition: Definition, range: Range, latest_anchor: u32) -> Value {
        let depth = match &definition {
            Definition::Pure(_, operands) => 1 + operands.iter().map(|&operand| self.depth(operand)).max().unwrap_or(0),
            _ => 0,
        };
        self.data.push(Data {
            ty,
            definition,
            range,
            origin: Origin::Unknown,
            latest_anchor,
            depth,
            site: self.site,
            name: None,
        });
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

    /// Another value for a constant, so that lowering can tell the two apart.
    pub fn separate_constant(&mut self, constant: Value) -> Value {
        let Data { ty, definition, range, .. } = self.get(constant).clone();
        self.push(ty, definition, range, 0)
    }

    /// Another value for any bool. It counts as depending on `companion` too, so it gets only where that is defined.
    pub fn separate_flag(&mut self, mut flag: Value, companion: Value) -> Value {
        if let Some([first, second]) = self.matching(Op::And, flag)
            && first == second
        {
            flag = first;
        }
        let Data { ty, definition, range, latest_anchor, .. } = self.get(flag).clone();
        let definition = match definition {
            Definition::Constant(_) => definition,
            _ => Definition::Pure(Op::And, [flag, flag].into_iter().collect()),
        };
        let latest_anchor = if self.bits(flag).is_some() { 0 } else { latest_anchor };
        self.push(ty, definition, range, latest_anchor.max(self.get(companion).latest_anchor))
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
}

impl Value {
    /// The moment just before the value was made.
    pub fn mark(self) -> Mark {
        Mark(self.0)
    }
}
