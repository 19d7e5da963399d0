//! A small call of a ufunc that needs no casting and no broadcasting, made without NumPy.
//!
//! NumPy's preparations take longer than the call. It still makes the first call for each combination of dtypes, and so
//! decides what they give and has the code compiled.

use std::sync::{Arc, Mutex, PoisonError};

use kernbox_compiler::types::{Layout, Number, Scalar};
use kernbox_runtime::Borrowing;
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};
use smallvec::SmallVec;

use crate::dispatch::Dispatcher;
use crate::dispatch::plain::{self, Key};
use crate::ffi::arrays::{Array, contiguous_numbers, lend_reshaped, new_array};
use crate::ffi::scalars::native_number;
use crate::once::intern;
use crate::package::from_attributes;

/// The elements of a call's largest operand, beyond which NumPy's share is nothing.
const MOST_ELEMENTS: usize = 1 << 13;
const MOST_INPUTS: usize = 8;
const MOST_PLANS: usize = 32;

type Shape = SmallVec<[usize; 6]>;

enum Input<'a, 'py> {
    Array(&'a Array<'py>, Number),
    Float(f64),
    Int(i64),
}

from_attributes! {
    /// `kernbox._ufuncs.loops.DirectPlan`.
    struct GivenPlan<'py> {
        dtypes: Vec<Bound<'py, PyArrayDescr>>,
        cores: Vec<Vec<usize>>,
        boxed: Vec<usize>,
    }
}

struct Operand {
    number: Number,
    /// A number for the name of each core dimension.
    core: Vec<usize>,
    is_boxed: bool,
}

/// The loop for some kinds of input.
struct Plan {
    inputs: Vec<Operand>,
    output: Operand,
    descriptor: Py<PyArrayDescr>,
}

/// For one ufunc, by the kinds of the inputs. There is no plan for those that only NumPy can pass.
#[pyclass(frozen, module = "kernbox._native")]
#[derive(Default)]
pub struct DirectCalls(Mutex<Vec<(u64, Option<Arc<Plan>>)>>);

#[pymethods]
impl DirectCalls {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

/// The inputs, and a number for their kinds.
fn classify<'a, 'py>(arguments: &'a [Bound<'py, PyAny>]) -> Option<(SmallVec<[Input<'a, 'py>; 4]>, u64)> {
    let (mut inputs, mut kinds) = (SmallVec::new(), 0);
    for argument in Some(arguments).filter(|all| all.len() <= MOST_INPUTS)? {
        let (input, kind) = if let Some((array, number)) = contiguous_numbers(argument) {
            (
                Some(Input::Array(array, number)).filter(|_| (1..=MOST_ELEMENTS).contains(&array.len()))?,
                3 + number as u64,
            )
        } else if let Ok(float) = argument.cast_exact::<PyFloat>() {
            (Input::Float(float.value()), 1)
        } else {
            (Input::Int(argument.cast_exact::<PyInt>().ok()?.extract().ok()?), 2)
        };
        inputs.push(input);
        kinds = kinds << 8 | kind;
    }
    Some((inputs, kinds))
}

impl DirectCalls {
    fn plans(&self) -> std::sync::MutexGuard<'_, Vec<(u64, Option<Arc<Plan>>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the call is for NumPy to make.
    #[inline]
    pub fn call<'py>(
        &self,
        kernel: &Bound<'py, Dispatcher>,
        arguments: &[Bound<'py, PyAny>],
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        let (inputs, kinds) = classify(arguments)?;
        let plan = self.plans().iter().find(|(known, _)| *known == kinds)?.1.clone()?;
        plan.call(kernel, &inputs)
    }

