//! Reads from a finished module what the runtime may not take on trust.

use anyhow::{Context, Result, bail, ensure};
use kernbox_compiler::abi;
use wasmparser::{Export, ExternalKind, MemArg, MemoryType, Operator, Parser, Payload};

/// What a module does with one memory slot.
#[derive(Clone, Copy, Debug)]
pub struct SlotUse {
    /// Wasm has no read-only memory, so knowing this is what protects a read-only array.
    pub stores: bool,
    /// How far an access can go past an address that Wasmtime accepts; `None` if it checks every byte.
    pub reach: Option<usize>,
}

/// How a valid module uses each of its memories.
pub fn slot_uses(wasm: &[u8]) -> Result<Vec<SlotUse>> {
    const SLOT: MemoryType =
        MemoryType { memory64: true, shared: false, initial: 0, maximum: None, page_size_log2: None };
    let mut uses = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::MemorySection(memories) => {
                for memory in memories {
                    let memory = memory?;
                    let is_exact = memory == MemoryType { page_size_log2: Some(0), ..SLOT };
                    ensure!(is_exact || memory == SLOT, "memory {} is not `(memory i64 0)`", uses.len());
                    uses.push(SlotUse { stores: false, reach: (!is_exact).then_some(0) });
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
                    let operator = operator?;
                    if let Some(slot) = slot_written(&operator) {
                        uses.get_mut(slot as usize).context("a memory is imported")?.stores = true;
                    }
                    if let Some(MemArg { memory, offset, max_align, .. }) = memory_argument(&operator)
                        && let Some(reach) = &mut uses.get_mut(memory as usize).context("a memory is imported")?.reach
                    {
                        // The natural alignment of every load and store is its size.
                        let end = offset.saturating_add(1 << max_align);
                        ensure!(end <= abi::REACH_LIMIT.into(), "an access to memory {memory} reaches too far");
                        *reach = (*reach).max(end as usize);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(uses)
}

fn memory_argument(operator: &Operator) -> Option<MemArg> {
    macro_rules! field {
        (memarg $value:ident) => {
            return Some(*$value)
        };
        ($other:ident $value:ident) => {
            _ = $value
        };
    }
    macro_rules! search {
        ($(@$proposal:ident $name:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident ($($notes:tt)*))*) => {
            #[allow(unreachable_code, unused_variables, reason = "some operators have fields after the one that is sought")]
            match operator {
                $(Operator::$name $({ $($field),* })? => { $($(field!($field $field);)*)? })*
                _ => {}
            }
        };
    }
    wasmparser::for_each_operator!(search);
    None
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
