//! One use of a ufunc, during which NumPy calls the inner loop any number of times, with or without the GIL.

use std::any::Any;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use kernbox_compiler::SHORT;
use kernbox_compiler::types::{DType, Layout, Type};
use kernbox_runtime::{Failure, Limits};
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::parallel::{self, Pace};
use crate::dispatch::{Dispatcher, Specialization};
use crate::errors::{panic_text, runtime_fault, stopped};
use crate::ffi::arrays::{self, Unbound};
use crate::ffi::ufunc::{Form, InnerLoop, Operand, Pattern, callback};
use crate::interpreter::{Interpreter, with_gil};
use crate::sharing::Session;

/// After this many stride patterns for the same dtypes, new ones share the most general loop.
const MAX_PATTERNS: usize = 8;
/// An inner loop that never polls takes under a millisecond, so the clock is read once in this many.
const LOOPS_PER_CHECK: u32 = 16;

/// The code for one pattern.
struct Prepared {
    pattern: Pattern,
    /// What the code was compiled for, which may be more general than `pattern`.
    forms: Pattern,
    specialization: Py<Specialization>,
    /// The hidden inputs, and the containers that they have copies of.
    inputs: Option<Arc<Unbound>>,
    session: Option<Box<Session>>,
    is_parallel: bool,
}

pub struct Operation {
    kernel: Py<Dispatcher>,
    generalized: bool,
    limits: Limits,
    interpreter: Interpreter,
    prepared: SmallVec<[Prepared; 1]>,
    /// The entry of `prepared` for which the loop's frame was written.
    framed: Option<usize>,
    pace: Pace,
    loops_run: u32,
}

/// The words of a gufunc's operands with only their lengths filled in. Only the first of each differs between its inner
/// loops, and that is never short enough to be compiled in.
fn lengths_as_words(operands: &[Operand]) -> SmallVec<[u64; 32]> {
    let mut words = SmallVec::new();
    for Operand { shape, .. } in operands {
        let rows = if shape[0] as u64 > SHORT { shape[0] as u64 } else { 0 };
        words.extend([0, 0, rows].into_iter().chain(shape[1..].iter().map(|&length| length as u64)));
        words.extend(std::iter::repeat_n(0, shape.len() + 1));
    }
    words
}

impl Operation {
    pub fn new(kernel: Bound<Dispatcher>) -> Self {
        Self {
            generalized: kernel.get().is_generalized(),
            limits: kernel.get().limits(),
            kernel: kernel.unbind(),
            interpreter: Interpreter::default(),
            prepared: SmallVec::new(),
            framed: None,
            pace: Pace::default(),
            loops_run: 0,
        }
    }

    /// Returns 0, or -1 with an exception set.
    #[inline]
    pub fn run(&mut self, inner: &mut InnerLoop) -> c_int {
        self.loops_run = self.loops_run.wrapping_add(1);
        if self.loops_run.is_multiple_of(LOOPS_PER_CHECK)
            && let Err(failure) = self.limits.check_time().and_then(|()| self.interpreter.check_signals())
        {
            return self.stop(&failure);
        }
        let Some(index) = self.write_frame(inner) else { return -1 };

        let (Prepared { specialization, inputs, session, is_parallel, .. }, count) =
            (&mut self.prepared[index], inner.count());
        let specialization = specialization.get();
        let (mut outcome, frame) = if !*is_parallel {
            specialization.run(inner.frame_mut(), self.limits, &mut self.interpreter)
        } else if let Some(split) = self.pace.split(count, inner.operands(), inputs.as_deref().map(|frame| &**frame)) {
            let inner = &*inner;
            let frame_of = |rows: Range<u64>| inner.frame_of(rows.start as usize..rows.end as usize);
            let ended = specialization.program().run_chunks(&split, frame_of, self.limits, &mut self.interpreter);
            self.interpreter.reacquire();
            let ended = ended.inspect(|&(_, busy)| self.pace.record(count, busy));
            (ended.map(|(outcome, _)| outcome), inner.frame())
        } else {
            // Iterations may become slower, and reading the clock takes longer than a short loop.
            let started = (self.loops_run % LOOPS_PER_CHECK == 1).then(Instant::now);
            let ended = specialization.run(inner.frame_mut(), self.limits, &mut self.interpreter);
            started.inspect(|started| self.pace.record(count, started.elapsed()));
            ended
        };
        if let Ok(outcome) = &mut outcome
            && !outcome.failed()
            && session.as_ref().is_none_or(|session| !session.links.any_changed(frame, outcome.parts().1))
        {
            return 0;
        }
        let status = callback(|py| {
            let lent = inputs.iter().flat_map(|inputs| inputs.keeper()).map(|array| array.bind(py).clone());
            let lent: Vec<_> = lent.collect();
            session.iter_mut().for_each(|session| session.links.anchor(frame));
            self.interpreter.session = session.take();
            specialization.conclude(py, outcome, &mut self.interpreter, &lent).map(|_| 0)
        });
        // The next inner loop must see what this one did to a captured container.
        inner.clear_frame();
        with_gil(|_| self.prepared.clear());
        status
    }

