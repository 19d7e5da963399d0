//! Ends a call whose loop waits for a global to change, which the compiled code would never see.

use std::time::{Duration, Instant};

use kernbox_compiler::types::ObjectId;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::captures::is_same_value;
use super::places::Place;
use super::{Captures, LiveResolver, Question};
use crate::interpreter::with_gil;

/// Each look takes the GIL, for which a call may have to wait.
const INTERVAL: Duration = Duration::from_millis(100);

/// What the watched places held as a call began.
pub struct Watch {
    values: Vec<Option<Py<PyAny>>>,
    last_look: Option<Instant>,
}

impl Watch {
    pub fn begin(captures: &Captures) -> Box<Self> {
        let read = |py: Python, place: &Place| place.read(py).ok().flatten().map(Bound::unbind);
        let values = with_gil(|py| captures.watched.iter().map(|place| read(py, place)).collect());
        Box::new(Self { values, last_look: None })
    }

    pub fn is_due(&mut self) -> bool {
        let last_look = self.last_look.get_or_insert_with(Instant::now);
        let is_due = last_look.elapsed() >= INTERVAL;
        if is_due {
            *last_look = Instant::now();
        }
        is_due
    }

    pub fn check(&self, py: Python, captures: &Captures) -> PyResult<()> {
        for (place, then) in captures.watched.iter().zip(&self.values) {
            if let (Some(now), Some(then), Some((_, name))) = (place.read(py)?, then, place.key())
                && !now.is(then)
                && !is_same_value(&now, then.bind(py))?
            {
                let name = if name == "cell_contents" { "a variable".to_owned() } else { format!("`{name}`") };
                return Err(PyRuntimeError::new_err(format!(
                    "{name} was changed while a kernel's loop depended on it, and a kernel reads it only as it starts\n\
                     hint: keep it in a list, an array or an attribute of an instance that is passed in"
                )));
            }
        }
        Ok(())
    }
}

impl LiveResolver<'_, '_> {
    pub(super) fn add_watch(&mut self, owner: ObjectId, name: &str, is_attribute: bool) -> PyResult<()> {
        if self.answers.contains_key(&(Question::TakenApart, owner, String::new())) {
            return Ok(());
        }
        let place = match is_attribute {
            true => Place::attribute(&self.captures.objects.get(self.py, owner)?, name),
            false => self.place_of_name(owner, name)?,
        };
        if self.captures.watched.iter().all(|known| known.key() != place.key()) {
            self.captures.watched.push(place);
        }
        Ok(())
    }
}
