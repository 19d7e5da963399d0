//! The instance of a resident module, which serves one call.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use kernbox_compiler::{Compiled, abi};
use wasmtime::{
    AsContextMut, Extern, FrameInfo, Global, InstancePre, Memory, Module, ModuleExport, Store, StoreContextMut,
    UpdateDeadline, Val, WasmBacktrace,
};

use super::{Instance, State, arity_of};
use crate::resident::{Heap, Ticking};
use crate::system::heaps::instantiating;
use crate::{Buffers, Failure, Limits};

/// Room for the buffers that are parked, and for rounding.
const HEAP_MARGIN: usize = 8 << 20;

/// Found once, since a search by name would be most of the cost of an instance.
pub struct Exports {
    /// An instance of any other module does not have it.
    entry: ModuleExport,
    arity: (usize, usize),
    heap: ModuleExport,
    bases: Vec<ModuleExport>,
}

impl Exports {
    pub fn of(module: &Module, slots: usize) -> Result<Self> {
        let find = |name: &str| module.get_export_index(name).with_context(|| format!("no export `{name}`"));
        let base = |slot| {
            let name = abi::base_name(slot);
            let ty = module.get_export(&name).and_then(|export| export.global().cloned());
            ensure!(
                ty.is_some_and(|ty| ty.mutability().is_var() && ty.content().is_i32()),
                "`{name}` is no mutable i32"
            );
            find(&name)
        };
        Ok(Self {
            entry: find(abi::ENTRY)?,
            arity: arity_of(module)?,
            heap: find(abi::HEAP)?,
            bases: (0..slots).map(base).collect::<Result<_>>()?,
        })
    }
}

pub struct Residence {
    heap: Arc<Heap>,
    memory: Memory,
    /// The size of the heap that Wasmtime knows of. Only bulk instructions go by it.
    known_size: usize,
    /// For each slot, its global and the handle that it is bound to.
    slots: Vec<(Global, u64)>,
    ticking: Ticking,
    last_line: Option<u32>,
}

impl Residence {
    pub(super) fn note_line(&mut self, compiled: &Compiled, error: &wasmtime::Error) {
        let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
        self.last_line =
            frames.iter().filter_map(FrameInfo::module_offset).find_map(|offset| compiled.line_at(offset as u32));
    }
}

impl Drop for Residence {
    fn drop(&mut self) {
        self.heap.close();
    }
}

impl Instance {
    pub fn last_line(&self) -> Option<u32> {
        self.store.data().residence.as_ref()?.last_line
    }

    pub fn resident(
        linked: &InstancePre<State>,
        compiled: &Arc<Compiled>,
        exports: &Exports,
        limits: Limits,
    ) -> Result<Self> {
        // The limit is on what is allocated, and the gaps in between may take as much again.
        let ceiling =
            (limits.memory() as usize).saturating_mul(2).saturating_add(HEAP_MARGIN + compiled.constants.len());
        let heap = Arc::new(Heap::new(ceiling).context("the system refused 4 GiB of address space for a heap")?);
        let mut store = Store::new(linked.module().engine(), State::new(compiled, Buffers::within(heap.clone())));
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(check_limits);
        let instance = instantiating(&heap, || linked.instantiate(&mut store))?;

        let mut find = |export| instance.get_module_export(&mut store, export);
        let entry = find(&exports.entry).and_then(Extern::into_func).context("no entry point")?;
        let memory = find(&exports.heap).and_then(Extern::into_memory).context("the heap is no memory")?;
        let slots = exports.bases.iter().map(|base| Some((find(base)?.into_global()?, abi::NULL_BUFFER)));
        let slots = slots.collect::<Option<_>>().context("a slot is no global")?;
        let residence =
            Residence { known_size: heap.size(), heap, memory, slots, ticking: Ticking::start()?, last_line: None };
        store.data_mut().residence = Some(Box::new(residence));
        Ok(Self {
            store,
            entry,
            arity: exports.arity,
            task: None,
            resume: None,
            words: Vec::new(),
            raw: Vec::new(),
            failure: None,
        })
    }
}

fn check_limits(mut store: StoreContextMut<State>) -> wasmtime::Result<UpdateDeadline> {
    let state = store.data_mut();
    let polled = crate::imports::poll(state);
    let checked = polled
        .and_then(|()| state.residence.as_mut().map_or(Ok(()), |it| it.ticking.follow_fork().map_err(Failure::fault)));
    checked.map(|()| UpdateDeadline::Continue(1)).map_err(|failure| state.unwind(failure))
}

pub(super) fn bind(mut store: StoreContextMut<State>, slot: u64, handle: u64) -> Result<(), Failure> {
    let State { residence, buffers, .. } = store.data_mut();
    let found = residence.as_mut().and_then(|residence| residence.slots.get_mut(slot as usize));
    let (_, bound) = found.ok_or_else(|| Failure::fault(format_args!("there is no slot {slot}")))?;
    *bound = buffers.move_slot(slot as usize, *bound, handle)?;
    refresh(store, slot as usize);
    Ok(())
}

pub(super) fn refresh(mut store: StoreContextMut<State>, slot: usize) {
    let State { residence: Some(residence), buffers, .. } = store.data_mut() else { return };
    let ((global, handle), memory) = (residence.slots[slot], residence.memory);
    // An empty buffer may lie outside the heap, and then any address will do.
    let address = buffers.seen_through(slot, handle, false).base.addr().get().checked_sub(residence.heap.base().addr());
    let size = residence.heap.size();
    if std::mem::replace(&mut residence.known_size, size) != size {
        memory.grow(store.as_context_mut(), 0).expect("growing by nothing always succeeds");
    }
    global.set(store, Val::I32(address.unwrap_or(0) as i32)).expect("the global was checked to be a mutable i32");
}
