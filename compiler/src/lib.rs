//! Compiles numeric Python to WebAssembly SIMD.
//!
//! Text and types go in; a module, its calling layout and remarks come out. This crate knows
//! nothing of Wasmtime, CPython, files or threads. A kernel passes through `syntax`, `lower`,
//! `passes` and `emit`, in that order.

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod interface;
mod ir;
pub mod library;
mod lower;
pub mod outline;
mod passes;
mod source;
mod syntax;
pub mod types;

pub use interface::*;
pub use num_bigint::BigInt;
pub use passes::optional_passes;

/// The stack that [`compile`] and [`infer`] need for the deepest source within the limits.
pub const STACK_BYTES: usize = 8 << 20;

pub fn compile(request: &Request, resolver: &mut dyn Resolver, watch: Watch) -> Result<Compiled, Diagnostic> {
    until_stopped(|| {
        let lower::Lowered { mut module, mut compiled, .. } = lower::lower(request, resolver, &watch)?;
        passes::run(&mut module, &request.settings, &mut compiled)?;
        let mut passed =
            request.arguments.iter().chain(compiled.inputs.iter().map(|(_, ty)| ty)).chain(&compiled.objects);
        let has_read_only_data = passed.any(types::Type::may_be_read_only) || module.uses_constants_buffer();
        emit::emit(&module, &request.settings, has_read_only_data, &mut compiled);
        Ok(compiled)
    })
}

/// Only the types that [`compile`] would find.
pub fn infer(request: &Request, resolver: &mut dyn Resolver, watch: Watch) -> Result<Inference, Diagnostic> {
    until_stopped(|| lower::infer(request, resolver, &watch))
}

/// The Rust source of the math functions that a kernel calls, for the runtime's [`abi::Import::Math`].
pub fn math_as_rust(request: &Request, resolver: &mut dyn Resolver) -> Result<String, Diagnostic> {
    let lower::Lowered { mut module, mut compiled, .. } = lower::lower(request, resolver, &Watch::default())?;
    passes::run(&mut module, &request.settings, &mut compiled)?;
    Ok(emit::math_as_rust(&mut module, &compiled.constants))
}

/// The text form of a module.
pub fn wat(wasm: &[u8]) -> String {
    wasmprinter::print_bytes(wasm).unwrap_or_else(|error| format!(";; not a valid module: {error}"))
}
