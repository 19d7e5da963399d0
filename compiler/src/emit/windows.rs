//! Chooses the Wasm memory through which an access goes.
//!
//! A slot can have one memory for each *reach*: the bytes from an access's address that are known to be
//! in the buffer. Accesses with one address then share one comparison. See [`crate::abi`].
//!
//! Pointing a memory at a buffer takes as long as a hundred accesses. So only the memories of an
//! argument are all bound together, before the call. Any other buffer has one that is checked to the
//! byte, and the rest are bound before the loops that repay it.

use wasm_encoder::MemoryType;

use crate::Memory;

/// Wasmtime allows a module this many memories.
const MEMORY_LIMIT: usize = 100;
const WINDOWS_PER_SLOT: usize = 6;
/// Stands for a memory that is checked to the byte, and so serves any access.
const EXACT: u16 = 1;

pub struct Windows {
    is_dynamic: Vec<bool>,
    /// The slot and reach of each memory. An argument's own memory has no reach until it is first used.
    windows: Vec<(u32, Option<u16>)>,
    /// The further memories of dynamic slots that are bound at the current point.
    pub bound: Vec<u32>,
}

impl Windows {
    pub fn new(slots: &[Memory]) -> Self {
        let is_dynamic: Vec<_> = slots.iter().map(|&slot| slot == Memory::Dynamic).collect();
        let windows = (0..).zip(&is_dynamic).map(|(slot, is_dynamic)| (slot, is_dynamic.then_some(EXACT))).collect();
        Self { is_dynamic, windows, bound: Vec::new() }
    }

    /// The slot's memory with this reach, or its exact one if there is no room for more.
    pub fn open(&mut self, slot: u32, reach: u16) -> u32 {
        let is_full = self.windows.iter().filter(|(owner, reach)| *owner == slot && *reach > Some(EXACT)).count() + 1
            >= WINDOWS_PER_SLOT.min(MEMORY_LIMIT / self.is_dynamic.len());
        let is_known = self.windows.contains(&(slot, Some(reach)));
        let wanted = (slot, Some(if is_full && !is_known { EXACT } else { reach }));
        let index = self.windows.iter().position(|&window| window == wanted || window == (slot, None));
        let index = index.unwrap_or_else(|| {
            self.windows.push(wanted);
            self.windows.len() - 1
        });
        self.windows[index] = wanted;
        index as u32
    }

    /// The memory for an access that ends `end` bytes past its address.
    pub fn memory(&mut self, slot: u32, reach: u16, end: usize) -> u32 {
        // Cranelift checks a first byte with `>=`, which would refuse the last address of a wider reach.
        let reach = if end == 1 { EXACT } else { reach };
        if !self.is_dynamic[slot as usize] {
            return self.open(slot, reach);
        }
        self.bound.iter().copied().find(|&index| self.windows[index as usize] == (slot, Some(reach))).unwrap_or(slot)
    }

    pub fn is_exact(&self, memory: u32) -> bool {
        self.windows[memory as usize].1 <= Some(EXACT)
    }

    pub fn types(&self) -> impl Iterator<Item = MemoryType> {
        self.windows.iter().map(|&(_, reach)| MemoryType {
            minimum: 0,
            maximum: None,
            memory64: true,
            shared: false,
            page_size_log2: (reach <= Some(EXACT)).then_some(0),
        })
    }

    /// The memories beyond the slots' own.
    pub fn further(&self) -> impl Iterator<Item = Memory> {
        let slots = self.windows[self.is_dynamic.len()..].iter().map(|&(slot, _)| slot as usize);
        slots.map(|slot| if self.is_dynamic[slot] { Memory::Dynamic } else { Memory::Follower(slot) })
    }
}
