//! `get_num_threads`, `set_num_threads` and `get_thread_id` within a kernel.
//!
//! A resident module has one thread, and no say in how many its host uses.

use super::{Embedder, RoutineCall};
use crate::{Failure, threads};

pub(super) fn count(call: &mut RoutineCall, _: &mut dyn Embedder) -> Result<(), Failure> {
    call.answer(if call.buffers.is_resident() { 1 } else { threads::thread_count() as u64 });
    Ok(())
}

pub(super) fn set_count(call: &mut RoutineCall, _: &mut dyn Embedder) -> Result<(), Failure> {
    let count = call.arguments.first().map_or(0, |&word| word as i64);
    if call.buffers.is_resident() {
        return Ok(());
    }
    threads::set_thread_count(count).map_err(|message| call.raise("builtins.ValueError", message))
}

pub(super) fn number(call: &mut RoutineCall, _: &mut dyn Embedder) -> Result<(), Failure> {
    call.answer(if call.buffers.is_resident() { 0 } else { threads::thread_number() as u64 });
    Ok(())
}
