//! One instance of a program, and the state of the call that it is running.

mod pool;
mod residence;
mod slots;

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use kernbox_compiler::{Compiled, abi};
use wasmtime::{AsContextMut, Func, InstancePre, Module, Store, Trap, Val, ValRaw};

pub use self::pool::Pool;
pub use self::residence::Exports;
use self::residence::Residence;
use self::slots::Slot;
pub use self::slots::{bind, refresh_stale_slots};
use crate::memory::{Buffers, Ledger, collecting_windows};
use crate::scan::SlotUse;
use crate::threads::tasks::Team;
use crate::{Arguments, Embedder, Failure, Limits};

/// The embedder of the running call, with its lifetime erased because a store's data is `'static`.
struct EmbedderPointer(NonNull<dyn Embedder>);

// SAFETY: the pointer exists only during `Instance::call`, when the instance cannot change threads.
unsafe impl Send for EmbedderPointer {}

/// What the imports work on.
pub struct State {
    /// Takes the place of the slots in a resident module. It is dropped before the buffers, which then go faster.
    residence: Option<Box<Residence>>,
    pub compiled: Arc<Compiled>,
    pub buffers: Buffers,
    pub limits: Limits,
    pub polls: u32,
    /// Since when a module that shares objects has only polled, and not paused.
    pub unpaused_since: Option<Instant>,
    /// Words on their way to `Fail` or `Routine`.
    pub pushed: Vec<u64>,
    /// The words of a routine's result that have not been popped.
    pub answered: VecDeque<u64>,
    /// Why an import is unwinding.
    failure: Option<Failure>,
    /// Present if the module has parallel loops.
    pub team: Option<Team>,
    slots: Vec<Slot>,
    embedder: Option<EmbedderPointer>,
}

impl State {
    fn new(compiled: &Arc<Compiled>, buffers: Buffers) -> Self {
        Self {
            compiled: compiled.clone(),
            buffers,
            limits: Limits::default(),
            polls: 0,
            unpaused_since: None,
            pushed: Vec::new(),
            answered: VecDeque::new(),
            failure: None,
            team: None,
            slots: Vec::new(),
            residence: None,
            embedder: None,
        }
    }

    /// Keeps the reason for the call's end, and gives the error that unwinds the module.
    #[cold]
    pub fn unwind(&mut self, failure: Failure) -> wasmtime::Error {
        self.failure = Some(failure);
        wasmtime::Error::msg("the call was ended")
    }

    pub fn with_embedder<T>(
        &mut self,
        action: impl FnOnce(&mut Self, &mut dyn Embedder) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut embedder = self.embedder.take().ok_or_else(|| Failure::fault("no call is running"))?;
        // SAFETY: `Instance::call` holds the embedder's unique borrow for as long as the pointer is set,
        // and taking the pointer keeps `action` from making a second reference.
        let result = action(self, unsafe { embedder.0.as_mut() });
        self.embedder = Some(embedder);
        result
    }
}

/// What one instance makes may meet what another has made, so their numbers start as far apart as can be.
fn first_serial() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed).reverse_bits() >> 1
}

/// The numbers of the entry point's parameters and of its results, which must all be `i64`.
pub fn arity_of(module: &Module) -> Result<(usize, usize)> {
    let entry = module.get_export(abi::ENTRY).and_then(|export| export.func().cloned()).context("no entry point")?;
    ensure!(entry.params().chain(entry.results()).all(|ty| ty.is_i64()), "the entry point must use only i64");
    Ok((entry.params().len(), entry.results().len()))
}

/// Writes a function's parameters, and makes room for so many words.
#[inline(always)]
fn put_words<'a>(raw: &mut Vec<ValRaw>, words: impl Iterator<Item = &'a u64>, room: usize) {
    if raw.len() < room {
        raw.resize(room, ValRaw::u64(0));
    }
    raw.iter_mut().zip(words).for_each(|(raw, &word)| *raw = ValRaw::u64(word));
}

pub struct Instance {
    store: Store<State>,
    entry: Func,
    /// As [`arity_of`] gives it for the module of `entry`.
    arity: (usize, usize),
    task: Option<Func>,
    /// With the numbers of its parameters and results.
    resume: Option<(Func, usize, usize)>,
    /// The results of a call. Before it, room for its parameters.
    words: Vec<u64>,
    raw: Vec<ValRaw>,
    /// Why the last call has no results.
    pub failure: Option<Box<Failure>>,
}

