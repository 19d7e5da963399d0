//! Products of floats and complex numbers. No operand may be empty.

use kernbox_compiler::types::Number;
use kernbox_wide::Complex;

use super::operands::{Arguments, Stack, mismatch};
use super::workers::Shift;
use super::{Embedder, RoutineCall};
use crate::Failure;

/// `linalg.dot(left, right) -> sums` of two vectors, as float64. Complex ones give those of [`kernbox_wide::dot_parts`].
pub fn dot(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let (left, right) = (arguments.stack(1, call.buffers)?, arguments.stack(1, call.buffers)?);
    if left.common_count([&right])? != 1 || left.first.columns != right.first.columns {
        return Err(mismatch());
    }
    let mut shift = Shift::new(call, embedder);
    macro_rules! sum {
        ($number:ty) => {{
            let view = |vector: &Stack| vector.first.view::<$number>(call.buffers.bytes(vector.first.handle)?);
            let (factors, mut sum) = ([view(&left)?, view(&right)?.transposed()], [<$number>::default()]);
            shift.run(|workers| kernbox_wide::Number::multiply(workers, &mut sum, &|_| factors))?;
            sum[0]
        }};
    }
    macro_rules! parts {
        ($dot:path) => {{
            let row = |vector: &Stack| vector.first.view(call.buffers.bytes(vector.first.handle)?);
            let pair = [row(&left)?, row(&right)?];
            shift.run(|workers| $dot(workers, pair))?
        }};
    }
    let sums: &[f64] = match left.number {
        Number::Float32 => &[sum!(f32).into()],
        Number::Float64 => &[sum!(f64)],
        Number::Complex64 => &parts!(kernbox_wide::single_dot_parts),
        Number::Complex128 => &parts!(kernbox_wide::dot_parts),
        _ => return Err(mismatch()),
    };
    sums.iter().for_each(|sum| call.answer(sum.to_bits()));
    Ok(())
}

/// `linalg.multiply(left, right, product)`: matrix products of two stacks, into a new contiguous one.
pub fn multiply(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let mut stack = || arguments.stack(2, call.buffers);
    let (mut left, mut right, product) = (stack()?, stack()?, stack()?);
    let (a, b, c) = (left.first, right.first, product.first);
    if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) || a.size() == 0 || b.size() == 0 {
        return Err(mismatch());
    } else if product.common_count([&left, &right])? == 0 {
        return Ok(());
    }
    // Matrices that meet the same right factor are the rows of one.
    while let (Some(taller), Some(once)) = (left.with_more_rows(), right.without_repeats()) {
        (left, right) = (taller, once);
    }
    left.common_count([&right])?;
    let run = match product.number {
        Number::Float32 => run::<f32>,
        Number::Float64 => run::<f64>,
        Number::Complex64 => run::<Complex<f32>>,
        Number::Complex128 => run::<Complex<f64>>,
        _ => return Err(mismatch()),
    };
    run(call, embedder, [&left, &right], &product)
}

fn run<T: kernbox_wide::Number>(
    call: &mut RoutineCall,
    embedder: &mut dyn Embedder,
    [left, right]: [&Stack; 2],
    product: &Stack,
) -> Result<(), Failure> {
    let mut shift = Shift::new(call, embedder);
    let (written, [a, b]) = call.buffers.apart(product.first.handle, [left.first.handle, right.first.handle])?;
    let products = product.elements_mut::<T>(written)?;
    // All matrices of a stack lie in its buffer, and differ only in where they start.
    let (first_left, first_right) = (left.first.view::<T>(a)?, right.first.view::<T>(b)?);
    let factors = |index| match index {
        0 => [first_left, first_right],
        _ => {
            [(left, a), (right, b)].map(|(stack, bytes)| stack.matrix(index).view(bytes).expect("the first has a view"))
        }
    };
    shift.run(|workers| T::multiply(workers, products, &factors))
}
