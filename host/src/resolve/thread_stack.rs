//! The compiler runs on a stack of its own, and CPython answers its questions on the thread's.

use kernbox_compiler::types::{Constant, ObjectId, Type};
use kernbox_compiler::{Argument, Attributes, Binding, FunctionSource, Refusal, Resolver};
use kernbox_runtime::stack::on_thread_stack;

pub struct OnThreadStack<'a, R>(pub &'a mut R);

macro_rules! forward {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        #[deny(clippy::missing_trait_methods)]
        impl<R: Resolver> Resolver for OnThreadStack<'_, R> {
            $(fn $method(&mut self, $($argument: $ty),*) -> $result {
                on_thread_stack(|| self.0.$method($($argument),*))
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
    can_take_apart(instance: ObjectId) -> bool;
    take_apart(instance: ObjectId) -> Answer;
    watch(owner: ObjectId, name: &str, is_attribute: bool) -> ();
    note_cached(function: ObjectId) -> ();
    class_of(object: ObjectId) -> Result<Constant, Refusal>;
    is_virtual_subclass(class: &Constant, base: ObjectId) -> Result<bool, Refusal>;
    standard_attributes(name: &str) -> Option<Attributes>;
    default(owner: ObjectId, parameter: &str) -> Answer;
    is_overloaded(function: &Constant) -> bool;
    implementation(function: &Constant, arguments: &[Argument]) -> Answer;
    adds_attribute(name: &str) -> bool;
    added_attribute(owner: &Type, name: &str) -> Answer;
}
