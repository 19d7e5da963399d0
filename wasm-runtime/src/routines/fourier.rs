//! `fft.transform(direction, length, scale, source, target)`: Fourier transforms along the last axis.
//!
//! Each line of the source is cut, or padded with zeros, to the size that a transform of `length` points takes. A real
//! source or target makes it a real transform, whose other side is half of the spectrum. No line may be empty.

use kernbox_compiler::types::Number::{Complex128, Float64};
use kernbox_wide::fourier::{Lines, Transform};

use super::operands::{Arguments, mismatch};
use super::workers::Shift;
use super::{Embedder, RoutineCall};
use crate::Failure;

pub fn transform(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let is_forward = arguments.text()? == "forward";
    let (length, scale) = (arguments.word()? as usize, f64::from_bits(arguments.word()?));
    let (mut source, mut target) = (arguments.stack(1, call.buffers)?, arguments.stack(1, call.buffers)?);
    if source.common_count([&target])? == 0 {
        return Ok(());
    }
    while let (Some(from), Some(to)) = (source.with_more_rows(), target.with_more_rows()) {
        (source, target) = (from, to);
    }
    let numbers = (source.number, target.number);
    let given = if source.number == Float64 { length / 2 + 1 } else { length };
    // The target's elements lie in its buffer, which bounds the length.
    let fits = (target.first.rows, target.first.columns) == (source.first.rows, given);
    if !fits || length == 0 || given > call.buffers.bytes(target.first.handle)?.len() {
        return Err(mismatch());
    }
    let transform = Transform { length, is_real: source.number != target.number, scale };
    call.with_scratch(transform.scratch_bytes(source.first.rows), |call| {
        let mut shift = Shift::new(call, embedder);
        let (written, [read]) = call.buffers.apart(target.first.handle, [source.first.handle])?;
        for index in 0..source.common_count([&target])? {
            let (from, to) = (source.matrix(index), target.matrix(index));
            let lines = match (numbers, is_forward) {
                ((Complex128, Complex128), true) => Lines::Forward(from.view(read)?, to.view_mut(written)?),
                ((Complex128, Complex128), false) => Lines::Inverse(from.view(read)?, to.view_mut(written)?),
                ((Float64, Complex128), true) => Lines::FromReal(from.view(read)?, to.view_mut(written)?),
                ((Complex128, Float64), false) => Lines::ToReal(from.view(read)?, to.view_mut(written)?),
                _ => return Err(mismatch()),
            };
            shift.run(|workers| transform.run(workers, lines))?;
        }
        Ok(())
    })
}
