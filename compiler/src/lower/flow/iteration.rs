//! Iteration from the inside: an iterable runs its own loop and feeds each item to a consumer.
//!
//! A generator is inlined, with the consumer's code in place of each `yield`. Every iterable but a
//! tuple comes down to a generator of the library around `counted`, so `enumerate(zip(a, b))` is
//! one plain counted loop.

use std::sync::Arc;

use super::carried::Seed;
use crate::ir::{LoopHints, Threads};
use crate::lower::scopes::{FrameId, Place, Way};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop};
use crate::types::{Constant, Type};
use crate::{Dialect, syntax};

pub const COUNTED: &str = "hook.counted";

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
    /// Suspends the machine of this key.
    Machine(Place),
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
            Self::Tuple { .. } | Self::Machine(_) => &[],
        }
    }
}

impl Lowering<'_> {
    pub(in crate::lower) fn iterate(&mut self, iterable: &Value, consumer: Consumer) -> Flow<()> {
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
        let (_, outcome) = self.trial(|this| this.attempt(|this| this.collect(iterable)));
        Ok(outcome.is_err_and(|mistake| mistake.code == "tuple-length"))
    }

    /// Whether unpacking into so many targets might have to stop an iterable before its end.
    pub(in crate::lower) fn may_have_more_items(&mut self, iterable: &Value, count: usize) -> bool {
        match self.trial(|this| this.attempt(|this| this.collect(iterable))).1 {
            Ok(items) => !items.is_ok_and(|items| items.len() <= count),
            Err(mistake) => mistake.code == "tuple-length",
        }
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
        if iterable.is_fresh_generator() {
            return self.run_generator(&iterable, consumer);
        } else if iterable.is_machine() {
            let items = self.call_hook("resumed_items", vec![iterable])?;
            return self.feed_all(&items, consumer);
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
        matches!(consumer, Some(Consumer::Tuple { .. }))
    }

    fn feed_each(&mut self, items: Vec<Value>, consumer: usize) -> Flow<()> {
        // Each copy of the body is a different place, for the lists and closures that it makes.
        let frames: Vec<_> = (self.control.consumers.iter())
            .filter_map(|consumer| match consumer {
                Consumer::Loop { frame, .. } => Some((*frame, self.scopes[*frame].place)),
                Consumer::Tuple { .. } | Consumer::Machine(_) => None,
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

    fn run_generator(&mut self, generator: &Value, consumer: usize) -> Flow<()> {
        let parts = generator.parts();
        let mut callee = self.callee(&parts[0])?;
        let is_within_itself = self.open_frames().any(|frame| frame.callee.identity == callee.identity);
        if is_within_itself && self.is_recursive(&callee, &parts[1].parts()) {
            let machine = self.machine(generator)?;
            return self.feed_all(&machine, consumer);
        }
        callee.holder = self.use_up(generator);
        if !callee.source.is_library {
            let result = self.inline(callee, parts[1].parts(), Some(consumer))?;
            let Consumer::Machine(key) = self.control.consumers[consumer] else { return Ok(()) };
            return self.finish_machine(result, key);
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
            &mut Consumer::Machine(key) => self.suspend(Some(item), key),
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
