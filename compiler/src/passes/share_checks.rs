//! Gives neighbouring loads and stores one address, so that Wasm's own bounds check is made once for them.
//!
//! ```text
//! load a, p + 8; load a, p + 24      =>      q = p + 8; load a, within(0, 24) q; load a, within(16, 24) q
//! ```
//!
//! The first access then checks the bytes of all, so only those that always run together may share.
//! It must follow every pass that reads offsets.

use rustc_hash::FxHashMap;

use crate::abi::REACH_LIMIT;
use crate::analysis::memory::field_offset;
use crate::ir::{Instruction, Module, Op, Primitive, Values};

pub fn run(module: &mut Module) {
    module.functions.iter_mut().for_each(|function| rewrite(&mut module.values, &mut function.body));
}

fn rewrite(values: &mut Values, body: &mut [Instruction]) {
    for run in body.split_inclusive_mut(|instruction| instruction.accessed_value().is_none()) {
        share(values, run);
    }
    body.iter_mut().flat_map(Instruction::bodies_mut).for_each(|inner| rewrite(values, inner));
}

fn share(values: &mut Values, run: &mut [Instruction]) {
    // Loads and stores are kept apart because they may go through different slots.
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (position, instruction) in run.iter().enumerate() {
        let Some(data) = instruction.accessed_value() else { continue };
        let (buffer, offset) = (instruction.arguments[0], instruction.arguments[1]);
        let (rest, start) = match values.bits(offset) {
            _ if field_offset(values, offset).is_some() => continue,
            Some(bits) => (values.int(0), bits as i64),
            None => values.split_constant(offset),
        };
        let (start, size) = (i128::from(start), values.ty(data).size() as i128);
        groups.entry((buffer, rest, instruction.results.len())).or_default().push((position, start..start + size));
    }
    for ((_, rest, ..), members) in groups.into_iter().filter(|(_, members)| members.len() > 1) {
        let low = members.iter().map(|(_, bytes)| bytes.start).min().unwrap_or_default();
        let high = members.iter().map(|(_, bytes)| bytes.end).max().unwrap_or_default();
        let Some(reach) = u16::try_from(high - low).ok().filter(|&reach| reach <= REACH_LIMIT) else { continue };
        values.site = run[members[0].0].site;
        let address = values.with_constant(Op::Add, rest, low as i64);
        for (position, bytes) in members {
            let op = Op::Within { start: (bytes.start - low) as u16, reach };
            run[position].arguments[1] = values.intact(op, Primitive::I64.into(), address);
        }
    }
}
