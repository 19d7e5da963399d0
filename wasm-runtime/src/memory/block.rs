//! Aligned allocations that fail softly.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use crate::resident::{Contents, Heap};

/// A cache line, which is also the widest vector that NumPy loads.
pub(super) const ALIGNMENT: usize = 64;
/// Asking the allocator for more than this would forgo `calloc` and `realloc`, which leave the pages
/// of a large block untouched. So blocks are padded and aligned here.
const ALLOCATOR_ALIGNMENT: usize = 16;

/// A block up to this size is mostly a short list, and gains more from being near its neighbours than from alignment.
const MAX_UNPADDED: usize = 64;
/// Likewise for one that has been resized, which no array is.
const MAX_UNPADDED_AFTER_RESIZE: usize = 512;

/// The allocator returns blocks of these sizes to the system, so each call would fault on all the pages of its temporaries.
const SPARE_SIZES: Range<usize> = 128 << 10..16 << 20;
const SPARE_BYTES: usize = 32 << 20;
const SPARE_COUNT: usize = 16;
/// Freed blocks, from the oldest. Nothing waits for the lock, which a fork may have left taken.
static SPARES: Mutex<Vec<Spare>> = Mutex::new(Vec::new());

/// An allocation that no block has.
struct Spare(NonNull<u8>, Layout);

// SAFETY: it owns its allocation.
unsafe impl Send for Spare {}

impl Spare {
    fn take(layout: Layout) -> Option<NonNull<u8>> {
        let mut spares = SPARE_SIZES.contains(&layout.size()).then(|| SPARES.try_lock().ok())??;
        let position = spares.iter().rposition(|spare| spare.1 == layout)?;
        Some(std::mem::ManuallyDrop::new(spares.remove(position)).0)
    }

    fn keep_or_free(self) {
        if let Some(Ok(mut spares)) = SPARE_SIZES.contains(&self.1.size()).then(|| SPARES.try_lock()) {
            spares.push(self);
            while spares.len() > SPARE_COUNT || spares.iter().map(|spare| spare.1.size()).sum::<usize>() > SPARE_BYTES {
                spares.remove(0);
            }
        }
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: the allocation was made with this layout and has no other owner.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) };
    }
}

/// Bytes from the allocator or from the heap of a resident module, aligned to 64 unless they are few.
#[derive(Debug)]
pub struct Block {
    allocation: NonNull<u8>,
    /// Of the allocation.
    size: usize,
    is_padded: bool,
    /// Nothing would ask for its size at once again.
    has_grown: bool,
    heap: Option<Arc<Heap>>,
}

// SAFETY: a block owns its allocation, and hands out only a raw pointer to it.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub(super) fn new(heap: Option<&Arc<Heap>>, capacity: usize, zeroed: bool) -> Option<Self> {
        Self::with_padding(heap, capacity, zeroed, capacity > MAX_UNPADDED)
    }

    fn with_padding(heap: Option<&Arc<Heap>>, capacity: usize, zeroed: bool, is_wanted: bool) -> Option<Self> {
        let is_padded = is_wanted || heap.is_some() || capacity == 0;
        let layout = layout_for(capacity, is_padded)?;
        let size = layout.size();
        if let Some(heap) = heap {
            let allocation = heap.allocate(size, if zeroed { Contents::Zeros } else { Contents::Any })?;
            return Some(Self {
                allocation: NonNull::new(allocation)?,
                size,
                is_padded,
                has_grown: false,
                heap: Some(heap.clone()),
            });
        } else if let Some(allocation) = Spare::take(layout) {
            let mut block = Self { allocation, size, is_padded, has_grown: false, heap: None };
            block.zero(0..if zeroed { block.capacity() } else { 0 });
            return Some(block);
        }
        // SAFETY: a block of no capacity is padded, so the size is not zero.
        let allocation = unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        let block = Self { allocation: NonNull::new(allocation)?, size, is_padded, has_grown: false, heap: None };
        block.prefer_huge_pages();
        Some(block)
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.allocation.as_ptr().wrapping_add(self.padding())
    }

    pub(super) fn capacity(&self) -> usize {
        self.size - if self.is_padded { ALIGNMENT } else { 0 }
    }

    /// Changes the capacity and keeps the first `kept` bytes. On failure nothing changes.
    pub(super) fn reallocate(&mut self, capacity: usize, kept: usize) -> Option<()> {
        let kept = kept.min(capacity).min(self.capacity());
        let size = layout_for(capacity, true)?.size();
        if let Some(heap) = &self.heap {
            if heap.resize(self.as_ptr(), self.size, size).is_some() {
                self.size = size;
            } else {
                *self = self.copied(capacity, kept)?;
            }
            return Some(());
        } else if capacity <= MAX_UNPADDED_AFTER_RESIZE || !self.is_padded {
            // `realloc` would look at the block's neighbours, which are seldom in the cache.
            *self = self.copied(capacity, kept)?;
            return Some(());
        }
        let old_padding = self.padding();
        // SAFETY: the allocation was made with this layout, and `layout_for` has checked the new size.
        let moved = unsafe { alloc::realloc(self.allocation.as_ptr(), self.layout(), size) };
        self.allocation = NonNull::new(moved)?;
        (self.size, self.has_grown) = (size, true);
        if old_padding != self.padding() {
            // SAFETY: either padding is below `ALIGNMENT`, so `kept` bytes after it are inside the allocation.
            unsafe { std::ptr::copy(moved.add(old_padding), self.as_ptr(), kept) };
        }
        Some(())
    }

    /// Another block in the same place, which starts with the first `kept` bytes of this one.
    pub(super) fn copied(&self, capacity: usize, kept: usize) -> Option<Self> {
        let copy = Self::with_padding(self.heap.as_ref(), capacity, false, capacity > MAX_UNPADDED_AFTER_RESIZE)?;
        // SAFETY: the blocks are distinct, and each holds at least this many bytes.
        unsafe { copy.as_ptr().copy_from_nonoverlapping(self.as_ptr(), kept.min(capacity).min(self.capacity())) };
        Some(copy)
    }

    #[inline]
    pub(super) fn zero(&mut self, bytes: Range<usize>) {
        assert!(bytes.end <= self.capacity());
        // SAFETY: the bytes lie within the block. A range that ends before it starts is empty.
        unsafe { self.as_ptr().wrapping_add(bytes.start).write_bytes(0, bytes.len()) };
    }

    fn padding(&self) -> usize {
        if self.is_padded { self.allocation.addr().get().wrapping_neg() % ALIGNMENT } else { 0 }
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.size, ALLOCATOR_ALIGNMENT).expect("the block was made with it")
    }

    /// Page faults are most of the cost of filling a new large array. NumPy gives the same advice from 4 MiB.
    fn prefer_huge_pages(&self) {
        if self.size >= 4 << 20 {
            crate::system::memory::prefer_huge_pages(self.allocation.as_ptr(), self.size);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(heap) = &self.heap {
            return heap.free(self.as_ptr(), self.size);
        }
        let spare = Spare(self.allocation, self.layout());
        if !self.has_grown {
            spare.keep_or_free();
        }
    }
}

fn layout_for(capacity: usize, is_padded: bool) -> Option<Layout> {
    Layout::from_size_align(capacity.checked_add(if is_padded { ALIGNMENT } else { 0 })?, ALLOCATOR_ALIGNMENT).ok()
}
