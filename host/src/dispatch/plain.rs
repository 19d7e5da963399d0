//! The quick way through a call whose arguments are all numbers, `None`, and either ordinary arrays of numbers or objects
//! that live in the runtime.
//!
//! Their types pack into one integer, so such a call builds no `Type` and no `Encoder`.

use kernbox_compiler::Request;
use kernbox_compiler::types::{ArrayType, Constant, DType, Layout, Number, Scalar, Type};
use kernbox_runtime::{Borrowing, Outcome};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use smallvec::SmallVec;

use super::{Dispatcher, Specialization};
use crate::ffi::arrays::lend_if_plain;
use crate::ffi::cpython::is_of_subclass;
use crate::interpreter::Interpreter;
use crate::once::intern;
use crate::sharing::{Kept, Session};
use crate::values::{Category, category_of, new_array, number_of, push_number};

/// One code for each argument, none of them zero, and in the end a byte for the modes of `np.errstate`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Key(u128);

const CODE_BITS: u32 = 12;
const MAX_ARGUMENTS: usize = ((u128::BITS - u8::BITS) / CODE_BITS) as usize;
const NONE: u32 = 1;
/// Any object, whose type must then be compared.
const OBJECT: u32 = 4;

impl Key {
    #[inline]
    fn with(self, code: u32) -> Self {
        Self(self.0 << CODE_BITS | u128::from(code))
    }

    #[inline]
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        self.with(2 | (scalar.number as u32) << 2 | (scalar.python as u32) << 6)
    }

    #[inline]
    pub fn with_array(self, number: Number, rank: usize, layout: Layout, writable: bool) -> Option<Self> {
        let code = 3 | (number as u32) << 2 | u32::from(writable) << 6 | (layout as u32) << 7 | (rank as u32) << 9;
        (code >> CODE_BITS == 0).then(|| self.with(code))
    }

    #[inline]
    fn with_modes(self, modes: u8) -> Self {
        Self(self.0 << u8::BITS | u128::from(modes))
    }

    /// That of the plain calls which the code can serve, if there are any.
    pub fn of(code: &Specialization) -> Option<Self> {
        let (Request { arguments, float_errors, .. }, compiled) = (&code.request, code.compiled());
        let is_object = |ty: &&Type| matches!(ty, Type::Object(_));
        let are_objects_passable = match &compiled.objects[..] {
            [] => !compiled.sharing.is_shared && !arguments.iter().any(|ty| is_object(&ty)),
            objects => {
                let are_handles = objects.iter().all(|ty| ty.word_count() == 1);
                compiled.sharing.is_shared && are_handles && arguments.iter().filter(is_object).eq(objects)
            }
        };
        let needs_checks = code.has_inputs() || compiled.assumptions.has_no_twin_arrays;
        if !are_objects_passable || needs_checks || compiled.generator.is_some() || arguments.len() > MAX_ARGUMENTS {
            return None;
        }
        let key = arguments.iter().try_fold(Self::default(), |key, ty| match ty {
            Type::Constant(Constant::None) => Some(key.with(NONE)),
            Type::Scalar(scalar) => Some(key.with_scalar(*scalar)),
            Type::Array(array) if let (DType::Number(number), []) = (&array.dtype, &compiled.objects[..]) => {
                key.with_array(*number, array.rank, array.layout, array.writable)
            }
            Type::Object(_) => Some(key.with(OBJECT)),
            _ => None,
        })?;
        Some(key.with_modes(float_errors.bits()))
    }
}

type KeptObjects<'py> = SmallVec<[Bound<'py, Kept>; 2]>;

