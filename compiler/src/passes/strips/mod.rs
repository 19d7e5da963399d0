//! Has the runtime compute a loop's math functions, a strip at a time and at the processor's full width.
//!
//! ```text
//! loop i { b[i] = 1 + exp(-a[i]) }   =>   for each strip { loop j { x[j] = -a[j] }; y = math exp x;
//!                                                          loop j { b[j] = 1 + y[j] } }
//! ```
//!
//! The last loop is the original with its calls looked up, so it stores and raises as before. The others only read.
//! A portable module computes the function in a loop of its own, so that its sums are grouped as any other module's.

mod operands;

use self::operands::{Call, Callee, Plan};
use super::{Remarks, Writer, simplify};
use crate::abi::Import;
use crate::ir::{
    Body, Builder, Instruction, Kind, Loop, LoopHints, Module, Op, Operands, Origin, Primitive, Substitution, Value,
    Values,
};
use crate::math::{COLUMN, STRIP};

/// Fewer iterations do not repay a call of the runtime; nor do a few more, if the columns must be allocated first.
const LEAST_TRIPS: i64 = 8;
const LEAST_TRIPS_ALONE: i64 = 32;

struct Stripper<'a> {
    callees: Vec<Callee>,
    is_portable: bool,
    remarks: &'a mut Remarks,
    /// Whether the current code is in a loop, and the buffer of columns that is made before the outermost.
    is_nested: bool,
    shared: Option<(Value, usize)>,
}

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    if module.functions.iter().all(|function| function.math.is_none()) {
        return;
    }
    let callees =
        module.functions.iter().map(|function| Callee { math: function.math, is_pure: function.pure }).collect();
    let mut stripper = Stripper { callees, is_portable: module.is_portable, remarks, is_nested: false, shared: None };
    for function in module.functions.iter_mut().filter(|function| !function.pure) {
        let mut writer = Writer::new(&mut module.values);
        stripper.rewrite(&mut writer, std::mem::take(&mut function.body));
        function.body = writer.finish();
    }
    simplify::run(module);
}

/// It has zeros, since the runtime reads whole vectors.
fn allocate(writer: &mut Writer, buffer: Value, columns: usize) {
    let arguments = [(columns * COLUMN) as i64, 1].map(|word| writer.values().int(word));
    writer.append(Kind::Runtime(Import::Allocate), &arguments, &[buffer]);
}

impl Stripper<'_> {
    fn rewrite(&mut self, writer: &mut Writer, body: Body) {
        for mut instruction in body {
            let is_cold = instruction.as_loop().is_some_and(|inner| inner.hints.cold);
            let least = if self.is_nested { LEAST_TRIPS } else { LEAST_TRIPS_ALONE };
            if let Some(plan) = Plan::of(writer.values(), &instruction, &self.callees, least) {
                self.replace(writer, &instruction, &plan);
                continue;
            }
            let is_outermost = !self.is_nested && instruction.as_loop().is_some();
            self.is_nested |= is_outermost;
            for inner in instruction.bodies_mut().iter_mut().filter(|_| !is_cold) {
                *inner = writer.nested(|writer| self.rewrite(writer, std::mem::take(inner))).0;
            }
            if is_outermost {
                self.is_nested = false;
                writer.values().site = instruction.site;
                self.shared.take().into_iter().for_each(|(buffer, columns)| allocate(writer, buffer, columns));
            }
            writer.body().push(instruction);
        }
    }

    fn replace(&mut self, writer: &mut Writer, construct: &Instruction, plan: &Plan) {
        let (Some(inner), Some((_, start, end))) = (construct.as_loop(), construct.bounds()) else { return };
        writer.values().site = construct.site;
        if !self.is_portable {
            self.remarks.note(construct.site, "its math functions run at the processor's full width");
        }
        let (fast, ()) = writer.nested(|writer| {
            let mut buffer = writer.values().new_buffer(Origin::Allocated);
            if self.is_nested {
                let (shared, columns) = self.shared.get_or_insert((buffer, 0));
                (buffer, *columns) = (*shared, plan.columns.max(*columns));
            } else {
                allocate(writer, buffer, plan.columns);
            }
            let values = writer.values();
            let (count, zero) = (values.subtract(end, start), values.int(0));
            let last = values.with_constant(Op::Add, count, -1);
            let last = values.with_constant(Op::ShiftRight, last, STRIP.ilog2().into());
            let strips = values.with_constant(Op::Add, last, 1);
            let hints = LoopHints { is_over_strips: true, ..LoopHints::default() };
            writer.counted_loop((zero, strips, 1), construct.initial_values(), hints, |writer, strip, carried| {
                let values = writer.values();
                let done = values.with_constant(Op::Multiply, strip, STRIP as i64);
                let (first, left) = (values.add(start, done), values.subtract(count, done));
                let length = values.with_constant(Op::Minimum, left, STRIP as i64);
                let strip = Strip { inner, plan, buffer, first, length };
                for (position, call) in plan.calls.iter().enumerate() {
                    strip.gather(writer, position);
                    if self.is_portable { strip.compute(writer, call, false) } else { strip.hand_over(writer, call) }
                }
                writer.values().site = construct.site;
                strip.finish(writer, carried)
            });
        });
        let fallback = Substitution::default().instruction(writer.values(), construct);
        writer.versions(plan.guard, construct, fast, vec![fallback]);
    }
}