impl Instance {
    pub fn new(linked: &InstancePre<State>, compiled: &Arc<Compiled>, uses: &[SlotUse]) -> Result<Self> {
        let state = State::new(compiled, Buffers::default());
        let mut store = Store::new(linked.module().engine(), state);
        let (instance, windows) = collecting_windows(|| linked.instantiate(&mut store));
        let instance = instance?;
        slots::create(store.as_context_mut(), instance, windows, uses, &compiled.memories)?;
        let entry = instance.get_func(&mut store, abi::ENTRY).context("no entry point")?;
        if let Some(serial) = instance.get_global(&mut store, abi::SERIAL) {
            serial.set(&mut store, Val::I64(first_serial() as i64))?;
        }
        let task = instance.get_func(&mut store, abi::TASK);
        if let Some(task) = task {
            task.typed::<(u64, u64, u64), ()>(&store)?;
            store.data_mut().team = Some(Team::new(linked, uses));
        }
        let resume = instance.get_func(&mut store, abi::RESUME).map(|function| (function, function.ty(&store)));
        let has_only_words =
            |(_, ty): &(Func, wasmtime::FuncType)| ty.params().chain(ty.results()).all(|ty| ty.is_i64());
        anyhow::ensure!(resume.iter().all(has_only_words), "a generator must use only i64");
        let resume = resume.map(|(function, ty)| (function, ty.params().len(), ty.results().len()));
        let arity = arity_of(linked.module())?;
        Ok(Self { store, entry, arity, task, resume, words: Vec::new(), raw: Vec::new(), failure: None })
    }

    /// Runs the entry point. [`Self::finish`] must follow before the next call.
    #[inline(always)]
    pub fn call(
        &mut self,
        compiled: &Compiled,
        frame: &mut Arguments,
        limits: Limits,
        ledger: Ledger,
        embedder: &mut dyn Embedder,
    ) -> Result<(), Box<Failure>> {
        let (state, (parameters, results)) = (self.store.data_mut(), self.arity);
        (state.limits, state.unpaused_since) = (limits, None);
        if compiled.sharing.is_shared
            && let Some(table) = embedder.lasting_table()
        {
            state.buffers.enter(table);
        }
        // SAFETY: the state itself keeps the constants alive.
        unsafe { state.buffers.begin(&state.compiled.constants, ledger) };
        let words = frame.lend(&mut state.buffers, &mut self.words)?;
        if words.len() != parameters {
            return Err(Failure::fault(format_args!("{} words for {parameters} parameters", words.len())).into());
        }
        slots::bind_all(self.store.as_context_mut(), &compiled.memories, |word| words[word])?;
        put_words(&mut self.raw, words.iter(), parameters.max(results));
        if frame.has_copies() {
            embedder.begin(frame);
        }
        if !frame.claims.is_empty() {
            embedder.claim(&frame.claims, limits)?;
        }
        // SAFETY: `arity` is that of the entry point, `raw` has room for the results, and every slot was bound.
        unsafe { self.enter(self.entry, results, embedder) }
    }

    /// The first word of the result, or 0 if it has no words. `None` if the call has failed.
    #[inline(always)]
    pub fn first_result(&self) -> Option<u64> {
        self.failure.is_none().then(|| self.words.first().copied().unwrap_or(0))
    }

    /// Whether the table holds nothing but what the call began with.
    #[inline(always)]
    pub fn has_only_borrowed(&self) -> bool {
        let state = self.store.data();
        state.residence.is_none() && state.buffers.has_only_loans()
    }

