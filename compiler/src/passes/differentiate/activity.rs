//! Finds what needs a derivative: all that both depends on the region's inputs and bears on its outputs.
//!
//! A dependence for which there is no rule is followed too. If it bears on an output, the region is refused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::slopes::{carrying, has_derivative};
use crate::analysis::memory::places::{PlaceId, Places, buffers_among, written_by};
use crate::analysis::survey::Survey;
use crate::ir::{Function, Instruction, Kind, Level, Marker, Op, Primitive, Value, Values};
use crate::source::{Site, Sites};
use crate::{Diagnostic, RoutineId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Value(Value),
    Place(PlaceId),
    /// All that goes into the routine or the rule at this position.
    Step(usize),
}

/// Where a dependence has no rule.
#[derive(Clone, Copy)]
pub struct Loss {
    site: Site,
    is_callback: bool,
}

pub struct Activity {
    varied: FxHashSet<Node>,
    useful: FxHashSet<Node>,
    pub loss: Option<Loss>,
}

type Edges = FxHashMap<Node, Vec<Node>>;

struct Graph<'a> {
    values: &'a Values,
    places: &'a Places<'a>,
    level: Level,
    /// Along which derivatives go, in both directions.
    onward: Edges,
    back: Edges,
    /// Along which only what has been lost goes, as through the arithmetic on a float's bits.
    tainting: Edges,
    losses: Vec<(Node, Node, Loss)>,
    seen: FxHashSet<Value>,
    inputs: Vec<Node>,
    outputs: Vec<Node>,
}

fn spread(values: &Values, start: Vec<Node>, edges: &[&Edges], mut visit: impl FnMut(Node) -> bool) {
    let mut pending = start;
    while let Some(node) = pending.pop() {
        values.watch.count(1);
        if visit(node) {
            pending.extend(edges.iter().filter_map(|edges| edges.get(&node)).flatten());
        }
    }
}

impl Activity {
    pub fn of(values: &Values, functions: &[Function], survey: &Survey, places: &Places, level: Level) -> Self {
        let (onward, back, tainting, losses, seen, inputs, outputs) = Default::default();
        let mut graph = Graph { values, places, level, onward, back, tainting, losses, seen, inputs, outputs };
        for &(from, to) in survey.flows.iter().filter(|(from, _)| values.primitive(*from) != Primitive::Buffer) {
            graph.carry(Node::Value(from), Node::Value(to));
        }
        let is_ruled = |instruction: &Instruction| matches!(instruction.kind, Kind::Marker(own, Marker::Rule { .. }) if own == level);
        let rules = survey.steps.iter().map(|step| step.instruction).filter(|it| is_ruled(it));
        let ruled: FxHashSet<_> = rules.flat_map(|rule| rule_operands(rule).1).copied().collect();
        for step in &survey.steps {
            graph.expressions(&step.instruction.arguments);
            graph.instruction(step.instruction, Node::Step(step.start), functions, &ruled);
        }
        let (mut varied, mut useful, mut lost) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        spread(values, graph.inputs, &[&graph.onward], |node| varied.insert(node));
        spread(values, graph.outputs, &[&graph.back], |node| useful.insert(node));
        let loss = graph.losses.iter().filter(|(from, ..)| varied.contains(from)).find(|(_, to, _)| {
            let mut matters = false;
            spread(values, vec![*to], &[&graph.onward, &graph.tainting], |node| {
                matters |= useful.contains(&node);
                lost.insert(node)
            });
            matters
        });
        Self { loss: loss.map(|&(.., loss)| loss), varied, useful }
    }

    pub fn is_varied(&self, node: Node) -> bool {
        self.varied.contains(&node)
    }

    pub fn is_active(&self, node: Node) -> bool {
        self.varied.contains(&node) && self.useful.contains(&node)
    }
}

/// The inputs and the outputs of a [`Marker::Rule`].
pub fn rule_operands(rule: &Instruction) -> (&[Value], &[Value]) {
    let Kind::Marker(_, Marker::Rule { inputs }) = rule.kind else { return (&[], &[]) };
    rule.arguments[..rule.results.len() - 1].split_at(inputs)
}

