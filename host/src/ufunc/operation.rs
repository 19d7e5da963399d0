//! One use of a ufunc, during which NumPy calls the inner loop any number of times, with or without the GIL.

use std::any::Any;
use std::ffi::c_int;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use kernbox_compiler::types::{DType, Layout, Type};
use kernbox_runtime::{Failure, Frame, Limits};
use numpy::PyUntypedArray;
use numpy::npyffi::NPY_ITER_READWRITE;
use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::operand::{Axes, Form, Operand};
use super::parallel::{self, Pace};
use super::questions::{callback, parts};
use super::{api, float_flags};
use crate::dispatch::{Dispatcher, Specialization};
use crate::errors::{panic_text, runtime_fault, stopped};
use crate::interpreter::{Interpreter, with_gil};
use crate::once::intern;
use crate::values::{Encoder, PassedContainers, any_changed, dtype_of};

/// After this many stride patterns for the same dtypes, new ones share the most general loop.
const MAX_PATTERNS: usize = 8;
/// An inner loop that never polls takes under a millisecond, so the clock is read once in this many.
const LOOPS_PER_CHECK: u32 = 16;

type Pattern = SmallVec<[Form; 8]>;

/// The code for one pattern.
struct Prepared {
    pattern: Pattern,
    /// What the code was compiled for, which may be more general than `pattern`.
    forms: Pattern,
    specialization: Py<Specialization>,
    captured: Option<Box<Captured>>,
    is_parallel: bool,
}

/// The hidden inputs.
struct Captured {
    frame: Frame,
    /// The arrays that `frame` borrows.
    arrays: Vec<Py<PyUntypedArray>>,
    /// The containers that `frame` has copies of.
    passed: PassedContainers,
}

impl Prepared {
    fn captured_frame(&self) -> Option<&Frame> {
        self.captured.as_ref().map(|captured| &captured.frame)
    }
}

/// # Safety
///
/// As for [`Operand::push`].
#[inline]
unsafe fn write(frame: &mut Frame, operands: &[Operand], forms: &[Form], rows: Range<usize>, captured: Option<&Frame>) {
    for (operand, &form) in operands.iter().zip(forms) {
        // SAFETY: the caller's promise.
        unsafe { operand.push(frame, form, &rows) };
    }
    if let Some(captured) = captured {
        frame.append(captured);
    }
}

#[repr(C)]
struct Operation {
    header: api::AuxData,
    kernel: Py<Dispatcher>,
    operands: Vec<Operand>,
    generalized: bool,
    limits: Limits,
    interpreter: Interpreter,
    prepared: SmallVec<[Prepared; 1]>,
    /// The frame of the last inner loop. The next usually differs only in its addresses.
    frame: Frame,
    /// The entry of `prepared` for which `frame` was written.
    framed: Option<usize>,
    pace: Pace,
    loops_run: u32,
}

