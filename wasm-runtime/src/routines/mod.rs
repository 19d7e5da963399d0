//! Work that a kernel hands to native code.
//!
//! A routine that needs only buffers is a function in this folder with a line in [`ROUTINES`]. One
//! that needs the embedder, as printing does, goes to [`Embedder::routine`].

#![forbid(unsafe_code)]

mod budget;
mod conventions;
mod decompositions;
mod fourier;
mod operands;
mod products;
mod tables;
mod threads;

use std::collections::VecDeque;

use kernbox_compiler::Routine;
use kernbox_compiler::types::Type;

pub use tables::Table;

use crate::instance::State;
use crate::{Buffers, Failure, Limits};

/// A long routine works in slices and calls [`RoutineCall::spend`] between them.
type Implementation = fn(&mut RoutineCall, &mut dyn Embedder) -> Result<(), Failure>;

/// The runtime's own routines, by the name that the library gives to `host(...)`.
const ROUTINES: &[(&str, Implementation)] = &[
    ("fft.transform", fourier::transform),
    ("linalg.decompose", decompositions::decompose),
    ("linalg.multiply", products::multiply),
    ("table.make_room", tables::make_room),
    ("threads.count", threads::count),
    ("threads.number", threads::number),
    ("threads.set_count", threads::set_count),
];

/// The program that is running a kernel.
pub trait Embedder {
    /// Called before the module runs, with [`crate::Frame::claims`] if there are any. An error ends the call.
    fn claim(&mut self, _claims: &[u64], _limits: Limits) -> Result<(), Failure> {
        Ok(())
    }

    /// Called after about every million instructions. An error ends the call.
    fn poll(&mut self) -> Result<(), Failure>;

    /// Runs a routine that the runtime does not have.
    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        Err(Failure::fault(format_args!("there is no routine `{}`", call.routine.name)))
    }
}

/// One use of a routine. The number of words is checked, but what they say is the module's claim:
/// reach memory only through `buffers`.
pub struct RoutineCall<'a> {
    pub routine: &'a Routine,
    pub arguments: &'a [u64],
    pub buffers: &'a mut Buffers,
    index: usize,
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

pub(crate) fn is_built_in(name: &str) -> bool {
    ROUTINES.iter().any(|(known, _)| *known == name)
}

pub(crate) fn run(state: &mut State, index: usize) -> Result<(), Failure> {
    state.with_embedder(|State { compiled, buffers, limits, pushed, answered, .. }, embedder| {
        let routine = compiled.routines.get(index);
        let routine = routine.ok_or_else(|| Failure::fault(format_args!("there is no routine {index}")))?;
        let miscounted = |what| Failure::fault(format_args!("`{}` has the wrong number of {what} words", routine.name));
        if pushed.len() != routine.arguments.iter().map(Type::word_count).sum::<usize>() {
            return Err(miscounted("argument"));
        }
        answered.clear();
        let mut call = RoutineCall { routine, arguments: pushed, buffers, index, limits: *limits, results: answered };
        match ROUTINES.iter().find(|(name, _)| **name == *routine.name) {
            Some((_, implementation)) => implementation(&mut call, embedder)?,
            None => embedder.routine(&mut call)?,
        }
        pushed.clear();
        if answered.len() == routine.result.word_count() { Ok(()) } else { Err(miscounted("result")) }
    })
}
