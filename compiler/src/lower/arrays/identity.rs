//! Which object an array is. `a[:]` has the words of `a`, and is another object all the same.
//!
//! Each array that lowering makes gets a separate copy of its last word, its *mark*, which goes wherever the array goes
//! and says where it came from. In memory that word has the array's [*badge*](crate::abi::ARRAY_BADGE) in its other
//! bits. Where paths meet, around a loop and through a call the mark is lost. If that could show, the kernel is lowered
//! again, with a badge for each view that it makes, and with badges carried through those places too.

use rustc_hash::FxHashSet;

use super::Array;
use crate::abi::{ARRAY_BADGE, ARRAY_IS_LENT, ARRAY_IS_UNIQUE_VIEW, ARRAY_IS_VIEW, ARRAY_NUMBER_SHIFT, LINEAGE_SHIFT};
use crate::ir::{self, Builder, Kind, Op, Primitive};
use crate::lower::flow::Meeting;
use crate::lower::rounds::Lesson;
use crate::lower::value::{Value, Words, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{ArrayType, DType, Type};

/// Fibonacci hashing keeps apart both neighbouring serials and those of different instances, in fewer bits.
const SPREADING: i64 = 0x9E37_79B9_7F4A_7C15_u64 as i64;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The first array over a new buffer.
    Allocated,
    /// It has this position among the arrays that the caller lends.
    Lent(usize),
    /// A view, or an array of which only running tells. This is its badge.
    Badged(ir::Value),
}

/// Only arrays of one rank and dtype can be taken for each other.
type Sort = (usize, DType);

fn sort_of(array: &ArrayType) -> Sort {
    (array.rank, array.dtype.clone())
}

/// What tells whether a round has lost a mark that mattered.
#[derive(Default)]
pub struct Losses {
    lent: Vec<Sort>,
    /// With each, whether it may have been over memory that the caller knows.
    lost: FxHashSet<(Sort, bool)>,
    /// The arrays within the words of the result, and whether each has a mark.
    returned: Vec<(Sort, bool)>,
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

/// The buffer of the array that ends at this word.
pub(super) fn buffer_at(value: &Value, last: usize, array: &ArrayType) -> ir::Value {
    value.words[last - 2 * array.rank - 2]
}

impl Lowering<'_> {
    fn follows_views(&self) -> bool {
        self.persistent.knows(Lesson::FollowsViews)
    }

    /// The word that marks an array of this origin, in place of its last.
    pub(super) fn mark_array(&mut self, writable: ir::Value, origin: Origin) -> ir::Value {
        let badge = if let Origin::Badged(badge) = origin { badge } else { writable };
        let mark = self.values.separate_flag(writable, badge);
        self.arrays.origins.insert(mark, origin);
        mark
    }

    /// Marks the arrays within a parameter of the entry point.
    pub(in crate::lower) fn mark_lent(&mut self, value: &mut Value) {
        for (last, array) in arrays_in(&value.ty) {
            let (writable, origin) = (self.values.bool(array.writable), Origin::Lent(self.arrays.lent_count()));
            value.words[last] = self.mark_array(writable, origin);
            self.arrays.losses.lent.push(sort_of(array));
        }
    }

    /// Marks the arrays within an instance that is passed, which are lent in no order that the embedder could tell.
    pub(in crate::lower) fn mark_held(&mut self, value: &mut Value) {
        for (last, _) in arrays_in(&value.ty) {
            value.words[last] = self.mark_array(value.words[last], Origin::Allocated);
        }
    }

    pub(super) fn mark_view(&mut self, array: &Array) -> ir::Value {
        let badge = if self.follows_views() {
            let serial = self.produce(Kind::Serial, &[], Primitive::I64);
            let spread = self.values.with_constant(Op::Multiply, serial, SPREADING);
            let number = self.values.with_constant(Op::ShiftRight, spread, (u64::BITS - LINEAGE_SHIFT).into());
            let number = self.values.with_constant(Op::And, number, ARRAY_BADGE as i64);
            self.values.with_constant(Op::Or, number, ARRAY_IS_UNIQUE_VIEW as i64)
        } else {
            let number = self.arrays.origins.len() as u64;
            self.values.constant(Primitive::I64, number << ARRAY_NUMBER_SHIFT | ARRAY_IS_VIEW)
        };
        self.mark_array(array.writable, Origin::Badged(badge))
    }

    fn badge(&mut self, mark: ir::Value) -> ir::Value {
        match self.arrays.origins.get(&mark) {
            Some(&Origin::Badged(badge)) => badge,
            Some(&Origin::Lent(position)) => {
                self.values.constant(Primitive::I64, (position as u64) << ARRAY_NUMBER_SHIFT | ARRAY_IS_LENT)
            }
            Some(Origin::Allocated) | None => self.values.int(0),
        }
    }

    /// Notes that the arrays and numbers within a value go where their marks do not.
    pub(in crate::lower) fn lose_origins(&mut self, value: &Value) {
        self.lose_numbers(value);
        for (last, array) in arrays_in(&value.ty) {
            let (sort, losses) = (sort_of(array), &mut self.arrays.losses);
            let matters = match self.arrays.origins.get(&value.words[last]) {
                Some(Origin::Badged(_)) => true,
                // The embedder would take the first that has the same elements.
                Some(&Origin::Lent(position)) => losses.lent[..position].contains(&sort),
                Some(Origin::Allocated) | None => false,
            };
            let is_old = self.values.origin(buffer_at(value, last, array)) != ir::Origin::Allocated;
            losses.lost.extend(matters.then_some((sort, is_old)));
        }
    }

