//! Foresees a module that Cranelift, which cannot be stopped, would take long over.
//!
//! Its register allocator works through every block in which each value is live, so a small module with many variables
//! and many branches can take minutes.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;
use wasmparser::{FunctionBody, Operator, Parser, Payload};

/// For one local in one block. Generated kernels of a dozen shapes took from one to ten times this.
const LEAST_TIME: Duration = Duration::from_nanos(200);

/// The time below which Cranelift will hardly compile a module.
pub fn least_compile_time(wasm: &[u8]) -> Result<Duration> {
    let mut total = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CodeSectionEntry(body) = payload? {
            total += live_blocks(&body)?;
        }
    }
    Ok(LEAST_TIME.mul_f64(total as f64))
}

/// The sum, over the locals, of the blocks from the first use to the last. A loop keeps alive what comes into it.
fn live_blocks(body: &FunctionBody) -> Result<usize> {
    let (mut block, mut depth, mut spans) = (0, 0, FxHashMap::<u32, [usize; 2]>::default());
    // The depth and the first block of each open loop, and the older locals that no loop around it keeps alive.
    let mut loops: Vec<(usize, usize, Vec<u32>)> = Vec::new();
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::Block { .. } | Operator::If { .. } => (block, depth) = (block + 1, depth + 1),
            Operator::Loop { .. } => {
                (block, depth) = (block + 1, depth + 1);
                loops.push((depth, block, Vec::new()));
            }
            Operator::BrIf { .. } | Operator::Else | Operator::Call { .. } => block += 1,
            Operator::End => {
                for local in loops.pop_if(|open| open.0 == depth).into_iter().flat_map(|open| open.2) {
                    spans.entry(local).and_modify(|span| span[1] = block);
                }
                depth = depth.saturating_sub(1);
            }
            Operator::LocalGet { local_index }
            | Operator::LocalSet { local_index }
            | Operator::LocalTee { local_index } => {
                let span = spans.entry(local_index).or_insert([block; 2]);
                span[1] = block;
                let outermost = loops.partition_point(|open| open.1 <= span[0]);
                loops.get_mut(outermost).into_iter().for_each(|open| open.2.push(local_index));
            }
            _ => {}
        }
    }
    Ok(spans.values().map(|[first, last]| last - first).sum())
}
