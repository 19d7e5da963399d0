//! Loads, stores, and the binding of slots.

use std::ops::Range;

use wasm_encoder::{MemArg, ValType};

use super::Global;
use super::control::Nesting;
use super::function::Emitter;
use super::slots::Slot;
use crate::Memory;
use crate::abi::{Import, RECORD_PLACE_SHIFT};
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::field_offset;
use crate::ir::{Instruction, Kind, Op, Primitive, Ty, Value};

impl Emitter<'_> {
    pub fn bind(&mut self, slot: u32, buffer: Value) {
        self.code().i64_const(slot.into());
        self.push(buffer);
        self.call_import(Import::Bind);
        self.read_base(slot);
    }

    pub fn declare_bases(&mut self) {
        let count = if self.linkage.is_resident { self.linkage.slots.memories.len() } else { 0 };
        self.bases = (0..count).map(|_| self.new_local(ValType::I32)).collect();
        (0..count as u32).for_each(|slot| self.read_base(slot));
    }

    fn read_base(&mut self, slot: u32) {
        if let Some(&local) = self.bases.get(slot as usize) {
            let global = self.linkage.global(Global::Base(slot), ValType::I32);
            self.code().global_get(global).local_set(local);
        }
    }

    pub fn follow_moved_buffers(&mut self, instruction: &Instruction) {
        let may_have_moved = match instruction.kind {
            Kind::Call(callee) => !self.module.functions[callee.0].pure,
            _ => matches!(instruction.kind, Kind::Runtime(Import::Resize) | Kind::Routine(..)),
        };
        if may_have_moved {
            (0..self.bases.len() as u32).for_each(|slot| self.read_base(slot));
        }
    }

    /// Turns the offset on the stack into an address, and says how to get at these of the `reach` bytes from there.
    pub fn place(&mut self, slot: u32, bytes: Range<usize>, reach: u16) -> MemArg {
        let memory_index = match self.bases.get(slot as usize).copied() {
            Some(base) => {
                self.code().i32_wrap_i64().local_get(base).i32_add();
                0
            }
            None => self.linkage.windows.memory(slot, reach, bytes.end),
        };
        MemArg { offset: bytes.start as u64, align: 0, memory_index }
    }

    pub fn start_and_reach(&self, offset: Value, ty: Ty) -> (usize, u16) {
        match self.values.operation(offset) {
            Some((Op::Within { start, reach }, _)) => (usize::from(start), reach),
            _ => (0, ty.size() as u16),
        }
    }

    /// Writes a loop, after binding the faster memories of the buffers that stay the same throughout it.
    pub fn with_windows(&mut self, construct: &Instruction, write: impl FnOnce(&mut Self)) {
        let rebinds = &mut |inner: &Instruction| matches!(inner.kind, Kind::Call(callee) if !self.module.functions[callee.0].pure);
        let is_hot = construct.as_loop().is_some_and(|inner| !inner.hints.cold);
        if self.linkage.is_resident
            || !is_hot
            || !self.linkage.slots.memories.contains(&Memory::Dynamic)
            || construct.any(rebinds)
        {
            return write(self);
        }
        let is_repeated = self.nesting.iter().any(|nesting| matches!(nesting, Nesting::Head { is_cold: false, .. }));
        let (mut invariance, outer) = (Invariance::of(self.values, construct), self.linkage.windows.bound.len());
        let mut pending = vec![(&construct.bodies()[0], false)];
        while let Some((body, is_deeper)) = pending.pop() {
            for access in body {
                let inner_loop = access.as_loop();
                let bodies = access.bodies().iter().filter(|_| inner_loop.is_none_or(|inner| !inner.hints.cold));
                pending.extend(bodies.map(|inner| (inner, is_deeper || inner_loop.is_some())));
                let is_field = || field_offset(self.values, access.arguments[1]).is_some();
                let Some(data) = access.accessed_value().filter(|_| !is_field()) else { continue };
                let (buffer, ty) = (access.arguments[0], self.values.ty(data));
                let is_repaid = !is_repeated || is_deeper || ty.is_vector();
                if let Slot::Held(slot) = self.linkage.slots.of(buffer, matches!(access.kind, Kind::Store))
                    && is_repaid
                    && invariance.holds(self.values, buffer)
                {
                    let (_, reach) = self.start_and_reach(access.arguments[1], ty);
                    let window = self.linkage.windows.open(slot, reach);
                    if window != slot && !self.linkage.windows.bound.contains(&window) {
                        self.bind(window, buffer);
                        self.linkage.windows.bound.push(window);
                    }
                }
            }
        }
        write(self);
        self.linkage.windows.bound.truncate(outer);
    }

    /// Pushes the address of one register of a value in memory.
    fn register_place(&mut self, slot: u32, [buffer, offset]: [Value; 2], ty: Ty, register: usize) -> MemArg {
        if let Some(within) = field_offset(self.values, offset) {
            self.push(buffer);
            self.code().i64_const(RECORD_PLACE_SHIFT.into()).i64_shr_u().i64_const(3).i64_shl();
            self.code().i64_const(within as i64).i64_add();
            return self.place(slot, 0..ty.size(), ty.size() as u16);
        }
        let (start, reach) = self.start_and_reach(offset, ty);
        if ty.registers() > 1 {
            self.keep(offset);
        }
        self.push(offset);
        let start = start + 16 * register;
        self.place(slot, start..start + ty.size().min(16), reach)
    }

    /// Binds the slots of those among these newly defined values that are buffers.
    pub fn bind_slots(&mut self, defined: &[Value]) {
        for &buffer in defined.iter().filter(|&&value| self.values.primitive(value) == Primitive::Buffer) {
            self.linkage.slots.held_by(buffer).into_iter().for_each(|slot| self.bind(slot, buffer));
        }
    }

    /// The slot through which a buffer can be reached now.
    fn slot(&mut self, [buffer, offset]: [Value; 2], is_store: bool) -> u32 {
        if field_offset(self.values, offset).is_some() {
            return self.linkage.slots.records();
        }
        match self.linkage.slots.of(buffer, is_store) {
            Slot::Fixed(slot) | Slot::Held(slot) => slot,
            Slot::Shared(slot) => {
                self.bind(slot, buffer);
                slot
            }
        }
    }

    pub fn load(&mut self, buffer: Value, offset: Value, result: Value) {
        let (ty, slot) = (self.values.ty(result), self.slot([buffer, offset], false));
        self.loaded.insert(result);
        for (register, local) in self.declare(&[result]).into_iter().enumerate() {
            let place = self.register_place(slot, [buffer, offset], ty, register);
            match ty.size() {
                _ if !ty.is_vector() => self.load_scalar(ty.primitive, place),
                2 => _ = self.code().v128_load16_splat(place),
                4 => _ = self.code().v128_load32_zero(place),
                8 => _ = self.code().v128_load64_zero(place),
                _ => _ = self.code().v128_load(place),
            }
            self.code().local_set(local);
        }
    }

    pub fn load_scalar(&mut self, primitive: Primitive, place: MemArg) {
        let mut code = self.code();
        match primitive {
            // NumPy takes any byte but 0 as true.
            Primitive::Bool => code.i32_load8_u(place).i32_const(0).i32_ne(),
            Primitive::I8 => code.i32_load8_s(place),
            Primitive::U8 => code.i32_load8_u(place),
            Primitive::I16 => code.i32_load16_s(place),
            Primitive::U16 => code.i32_load16_u(place),
            Primitive::I32 | Primitive::U32 => code.i32_load(place),
            Primitive::I64 | Primitive::U64 | Primitive::Buffer => code.i64_load(place),
            Primitive::F32 => code.f32_load(place),
            Primitive::F64 => code.f64_load(place),
        };
    }

    pub fn store(&mut self, buffer: Value, offset: Value, value: Value) {
        let (ty, slot) = (self.values.ty(value), self.slot([buffer, offset], true));
        for register in 0..ty.registers() {
            let place = self.register_place(slot, [buffer, offset], ty, register);
            if ty.is_vector() {
                self.push_register(value, register)
            } else {
                self.push(value)
            }
            let mut code = self.code();
            match (ty.is_vector(), ty.size()) {
                (true, 2) => code.v128_store16_lane(place, 0),
                (true, 4) => code.v128_store32_lane(place, 0),
                (true, 8) => code.v128_store64_lane(place, 0),
                (true, _) => code.v128_store(place),
                _ if ty.primitive == Primitive::F32 => code.f32_store(place),
                _ if ty.primitive == Primitive::F64 => code.f64_store(place),
                (_, 1) => code.i32_store8(place),
                (_, 2) => code.i32_store16(place),
                (_, 4) => code.i32_store(place),
                _ => code.i64_store(place),
            };
        }
    }
}
