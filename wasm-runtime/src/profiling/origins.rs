//! Which Wasm instruction a piece of machine code comes from.

use anyhow::{Result, ensure};
use kernbox_compiler::Compiled;
use rustc_hash::{FxHashMap, FxHashSet};
use wasmparser::{Parser, Payload};
use wasmtime::{Config, Module};

use crate::signals;

pub struct Origins {
    /// Rising offsets of machine code, each with its offset in the module if Cranelift has kept that.
    map: Vec<(usize, Option<u32>)>,
    /// The arithmetic for which it has not, as for any with a constant operand. Each has a weight for its cost.
    lost: Vec<(u32, usize)>,
}

impl Origins {
    /// A module that runs has no such table, so this compiles it again.
    pub fn of(module: &Module, wasm: &[u8], mut config: Config) -> Result<Self> {
        let again = Module::from_binary(&signals::new_engine(config.generate_address_map(true))?, wasm)?;
        ensure!(again.text() == module.text(), "the machine code came out differently the second time");
        let map = Vec::from_iter(again.address_map().into_iter().flatten());
        let (kept, mut lost) = (FxHashSet::from_iter(map.iter().filter_map(|&(_, offset)| offset)), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            let Payload::CodeSectionEntry(body) = payload? else { continue };
            for operator in body.get_operators_reader()?.into_iter_with_offsets() {
                let offset = operator?.1;
                let weight = match wasm[offset] {
                    INTEGER_FIRST..FLOAT_FIRST => 1,
                    FLOAT_FIRST..=FLOAT_LAST | VECTOR_PREFIX => 4,
                    _ => continue,
                };
                lost.extend(Some((offset as u32, weight)).filter(|(offset, _)| !kept.contains(offset)));
            }
        }
        Ok(Self { map, lost })
    }

    /// Code without an origin goes to the line that has lost most between its neighbours, or else to what uses it.
    pub fn find(&self, compiled: &Compiled, address: usize) -> Option<u32> {
        let with_line = |&(_, offset): &(usize, Option<u32>)| offset.filter(|&it| compiled.line_at(it).is_some());
        let (before, after) = self.map.split_at(self.map.partition_point(|&(start, _)| start <= address));
        if let Some(own) = before.last().and_then(with_line) {
            return Some(own);
        }
        let later = after.iter().find_map(with_line);
        let line_lost_since = |earlier: u32| {
            let mut lines = FxHashMap::default();
            for &(offset, weight) in self.lost.iter().filter(|(it, _)| (earlier..later.unwrap_or(0)).contains(it)) {
                compiled.line_at(offset).inspect(|&line| lines.entry(line).or_insert((0, offset)).0 += weight);
            }
            lines.into_values().max().map(|(_, offset)| offset)
        };
        // Cranelift may have moved some later code, such as the step of a counter, in front of it.
        let mut earlier = before.iter().rev().filter_map(with_line);
        earlier.clone().take(3).find_map(line_lost_since).or(later).or_else(|| earlier.next())
    }
}

// Opcodes: from `i32.clz`, from `f32.abs`, to `f64.copysign`, and the first byte of all that work on vectors.
const INTEGER_FIRST: u8 = 0x67;
const FLOAT_FIRST: u8 = 0x8b;
const FLOAT_LAST: u8 = 0xa6;
const VECTOR_PREFIX: u8 = 0xfd;
