//! The memory slots of an instance, and the buffer that each shows.

use anyhow::{Context, Result};
use kernbox_compiler::{Memory, abi};
use wasmtime::{AsContextMut, StoreContextMut};

use super::{State, residence};
use crate::Failure;
use crate::memory::{Margin, Window};
use crate::scan::SlotUse;

pub(super) struct Slot {
    memory: wasmtime::Memory,
    window: Window,
    margin: Margin,
    stores: bool,
    handle: u64,
    /// The next of the slots that are bound along with this one.
    follower: Option<usize>,
}

/// Makes a slot of each of a new instance's memories, which have these windows.
pub(super) fn create(
    mut store: StoreContextMut<State>,
    instance: wasmtime::Instance,
    windows: Vec<Window>,
    uses: &[SlotUse],
    memories: &[Memory],
) -> Result<()> {
    for (index, (window, &SlotUse { stores, reach })) in windows.into_iter().zip(uses).enumerate() {
        let name = abi::memory_name(index);
        let memory = instance.get_memory(&mut store, &name).with_context(|| format!("no export `{name}`"))?;
        let slots = &mut store.data_mut().slots;
        let follower = match memories[index] {
            Memory::Follower(leader) => {
                slots.get_mut(leader).context("a slot follows a later one")?.follower.replace(index)
            }
            _ => None,
        };
        let margin = Margin::new(reach.unwrap_or(0));
        slots.push(Slot { memory, window, margin, stores, handle: abi::NULL_BUFFER, follower });
        refresh(store.as_context_mut(), index);
    }
    Ok(())
}

/// Binds every slot as a call starts. `parameter` gives the handle in a word of its arguments.
#[inline(always)]
pub(super) fn bind_all(
    mut store: StoreContextMut<State>,
    memories: &[Memory],
    parameter: impl Fn(usize) -> u64,
) -> Result<(), Failure> {
    for (slot, memory) in memories.iter().enumerate() {
        let handle = match *memory {
            Memory::Parameter(word) => parameter(word),
            Memory::Constants => abi::CONSTANTS_BUFFER,
            Memory::Records => store.data_mut().buffers.arena()?,
            Memory::Dynamic => abi::NULL_BUFFER,
            Memory::Follower(_) => continue,
        };
        bind(store.as_context_mut(), slot as u64, handle)?;
    }
    Ok(())
}

/// Points a slot at a buffer.
#[inline(always)]
pub fn bind(mut store: StoreContextMut<State>, slot: u64, handle: u64) -> Result<(), Failure> {
    if store.data().residence.is_some() {
        return residence::bind(store, slot, handle);
    }
    let mut next = Some(slot as usize);
    while let Some(index) = next {
        let State { slots, buffers, .. } = store.data_mut();
        let bound = slots.get_mut(index).ok_or_else(|| Failure::fault(format_args!("there is no slot {slot}")))?;
        (bound.handle, next) = (buffers.move_slot(index, bound.handle, handle)?, bound.follower);
        refresh(store.as_context_mut(), index);
    }
    Ok(())
}

/// Brings up to date the slots whose buffers have moved or been freed.
#[inline]
pub fn refresh_stale_slots(mut store: StoreContextMut<State>) {
    let mut stale = store.data_mut().buffers.take_stale_slots();
    if stale == u128::MAX {
        return refresh_all(store);
    }
    while stale != 0 {
        refresh(store.as_context_mut(), stale.trailing_zeros() as usize);
        stale &= stale - 1;
    }
}

/// After other calls have been in the table, and have put their own slots on its buffers.
#[cold]
fn refresh_all(mut store: StoreContextMut<State>) {
    for index in 0..store.data().slots.len() {
        let State { slots, buffers, .. } = store.data_mut();
        let handle = &mut slots[index].handle;
        *handle = buffers.move_slot(index, *handle, *handle).unwrap_or(abi::NULL_BUFFER);
        refresh(store.as_context_mut(), index);
    }
}

#[inline(always)]
fn refresh(mut store: StoreContextMut<State>, index: usize) {
    let State { slots, buffers, .. } = store.data_mut();
    let Some(slot) = slots.get_mut(index) else { return residence::refresh(store, index) };
    let span = slot.margin.shorten(buffers.seen_through(index, slot.handle, slot.stores));
    // SAFETY: the table vouches for the span until it marks the slot stale or is cleared. Imports
    // refresh stale slots before they return, and a call binds every slot before it starts.
    if unsafe { slot.window.show(span) } {
        prefetch(span.base.as_ptr());
        reload(slot.memory, store);
    }
}

/// A list's length comes first and is read at once, so its miss in the cache may as well overlap with the reload.
#[inline(always)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, which never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// Has Wasmtime read a window's base and length again.
#[inline(never)]
fn reload(memory: wasmtime::Memory, store: StoreContextMut<State>) {
    memory.grow(store, 0).expect("growing by nothing always succeeds");
}
