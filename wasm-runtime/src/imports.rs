//! The functions that a module may import, as `kernbox_compiler::abi` defines them.

use std::time::{Duration, Instant};

use kernbox_compiler::abi::{IMPORT_MODULE, Import};
use kernbox_compiler::math::COLUMN;
use kernbox_wide::math::Strip;
use wasmtime::{AsContextMut, Caller, Engine, Linker};

use crate::instance::{State, bind, refresh_stale_slots};
use crate::threads::tasks;
use crate::{Failure, routines, signals};

/// More words than any type has.
const MAX_PUSHED: usize = 1 << 20;
/// Another thread may replace a signal handler in the middle of a long call.
const POLLS_PER_RECLAIM: u32 = 32;
/// How long a module that shares objects may take to finish with a container, before it can be stopped all the same.
const GRACE: Duration = Duration::from_millis(500);

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    for import in Import::ALL {
        macro_rules! define {
            (|$caller:ident $(, $word:ident)*| $body:expr) => {
                linker.func_wrap(IMPORT_MODULE, import.name(), |mut $caller: Caller<State> $(, $word: u64)*| {
                    let result = $body;
                    conclude($caller, result)
                })?
            };
        }
        match import {
            Import::Poll => define!(|caller| poll(caller.data_mut())),
            Import::Pause => define!(|caller| pause(caller.data_mut())),
            Import::AllocateRecord => {
                define!(|caller, bytes, is_kept| caller.data_mut().buffers.allocate_record(bytes, is_kept != 0))
            }
            Import::Keep => define!(|caller, handle| caller.data_mut().buffers.mark_kept(handle)),
            Import::Perpetuate => define!(|caller, handle| {
                let State { buffers, compiled, .. } = caller.data_mut();
                buffers.perpetuate(handle, compiled)
            }),
            Import::Fail => define!(|caller, site, first, second| fail(caller.data_mut(), site, [first, second])),
            Import::Allocate => define!(|caller, bytes, zeroed| caller.data_mut().buffers.allocate(bytes, zeroed != 0)),
            Import::Resize => define!(|caller, handle, bytes| caller.data_mut().buffers.resize(handle, bytes)),
            Import::Retain => define!(|caller, handle| caller.data_mut().buffers.retain(handle)),
            Import::Release => define!(|caller, handle| caller.data_mut().buffers.release(handle)),
            Import::Adopt => define!(|caller, parent, child| caller.data_mut().buffers.adopt(parent, child)),
            Import::Disown => define!(|caller, parent, child| caller.data_mut().buffers.disown(parent, child)),
            Import::Bind => define!(|caller, slot, handle| bind(caller.as_context_mut(), slot, handle)),
            Import::Push => define!(|caller, word| push(caller.data_mut(), word)),
            Import::Routine => define!(|caller, index| routines::run(caller.data_mut(), index as usize)),
            Import::ShortRoutine => define!(|caller, a, b, c, d, index| {
                routines::run_short(caller.data_mut(), index as usize, [a, b, c, d])
            }),
            Import::Math => define!(|caller, number, handle, offset, count| {
                math(caller.data_mut(), number, handle, offset as usize, count as usize)
            }),
            Import::Size => define!(|caller, handle| caller.data_mut().buffers.size(handle)),
            Import::Duplicate => define!(|caller, handle| caller.data_mut().buffers.duplicate(handle)),
            Import::Shadow => {
                define!(|caller, owner, handle, like| caller.data_mut().buffers.shadow(owner, handle, like))
            }
            Import::Pop => define!(|caller| pop(caller.data_mut())),
            Import::Parallel => define!(|caller, number, start, end, work| {
                tasks::run(caller.data_mut(), number, start as i64, end as i64, work)
            }),
        };
    }
    Ok(linker)
}

/// Returns to the module with every slot up to date, or unwinds it.
#[inline]
fn conclude<T>(mut caller: Caller<State>, result: Result<T, Failure>) -> wasmtime::Result<T> {
    refresh_stale_slots(caller.as_context_mut());
    result.map_err(|failure| caller.data_mut().unwind(failure))
}

pub fn poll(state: &mut State) -> Result<(), Failure> {
    if state.compiled.sharing.is_shared && state.unpaused_since.get_or_insert_with(Instant::now).elapsed() < GRACE {
        return Ok(());
    }
    check_time_and_signals(state)?;
    state.with_embedder(|_, embedder| embedder.poll())
}

fn pause(state: &mut State) -> Result<(), Failure> {
    state.unpaused_since = None;
    check_time_and_signals(state)?;
    state.with_embedder(|state, embedder| embedder.pause(&mut state.buffers))
}

fn check_time_and_signals(state: &mut State) -> Result<(), Failure> {
    state.limits.check_time()?;
    state.polls = state.polls.wrapping_add(1);
    if state.polls.is_multiple_of(POLLS_PER_RECLAIM) {
        signals::reclaim();
    }
    Ok(())
}

fn fail(state: &mut State, site: u64, direct: [u64; 2]) -> Result<(), Failure> {
    let site = site as usize;
    let error =
        state.compiled.errors.get(site).ok_or_else(|| Failure::fault(format_args!("there is no error {site}")))?;
    let count = error.word_count();
    let details = direct.get(..count).unwrap_or(&state.pushed).to_vec();
    if details.len() != count {
        return Err(Failure::fault(format_args!("error {site} needs {count} words but has {}", details.len())));
    }
    Err(Failure::Raised { site, details })
}

fn math(state: &mut State, number: u64, handle: u64, offset: usize, count: usize) -> Result<u64, Failure> {
    let columns = state.buffers.bytes_mut(handle)?.get_mut(offset..);
    let has_left_out =
        columns.and_then(|columns| kernbox_wide::math::apply(number, Strip { columns, column: COLUMN, count }));
    has_left_out.map(u64::from).ok_or_else(|| Failure::fault("a math function has no such strip"))
}

fn push(state: &mut State, word: u64) -> Result<(), Failure> {
    if state.pushed.len() == MAX_PUSHED {
        return Err(Failure::fault("too many words were pushed"));
    }
    state.pushed.push(word);
    Ok(())
}

fn pop(state: &mut State) -> Result<u64, Failure> {
    state.answered.pop_front().ok_or_else(|| Failure::fault("there is no word to pop"))
}
