//! The table of a task. It can read its caller's table, and change only its own.

use std::ptr::NonNull;

use super::{Buffer, Buffers, number_of};
use crate::Failure;
use crate::memory::Ledger;

/// A caller's table, which cannot change while this exists.
pub(crate) struct TaskLoan<'a> {
    table: &'a [Buffer],
    ledger: Ledger,
    arena: u64,
}

// SAFETY: a span is only an address and a length, and nothing else in a table changes through a shared reference.
unsafe impl Sync for TaskLoan<'_> {}

/// The table of a [`TaskLoan`], with its lifetime erased because a store's data is `'static`. Empty outside a task.
#[derive(Debug)]
pub(super) struct CallerBuffers(NonNull<[Buffer]>);

// SAFETY: it is a shared reference, and a loan is `Sync`.
unsafe impl Send for CallerBuffers {}

impl Default for CallerBuffers {
    #[inline]
    fn default() -> Self {
        Self(NonNull::from(&[][..]))
    }
}

impl CallerBuffers {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(&self, handle: u64) -> Option<&Buffer> {
        // SAFETY: `begin_tasks` was promised the table until it is cleared, which empties this.
        unsafe { self.0.as_ref() }.get(number_of(handle))
    }
}

impl Buffers {
    /// `None` within a task.
    pub(crate) fn lend_to_tasks(&self) -> Option<TaskLoan<'_>> {
        let loan = || TaskLoan { table: &self.table, ledger: self.ledger.shared(), arena: self.records.arena };
        (self.callers.len() == 0).then(loan)
    }

    /// Lets an empty table see the caller's buffers under their own handles.
    ///
    /// # Safety
    ///
    /// Once the caller's table changes, only [`Self::clear`] may be called on this one.
    pub(crate) unsafe fn begin_tasks(&mut self, loan: &TaskLoan) {
        self.ledger = loan.ledger.shared();
        self.callers = CallerBuffers(loan.table.into());
        self.records.arena = loan.arena;
    }

    /// Frees what a task has not released. Every slot must be bound again before the next.
    pub(crate) fn end_task(&mut self) {
        // Otherwise all that is left is parked, which the next task can use.
        if !self.ledger.is_empty() {
            self.table.clear();
            self.free_handles.clear();
            self.parked.clear();
            self.ledger.refund_all();
        }
    }

    /// Takes a failed task's own buffers, under the same handles, since its exception may name them.
    pub(crate) fn take_over(&mut self, task: &mut Self) {
        for buffer in task.table.drain(..) {
            // Each then lives until the call ends, whatever holds it.
            let handle = self.append(|| Buffer { slots: 0, references: 1, children: None, ..buffer });
            self.note_held(handle);
        }
    }

    #[inline]
    pub(super) fn check_own(&self, handle: u64) -> Result<(), Failure> {
        self.get(handle)?;
        if number_of(handle) < self.callers.len() {
            return Err(Failure::fault(format_args!("a task can only read and write its caller's buffer {handle}")));
        }
        Ok(())
    }
}
