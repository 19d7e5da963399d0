//! The address space of a heap: all that a 32-bit address reaches, between two guards.
//!
//! Faulting in new pages would cost more than most kernels, so pages serve one call after another.
//! What a call leaves is closed to the next, and is wiped as it is opened again.

use std::ops::Range;
use std::os::fd::RawFd;
use std::sync::Mutex;

use libc::{MAP_ANON, MAP_FAILED, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};

use super::files::Watch;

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
        // SAFETY: the system chooses the address, so nothing is replaced.
        let mapping = unsafe {
            libc::mmap(std::ptr::null_mut(), MAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0)
        };
        if mapping == MAP_FAILED {
            return None;
        }
        let mut pages = Self { mapping: mapping.cast(), open: 0, stale: 0, watch: None };
        // SAFETY: the range lies within the mapping, and the advice does not change its contents.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(pages.base().add(HUGE_PAGE).cast(), ADDRESSES - HUGE_PAGE, libc::MADV_HUGEPAGE)
        };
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
        self.protect(self.open..size, PROT_READ | PROT_WRITE)?;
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
    pub fn map_file(&mut self, range: Range<usize>, file: RawFd) -> Option<()> {
        assert!(range.start.is_multiple_of(PAGE) && range.end <= self.open);
        if self.watch.is_none() {
            self.watch = Some(Watch::new(self.base().addr())?);
        }
        let (address, flags) = (self.base().wrapping_add(range.start), MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE);
        // SAFETY: only pages of this mapping are replaced.
        let mapped = unsafe { libc::mmap(address.cast(), range.len(), PROT_READ | PROT_WRITE, flags, file, 0) };
        (mapped != MAP_FAILED).then_some(())
    }

    pub fn has_lost_a_page(&self) -> bool {
        self.watch.as_ref().is_some_and(Watch::has_lost_a_page)
    }

    /// Keeps the pages for another call, if there is room.
    pub fn retire(mut self) {
        if self.watch.is_some() || (self.open > PAGE && self.protect(PAGE..self.open, PROT_NONE).is_none()) {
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

    fn protect(&mut self, range: Range<usize>, access: libc::c_int) -> Option<()> {
        // SAFETY: the range lies between the guards. Pages are closed only when nothing refers to them.
        let protect = || unsafe { libc::mprotect(self.base().add(range.start).cast(), range.len(), access) };
        (range.end <= ADDRESSES && protect() == 0).then_some(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // Another heap may get these addresses at once.
        self.watch = None;
        // SAFETY: this is the mapping that `new` made, and nothing refers to it any more.
        unsafe { libc::munmap(self.mapping.cast(), MAPPED) };
    }
}
