//! Finds the calls whose operands can be computed ahead of a loop's iterations, as formulas without branches.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::affine::Affine;
use crate::analysis::invariance::Invariance;
use crate::analysis::memory::Access;
use crate::ir::{Body, Instruction, Kind, Label, Op, Operands, Primitive, Substitution, Value, Values, size, walk};

/// The columns of more would not stay in the nearest cache.
const CALL_LIMIT: usize = 12;
const SIZE_LIMIT: usize = 300;
/// Every function takes this on its main path, so it stands in where an iteration makes no call.
const HARMLESS: f64 = 0.5;

pub struct Call {
    pub instruction: Instruction,
    pub number: usize,
    pub primitive: Primitive,
    /// The first of its columns.
    pub column: usize,
    pub operands: Operands,
    /// The loads and other calls that the operands need, in order.
    pub sources: Body,
    /// Values that equal the operand at a position, and are quicker to load than to compute again.
    pub costly: Vec<(usize, Value)>,
}

pub struct Plan {
    pub calls: Vec<Call>,
    pub columns: usize,
    pub guard: Value,
}

/// What matters of a function of the module.
pub struct Callee {
    pub math: Option<usize>,
    pub is_pure: bool,
}

struct Search<'a> {
    values: &'a mut Values,
    callees: &'a [Callee],
    /// Those of every call of a math function.
    operand_lists: Vec<&'a Operands>,
    counter: Value,
    invariance: Invariance,
    /// What can be computed ahead counts as invariant.
    ahead: Invariance,
    /// The results of branches, as selects.
    formulas: Substitution,
    /// The condition under which the current code runs.
    active: Value,
    arrivals: FxHashMap<Label, (Value, Operands)>,
    /// All the loop's stores, and how many come before the current code.
    stores: (Vec<Access>, usize),
    has_passed_fence: bool,
    may_have_raised: bool,
    is_backward: bool,
    /// The condition that no axis indexed so far is empty.
    can_index: Value,
    /// What may run ahead, each under a guard.
    sources: Vec<(Instruction, Value)>,
    plan: Plan,
}

impl Plan {
    pub fn of(values: &mut Values, construct: &Instruction, callees: &[Callee], least_trips: i64) -> Option<Self> {
        let (inner, (counter, start, end)) = (construct.as_loop()?, construct.bounds()?);
        let is_math = |each: &Instruction| matches!(each.kind, Kind::Call(callee) if callees[callee.0].math.is_some());
        let is_obstacle = &mut |each: &Instruction| match each.kind {
            Kind::Call(callee) => !callees[callee.0].is_pure,
            _ => matches!(each.kind, Kind::Loop(_) | Kind::Runtime(_) | Kind::Routine(..)),
        };
        let is_plain = !inner.hints.cold
            && !inner.body.iter().any(|each| each.any(is_obstacle))
            && construct.exits().is_empty()
            && !construct.own_jumps().is_empty()
            && size(&inner.body) <= SIZE_LIMIT;
        let mut operand_lists = Vec::new();
        walk(is_plain.then_some(&inner.body)?, &mut |each| {
            operand_lists.extend(is_math(each).then_some(&each.arguments))
        });
        operand_lists.first()?;
        values.site = construct.site;
        let (count, least) = (values.subtract(end, start), values.int(least_trips));
        let conditions = [values.less(start, end), values.less_equal(least, count)];
        let guard = Some(values.all(conditions)).filter(|&guard| values.as_bool(guard) != Some(false))?;
        let mut stores = Access::all_in(values, &inner.body);
        stores.retain(|access| access.is_store);
        let mut search = Search {
            invariance: Invariance::of(values, construct),
            ahead: Invariance::of(values, construct),
            active: values.bool(true),
            can_index: values.bool(true),
            is_backward: inner.hints.is_backward,
            values,
            callees,
            operand_lists,
            counter,
            formulas: Substitution::default(),
            arrivals: FxHashMap::default(),
            stores: (stores, 0),
            has_passed_fence: false,
            may_have_raised: false,
            sources: Vec::new(),
            plan: Self { calls: Vec::new(), columns: 0, guard },
        };
        search.ahead.include(&[counter]);
        search.body(&inner.body, false);
        Some(search.plan).filter(|plan| !plan.calls.is_empty())
    }
}

