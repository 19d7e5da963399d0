//! Where the forward code leaves values for the backward code.
//!
//! The tape is one buffer that only grows. Each iteration of a loop and each call has a *frame* of slots in it, and the frame
//! around it says where. A loop with a known number of iterations has a column for each slot, so it vectorises. Any other has
//! a chain of records, each of which starts with the offset of the one before.

use super::Reverser;
use crate::abi::Import;
use crate::ir::{Builder, Kind, Loop, LoopHints, Op, Operands, Origin, Primitive, Substitution, Value, Values};
use crate::passes::differentiate::study::size_of;

/// The words with which a tape starts: its length and capacity, the bytes of the buffers on it, and its latest record.
pub const LENGTH: i64 = 0;
const CAPACITY: i64 = 8;
pub const HELD: i64 = 16;
pub const LATEST: i64 = 24;
pub const HEADER: i64 = 32;

const FIRST_ROOM: i64 = 4096;
/// A tape doubles up to this, and then grows by an eighth.
const DOUBLING_LIMIT: i64 = 4 << 20;
/// More than any allocation gets, and too little to overflow.
const IMPOSSIBLE: i64 = 1 << 60;

#[derive(Clone, Copy)]
pub struct Slot {
    /// Stands for its offset, until the frame is laid out.
    pub offset: Value,
    primitive: Primitive,
}

pub struct Frame {
    /// Stands for the buffer that it lies in.
    pub buffer: Value,
    slots: Vec<Slot>,
    /// Whether its scope uses more memory than its slots.
    pub grows: bool,
}

impl Frame {
    pub fn new(values: &mut Values) -> Self {
        Self { buffer: values.new_buffer(Origin::Unknown), slots: Vec::new(), grows: false }
    }

    pub fn slot(&mut self, values: &mut Values, model: Value) -> Slot {
        let slot = Slot { offset: values.anchored(Primitive::I64), primitive: values.primitive(model) };
        self.slots.push(slot);
        slot
    }

    pub fn size(&self) -> i64 {
        self.slots.iter().map(|slot| slot.primitive.size()).sum::<usize>().next_multiple_of(8) as i64
    }

    /// Puts the slots in columns of `count` rows from `start`, at one row.
    pub fn in_columns(
        &self,
        values: &mut Values,
        buffer: Value,
        start: Value,
        [row, count]: [Value; 2],
    ) -> Substitution {
        let (mut layout, mut slots, mut width) = (Substitution::of(&[self.buffer], &[buffer]), self.slots.clone(), 0);
        slots.sort_by_key(|slot| std::cmp::Reverse(slot.primitive.size()));
        for Slot { offset, primitive } in slots {
            let strides = [width, primitive.size() as i64].map(|stride| values.int(stride));
            layout.bind(offset, values.address(start, &[count, row], &strides));
            width += primitive.size() as i64;
        }
        layout
    }

    pub fn in_record(&self, values: &mut Values, buffer: Value, start: Value) -> Substitution {
        let only_row = [0, 1].map(|number| values.int(number));
        self.in_columns(values, buffer, start, only_row)
    }

    /// For a record that [`link`] has made.
    pub fn in_link(&self, values: &mut Values, buffer: Value, record: Value) -> Substitution {
        let start = values.with_constant(Op::Add, record, 8);
        self.in_record(values, buffer, start)
    }
}

pub fn word(builder: &mut impl Builder, tape: Value, offset: i64) -> Value {
    let offset = builder.values().int(offset);
    builder.produce(Kind::Load { speculable: false }, &[tape, offset], Primitive::I64)
}

fn set_word(builder: &mut impl Builder, tape: Value, offset: i64, value: Value) {
    let offset = builder.values().int(offset);
    builder.append(Kind::Store, &[tape, offset, value], &[]);
}

/// Allocates a tape, with so many bytes taken after its header.
pub fn start(builder: &mut impl Builder, tape: Value, taken: i64) {
    let [capacity, zero] = [HEADER + taken + FIRST_ROOM, 0].map(|number| builder.values().int(number));
    builder.append(Kind::Runtime(Import::Allocate), &[capacity, zero], &[tape]);
    set_word(builder, tape, CAPACITY, capacity);
    rewind(builder, tape, taken);
}

pub fn rewind(builder: &mut impl Builder, tape: Value, taken: i64) {
    for (offset, number) in [(LENGTH, HEADER + taken), (HELD, 0), (LATEST, 0)] {
        let value = builder.values().int(number);
        set_word(builder, tape, offset, value);
    }
}

/// Gives back the room that is not in use.
pub fn trim(builder: &mut impl Builder, tape: Value) {
    let length = word(builder, tape, LENGTH);
    let capacity = builder.values().with_constant(Op::Maximum, length, HEADER + FIRST_ROOM);
    builder.append(Kind::Runtime(Import::Resize), &[tape, capacity], &[]);
    set_word(builder, tape, CAPACITY, capacity);
}

