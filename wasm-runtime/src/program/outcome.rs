//! A call's hold on its instance, from its start until its results have been read.

use super::Program;
use crate::instance::Instance;
use crate::memory::Ledger;
use crate::{Arguments, Buffers, Embedder, Failure, Limits};

/// A call that has ended. Its buffers live until this is dropped. It is two words, and so moves in registers.
pub struct Outcome<'a> {
    program: &'a Program,
    instance: Option<Box<Instance>>,
}

impl<'a> Outcome<'a> {
    /// A call that has done nothing.
    #[inline]
    pub(crate) fn on(program: &'a Program, instance: Box<Instance>) -> Self {
        Self { program, instance: Some(instance) }
    }

    /// The words of the result, or why there is none, and the buffers that either may name.
    #[inline(always)]
    pub fn parts(&mut self) -> (Result<&[u64], &Failure>, &mut Buffers) {
        self.instance.as_mut().expect("only `drop` takes the instance").results()
    }

    /// The line of source at which a resident module failed, if that is known.
    pub fn last_line(&self) -> Option<u32> {
        self.instance.as_ref()?.last_line()
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.failure.is_some())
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
        if let Some(instance) = &mut self.instance {
            instance.failure = instance.failure.take().filter(|known| known.spoils_instance()).or(Some(failure.into()));
        }
        self
    }

    /// Gives up the instance without ending its call.
    pub(crate) fn into_instance(mut self) -> Box<Instance> {
        self.instance.take().expect("only `drop` takes the instance")
    }

    #[inline(always)]
    pub(super) fn run(&mut self, frame: &mut Arguments, limits: Limits, ledger: Ledger, embedder: &mut dyn Embedder) {
        // A panic drops the instance, whose state is then unknown.
        let (program, mut instance) = (self.program, self.instance.take().expect("only `drop` takes the instance"));
        program.enter(&mut instance, |instance| instance.call(&program.compiled, frame, limits, ledger, embedder));
        self.instance = Some(instance);
    }
}

impl Drop for Outcome<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(instance) = self.instance.take() {
            self.program.take_back(instance);
        }
    }
}
