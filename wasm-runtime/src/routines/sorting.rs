//! Sorts of real numbers, in arrays that are contiguous and not empty.
//!
//! A row is sorted only from place `first` up to `stop`, and partitioned around that stretch.

use std::ops::Range;

use kernbox_compiler::types::Number;
use kernbox_wide::sorting::{self, Sort};

use super::operands::{Arguments, mismatch};
use super::workers::Shift;
use super::{Embedder, RoutineCall};
use crate::Failure;

/// `sorting.sort(rows, first, stop)`, in place. If it is stopped, the rows hold nonsense.
pub fn sort(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let rows = arguments.stack(1, call.buffers)?;
    let ((encoding, size), length) = (rows.encoding()?, rows.first.columns);
    let sort = Sort { encoding, length, wanted: wanted(&mut arguments, length)? };
    call.with_scratch(if sort.wanted.len() < length { length.saturating_mul(size) } else { 0 }, |call| {
        let mut shift = Shift::new(call, embedder);
        let bytes = call.buffers.bytes_mut(rows.first.handle)?;
        if size == size_of::<i32>() {
            let elements = rows.elements_mut(bytes)?;
            shift.run(|workers| sort.run_32(workers, elements))
        } else {
            let elements = rows.elements_mut(bytes)?;
            shift.run(|workers| sort.run_64(workers, elements))
        }
    })
}

/// `sorting.order(keys, order, first, stop)`: the positions that sort a vector of int32 or int64 stably.
pub fn order(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let (keys, order) = (arguments.stack(1, call.buffers)?, arguments.stack(1, call.buffers)?);
    let length = keys.first.columns;
    let wanted = wanted(&mut arguments, length)?;
    if keys.common_count([&order])? != 1 || order.first.columns != length {
        return Err(mismatch());
    }
    call.with_scratch(if wanted.len() < length { length.saturating_mul(size_of::<i64>()) } else { 0 }, |call| {
        let mut shift = Shift::new(call, embedder);
        let (written, [read]) = call.buffers.apart(order.first.handle, [keys.first.handle])?;
        let (read, order) = (&read[keys.contiguous()?], order.elements_mut(written)?);
        match (keys.number, bytemuck::try_cast_slice(read), bytemuck::try_cast_slice(read)) {
            (Number::Int32, Ok(keys), _) => shift.run(|workers| sorting::order_32(workers, keys, order, wanted)),
            (Number::Int64, _, Ok(keys)) => shift.run(|workers| sorting::order_64(workers, keys, order, wanted)),
            _ => Err(mismatch()),
        }
    })
}

fn wanted(arguments: &mut Arguments, length: usize) -> Result<Range<usize>, Failure> {
    let (first, stop) = (arguments.word()? as usize, arguments.word()? as usize);
    if stop <= length { Ok(first.min(stop)..stop) } else { Err(mismatch()) }
}
