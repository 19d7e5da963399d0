//! Gives the backward code of a scope the values that its forward code has defined.
//!
//! Arithmetic, pure calls and loads of what stays unchanged can be repeated. Where values rest on others that cannot, either
//! they or those others go on the tape, whichever are fewer.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reverser;
use super::adjoints::Shares;
use super::scopes::Reversed;
use crate::ir::{Body, Builder, Instruction, Kind, Label, Marker, Primitive, Substitution, Value, walk};

/// The values of one scope that its backward code needs, directly or not.
#[derive(Default)]
struct Needs {
    /// What each is computed from; `None` if it cannot be computed again.
    sources: FxHashMap<Value, Option<Vec<Value>>>,
    /// The instruction that computes an anchored one again.
    repeats: FxHashMap<Value, Instruction>,
    /// Links the values that rest on the same unrepeatable ones. One that rests on none has no entry.
    groups: FxHashMap<Value, Value>,
}

impl Needs {
    fn group(&mut self, value: Value) -> Option<Value> {
        let mut current = value;
        loop {
            let parent = *self.groups.get(&current)?;
            if parent == current {
                return Some(current);
            }
            self.groups.insert(current, self.groups[&parent]);
            current = parent;
        }
    }

    /// The values that are not `done`, each after its sources. It goes no further than those that are `taped`.
    fn in_order(&self, roots: &[Value], taped: &FxHashSet<Value>, done: &mut FxHashSet<Value>) -> Vec<Value> {
        let (mut pending, mut order): (Vec<_>, _) = (roots.iter().rev().map(|&it| (it, false)).collect(), Vec::new());
        while let Some((value, is_ready)) = pending.pop() {
            if is_ready {
                order.push(value);
            } else if done.insert(value) {
                pending.push((value, true));
                let sources = self.sources[&value].iter().flatten().filter(|_| !taped.contains(&value));
                pending.extend(sources.rev().map(|&source| (source, false)));
            }
        }
        order
    }
}

fn forbid_speculation(code: &mut [Instruction]) {
    for instruction in code {
        if let Kind::Load { speculable } = &mut instruction.kind {
            *speculable = false;
        }
        instruction.bodies_mut().iter_mut().for_each(|inner| forbid_speculation(inner));
    }
}

