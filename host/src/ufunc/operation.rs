//! One use of a ufunc, during which NumPy calls the inner loop any number of times, with or without the GIL.

use std::ffi::c_int;
use std::slice;

use kernbox_compiler::types::{ArrayType, DType, Layout, Scalar, Type};
use kernbox_runtime::{Failure, Frame, Geometry, Limits};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{api, borrow_all, callback, parts};
use crate::dispatch::{Dispatcher, Specialization};
use crate::errors::stopped;
use crate::interpreter::{Interpreter, with_gil};
use crate::values::{PassedContainers, any_changed, dtype_of, push_number, stored_words};

/// After this many stride patterns for the same dtypes, new ones share the most general loop.
const MAX_PATTERNS: usize = 8;
/// An inner loop that never polls takes under a millisecond, so the clock is read once in this many.
const LOOPS_PER_CHECK: u32 = 16;

struct Operand {
    dtype: DType,
    item_size: usize,
    writable: bool,
    /// For the loop's axis and then each core axis, its index in NumPy's `dimensions` and in its `steps`.
    axes: SmallVec<[(usize, usize); 3]>,
    /// What the current call of the inner loop sees. A scalar that a gufunc receives as an array has one more axis.
    first: *mut u8,
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
}

impl Operand {
    /// # Safety
    ///
    /// `dimensions` and `steps` must have entries at the indices in `self.axes`.
    unsafe fn look_at(&mut self, first: *mut u8, dimensions: *const isize, steps: *const isize) {
        self.first = first;
        for ((length, stride), &(dimension, step)) in self.shape.iter_mut().zip(&mut self.strides).zip(&self.axes) {
            // SAFETY: the caller's promise.
            (*length, *stride) = unsafe { (*dimensions.add(dimension) as usize, *steps.add(step)) };
            // The stride of an axis with one element is arbitrary, and must not make a new pattern.
            if *length <= 1 {
                *stride = self.item_size as isize;
            }
        }
    }

    fn geometry(&self) -> Geometry<'_> {
        Geometry { shape: &self.shape, strides: &self.strides, item_size: self.item_size }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let extents = self.geometry().extent(self.first.addr()).zip(other.geometry().extent(other.first.addr()));
        extents.is_none_or(|(own, other)| own.start < other.end && other.start < own.end)
    }
}

/// How an operand is passed: as an array of some layout, or by value if it is the same number throughout.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Array(Layout),
    Scalar(Scalar),
}

type Pattern = SmallVec<[Form; 8]>;

/// The code for one pattern.
struct Prepared {
    pattern: Pattern,
    /// What the code was compiled for, which may be more general than `pattern`.
    forms: Pattern,
    specialization: Py<Specialization>,
    inputs: Frame,
    /// The captured arrays that `inputs` borrows.
    arrays: Vec<Py<PyUntypedArray>>,
    /// The captured containers that `inputs` has copies of.
    passed: PassedContainers,
}

#[repr(C)]
struct Operation {
    header: api::AuxData,
    kernel: Py<Dispatcher>,
    operands: Vec<Operand>,
    generalized: bool,
    limits: Limits,
    interpreter: Interpreter,
    prepared: Vec<Prepared>,
    loops_run: u32,
}

impl Operation {
    /// # Safety
    ///
    /// The arguments must be what NumPy passes to a strided loop.
    unsafe fn run(&mut self, data: *const *mut u8, dimensions: *const isize, steps: *const isize) -> c_int {
        // SAFETY: the first of NumPy's dimensions is the loop's.
        if unsafe { *dimensions } == 0 {
            return 0;
        }
        for (index, operand) in self.operands.iter_mut().enumerate() {
            // SAFETY: NumPy's arrays have an entry for each operand, and at the indices in `axes`.
            unsafe { operand.look_at(*data.add(index), dimensions, steps) };
        }
        self.loops_run = self.loops_run.wrapping_add(1);
        if self.loops_run.is_multiple_of(LOOPS_PER_CHECK)
            && let Err(failure) = self.limits.check_time().and_then(|()| self.interpreter.check_signals())
        {
            return self.stop(&failure);
        }

        let pattern: Pattern = self.operands.iter().map(|operand| self.form(operand)).collect();
        let known = self.prepared.iter().position(|prepared| prepared.pattern == pattern);
        if known.is_none() && callback(|py| self.prepare(py, pattern).map(|()| 0)) < 0 {
            return -1;
        }
        let prepared = &self.prepared[known.unwrap_or(self.prepared.len() - 1)];

        let mut frame = Frame::default();
        for (operand, form) in self.operands.iter().zip(&prepared.forms) {
            // SAFETY: NumPy keeps its operands alive during the loop, and lets it write to those marked writable.
            unsafe {
                match *form {
                    Form::Array(_) => frame.push_array(operand.first, operand.geometry(), operand.writable),
                    Form::Scalar(scalar) => {
                        let words =
                            stored_words(scalar.number, slice::from_raw_parts(operand.first, operand.item_size));
                        push_number(&mut frame, scalar, words);
                    }
                }
            }
        }
        frame.append(&prepared.inputs);
        let specialization = prepared.specialization.get();
        let mut outcome = specialization.run(&mut frame, self.limits, &mut self.interpreter);
        if let Ok(outcome) = &mut outcome
            && !outcome.failed()
            && !any_changed(&prepared.passed, &frame, outcome.parts().1)
        {
            return 0;
        }
        let status = callback(|py| {
            let lent: Vec<_> = prepared.arrays.iter().map(|array| array.bind(py).clone()).collect();
            specialization.conclude(py, outcome, &mut self.interpreter, &lent, (&prepared.passed, &frame)).map(|_| 0)
        });
        // The next inner loop must see what this one did to a captured container.
        with_gil(|_| self.prepared.clear());
        status
    }

