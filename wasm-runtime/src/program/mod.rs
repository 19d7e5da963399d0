//! A module as machine code, with a pool of instances to run it.

mod lasting;
mod outcome;

use std::sync::Arc;

use anyhow::{Result, ensure};
use kernbox_compiler::{Compiled, Effect, Memory, Provider, abi};
use wasmtime::{InstancePre, Module};

pub use self::lasting::LastingCall;
pub use self::outcome::Outcome;
use crate::instance::{Exports, Instance, Pool, State, arity_of};
use crate::memory::{Ledger, MAX_SLOTS};
use crate::resident::{Depth, check_sections};
use crate::{Arguments, Cache, Embedder, Failure, Frame, Limits, engine, inspect, profiling, scan, signals, stack};

/// The stack for a module that does not recurse, together with the routines and signal handlers that it calls.
const SHALLOW_STACK_BYTES: usize = 1 << 20;

/// Wasmtime's own limit knows nothing of the real stack, which on a thread may be tiny.
#[inline(always)]
pub(crate) fn with_stack_for<T, E: From<Failure>>(
    is_recursive: bool,
    call: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    const DEEP_STACK_BYTES: usize = engine::WASM_STACK_BYTES + SHALLOW_STACK_BYTES;
    let needed = if is_recursive { DEEP_STACK_BYTES } else { SHALLOW_STACK_BYTES / 4 };
    stack::with_room(needed, call).unwrap_or_else(|_| Err(Failure::OutOfMemory(needed as u64).into()))
}

/// Whether a module could use up its stack, which is the one trap that a correct module can meet.
fn may_exhaust_stack(module: &Module, compiled: &Compiled, stack_bytes: usize) -> bool {
    // An instruction of over four bytes writes each slot of a frame, which has at most sixteen.
    let frames: usize = module.functions().map(|function| 4 * function.len).sum();
    frames.saturating_mul(if compiled.recursive { abi::RECURSION_LIMIT as usize } else { 1 }) >= stack_bytes
}

pub struct Program {
    compiled: Arc<Compiled>,
    linked: InstancePre<State>,
    slot_uses: Vec<scan::SlotUse>,
    was_cached: bool,
    may_exhaust_stack: bool,
    /// Present if the module is resident.
    exports: Option<Exports>,
    idle: Pool<Instance>,
}

impl Program {
    /// Checks a module against the ABI and compiles it with Cranelift.
    pub fn new(compiled: Compiled) -> Result<Self> {
        Self::with_cache(compiled, None)
    }

    /// As [`Self::new`], but takes the machine code from a cache, or puts it there.
    pub fn with_cache(compiled: Compiled, cache: Option<&Cache>) -> Result<Self> {
        let linker = engine::linker()?;
        let (module, was_cached) = match cache {
            Some(cache) => cache.module(linker.engine(), &compiled.wasm)?,
            None => (Module::from_binary(linker.engine(), &compiled.wasm)?, false),
        };
        let slot_uses = scan::slot_uses(&compiled.wasm)?;
        ensure!(slot_uses.len() == compiled.memories.len() && slot_uses.len() <= MAX_SLOTS, "wrong number of memories");

        check_entry(&module, &compiled)?;

        profiling::name_for_perf(&module);
        let (linked, compiled) = (linker.instantiate_pre(&module)?, Arc::new(compiled));
        let first = Box::new(Instance::new(&linked, &compiled, &slot_uses)?);
        signals::reclaim();
        Ok(Self {
            may_exhaust_stack: may_exhaust_stack(&module, &compiled, engine::WASM_STACK_BYTES),
            compiled,
            linked,
            slot_uses,
            was_cached,
            exports: None,
            idle: Pool::of(Some(first)),
        })
    }

    /// As [`Self::new`], for a resident module. It need not be trusted, and neither need what is said of it.
    pub fn resident(compiled: Compiled) -> Result<Self> {
        check_sections(&compiled.wasm)?;
        ensure!(compiled.memories.len() <= MAX_SLOTS, "too many slots");
        let linker = Depth::of(&compiled).linker()?;
        let module = Module::from_binary(linker.engine(), &compiled.wasm)?;
        check_entry(&module, &compiled)?;
        signals::reclaim();
        Ok(Self {
            may_exhaust_stack: may_exhaust_stack(&module, &compiled, Depth::of(&compiled).wasm_stack_bytes()),
            exports: Some(Exports::of(&module, compiled.memories.len())?),
            linked: linker.instantiate_pre(&module)?,
            compiled: Arc::new(compiled),
            slot_uses: Vec::new(),
            was_cached: false,
            idle: Pool::of(None),
        })
    }

    /// The size of the machine code and its tables.
    pub fn code_bytes(&self) -> usize {
        let image = self.linked.module().image_range();
        image.end.addr() - image.start.addr()
    }

