//! Which object a NaN is. Python's containers try identity before equality, and only for a NaN do the two differ.
//!
//! A number carries no identity at run time. But where it came from is often known while compiling: it is `np.nan`,
//! or it has just been loaded or computed and so is no other object. Anything else is unknown.

use super::Lowering;
use super::flow::Meeting;
use super::value::Value;
use crate::ir::{self, Mark};

/// Each is one object. Their identities count from 2, as `library/containers/identity.py` and the host expect.
const NAMED: [&str; 3] = ["numpy.nan", "math.nan", "cmath.nan"];
const MAKING_PREFIXES: [&str; 5] = ["numpy.", "ndarray.", "number.", "math.", "cmath."];
const MAKING_BUILTINS: [&str; 5] =
    ["builtins.abs", "builtins.complex", "builtins.divmod", "builtins.pow", "builtins.round"];

#[derive(Default)]
pub struct Identities {
    by_word: rustc_hash::FxHashMap<ir::Value, Identity>,
    made_count: i64,
    /// The new objects that have been shared, in order.
    shared: Vec<(ir::Value, Identity)>,
}

impl Identities {
    pub fn is_named(&self, word: ir::Value) -> bool {
        matches!(self.by_word.get(&word), Some(Identity::Named(_)))
    }

    pub fn shared_count(&self) -> usize {
        self.shared.len()
    }

    /// The second arm of a branch does not see what the first has shared, and the code after both does.
    pub fn set_shared_since(&mut self, count: usize, is_shared: bool) {
        for &(word, identity) in &self.shared[count..] {
            _ = if is_shared { self.by_word.remove(&word) } else { self.by_word.insert(word, identity) };
        }
    }
}

#[derive(Clone, Copy)]
enum Identity {
    /// The word of its number among the named ones, which is 0 on the paths where it is none of them.
    Named(ir::Value),
    /// Made at this depth of loops, and since then neither stored nor given another word.
    New { loop_depth: usize, serial: i64 },
}

/// Whether a function of the library returns a new object, even where its value is that of an argument.
pub fn makes_numbers(name: &str) -> bool {
    MAKING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || MAKING_BUILTINS.contains(&name)
}

impl Lowering<'_> {
    /// The value of a name such as `numpy.nan`, with a word that no other NaN has.
    pub(super) fn named_nan(&mut self, name: &str) -> Option<Value> {
        let position = NAMED.iter().position(|&named| named == name).filter(|_| !self.in_library())?;
        let mut value = self.float(f64::NAN);
        value.words[0] = self.values.separate_constant(value.words[0]);
        let number = self.values.int(position as i64 + 2);
        self.identities.by_word.insert(value.words[0], Identity::Named(number));
        Some(value)
    }

    /// Notes that Python would have made this value as a new object, in an operation that began at `mark`.
    pub(super) fn note_made(&mut self, value: &Value, mark: Mark) {
        let is_time = value.is_instance_of("numpy.datetime64") || value.is_instance_of("numpy.timedelta64");
        if !is_time && value.as_scalar().is_none_or(|scalar| scalar.kind() <= crate::types::Kind::Integer) {
            return;
        }
        for &word in &value.words {
            // An older word, or a constant, stands for more than one object.
            if word.mark() < mark || self.values.bits(word).is_some() {
                self.identities.by_word.remove(&word);
            } else {
                self.identities.made_count += 1;
                let identity =
                    Identity::New { loop_depth: self.control.loops().len(), serial: self.identities.made_count };
                self.identities.by_word.insert(word, identity);
            }
        }
    }

    /// Notes that the objects within a value may from now on be reached through other words.
    pub(super) fn note_shared(&mut self, value: &Value) {
        for word in &value.words {
            if let Some(&identity @ Identity::New { .. }) = self.identities.by_word.get(word) {
                self.identities.shared.push((*word, identity));
                self.identities.by_word.remove(word);
            }
        }
    }

    /// Keeps track of the paths on which a number is a named NaN.
    pub(super) fn meet_identities(&mut self, meeting: &mut Meeting, values: &[Value], words: &[ir::Value]) {
        for (position, &word) in words.iter().enumerate() {
            let named = |value: &Value| {
                let &Identity::Named(number) = self.identities.by_word.get(&value.words[position])? else {
                    return None;
                };
                Some(number)
            };
            if values.iter().any(|value| named(value).is_some()) && self.values.bits(word).is_none() {
                let numbers: Vec<_> = values.iter().map(named).collect();
                let numbers: Vec<_> = numbers.into_iter().map(|number| number.unwrap_or(self.values.int(0))).collect();
                let number = self.meet_words(meeting, &numbers);
                self.identities.by_word.insert(word, Identity::Named(number));
            }
        }
    }

    /// The primitive `identity_of`.
    pub(super) fn identity_of(&mut self, value: &Value) -> Value {
        match value.words.first().and_then(|word| self.identities.by_word.get(word).copied()) {
            Some(Identity::Named(number)) if value.words.len() == 1 => Value::int(number),
            // In a deeper loop, an earlier iteration may have stored it.
            Some(Identity::New { loop_depth, serial }) if loop_depth == self.control.loops().len() => self.int(-serial),
            _ => self.int(0),
        }
    }
}
