//! Copies a generator's state to and from the array that a kernel steps, through `state` and `getstate`.
//!
//! None of this runs bytecode, so no signal handler or other thread comes between reading a state and using it.

use kernbox_compiler::layout::{RANDOM_HAS_SPARE, RANDOM_POSITION, RANDOM_SPARE, RANDOM_WORDS};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyTuple};

use super::twister::{TWISTER_WORDS, Twister};
use crate::once::intern;
use crate::package::imported;

/// The generators whose steps the library has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A `Generator` on PCG64.
    Pcg64,
    /// A `RandomState` on MT19937.
    Legacy,
    /// A `random.Random`.
    Python,
}

impl Kind {
    /// With the object that has the state: the bit generator, if there is one.
    pub fn of<'py>(generator: &Bound<'py, PyAny>) -> PyResult<(Option<Self>, Bound<'py, PyAny>)> {
        let py = generator.py();
        if generator.is_instance(imported!(py, "random", "Random")?)? {
            return Ok((Some(Self::Python), generator.clone()));
        } else if let Some(bits) = generator.getattr_opt(intern!(py, "bit_generator"))? {
            return Ok((bits.get_type().is(imported!(py, "numpy.random", "PCG64")?).then_some(Self::Pcg64), bits));
        }
        let bits = generator.getattr(intern!(py, "_bit_generator"))?;
        let is_known =
            bits.get_type().is(imported!(py, "numpy.random", "MT19937")?) || bits.is_instance_of::<Twister>();
        Ok((is_known.then_some(Self::Legacy), bits))
    }

    /// Of its array, in words.
    pub fn length(self) -> usize {
        RANDOM_WORDS + if self == Self::Pcg64 { 4 } else { TWISTER_WORDS }
    }

    pub fn read(self, generator: &Bound<PyAny>, bits: &Bound<PyAny>) -> PyResult<Vec<u64>> {
        let (py, mut state) = (generator.py(), vec![0; RANDOM_WORDS]);
        let spare = match self {
            Self::Pcg64 => {
                let public = bits.getattr(intern!(py, "state"))?;
                for name in ["state", "inc"] {
                    let whole: u128 = public.get_item("state")?.get_item(name)?.extract()?;
                    state.extend([whole as u64, (whole >> 64) as u64]);
                }
                (public.get_item("has_uint32")?.is_truthy()?, public.get_item("uinteger")?.extract()?)
            }
            Self::Legacy => {
                let public = generator.call_method1(intern!(py, "get_state"), (false,))?;
                if let Ok(own) = bits.cast::<Twister>() {
                    state = own.get().shared.state().clone();
                } else {
                    let (key, position) =
                        (public.get_item("state")?.get_item("key")?, public.get_item("state")?.get_item("pos")?);
                    state[RANDOM_POSITION] = position.extract()?;
                    state.extend(PyBuffer::<u32>::get(&key)?.to_vec(py)?.into_iter().map(u64::from));
                }
                (public.get_item("has_gauss")?.is_truthy()?, public.get_item("gauss")?.extract::<f64>()?.to_bits())
            }
            Self::Python => {
                state.extend(
                    python_base(py)?.call_method1(intern!(py, "getstate"), (generator,))?.extract::<Vec<u64>>()?,
                );
                state[RANDOM_POSITION] = state.pop().unwrap_or_default();
                let spare: Option<f64> = generator.getattr(intern!(py, "gauss_next"))?.extract()?;
                (spare.is_some(), spare.unwrap_or_default().to_bits())
            }
        };
        (state[RANDOM_HAS_SPARE], state[RANDOM_SPARE]) = (spare.0.into(), spare.1);
        self.check(&state).map(|()| state)
    }

    pub fn write(self, generator: &Bound<PyAny>, bits: &Bound<PyAny>, state: &[u64]) -> PyResult<()> {
        self.check(state)?;
        let (py, words) = (generator.py(), &state[RANDOM_WORDS..]);
        let (has_spare, spare, position) = (state[RANDOM_HAS_SPARE] != 0, state[RANDOM_SPARE], state[RANDOM_POSITION]);
        let (public, inner) = (PyDict::new(py), PyDict::new(py));
        match self {
            Self::Pcg64 => {
                let whole = |low: usize| u128::from(words[low]) | u128::from(words[low + 1]) << 64;
                public.set_item("bit_generator", "PCG64")?;
                public.set_item("state", [("state", whole(0)), ("inc", whole(2))].into_py_dict(py)?)?;
                public.set_item("has_uint32", has_spare)?;
                public.set_item("uinteger", spare as u32)?;
                bits.setattr(intern!(py, "state"), public)
            }
            Self::Legacy => {
                if let Ok(own) = bits.cast::<Twister>() {
                    own.get().shared.state().copy_from_slice(state);
                } else {
                    // NumPy takes a list many times faster than an array.
                    inner.set_item("key", PyList::new(py, words)?)?;
                    inner.set_item("pos", position)?;
                }
                public.set_item("bit_generator", "MT19937")?;
                public.set_item("state", inner)?;
                public.set_item("has_gauss", has_spare)?;
                public.set_item("gauss", f64::from_bits(spare))?;
                generator.call_method1(intern!(py, "set_state"), (public,)).map(drop)
            }
            Self::Python => {
                let public = PyTuple::new(py, [words, &[position]].concat())?;
                python_base(py)?.call_method1(intern!(py, "setstate"), (generator, public))?;
                generator.setattr(intern!(py, "gauss_next"), has_spare.then(|| f64::from_bits(spare)))
            }
        }
    }

    /// NumPy would read beyond the words from a position that is too large.
    fn check(self, state: &[u64]) -> PyResult<()> {
        let is_sound = state.len() == self.length() && state[RANDOM_POSITION] <= TWISTER_WORDS as u64;
        is_sound.then_some(()).ok_or_else(unsound)
    }
}

