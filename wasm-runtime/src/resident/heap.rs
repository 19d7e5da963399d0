//! The one memory of a resident module, in which all the buffers of a call are placed.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use super::ranges::Ranges;
use crate::system::Descriptor;
use crate::system::pages::{PAGE, Pages};

/// Every range starts at a cache line.
const GRAIN: usize = 64;

/// What a new range must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Zeros,
    /// Zeros, or what this call has left there.
    Any,
    /// It may be what an earlier call left, so the taker must write every byte before a module runs.
    Overwritten,
}

/// It lives for as long as its instance or any of its blocks.
#[derive(Debug)]
pub struct Heap {
    base: usize,
    books: Mutex<Books>,
    is_closed: AtomicBool,
}

#[derive(Debug)]
struct Books {
    /// Taken only by `drop`.
    pages: Option<Pages>,
    ranges: Ranges,
    /// Nothing from here on has been handed out, so it is still zero.
    untouched: usize,
    /// No range may end past this.
    ceiling: usize,
}

impl Books {
    fn pages(&mut self) -> &mut Pages {
        self.pages.as_mut().expect("the heap is alive")
    }

    fn take(&mut self, range: Range<usize>, unwiped: Range<usize>) -> Option<()> {
        (range.end <= self.ceiling).then_some(())?;
        self.pages().open_to(range.end, unwiped)?;
        self.untouched = self.untouched.max(range.end);
        self.ranges.take(range);
        Some(())
    }
}

fn rounded(length: usize) -> Option<usize> {
    length.max(1).checked_next_multiple_of(GRAIN)
}

impl Heap {
    /// `ceiling` bounds its size, gaps included and files apart.
    pub fn new(ceiling: usize) -> Option<Self> {
        let pages = Pages::new()?;
        let base = pages.base().expose_provenance();
        Some(Self {
            base,
            is_closed: AtomicBool::new(false),
            books: Mutex::new(Books { pages: Some(pages), ranges: Ranges::default(), untouched: 0, ceiling }),
        })
    }

    pub fn base(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base)
    }

    /// The bytes that a module can reach.
    pub fn size(&self) -> usize {
        self.books().pages().open()
    }

    pub fn allocate(&self, length: usize, contents: Contents) -> Option<*mut u8> {
        let mut books = self.books();
        let start = books.ranges.find(rounded(length)?);
        let (end, untouched) = (start.checked_add(rounded(length)?)?, books.untouched);
        books.take(start..end, if contents == Contents::Overwritten { start..start + length } else { 0..0 })?;
        if contents == Contents::Zeros {
            books.pages().wipe(start..end.min(untouched));
        }
        Some(self.base().wrapping_add(start))
    }

    /// Changes the length of an allocation without moving it, if what follows it is free.
    pub fn resize(&self, address: *mut u8, old_length: usize, length: usize) -> Option<()> {
        let (mut books, start) = (self.books(), address.addr() - self.base);
        let (old_end, end) = (start + rounded(old_length)?, start.checked_add(rounded(length)?)?);
        if end < old_end {
            books.ranges.give_back(end..old_end);
        } else if end > old_end {
            books.ranges.is_free(&(old_end..end)).then_some(())?;
            books.take(old_end..end, 0..0)?;
        }
        Some(())
    }

    /// Says that nothing more will be allocated, so that freeing need not be recorded.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    pub fn free(&self, address: *mut u8, length: usize) {
        if self.is_closed.load(Relaxed) {
            return;
        }
        let start = address.addr() - self.base;
        self.books().ranges.give_back(start..start + rounded(length).expect("it was allocated"));
    }

    /// Shows the first `length` bytes of a file, until the heap is dropped.
    pub fn map_file(&self, file: Descriptor, length: usize) -> Option<*mut u8> {
        let mut books = self.books();
        let top = books.ranges.top();
        let start = top.next_multiple_of(PAGE);
        let end = start.checked_add(length)?;
        books.ceiling = books.ceiling.saturating_add(length).saturating_add(2 * PAGE);
        books.take(top..end.checked_next_multiple_of(PAGE)?, start..end)?;
        books.pages().map_file(start..end, file)?;
        Some(self.base().wrapping_add(start))
    }

    pub fn has_lost_a_page(&self) -> bool {
        self.books().pages().has_lost_a_page()
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().expect("nothing panics while holding the books")
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        if let Some(pages) = self.books.get_mut().ok().and_then(|books| books.pages.take()) {
            pages.retire();
        }
    }
}
