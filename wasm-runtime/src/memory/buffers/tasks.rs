//! The table of a task, which starts with the buffers of its caller, all as lent.

use super::{Buffer, Buffers, Span, Storage};
use crate::Failure;
use crate::memory::Ledger;

/// A caller's table, which cannot change while this exists.
pub(crate) struct TaskLoan<'a> {
    table: &'a [Buffer],
    ledger: Ledger,
}

// SAFETY: a span is only an address and a length, and nothing else in a table changes through a shared reference.
unsafe impl Sync for TaskLoan<'_> {}

impl Buffers {
    pub(crate) fn lend_to_tasks(&self) -> TaskLoan<'_> {
        TaskLoan { table: &self.table, ledger: self.ledger.shared() }
    }

    /// Starts an empty table with the caller's buffers under their own handles.
    ///
    /// # Safety
    ///
    /// The caller's table must not change while this one is used, until [`Self::clear`].
    pub(crate) unsafe fn begin_tasks(&mut self, loan: &TaskLoan) {
        self.ledger = loan.ledger.shared();
        self.inherited = loan.table.len();
        self.table.extend(loan.table.iter().map(|buffer| match buffer.is_live() {
            true => Buffer::new(buffer.span, Storage::Lent { writable: buffer.is_writable() }, 0),
            false => Buffer::new(Span::EMPTY, Storage::Free, 0),
        }));
    }

    /// Frees what a task has not released. Every slot must be bound again before the next.
    pub(crate) fn end_task(&mut self) {
        // Otherwise all that is left is parked, which the next task can use.
        if !self.ledger.is_empty() {
            self.table.truncate(self.inherited);
            self.free_handles.clear();
            self.parked.clear();
            self.ledger.refund_all();
        }
    }

    /// Takes a failed task's own buffers, under the same handles, since its exception may name them.
    pub(crate) fn take_over(&mut self, task: &mut Self) {
        self.table.extend(task.table.drain(task.inherited..).map(|buffer| Buffer { slots: 0, ..buffer }));
    }

    pub(super) fn check_parent(&self, parent: u64) -> Result<(), Failure> {
        self.get(parent)?;
        if parent < self.inherited as u64 {
            return Err(Failure::fault(format_args!("a task cannot change what its caller's buffer {parent} holds")));
        }
        Ok(())
    }
}
