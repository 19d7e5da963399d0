//! Iteration from the inside: an iterable runs its own loop and feeds each item to a consumer.
//!
//! A generator is inlined, with the consumer's code in place of each `yield`. Every iterable but a
//! tuple comes down to a generator of the library around `counted`, so `enumerate(zip(a, b))` is
//! one plain counted loop.

use std::sync::Arc;

use super::carried::Seed;
use crate::ir::{LoopHints, Threads};
use crate::lower::calls::Callee;
use crate::lower::scopes::{FrameId, Way};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::types::{Constant, Type};
use crate::{Dialect, syntax};

pub const COUNTED: &str = "hook.counted";
pub const GENERATOR: &str = "builtins.generator";

/// In the user's code, a longer tuple of one type is walked by a loop instead of being unrolled.
const UNROLLED_ITEMS: usize = 16;

pub enum Consumer {
    Loop {
        frame: FrameId,
        statement: Arc<syntax::Loop>,
        after: usize,
        protections: usize,
        seeds: Vec<Seed>,
    },
    /// Builds a tuple, so every item must be yielded unconditionally.
    Tuple {
        items: Vec<Value>,
        branch_depth: usize,
        open_targets: usize,
    },
}

pub struct GeneratorState {
    loop_depth: usize,
    is_consumed: bool,
    /// The first of the user's frames that has had it in a variable.
    holder: Option<FrameId>,
}

impl Consumer {
    pub(super) fn for_loop(lowering: &Lowering, statement: &Arc<syntax::Loop>, after: usize, seeds: Vec<Seed>) -> Self {
        Self::Loop {
            frame: lowering.scopes.current(),
            statement: statement.clone(),
            after,
            protections: lowering.control.protections.len(),
            seeds,
        }
    }

    pub(super) fn seeds(&self) -> &[Seed] {
        match self {
            Self::Loop { seeds, .. } => seeds,
            Self::Tuple { .. } => &[],
        }
    }
}

