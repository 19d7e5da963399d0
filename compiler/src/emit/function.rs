//! One function: its locals, and how values get onto the stack.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wasm_encoder::{BlockType, BranchHint, InstructionSink, ValType};

use super::control::Nesting;
use super::{Global, Linkage, value_type};
use crate::abi::Import;
use crate::analysis::schedule::Schedule;
use crate::ir::{Definition, Function, FunctionId, Instruction, Kind, Module, Op, Primitive, Value, Values};
use crate::source::Site;

pub struct Emitted {
    pub body: wasm_encoder::Function,
    pub hints: Vec<BranchHint>,
    /// Offsets count from the start of the body.
    pub sites: Vec<(u32, Site)>,
}

const CHAIN_LENGTH: u32 = 8;

/// One for each register of a value.
pub type Locals = SmallVec<[u32; 4]>;

pub struct Emitter<'a> {
    pub module: &'a Module,
    pub values: &'a Values,
    pub function: &'a Function,
    pub is_entry: bool,
    pub linkage: &'a mut Linkage,
    pub schedule: &'a Schedule,
    pub nesting: Vec<Nesting>,
    /// Whether the code is on a path that is almost never taken, and not in a loop there.
    pub is_in_rare_code: bool,
    /// The work left before the next poll.
    pub fuel: u32,
    /// The place of the innermost loop, or else of the function.
    pub polling_site: Site,
    /// In a resident module, a copy of the address of each slot's buffer.
    pub bases: Vec<u32>,
    /// The results of the loads so far.
    pub loaded: rustc_hash::FxHashSet<Value>,
    bytes: Vec<u8>,
    /// Byte offsets of the branches that nearly always go one way, and whether they are then taken.
    hints: Vec<(u32, bool)>,
    /// Byte offsets at which the code of another place in the source begins.
    sites: Vec<(u32, Site)>,
    local_types: Vec<ValType>,
    /// Locals of the open bodies, in order. Cranelift's work grows with their number, so they are reused.
    taken: Vec<u32>,
    free: FxHashMap<ValType, Vec<u32>>,
    locals: FxHashMap<Value, Locals>,
    /// Values that are computed on the stack by their one user.
    deferred: rustc_hash::FxHashSet<Value>,
    /// For each vector of several registers, the operations in its longest chain since a load or a pin.
    depths: FxHashMap<Value, u32>,
}

pub fn emit(module: &Module, id: FunctionId, linkage: &mut Linkage, failure_type: u32) -> Emitted {
    let (values, function) = (&module.values, &module.functions[id.0]);
    let mut emitter = Emitter {
        module,
        values,
        function,
        is_entry: id.0 == 0 || [module.task, module.resume].contains(&Some(id)),
        linkage,
        schedule: &Schedule::new(values, function),
        nesting: Vec::new(),
        is_in_rare_code: false,
        fuel: 0,
        polling_site: function.body.first().map(|first| first.site).unwrap_or_default(),
        bases: Vec::new(),
        loaded: Default::default(),
        bytes: Vec::new(),
        hints: Vec::new(),
        sites: Vec::new(),
        local_types: function.parameters.iter().map(|&parameter| value_type(values.ty(parameter))).collect(),
        taken: Vec::new(),
        free: FxHashMap::default(),
        locals: function
            .parameters
            .iter()
            .zip(0..)
            .map(|(&parameter, local)| (parameter, [local].into_iter().collect()))
            .collect(),
        deferred: Default::default(),
        depths: Default::default(),
    };
    emitter.fuel = emitter.new_local(ValType::I64);
    // Every failure leaves through one call at the end, which keeps calls out of the loops.
    let can_fail = !function.pure && emitter.linkage.imports.contains(&Import::Fail);
    if can_fail {
        emitter.code().block(BlockType::FunctionType(failure_type));
        emitter.nesting.push(Nesting::Failure);
    }
    emitter.begin_fuel();
    emitter.declare_bases();
    emitter.bind_slots(&function.parameters);
    emitter.body(&function.body);
    emitter.at(Site::default());
    if can_fail {
        emitter.code().unreachable().end();
        emitter.call_import(Import::Fail);
    }
    emitter.code().unreachable().end();
    let mut body =
        wasm_encoder::Function::new_with_locals_types(emitter.local_types[function.parameters.len()..].iter().copied());
    let start = body.byte_len() as u32;
    body.raw(emitter.bytes);
    let hint =
        |(offset, is_taken)| BranchHint { branch_func_offset: start + offset, branch_hint_value: u32::from(is_taken) };
    Emitted {
        body,
        hints: emitter.hints.into_iter().map(hint).collect(),
        sites: emitter.sites.into_iter().map(|(offset, site)| (start + offset, site)).collect(),
    }
}

