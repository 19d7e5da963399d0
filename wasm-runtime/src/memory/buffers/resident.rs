//! The table of a resident module, all of whose buffers lie in its heap.

use std::sync::Arc;

use super::Buffers;
use crate::resident::Heap;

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
}