impl Graph<'_> {
    fn carry(&mut self, from: Node, to: Node) {
        self.onward.entry(from).or_default().push(to);
        self.back.entry(to).or_default().push(from);
    }

    fn taint(&mut self, from: Node, to: Node) {
        self.tainting.entry(from).or_default().push(to);
    }

    fn lose(&mut self, from: Node, to: Node, loss: Loss) {
        self.taint(from, to);
        self.losses.push((from, to, loss));
    }

    fn places_of(&self, buffers: &[Value]) -> Vec<Node> {
        buffers.iter().flat_map(|&buffer| self.places.named_by(buffer)).map(|&id| Node::Place(id)).collect()
    }

    fn expressions(&mut self, roots: &[Value]) {
        let (values, mut pending) = (self.values, roots.to_vec());
        while let Some(value) = pending.pop() {
            let Some((op, operands)) = values.operation(value).filter(|_| self.seen.insert(value)) else { continue };
            let (node, carriers) = (Node::Value(value), carrying(values, value, self.level));
            pending.extend(operands);
            carriers.iter().for_each(|&operand| self.carry(Node::Value(operand), node));
            if op == Op::Opaque {
                self.lose(Node::Value(operands[0]), node, Loss { site: values.site_of(value), is_callback: false });
            } else if carriers.is_empty() && values.primitive(value) != Primitive::Bool {
                let integers = operands.iter().filter(|&&operand| values.primitive(operand).is_integer());
                integers.for_each(|&operand| self.taint(Node::Value(operand), node));
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, step: Node, functions: &[Function], ruled: &FxHashSet<Value>) {
        let Instruction { kind, arguments, results, site } = instruction;
        let loss = Loss { site: *site, is_callback: matches!(kind, Kind::Routine(_, id) if id.runs_users_python()) };
        match *kind {
            Kind::Load { .. } | Kind::Store if let Some(data) = instruction.accessed_value() => {
                let primitive = self.values.primitive(data);
                for place in self.places_of(&arguments[..1]).into_iter().filter(|_| primitive != Primitive::Buffer) {
                    let (from, to) =
                        if results.is_empty() { (Node::Value(data), place) } else { (place, Node::Value(data)) };
                    if has_derivative(primitive) { self.carry(from, to) } else { self.taint(from, to) }
                }
            }
            Kind::Call(callee) if functions[callee.0].pure => {
                arguments.iter().for_each(|&argument| self.lose(Node::Value(argument), step, loss));
                results.iter().for_each(|&result| self.taint(step, Node::Value(result)));
            }
            // These find positions or counts, which a small change leaves as they are.
            Kind::Routine(_, RoutineId::Order | RoutineId::FindExtreme | RoutineId::FindExtremes) => {}
            Kind::Routine(_, RoutineId::Count | RoutineId::MakeRoom) => {}
            Kind::Routine(..) => {
                let written = written_by(self.values, instruction);
                if written.last().is_none_or(|buffer| !ruled.contains(buffer)) {
                    self.routine(instruction, step, &written, loss);
                }
            }
            Kind::Marker(_, Marker::Reinterpret) => {
                self.places_of(arguments).into_iter().for_each(|place| self.lose(place, place, loss));
            }
            Kind::Marker(level, _) if level != self.level => {}
            Kind::Marker(_, Marker::Seeds) => self.inputs.extend(self.places_of(results)),
            Kind::Marker(_, Marker::Taps) => self.outputs.extend(self.places_of(results)),
            Kind::Marker(_, Marker::Rule { .. }) => {
                let (inputs, outputs) = rule_operands(instruction);
                self.places_of(inputs).into_iter().for_each(|place| self.carry(place, step));
                self.places_of(outputs).into_iter().for_each(|place| self.carry(step, place));
            }
            _ => {}
        }
    }

    fn routine(&mut self, instruction: &Instruction, step: Node, written: &[Value], loss: Loss) {
        let (values, places) = (self.values, self.places);
        let mut read = places.reached_from(&buffers_among(values, &instruction.arguments));
        // Python may know the arguments by names of its own.
        read.extend((0..places.all.len()).filter(|&id| loss.is_callback && places.all[id].is_outer));
        let words = instruction.arguments.iter().map(|&argument| Node::Value(argument));
        read.into_iter().map(Node::Place).chain(words).for_each(|input| self.lose(input, step, loss));
        let is_made = |&id: &PlaceId| places.all[id].maker.is_some_and(|maker| std::ptr::eq(maker, instruction));
        let made = instruction.results.iter().flat_map(|&result| places.named_by(result)).copied().filter(is_made);
        let changed =
            places.reached_from(written).into_iter().filter(|&id| loss.is_callback || !places.all[id].is_outer);
        let words = instruction.results.iter().map(|&result| Node::Value(result));
        made.chain(changed).map(Node::Place).chain(words).for_each(|output| self.taint(step, output));
    }
}

impl Loss {
    pub fn refusal(self, sites: &Sites) -> Diagnostic {
        let what = sites.user_text(self.site).map_or("this operation".into(), |text| format!("`{text}`"));
        let (message, way) = match self.is_callback {
            true => {
                (format!("the result depends on {what}, which calls Python and so has no derivative"), "as a kernel")
            }
            false => (format!("the result depends on {what}, for which there is no derivative"), "in another way"),
        };
        let hint =
            format!("write it {way}, or pass its arguments through `kb.stop_gradient` to take them as constants");
        Diagnostic { code: "derivative", message, hint, trace: sites.trace(self.site) }
    }
}
