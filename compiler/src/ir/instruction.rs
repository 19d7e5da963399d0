//! Effects and control flow.

use smallvec::SmallVec;

use super::{Level, Marker, Primitive, Value};
use crate::abi::Import;
use crate::source::Site;

pub type Body = Vec<Instruction>;
pub type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// An index into [`crate::Compiled::errors`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ErrorId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub arguments: Operands,
    pub results: Operands,
    pub site: Site,
}

/// Each variant's comment starts with its arguments and results.
#[derive(Clone, Debug)]
pub enum Kind {
    /// `(buffer, offset) -> value`. A `speculable` load has an offset made of checked indices, so it
    /// is in bounds even where the program would not have reached it.
    Load {
        speculable: bool,
    },
    /// `(buffer, offset, value)`
    Store,
    /// `(index, length) -> position`: counts a negative index from the end, and raises if it is out of
    /// range, with the two arguments as details.
    Index(ErrorId),
    /// `(condition, details...)`: raises unless the condition holds.
    Check(ErrorId),
    /// `()`: a view made here is sound only because earlier checks have passed. So later loads, even `speculable`
    /// ones, must not run on a path or in a lane that does not come through here.
    Fence,
    /// One of the runtime's operations on buffers, with the import's own arguments and results.
    Runtime(Import),
    /// `(arguments...) -> results...` of an entry of [`crate::Compiled::routines`].
    Routine(u32, crate::RoutineId),
    /// `(arguments...) -> results...`
    Call(FunctionId),
    /// `(value)`: keeps a word of a hidden input where other functions can get it.
    SetGlobal(u32),
    /// `() -> value`
    GetGlobal(u32),
    /// `() -> number`: a negative one that no other instance has.
    Serial,
    Marker(Level, Marker),
    /// `() -> results...`, which come from the jumps to the label.
    Block(Label, Body),
    /// `(condition) -> results...`, which come from the jumps to the label.
    If(Label, [Body; 2]),
    /// `([start, end,] initial values...) -> the parameters once the counter reaches the end`
    Loop(Box<Loop>),
    /// `(shape...) -> (buffer, strides...)`
    Map(Box<Map>),
    /// `(values...)`: leaves a block, an `if`, a map's element or the function, or continues a loop.
    Jump(Label),
    /// `(details...)`: ends the whole call with an exception.
    Raise(ErrorId),
    /// `(results...)`: the function returns, and goes on here when it is next called. Only lowering sees one, which has
    /// a number once it [becomes part of a machine](super::into_machine).
    Suspend(usize),
    /// A jump that lowering has yet to fill in, since the types at its target are still open.
    Pending(usize),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub label: Label,
    /// Without a counter the loop has no bounds and no results, and only a jump outward ends it.
    pub counter: Option<Value>,
    /// What is added to the counter after each iteration.
    pub step: i64,
    pub parameters: Operands,
    pub body: Body,
    pub hints: LoopHints,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    /// Floating-point sums and products across iterations may be regrouped.
    pub regroup: bool,
    /// The fallback or remainder of a faster loop, which is not worth optimising.
    pub cold: bool,
    /// It is known to end within a few iterations, so it needs no poll of its own.
    pub brief: bool,
    /// It is an assignment to an array: it stores each element once, after the loads for that element.
    pub assigns_once: bool,
    /// It is the backward loop of reverse mode: its indices have been checked, and what it adds to memory may be regrouped.
    pub is_backward: bool,
    /// Where strides allow, it runs once, and the loop within it does the work of all its iterations.
    pub collapsed: bool,
    /// It only cuts another loop into strips.
    pub is_over_strips: bool,
    /// It only prepares for a loop of the user's, or stands in for it when that is short. It gets no remarks.
    pub is_aside: bool,
    pub threads: Threads,
}

/// Whether a loop's iterations may be shared among threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    #[default]
    Never,
    /// A loop of the library: if they can be shown not to collide.
    Allowed,
    /// A `prange`: likewise, with a warning otherwise.
    Wanted,
    /// The user has promised that they do not collide.
    Promised,
}

/// A new array without gaps, kept as the rule for its elements until fusion has had its chance. Its
/// strides are results, so that the indices can be read back from the offset of any load. The arguments
/// are its shape, and then its real strides unless they are C's or Fortran's.
#[derive(Clone, Debug)]
pub struct Map {
    pub label: Label,
    pub indices: Operands,
    /// An element is `parts` of these: two for a complex number.
    pub element: Primitive,
    pub parts: usize,
    pub fortran: bool,
    /// The fallback of a fused version, which is not worth optimising.
    pub cold: bool,
    pub threads: Threads,
    pub body: Body,
}

impl Map {
    pub fn item_size(&self) -> usize {
        self.element.size() * self.parts
    }