impl Operation {
    /// # Safety
    ///
    /// The arguments must be what NumPy passes to a strided loop.
    #[inline]
    unsafe fn run(&mut self, data: *const *mut u8, dimensions: *const isize, steps: *const isize) -> c_int {
        // SAFETY: the first of NumPy's dimensions is the loop's.
        let count = unsafe { *dimensions } as usize;
        if count == 0 {
            return 0;
        }
        for (index, operand) in self.operands.iter_mut().enumerate() {
            // SAFETY: NumPy's arrays have an entry for each operand and axis.
            if !unsafe { operand.look_at(*data.add(index), dimensions, steps) } {
                self.framed = None;
            }
        }
        self.loops_run = self.loops_run.wrapping_add(1);
        if self.loops_run.is_multiple_of(LOOPS_PER_CHECK)
            && let Err(failure) = self.limits.check_time().and_then(|()| self.interpreter.check_signals())
        {
            return self.stop(&failure);
        }
        // SAFETY: the operands are those of this inner loop.
        let Some(index) = (unsafe { self.write_frame(count) }) else { return -1 };

        let (prepared, operands) = (&self.prepared[index], &self.operands);
        let (specialization, captured) = (prepared.specialization.get(), prepared.captured.as_deref());
        let lent = prepared.captured_frame();
        let mut outcome = if !prepared.is_parallel {
            specialization.run(&mut self.frame, self.limits, &mut self.interpreter)
        } else if let Some(split) = self.pace.split(count, operands, lent) {
            let (forms, pace) = (&prepared.forms, &mut self.pace);
            let frame_of = |rows: Range<u64>| {
                let (mut frame, rows) = (Frame::default(), rows.start as usize..rows.end as usize);
                // SAFETY: a chunk is within the loop, which lasts until all have run.
                unsafe { write(&mut frame, operands, forms, rows, lent) };
                frame
            };
            let ended = specialization.program().run_chunks(&split, frame_of, self.limits, &mut self.interpreter);
            self.interpreter.reacquire();
            ended.map(|(outcome, busy)| {
                pace.record(count, busy);
                outcome
            })
        } else {
            // Iterations may become slower, and reading the clock takes longer than a short loop.
            let started = (self.loops_run % LOOPS_PER_CHECK == 1).then(Instant::now);
            let outcome = specialization.run(&mut self.frame, self.limits, &mut self.interpreter);
            started.inspect(|started| self.pace.record(count, started.elapsed()));
            outcome
        };
        if let Ok(outcome) = &mut outcome
            && !outcome.failed()
            && !captured.is_some_and(|captured| any_changed(&captured.passed, &self.frame, outcome.parts().1))
        {
            return 0;
        }
        let status = callback(|py| {
            let none = PassedContainers::default();
            let passed = captured.map_or(&none, |captured| &captured.passed);
            let lent = captured.iter().flat_map(|captured| &captured.arrays).map(|array| array.bind(py).clone());
            let lent: Vec<_> = lent.collect();
            specialization.conclude(py, outcome, &mut self.interpreter, &lent, (passed, &self.frame)).map(|_| 0)
        });
        // The next inner loop must see what this one did to a captured container.
        self.framed = None;
        with_gil(|_| self.prepared.clear());
        status
    }

    /// Returns the entry of `prepared` that the frame is now for, or `None` with an exception set.
    ///
    /// # Safety
    ///
    /// The operands must have looked at an inner loop of `count` iterations that is still running.
    #[inline]
    unsafe fn write_frame(&mut self, count: usize) -> Option<usize> {
        let elementwise = (!self.generalized).then_some(&self.operands[..]);
        let forms = self.operands.iter().map(|operand| operand.form(elementwise));
        if let Some(index) = self.framed
            && forms.clone().eq(self.prepared[index].pattern.iter().copied())
        {
            let mut word = 0;
            for (operand, &form) in self.operands.iter().zip(&self.prepared[index].forms) {
                // SAFETY: `framed` is set only while the shapes and strides stay as they were written.
                word = unsafe { operand.update(&mut self.frame, form, word) };
            }
            return Some(index);
        }
        let pattern: Pattern = forms.collect();
        let known = self.prepared.iter().position(|prepared| prepared.pattern == pattern);
        if known.is_none() && callback(|py| self.prepare(py, pattern).map(|()| 0)) < 0 {
            return None;
        }
        let index = known.unwrap_or(self.prepared.len() - 1);
        self.frame.clear();
        let prepared = &self.prepared[index];
        // SAFETY: the caller's promise.
        unsafe { write(&mut self.frame, &self.operands, &prepared.forms, 0..count, prepared.captured_frame()) };
        self.framed = Some(index);
        self.framed
    }

    fn prepare(&mut self, py: Python, pattern: Pattern) -> PyResult<()> {
        let kernel = self.kernel.bind(py);
        let types = |forms: &Pattern| -> SmallVec<[Type; 4]> {
            self.operands.iter().zip(forms).map(|(operand, &form)| operand.type_as(form)).collect()
        };
        let has_these_dtypes = |types: &[Type]| {
            types.iter().zip(&self.operands).all(|(ty, operand)| match ty {
                Type::Array(array) => array.dtype == operand.dtype,
                _ => matches!(ty, Type::Scalar(scalar) if operand.dtype == DType::Number(scalar.number)),
            })
        };
        let mut forms = Pattern::from_slice(&pattern);
        let (specialization, inputs) = match kernel.get().find(py, &types(&forms))? {
            Some(ready) => ready,
            None => {
                if kernel.get().count(has_these_dtypes) >= MAX_PATTERNS {
                    forms.fill(Form::Array(Layout::Any));
                }
                // The time limit is for running, as it is for other kernels.
                let started = Instant::now();
                let ready = Dispatcher::find_or_compile(kernel, &types(&forms), &[])?;
                self.limits.postpone(started.elapsed());
                ready
            }
        };
        let captured = inputs.map(|inputs| {
            let Encoder { frame, arrays, passed, .. } = *inputs;
            Box::new(Captured { frame, arrays: arrays.into_iter().map(Bound::unbind).collect(), passed })
        });
        let is_parallel = kernel.get().is_parallel() && parallel::thread_obstacle(specialization.get()).is_none();
        self.prepared.push(Prepared { pattern, forms, specialization: specialization.unbind(), captured, is_parallel });
        Ok(())
    }