/// Whether it is a loop that may be left other than at its end.
pub fn has_early_exit(instruction: &Instruction) -> bool {
    let can_fail = &mut |inner: &Instruction| matches!(inner.kind, Kind::Index(_) | Kind::Check(_) | Kind::Raise(_));
    instruction.as_loop().is_some_and(|inner| !inner.hints.cold)
        && (instruction.any(can_fail) || !instruction.exits().is_empty())
}

impl Emitter<'_> {
    pub fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    pub fn call_import(&mut self, import: Import) {
        let index = self.linkage.import_index(import);
        self.code().call(index);
    }

    /// Attributes the code that follows to a place in the source, and returns the place before.
    pub fn at(&mut self, site: Site) -> Site {
        let before = self.sites.last().map_or(Site::default(), |&(_, before)| before);
        if site != before {
            self.sites.push((self.bytes.len() as u32, site));
        }
        before
    }

    /// Tells Cranelift which way the `if` or `br_if` that comes next nearly always goes. It moves the first
    /// block on the other side out of the way, and keeps the spills for a call there.
    pub fn hint(&mut self, is_taken: bool) {
        self.hints.push((self.bytes.len() as u32, is_taken));
    }

    /// A local that lasts to the end of the current scope.
    pub fn new_local(&mut self, ty: ValType) -> u32 {
        let local = self.free.entry(ty).or_default().pop().unwrap_or_else(|| {
            self.local_types.push(ty);
            self.local_types.len() as u32 - 1
        });
        self.taken.push(local);
        local
    }

    pub fn local_type(&self, local: u32) -> ValType {
        self.local_types[local as usize]
    }

    pub fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        let depth = self.taken.len();
        write(self);
        for local in self.taken.drain(depth..) {
            self.free.entry(self.local_types[local as usize]).or_default().push(local);
        }
    }

    /// Gives each value its locals, and returns them all.
    pub fn declare(&mut self, list: &[Value]) -> Vec<u32> {
        let mut all = Vec::new();
        for &value in list {
            let ty = self.values.ty(value);
            let local_type = if self.is_held_in_vector(value) { ValType::V128 } else { value_type(ty) };
            // All the registers of a splat are the same.
            let distinct = if self.values.matching::<1>(Op::Splat, value).is_some() { 1 } else { ty.registers() };
            let locals: Locals = (0..distinct).map(|_| self.new_local(local_type)).collect();
            all.extend(&locals);
            self.locals.insert(value, locals.iter().copied().cycle().take(ty.registers()).collect());
        }
        all
    }

    /// Lets a value use the locals of another.
    pub fn share_locals(&mut self, value: Value, owner: Value) {
        self.locals.insert(value, self.locals[&owner].clone());
    }

    /// Writes code in which those of these values that are in locals have new ones, which `write` gets.
    pub fn with_copies(&mut self, list: &[Value], write: impl FnOnce(&mut Self, Vec<u32>)) {
        let mut originals = FxHashMap::default();
        let mut copies = Vec::new();
        for value in list {
            if let Some(locals) = self.locals.get(value).filter(|_| !originals.contains_key(value)).cloned() {
                let new = self.declare(&[*value]);
                locals.iter().zip(&new).for_each(|(&from, &to)| _ = self.code().local_get(from).local_set(to));
                originals.insert(*value, locals);
                copies.extend(new);
            }
        }
        write(self, copies);
        self.locals.extend(originals);
    }

    /// Pops the stack into locals.
    pub fn set(&mut self, locals: &[u32]) {
        locals.iter().rev().for_each(|&local| _ = self.code().local_set(local));
    }

    /// Wasm fuses multiplication and addition only in vectors, so a chain of them stays in one.
    fn is_held_in_vector(&self, value: Value) -> bool {
        !self.values.ty(value).is_vector() && matches!(self.values.operation(value), Some((Op::Fma, _)))
    }

    /// Computes the pure values that belong just before an instruction.
    pub fn compute_before(&mut self, instruction: &Instruction) {
        let scheduled = self.schedule.before(instruction);
        let needs_pins = !scheduled.is_empty() && has_early_exit(instruction) && !self.runs_in_strips(instruction);
        for &value in scheduled {
            if self.schedule.is_used_at_once(value) && !self.values.ty(value).is_vector() {
                self.deferred.insert(value);
                continue;
            }
            let locals = self.declare(&[value]);
            let is_pinned =
                (locals.len() > 1 && self.ends_chain(value)) || (needs_pins && self.schedule.is_used_within(value));
            for (register, local) in locals.into_iter().enumerate() {
                self.compute(value, register);
                self.code().local_set(local);
                if is_pinned {
                    self.pin(local);
                }
            }
        }
    }

    /// Cranelift would finish one register's long chain of operations before it starts the next one's, which is further
    /// ahead than the processor looks. Pinning every few operations makes the registers take turns.
    fn ends_chain(&mut self, value: Value) -> bool {
        let operands = self.values.operation(value).map_or(&[][..], |(_, operands)| operands);
        let depth = 1 + operands.iter().filter_map(|operand| self.depths.get(operand)).max().unwrap_or(&0);
        self.depths.insert(value, depth % CHAIN_LENGTH);
        depth == CHAIN_LENGTH
    }

    /// Makes Cranelift compute a value here. It puts each where it is first needed and then moves it out of
    /// loops, but loses track of a loop at a branch that leaves it.
    pub fn pin(&mut self, local: u32) {
        let ty = self.local_type(local);
        let global = self.linkage.global(Global::Pin(ty), ty);
        self.code().local_get(local).global_set(global);
    }

    /// Whether the value's one user computes it, and so may use its operands instead.
    pub fn is_deferred(&self, value: Value) -> bool {
        self.deferred.contains(&value)
    }

    /// Makes a value safe to push more than once.
    pub fn keep(&mut self, value: Value) {
        if self.deferred.remove(&value) {
            self.compute(value, 0);
            let locals = self.declare(&[value]);
            self.set(&locals);
        }
    }

    fn compute(&mut self, value: Value, register: usize) {
        let Some((op, operands)) = self.values.operation(value) else { unreachable!("only pure values are scheduled") };
        let (ty, user) = (self.values.ty(value), self.at(self.values.site_of(value)));
        if ty.is_vector() || matches!(op, Op::Fma | Op::Extract(_) | Op::Any) {
            self.vector_operation(op, ty, operands, register);
        } else {
            self.scalar_operation(op, ty.primitive, operands);
        }
        self.at(user);
    }

    fn push_as_stored(&mut self, value: Value, register: usize) {
        if self.deferred.contains(&value) {
            self.compute(value, register);
        } else {
            let local = self.locals[&value][register];
            self.code().local_get(local);
        }
    }

    /// Pushes a scalar.
    pub fn push(&mut self, value: Value) {
        let primitive = self.values.primitive(value);
        if let Definition::Constant(bits) = *self.values.definition(value) {
            return self.push_constant(primitive, bits);
        }
        self.push_as_stored(value, 0);
        if self.is_held_in_vector(value) {
            self.extract_lane(primitive, 0);
        }
    }

    pub fn push_constant(&mut self, primitive: Primitive, bits: u64) {
        match value_type(primitive.into()) {
            ValType::F32 => self.code().f32_const(f32::from_bits(bits as u32).into()),
            ValType::F64 => self.code().f64_const(f64::from_bits(bits).into()),
            ValType::I64 => self.code().i64_const(bits as i64),
            _ => self.code().i32_const(bits as i32),
        };
    }

    /// Pushes a register with this constant in each lane.
    pub fn push_lanes(&mut self, primitive: Primitive, bits: u64) {
        let lane = &bits.to_le_bytes()[..primitive.size()];
        self.code().v128_const(i128::from_le_bytes(std::array::from_fn(|byte| lane[byte % lane.len()])));
    }

    /// Pushes one register of a vector, or a register whose first lane holds a scalar.
    pub fn push_register(&mut self, value: Value, register: usize) {
        let ty = self.values.ty(value);
        if let Definition::Constant(bits) = *self.values.definition(value) {
            self.push_lanes(ty.primitive, bits);
        } else if ty.is_vector() || self.is_held_in_vector(value) {
            self.push_as_stored(value, register);
        } else {
            self.push(value);
            self.splat(ty.primitive);
        }
    }

    /// Pushes every register of each value.
    pub fn push_all(&mut self, list: &[Value]) {
        for &value in list {
            match self.values.ty(value) {
                ty if ty.is_vector() => (0..ty.registers()).for_each(|register| self.push_register(value, register)),
                _ => self.push(value),
            }
        }
    }
}
