//! Lays out the hash tables behind the library's `dict` and `set`.

use kernbox_compiler::layout::{
    TABLE_CAPACITY, TABLE_COUNT, TABLE_ENTRIES, TABLE_SHIFT, TABLE_SLOT_BYTES as SLOT, TABLE_SLOTS, TABLE_USED,
};

use super::{Embedder, RoutineCall};
use crate::Failure;

const MAX_CAPACITY: usize = 1 << 31;
const WORK_PER_SLICE: usize = 1 << 20;
const WORK_PER_PROBE: usize = 8;

/// The sizes of a table, in which `entry_size` is in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    entry_size: usize,
    capacity: usize,
}

fn word(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

impl Table {
    /// The smallest table for so many entries, unless that is beyond the limit.
    pub fn holding(count: usize, entry_size: usize) -> Option<Self> {
        // An empty table does not depend on the size of an entry, so its types can be settled later.
        let capacity = if count == 0 { 0 } else { count.max(8).checked_next_power_of_two()? };
        (capacity <= MAX_CAPACITY && (8..1 << 31).contains(&entry_size)).then_some(Self { entry_size, capacity })
    }

    /// Finishes bytes that hold room for the header and then `count` live entries.
    pub fn complete(self, bytes: &mut Vec<u8>, count: usize) {
        bytes.resize(self.size(), 0);
        self.begin(bytes, count);
        for entry in 0..count {
            self.index(bytes, entry);
        }
    }

    /// What follows the hash in each live entry; `None` if the header does not fit the bytes.
    pub fn entries(bytes: &[u8], entry_size: usize) -> Option<impl Iterator<Item = &[u8]>> {
        let used = bytes.get(TABLE_ENTRIES..)?.get(..(word(bytes, TABLE_USED)? as usize).checked_mul(entry_size)?)?;
        Some(used.chunks_exact(entry_size).filter(|entry| word(entry, 0) != Some(0)).map(|entry| &entry[8..]))
    }

    fn slots(self) -> usize {
        2 * self.capacity.max(1)
    }

    fn shift(self) -> u32 {
        64 - self.slots().trailing_zeros()
    }

    fn offset(self, entry: usize) -> usize {
        TABLE_ENTRIES + entry * self.entry_size
    }

    fn size(self) -> usize {
        self.offset(self.capacity) + self.slots() * SLOT
    }

    /// Writes the header and empties the slots.
    fn begin(self, bytes: &mut [u8], count: usize) {
        let sizes = [(TABLE_COUNT, count), (TABLE_USED, count), (TABLE_CAPACITY, self.capacity)];
        let slots = [(TABLE_SHIFT, self.shift() as usize), (TABLE_SLOTS, self.offset(self.capacity))];
        for (offset, word) in sizes.into_iter().chain(slots) {
            bytes[offset..offset + 8].copy_from_slice(&(word as u64).to_le_bytes());
        }
        bytes[self.offset(self.capacity)..].fill(0);
    }

    fn free_slot(self, bytes: &[u8], hash: u64) -> usize {
        let (slots, _) = bytes[self.offset(self.capacity)..].as_chunks::<SLOT>();
        let mut slot = (hash >> self.shift()) as usize;
        while slots[slot] != [0; SLOT] {
            slot = (slot + 1) & (self.slots() - 1);
        }
        slot
    }

    /// Gives an entry a slot, and returns the number of probes that this took.
    fn index(self, bytes: &mut [u8], entry: usize) -> usize {
        let hash = word(bytes, self.offset(entry)).unwrap_or(0);
        let slot = self.free_slot(bytes, hash);
        let place = self.offset(self.capacity) + slot * SLOT;
        bytes[place..place + SLOT].copy_from_slice(&(entry as u32 + 1).to_le_bytes());
        1 + (slot.wrapping_sub((hash >> self.shift()) as usize) & (self.slots() - 1))
    }
}

/// `(table, entry_size, hash) -> slot`: drops removed entries, leaves room for more, and finds a free slot for a hash.
pub(super) fn make_room(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let malformed = || Failure::fault("a hash table is malformed");
    let &[handle, entry_size @ 8..=u64::MAX, hash] = call.arguments else { return Err(malformed()) };
    let entry_size = entry_size as usize;
    let count = Table::entries(call.buffers.bytes(handle)?, entry_size).ok_or_else(malformed)?.count();
    let table = Table::holding(count + count / 2 + 1, entry_size);
    let table = table.ok_or_else(|| call.raise("builtins.MemoryError", "a dict or set has too many keys"))?;

    // Growing comes first, so that the table is still whole if there is no memory for it.
    let size = call.buffers.bytes(handle)?.len().max(table.size());
    call.buffers.resize(handle, size as u64)?;
    let bytes = call.buffers.bytes_mut(handle)?;
    let used = word(bytes, TABLE_USED).ok_or_else(malformed)? as usize;
    let mut kept = 0;
    for entry in (0..used).filter(|_| used != count) {
        if word(bytes, table.offset(entry)) != Some(0) {
            bytes.copy_within(table.offset(entry)..table.offset(entry + 1), table.offset(kept));
            kept += 1;
        }
    }
    call.buffers.resize(handle, table.size() as u64)?;
    table.begin(call.buffers.bytes_mut(handle)?, count);
    let (mut entry, mut work) = (0, used);
    while entry < count {
        // Keys that were chosen to collide take many probes each, so a slice is counted in probes.
        let bytes = call.buffers.bytes_mut(handle)?;
        while entry < count && work < WORK_PER_SLICE {
            work += WORK_PER_PROBE * table.index(bytes, entry);
            entry += 1;
        }
        call.spend(embedder, std::mem::take(&mut work) as u64)?;
    }
    let slot = table.free_slot(call.buffers.bytes(handle)?, hash);
    call.answer(slot as u64);
    Ok(())
}
