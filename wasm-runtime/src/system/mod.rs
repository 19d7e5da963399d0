//! The operating system behind safe interfaces: signals, pages, stacks, worker threads and private folders.
//!
//! All that differs between systems is in `os`, which has these parts for each.
//!
//! | Part | It gives |
//! |---|---|
//! | `memory` | address space that is opened and closed by the page, and files shown in it |
//! | `signals` | engines whose traps reach Wasmtime |
//! | `forks` | hooks around `fork` |
//! | `folders` | a folder into which only this user can have put a file |
//! | `sampling` | the timer of the profiler, and names for `perf` |

pub(crate) mod heaps;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
pub(crate) mod pages;
pub(crate) mod pool;
pub mod stack;

pub(crate) use os::{folders, memory, sampling};
pub use os::{forks, signals};

/// The C library's number for an open file.
pub type Descriptor = std::ffi::c_int;

/// Why someone else could have put code into a file or a folder.
#[derive(Debug)]
pub(crate) struct Distrust(&'static str);

impl std::fmt::Display for Distrust {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

impl std::error::Error for Distrust {}
