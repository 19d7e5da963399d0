//! Makes a state machine of a body that suspends.
//!
//! At each [`Kind::Suspend`] the function stores the values that later code needs in a buffer, and returns. The next
//! call runs that point's *continuation*: a copy of the rest of each construct around it, up to the next suspensions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Builder, Function, Instruction, Kind, Label, Op, Operands, Primitive, Substitution, Value, Values};
use crate::abi::Import;

/// The first word of the state is the number of the point at which it is suspended, or one of these.
pub const RUNNING: i64 = -1;
const FINISHED: i64 = -2;
const WORD_BYTES: usize = 8;

/// For each construct around a point, and then for the point: its position, and which of its bodies leads there.
type Path = Vec<(usize, usize)>;

/// Each anchored value that is in scope, with the number of the first instruction that can use it.
type Scope = Vec<(Value, usize)>;

struct Point {
    path: Path,
    saved: Vec<Value>,
}

/// Finds what is live at each suspension. Instructions are numbered in the order of the text.
#[derive(Default)]
struct Survey {
    /// The operands of each instruction, and the loops around it as indices into `loops`.
    uses: Vec<(Operands, Vec<usize>)>,
    /// The numbers of each loop's first and last instruction.
    loops: Vec<(usize, usize)>,
    open_loops: Vec<usize>,
    scope: Scope,
    path: Path,
    points: Vec<(usize, Path, Scope)>,
}

impl Survey {
    fn body(&mut self, body: &mut [Instruction]) {
        let outer = self.scope.len();
        for (position, instruction) in body.iter_mut().enumerate() {
            self.uses.push((instruction.arguments.clone(), self.open_loops.clone()));
            self.path.push((position, 0));
            if let Kind::Suspend(number) = &mut instruction.kind {
                *number = self.points.len();
                self.points.push((self.uses.len() - 1, self.path.clone(), self.scope.clone()));
            }
            let (before, is_loop) = (self.scope.len(), instruction.as_loop().is_some());
            if is_loop {
                self.open_loops.push(self.loops.len());
                self.loops.push((self.uses.len() - 1, 0));
            }
            self.scope.extend(instruction.bound_values().map(|value| (value, self.uses.len())));
            for (arm, inner) in instruction.bodies_mut().iter_mut().enumerate() {
                *self.path.last_mut().expect("it was just pushed") = (position, arm);
                self.body(inner);
            }
            if let Some(number) = self.open_loops.pop_if(|_| is_loop) {
                let onward = instruction.bounds().into_iter().flat_map(|(counter, _, end)| [counter, end]);
                self.uses.push((onward.collect(), self.open_loops.clone()));
                self.loops[number].1 = self.uses.len() - 1;
            }
            self.path.pop();
            self.scope.truncate(before);
            self.scope.extend(instruction.results.iter().map(|&value| (value, self.uses.len())));
        }
        self.scope.truncate(outer);
    }

    fn points(self, values: &Values) -> Vec<Point> {
        let mut last_uses = FxHashMap::default();
        for (number, (operands, _)) in self.uses.iter().enumerate().rev() {
            let mut pending = operands.to_vec();
            while let Some(value) = pending.pop() {
                if *last_uses.entry(value).or_insert(usize::MAX) == usize::MAX {
                    last_uses.insert(value, number);
                    pending.extend(values.operation(value).map_or(&[][..], |(_, operands)| operands));
                }
            }
        }
        // A use in a loop that began after the definition comes again in each iteration.
        let needed_until = |value: Value, defined: usize| {
            let last = *last_uses.get(&value)?;
            let mut around = self.uses[last].1.iter().map(|&number| self.loops[number]);
            Some(around.find(|&(start, _)| start >= defined).map_or(last, |(_, end)| end))
        };
        let point = |(number, path, scope): &(usize, Path, Scope)| {
            let live = scope.iter().filter(|&&(value, defined)| needed_until(value, defined) > Some(*number));
            Point { path: path.clone(), saved: live.map(|&(value, _)| value).collect() }
        };
        self.points.iter().map(point).collect()
    }
}

/// Writes the code of one call, up to wherever it suspends or ends.
struct Writer<'a> {
    values: &'a mut Values,
    body: Body,
    points: &'a [Point],
    offsets: &'a FxHashMap<Value, usize>,
    state: Value,
    /// The label of the body that is copied, and that of the function that is written.
    labels: [Label; 2],
    /// What the state held when the call began, and the values that have been loaded from it.
    loaded: Vec<(Value, Value)>,
    /// The results of a suspension, if they are not its arguments.
    results: Option<Value>,
}

