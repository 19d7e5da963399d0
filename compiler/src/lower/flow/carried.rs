//! Builds a loop, and searches for the types of the variables that it carries.

use crate::FunctionKind;
use crate::ir::{self, Builder, Kind, Loop, LoopHints, Mark, Operands, Primitive};
use crate::lower::join::{Joining, Shape};
use crate::lower::scopes::{Slot, Variables};
use crate::lower::unions::Vacancy;
use crate::lower::wide_ints::settled_type;
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::source::Site;
use crate::types::{Kind as NumberKind, Scalar, Type};
use std::rc::Rc;

/// A type that has changed this often keeps growing, like a tuple that is added to.
const CHANGE_LIMIT: usize = 100;
/// Real loops settle in fewer.
const PATIENT_ATTEMPTS: usize = 8;

/// A variable that a loop probably carries, and where it is added to if it is an accumulator.
#[derive(Clone)]
pub struct Seed {
    pub(super) position: usize,
    pub(super) accumulation: Option<Site>,
}

/// What is assumed of a variable at a loop's head.
#[derive(Clone, PartialEq)]
enum Assumption {
    Unchanged,
    Carried { shape: Shape, may_be_unbound: bool },
    Conflict(Rc<[Type; 2]>),
}

impl Lowering<'_> {
    /// Appends a loop over `range(start, end)`, or nothing if that is known to be empty.
    pub(in crate::lower) fn counted_iteration(
        &mut self,
        bounds: [ir::Value; 2],
        mut hints: LoopHints,
        seeds: &[Seed],
        mut body: impl FnMut(&mut Self, ir::Value) -> Flow<()>,
    ) -> Flow<()> {
        let is_entered = self.values.less(bounds[0], bounds[1]);
        if self.values.as_bool(is_entered) == Some(false) {
            return Ok(());
        }
        hints.regroup |= self.frame().options.fastmath;
        let outcome = self.lower_loop(Some(bounds), hints, seeds, &mut |this, counter| {
            counter.map_or(Ok(()), |counter| body(this, counter))
        });
        reached(outcome)?.ok_or(Stop::Diverged)
    }

    /// Appends a loop, counted if it has bounds. `body` gets the counter, and is run until types settle.
    pub(super) fn lower_loop(
        &mut self,
        bounds: Option<[ir::Value; 2]>,
        hints: LoopHints,
        seeds: &[Seed],
        body: &mut dyn FnMut(&mut Self, Option<ir::Value>) -> Flow<()>,
    ) -> Flow<()> {
        let entry = self.scopes.variables.clone();
        let mut assumptions = vec![Assumption::Unchanged; entry.len()];
        for seed in seeds {
            let mut assumption = self.widened(&Assumption::Unchanged, &Slot::Unbound, &entry[seed.position], None);
            // A total of Python ints would take a second attempt to turn out wide.
            if let Assumption::Carried { shape, .. } = &mut assumption
                && seed.accumulation.is_some()
                && self.frame().options.overflow == crate::Overflow::Stop
            {
                *shape = shape.clone().widened(false);
            }
            assumptions[seed.position] = assumption;
        }
        // A wider type may reach only one more variable in each attempt, as in a shift register.
        let mut changes = vec![0; entry.len()];
        let mut attempts = 0;
        while changes.iter().all(|&count| count < CHANGE_LIMIT) {
            let (before, checkpoint) = (assumptions.clone(), self.checkpoint());
            if self.attempt_loop(bounds, hints, &entry, &mut assumptions, body)? {
                self.warn_of_narrow_accumulators(seeds, &entry, &assumptions);
                return if bounds.is_some() { Ok(()) } else { Err(Stop::Diverged) };
            }
            self.roll_back(checkpoint);
            attempts += 1;
            if attempts >= PATIENT_ATTEMPTS {
                self.widen_alike(&before, &mut assumptions);
            }
            for (count, (before, after)) in changes.iter_mut().zip(before.iter().zip(&assumptions)) {
                *count += usize::from(before != after);
            }
        }
        Err(self.error(
            "type-conflict",
            "a variable changes its type in every iteration of this loop",
            "use a list or an array for what grows",
        ))
    }

    /// Gives the numbers that have not changed the new type of one that was like them, in case it is on its way to them.
    /// A member too many changes no result, unless a dtype is inferred from it.
    fn widen_alike(&mut self, before: &[Assumption], assumptions: &mut [Assumption]) {
        let number = |assumption: &Assumption| match assumption {
            Assumption::Carried { shape, .. }
                if shape.ty.members().iter().all(|it| matches!(settled_type(it), Type::Scalar(_))) =>
            {
                Some(shape.clone())
            }
            _ => None,
        };
        let change = before
            .iter()
            .zip(&*assumptions)
            .find_map(|(old, new)| number(old).zip(number(new)).filter(|(old, new)| old.ty != new.ty));
        let infers_dtypes =
            self.open_frames().any(|frame| frame.callee.kind != FunctionKind::Plain && !frame.callee.source.is_library);
        let Some((old, new)) = change.filter(|_| !infers_dtypes) else { return };
        for (position, assumption) in assumptions.iter_mut().enumerate() {
            if let Assumption::Carried { shape, .. } = assumption
                && shape.ty == old.ty
                && self.scopes.joining(position, Joining::Carried) == Joining::Carried
                && let Some(wider) = self.join(shape, &new, Joining::Exact)
            {
                *shape = wider;
            }
        }
    }

    /// Appends the loop if the assumptions hold. Otherwise widens them and returns false.
    fn attempt_loop(
        &mut self,
        bounds: Option<[ir::Value; 2]>,
        hints: LoopHints,
        entry: &Variables,
        assumptions: &mut [Assumption],
        body: &mut dyn FnMut(&mut Self, Option<ir::Value>) -> Flow<()>,
    ) -> Flow<bool> {
        let initial = self.carried_words(entry, assumptions)?;
        let (label, mark, narrowings) = (self.values.new_label(), self.values.mark(), self.fits.narrowings());
        let counter = bounds.map(|[start, end]| self.values.counter(start, end));
        let parameters = self.assume(entry, assumptions, &initial);
        let mut is_settled = true;
        self.control.loops.push(mark);
        let of_outer_loop = std::mem::take(&mut self.control.repeats_users_code);
        let outcome = self.sometimes(|this| {
            body(this, counter)?;
            let end = this.scopes.variables.clone();
            let has_narrowed = this.fits.narrowings() != narrowings;
            is_settled = this.revise(assumptions, entry, &end, mark, has_narrowed);
            if is_settled {
                let mut next = this.carried_words(&end, assumptions)?;
                for (word, &parameter) in next.iter_mut().zip(&parameters) {
                    if this.is_vacant(*word, Vacancy::Number) {
                        *word = parameter;
                    }
                    this.values.inherit_origin(parameter, *word);
                }
                this.jump(label, &next);
            }
            Ok(())
        });
        self.control.loops.pop();
        let is_written = std::mem::replace(&mut self.control.repeats_users_code, of_outer_loop);
        let (body, _) = outcome?;
        let results = self.assume(entry, assumptions, &parameters);
        if is_settled {
            let kind = Kind::Loop(Box::new(Loop { label, counter, step: 1, parameters, body, hints }));
            let arguments: Operands = bounds.into_iter().flatten().chain(initial).collect();
            if is_written {
                self.sites.mark_as_written_loop(self.values.site);
            }
            self.append(kind, &arguments, if bounds.is_some() { &results } else { &[] });
        }
        Ok(is_settled)
    }

    /// The arguments of a jump to the loop's head from a point with these variables.
    fn carried_words(&mut self, variables: &Variables, assumptions: &[Assumption]) -> Flow<Operands> {
        let mut words = Operands::new();
        for (slot, assumption) in variables.iter().zip(assumptions) {
            let Assumption::Carried { shape, may_be_unbound } = assumption else { continue };
            self.share_generators(&shape.ty);
            let (value, is_bound) = match slot {
                Slot::Bound(value, is_bound) => {
                    self.lose_numbers(value);
                    (self.convert(value, &shape.ty)?, *is_bound)
                }
                _ => (self.zeros(&shape.ty), self.values.bool(false)),
            };
            words.extend(self.packed(&value).into_iter().chain(may_be_unbound.then_some(is_bound)));
        }
        Ok(words)
    }

    /// Gives each carried variable new anchored words, named like `models`, and returns them.
    fn assume(&mut self, entry: &Variables, assumptions: &[Assumption], models: &[ir::Value]) -> Operands {
        let mut all_words = Operands::new();
        self.scopes.variables = entry.clone();
        for (position, assumption) in assumptions.iter().enumerate() {
            self.scopes.variables[position] = match assumption {
                Assumption::Unchanged => continue,
                Assumption::Conflict(types) => Slot::Conflict(types.clone()),
                Assumption::Carried { shape, may_be_unbound } => {
                    let words = self.fresh_packed(&shape.ty);
                    self.remember_fits(shape, &words);
                    let is_bound =
                        if *may_be_unbound { self.values.anchored(Primitive::Bool) } else { self.values.bool(true) };
                    all_words.extend(words.iter().copied().chain(may_be_unbound.then_some(is_bound)));
                    Slot::Bound(Rc::new(self.unpacked(&shape.ty, &words)), is_bound)
                }
            };
        }
        // A constant is shared by everything that has its value, so its name says nothing.
        for (&word, &model) in all_words.iter().zip(models) {
            if self.values.bits(model).is_none() {
                self.values.inherit_origin(word, model);
            }
        }
        all_words
    }

    /// Widens the assumptions to cover the end of an iteration, and says whether the body can stand.
    fn revise(
        &mut self,
        assumptions: &mut [Assumption],
        entry: &Variables,
        end: &Variables,
        mark: Mark,
        has_narrowed: bool,
    ) -> bool {
        let (mut is_settled, mut has_stale_fits) = (true, false);
        for (position, ((assumption, entry), end)) in
            assumptions.iter_mut().zip(entry.iter()).zip(end.iter()).enumerate()
        {
            let mut revised = self.widened(assumption, entry, end, Some(position));
            if let Assumption::Carried { shape, .. } = &revised
                && self.closes_over_newer(&shape.ty, mark)
            {
                revised = Assumption::Conflict(Rc::new([shape.ty.clone(), shape.ty.clone()]));
            }
            match (&*assumption, &revised) {
                (before, after) if before == after => {}
                (
                    Assumption::Carried { shape: a, may_be_unbound: x },
                    Assumption::Carried { shape: b, may_be_unbound: y },
                ) if a.ty == b.ty && x == y && !has_narrowed => {
                    has_stale_fits = true;
                }
                _ => is_settled = false,
            }
            *assumption = revised;
        }
        if has_stale_fits {
            self.fits.forget_since(&self.values, mark);
        }
        is_settled
    }

    /// The assumption that also covers `end`. For a seed, which needs no position, `end` is the state on entry.
    fn widened(&mut self, assumption: &Assumption, entry: &Slot, end: &Slot, position: Option<usize>) -> Assumption {
        let is_seed = position.is_none();
        let how = position.map_or(Joining::Carried, |position| self.scopes.joining(position, Joining::Carried));
        let is_sure = |this: &Self, slot: &Slot| matches!(slot, Slot::Bound(_, is_bound) if this.values.as_bool(*is_bound) == Some(true));
        let (known, may_be_unbound) = match (assumption, entry) {
            (Assumption::Conflict(_), _) | (_, Slot::Conflict(_) | Slot::Cell(_)) => return assumption.clone(),
            (Assumption::Unchanged, _) if entry == end => return Assumption::Unchanged,
            (Assumption::Unchanged, Slot::Bound(value, _)) => (self.shape(value), !is_sure(self, entry)),
            (Assumption::Unchanged, Slot::Unbound) => (Shape::of_type(Type::Never), !is_seed),
            (Assumption::Carried { shape, may_be_unbound }, _) => (shape.clone(), *may_be_unbound),
        };
        let may_be_unbound = may_be_unbound || !is_sure(self, end);
        match end {
            Slot::Cell(_) => Assumption::Unchanged,
            Slot::Conflict(_) if is_seed => Assumption::Unchanged,
            Slot::Conflict(types) => Assumption::Conflict(types.clone()),
            Slot::Unbound => Assumption::Carried { shape: known, may_be_unbound },
            Slot::Bound(value, _) => match self.join(&known, &self.shape(value), how) {
                Some(shape) => Assumption::Carried { shape, may_be_unbound },
                None => Assumption::Conflict(Rc::new([&known.ty, &value.ty].map(|ty| settled_type(ty).clone()))),
            },
        }
    }

    fn warn_of_narrow_accumulators(&mut self, seeds: &[Seed], entry: &Variables, assumptions: &[Assumption]) {
        for seed in seeds {
            if let (Some(site), Slot::Bound(start, _)) = (seed.accumulation, &entry[seed.position])
                && let Assumption::Carried { shape, .. } = &assumptions[seed.position]
                && let Some(Type::Scalar(total)) = shape.ty.members().last()
                && *settled_type(&start.ty) == Type::Scalar(Scalar::INT)
                && total.kind() == NumberKind::Integer
                && total.number.size() < 8
            {
                let message =
                    format!("this total is {total}, as in NumPy, so it wraps around when it passes that type's limit");
                let warning = self.diagnostic(
                    site,
                    "narrow-accumulator",
                    message,
                    "start it as `np.int64(0)`, or add `int(value)`".into(),
                );
                if !self.findings.warnings.iter().any(|earlier| earlier.location() == warning.location()) {
                    self.findings.warnings.push(warning);
                }
            }
        }
    }
}
