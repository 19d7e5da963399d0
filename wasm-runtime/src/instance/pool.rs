//! The instances, or the like, that no call is using.

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

pub struct Pool<T> {
    /// The first thread to return an item, or 0.
    favourite: AtomicUsize,
    /// Null, or a box that only that thread touches. An atomic exchange would be a tenth of a small call.
    reserved: AtomicPtr<T>,
    /// Null, or the box that was returned last. Calls that do not overlap need no other, and so take no lock.
    latest: AtomicPtr<T>,
    /// Only ever tried, never waited for: after a fork its holder may not exist.
    others: Mutex<Vec<Box<T>>>,
}

/// A number that no other living thread has.
#[inline(always)]
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}

impl<T> Pool<T> {
    pub fn of(first: Option<Box<T>>) -> Self {
        let latest = first.map_or(null_mut(), Box::into_raw).into();
        Self { favourite: 0.into(), reserved: AtomicPtr::default(), latest, others: Mutex::default() }
    }

    fn exchange(&self, item: Option<Box<T>>) -> Option<Box<T>> {
        let earlier = self.latest.swap(item.map_or(null_mut(), Box::into_raw), AcqRel);
        // SAFETY: it came from a box, and the swap has given it to this thread alone. The mutex requires it to be `Send`.
        (!earlier.is_null()).then(|| unsafe { Box::from_raw(earlier) })
    }

    #[inline(always)]
    pub fn take(&self) -> Option<Box<T>> {
        let reserved = self.reserved.load(Relaxed);
        if reserved.is_null() || self.favourite.load(Relaxed) != this_thread() {
            return self.take_shared();
        }
        self.reserved.store(null_mut(), Relaxed);
        // SAFETY: it came from a box, and no other thread takes or replaces it.
        Some(unsafe { Box::from_raw(reserved) })
    }

    #[inline(never)]
    fn take_shared(&self) -> Option<Box<T>> {
        self.exchange(None).or_else(|| self.others.try_lock().ok()?.pop())
    }

    #[inline(always)]
    pub fn put(&self, item: Box<T>) {
        if self.favourite.load(Relaxed) == this_thread() && self.reserved.load(Relaxed).is_null() {
            self.reserved.store(Box::into_raw(item), Relaxed);
        } else {
            self.put_shared(item);
        }
    }

    #[inline(never)]
    fn put_shared(&self, item: Box<T>) {
        if self.favourite.load(Relaxed) == 0 {
            _ = self.favourite.compare_exchange(0, this_thread(), Relaxed, Relaxed);
        }
        if let Some(earlier) = self.exchange(Some(item))
            && let Ok(mut others) = self.others.try_lock()
        {
            others.push(earlier);
        }
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.exchange(None);
        std::mem::swap(&mut self.reserved, &mut self.latest);
        self.exchange(None);
    }
}
