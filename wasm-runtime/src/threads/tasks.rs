//! `Import::Parallel`: a module's own loop, run by further instances of it that borrow the caller's buffers.

use std::sync::OnceLock;

use kernbox_compiler::Effect;
use kernbox_compiler::abi::{LOOP_DRAWS, TENTATIVE};
use smallvec::SmallVec;
use wasmtime::InstancePre;

use super::Split;
use super::share::{Stop, run_chunks};
use crate::instance::{Instance, State};
use crate::program::with_stack_for;
use crate::scan::SlotUse;
use crate::{Embedder, Failure, RoutineCall, TaskRoutines};

/// The instances that run the tasks of one calling instance, one for each seat.
pub(crate) struct Team {
    linked: InstancePre<State>,
    slot_uses: Vec<SlotUse>,
    members: Vec<Member>,
}

#[derive(Default)]
struct Member {
    /// Made by the first thread that needs it.
    instance: Option<Box<Instance>>,
    /// Whether it has borrowed the buffers for the current loop.
    has_joined: bool,
}

impl Team {
    pub fn new(linked: &InstancePre<State>, slot_uses: &[SlotUse]) -> Self {
        Self { linked: linked.clone(), slot_uses: slot_uses.into(), members: Vec::new() }
    }
}

/// Returns the number of chunks, whose results are then queued, or 0 if the module is to run the loop itself.
pub(crate) fn run(state: &mut State, number: u64, start: i64, end: i64, work: u64) -> Result<u64, Failure> {
    state.answered.clear();
    let split = if start < end && !state.buffers.is_resident() { Split::new(end.abs_diff(start), work) } else { None };
    let ended = match split {
        None => Ok(0),
        Some(split) if number & LOOP_DRAWS == 0 => run_split(state, number & !TENTATIVE, start, &split, None),
        Some(split) => state.with_embedder(|_, embedder| embedder.begin_parallel_draws()).and_then(|draws| {
            let Some(draws) = draws else { return Ok(0) };
            let ended = run_split(state, number & !LOOP_DRAWS, start, &split, Some(&draws));
            state.with_embedder(|_, embedder| {
                embedder.end_parallel_draws();
                ended
            })
        }),
    };
    state.pushed.clear();
    match ended {
        Err(Failure::Raised { .. }) if number & TENTATIVE != 0 => Ok(0),
        ended => ended,
    }
}

/// The embedder of a task, with the routines that it has for draws.
struct Drawing<'a>(&'a mut dyn Embedder, Option<&'a TaskRoutines>);

impl Embedder for Drawing<'_> {
    fn poll(&mut self) -> Result<(), Failure> {
        self.0.poll()
    }

    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        match self.1 {
            Some(draws) if call.routine.id.effect == Effect::Draws => draws(call),
            _ => self.0.routine(call),
        }
    }
}

fn run_split(
    state: &mut State,
    number: u64,
    start: i64,
    split: &Split,
    draws: Option<&TaskRoutines>,
) -> Result<u64, Failure> {
    state.with_embedder(|State { compiled, buffers, limits, pushed, answered, team, .. }, embedder| {
        let Team { linked, slot_uses, members } = team.as_mut().ok_or_else(|| Failure::fault("there is no task"))?;
        members.resize_with(members.len().max(split.seats()), Member::default);
        let results: Vec<OnceLock<SmallVec<[u64; 4]>>> = vec![OnceLock::new(); split.chunk_count()];
        let loan = buffers.lend_to_tasks().ok_or_else(|| Failure::fault("a task cannot start tasks"))?;

        let ended = run_chunks(split, members, *limits, embedder, |member, chunk, embedder| {
            let instance = match &mut member.instance {
                Some(instance) => instance,
                none => none.insert(Box::new(Instance::new(linked, compiled, slot_uses).map_err(Failure::fault)?)),
            };
            if !std::mem::replace(&mut member.has_joined, true) {
                // SAFETY: the caller's table does not change until the chunks are over, and then members only finish.
                unsafe { instance.results().1.begin_tasks(&loan) };
            }
            let chunk_range = split.chunk(chunk);
            let [first, end] = [chunk_range.start, chunk_range.end].map(|offset| start.wrapping_add_unsigned(offset));
            let (parameters, embedder) = ([number, first as u64, end as u64], &mut Drawing(embedder, draws));
            let call = || instance.call_task(compiled, parameters, pushed, *limits, embedder).map(SmallVec::from_iter);
            match with_stack_for(compiled.recursive, call) {
                Ok(words) => {
                    results[chunk].get_or_init(|| words);
                    instance.results().1.end_task();
                    Ok(())
                }
                Err(failure) => {
                    member.instance.take_if(|_| failure.spoils_instance());
                    Err(failure)
                }
            }
        });

        for (seat, Member { instance, has_joined }) in members.iter_mut().enumerate() {
            if std::mem::take(has_joined)
                && let Some(instance) = instance
            {
                if matches!(ended, Err(Stop { failure: Failure::Raised { .. }, seat: failed }) if failed == Some(seat))
                {
                    buffers.take_over(instance.results().1);
                }
                instance.finish();
            }
        }
        ended.map_err(|stop| stop.failure)?;
        answered.extend(results.into_iter().filter_map(OnceLock::into_inner).flatten());
        Ok(split.chunk_count() as u64)
    })
}
