//! The runtime against modules written in WAT, including ones that no compiler should emit.

#![allow(unsafe_code)]

mod allocation;
mod borrowing;
mod control;
mod parallel;
mod resident;

use kernbox_compiler::abi::{IMPORT_MODULE, Import, memory_name};
use kernbox_compiler::types::{Scalar, Type};
use kernbox_compiler::{Compiled, Memory};
use kernbox_runtime::{Embedder, Failure, Geometry, Limits, Program};

type Frame = kernbox_runtime::Borrowing<'static>;

const INT: Type = Type::Scalar(Scalar::INT);

/// A module with every import, these slots, and an entry point of `parameters` words that returns one.
/// The entry point has the spare locals `$a`, `$b` and `$c`.
fn module(memories: &[Memory], parameters: usize, body: &str, other_fields: &str) -> Compiled {
    let mut text = String::from("(module");
    for import in Import::ALL {
        let (name, (inputs, outputs)) = (import.name(), import.arity());
        let (inputs, outputs) = (" i64".repeat(inputs), " i64".repeat(outputs));
        text += &format!(r#"(import "{IMPORT_MODULE}" "{name}" (func ${name} (param{inputs}) (result{outputs})))"#);
    }
    for slot in 0..memories.len() {
        text += &format!(r#"(memory (export "{}") i64 0 (pagesize 1))"#, memory_name(slot));
    }
    let parameters = " i64".repeat(parameters);
    text += &format!(
        r#"{other_fields} (func $kernel (export "kernel") (param{parameters}) (result i64)
           (local $a i64) (local $b i64) (local $c i64) {body}))"#
    );
    Compiled { wasm: wat::parse_str(text).unwrap(), result: INT, memories: memories.to_vec(), ..Compiled::default() }
}

fn program(memories: &[Memory], parameters: usize, body: &str) -> Program {
    Program::new(module(memories, parameters, body, "")).unwrap()
}

struct Idle;

impl Embedder for Idle {
    fn poll(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

fn words(words: &[u64]) -> Frame {
    let mut frame = Frame::default();
    words.iter().for_each(|&word| frame.push(word));
    frame
}

/// Lends bytes as an array of rank 1, which has five words.
fn lend(frame: &mut Frame, bytes: *mut [u8], writable: bool) {
    let geometry = Geometry { shape: &[bytes.len()], strides: &[1], item_size: 1 };
    // SAFETY: every test keeps its bytes until its calls are over.
    unsafe { frame.push_array(bytes.cast(), geometry, writable) };
}

fn run_with(program: &Program, mut frame: Frame, limits: Limits, embedder: &mut dyn Embedder) -> Result<u64, Failure> {
    let mut outcome = program.run(&mut frame, limits, embedder).0.unwrap();
    outcome.parts().0.map(|words| words[0]).map_err(Failure::clone)
}

fn run(program: &Program, frame: Frame) -> Result<u64, Failure> {
    run_with(program, frame, Limits::default(), &mut Idle)
}

#[track_caller]
fn assert_fault(result: Result<u64, Failure>, expected: &str) {
    assert!(matches!(&result, Err(Failure::Fault(cause)) if cause.contains(expected)), "{result:?}");
}
