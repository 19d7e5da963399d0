//! Wasm memories that own nothing and can be pointed at any bytes.
//!
//! Compiled code reads a memory's base and length from its instance. Wasmtime copies them there from
//! the [`LinearMemory`] whenever the memory grows, even by nothing. That is behaviour and not a
//! promise, so a test pins it.
//!
//! For ordinary pages Wasmtime checks only an access's address, and leaves the bytes after it to a
//! guard region. Such a window reports a length that is short by the module's reach, so that the
//! bytes which Wasmtime takes for the guard are still the buffer's own.

use std::cell::RefCell;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

use super::Span;

/// Atomic only because Wasmtime asks for `Sync`: one thread at a time uses an instance.
#[derive(Debug)]
struct Shown {
    base: AtomicPtr<u8>,
    length: AtomicUsize,
}

#[derive(Clone, Debug)]
pub(crate) struct Window(Arc<Shown>);

/// Holds back the end of each span from a window.
#[derive(Debug)]
pub(crate) struct Margin {
    /// As long as the reach. It stands in for a span that is shorter, since an address of 0 is never refused.
    stand_in: Vec<u8>,
}

impl Margin {
    pub fn new(reach: usize) -> Self {
        Self { stand_in: vec![0; reach] }
    }

    /// A span from every address of which, up to and including its length, the reach is accessible.
    #[inline]
    pub fn shorten(&mut self, span: Span) -> Span {
        match span.length.checked_sub(self.stand_in.len()) {
            Some(length) => Span { length, ..span },
            None => Span { base: NonNull::from(&mut self.stand_in[..]).cast(), length: 0 },
        }
    }
}

impl Window {
    /// Returns whether anything changed, in which case the memory must then grow by zero.
    ///
    /// # Safety
    ///
    /// The span must be valid for whatever the module does to this memory, whenever the module runs
    /// before the next call of this function.
    #[inline]
    pub unsafe fn show(&self, span: Span) -> bool {
        let changed = self.as_ptr() != span.base.as_ptr() || self.byte_size() != span.length;
        self.0.base.store(span.base.as_ptr(), Relaxed);
        self.0.length.store(span.length, Relaxed);
        changed
    }
}

// SAFETY: the caller of `show` answers for the bytes. The engine has no reservations and lets
// memories move, so compiled code checks every address against this length.
unsafe impl LinearMemory for Window {
    fn byte_size(&self) -> usize {
        self.0.length.load(Relaxed)
    }

    fn byte_capacity(&self) -> usize {
        self.byte_size()
    }

    fn grow_to(&mut self, _size: usize) -> wasmtime::Result<()> {
        wasmtime::bail!("a window cannot grow")
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.base.load(Relaxed)
    }
}

thread_local! {
    /// The creator belongs to the engine, so this is its only way back to the instance being made.
    static CREATED: RefCell<Vec<Window>> = const { RefCell::new(Vec::new()) };
}

/// Runs an instantiation, and returns the windows of the memories that it defined, in their order.
pub(crate) fn collecting_windows<T>(instantiate: impl FnOnce() -> T) -> (T, Vec<Window>) {
    (instantiate(), CREATED.take())
}

pub(crate) struct WindowCreator;

// SAFETY: each memory is empty, and is refused unless Wasmtime expects no bytes. Before any code runs it is
// shown a span with a [`Margin`], which does the work of the guard.
unsafe impl MemoryCreator for WindowCreator {
    fn new_memory(
        &self,
        _ty: MemoryType,
        minimum: usize,
        _maximum: Option<usize>,
        reserved: Option<usize>,
        _guard: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        if minimum != 0 || reserved.is_some_and(|bytes| bytes != 0) {
            return Err("a memory slot starts empty".to_owned());
        }
        let window = Window(Arc::new(Shown { base: Span::EMPTY.base.as_ptr().into(), length: 0.into() }));
        CREATED.with_borrow_mut(|created| created.push(window.clone()));
        Ok(Box::new(window))
    }
}