    /// Returns the entry of `prepared` that the frame is now for, or `None` with an exception set.
    #[inline]
    fn write_frame(&mut self, inner: &mut InnerLoop) -> Option<usize> {
        let elementwise = (!self.generalized).then_some(inner.operands());
        let forms = inner.operands().iter().map(|operand| operand.form(elementwise));
        if let Some(index) = self.framed.filter(|_| inner.has_frame())
            && forms.clone().eq(self.prepared[index].pattern.iter().copied())
        {
            return Some(index);
        }
        let pattern: Pattern = forms.collect();
        let known = self.prepared.iter().position(|prepared| prepared.pattern == pattern);
        if known.is_none() && callback(|py| self.prepare(py, inner.operands(), pattern).map(|()| 0)) < 0 {
            return None;
        }
        let index = known.unwrap_or(self.prepared.len() - 1);
        inner.write_frame(&self.prepared[index].forms, self.prepared[index].inputs.as_ref());
        self.framed = Some(index);
        self.framed
    }

    fn prepare(&mut self, py: Python, operands: &[Operand], pattern: Pattern) -> PyResult<()> {
        let kernel = self.kernel.bind(py);
        let types = |forms: &Pattern| -> SmallVec<[Type; 4]> {
            operands.iter().zip(forms).map(|(operand, &form)| operand.type_as(form)).collect()
        };
        let has_these_dtypes = |types: &[Type]| {
            types.iter().zip(operands).all(|(ty, operand)| match ty {
                Type::Array(array) => array.dtype == operand.dtype,
                _ => matches!(ty, Type::Scalar(scalar) if operand.dtype == DType::Number(scalar.number)),
            })
        };
        let mut forms = Pattern::from_slice(&pattern);
        let (specialization, mut inputs) = match kernel.get().find(py, &types(&forms))? {
            Some(ready) => ready,
            None => {
                if kernel.get().count(kernel.py(), has_these_dtypes) >= MAX_PATTERNS {
                    forms.fill(Form::Array(Layout::Any));
                }
                // The time limit is for running, as it is for other kernels.
                let started = Instant::now();
                let ready = Dispatcher::find_or_compile(kernel, &types(&forms), &[])?;
                self.limits.postpone(started.elapsed());
                ready
            }
        };
        let specialization = if self.generalized {
            let started = Instant::now();
            let best = Dispatcher::best_for(kernel, specialization, &lengths_as_words(operands))?;
            self.limits.postpone(started.elapsed());
            best
        } else {
            specialization
        };
        if let Some(callbacks) = specialization.get().callbacks_in(&mut self.interpreter) {
            callbacks.keep(inputs.iter().flat_map(|inputs| inputs.frame.keeper().iter().cloned()));
            callbacks.is_in_ufunc = true;
        }
        let session =
            inputs.as_mut().map(|inputs| specialization.get().session(py, inputs, self.limits)).transpose()?;
        let inputs = inputs.map(|inputs| Arc::new(arrays::unbind(inputs.frame)));
        let is_parallel = kernel.get().is_parallel() && parallel::thread_obstacle(specialization.get()).is_none();
        self.prepared.push(Prepared {
            pattern,
            forms,
            specialization: specialization.unbind(),
            inputs,
            session: session.flatten(),
            is_parallel,
        });
        Ok(())
    }

    #[cold]
    pub fn report_panic(&mut self, panic: &dyn Any) -> c_int {
        self.interpreter.reacquire();
        self.framed = None;
        callback(|py| Err(runtime_fault(py, panic_text(panic))))
    }

    fn stop(&mut self, failure: &Failure) -> c_int {
        callback(|py| Err(self.interpreter.take_interruption().unwrap_or_else(|| stopped(py, failure))))
    }
}
