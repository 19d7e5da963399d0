//! Moves a loop into a function of its own, and writes the code on both sides of the runtime.

use rustc_hash::FxHashSet;

use super::{Context, Draws, Gathering, Histograms};
use crate::abi::{Import, LOOP_DRAWS, TENTATIVE};
use crate::analysis::cost;
use crate::analysis::invariance::Invariance;
use crate::ir::{
    Builder, Function, FunctionId, Instruction, Kind, LoopHints, Op, Operands, Primitive, Range, Substitution, Threads,
    Value, Values, walk,
};
use crate::passes::Writer;

/// Machine instructions in all, below which the runtime would decline anyway.
const LEAST_WORK: i64 = 1 << 16;
/// Trips are counted up to this, so that their products cannot overflow in a nest of any usual depth.
const MOST_TRIPS: i64 = 1 << 17;

pub struct Outliner<'a> {
    pub context: &'a Context<'a>,
    pub construct: &'a Instruction,
    pub number: usize,
    pub id: FunctionId,
    pub draws: Option<Draws<'a>>,
}

/// Its parameters are the bounds, and then the words that a task takes.
pub struct Outlined {
    pub function: Function,
    id: FunctionId,
    needs_globals: bool,
}

fn push(writer: &mut Writer, words: &[Value]) {
    for &word in words {
        let encoded = writer.values().encode(word);
        writer.append(Kind::Runtime(Import::Push), &[encoded], &[]);
    }
}

fn pop(writer: &mut Writer, models: &[Value]) -> Operands {
    let pop = |&model: &Value| {
        let primitive = writer.values().primitive(model);
        let encoded = writer.produce(
            Kind::Runtime(Import::Pop),
            &[],
            if primitive == Primitive::Buffer { primitive } else { Primitive::I64 },
        );
        writer.values().decode(encoded, primitive)
    };
    models.iter().map(pop).collect()
}

/// The totals with one more chunk's shares.
fn gather(values: &mut Values, gatherings: &[Gathering], totals: &[Value], shares: &[Value]) -> Operands {
    let rows = || gatherings.iter().zip(totals.iter().zip(shares));
    let combine = |(gathering, (&total, &share)): (&Gathering, (&Value, &Value))| match *gathering {
        Gathering::Combined(combination) => combination.apply(values, total, share),
        Gathering::Checked(op, _) => values.binary(op, total, share),
        Gathering::Last => share,
    };
    let mut gathered: Operands = rows().map(combine).collect();
    for (gathering, (&total, &share)) in rows() {
        if let Gathering::Checked(op, flag) = *gathering {
            let test = if op == Op::Add { Op::AddOverflows } else { Op::MultiplyOverflows };
            let overflows = values.pure(test, Primitive::Bool.into(), &[total, share]);
            gathered[flag] = values.or(gathered[flag], overflows);
        }
    }
    gathered
}

