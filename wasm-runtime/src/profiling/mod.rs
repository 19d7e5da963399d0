//! Finds where the time goes in the very code that always runs, by looking at the processor at each tick of a timer.
//!
//! The signal handler only counts addresses. They are turned into lines afterwards, when each module is compiled once
//! more with a table of its addresses.

mod origins;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use kernbox_compiler::types::Name;
use kernbox_compiler::{Compiled, Routine};
use wasmtime::{Config, Module};

use self::origins::Origins;
use crate::system::sampling::{self, Frame, Timer};

const MOST_FUNCTIONS: usize = 1 << 12;
const MOST_ADDRESSES: usize = 1 << 14;

static IS_SAMPLING: AtomicBool = AtomicBool::new(false);
/// The modules that have run meanwhile.
static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());
/// For each of their functions, the start and the end of its code, and whether it is the library's.
static FUNCTIONS: [[AtomicUsize; 3]; MOST_FUNCTIONS] = [const { [const { AtomicUsize::new(0) }; 3] }; MOST_FUNCTIONS];
static FUNCTION_COUNT: AtomicUsize = AtomicUsize::new(0);
/// A hash table of addresses, of code or of a [`Routine`], with their samples.
static COUNTS: [[AtomicUsize; 2]; MOST_ADDRESSES] = [const { [const { AtomicUsize::new(0) }; 2] }; MOST_ADDRESSES];
static TOTAL: AtomicUsize = AtomicUsize::new(0);
/// The routine that was entered last and is still running, on any thread.
static ROUTINE: AtomicUsize = AtomicUsize::new(0);

struct Seen {
    module: Module,
    compiled: Arc<Compiled>,
    config: Config,
}

fn seen() -> MutexGuard<'static, Vec<Seen>> {
    SEEN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn is_sampling() -> bool {
    IS_SAMPLING.load(Ordering::Relaxed)
}

/// Called before a module runs, while [`is_sampling`].
#[cold]
pub(crate) fn announce(module: &Module, compiled: &Arc<Compiled>, config: impl FnOnce() -> Config) {
    let mut seen = seen();
    if seen.iter().any(|known| Arc::ptr_eq(&known.compiled, compiled)) {
        return;
    }
    let (text, known) = (module.text().as_ptr().addr(), FUNCTION_COUNT.load(Ordering::Relaxed));
    for ((function, &is_library), entry) in module.functions().zip(&compiled.is_library).zip(&FUNCTIONS[known..]) {
        let words = [text + function.offset, text + function.offset + function.len, is_library.into()];
        entry.iter().zip(words).for_each(|(place, word)| place.store(word, Ordering::Relaxed));
        FUNCTION_COUNT.fetch_add(1, Ordering::Release);
    }
    seen.push(Seen { module: module.clone(), compiled: compiled.clone(), config: config() });
}

/// While this exists, the samples that are in no module's code go to a routine.
pub(crate) struct InRoutine;

impl InRoutine {
    #[inline]
    pub(crate) fn if_sampling(routine: &Routine) -> Option<Self> {
        is_sampling().then(|| {
            ROUTINE.store(std::ptr::from_ref(routine).addr(), Ordering::Relaxed);
            Self
        })
    }
}

impl Drop for InRoutine {
    fn drop(&mut self) {
        ROUTINE.store(0, Ordering::Relaxed);
    }
}

/// Whether the function at an address is the library's; `None` if it is in no module.
fn is_library_at(address: usize) -> Option<bool> {
    let functions = FUNCTIONS[..FUNCTION_COUNT.load(Ordering::Acquire)].iter();
    let mut loaded = functions.map(|entry| entry.each_ref().map(|word| word.load(Ordering::Relaxed)));
    loaded.find(|[start, end, _]| (start..end).contains(&&address)).map(|[.., is_library]| is_library != 0)
}

