//! The buffers in which a derivative keeps what belongs to others, as `Import::Shadow` defines them.

use rustc_hash::FxHashMap;

use super::{Buffers, Storage};
use crate::Failure;

const OWNER_LIMIT: usize = 256;

/// For each owner that is alive, the shadow of each buffer. All but the shadows are indices in the table, and each entry
/// holds a reference to its shadow.
pub(super) type Shadows = Vec<(usize, FxHashMap<usize, u64>)>;

impl Buffers {
    pub fn size(&self, handle: u64) -> Result<u64, Failure> {
        Ok(self.bytes(handle)?.len() as u64)
    }

    /// A new buffer with the same bytes.
    pub fn duplicate(&mut self, handle: u64) -> Result<u64, Failure> {
        let copy = self.allocate(self.size(handle)?, false)?;
        let (target, [source]) = self.apart(copy, [handle])?;
        target.copy_from_slice(source);
        Ok(copy)
    }

    /// A new reference to the shadow of `like`, which becomes that of `handle` too.
    pub fn shadow(&mut self, owner: u64, handle: u64, like: u64) -> Result<u64, Failure> {
        [owner, handle, like].into_iter().try_for_each(|each| self.check_own(each))?;
        let (owner, size) = (self.index_of(owner), self.size(like)?);
        let known = self.shadows.iter().position(|(known, _)| *known == owner);
        let position = known.unwrap_or(self.shadows.len());
        if known.is_none() {
            // Each look and each death goes through the owners, of which an honest module has a few.
            (position < OWNER_LIMIT).then_some(()).ok_or_else(|| Failure::fault("too many derivatives are open"))?;
            self.shadows.push((owner, FxHashMap::default()));
        }
        let shadow = match self.shadows[position].1.get(&self.index_of(like)) {
            Some(&shadow) => self.retain(shadow).map(|()| shadow)?,
            None if matches!(self.get(like)?.storage, Storage::Record(_)) => self.allocate_record(size, false)?,
            None => self.allocate(size, true)?,
        };
        // Allocating may have collected a cycle, and with it an owner.
        for index in [like, handle].map(|each| self.index_of(each)) {
            let table = self.shadows.iter_mut().find(|(known, _)| *known == owner).map(|(_, table)| table);
            let replaced = table.and_then(|table| table.insert(index, shadow));
            if replaced != Some(shadow) {
                self.add_reference(shadow)?;
                replaced.map_or(Ok(()), |replaced| self.drop_references(replaced, 1))?;
            }
        }
        Ok(shadow)
    }

    /// Lists the references that end with a buffer: to its shadows, and to those that it owns.
    #[cold]
    pub(super) fn orphan_shadows(&mut self, index: usize, orphans: &mut Vec<(u64, u64)>) {
        self.shadows.retain_mut(|(owner, table)| {
            orphans.extend(table.remove(&index).map(|shadow| (shadow, 1)));
            orphans.extend(table.values().filter(|_| *owner == index).map(|&shadow| (shadow, 1)));
            *owner != index
        });
    }
}
