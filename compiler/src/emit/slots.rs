//! Assigns buffers to memory slots, much as variables are assigned to registers.
//!
//! An instruction names its memory by a constant, while a buffer is a value that may change from
//! one iteration to the next. So an argument's buffer has a slot for the whole call, and any other
//! buffer is bound to a free slot where its value is defined, and keeps it until its last access.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Memory;
use crate::abi::{CONSTANTS_BUFFER, Import};
use crate::analysis::memory::field_offset;
use crate::analysis::schedule::Schedule;
use crate::ir::{FunctionId, Instruction, Kind, Module, Op, Primitive, Value, walk};

/// Wasmtime allows a module 100 memories.
const PARAMETER_SLOTS: usize = 48;
const DYNAMIC_SLOTS: usize = 48;

/// A buffer, and whether it is stored to through a slot of its own. Where a buffer might turn out to
/// be read-only, its loads need a slot that is never stored to.
pub type Access = (Value, bool);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// Bound before the call.
    Fixed(u32),
    /// Bound where the buffer is defined.
    Held(u32),
    /// Bound before each access, when no other slot is free.
    Shared(u32),
}

#[derive(Default)]
pub struct Slots {
    pub memories: Vec<Memory>,
    assigned: FxHashMap<Access, Slot>,
    /// For each call that may rebind slots, the accesses that are still to come.
    live_across: FxHashMap<*const Instruction, Vec<Access>>,
    dynamic: Vec<u32>,
    has_read_only_data: bool,
}

/// Positions count instructions in the order of the text.
#[derive(Default)]
struct Lifetimes {
    position: usize,
    definitions: FxHashMap<Value, usize>,
    fresh: FxHashSet<Value>,
    /// Each access with the position of its last use.
    ends: FxHashMap<Access, usize>,
    /// Every use so far, in order.
    uses: Vec<Access>,
    calls: Vec<(*const Instruction, usize)>,
    uses_records: bool,
}

impl Slots {
    pub fn new(module: &Module, functions: &[FunctionId], has_read_only_data: bool) -> Self {
        let mut slots = Self { has_read_only_data, ..Self::default() };
        for &id in functions {
            let function = &module.functions[id.0];
            let mut lifetimes = Lifetimes::default();
            lifetimes.visit(module, &function.body, has_read_only_data);
            if lifetimes.uses_records {
                slots.fixed(Memory::Records);
            }
            slots.assign(module, lifetimes, if id.0 == 0 { &function.parameters } else { &[] });
            let (schedule, mut has_lookup) = (Schedule::new(&module.values, function), false);
            let is_lookup = |value: &Value| matches!(module.values.operation(*value), Some((Op::Lookup(_), _)));
            walk(&function.body, &mut |instruction| has_lookup |= schedule.before(instruction).iter().any(is_lookup));
            if has_lookup {
                slots.fixed(Memory::Constants);
            }
        }
        slots
    }

    fn fixed(&mut self, memory: Memory) -> u32 {
        self.memories.iter().position(|&known| known == memory).unwrap_or_else(|| {
            self.memories.push(memory);
            self.memories.len() - 1
        }) as u32
    }

    fn dynamic(&mut self, number: usize) -> u32 {
        while self.dynamic.len() <= number {
            self.dynamic.push(self.memories.len() as u32);
            self.memories.push(Memory::Dynamic);
        }
        self.dynamic[number]
    }

