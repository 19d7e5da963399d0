//! The parts of a random draw that need nothing of NumPy.

use super::operands::mismatch;
use super::{Embedder, RoutineCall};
use crate::Failure;
use crate::instance::State;
use crate::random::{Bits, Draw, Stream, state_in};
use kernbox_compiler::layout::RANDOM_KEY;

/// `random.next(state, what)`, for a draw that the block does not have.
#[inline]
pub(super) fn next(state: &mut State, handle: u64, what: u64) -> Result<u64, Failure> {
    let what = *[Draw::Word, Draw::HalfWord, Draw::Unit].get(what as usize).ok_or_else(mismatch)?;
    let words = state_in(&mut state.buffers, handle)?;
    let key = words[RANDOM_KEY];
    match Stream::of(words) {
        Some(mut stream) => Ok(stream.draw(what)),
        None => state.with_embedder(|_, embedder| embedder.draw(key, what)),
    }
}

/// `random.start(state, seed)`. The seed is a whole buffer of uint64, and the library limits its length.
pub(super) fn start(call: &mut RoutineCall, _: &mut dyn Embedder) -> Result<(), Failure> {
    let &[state, seed] = call.arguments else { return Err(mismatch()) };
    let seed: Vec<_> = call.buffers.bytes(seed)?.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    Stream::from_seed(state_in(call.buffers, state)?, seed.into_iter()).map(drop).ok_or_else(mismatch)
}