/// Runs in a signal handler.
#[allow(unsafe_code)]
fn sample(mut frame: Frame) {
    TOTAL.fetch_add(1, Ordering::Relaxed);
    // A function of the library serves many lines, so its time goes to the one that called it.
    while is_library_at(frame.address) == Some(true) {
        // SAFETY: Wasmtime keeps frame pointers, in a module's functions and in the code that calls them.
        let caller = unsafe { frame.caller() };
        if is_library_at(caller.address).is_none() {
            break;
        }
        frame = caller;
    }
    let address = if is_library_at(frame.address).is_some() { frame.address } else { ROUTINE.load(Ordering::Relaxed) };
    let mut probed = COUNTS.iter().cycle().skip(address % MOST_ADDRESSES).take(if address == 0 { 0 } else { 64 });
    let claim = |key: &AtomicUsize| key.compare_exchange(0, address, Ordering::Relaxed, Ordering::Relaxed);
    if let Some([_, count]) = probed.find(|[key, _]| claim(key).err().is_none_or(|found| found == address)) {
        count.fetch_add(1, Ordering::Relaxed);
    }
}

/// What a [`Sampler`] found.
pub struct Samples {
    /// Those of the whole process, wherever they were.
    pub total: usize,
    /// A file, a line, and some of its samples.
    pub lines: Vec<(Name, u32, usize)>,
}

/// A process has one at a time.
pub struct Sampler(Option<Timer>);

impl Sampler {
    pub fn start() -> Result<Self> {
        ensure!(!IS_SAMPLING.swap(true, Ordering::AcqRel), "another kernel is being profiled");
        let mut sampler = Self(None);
        COUNTS.iter().flatten().chain([&TOTAL]).for_each(|word| word.store(0, Ordering::Relaxed));
        sampler.0 = Some(Timer::start(sample)?);
        Ok(sampler)
    }

    pub fn finish(mut self) -> Result<Samples> {
        self.0 = None;
        let counts = COUNTS.iter().map(|entry| entry.each_ref().map(|word| word.load(Ordering::Relaxed)));
        let (counts, mut lines) = (Vec::from_iter(counts.filter(|&[_, count]| count > 0)), Vec::new());
        let all = std::mem::take(&mut *seen());
        for Seen { module, compiled, config } in all {
            for routine in &compiled.routines {
                let own = counts.iter().find(|[address, _]| *address == std::ptr::from_ref(routine).addr());
                lines.extend(own.zip(routine.trace.last()).map(|(own, at)| (at.filename.clone(), at.line, own[1])));
            }
            let offset_of = |address: usize| address.wrapping_sub(module.text().as_ptr().addr());
            let inside = Vec::from_iter(counts.iter().filter(|[address, _]| offset_of(*address) < module.text().len()));
            if inside.is_empty() {
                continue;
            }
            let origins = Origins::of(&module, &compiled.wasm, config)?;
            for &[address, count] in inside {
                // A processor is interrupted after the instruction that it has waited for.
                let offset = origins.find(&compiled, offset_of(address).saturating_sub(1));
                let place = offset.and_then(|offset| compiled.file_at(offset).zip(compiled.line_at(offset)));
                lines.extend(place.map(|(file, line)| (file.clone(), line, count)));
            }
        }
        Ok(Samples { total: TOTAL.load(Ordering::Relaxed), lines })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.0 = None;
        let mut seen = seen();
        FUNCTION_COUNT.store(0, Ordering::Release);
        seen.clear();
        IS_SAMPLING.store(false, Ordering::Release);
    }
}

/// Tells `perf` the names of a module's functions, if the process runs under it or has been asked to.
pub(crate) fn name_for_perf(module: &Module) {
    // `perf` sets the first for the command that it starts.
    let is_wanted = std::env::var_os("PERF_BUILDID_DIR").is_some();
    if std::env::var_os("KERNBOX_PERF_MAP").map_or(is_wanted, |value| value == "1") {
        let line = |function: wasmtime::ModuleFunction| {
            let name = function.name.unwrap_or_default().replace(char::is_control, " ");
            format!("{:x} {:x} kernbox::{name}\n", module.text().as_ptr().addr() + function.offset, function.len)
        };
        // A kernel runs as well without a name.
        _ = sampling::append_to_perf_map(&String::from_iter(module.functions().map(line)));
    }
}
