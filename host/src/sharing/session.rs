//! One call's hold on the objects that it shares with Python.

use std::time::{Duration, Instant};

use kernbox_compiler::types::Type;
use kernbox_compiler::{Compiled, Sharing};
use kernbox_runtime::{Buffers, LastingTable, Limits};
use numpy::PyUntypedArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyTuple};

use super::links::{Form, Link, Links};
use super::turns::{OBJECTS, Turn};
use super::{remember_array, store};
use crate::errors::{refusal, refusal_in, runtime_fault, stopped};
use crate::ffi::arrays::{Array, give_owners};
use crate::ffi::cpython::addresses_of;
use crate::values::{Access, Container, Decoder, Encoder, Objects, Writer};

/// CPython's own, by default.
const SWITCH_INTERVAL: Duration = Duration::from_millis(5);
/// A call runs so many times as long as it takes to compare its objects, however large they are.
const WORK_PER_PAUSE: u32 = 10;

#[derive(Default)]
pub struct Session {
    pub links: Links,
    /// The arrays with which the call began, if it can pause.
    lent: Vec<Py<PyUntypedArray>>,
    sharing: Sharing,
    /// Whether the call runs in the table of kept objects.
    reaches_kept: bool,
    /// That table, until the call has begun.
    table: Option<LastingTable>,
    turn: Option<Turn>,
    limits: Limits,
    /// Since when the call has run without a pause, and how long the last one took it.
    running_since: Option<Instant>,
    cost_of_pause: Duration,
}

/// What is left of a session that has [stepped aside](Session::step_aside). Any thread may take it up.
pub struct Aside {
    pub links: Links,
    lent: Vec<Py<PyUntypedArray>>,
    sharing: Sharing,
    reaches_kept: bool,
}

impl Aside {
    pub fn into_session(self, limits: Limits) -> Box<Session> {
        let mut session = Box::new(Session::default());
        (session.links, session.lent, session.limits) = (self.links, self.lent, limits);
        (session.sharing, session.reaches_kept) = (self.sharing, self.reaches_kept);
        session
    }
}

impl Session {
    pub fn into_aside(mut self: Box<Self>) -> Aside {
        let (links, lent) = (std::mem::take(&mut self.links), std::mem::take(&mut self.lent));
        Aside { links, lent, sharing: self.sharing, reaches_kept: self.reaches_kept }
    }

    /// Writes the objects that the encoder has left for later. A call that has none, and hands none out, needs no session.
    #[inline]
    pub fn begin(
        py: Python,
        encoder: &mut Encoder,
        code: (&Compiled, &Objects),
        limits: Limits,
    ) -> PyResult<Option<Box<Self>>> {
        if encoder.objects.is_empty() && !code.0.sharing.is_shared {
            return Ok(None);
        }
        let mut session = Box::new(Self::default());
        (session.sharing, session.limits) = (code.0.sharing, limits);
        session.write_objects(py, encoder, code).map(|()| Some(session))
    }

    /// For a call that has no arrays, and whose objects all live in the runtime.
    pub fn among_kept(py: Python, sharing: Sharing, limits: Limits) -> PyResult<Box<Self>> {
        let (mut session, turn) = (Box::new(Self::default()), OBJECTS.take(py, limits)?);
        (session.sharing, session.limits, session.reaches_kept) = (sharing, limits, true);
        session.table = Some(store::take_table(session.turn.insert(turn))?);
        Ok(session)
    }

