//! Gives the compiler and deep kernels a stack of their own, since a thread's may be small, and a way back to the thread's.
//!
//! An embedder's own code may need that way back: CPython 3.14.0 aborts on a stack that it does not know.

use std::cell::Cell;
use std::io;
use std::ptr::NonNull;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{ScopedCoroutine, Yielder};

/// The stack that a thread is running on.
#[derive(Clone, Copy)]
struct Current {
    /// Its lowest address; the highest of all until that has been found out.
    limit: usize,
    /// `None` on the thread's own. It lives for as long as the thread is on this stack.
    way_back: Option<NonNull<WayBack<'static>>>,
}

struct WayBack<'a> {
    yielder: &'a Yielder<(), ()>,
    outer: Current,
}

thread_local! {
    static CURRENT: Cell<Current> = const { Cell::new(Current { limit: usize::MAX, way_back: None }) };
}

/// Runs an action with at least so many bytes of stack. A panic passes through.
#[inline(always)]
pub fn with_room<T>(bytes: usize, action: impl FnOnce() -> T) -> io::Result<T> {
    if has_room(bytes) || (find_limit() && has_room(bytes)) { Ok(action()) } else { on_new_stack(bytes, action) }
}

/// Runs an action on the stack that the thread began with, beneath what that already holds.
pub fn on_thread_stack<T>(action: impl FnOnce() -> T) -> T {
    fn step_back(action: &mut dyn FnMut()) {
        struct SameThread<F>(F);
        // SAFETY: the closure never leaves this thread. The bound is there to keep it from using the yielder, which it
        // could find only in `CURRENT`, and that is replaced while it runs.
        unsafe impl<F> Send for SameThread<F> {}
        let Some(way_back) = CURRENT.get().way_back else { return action() };
        // SAFETY: `on_new_stack` has it in `CURRENT` only while it is alive, further up the stack that we are on.
        let &WayBack { yielder, outer } = unsafe { way_back.as_ref() };
        let step = SameThread(|| noted_as(outer, || step_back(action)));
        yielder.on_parent_stack(move || { step }.0())
    }
    let (mut action, mut result) = (Some(action), None);
    step_back(&mut || result = action.take().map(|action| action()));
    result.expect("the action has run")
}

fn position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

#[inline]
fn has_room(bytes: usize) -> bool {
    position().saturating_sub(CURRENT.get().limit) >= bytes
}

/// Whether the limit was unknown, and now is known.
#[cold]
fn find_limit() -> bool {
    let remaining = (CURRENT.get().limit == usize::MAX).then(stacker::remaining_stack).flatten();
    remaining
        .inspect(|&bytes| CURRENT.set(Current { limit: position().saturating_sub(bytes), way_back: None }))
        .is_some()
}

/// The stack is mapped but not touched, so this costs microseconds.
#[cold]
fn on_new_stack<T>(bytes: usize, action: impl FnOnce() -> T) -> io::Result<T> {
    /// So that the action can ask for as much again, a few calls further down.
    const MARGIN: usize = 1 << 20;
    let stack = DefaultStack::new(bytes + MARGIN)?;
    let (limit, outer) = (stack.base().get() - bytes - MARGIN, CURRENT.get());
    let coroutine = ScopedCoroutine::with_stack(stack, |yielder, ()| {
        let way_back = WayBack { yielder, outer };
        noted_as(Current { limit, way_back: Some(NonNull::from(&way_back).cast()) }, action)
    });
    Ok(coroutine.scope(|mut coroutine| coroutine.resume(()).as_return().expect("it never yields")))
}

fn noted_as<T>(current: Current, action: impl FnOnce() -> T) -> T {
    struct Restore(Current);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }
    let _restore = Restore(CURRENT.replace(current));
    action()
}