/// Takes bytes at the end of the tape, and returns their offset.
pub fn reserve(builder: &mut impl Builder, tape: Value, bytes: Value) -> Value {
    let [start, capacity] = [LENGTH, CAPACITY].map(|offset| word(builder, tape, offset));
    let values = builder.values();
    let bytes = values.with_constant(Op::Minimum, bytes, IMPOSSIBLE);
    let end = values.add(start, bytes);
    let is_full = values.less(capacity, end);
    let is_full = values.unary(Op::Rarely, is_full);
    builder.when(is_full, |builder, label| {
        let values = builder.values();
        let spare =
            [(Op::Minimum, DOUBLING_LIMIT), (Op::ShiftRight, 3)].map(|(op, by)| values.with_constant(op, end, by));
        let spare = values.binary(Op::Maximum, spare[0], spare[1]);
        let capacity = values.add(end, spare);
        builder.append(Kind::Runtime(Import::Resize), &[tape, capacity], &[]);
        set_word(builder, tape, CAPACITY, capacity);
        builder.jump(label, &[]);
    });
    set_word(builder, tape, LENGTH, end);
    start
}

/// Adds a record for a frame to the chain whose latest offset is at this buffer and offset.
pub fn link(builder: &mut impl Builder, tape: Value, frame: &Frame, latest: [Value; 2]) -> Value {
    let size = builder.values().int(8 + frame.size());
    let record = reserve(builder, tape, size);
    let before = builder.produce(Kind::Load { speculable: false }, &latest, Primitive::I64);
    builder.append(Kind::Store, &[tape, record, before], &[]);
    builder.append(Kind::Store, &[latest[0], latest[1], record], &[]);
    record
}

/// Appends a loop over a chain from its `latest` record. `write` gets a record and the parameters, and returns their next
/// values.
pub fn unwind<B: Builder>(
    builder: &mut B,
    [tape, latest]: [Value; 2],
    initial: &[Value],
    write: impl FnOnce(&mut B, Value, &[Value]) -> Operands,
) -> Operands {
    let ([exit, label], arguments) = ([(); 2].map(|()| builder.values().new_label()), [&[latest], initial].concat());
    let parameters = builder.fresh_like(&arguments);
    let (body, ()) = builder.nested(|builder| {
        let is_done = builder.values().with_constant(Op::Equal, parameters[0], 0);
        builder.when(is_done, |builder, _| builder.jump(exit, &parameters[1..]));
        let before = builder.produce(Kind::Load { speculable: false }, &[tape, parameters[0]], Primitive::I64);
        let next = write(builder, parameters[0], &parameters[1..]);
        builder.jump(label, &[&[before], &next[..]].concat());
    });
    let repeat = Loop { label, counter: None, step: 1, parameters, body, hints: LoopHints::default() };
    let (block, ()) = builder.nested(|builder| builder.append(Kind::Loop(Box::new(repeat)), &arguments, &[]));
    builder.produce_like(Kind::Block(exit, block), &[], initial)
}

impl Reverser<'_> {
    /// Appends the forward code that puts a value in a new slot of the current frame.
    pub(super) fn save(&mut self, value: Value) -> Slot {
        let slot = self.frame.slot(self.values, value);
        self.save_in(slot, value);
        slot
    }

    pub(super) fn save_in(&mut self, slot: Slot, value: Value) {
        let stored = if slot.primitive == Primitive::Bool { self.values.convert(value, Primitive::U8) } else { value };
        self.append(Kind::Store, &[self.frame.buffer, slot.offset, stored], &[]);
        if slot.primitive == Primitive::Buffer {
            self.append(Kind::Runtime(Import::Adopt), &[self.keeper, value], &[]);
            let (held, size) = (word(self, self.tape, HELD), size_of(self, value));
            let held = self.values.add(held, size);
            set_word(self, self.tape, HELD, held);
            self.frame.grows = true;
        }
    }

    /// Appends the backward code that reads a slot, which must run once for each time that it was written.
    pub(super) fn restore(&mut self, Slot { offset, primitive }: Slot) -> Value {
        let stored = if primitive == Primitive::Bool { Primitive::U8 } else { primitive };
        let speculable = primitive.is_float() || primitive == Primitive::Bool;
        let value = self.produce(Kind::Load { speculable }, &[self.frame.buffer, offset], stored);
        if primitive != Primitive::Buffer {
            return self.values.convert(value, primitive);
        } else if self.turn.is_none() {
            self.append(Kind::Runtime(Import::Disown), &[self.keeper, value], &[]);
        }
        value
    }
}
