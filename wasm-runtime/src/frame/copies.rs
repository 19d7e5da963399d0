//! Arguments that a call gets a copy of, such as lists. Each becomes an allocated buffer, which the call may resize.

use kernbox_compiler::abi::NULL_BUFFER;
use rustc_hash::FxHashMap;

use super::{Arguments, Frame, Place};
use crate::{Buffers, Failure};

#[derive(Clone, Debug, Default)]
pub(super) struct Copies {
    copies: Vec<Copied>,
    by_identity: FxHashMap<usize, usize>,
    /// Each word that takes the handle of a copy, with that copy's number.
    links: Vec<(Place, usize)>,
}

#[derive(Clone, Debug)]
struct Copied {
    bytes: Vec<u8>,
    handle: u64,
}

/// How much a frame held when the words of a copy began.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    words: usize,
    loans: usize,
    links: usize,
}

impl Arguments {
    pub fn mark(&self) -> Mark {
        let links = self.copies.as_ref().map_or(0, |copies| copies.links.len());
        Mark { words: self.words.len(), loans: self.loans.len(), links }
    }

    pub fn find_copy(&self, identity: usize) -> Option<usize> {
        self.copies.as_ref()?.by_identity.get(&identity).copied()
    }

    /// A copy's handle in the latest call, and its bytes as that call began.
    pub fn copy(&self, copy: usize) -> (u64, &[u8]) {
        let Copied { bytes, handle } = &self.copies.as_ref().expect("the copy was added").copies[copy];
        (*handle, bytes)
    }
}

impl<K> Frame<K> {
    /// Adds a copy, and returns its number. Frames that are joined share those of one `identity`.
    pub fn add_copy(&mut self, identity: Option<usize>, bytes: Vec<u8>) -> usize {
        let Copies { copies, by_identity, .. } = &mut **self.arguments.copies.get_or_insert_default();
        by_identity.extend(identity.map(|identity| (identity, copies.len())));
        copies.push(Copied { bytes, handle: NULL_BUFFER });
        copies.len() - 1
    }

    /// Moves the words that were pushed since a mark into a new copy, and returns its number.
    pub fn copy_since(&mut self, mark: Mark, identity: usize) -> usize {
        let bytes = self.arguments.words[mark.words..].iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        self.arguments.words.truncate(mark.words);
        let copy = self.add_copy(Some(identity), bytes.into_flattened());
        let links =
            self.arguments.copies.iter_mut().flat_map(|copies| &mut copies.links[mark.links..]).map(|(place, _)| place);
        for place in links.chain(self.arguments.loans[mark.loans..].iter_mut().map(|loan| &mut loan.place)) {
            if place.copy.is_none() {
                *place = Place { copy: Some(copy), word: place.word - mark.words };
            }
        }
        copy
    }

    /// Appends the word that will be a copy's handle. Until then it is the copy's number.
    pub fn push_copy(&mut self, copy: usize) {
        let place = Place { copy: None, word: self.arguments.words.len() };
        self.arguments.copies.get_or_insert_default().links.push((place, copy));
        self.push(copy as u64);
    }

    pub fn copy_mut(&mut self, copy: usize) -> &mut Vec<u8> {
        &mut self.arguments.copies.get_or_insert_default().copies[copy].bytes
    }

    /// Takes over another frame's copies and loans, whose words are to follow the first `shift` of ours.
    #[cold]
    pub(super) fn append_copies(&mut self, other: &Arguments, theirs: &Copies, shift: usize) {
        let first = self.arguments.copies.as_ref().map_or(0, |copies| copies.copies.len());
        let identities: FxHashMap<_, _> =
            theirs.by_identity.iter().map(|(&identity, &copy)| (copy, identity)).collect();
        let numbers: Vec<_> = (theirs.copies.iter().enumerate())
            .map(|(number, copied)| {
                let identity = identities.get(&number).copied();
                let known = identity.and_then(|identity| self.find_copy(identity));
                known.unwrap_or_else(|| self.add_copy(identity, copied.bytes.clone()))
            })
            .collect();
        // What lies within a copy that we already had is ours already.
        let moved = |place: Place| match place.copy {
            None => Some(Place { copy: None, word: place.word + shift }),
            Some(copy) => (numbers[copy] >= first).then_some(Place { copy: Some(numbers[copy]), ..place }),
        };
        self.arguments.loans.extend(
            other.loans.iter().filter_map(|loan| Some(super::Loan { place: moved(loan.place)?, ..loan.clone() })),
        );
        let links = theirs.links.iter().filter_map(|&(place, copy)| Some((moved(place)?, numbers[copy])));
        self.arguments.copies.get_or_insert_default().links.extend(links);
    }
}

impl Copies {
    pub(super) fn set(&mut self, copy: usize, word: usize, value: u64) {
        self.copies[copy].bytes[8 * word..][..8].copy_from_slice(&value.to_le_bytes());
    }

    /// Makes the buffers. The frame's own reference keeps each alive, and its handle unique, until the call is over.
    pub(super) fn allocate(&mut self, buffers: &mut Buffers, words: &mut [u64]) -> Result<(), Failure> {
        self.copies.iter_mut().for_each(|copied| copied.handle = NULL_BUFFER);
        let handles = self.copies.iter().map(|copied| buffers.allocate(copied.bytes.len() as u64, false));
        let handles = handles.collect::<Result<Vec<_>, _>>()?;
        for index in 0..self.links.len() {
            let (place, child) = self.links[index];
            match place.copy {
                None => words[place.word] = handles[child],
                Some(parent) => {
                    self.set(parent, place.word, handles[child]);
                    buffers.adopt(handles[parent], handles[child])?;
                }
            }
        }
        for (copied, handle) in self.copies.iter_mut().zip(handles) {
            buffers.bytes_mut(handle)?.copy_from_slice(&copied.bytes);
            copied.handle = handle;
        }
        Ok(())
    }
}