/// Makes the call, unless it needs the general way: to bind or convert arguments, to compile, or to read inputs.
#[inline(always)]
pub fn call<'py>(
    kernel: &Bound<'py, Dispatcher>,
    arguments: &[Bound<'py, PyAny>],
) -> Option<PyResult<Bound<'py, PyAny>>> {
    let (py, kernel) = (kernel.py(), kernel.get());
    if Some(arguments.len()) != kernel.configuration.arity || arguments.len() > MAX_ARGUMENTS {
        return None;
    }
    let (mut frame, mut key, mut objects) = (Borrowing::default(), Key::default(), KeptObjects::new());
    for argument in arguments {
        key = if let Ok(float) = argument.cast_exact::<PyFloat>() {
            frame.push(float.value().to_bits());
            key.with_scalar(Scalar::FLOAT)
        } else if let Some((number, rank, layout, writable)) = lend_if_plain(argument, &mut frame) {
            key.with_array(number, rank, layout, writable)?
        } else {
            push_other(argument, key, &mut frame, &mut objects)?
        };
    }
    let found = match find(py, kernel, key, frame.words(), &objects) {
        Ok(found) => found?,
        Err(error) => return Some(Err(error)),
    };
    let (specialization, limits, mut interpreter) = (found.get(), kernel.limits(), Interpreter::default());
    if let Err(error) = specialization.take_turn(py, &mut interpreter, limits) {
        return Some(Err(error));
    }
    if !objects.is_empty() {
        objects.iter().for_each(|object| frame.push(object.get().handle()));
        match Session::among_kept(py, specialization.compiled().sharing, limits) {
            Ok(session) => interpreter.session = Some(session),
            Err(error) => return Some(Err(error)),
        }
    }
    let (mut outcome, _) = specialization.run(&mut frame, limits, &mut interpreter);
    if let Some(result) = specialization.plain_result(py, &mut outcome, &mut interpreter) {
        return Some(Ok(result));
    } else if let Type::Array(ty @ ArrayType { dtype: DType::Number(_), .. }) = &specialization.compiled().result
        && objects.is_empty()
        && let Ok((Ok(words), buffers)) = outcome.as_mut().map(Outcome::parts)
        && let Some(array) = new_array(py, ty, words, buffers)
    {
        return Some(Ok(array.into_any()));
    }
    let lent: SmallVec<[_; 4]> =
        arguments.iter().filter_map(|each| each.cast::<PyUntypedArray>().ok().cloned()).collect();
    Some(specialization.conclude(py, outcome, &mut interpreter, &lent))
}

/// Likewise for the inner loop of a ufunc, whose frame is written.
#[inline]
pub fn run_loop(kernel: &Bound<Dispatcher>, key: Key, frame: &mut Borrowing) -> Option<PyResult<()>> {
    let (py, kernel) = (kernel.py(), kernel.get());
    let found = find(py, kernel, key, frame.words(), &[]).transpose()?;
    Some(found.and_then(|found| {
        let mut interpreter = Interpreter::default();
        match found.get().run(frame, kernel.limits(), &mut interpreter).0 {
            Ok(outcome) if !outcome.failed() => Ok(()),
            outcome => found.get().conclude(py, outcome, &mut interpreter, &[]).map(drop),
        }
    }))
}

/// The code for a call, if there is any that is still valid.
#[inline(always)]
fn find<'py>(
    py: Python<'py>,
    kernel: &Dispatcher,
    key: Key,
    words: &[u64],
    objects: &[Bound<Kept>],
) -> PyResult<Option<Bound<'py, Specialization>>> {
    let key = key.with_modes(kernel.float_errors(py)?.bits());
    let takes_objects = |code: &Specialization| {
        objects.is_empty() || objects.iter().map(|it| it.get().ty()).eq(&code.compiled().objects)
    };
    let Some(found) = kernel.table(py).with_key(py, key, takes_objects) else { return Ok(None) };
    let captures = &found.get().captures;
    let is_valid = captures.are_plainly_unchanged(py) || captures.changed(py)?.is_empty();
    let version = is_valid.then(|| found.get().known_version(py, words)).flatten();
    Ok(version.map(|version| version.unwrap_or(found)))
}

/// The general way reports any error.
fn push_other<'py>(
    argument: &Bound<'py, PyAny>,
    key: Key,
    frame: &mut Borrowing,
    objects: &mut KeptObjects<'py>,
) -> Option<Key> {
    if argument.is_none() {
        return Some(key.with(NONE));
    }
    let category = category_of(argument).ok()?;
    if let Category::Kept(_) | Category::Typed(_) = category {
        let kept: Bound<Kept> = argument.getattr(intern!(argument.py(), "_kernbox_kept")).ok()?.cast_into().ok()?;
        // A reload may have given an instance another class.
        (!matches!(&category, Category::Kept(class) if class.ty != *kept.get().ty())).then_some(())?;
        objects.push(kept);
        return Some(key.with(OBJECT));
    }
    (!is_of_subclass(argument)).then_some(())?;
    let (scalar, words) = number_of(argument, &category).ok()??;
    push_number(frame, scalar, words);
    Some(key.with_scalar(scalar))
}