    pub fn shape<'a>(&self, arguments: &'a [Value]) -> &'a [Value] {
        &arguments[..self.indices.len()]
    }

    pub fn strides(&self, values: &mut super::Values, arguments: &[Value]) -> Vec<Value> {
        match arguments.split_at(self.indices.len()) {
            (shape, []) => values.contiguous_strides(shape, self.item_size(), self.fortran),
            (_, strides) => strides.into(),
        }
    }
}

impl Instruction {
    pub fn bodies(&self) -> &[Body] {
        match &self.kind {
            Kind::Block(_, body) => std::slice::from_ref(body),
            Kind::If(_, arms) => arms,
            Kind::Loop(inner) => std::slice::from_ref(&inner.body),
            Kind::Map(map) => std::slice::from_ref(&map.body),
            _ => &[],
        }
    }

    pub fn bodies_mut(&mut self) -> &mut [Body] {
        match &mut self.kind {
            Kind::Block(_, body) => std::slice::from_mut(body),
            Kind::If(_, arms) => arms,
            Kind::Loop(inner) => std::slice::from_mut(&mut inner.body),
            Kind::Map(map) => std::slice::from_mut(&mut map.body),
            _ => &mut [],
        }
    }

    /// The label that this construct defines.
    pub fn label(&self) -> Option<Label> {
        match &self.kind {
            Kind::Block(label, _) | Kind::If(label, _) => Some(*label),
            Kind::Loop(inner) => Some(inner.label),
            Kind::Map(map) => Some(map.label),
            _ => None,
        }
    }

    /// The values that this construct defines for its body.
    pub fn bound_values(&self) -> impl Iterator<Item = Value> {
        let (counter, rest) = match &self.kind {
            Kind::Loop(inner) => (inner.counter, &inner.parameters[..]),
            Kind::Map(map) => (None, &map.indices[..]),
            _ => (None, &[][..]),
        };
        counter.into_iter().chain(rest.iter().copied())
    }

    /// The value that a load gives or a store takes.
    pub fn accessed_value(&self) -> Option<Value> {
        match self.kind {
            Kind::Load { .. } => Some(self.results[0]),
            Kind::Store => Some(self.arguments[2]),
            _ => None,
        }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        match &self.kind {
            Kind::Loop(inner) => Some(inner),
            _ => None,
        }
    }

    /// The counter, start and end of a counted loop.
    pub fn bounds(&self) -> Option<(Value, Value, Value)> {
        Some((self.as_loop()?.counter?, self.arguments[0], self.arguments[1]))
    }

    /// The initial values of a loop's parameters.
    pub fn initial_values(&self) -> &[Value] {
        &self.arguments[if self.bounds().is_some() { 2 } else { 0 }..]
    }

    /// Whether control can reach the next instruction.
    pub fn falls_through(&self) -> bool {
        match &self.kind {
            Kind::Jump(_) | Kind::Raise(_) | Kind::Pending(_) => false,
            Kind::Loop(inner) => inner.counter.is_some(),
            Kind::Block(label, _) | Kind::If(label, _) => {
                self.any(&mut |inner| matches!(inner.kind, Kind::Jump(target) if target == *label))
            }
            _ => true,
        }
    }

    /// Whether this or any instruction within it passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.bodies().iter().flatten().any(|inner| inner.any(test))
    }

    /// The arguments of each jump to this construct's own label.
    pub fn own_jumps(&self) -> Vec<&Operands> {
        let (own, mut jumps) = (self.label(), Vec::new());
        walk(std::slice::from_ref(self), &mut |inner| {
            jumps.extend(matches!(inner.kind, Kind::Jump(label) if Some(label) == own).then_some(&inner.arguments))
        });
        jumps
    }

    /// The labels outside this instruction that it jumps to.
    pub fn exits(&self) -> Vec<Label> {
        let (mut defined, mut exits) = (Vec::new(), Vec::new());
        walk(std::slice::from_ref(self), &mut |inner| match inner.kind {
            Kind::Jump(label) if !defined.contains(&label) && !exits.contains(&label) => exits.push(label),
            _ => defined.extend(inner.label()),
        });
        exits
    }

    /// Whether this or any instruction within it is a loop.
    pub fn has_loop(&self) -> bool {
        self.any(&mut |inner| matches!(inner.kind, Kind::Loop(_) | Kind::Map(_)))
    }
}

/// The number of instructions, counting those within others.
pub fn size(body: &[Instruction]) -> usize {
    let mut count = 0;
    walk(body, &mut |_| count += 1);
    count
}

/// Visits every instruction, each before those within it.
pub fn walk<'a>(body: &'a [Instruction], visit: &mut impl FnMut(&'a Instruction)) {
    for instruction in body {
        visit(instruction);
        for inner in instruction.bodies() {
            walk(inner, visit);
        }
    }
}
