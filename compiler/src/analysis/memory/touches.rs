//! What a loop does to the buffers that its iterations share. Those that an iteration makes are its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Access;
use crate::abi::Import;
use crate::ir::{Function, FunctionId, Instruction, Kind, Label, Operands, Primitive, Value, Values, walk};
use crate::source::{Site, Sites};
use crate::{Effect, Provider, library};

/// Where a buffer that is not the iteration's own may come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Outside(Value),
    /// A shared container.
    Unknown,
}

/// The module around a loop.
pub struct Context<'a> {
    pub functions: &'a [Function],
    pub sites: &'a Sites,
    /// The words of the hidden inputs, in the order of their globals.
    pub globals: Operands,
    /// The allocations that are never put in a container.
    pub(super) unlisted: Vec<Value>,
}

impl<'a> Context<'a> {
    pub fn new(functions: &'a [Function], sites: &'a Sites) -> Self {
        let settings = functions[0].body.iter().filter(|instruction| matches!(instruction.kind, Kind::SetGlobal(_)));
        let globals = settings.map(|setting| setting.arguments[0]).collect();
        Self { functions, sites, globals, unlisted: unlisted(functions) }
    }
}

fn unlisted(functions: &[Function]) -> Vec<Value> {
    let mut buffers = Vec::new();
    for function in functions {
        walk(&function.body, &mut |instruction| {
            let passed = match instruction.kind {
                Kind::Runtime(Import::Allocate) => return buffers.push(instruction.results[0]),
                Kind::Jump(label) if label == function.label => &[],
                Kind::Load { .. } | Kind::Store => &instruction.arguments[1..],
                _ => &instruction.arguments[..],
            };
            buffers.retain(|buffer| !passed.contains(buffer));
        });
    }
    buffers
}

pub struct Touch {
    pub source: Source,
    /// The offset and size, for a load or store in the loop itself whose buffer is sure to be this one.
    pub place: Option<(Value, usize)>,
    pub is_write: bool,
    pub site: Site,
}

/// The loop's code and that of the functions which it calls, as one body in which order does not matter.
pub struct Touches<'a> {
    values: &'a Values,
    context: &'a Context<'a>,
    /// Each instruction, and whether it is in the loop itself.
    code: Vec<(&'a Instruction, bool)>,
    sources: FxHashMap<Value, BTreeSet<Source>>,
    /// Each buffer that a jump or a call passes, with the value that receives it.
    passed: Vec<(Value, Value)>,
}

impl<'a> Touches<'a> {
    pub fn of(values: &'a Values, context: &'a Context<'a>, construct: &'a Instruction) -> Result<Vec<Touch>, String> {
        Self::new(values, context, construct).all()
    }

    pub fn new(values: &'a Values, context: &'a Context<'a>, construct: &'a Instruction) -> Self {
        let mut this = Self { values, context, code: Vec::new(), sources: FxHashMap::default(), passed: Vec::new() };
        walk(&construct.bodies()[0], &mut |instruction| this.code.push((instruction, true)));
        let (mut callees, mut next) = (Vec::<FunctionId>::new(), 0);
        while let Some(&(instruction, _)) = this.code.get(next) {
            next += 1;
            if let Kind::Call(callee) = instruction.kind
                && !context.functions[callee.0].pure
                && !callees.contains(&callee)
            {
                callees.push(callee);
                walk(&context.functions[callee.0].body, &mut |inner| this.code.push((inner, false)));
            }
        }
        this.trace_sources(&callees);
        this
    }

    /// Those of random generators are left out: see [`Self::generator_states`].
    pub fn all(&self) -> Result<Vec<Touch>, String> {
        let mut touches = Vec::new();
        self.code.iter().try_for_each(|&(instruction, is_direct)| self.record(instruction, is_direct, &mut touches))?;
        Ok(touches)
    }

    /// The states of the generators that the loop draws from.
    pub fn generator_states(&self) -> Vec<Value> {
        let draws = |instruction: &&Instruction| match instruction.kind {
            Kind::Routine(_, id) => id.effect == Effect::Draws,
            _ => matches!(instruction.kind, Kind::Store) && self.is_within_generator(instruction),
        };
        self.code.iter().map(|&(instruction, _)| instruction).filter(draws).map(|it| it.arguments[0]).collect()
    }

    fn is_within_generator(&self, access: &Instruction) -> bool {
        let place = self.context.sites.library_location(access.site);
        place.is_some_and(|place| library::steps_random_generators(&place.filename))
    }

    pub fn is_own(&self, buffer: Value) -> bool {
        self.sources_of(buffer).is_empty()
    }

    pub fn is_from_outside(&self, buffer: Value) -> bool {
        !self.sources.contains_key(&buffer)
    }

    /// The buffers that are passed as this parameter or result, if it is one.
    pub fn passed_as(&self, buffer: Value) -> Option<Vec<Value>> {
        let given: Vec<_> = self.passed.iter().filter(|(_, to)| *to == buffer).map(|&(from, _)| from).collect();
        (!given.is_empty()).then_some(given)
    }

