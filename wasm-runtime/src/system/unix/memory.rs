//! Address space from `mmap`.

use libc::{MAP_ANON, MAP_FAILED, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};

pub use super::files::Watch;
use crate::system::Descriptor;

pub const SHOWS_FILES: bool = true;

/// Closed pages, which hold zeros when they are first opened.
pub fn reserve(bytes: usize) -> Option<*mut u8> {
    let flags = MAP_PRIVATE | MAP_ANON | MAP_NORESERVE;
    // SAFETY: the system chooses the address, so nothing is replaced.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, PROT_NONE, flags, -1, 0) };
    (start != MAP_FAILED).then_some(start.cast())
}

/// # Safety
///
/// This must be a whole reservation, to which nothing refers any more.
pub unsafe fn release(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.cast(), bytes) };
}

/// # Safety
///
/// The pages must be reserved, and nothing may refer to those that are closed.
pub unsafe fn set_open(start: *mut u8, bytes: usize, is_open: bool) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::mprotect(start.cast(), bytes, if is_open { PROT_READ | PROT_WRITE } else { PROT_NONE }) == 0 }
}

/// Puts a private view of the start of a file in place of these pages.
///
/// # Safety
///
/// The pages must be reserved, and nothing may refer to them.
pub unsafe fn show_file(start: *mut u8, bytes: usize, file: Descriptor) -> bool {
    let flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
    // SAFETY: the caller's promise.
    unsafe { libc::mmap(start.cast(), bytes, PROT_READ | PROT_WRITE, flags, file, 0) != MAP_FAILED }
}

#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    // SAFETY: the first call only reads a number, and the advice changes no contents, wherever it points.
    unsafe {
        let skipped = start.addr().wrapping_neg() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(start.wrapping_add(skipped).cast(), bytes.saturating_sub(skipped), libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages(_start: *mut u8, _bytes: usize) {}