impl Outliner<'_> {
    /// The anchored values from outside the loop that its body uses.
    fn captured(&self, values: &Values) -> Operands {
        let mut invariance = Invariance::of(values, self.construct);
        let (mut pending, mut seen, mut captured) = (Vec::new(), FxHashSet::default(), Operands::new());
        walk(&self.construct.bodies()[0], &mut |instruction| pending.extend(instruction.arguments.iter().copied()));
        while let Some(value) = pending.pop() {
            match values.operation(value) {
                _ if !seen.insert(value) || values.bits(value).is_some() => {}
                Some((_, operands)) => pending.extend(operands),
                None => captured.extend(invariance.holds(values, value).then_some(value)),
            }
        }
        captured
    }

    /// About how many machine instructions one iteration of a loop takes.
    fn work(&self, values: &mut Values, invariance: &mut Invariance, construct: &Instruction) -> Value {
        if !construct.bodies()[0].iter().any(Instruction::has_loop) {
            let is_open_ended = construct.any(&mut |inner| match inner.kind {
                Kind::Call(callee) => !self.context.functions[callee.0].pure,
                _ => matches!(inner.kind, Kind::Routine(_, id) if id.effect != crate::Effect::Draws && !id.is_brief()),
            });
            let cycles = cost::of_iteration(values, self.context.functions, construct);
            return values.int(if is_open_ended { LEAST_WORK } else { (2.0 * cycles).ceil() as i64 });
        }
        let (mut pending, mut work) = (Vec::from_iter(&construct.bodies()[0]), values.int(10));
        while let Some(instruction) = pending.pop() {
            let each = match instruction.bounds() {
                Some((_, start, end)) if invariance.holds_for_all(values, &[start, end]) => {
                    let trips = values.subtract(end, start);
                    let trips = values.with_constant(Op::Maximum, trips, 0);
                    let (trips, each) = (
                        values.with_constant(Op::Minimum, trips, MOST_TRIPS),
                        self.work(values, invariance, instruction),
                    );
                    values.multiply(trips, each)
                }
                _ if instruction.as_loop().is_some() => values.int(LEAST_WORK),
                _ => {
                    pending.extend(instruction.bodies().iter().flatten());
                    continue;
                }
            };
            work = values.add(work, each);
        }
        values.with_constant(Op::Minimum, work, MOST_TRIPS)
    }

    fn function(&self, values: &mut Values, captured: &[Value]) -> Function {
        let (construct, mut substitution) = (self.construct, Substitution::default());
        let range = Range::union(values.range(construct.arguments[0]), values.range(construct.arguments[1]));
        let bounds = [range; 2].map(|range| values.anchored_within(Primitive::I64, range));
        let captured = substitution.renew(values, captured);
        let mut copy = substitution.instruction(values, construct);
        let (label, mut writer) = (values.new_label(), Writer::new(values));
        let initial = writer.fresh_like(&construct.results);
        copy.arguments = [&bounds[..], &initial].concat().into();
        if let Kind::Loop(inner) = &mut copy.kind {
            inner.hints.threads = Threads::Never;
        }
        let results = copy.results.clone();
        writer.body().push(copy);
        writer.jump(label, &results);
        let (name, body) = (format!("parallel_loop_{}", self.number + 1).into(), writer.finish());
        let results = results.iter().map(|&result| values.ty(result)).collect();
        Function {
            name,
            parameters: [&bounds[..], &initial, &captured].concat(),
            results,
            label,
            body,
            pure: false,
            is_library: false,
            math: None,
        }
    }

    /// Appends what stands in for the loop, with its results.
    pub fn replace(&self, writer: &mut Writer, gatherings: &[Gathering], guard: Value) -> Outlined {
        let flags = self.draws.as_ref().map_or(0, |_| LOOP_DRAWS);
        self.offer(writer, gatherings, (guard, flags), |writer, captured, totals| {
            let (arguments, results) = (&self.construct.arguments[..], self.construct.initial_values());
            totals.unwrap_or_else(|| writer.produce_like(Kind::Call(self.id), &[arguments, captured].concat(), results))
        })
    }

    /// The same for a loop that adds to histograms. The original runs if the threads do not, or if one of them raises.
    pub fn replace_in_parts(
        &self,
        writer: &mut Writer,
        gatherings: &[Gathering],
        guard: Value,
        histograms: &Histograms,
    ) -> Outlined {
        let values = writer.values();
        let (mut invariance, always) = (Invariance::of(values, self.construct), values.bool(true));
        let work = self.work(values, &mut invariance, self.construct);
        let parts = Instruction {
            results: self.construct.results.clone(),
            ..histograms.split(writer, self.construct, guard, work)
        };
        Outliner { construct: &parts, draws: None, ..*self }.offer(
            writer,
            gatherings,
            (always, TENTATIVE),
            |writer, _, totals| {
                totals.inspect(|_| histograms.add_up(writer, parts.arguments[1])).unwrap_or_else(|| {
                    let original = Substitution::default().instruction(writer.values(), self.construct);
                    let results = original.results.clone();
                    writer.body().push(original);
                    results
                })
            },
        )
    }

    /// Appends the offer of the loop to the runtime. `conclude` gets the captured values, and the loop's results if
    /// threads have run it.
    fn offer(
        &self,
        writer: &mut Writer,
        gatherings: &[Gathering],
        (guard, flags): (Value, u64),
        mut conclude: impl FnMut(&mut Writer, &[Value], Option<Operands>) -> Operands,
    ) -> Outlined {
        let (construct, values) = (self.construct, writer.values());
        let (bounds, initial, captured) =
            (&construct.arguments[..2], construct.initial_values(), self.captured(values));
        let function = self.function(values, &captured);
        let needs_globals = construct
            .any(&mut |inner| matches!(inner.kind, Kind::Call(callee) if !self.context.functions[callee.0].pure));
        let work = self.work(values, &mut Invariance::of(values, construct), construct);
        let count = values.subtract(bounds[1], bounds[0]);
        let (count, least) = (values.with_constant(Op::Minimum, count, MOST_TRIPS), values.int(LEAST_WORK));
        let all_work = values.multiply(count, work);
        let conditions = [values.less(bounds[0], bounds[1]), values.less_equal(least, all_work), guard];
        let (is_shared, zero) = (values.all(conditions), values.int(0));
        let start = |(gathering, &initial): (&Gathering, &Value)| match gathering {
            Gathering::Combined(combination) => combination.neutral(values, values.ty(initial), initial),
            Gathering::Checked(op, _) => values.int((*op == Op::Multiply).into()),
            Gathering::Last => initial,
        };
        let starts: Operands = gatherings.iter().zip(initial).map(start).collect();
        let is_shared = self.draws.as_ref().map_or(is_shared, |draws| draws.are_apart(writer, is_shared));
        let chunks = writer.branch(is_shared, |writer, is_shared| {
            if !is_shared {
                return [zero].into_iter().collect();
            }
            for (number, &model) in (0..).zip(&self.context.globals).filter(|_| needs_globals) {
                let word = writer.produce_like(Kind::GetGlobal(number), &[], &[model]);
                push(writer, &word);
            }
            push(writer, &[&starts[..], &captured].concat());
            let number = writer.values().int((self.number as u64 | flags) as i64);
            writer.produce_like(Kind::Runtime(Import::Parallel), &[number, bounds[0], bounds[1], work], &[zero])
        })[0];
        let was_shared = writer.values().less(zero, chunks);
        writer.branch(was_shared, |writer, was_shared| {
            let hints = LoopHints { cold: true, brief: true, ..LoopHints::default() };
            let totals = was_shared.then(|| {
                writer.counted_loop((zero, chunks, 1), initial, hints, |writer, _, totals| {
                    let shares = pop(writer, totals);
                    gather(writer.values(), gatherings, totals, &shares)
                })
            });
            conclude(writer, &captured, totals)
        });
        writer.body().last_mut().into_iter().for_each(|choice| choice.results.clone_from(&construct.results));
        Outlined { function, id: self.id, needs_globals }
    }
}

