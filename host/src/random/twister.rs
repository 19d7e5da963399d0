//! The step of MT19937 that renews all its words. In a kernel it would be a loop, and so could be stopped halfway.

use kernbox_runtime::{Failure, RoutineCall};

const WORDS: usize = 624;
const LAG: usize = 397;

/// `random.twist(words)`, for an array that starts with the words.
pub fn twist(call: &mut RoutineCall) -> Result<(), Failure> {
    let unsound = || Failure::Fault("this is not the state of a generator".into());
    let &[handle, offset] = call.arguments.first_chunk().ok_or_else(unsound)?;
    let bytes = call.buffers.bytes_mut(handle)?.get_mut(offset as usize..).ok_or_else(unsound)?;
    let words: &mut [[u8; 4]; WORDS] = bytes.as_chunks_mut().0.first_chunk_mut().ok_or_else(unsound)?;
    let mut renew = |place: usize, following: usize, lagged: usize| {
        let [own, following, lagged] = [words[place], words[following], words[lagged]].map(u32::from_ne_bytes);
        let joined = own & 0x8000_0000 | following & 0x7FFF_FFFF;
        words[place] = (lagged ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_B0DF).to_ne_bytes();
    };
    (0..WORDS - LAG).for_each(|place| renew(place, place + 1, place + LAG));
    (WORDS - LAG..WORDS - 1).for_each(|place| renew(place, place + 1, place + LAG - WORDS));
    renew(WORDS - 1, 0, LAG - 1);
    Ok(())
}