impl Search<'_> {
    fn body(&mut self, body: &[Instruction], is_rare: bool) {
        for instruction in body {
            let arguments = self.formulas.list(self.values, &instruction.arguments);
            let is_ready = !is_rare && self.ahead.holds_for_all(self.values, &arguments);
            let formula = || Instruction { arguments: arguments.clone(), ..instruction.clone() };
            match instruction.kind {
                Kind::Fence => self.has_passed_fence = true,
                Kind::Store => self.stores.1 += 1,
                Kind::Index(_) if is_ready && self.invariance.holds(self.values, arguments[1]) => {
                    self.may_have_raised |= !self.is_backward;
                    self.index(arguments[0], arguments[1], instruction.results[0]);
                }
                Kind::Check(_) | Kind::Index(_) | Kind::Raise(_) => self.may_have_raised = true,
                Kind::Load { speculable } if is_ready && !self.has_passed_fence => {
                    let is_sure = !self.may_have_raised && self.values.as_bool(self.active) == Some(true);
                    if speculable || is_sure {
                        self.load(formula());
                    }
                }
                Kind::Call(callee) if is_ready => match self.callees[callee.0].math {
                    Some(number) => self.call(instruction, number, arguments),
                    None => self.add_source(formula(), None),
                },
                Kind::Jump(label) => self.arrive(label, arguments),
                Kind::Block(label, _) | Kind::If(label, _) => self.construct(instruction, label, &arguments, is_rare),
                _ => {}
            }
        }
    }

    fn add_source(&mut self, source: Instruction, guard: Option<Value>) {
        self.ahead.include(&source.results);
        self.sources.push((source, guard.unwrap_or_else(|| self.values.bool(true))));
    }

    /// An index that is out of range stands for the first element. The last loop raises before it uses what follows.
    fn index(&mut self, index: Value, length: Value, result: Value) {
        let (zero, values) = (self.values.int(0), &mut *self.values);
        let (is_negative, from_end) = (values.less(index, zero), values.add(index, length));
        let position = values.select(is_negative, from_end, index);
        let (is_within, has_first) = (values.is_within(position, length), values.less(zero, length));
        self.formulas.bind(result, values.select(is_within, position, zero));
        self.can_index = values.and(self.can_index, has_first);
    }

    fn load(&mut self, instruction: Instruction) {
        let load = Access::of(self.values, &instruction).expect("it is a load");
        let is_number = self.values.primitive(instruction.results[0]) != Primitive::Buffer;
        let guards = (0..self.stores.0.len()).map(|store| self.is_unchanged(&load, store)).collect::<Option<Vec<_>>>();
        if let Some(guards) = guards.filter(|_| is_number) {
            let guard = self.values.all(guards.into_iter().chain([self.can_index]));
            self.add_source(instruction, Some(guard));
        }
    }

    /// A condition, which usually holds, under which a store changes nothing that the load is yet to read.
    fn is_unchanged(&mut self, load: &Access, position: usize) -> Option<Value> {
        let (store, values) = (self.stores.0[position], &mut *self.values);
        let differ = values.binary(Op::NotEqual, store.buffer, load.buffer);
        if values.as_bool(differ) == Some(true) {
            return Some(differ);
        }
        self.invariance.holds(values, differ).then_some(())?;
        let [read, written] = [load, &store].map(|access| Affine::of(values, &mut self.invariance, access.offset));
        let is_linear = |affine: &Affine| matches!(affine.terms[..], [(variable, _)] if variable == self.counter);
        if position < self.stores.1 || load.size != store.size || !is_linear(&read) || !is_linear(&written) {
            return (store.buffer != load.buffer).then_some(differ);
        }
        // Each iteration may overwrite its own element.
        let (step, size) = (read.terms[0].1, values.int(load.size as i64));
        let same_place = [values.equal(read.base, written.base), values.equal(step, written.terms[0].1)];
        let (same_place, stride) = (values.all(same_place), values.unary(Op::Absolute, step));
        let moves_on = values.less_equal(size, stride);
        let is_in_place = values.and(same_place, moves_on);
        (store.buffer != load.buffer || values.as_bool(same_place) == Some(true))
            .then(|| values.or(differ, is_in_place))
    }

    fn call(&mut self, instruction: &Instruction, number: usize, arguments: Operands) {
        // Within the loop, the sine and the cosine of one angle share nearly all their work.
        let is_paired = self.operand_lists.iter().filter(|&&list| *list == instruction.arguments).count() > 1;
        if is_paired || self.plan.calls.len() == CALL_LIMIT || !self.ahead.holds(self.values, self.active) {
            return;
        }
        let (primitive, values) = (self.values.primitive(instruction.results[0]), &mut *self.values);
        let harmless = values.float(primitive, HARMLESS);
        let operands: Operands =
            arguments.iter().map(|&argument| values.select(self.active, argument, harmless)).collect();
        let is_slow = |op| matches!(op, Op::Divide | Op::Sqrt);
        let mut costly = Vec::new();
        for (position, (&argument, &original)) in arguments.iter().zip(&instruction.arguments).enumerate() {
            let slow = values.find_within(&[argument], |value| !self.invariance.holds(values, value), is_slow);
            if operands[position] == argument && !slow.is_empty() && values.operation(original).is_some() {
                costly.extend([(position, argument), (position, original)]);
            }
        }
        let (column, sources) = (self.plan.columns, self.sources_of(&operands));
        self.plan.columns += 1 + operands.len();
        self.ahead.include(&instruction.results);
        self.plan.calls.push(Call {
            instruction: instruction.clone(),
            number,
            primitive,
            column,
            operands,
            sources,
            costly,
        });
    }

    /// Adds their guards to the plan's.
    fn sources_of(&mut self, operands: &[Value]) -> Body {
        let (mut pending, mut needed, mut sources) = (operands.to_vec(), FxHashSet::default(), Body::new());
        for (source, guard) in self.sources.iter().rev() {
            while let Some(value) = pending.pop() {
                let operation = self.values.operation(value).filter(|_| !needed.contains(&value));
                pending.extend(operation.map_or(&[][..], |(_, operands)| operands));
                needed.insert(value);
            }
            if source.results.iter().any(|result| needed.contains(result)) {
                pending.extend(&source.arguments);
                sources.push(source.clone());
                self.plan.guard = self.values.and(self.plan.guard, *guard);
            }
        }
        sources.reverse();
        sources
    }

    fn arrive(&mut self, label: Label, mut arguments: Operands) {
        let mut condition = self.active;
        if let Some((earlier_condition, earlier)) = self.arrivals.remove(&label) {
            for (argument, other) in arguments.iter_mut().zip(earlier) {
                if self.values.primitive(other) != Primitive::Buffer {
                    *argument = self.values.select(earlier_condition, other, *argument);
                }
            }
            condition = self.values.or(earlier_condition, condition);
        }
        self.arrivals.insert(label, (condition, arguments));
    }

    fn construct(&mut self, construct: &Instruction, label: Label, condition: &[Value], is_rare: bool) {
        let (entering, rare_arm) = (self.active, construct.arguments.first().and_then(|&it| self.values.rare_arm(it)));
        for (arm, body) in construct.bodies().iter().enumerate() {
            let is_taken = condition.first().map(|&it| if arm == 0 { it } else { self.values.not(it) });
            self.active = is_taken.map_or(entering, |is_taken| self.values.and(entering, is_taken));
            self.body(body, is_rare || rare_arm == Some(arm));
        }
        let (arrived, results) =
            self.arrivals.remove(&label).unwrap_or_else(|| (self.values.bool(false), Operands::new()));
        self.active = if construct.exits().is_empty() { entering } else { arrived };
        for (&result, formula) in construct.results.iter().zip(results) {
            if self.values.primitive(result) != Primitive::Buffer {
                self.formulas.bind(result, formula);
            }
        }
    }
}
