//! `linalg.multiply(left, right, product)`: matrix products of two stacks, a tile at a time.

use kernbox_compiler::types::Number;
use kernbox_numerics::{MatMut, MatRef, Multiply, c32, c64};

use super::operands::{Arguments, Matrix, mismatch};
use super::{Embedder, RoutineCall};
use crate::Failure;

/// The product of two square tiles takes from 5 to 40 ms.
const TILE_SIDE: usize = 512;

pub fn multiply(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let mut stack = || arguments.stack(2, call.buffers);
    let (left, right, product) = (stack()?, stack()?, stack()?);
    let (a, b, c) = (left.first, right.first, product.first);
    if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) || a.size() == 0 || b.size() == 0 {
        return Err(mismatch());
    }
    let multiply_pair = match product.number {
        Number::Float32 => multiply_tiles::<f32>,
        Number::Float64 => multiply_tiles::<f64>,
        Number::Complex64 => multiply_tiles::<c32>,
        Number::Complex128 => multiply_tiles::<c64>,
        _ => return Err(mismatch()),
    };
    for index in 0..product.common_count([&left, &right])? {
        multiply_pair(call, embedder, left.matrix(index), right.matrix(index), product.matrix(index))?;
    }
    Ok(())
}

/// Needs three tiles of scratch memory whatever the sizes, which like the stack is not counted.
fn multiply_tiles<T: Multiply>(
    call: &mut RoutineCall,
    embedder: &mut dyn Embedder,
    left: Matrix,
    right: Matrix,
    product: Matrix,
) -> Result<(), Failure> {
    let (rows, columns) = (product.rows.min(TILE_SIDE), product.columns.min(TILE_SIDE));
    let depth = TILE_SIDE * TILE_SIDE / rows.max(columns);
    let (mut sums, mut left_copy, mut right_copy) = (vec![T::zeroed(); rows * columns], Vec::new(), Vec::new());
    for row in (0..product.rows).step_by(rows) {
        for column in (0..product.columns).step_by(columns) {
            let tile = product.tile((row, column), (rows, columns));
            let sums = &mut sums[..tile.size()];
            for inner in (0..left.columns).step_by(depth) {
                let (left, right) =
                    (left.tile((row, inner), (rows, depth)), right.tile((inner, column), (depth, columns)));
                call.spend(embedder, (tile.size() * left.columns) as u64)?;
                let left = view(call, embedder, left, &mut left_copy)?;
                let right = view(call, embedder, right, &mut right_copy)?;
                T::multiply(MatMut::from_row_major_slice_mut(sums, tile.rows, tile.columns), inner > 0, left, right);
            }
            tile.write(call, embedder, sums)?;
        }
    }
    Ok(())
}

fn view<'a, T: Multiply>(
    call: &'a RoutineCall,
    embedder: &mut dyn Embedder,
    tile: Matrix,
    copy: &'a mut Vec<T>,
) -> Result<MatRef<'a, T>, Failure> {
    if let Some(view) = tile.in_place(call.buffers) {
        return Ok(view);
    }
    *copy = tile.to_vec(call, embedder)?;
    Ok(MatRef::from_row_major_slice(copy, tile.rows, tile.columns))
}