    pub(in crate::lower) fn meet_origins(&mut self, meeting: &mut Meeting, values: &[Value], met: &mut Value) {
        values.iter().filter(|value| value.words != met.words).for_each(|value| self.lose_origins(value));
        if !self.follows_views() {
            return;
        }
        for (last, _) in arrays_in(&met.ty) {
            let badges: Vec<_> = values.iter().map(|value| self.badge(value.words[last])).collect();
            let origin = Origin::Badged(self.meet_words(meeting, &badges));
            met.words[last] = self.mark_array(met.words[last], origin);
        }
    }

    /// Whether the words of one of these values can stand for the other's, with no meeting to keep the badges.
    pub(in crate::lower) fn can_share_marks(&mut self, values: [&Value; 2]) -> bool {
        let is_plain = |value: &&Value| {
            arrays_in(&value.ty).into_iter().all(|(last, _)| match self.arrays.origins.get(&value.words[last]) {
                _ if self.follows_views() => false,
                Some(&Origin::Badged(badge)) => self.values.bits(badge).is_some(),
                _ => true,
            })
        };
        values.iter().all(is_plain)
    }

    /// The encoded words of a value, with the badge in the last of each array's.
    pub(in crate::lower) fn encode_with_badges(&mut self, value: &Value) -> Words {
        let mut words = self.encode(&value.words);
        for (last, _) in arrays_in(&value.ty) {
            let badge = self.badge(value.words[last]);
            words[last] = self.values.or(words[last], badge);
        }
        words
    }

    /// Marks the arrays of a value whose last words were these, with badges.
    pub(in crate::lower) fn decode_badges(&mut self, value: &mut Value, words: &[ir::Value]) {
        for (last, array) in arrays_in(&value.ty) {
            let badge = self.values.with_constant(Op::And, words[last], ARRAY_BADGE as i64);
            let writable = match array.writable {
                true => self.values.int(1),
                false => self.values.with_constant(Op::And, words[last], 1),
            };
            let writable = self.values.convert(writable, Primitive::Bool);
            value.words[last] = self.mark_array(writable, Origin::Badged(badge));
        }
    }

    /// The words as which a value goes around a loop, or into or out of a function.
    pub(in crate::lower) fn packed(&mut self, value: &Value) -> Words {
        self.lose_origins(value);
        let mut words = value.words.clone();
        if self.follows_views() {
            let encoded = self.encode_with_badges(value);
            arrays_in(&value.ty).into_iter().for_each(|(last, _)| words[last] = encoded[last]);
        }
        words
    }

    /// New anchored values for such words.
    pub(in crate::lower) fn fresh_packed(&mut self, ty: &Type) -> Words {
        let mut words = self.fresh_words(ty);
        if self.follows_views() {
            arrays_in(ty).into_iter().for_each(|(last, _)| words[last] = self.values.anchored(Primitive::I64));
        }
        words
    }

    pub(in crate::lower) fn unpacked(&mut self, ty: &Type, words: &[ir::Value]) -> Value {
        let mut value = self.assemble(ty, words);
        if self.follows_views() {
            self.decode_badges(&mut value, words);
        }
        value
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
        self.persistent.learn(Lesson::FollowsViews);
        self.findings.assumptions.has_no_twin_arrays = true;
        // One object may have been lent at two positions.
        let [first, second] = marks.map(|mark| {
            let (badge, zero) = (self.badge(mark), self.values.int(0));
            let view_bit = self.values.with_constant(Op::And, badge, ARRAY_IS_VIEW as i64);
            let is_view = self.values.convert(view_bit, Primitive::Bool);
            self.values.select(is_view, badge, zero)
        });
        let has_same_origin = self.values.equal(first, second);
        Ok(self.values.and(has_same_words, has_same_origin))
    }

    /// The encoded words of a value, with what the embedder needs to make the right objects of it.
    pub(in crate::lower) fn encode_for_embedder(&mut self, value: &Value) -> Words {
        let mut words = self.encode_with_badges(value);
        for (last, _) in arrays_in(&value.ty) {
            let lineage = self.arrays.lineage_number(value.words[last]) << LINEAGE_SHIFT;
            words[last] = self.values.with_constant(Op::Or, words[last], lineage as i64);
        }
        words
    }

    pub(in crate::lower) fn encode_result(&mut self, result: &Value) -> Words {
        self.trace_numbers(result, &mut Vec::new());
        for (last, array) in arrays_in(&result.ty) {
            let is_marked = self.arrays.origins.contains_key(&result.words[last]);
            self.arrays.losses.returned.push((sort_of(array), is_marked));
        }
        self.encode_for_embedder(result)
    }

    /// Has the next round follow views if Python may get an array whose mark was lost. `others` are the types of what
    /// it gets besides the words of the result.
    pub(in crate::lower) fn review_origins(&mut self, others: &[Type]) {
        let Losses { lost, returned, .. } = &self.arrays.losses;
        let may_show = |(sort, is_old): &(Sort, bool)| {
            let is_alike = &mut |ty: &Type| matches!(ty, Type::Array(array) if sort_of(array) == *sort);
            let has_rival = *is_old || returned.iter().filter(|(other, _)| other == sort).count() > 1;
            self.persistent.instances.outlives()
                || others.iter().any(|ty| ty.any(is_alike))
                || (has_rival && returned.contains(&(sort.clone(), false)))
        };
        if lost.iter().any(may_show) {
            self.persistent.learn(Lesson::FollowsViews);
        }
    }
}

impl super::Arrays {
    /// How many are among the arguments and the hidden inputs so far, outside containers.
    pub(super) fn lent_count(&self) -> usize {
        self.losses.lent.len()
    }
}
