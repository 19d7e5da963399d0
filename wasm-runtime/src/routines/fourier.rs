//! `fft.transform(direction, length, scale, source, target)`: Fourier transforms along the last axis.
//!
//! Each line of the source is cut, or padded with zeros, to the size that a transform of `length` points
//! takes. A real source or target makes it a real transform, whose other side is half of the spectrum.

use std::cell::RefCell;
use std::ops::MulAssign;
use std::sync::Arc;

use bytemuck::Pod;
use kernbox_compiler::types::Number;
use kernbox_numerics::{FftDirection, Planner, c64};

use super::operands::{Arguments, Stack, mismatch};
use super::{Embedder, RoutineCall};
use crate::Failure;

/// Plans are forgotten once those of a thread cover more points than this.
const PLANNED_POINTS: usize = 1 << 19;
/// The lines, the plan and its scratch space. A prime length takes the most.
const SCRATCH_BYTES_PER_POINT: usize = 12 * size_of::<c64>();

#[derive(Default)]
struct Plans {
    planner: Planner,
    lengths: Vec<usize>,
}

thread_local! {
    static PLANS: RefCell<Plans> = RefCell::default();
}

fn planned<T: ?Sized>(length: usize, plan: impl FnOnce(&mut Planner) -> Arc<T>) -> Arc<T> {
    PLANS.with_borrow_mut(|plans| {
        let made = plan(&mut plans.planner);
        if !plans.lengths.contains(&length) {
            plans.lengths.push(length);
            if plans.lengths.iter().sum::<usize>() > PLANNED_POINTS {
                *plans = Plans::default();
            }
        }
        made
    })
}

/// Transforms its first argument, which it may spoil, into its second. The third is scratch space.
type Step<S, T> = Box<dyn Fn(&mut [S], &mut [T], &mut Vec<c64>) + Send>;

fn complex(length: usize, direction: FftDirection) -> Step<c64, c64> {
    let plan = planned(length, |planner| planner.complex(length, direction));
    Box::new(move |source, target, scratch| {
        scratch.resize(plan.get_outofplace_scratch_len(), c64::ZERO);
        plan.process_outofplace_with_scratch(source, target, scratch);
    })
}

fn from_real(length: usize, _: FftDirection) -> Step<f64, c64> {
    let plan = planned(length, |planner| planner.real_forward(length));
    Box::new(move |source, target, scratch| {
        scratch.resize(plan.get_scratch_len(), c64::ZERO);
        plan.process_with_scratch(source, target, scratch).expect("the lines have the plan's lengths");
    })
}

fn to_real(length: usize, _: FftDirection) -> Step<c64, f64> {
    let plan = planned(length, |planner| planner.real_inverse(length));
    Box::new(move |source, target, scratch| {
        // The spectrum of a real signal has no such parts, and NumPy ignores them.
        source[0].im = 0.0;
        if length.is_multiple_of(2) {
            source[length / 2].im = 0.0;
        }
        scratch.resize(plan.get_scratch_len(), c64::ZERO);
        plan.process_with_scratch(source, target, scratch).expect("the lines have the plan's lengths");
    })
}

struct Transform {
    direction: FftDirection,
    length: usize,
    scale: f64,
    source: Stack,
    target: Stack,
}

pub fn transform(call: &mut RoutineCall, embedder: &mut dyn Embedder) -> Result<(), Failure> {
    let mut arguments = Arguments::of(call);
    let direction = if arguments.text()? == "forward" { FftDirection::Forward } else { FftDirection::Inverse };
    let (length, scale) = (arguments.word()? as usize, f64::from_bits(arguments.word()?));
    let (source, target) = (arguments.stack(1, call.buffers)?, arguments.stack(1, call.buffers)?);
    let (numbers, half) = ((source.number, target.number), length / 2 + 1);
    let transform = Transform { direction, length, scale, source, target };
    call.with_scratch(length.saturating_mul(SCRATCH_BYTES_PER_POINT), |call| match numbers {
        _ if length == 0 => Err(mismatch()),
        (Number::Complex128, Number::Complex128) => transform.run(call, embedder, complex, (length, length)),
        (Number::Float64, Number::Complex128) => transform.run(call, embedder, from_real, (length, half)),
        (Number::Complex128, Number::Float64) => transform.run(call, embedder, to_real, (half, length)),
        _ => Err(mismatch()),
    })
}

impl Transform {
    fn run<S: Pod + Send, T: Pod + Send + MulAssign<f64>>(
        &self,
        call: &mut RoutineCall,
        embedder: &mut dyn Embedder,
        plan: fn(usize, FftDirection) -> Step<S, T>,
        (taken, given): (usize, usize),
    ) -> Result<(), Failure> {
        let &Self { direction, length, scale, .. } = self;
        let work = length as u64 * 16 * u64::from(length.ilog2() + 1);
        let mut state = call.run_unsliced(embedder, work, move || {
            (plan(length, direction), vec![S::zeroed(); taken], vec![T::zeroed(); given], Vec::new())
        })?;
        for index in 0..self.source.common_count([&self.target])? {
            let line = self.source.matrix(index).tile((0, 0), (1, taken));
            let (present, padding) = state.1.split_at_mut(line.columns);
            line.read(call, embedder, present)?;
            padding.fill(S::zeroed());
            state = call.run_unsliced(embedder, work, move || {
                let (step, source, target, scratch) = &mut state;
                step(source, target, scratch);
                if scale != 1.0 {
                    target.iter_mut().for_each(|point| *point *= scale);
                }
                state
            })?;
            self.target.matrix(index).write(call, embedder, &state.2)?;
        }
        Ok(())
    }
}
