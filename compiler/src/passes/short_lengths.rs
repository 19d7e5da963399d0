//! Finds the lengths of arguments that are worth knowing if they are short, or puts in those that are known.
//!
//! ```text
//! loop i in 0..n { loop k in 0..dimensions { .. } }   =>   loop i in 0..n { loop k in 0..3 { .. } }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::Import;
use crate::analysis::flows::flows;
use crate::ir::{Instruction, Kind, Module, Op, Primitive, Range, Substitution, Value, Values};
use crate::{KnownLength, ShortLengths, Trips};

/// Each call looks at the nests, so only so many are kept.
const NEST_LIMIT: usize = 24;
/// Values that are looked at for one bound.
const BUDGET: usize = 200;
/// For a `while` loop that makes arrays, as an iteration to convergence does.
const USUAL_TRIPS: u64 = 1024;

struct Search<'a> {
    module: &'a Module,
    /// The position of each parameter that is an integer.
    words: FxHashMap<Value, usize>,
    sources: FxHashMap<Value, Vec<Value>>,
    around: Vec<Trips>,
    found: ShortLengths,
}

pub fn assume(module: &mut Module, lengths: &[KnownLength]) {
    let (entry, mut known) = (&mut module.functions[0], Substitution::default());
    for &(word, length) in lengths {
        entry.parameters.get(word).into_iter().for_each(|&it| known.bind(it, module.values.int(length as i64)));
    }
    known.apply(&mut module.values, &mut entry.body);
}

pub fn find(module: &Module) -> ShortLengths {
    let (values, entry) = (&module.values, &module.functions[0]);
    let mut sources: FxHashMap<_, Vec<_>> = FxHashMap::default();
    flows(&entry.body).into_iter().for_each(|flow| sources.entry(flow.to).or_default().push(flow.from));
    let words = entry.parameters.iter().copied().zip(0..).filter(|&(word, _)| values.primitive(word) == Primitive::I64);
    let mut search = Search { module, words: words.collect(), sources, around: Vec::new(), found: Default::default() };
    search.body(&entry.body);
    let ShortLengths { mut words, nests } = search.found;
    words.retain(|&word| values.range(entry.parameters[word]) == Range::LENGTH);
    words.sort_unstable();
    words.dedup();
    ShortLengths { nests: if words.is_empty() { Vec::new() } else { nests }, words }
}

fn makes_array(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Map(_) | Kind::Runtime(Import::Allocate))
}

impl Search<'_> {
    /// The parameters that an integer is computed from, leaving out those that only choose a value or make a float.
    fn words_beneath(&self, values: &Values, value: Value) -> Vec<usize> {
        let (mut pending, mut seen, mut words) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop().filter(|_| seen.len() < BUDGET) {
            match values.operation(value) {
                _ if !seen.insert(value) || !values.primitive(value).is_integer() => {}
                Some((Op::Select, operands)) => pending.extend(&operands[1..]),
                Some((_, operands)) => pending.extend(operands),
                None => {
                    words.extend(self.words.get(&value));
                    pending.extend(self.sources.get(&value).into_iter().flatten());
                }
            }
        }
        words
    }

    fn enter(&mut self, end: Value) {
        let values = &self.module.values;
        let least = values.as_integer(end).map_or(1, |end| end.clamp(1, i64::MAX.into()) as u64);
        let words = self.words_beneath(values, end);
        if !self.around.is_empty() {
            self.found.words.extend(&words);
        }
        self.around.push(Trips { least, words });
    }

    fn body(&mut self, body: &[Instruction]) {
        for instruction in body {
            let depth = self.around.len();
            match (&instruction.kind, instruction.bounds()) {
                (_, Some((_, _, end))) => self.enter(end),
                (Kind::Map(map), _) => map.shape(&instruction.arguments).iter().for_each(|&length| self.enter(length)),
                (Kind::Loop(_), _) => {
                    let is_users = self.module.sites.library_location(instruction.site).is_none();
                    let converges = depth == 0 && is_users && instruction.any(&mut makes_array);
                    self.around.push(Trips { least: if converges { USUAL_TRIPS } else { 1 }, words: Vec::new() });
                }
                (Kind::Runtime(Import::Allocate), _) if depth > 0 => self.enter(instruction.arguments[0]),
                _ => {}
            }
            let nests = self.found.nests.len();
            instruction.bodies().iter().for_each(|inner| self.body(inner));
            let is_innermost = self.around.len() > depth.max(1) && nests == self.found.nests.len();
            if is_innermost && nests < NEST_LIMIT && !self.found.nests.contains(&self.around) {
                self.found.nests.push(self.around.clone());
            }
            self.around.truncate(depth);
        }
    }
}
