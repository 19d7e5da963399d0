//! What a loop does to the buffers that its iterations share. Those that an iteration makes are its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Context, Obstacle};
use crate::abi::Import;
use crate::ir::{FunctionId, Instruction, Kind, Label, Operands, Primitive, Value, Values, walk};
use crate::library;
use crate::source::Site;

/// Where a buffer that is not the iteration's own may come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Outside(Value),
    /// A shared container.
    Unknown,
}

pub struct Touch {
    pub origin: Origin,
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
    origins: FxHashMap<Value, BTreeSet<Origin>>,
}

impl<'a> Touches<'a> {
    pub fn of(
        values: &'a Values,
        context: &'a Context<'a>,
        construct: &'a Instruction,
    ) -> Result<Vec<Touch>, Obstacle> {
        let mut this = Self { values, context, code: Vec::new(), origins: FxHashMap::default() };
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
        this.trace_origins(&callees);
        let mut touches = Vec::new();
        this.code.iter().try_for_each(|&(instruction, is_direct)| this.record(instruction, is_direct, &mut touches))?;
        Ok(touches)
    }

    fn origins_of(&self, buffer: Value) -> BTreeSet<Origin> {
        let is_shared = self.values.primitive(buffer) == Primitive::Buffer && self.values.bits(buffer).is_none();
        self.origins
            .get(&buffer)
            .cloned()
            .unwrap_or_else(|| is_shared.then_some(Origin::Outside(buffer)).into_iter().collect())
    }

    fn trace_origins(&mut self, callees: &[FunctionId]) {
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
        // What is put in any container may come out of any.
        kept.retain(is_buffer);
        flows.extend(kept.iter().flat_map(|&item| taken.iter().map(move |&(_, result)| (item, result))));
        flows.retain(|(from, _)| is_buffer(from));
        self.origins = defined.into_iter().filter(is_buffer).map(|buffer| (buffer, BTreeSet::new())).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            let copied = flows.iter().map(|&(from, to)| (self.origins_of(from), to));
            let unpacked = taken.iter().filter(|(parent, _)| !self.origins_of(*parent).is_empty());
            let additions: Vec<_> = copied.chain(unpacked.map(|&(_, item)| ([Origin::Unknown].into(), item))).collect();
            for (origins, buffer) in additions {
                let known = self.origins.entry(buffer).or_default();
                origins.into_iter().for_each(|origin| has_grown |= known.insert(origin));
            }
        }
    }

    fn record(&self, instruction: &Instruction, is_direct: bool, touches: &mut Vec<Touch>) -> Result<(), Obstacle> {
        let arguments = &instruction.arguments;
        let (buffers, data, is_reshaped) = match instruction.kind {
            Kind::Load { .. } => (&arguments[..1], Some(instruction.results[0]), false),
            Kind::Store => (&arguments[..1], Some(arguments[2]), false),
            Kind::Runtime(Import::Resize | Import::Adopt | Import::Disown) => (&arguments[..1], None, true),
            // Apart from those of hash tables, routines write only to arrays that were made for them.
            Kind::Routine(number) => match self.context.routines[number as usize].split('.').next() {
                Some("random") => return Err(DRAWS.into()),
                Some("text") => return Err("it prints or formats text".into()),
                family => (&arguments[..], None, family == Some("table")),
            },
            _ => return Ok(()),
        };
        for &buffer in buffers {
            for origin in self.origins_of(buffer) {
                let is_write = matches!(instruction.kind, Kind::Store);
                let library_file = self.context.sites.library_location(instruction.site).map(|place| place.filename);
                if is_write && library_file.is_some_and(|file| library::steps_random_generators(&file)) {
                    return Err(DRAWS.into());
                }
                if is_reshaped {
                    return Err("it adds to a list, dict or set that all iterations share".into());
                }
                let data = data.filter(|_| is_direct && origin == Origin::Outside(buffer));
                let place = data.map(|data| (arguments[1], self.values.ty(data).size()));
                touches.push(Touch { origin, place, is_write, site: instruction.site });
            }
        }
        Ok(())
    }
}

const DRAWS: &str = "it draws random numbers, which must come in order";
