//! Whether an array over a `bytearray` still exists, in which case Python does not let that be resized.
//!
//! CPython frees an array with its last reference, so the answer is whether a variable holds one.

use rustc_hash::FxHashSet;

use super::identity::{arrays_in, buffer_at};
use crate::ir::{self, Primitive};
use crate::lower::Lowering;
use crate::lower::rounds::Lesson;
use crate::lower::scopes::{Slot, Storage};
use crate::lower::value::Value;

#[derive(Default)]
pub struct ByteViews {
    viewed: FxHashSet<ir::Value>,
    is_any_resized: bool,
    /// Whether a view may have gone where no variable shows it: into memory, or another function's variables.
    is_any_hidden: bool,
}

impl Lowering<'_> {
    /// The primitive `note_view`.
    pub(in crate::lower) fn note_byte_view(&mut self, buffer: ir::Value) -> Value {
        self.arrays.byte_views.viewed.insert(buffer);
        self.bool(self.persistent.knows(Lesson::HidesByteViews))
    }

    /// The primitive `is_viewed`.
    pub(in crate::lower) fn is_viewed(&mut self, buffer: ir::Value) -> Value {
        self.arrays.byte_views.is_any_resized = true;
        if !self.persistent.knows(Lesson::ResizesViewedBytes) {
            return Value::none();
        }
        let mut is_viewed = self.values.bool(false);
        for (value, is_bound) in self.callers_variables() {
            let holds = self.holds_view(&value, buffer);
            let holds = self.values.and(is_bound, holds);
            is_viewed = self.values.or(is_viewed, holds);
        }
        Value::bool(is_viewed)
    }

    /// All but those of the library's current call.
    fn callers_variables(&self) -> Vec<(Value, ir::Value)> {
        let outermost = self.open_frames().take_while(|frame| frame.callee.source.is_library).last();
        let count = if let Some(&Storage::Open(base)) = outermost.map(|it| &it.storage) { base } else { usize::MAX };
        let bound = |slot: &Slot| match slot {
            Slot::Bound(value, is_bound) => Some((Value::clone(value), *is_bound)),
            _ => None,
        };
        self.scopes.variables.iter().take(count).filter_map(bound).collect()
    }

    fn holds_view(&mut self, value: &Value, buffer: ir::Value) -> ir::Value {
        if value.is_array() && self.may_be_viewed(value.words[0]) {
            return self.same_words(&value.words[..1], &[buffer]);
        }
        let mut holds = self.values.zero(Primitive::Bool);
        for (position, part) in value.parts().iter().enumerate() {
            let is_there = if value.is_union() { self.has_member(value, position) } else { self.values.bool(true) };
            let part_holds = self.holds_view(part, buffer);
            let part_holds = self.values.and(is_there, part_holds);
            holds = self.values.or(holds, part_holds);
        }
        holds
    }

    fn may_be_viewed(&self, buffer: ir::Value) -> bool {
        self.arrays.byte_views.viewed.contains(&buffer) || self.values.origin(buffer) == ir::Origin::Unknown
    }

    fn may_hold_view(&self, value: &Value) -> bool {
        arrays_in(&value.ty).into_iter().any(|(last, array)| self.may_be_viewed(buffer_at(value, last, array)))
    }

    /// Whether a variable of the current frame matters even if it is never read again.
    pub(in crate::lower) fn keeps_byte_view(&self, position: usize) -> bool {
        self.persistent.knows(Lesson::ResizesViewedBytes)
            && !self.in_library()
            && matches!(&self.scopes.variables[position], Slot::Bound(value, _) if self.may_hold_view(value))
    }

    /// Notes that the arrays within a value may exist where no variable shows them.
    pub(in crate::lower) fn hide_byte_views(&mut self, value: &Value) {
        self.arrays.byte_views.is_any_hidden |= self.may_hold_view(value);
    }

    /// Notes that the user's code in another function runs while the variables of this one hold their arrays.
    pub(in crate::lower) fn hide_variables(&mut self) {
        if self.persistent.knows(Lesson::ResizesViewedBytes) {
            self.callers_variables().iter().for_each(|(value, _)| self.hide_byte_views(value));
        }
    }

    pub(in crate::lower) fn review_byte_views(&mut self) {
        let ByteViews { viewed, is_any_resized, is_any_hidden } = &self.arrays.byte_views;
        if *is_any_resized && !viewed.is_empty() {
            self.persistent.learn(Lesson::ResizesViewedBytes);
            is_any_hidden.then(|| self.persistent.learn(Lesson::HidesByteViews));
        }
    }
}