/// The function that the runtime calls for each chunk, in another instance.
pub fn task(values: &mut Values, loops: &[Outlined], globals: &[Value]) -> Function {
    let (label, parameters) = (values.new_label(), [(); 3].map(|()| values.anchored(Primitive::I64)));
    values.site = Default::default();
    let mut writer = Writer::new(values);
    for (outlined, number) in loops.iter().zip(0..) {
        let is_wanted = writer.values().with_constant(Op::Equal, parameters[0], number);
        writer.when(is_wanted, |writer, _| {
            let words = pop(writer, if outlined.needs_globals { globals } else { &[] });
            words.into_iter().zip(0..).for_each(|(word, number)| writer.append(Kind::SetGlobal(number), &[word], &[]));
            let (words, count) = (pop(writer, &outlined.function.parameters[2..]), outlined.function.results.len());
            let results =
                writer.produce_like(Kind::Call(outlined.id), &[&parameters[1..], &words].concat(), &words[..count]);
            push(writer, &results);
            writer.jump(label, &[]);
        });
    }
    writer.jump(label, &[]);
    let (parameters, body) = (parameters.into(), writer.finish());
    Function {
        name: "task".into(),
        parameters,
        results: Vec::new(),
        label,
        body,
        pure: false,
        is_library: false,
        math: None,
    }
}
