//! Which object an array is. `a[:]` has the words of `a`, and is another object all the same.
//!
//! An array's last word is nearly always a constant. Each array that lowering makes gets a separate copy of that
//! constant, which goes wherever the array goes and says where it came from. The copy is lost in a loop's variable or
//! in a container, so `is` gives up if a view has gone that way.

use super::Array;
use crate::abi::{ARRAY_IS_VIEW, FIRST_LENT_ARRAY, LINEAGE_SHIFT};
use crate::ir::{self, Op, Primitive};
use crate::lower::flow::Meeting;
use crate::lower::rounds::Lesson;
use crate::lower::value::{Value, Words, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{ArrayType, Type};

/// The serial of an array that may be any object with its words.
const UNKNOWN: i64 = -1;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The first array over a new buffer.
    Allocated,
    /// It has this position among the arrays that the caller lends.
    Lent(usize),
    /// With a number that no other view has.
    View(i64),
    /// Paths have met, and this word has the number of the view, or 0 for any other array.
    Met(ir::Value),
}

/// The arrays within a type, each with the position of its last word.
pub(super) fn arrays_in(ty: &Type) -> Vec<(usize, &ArrayType)> {
    match ty {
        Type::Array(array) => vec![(ty.word_count() - 1, array)],
        _ => (parts(ty).into_iter())
            .flat_map(|(start, part)| arrays_in(part).into_iter().map(move |(last, array)| (start + last, array)))
            .collect(),
    }
}

impl Lowering<'_> {
    /// The word that marks an array of this origin, in place of its last.
    pub(super) fn mark_array(&mut self, writable: ir::Value, origin: Origin) -> Option<ir::Value> {
        self.values.bits(writable)?;
        let mark = self.values.separate_constant(writable);
        self.arrays.origins.insert(mark, origin);
        Some(mark)
    }

    /// Marks the arrays within a parameter of the entry point.
    pub(in crate::lower) fn mark_lent(&mut self, value: &mut Value) {
        for (last, array) in arrays_in(&value.ty) {
            let (writable, origin) = (self.values.bool(array.writable), Origin::Lent(self.arrays.lent_count));
            value.words[last] = self.mark_array(writable, origin).unwrap_or(writable);
            self.arrays.lent_count += 1;
        }
    }

    /// Marks the arrays within an instance that is passed, which are lent in no order that the embedder could tell.
    pub(in crate::lower) fn mark_held(&mut self, value: &mut Value) {
        for (last, _) in arrays_in(&value.ty) {
            value.words[last] = self.mark_array(value.words[last], Origin::Allocated).unwrap_or(value.words[last]);
        }
    }

    /// Keeps track of the paths on which an array is a view, if the kernel asks.
    pub(in crate::lower) fn meet_origins(&mut self, meeting: &mut Meeting, values: &[Value], met: &mut Value) {
        if !self.persistent.knows(Lesson::ComparesArrays) {
            return;
        }
        for (last, _) in arrays_in(&met.ty) {
            let serials: Vec<_> = values.iter().map(|value| self.array_serial(value.words[last])).collect();
            let origin = Origin::Met(self.meet_words(meeting, &serials));
            match self.mark_array(met.words[last], origin) {
                Some(mark) => met.words[last] = mark,
                None => values.iter().for_each(|value| self.lose_origins(value)),
            }
        }
    }

    pub(super) fn mark_view(&mut self, array: &Array) -> ir::Value {
        let serial = self.arrays.origins.len() as i64 + 1;
        self.mark_array(array.writable, Origin::View(serial)).unwrap_or_else(|| {
            if self.persistent.knows(Lesson::ComparesArrays) {
                self.persistent.learn(Lesson::LostView(array.shape.len(), array.dtype.size()));
            }
            array.writable
        })
    }

    /// Notes that the arrays within a value are about to lose their marks.
    pub(in crate::lower) fn lose_origins(&mut self, value: &Value) {
        if !self.persistent.knows(Lesson::ComparesArrays) {
            return;
        }
        for (last, array) in arrays_in(&value.ty) {
            let serial = self.array_serial(value.words[last]);
            if self.values.range(serial).high > 0 {
                self.persistent.learn(Lesson::LostView(array.rank, array.dtype.size()));
            }
        }
    }

    fn array_serial(&mut self, last_word: ir::Value) -> ir::Value {
        match self.arrays.origins.get(&last_word) {
            Some(&Origin::Met(serial)) => serial,
            Some(&Origin::View(serial)) => self.values.int(serial),
            Some(Origin::Allocated | Origin::Lent(_)) => self.values.int(0),
            None => self.values.int(UNKNOWN),
        }
    }

    pub(in crate::lower) fn identical_arrays(&mut self, left: &Value, right: &Value) -> Flow<ir::Value> {
        let (Type::Array(a), Type::Array(b)) = (&left.ty, &right.ty) else { unreachable!("both are arrays") };
        if a.rank != b.rank || a.dtype != b.dtype {
            return Ok(self.values.bool(false));
        }
        if self.in_library() || self.is_numba_dialect() {
            return Ok(self.same_words(&left.words, &right.words));
        }
        // An array that turns out to be contiguous gets the usual stride for an axis of one element.
        let [first, second] = [left, right].map(|side| {
            let (mut words, zero) = (side.words.clone(), self.values.int(0));
            for length in 2..2 + a.rank {
                let is_single = self.values.with_constant(Op::LessEqual, words[length], 1);
                words[length + a.rank] = self.values.select(is_single, zero, words[length + a.rank]);
            }
            words
        });
        let has_same_words = self.same_words(&first, &second);
        let marks = [left, right].map(|side| side.words[side.words.len() - 1]);
        if marks[0] == marks[1] && self.arrays.origins.contains_key(&marks[0]) {
            return Ok(self.values.bool(true));
        }
        // Only from the next round on are origins followed where paths meet.
        self.persistent.learn(Lesson::ComparesArrays);
        self.findings.assumptions.has_no_twin_arrays = true;
        let serials = marks.map(|mark| self.array_serial(mark));
        if self.persistent.knows(Lesson::LostView(a.rank, a.dtype.size())) {
            let least = self.values.binary(Op::Minimum, serials[0], serials[1]);
            let is_unknown = self.values.with_constant(Op::Equal, least, UNKNOWN);
            let is_open = self.values.and(has_same_words, is_unknown);
            let message =
                "`is` cannot tell two views of the same elements apart once a loop or a container has held one";
            self.give_up_if(is_open, "NotImplementedError", message)?;
        }
        let [first, second] = serials.map(|serial| self.values.with_constant(Op::Maximum, serial, 0));
        let has_same_origin = self.values.equal(first, second);
        Ok(self.values.and(has_same_words, has_same_origin))
    }

    /// Adds to the encoded words of a result what the embedder needs to hand back the right objects.
    pub(in crate::lower) fn encode_origins(&mut self, result: &Value, encoded: &mut Words) {
        for (last, _) in arrays_in(&result.ty) {
            let hint = match self.arrays.origins.get(&result.words[last]) {
                Some(Origin::View(_)) => ARRAY_IS_VIEW,
                Some(&Origin::Lent(position)) => FIRST_LENT_ARRAY + position as u64,
                _ => 0,
            };
            let lineage = self.arrays.lineage_number(result.words[last]);
            let hint = self.values.constant(Primitive::I64, lineage << LINEAGE_SHIFT | hint << 1);
            encoded[last] = self.values.or(encoded[last], hint);
        }
    }
}
