//! The positions that sort keys stably.
//!
//! The leading bits of each key are packed above its position, and those words are sorted. Where the leading bits tie,
//! the same is done with the later ones.

use std::ops::Range;

use super::quicksort::Piece;
use super::{Key, is_sorted, partition};
use crate::scratch::Scratch;
use crate::workers::{SLICE, steps};
use crate::{Stopped, Vectors, Workers, at_width};

/// The bits of a word, which leave it within the span of a network.
const WORD_BITS: u32 = 62;

/// Fills `order`, which is as long as the keys. Unless all places are wanted, it takes as much memory again.
pub fn order_32(
    workers: &mut dyn Workers,
    keys: &[i32],
    order: &mut [i64],
    wanted: Range<usize>,
) -> Result<(), Stopped> {
    fill(workers, keys, order, wanted)
}

pub fn order_64(
    workers: &mut dyn Workers,
    keys: &[i64],
    order: &mut [i64],
    wanted: Range<usize>,
) -> Result<(), Stopped> {
    fill(workers, keys, order, wanted)
}

fn fill<K: Key>(workers: &mut dyn Workers, keys: &[K], order: &mut [i64], wanted: Range<usize>) -> Result<(), Stopped> {
    for slice in steps(order.len(), SLICE) {
        workers.spend(slice.len())?;
        order[slice.clone()].iter_mut().zip(slice).for_each(|(word, position)| *word = position as i64);
    }
    if wanted.is_empty() || is_sorted(workers, keys)? { Ok(()) } else { arrange(workers, keys, order, wanted) }
}

/// `words` are positions, before and after. Those of equal keys ascend.
fn arrange<K: Key>(
    workers: &mut dyn Workers,
    keys: &[K],
    words: &mut [i64],
    wanted: Range<usize>,
) -> Result<(), Stopped> {
    let (mut low, mut high) = (i64::MAX, i64::MIN);
    for slice in words.chunks(SLICE) {
        workers.spend(4 * slice.len())?;
        for &position in slice {
            let key = keys[position as usize].into();
            (low, high) = (low.min(key), high.max(key));
        }
    }
    if low == high {
        return Ok(());
    }
    let (span, position_bits) = (high.abs_diff(low), keys.len().ilog2() + 1);
    let (dropped, mask) = ((span.ilog2() + 1 + position_bits).saturating_sub(WORD_BITS), (1 << position_bits) - 1);
    for slice in words.chunks_mut(SLICE) {
        workers.spend(4 * slice.len())?;
        for word in slice {
            *word |= ((keys[*word as usize].into().wrapping_sub(low) as u64 >> dropped) << position_bits) as i64;
        }
    }
    let greatest = ((span >> dropped) << position_bits) as i64 | mask;
    let sorted = sort_words(workers, words, greatest, wanted, if dropped == 0 { 0 } else { mask })?;

    let mut ties = Vec::new();
    for slice in steps(words.len(), SLICE) {
        workers.spend(4 * slice.len())?;
        for index in slice.start.max(sorted.start + 1)..if dropped == 0 { 0 } else { slice.end.min(sorted.end) } {
            if words[index] ^ words[index - 1] <= mask {
                match ties.last_mut() {
                    Some(Range { end, .. }) if *end == index => *end += 1,
                    _ => ties.push(index - 1..index + 1),
                }
            }
        }
        // The last word is compared once more, and the last tie may go on.
        let is_last = slice.end == words.len();
        let open = ties.pop_if(|tie| tie.end == slice.end && !is_last);
        words[slice.start.saturating_sub(1)..slice.end - usize::from(!is_last)]
            .iter_mut()
            .for_each(|word| *word &= mask);
        for tie in std::mem::replace(&mut ties, Vec::from_iter(open)) {
            arrange(workers, keys, &mut words[tie.clone()], 0..tie.len())?;
        }
    }
    Ok(())
}

/// Gives the places that are in order: the wanted ones, and any beside them that differ only in the `tied` bits.
fn sort_words(
    workers: &mut dyn Workers,
    words: &mut [i64],
    greatest: i64,
    wanted: Range<usize>,
    tied: i64,
) -> Result<Range<usize>, Stopped> {
    fn run<V: Vectors>(
        vectors: V,
        workers: &mut dyn Workers,
        words: &mut [i64],
        greatest: i64,
        wanted: Range<usize>,
        tied: i64,
    ) -> Result<Range<usize>, Stopped> {
        if wanted.len() == words.len() {
            return Piece::new(words, 0, greatest).sort(vectors, workers).map(|()| wanted);
        }
        let mut scratch = Scratch::new();
        let spare = scratch.take(words.len());
        Piece::new(words, 0, greatest).select(vectors, workers, wanted.clone(), spare)?;
        if tied == 0 {
            return Ok(wanted);
        }
        let (low, high) = (words[wanted.start] & !tied, words[wanted.end - 1] | tied);
        let start = partition::repeatably(vectors, workers, &mut words[..wanted.start], low - 1, spare)?;
        let end = wanted.end + partition::repeatably(vectors, workers, &mut words[wanted.end..], high, spare)?;
        Piece::new(&mut words[start..wanted.start], low, high).sort(vectors, workers)?;
        Piece::new(&mut words[wanted.end..end], low, high).sort(vectors, workers)?;
        Ok(start..end)
    }
    at_width!(vectors => run(vectors, workers, words, greatest, wanted, tied))
}
