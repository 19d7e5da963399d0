//! The methods of `linalg.decompose` that need no iteration. They run in slices, and on the pool's threads.

use kernbox_compiler::types::Number;
use kernbox_numerics::c64;
use kernbox_wide::{Complex, Eliminate, MatrixMut, copy};

use super::operands::{Arguments, Stack, mismatch};
use super::workers::Shift;
use super::{Embedder, RoutineCall};
use crate::Failure;

pub enum Method {
    /// Fills the signs and the logarithms of the magnitudes.
    Determinant(Stack, Stack),
    /// From right-hand sides to solutions.
    Solve(Stack, Stack),
    /// From the lower triangle to the lower triangle of the factor.
    Cholesky(Stack),
}

impl Method {
    /// With the arguments that follow the matrices. `None` if the name is that of another method.
    pub fn find(name: &str, arguments: &mut Arguments, call: &RoutineCall) -> Result<Option<Self>, Failure> {
        let mut stack = |rank| arguments.stack(rank, call.buffers);
        Ok(Some(match name {
            "slogdet" => Self::Determinant(stack(0)?, stack(0)?),
            "solve" => Self::Solve(stack(2)?, stack(2)?),
            "cholesky" => Self::Cholesky(stack(2)?),
            _ => return Ok(None),
        }))
    }

    /// Whether NumPy would not raise `LinAlgError`.
    pub fn run(&self, call: &mut RoutineCall, embedder: &mut dyn Embedder, matrices: &Stack) -> Result<bool, Failure> {
        let (shape, order) = (|stack: &Stack| (stack.first.rows, stack.first.columns), matrices.first.rows);
        let (count, fits) = match self {
            Self::Determinant(signs, logarithms) => (matrices.common_count([signs, logarithms])?, true),
            Self::Solve(sides, solutions) => (
                matrices.common_count([sides, solutions])?,
                shape(sides) == shape(solutions) && sides.first.rows == order,
            ),
            Self::Cholesky(factors) => (matrices.common_count([factors])?, shape(factors) == (order, order)),
        };
        let run_one = match matrices.number {
            _ if !fits || order == 0 || shape(matrices) != (order, order) => return Err(mismatch()),
            Number::Float64 => Self::run_one::<f64>,
            Number::Complex128 => Self::run_one::<Complex<f64>>,
            _ => return Err(mismatch()),
        };
        let work =
            call.buffers.allocate(matrices.first.size().saturating_mul(matrices.first.item_size) as u64, false)?;
        let mut outcomes = (0..count).map(|index| run_one(self, call, embedder, matrices, index, work));
        let succeeded = outcomes.find(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))?;
        call.buffers.release(work)?;
        Ok(succeeded)
    }

    /// `work` is a buffer with room for one matrix.
    fn run_one<T: Eliminate>(
        &self,
        call: &mut RoutineCall,
        embedder: &mut dyn Embedder,
        matrices: &Stack,
        index: usize,
        work: u64,
    ) -> Result<bool, Failure> {
        let (matrix, order, mut shift) = (matrices.matrix(index), matrices.first.rows, Shift::new(call, embedder));
        let (elements, [read]) = call.buffers.apart(work, [matrix.handle])?;
        let (source, elements) =
            (matrix.view::<T>(read)?, bytemuck::try_cast_slice_mut(elements).map_err(|_| mismatch())?);
        let mut square = MatrixMut::of(elements, order, order);
        // The transpose of a Hermitian matrix is its conjugate, whose upper factor is the transpose of the lower one.
        let source = if let Self::Cholesky(_) = self { source.transposed() } else { source };
        shift.run(|workers| copy(workers, source, square.reborrow()))?;
        match self {
            Self::Determinant(signs, logarithms) => {
                let exchanges = shift.run(|workers| T::factor(workers, square.reborrow()))?;
                let (sign, logarithm) =
                    exchanges.map_or((c64::ZERO, f64::NEG_INFINITY), |rows| determinant(&square, &rows));
                let sign: T = bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&sign)[..size_of::<T>()]);
                signs.matrix(index).write(call, embedder, &[sign])?;
                logarithms.matrix(index).write(call, embedder, &[logarithm])?;
            }
            Self::Solve(sides, solutions) => {
                let Some(exchanges) = shift.run(|workers| T::factor(workers, square))? else { return Ok(false) };
                let (sides, solutions) = (sides.matrix(index), solutions.matrix(index));
                if sides.columns > 0 {
                    let (written, [read, factors]) = call.buffers.apart(solutions.handle, [sides.handle, work])?;
                    let (sides, mut solutions) = (sides.view::<T>(read)?, solutions.view_mut(written)?);
                    if !solutions.view().has_rows() {
                        return Err(mismatch());
                    }
                    let factors = kernbox_wide::Matrix::of(bytemuck::cast_slice(factors), order, order);
                    shift.run(|workers| copy(workers, sides, solutions.reborrow()))?;
                    shift.run(|workers| T::solve(workers, factors, &exchanges, solutions))?;
                }
            }
            Self::Cholesky(factors) => {
                if !shift.run(|workers| T::cholesky(workers, square.reborrow()))? {
                    return Ok(false);
                }
                (0..order).for_each(|row| square.row(row)[..row].fill(T::zeroed()));
                let (written, [upper]) = call.buffers.apart(factors.first.handle, [work])?;
                let upper = kernbox_wide::Matrix::<T>::of(bytemuck::cast_slice(upper), order, order);
                let factor = factors.matrix(index).view_mut(written)?;
                shift.run(|workers| copy(workers, upper.transposed(), factor))?;
            }
        }
        Ok(true)
    }
}

/// The sign and the logarithm of the magnitude.
fn determinant<T: Eliminate>(factors: &MatrixMut<T>, exchanges: &[usize]) -> (c64, f64) {
    let (mut sign, mut logarithm) = (c64::ONE, 0.0);
    for (row, &other) in exchanges.iter().enumerate() {
        let element = [factors.view().at(row, row)];
        let parts: &[f64] = bytemuck::cast_slice(&element);
        let pivot = c64::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
        sign *= if pivot.im == 0.0 { if pivot.re < 0.0 { -c64::ONE } else { c64::ONE } } else { pivot / pivot.norm() };
        (sign, logarithm) = (if other == row { sign } else { -sign }, logarithm + pivot.norm().ln());
    }
    (sign, logarithm)
}
