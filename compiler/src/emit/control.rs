//! Instructions: control flow, checks and calls.

use wasm_encoder::{BlockType, ValType};

use super::function::Emitter;
use super::{Global, value_type};
use crate::abi::Import;
use crate::ir::{Body, ErrorId, Instruction, Kind, Label, Loop, Value};

/// One open Wasm `block`, `loop` or `if`.
pub enum Nesting {
    Plain,
    /// Leaving it calls the runtime with the error on the stack.
    Failure,
    /// Leaving it is a jump to the label, whose arguments go in these locals.
    Target(Label, Vec<u32>),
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
            for instruction in body {
                this.at(instruction.site);
                this.compute_before(instruction);
                this.instruction(instruction);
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
        self.mark_cold();
        self.code().if_(BlockType::Empty);
        self.inside(Nesting::Plain, write);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let (arguments, results) = (&instruction.arguments[..], &instruction.results[..]);
        match &instruction.kind {
            Kind::Load { .. } => self.load(arguments[0], arguments[1], results[0]),
            Kind::Store => self.store(arguments[0], arguments[1], arguments[2]),
            Kind::Index(error) => self.index(*error, arguments[0], arguments[1], results[0]),
            Kind::Check(error) => {
                self.push(arguments[0]);
                self.code().i32_eqz();
                self.rarely(|this| this.scope(|this| this.fail(*error, &arguments[1..])));
            }
            Kind::Raise(error) => self.fail(*error, arguments),
            Kind::Runtime(import) => {
                self.push_all(arguments);
                self.call_import(*import);
                self.take(results);
            }
            Kind::Routine(routine) => {
                self.queue(arguments);
                self.code().i64_const((*routine).into());
                self.call_import(Import::Routine);
                results.iter().for_each(|_| self.call_import(Import::Pop));
                self.take(results);
                self.charge_for_routine();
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
            Kind::Block(label, body) => {
                let locals = self.declare(results);
                self.code().block(BlockType::Empty);
                self.inside(Nesting::Target(*label, locals), |this| this.body(body));
            }
            Kind::If(label, arms) => self.conditional(*label, arms, arguments[0], results),
            Kind::Loop(inner) => self.repeat(instruction, inner),
            Kind::Jump(label) => self.jump(*label, arguments),
            Kind::Map(_) | Kind::Pending(_) => unreachable!("maps and pending jumps are gone before emission"),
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

    fn branch_depth(&self, is_target: impl Fn(&Nesting) -> bool) -> Option<u32> {
        self.nesting.iter().rev().position(is_target).map(|depth| depth as u32)
    }

    fn fail(&mut self, error: ErrorId, details: &[Value]) {
        let (queued, passed) = if details.len() > 2 { (details, &[][..]) } else { (&[][..], details) };
        self.queue(queued);
        self.code().i64_const(error.0.into());
        self.push_all(passed);
        (passed.len()..2).for_each(|_| _ = self.code().i64_const(0));
        let depth = self
            .branch_depth(|nesting| matches!(nesting, Nesting::Failure))
            .expect("a function that can fail has a failure block");
        self.code().br(depth);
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
                from_end(this);
                test(this);
                this.push(index);
                this.code().i64_const(0).i64_ge_s().i32_or();
                this.rarely(|this| this.fail(error, &[index, length]));
            });
        } else {
            self.push_all(&[index, length, index]);
            self.code().i64_const(63).i64_shr_s().i64_and().i64_add();
        }
        test(self);
        self.rarely(|this| this.fail(error, &[index, length]));
    }

    fn jump(&mut self, label: Label, arguments: &[Value]) {
        self.push_all(arguments);
        let Some(depth) =
            self.branch_depth(|nesting| matches!(nesting, Nesting::Target(target, _) if *target == label))
        else {
            self.end_fuel();
            self.code().return_();
            return;
        };
        if let Nesting::Target(_, locals) = &self.nesting[self.nesting.len() - 1 - depth as usize] {
            self.set(&locals.clone());
        }
        // A jump is the last instruction of its body, so the innermost construct is about to end anyway.
        if depth > 0 {
            self.code().br(depth);
        }
    }

    fn conditional(&mut self, label: Label, arms: &[Body; 2], condition: Value, results: &[Value]) {
        let locals = self.declare(results);
        let rare_arm = self.values.rare_arm(condition);
        let is_usual = rare_arm == Some(1);
        self.push(condition);
        let [first, second] = if is_usual { [&arms[1], &arms[0]] } else { [&arms[0], &arms[1]] };
        if is_usual {
            self.code().i32_eqz();
        }
        if rare_arm.is_some() {
            self.mark_cold();
        }
        self.code().if_(BlockType::Empty);
        self.inside(Nesting::Target(label, locals), |this| {
            this.body(first);
            if !matches!(&second[..], [Instruction { kind: Kind::Jump(target), arguments, .. }] if *target == label && arguments.is_empty()) {
                this.code().else_();
                this.body(second);
            }
        });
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
            self.code().loop_(BlockType::Empty);
            return self.inside(Nesting::Head { carried: parameters.clone(), is_cold: inner.hints.cold }, |this| {
                iteration(this);
                this.charge_and_poll(inner);
                this.code().br(0);
            });
        };
        self.scope(|this| {
            this.push_all(&[start, end]);
            let (counter, end) = (this.declare(&[counter])[0], this.new_local(ValType::I64));
            this.set(&[counter, end]);
            this.code().local_get(counter).local_get(end).i64_lt_s().if_(BlockType::Empty);
            let head = || Nesting::Head {
                carried: parameters.iter().copied().chain([counter]).collect(),
                is_cold: inner.hints.cold,
            };
            let run_to = |this: &mut Self, limit: u32, polls: bool| {
                this.code().loop_(BlockType::Empty);
                this.inside(head(), |this| {
                    iteration(this);
                    if polls {
                        this.charge_and_poll(inner);
                    }
                    this.code()
                        .local_get(counter)
                        .i64_const(inner.step)
                        .i64_add()
                        .local_tee(counter)
                        .local_get(limit)
                        .i64_lt_s()
                        .br_if(0);
                });
            };
            this.inside(Nesting::Plain, |this| this.polled_loop(instruction, [counter, end], head(), &run_to));
        });
    }
}
