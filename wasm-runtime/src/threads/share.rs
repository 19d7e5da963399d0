//! Hands out chunks in order, and decides which failure a loop ends with.
//!
//! When a chunk fails, later ones stop at their next poll while earlier ones run on. So the failure that
//! is reported is the one that a serial loop would have met first.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::{SEAT, Seat, Split};
use crate::system::pool;
use crate::{Embedder, Failure, Limits};

/// Why a loop ended early.
pub(super) struct Stop {
    pub failure: Failure,
    /// The seat that ran the failed chunk, and nothing after it. `None` if the loop was stopped from outside.
    pub seat: Option<usize>,
}

struct Progress {
    next: AtomicUsize,
    /// The chunks from this one on are not wanted.
    cutoff: AtomicUsize,
    stop: Mutex<Option<Stop>>,
    limits: Limits,
}

impl Progress {
    fn take_chunk(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&chunk| chunk < self.cutoff.load(Relaxed))
    }

    fn fail(&self, chunk: usize, stop: Stop) {
        let mut earliest = self.stop.lock().unwrap_or_else(PoisonError::into_inner);
        if chunk < self.cutoff.fetch_min(chunk, Relaxed) || stop.seat.is_none() {
            *earliest = Some(stop);
        }
    }

    /// The time limit and the embedder stop all chunks.
    fn poll(&self, embedder: &mut dyn Embedder) {
        if self.cutoff.load(Relaxed) > 0
            && let Err(failure) = self.limits.check_time().and_then(|()| embedder.poll())
        {
            self.fail(0, Stop { failure, seat: None });
        }
    }
}

/// The embedder of one chunk. It has no routines, and only on the calling thread does it pass polls on.
struct Watch<'p, 'a, 'e> {
    progress: &'p Progress,
    chunk: usize,
    leader: Option<Leader<'a, 'e>>,
}

/// What the calling thread does at each poll: it asks its embedder, and recruits the workers that have become idle.
type Leader<'a, 'e> = (&'a mut (dyn Embedder + 'e), &'a mut (dyn FnMut() + 'a));

impl Embedder for Watch<'_, '_, '_> {
    fn poll(&mut self) -> Result<(), Failure> {
        if let Some((embedder, recruit)) = &mut self.leader {
            if self.progress.next.load(Relaxed) < self.progress.cutoff.load(Relaxed) {
                recruit();
            }
            // A signal handler is not part of the loop.
            let seat = SEAT.take();
            self.progress.poll(*embedder);
            SEAT.set(seat);
        }
        if self.chunk < self.progress.cutoff.load(Relaxed) { Ok(()) } else { Err(Failure::Interrupted) }
    }
}

/// Calls `run` with each number below `count`, on up to so many threads.
pub(crate) fn run_each(
    count: usize,
    threads: usize,
    limits: Limits,
    embedder: &mut dyn Embedder,
    run: impl Fn(usize, &mut dyn Embedder) -> Result<(), Failure> + Sync,
) -> Result<(), Failure> {
    let (split, mut seats) = (Split::singly(threads, count as u64), vec![(); threads]);
    run_chunks(&split, &mut seats, limits, embedder, |(), index, embedder| run(index, embedder))
        .map_err(|stop| stop.failure)
}

/// Calls `run` with the number of each chunk. Each thread that takes part has one of `seats` to itself.
pub(super) fn run_chunks<S: Send>(
    split: &Split,
    seats: &mut [S],
    limits: Limits,
    embedder: &mut dyn Embedder,
    run: impl Fn(&mut S, usize, &mut dyn Embedder) -> Result<(), Failure> + Sync,
) -> Result<(), Stop> {
    let progress = Progress { next: 0.into(), cutoff: split.chunk_count().into(), stop: Mutex::new(None), limits };
    let take_part = |number, seat: &mut S, leader: Option<Leader>| {
        let mut watch = Watch { progress: &progress, chunk: 0, leader };
        SEAT.set(Some(Seat { number, threads: split.threads }));
        while let Some(chunk) = progress.take_chunk() {
            watch.chunk = chunk;
            // A chunk may be too short to poll.
            let ended = catch_unwind(AssertUnwindSafe(|| watch.poll().and_then(|()| run(seat, chunk, &mut watch))));
            if let Err(failure) = ended.unwrap_or_else(|_| Err(Failure::fault("a thread panicked"))) {
                progress.fail(chunk, Stop { failure, seat: Some(number) });
            }
        }
        SEAT.set(None);
    };

    let (own, others) = seats[..split.seats()].split_first_mut().expect("a split has seats");
    let vacant = Mutex::new((1..).zip(others));
    let help = || {
        let taken = vacant.lock().unwrap_or_else(PoisonError::into_inner).next();
        if let Some((number, seat)) = taken {
            take_part(number, seat, None);
        }
    };
    let is_whole = pool::with_crew(split.seats() - 1, &help, |crew| {
        take_part(0, own, Some((&mut *embedder, &mut || crew.recruit())));
        crew.dismiss(|| progress.poll(embedder))
    });
    if !is_whole {
        return Err(Stop { failure: Failure::fault("the process forked during a parallel loop"), seat: None });
    }
    progress.stop.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}
