//! Copies a generator's state to and from the array that a kernel draws from, through `state` and `getstate`.
//!
//! None of this runs bytecode, so no signal handler or other thread comes between reading a state and using it.

use kernbox_compiler::layout::{
    RANDOM_ALGORITHM, RANDOM_HALF, RANDOM_HAS_HALF, RANDOM_HAS_NORMAL, RANDOM_NORMAL, RANDOM_WIDE_LENGTH,
};
use kernbox_runtime::random::{Algorithm, Stream, TWISTER_WORDS};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyTuple};

use super::twister::Twister;
use crate::once::{Once, intern};
use crate::package::imported;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Generator,
    RandomState,
    /// A `random.Random`.
    Python,
}

/// A generator, taken apart.
pub struct Source {
    pub class: Class,
    pub generator: Py<PyAny>,
    /// The object that has the state: the bit generator, if there is one. Several generators may share it.
    pub owner: Py<PyAny>,
    /// `None` for a bit generator that is not NumPy's, whose state cannot be copied.
    pub algorithm: Option<Algorithm>,
}

impl Source {
    pub fn of(generator: &Bound<PyAny>) -> PyResult<Self> {
        let py = generator.py();
        let (class, owner) = if generator.is_instance(imported!(py, "random", "Random")?)? {
            (Class::Python, generator.clone())
        } else if let Some(bits) = generator.getattr_opt(intern!(py, "bit_generator"))? {
            (Class::Generator, bits)
        } else {
            (Class::RandomState, generator.getattr(intern!(py, "_bit_generator"))?)
        };
        let algorithm = if class == Class::Python || owner.is_instance_of::<Twister>() {
            Some(Algorithm::Twister)
        } else {
            let position = bit_generator_classes(py)?.iter().position(|known| known.is(owner.get_type()));
            position.map(|position| Algorithm::ALL[position])
        };
        Ok(Self { class, generator: generator.clone().unbind(), owner: owner.unbind(), algorithm })
    }

    /// Of its array, in words.
    pub fn length(&self) -> usize {
        self.algorithm.map_or(RANDOM_WIDE_LENGTH, Algorithm::state_length)
    }

    pub fn read(&self, py: Python, state: &mut [u64]) -> PyResult<()> {
        self.read_bits(py, state)?;
        [state[RANDOM_HAS_NORMAL], state[RANDOM_NORMAL]] = self.read_normal(py)?;
        Ok(())
    }

    pub fn write(&self, py: Python, state: &mut [u64]) -> PyResult<()> {
        self.write_bits(py, state)?;
        self.write_normal(py, [state[RANDOM_HAS_NORMAL], state[RANDOM_NORMAL]])
    }

    pub fn read_bits(&self, py: Python, state: &mut [u64]) -> PyResult<()> {
        let (owner, algorithm) = (self.owner.bind(py), self.algorithm.ok_or_else(unsound)?);
        let (core, half) = if let Ok(own) = owner.cast::<Twister>() {
            (own.get().core(), None)
        } else if self.class == Class::Python {
            (python_base(py)?.call_method1(intern!(py, "getstate"), (owner,))?.extract()?, None)
        } else {
            let public = owner.getattr(intern!(py, "state"))?;
            let half = |name| public.get_item(name)?.extract::<u64>();
            let half = match algorithm {
                Algorithm::Twister => None,
                _ => Some((half(intern!(py, "has_uint32"))?, half(intern!(py, "uinteger"))?)),
            };
            (core_in(&public, algorithm)?, half)
        };
        Stream::start(state, algorithm, &core).ok_or_else(unsound)?;
        (state[RANDOM_HAS_HALF], state[RANDOM_HALF]) = half.unwrap_or_default();
        Ok(())
    }

    pub fn write_bits(&self, py: Python, state: &mut [u64]) -> PyResult<()> {
        let mut stream = Stream::of(state).filter(|it| Some(it.algorithm()) == self.algorithm).ok_or_else(unsound)?;
        let (owner, algorithm, core) = (self.owner.bind(py), stream.algorithm(), stream.core());
        if let Ok(own) = owner.cast::<Twister>() {
            own.get().set_core(&core);
            return Ok(());
        } else if self.class == Class::Python {
            return python_base(py)?.call_method1(intern!(py, "setstate"), (owner, PyTuple::new(py, core)?)).map(drop);
        }
        let public = public_state(py, algorithm, &core)?;
        public.set_item(intern!(py, "has_uint32"), state[RANDOM_HAS_HALF] != 0)?;
        public.set_item(intern!(py, "uinteger"), state[RANDOM_HALF] as u32)?;
        owner.setattr(intern!(py, "state"), public)
    }

