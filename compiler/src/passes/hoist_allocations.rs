//! Allocates a loop's temporary array once, before the loop, if its size never changes and it does
//! not outlive its iteration.

use rustc_hash::FxHashSet;

use super::Writer;
use crate::abi::Import;
use crate::analysis::invariance::Invariance;
use crate::ir::{Body, Builder, Instruction, Kind, LoopHints, Module, Op, Operands, Primitive, Value, Values, walk};

/// An array of at most this many bytes may be allocated even if the code that needs it never runs.
const SMALL: i128 = 4096;

/// Hoisted arrays are all alive at once, so only so many of unknown size may be.
const LARGE_LIMIT: usize = 2;

pub fn run(module: &mut Module) {
    for function in &mut module.functions {
        let mut escaping = FxHashSet::default();
        walk(&function.body, &mut |instruction| {
            let is_access = matches!(instruction.kind, Kind::Load { .. } | Kind::Store);
            escaping.extend(&instruction.arguments[usize::from(is_access)..]);
        });
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, std::mem::take(&mut function.body), &escaping);
        function.body = writer.finish();
    }
}

fn rewrite(writer: &mut Writer, body: Body, escaping: &FxHashSet<Value>) {
    let is_allocation = &mut |inner: &Instruction| matches!(inner.kind, Kind::Runtime(Import::Allocate));
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), escaping)).0;
        }
        if instruction.as_loop().is_some_and(|inner| !inner.hints.cold) && instruction.any(is_allocation) {
            let values = writer.values();
            let is_entered = instruction.bounds().map(|(_, start, end)| values.less(start, end));
            let mut hoister =
                Hoister { invariance: Invariance::of(values, &instruction), escaping, hoisted: Body::new(), large: 0 };
            let body = std::mem::take(&mut instruction.bodies_mut()[0]);
            instruction.bodies_mut()[0] = writer.nested(|writer| hoister.body(writer, body, is_entered)).0;
            writer.body().append(&mut hoister.hoisted);
        }
        writer.body().push(instruction);
    }
}

struct Hoister<'a> {
    invariance: Invariance,
    escaping: &'a FxHashSet<Value>,
    hoisted: Body,
    large: usize,
}

impl Hoister<'_> {
    /// `is_reached` is an invariant condition under which the body runs, if there is one.
    fn body(&mut self, writer: &mut Writer, body: Body, mut is_reached: Option<Value>) {
        for mut instruction in body {
            let values = writer.values();
            values.site = instruction.site;
            match instruction.kind {
                Kind::Runtime(Import::Allocate)
                    if let Some(size) = self.size_before(values, &instruction, is_reached) =>
                {
                    let (buffer, arguments) = (instruction.results[0], instruction.arguments.clone());
                    instruction.arguments = [size, values.int(0)].into_iter().collect();
                    self.hoisted.push(instruction);
                    if values.bits(arguments[1]) != Some(0) {
                        clear(writer, buffer, arguments[0]);
                    }
                    continue;
                }
                // A check of the size must come before the allocation fails.
                Kind::Check(_) if self.invariance.holds(values, instruction.arguments[0]) => {
                    is_reached = is_reached.map(|is_reached| values.and(is_reached, instruction.arguments[0]));
                }
                Kind::If(..) | Kind::Block(..) => {
                    let may_leave = instruction.any(&mut |inner| matches!(inner.kind, Kind::Raise(_)))
                        || !instruction.exits().is_empty();
                    is_reached = is_reached.filter(|_| !may_leave);
                    for arm in instruction.bodies_mut() {
                        *arm = writer.nested(|writer| self.body(writer, std::mem::take(arm), None)).0;
                    }
                }
                Kind::Loop(_) => is_reached = is_reached.filter(|_| instruction.exits().is_empty()),
                _ => {}
            }
            writer.body().push(instruction);
        }
    }

    /// The bytes to allocate before the loop instead, if that can be done.
    fn size_before(
        &mut self,
        values: &mut Values,
        allocation: &Instruction,
        is_reached: Option<Value>,
    ) -> Option<Value> {
        let size = allocation.arguments[0];
        let is_movable = !self.escaping.contains(&allocation.results[0])
            && self.invariance.holds(values, size)
            && values.bits(allocation.arguments[1]).is_some();
        let (range, zero) = (values.range(size), values.int(0));
        if range.low >= 0 && range.high <= SMALL {
            return is_movable.then_some(size);
        }
        let is_reached = is_reached.filter(|_| is_movable && self.large < LARGE_LIMIT)?;
        self.large += 1;
        Some(values.select(is_reached, size, zero))
    }
}

/// Appends loops that zero a buffer, by words and then by bytes.
fn clear(writer: &mut Writer, buffer: Value, size: Value) {
    let (zero, words) = (writer.values().int(0), writer.values().with_constant(Op::ShiftRight, size, 3));
    let rest = writer.values().with_constant(Op::Multiply, words, 8);
    for (start, end, primitive) in [(zero, words, Primitive::I64), (rest, size, Primitive::U8)] {
        let hints = LoopHints { cold: primitive == Primitive::U8, ..LoopHints::default() };
        writer.counted_loop((start, end, 1), &[], hints, |writer, index, _| {
            let offset = writer.values().with_constant(Op::Multiply, index, primitive.size() as i64);
            let nothing = writer.values().zero(primitive);
            writer.append(Kind::Store, &[buffer, offset, nothing], &[]);
            Operands::new()
        });
    }
}
