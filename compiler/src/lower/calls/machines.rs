//! Generators that keep their state in a buffer, so that any code can go on with them at any time.
//!
//! The generator is lowered as usual, with a suspension as the consumer of its items, and
//! [`ir::into_machine`] makes two functions of that: one that starts it and one that resumes it.

use std::rc::Rc;

use super::outline::InstanceKey;
use crate::FloatErrors;
use crate::ir::{self, Builder, Kind, Op, Primitive};
use crate::lower::flow::{Consumer, Exception, Exit, GENERATOR, place_in, place_value};
use crate::lower::join::Shape;
use crate::lower::scopes::{Place, Way};
use crate::lower::value::{Value, Words, primitive_of};
use crate::lower::{Flow, Lowering, Stop, VALUE_LIMIT};
use crate::types::{Constant, Number, Scalar, Type};

/// What is known of a machine's code.
#[derive(Clone)]
pub struct Machine {
    /// `None` until its code is complete. What takes one from a container may be lowered even before that is begun.
    starter: Option<Rc<ir::Function>>,
    is_begun: bool,
    float_errors: FloatErrors,
    /// Whether some `yield` is where closing the generator would run code.
    pub(super) cleans_up: bool,
    pub(super) catches: bool,
    /// Whether it is the embedder that resumes it.
    is_exported: bool,
    /// Whether it stands for an iterator such as `itertools.chain`, which is no generator in Python.
    is_librarys: bool,
}