impl Builder for Writer<'_> {
    fn values(&mut self) -> &mut Values {
        self.values
    }

    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl Writer<'_> {
    fn offset(&mut self, original: Value) -> Value {
        self.values.int(self.offsets[&original] as i64)
    }

    fn set_position(&mut self, position: i64) {
        let [offset, position] = [0, position].map(|number| self.values.int(number));
        self.append(Kind::Store, &[self.state, offset, position], &[]);
    }

    /// Makes the state hold just these, each in the place of its original.
    fn save(&mut self, position: i64, current: &[(Value, Value)]) {
        let (before, after): (FxHashSet<_>, FxHashSet<_>) =
            (self.loaded.iter().copied().collect(), current.iter().copied().collect());
        for &(original, value) in current.iter().filter(|pair| !before.contains(pair)) {
            let offset = self.offset(original);
            self.append(Kind::Store, &[self.state, offset, value], &[]);
            if self.values.primitive(value) == Primitive::Buffer {
                self.append(Kind::Runtime(Import::Adopt), &[self.state, value], &[]);
            }
        }
        for (_, value) in self.loaded.clone().into_iter().filter(|pair| !after.contains(pair)) {
            if self.values.primitive(value) == Primitive::Buffer {
                self.append(Kind::Runtime(Import::Disown), &[self.state, value], &[]);
            }
        }
        self.set_position(position);
    }

    fn copy(&mut self, substitution: &mut Substitution, body: &[Instruction]) {
        for instruction in body {
            self.values.site = instruction.site;
            let position = match instruction.kind {
                Kind::Suspend(number) => number as i64,
                Kind::Jump(label) if label == self.labels[0] => FINISHED,
                _ => {
                    let mut shell = substitution.instruction_with(self.values, instruction, &mut |_, _, _| Body::new());
                    for (copy, inner) in shell.bodies_mut().iter_mut().zip(instruction.bodies()) {
                        *copy = self.nested(|this| this.copy(substitution, inner)).0;
                    }
                    let goes_on = shell.falls_through();
                    self.body.push(shell);
                    if goes_on {
                        continue;
                    }
                    return;
                }
            };
            let saved = usize::try_from(position).map_or(&[][..], |number| &self.points[number].saved);
            let current: Vec<_> = saved.iter().map(|&it| (it, substitution.value(self.values, it))).collect();
            self.save(position, &current);
            let results = substitution.list(self.values, &instruction.arguments);
            return self.jump(self.labels[1], &self.results.map_or(results, |state| [state].into_iter().collect()));
        }
    }

    /// The rest of a body, from the point at the end of the path.
    fn continuation(&mut self, outer: &Substitution, body: &[Instruction], path: &[(usize, usize)]) {
        let ((position, arm), mut substitution) = (path[0], outer.clone());
        let construct = &body[position];
        if let Some(label) = construct.label() {
            // For a loop, a jump to the label ends the iteration that was suspended.
            let mut within = outer.clone();
            let end = within.renew_label(self.values, label);
            let (rest, ()) = self.nested(|this| this.continuation(&within, &construct.bodies()[arm], &path[1..]));
            let models = construct.as_loop().map_or(&construct.results, |inner| &inner.parameters);
            let results: Operands = models.iter().map(|&model| self.values.anchored_like(model)).collect();
            self.append(Kind::Block(end, rest), &[], &results);
            if !self.body.last().is_some_and(Instruction::falls_through) {
                return;
            } else if construct.as_loop().is_some() {
                let bounds = construct.bounds().into_iter().flat_map(|(counter, _, end)| {
                    let counter = substitution.value(self.values, counter);
                    [self.values.with_constant(Op::Add, counter, 1), end]
                });
                let again = Instruction { arguments: bounds.chain(results).collect(), ..construct.clone() };
                return self.copy(&mut substitution, &[&[again], &body[position + 1..]].concat());
            }
            substitution.bind_all(&construct.results, &results);
        }
        self.copy(&mut substitution, &body[position + 1..]);
    }
}

/// Makes a function resume its body, and gives another that runs it up to its first suspension and returns the state.
///
/// The state is the first parameter. The others are not saved, so each call gives them anew, also that of the starter.
/// Once the body has ended the results are `finished`. It fails if that takes more values than the limit.
pub fn into_machine(
    values: &mut Values,
    resumer: &mut Function,
    finished: &[Value],
    value_limit: usize,
) -> Option<Function> {
    let (mut body, mut survey, start) = (std::mem::take(&mut resumer.body), Survey::default(), values.new_label());
    survey.body(&mut body);
    let (points, mut offsets) = (survey.points(values), FxHashMap::default());
    for &value in points.iter().flat_map(|point| &point.saved) {
        let next = (1 + offsets.len()) * WORD_BYTES;
        offsets.entry(value).or_insert(next);
    }
    let state = values.new_buffer(super::Origin::Allocated);
    let mut writer = Writer {
        values,
        body: Body::new(),
        points: &points,
        offsets: &offsets,
        state,
        labels: [resumer.label, start],
        loaded: Vec::new(),
        results: Some(state),
    };
    let size = [(1 + offsets.len()) * WORD_BYTES, 0].map(|number| writer.values.int(number as i64));
    writer.append(Kind::Runtime(Import::Allocate), &size, &[state]);
    writer.copy(&mut Substitution::default(), &body);
    let starter = Function {
        name: resumer.name.clone(),
        parameters: resumer.parameters[1..].to_vec(),
        results: vec![Primitive::Buffer.into()],
        label: start,
        body: std::mem::take(&mut writer.body),
        pure: false,
        is_library: false,
        math: None,
    };

    (writer.state, writer.labels[1], writer.results) = (resumer.parameters[0], resumer.label, None);
    let zero = writer.values.int(0);
    let position = writer.produce(Kind::Load { speculable: false }, &[writer.state, zero], Primitive::I64);
    for (point, number) in points.iter().zip(0..) {
        let is_here = writer.values.with_constant(Op::Equal, position, number);
        writer.when(is_here, |writer, _| {
            let mut substitution = Substitution::default();
            writer.loaded.clear();
            for &original in &point.saved {
                let (offset, range) = (writer.offset(original), writer.values.range(original));
                let value = writer.values.anchored_within(writer.values.ty(original), range);
                writer.values.inherit_name(value, original);
                writer.append(Kind::Load { speculable: false }, &[writer.state, offset], &[value]);
                substitution.bind(original, value);
                writer.loaded.push((original, value));
            }
            writer.set_position(RUNNING);
            writer.continuation(&substitution, &body, &point.path);
        });
        (writer.values.len() <= value_limit).then_some(())?;
    }
    writer.jump(resumer.label, finished);
    resumer.body = writer.body;
    Some(starter)
}
