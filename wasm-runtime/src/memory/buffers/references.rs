//! Counts the references that a call, and the containers, hold to each buffer that can be freed.

use super::Buffers;
use crate::Failure;

impl Buffers {
    /// Gives the call a reference.
    #[inline]
    pub fn retain(&mut self, handle: u64) -> Result<(), Failure> {
        if self.add_reference(handle)? {
            self.note_held(handle);
        }
        Ok(())
    }

    /// Drops one of the call's references.
    pub fn release(&mut self, handle: u64) -> Result<(), Failure> {
        if self.held.is_some() && self.is_counted(handle)? {
            self.note_let_go(handle)?;
        }
        self.drop_references(handle, 1)
    }

    /// Whether there is only one reference to the buffer.
    pub fn is_alone(&self, handle: u64) -> bool {
        self.get(handle).is_ok_and(|buffer| buffer.references == 1)
    }

    /// Makes the parent hold a reference to the child.
    pub fn adopt(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        if !self.add_reference(child)? {
            return Ok(());
        }
        let is_resident = self.is_resident();
        let buffer = self.get_mut(parent)?;
        let (children, is_kept) = (buffer.children.get_or_insert_default(), buffer.is_kept);
        let is_charged = if is_resident {
            children.add(child) == 1
        } else {
            children.append(child);
            false
        };
        // The link that closes a cycle leads to a buffer that has links itself.
        self.cycles.are_possible |= self.get(child)?.children.is_some();
        if is_kept {
            self.mark_kept(child)?;
        }
        if is_charged { self.ledger.charge(self.link_bytes()) } else { Ok(()) }
    }

    pub fn disown(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        if !self.is_counted(child)? {
            return Ok(());
        }
        match self.get_mut(parent)?.children.as_mut().and_then(|children| children.remove(child)) {
            None => return Err(Failure::fault(format_args!("buffer {parent} does not hold buffer {child}"))),
            Some(0) => self.ledger.refund(self.link_bytes()),
            Some(_) => {}
        }
        self.drop_references(child, 1)
    }

    /// Gives the call a reference to each buffer that this one holds, and returns them.
    pub fn retain_children(&mut self, parent: u64) -> Result<Vec<u64>, Failure> {
        let children = self.get(parent)?.children.iter().flat_map(|children| children.iter());
        let handles: Vec<_> = children.map(|(child, _)| child).collect();
        handles.iter().try_for_each(|&child| self.retain(child))?;
        Ok(handles)
    }

    pub(crate) fn disown_all(&mut self, parent: u64) -> Result<(), Failure> {
        let Some(children) = self.get_mut(parent)?.children.take() else { return Ok(()) };
        self.ledger.refund(children.len() as u64 * self.link_bytes());
        children.iter().try_for_each(|(child, count)| self.drop_references(child, count))
    }

    /// Returns whether the buffer is counted.
    #[inline]
    pub(super) fn add_reference(&mut self, handle: u64) -> Result<bool, Failure> {
        let is_counted = self.is_counted(handle)?;
        if is_counted {
            let index = self.index_of(handle);
            self.table[index].references += 1;
        }
        Ok(is_counted)
    }

    #[inline]
    pub(super) fn drop_references(&mut self, handle: u64, count: u64) -> Result<(), Failure> {
        // A work list, because a chain of containers can be longer than any stack.
        let (mut next, mut orphans) = (Some((handle, count)), Vec::new());
        while let Some((handle, count)) = next {
            if self.is_counted(handle)? {
                let index = self.index_of(handle);
                let buffer = &mut self.table[index];
                buffer.references = buffer.references.saturating_sub(count);
                if buffer.references == 0 {
                    self.bury(index, &mut orphans);
                }
            }
            next = orphans.pop();
        }
        Ok(())
    }

    /// Ends a buffer that has no references, and lists those that it held.
    #[inline]
    pub(super) fn bury(&mut self, index: usize, orphans: &mut Vec<(u64, u64)>) {
        let buffer = &mut self.table[index];
        let (bytes, mut links) = (buffer.charged_bytes(), 0);
        buffer.is_kept = false;
        if let Some(children) = buffer.children.take() {
            links = children.len() as u64;
            orphans.extend(children.iter());
        }
        if !self.shadows.is_empty() {
            self.orphan_shadows(index, orphans);
        }
        self.ledger.refund(bytes + links * self.link_bytes());
        self.park_or_free((self.callers.len() + index) as u64);
    }

    #[inline]
    pub(super) fn is_counted(&self, handle: u64) -> Result<bool, Failure> {
        Ok(self.get(handle)?.references > 0 && self.index_of(handle) < self.table.len())
    }
}
