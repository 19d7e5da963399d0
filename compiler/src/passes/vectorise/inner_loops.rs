//! A loop within the vectorised one, which goes on while any lane is still in it.

use super::control::{Exit, Exits, Outcome, flatten, refill, stores, wider};
use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::ir::{Builder, Instruction, Kind, Loop, Operands, Primitive, Ty, Value, walk};

impl Vectoriser<'_> {
    pub(super) fn inner_loop(&mut self, instruction: &Instruction, inner: &Loop, arguments: &[Lanes]) -> Outcome {
        let (bounds, initial) = arguments.split_at(arguments.len() - inner.parameters.len());
        let uniform = |&bound| {
            if let Lanes::Uniform(bound) = bound {
                Ok(bound)
            } else {
                Err("the length of a loop within it changes between iterations")
            }
        };
        let bounds: Operands = bounds.iter().map(uniform).collect::<Result<_, _>>()?;
        if inner.hints.cold
            || inner.parameters.iter().any(|&parameter| self.values.primitive(parameter) == Primitive::Buffer)
        {
            return Err("a loop within it may store or swap arrays in ways that cannot be checked beforehand".into());
        }
        // What the loop changes is its own parameters, which lanes are still in it, and the exits that it jumps to.
        let own = initial
            .iter()
            .zip(&inner.parameters)
            .map(|(&lanes, &parameter)| (lanes, self.values.primitive(parameter)))
            .collect();
        let mut state: Exits = [(inner.label, Exit { mask: self.active, values: own })].into();
        let labels = self.inner_exits(instruction);
        walk(&inner.body, &mut |each| match each.kind {
            Kind::Jump(label) if labels.contains(&label) && !state.contains_key(&label) => {
                let primitives: Vec<_> =
                    each.arguments.iter().map(|&argument| self.values.primitive(argument)).collect();
                state.insert(
                    label,
                    self.exits.remove(&label).unwrap_or_else(|| self.empty_exit(primitives.into_iter())),
                );
            }
            _ => {}
        });
        let has_stores = stores(&inner.body);
        let reached = self.storing_at_once(has_stores, |this| {
            if has_stores {
                this.retreat = None;
            }
            let mut types: Vec<_> = flatten(&state).into_iter().map(|lanes| this.carrier_type(lanes)).collect();
            let saved = (this.translations.clone(), this.accesses.len(), this.exits.clone());
            loop {
                if let Some(reached) =
                    this.attempt_inner_loop(inner, &bounds, &state, &mut types, !labels.is_empty())?
                {
                    return Ok::<_, Obstacle>(reached);
                }
                (this.translations, this.exits) = (saved.0.clone(), saved.2.clone());
                this.accesses.truncate(saved.1);
            }
        })?;
        let entering = state[&inner.label].mask;
        refill(&mut state, &reached);
        let own = state.remove(&inner.label).expect("the loop's own exit is part of its state");
        self.exits.extend(state);
        self.translations
            .extend(instruction.results.iter().copied().zip(own.values.into_iter().map(|(lanes, _)| lanes)));
        self.active = match () {
            () if inner.counter.is_none() => self.constant_mask(false),
            () if labels.is_empty() => entering,
            () => own.mask,
        };
        Ok(())
    }

    /// Appends the loop and returns its final state if `types` can carry that. Otherwise widens them.
    fn attempt_inner_loop(
        &mut self,
        inner: &Loop,
        bounds: &[Value],
        state: &Exits,
        types: &mut [Ty],
        loses_lanes: bool,
    ) -> Result<Option<Vec<Lanes>>, Obstacle> {
        let (label, after) = (self.values.new_label(), self.values.new_label());
        let counter = inner.counter.map(|_| self.values.counter(bounds[0], bounds[1]));
        let parameters: Operands = types.iter().map(|&ty| self.values.anchored(ty)).collect();
        let mut current = state.clone();
        refill(&mut current, &parameters.iter().map(|&parameter| self.carried(parameter)).collect::<Vec<_>>());
        let own = current.remove(&inner.label).expect("the loop's own exit is part of its state");
        self.active = if loses_lanes { own.mask } else { state[&inner.label].mask };
        self.translations.extend(inner.parameters.iter().copied().zip(own.values.iter().map(|&(lanes, _)| lanes)));
        self.translations.extend(inner.counter.zip(counter.map(Lanes::Uniform)));
        let outer_exits = std::mem::replace(&mut self.exits, current);
        self.labels.push(inner.label);
        let (mut body, outcome) = self.nested(|this| this.instructions(&inner.body));
        self.labels.pop();
        outcome?;
        let mut end = std::mem::replace(&mut self.exits, outer_exits);
        self.complete(&mut end, state);
        if !loses_lanes {
            end.entry(inner.label).and_modify(|exit| exit.mask = own.mask);
        }
        let widened: Vec<_> =
            flatten(&end).into_iter().zip(&*types).map(|(lanes, &ty)| wider(ty, self.carrier_type(lanes))).collect();
        if widened != types {
            types.copy_from_slice(&widened);
            return Ok(None);
        }
        let [initial, next] = [state, &end].map(|exits| {
            flatten(exits).into_iter().zip(&*types).map(|(lanes, &ty)| self.carry(lanes, ty)).collect::<Operands>()
        });
        body.extend(
            self.nested(|this| {
                if loses_lanes {
                    let goes_on = this.any(end[&inner.label].mask);
                    let has_ended = this.values.not(goes_on);
                    this.when(has_ended, |this, _| this.jump(after, &next));
                }
                this.jump(label, &next);
            })
            .0,
        );
        let kind = Kind::Loop(Box::new(Loop { label, counter, step: 1, parameters, body, hints: inner.hints }));
        let (code, ()) = self.nested(|this| {
            let results =
                this.produce_like(kind, &[bounds, &initial].concat(), if counter.is_some() { &next } else { &[] });
            if counter.is_some() {
                this.jump(after, &results);
            }
        });
        let results = self.produce_like(Kind::Block(after, code), &[], &next);
        Ok(Some(results.into_iter().map(|result| self.carried(result)).collect()))
    }
}
