//! Shows the pages of a heap to Wasmtime, as the one memory of a resident module.

use std::cell::RefCell;
use std::sync::Arc;

use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

use super::pages::{ADDRESSES, GUARD};
use crate::resident::Heap;

thread_local! {
    /// The creator belongs to the engine, so this is the only way to give it the heap of one call.
    static OFFERED: RefCell<Option<Arc<Heap>>> = const { RefCell::new(None) };
}

/// Runs an instantiation whose memory is this heap.
pub fn instantiating<T>(heap: &Arc<Heap>, instantiate: impl FnOnce() -> T) -> T {
    OFFERED.set(Some(heap.clone()));
    let instance = instantiate();
    OFFERED.set(None);
    instance
}

pub struct HeapCreator;

// SAFETY: a heap has the reservation and the guard that the engine was told of, and starts as zeros.
unsafe impl MemoryCreator for HeapCreator {
    fn new_memory(
        &self,
        _ty: MemoryType,
        minimum: usize,
        _maximum: Option<usize>,
        reserved: Option<usize>,
        guard: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        match OFFERED.take() {
            Some(heap) if (minimum, reserved, guard) == (0, Some(ADDRESSES), GUARD) => Ok(Box::new(HeapMemory(heap))),
            _ => Err("a resident module has one memory, which starts empty".to_owned()),
        }
    }
}

struct HeapMemory(Arc<Heap>);

// SAFETY: the base never changes, and while the heap lives its accessible part only grows. All beyond faults.
unsafe impl LinearMemory for HeapMemory {
    fn byte_size(&self) -> usize {
        self.0.size()
    }

    fn byte_capacity(&self) -> usize {
        self.byte_size()
    }

    fn grow_to(&mut self, _size: usize) -> wasmtime::Result<()> {
        wasmtime::bail!("only the runtime grows the heap")
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.base()
    }
}
