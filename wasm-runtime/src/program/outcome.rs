//! A call's hold on its instance, from its start until its results have been read.

use super::{Program, with_stack_for};
use crate::instance::Instance;
use crate::memory::Ledger;
use crate::{Arguments, Buffers, Embedder, Failure, Limits, profiling, signals};

/// A call that has ended. Its buffers live until this is dropped.
pub struct Outcome<'a> {
    program: &'a Program,
    pub(super) instance: Option<Box<Instance>>,
    pub(super) failure: Option<Failure>,
}

impl<'a> Outcome<'a> {
    /// A call that has done nothing.
    #[inline]
    pub(super) fn on(program: &'a Program, instance: Box<Instance>) -> Self {
        Self { program, instance: Some(instance), failure: None }
    }

    /// The words of the result, or why there is none, and the buffers that either may name.
    #[inline]
    pub fn parts(&mut self) -> (Result<&[u64], &Failure>, &mut Buffers) {
        let (words, buffers) = self.instance.as_mut().expect("only `drop` takes the instance").results();
        (self.failure.as_ref().map_or(Ok(words), Err), buffers)
    }

    /// The line of source at which a resident module failed, if that is known.
    pub fn last_line(&self) -> Option<u32> {
        self.instance.as_ref()?.last_line()
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Frees what the last call left, and makes another on the same instance. That call must not have failed.
    #[inline]
    pub(crate) fn run_again(
        &mut self,
        frame: &mut Arguments,
        limits: Limits,
        ledger: Ledger,
        embedder: &mut dyn Embedder,
    ) {
        self.instance.iter_mut().for_each(|instance| instance.finish());
        self.run(frame, limits, ledger, embedder);
    }

    pub(crate) fn ending_with(mut self, failure: Failure) -> Self {
        self.failure = self.failure.take().filter(Failure::spoils_instance).or(Some(failure));
        self
    }

    #[inline]
    pub(super) fn run(&mut self, frame: &mut Arguments, limits: Limits, ledger: Ledger, embedder: &mut dyn Embedder) {
        let Program { compiled, may_exhaust_stack, .. } = self.program;
        if profiling::is_sampling() {
            profiling::announce(self.program.linked.module(), compiled, || self.program.config());
        }
        if *may_exhaust_stack {
            signals::reclaim();
            signals::unblock();
        }
        // A panic drops the instance, whose state is then unknown.
        let mut instance = self.instance.take().expect("only `drop` takes the instance");
        self.failure =
            with_stack_for(compiled.recursive, || instance.call(compiled, frame, limits, ledger, embedder)).err();
        self.instance = Some(instance);
    }
}

impl Drop for Outcome<'_> {
    fn drop(&mut self) {
        let trapped = self.failure.as_ref().is_some_and(Failure::spoils_instance);
        if let Some(mut instance) = self.instance.take().filter(|_| !trapped && self.program.exports.is_none()) {
            instance.finish();
            self.program.idle.put(instance);
        }
    }
}
