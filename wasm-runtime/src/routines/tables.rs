//! Lays out the hash tables behind the library's `dict` and `set`.

use kernbox_compiler::layout::{
    TABLE_CAPACITY, TABLE_COUNT, TABLE_ENTRIES, TABLE_SHIFT, TABLE_SLOT_BYTES as SLOT, TABLE_SLOTS, TABLE_USED,
};

use super::{Embedder, RoutineCall};
use crate::{Buffers, Failure};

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

fn set_word(bytes: &mut [u8], offset: usize, word: u64) {
    bytes[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
}

fn malformed() -> Failure {
    Failure::fault("a hash table is malformed")
}

impl Table {
    /// The smallest table for so many entries, unless that is beyond the limit.
    pub fn holding(count: usize, entry_size: usize) -> Option<Self> {
        // An empty table does not depend on the size of an entry, so its types can be settled later.
        let capacity = if count == 0 { 0 } else { count.max(8).checked_next_power_of_two()? };
        (capacity <= MAX_CAPACITY && (8..1 << 31).contains(&entry_size)).then_some(Self { entry_size, capacity })
    }

    /// Finishes bytes that hold room for the header and then `used` entries, of which some may have been removed.
    pub fn complete(self, bytes: &mut Vec<u8>, used: usize) {
        bytes.resize(self.size(), 0);
        self.begin(bytes, used);
        let mut count = 0;
        for entry in 0..used {
            if self.hash(bytes, entry) != 0 {
                self.index(bytes, entry);
                count += 1;
            }
        }
        set_word(bytes, TABLE_COUNT, count);
    }

    /// The table that these bytes hold.
    pub fn within(bytes: &[u8], entry_size: usize) -> Option<Self> {
        let table = Self::holding(word(bytes, TABLE_CAPACITY)? as usize, entry_size)?;
        (table.size() <= bytes.len() && word(bytes, TABLE_USED)? <= table.capacity as u64).then_some(table)
    }

    /// The entries that follow a hash's home slot, with their own hashes.
    pub fn probe(self, bytes: &[u8], hash: u64) -> impl Iterator<Item = (usize, u64)> {
        let entries = (self.home(hash)..).take(self.slots()).map_while(move |slot| self.entry_in(bytes, slot));
        entries.map(move |entry| (entry, self.hash(bytes, entry)))
    }

    /// The bytes of an entry, after its hash.
    pub fn row(self, entry: usize) -> std::ops::Range<usize> {
        self.offset(entry) + 8..self.offset(entry + 1)
    }

    /// Adds an entry with this hash to the table in a buffer, and returns the bytes that the caller must fill.
    pub fn insert(self, buffers: &mut Buffers, handle: u64, hash: u64) -> Result<std::ops::Range<usize>, Failure> {
        let (mut table, bytes) = (self, buffers.bytes(handle)?);
        if word(bytes, TABLE_USED) == Some(self.capacity as u64) {
            let count;
            (table, count) = Self::grow(buffers, handle, self.entry_size)?.ok_or(Failure::OutOfMemory(u64::MAX))?;
            let bytes = buffers.bytes_mut(handle)?;
            (0..count).for_each(|entry| _ = table.index(bytes, entry));
        }
        let bytes = buffers.bytes_mut(handle)?;
        let [count, used] = [TABLE_COUNT, TABLE_USED].map(|offset| word(bytes, offset).unwrap_or(0));
        set_word(bytes, TABLE_COUNT, count + 1);
        set_word(bytes, TABLE_USED, used + 1);
        set_word(bytes, table.offset(used as usize), hash);
        table.index(bytes, used as usize);
        Ok(table.row(used as usize))
    }

    /// Removes a live entry, as the library's `_delete` does.
    pub fn remove(self, bytes: &mut [u8], entry: usize) {
        let (home, last) = (self.home(self.hash(bytes, entry)), self.slots() - 1);
        let mut slots = (home..).take(self.slots());
        let Some(mut gap) = slots.find(|&slot| self.entry_in(bytes, slot) == Some(entry)) else { return };
        for slot in slots {
            let Some(later) = self.entry_in(bytes, slot) else { break };
            if slot.wrapping_sub(self.home(self.hash(bytes, later))) & last >= slot - gap {
                self.point(bytes, gap, later + 1);
                gap = slot;
            }
        }
        self.point(bytes, gap, 0);
        set_word(bytes, self.offset(entry), 0);
        let [count, used] = [TABLE_COUNT, TABLE_USED].map(|offset| word(bytes, offset).unwrap_or(0));
        let last_live = (0..used as usize).rev().find(|&entry| self.hash(bytes, entry) != 0);
        set_word(bytes, TABLE_COUNT, count.saturating_sub(1));
        set_word(bytes, TABLE_USED, last_live.map_or(0, |entry| entry as u64 + 1));
    }

    fn hash(self, bytes: &[u8], entry: usize) -> u64 {
        word(bytes, self.offset(entry)).unwrap_or(0)
    }

    fn home(self, hash: u64) -> usize {
        (hash >> self.shift()) as usize
    }

    fn place_of(self, slot: usize) -> usize {
        self.offset(self.capacity) + (slot & (self.slots() - 1)) * SLOT
    }

    fn entry_in(self, bytes: &[u8], slot: usize) -> Option<usize> {
        let number = u32::from_le_bytes(*bytes[self.place_of(slot)..].first_chunk()?) as usize;
        number.checked_sub(1).filter(|&entry| entry < self.capacity)
    }

    fn point(self, bytes: &mut [u8], slot: usize, number: usize) {
        bytes[self.place_of(slot)..][..SLOT].copy_from_slice(&(number as u32).to_le_bytes());
    }

    /// Drops removed entries and leaves room for more. Returns the table, whose slots are still empty, and its count.
    fn grow(buffers: &mut Buffers, handle: u64, entry_size: usize) -> Result<Option<(Self, usize)>, Failure> {
        let count = Self::entries(buffers.bytes(handle)?, entry_size).ok_or_else(malformed)?.count();
        let Some(table) = Self::holding(count + count / 2 + 1, entry_size) else { return Ok(None) };
        // Growing comes first, so that the table is still whole if there is no memory for it.
        let size = buffers.bytes(handle)?.len().max(table.size());
        buffers.resize(handle, size as u64)?;
        let bytes = buffers.bytes_mut(handle)?;
        let used = word(bytes, TABLE_USED).ok_or_else(malformed)? as usize;
        let mut kept = 0;
        for entry in (0..used).filter(|_| used != count) {
            if table.hash(bytes, entry) != 0 {
                bytes.copy_within(table.offset(entry)..table.offset(entry + 1), table.offset(kept));
                kept += 1;
            }
        }
        buffers.resize(handle, table.size() as u64)?;
        table.begin(buffers.bytes_mut(handle)?, count);
        Ok(Some((table, count)))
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
            set_word(bytes, offset, word as u64);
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
        let hash = self.hash(bytes, entry);
        let slot = self.free_slot(bytes, hash);
        self.point(bytes, slot, entry + 1);
        1 + (slot.wrapping_sub(self.home(hash)) & (self.slots() - 1))
    }
}

/// `(table, entry_size, hash) -> slot`: drops removed entries, leaves room for more, and finds a free slot for a hash.
pub(super) fn make_room(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let &[handle, entry_size @ 8..=u64::MAX, hash] = call.arguments else { return Err(malformed()) };
    let grown = Table::grow(call.buffers, handle, entry_size as usize)?;
    let (table, count) = grown.ok_or_else(|| call.raise("builtins.MemoryError", "a dict or set has too many keys"))?;
    let (mut entry, mut work) = (0, count);
    while entry < count {
        // Keys that were chosen to collide take many probes each, so a slice is counted in probes.
        let bytes = call.buffers.bytes_mut(handle)?;
        while entry < count && work < WORK_PER_SLICE {
            work += WORK_PER_PROBE * table.index(bytes, entry);
            entry += 1;
        }
        let spent = std::mem::take(&mut work) as u64;
        if !call.shares_objects {
            call.spend(embedder, spent)?;
        }
    }
    let slot = table.free_slot(call.buffers.bytes(handle)?, hash);
    call.answer(slot as u64);
    Ok(())
}
