//! Compiles numeric Python to WebAssembly SIMD.
//!
//! Text and types go in; a module, its calling layout and remarks come out. This crate knows
//! nothing of Wasmtime, CPython, files or threads.

#![forbid(unsafe_code)]

mod interface;
pub mod types;

pub use interface::*;
pub use num_bigint::BigInt;

/// The stack that [`compile`] and [`infer`] need for the deepest source within the limits.
pub const STACK_BYTES: usize = 256 << 20;

pub fn compile(_request: &Request, _resolver: &mut dyn Resolver) -> Result<Compiled, Diagnostic> {
    unimplemented!()
}

/// Runs type inference alone.
pub fn infer(_request: &Request, _resolver: &mut dyn Resolver) -> Result<Inference, Diagnostic> {
    unimplemented!()
}

/// The names of the passes that [`Settings::disabled_passes`] accepts.
pub fn optional_passes() -> Vec<&'static str> {
    unimplemented!()
}

/// The text form of a module.
pub fn wat(_wasm: &[u8]) -> String {
    unimplemented!()
}

pub mod library {
    /// The modules whose members a resolver answers with `Constant::Library`.
    pub const MODULES: &[&str] = &["builtins", "math", "cmath", "operator", "numpy", "numpy.linalg", "numpy.fft", "numpy.random", "numpy.lib", "numpy.lib.stride_tricks", "kernbox"];

    /// Every qualified name that the library implements, with the first line of its docstring.
    pub fn entries() -> Vec<(String, String)> {
        unimplemented!()
    }

    /// Replaces the built-in library's files, as (path below `library/`, text), before its first use.
    pub fn replace_sources(_files: Vec<(String, String)>) {
        unimplemented!()
    }
}
