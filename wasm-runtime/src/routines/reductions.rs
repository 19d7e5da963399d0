//! Reductions of contiguous arrays whose result no order of the work could change.

use kernbox_compiler::types::Number;
use kernbox_wide::{counting, extremes};

use super::operands::{Arguments, mismatch};
use super::workers::Shift;
use super::{Embedder, RoutineCall};
use crate::Failure;

/// `reductions.find_extreme(vector, is_greatest) -> position` of the first extreme or NaN, among 128 bytes or more.
pub fn find_extreme(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let (vector, is_greatest) = (arguments.stack(1, call.buffers)?, arguments.word()? != 0);
    let (encoding, bytes) = (vector.encoding()?, &call.buffers.bytes(vector.first.handle)?[vector.contiguous()?]);
    let mut shift = Shift::new(call, embedder);
    let found = shift.run(|workers| extremes::position(workers, bytes, encoding, is_greatest).transpose())?;
    call.answer(found.ok_or_else(mismatch)? as u64);
    Ok(())
}

/// `reductions.find_extremes(rows, is_greatest, positions)`: the same for each row.
pub fn find_extremes(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let (rows, is_greatest) = (arguments.stack(1, call.buffers)?, arguments.word()? != 0);
    let (positions, encoding) = (arguments.stack(0, call.buffers)?, rows.encoding()?);
    rows.common_count([&positions])?;
    let mut shift = Shift::new(call, embedder);
    let (written, [read]) = call.buffers.apart(positions.first.handle, [rows.first.handle])?;
    let rows = read[rows.contiguous()?].chunks_exact(rows.first.columns * rows.first.item_size);
    for (position, row) in positions.elements_mut::<u64>(written)?.iter_mut().zip(rows) {
        let found = shift.run(|workers| extremes::position(workers, row, encoding, is_greatest).transpose())?;
        *position = found.ok_or_else(mismatch)? as u64;
    }
    Ok(())
}

/// `reductions.count(array) -> count` of the true elements, which are bools or bytes.
pub fn count(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let array = Arguments::of(call).stack(0, call.buffers)?;
    if !matches!(array.number, Number::Bool | Number::Int8 | Number::UInt8) {
        return Err(mismatch());
    }
    let bytes = &call.buffers.bytes(array.first.handle)?[array.contiguous()?];
    let count = Shift::new(call, embedder).run(|workers| counting::count_nonzero(workers, bytes))?;
    call.answer(count as u64);
    Ok(())
}