    #[inline]
    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }

    pub fn was_cached(&self) -> bool {
        self.was_cached
    }

    /// Calls the entry point. Any number of calls may run at once, on other threads or from within a poll.
    /// The outcome shows lent memory, so it borrows the frame, which is handed back for reading.
    #[inline(always)]
    pub fn run<'a, K>(
        &'a self,
        frame: &'a mut Frame<K>,
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> (Result<Outcome<'a>>, &'a Frame<K>) {
        (self.run_on(&mut frame.arguments, limits, embedder), frame)
    }

    #[inline(always)]
    fn run_on(&self, frame: &mut Arguments, limits: Limits, embedder: &mut dyn Embedder) -> Result<Outcome<'_>> {
        if let Some(exports) = &self.exports {
            return self.run_resident(exports, frame, limits, embedder);
        }
        let mut outcome = self.take_instance()?;
        outcome.run(frame, limits, Ledger::new(limits.memory()), embedder);
        Ok(outcome)
    }

    #[inline(never)]
    fn run_resident(
        &self,
        exports: &Exports,
        frame: &mut Arguments,
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> Result<Outcome<'_>> {
        let needed = Depth::of(&self.compiled).wasm_stack_bytes() + SHALLOW_STACK_BYTES;
        stack::with_room(needed, || {
            let instance = Box::new(Instance::resident(&self.linked, &self.compiled, exports, limits)?);
            let mut outcome = Outcome::on(self, instance);
            outcome.run(frame, limits, Ledger::new(limits.memory()), embedder);
            Ok(outcome)
        })?
    }

    /// Whether a routine goes to the embedder, which only the calling thread can reach.
    pub fn needs_embedder(&self) -> bool {
        self.compiled
            .routines
            .iter()
            .any(|routine| routine.id.provider != Provider::Runtime || routine.id.effect == Effect::Draws)
    }

    /// The memory slots that the module stores to.
    pub fn stored_memories(&self) -> impl Iterator<Item = Memory> {
        let memories = &self.compiled.memories;
        memories.iter().zip(&self.slot_uses).filter(|(_, used)| used.stores).map(|(&memory, _)| match memory {
            Memory::Follower(leader) => memories[leader],
            other => other,
        })
    }

    /// An instance to oneself, in the form of a call that has done nothing.
    #[inline(always)]
    pub(crate) fn take_instance(&self) -> Result<Outcome<'_>> {
        Ok(Outcome::on(self, self.idle.take().map_or_else(|| self.new_instance(), Ok)?))
    }

    /// Does something with an instance that runs its code, and notes any failure in it.
    #[inline(always)]
    pub(crate) fn enter(&self, instance: &mut Instance, call: impl FnOnce(&mut Instance) -> Result<(), Box<Failure>>) {
        if profiling::is_sampling() {
            profiling::announce(self.linked.module(), &self.compiled, || self.config());
        }
        if self.may_exhaust_stack {
            signals::reclaim();
            signals::unblock();
        }
        instance.failure = with_stack_for(self.compiled.recursive, || call(instance)).err();
    }

    /// Ends an instance's call, and keeps it for another if it is fit.
    pub(crate) fn take_back(&self, mut instance: Box<Instance>) {
        if self.exports.is_none() && !instance.failure.as_deref().is_some_and(Failure::spoils_instance) {
            instance.finish();
            self.idle.put(instance);
        }
    }

    #[cold]
    fn new_instance(&self) -> Result<Box<Instance>> {
        Instance::new(&self.linked, &self.compiled, &self.slot_uses).map(Box::new)
    }

    /// Cranelift's IR for each function, after its optimisations.
    pub fn clif(&self) -> Result<String> {
        inspect::clif(self.config(), &self.compiled.wasm)
    }

    /// As [`Self::clif`], for a resident module that was compiled elsewhere.
    pub fn clif_of_resident(wasm: &[u8]) -> Result<String> {
        inspect::clif(Depth::Shallow.config(), wasm)
    }

    /// The machine code of each function.
    pub fn assembly(&self) -> Result<String> {
        Ok(inspect::assembly(self.linked.module())?.into_iter().map(|(line, _)| line + "\n").collect())
    }

    /// The lines of [`Self::assembly`], each with the offset of the Wasm instruction that it comes from. A module that
    /// runs has no table of those, so this compiles again.
    pub fn located_assembly(&self) -> Result<Vec<(String, Option<u32>)>> {
        let engine = signals::new_engine(self.config().generate_address_map(true))?;
        inspect::assembly(&Module::from_binary(&engine, &self.compiled.wasm)?)
    }

    fn config(&self) -> wasmtime::Config {
        if self.exports.is_some() { Depth::of(&self.compiled).config() } else { engine::config() }
    }
}

/// Checks the entry point against what the compiler says of it.
fn check_entry(module: &Module, compiled: &Compiled) -> Result<()> {
    let arity = arity_of(module)?;
    ensure!(arity.1 == compiled.result.word_count(), "the entry point does not return a {}", compiled.result);
    for memory in &compiled.memories {
        ensure!(!matches!(*memory, Memory::Parameter(word) if word >= arity.0), "a slot names a missing parameter");
    }
    Ok(())
}