    /// After NumPy has made a call with these arguments.
    pub fn learn(&self, loops: &Bound<PyAny>, arguments: &Bound<PyTuple>) -> PyResult<()> {
        let Some((_, kinds)) = classify(arguments.as_slice()) else { return Ok(()) };
        let is_wanted = |plans: &[(u64, _)]| plans.len() < MOST_PLANS && plans.iter().all(|(known, _)| *known != kinds);
        if is_wanted(&self.plans()) {
            let given: Option<GivenPlan> =
                loops.call_method1(intern!(loops.py(), "direct_plan"), arguments)?.extract()?;
            self.plans().push((kinds, given.and_then(Plan::of).map(Arc::new)));
        }
        Ok(())
    }
}

impl Plan {
    fn of(GivenPlan { dtypes, cores, boxed }: GivenPlan) -> Option<Self> {
        let operand = |(index, (dtype, core)): (usize, (&Bound<PyArrayDescr>, Vec<usize>))| {
            Some(Operand { number: native_number(dtype.as_borrowed())?.0, core, is_boxed: boxed.contains(&index) })
        };
        let mut inputs: Vec<_> = dtypes.iter().zip(cores).enumerate().map(operand).collect::<Option<_>>()?;
        Some(Self { output: inputs.pop()?, inputs, descriptor: dtypes.last()?.clone().unbind() })
    }

    /// The loop's shape and the size of each core dimension, if all the arrays agree on them.
    fn measure<'a>(&self, inputs: &[Input<'a, '_>]) -> Option<(&'a [usize], Shape)> {
        let (mut looped, mut sizes) = (None, Shape::new());
        for (input, operand) in inputs.iter().zip(&self.inputs) {
            let Input::Array(array, _) = input else { continue };
            let (outer, core) = array.shape().split_at(array.ndim().checked_sub(operand.core.len())?);
            (*looped.get_or_insert(outer) == outer).then_some(())?;
            for (&name, &size) in operand.core.iter().zip(core) {
                // Names are numbered in the order in which they first appear.
                sizes.extend((name == sizes.len()).then_some(size));
                (sizes.get(name) == Some(&size)).then_some(())?;
            }
        }
        Some((looped?, sizes))
    }

    fn call<'py>(
        &self,
        kernel: &Bound<'py, Dispatcher>,
        inputs: &[Input<'_, 'py>],
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        let (py, (looped, sizes)) = (kernel.py(), self.measure(inputs)?);
        let (mut shape, count) = (Shape::from_slice(looped), looped.iter().product());
        for &name in &self.output.core {
            shape.push(*sizes.get(name)?);
        }
        let output = match new_array(self.descriptor.bind(py), &shape) {
            Ok(output) => output,
            Err(error) => return Some(Err(error)),
        };
        let (mut frame, mut key) = (Borrowing::default(), Key::default());
        let last = Input::Array(&output, self.output.number);
        let operands = inputs.iter().zip(&self.inputs).chain([(&last, &self.output)]);
        for (position, (input, operand)) in operands.enumerate() {
            let word = match (input, operand.number) {
                (&Input::Array(array, number), wanted) if number == wanted => {
                    let mut shape = Shape::from_slice(&[count]);
                    shape.extend(operand.core.iter().map(|&name| sizes[name]).chain(operand.is_boxed.then_some(1)));
                    let (layout, writable) =
                        (if shape.len() == 1 { Layout::C } else { Layout::Rows }, position == inputs.len());
                    lend_reshaped(array, &shape, writable, &mut frame)?;
                    key = key.with_array(number, shape.len(), layout, writable)?;
                    continue;
                }
                (Input::Float(float), Number::Float64) => float.to_bits(),
                (&Input::Int(int), Number::Float64) => (int as f64).to_bits(),
                (&Input::Int(int), Number::Int64) => int as u64,
                _ => return None,
            };
            frame.push(word);
            key = key.with_scalar(Scalar::numpy(operand.number));
        }
        let ended = plain::run_loop(kernel, key, &mut frame)?;
        Some(ended.and_then(|()| if shape.is_empty() { output.get_item(()) } else { Ok(output.clone().into_any()) }))
    }
}
