//! The table of a resident module, all of whose buffers lie in its heap.

use std::os::fd::RawFd;
use std::sync::Arc;

use kernbox_compiler::abi::CONSTANTS_BUFFER;

use super::{Buffers, Span};
use crate::Failure;
use crate::resident::{Contents, Heap};

impl Buffers {
    pub(crate) fn within(heap: Arc<Heap>) -> Self {
        Self { heap: Some(heap), ..Self::default() }
    }

    #[inline]
    pub fn is_resident(&self) -> bool {
        self.heap.is_some()
    }

    /// Whether a file was cut short, so that zeros were read in place of some of it.
    pub fn has_lost_part_of_a_file(&self) -> bool {
        self.heap.as_ref().is_some_and(|heap| heap.has_lost_a_page())
    }

    /// What it counts against the limit that a buffer holds another. Only an honest module also stores the handle.
    #[inline]
    pub(super) fn link_bytes(&self) -> u64 {
        if self.is_resident() { 32 } else { 0 }
    }

    /// Bytes that stay until the heap goes.
    fn reserve(&self, length: usize, contents: Contents) -> Result<*mut u8, Failure> {
        self.heap.as_ref().and_then(|heap| heap.allocate(length, contents)).ok_or(Failure::OutOfMemory(length as u64))
    }

    pub(crate) fn copy_constants_in(&mut self) -> Result<(), Failure> {
        let Span { base, length } = self.get(CONSTANTS_BUFFER)?.span;
        let copy = self.reserve(length, Contents::Overwritten)?;
        // SAFETY: the constants are alive, and the heap has just given this many bytes.
        unsafe { copy.copy_from_nonoverlapping(base.as_ptr(), length) };
        self.get_mut(CONSTANTS_BUFFER)?.span = Span::new(copy, length);
        Ok(())
    }

    /// A buffer for the copy of an argument, with its address. It counts against the limit, but like one that
    /// is lent it cannot be freed or resized.
    pub(crate) fn house(
        &mut self,
        length: usize,
        contents: Contents,
        writable: bool,
    ) -> Result<(u64, *mut u8), Failure> {
        self.ledger.charge((length as u64).saturating_add(Self::OVERHEAD))?;
        let base = self.reserve(length, contents)?;
        // SAFETY: the table holds the heap, which gives these bytes to nothing else.
        Ok((unsafe { self.borrow(base, length, writable) }, base))
    }

    /// A read-only buffer that shows the start of a file, and does not count against the limit.
    pub(crate) fn map_file(&mut self, file: RawFd, length: usize) -> Result<u64, Failure> {
        let base = self.heap.as_ref().and_then(|heap| heap.map_file(file, length));
        let base = base.ok_or(Failure::OutOfMemory(length as u64))?;
        // SAFETY: as in `house`.
        Ok(unsafe { self.borrow(base, length, false) })
    }
}