    /// Whether a normal number is left from a pair, and its bits.
    pub fn read_normal(&self, py: Python) -> PyResult<[u64; 2]> {
        let (has_spare, spare): (bool, f64) = match self.class {
            Class::Generator => (false, 0.0),
            Class::RandomState => {
                let public = self.without_bits(py, |it| it.call_method1(intern!(py, "get_state"), (false,)))?;
                let has_spare = public.get_item(intern!(py, "has_gauss"))?.is_truthy()?;
                (has_spare, public.get_item(intern!(py, "gauss"))?.extract()?)
            }
            Class::Python => {
                let spare: Option<f64> = self.generator.getattr(py, intern!(py, "gauss_next"))?.extract(py)?;
                (spare.is_some(), spare.unwrap_or_default())
            }
        };
        Ok([has_spare.into(), spare.to_bits()])
    }

    pub fn write_normal(&self, py: Python, [has_spare, spare]: [u64; 2]) -> PyResult<()> {
        let (has_spare, spare) = (has_spare != 0, f64::from_bits(spare));
        match self.class {
            Class::Generator => Ok(()),
            Class::RandomState => {
                let change = |generator: &Bound<'_, PyAny>| {
                    let public = generator.call_method1(intern!(py, "get_state"), (false,))?;
                    public.set_item(intern!(py, "has_gauss"), has_spare)?;
                    public.set_item(intern!(py, "gauss"), spare)?;
                    generator.call_method1(intern!(py, "set_state"), (public,)).map(drop)
                };
                self.without_bits(py, change)
            }
            Class::Python => self.generator.setattr(py, intern!(py, "gauss_next"), has_spare.then_some(spare)),
        }
    }

    /// A `RandomState` tells and takes its spare normal number only along with the state of its bit generator, which
    /// for MT19937 takes as long as thousands of draws. So one that has no state to tell stands in meanwhile, where the
    /// GIL keeps other threads from seeing that.
    fn without_bits<'py, T>(
        &self,
        py: Python<'py>,
        action: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<T> {
        static STAND_IN: Once<Py<Twister>> = Once::new();
        let (generator, name) = (self.generator.bind(py), intern!(py, "_bit_generator"));
        if cfg!(Py_GIL_DISABLED) {
            return action(generator);
        }
        let own = generator.getattr(name)?;
        generator.setattr(name, STAND_IN.get_or_try_init(py, || Py::new(py, Twister::new(py)?))?)?;
        let result = action(generator);
        generator.setattr(name, own).and(result)
    }
}

/// In the order of [`Algorithm::ALL`].
fn bit_generator_classes(py: Python<'_>) -> PyResult<&[Py<PyAny>]> {
    static CLASSES: Once<Vec<Py<PyAny>>> = Once::new();
    let class = |algorithm: &Algorithm| Ok(py.import("numpy.random")?.getattr(algorithm.name())?.unbind());
    Ok(CLASSES.get_or_try_init(py, || Algorithm::ALL.iter().map(class).collect())?)
}

/// The core that a bit generator's `state` describes.
fn core_in(public: &Bound<PyAny>, algorithm: Algorithm) -> PyResult<Vec<u64>> {
    let py = public.py();
    let inner = public.get_item(intern!(py, "state"))?;
    let words = |array: Bound<PyAny>| array.call_method0(intern!(py, "tolist"))?.extract::<Vec<u64>>();
    Ok(match algorithm {
        Algorithm::Pcg64 | Algorithm::Pcg64Dxsm => {
            let whole = |name| inner.get_item(name)?.extract::<u128>();
            let halves = |whole: u128| [whole as u64, (whole >> 64) as u64];
            [whole(intern!(py, "state"))?, whole(intern!(py, "inc"))?].into_iter().flat_map(halves).collect()
        }
        Algorithm::Philox => {
            let (counter, key) = (words(inner.get_item("counter")?)?, words(inner.get_item("key")?)?);
            [counter, key, words(public.get_item("buffer")?)?, vec![public.get_item("buffer_pos")?.extract()?]].concat()
        }
        Algorithm::Sfc64 => words(inner.get_item(intern!(py, "state"))?)?,
        Algorithm::Twister => {
            let key = PyBuffer::<u32>::get(&inner.get_item("key")?)?.to_vec(py)?;
            key.into_iter().map(u64::from).chain([inner.get_item("pos")?.extract()?]).collect()
        }
    })
}

