//! The operating system behind safe interfaces: signals, pages, stacks, worker threads and the user.

pub(crate) mod files;
pub(crate) mod heaps;
pub(crate) mod pages;
pub(crate) mod pool;
pub(crate) mod sampling;
pub mod signals;
pub mod stack;

#[cfg(unix)]
pub(crate) fn user_id() -> u32 {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}
