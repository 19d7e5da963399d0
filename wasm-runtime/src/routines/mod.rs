//! Work that a kernel hands to native code.
//!
//! [`RoutineId`] declares each routine. One that needs only buffers is a function in this folder. One that needs the
//! embedder, as printing does, goes to [`Embedder::routine`].

mod budget;
mod conventions;
mod decompositions;
mod eliminations;
mod fourier;
mod operands;
mod products;
mod random;
mod reductions;
mod sorting;
mod special;
mod tables;
mod threads;
mod workers;

use std::collections::VecDeque;

use kernbox_compiler::abi::SHORT_ROUTINE_WORDS;
use kernbox_compiler::types::Type;
use kernbox_compiler::{Routine, RoutineId};

pub use tables::Table;

use crate::instance::State;
use crate::random::Draw;
use crate::{Arguments, Buffers, Failure, LastingTable, Limits};

/// The embedder's routines that draw, for any thread.
pub type TaskRoutines = Box<dyn Fn(&mut RoutineCall) -> Result<(), Failure> + Sync>;

/// The program that is running a kernel.
pub trait Embedder {
    /// Called before the module runs, with [`crate::Frame::claims`] if there are any. An error ends the call.
    fn claim(&mut self, _claims: &[u64], _limits: Limits) -> Result<(), Failure> {
        Ok(())
    }

    /// Bits from the lent generator that has this key, whose state the module does not hold.
    fn draw(&mut self, _key: u64, _what: Draw) -> Result<u64, Failure> {
        Err(Failure::fault("no generator was lent"))
    }

    /// Gives the module the state of every lent generator until [`Self::end_parallel_draws`], whatever polls come. On
    /// `None` the loop that draws runs on one thread.
    fn begin_parallel_draws(&mut self) -> Result<Option<TaskRoutines>, Failure> {
        Ok(None)
    }

    fn end_parallel_draws(&mut self) {}

    /// The table in which a module that shares objects is to run, if not in one of its own. The embedder takes it back
    /// with [`Buffers::leave`].
    fn lasting_table(&mut self) -> Option<LastingTable> {
        None
    }

    /// Called before the module runs, if the frame has copies. They then have their handles.
    fn begin(&mut self, _frame: &Arguments) {}

    /// Called after about every million instructions. An error ends the call.
    fn poll(&mut self) -> Result<(), Failure>;

    /// A poll at which every container is whole, and may be changed.
    fn pause(&mut self, _buffers: &mut Buffers) -> Result<(), Failure> {
        self.poll()
    }

    /// Runs a routine that the runtime does not have.
    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        Err(Failure::fault(format_args!("there is no routine `{}`", call.routine.id.name)))
    }
}

/// One use of a routine. The number of words is checked, but what they say is the module's claim:
/// reach memory only through `buffers`.
pub struct RoutineCall<'a> {
    pub routine: &'a Routine,
    pub arguments: &'a [u64],
    pub buffers: &'a mut Buffers,
    index: usize,
    /// Whether others would see a container that a stop leaves half changed.
    shares_objects: bool,
    limits: Limits,
    results: &'a mut VecDeque<u64>,
}

impl RoutineCall<'_> {
    /// Appends a word to the result. A buffer in the result carries one reference.
    pub fn answer(&mut self, word: u64) {
        self.results.push_back(word);
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Enforces the time limit and lets signal handlers run.
    pub fn poll(&self, embedder: &mut dyn Embedder) -> Result<(), Failure> {
        self.limits.check_time()?;
        embedder.poll()
    }

    /// An exception at the kernel's line, of a class such as `numpy.linalg.LinAlgError`.
    pub fn raise(&self, class: &'static str, message: impl Into<String>) -> Failure {
        Failure::Routine { index: self.index, class, message: message.into() }
    }
}

/// `Import::ShortRoutine`. The routines that take a few nanoseconds are only called in this way.
#[inline]
pub(crate) fn run_short(state: &mut State, index: usize, words: [u64; SHORT_ROUTINE_WORDS]) -> Result<u64, Failure> {
    let routine = state.compiled.routines.get(index).ok_or_else(|| missing(index))?;
    // Streams of random numbers depend on every bit of the C library's functions.
    let of_c_library = match routine.id {
        RoutineId::NextBits => return random::next(state, words[0], words[1]),
        RoutineId::Exponential => f64::exp,
        RoutineId::Logarithm => f64::ln,
        RoutineId::Sine => f64::sin,
        RoutineId::Cosine => f64::cos,
        _ => {
            state.pushed.extend(words.iter().take(routine.arguments.iter().map(Type::word_count).sum()));
            return run(state, index).map(|()| state.answered.pop_front().unwrap_or(0));
        }
    };
    Ok(of_c_library(f64::from_bits(words[0])).to_bits())
}

#[cold]
fn missing(index: usize) -> Failure {
    Failure::fault(format_args!("there is no routine {index}"))
}

/// A long routine works in slices and calls [`RoutineCall::spend`] between them.
pub(crate) fn run(state: &mut State, index: usize) -> Result<(), Failure> {
    state.with_embedder(|State { compiled, buffers, limits, pushed, answered, .. }, embedder| {
        let routine = compiled.routines.get(index).ok_or_else(|| missing(index))?;
        let miscounted =
            |what| Failure::fault(format_args!("`{}` has the wrong number of {what} words", routine.id.name));
        if pushed.len() != routine.arguments.iter().map(Type::word_count).sum::<usize>() {
            return Err(miscounted("argument"));
        }
        answered.clear();
        let _profiled = crate::profiling::InRoutine::if_sampling(routine);
        let (shares_objects, limits) = (compiled.sharing.is_shared, *limits);
        let mut call =
            RoutineCall { routine, arguments: pushed, buffers, index, shares_objects, limits, results: answered };
        match routine.id {
            RoutineId::Transform => fourier::transform(&mut call, embedder),
            RoutineId::Decompose => decompositions::decompose(&mut call, embedder),
            RoutineId::Multiply => products::multiply(&mut call, embedder),
            RoutineId::Special => special::evaluate(&mut call, embedder),
            RoutineId::Dot => products::dot(&mut call, embedder),
            RoutineId::Sort => sorting::sort(&mut call, embedder),
            RoutineId::Order => sorting::order(&mut call, embedder),
            RoutineId::FindExtreme => reductions::find_extreme(&mut call, embedder),
            RoutineId::FindExtremes => reductions::find_extremes(&mut call, embedder),
            RoutineId::Count => reductions::count(&mut call, embedder),
            RoutineId::MakeRoom => tables::make_room(&mut call, embedder),
            RoutineId::StartStream => random::start(&mut call, embedder),
            RoutineId::ThreadCount => threads::count(&mut call, embedder),
            RoutineId::ThreadNumber => threads::number(&mut call, embedder),
            RoutineId::SetThreadCount => threads::set_count(&mut call, embedder),
            _ => embedder.routine(&mut call),
        }?;
        pushed.clear();
        if answered.len() == routine.result.word_count() { Ok(()) } else { Err(miscounted("result")) }
    })
}