    fn sources_of(&self, buffer: Value) -> BTreeSet<Source> {
        let is_shared = self.values.primitive(buffer) == Primitive::Buffer && self.values.bits(buffer).is_none();
        self.sources
            .get(&buffer)
            .cloned()
            .unwrap_or_else(|| is_shared.then_some(Source::Outside(buffer)).into_iter().collect())
    }

    fn trace_sources(&mut self, callees: &[FunctionId]) {
        let (functions, is_buffer) =
            (self.context.functions, |value: &Value| self.values.primitive(*value) == Primitive::Buffer);
        let mut defined: Vec<_> = callees.iter().flat_map(|callee| functions[callee.0].parameters.clone()).collect();
        let mut targets: FxHashMap<Label, Vec<Operands>> = FxHashMap::default();
        let mut flows: Vec<(Value, Value)> = Vec::new();
        let (mut kept, mut taken) = (Vec::new(), Vec::new());
        for &(instruction, _) in &self.code {
            let (arguments, results) = (&instruction.arguments, &instruction.results);
            defined.extend(instruction.bound_values().chain(results.iter().copied()));
            match &instruction.kind {
                Kind::Block(label, _) | Kind::If(label, _) => targets.entry(*label).or_default().push(results.clone()),
                Kind::Loop(inner) => {
                    targets.entry(inner.label).or_default().push(inner.parameters.clone());
                    flows.extend(instruction.initial_values().iter().copied().zip(inner.parameters.iter().copied()));
                    flows.extend(inner.parameters.iter().copied().zip(results.iter().copied()));
                }
                Kind::Call(callee) => {
                    targets.entry(functions[callee.0].label).or_default().push(results.clone());
                    flows.extend(arguments.iter().copied().zip(functions[callee.0].parameters.iter().copied()));
                }
                Kind::GetGlobal(number) => flows.push((self.context.globals[*number as usize], results[0])),
                Kind::Store => kept.push(arguments[2]),
                Kind::Load { .. } if is_buffer(&results[0]) => taken.push((arguments[0], results[0])),
                _ => {}
            }
        }
        for &(instruction, _) in &self.code {
            if let Kind::Jump(label) = instruction.kind {
                let lists = targets.get(&label).into_iter().flatten();
                flows.extend(lists.flat_map(|list| instruction.arguments.iter().copied().zip(list.iter().copied())));
            }
        }
        self.passed = flows.iter().copied().filter(|(from, _)| is_buffer(from)).collect();
        // What is put in any container may come out of any.
        kept.retain(is_buffer);
        flows.extend(kept.iter().flat_map(|&item| taken.iter().map(move |&(_, result)| (item, result))));
        flows.retain(|(from, _)| is_buffer(from));
        self.sources = defined.into_iter().filter(is_buffer).map(|buffer| (buffer, BTreeSet::new())).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            let copied = flows.iter().map(|&(from, to)| (self.sources_of(from), to));
            let unpacked = taken.iter().filter(|(parent, _)| !self.sources_of(*parent).is_empty());
            let additions: Vec<_> = copied.chain(unpacked.map(|&(_, item)| ([Source::Unknown].into(), item))).collect();
            for (sources, buffer) in additions {
                let known = self.sources.entry(buffer).or_default();
                sources.into_iter().for_each(|source| has_grown |= known.insert(source));
            }
        }
    }

    fn record(&self, instruction: &Instruction, is_direct: bool, touches: &mut Vec<Touch>) -> Result<(), String> {
        let arguments = &instruction.arguments;
        let access = Access::of(self.values, instruction);
        let (buffers, is_reshaped) = match instruction.kind {
            Kind::Load { .. } | Kind::Store if self.is_within_generator(instruction) => return Ok(()),
            Kind::Load { .. } | Kind::Store => (&arguments[..1], false),
            Kind::Runtime(Import::Resize | Import::Adopt | Import::Disown) => (&arguments[..1], true),
            Kind::Runtime(Import::AllocateRecord) => return Err("it makes instances whose attributes change".into()),
            Kind::Runtime(Import::Shadow) => return Err("its derivative passes arrays from one name to another".into()),
            Kind::Routine(_, id) if id.effect == Effect::Draws => (&arguments[1..], false),
            Kind::Routine(_, id) if id.provider == Provider::Python => {
                return Err(
                    if id.name.starts_with("text.") { "it prints or formats text" } else { "it calls Python" }.into()
                );
            }
            Kind::Routine(_, id) => (&arguments[..], id.effect == Effect::GrowsTable),
            _ => return Ok(()),
        };
        for &buffer in buffers {
            for source in self.sources_of(buffer) {
                let is_write = matches!(instruction.kind, Kind::Store);
                if is_reshaped {
                    return Err("it adds to a list, dict or set that all iterations share".into());
                }
                let place =
                    access.filter(|_| is_direct && source == Source::Outside(buffer)).map(|it| (it.offset, it.size));
                touches.push(Touch { source, place, is_write, site: instruction.site });
            }
        }
        Ok(())
    }
}
