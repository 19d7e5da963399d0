//! How memory is lent to a frame, on the word of its keeper, and by the frame to a call.

use std::ops::Range;

use super::copies::Copies;
use super::{Arguments, Frame, Geometry, Loan, Place};
use crate::{Buffers, Failure, Owner};

impl<K> Frame<K> {
    /// # Safety
    ///
    /// The keeper must go on keeping all that is lent.
    pub unsafe fn keeper_mut(&mut self) -> &mut K {
        &mut self.keeper
    }

    /// # Safety
    ///
    /// As for [`Self::keeper_mut`].
    pub unsafe fn map_keeper<J>(self, change: impl FnOnce(K) -> J) -> Frame<J> {
        Frame { arguments: self.arguments, keeper: change(self.keeper) }
    }

    /// Appends the words of an array, whose bytes the call borrows. An array that leaves the address
    /// space lends nothing.
    ///
    /// # Safety
    ///
    /// While the keeper exists, all of the array's extent must stay readable, and writable if `writable` says so.
    /// So must the whole extent of any other array of the call that overlaps a writable one.
    #[inline(always)]
    pub unsafe fn push_array(&mut self, first: *mut u8, geometry: Geometry, writable: bool) {
        let first = first.expose_provenance();
        let Range { start, end } = geometry.extent(first).unwrap_or(first..first);
        self.arguments.loans.push(Loan {
            start,
            end,
            writable,
            first,
            place: Place { copy: None, word: self.arguments.words.len() },
            elements: None,
        });
        let (words, rank) = (&mut self.arguments.words, geometry.shape.len());
        assert_eq!(geometry.strides.len(), rank);
        let (length, count) = (words.len(), 3 + 2 * rank);
        if words.capacity() - length < count {
            words.reserve(count);
        }
        // SAFETY: there is room for `count` words, and each is written. A `push` for each would be a fifth of a small call.
        unsafe {
            let new = words.as_mut_ptr().add(length);
            new.cast::<[u64; 2]>().write([0; 2]);
            for (axis, (&length, &stride)) in geometry.shape.iter().zip(geometry.strides).enumerate() {
                new.add(2 + axis).write(length as u64);
                new.add(2 + rank + axis).write(stride as u64);
            }
            new.add(count - 1).write(writable.into());
            words.set_len(length + count);
        }
    }

    /// Gives another first element to the array whose words start at this index.
    ///
    /// # Safety
    ///
    /// As for [`Self::push_array`], with the geometry that it was given.
    #[inline]
    pub unsafe fn move_array(&mut self, word: usize, first: *mut u8) {
        if let Some(loan) =
            self.arguments.loans.iter_mut().find(|loan| loan.place.word == word && loan.place.copy.is_none())
        {
            let distance = first.expose_provenance().wrapping_sub(loan.first);
            for address in [&mut loan.start, &mut loan.end, &mut loan.first] {
                *address = address.wrapping_add(distance);
            }
        }
    }

    /// Lets a table keep the memory of an array that the frame lends.
    ///
    /// # Safety
    ///
    /// The owner's keeper must keep `whole` readable, and writable if the owner says so, and `whole` must hold `view`.
    pub unsafe fn add_owner(&mut self, owner: Owner) {
        self.arguments.owners.push(owner);
    }

    /// Appends everything in another frame.
    ///
    /// # Safety
    ///
    /// This frame's keeper must also keep what the other lends.
    pub unsafe fn append(&mut self, other: &Arguments) {
        let shift = self.arguments.words.len();
        self.arguments.words.extend_from_slice(&other.words);
        self.arguments.claims.extend_from_slice(&other.claims);
        if let Some(copies) = &other.copies {
            return self.append_copies(other, copies, shift);
        }
        let moved = |loan: &Loan| Loan { place: Place { copy: None, word: loan.place.word + shift }, ..loan.clone() };
        self.arguments.loans.extend(other.loans.iter().map(moved));
    }
}

impl Arguments {
    /// Finishes the words with buffers that the table holds by itself. Returns the further references that the call got.
    pub(super) fn hand_over(&mut self, buffers: &mut Buffers, words: &mut [u64]) -> Result<Vec<u64>, Failure> {
        if self.loans.is_empty() && self.copies.is_none() {
            return Ok(Vec::new());
        }
        self.owners.sort_by_key(|owner| (owner.whole.start, owner.view.start));
        // SAFETY: `add_owner` was promised the same.
        let taken = self.owners.iter().map(|owner| unsafe { buffers.take_in(owner.clone()) });
        let mut held = taken.collect::<Result<Vec<_>, _>>()?;
        let mut lent = Vec::new();
        for loan in self.loans.iter().filter(|loan| loan.start != loan.end) {
            let found = buffers.containing(&(loan.start..loan.end));
            let (handle, offset) = found.ok_or_else(|| Failure::fault("an array has no owner"))?;
            loan.place.fill_in(words, &mut self.copies, [handle, (offset + loan.first - loan.start) as u64]);
            lent.push((loan.place, handle));
        }
        let copies = self.copies.get_or_insert_default();
        let handles = copies.allocate(buffers)?;
        copies.fill(buffers, &handles, &lent, words)?;
        held.extend(handles);
        Ok(held)
    }
}

#[inline(always)]
pub(super) fn borrow_in(
    mut loans: &[Loan],
    buffers: &mut Buffers,
    words: &mut [u64],
    copies: &mut Option<Box<Copies>>,
) {
    while let Some((group, Range { start, end }, writable)) = Loan::next_group(&mut loans) {
        // SAFETY: `push_array` was promised these bytes, which the loans cover without a gap.
        let handle = unsafe { buffers.borrow(std::ptr::with_exposed_provenance_mut(start), end - start, writable) };
        for loan in group {
            loan.place.fill_in(words, copies, [handle, (loan.first - start) as u64]);
        }
    }
}
