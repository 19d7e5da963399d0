//! Lent memory that a table holds by itself, since it came in the middle of a call or may stay after it.
//!
//! Different handles must share no byte, and a buffer cannot move its start once offsets into it exist. So such a
//! buffer spans all of the allocation that an array is a view of, and later views are found in it by their address.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use kernbox_compiler::Compiled;
use kernbox_compiler::abi::NULL_BUFFER;

use super::{Buffer, Buffers, Span, Storage};
use crate::Failure;

pub type Keeper = Arc<dyn Any + Send + Sync>;

/// What keeps an array's memory valid.
#[derive(Clone, Debug)]
pub struct Owner {
    /// The addresses of the array.
    pub view: Range<usize>,
    /// Those of all the memory that it is a view of.
    pub whole: Range<usize>,
    pub writable: bool,
    pub keeper: Keeper,
}

impl Buffers {
    /// What keeps a buffer's bytes, if the table holds that.
    pub fn keepers(&self, handle: u64) -> &[Keeper] {
        match self.get(handle).map(|buffer| &buffer.storage) {
            Ok(Storage::Foreign { keepers, .. }) => keepers,
            _ => &[],
        }
    }

    /// Makes sure that some buffer has the owner's view, and gives the call a reference to it.
    ///
    /// # Safety
    ///
    /// The keeper must keep `whole` readable, and writable if the owner says so.
    pub unsafe fn take_in(&mut self, owner: Owner) -> Result<u64, Failure> {
        if owner.view.is_empty() {
            return Ok(NULL_BUFFER);
        }
        self.note_growth(owner.view.len() as u64);
        if let Some((handle, _)) = self.containing(&owner.view) {
            match &mut self.get_mut(handle)?.storage {
                Storage::Foreign { writable, .. } | Storage::Lent { writable } => *writable |= owner.writable,
                _ => {}
            }
            return self.retain(handle).map(|()| handle);
        }
        let is_free = |this: &mut Self, range: &Range<usize>| {
            this.last_before(range.end).is_none_or(|(_, extent)| extent.end <= range.start)
        };
        if let Some(extent) = [&owner.whole, &owner.view].into_iter().find(|range| is_free(self, range)) {
            let span = Span::new(with_exposed_provenance_mut(extent.start), extent.len());
            let storage = Storage::Foreign { writable: owner.writable, keepers: vec![owner.keeper] };
            let handle = self.insert(Buffer::new(span, storage, 1));
            self.addresses().insert(extent.start, handle);
            self.note_held(handle);
            return Ok(handle);
        }
        let earlier = self.last_before(owner.view.end).filter(|(_, extent)| extent.start <= owner.view.start);
        let Some((handle, extent)) = earlier else { return Err(Failure::Overlap) };
        let Buffer { span, storage: Storage::Foreign { writable, keepers }, slots, .. } = self.get_mut(handle)? else {
            return Err(Failure::Overlap);
        };
        (span.length, *writable) = (owner.view.end - extent.start, *writable || owner.writable);
        keepers.push(owner.keeper);
        self.stale_slots |= *slots;
        self.retain(handle).map(|()| handle)
    }

    /// The buffer that has all these addresses, and the offset of the first.
    pub fn containing(&mut self, range: &Range<usize>) -> Option<(u64, usize)> {
        let (handle, extent) = self.last_before(range.start + 1).filter(|(_, extent)| range.end <= extent.end)?;
        Some((handle, range.start - extent.start))
    }

    /// A buffer for a program's constants that other programs can be handed. The call has a reference to it.
    pub(super) fn own_constants(&mut self, compiled: &Arc<Compiled>) -> Result<u64, Failure> {
        let Range { start, end } = compiled.constants.as_ptr_range();
        let view = start.expose_provenance()..end.addr();
        if let Some((handle, _)) = self.containing(&view) {
            return Ok(handle);
        }
        // SAFETY: the constants never change, and live as long as what the compiler produced.
        unsafe { self.take_in(Owner { whole: view.clone(), view, writable: false, keeper: compiled.clone() }) }
    }

    fn last_before(&mut self, address: usize) -> Option<(u64, Range<usize>)> {
        let (&start, &handle) = self.addresses().range(..address).next_back()?;
        Some((handle, start..start + self.table[self.index_of(handle)].span.length))
    }

    fn addresses(&mut self) -> &mut BTreeMap<usize, u64> {
        self.by_address.get_or_insert_with(|| {
            let is_known_outside = |(buffer, _): &(&Buffer, u64)| {
                matches!(buffer.storage, Storage::Lent { .. } | Storage::Shared(_)) && buffer.span.length > 0
            };
            self.table
                .iter()
                .zip(0..)
                .filter(is_known_outside)
                .map(|(it, handle)| (it.span.base.addr().get(), handle))
                .collect()
        })
    }

    /// Notes whether the embedder may have an array at the addresses of a buffer.
    pub(super) fn list_address(&mut self, span: Span, handle: Option<u64>) {
        if let Some(addresses) = self.by_address.as_mut().filter(|_| span.length > 0) {
            let start = span.base.addr().get();
            _ = if let Some(handle) = handle { addresses.insert(start, handle) } else { addresses.remove(&start) };
        }
    }
}
