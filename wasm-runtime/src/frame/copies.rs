//! Arguments that a call gets a copy of, such as lists. Each becomes an allocated buffer, which the call may resize.

use kernbox_compiler::abi::NULL_BUFFER;

use super::{Arguments, Frame, Place};
use crate::{Buffers, Failure};

#[derive(Clone, Debug, Default)]
pub(super) struct Copies {
    copies: Vec<Copied>,
    /// Each word that takes the handle of a copy, with that copy's number.
    links: Vec<(Place, usize)>,
}

/// Where the bytes of a copy go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Buffer,
    Record,
    /// A buffer of the table, whose contents they replace. It never shrinks, so views of it stay within bounds.
    Replaced(u64),
    /// A buffer of the table that stays as it is.
    Kept(u64),
}

#[derive(Clone, Debug)]
struct Copied {
    target: Target,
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

    /// A copy's handle in the latest call, and its bytes as that call began.
    pub fn copy(&self, copy: usize) -> (u64, &[u8]) {
        let Copied { bytes, handle, .. } = &self.copies.as_ref().expect("the copy was added").copies[copy];
        (*handle, bytes)
    }

    pub(crate) fn has_copies(&self) -> bool {
        self.copies.is_some()
    }
}

impl<K> Frame<K> {
    /// Adds an empty copy, and returns its number.
    pub fn add_copy(&mut self, target: Target) -> usize {
        let copies = &mut self.arguments.copies.get_or_insert_default().copies;
        copies.push(Copied { target, bytes: Vec::new(), handle: NULL_BUFFER });
        copies.len() - 1
    }

    /// Moves the words that were pushed since a mark into a copy.
    pub fn fill_copy(&mut self, copy: usize, mark: Mark) {
        let bytes = self.arguments.words[mark.words..].iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        self.arguments.words.truncate(mark.words);
        *self.copy_mut(copy) = bytes.into_flattened();
        let links =
            self.arguments.copies.iter_mut().flat_map(|copies| &mut copies.links[mark.links..]).map(|(place, _)| place);
        for place in links.chain(self.arguments.loans[mark.loans..].iter_mut().map(|loan| &mut loan.place)) {
            if place.copy.is_none() {
                *place = Place { copy: Some(copy), word: place.word - mark.words };
            }
        }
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
        let Copies { copies, links } = &mut **self.arguments.copies.get_or_insert_default();
        let first = copies.len();
        let moved = |place: Place| match place.copy {
            None => Place { copy: None, word: place.word + shift },
            Some(copy) => Place { copy: Some(first + copy), ..place },
        };
        copies.extend_from_slice(&theirs.copies);
        links.extend(theirs.links.iter().map(|&(place, copy)| (moved(place), first + copy)));
        let loans = other.loans.iter().map(|loan| super::Loan { place: moved(loan.place), ..loan.clone() });
        self.arguments.loans.extend(loans);
    }
}

impl Copies {
    pub(super) fn set(&mut self, copy: usize, word: usize, value: u64) {
        self.copies[copy].bytes[8 * word..][..8].copy_from_slice(&value.to_le_bytes());
    }

    /// Makes the buffers. The call gets a reference to each, which keeps its handle unique.
    pub(super) fn allocate(&mut self, buffers: &mut Buffers) -> Result<Vec<u64>, Failure> {
        self.copies.iter_mut().for_each(|copied| copied.handle = NULL_BUFFER);
        let handle_of = |Copied { target, bytes, .. }: &Copied| match *target {
            Target::Buffer => buffers.allocate(bytes.len() as u64, false),
            Target::Record => buffers.allocate_record(bytes.len() as u64, false),
            Target::Replaced(handle) | Target::Kept(handle) => buffers.retain(handle).map(|()| handle),
        };
        self.copies.iter().map(handle_of).collect()
    }

    /// Gives the buffers their bytes and their children. `lent` are the places of other buffers that are counted.
    pub(super) fn fill(
        &mut self,
        buffers: &mut Buffers,
        handles: &[u64],
        lent: &[(Place, u64)],
        words: &mut [u64],
    ) -> Result<(), Failure> {
        for copied in &self.copies {
            if let Target::Replaced(handle) = copied.target {
                if buffers.bytes(handle)?.len() < copied.bytes.len() {
                    buffers.resize(handle, copied.bytes.len() as u64)?;
                }
                buffers.disown_all(handle)?;
            }
        }
        let links: Vec<_> = self.links.iter().map(|&(place, child)| (place, handles[child])).collect();
        for &(place, child) in links.iter().chain(lent) {
            match place.copy {
                None => {
                    words[place.word] = child;
                    buffers.retain(child)?;
                }
                Some(parent) => {
                    self.set(parent, place.word, child);
                    buffers.adopt(handles[parent], child)?;
                }
            }
        }
        for (copied, &handle) in self.copies.iter_mut().zip(handles) {
            buffers.bytes_mut(handle)?[..copied.bytes.len()].copy_from_slice(&copied.bytes);
            copied.handle = handle;
        }
        Ok(())
    }
}
