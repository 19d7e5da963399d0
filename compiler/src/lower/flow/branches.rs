//! Paths that part and meet again.

use std::rc::Rc;

use crate::ir::{self, Body, Builder, Instruction, Kind, Label, Mark, Operands, Overlay, Primitive};
use crate::lower::join::Joining;
use crate::lower::scopes::{Slot, Storage, Variables};
use crate::lower::unions::Vacancy;
use crate::lower::value::{Value, Words, mentions};
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::source::Site;
use crate::types::{Constant, Type};

/// One way of arriving at a target.
pub struct Edge {
    patch: usize,
    variables: Variables,
    value: Value,
    site: Site,
}

/// A point further on, to which several paths may jump.
pub struct Target {
    label: Label,
    /// The variables that outlive the jump: this many of the open ones.
    variable_count: usize,
    /// The variables as they were when it was opened.
    before: Variables,
    pub edges: Vec<Edge>,
    mark: Mark,
    /// A tuple is being built from values made since the target was opened.
    pub holds_tuple_items: bool,
}

/// The jumps to one target while their arguments are gathered.
pub struct Meeting {
    mark: Mark,
    patches: Vec<usize>,
    arguments: Vec<Operands>,
    results: Operands,
}

/// Whether the code of an edge has left for somewhere else. A branch at its end is taken to go on, since the jumps
/// within it are still pending.
fn has_ended(code: &Body) -> bool {
    code.last().is_some_and(|last| matches!(last.kind, Kind::Jump(_) | Kind::Raise(_) | Kind::Pending(_)))
}