    #[cold]
    fn report_panic(&mut self, panic: &dyn Any) -> c_int {
        self.interpreter.reacquire();
        self.framed = None;
        callback(|py| Err(runtime_fault(py, panic_text(panic))))
    }

    fn stop(&mut self, failure: &Failure) -> c_int {
        callback(|py| Err(self.interpreter.take_interruption().unwrap_or_else(|| stopped(py, failure))))
    }
}

pub(super) unsafe extern "C" fn get_loop(
    context: *mut api::Context,
    _aligned: c_int,
    _move_references: c_int,
    _strides: *const isize,
    inner_loop: *mut api::StridedLoop,
    state: *mut *mut api::AuxData,
    flags: *mut c_int,
) -> c_int {
    // SAFETY: NumPy passes the context of our ufunc, whose tables of core dimensions have an entry for
    // each operand and axis, and three places to write to.
    callback(|py| unsafe {
        let (fields, loops) = parts(py, (*context).caller)?;
        let count = fields.nargs as usize;
        let kernel = loops.getattr(intern!(py, "kernel"))?.cast_into::<Dispatcher>()?;
        let generalized = kernel.get().is_generalized();
        let boxed: Vec<usize> = if generalized { loops.getattr(intern!(py, "boxed"))?.extract()? } else { Vec::new() };
        let mut operands = Vec::with_capacity(count);
        for index in 0..count {
            let descriptor = Borrowed::from_ptr(py, *(*context).descriptors.add(index));
            let mut axes: Axes = smallvec![(0, index)];
            // NumPy runs a layout that has only scalars as an ordinary ufunc.
            if fields.core_enabled != 0 {
                let (start, rank) =
                    (*fields.core_offsets.add(index) as usize, *fields.core_num_dims.add(index) as usize);
                axes.extend(
                    (start..start + rank).map(|axis| (1 + *fields.core_dim_ixs.add(axis) as usize, count + axis)),
                );
            }
            let writable = index >= fields.nin as usize || *fields.op_flags.add(index) & NPY_ITER_READWRITE != 0;
            operands.push(Operand::new(
                dtype_of(&descriptor.cast_unchecked())?,
                writable,
                axes,
                boxed.contains(&index),
            ));
        }
        let operation = Operation {
            header: api::AuxData { free, clone: None, reserved: [0; 2] },
            limits: kernel.get().limits(),
            kernel: kernel.unbind(),
            operands,
            generalized,
            interpreter: Interpreter::default(),
            prepared: SmallVec::new(),
            frame: Frame::default(),
            framed: None,
            pace: Pace::default(),
            loops_run: 0,
        };
        *state = Box::into_raw(Box::new(operation)).cast();
        *inner_loop = run;
        *flags = api::NO_FLOATINGPOINT_ERRORS;
        Ok(0)
    })
}

unsafe extern "C" fn run(
    _context: *mut api::Context,
    data: *const *mut u8,
    dimensions: *const isize,
    steps: *const isize,
    state: *mut api::AuxData,
) -> c_int {
    // Lanes that are computed and thrown away set the CPU's floating-point flags. NumPy would warn of
    // them despite `NO_FLOATINGPOINT_ERRORS` whenever it also looks for those of its own casts.
    let before = float_flags::raised();
    // SAFETY: `state` is the operation that `get_loop` made, which one thread uses at a time.
    let operation = unsafe { &mut *state.cast::<Operation>() };
    // SAFETY: these are NumPy's arguments.
    let status = catch_unwind(AssertUnwindSafe(|| unsafe { operation.run(data, dimensions, steps) }));
    let status = status.unwrap_or_else(|panic| operation.report_panic(&*panic));
    float_flags::restore(before);
    status
}

unsafe extern "C" fn free(state: *mut api::AuxData) {
    // SAFETY: NumPy frees once what `get_loop` boxed.
    let operation = unsafe { Box::from_raw(state.cast::<Operation>()) };
    // NumPy takes no error from here, and a panic has printed its own message.
    with_gil(|_| drop(catch_unwind(AssertUnwindSafe(|| drop(operation)))));
}
