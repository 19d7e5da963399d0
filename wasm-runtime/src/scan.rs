//! Reads from a finished module what the runtime may not take on trust.

use anyhow::{Result, bail, ensure};
use kernbox_compiler::abi;
use wasmparser::{Export, ExternalKind, MemoryType, Operator, Parser, Payload};

/// For each memory slot of a valid module, whether any instruction stores to it.
///
/// Wasm has no read-only memory, so this is what protects a read-only array.
pub fn stored_slots(wasm: &[u8]) -> Result<Vec<bool>> {
    const SLOT: MemoryType =
        MemoryType { memory64: true, shared: false, initial: 0, maximum: None, page_size_log2: Some(0) };
    let mut stored = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::MemorySection(memories) => {
                for memory in memories {
                    ensure!(memory? == SLOT, "memory {} is not `(memory i64 0 (pagesize 1))`", stored.len());
                    stored.push(false);
                }
            }
            // Slots are refreshed by name, so a wrong name would leave one on freed memory.
            Payload::ExportSection(exports) => {
                for export in exports {
                    let Export { name, kind, index } = export?;
                    let misnamed = kind == ExternalKind::Memory && name != abi::memory_name(index as usize);
                    ensure!(!misnamed, "memory {index} is exported as `{name}`");
                }
            }
            Payload::StartSection { .. } => bail!("a module may not have a start function"),
            Payload::CodeSectionEntry(body) => {
                for operator in body.get_operators_reader()? {
                    if let Some(slot) = slot_written(&operator?) {
                        let Some(flag) = stored.get_mut(slot as usize) else { bail!("memory {slot} is imported") };
                        *flag = true;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(stored)
}

/// The engine refuses atomic instructions and `memory.discard`, so these are all that write.
fn slot_written(operator: &Operator) -> Option<u32> {
    use Operator::*;
    match *operator {
        I32Store { memarg }
        | I32Store8 { memarg }
        | I32Store16 { memarg }
        | I64Store { memarg }
        | I64Store8 { memarg }
        | I64Store16 { memarg }
        | I64Store32 { memarg }
        | F32Store { memarg }
        | F64Store { memarg }
        | V128Store { memarg }
        | V128Store8Lane { memarg, .. }
        | V128Store16Lane { memarg, .. }
        | V128Store32Lane { memarg, .. }
        | V128Store64Lane { memarg, .. } => Some(memarg.memory),
        MemoryCopy { dst_mem: mem, .. } | MemoryFill { mem } | MemoryInit { mem, .. } => Some(mem),
        _ => None,
    }
}