impl Lowering<'_> {
    fn open_target(&mut self, variable_count: usize) -> usize {
        let (label, mark) = (self.values.new_label(), self.values.mark());
        let before = self.scopes.variables.clone();
        self.control.targets.push(Target {
            label,
            variable_count,
            before,
            edges: Vec::new(),
            mark,
            holds_tuple_items: false,
        });
        self.control.targets.len() - 1
    }

    fn close_target(&mut self) -> Target {
        self.control.targets.pop().expect("targets are opened and closed in pairs")
    }

    /// Jumps to a target, with a value.
    pub(in crate::lower) fn leave(&mut self, target: usize, value: Value) -> Stop {
        let patch = self.control.patches.len();
        self.control.patches.push(Body::new());
        self.append(Kind::Pending(patch), &[], &[]);
        let variables = self.scopes.variables.clone();
        self.control.targets[target].edges.push(Edge { patch, variables, value, site: self.values.site });
        Stop::Diverged
    }

    /// Runs code that may jump to its own end, where the first `variable_count` variables survive.
    pub(in crate::lower) fn with_exit(
        &mut self,
        variable_count: usize,
        subject: &str,
        run: impl FnOnce(&mut Self, usize) -> Flow<Value>,
    ) -> Flow<Value> {
        let (start, open_variables) = (self.body.len(), self.scopes.variables.len());
        let index = self.open_target(variable_count);
        let outcome = run(self, index);
        self.scopes.variables.resize(open_variables);
        if self.control.targets[index].edges.is_empty() {
            self.close_target();
            return outcome;
        }
        let outcome = outcome.and_then(|value| Err::<(), _>(self.leave(index, value)));
        let mut target = self.close_target();
        reached(outcome)?;
        // A lone jump at the very end, such as a final `return`, needs no block.
        if let [edge] = target.edges.as_mut_slice()
            && self.body.last().is_some_and(|last| matches!(last.kind, Kind::Pending(patch) if patch == edge.patch))
        {
            self.body.pop();
            self.scopes.variables = std::mem::take(&mut edge.variables);
            self.scopes.variables.resize(open_variables);
            return Ok(std::mem::replace(&mut edge.value, Value::none()));
        }
        if target.holds_tuple_items {
            return Err(self.unknown_tuple_length());
        }
        let body = self.body.split_off(start);
        let label = target.label;
        let (value, results) = self.merge(target, subject, self.joining())?;
        self.append(Kind::Block(label, body), &[], &results);
        Ok(value)
    }

    /// Lowers code that runs only sometimes. While types are provisional a mistake in it may vanish, as when a
    /// variable is `None` only in a loop's first iteration, so the error waits until they have settled.
    pub(in crate::lower) fn sometimes<T>(&mut self, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<(Body, Option<T>)> {
        self.control.branch_depth += 1;
        let (body, outcome) = self.nested(run);
        self.control.branch_depth -= 1;
        match outcome {
            Err(Stop::Error(error)) if error.code != "limit" => {
                self.control.deferred_error.get_or_insert(error);
                Ok((body, None))
            }
            outcome => Ok((body, reached(outcome)?)),
        }
    }

    /// Runs one of two arms, which `run` tells apart by its second argument.
    pub(in crate::lower) fn conditional(
        &mut self,
        condition: ir::Value,
        run: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        self.two_ways(condition, self.joining(), run)
    }

    /// [`Self::conditional`] on the type of a value. It needs no branch if the arms turn out alike.
    pub(in crate::lower) fn fork(
        &mut self,
        condition: ir::Value,
        run: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        self.two_ways(condition, Joining::Members, run)
    }

    fn two_ways(
        &mut self,
        condition: ir::Value,
        how: Joining,
        mut run: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        if let Some(known) = self.known_condition(condition) {
            return run(self, known);
        }
        let before = self.scopes.variables.clone();
        let (index, shared_count) = (self.open_target(before.len()), self.identities.shared_count());
        let use_count = self.control.generators.uses.len();
        let arms = [true, false].map(|side| {
            self.control.generators.set_used_since(use_count, false);
            self.identities.set_shared_since(shared_count, false);
            self.scopes.variables.clone_from(&before);
            self.assume_condition(condition, side);
            self.sometimes(|this| run(this, side).map(|value| this.leave(index, value)))
        });
        self.identities.set_shared_since(shared_count, true);
        self.control.generators.set_used_since(use_count, true);
        self.scopes.variables = before;
        self.join_arms(condition, how, arms)
    }

    /// It is apart from [`Self::two_ways`], whose frame each level of nesting keeps on the stack.
    #[inline(never)]
    fn join_arms(&mut self, condition: ir::Value, how: Joining, arms: [Flow<(Body, Option<Stop>)>; 2]) -> Flow<Value> {
        let mut target = self.close_target();
        let label = target.label;
        let [(taken, taken_end), (skipped, skipped_end)] = match arms {
            [Ok(taken), Ok(skipped)] => [taken, skipped],
            [Err(error), _] | [_, Err(error)] => return Err(error),
        };
        let (leaves, leaving, mut staying) = match (taken_end, skipped_end) {
            (Some(_), Some(_)) => {
                if how == Joining::Members
                    && let Some(value) = self.overlay(condition, &target, [&taken, &skipped])
                {
                    return Ok(value);
                }
                let (value, results) = self.merge(target, "this value", how)?;
                self.append(Kind::If(label, [taken, skipped]), &[condition], &results);
                return Ok(value);
            }
            (None, None) => {
                self.append(Kind::If(label, [taken, skipped]), &[condition], &[]);
                return Err(Stop::Diverged);
            }
            (None, Some(_)) => (condition, taken, skipped),
            (Some(_), None) => (self.values.not(condition), skipped, taken),
        };
        // With one way on, that arm follows the `if`, and its values stay in view.
        if let [Instruction { kind: Kind::Raise(error), arguments, site, .. }] = leaving.as_slice() {
            let arguments = [self.values.not(leaves)].into_iter().chain(arguments.iter().copied()).collect();
            self.body.push(Instruction { kind: Kind::Check(*error), arguments, results: Operands::new(), site: *site });
        } else {
            self.when(leaves, |this, _| this.body = leaving);
        }
        staying.pop();
        self.body.append(&mut staying);
        let edge = target.edges.remove(0);
        self.scopes.variables = edge.variables;
        Ok(edge.value)
    }

    /// Appends the two arms of a branch as one, if they are alike and have assigned nothing, and gives their value.
    fn overlay(&mut self, condition: ir::Value, target: &Target, arms: [&Body; 2]) -> Option<Value> {
        let [first, second] = &target.edges[..] else { return None };
        let written = target.before.written_in(&[&first.variables, &second.variables], target.variable_count);
        let is_kept = |&at: &usize| [first, second].iter().all(|edge| edge.variables[at] == target.before[at]);
        written.iter().all(is_kept).then_some(())?;
        self.can_share_marks([&first.value, &second.value]).then_some(())?;
        let shape = self.join_all([&first.value, &second.value], Joining::Members).ok()?;
        (!self.closes_over_newer(&shape.ty, target.mark)).then_some(())?;
        let [first, second] = [(arms[0], first), (arms[1], second)].map(|(arm, edge)| {
            let (conversion, value) = self.trial(|this| this.convert(&edge.value, &shape.ty));
            Some(([&arm[..arm.len() - 1], &conversion].concat(), value.ok()?.words))
        });
        let ((first, first_words), (second, second_words)) = (first?, second?);
        let is_same_use = |a: &Kind, b: &Kind| self.findings.is_same_use(a, b);
        let mut overlay = Overlay::new(&mut self.values, condition, target.mark, &is_same_use);
        let (mut code, second_words) = (overlay.bodies(&first, &second)?, overlay.renamed(&second_words));
        let words = self.select_words(condition, &first_words, &second_words)?;
        self.body.append(&mut code);
        target.edges.iter().for_each(|edge| self.lose_origins(&edge.value));
        self.remember_fits(&shape, &words);
        Some(Value { ty: shape.ty, words })
    }

    /// Joins the edges of a target, fills in their jumps, and returns the value and the construct's results.
    fn merge(&mut self, target: Target, subject: &str, how: Joining) -> Flow<(Value, Operands)> {
        let Target { label, variable_count, before, edges, mark, .. } = target;
        let patches = edges.iter().map(|edge| edge.patch).collect();
        let mut meeting =
            Meeting { mark, patches, arguments: vec![Operands::new(); edges.len()], results: Operands::new() };
        let values: Vec<_> = edges.iter().map(|edge| Some(&edge.value)).collect();
        // Converting a union asks what is known of it, which may differ from edge to edge.
        self.scopes.variables.narrowings = before.narrowings.clone();
        let value = self.meet(&mut meeting, &values, how)?.map_err(|types| {
            // A path that falls off the end has no line of its own to point at.
            let last_explicit = edges.iter().rev().find(|edge| edge.value.ty == types[1]);
            self.values.site = last_explicit.map_or(self.values.site, |edge| edge.site);
            self.mismatch(subject, &types)
        })?;
        let written = before.written_in(&edges.iter().map(|edge| &edge.variables).collect::<Vec<_>>(), variable_count);
        self.scopes.variables = before;
        for position in written {
            self.scopes.variables[position] = self.meet_slots(&mut meeting, &edges, position)?;
        }
        for (&patch, arguments) in meeting.patches.iter().zip(meeting.arguments) {
            let jump =
                Instruction { kind: Kind::Jump(label), arguments, results: Operands::new(), site: self.values.site };
            let code = &mut self.control.patches[patch];
            code.extend((!has_ended(code)).then_some(jump));
        }
        Ok((value, meeting.results))
    }

    fn meet_slots(&mut self, meeting: &mut Meeting, edges: &[Edge], position: usize) -> Flow<Slot> {
        let slots: Vec<_> = edges.iter().map(|edge| &edge.variables[position]).collect();
        if let Some(&conflict) = slots.iter().find(|slot| matches!(slot, Slot::Conflict(_))) {
            return Ok(conflict.clone());
        }
        if slots.iter().all(|slot| *slot == slots[0]) && !self.slot_is_newer_than(slots[0], meeting.mark) {
            return Ok(slots[0].clone());
        }
        let unbound = self.values.bool(false);
        let narrowed = |edge: &Edge| match &edge.variables[position] {
            Slot::Bound(value, _) => edge.variables.narrowings.only_member(value),
            _ => None,
        };
        let narrowed: Vec<_> = edges.iter().map(narrowed).collect();
        let (values, flags): (Vec<_>, Vec<_>) = (slots.iter().zip(&narrowed))
            .map(|(slot, narrowed)| match slot {
                Slot::Bound(value, is_bound) => (Some(narrowed.as_ref().unwrap_or(value)), *is_bound),
                _ => (None, unbound),
            })
            .unzip();
        Ok(match self.meet(meeting, &values, self.scopes.joining(position, Joining::Exact))? {
            Ok(value) => Slot::Bound(Rc::new(value), self.meet_words(meeting, &flags)),
            Err(types) => Slot::Conflict(Rc::new(types)),
        })
    }

    /// One value for the values on each edge, of which some may be missing.
    fn meet(
        &mut self,
        meeting: &mut Meeting,
        values: &[Option<&Value>],
        how: Joining,
    ) -> Flow<Result<Value, [Type; 2]>> {
        let shape = match self.join_all(values.iter().copied().flatten(), how) {
            Ok(shape) if self.closes_over_newer(&shape.ty, meeting.mark) => {
                return Ok(Err([shape.ty.clone(), shape.ty]));
            }
            Ok(shape) => shape,
            Err(types) => return Ok(Err(types)),
        };
        let mut converted = Vec::new();
        for (value, &patch) in values.iter().zip(&meeting.patches) {
            let (code, value) = self.nested(|this| match value {
                Some(value) => this.convert(value, &shape.ty),
                None => Ok(this.zeros(&shape.ty)),
            });
            if !has_ended(&self.control.patches[patch]) {
                self.control.patches[patch].extend(code);
            }
            // A conversion that always raises has ended that edge's code.
            converted.push(reached(value)?.unwrap_or_else(|| self.zeros(&shape.ty)));
        }
        let words: Words = (0..shape.fits.len())
            .map(|position| {
                self.meet_words(meeting, &converted.iter().map(|value| value.words[position]).collect::<Vec<_>>())
            })
            .collect();
        self.remember_fits(&shape, &words);
        self.meet_identities(meeting, &converted, &words);
        if converted.iter().all(|value| value.words == words) {
            return Ok(Ok(converted.remove(0)));
        }
        let mut met = self.assemble(&shape.ty, &words);
        self.meet_origins(meeting, &converted, &mut met);
        Ok(Ok(met))
    }

    pub(in crate::lower) fn meet_words(&mut self, meeting: &mut Meeting, words: &[ir::Value]) -> ir::Value {
        let mut needed = words.iter().copied().filter(|&word| !self.is_vacant(word, Vacancy::Number));
        let first = needed.next().unwrap_or(words[0]);
        if needed.all(|word| word == first) && !self.values.depends_on_anchor_since(first, meeting.mark) {
            return first;
        }
        let primitive = self.values.primitive(words[0]);
        // The marks of arrays are copies of one constant.
        if let Some(known) = self.values.as_bool(words[0]).filter(|_| primitive == Primitive::Bool)
            && words.iter().all(|&word| self.values.as_bool(word) == Some(known))
        {
            return self.values.bool(known);
        }
        let range = words.iter().map(|&word| self.values.range(word)).reduce(ir::Range::union);
        let result = self.values.anchored_within(primitive, range.unwrap_or(ir::Range::of(primitive)));
        words.iter().for_each(|&word| self.values.inherit_origin(result, word));
        meeting.arguments.iter_mut().zip(words).for_each(|(arguments, &word)| arguments.push(word));
        meeting.results.push(result);
        result
    }

    pub(in crate::lower) fn value_is_newer_than(&self, value: &Value, mark: Mark) -> bool {
        value.words.iter().any(|&word| self.values.depends_on_anchor_since(word, mark))
            || self.closes_over_newer(&value.ty, mark)
    }

    fn slot_is_newer_than(&self, slot: &Slot, mark: Mark) -> bool {
        matches!(slot, Slot::Bound(value, is_bound)
            if self.value_is_newer_than(value, mark) || self.values.depends_on_anchor_since(*is_bound, mark))
    }

    /// Whether the type has a closure that holds values which do not outlive the construct begun at `mark`.
    pub(super) fn closes_over_newer(&self, ty: &Type, mark: Mark) -> bool {
        let is_newer = |value: &Value| value.words.iter().any(|&word| self.values.depends_on_anchor_since(word, mark));
        mentions(ty, &mut |constant| {
            let Constant::Closure(number) = constant else { return false };
            let Some(closure) = self.calls.closure(*number) else { return true };
            let mut frames = std::iter::successors(closure.callee.parent, |&frame| self.scopes[frame].callee.parent);
            closure.defaults.iter().flatten().any(is_newer)
                || frames.any(|frame| match &self.scopes[frame].storage {
                    Storage::Closed(slots) => slots
                        .iter()
                        .any(|slot| matches!(slot, Slot::Bound(value, _) | Slot::Cell(value) if is_newer(value))),
                    Storage::Open(_) => false,
                })
        })
    }

    /// `if_true if condition else if_false`, of values that are already computed.
    pub(in crate::lower) fn choose(&mut self, condition: ir::Value, if_true: &Value, if_false: &Value) -> Flow<Value> {
        let is_number = |ty: &Type| ty.members().iter().all(|member| matches!(member, Type::Scalar(_)));
        // Two members keep their own words, so a temporary array among them need not escape through a branch.
        let are_members = |ty: &Type| {
            let is_member = |side: &&Value| (side.is_array() || side.is_number()) && ty.members().contains(&side.ty);
            ty.members().len() == 2 && [if_true, if_false].iter().all(is_member)
        };
        if self.values.as_bool(condition).is_none()
            && let Ok(shape) = self.join_all([if_true, if_false], self.joining())
            && (is_number(&shape.ty) || are_members(&shape.ty))
            // A conversion may raise, which the side not chosen must not do.
            && let (code, [Ok(a), Ok(b)]) = self.trial(|this| [if_true, if_false].map(|it| this.convert(it, &shape.ty)))
            && code.is_empty()
            && let Some(words) = self.select_words(condition, &a.words, &b.words)
        {
            [if_true, if_false].into_iter().for_each(|side| self.lose_numbers(side));
            self.remember_fits(&shape, &words);
            return Ok(Value { ty: shape.ty, words });
        }
        self.conditional(condition, |_, side| Ok(if side { if_true.clone() } else { if_false.clone() }))
    }
}
