//! The references that one buffer holds to others.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Up to this many are quicker to search than to hash.
const FEW: usize = 8;

/// How many references there are to each handle.
#[derive(Debug)]
pub(super) enum Children {
    Few(SmallVec<[(u64, u64); 2]>),
    Many(FxHashMap<u64, u64>),
    /// An entry for each reference. Most large containers only grow and are then freed whole, which needs no search.
    Listed(Vec<u64>),
}

impl Default for Children {
    fn default() -> Self {
        Self::Few(SmallVec::new())
    }
}

impl Children {
    /// The number of entries, which is that of the handles unless any was [appended](Self::append).
    pub fn len(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(many) => many.len(),
            Self::Listed(listed) => listed.len(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let (few, many, listed) = match self {
            Self::Few(few) => (&few[..], None, &[][..]),
            Self::Many(many) => (&[][..], Some(many), &[][..]),
            Self::Listed(listed) => (&[][..], None, &listed[..]),
        };
        let many = many.into_iter().flatten().map(|(&child, &count)| (child, count));
        few.iter().copied().chain(many).chain(listed.iter().map(|&child| (child, 1)))
    }

    /// As [`Self::add`], where the count is of no interest.
    #[inline]
    pub fn append(&mut self, child: u64) {
        match self {
            Self::Listed(listed) => listed.push(child),
            Self::Few(few) if few.len() == FEW && few.iter().all(|&(_, count)| count == 1) => {
                *self = Self::Listed(few.iter().map(|&(known, _)| known).chain([child]).collect());
            }
            _ => _ = self.add(child),
        }
    }

    fn start_hashing(&mut self) {
        let mut many = FxHashMap::default();
        self.iter().for_each(|(child, count)| *many.entry(child).or_default() += count);
        *self = Self::Many(many);
    }

    /// Returns the new count.
    pub fn add(&mut self, child: u64) -> u64 {
        if matches!(self, Self::Few(few) if few.len() == FEW) {
            self.start_hashing();
        }
        let count = match self {
            Self::Listed(_) => {
                self.start_hashing();
                return self.add(child);
            }
            Self::Many(many) => many.entry(child).or_default(),
            Self::Few(few) => {
                let position = few.iter().position(|&(known, _)| known == child).unwrap_or_else(|| {
                    few.push((child, 0));
                    few.len() - 1
                });
                &mut few[position].1
            }
        };
        *count += 1;
        *count
    }

    /// Returns the count that is left, or `None` if there was none.
    pub fn remove(&mut self, child: u64) -> Option<u64> {
        let count = match self {
            Self::Listed(_) => {
                self.start_hashing();
                return self.remove(child);
            }
            Self::Many(many) => many.get_mut(&child)?,
            Self::Few(few) => &mut few.iter_mut().find(|(known, _)| *known == child)?.1,
        };
        *count -= 1;
        let left = *count;
        match self {
            Self::Many(many) if left == 0 => _ = many.remove(&child),
            Self::Few(few) if left == 0 => few.retain(|(known, _)| *known != child),
            _ => {}
        }
        Some(left)
    }
}