    /// Runs the entry point once more, without a [`Self::finish`] in between.
    ///
    /// # Safety
    ///
    /// The last call must have ended well, and all the memory that it borrowed must be valid again.
    #[inline(always)]
    pub unsafe fn repeat(
        &mut self,
        words: &[u64],
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> Result<(), Box<Failure>> {
        let (parameters, results) = self.arity;
        self.store.data_mut().limits = limits;
        put_words(&mut self.raw, words.iter(), parameters.max(results));
        // SAFETY: as in `call`, which has bound the slots. No import leaves one stale.
        unsafe { self.enter(self.entry, results, embedder) }
    }

    /// Goes on with the generator that the call has returned. The memory of its frame must still be lent.
    #[inline]
    pub fn resume(
        &mut self,
        (is_closing, generator): (bool, &[u64]),
        claims: &[u64],
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> Result<(), Box<Failure>> {
        let found = self.resume.filter(|&(_, parameters, _)| parameters == 1 + generator.len());
        let (function, parameters, results) = found.ok_or_else(|| Failure::fault("there is no such generator"))?;
        let state = self.store.data_mut();
        (state.limits, state.unpaused_since) = (limits, None);
        refresh_stale_slots(self.store.as_context_mut());
        put_words(&mut self.raw, [is_closing.into()].iter().chain(generator), parameters.max(results));
        if !claims.is_empty() {
            embedder.claim(claims, limits)?;
        }
        // SAFETY: `new` checked the signature, `raw` has room for the results, and no slot is stale.
        unsafe { self.enter(function, results, embedder) }
    }

    /// Runs one chunk of a parallel loop on the buffers that are there, and returns the words that it pushed.
    pub fn call_task(
        &mut self,
        compiled: &Compiled,
        parameters: [u64; 3],
        captured: &[u64],
        limits: Limits,
        embedder: &mut dyn Embedder,
    ) -> Result<std::vec::Drain<'_, u64>, Failure> {
        let task = self.task.ok_or_else(|| Failure::fault("there is no task"))?;
        let state = self.store.data_mut();
        state.limits = limits;
        state.answered.clear();
        state.answered.extend(captured);
        slots::bind_all(self.store.as_context_mut(), &compiled.memories, |_| abi::NULL_BUFFER)?;
        put_words(&mut self.raw, parameters.iter(), parameters.len());
        // SAFETY: `new` checked the signature, and every slot was bound.
        unsafe { self.enter(task, 0, embedder) }.map_err(|failure| *failure)?;
        Ok(self.store.data_mut().pushed.drain(..))
    }

    /// Runs a function, and leaves its results in `self.words`.
    ///
    /// # Safety
    ///
    /// `self.raw` must hold the function's parameters and have room for its results, and no slot may be stale.
    #[inline(always)]
    unsafe fn enter(
        &mut self,
        function: Func,
        results: usize,
        embedder: &mut dyn Embedder,
    ) -> Result<(), Box<Failure>> {
        // SAFETY: only the lifetime changes, and the pointer is cleared before the borrow ends. After a
        // panic nothing reads it, since the instance is dropped.
        let erased =
            unsafe { std::mem::transmute::<NonNull<dyn Embedder + '_>, NonNull<dyn Embedder>>(embedder.into()) };
        self.store.data_mut().embedder = Some(EmbedderPointer(erased));
        // SAFETY: the caller's promise.
        let ended = unsafe { function.call_unchecked(&mut self.store, self.raw.as_mut_slice()) };
        self.store.data_mut().embedder = None;
        ended.map_err(|error| self.failure_behind(error))?;
        self.words.clear();
        self.words.extend(self.raw[..results].iter().map(ValRaw::get_u64));
        Ok(())
    }

    #[cold]
    fn failure_behind(&mut self, error: wasmtime::Error) -> Box<Failure> {
        let state = self.store.data_mut();
        if let Some(residence) = &mut state.residence {
            residence.note_line(&state.compiled, &error);
        }
        Box::new(state.failure.take().unwrap_or_else(|| match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => Failure::StackOverflow,
            _ => Failure::fault(format_args!("{error:#}")),
        }))
    }

    #[inline(always)]
    pub fn is_of(&self, compiled: &Compiled) -> bool {
        std::ptr::eq(&*self.store.data().compiled, compiled)
    }

    #[inline(always)]
    pub fn results(&mut self) -> (Result<&[u64], &Failure>, &mut Buffers) {
        (self.failure.as_deref().map_or(Ok(&self.words), Err), &mut self.store.data_mut().buffers)
    }

    /// Frees what the call left. The windows keep their old addresses, which saves rebinding them when
    /// the next call has the same arrays.
    #[inline]
    pub fn finish(&mut self) {
        let state = self.store.data_mut();
        state.buffers.clear();
        state.pushed.clear();
        state.answered.clear();
        self.failure = None;
    }
}