    fn form(&self, operand: &Operand) -> Form {
        if operand.strides.last() == Some(&(operand.item_size as isize)) {
            return Form::Array(if operand.shape.len() == 1 { Layout::C } else { Layout::Rows });
        }
        // In a reduction the first input stands still too, but the loop keeps storing to it.
        let is_stored_to = || self.operands.iter().any(|other| other.writable && operand.overlaps(other));
        match operand.dtype {
            DType::Number(number) if !self.generalized && operand.strides[0] == 0 && !is_stored_to() => {
                Form::Scalar(Scalar::numpy(number))
            }
            _ => Form::Array(Layout::Any),
        }
    }

    fn prepare(&mut self, py: Python, pattern: Pattern) -> PyResult<()> {
        let kernel = self.kernel.bind(py);
        let types = |forms: &Pattern| -> Vec<Type> {
            let typed =
                forms.iter().zip(&self.operands).map(|(form, Operand { dtype, writable, shape, .. })| match *form {
                    Form::Scalar(scalar) => Type::Scalar(scalar),
                    Form::Array(layout) => {
                        Type::Array(ArrayType { dtype: dtype.clone(), rank: shape.len(), layout, writable: *writable })
                    }
                });
            typed.collect()
        };
        let has_these_dtypes = |types: &[Type]| {
            types.iter().zip(&self.operands).all(|(ty, operand)| match ty {
                Type::Array(array) => array.dtype == operand.dtype,
                _ => matches!(ty, Type::Scalar(scalar) if operand.dtype == DType::Number(scalar.number)),
            })
        };
        let mut forms = pattern.clone();
        let (specialization, inputs) = match kernel.get().find(py, &types(&forms))? {
            Some(ready) => ready,
            None => {
                if kernel.get().count(has_these_dtypes) >= MAX_PATTERNS {
                    forms.fill(Form::Array(Layout::Any));
                }
                // The time limit is for running, as it is for other kernels.
                let started = std::time::Instant::now();
                let ready = Dispatcher::find_or_compile(kernel, &types(&forms), &[])?;
                self.limits.postpone(started.elapsed());
                ready
            }
        };
        let inputs = inputs.unwrap_or_default();
        let arrays = inputs.arrays.into_iter().map(Bound::unbind).collect();
        self.prepared.push(Prepared {
            pattern,
            forms,
            specialization: specialization.unbind(),
            inputs: inputs.frame,
            arrays,
            passed: inputs.passed,
        });
        Ok(())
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
        let kernel = loops.getattr(pyo3::intern!(py, "kernel"))?.cast_into::<Dispatcher>()?;
        let generalized = kernel.get().is_generalized();
        let boxed: Vec<usize> =
            if generalized { loops.getattr(pyo3::intern!(py, "boxed"))?.extract()? } else { Vec::new() };
        let mut operands = Vec::with_capacity(count);
        for (index, descriptor) in borrow_all(py, (*context).descriptors, count)?.iter().enumerate() {
            let mut axes: SmallVec<_> = smallvec![(0, index)];
            // NumPy runs a layout that has only scalars as an ordinary ufunc.
            if fields.core_enabled != 0 {
                let (start, rank) =
                    (*fields.core_offsets.add(index) as usize, *fields.core_num_dims.add(index) as usize);
                axes.extend(
                    (start..start + rank).map(|axis| (1 + *fields.core_dim_ixs.add(axis) as usize, count + axis)),
                );
            }
            let writable = index >= fields.nin as usize || *fields.op_flags.add(index) & super::NPY_ITER_READWRITE != 0;
            let dtype = dtype_of(descriptor.cast()?)?;
            let (item_size, rank) = (dtype.size(), axes.len() + usize::from(boxed.contains(&index)));
            let (shape, strides) = (smallvec![1; rank], smallvec![item_size as isize; rank]);
            operands.push(Operand { dtype, item_size, writable, axes, first: std::ptr::null_mut(), shape, strides });
        }
        let operation = Operation {
            header: api::AuxData { free, clone: None, reserved: [0; 2] },
            limits: kernel.get().limits(),
            kernel: kernel.unbind(),
            operands,
            generalized,
            interpreter: Interpreter::default(),
            prepared: Vec::new(),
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
    let before = fetestexcept(ALL_FLAGS);
    // SAFETY: `state` is the operation that `get_loop` made, which one thread uses at a time.
    let status = unsafe { (*state.cast::<Operation>()).run(data, dimensions, steps) };
    let raised = fetestexcept(ALL_FLAGS) & !before;
    if raised != 0 {
        feclearexcept(raised);
    }
    status
}

/// The C library ignores the bits that are not flags.
const ALL_FLAGS: c_int = 0x3f;

// SAFETY: these are the declarations of `<fenv.h>`, and the functions touch only the status register.
unsafe extern "C" {
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
}

unsafe extern "C" fn free(state: *mut api::AuxData) {
    // SAFETY: NumPy frees once what `get_loop` boxed.
    with_gil(|_| drop(unsafe { Box::from_raw(state.cast::<Operation>()) }));
}
