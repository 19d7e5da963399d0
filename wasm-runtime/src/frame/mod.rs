//! The arguments of a call: their words, and the memory that they lend.

mod copies;
#[allow(unsafe_code)]
mod elements;
#[allow(unsafe_code)]
mod loans;
#[allow(unsafe_code)]
mod residents;

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Failure;
use crate::memory::{Buffers, Owner};
use copies::Copies;
pub use copies::Target;
use elements::Elements;
use loans::borrow_in;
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

/// Arguments, with a keeper: the owners or the borrow by which the memory that they lend stays valid.
#[derive(Clone, Debug)]
pub struct Frame<K> {
    pub(crate) arguments: Arguments,
    keeper: K,
}

/// A frame whose memory is valid for `'a`.
pub type Borrowing<'a> = Frame<PhantomData<&'a ()>>;

/// Needs nothing of the embedder once it is written, so it can be reused and sent to other threads.
#[derive(Clone, Debug)]
pub struct Arguments {
    words: SmallVec<[u64; 24]>,
    /// In the order of their addresses once [`Arguments::lend`] has run.
    loans: SmallVec<[Loan; 4]>,
    copies: Option<Box<Copies>>,
    residents: Option<Box<Residents>>,
    /// For a table that holds lent memory by itself.
    owners: Vec<Owner>,
    pub(crate) claims: Vec<u64>,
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

impl<K> Deref for Frame<K> {
    type Target = Arguments;

    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}

impl<K: Default> Default for Frame<K> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(K::default())
    }
}

impl<K> Frame<K> {
    /// Inlined, or its unused room would be copied.
    #[inline(always)]
    pub fn new(keeper: K) -> Self {
        let (words, loans) = (SmallVec::new(), SmallVec::new());
        let (copies, residents, owners, claims) = (None, None, Vec::new(), Vec::new());
        Self { arguments: Arguments { words, loans, copies, residents, owners, claims }, keeper }
    }

    pub fn keeper(&self) -> &K {
        &self.keeper
    }

    /// The embedder's numbers for lent memory that the call must not share with other threads.
    pub fn claims(&mut self) -> &mut Vec<u64> {
        &mut self.arguments.claims
    }

    #[inline]
    pub fn push(&mut self, word: u64) {
        self.arguments.words.push(word);
    }

    #[inline]
    pub fn set(&mut self, index: usize, word: u64) {
        self.arguments.words[index] = word;
    }

    pub fn truncate(&mut self, length: usize) {
        self.arguments.words.truncate(length);
    }

    /// Brings the frame into the table of a call that has begun, and returns its words. Each buffer that they name
    /// carries one reference. Every array needs an owner. `inspect` sees the copies while all their buffers are alive.
    pub fn bring_into(
        &mut self,
        buffers: &mut Buffers,
        inspect: impl FnOnce(&Arguments, &mut Buffers) -> Result<(), Failure>,
    ) -> Result<Vec<u64>, Failure> {
        let mut words = self.arguments.words.to_vec();
        let held = self.arguments.hand_over(buffers, &mut words)?;
        inspect(&self.arguments, buffers)?;
        held.into_iter().try_for_each(|handle| buffers.release(handle))?;
        Ok(words)
    }

    pub fn clear(&mut self) {
        self.arguments.words.clear();
        self.arguments.loans.clear();
        self.arguments.claims.clear();
        self.arguments.owners.clear();
        (self.arguments.copies, self.arguments.residents) = (None, None);
    }
}

impl Arguments {
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn lends_any_of(&self, addresses: &Range<usize>) -> bool {
        self.loans.iter().any(|loan| loan.start < addresses.end && addresses.start < loan.end)
    }

    /// Makes one buffer of each group of overlapping loans and of each copy, and returns the finished words.
    #[inline(always)]
    pub(crate) fn lend<'a>(&'a mut self, buffers: &mut Buffers, spare: &'a mut Vec<u64>) -> Result<&'a [u64], Failure> {
        // Empty loans go first, so that each stays alone and can be told from the others.
        let order = |loan: &Loan| (loan.start != loan.end, loan.start);
        if !self.loans.is_sorted_by_key(order) {
            self.loans.sort_unstable_by_key(order);
        }
        if self.copies.is_none() && !buffers.is_resident() && !buffers.is_lasting() {
            borrow_in(&self.loans, buffers, &mut self.words, &mut None);
            return Ok(&self.words);
        }
        self.lend_with_copies(buffers, spare).map(|()| &spare[..])
    }

    #[inline(never)]
    fn lend_with_copies(&mut self, buffers: &mut Buffers, words: &mut Vec<u64>) -> Result<(), Failure> {
        words.clear();
        words.extend_from_slice(&self.words);
        if buffers.is_lasting() {
            return self.hand_over(buffers, words).map(drop);
        } else if buffers.is_resident() {
            self.copy_in(buffers, words)?;
        } else {
            borrow_in(&self.loans, buffers, words, &mut self.copies);
        }
        let Some(copies) = &mut self.copies else { return Ok(()) };
        let handles = copies.allocate(buffers)?;
        copies.fill(buffers, &handles, &[], words)
    }
}
