//! The address space of a heap: all that a 32-bit address reaches, between two guards.
//!
//! Faulting in new pages would cost more than most kernels, so pages serve one call after another.
//! What a call leaves is closed to the next, and is wiped as it is opened again.

use std::ops::Range;
use std::sync::Mutex;

use super::Descriptor;
use super::memory::{self, Watch};

pub const ADDRESSES: usize = 1 << 32;
pub const GUARD: usize = 32 << 20;
/// A page of Wasm, which is a whole number of the system's. The first is always open.
pub const PAGE: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;
const MAPPED: usize = GUARD + HUGE_PAGE + ADDRESSES + GUARD;

const SPARE_COUNT: usize = 16;
const SPARE_BYTES: usize = 256 << 20;

/// Only ever tried, never waited for: after a fork its holder may not exist.
static SPARES: Mutex<Vec<Pages>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub struct Pages {
    mapping: *mut u8,
    /// Below this, bytes can be read and written.
    open: usize,
    /// From `open` up to this, bytes may be those of an earlier call.
    stale: usize,
    /// Present once a file has been mapped.
    watch: Option<Watch>,
}

// SAFETY: the pages own their mapping.
unsafe impl Send for Pages {}

pub fn release_spares() {
    let _released = SPARES.try_lock().map(|mut spares| std::mem::take(&mut *spares));
}

impl Pages {
    /// One open page of zeros.
    pub fn new() -> Option<Self> {
        if let Some(spare) = SPARES.try_lock().ok().and_then(|mut spares| spares.pop()) {
            return Some(spare);
        }
        let mut pages = Self { mapping: memory::reserve(MAPPED)?, open: 0, stale: 0, watch: None };
        memory::prefer_huge_pages(pages.base().wrapping_add(HUGE_PAGE), ADDRESSES - HUGE_PAGE);
        pages.open_to(PAGE, 0..0).map(|()| pages)
    }

    pub fn base(&self) -> *mut u8 {
        self.mapping.map_addr(|start| (start + GUARD).next_multiple_of(HUGE_PAGE))
    }

    pub fn open(&self) -> usize {
        self.open
    }

    /// Opens at least `size` bytes. The new ones are zero, except that those in `unwiped` may be anything.
    pub fn open_to(&mut self, size: usize, unwiped: Range<usize>) -> Option<()> {
        if size <= self.open {
            return Some(());
        }
        let size = size.checked_next_multiple_of(if size > HUGE_PAGE { HUGE_PAGE } else { PAGE })?;
        self.set_open(self.open..size, true)?;
        let stale = self.open..size.min(self.stale);
        self.open = size;
        self.wipe(stale.start..stale.end.min(unwiped.start));
        self.wipe(stale.start.max(unwiped.end)..stale.end);
        Some(())
    }

    /// Zeroes open bytes. A range that ends before it starts is empty.
    pub fn wipe(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            assert!(range.end <= self.open);
            // SAFETY: the bytes are open, and no module is running on them.
            unsafe { self.base().add(range.start).write_bytes(0, range.len()) };
        }
    }

    /// Puts the start of a file in place of open pages. A store changes only a private copy of its page.
    pub fn map_file(&mut self, range: Range<usize>, file: Descriptor) -> Option<()> {
        assert!(range.start.is_multiple_of(PAGE) && range.end <= self.open);
        if self.watch.is_none() {
            self.watch = Some(Watch::new(self.base().addr())?);
        }
        // SAFETY: only pages of this mapping are replaced.
        unsafe { memory::show_file(self.base().add(range.start), range.len(), file) }.then_some(())
    }

    pub fn has_lost_a_page(&self) -> bool {
        self.watch.as_ref().is_some_and(Watch::has_lost_a_page)
    }

    /// Keeps the pages for another call, if there is room.
    pub fn retire(mut self) {
        if self.watch.is_some() || (self.open > PAGE && self.set_open(PAGE..self.open, false).is_none()) {
            return;
        }
        (self.stale, self.open) = (self.stale.max(self.open), PAGE);
        self.wipe(0..PAGE);
        if let Ok(mut spares) = SPARES.try_lock()
            && spares.len() < SPARE_COUNT
            && spares.iter().map(|spare| spare.stale).sum::<usize>() + self.stale <= SPARE_BYTES
        {
            spares.push(self);
        }
    }

    fn set_open(&mut self, range: Range<usize>, is_open: bool) -> Option<()> {
        // SAFETY: the range lies between the guards. Pages are closed only when nothing refers to them.
        (range.end <= ADDRESSES && unsafe { memory::set_open(self.base().add(range.start), range.len(), is_open) })
            .then_some(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // Another heap may get these addresses at once.
        self.watch = None;
        // SAFETY: this is the mapping that `new` made, and nothing refers to it any more.
        unsafe { memory::release(self.mapping, MAPPED) };
    }
}
