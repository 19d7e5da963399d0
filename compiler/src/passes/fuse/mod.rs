//! Computes the elements of a map where they are read, so that the array is never made.
//!
//! ```text
//! t = map i { a[i] * b[i] }
//! loop i { total += t[i] }      =>      loop i { total += a[i] * b[i] }
//! ```
//!
//! That needs a map which cannot fail, an array that is only ever loaded from, about one load for
//! each element, and inputs that do not change meanwhile. If only the reading loop might change
//! them, as in `a[:] = b + c`, it gets two versions and a test of whether the buffers differ.

mod reads;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::reads::{Read, find_reads, replace_loads};
use super::{Remarks, Writer};
use crate::abi::NULL_BUFFER;
use crate::analysis::cost;
use crate::analysis::memory::{Access, Nest, Writes};
use crate::ir::{
    Body, Function, Instruction, Kind, Label, Map, Module, Op, Primitive, Substitution, Value, Values, size, walk,
};

/// An element that costs no more cycles than this is cheaper to compute again than to store and load.
const CHEAP: f64 = 6.0;
/// Each load gets a copy of the map's code.
const LOAD_LIMIT: usize = 8;
/// The instructions in a reader, which is searched and rebuilt for each map of a chain.
const READER_LIMIT: usize = 1000;

struct Fuser<'a> {
    values: &'a mut Values,
    functions: &'a [Function],

    remarks: &'a mut Remarks,
    /// What stands for the results of the maps that are gone, where pure values still mention them.
    leftovers: Substitution,
}

/// The code after a map, backwards, so that taking out a map does not disturb a position.
#[derive(Default)]
struct Later {
    code: Body,
    /// The positions that mention each buffer, and those that write. So a map is not slowed by what lies in between.
    users: FxHashMap<Value, BTreeSet<usize>>,
    writers: Vec<(usize, Writes)>,
}

pub fn run(module: &mut Module, remarks: &mut Remarks) {
    for index in 0..module.functions.len() {
        let mut body = std::mem::take(&mut module.functions[index].body);
        let Module { values, functions, .. } = module;
        let mut fuser = Fuser { values, functions, remarks, leftovers: Substitution::default() };
        if body.iter().any(|instruction| instruction.any(&mut |inner| matches!(inner.kind, Kind::Map(_)))) {
            fuser.body(&mut body);
            fuser.leftovers.apply(fuser.values, &mut body);
        }
        module.functions[index].body = body;
    }
}

fn loaded_buffers(values: &Values, code: &[Instruction]) -> Vec<Value> {
    Access::all_in(values, code).iter().filter(|access| !access.is_store).map(|load| load.buffer).collect()
}