    fn write_objects(
        &mut self,
        py: Python,
        encoder: &mut Encoder,
        (compiled, objects): (&Compiled, &Objects),
    ) -> PyResult<()> {
        let (given, access) = (std::mem::take(&mut encoder.objects), encoder.access);
        if given.len() != compiled.objects.len() {
            return Err(runtime_fault(py, "the kernel takes another number of objects"));
        }
        self.reaches_kept = self.sharing.is_shared && (self.sharing.hands_out_kept || encoder.inference.met_kept);
        self.take_turn(py)?;
        let first_input = given.len() - encoder.input_count;
        let mut writer = Writer::new(encoder, &mut self.links, objects, self.reaches_kept);
        for (position, ((value, access), ty)) in given.iter().zip(&compiled.objects).enumerate() {
            writer.encoder.access = *access;
            writer.links.are_private = *access == Access::ReadOnlyCopy && position >= first_input;
            writer.write(value, ty)?;
        }
        encoder.access = access;
        encoder.subclasses.check(compiled.assumptions)?;
        let mut bytearrays = self.links.iter().filter_map(|link| link.object.bind(py).cast::<PyByteArray>().ok());
        if bytearrays.any(|bytes| encoder.frame.lends_any_of(&addresses_of(bytes))) {
            let message = "a kernel cannot take both a bytearray and an array that is a view of it";
            return Err(refusal(py, message, "pass only the bytearray, and call `np.frombuffer` in the kernel"));
        }
        if self.sharing.is_shared {
            self.lent = encoder.frame.keeper().iter().map(|array| array.clone().unbind()).collect();
        }
        if let Some(turn) = self.turn.as_ref().filter(|_| self.reaches_kept) {
            give_owners(&mut encoder.frame)?;
            encoder.frame.keeper().iter().try_for_each(remember_array)?;
            self.table = Some(store::take_table(turn)?);
        }
        Ok(())
    }

    fn take_turn(&mut self, py: Python) -> PyResult<()> {
        if self.reaches_kept || (self.sharing.is_shared && self.sharing.changes_objects) {
            self.turn = Some(OBJECTS.take(py, self.limits)?);
        }
        Ok(())
    }

    pub fn take_table(&mut self) -> Option<LastingTable> {
        self.table.take()
    }

    /// Whether Python may run in the middle of the call, and find the objects up to date.
    pub fn can_pause(&self) -> bool {
        self.sharing.is_shared
    }

    /// Whether no Python code may run between pauses, since it would not see what the kernel stores.
    pub fn needs_gil(&self) -> bool {
        let has_bytes = |link: &Link| matches!(link.form, Form::Container(Container::ByteArray, _));
        self.sharing.is_shared
            && !self.links.is_empty()
            && (self.sharing.changes_objects || self.links.iter().any(has_bytes))
    }

    pub fn is_pause_due(&mut self) -> bool {
        let is_in_the_way = self.turn.is_some() && (OBJECTS.is_wanted() || !self.links.is_empty());
        let least = if is_in_the_way { SWITCH_INTERVAL } else { crate::deadline::SIGNAL_INTERVAL };
        self.running_since.get_or_insert_with(Instant::now).elapsed() >= least.max(self.cost_of_pause * WORK_PER_PAUSE)
    }

