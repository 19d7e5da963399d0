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
use crate::instance::{Instance, Pool};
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
    /// Of the array that stands for it.
    word_count: usize,
    /// An address that it has had, and the bytes that `carray` asked for there. C tends to pass one buffer again and
    /// again, and lending as much at once saves moving a memory's bounds twice in each call.
    last: [AtomicUsize; 2],
}

/// The parameters and the result of a C function.
pub struct CSignature {
    parameters: Vec<Parameter>,
    result: Option<Number>,
    last_calls: Pool<LastCall>,
}

/// C tends to call again and again with other numbers alone, so a call is left standing for the next.
#[derive(Default)]
struct LastCall {
    frame: Borrowing<'static>,
    /// As C passed them.
    words: Vec<u64>,
    /// Present if the call can be repeated.
    instance: Option<Box<Instance>>,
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
                let (item_size, word_count) = (array.dtype.size(), ty.word_count());
                Some(Parameter::Pointer(Pointer { item_size, word_count, last: Default::default() }))
            }
            _ => number(ty).map(Parameter::Number),
        };
        let parameters = arguments.iter().map(parameter).collect::<Option<_>>()?;
        let result = if *result == Type::NONE { None } else { Some(number(result)?) };
        Some(Self { parameters, result, last_calls: Pool::of(None) })
    }

    pub fn result(&self) -> Option<Number> {
        self.result
    }

    /// Runs a program that takes such arguments, and then these hidden inputs. Returns the word of the result, or else
    /// what `report` makes of the failure.
    ///
    /// # Safety
    ///
    /// Until this returns, each pointer among the words must be null, or valid for its first element and for all
    /// that the kernel gives to `carray`. What `inputs` lends must be kept as long.
    #[inline(always)]
    pub unsafe fn run<E>(
        &self,
        program: &Program,
        (words, inputs): (&[u64], Option<&Arguments>),
        limits: Limits,
        embedder: &mut dyn Embedder,
        report: impl FnOnce(anyhow::Result<Outcome>) -> E,
    ) -> Result<u64, E> {
        let mut last = self.last_calls.take().unwrap_or_default();
        let mut host = Extending { embedder, signature: self, words, has_extended: false };
        let LastCall { frame, words: earlier, instance } = &mut *last;
        let waiting = instance.take().filter(|waiting| waiting.is_of(program.compiled()));
        let ended = match waiting {
            Some(mut waiting) if inputs.is_none() && self.renew_numbers(frame, earlier, words) => {
                // SAFETY: the last call had only borrowed, and its pointers are those that the caller promises for.
                program.enter(&mut waiting, |waiting| unsafe { waiting.repeat(frame.words(), limits, &mut host) });
                waiting
            }
            waiting => {
                waiting.into_iter().for_each(|waiting| program.take_back(waiting));
                words.clone_into(earlier);
                // SAFETY: the caller's promise.
                match unsafe { self.run_anew(program, frame, inputs, limits, &mut host) } {
                    Ok(ended) => ended,
                    Err(error) => return Err(report(Err(error))),
                }
            }
        };
        let Some(result) = ended.first_result() else { return Err(report(Ok(Outcome::on(program, ended)))) };
        if inputs.is_none() && !host.has_extended && ended.has_only_borrowed() {
            *instance = Some(ended);
        } else {
            program.take_back(ended);
        }
        self.last_calls.put(last);
        Ok(result)
    }

    /// Puts the numbers among the words into the frame of a call that had `earlier`. Returns whether the pointers are the same.
    #[inline(always)]
    fn renew_numbers(&self, frame: &mut Borrowing, earlier: &[u64], words: &[u64]) -> bool {
        let mut position = 0;
        for ((parameter, &word), &before) in self.parameters.iter().zip(words).zip(earlier) {
            match parameter {
                Parameter::Number(_) => frame.set(position, word),
                Parameter::Pointer(_) if word != before => return false,
                Parameter::Pointer(pointer) => position += pointer.word_count - 1,
            }
            position += 1;
        }
        true
    }

    /// # Safety
    ///
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_anew(
        &self,
        program: &Program,
        frame: &mut Borrowing,
        inputs: Option<&Arguments>,
        limits: Limits,
        host: &mut Extending,
    ) -> anyhow::Result<Box<Instance>> {
        frame.clear();
        for (parameter, &word) in self.parameters.iter().zip(host.words) {
            let Parameter::Pointer(Pointer { item_size, last: [address, bytes], .. }) = parameter else {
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
        program.run(frame, limits, host).0.map(Outcome::into_instance)
    }
}

/// The embedder of a call from C. It alone has the routine that extends a loan.
struct Extending<'a> {
    embedder: &'a mut dyn Embedder,
    signature: &'a CSignature,
    words: &'a [u64],
    has_extended: bool,
}

impl Extending<'_> {
    /// `pointer.extend(position, buffer, bytes)`
    fn extend(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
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
        self.has_extended = true;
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