    fn assign(&mut self, module: &Module, mut lifetimes: Lifetimes, entry_parameters: &[Value]) {
        let start = |(buffer, _): Access| lifetimes.definitions.get(&buffer).copied().unwrap_or(0);
        lifetimes.uses.sort_by_key(|&access| start(access));
        let stored: FxHashSet<_> = lifetimes.uses.iter().filter(|(_, is_store)| *is_store).map(|it| it.0).collect();
        // Slots that are stored to are kept apart from those that must be able to show read-only data.
        let mut busy_until = [0; DYNAMIC_SLOTS];
        for &access @ (buffer, is_store) in &lifetimes.uses {
            let Some(end) = lifetimes.ends.remove(&access) else { continue };
            let parameter = entry_parameters.iter().position(|&parameter| parameter == buffer);
            let may_be_stored =
                is_store || lifetimes.fresh.contains(&buffer) || (!self.has_read_only_data && stored.contains(&buffer));
            let class = usize::from(self.has_read_only_data && may_be_stored);
            let mut candidates = (class..DYNAMIC_SLOTS - 2).step_by(1 + usize::from(self.has_read_only_data));
            let slot = match parameter {
                _ if module.values.bits(buffer) == Some(CONSTANTS_BUFFER) && !is_store => {
                    Slot::Fixed(self.fixed(Memory::Constants))
                }
                Some(word)
                    if self.memories.contains(&Memory::Parameter(word)) || self.memories.len() < PARAMETER_SLOTS =>
                {
                    Slot::Fixed(self.fixed(Memory::Parameter(word)))
                }
                _ if module.values.bits(buffer).is_none()
                    && let Some(free) = candidates.find(|&number| busy_until[number] <= start(access)) =>
                {
                    busy_until[free] = end;
                    let crossed =
                        lifetimes.calls.iter().filter(|(_, position)| (start(access) + 1..=end).contains(position));
                    crossed.for_each(|(call, _)| self.live_across.entry(*call).or_default().push(access));
                    Slot::Held(self.dynamic(free))
                }
                _ => Slot::Shared(self.dynamic(DYNAMIC_SLOTS - 2 + class)),
            };
            self.assigned.insert(access, slot);
        }
    }

    pub fn of(&self, buffer: Value, is_store: bool) -> Slot {
        *self.assigned.get(&(buffer, is_store)).unwrap_or_else(|| &self.assigned[&(buffer, false)])
    }

    pub fn records(&self) -> u32 {
        self.memories.iter().position(|&memory| memory == Memory::Records).expect("records were given a slot") as u32
    }

    pub fn constants(&self) -> u32 {
        self.memories.iter().position(|&memory| memory == Memory::Constants).expect("lookups were given a slot") as u32
    }

    /// The slots to bind where a buffer is defined.
    pub fn held_by(&self, buffer: Value) -> Vec<u32> {
        [false, true].into_iter().filter_map(|is_store| self.held((buffer, is_store))).collect()
    }

    fn held(&self, access: Access) -> Option<u32> {
        match self.assigned.get(&access)? {
            Slot::Held(slot) => Some(*slot),
            _ => None,
        }
    }

    /// The slots to bind again after a call, with their buffers.
    pub fn clobbered_by(&self, call: &Instruction) -> Vec<(u32, Value)> {
        let accesses = self.live_across.get(&std::ptr::from_ref(call)).into_iter().flatten();
        accesses.filter_map(|&access| Some((self.held(access)?, access.0))).collect()
    }
}

impl Lifetimes {
    fn visit(&mut self, module: &Module, body: &[Instruction], has_read_only_data: bool) {
        for instruction in body {
            self.position += 1;
            let (start, earlier_uses) = (self.position, self.uses.len());
            match &instruction.kind {
                Kind::Load { .. } | Kind::Store if field_offset(&module.values, instruction.arguments[1]).is_some() => {
                    self.uses_records = true;
                }
                Kind::Load { .. } | Kind::Store => {
                    let buffer = instruction.arguments[0];
                    let is_apart =
                        matches!(instruction.kind, Kind::Store) && has_read_only_data && !self.fresh.contains(&buffer);
                    self.ends.insert((buffer, is_apart), start);
                    self.uses.push((buffer, is_apart));
                }
                Kind::Runtime(Import::Allocate) => _ = self.fresh.insert(instruction.results[0]),
                Kind::Call(callee) if !module.functions[callee.0].pure => self.calls.push((instruction, start)),
                _ => {}
            }
            self.define(module, instruction.bound_values());
            instruction.bodies().iter().for_each(|inner| self.visit(module, inner, has_read_only_data));
            if instruction.as_loop().is_some() {
                // What a loop uses from outside it, it needs again in its next iteration.
                for access @ (buffer, _) in &self.uses[earlier_uses..] {
                    if self.definitions.get(buffer).is_none_or(|&defined| defined < start) {
                        self.ends.insert(*access, self.position);
                    }
                }
            }
            self.define(module, instruction.results.iter().copied());
        }
    }

    fn define(&mut self, module: &Module, values: impl Iterator<Item = Value>) {
        let buffers = values.filter(|&value| module.values.primitive(value) == Primitive::Buffer);
        self.definitions.extend(buffers.map(|buffer| (buffer, self.position)));
    }
}
