//! The instances of a program that no call is using.

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::AcqRel;

use super::Instance;

#[derive(Default)]
pub struct Pool {
    /// Null, or the box that was returned last. Calls that do not overlap need no other, and so take no lock.
    latest: AtomicPtr<Instance>,
    /// Only ever tried, never waited for: after a fork its holder may not exist.
    #[expect(clippy::vec_box, reason = "an instance moves in and out on every call")]
    others: Mutex<Vec<Box<Instance>>>,
}

impl Pool {
    pub fn of(first: Box<Instance>) -> Self {
        Self { latest: Box::into_raw(first).into(), others: Mutex::default() }
    }

    #[inline]
    fn exchange(&self, instance: Option<Box<Instance>>) -> Option<Box<Instance>> {
        let earlier = self.latest.swap(instance.map_or(null_mut(), Box::into_raw), AcqRel);
        // SAFETY: it came from a box, and the swap has given it to this thread alone. The mutex requires it to be `Send`.
        (!earlier.is_null()).then(|| unsafe { Box::from_raw(earlier) })
    }

    #[inline]
    pub fn take(&self) -> Option<Box<Instance>> {
        self.exchange(None).or_else(|| self.others.try_lock().ok()?.pop())
    }

    #[inline]
    pub fn put(&self, instance: Box<Instance>) {
        if let Some(earlier) = self.exchange(Some(instance))
            && let Ok(mut others) = self.others.try_lock()
        {
            others.push(earlier);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.exchange(None);
    }
}
