//! Survives a file that is cut short while a heap shows it.
//!
//! To read a page that is no longer in its file raises SIGBUS, in a module or in our own code. The handler puts zeros
//! in its place and marks the heap, so the call runs on and its result can be refused.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libc::{MAP_ANON, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, PROT_READ, PROT_WRITE};

use crate::system::pages::{ADDRESSES, PAGE};

/// Set in a heap's address once it has lost a page.
const HAS_LOST: usize = 1;

/// The base of each heap that shows a file, at the index `base / ADDRESSES`, which no two heaps share. A signal
/// handler can take no lock.
static WATCHED: [AtomicUsize; 1 << 16] = [const { AtomicUsize::new(0) }; 1 << 16];

/// While this exists, the heap may show files.
#[derive(Debug)]
pub struct Watch(&'static AtomicUsize);

impl Watch {
    pub fn new(base: usize) -> Option<Self> {
        let entry = WATCHED.get(base / ADDRESSES)?;
        entry.store(base, Relaxed);
        crate::signals::reclaim();
        crate::signals::unblock();
        Some(Self(entry))
    }

    pub fn has_lost_a_page(&self) -> bool {
        self.0.load(Relaxed) & HAS_LOST != 0
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}

/// Whether the address of a SIGBUS was in a watched heap, and can now be read.
pub fn replace_lost_page(address: usize) -> bool {
    let holds_it = |entry: &&AtomicUsize| {
        let base = entry.load(Relaxed) & !HAS_LOST;
        base != 0 && address.wrapping_sub(base) < ADDRESSES
    };
    let nearby = [address / ADDRESSES, (address / ADDRESSES).wrapping_sub(1)];
    let Some(entry) = nearby.into_iter().filter_map(|index| WATCHED.get(index)).find(holds_it) else { return false };
    entry.fetch_or(HAS_LOST, Relaxed);
    let page = std::ptr::without_provenance_mut(address / PAGE * PAGE);
    // SAFETY: the page lies in a heap, where a file has whole pages to itself.
    unsafe { libc::mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) != MAP_FAILED }
}
