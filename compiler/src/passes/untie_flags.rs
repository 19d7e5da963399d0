//! Frees a flag that records whether a variable has changed from the variable itself, so that each is a reduction.
//!
//! ```text
//! for x in a:                          for x in a:
//!     changed |= best < x       =>         changed |= first_best < x
//!     best = max(best, x)                  best = max(best, x)
//! ```
//!
//! The flag's new test matters only while the flag is clear, and until then the variable has its first value. Such a
//! flag is the tag of `best = -np.inf` or `best = 0`, whose Python number gives way to one of NumPy's.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{self, Instruction, Kind, Module, Op, Primitive, Substitution, Value, Values};

/// Pairs of a loop's parameters that are tried, and steps taken for each.
const PAIR_LIMIT: usize = 64;
const STEP_LIMIT: usize = 200;

pub fn run(module: &mut Module) {
    for function in &mut module.functions {
        untie_within(&mut module.values, &mut function.body);
    }
}

fn untie_within(values: &mut Values, body: &mut [Instruction]) {
    for instruction in body {
        if let Some(mut substitution) = untied(values, instruction) {
            instruction.bodies_mut().iter_mut().for_each(|inner| substitution.apply(values, inner));
        }
        instruction.bodies_mut().iter_mut().for_each(|inner| untie_within(values, inner));
    }
}

/// The replacements for the updates of a loop's flags, if it has any to untie.
fn untied(values: &mut Values, construct: &Instruction) -> Option<Substitution> {
    let parameters = &construct.as_loop()?.parameters;
    let (flags, others): (Vec<_>, Vec<_>) =
        (parameters.iter().copied().zip(construct.initial_values().iter().copied()))
            .partition(|&(parameter, _)| values.primitive(parameter) == Primitive::Bool);
    (1..=PAIR_LIMIT).contains(&(flags.len() * others.len())).then_some(())?;
    let sources = sources_within(construct);
    let mut updates = Vec::new();
    for (&(flag, _), &(variable, first)) in flags.iter().flat_map(|flag| others.iter().map(move |other| (flag, other)))
    {
        let mut search =
            Search { values, sources: &sources, assumed: [(flag, variable)].into_iter().collect(), found: Vec::new() };
        if search.all_record(&sources[&flag].1[1..], &sources[&variable].1[1..]) {
            updates.extend(search.found.into_iter().map(|update| (update, first)));
        }
    }
    // Operands come before their uses, so an earlier update is already replaced within a later one.
    updates.sort_by_key(|(update, _)| update.flag);
    let mut substitution = Substitution::default();
    for (Update { flag, earlier, test, before }, first) in &updates {
        let untied = Substitution::of(&[*before], &[*first]).value(values, *test);
        if untied != *test {
            let earlier = substitution.value(values, *earlier);
            substitution.bind(*flag, values.or(untied, earlier));
        }
    }
    (!updates.is_empty()).then_some(substitution)
}

/// For each value that jumps define, their label and what each passes; for a loop, its initial value comes first.
type Sources = FxHashMap<Value, (ir::Label, Vec<Value>)>;

fn sources_within(construct: &Instruction) -> Sources {
    let (mut sources, mut targets) = (Sources::default(), FxHashMap::default());
    ir::walk(std::slice::from_ref(construct), &mut |instruction| match (&instruction.kind, instruction.label()) {
        (Kind::Loop(inner), _) => {
            targets.insert(inner.label, &inner.parameters);
            let initial = inner.parameters.iter().zip(instruction.initial_values());
            let results = instruction.results.iter().zip(&inner.parameters);
            sources.extend(initial.chain(results).map(|(&value, &source)| (value, (inner.label, vec![source]))));
        }
        (Kind::Block(..) | Kind::If(..), Some(label)) => drop(targets.insert(label, &instruction.results)),
        (Kind::Jump(label), _) => {
            for (&value, &source) in targets.get(label).into_iter().flat_map(|it| it.iter()).zip(&instruction.arguments)
            {
                sources.entry(value).or_insert((*label, Vec::new())).1.push(source);
            }
        }
        _ => {}
    });
    sources
}

/// `flag = test or earlier`, where the test is about the variable as it was `before`.
struct Update {
    flag: Value,
    earlier: Value,
    test: Value,
    before: Value,
}

struct Search<'a> {
    values: &'a Values,
    sources: &'a Sources,
    assumed: FxHashSet<(Value, Value)>,
    found: Vec<Update>,
}

impl Search<'_> {
    fn all_record(&mut self, flags: &[Value], variables: &[Value]) -> bool {
        flags.len() == variables.len()
            && flags.iter().zip(variables).all(|(&flag, &variable)| self.records(flag, variable))
    }

    /// Whether the variable has its first value wherever the flag is clear.
    fn records(&mut self, flag: Value, variable: Value) -> bool {
        if self.values.as_bool(flag) == Some(true) || !self.assumed.insert((flag, variable)) {
            return true;
        } else if self.assumed.len() > STEP_LIMIT {
            return false;
        }
        if let (Some((a, flags)), Some((b, variables))) = (self.sources.get(&flag), self.sources.get(&variable)) {
            return a == b && self.all_record(flags, variables);
        }
        let Some([a, b]) = self.values.matching(Op::Or, flag) else { return false };
        let Some((test, earlier, before)) = [(a, b), (b, a)].into_iter().find_map(|(test, earlier)| {
            let before = match self.values.operation(variable)? {
                (Op::Select, &[condition, _, before]) if condition == test => before,
                (op @ (Op::Minimum | Op::Maximum), &[x, y]) => match self.values.operation(test)? {
                    (Op::Less | Op::LessEqual, &[low, high]) if [low, high] == [x, y] || [low, high] == [y, x] => {
                        if op == Op::Maximum { low } else { high }
                    }
                    _ => return None,
                },
                _ => return None,
            };
            Some((test, earlier, before))
        }) else {
            return false;
        };
        self.found.push(Update { flag, earlier, test, before });
        self.records(earlier, before)
    }
}
