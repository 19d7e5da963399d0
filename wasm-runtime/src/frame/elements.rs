//! Which bytes are an array's own, and how to copy those and no others.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::Geometry;

/// Evenly spaced places, from the lowest address up.
#[derive(Clone, Copy, Debug)]
struct Level {
    stride: usize,
    count: usize,
}

/// The bytes of an array that has elements. Axes whose places fall on one grid make one level, so a
/// contiguous array, a broadcast one and a sliding window are each a single run of bytes.
#[derive(Clone, Debug)]
pub(super) struct Elements {
    /// By rising stride. The first is the run of bytes.
    levels: SmallVec<[Level; 4]>,
    /// For each axis, its length, its stride, and its level if it moves at all.
    axes: SmallVec<[(usize, isize, Option<usize>); 4]>,
    /// The parts of a record that are fields, if it has gaps. The run is then one record.
    fields: Option<Vec<Range<usize>>>,
}

/// Where the elements lie in a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spacing {
    /// As in the original, which arrays that overlap need.
    Kept,
    Packed,
}

impl Elements {
    pub fn new(geometry: Geometry, fields: Option<Vec<Range<usize>>>) -> Self {
        let mut axes: SmallVec<[_; 4]> =
            geometry.shape.iter().zip(geometry.strides).map(|(&length, &stride)| (length, stride, None)).collect();
        let mut moving: SmallVec<[_; 4]> = axes.iter_mut().filter(|axis| axis.0 > 1 && axis.1 != 0).collect();
        moving.sort_by_key(|axis| axis.1.unsigned_abs());
        let mut levels: SmallVec<[Level; 4]> = smallvec![Level { stride: 1, count: geometry.item_size }];
        for (length, stride, level) in moving {
            let (stride, last) = (stride.unsigned_abs(), levels.len() - 1);
            let steps = stride / levels[last].stride;
            if stride.is_multiple_of(levels[last].stride)
                && steps <= levels[last].count
                && (last > 0 || fields.is_none())
            {
                levels[last].count += steps * (*length - 1);
            } else {
                levels.push(Level { stride, count: *length });
            }
            *level = Some(levels.len() - 1);
        }
        Self { levels, axes, fields }
    }

    /// The size of a packed copy; `None` if levels interleave, when packing could part elements that are one.
    pub fn packed_size(&self) -> Option<usize> {
        let (mut extent, mut size) = (1, 1);
        for level in &self.levels {
            (level.stride >= extent).then_some(())?;
            extent += level.stride * level.count.saturating_sub(1);
            size *= level.count;
        }
        Some(size)
    }

    /// Whether a packed copy has no byte but those that are copied.
    pub fn fills_its_copy(&self) -> bool {
        self.fields.is_none()
    }

    fn stride_of(&self, level: usize, spacing: Spacing) -> usize {
        match spacing {
            Spacing::Kept => self.levels[level].stride,
            Spacing::Packed => self.levels[..level].iter().map(|inner| inner.count).product(),
        }
    }

    /// The strides of a copy.
    pub fn strides(&self, spacing: Spacing) -> impl Iterator<Item = isize> {
        self.axes.iter().map(move |&(_, stride, level)| match level {
            Some(level) => stride / self.levels[level].stride as isize * self.stride_of(level, spacing) as isize,
            None => stride,
        })
    }

    /// The bytes of a copy that come before its first element.
    pub fn lead(&self, spacing: Spacing) -> usize {
        let reaches =
            self.strides(spacing).zip(&self.axes).map(|(stride, axis)| stride.min(0).unsigned_abs() * (axis.0 - 1));
        reaches.sum()
    }

    /// # Safety
    ///
    /// Each pointer must be the lowest address of the elements with that spacing, and the two must not overlap.
    pub unsafe fn copy(&self, source: (*const u8, Spacing), target: (*mut u8, Spacing)) {
        let outer = (1..self.levels.len())
            .map(|level| (self.levels[level].count, self.stride_of(level, source.1), self.stride_of(level, target.1)));
        let (outer, whole) = (outer.collect::<SmallVec<[_; 4]>>(), 0..self.levels[0].count);
        for part in self.fields.as_deref().unwrap_or(std::slice::from_ref(&whole)) {
            // SAFETY: the caller's promise, and a part lies within the run.
            unsafe { copy_runs(&outer, source.0.add(part.start), target.0.add(part.start), part.len()) };
        }
    }
}

/// Each level is a count with the strides of the source and the target.
///
/// # Safety
///
/// Every run that the levels reach must be valid in both.
unsafe fn copy_runs(levels: &[(usize, usize, usize)], source: *const u8, target: *mut u8, run: usize) {
    let (&(count, from, to), inner) = levels.split_last().unwrap_or((&(1, 0, 0), &[]));
    let places = (0..count).map(|index| (source.wrapping_add(index * from), target.wrapping_add(index * to)));
    // SAFETY: the caller's promise. A constant length turns a call into one move.
    unsafe {
        match run {
            _ if !inner.is_empty() => places.for_each(|(source, target)| copy_runs(inner, source, target, run)),
            1 => places.for_each(|(source, target)| target.copy_from_nonoverlapping(source, 1)),
            4 => places.for_each(|(source, target)| target.copy_from_nonoverlapping(source, 4)),
            8 => places.for_each(|(source, target)| target.copy_from_nonoverlapping(source, 8)),
            _ => places.for_each(|(source, target)| target.copy_from_nonoverlapping(source, run)),
        }
    }
}
