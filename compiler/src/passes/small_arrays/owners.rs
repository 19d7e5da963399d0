//! Finds the small buffers that have only one name at a time, so that their elements can be passed in their place.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sizes::{Sizes, is_null, reachable};
use crate::abi::Import;
use crate::ir::{Instruction, Kind, Label, Op, Primitive, Value, Values};

/// The type of each element that is used, by its offset.
pub type Elements = BTreeMap<u64, Primitive>;

pub struct Owners {
    sizes: Sizes,
    elements: FxHashMap<Value, Elements>,
    /// The small buffers that stay in memory.
    in_memory: FxHashMap<Value, Value>,
    /// The comparisons of buffers.
    pub comparisons: Vec<Value>,
}

/// Positions count instructions in the order of the text.
#[derive(Default)]
struct Uses<'a> {
    /// Each instruction, with the position of the innermost loop around it.
    code: Vec<(&'a Instruction, Option<usize>)>,
    /// The first and last position of each construct, and whether it is a loop.
    extents: FxHashMap<Label, (usize, usize, bool)>,
    definitions: FxHashMap<Value, usize>,
}

impl<'a> Uses<'a> {
    fn visit(&mut self, body: &'a [Instruction], around: Option<usize>) {
        for instruction in body {
            let (start, is_loop) = (self.code.len(), instruction.as_loop().is_some());
            self.code.push((instruction, around));
            self.definitions.extend(instruction.bound_values().map(|value| (value, start)));
            instruction.bodies().iter().for_each(|inner| self.visit(inner, if is_loop { Some(start) } else { around }));
            let end = self.code.len() - 1;
            self.extents.extend(instruction.label().map(|label| (label, (start, end, is_loop))));
            self.definitions.extend(instruction.results.iter().map(|&value| (value, end)));
        }
    }

    /// The position until which a use keeps a buffer alive. A loop needs again what it uses from outside.
    fn alive_until(&self, buffer: Value, position: usize) -> usize {
        let loops = std::iter::successors(self.code[position].1, |&start| self.code[start].1);
        let outermost = loops.take_while(|&start| start > self.definitions[&buffer]).last();
        outermost.and_then(|start| self.code[start].0.label()).map_or(position, |label| self.extents[&label].1)
    }

    /// Whether nothing uses a buffer by this name once the instruction has taken it.
    fn is_last(&self, buffer: Value, position: usize, alive_until: usize) -> bool {
        match self.code[position].0.kind {
            Kind::Jump(label) => match self.extents.get(&label) {
                Some(&(start, _, true)) => self.definitions[&buffer] >= start,
                Some(&(_, end, false)) => alive_until <= end,
                None => true,
            },
            Kind::Raise(_) => true,
            _ => alive_until == position,
        }
    }
}

impl Owners {
    pub fn of(values: &Values, body: &[Instruction]) -> Self {
        let (sizes, mut uses) = (Sizes::of(values, body, true), Uses::default());
        uses.visit(body, None);
        let nulls = sizes.flows.iter().filter(|flow| is_null(values, flow.from)).map(|flow| flow.to).collect();
        let forward = || sizes.flows.iter().map(|flow| (flow.from, flow.to));
        let may_be_null = reachable(forward(), nulls);
        let (mut ends, mut seen, mut comparisons) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        let (mut elements, mut repeated) = (FxHashMap::<Value, Elements>::default(), FxHashSet::default());
        let mut stuck = FxHashSet::default();

        // Going backwards, the first use to be met is the last.
        for (position, &(instruction, around)) in uses.code.iter().enumerate().rev() {
            let mut pending = instruction.arguments.to_vec();
            while let Some(value) = pending.pop() {
                if sizes.has(value) {
                    ends.entry(value).or_insert_with(|| uses.alive_until(value, position));
                } else if let Some((op, operands)) = values.operation(value).filter(|_| seen.insert(value)) {
                    let is_comparison = matches!(op, Op::Equal | Op::NotEqual);
                    comparisons.extend((is_comparison && operands.iter().any(|&it| sizes.has(it))).then_some(value));
                    stuck.extend(
                        operands
                            .iter()
                            .filter(|it| !is_comparison || may_be_null.contains_key(it))
                            .filter(|&&it| sizes.has(it)),
                    );
                    pending.extend(operands);
                }
            }
            let (arguments, data) = (&instruction.arguments, instruction.accessed_value());
            if let Some((data, family)) = data.and_then(|data| Some((data, sizes.family(arguments[0])?))) {
                let (primitive, known) = (values.primitive(data), elements.entry(family).or_default());
                let offset = values.bits(arguments[1]).filter(|&offset| {
                    offset.saturating_add(primitive.size() as u64) <= sizes.bytes(family)
                        && primitive != Primitive::Buffer
                        && fits(known, offset, primitive)
                });
                known.extend(offset.map(|offset| (offset, primitive)));
                stuck.extend(offset.is_none().then_some(arguments[0]));
                repeated.extend(around.map(|_| family));
            }
            let passed = &arguments[usize::from(data.is_some())..];
            for &buffer in passed.iter().filter(|&&it| sizes.has(it)) {
                let is_alone = arguments.iter().filter(|&&other| other == buffer).count() == 1;
                stuck.extend((!is_alone || !uses.is_last(buffer, position, ends[&buffer])).then_some(buffer));
            }
            let is_allocation = matches!(instruction.kind, Kind::Runtime(Import::Allocate));
            stuck.extend((is_allocation && values.bits(arguments[1]).is_none()).then(|| instruction.results[0]));
            // A loop's result is its parameter, so both must have one form.
            if let Some(inner) = instruction.as_loop() {
                let pairs = inner.parameters.iter().zip(&instruction.results);
                let stuck_results = pairs.filter(|(_, result)| stuck.contains(*result));
                stuck.extend(stuck_results.map(|(&parameter, _)| parameter).collect::<Vec<_>>());
            }
        }
        let is_rare = |buffer: &&Value| sizes.family(**buffer).is_some_and(|family| !repeated.contains(&family));
        stuck.extend(uses.definitions.keys().filter(is_rare));
        let in_memory = reachable(forward(), stuck.into_iter().collect());
        Self { sizes, elements, in_memory, comparisons }
    }

    /// The elements of a buffer that is kept in registers.
    pub fn elements(&self, buffer: Value) -> Option<&Elements> {
        self.elements.get(&self.sizes.family(buffer).filter(|_| !self.in_memory.contains_key(&buffer))?)
    }

    pub fn bytes(&self, buffer: Value) -> u64 {
        self.sizes.family(buffer).map_or(0, |family| self.sizes.bytes(family))
    }
}

/// Whether an element is one of these, or has no byte in common with any.
fn fits(elements: &Elements, offset: u64, primitive: Primitive) -> bool {
    let last = elements.range(..offset + primitive.size() as u64).next_back();
    last.is_none_or(|(&start, &other)| (start, other) == (offset, primitive) || start + other.size() as u64 <= offset)
}
