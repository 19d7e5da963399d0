//! Runs the compiler on a stack of its own, since a thread's may be small, and its questions back on the thread's.
//! CPython 3.14.0 aborts on a stack that it does not know.

use corosensei::stack::DefaultStack;
use corosensei::{ScopedCoroutine, Yielder};
use kernbox_compiler::types::{Constant, ObjectId, Type};
use kernbox_compiler::{Argument, Attributes, Binding, FunctionSource, Refusal, Resolver, STACK_BYTES};

/// The way back to the thread's own stack.
pub struct ThreadStack<'a>(&'a Yielder<(), ()>);

/// The stack is mapped but not touched, so this costs microseconds. A panic passes through.
pub fn on_compiler_stack<T>(action: impl FnOnce(ThreadStack) -> T) -> std::io::Result<T> {
    let stack = DefaultStack::new(STACK_BYTES)?;
    let coroutine = ScopedCoroutine::with_stack(stack, |yielder, ()| action(ThreadStack(yielder)));
    Ok(coroutine.scope(|mut coroutine| coroutine.resume(()).as_return().expect("it never yields")))
}

/// A resolver that answers on the thread's stack.
pub struct OnThreadStack<'a, R>(pub ThreadStack<'a>, pub &'a mut R);

impl<R> OnThreadStack<'_, R> {
    fn ask<T>(&mut self, question: impl FnOnce(&mut R) -> T) -> T {
        struct SameThread<F>(F);
        // SAFETY: the closure never leaves this thread. The bound is there to keep it from using the yielder, and a
        // question has only the resolver and its arguments.
        unsafe impl<F> Send for SameThread<F> {}
        let question = SameThread(|| question(self.1));
        self.0.0.on_parent_stack(move || { question }.0())
    }
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        #[deny(clippy::missing_trait_methods)]
        impl<R: Resolver> Resolver for OnThreadStack<'_, R> {
            $(fn $method(&mut self, $($argument: $ty),*) -> $result {
                self.ask(|resolver| resolver.$method($($argument),*))
            })*
        }
    };
}

type Answer = Result<Option<Binding>, Refusal>;

forward! {
    function(function: ObjectId) -> Result<FunctionSource, Refusal>;
    name(function: ObjectId, name: &str) -> Answer;
    attribute(object: ObjectId, name: &str) -> Answer;
    member(class: ObjectId, name: &str) -> Answer;
    class_of(object: ObjectId) -> Result<Constant, Refusal>;
    is_virtual_subclass(class: &Constant, base: ObjectId) -> Result<bool, Refusal>;
    standard_attributes(name: &str) -> Option<Attributes>;
    as_time(object: ObjectId) -> Answer;
    default(owner: ObjectId, parameter: &str) -> Answer;
    is_overloaded(function: &Constant) -> bool;
    implementation(function: &Constant, arguments: &[Argument]) -> Answer;
    adds_attribute(name: &str) -> bool;
    added_attribute(owner: &Type, name: &str) -> Answer;
    should_stop() -> bool;
}
