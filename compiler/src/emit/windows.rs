//! Chooses the Wasm memory through which an access goes.
//!
//! A slot has one memory for each *reach*: the bytes from an access's address that are known to be in
//! the buffer. Accesses with one address then share one comparison. See [`crate::abi`].

use wasm_encoder::MemoryType;

use crate::Memory;

/// Wasmtime allows a module this many memories.
const MEMORY_LIMIT: usize = 100;
/// Each one makes binding its slot slower.
const WINDOWS_PER_SLOT: usize = 6;
/// Stands for a memory that is checked to the byte, and so serves any access.
const EXACT: u16 = 1;

pub struct Windows {
    slot_count: usize,
    /// The slot and reach of each memory. A slot's own memory has no reach until it is first used.
    windows: Vec<(u32, Option<u16>)>,
}

impl Windows {
    pub fn new(slot_count: usize) -> Self {
        Self { slot_count, windows: (0..slot_count as u32).map(|slot| (slot, None)).collect() }
    }

    /// The memory for an access that ends `end` bytes past its address.
    pub fn memory(&mut self, slot: u32, reach: u16, end: usize) -> u32 {
        let is_full = self.windows.iter().filter(|(owner, reach)| *owner == slot && *reach > Some(EXACT)).count() + 1
            >= WINDOWS_PER_SLOT.min(MEMORY_LIMIT / self.slot_count);
        let is_known = self.windows.contains(&(slot, Some(reach)));
        // Cranelift checks a first byte with `>=`, which would refuse the last address of a wider reach.
        let wanted = (slot, Some(if end == 1 || (is_full && !is_known) { EXACT } else { reach }));
        let index = self.windows.iter().position(|&window| window == wanted || window == (slot, None));
        let index = index.unwrap_or_else(|| {
            self.windows.push(wanted);
            self.windows.len() - 1
        });
        self.windows[index] = wanted;
        index as u32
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
    pub fn followers(&self) -> impl Iterator<Item = Memory> {
        self.windows[self.slot_count..].iter().map(|&(slot, _)| Memory::Follower(slot as usize))
    }
}
