//! Makes every loop and every chain of calls poll the runtime, by counting down the work that it does.
//!
//! A call, however rare, makes Cranelift keep what lives across it on the stack throughout the loop.
//! So an innermost loop runs in strips with the poll between them. It works on copies of all that it
//! needs, which are parked in globals during the call; that ends their lives and starts new ones.

use wasm_encoder::{BlockType, ValType};

use super::Global;
use super::control::Nesting;
use super::function::{Emitter, has_early_exit};
use crate::abi::{Import, POLL_INTERVAL};
use crate::ir::{Instruction, Kind, Loop, walk};

const CALL_WEIGHT: i64 = 100;
/// A resident loop is written out until a turn does this much work, but at most so many times.
const TURN_WEIGHT: i64 = 240;
const TURN_ITERATIONS: i64 = 8;
/// A loop of at most this many iterations counts as part of the code around it.
const BRIEF_TRIPS: i128 = 64;

impl Emitter<'_> {
    fn polls(&self) -> bool {
        !self.function.pure && !self.linkage.is_resident
    }

    pub fn begin_fuel(&mut self) {
        let fuel = self.fuel;
        if self.is_entry {
            self.code().i64_const(POLL_INTERVAL).local_set(fuel);
        } else if self.polls() {
            let (global, weight) = (self.linkage.global(Global::Fuel, ValType::I64), self.weight(&self.function.body));
            self.code().global_get(global).i64_const(weight).i64_sub().local_set(fuel);
            self.poll_if_due();
        }
    }

    /// Hands the countdown back to the caller.
    pub fn end_fuel(&mut self) {
        if !self.is_entry && self.polls() {
            let (fuel, global) = (self.fuel, self.linkage.global(Global::Fuel, ValType::I64));
            self.code().local_get(fuel).global_set(global);
        }
    }

    /// Writes a call, lending the countdown to the callee if it polls.
    pub fn sharing_fuel(&mut self, polls: bool, call: impl FnOnce(&mut Self)) {
        if !polls || !self.polls() {
            return call(self);
        }
        let (fuel, global) = (self.fuel, self.linkage.global(Global::Fuel, ValType::I64));
        self.code().local_get(fuel).global_set(global);
        call(self);
        self.code().global_get(global).local_set(fuel);
    }

    fn charge(&mut self, weight: i64) {
        let fuel = self.fuel;
        self.code().local_get(fuel).i64_const(weight).i64_sub().local_set(fuel);
    }

    pub fn charge_for_routine(&mut self, id: crate::RoutineId) {
        self.charge(POLL_INTERVAL / if id.is_brief() { 8192 } else { 64 });
    }

    /// Whether a poll here lets Python change the objects that the module shares.
    fn pauses(&self) -> bool {
        self.module.shares_objects && !self.module.sites.is_within_container(self.polling_site)
    }

    fn is_brief(&self, instruction: &Instruction) -> bool {
        let (Some(inner), Some((_, start, end))) = (instruction.as_loop(), instruction.bounds()) else { return false };
        let most_trips = (self.values.range(end).high - self.values.range(start).low) / i128::from(inner.step);
        (inner.hints.brief || most_trips <= BRIEF_TRIPS) && self.is_innermost(inner)
    }

    /// Whether nothing in the body can take long.
    fn is_innermost(&self, inner: &Loop) -> bool {
        !inner.body.iter().any(|instruction| {
            instruction.any(&mut |each| match each.kind {
                Kind::Loop(_)
                | Kind::Routine(..)
                | Kind::Runtime(Import::Allocate | Import::AllocateRecord | Import::Resize)
                | Kind::Runtime(Import::Duplicate | Import::Shadow) => true,
                Kind::Call(callee) => !self.module.functions[callee.0].pure,
                _ => false,
            })
        })
    }

    pub fn runs_in_strips(&self, instruction: &Instruction) -> bool {
        let is_hot_and_innermost =
            instruction.as_loop().is_some_and(|inner| !inner.hints.cold && self.is_innermost(inner));
        is_hot_and_innermost && self.polls() && !self.is_brief(instruction)
    }

    /// How many iterations make one turn of the Wasm loop. In a resident module Wasmtime puts a check with a call at
    /// the head of each, which sends what the loop carries through the stack.
    pub fn iterations_per_turn(&self, instruction: &Instruction) -> i64 {
        let is_hot = |inner: &&Loop| {
            self.linkage.is_resident && !inner.hints.cold && !inner.hints.brief && self.is_innermost(inner)
        };
        instruction
            .as_loop()
            .filter(is_hot)
            .map_or(1, |inner| (TURN_WEIGHT / self.weight(&inner.body)).clamp(1, TURN_ITERATIONS))
    }

    /// About how many machine instructions one run of the body takes.
    fn weight(&self, body: &[Instruction]) -> i64 {
        let mut weight = 0;
        walk(body, &mut |instruction| {
            let is_call = matches!(instruction.kind, Kind::Call(_) | Kind::Runtime(_)) || self.is_brief(instruction);
            weight += self.schedule.before(instruction).len() as i64 + if is_call { CALL_WEIGHT } else { 3 };
        });
        weight
    }

    pub fn charge_and_poll(&mut self, inner: &Loop) {
        if self.polls() {
            self.charge(self.weight(&inner.body));
            self.poll_if_due();
        }
    }

    fn poll_if_due(&mut self) {
        let fuel = self.fuel;
        self.code().local_get(fuel);
        // Or the countdown might always end within a container.
        if self.pauses() {
            let owed = self.linkage.global(Global::OwedPause, ValType::I64);
            self.code().global_get(owed).i64_or();
        }
        self.code().i64_const(0).i64_lt_s();
        self.rarely(|this| this.poll(&[]));
    }

    /// Polls with these locals parked, and the floats that the loops around carry.
    fn poll(&mut self, parked: &[u32]) {
        let (fuel, mut parked) = (self.fuel, parked.to_vec());
        for nesting in &self.nesting {
            if let Nesting::Head { carried, .. } = nesting {
                parked.extend(
                    carried.iter().filter(|&&local| !matches!(self.local_type(local), ValType::I32 | ValType::I64)),
                );
            }
        }
        let park = |(position, local): (usize, u32)| {
            let ty = self.local_type(local);
            (local, self.linkage.global(Global::Parking(ty, position), ty))
        };
        let parked: Vec<_> = parked.into_iter().enumerate().map(park).collect();
        parked.iter().for_each(|&(local, global)| _ = self.code().local_get(local).global_set(global));
        let pauses = self.pauses();
        self.call_import(if pauses { Import::Pause } else { Import::Poll });
        if self.module.shares_objects {
            let owed = self.linkage.global(Global::OwedPause, ValType::I64);
            self.code().i64_const(if pauses { 0 } else { -1 }).global_set(owed);
        }
        parked.iter().for_each(|&(local, global)| _ = self.code().global_get(global).local_set(local));
        self.code().i64_const(POLL_INTERVAL).local_set(fuel);
    }

    /// Writes a Wasm loop around an innermost one, which `write` starts again for each further strip.
    fn in_strips(&mut self, construct: &Instruction, mut parked: Vec<u32>, write: impl FnOnce(&mut Self)) {
        let Some(inner) = construct.as_loop() else { return };
        let mut needed = Vec::new();
        walk(&inner.body, &mut |instruction| {
            let computed = self.schedule.before(instruction).iter().filter_map(|&value| self.values.operation(value));
            let used = match instruction.kind {
                Kind::Raise(_) => &[],
                Kind::Check(_) => &instruction.arguments[..1],
                Kind::Load { .. } | Kind::Store => &instruction.arguments[1..],
                _ => &instruction.arguments[..],
            };
            needed.extend(
                computed
                    .flat_map(|(_, operands)| operands)
                    .chain(used)
                    .filter(|value| !inner.parameters.contains(value)),
            );
        });
        needed.retain(|&value| Some(value) != inner.counter);
        self.with_copies(&needed, |this, copies| {
            parked.extend(copies);
            this.code().loop_(BlockType::Empty);
            this.inside(Nesting::Plain, |this| {
                // Cranelift reuses a load in a later block only if it has met the poll before it first meets the loop.
                // It follows the side of a `br_if` that is not taken first.
                this.code().block(BlockType::Empty);
                this.inside(Nesting::Plain, |this| {
                    let fuel = this.fuel;
                    this.code().local_get(fuel).i64_const(0).i64_ge_s();
                    this.hint(true);
                    this.code().br_if(0);
                    this.poll(&parked);
                });
                let is_whole = |local: &&u32| matches!(this.local_type(**local), ValType::I32 | ValType::I64);
                this.load_bases_ahead(construct, parked.iter().filter(is_whole).count());
                write(this);
            });
        });
    }

    /// Writes a loop without a counter. `run` writes one iteration.
    pub fn polled_endless_loop(&mut self, instruction: &Instruction, carried: Vec<u32>, run: &dyn Fn(&mut Self)) {
        let Some(inner) = instruction.as_loop() else { return };
        let head = |carried| Nesting::Head { carried, is_cold: inner.hints.cold };
        if !self.runs_in_strips(instruction) {
            self.code().loop_(BlockType::Empty);
            return self.inside(head(carried), |this| {
                (0..this.iterations_per_turn(instruction)).for_each(|_| run(this));
                this.charge_and_poll(inner);
                this.code().br(0);
            });
        }
        self.in_strips(instruction, carried, |this| {
            this.code().loop_(BlockType::Empty);
            this.inside(head(Vec::new()), |this| {
                run(this);
                this.charge(this.weight(&inner.body));
                let fuel = this.fuel;
                this.code().local_get(fuel).i64_const(0).i64_ge_s();
                this.hint(true);
                this.code().br_if(0).br(1);
            });
        });
    }

    /// Writes a counted loop that is known to run. `run_to` writes it up to a limit, polling in each iteration or not.
    pub fn polled_loop(
        &mut self,
        instruction: &Instruction,
        [counter, end]: [u32; 2],
        carried: &[u32],
        run_to: &dyn Fn(&mut Self, u32, bool),
    ) {
        let Some(inner) = instruction.as_loop() else { return };
        if !self.runs_in_strips(instruction) {
            return run_to(self, end, !self.is_brief(instruction));
        }
        let (fuel, limit, weight) = (self.fuel, self.new_local(ValType::I64), self.weight(&inner.body));
        let strip = (POLL_INTERVAL / weight).max(1) * inner.step;
        let weight_per_step = ((weight / inner.step).max(1) as u64).next_power_of_two() as i64;
        self.in_strips(instruction, [carried, &[counter, end]].concat(), |this| {
            let mut code = this.code();
            code.local_get(end).local_get(counter).i64_sub().local_tee(limit).i64_const(strip);
            code.local_get(limit).i64_const(strip).i64_lt_u().select().local_set(limit);
            code.local_get(fuel).local_get(limit).i64_const(weight_per_step).i64_mul().i64_sub().local_set(fuel);
            code.local_get(counter).local_get(limit).i64_add().local_set(limit);
            // Or Cranelift would subtract after the loop, and hold a further register throughout it.
            let global = this.linkage.global(Global::Fuel, ValType::I64);
            this.code().local_get(fuel).global_set(global);
            if has_early_exit(instruction) {
                this.pin(limit);
            }
            run_to(this, limit, false);
            // The counter has reached the limit, but to use it would make Cranelift keep its last value alive and add to
            // that again.
            this.code().local_get(limit).local_tee(counter).local_get(end).i64_lt_s();
            this.rarely(|this| _ = this.code().br(1));
        });
    }
}
