//! Instructions: bodies, loops, failures and calls.

use wasm_encoder::{BlockType, ValType};

use super::branches::decides;
use super::function::Emitter;
use super::{Global, value_type};
use crate::abi::{Import, SHORT_ROUTINE_WORDS};
use crate::ir::{ErrorId, Instruction, Kind, Label, Loop, Value};

/// One open Wasm `block`, `loop` or `if`.
pub enum Nesting {
    Plain,
    /// Leaving it calls the runtime with the error on the stack.
    Failure,
    /// Leaving it is a jump to the label, whose arguments go in these locals.
    Target(Label, Vec<u32>),
    /// Leaving it is a jump to the label with this as its one argument.
    Decision(Label, bool),
    /// The head of a loop, with the locals that change from one iteration to the next.
    Head {
        carried: Vec<u32>,
        is_cold: bool,
    },
}

impl Emitter<'_> {
    pub fn body(&mut self, body: &[Instruction]) {
        let owner = self.at(body[0].site);
        self.scope(|this| {
            let (values, schedule) = (this.values, this.schedule);
            for chain in body.chunk_by(|first, second| decides(values, schedule, first, second)) {
                let Some((instruction, deciders)) = chain.split_last() else { continue };
                this.at(instruction.site);
                chain.iter().for_each(|each| this.compute_before(each));
                this.instruction(instruction, deciders);
                this.follow_moved_buffers(instruction);
                this.bind_slots(&instruction.results);
            }
        });
        self.at(owner);
    }

    /// Writes the inside of a Wasm construct that was just opened, and ends it.
    pub fn inside(&mut self, nesting: Nesting, write: impl FnOnce(&mut Self)) {
        self.nesting.push(nesting);
        write(self);
        self.nesting.pop();
        self.code().end();
    }

    /// An `if` on the condition on the stack, which is almost never true.
    pub fn rarely(&mut self, write: impl FnOnce(&mut Self)) {
        self.hint(false);
        self.code().if_(BlockType::Empty);
        self.inside(Nesting::Plain, write);
    }

    fn instruction(&mut self, instruction: &Instruction, deciders: &[Instruction]) {
        let (arguments, results) = (&instruction.arguments[..], &instruction.results[..]);
        match &instruction.kind {
            Kind::Load { .. } => self.load(arguments[0], arguments[1], results[0]),
            Kind::Store => self.store(arguments[0], arguments[1], arguments[2]),
            Kind::Index(error) => self.index(*error, arguments[0], arguments[1], results[0]),
            Kind::Check(error) => self.check(*error, arguments[0], &arguments[1..]),
            Kind::Fence => {}
            Kind::Raise(error) => self.fail(*error, arguments),
            Kind::Runtime(import) => {
                self.push_all(arguments);
                self.call_import(*import);
                self.take(results);
            }
            Kind::Routine(routine, id) => {
                if is_short_routine(instruction) {
                    self.push_all(arguments);
                    (arguments.len()..SHORT_ROUTINE_WORDS).for_each(|_| _ = self.code().i64_const(0));
                    self.code().i64_const((*routine).into());
                    self.call_import(Import::ShortRoutine);
                    (results.len()..1).for_each(|_| _ = self.code().drop());
                } else {
                    self.queue(arguments);
                    self.code().i64_const((*routine).into());
                    self.call_import(Import::Routine);
                    results.iter().for_each(|_| self.call_import(Import::Pop));
                }
                self.take(results);
                self.charge_for_routine(*id);
            }
            Kind::Call(callee) => {
                let (index, is_pure) = (self.linkage.function_index(*callee), self.module.functions[callee.0].pure);
                self.push_all(arguments);
                self.sharing_fuel(!is_pure, |this| _ = this.code().call(index));
                self.take(results);
                self.linkage
                    .slots
                    .clobbered_by(instruction)
                    .into_iter()
                    .for_each(|(slot, buffer)| self.bind(slot, buffer));
            }
            Kind::SetGlobal(number) => {
                let global = self.linkage.global(Global::Input(*number), value_type(self.values.ty(arguments[0])));
                self.push(arguments[0]);
                self.code().global_set(global);
            }
            Kind::GetGlobal(number) => {
                let global = self.linkage.global(Global::Input(*number), value_type(self.values.ty(results[0])));
                self.code().global_get(global);
                self.take(results);
            }
            Kind::Serial => {
                let serial = self.linkage.global(Global::Serial, wasm_encoder::ValType::I64);
                self.code().global_get(serial).i64_const(1).i64_add().global_set(serial);
                self.code().global_get(serial).i64_const(i64::MIN).i64_or();
                self.take(results);
            }
            Kind::Block(label, _) | Kind::If(label, _) => {
                let end = Nesting::Target(*label, self.declare(results));
                self.construct(end, instruction, deciders);
            }
            Kind::Loop(inner) => {
                let outer = std::mem::replace(&mut self.polling_site, instruction.site);
                self.with_windows(instruction, |this| this.repeat(instruction, inner));
                self.polling_site = outer;
            }
            Kind::Jump(label) => self.jump(*label, arguments),
            Kind::Map(_) | Kind::Marker(..) | Kind::Pending(_) | Kind::Suspend(_) => {
                unreachable!("these are gone before emission")
            }
        }
    }

    /// Pops the stack into the results of an instruction.
    fn take(&mut self, results: &[Value]) {
        let locals = self.declare(results);
        self.set(&locals);
    }

    fn queue(&mut self, words: &[Value]) {
        for &word in words {
            self.push(word);
            self.call_import(Import::Push);
        }
    }

    pub fn branch_depth(&self, is_target: impl Fn(&Nesting) -> bool) -> Option<u32> {
        self.nesting.iter().rev().position(is_target).map(|depth| depth as u32)
    }

    pub fn fail(&mut self, error: ErrorId, details: &[Value]) {
        let depth = self.push_failure(error, details);
        self.code().br(depth);
    }

    /// Pushes the three words for the failure block, and returns its depth.
    pub fn push_failure(&mut self, error: ErrorId, details: &[Value]) -> u32 {
        let (queued, passed) = if details.len() > 2 { (details, &[][..]) } else { (&[][..], details) };
        self.queue(queued);
        self.code().i64_const(error.0.into());
        self.push_all(passed);
        (passed.len()..2).for_each(|_| _ = self.code().i64_const(0));
        self.branch_depth(|nesting| matches!(nesting, Nesting::Failure))
            .expect("a function that can fail has a failure block")
    }

    fn index(&mut self, error: ErrorId, index: Value, length: Value, position: Value) {
        [index, length].into_iter().for_each(|value| self.keep(value));
        let local = self.declare(&[position])[0];
        let test = |this: &mut Self| {
            this.code().local_tee(local);
            this.push(length);
            this.code().i64_ge_u();
        };
        let from_end = |this: &mut Self| {
            this.push_all(&[index, length]);
            this.code().i64_add();
        };
        let range = self.values.range(index);
        let is_hot = self
            .nesting
            .iter()
            .rev()
            .find_map(|nesting| if let Nesting::Head { is_cold, .. } = nesting { Some(!is_cold) } else { None });
        if range.low >= 0 {
            self.push(index);
        } else if range.high < 0 {
            from_end(self);
        } else if is_hot == Some(true) {
            // One comparison serves the usual case, in which the index is not negative.
            self.push(index);
            test(self);
            return self.rarely(|this| {
                let depth = this.push_failure(error, &[index, length]);
                from_end(this);
                test(this);
                this.push(index);
                this.code().i64_const(0).i64_ge_s().i32_or();
                this.fail_from_rare_code(depth);
            });
        } else {
            self.push_all(&[index, length, index]);
            self.code().i64_const(63).i64_shr_s().i64_and().i64_add();
        }
        test(self);
        self.rarely(|this| this.fail(error, &[index, length]));
    }

    fn repeat(&mut self, instruction: &Instruction, inner: &Loop) {
        self.push_all(instruction.initial_values());
        let parameters = self.declare(&inner.parameters);
        self.set(&parameters);
        instruction
            .results
            .iter()
            .zip(&inner.parameters)
            .for_each(|(&result, &parameter)| self.share_locals(result, parameter));
        let iteration = |this: &mut Self| {
            this.code().block(BlockType::Empty);
            this.inside(Nesting::Target(inner.label, parameters.clone()), |this| {
                this.bind_slots(&inner.parameters);
                this.body(&inner.body);
            });
        };
        let Some((counter, start, end)) = instruction.bounds() else {
            return self.polled_endless_loop(instruction, parameters.clone(), &iteration);
        };
        self.scope(|this| {
            this.push_all(&[start, end]);
            let (counter, end) = (this.declare(&[counter])[0], this.new_local(ValType::I64));
            this.set(&[counter, end]);
            this.code().local_get(counter).local_get(end).i64_lt_s().if_(BlockType::Empty);

            let run_to = |this: &mut Self, limit: u32, polls: bool| {
                this.code().loop_(BlockType::Empty);
                this.inside(Nesting::Head { carried: parameters.clone(), is_cold: inner.hints.cold }, |this| {
                    for left in (0..this.iterations_per_turn(instruction)).rev() {
                        iteration(this);
                        if polls {
                            this.charge_and_poll(inner);
                        }
                        let mut code = this.code();
                        code.local_get(counter).i64_const(inner.step).i64_add().local_tee(counter).local_get(limit);
                        if left == 0 {
                            code.i64_lt_s().br_if(0)
                        } else {
                            code.i64_ge_s().br_if(1)
                        };
                    }
                });
            };
            this.inside(Nesting::Plain, |this| this.polled_loop(instruction, [counter, end], &parameters, &run_to));
        });
    }
}

pub fn is_short_routine(call: &Instruction) -> bool {
    call.arguments.len() <= SHORT_ROUTINE_WORDS && call.results.len() <= 1
}
