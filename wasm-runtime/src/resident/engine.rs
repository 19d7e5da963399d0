//! The engines for untrusted modules, made on first use.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use kernbox_compiler::Compiled;
use wasmparser::{Parser, Payload};
use wasmtime::{Config, Linker, WasmFeatures};

use crate::engine::WASM_STACK_BYTES;
use crate::instance::State;
use crate::system::heaps::HeapCreator;
use crate::system::pages::{ADDRESSES, GUARD};
use crate::{imports, signals};

/// All are in Wasmtime's tier 1, which its security policy covers.
const FEATURES: WasmFeatures = WasmFeatures::FLOATS
    .union(WasmFeatures::MUTABLE_GLOBAL)
    .union(WasmFeatures::SIGN_EXTENSION)
    .union(WasmFeatures::SATURATING_FLOAT_TO_INT)
    .union(WasmFeatures::MULTI_VALUE)
    .union(WasmFeatures::BULK_MEMORY)
    .union(WasmFeatures::SIMD)
    .union(WasmFeatures::RELAXED_SIMD);

/// How much stack a module gets. The limit belongs to the engine, and a large stack takes time to map,
/// so there is an engine for each. A module that wrongly claims to be shallow only overflows sooner.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    Shallow,
    Recursive,
}

static LINKERS: [OnceLock<wasmtime::Result<Linker<State>>>; 2] = [const { OnceLock::new() }; 2];

impl Depth {
    pub fn of(compiled: &Compiled) -> Self {
        if compiled.recursive { Self::Recursive } else { Self::Shallow }
    }

    pub fn wasm_stack_bytes(self) -> usize {
        match self {
            Self::Shallow => 1 << 20,
            Self::Recursive => WASM_STACK_BYTES,
        }
    }

    pub fn config(self) -> Config {
        let mut config = Config::new();
        config.wasm_features(WasmFeatures::all(), false).wasm_features(FEATURES, true).relaxed_simd_deterministic(true);
        config
            .with_host_memory(Arc::new(HeapCreator))
            .memory_may_move(false)
            .memory_reservation(ADDRESSES as u64)
            .memory_guard_size(GUARD as u64)
            .memory_init_cow(false);
        config.epoch_interruption(true);
        config.max_wasm_stack(self.wasm_stack_bytes()).async_stack_size(self.wasm_stack_bytes());
        // A limit stops a module anywhere, and only a backtrace can tell where.
        config.wasm_backtrace_max_frames(NonZeroUsize::new(8)).debug_symbols(false);
        config.native_unwind_info(false).macos_use_mach_ports(false);
        config
    }

    pub fn linker(self) -> Result<&'static Linker<State>> {
        let linker = LINKERS[self as usize].get_or_init(|| imports::linker(&signals::new_engine(&self.config())?));
        linker.as_ref().map_err(|error| anyhow!("Wasmtime cannot start: {error:#}"))
    }
}

pub(super) fn advance_epochs() {
    LINKERS
        .iter()
        .filter_map(|linker| linker.get()?.as_ref().ok())
        .for_each(|linker| linker.engine().increment_epoch());
}

/// Refuses what would run, or take memory, outside the limits of a call.
pub fn check_sections(wasm: &[u8]) -> Result<()> {
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::StartSection { .. } => bail!("a module may not have a start function"),
            Payload::TableSection(_) | Payload::DataSection(_) => bail!("a module may not have tables or data"),
            Payload::MemorySection(memories) => {
                for memory in memories {
                    ensure!(
                        matches!(memory?, memory if memory.initial == 0 && memory.maximum.is_none()),
                        "the heap must be `(memory 0)`"
                    );
                }
            }
            _ => {}
        }
    }
    Ok(())
}
