//! Scratch space that a thread keeps, since fresh pages cost more than the work that is done in them.

use std::cell::RefCell;

use bytemuck::Pod;

const LINE: usize = 64;
/// The most that a thread keeps between calls.
const KEPT_BYTES: usize = 8 << 20;

thread_local! {
    /// A stack, so that each depth of nested uses finds the block that it had before.
    static KEPT: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Elements that start at a cache line, and hold whatever was there.
pub(crate) struct Scratch(Vec<u8>);

impl Scratch {
    pub fn new() -> Self {
        Self(KEPT.try_with(|kept| kept.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }

    #[inline]
    pub fn take<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let bytes = count * size_of::<T>();
        if self.0.len() < bytes + LINE {
            self.0 = vec![0; bytes + LINE];
        }
        let padding = self.0.as_ptr().addr().wrapping_neg() % LINE;
        bytemuck::cast_slice_mut(&mut self.0[padding..][..bytes])
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            if kept.iter().map(Vec::len).sum::<usize>() + self.0.len() <= KEPT_BYTES {
                kept.push(std::mem::take(&mut self.0));
            }
        });
    }
}