    /// Lends the links to a decoder, so that it gives the caller's own objects.
    pub fn decode<'py, T>(
        this: Option<&mut Self>,
        decoder: &mut Decoder<'_, 'py>,
        run: impl FnOnce(&mut Decoder<'_, 'py>) -> T,
    ) -> T {
        let Some(Self { links, .. }) = this else { return run(decoder) };
        std::mem::swap(links, &mut decoder.links);
        let result = run(decoder);
        std::mem::swap(links, &mut decoder.links);
        result
    }

    pub fn lent<'py>(&self, py: Python<'py>) -> Vec<Array<'py>> {
        self.lent.iter().map(|array| array.bind(py).clone()).collect()
    }

    /// Runs any Python code in the middle of a call. It gets the values of these words, and finds the shared objects up
    /// to date, as the kernel does afterwards.
    pub fn call_python<'py, T>(
        this: Option<&mut Self>,
        decoder: &mut Decoder<'_, 'py>,
        (types, mut words): (&[Type], &[u64]),
        run: impl FnOnce(Bound<'py, PyTuple>) -> PyResult<T>,
    ) -> PyResult<T> {
        let arguments =
            move |decoder: &mut Decoder<'_, 'py>| PyTuple::new(decoder.py(), decoder.values(types, &mut words)?);
        match this {
            Some(session) if session.sharing.is_shared => session.pause(decoder, arguments, run),
            this => run(Self::decode(this, decoder, arguments)?),
        }
    }

    fn pause<'py, A, T>(
        &mut self,
        decoder: &mut Decoder<'_, 'py>,
        before: impl FnOnce(&mut Decoder<'_, 'py>) -> PyResult<A>,
        run: impl FnOnce(A) -> PyResult<T>,
    ) -> PyResult<T> {
        let answer = run(self.step_aside(decoder, before)?);
        self.come_back(decoder, answer)
    }

    /// The first half of a pause, which may last: Python finds the shared objects up to date.
    pub fn step_aside<'py, A>(
        &mut self,
        decoder: &mut Decoder<'_, 'py>,
        before: impl FnOnce(&mut Decoder<'_, 'py>) -> PyResult<A>,
    ) -> PyResult<A> {
        let (py, started) = (decoder.py(), Instant::now());
        self.links.prune(py, decoder.buffers).map_err(|failure| stopped(py, &failure))?;
        decoder.links_results = true;
        let given = Self::decode(Some(self), decoder, |decoder| decoder.write_back().and_then(|()| before(decoder)))?;
        let departed = decoder.buffers.take_departed();
        decoder.buffers.step_out().into_iter().for_each(store::put_back);
        self.turn = None;
        drop(departed);
        self.cost_of_pause = started.elapsed();

        Ok(given)
    }

    /// The second half, after which the kernel does. It passes on the answer of what ran meanwhile.
    pub fn come_back<T>(&mut self, decoder: &mut Decoder, answer: PyResult<T>) -> PyResult<T> {
        let py = decoder.py();
        let turn = self.take_turn(py);
        let started = Instant::now();
        let mut encoder = Encoder::default();
        let answer = turn.and(answer).and_then(|answer| self.read_again(&mut encoder, decoder).map(|()| answer));
        self.step_in(py, decoder.buffers)?;
        let answer = answer?;
        let brought = encoder.frame.bring_into(decoder.buffers, |frame, buffers| self.links.anchor_in(frame, buffers));
        (self.cost_of_pause, self.running_since) = (self.cost_of_pause + started.elapsed(), Some(Instant::now()));
        brought.map(|_| answer).map_err(|failure| stopped(py, &failure))
    }

    /// The call must get back into the table whatever has happened, if only to leave it.
    fn step_in(&mut self, py: Python, buffers: &mut Buffers) -> PyResult<()> {
        if !self.reaches_kept {
            return Ok(());
        }
        let turn = match self.turn.take() {
            Some(turn) => turn,
            None => OBJECTS.take(py, Limits::default())?,
        };
        store::take_table(self.turn.insert(turn)).map(|table| buffers.enter(table))
    }

    /// Writes each object that Python has changed.
    fn read_again<'py>(&mut self, encoder: &mut Encoder<'py>, decoder: &Decoder<'_, 'py>) -> PyResult<()> {
        let py = decoder.py();
        let mut writer = Writer::new(encoder, &mut self.links, decoder.objects, self.reaches_kept);
        writer.converts = decoder.follows_numba;
        for link in 0..writer.links.len() {
            if writer.links[link].copy.is_none() && writer.links[link].has_changed_in_python(py)? {
                writer.rewrite(py, link).map_err(|error| match refusal_in(py, &error) {
                    Some(refusal) => PyTypeError::new_err(format!(
                        "an object was changed while a kernel used it, and {}\nhint: {}",
                        refusal.message, refusal.hint
                    )),
                    None => error,
                })?;
            }
        }
        give_owners(&mut encoder.frame)
    }

    /// Ends the call's use of the kept objects, once its result has been decoded.
    pub fn leave(&mut self, buffers: &mut Buffers) {
        buffers.leave().into_iter().for_each(store::put_back);
        self.turn = None;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.table.take().into_iter().for_each(store::put_back);
    }
}
