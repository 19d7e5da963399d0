//! Generators that keep their state in a buffer, so that any code can go on with them at any time.
//!
//! The generator is lowered as usual, with a suspension as the consumer of its items, and
//! [`ir::into_machine`] makes two functions of that: one that starts it and one that resumes it.

use super::outline::InstanceKey;
use crate::FloatErrors;
use crate::ir::{self, Builder, Kind, Op, Primitive, Resumer};
use crate::lower::flow::{Consumer, Exception, Exit, GENERATOR, place_in, place_value};
use crate::lower::join::Shape;
use crate::lower::scopes::{Place, Way};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop, VALUE_LIMIT};
use crate::types::{Constant, Type};

/// What is known of a machine's code.
#[derive(Clone)]
pub struct Machine {
    /// `None` until one is made. Code that takes it from a container may be lowered before that.
    starter: Option<ir::FunctionId>,
    float_errors: FloatErrors,
    /// Whether some `yield` is where closing the generator would run code.
    pub cleans_up: bool,
}

impl Value {
    pub fn is_machine(&self) -> bool {
        place_in(&self.ty, ".machine").is_some()
    }
}

impl Lowering<'_> {
    /// A machine that takes the place of a fresh generator.
    pub(in crate::lower) fn machine(&mut self, generator: &Value) -> Flow<Value> {
        self.use_up(generator);
        let call = Value::tuple(generator.parts()[..2].to_vec());
        let (machine, code) = self.start_machine(&call, &mut |this, call| {
            let [function, arguments] = call.parts().try_into().expect("there are two");
            Ok(this.fresh_generator(function, arguments.parts()))
        })?;
        if code.cleans_up {
            let message =
                "only one loop can use a generator that has a `finally`, or catches BaseException, around a `yield`";
            return Err(self.error(
                "unsupported",
                message,
                "make a list of it, or move the `try` to the code that uses it",
            ));
        }
        Ok(machine)
    }

    /// A machine for the items of what `prepare` makes of a value. That much runs at once.
    pub(in crate::lower) fn start_machine(
        &mut self,
        given: &Value,
        prepare: &mut dyn FnMut(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<(Value, Machine)> {
        let environment = self.environment(&given.ty, true);
        let inputs = Value::tuple([given.clone(), environment.value.clone()]);
        self.hand_over_generators(&inputs.ty);
        self.note_shared(&inputs);
        self.lose_origins(&inputs);
        let key = self.persistent.places.of(Way::Instance(InstanceKey {
            function: Constant::Library(GENERATOR.into()),
            arguments: inputs.ty.clone(),
            declared_result: None,
            setting: Some((self.frame().options.clone(), self.control.context, self.frame().ignores_float_errors)),
        }));
        if self.machine_code(key)?.starter.is_none() {
            self.compile_machine(key, &inputs.ty, &mut |this, inputs| {
                let [given, passed] = inputs.parts().try_into().expect("there are two");
                this.in_environment(&environment, &passed, |this| {
                    this.receive_generators(&inputs.ty);
                    let iterable = prepare(this, given)?;
                    this.suspend_at_each(&iterable, key)
                })
            })?;
        }
        if let Some(error) = &self.calls.instances[&key].error {
            return Err(Stop::Error(error.clone()));
        }
        let code = self.machine_code(key)?.clone();
        let state =
            self.produce(Kind::Call(code.starter.expect("it has been compiled")), &inputs.words, Primitive::Buffer);
        Ok((Value::library_object(GENERATOR, [(".state", Value::buffer(state)), (".machine", place_value(key))]), code))
    }

    fn machine_code(&mut self, key: Place) -> Flow<&mut Machine> {
        let float_errors = self.control.context.float_errors;
        if !self.calls.instances.contains_key(&key) {
            // The state, whether to close it, and the depth of calls.
            let parameters = [Primitive::Buffer, Primitive::Bool, Primitive::I64].map(|it| self.values.anchored(it));
            let resumer = self.new_function("resume".into(), parameters.into(), false);
            self.declare_instance(key, resumer, Some(Machine { starter: None, float_errors, cleans_up: false }));
            let Exit { label, variable, .. } = self.calls.instances[&key].exit;
            self.widen_variable(variable, &Shape::of_type(Type::NONE));
            let ty = self.persistent.type_variables.peek(variable);
            let finished = self.zeros(&ty).words;
            self.functions[resumer.0].body = self.nested(|this| this.jump(label, &finished)).0;
            self.set_result(resumer, &ty);
        }
        if self.calls.instances[&key].machine.as_ref().is_some_and(|code| code.float_errors != float_errors) {
            let message = "a generator that several places use must stay under one `np.errstate`";
            return Err(self.error("unsupported", message, "keep its `yield` and its uses on one side of the `with`"));
        }
        Ok(self.calls.instances.get_mut(&key).and_then(|it| it.machine.as_mut()).expect("the key is a machine's"))
    }

    fn compile_machine(
        &mut self,
        key: Place,
        inputs: &Type,
        lower: &mut dyn FnMut(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let (given, resumer) = (self.fresh_words(inputs), self.calls.instances[&key].function);
        let starter = self.new_function("start".into(), given.to_vec(), false);
        self.functions[starter.0].results = vec![Primitive::Buffer.into()];
        self.machine_code(key)?.starter = Some(starter);
        let (parameters, inputs) = (self.functions[resumer.0].parameters.clone(), self.assemble(inputs, &given));
        let (body, ty) = self.lower_instance(key, parameters[2], |this| {
            lower(this, inputs).err().unwrap_or_else(|| this.leave_instance(&Value::none()))
        });
        if self.calls.instances[&key].error.is_none() {
            let (label, start, finished) =
                (self.functions[resumer.0].label, self.functions[starter.0].label, self.zeros(&ty));
            let code = Resumer { label, parameters: &parameters, finished: &finished.words };
            let bodies = ir::into_machine(&mut self.values, body, (&given, start), &code, VALUE_LIMIT);
            self.require_room(0)?;
            let [starting, resuming] = bodies.unwrap_or_default();
            (self.functions[starter.0].body, self.functions[resumer.0].body) = (starting, resuming);
        }
        Ok(())
    }

    /// The body of a machine, which has not begun until it is first resumed.
    fn suspend_at_each(&mut self, iterable: &Value, key: Place) -> Flow<()> {
        self.suspend(None, key)?;
        self.iterate(iterable, Consumer::Machine(key))
    }

    /// Returns from a machine's function with an item. The code that follows runs when it is resumed.
    pub(in crate::lower) fn suspend(&mut self, item: Option<Value>, key: Place) -> Flow<()> {
        let words = item.map(|item| self.outcome_words(&Value::tuple([item]))).transpose()?.unwrap_or_default();
        self.append(Kind::Suspend(0), &words, &[]);
        let cleans_up = self.minds_closing()?;
        self.machine_code(key)?.cleans_up |= cleans_up;
        let is_closing = self.functions[self.calls.instances[&key].function.0].parameters[1];
        let close = |this: &mut Self, is_closing| {
            if is_closing { Err(this.raise(Exception::closing())) } else { Ok(Value::none()) }
        };
        self.conditional(is_closing, close).map(drop)
    }

    /// Goes on with a machine, or closes it. The result is a tuple of its next item, or None once it has ended.
    pub(in crate::lower) fn resume(&mut self, machine: &Value, is_closing: ir::Value) -> Flow<Value> {
        let key =
            place_in(&machine.ty, ".machine").ok_or_else(|| self.library_error("only a machine can be resumed"))?;
        self.machine_code(key)?;
        let (state, zero) = (machine.words[0], self.values.int(0));
        let position = self.produce(Kind::Load { speculable: false }, &[state, zero], Primitive::I64);
        let is_suspended = self.values.with_constant(Op::NotEqual, position, ir::RUNNING);
        self.check(is_suspended, "ValueError", "generator already executing", &[])?;
        self.call_instance(key, [state, is_closing].into_iter().collect())
    }
}
