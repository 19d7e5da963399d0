//! Lets C call a kernel.
//!
//! A pointer arrives with no extent. The call borrows its first element, as an array, and `carray` then asks for more
//! with the routine `pointer.extend`. So Wasm checks each access against what the kernel's author has declared.

mod entry;

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernbox_compiler::RoutineId;
use kernbox_compiler::types::{Number, Type};

pub use self::entry::{Callee, EntryPoint};
use crate::random::Draw;
use crate::{
    Arguments, Borrowing, Buffers, Embedder, Failure, Geometry, LastingTable, Limits, Outcome, Program, RoutineCall,
    TaskRoutines,
};

enum Parameter {
    Number(Number),
    Pointer(Pointer),
}

struct Pointer {
    item_size: usize,
    /// An address that it has had, and the bytes that `carray` asked for there. C tends to pass one buffer again and
    /// again, and lending as much at once saves moving a memory's bounds twice in each call.
    last: [AtomicUsize; 2],
}

/// The parameters and the result of a C function.
pub struct CSignature {
    parameters: Vec<Parameter>,
    result: Option<Number>,
}

impl CSignature {
    /// A vector stands for a pointer. `None` if C has no such type.
    pub fn new(arguments: &[Type], result: &Type) -> Option<Self> {
        let number = |ty: &Type| match ty {
            Type::Scalar(scalar) => Some(scalar.number).filter(|&number| entry::machine_type(number).is_some()),
            _ => None,
        };
        let parameter = |ty: &Type| match ty {
            Type::Array(array) if array.rank == 1 => {
                Some(Parameter::Pointer(Pointer { item_size: array.dtype.size(), last: Default::default() }))
            }
            _ => number(ty).map(Parameter::Number),
        };
        let parameters = arguments.iter().map(parameter).collect::<Option<_>>()?;
        Some(Self { parameters, result: if *result == Type::NONE { None } else { Some(number(result)?) } })
    }

    pub fn result(&self) -> Option<Number> {
        self.result
    }

    /// Runs a program that takes such arguments, and then these hidden inputs.
    ///
    /// # Safety
    ///
    /// Until `conclude` returns, each pointer among the words must be null, or valid for its first element and for all
    /// that the kernel gives to `carray`. What `inputs` lends must be kept as long.
    pub unsafe fn run(
        &self,
        program: &Program,
        (words, inputs): (&[u64], Option<&Arguments>),
        limits: Limits,
        embedder: &mut dyn Embedder,
        conclude: &mut dyn FnMut(anyhow::Result<Outcome>),
    ) {
        let mut frame = Borrowing::default();
        for (parameter, &word) in self.parameters.iter().zip(words) {
            let Parameter::Pointer(Pointer { item_size, last: [address, bytes] }) = parameter else {
                frame.push(word);
                continue;
            };
            let known = if address.load(Relaxed) == word as usize { bytes.load(Relaxed) } else { 0 };
            let length = if word == 0 { 0 } else { known.checked_div(*item_size).unwrap_or(0).max(1) };
            let geometry = Geometry { shape: &[length], strides: &[*item_size as isize], item_size: *item_size };
            // SAFETY: the caller's promise. The kernel reaches beyond the first element only through `carray`.
            unsafe { frame.push_array(with_exposed_provenance_mut(word as usize), geometry, true) };
        }
        if let Some(inputs) = inputs {
            // SAFETY: the caller's promise.
            unsafe { frame.append(inputs) };
        }
        conclude(program.run(&mut frame, limits, &mut Extending { embedder, signature: self, words }).0);
    }
}

/// The embedder of a call from C. It alone has the routine that extends a loan.
struct Extending<'a> {
    embedder: &'a mut dyn Embedder,
    signature: &'a CSignature,
    words: &'a [u64],
}

impl Extending<'_> {
    /// `pointer.extend(position, buffer, bytes)`
    fn extend(&self, call: &mut RoutineCall) -> Result<(), Failure> {
        let misfit = || Failure::fault("only a pointer's loan can be extended");
        let &[position, handle, bytes] = call.arguments else { return Err(misfit()) };
        let found = self.signature.parameters.iter().zip(self.words).nth(position as usize);
        let Some((Parameter::Pointer(pointer), &address)) = found else { return Err(misfit()) };
        let wanted = address as usize..address.saturating_add(bytes) as usize;
        // SAFETY: `run` was promised that the pointer is valid for these bytes.
        if !unsafe { call.buffers.extend_loan(handle, wanted) }? {
            let message = "this array would overlap with what another pointer or a global array begins later";
            return Err(call.raise("builtins.ValueError", message));
        }
        pointer.last.iter().zip([address, bytes]).for_each(|(last, now)| last.store(now as usize, Relaxed));
        Ok(())
    }
}

#[deny(clippy::missing_trait_methods)]
impl Embedder for Extending<'_> {
    fn claim(&mut self, claims: &[u64], limits: Limits) -> Result<(), Failure> {
        self.embedder.claim(claims, limits)
    }

    fn draw(&mut self, key: u64, what: Draw) -> Result<u64, Failure> {
        self.embedder.draw(key, what)
    }

    fn begin_parallel_draws(&mut self) -> Result<Option<TaskRoutines>, Failure> {
        self.embedder.begin_parallel_draws()
    }

    fn end_parallel_draws(&mut self) {
        self.embedder.end_parallel_draws();
    }

    fn lasting_table(&mut self) -> Option<LastingTable> {
        self.embedder.lasting_table()
    }

    fn begin(&mut self, frame: &Arguments) {
        self.embedder.begin(frame);
    }

    fn poll(&mut self) -> Result<(), Failure> {
        self.embedder.poll()
    }

    fn pause(&mut self, buffers: &mut Buffers) -> Result<(), Failure> {
        self.embedder.pause(buffers)
    }

    fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
        if call.routine.id == RoutineId::ExtendPointer { self.extend(call) } else { self.embedder.routine(call) }
    }
}
