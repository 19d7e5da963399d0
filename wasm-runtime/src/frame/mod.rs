//! The arguments of a call: their words, and the memory that they lend.

mod copies;
mod elements;
mod residents;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Failure;
use crate::memory::Buffers;
use copies::Copies;
use elements::Elements;
use residents::Residents;

/// Where an array's elements lie, relative to its first one. Strides are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Geometry<'a> {
    pub shape: &'a [usize],
    pub strides: &'a [isize],
    pub item_size: usize,
}

impl Geometry<'_> {
    /// The bytes that the elements span if the first is at `first`; `None` if they leave the address space.
    #[inline]
    pub fn extent(&self, first: usize) -> Option<Range<usize>> {
        if self.shape.contains(&0) {
            return Some(first..first);
        }
        let mut extent = first..first.checked_add(self.item_size)?;
        for (&length, &stride) in self.shape.iter().zip(self.strides) {
            let reach = (length - 1).checked_mul(stride.unsigned_abs())?;
            if stride < 0 {
                extent.start = extent.start.checked_sub(reach)?;
            } else {
                extent.end = extent.end.checked_add(reach)?;
            }
        }
        Some(extent)
    }
}

/// Needs nothing of the embedder once it is written, so it can be reused and sent to other threads.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    words: SmallVec<[u64; 24]>,
    /// In the order of their addresses once [`Frame::lend`] has run.
    loans: SmallVec<[Loan; 4]>,
    copies: Option<Box<Copies>>,
    residents: Option<Box<Residents>>,
    /// The embedder's numbers for lent memory that the call must not share with other threads.
    pub claims: Vec<u64>,
}

/// A word of the frame itself, or of one of its copies.
#[derive(Clone, Copy, Debug)]
struct Place {
    copy: Option<usize>,
    word: usize,
}

#[derive(Clone, Debug)]
struct Loan {
    start: usize,
    end: usize,
    writable: bool,
    first: usize,
    /// The word that takes the handle. The next takes the offset of `first`.
    place: Place,
    /// What to copy for a resident module.
    elements: Option<Arc<Elements>>,
}

impl Place {
    /// Writes finished words from here on.
    #[inline]
    fn fill_in(self, words: &mut [u64], copies: &mut Option<Box<Copies>>, values: impl IntoIterator<Item = u64>) {
        for (word, value) in (self.word..).zip(values) {
            match self.copy.zip(copies.as_mut()) {
                Some((copy, copies)) => copies.set(copy, word, value),
                None => words[word] = value,
            }
        }
    }
}

impl Loan {
    /// Takes the first of some sorted loans and all that overlap with it, with their extent and whether any is writable.
    #[inline]
    fn next_group<'a>(loans: &mut &'a [Self]) -> Option<(&'a [Self], Range<usize>, bool)> {
        let &Self { start, mut end, mut writable, .. } = loans.first()?;
        let mut count = 1;
        while let Some(next) = loans.get(count).filter(|next| (start..end).contains(&next.start)) {
            end = end.max(next.end);
            writable |= next.writable;
            count += 1;
        }
        Some((loans.split_off(..count)?, start..end, writable))
    }
}

impl Frame {
    #[inline]
    pub fn push(&mut self, word: u64) {
        self.words.push(word);
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn set(&mut self, index: usize, word: u64) {
        self.words[index] = word;
    }

    pub fn truncate(&mut self, length: usize) {
        self.words.truncate(length);
    }

    /// Appends the words of an array, whose bytes the call borrows. An array that leaves the address
    /// space lends nothing.
    ///
    /// # Safety
    ///
    /// Until this frame, its copies and the outcomes of their calls are dropped, all of the array's
    /// extent must stay readable, and writable if `writable` says so. So must the whole extent of any
    /// other array of the call that overlaps a writable one.
    #[inline(always)]
    pub unsafe fn push_array(&mut self, first: *mut u8, geometry: Geometry, writable: bool) {
        let first = first.expose_provenance();
        let Range { start, end } = geometry.extent(first).unwrap_or(first..first);
        self.loans.push(Loan {
            start,
            end,
            writable,
            first,
            place: Place { copy: None, word: self.words.len() },
            elements: None,
        });
        self.words.push(0);
        self.words.push(0);
        geometry.shape.iter().for_each(|&length| self.words.push(length as u64));
        geometry.strides.iter().for_each(|&stride| self.words.push(stride as u64));
        self.words.push(writable.into());
    }

    /// Gives another first element to the array whose words start at this index.
    ///
    /// # Safety
    ///
    /// As for [`Self::push_array`], with the geometry that it was given.
    #[inline]
    pub unsafe fn move_array(&mut self, word: usize, first: *mut u8) {
        if let Some(loan) = self.loans.iter_mut().find(|loan| loan.place.word == word && loan.place.copy.is_none()) {
            let distance = first.expose_provenance().wrapping_sub(loan.first);
            for address in [&mut loan.start, &mut loan.end, &mut loan.first] {
                *address = address.wrapping_add(distance);
            }
        }
    }

    pub fn lends_any_of(&self, addresses: &Range<usize>) -> bool {
        self.loans.iter().any(|loan| loan.start < addresses.end && addresses.start < loan.end)
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.loans.clear();
        self.claims.clear();
        (self.copies, self.residents) = (None, None);
    }

    /// Appends everything in another frame.
    pub fn append(&mut self, other: &Self) {
        let shift = self.words.len();
        self.words.extend_from_slice(&other.words);
        self.claims.extend_from_slice(&other.claims);
        if let Some(copies) = &other.copies {
            return self.append_copies(other, copies, shift);
        }
        let moved = |loan: &Loan| Loan { place: Place { copy: None, word: loan.place.word + shift }, ..loan.clone() };
        self.loans.extend(other.loans.iter().map(moved));
    }

    /// Makes one buffer of each group of overlapping loans and of each copy, and returns the finished words.
    #[inline]
    pub(crate) fn lend<'a>(&'a mut self, buffers: &mut Buffers, spare: &'a mut Vec<u64>) -> Result<&'a [u64], Failure> {
        // Empty loans go first, so that each stays alone and can be told from the others.
        self.loans.sort_unstable_by_key(|loan| (loan.start != loan.end, loan.start));
        if self.copies.is_none() && !buffers.is_resident() {
            borrow_in(&self.loans, buffers, &mut self.words, &mut None);
            return Ok(&self.words);
        }
        self.lend_with_copies(buffers, spare).map(|()| &spare[..])
    }

    #[inline(never)]
    fn lend_with_copies(&mut self, buffers: &mut Buffers, words: &mut Vec<u64>) -> Result<(), Failure> {
        words.clear();
        words.extend_from_slice(&self.words);
        if buffers.is_resident() {
            self.copy_in(buffers, words)?;
        } else {
            borrow_in(&self.loans, buffers, words, &mut self.copies);
        }
        self.copies.as_mut().map_or(Ok(()), |copies| copies.allocate(buffers, words))
    }
}

#[inline(always)]
fn borrow_in(mut loans: &[Loan], buffers: &mut Buffers, words: &mut [u64], copies: &mut Option<Box<Copies>>) {
    while let Some((group, Range { start, end }, writable)) = Loan::next_group(&mut loans) {
        // SAFETY: `push_array` was promised these bytes, which the loans cover without a gap.
        let handle = unsafe { buffers.borrow(std::ptr::with_exposed_provenance_mut(start), end - start, writable) };
        for loan in group {
            loan.place.fill_in(words, copies, [handle, (loan.first - start) as u64]);
        }
    }
}
