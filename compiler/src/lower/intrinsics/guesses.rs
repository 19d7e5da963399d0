//! Guesses what the library will read from a buffer, such as the length of a list that has become a shape.
//!
//! A word is taken to hold what was stored there last, unless that was in a branch or a loop that its first store was
//! not in. Another name for the buffer, or a later iteration, may prove that wrong, so the library checks each guess.

use rustc_hash::FxHashMap;

use crate::ir::{self, Substitution};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, reached};

#[derive(Default)]
pub struct Guesses {
    /// By buffer and offset: within how many branches and loops the first store was, and the likely contents.
    words: FxHashMap<[ir::Value; 2], (usize, Option<ir::Value>)>,
    loads: Substitution,
    /// What the code on trial has noted, with None for each value that is not a constant.
    noted: Vec<Value>,
}

impl Lowering<'_> {
    pub(super) fn guess_stored(&mut self, place: [ir::Value; 2], value: &Value) {
        if self.values.bits(place[1]).is_some() {
            let depth = self.control.branch_depth() + self.control.loops().len();
            let (first_depth, contents) = self.guesses.words.entry(place).or_insert((depth, None));
            *contents = value.words.first().copied().filter(|_| depth <= *first_depth);
        }
    }

    pub(super) fn guess_loaded(&mut self, place: [ir::Value; 2], value: &Value) {
        if let (Some(&(_, Some(contents))), &[word]) = (self.guesses.words.get(&place), &value.words[..])
            && self.values.ty(contents) == self.values.ty(word)
            && let Some(known) = self.guessed(contents)
        {
            self.guesses.loads.bind(word, known);
        }
    }

    pub(super) fn note(&mut self, value: &Value) {
        self.guesses.noted.push(if self.is_known(value) { value.clone() } else { Value::none() });
    }

    /// Lowers a call of `run` only to see what it notes, as a stencil does its offsets.
    pub(super) fn noted_by(&mut self, run: &Value) -> Flow<Value> {
        let start = self.guesses.noted.len();
        let (_, outcome) = self.trial(|this| this.call(run, Vec::new().into()));
        reached(outcome)?;
        Ok(Value::tuple(self.guesses.noted.split_off(start)))
    }

    fn guessed(&mut self, word: ir::Value) -> Option<ir::Value> {
        let guess = self.guesses.loads.value(&mut self.values, word);
        self.values.bits(guess).map(|_| guess)
    }

    pub(super) fn likely_constant(&mut self, value: &Value) -> Value {
        value.words.first().and_then(|&word| self.guessed(word)).map_or(Value::none(), Value::int)
    }
}