struct Strip<'a> {
    inner: &'a Loop,
    plan: &'a Plan,
    buffer: Value,
    /// The original counter in its first iteration.
    first: Value,
    length: Value,
}

impl Strip<'_> {
    /// Column 0 of a call has its results.
    fn place(&self, values: &mut Values, call: &Call, column: usize, index: Value) -> [Value; 2] {
        let offset = values.with_constant(Op::Multiply, index, call.primitive.size() as i64);
        [self.buffer, values.with_constant(Op::Add, offset, ((call.column + column) * COLUMN) as i64)]
    }

    fn load(&self, writer: &mut Writer, call: &Call, column: usize, index: Value) -> Value {
        let place = self.place(writer.values(), call, column, index);
        writer.produce(Kind::Load { speculable: true }, &place, call.primitive)
    }

    fn store(&self, writer: &mut Writer, call: &Call, column: usize, index: Value, value: Value) {
        let [buffer, offset] = self.place(writer.values(), call, column, index);
        writer.append(Kind::Store, &[buffer, offset, value], &[]);
    }

    fn each(&self, writer: &mut Writer, cold: bool, write: impl FnOnce(&mut Writer, Value)) {
        let (zero, hints) = (writer.values().int(0), LoopHints { cold, is_aside: true, ..LoopHints::default() });
        writer.counted_loop((zero, self.length, 1), &[], hints, |writer, index, _| {
            write(writer, index);
            Operands::new()
        });
    }

    /// Begins an iteration with all that some calls have left in their columns. What it does not need is dead code.
    fn look_up(&self, writer: &mut Writer, calls: &[Call], index: Value) -> Substitution {
        let counter = writer.values().add(self.first, index);
        let mut known = Substitution::of(self.inner.counter.as_slice(), &[counter]);
        for call in calls {
            known.bind(call.instruction.results[0], self.load(writer, call, 0, index));
            for &(position, value) in &call.costly {
                known.bind(value, self.load(writer, call, 1 + position, index));
            }
        }
        known
    }

    fn gather(&self, writer: &mut Writer, position: usize) {
        let call = &self.plan.calls[position];
        self.each(writer, false, |writer, index| {
            let mut known = self.look_up(writer, &self.plan.calls[..position], index);
            let mut sources = known.body(writer.values(), &call.sources);
            writer.body().append(&mut sources);
            for (column, operand) in (1..).zip(known.list(writer.values(), &call.operands)) {
                self.store(writer, call, column, index, operand);
            }
        });
    }

    fn hand_over(&self, writer: &mut Writer, call: &Call) {
        let [number, offset] = [call.number, call.column * COLUMN].map(|word| writer.values().int(word as i64));
        let arguments = [number, self.buffer, offset, self.length];
        let left_out = writer.produce(Kind::Runtime(Import::Math), &arguments, Primitive::I64);
        let has_left_out = writer.values().with_constant(Op::NotEqual, left_out, 0);
        let has_left_out = writer.values().unary(Op::Rarely, has_left_out);
        writer.when(has_left_out, |writer, label| {
            self.compute(writer, call, true);
            writer.jump(label, &[]);
        });
    }

    /// Calls the module's own function for each element, or only where the runtime has left NaN.
    fn compute(&self, writer: &mut Writer, call: &Call, only_left_out: bool) {
        self.each(writer, only_left_out, |writer, index| {
            let mut is_wanted = writer.values().bool(true);
            if only_left_out {
                let result = self.load(writer, call, 0, index);
                is_wanted = writer.values().binary(Op::NotEqual, result, result);
            }
            writer.when(is_wanted, |writer, label| {
                let operands: Operands =
                    (1..=call.operands.len()).map(|column| self.load(writer, call, column, index)).collect();
                let result = writer.produce(call.instruction.kind.clone(), &operands, call.primitive);
                self.store(writer, call, 0, index, result);
                writer.jump(label, &[]);
            });
        });
    }

    fn finish(&self, writer: &mut Writer, carried: &[Value]) -> Operands {
        let (zero, mut body) = (writer.values().int(0), self.inner.body.clone());
        drop_calls(&mut body, &self.plan.calls);
        writer.counted_loop((zero, self.length, 1), carried, self.inner.hints, |writer, index, parameters| {
            let mut known = self.look_up(writer, &self.plan.calls, index);
            known.bind_all(&self.inner.parameters, parameters);
            let types: Vec<_> = parameters.iter().map(|&parameter| writer.values().ty(parameter)).collect();
            writer.splice(&body, self.inner.label, &types, known)
        })
    }
}

fn drop_calls(body: &mut Body, calls: &[Call]) {
    body.retain(|each| calls.iter().all(|call| call.instruction.results != each.results));
    body.iter_mut().flat_map(Instruction::bodies_mut).for_each(|inner| drop_calls(inner, calls));
}