impl Fuser<'_> {
    fn body(&mut self, body: &mut Body) {
        body.iter_mut().flat_map(Instruction::bodies_mut).for_each(|inner| self.body(inner));
        if !body.iter().any(|instruction| matches!(instruction.kind, Kind::Map(_))) {
            return;
        }
        // Chains of maps become one first, so that a reading loop is given two versions only once.
        for only_into_maps in [true, false] {
            let mut later = Later::default();
            while let Some(instruction) = body.pop() {
                let users =
                    instruction.results.first().and_then(|buffer| later.users.remove(buffer)).unwrap_or_default();
                let is_fused = matches!(&instruction.kind, Kind::Map(map) if self.fuse(&instruction, map, &mut later, &users, only_into_maps));
                let (position, code) = (later.code.len(), std::slice::from_ref(&instruction));
                let positions = if is_fused { users } else { [position].into() };
                walk(code, &mut |inner| {
                    let buffers = inner.arguments.iter().filter(|&&it| self.values.primitive(it) == Primitive::Buffer);
                    buffers.for_each(|&buffer| later.users.entry(buffer).or_default().extend(&positions));
                });
                if !is_fused {
                    let writes =
                        Some(Writes::of(code, self.functions)).filter(|it| it.is_unknown || !it.buffers.is_empty());
                    later.writers.extend(writes.map(|writes| (position, writes)));
                    later.code.push(instruction);
                }
            }
            body.extend(later.code.into_iter().rev());
        }
    }

    /// Tries to fuse a map into the code after it, in which these are its `users`.
    fn fuse(
        &mut self,
        producer: &Instruction,
        map: &Map,
        Later { code: later, writers, .. }: &mut Later,
        users: &BTreeSet<usize>,
        only_into_maps: bool,
    ) -> bool {
        let is_harmless = |inner: &Instruction| match &inner.kind {
            Kind::Load { .. } | Kind::Fence | Kind::Block(..) | Kind::If(..) | Kind::Jump(_) | Kind::Loop(_) => true,
            Kind::Call(callee) => self.functions[callee.0].pure,
            _ => false,
        };
        if map.cold || map.body.iter().any(|inner| inner.any(&mut |each| !is_harmless(each))) {
            return false;
        }
        let last_use = users.first().copied().unwrap_or(later.len());
        if later.get(last_use).is_some_and(|reader| size(std::slice::from_ref(reader)) > READER_LIMIT) {
            return false;
        }
        let Some(reads) = find_reads(self.values, producer, map, later, users) else { return false };
        let mut consumers: Vec<_> = reads.values().map(|read| read.consumer).collect();
        consumers.sort_unstable();
        consumers.dedup();
        if (only_into_maps && consumers.iter().any(|&consumer| !matches!(later[consumer].kind, Kind::Map(_))))
            || !self.is_worthwhile(producer, &reads)
        {
            return false;
        }
        let inputs = loaded_buffers(self.values, &map.body);
        let changes_input = |writes: &Writes| inputs.iter().any(|&input| writes.may_change(self.values, input));
        let mut meanwhile = writers.iter().rev().take_while(|(position, _)| *position >= last_use);
        if let Some(&(position, _)) = meanwhile.find(|(_, writes)| changes_input(writes)) {
            if consumers != [position] || !self.fuse_with_guard(producer, map, &reads, &mut later[last_use]) {
                return false;
            }
        } else {
            consumers.iter().for_each(|&consumer| replace_loads(self.values, &mut later[consumer], map, &reads));
        }
        let strides = map.strides(self.values, &producer.arguments);
        let strides = self.leftovers.list(self.values, &strides);
        self.leftovers.bind_all(&producer.results[1..], &strides);
        self.leftovers.bind(producer.results[0], self.values.constant(Primitive::Buffer, NULL_BUFFER));
        self.remarks.note(producer.site, "fused into the loop that reads it, with no temporary array");
        true
    }

    fn is_worthwhile(&mut self, producer: &Instruction, reads: &FxHashMap<Value, Read>) -> bool {
        let mut places = Vec::new();
        for read in reads.values() {
            // Loads that agree when no operand is broadcast become one in the version of the loop that matters.
            let (hints, usual): (Vec<_>, Vec<_>) = self.values.expectations(&read.indices).into_iter().unzip();
            let place = (read.place, Substitution::of(&hints, &usual).list(self.values, &read.indices));
            places.push((place, &read.arms));
        }
        let exclude_each_other =
            |a: &[(Label, usize)], b: &[(Label, usize)]| a.iter().zip(b).any(|(a, b)| a.0 == b.0 && a.1 != b.1);
        let is_read_once = || places.iter().all(|a| places.iter().all(|b| a.0 == b.0 || exclude_each_other(a.1, b.1)));
        reads.len() <= LOAD_LIMIT
            && (is_read_once() || cost::of_iteration(self.values, self.functions, producer) <= CHEAP)
    }

    fn fuse_with_guard(
        &mut self,
        producer: &Instruction,
        map: &Map,
        reads: &FxHashMap<Value, Read>,
        consumer: &mut Instruction,
    ) -> bool {
        if consumer.as_loop().is_none() {
            return false;
        }
        let mut fused = consumer.clone();
        replace_loads(self.values, &mut fused, map, reads);
        let Some(guard) = self.independence(&fused, &loaded_buffers(self.values, &map.body)) else { return false };
        let fast = Substitution::default().body(self.values, &[fused]);
        let fallback = Substitution::default().body(self.values, &[producer.clone(), consumer.clone()]);
        let mut writer = Writer::new(self.values);
        writer.versions(guard, consumer, fast, fallback);
        *consumer = writer.finish().remove(0);
        true
    }

    /// A condition under which no store of a fused loop changes an input that is still to be read.
    fn independence(&mut self, fused: &Instruction, inputs: &[Value]) -> Option<Value> {
        let accesses = Access::all_in(self.values, std::slice::from_ref(fused));
        let (stores, mut loads): (Vec<_>, Vec<_>) = accesses.into_iter().partition(|access| access.is_store);
        loads.retain(|load| inputs.contains(&load.buffer));
        if Writes::of(std::slice::from_ref(fused), self.functions).is_unknown
            || fused.any(&mut |inner| matches!(inner.kind, Kind::Runtime(_)))
        {
            return None;
        }
        // This lets `a += b` read what it overwrites.
        let is_assignment = fused.as_loop().is_some_and(|inner| inner.hints.assigns_once) && stores.len() == 1;
        let (mut nest, mut conditions) = (Nest::of(self.values, fused), Vec::new());
        for (store, load) in stores.iter().flat_map(|store| loads.iter().map(move |load| (store, load))) {
            if !nest.values.may_alias(store.buffer, load.buffer) {
                continue;
            }
            nest.are_invariant(&[store.buffer, load.buffer]).then_some(())?;
            let mut is_safe = nest.values.binary(Op::NotEqual, store.buffer, load.buffer);
            if store.buffer == load.buffer && is_assignment && store.size == load.size {
                let distance = nest.values.subtract(store.offset, load.offset);
                let (distance, values) = (nest.affine(distance), &mut *nest.values);
                let slopes: Vec<_> =
                    distance.terms.iter().map(|&(_, slope)| values.with_constant(Op::Equal, slope, 0)).collect();
                is_safe = if values.bits(distance.base) == Some(0) { values.all(slopes) } else { is_safe };
            }
            conditions.push(is_safe);
        }
        let guard = self.values.all(conditions);
        Some(guard).filter(|&guard| self.values.as_bool(guard) != Some(false))
    }
}