/// The reverse. NumPy takes a list many times faster than an array.
fn public_state<'py>(py: Python<'py>, algorithm: Algorithm, core: &[u64]) -> PyResult<Bound<'py, PyDict>> {
    let (public, inner) = ([(intern!(py, "bit_generator"), algorithm.name())].into_py_dict(py)?, PyDict::new(py));
    match algorithm {
        Algorithm::Pcg64 | Algorithm::Pcg64Dxsm => {
            let whole = |low: usize| u128::from(core[low]) | u128::from(core[low + 1]) << 64;
            inner.set_item(intern!(py, "state"), whole(0))?;
            inner.set_item(intern!(py, "inc"), whole(2))?;
        }
        Algorithm::Philox => {
            inner.set_item("counter", PyList::new(py, &core[..4])?)?;
            inner.set_item("key", PyList::new(py, &core[4..6])?)?;
            public.set_item("buffer", PyList::new(py, &core[6..10])?)?;
            // NumPy would read beyond its outputs from a position that is negative as a C int.
            public.set_item("buffer_pos", core[10].min(4))?;
        }
        Algorithm::Sfc64 => inner.set_item(intern!(py, "state"), numpy::PyArray1::from_slice(py, core))?,
        Algorithm::Twister => {
            inner.set_item("key", PyList::new(py, &core[..TWISTER_WORDS])?)?;
            inner.set_item("pos", core[TWISTER_WORDS])?;
        }
    }
    public.set_item(intern!(py, "state"), inner)?;
    Ok(public)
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
    let (py, mut words) = (generator.py(), state.to_vec(generator.py())?);
    Source::of(generator)?.read(py, &mut words)?;
    state.copy_from_slice(py, &words)
}

/// Gives a generator a state that comes from a kernel. A stream of zeros, or of equal words, could hang a draw.
#[pyfunction]
pub fn write_state(generator: &Bound<PyAny>, state: PyBuffer<u64>) -> PyResult<()> {
    let (py, mut words) = (generator.py(), state.to_vec(generator.py())?);
    let mut stream = Stream::of(&mut words).ok_or_else(unsound)?;
    let is_lively = match stream.algorithm() {
        Algorithm::Pcg64 | Algorithm::Pcg64Dxsm => stream.core()[2] % 2 == 1,
        Algorithm::Philox | Algorithm::Sfc64 => true,
        Algorithm::Twister => stream.core().iter().filter(|&&word| word != 0).count() > 100,
    };
    is_lively.then_some(()).ok_or_else(unsound)?;
    Source::of(generator)?.write(py, &mut words)
}

/// The class of the bit generator whose state this is.
#[pyfunction]
pub fn bit_generator_class<'py>(py: Python<'py>, state: PyBuffer<u64>) -> PyResult<&'py Py<PyAny>> {
    let number = state.to_vec(py)?.get(RANDOM_ALGORITHM).copied().unwrap_or_default();
    bit_generator_classes(py)?.get((number as usize).wrapping_sub(1)).ok_or_else(unsound)
}

/// The bytes of a state of MT19937 whose words are made of these bytes, and all used up.
#[pyfunction]
pub fn twister_state(entropy: &[u8]) -> PyResult<Vec<u8>> {
    let words = entropy.as_chunks().0.iter().map(|&word| u64::from(u32::from_ne_bytes(word)));
    let core: Vec<_> = words.chain([TWISTER_WORDS as u64]).collect();
    let mut state = vec![0; Algorithm::Twister.state_length()];
    Stream::start(&mut state, Algorithm::Twister, &core).ok_or_else(unsound)?;
    Ok(bytemuck::cast_slice(&state).to_vec())
}
