//! The inner loop that NumPy calls, and the frame that lends its operands.

use std::ffi::c_int;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;
use std::sync::Arc;

use kernbox_compiler::types::{DType, Layout, Scalar, Type};
use kernbox_runtime::{Borrowing, Frame, Geometry};
use numpy::npyffi::NPY_ITER_READWRITE;
use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::questions::{callback, parts};
use super::{api, float_flags};
use crate::dispatch::Dispatcher;
use crate::ffi::arrays::Unbound;
use crate::interpreter::with_gil;
use crate::once::intern;
use crate::ufunc::Operation;
use crate::values::{dtype_of, push_number, stored_words};

/// How an operand is passed: as an array of some layout, or by value if it is the same number throughout.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Array(Layout),
    Scalar(Scalar),
}

pub type Pattern = SmallVec<[Form; 8]>;

/// For the loop's axis and then each core axis, its index in NumPy's `dimensions` and in its `steps`.
type Axes = SmallVec<[(usize, usize); 3]>;

/// Other modules get only shared references, and only while an inner loop runs.
pub struct Operand {
    pub dtype: DType,
    pub writable: bool,
    pub item_size: usize,
    axes: Axes,
    /// The address of the first element.
    pub first: usize,
    /// A scalar that a gufunc receives as an array has one more axis than NumPy gives.
    pub shape: SmallVec<[usize; 4]>,
    pub strides: SmallVec<[isize; 4]>,
    /// How many bytes the elements span before the first, and from it on.
    pub reach: (usize, usize),
}

impl Operand {
    fn new(dtype: DType, writable: bool, axes: Axes, is_boxed: bool) -> Self {
        let (item_size, rank) = (dtype.size(), axes.len() + usize::from(is_boxed));
        let (shape, strides) = (smallvec![1; rank], smallvec![item_size as isize; rank]);
        Self { dtype, writable, item_size, axes, first: 0, shape, strides, reach: (0, item_size) }
    }

    /// Returns whether the shape and the strides are those of the last call.
    ///
    /// # Safety
    ///
    /// `dimensions` and `steps` must have entries at the indices in `self.axes`.
    #[inline]
    unsafe fn look_at(&mut self, first: *mut u8, dimensions: *const isize, steps: *const isize) -> bool {
        self.first = first.expose_provenance();
        let mut is_same = true;
        for ((length, stride), &(dimension, step)) in self.shape.iter_mut().zip(&mut self.strides).zip(&self.axes) {
            // SAFETY: the caller's promise.
            let (new_length, step) = unsafe { (*dimensions.add(dimension) as usize, *steps.add(step)) };
            // The stride of an axis with one element is arbitrary, and must not make a new pattern.
            let new_stride = if new_length <= 1 { self.item_size as isize } else { step };
            is_same &= (*length, *stride) == (new_length, new_stride);
            (*length, *stride) = (new_length, new_stride);
        }
        if !is_same {
            let geometry = Geometry { shape: &self.shape, strides: &self.strides, item_size: self.item_size };
            let Range { start, end } = geometry.extent(self.first).unwrap_or(0..usize::MAX);
            self.reach = (self.first - start, end - self.first);
        }
        is_same
    }

    /// Appends the words for some of the loop's iterations.
    ///
    /// # Safety
    ///
    /// The rows must be within the loop, and the frame must be used only during this call of the inner loop, or
    /// after [`Self::update`] in a later one.
    #[inline]
    unsafe fn push<K>(&self, frame: &mut Frame<K>, form: Form, rows: &Range<usize>) {
        let Form::Scalar(scalar) = form else {
            let first = self.first.wrapping_add_signed(self.strides[0].wrapping_mul(rows.start as isize));
            let mut shape = SmallVec::<[usize; 4]>::from_slice(&self.shape);
            shape[0] = rows.len();
            let geometry = Geometry { shape: &shape, strides: &self.strides, item_size: self.item_size };
            // SAFETY: NumPy keeps its operands alive during the loop, and lets it write to those marked writable.
            return unsafe { frame.push_array(std::ptr::with_exposed_provenance_mut(first), geometry, self.writable) };
        };
        // SAFETY: the caller's promise.
        push_number(frame, scalar, unsafe { self.value(scalar) });
    }

    /// Points the words that [`Self::push`] wrote at the current elements, and returns the index after them.
    ///
    /// # Safety
    ///
    /// As for `push`, which must have been given this form, the whole loop and the present shape and strides.
    #[inline]
    unsafe fn update<K>(&self, frame: &mut Frame<K>, form: Form, word: usize) -> usize {
        let Form::Scalar(scalar) = form else {
            // SAFETY: as in `push`.
            unsafe { frame.move_array(word, std::ptr::with_exposed_provenance_mut(self.first)) };
            return word + 3 + 2 * self.shape.len();
        };
        // SAFETY: the caller's promise.
        let words = unsafe { self.value(scalar) };
        let count = Type::Scalar(scalar).word_count();
        (0..count).for_each(|part| frame.set(word + part, words[part]));
        word + count
    }

