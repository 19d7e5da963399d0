//! A lock that costs nothing where the GIL keeps other threads out. Taking a mutex is a tenth of a small call.

use std::ops::DerefMut;

use pyo3::{PyVisit, Python};

#[cfg(Py_GIL_DISABLED)]
type Inner<T> = std::sync::Mutex<T>;
#[cfg(not(Py_GIL_DISABLED))]
type Inner<T> = std::cell::RefCell<T>;

pub struct Exclusive<T>(Inner<T>);

// SAFETY: the cell's flag is set and cleared only by a thread that shows that it has the GIL.
unsafe impl<T: Send> Sync for Exclusive<T> {}

impl<T: Default> Default for Exclusive<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Exclusive<T> {
    pub const fn new(value: T) -> Self {
        Self(Inner::new(value))
    }

    /// For a value that is never held while Python code runs.
    #[inline(always)]
    pub fn lock<'a>(&'a self, _py: Python<'a>) -> impl DerefMut<Target = T> {
        #[cfg(Py_GIL_DISABLED)]
        return self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        #[cfg(not(Py_GIL_DISABLED))]
        self.0.borrow_mut()
    }

    #[inline(always)]
    pub fn try_lock<'a>(&'a self, _py: Python<'a>) -> Option<impl DerefMut<Target = T>> {
        self.if_free()
    }

    /// The value, unless the collector has interrupted its holder.
    pub fn for_collector<'a>(&'a self, _visit: &'a PyVisit) -> Option<impl DerefMut<Target = T>> {
        self.if_free()
    }

    #[inline(always)]
    fn if_free(&self) -> Option<impl DerefMut<Target = T>> {
        #[cfg(Py_GIL_DISABLED)]
        return self.0.try_lock().ok();
        #[cfg(not(Py_GIL_DISABLED))]
        self.0.try_borrow_mut().ok()
    }

    pub fn get_mut(&mut self) -> &mut T {
        #[cfg(Py_GIL_DISABLED)]
        return self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        #[cfg(not(Py_GIL_DISABLED))]
        self.0.get_mut()
    }
}