impl Lowering<'_> {
    /// The result of calling a generator function, whose body runs when the result is iterated.
    pub(in crate::lower) fn generator(&mut self, function: Value, arguments: Vec<Value>) -> Value {
        let number = self.int(self.control.generators.len() as i64);
        self.control.generators.push(GeneratorState {
            loop_depth: self.control.loops().len(),
            is_consumed: false,
            holder: None,
        });
        Value::library_object(
            GENERATOR,
            [("function", function), ("arguments", Value::tuple(arguments)), ("number", number)],
        )
    }

    pub(super) fn iterate(&mut self, iterable: &Value, consumer: Consumer) -> Flow<()> {
        self.consume(iterable, consumer).map(drop)
    }

    fn consume(&mut self, iterable: &Value, consumer: Consumer) -> Flow<Option<Consumer>> {
        self.control.consumers.push(consumer);
        let outcome = self.feed_all(iterable, self.control.consumers.len() - 1);
        let consumer = self.control.consumers.pop();
        outcome.map(|()| consumer)
    }

    /// The items of an iterable whose length is known while compiling.
    pub(in crate::lower) fn collect(&mut self, iterable: &Value) -> Flow<Vec<Value>> {
        if let Some(items) = iterable.items() {
            return Ok(items);
        }
        let (branch_depth, open_targets) = (self.control.branch_depth, self.control.targets.len());
        match self.consume(iterable, Consumer::Tuple { items: Vec::new(), branch_depth, open_targets })? {
            Some(Consumer::Tuple { items, .. }) => Ok(items),
            _ => Err(self.unknown_tuple_length()),
        }
    }

    /// Whether `collect` would refuse the iterable for its length.
    pub(in crate::lower) fn has_variable_length(&mut self, iterable: &Value) -> Flow<bool> {
        if iterable.items().is_some() {
            return Ok(false);
        }
        let (copy, error) = (self.restarted(iterable, false)?, self.control.deferred_error.take());
        let (_, outcome) = self.trial(|this| (this.collect(&copy), this.control.deferred_error.take()));
        self.control.deferred_error = error;
        Ok(matches!(outcome, (_, Some(error)) | (Err(Stop::Error(error)), _) if error.code == "tuple-length"))
    }

    pub(super) fn unknown_tuple_length(&self) -> Stop {
        self.error(
            "tuple-length",
            "the length of this tuple is not known while compiling",
            "use a list or an array instead",
        )
    }

    fn feed_all(&mut self, iterable: &Value, consumer: usize) -> Flow<()> {
        let iterable = self.present(iterable)?;
        if iterable.is_union() {
            let feed = &mut |this: &mut Self, member| this.feed_all(&member, consumer).map(|()| Value::none());
            return self.each_member(&iterable, feed).map(drop);
        }
        let is_users_loop = matches!(self.control.consumers[consumer], Consumer::Loop { frame, .. } if !self.scopes[frame].callee.source.is_library);
        if let Some(items) = iterable.items() {
            if is_users_loop
                && !self.is_building_tuple()
                && items.len() > UNROLLED_ITEMS
                && items.iter().all(|item| item.as_scalar().is_some() && item.ty == items[0].ty)
            {
                let generator = self.call_hook("iterate_long_tuple", vec![iterable])?;
                return self.feed_all(&generator, consumer);
            }
            return self.feed_each(items, consumer);
        }
        if iterable.is_instance_of(COUNTED) {
            let (start, end) = (iterable.words[0], iterable.words[1]);
            if let [Some(start), Some(end)] = [start, end].map(|bound| self.values.as_integer(bound))
                && self.is_building_tuple()
            {
                let items =
                    (start..end).map(|item| self.step(|this| Ok(this.int(item as i64)))).collect::<Flow<_>>()?;
                return self.feed_each(items, consumer);
            }
            let seeds = self.control.consumers[consumer].seeds().to_vec();
            let hints = self.counted_hints(&iterable, consumer);
            let mut context = self.control.context;
            context.is_in_prange |= hints.threads == Threads::Promised;
            let body = |this: &mut Self, counter| this.feed(consumer, Value::int(counter));
            return self.in_context(context, |this| this.counted_iteration([start, end], hints, &seeds, body));
        }
        if iterable.is_instance_of(GENERATOR) {
            return self.run_generator(&iterable, consumer);
        }
        let Some(iterator) = self.call_special(&iterable, "__iter__", Vec::new())? else {
            let hint = if matches!(iterable.ty, Type::Scalar(_)) {
                "to count, write `range(n)`"
            } else {
                "loop over a range, an array, a tuple or a list"
            };
            return Err(self.error(
                "not-iterable",
                format!("cannot iterate over {}", self.describe(&iterable.ty)),
                hint,
            ));
        };
        self.feed_all(&iterator, consumer)
    }

    fn counted_hints(&self, counted: &Value, mut consumer: usize) -> LoopHints {
        let is_set = |position| counted.words.get(position).map(|&word| self.values.as_bool(word) == Some(true));
        let mut owner = self.frame();
        while let Consumer::Loop { frame, statement, .. } = &self.control.consumers[consumer] {
            owner = &self.scopes[*frame];
            let yields = statement.variables.get().is_some_and(|variables| variables.yields);
            let Some(outer) = owner.consumer.filter(|_| yields) else { break };
            consumer = outer;
        }
        let threads = match is_set(3).filter(|_| owner.options.parallel) {
            Some(is_independent) if is_independent || owner.options.dialect == Dialect::Numba => Threads::Promised,
            Some(_) => Threads::Wanted,
            None if owner.callee.source.is_library => self.library_threads(),
            None => Threads::Never,
        };
        let regroup = is_set(2) == Some(true) || matches!(threads, Threads::Wanted | Threads::Promised);
        LoopHints { regroup, threads, assigns_once: owner.callee.has_decorator("assigns_once"), ..LoopHints::default() }
    }

    /// Whether a loop that the library makes here may use threads. The loop around a ufunc is the embedder's to split.
    pub(in crate::lower) fn library_threads(&self) -> Threads {
        let is_within_users_call =
            self.calls.active().iter().map(|call| &**call).any(|(callee, _)| matches!(callee, Constant::Function(_)));
        if self.frame().options.parallel && is_within_users_call { Threads::Allowed } else { Threads::Never }
    }

    /// Whether the innermost consumers only pass items along, from generator to generator, to make a tuple.
    fn is_building_tuple(&self) -> bool {
        let mut consumer = self.control.consumers.last();
        while let Some(Consumer::Loop { frame, statement, .. }) = consumer {
            let yields = statement.variables.get().is_some_and(|variables| variables.yields);
            consumer = self.scopes[*frame].consumer.filter(|_| yields).map(|index| &self.control.consumers[index]);
        }
        consumer.is_some()
    }

    fn feed_each(&mut self, items: Vec<Value>, consumer: usize) -> Flow<()> {
        // Each copy of the body is a different place, for the lists and closures that it makes.
        let frames: Vec<_> = (self.control.consumers.iter())
            .filter_map(|consumer| match consumer {
                Consumer::Loop { frame, .. } => Some((*frame, self.scopes[*frame].place)),
                Consumer::Tuple { .. } => None,
            })
            .collect();
        let outcome = items.into_iter().enumerate().try_for_each(|(position, item)| {
            for &(frame, place) in &frames {
                self.scopes.move_to(frame, self.persistent.places.of(Way::Numbered(place, position)));
            }
            self.feed(consumer, item)
        });
        frames.into_iter().for_each(|(frame, place)| _ = self.scopes.move_to(frame, place));
        outcome
    }

    fn generator_state(&mut self, generator: &Value) -> Option<&mut GeneratorState> {
        let number = self.known_integer(&generator.field("number")?)?;
        self.control.generators.get_mut(number as usize)
    }

    /// Notes that a variable of the current frame keeps a value alive.
    pub(in crate::lower) fn note_held(&mut self, value: &Value) {
        let frame = self.scopes.current();
        if value.is_instance_of(GENERATOR)
            && let Some(state) = self.generator_state(value)
        {
            state.holder.get_or_insert(frame);
        }
    }

    pub(super) fn use_up(&mut self, generator: &Value) -> Flow<()> {
        let loop_depth = self.control.loops().len();
        let Some(state) =
            self.generator_state(generator).filter(|state| !state.is_consumed && state.loop_depth == loop_depth)
        else {
            let hint = "make it where it is used, or turn it into a list first";
            return Err(self.error(
                "unsupported",
                "a generator can be used only once, by one loop or one `next`",
                hint,
            ));
        };
        state.is_consumed = true;
        Ok(())
    }

    fn run_generator(&mut self, generator: &Value, consumer: usize) -> Flow<()> {
        self.use_up(generator)?;
        let parts = generator.parts();
        let holder = self.generator_state(generator).and_then(|state| state.holder);
        let callee = Callee { holder, ..self.callee(&parts[0])? };
        if !callee.source.is_library {
            return self.inline(callee, parts[1].parts(), Some(consumer)).map(drop);
        }
        let run = &mut |this: &mut Self, arguments| this.inline(callee.clone(), arguments, Some(consumer));
        self.each_combination(&parts[1].parts(), run).map(drop)
    }

    pub(in crate::lower) fn yield_value(&mut self, value: Value) -> Flow<()> {
        match self.frame().consumer {
            Some(consumer) => self.feed(consumer, value),
            None => Err(self.error("syntax", "`yield` is outside a generator", "use `return`")),
        }
    }

    fn feed(&mut self, consumer: usize, item: Value) -> Flow<()> {
        let function = &mut self.control;
        match &mut function.consumers[consumer] {
            Consumer::Tuple { items, branch_depth, open_targets } if *branch_depth == function.branch_depth => {
                function.targets[*open_targets..].iter_mut().for_each(|target| target.holds_tuple_items = true);
                items.push(item);
                Ok(())
            }
            Consumer::Tuple { .. } => Err(self.unknown_tuple_length()),
            Consumer::Loop { frame, statement, after, protections, .. } => {
                let (frame, statement, after, protections) = (*frame, statement.clone(), *after, *protections);
                self.while_suspended(protections, |this| {
                    this.copy_within(frame, |this| {
                        statement.target.iter().try_for_each(|target| this.assign(target, item.clone()))?;
                        this.iteration(&statement, after, protections)
                    })
                })
            }
        }
    }
}
