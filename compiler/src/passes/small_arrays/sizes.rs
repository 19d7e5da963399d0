//! Which buffers are small, whatever path they have come by.

use rustc_hash::FxHashMap;

use crate::abi::{Import, NULL_BUFFER};
use crate::analysis::flows::{Flow, flows};
use crate::ir::{Instruction, Kind, Primitive, Value, Values, walk};

/// The bytes of a matrix of 8 by 8 beside its inverse.
const LIMIT: u64 = 1024;

pub struct Sizes {
    /// For each small buffer, one that stands for all those that it meets.
    families: FxHashMap<Value, Value>,
    bytes: FxHashMap<Value, u64>,
    /// The flows of buffers.
    pub flows: Vec<Flow>,
}

pub fn is_null(values: &Values, buffer: Value) -> bool {
    values.bits(buffer) == Some(NULL_BUFFER)
}

/// What can be reached from some values along directed links, with them.
pub fn reachable(links: impl Iterator<Item = (Value, Value)>, mut pending: Vec<Value>) -> FxHashMap<Value, Value> {
    let mut next: FxHashMap<_, Vec<_>> = FxHashMap::default();
    links.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut origins = FxHashMap::default();
    while let Some(origin) = pending.pop() {
        let mut found = vec![origin];
        while let Some(value) = found.pop() {
            origins.entry(value).or_insert_with(|| {
                found.extend(next.get(&value).into_iter().flatten());
                origin
            });
        }
    }
    origins
}

impl Sizes {
    /// Without `counts_initial`, a loop's parameter is small if it is from the second iteration on.
    pub fn of(values: &Values, body: &[Instruction], counts_initial: bool) -> Self {
        let (mut allocations, mut bytes) = (Vec::new(), FxHashMap::default());
        walk(body, &mut |each| {
            if let Kind::Runtime(Import::Allocate) = each.kind
                && let Some(size @ 1..=LIMIT) = values.bits(each.arguments[0])
            {
                allocations.push(each.results[0]);
                bytes.insert(each.results[0], size);
            }
        });
        let mut flows = if allocations.is_empty() { Vec::new() } else { flows(body) };
        flows.retain(|flow| values.primitive(flow.to) == Primitive::Buffer && (counts_initial || !flow.is_initial));
        let forward = || flows.iter().map(|flow| (flow.from, flow.to));
        let origins = reachable(forward(), allocations.clone());
        let size = |buffer| origins.get(&buffer).map(|origin| bytes[origin]);
        let mixed = flows.iter().filter(|flow| !is_null(values, flow.from) && size(flow.from) != size(flow.to));
        let unknown = reachable(forward(), mixed.map(|flow| flow.to).collect());
        let among_small = || forward().filter(|(from, to)| origins.contains_key(from) && !unknown.contains_key(to));
        let families = reachable(among_small().chain(among_small().map(|(from, to)| (to, from))), allocations);
        Self { families, bytes, flows }
    }

    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    pub fn has(&self, buffer: Value) -> bool {
        self.families.contains_key(&buffer)
    }

    /// Whether a small buffer can take this value.
    pub fn admits(&self, values: &Values, buffer: Value) -> bool {
        self.has(buffer) || is_null(values, buffer)
    }

    pub fn family(&self, buffer: Value) -> Option<Value> {
        self.families.get(&buffer).copied()
    }

    pub fn bytes(&self, family: Value) -> u64 {
        self.bytes[&family]
    }
}