    /// # Safety
    ///
    /// The inner loop that was last looked at must still be running.
    unsafe fn value(&self, scalar: Scalar) -> [u64; 2] {
        let first = std::ptr::with_exposed_provenance(self.first);
        assert!(!self.shape.contains(&0));
        // SAFETY: the loop is running, and the operand has an element.
        stored_words(scalar.number, unsafe { slice::from_raw_parts(first, self.item_size) })
    }
}

/// Keeps the hidden inputs of a loop's frame. No other module can make one, so none can take the frame away.
pub struct Inputs(Option<Arc<Unbound>>);

/// One call of the inner loop, of at least one iteration. The operands are valid for as long as it is borrowed.
pub struct InnerLoop {
    operands: Vec<Operand>,
    count: usize,
    /// It is kept from one inner loop to the next, which usually differs only in its addresses.
    frame: Frame<Inputs>,
    /// How `frame` passes the operands. Both are empty if it is yet to be written.
    forms: Pattern,
}

impl InnerLoop {
    /// # Safety
    ///
    /// The arguments must be what NumPy passes to a strided loop, and `self` must be used only during that call.
    #[inline]
    unsafe fn look_at(&mut self, data: *const *mut u8, dimensions: *const isize, steps: *const isize) {
        // SAFETY: the first of NumPy's dimensions is the loop's, and its arrays have an entry for each operand and axis.
        // The frame is updated only if the shapes and strides are as they were written.
        unsafe {
            self.count = *dimensions as usize;
            let mut is_same = true;
            for (index, operand) in self.operands.iter_mut().enumerate() {
                is_same &= operand.look_at(*data.add(index), dimensions, steps);
            }
            if !is_same {
                self.clear_frame();
            }
            let mut word = 0;
            for (operand, &form) in self.operands.iter().zip(&self.forms) {
                word = operand.update(&mut self.frame, form, word);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    pub fn has_frame(&self) -> bool {
        !self.forms.is_empty()
    }

    pub fn frame(&self) -> &Frame<Inputs> {
        &self.frame
    }

    pub fn frame_mut(&mut self) -> &mut Frame<Inputs> {
        &mut self.frame
    }

    /// Lets go of the hidden inputs, whose last owner must hold the GIL.
    pub fn clear_frame(&mut self) {
        self.forms.clear();
        self.frame.clear();
        // SAFETY: the frame lends nothing.
        unsafe { self.frame.keeper_mut().0 = None };
    }

    pub fn write_frame(&mut self, forms: &[Form], inputs: Option<&Arc<Unbound>>) {
        self.clear_frame();
        self.forms.extend_from_slice(forms);
        // SAFETY: the frame keeps the inputs, and `look_at` updates or clears it before any later loop.
        unsafe {
            self.frame.keeper_mut().0 = inputs.cloned();
            write(&mut self.frame, &self.operands, forms, 0..self.count, inputs);
        }
    }

    /// As the frame, for some of the iterations.
    pub fn frame_of(&self, rows: Range<usize>) -> Borrowing<'_> {
        assert!(rows.end <= self.count);
        let mut frame = Borrowing::default();
        // SAFETY: the rows are within the loop, and the frame borrows `self`, which keeps the inputs.
        unsafe { write(&mut frame, &self.operands, &self.forms, rows, self.frame.keeper().0.as_ref()) };
        frame
    }
}

/// # Safety
///
/// As for [`Operand::push`], and the inputs must be kept for the frame.
#[inline]
unsafe fn write<K>(
    frame: &mut Frame<K>,
    operands: &[Operand],
    forms: &[Form],
    rows: Range<usize>,
    inputs: Option<&Arc<Unbound>>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        operands.iter().zip(forms).for_each(|(operand, &form)| operand.push(frame, form, &rows));
        inputs.inspect(|inputs| frame.append(inputs));
    }
}

#[repr(C)]
struct State {
    header: api::AuxData,
    inner: InnerLoop,
    operation: Operation,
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
        let header = api::AuxData { free, clone: None, reserved: [0; 2] };
        let inner = InnerLoop { operands, count: 0, frame: Frame::new(Inputs(None)), forms: Pattern::new() };
        *state = Box::into_raw(Box::new(State { header, inner, operation: Operation::new(kernel) })).cast();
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
    // SAFETY: `state` is what `get_loop` made, which one thread uses at a time.
    let State { inner, operation, .. } = unsafe { &mut *state.cast::<State>() };
    let status = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: these are NumPy's arguments, and only `operation.run` sees the result.
        unsafe { inner.look_at(data, dimensions, steps) };
        if inner.count == 0 { 0 } else { operation.run(inner) }
    }));
    let status = status.unwrap_or_else(|panic| operation.report_panic(&*panic));
    float_flags::restore(before);
    status
}

unsafe extern "C" fn free(state: *mut api::AuxData) {
    // SAFETY: NumPy frees once what `get_loop` boxed.
    let operation = unsafe { Box::from_raw(state.cast::<State>()) };
    // NumPy takes no error from here, and a panic has printed its own message.
    with_gil(|_| drop(catch_unwind(AssertUnwindSafe(|| drop(operation)))));
}
