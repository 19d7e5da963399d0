//! The one Wasmtime engine, made on first use.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use kernbox_compiler::abi;
use wasmtime::{Config, Linker};

use crate::instance::State;
use crate::memory::WindowCreator;
use crate::{imports, signals};

/// The stack that a module may use. It holds the deepest recursion with frames of 6 KiB.
pub const WASM_STACK_BYTES: usize = 64 << 20;

pub fn config() -> Config {
    let mut config = Config::new();
    config
        .wasm_memory64(true)
        .wasm_multi_memory(true)
        .wasm_custom_page_sizes(true)
        .wasm_simd(true)
        .wasm_relaxed_simd(true)
        .relaxed_simd_deterministic(true)
        .wasm_branch_hinting(true)
        .wasm_wide_arithmetic(true);
    // A memory is a window on someone else's bytes, and moves on rebinding. Its guard is the end of those bytes.
    config
        .with_host_memory(Arc::new(WindowCreator))
        .memory_may_move(true)
        .memory_reservation(0)
        .memory_reservation_for_growth(0)
        .memory_guard_size(abi::REACH_LIMIT.into())
        .guard_before_linear_memory(false)
        .memory_init_cow(false);
    // Errors carry their own source positions, so nothing reads these tables.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).debug_symbols(false);
    config.native_unwind_info(false);
    config.max_wasm_stack(WASM_STACK_BYTES).async_stack_size(WASM_STACK_BYTES);
    // A forked child has no Mach ports.
    config.macos_use_mach_ports(false);
    // SAFETY: the guards hide a process's memory from its guests, and here the guest's author owns the process.
    unsafe { config.cranelift_flag_set("enable_heap_access_spectre_mitigation", "false") };
    config
}

/// The runtime's imports, and through them the engine.
pub fn linker() -> Result<&'static Linker<State>> {
    static LINKER: LazyLock<wasmtime::Result<Linker<State>>> =
        LazyLock::new(|| imports::linker(&signals::new_engine(&config())?));
    LINKER.as_ref().map_err(|error| anyhow!("Wasmtime cannot start: {error:#}"))
}