/// A type whose one word is this.
fn word_type(primitive: Primitive) -> Type {
    let number = Number::ALL.into_iter().find(|&it| it != Number::Float16 && primitive_of(it) == primitive);
    number.map_or(Type::Buffer, |number| Type::Scalar(Scalar::numpy(number)))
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
        let (machine, code) = self.start_machine(&call, false, &mut |this, call| {
            let [function, arguments] = call.parts().try_into().expect("there are two");
            Ok(this.fresh_generator(function, arguments.parts()))
        })?;
        let is_librarys = self.callee(&call.parts()[0])?.source.is_library;
        self.machine_code(place_in(&machine.ty, ".machine").expect("it is a machine"))?.is_librarys = is_librarys;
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
        is_exported: bool,
        prepare: &mut dyn FnMut(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<(Value, Machine)> {
        let environment = self.environment(&given.ty, true);
        let inputs = Value::tuple([given.clone(), environment.value.clone()]);
        self.hand_over_generators(&inputs.ty);
        self.note_shared(&inputs);
        let input_words = self.packed(&inputs);
        let key = self.persistent.places.of(Way::Instance(InstanceKey {
            function: Constant::Library(GENERATOR.into()),
            arguments: inputs.ty.clone(),
            declared_result: None,
            setting: Some((self.frame().options.clone(), self.control.context, self.frame().ignores_float_errors)),
        }));
        self.declare_machine(key, &input_words);
        if !self.machine_code(key)?.is_begun {
            self.machine_code(key)?.is_exported = is_exported;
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
        let state = self.values.new_buffer(ir::Origin::Allocated);
        let (stays_open, depth) = (self.values.bool(false), self.calls.depth.unwrap_or_else(|| self.values.int(0)));
        let arguments = [&[stays_open], &input_words[..], &[depth]].concat();
        match &code.starter {
            Some(starter) => self.inline_call(starter, &arguments, &[state]),
            // It makes others of its kind, and the size of their state is not known yet.
            None => {
                let function = self.deferred_starter(key);
                self.append(Kind::Call(function), &arguments, &[state]);
            }
        }
        // The words of the inputs travel with it, so that a loop which resumes it need not load them.
        let words = input_words
            .iter()
            .map(|&word| Value { ty: word_type(self.values.primitive(word)), words: [word].into_iter().collect() });
        let fields =
            [(".state", Value::buffer(state)), (".machine", place_value(key)), (".inputs", Value::tuple(words))];
        Ok((Value::library_object(GENERATOR, fields), code))
    }

    /// A function that will start a machine, once the code for that is complete.
    fn deferred_starter(&mut self, key: Place) -> ir::FunctionId {
        let function = self.new_function("start".into(), Vec::new(), false);
        self.calls.deferred_starters.push((key, function));
        function
    }

    fn declare_machine(&mut self, key: Place, inputs: &[ir::Value]) {
        if !self.calls.instances.contains_key(&key) {
            // The state, whether to close it, the inputs and the depth of calls.
            let primitives = [Primitive::Buffer, Primitive::Bool]
                .into_iter()
                .chain(inputs.iter().map(|&it| self.values.primitive(it)));
            let primitives: Vec<_> = primitives.chain([Primitive::I64]).collect();
            let parameters = primitives.into_iter().map(|primitive| self.values.anchored(primitive)).collect();
            let resumer = self.new_function("resume".into(), parameters, false);
            let float_errors = self.control.context.float_errors;
            self.declare_instance(
                key,
                resumer,
                Some(Machine {
                    starter: None,
                    is_begun: false,
                    float_errors,
                    cleans_up: false,
                    catches: false,
                    is_exported: false,
                    is_librarys: false,
                }),
            );
            let Exit { label, variable, .. } = self.calls.instances[&key].exit;
            self.widen_variable(variable, &Shape::of_type(Type::NONE));
            let ty = self.persistent.type_variables.peek(variable);
            let finished = self.packed_zeros(&ty);
            self.functions[resumer.0].body = self.nested(|this| this.jump(label, &finished)).0;
            self.set_result(resumer, &ty);
        }
    }

    fn packed_zeros(&mut self, ty: &Type) -> Words {
        let zeros = self.zeros(ty);
        self.packed(&zeros)
    }

    fn machine_code(&mut self, key: Place) -> Flow<&mut Machine> {
        let float_errors = self.control.context.float_errors;
        if self.calls.instances[&key]
            .machine
            .as_ref()
            .is_some_and(|code| code.float_errors != float_errors && !code.is_exported)
        {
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
        let (given, resumer) = (self.fresh_packed(inputs), self.calls.instances[&key].function);
        self.machine_code(key)?.is_begun = true;
        let parameters = &mut self.functions[resumer.0].parameters;
        parameters[2..2 + given.len()].copy_from_slice(&given);
        let (depth, inputs) = (parameters[2 + given.len()], self.unpacked(inputs, &given));
        let (body, ty) = self.lower_instance(key, depth, |this| {
            lower(this, inputs).err().unwrap_or_else(|| this.leave_instance(&Value::none()))
        });
        if self.calls.instances[&key].error.is_some() {
            return Ok(());
        }
        let finished = self.packed_zeros(&ty);
        self.functions[resumer.0].body = body;
        let starter = ir::into_machine(&mut self.values, &mut self.functions[resumer.0], &finished, VALUE_LIMIT);
        self.require_room(0)?;
        let starter = starter.ok_or_else(|| self.library_error("a machine exceeds a limit that lowering does not"))?;
        for (_, function) in self.calls.deferred_starters.extract_if(.., |(of, _)| *of == key) {
            let mut renaming = ir::Substitution::default();
            let parameters = renaming.renew(&mut self.values, &starter.parameters).into_vec();
            let label = renaming.renew_label(&mut self.values, starter.label);
            let body = renaming.body(&mut self.values, &starter.body);
            self.functions[function.0] = ir::Function { parameters, label, body, ..starter.clone() };
        }
        self.machine_code(key)?.starter = Some(starter.into());
        Ok(())
    }

    /// The body of a machine, which has not begun until it is first resumed.
    fn suspend_at_each(&mut self, iterable: &Value, key: Place) -> Flow<()> {
        self.suspend(None, key)?;
        self.iterate(iterable, Consumer::Machine(key))
    }

    /// Returns from a machine's function with an item. The code that follows runs when it is resumed.
    pub(in crate::lower) fn suspend(&mut self, item: Option<Value>, key: Place) -> Flow<()> {
        let item = match item {
            Some(item) if self.machine_code(key)?.is_exported => Some(self.exported_item(item)?),
            item => item,
        };
        let words = item.map(|item| self.outcome_words(&Value::tuple([item]))).transpose()?.unwrap_or_default();
        self.append(Kind::Suspend(0), &words, &[]);
        if !self.machine_code(key)?.is_exported {
            self.hide_variables();
        }
        let cleans_up = self.minds_closing()?;
        self.machine_code(key)?.cleans_up |= cleans_up;
        self.machine_code(key)?.catches |= self.control.has_handlers();
        let is_closing = self.functions[self.calls.instances[&key].function.0].parameters[1];
        let close = |this: &mut Self, is_closing| {
            if is_closing { Err(this.raise(Exception::closing())) } else { Ok(Value::none()) }
        };
        self.conditional(is_closing, close).map(drop)
    }

    /// Ends a machine whose generator has returned. Only the embedder can ask for the value.
    pub(in crate::lower) fn finish_machine(&mut self, result: Value, key: Place) -> Flow<()> {
        if result.is_none() || !self.machine_code(key)?.is_exported {
            return Ok(());
        }
        let result = self.exported_item(result)?;
        Err(self.leave_instance(&Value::tuple([result, Value::none()])))
    }

    /// Goes on with a machine, or closes it. The result is a tuple of its next item, or None once it has ended.
    pub(in crate::lower) fn resume(&mut self, machine: &Value, is_closing: ir::Value) -> Flow<Value> {
        let key =
            place_in(&machine.ty, ".machine").ok_or_else(|| self.library_error("only a machine can be resumed"))?;
        self.declare_machine(key, &machine.words[1..]);
        if self.machine_code(key)?.is_librarys && self.values.as_bool(is_closing) == Some(true) {
            return Err(self.raise(Exception::builtin(
                "AttributeError",
                "this iterator has no attribute 'close'",
                &[],
            )));
        }
        self.hide_variables();
        let (state, zero) = (machine.words[0], self.values.int(0));
        let position = self.produce(Kind::Load { speculable: false }, &[state, zero], Primitive::I64);
        let is_suspended = self.values.with_constant(Op::NotEqual, position, ir::RUNNING);
        self.check(is_suspended, "ValueError", "generator already executing", &[])?;
        self.call_instance(key, [&[state, is_closing], &machine.words[1..]].concat().into())
    }
}
