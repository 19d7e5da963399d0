//! An embedder's loop, such as a ufunc's, with one call of the entry point for each chunk.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Split;
use super::share::{Stop, run_chunks};
use crate::memory::Ledger;
use crate::{Borrowing, Embedder, Limits, Outcome, Program};

impl Program {
    /// Calls the entry point on the frame of each chunk, and drops the results. The calls share the limits.
    /// Returns the outcome of the first chunk that failed, or else of any, and the time that all calls took.
    /// Routines must not need the embedder.
    pub fn run_chunks<'a>(
        &'a self,
        split: &Split,
        frame_of: impl Fn(Range<u64>) -> Borrowing<'a> + Sync,
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> anyhow::Result<(Outcome<'a>, Duration)> {
        let mut seats = (0..split.seats()).map(|_| self.take_instance()).collect::<anyhow::Result<Vec<_>>>()?;
        let ledger = Ledger::new(limits.memory()).shared();
        let busy = AtomicU64::new(0);
        let ended = run_chunks(split, &mut seats, limits, embedder, |outcome, chunk, embedder| {
            let started = Instant::now();
            outcome.run_again(&mut frame_of(split.chunk(chunk)).arguments, limits, ledger.shared(), embedder);
            busy.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
            outcome.parts().0.map(|_| ()).map_err(Clone::clone)
        });
        let outcome = match ended {
            Ok(()) => seats.swap_remove(0),
            Err(Stop { failure, seat }) => seats.swap_remove(seat.unwrap_or(0)).ending_with(failure),
        };
        Ok((outcome, Duration::from_nanos(busy.into_inner())))
    }
}
