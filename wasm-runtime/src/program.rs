//! A module as machine code, with a pool of instances to run it.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use kernbox_compiler::{Compiled, Memory, abi};
use wasmtime::{InstancePre, Module};

use crate::instance::{Instance, State};
use crate::memory::MAX_SLOTS;
use crate::{Buffers, Embedder, Failure, Frame, Limits, engine, inspect, scan};

/// The stack for a module that does not recurse, together with the routines and signal handlers that it calls.
const SHALLOW_STACK_BYTES: usize = 1 << 20;
const DEEP_STACK_BYTES: usize = engine::WASM_STACK_BYTES + SHALLOW_STACK_BYTES;

pub struct Program {
    compiled: Arc<Compiled>,
    linked: InstancePre<State>,
    slot_uses: Vec<scan::SlotUse>,
    /// The numbers of parameters and of results.
    arity: (usize, usize),
    /// Only ever tried, never waited for: after a fork its holder may not exist.
    #[expect(clippy::vec_box, reason = "an instance moves in and out on every call")]
    idle: Mutex<Vec<Box<Instance>>>,
}

impl Program {
    /// Checks a module against the ABI and compiles it with Cranelift.
    pub fn new(compiled: Compiled) -> Result<Self> {
        let linker = engine::linker()?;
        let module = Module::from_binary(linker.engine(), &compiled.wasm)?;
        let slot_uses = scan::slot_uses(&compiled.wasm)?;
        ensure!(slot_uses.len() == compiled.memories.len() && slot_uses.len() <= MAX_SLOTS, "wrong number of memories");

        let entry =
            module.get_export(abi::ENTRY).and_then(|export| export.func().cloned()).context("no entry point")?;
        let arity = (entry.params().len(), entry.results().len());
        ensure!(entry.params().chain(entry.results()).all(|ty| ty.is_i64()), "the entry point must use only i64");
        ensure!(arity.1 == compiled.result.word_count(), "the entry point does not return a {}", compiled.result);
        for memory in &compiled.memories {
            ensure!(!matches!(*memory, Memory::Parameter(word) if word >= arity.0), "a slot names a missing parameter");
        }

        let (linked, compiled) = (linker.instantiate_pre(&module)?, Arc::new(compiled));
        let first = Box::new(Instance::new(&linked, &compiled, &slot_uses)?);
        Ok(Self { compiled, linked, slot_uses, arity, idle: Mutex::new(vec![first]) })
    }

    #[inline]
    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }

    /// Calls the entry point. Any number of calls may run at once, on other threads or from within a poll.
    #[inline]
    pub fn run(&self, frame: &mut Frame, limits: Limits, embedder: &mut dyn Embedder) -> Result<Outcome<'_>> {
        let mut instance = match self.idle.try_lock().ok().and_then(|mut idle| idle.pop()) {
            Some(instance) => instance,
            None => Box::new(Instance::new(&self.linked, &self.compiled, &self.slot_uses)?),
        };
        // Wasmtime's own limit knows nothing of the real stack, which on a thread may be tiny.
        let needed = if self.compiled.recursive { DEEP_STACK_BYTES } else { SHALLOW_STACK_BYTES / 4 };
        let ended = stacker::maybe_grow(needed, DEEP_STACK_BYTES, || {
            // SAFETY: `new` took the arity from the module and checked the types.
            unsafe { instance.call(&self.compiled, self.arity, frame, limits, embedder) }
        });
        Ok(Outcome { program: self, instance: Some(instance), failure: ended.err() })
    }

    /// Cranelift's IR for each function, after its optimisations.
    pub fn clif(&self) -> Result<String> {
        inspect::clif(&self.compiled.wasm)
    }

    /// The machine code of each function.
    pub fn assembly(&self) -> Result<String> {
        inspect::assembly(self.linked.module())
    }
}

/// A call that has ended. Its buffers live until this is dropped.
pub struct Outcome<'a> {
    program: &'a Program,
    instance: Option<Box<Instance>>,
    failure: Option<Failure>,
}

impl Outcome<'_> {
    /// The words of the result, or why there is none, and the buffers that either may name.
    #[inline]
    pub fn parts(&mut self) -> (Result<&[u64], &Failure>, &mut Buffers) {
        let (words, buffers) = self.instance.as_mut().expect("only `drop` takes the instance").results();
        (self.failure.as_ref().map_or(Ok(words), Err), buffers)
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }
}

impl Drop for Outcome<'_> {
    fn drop(&mut self) {
        // A trap may have left the instance's globals in any state.
        let trapped = matches!(self.failure, Some(Failure::Fault(_) | Failure::StackOverflow));
        if let Some(mut instance) = self.instance.take().filter(|_| !trapped) {
            instance.finish();
            if let Ok(mut idle) = self.program.idle.try_lock() {
                idle.push(instance);
            }
        }
    }
}
