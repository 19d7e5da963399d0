//! The thread that advances the epoch, which makes every running module call back to check its limits.
//!
//! It starts with a call and ends after a second without one. It takes no lock, and its state names
//! the process that it runs in, so a forked child starts one of its own. It also looks after the signal handlers
//! on which the heap's guards rely, which costs a call nothing.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyhow::{Result, bail};

use super::engine;
use crate::signals;

const TICK: Duration = Duration::from_millis(2);
const IDLE_TICKS: u32 = 500;

/// The process in the high half, then whether a call began since the last tick, then the number of calls.
/// Zero when there is no thread.
static STATE: AtomicU64 = AtomicU64::new(0);
const USED: u64 = 1 << 31;

fn process_of(state: u64) -> u32 {
    (state >> 32) as u32
}

/// While this exists, the epoch advances.
pub struct Ticking {
    process: u32,
}

impl Ticking {
    pub fn start() -> Result<Self> {
        let process = std::process::id();
        let idle = u64::from(process) << 32;
        let join = |state| (if process_of(state) == process { state } else { idle } + 1) | USED;
        let before = STATE.update(SeqCst, SeqCst, join);
        if process_of(before) == process {
            return Ok(Self { process });
        }
        signals::reclaim();
        if let Err(error) = std::thread::Builder::new().name("kernbox-ticker".into()).spawn(move || tick(idle)) {
            // Calls that joined meanwhile have no thread either, so this one stands in until they have ended.
            STATE.fetch_sub(1, SeqCst);
            while STATE.fetch_and(!USED, SeqCst) != idle || STATE.compare_exchange(idle, 0, SeqCst, SeqCst).is_err() {
                std::thread::sleep(TICK);
                engine::advance_epochs();
            }
            bail!("the thread that enforces time limits cannot start: {error}");
        }
        Ok(Self { process })
    }

    /// A signal handler may fork in the middle of a call.
    pub fn follow_fork(&mut self) -> Result<()> {
        if self.process != std::process::id() {
            *self = Self::start()?;
        }
        Ok(())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        STATE.update(SeqCst, SeqCst, |state| state - u64::from(process_of(state) == self.process));
    }
}

fn tick(idle: u64) {
    let mut idle_ticks = 0;
    while idle_ticks < IDLE_TICKS || STATE.compare_exchange(idle, 0, SeqCst, SeqCst).is_err() {
        std::thread::sleep(TICK);
        engine::advance_epochs();
        signals::reclaim();
        idle_ticks = if STATE.fetch_and(!USED, SeqCst) == idle { idle_ticks + 1 } else { 0 };
    }
    crate::system::pages::release_spares();
}
