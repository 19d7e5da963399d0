//! A generator that a kernel returns. It is a machine, which the embedder resumes through a function of its own.

use super::Callee;
use crate::ir::{self, Builder, Kind, Primitive};
use crate::lower::flow::place_in;
use crate::lower::value::{Value, word_types};
use crate::lower::{Flow, Lowering};
use crate::types::Type;

impl Lowering<'_> {
    /// The call itself runs as part of the machine, so that the generator may use any of its variables.
    pub(in crate::lower) fn generator_for_embedder(&mut self, callee: &Callee, arguments: Vec<Value>) -> Flow<Value> {
        let call = &mut |this: &mut Self, arguments: Value| this.invoke(callee.clone(), arguments.parts());
        let (machine, code) = self.start_machine(&Value::tuple(arguments), true, call)?;
        let instance = &self.calls.instances[&place_in(&machine.ty, ".machine").expect("it is a machine")];
        let (resumer, step) = (instance.function, self.persistent.type_variables.read(instance.exit.variable));

        let given = Type::Tuple([Type::Scalar(crate::types::Scalar::BOOL), machine.ty.clone()].into());
        let (parameters, given) = self.fresh_encoded(&given, ir::Origin::Unknown);
        let function = self.new_function("resume".into(), parameters.into_vec(), false);
        let (label, depth, results) = (self.functions[function.0].label, self.values.int(0), self.fresh_packed(&step));
        let (body, words) = self.nested(|this| {
            let arguments = [&[given.words[1], given.words[0]], &given.words[2..], &[depth]].concat();
            let code = this.functions[resumer.0].clone();
            match ir::size(&code.body) <= super::outline::COPIED_SIZE {
                true => this.inline_call(&code, &arguments, &results),
                false => this.append(Kind::Call(resumer), &arguments, &results),
            }
            let words = this.encode(&results);
            this.jump(label, &words);
            words
        });
        self.functions[function.0].body = body;
        self.functions[function.0].results = words.iter().map(|&word| self.values.ty(word)).collect();
        let buffers =
            word_types(&step).into_iter().enumerate().filter(|(_, (primitive, _))| *primitive == Primitive::Buffer);
        let buffers = buffers.map(|(position, _)| position).collect();
        let generator = crate::Generator { step, buffers, catches: code.catches, cleans_up: code.cleans_up };
        self.findings.generator = Some((function, generator));
        Ok(machine)
    }

    /// An item as Python gets it.
    pub(super) fn exported_item(&mut self, item: Value) -> Flow<Value> {
        self.require_exportable(&item.ty, "what a generator gives to Python")?;
        self.boxed_result(item)
    }
}