fn unsound() -> PyErr {
    PyValueError::new_err("this is not the state of a generator")
}

/// Its methods are the ones that those of `random.Random` wrap in bytecode.
fn python_base(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    imported!(py, "random", "Random")?.getattr(intern!(py, "__base__"))
}

/// Copies the state of a generator into an array of uint64.
#[pyfunction]
pub fn read_state(generator: &Bound<PyAny>, state: PyBuffer<u64>) -> PyResult<()> {
    let (kind, bits) = Kind::of(generator)?;
    state.copy_from_slice(generator.py(), &kind.ok_or_else(unsound)?.read(generator, &bits)?)
}

/// Gives a generator a state that comes from a kernel. A stream of zeros, or of equal words, could hang a draw.
#[pyfunction]
pub fn write_state(generator: &Bound<PyAny>, state: PyBuffer<u64>) -> PyResult<()> {
    let ((kind, bits), state) = (Kind::of(generator)?, state.to_vec(generator.py())?);
    let is_lively = |kind: &Kind| match state.get(RANDOM_WORDS..) {
        Some([_, _, increment, _]) if *kind == Kind::Pcg64 => increment % 2 == 1,
        words => words.into_iter().flatten().filter(|&&word| word as u32 != 0).count() > 100,
    };
    kind.filter(is_lively).ok_or_else(unsound)?.write(generator, &bits, &state)
}

/// The bytes of a state of MT19937 whose words are made of these bytes, and all used up.
#[pyfunction]
pub fn twister_state(entropy: &[u8]) -> Vec<u8> {
    let mut state = vec![0; RANDOM_WORDS];
    state[RANDOM_POSITION] = TWISTER_WORDS as u64;
    state.extend(entropy.as_chunks().0.iter().map(|&word| u64::from(u32::from_ne_bytes(word))));
    bytemuck::cast_slice(&state).to_vec()
}
