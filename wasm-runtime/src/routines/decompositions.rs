//! `linalg.decompose(method, matrices, [right_sides,] *outputs) -> succeeded`, for each matrix of a stack.
//!
//! The inputs are float64 or complex128. The library allocates the outputs, and raises if this fails.

use kernbox_compiler::types::Number;
use kernbox_numerics::c64;

use super::conventions::{Element, Method, Output, Owned};
use super::operands::{Arguments, Matrix, Stack, mismatch};
use super::{Embedder, RoutineCall, eliminations};
use crate::Failure;

/// What a method needs beside its input.
struct Needs {
    /// The rank of each output, for one matrix.
    output_ranks: &'static [usize],
    /// Arithmetic operations, in units of rows * columns * the smaller of the two. Those that do not run as
    /// matrix products count several times.
    work: u64,
    /// Scratch memory, in units of the input.
    copies: usize,
}

fn find(name: &str) -> Option<(Method, Needs)> {
    let (method, output_ranks, work, copies): (_, &[usize], _, _) = match name {
        "r" => (Method::Triangle, &[2], 2, 4),
        "qr" => (Method::Qr, &[2, 2], 4, 4),
        "eigvalsh" => (Method::HermitianValues, &[1], 3, 3),
        "eigh" => (Method::HermitianVectors, &[1, 2], 8, 7),
        "eigvals" => (Method::Eigenvalues, &[1], 20, 4),
        "eig" => (Method::Eigenvectors, &[1, 2], 40, 7),
        "svdvals" => (Method::SingularValues, &[1], 6, 4),
        "svd" => (Method::SingularVectors, &[2, 1, 2], 16, 9),
        _ => return None,
    };
    Some((method, Needs { output_ranks, work, copies }))
}

pub fn decompose(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let (name, matrices) = (arguments.text()?, arguments.stack(2, call.buffers)?);
    if let Some(method) = eliminations::Method::find(name, &mut arguments, call)? {
        let succeeded = method.run(call, embedder, &matrices)?;
        call.answer(succeeded.into());
        return Ok(());
    }
    let (method, needs) = find(name).ok_or_else(mismatch)?;
    let outputs = needs.output_ranks.iter().map(|&rank| arguments.stack(rank, call.buffers));
    let outputs = outputs.collect::<Result<Vec<_>, _>>()?;

    let Matrix { rows, columns, .. } = matrices.first;
    let may_be_oblong =
        matches!(method, Method::Triangle | Method::Qr | Method::SingularValues | Method::SingularVectors);
    if !arguments.is_empty() || rows.min(columns) == 0 || !(may_be_oblong || rows == columns) {
        return Err(mismatch());
    }
    let (run, item_size, effort): (Run, _, _) = match matrices.number {
        Number::Float64 => (Job::run::<f64>, size_of::<f64>(), 1),
        Number::Complex128 => (Job::run::<c64>, size_of::<c64>(), 4),
        _ => return Err(mismatch()),
    };
    // Only square factors on both sides tell a complete decomposition from a reduced one.
    let complete = outputs.iter().any(|output| output.first.rows.min(output.first.columns) > rows.min(columns));
    let input = matrices.first.size() as f64;
    let output: f64 = outputs.iter().map(|output| output.first.size() as f64).sum();
    let work = f64::from(effort) * rows.min(columns) as f64 * (needs.work as f64 * input + 2.0 * output);
    let scratch = item_size as f64 * (needs.copies as f64 * input + 3.0 * output);

    let job = Job { method, complete, work: (work as u64).saturating_add(FIXED_WORK), matrices, outputs };
    call.require_time_for(job.work)?;
    let succeeded = call.with_scratch(scratch as usize, |call| run(&job, call, embedder))?;
    call.answer(succeeded.into());
    Ok(())
}

/// What even the smallest matrix costs.
const FIXED_WORK: u64 = 2000;

type Run = fn(&Job, &mut RoutineCall, &mut dyn Embedder) -> Result<bool, Failure>;

struct Job {
    method: Method,
    complete: bool,
    work: u64,
    matrices: Stack,
    outputs: Vec<Stack>,
}

impl Job {
    fn run<T: Element>(&self, call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<bool, Failure> {
        let &Self { method, complete, work, .. } = self;
        for index in 0..self.matrices.common_count(&self.outputs)? {
            let matrix = self.matrices.matrix(index);
            let matrix =
                Owned::<T> { rows: matrix.rows, columns: matrix.columns, elements: matrix.to_vec(call, embedder)? };
            let Some(results) = call.run_unsliced(embedder, work, move || method.apply(matrix, complete))? else {
                return Ok(false);
            };
            for (result, output) in results.iter().zip(&self.outputs) {
                let output = output.matrix(index);
                match result {
                    Output::Real(elements) => output.write(call, embedder, elements)?,
                    Output::Complex(elements) => output.write(call, embedder, elements)?,
                }
            }
        }
        Ok(true)
    }
}
