//! Linux and macOS.

mod files;
pub(crate) mod folders;
pub(crate) mod memory;
pub(crate) mod sampling;
pub mod signals;

pub mod forks {
    /// Unlike a hook in Python, this one runs when no other thread can run Python any more.
    pub fn before(hook: extern "C" fn()) {
        // SAFETY: the hook runs in the parent, and its library is never unloaded.
        unsafe { libc::pthread_atfork(Some(hook), None, None) };
    }

    /// # Safety
    ///
    /// The hook may do only what a signal handler may.
    pub(crate) unsafe fn in_child(hook: extern "C" fn()) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_atfork(None, None, Some(hook)) };
    }
}
