//! Counts the references that a module, and its containers, hold to each allocated buffer.

use super::Buffers;
use crate::Failure;

impl Buffers {
    pub fn retain(&mut self, handle: u64) -> Result<(), Failure> {
        if self.is_counted(handle)? {
            self.get_mut(handle)?.references += 1;
        }
        Ok(())
    }

    pub fn release(&mut self, handle: u64) -> Result<(), Failure> {
        // A work list, because a chain of containers can be longer than any stack.
        let mut orphans = Vec::new();
        self.drop_references(handle, 1, &mut orphans)?;
        while let Some((child, count)) = orphans.pop() {
            self.drop_references(child, count, &mut orphans)?;
        }
        Ok(())
    }

    /// Makes the parent hold a reference to the child.
    pub fn adopt(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        let mut is_new = false;
        if self.is_counted(child)? {
            let count = self.get_mut(parent)?.children.get_or_insert_default().entry(child).or_default();
            *count += 1;
            is_new = *count == 1;
        }
        self.retain(child)?;
        if is_new && self.is_resident() { self.ledger.charge(self.link_bytes()) } else { Ok(()) }
    }

    pub fn disown(&mut self, parent: u64, child: u64) -> Result<(), Failure> {
        self.check_own(parent)?;
        if !self.is_counted(child)? {
            return Ok(());
        }
        let children = self.get_mut(parent)?.children.get_or_insert_default();
        match children.remove(&child) {
            None => return Err(Failure::fault(format_args!("buffer {parent} does not hold buffer {child}"))),
            Some(1) => self.ledger.refund(self.link_bytes()),
            Some(count) => drop(children.insert(child, count - 1)),
        }
        self.release(child)
    }

    #[inline]
    fn drop_references(&mut self, handle: u64, count: u64, orphans: &mut Vec<(u64, u64)>) -> Result<(), Failure> {
        if !self.is_counted(handle)? {
            return Ok(());
        }
        let buffer = self.get_mut(handle)?;
        buffer.references = buffer.references.saturating_sub(count);
        if buffer.references > 0 {
            return Ok(());
        }
        let links = buffer.children.as_ref().map_or(0, |children| children.len() as u64);
        if let Some(children) = buffer.children.take() {
            orphans.extend(*children);
        }
        let length = buffer.span.length;
        self.ledger.refund(length as u64 + Self::OVERHEAD + links * self.link_bytes());
        self.park_or_free(handle);
        Ok(())
    }

    #[inline]
    fn is_counted(&self, handle: u64) -> Result<bool, Failure> {
        Ok(self.get(handle)?.references > 0 && handle as usize >= self.callers.len())
    }
}