impl Reverser<'_> {
    /// The backward code with the shadows of the buffers that have these homes, each just before its first use.
    pub(super) fn with_shadows(&mut self, backward: Body, homes: Range<usize>) -> Body {
        let own = self.unplaced.extract_if(.., |(position, _), _| homes.contains(position));
        let (mut definitions, mut body): (FxHashMap<_, _>, _) =
            (own.map(|((_, shadow), it)| (shadow, it)).collect(), Body::new());
        for instruction in backward {
            walk(std::slice::from_ref(&instruction), &mut |inner| {
                body.extend(inner.arguments.iter().filter_map(|buffer| definitions.remove(buffer)));
            });
            body.push(instruction);
        }
        body
    }

    /// `code` is the scope's own, and defines the values with these `homes`. The result's `forward` has only the stores to the tape.
    pub(super) fn recall(
        &mut self,
        code: &[Instruction],
        homes: Range<usize>,
        backward: Body,
        shares: Shares,
        is_conditional: bool,
    ) -> Reversed {
        let mut backward = self.with_shadows(backward, homes.clone());
        backward.extend(self.nested(|this| this.jump(Label(0), &Vec::from_iter(shares.values().copied()))).0);
        self.eraser.code(self.values, &mut backward);
        let mut seen = FxHashSet::default();
        let uses: Vec<_> = backward.iter().map(|it| self.used_by(it, homes.clone(), &mut seen)).collect();
        let wanted = uses.concat();
        let mut needs = self.needs(code, homes.start, &wanted);
        let taped = self.choose_taped(&mut needs, &wanted);

        let (mut substitution, mut done, mut forward) = (Substitution::default(), FxHashSet::default(), Body::new());
        let (mut backward, ()) = self.nested(|this| {
            for (mut instruction, used) in backward.into_iter().zip(uses) {
                for value in needs.in_order(&used, &taped, &mut done) {
                    if taped.contains(&value) {
                        this.values.site = this.values.site_of(value);
                        let (stores, slot) = this.nested(|this| this.save(value));
                        forward.extend(stores);
                        substitution.bind(value, this.restore(slot));
                    } else if let Some(original) = needs.repeats.remove(&value) {
                        let mut copy = substitution.instruction(this.values, &original);
                        if this.relies_on_checks {
                            forbid_speculation(std::slice::from_mut(&mut copy));
                        }
                        original.results.iter().for_each(|result| _ = needs.repeats.remove(result));
                        this.body.push(copy);
                    }
                }
                substitution.apply(this.values, std::slice::from_mut(&mut instruction));
                this.body.push(instruction);
            }
        });
        // Where the scope did not run, the tape has no valid index.
        if is_conditional
            && taped
                .iter()
                .any(|&it| !self.values.primitive(it).is_float() && self.values.primitive(it) != Primitive::Bool)
        {
            forbid_speculation(&mut backward);
        }
        let recalled = backward.pop().expect("the shares were appended").arguments;
        Reversed { forward, backward, shares: shares.into_keys().zip(recalled).collect() }
    }

    /// The largest parts of an instruction's arguments that are values of the forward code with a home in this range.
    pub(super) fn used_by(
        &mut self,
        instruction: &Instruction,
        homes: Range<usize>,
        seen: &mut FxHashSet<Value>,
    ) -> Vec<Value> {
        let (mut pending, mut used) = (Vec::new(), Vec::new());
        walk(std::slice::from_ref(instruction), &mut |inner| pending.extend(inner.arguments.iter().copied()));
        pending.reverse();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let home =
                if self.values.depends_on_anchor_since(value, self.fresh) { usize::MAX } else { self.home(value) };
            if home >= homes.end {
                pending.extend(self.values.operation(value).map_or(&[][..], |(_, operands)| operands));
            } else if home >= homes.start {
                used.push(value);
            }
        }
        used
    }

    fn is_repeatable(&self, instruction: &Instruction) -> bool {
        let study = self.study;
        match instruction.kind {
            Kind::Load { .. } => !study.places.is_overwritten(instruction.arguments[0], study.survey.step(instruction)),
            Kind::Call(callee) => study.functions[callee.0].pure,
            Kind::Index(_) | Kind::GetGlobal(_) | Kind::Check(_) | Kind::Fence | Kind::Raise(_) | Kind::Jump(_) => true,
            Kind::Block(..) | Kind::If(..) if study.survey.rule_of(instruction).is_none() => {
                instruction.bodies().iter().flatten().all(|inner| self.is_repeatable(inner))
            }
            _ => false,
        }
    }

    fn needs(&mut self, code: &[Instruction], start: usize, wanted: &[Value]) -> Needs {
        let makers: FxHashMap<_, _> =
            code.iter().flat_map(|it| it.results.iter().map(move |&result| (result, it))).collect();
        let (mut needs, mut pending) = (Needs::default(), wanted.to_vec());
        while let Some(value) = pending.pop() {
            if needs.sources.contains_key(&value) {
                continue;
            }
            let operands = self.values.operation(value).map(|(_, operands)| operands.to_vec());
            let sources = match (operands, makers.get(&value)) {
                (Some(operands), _) => Some(operands.into_iter().filter(|&it| self.home(it) >= start).collect()),
                (_, Some(&maker)) => {
                    let repeat = match maker.kind {
                        Kind::Marker(_, Marker::IsVaried | Marker::IsOverwritten) => {
                            self.study.answered(self.values, maker)
                        }
                        _ => (self.is_repeatable(maker) && maker.exits().is_empty()).then(|| maker.clone()),
                    };
                    repeat.map(|mut repeat| {
                        self.eraser.code(self.values, std::slice::from_mut(&mut repeat));
                        let homes = start..self.study.survey.step(maker).start;
                        let sources = self.used_by(&repeat, homes, &mut FxHashSet::default());
                        needs.repeats.insert(value, repeat);
                        sources
                    })
                }
                _ => None,
            };
            pending.extend(sources.iter().flatten());
            needs.sources.insert(value, sources);
        }
        needs
    }

    fn choose_taped(&self, needs: &mut Needs, wanted: &[Value]) -> FxHashSet<Value> {
        let mut leaves = Vec::new();
        for value in needs.in_order(wanted, &FxHashSet::default(), &mut FxHashSet::default()) {
            let Some(sources) = needs.sources[&value].clone() else {
                needs.groups.insert(value, value);
                leaves.push(value);
                continue;
            };
            for source in sources {
                if let Some(group) = needs.group(source) {
                    let own = needs.group(value).unwrap_or(group);
                    needs.groups.extend([(value, own), (group, own)]);
                }
            }
        }
        // Where the counts are equal, a float saves computing it again, and an index shows the passes how an address moves.
        let mut balance = FxHashMap::<Value, isize>::default();
        for (list, weight) in [(wanted, 8), (&leaves[..], -8)] {
            for (&value, group) in list.iter().filter_map(|value| Some((value, needs.group(*value)?))) {
                let bias = if weight < 0 {
                    0
                } else if self.values.primitive(value).is_integer() {
                    1
                } else {
                    -1
                };
                *balance.entry(group).or_default() += weight + bias;
            }
        }
        let mut taped = FxHashSet::default();
        for (list, are_wanted) in [(wanted, true), (&leaves[..], false)] {
            taped.extend(
                list.iter().filter(|&&it| needs.group(it).is_some_and(|group| (balance[&group] < 0) == are_wanted)),
            );
        }
        taped
    }
}
