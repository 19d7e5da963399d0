//! Brings the arrays of a call into the heap of a resident module, and their changes back out.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::Arc;

use super::elements::{Elements, Spacing};
use super::{Arguments, Frame, Geometry, Loan, Place};
use crate::resident::Contents;
use crate::system::Descriptor;
use crate::{Buffers, Failure};

#[derive(Clone, Debug, Default)]
pub(super) struct Residents {
    /// The addresses at which the embedder has mapped each file.
    files: Vec<(Range<usize>, Descriptor)>,
    /// The writable arrays of the latest call.
    placed: Vec<Placed>,
}

#[derive(Clone, Debug)]
struct Placed {
    elements: Arc<Elements>,
    original: usize,
    handle: u64,
    bytes: Range<usize>,
    spacing: Spacing,
}

impl Loan {
    fn packed_size(&self) -> Option<usize> {
        self.elements.as_ref().map_or(Some(0), |elements| elements.packed_size())
    }
}

impl<K> Frame<K> {
    /// Appends the words of an array for a resident module, which gets a copy of its elements. `fields` are
    /// the only parts of each element to copy, if it has gaps.
    ///
    /// # Safety
    ///
    /// As for [`Self::push_array`].
    pub unsafe fn push_resident_array(
        &mut self,
        first: *mut u8,
        geometry: Geometry,
        writable: bool,
        fields: Option<Vec<Range<usize>>>,
    ) {
        assert!(fields.iter().flatten().all(|field| field.end <= geometry.item_size));
        // SAFETY: the caller's promise.
        unsafe { self.push_array(first, geometry, writable) };
        if let Some(loan) = self.arguments.loans.last_mut().filter(|loan| loan.start != loan.end) {
            loan.elements = Some(Arc::new(Elements::new(geometry, fields)));
        }
    }

    /// Lets a resident module see the whole file that is mapped at these addresses, so that read-only arrays
    /// within it need no copy. The descriptor must stay open for the call.
    pub fn allow_file(&mut self, addresses: Range<usize>, file: Descriptor) {
        if crate::system::memory::SHOWS_FILES {
            self.arguments.residents.get_or_insert_default().files.push((addresses, file));
        }
    }

    /// The handle of each buffer that holds writable arrays of the latest call, with the address that its start stands
    /// for. That holds throughout the buffer if those arrays overlap, or if there is one and it is contiguous.
    pub fn originals(&self) -> impl Iterator<Item = (u64, usize)> {
        let placed = self.residents.iter().flat_map(|it| &it.placed);
        placed.map(|it| (it.handle, it.original.wrapping_sub(it.bytes.start)))
    }

    /// Gives each writable array the elements that the latest call left in its copy, which is among these buffers.
    pub fn copy_out(&self, buffers: &Buffers) -> Result<(), Failure> {
        for Placed { elements, original, handle, bytes, spacing } in self.residents.iter().flat_map(|it| &it.placed) {
            let copy = buffers.bytes(*handle)?.get(bytes.clone()).filter(|_| buffers.is_resident());
            let copy = copy.ok_or_else(|| Failure::fault("these are the buffers of another call"))?;
            // SAFETY: the copy has room for the elements, and the keeper keeps the original, which is writable.
            unsafe { elements.copy((copy.as_ptr(), *spacing), (pointer(*original), Spacing::Kept)) };
        }
        Ok(())
    }
}

impl Arguments {
    /// Makes a buffer for each array, or for each group of them that must still overlap. The loans are in order.
    pub(super) fn copy_in(&mut self, buffers: &mut Buffers, words: &mut [u64]) -> Result<(), Failure> {
        buffers.copy_constants_in()?;
        self.residents.iter_mut().for_each(|residents| residents.placed.clear());
        let loans = self.loans.clone();
        if loans.iter().any(|loan| loan.start != loan.end && loan.elements.is_none()) {
            return Err(Failure::fault("a resident module cannot borrow an array"));
        }
        let mut rest = &loans[..];
        while let Some((group, extent, writable)) = Loan::next_group(&mut rest) {
            let mut files = self.residents.iter().flat_map(|residents| &residents.files);
            let file = files.find(|(file, _)| !writable && file.contains(&extent.start) && extent.end <= file.end);
            let packed = group.iter().try_fold(0, |size: usize, loan| size.checked_add(loan.packed_size()?));
            // Only a store could tell whether arrays overlap.
            let can_part = |size| group.len() == 1 || (!writable && size < extent.len());
            if let Some((addresses, file)) = file.cloned() {
                let handle = buffers.map_file(file, addresses.len())?;
                for loan in group {
                    self.fill_in(words, loan.place, [handle, (loan.first - addresses.start) as u64]);
                }
            } else if packed.is_some_and(can_part) {
                for loan in group {
                    let is_filled = loan.elements.as_ref().is_none_or(|elements| elements.fills_its_copy());
                    let contents = if is_filled { Contents::Overwritten } else { Contents::Zeros };
                    let buffer = buffers.house(loan.packed_size().unwrap_or(0), contents, writable)?;
                    self.place(words, loan, buffer, 0, Spacing::Packed);
                }
            } else {
                let buffer = buffers.house(extent.len(), Contents::Zeros, writable)?;
                group.iter().for_each(|loan| self.place(words, loan, buffer, loan.start - extent.start, Spacing::Kept));
            }
        }
        Ok(())
    }

    /// Copies an array into a buffer that has room for it from `offset`, and writes its words.
    fn place(
        &mut self,
        words: &mut [u64],
        loan: &Loan,
        (handle, base): (u64, *mut u8),
        offset: usize,
        spacing: Spacing,
    ) {
        let Some(elements) = &loan.elements else { return self.fill_in(words, loan.place, [handle, 0]) };
        // SAFETY: `push_resident_array` was promised the original, and the buffer was made for the copy.
        unsafe { elements.copy((pointer(loan.start), Spacing::Kept), (base.add(offset), spacing)) };
        self.fill_in(words, loan.place, [handle, (offset + elements.lead(spacing)) as u64]);
        let strides = Place { word: loan.place.word + 2 + elements.strides(spacing).count(), ..loan.place };
        self.fill_in(words, strides, elements.strides(spacing).map(|stride| stride as u64));
        if loan.writable {
            let packed = loan.packed_size().filter(|_| spacing == Spacing::Packed);
            let bytes = offset..offset + packed.unwrap_or(loan.end - loan.start);
            let placed = Placed { elements: elements.clone(), original: loan.start, handle, bytes, spacing };
            self.residents.get_or_insert_default().placed.push(placed);
        }
    }

    fn fill_in(&mut self, words: &mut [u64], place: Place, values: impl IntoIterator<Item = u64>) {
        place.fill_in(words, &mut self.copies, values);
    }
}
