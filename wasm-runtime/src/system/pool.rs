//! Worker threads that a caller recruits for the length of one job.
//!
//! There is no queue: a job is offered to idle workers, and an offer that none has taken when the caller
//! has done the work itself is withdrawn. So a caller never waits for another caller, or for a wake-up.

use std::ptr::{self, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::threads::MAX_THREADS;

/// Waking a thread takes tens of microseconds, so one stays awake this long in case the next job is near.
const STAY_AWAKE: Duration = Duration::from_micros(200);
const WAIT_BETWEEN_POLLS: Duration = Duration::from_millis(5);
/// Set in a job's address once a worker has taken it.
const TAKEN: usize = 1;

static POOL: AtomicPtr<Pool> = AtomicPtr::new(null_mut());

struct Pool(Vec<Worker>);

/// Aligned so that no two workers spin on one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    /// Null, or the address of a [`Job`], with or without [`TAKEN`].
    mailbox: AtomicPtr<()>,
    /// Started by the first offer. `None` if the system refused, which leaves more work for the others.
    thread: OnceLock<Option<Thread>>,
}

struct Job<'a> {
    work: &'a (dyn Fn() + Sync),
    caller: Thread,
}

/// The workers that have been offered one job.
pub struct Crew<'a> {
    pool: &'static Pool,
    job: &'a Job<'a>,
    candidates: &'static [Worker],
    recruited: Vec<&'static Worker>,
}

/// Runs `lead`, which can have up to `helpers` workers run `work` once each. It must not panic in them.
pub fn with_crew<T>(helpers: usize, work: &(dyn Fn() + Sync), lead: impl FnOnce(&mut Crew) -> T) -> T {
    let (pool, job) = (Pool::current(), Job { work, caller: thread::current() });
    lead(&mut Crew { pool, job: &job, candidates: &pool.0[..helpers], recruited: Vec::with_capacity(helpers) })
}

impl Crew<'_> {
    /// Offers the job to the workers that are idle now. Others may be serving another caller.
    pub fn recruit(&mut self) {
        if self.recruited.len() == self.candidates.len() {
            return;
        }
        for worker in self.candidates {
            if worker.mailbox.load(Relaxed).is_null()
                && !self.recruited.iter().any(|&known| ptr::eq(known, worker))
                && worker.mailbox.compare_exchange(null_mut(), self.offer(), Release, Relaxed).is_ok()
            {
                self.recruited.push(worker);
                worker.wake();
            }
        }
    }

    /// Waits until no worker has the job, and calls `poll` every few milliseconds. Returns false if the
    /// workers are lost, because `poll` or the leader's own share of the work has forked the process.
    pub fn dismiss(&mut self, mut poll: impl FnMut()) -> bool {
        let (offer, taken) = (self.offer(), self.offer().map_addr(|address| address | TAKEN));
        self.recruited.retain(|worker| worker.mailbox.compare_exchange(offer, null_mut(), Acquire, Acquire).is_err());
        let is_done = || self.recruited.iter().all(|worker| worker.mailbox.load(Acquire) != taken);
        if !spin_until(is_done) {
            while !is_done() {
                if !ptr::eq(self.pool, POOL.load(Relaxed)) {
                    return false;
                }
                thread::park_timeout(WAIT_BETWEEN_POLLS);
                poll();
            }
        }
        self.recruited.clear();
        true
    }

    fn offer(&self) -> *mut () {
        ptr::from_ref(self.job).cast_mut().cast()
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        self.dismiss(|| {});
    }
}

impl Worker {
    fn wake(&'static self) {
        let start = || thread::Builder::new().name("kernbox-worker".into()).spawn(|| self.serve());
        if let Some(thread) = self.thread.get_or_init(|| start().ok().map(|handle| handle.thread().clone())) {
            thread.unpark();
        }
    }

    fn serve(&self) {
        crate::signals::unblock();
        loop {
            if !spin_until(|| !self.mailbox.load(Relaxed).is_null()) {
                thread::park();
            }
            let offer = self.mailbox.load(Relaxed);
            let taken = offer.map_addr(|address| address | TAKEN);
            if !offer.is_null() && self.mailbox.compare_exchange(offer, taken, Acquire, Relaxed).is_ok() {
                // SAFETY: the job outlives its crew, which is not dropped while a mailbox says that the job is taken.
                let job = unsafe { &*offer.cast::<Job>() };
                let caller = job.caller.clone();
                (job.work)();
                self.mailbox.store(null_mut(), Release);
                caller.unpark();
            }
        }
    }
}

impl Pool {
    fn current() -> &'static Self {
        let mut pool = POOL.load(Acquire);
        if pool.is_null() {
            forget_after_fork();
            // Never freed, not even by the loser of a race, since its threads never end.
            let new = Box::into_raw(Box::new(Self((1..MAX_THREADS).map(|_| Worker::default()).collect())));
            pool = POOL.compare_exchange(null_mut(), new, AcqRel, Acquire).map_or_else(|winner| winner, |_| new);
        }
        // SAFETY: a pool is never freed.
        unsafe { &*pool }
    }
}

/// A forked child has none of the threads, so it starts a pool of its own.
fn forget_after_fork() {
    extern "C" fn forget() {
        POOL.store(null_mut(), Relaxed);
    }
    // SAFETY: the hook only stores to an atomic.
    unsafe { super::forks::in_child(forget) };
}

/// Whether the condition came true within [`STAY_AWAKE`]. Yields, in case what it waits for needs this core.
fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut deadline = None;
    loop {
        for _ in 0..64 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        let now = Instant::now();
        if now > *deadline.get_or_insert(now + STAY_AWAKE) {
            return false;
        }
        thread::yield_now();
    }
}
