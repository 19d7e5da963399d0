//! Keeps Wasmtime's signal handlers in force, whatever other code does with the same signals.
//!
//! A trap is a signal. Wasmtime installs its handlers once, and `faulthandler`, for one, replaces them when it is
//! switched on or off. [`reclaim`] puts a *front* before whichever handler it finds. A signal goes from the front to
//! Wasmtime, and if it is no trap, by way of [`pass_on`] to the handler that the front displaced.
//!
//! Each displaced handler has a front of its own. So one that restores its predecessor, or passes a signal to it,
//! reaches an older front, and is not called again.

use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use libc::{SA_NODEFER, SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGBUS, SIGFPE, SIGILL, SIGSEGV, siginfo_t};
use wasmtime::{Config, Engine};

use super::files;

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

const SIGNALS: [c_int; 4] = [SIGILL, SIGSEGV, SIGFPE, SIGBUS];
const FRONT_COUNT: usize = 8;

static FRONTS: [Handler; FRONT_COUNT] =
    [front::<0>, front::<1>, front::<2>, front::<3>, front::<4>, front::<5>, front::<6>, front::<7>];
/// For each signal, the [`Action`] that each front has displaced.
static DISPLACED: [[AtomicUsize; FRONT_COUNT]; SIGNALS.len()] =
    [const { [const { AtomicUsize::new(Action::VACANT.0) }; FRONT_COUNT] }; SIGNALS.len()];
/// For each signal, Wasmtime's handler, or [`pass_on`] if it has none.
static WASMTIME: OnceLock<[Action; SIGNALS.len()]> = OnceLock::new();

/// A handler's address and whether it takes three arguments, in one word so that no lock is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Action(usize);

impl Action {
    const VACANT: Self = Self(usize::MAX);

    fn of(handler: Handler) -> Self {
        Self((handler as usize) << 1 | 1)
    }

    fn address(self) -> usize {
        self.0 >> 1
    }

    fn takes_details(self) -> bool {
        self.0 & 1 != 0
    }

    /// Returns what the signal had, after installing `new` if there is one.
    fn exchange(signal: c_int, new: Option<Self>) -> Self {
        // SAFETY: zeros are an action with an empty mask. Every `Action` is one of our handlers or was installed before.
        unsafe {
            let mut old = zeroed();
            let new = new.map(|new| libc::sigaction {
                sa_sigaction: new.address(),
                sa_flags: SA_NODEFER | SA_ONSTACK | if new.takes_details() { SA_SIGINFO } else { 0 },
                ..old
            });
            libc::sigaction(signal, new.as_ref().map_or(null(), std::ptr::from_ref), &mut old);
            Self(old.sa_sigaction << 1 | usize::from(old.sa_flags & SA_SIGINFO != 0))
        }
    }

    /// # Safety
    ///
    /// The arguments must be those of a signal that is being handled.
    unsafe fn perform(self, signal: c_int, details: *mut siginfo_t, context: *mut c_void) {
        // SAFETY: the address was installed as a handler with this signature.
        unsafe {
            match self.address() {
                SIG_DFL | SIG_IGN => {
                    Self::exchange(signal, Some(self));
                    libc::raise(signal);
                }
                address if self.takes_details() => transmute::<usize, Handler>(address)(signal, details, context),
                address => transmute::<usize, extern "C" fn(c_int)>(address)(signal),
            }
        }
    }
}

/// Every engine must come from here, since the first installs Wasmtime's handlers.
pub(crate) fn new_engine(config: &Config) -> wasmtime::Result<Engine> {
    let mut first = None;
    WASMTIME.get_or_init(|| {
        for (signal, displaced) in SIGNALS.into_iter().zip(&DISPLACED) {
            front_for(displaced, Action::exchange(signal, None));
            Action::exchange(signal, Some(Action::of(pass_on)));
        }
        first = Some(Engine::new(config));
        SIGNALS.map(|signal| Action::exchange(signal, Some(Action::of(FRONTS[0]))))
    });
    first.unwrap_or_else(|| Engine::new(config))
}

/// Makes sure that a trap reaches Wasmtime. It takes some system calls, which would be most of a small kernel's time.
pub fn reclaim() {
    if WASMTIME.get().is_none() {
        return;
    }
    for (signal, displaced) in SIGNALS.into_iter().zip(&DISPLACED) {
        let mut expected = Action::exchange(signal, None);
        let mut wanted = front_for(displaced, expected);
        while wanted != expected {
            let found = Action::exchange(signal, Some(wanted));
            if found == expected {
                break;
            }
            // Another thread has changed it meanwhile.
            (expected, wanted) = (wanted, front_for(displaced, found));
        }
    }
}

/// A trap on a thread that blocks its signal would kill the process.
pub(crate) fn unblock() {
    // SAFETY: the set is initialised before it is used.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&mut set);
        for signal in SIGNALS {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
}

/// What to install in place of an action. That is the action itself if it is a front, or if none is left.
fn front_for(displaced: &[AtomicUsize; FRONT_COUNT], action: Action) -> Action {
    if FRONTS.iter().any(|&front| Action::of(front) == action) {
        return action;
    }
    let holds_it = |slot: &AtomicUsize| {
        slot.compare_exchange(Action::VACANT.0, action.0, AcqRel, Acquire).err().is_none_or(|held| held == action.0)
    };
    displaced.iter().position(holds_it).map_or(action, |number| Action::of(FRONTS[number]))
}

unsafe extern "C" fn front<const NUMBER: c_int>(signal: c_int, details: *mut siginfo_t, context: *mut c_void) {
    let wasmtime = WASMTIME.get().zip(index_of(signal)).map(|(actions, index)| actions[index]);
    // SAFETY: these are the arguments of a signal. No fault sets `si_errno`, so it can tell `pass_on` of this front.
    unsafe {
        if signal != SIGBUS || !files::replace_lost_page((*details).si_addr().addr()) {
            (*details).si_errno = NUMBER;
            wasmtime.unwrap_or(Action::of(pass_on)).perform(signal, details, context);
        }
    }
}

/// What Wasmtime takes for the handler that came before its own.
unsafe extern "C" fn pass_on(signal: c_int, details: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: these are the arguments of a signal, and a front is installed only after what it displaces is noted.
    unsafe {
        let number = std::mem::take(&mut (*details).si_errno) as usize;
        let displaced = index_of(signal).and_then(|index| DISPLACED[index].get(number));
        Action(displaced.map_or(SIG_DFL, |slot| slot.load(Acquire))).perform(signal, details, context);
    }
}

fn index_of(signal: c_int) -> Option<usize> {
    SIGNALS.iter().position(|&known| known == signal)
}
