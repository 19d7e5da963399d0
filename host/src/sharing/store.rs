//! The one table in which typed containers and instances of jitclasses live, and the objects that stand for them.

use std::cell::RefCell;
use std::sync::{LazyLock, Mutex, MutexGuard};

use kernbox_compiler::types::Type;
use kernbox_runtime::{Buffers, LastingTable, Limits};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple, PyType, PyWeakrefReference};
use rustc_hash::FxHashMap;

use super::kept::Kept;
use super::turns::{NUMBA, OBJECTS, Turn};
use crate::errors::stopped;
use crate::ffi::cpython::{new_instance, set_attribute};
use crate::once::intern;
use crate::values::type_objects;

/// Locked only under the GIL, and never while Python code runs.
static STORE: LazyLock<Mutex<Store>> =
    LazyLock::new(|| Mutex::new(Store { table: Some(LastingTable::default()), ..Store::default() }));

#[derive(Default)]
struct Store {
    /// `None` while a call has it.
    table: Option<LastingTable>,
    /// The handles that Python has let go of meanwhile.
    abandoned: Vec<u64>,
    /// By handle, the object that stands for a buffer, with the number of its [`Kept`].
    wrappers: FxHashMap<u64, (Py<PyWeakrefReference>, u64)>,
    last_number: u64,
}

fn store() -> MutexGuard<'static, Store> {
    STORE.lock().expect("nothing panics while holding the store")
}

/// It is there for whoever has the turn, unless this interrupts that thread's own use of it.
pub(super) fn take_table(_turn: &Turn) -> PyResult<LastingTable> {
    let table = store().table.take();
    table.ok_or_else(|| {
        PyRuntimeError::new_err("a typed container or a jitclass cannot be used by code that interrupts their use")
    })
}

/// The GIL must be held.
pub(super) fn put_back(table: LastingTable) {
    let mut store = store();
    store.table = Some(table);
    tidy(store, false);
}

/// Frees what Python has abandoned, unless a call has the table. The lock is kept, so that no call finds it missing.
fn tidy(mut store: MutexGuard<Store>, frees_cycles: bool) {
    let Some(mut table) = store.table.take() else { return };
    if frees_cycles || !store.abandoned.is_empty() {
        let mut buffers = Buffers::unlimited();
        buffers.enter(table);
        // Each was held, so none can be missing.
        store.abandoned.drain(..).for_each(|handle| _ = buffers.let_go(handle));
        if frees_cycles {
            buffers.free_cycles();
        }
        table = buffers.leave().expect("it has just entered");
    }
    let departed = table.take_departed();
    store.table = Some(table);
    drop(store);
    // This may run any code.
    drop(departed);
}

/// Calls a function while no other thread uses a kept object, or makes one of a container.
#[pyfunction]
#[pyo3(signature = (function, *arguments))]
pub fn in_turn<'py>(function: &Bound<'py, PyAny>, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    let _turn = OBJECTS.take(function.py(), Limits::default())?;
    function.call1(arguments)
}

pub(super) fn with_table<T>(py: Python, action: impl FnOnce(&mut Buffers) -> PyResult<T>) -> PyResult<T> {
    struct Inside(Buffers);
    impl Drop for Inside {
        fn drop(&mut self) {
            self.0.leave().into_iter().for_each(put_back);
        }
    }
    let (turn, mut inside) = (OBJECTS.take(py, Limits::default())?, Inside(Buffers::unlimited()));
    inside.0.enter(take_table(&turn)?);
    let result = action(&mut inside.0);
    drop(inside);
    result
}

/// Ends Python's hold on a buffer. It never waits, since any code can cause it.
pub(super) fn abandon(handle: u64, number: u64) {
    let mut store = store();
    let is_current = store.wrappers.get(&handle).is_some_and(|(_, known)| *known == number);
    let reference = is_current.then(|| store.wrappers.remove(&handle));
    store.abandoned.push(handle);
    tidy(store, false);
    drop(reference);
}

/// Makes an object the one that stands for a buffer.
pub(super) fn attach(
    owner: &Bound<PyAny>,
    buffers: &mut Buffers,
    ty: &Type,
    handle: u64,
    follows_numba: bool,
) -> PyResult<()> {
    let (py, reference) = (owner.py(), PyWeakrefReference::new(owner)?.unbind());
    buffers.mark_kept(handle).and_then(|()| buffers.hold(handle)).map_err(|failure| stopped(py, &failure))?;
    let mut store = store();
    store.last_number += 1;
    let number = store.last_number;
    let replaced = store.wrappers.insert(handle, (reference, number));
    drop(store);
    drop(replaced);
    let kept = Bound::new(py, Kept::new(handle, number, ty.clone(), follows_numba))?;
    set_attribute(owner, intern!(py, "_kernbox_kept"), kept.as_any())
}

/// The object that stands for a buffer, which is a new one of this class if there is none.
pub fn wrapper<'py>(
    class: &Bound<'py, PyType>,
    buffers: &mut Buffers,
    ty: &Type,
    handle: u64,
    follows_numba: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let reference = store().wrappers.get(&handle).map(|(reference, _)| reference.bind(class.py()).clone());
    if let Some(known) = reference.and_then(|reference| reference.upgrade()) {
        return Ok(known);
    }
    let made = new_instance(class)?;
    attach(&made, buffers, ty, handle, follows_numba).map(|()| made)
}

/// Where a typed container or an instance of a `jitclass` lives. A container that has no type yet takes the given one
/// or that of its items, and stays in Python if those cannot be kept.
pub fn kept_part<'py>(value: &Bound<'py, PyAny>, ty: Option<&Type>) -> PyResult<Option<Bound<'py, Kept>>> {
    let py = value.py();
    let read = || PyResult::Ok(value.getattr(intern!(py, "_kernbox_kept"))?.cast_into().ok());
    if let Some(kept) = read()? {
        return Ok(Some(kept));
    }
    value.call_method1("_move_in", (ty.map(|ty| type_objects::from_type(py, ty)).transpose()?,))?;
    read()
}

/// Frees the kept objects that only refer to each other, unless a call is among them.
#[pyfunction]
pub fn free_cycles() {
    tidy(store(), true);
}

thread_local!(static TURN_OF_FORK: RefCell<Option<Turn>> = const { RefCell::new(None) });

/// A child would never get back the table from a thread that it lacks.
#[pyfunction]
fn before_fork(py: Python) -> PyResult<()> {
    TURN_OF_FORK.set(Some(OBJECTS.take(py, Limits::default())?));
    Ok(())
}

#[pyfunction]
fn after_fork() {
    TURN_OF_FORK.take();
}

#[pyfunction]
fn after_fork_in_child() {
    [&OBJECTS, &NUMBA].into_iter().for_each(|turns| turns.forget_other_threads());
    after_fork();
}

pub fn prepare_for_forks(module: &Bound<PyModule>) -> PyResult<()> {
    let hooks = [
        ("before", wrap_pyfunction!(before_fork, module)?),
        ("after_in_parent", wrap_pyfunction!(after_fork, module)?),
        ("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?),
    ];
    let py = module.py();
    py.import("kernbox._system")?.call_method("register_at_fork", (), Some(&hooks.into_py_dict(py)?)).map(drop)
}
