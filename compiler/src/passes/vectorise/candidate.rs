//! Puts a vector loop together with its guard, and with the scalar loop that finishes or replays its work.

use super::Obstacle;
use super::carried::Carried;
use crate::analysis::cost;
use crate::analysis::memory::lanes::Guards;
use crate::ir::{Builder, Function, Instruction, Kind, Label, Loop, LoopHints, Op, Operands, Value, Values};
use crate::passes::Writer;

/// A vector loop that still lacks its bounds.
pub struct Candidate {
    pub inner: Loop,
    pub carried: Vec<Carried>,
    pub guards: Guards,
    /// The label that an abandoned group jumps to, with its counter and parameters.
    pub retreat: Option<Label>,
    pub has_separate_lanes: bool,
    /// Why only a part of each iteration is done in vectors, if so.
    pub partial_because: Option<Obstacle>,
}

impl Candidate {
    /// The cycles that it takes for each iteration of the original.
    pub fn cost(&self, values: &Values, functions: &[Function]) -> f64 {
        let (kind, site) = (Kind::Loop(Box::new(self.inner.clone())), values.site);
        let probe = Instruction { kind, arguments: Operands::new(), results: Operands::new(), site };
        cost::of_iteration(values, functions, &probe) / self.inner.step as f64
    }

    /// What it must do for one iteration after another, if anything.
    pub fn serial_obstacle(&self, values: &Values) -> Option<Obstacle> {
        let (carried, &parameter) = self.carried.iter().zip(&self.inner.parameters).find(|(it, _)| it.is_serial())?;
        Some(carried.explain(values, parameter))
    }

    pub fn describe(&self, is_outer: bool) -> String {
        if let Some(obstacle) = &self.partial_because {
            return format!(
                "partly vectorised, {} iterations at a time, with the rest of each run in turn: {obstacle}",
                self.inner.step
            );
        }
        let mut text = format!("vectorised, {} iterations at a time", self.inner.step);
        text += if is_outer { ", around its inner loops" } else { "" };
        text += if self.has_separate_lanes { ", with some elements handled one by one" } else { "" };
        text +=
            if self.carried.iter().any(Carried::is_serial) { ", keeping the order of what it accumulates" } else { "" };
        text
    }

    /// Appends the vector loop from `from`, and returns the next index with the carried values there.
    fn run_groups(
        &self,
        writer: &mut Writer,
        guard: Value,
        from: Value,
        end: Value,
        initial: &[Value],
    ) -> (Value, Operands) {
        let values = writer.values();
        let last = values.binary(Op::Maximum, end, from);
        let count = values.subtract(last, from);
        let whole_groups = values.with_constant(Op::And, count, -self.inner.step);
        let (groups_end, has_group) =
            (values.add(from, whole_groups), values.with_constant(Op::NotEqual, whole_groups, 0));
        let runs = values.and(has_group, guard);
        let reached = writer.branch(runs, |writer, runs| {
            if runs { self.run_to(writer, from, groups_end, initial) } else { [&[from], initial].concat().into() }
        });
        (reached[0], reached[1..].into())
    }

    fn run_to(&self, writer: &mut Writer, from: Value, groups_end: Value, initial: &[Value]) -> Operands {
        let values = writer.values();
        let lanes = self.inner.step as u8;
        let starts: Operands =
            self.carried.iter().zip(initial).map(|(carried, &initial)| carried.start(values, initial, lanes)).collect();
        let run = |writer: &mut Writer| {
            let results = writer.produce_like(
                Kind::Loop(Box::new(self.inner.clone())),
                &[&[from, groups_end], &starts[..]].concat(),
                &starts,
            );
            [groups_end].into_iter().chain(results).collect::<Operands>()
        };
        let reached = match self.retreat {
            None => run(writer),
            Some(label) => {
                let (code, reached) = writer.nested(|writer| {
                    let reached = run(writer);
                    writer.jump(label, &reached);
                    reached
                });
                writer.produce_like(Kind::Block(label, code), &[], &reached)
            }
        };
        let finish = |((carried, &lanes), &initial): ((&Carried, &Value), &Value)| {
            carried.finish(writer.values(), lanes, initial)
        };
        [reached[0]].into_iter().chain(self.carried.iter().zip(&reached[1..]).zip(initial).map(finish)).collect()
    }

    /// Appends the whole replacement for a loop, which has the results of `scalar`.
    pub fn assemble(self, writer: &mut Writer, mut scalar: Instruction) {
        let (start, end, initial) = (scalar.arguments[0], scalar.arguments[1], Operands::from(scalar.initial_values()));
        let Guards { whole, quick, .. } = self.guards;
        let guard = if whole == quick {
            whole
        } else {
            let fails = writer.values().not(quick);
            let fails = writer.values().unary(Op::Rarely, fails);
            writer.branch(fails, |writer, fails| {
                [if fails { whole } else { writer.values().bool(true) }].into_iter().collect()
            })[0]
        };
        if self.retreat.is_none() {
            let (next, carried) = self.run_groups(writer, guard, start, end, &initial);
            scalar.arguments = [next, end].into_iter().chain(carried).collect();
            return writer.body().push(scalar);
        }
        let (done, again) = (writer.values().new_label(), writer.values().new_label());
        let parameters = writer.fresh_like(&[&[start], &initial[..]].concat());
        let results = std::mem::take(&mut scalar.results);
        let (body, ()) = writer.nested(|writer| {
            let (next, carried) = self.run_groups(writer, guard, parameters[0], end, &parameters[1..]);
            let values = writer.values();
            let (left, group) = (values.subtract(end, next), values.int(self.inner.step));
            let (is_last, is_over) = (values.is_within(left, group), values.less_equal(end, next));
            let (is_last, is_unguarded) = (values.or(is_last, is_over), values.not(guard));
            let (is_last, after_group) = (values.or(is_last, is_unguarded), values.add(next, group));
            let stop = values.select(is_last, end, after_group);
            let replayed = writer.produce_like(scalar.kind, &[&[next, stop], &carried[..]].concat(), &results);
            writer.when(is_last, |writer, _| writer.jump(done, &replayed));
            writer.jump(again, &[&[stop], &replayed[..]].concat());
        });
        let hints = LoopHints { cold: true, ..LoopHints::default() };
        let resume = Kind::Loop(Box::new(Loop { label: again, counter: None, step: 1, parameters, body, hints }));
        let (code, ()) = writer.nested(|writer| writer.append(resume, &[&[start], &initial[..]].concat(), &[]));
        writer.append(Kind::Block(done, code), &[], &results);
    }
}
