//! A call that has returned a generator, and keeps its instance and its buffers for as long as that is resumed.

use anyhow::Result;

use super::{Program, with_stack_for};
use crate::instance::Instance;
use crate::{Buffers, Embedder, Failure, Frame, Limits, signals};

pub struct LastingCall<K> {
    /// It shows the frame's memory, and so is dropped first.
    instance: Box<Instance>,
    /// Still set after a panic.
    is_running: bool,
    generator: Vec<u64>,
    may_exhaust_stack: bool,
    is_recursive: bool,
    frame: Frame<K>,
}

impl Program {
    /// As [`Self::run`], for a module whose result is a generator.
    pub fn start<K>(&self, mut frame: Frame<K>, limits: Limits, embedder: &mut dyn Embedder) -> Result<LastingCall<K>> {
        let mut outcome = self.run_on(&mut frame.arguments, limits, embedder)?;
        let generator = outcome.parts().0.map(<[u64]>::to_vec).unwrap_or_default();
        let instance = outcome.into_instance();
        let (may_exhaust_stack, is_recursive) = (self.may_exhaust_stack, self.compiled.recursive);
        Ok(LastingCall { instance, is_running: false, generator, may_exhaust_stack, is_recursive, frame })
    }
}

impl<K> LastingCall<K> {
    /// Runs the generator up to its next item, or closes it. After a failure it does nothing.
    #[inline]
    pub fn resume(&mut self, is_closing: bool, limits: Limits, embedder: &mut dyn Embedder) {
        if self.instance.failure.is_some() || std::mem::replace(&mut self.is_running, true) {
            self.instance.failure.get_or_insert_with(|| Failure::fault("an earlier step has not ended").into());
            return;
        } else if self.may_exhaust_stack {
            signals::reclaim();
            signals::unblock();
        }
        let call =
            || self.instance.resume((is_closing, &self.generator), &self.frame.arguments.claims, limits, embedder);
        self.instance.failure = with_stack_for(self.is_recursive, call).err();
        self.is_running = false;
    }

    /// What it gave last, as [`super::Outcome::parts`] tells it, and the keeper of the lent memory.
    #[inline]
    pub fn parts(&mut self) -> (Result<&[u64], &Failure>, &mut Buffers, &K) {
        let (ended, buffers) = self.instance.results();
        (ended, buffers, self.frame.keeper())
    }

    /// Frees its buffers, and lets the program that started it use the instance again.
    pub fn end(self, program: &Program) {
        if !self.is_running && self.instance.is_of(program.compiled()) {
            program.take_back(self.instance);
        }
    }
}
