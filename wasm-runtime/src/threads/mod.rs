//! Runs the iterations of a loop on several threads.
//!
//! [`split`] cuts a range into chunks, and [`share`] has the caller and the pool's workers take them in order.
//! [`tasks`] does this for a module's own loops, and [`rows`] for an embedder's loop around the entry point.

mod rows;
mod share;
mod split;
#[allow(unsafe_code)]
pub(crate) mod tasks;

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use share::run_each;
pub use split::Split;

pub const MAX_THREADS: usize = 1024;
pub const THREADS_VARIABLE: &str = "KERNBOX_NUM_THREADS";

thread_local! {
    static CHOSEN: Cell<Option<usize>> = const { Cell::new(None) };
    /// Set while this thread runs chunks of a loop.
    static SEAT: Cell<Option<Seat>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Seat {
    number: usize,
    /// The thread count of the loop's caller.
    threads: usize,
}

/// How many threads, itself included, the loops that this thread starts may use.
pub fn thread_count() -> usize {
    SEAT.get().map(|seat| seat.threads).or(CHOSEN.get()).unwrap_or_else(default_count)
}

/// [`thread_count`], or 1 within a loop that is already parallel.
pub(crate) fn spare_count() -> usize {
    if SEAT.get().is_some() { 1 } else { thread_count() }
}

/// Sets [`thread_count`] for this thread, or says why not. Within a parallel loop it has no effect.
pub fn set_thread_count(count: i64) -> Result<(), String> {
    let count = usize::try_from(count).ok().filter(|count| (1..=MAX_THREADS).contains(count));
    let count = count.ok_or_else(|| format!("the number of threads must be between 1 and {MAX_THREADS}"))?;
    if SEAT.get().is_none() {
        CHOSEN.set(Some(count));
    }
    Ok(())
}

/// Tells apart the threads of one parallel loop, from 0 up to [`thread_count`]. It is 0 outside such a loop.
pub fn thread_number() -> usize {
    SEAT.get().map_or(0, |seat| seat.number)
}

/// What [`THREADS_VARIABLE`] asks for, if it is set, or why that is no thread count.
pub fn configured_thread_count() -> Result<Option<usize>, String> {
    let Some(text) = std::env::var_os(THREADS_VARIABLE).filter(|text| !text.is_empty()) else { return Ok(None) };
    let count = text.to_str().and_then(|text| text.trim().parse().ok());
    let count = count.filter(|count| (1..=MAX_THREADS).contains(count)).map(Some);
    count.ok_or_else(|| format!("{THREADS_VARIABLE} must be a whole number from 1 to {MAX_THREADS}, not {text:?}"))
}

fn default_count() -> usize {
    // Not a `OnceLock`, which a fork could leave locked.
    static DEFAULT: AtomicUsize = AtomicUsize::new(0);
    if DEFAULT.load(Relaxed) == 0 {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        DEFAULT.store(configured_thread_count().ok().flatten().unwrap_or_else(cores), Relaxed);
    }
    DEFAULT.load(Relaxed)
}
