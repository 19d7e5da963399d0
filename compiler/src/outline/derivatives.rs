//! `grad` and its relatives at the top level, where they make a kernel of a function.

use super::decorators::{Decorator, mistake};
use super::reader::Reader;
use super::{Compound, Kernel, Outcome, Parameter, ParameterKind, Value};
use crate::types::{Constant, ObjectId};

pub const MAKERS: [&str; 4] = ["grad", "hessian", "jacobian", "value_and_grad"];

impl Reader<'_> {
    pub fn derivative(&mut self, decorator: &Decorator, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        let name = decorator.name;
        if decorator.arguments.len() + decorator.options.len() > 1
            || decorator.options.keys().any(|it| &**it != "argnums")
        {
            return Err(mistake(format!("`{name}` takes a function and `argnums`")));
        }
        let positions = match decorator.arguments.first().or(decorator.options.get("argnums")) {
            None => Some("0".into()),
            Some(given) if let Some(items) = given.as_sequence() => {
                let listed: Option<String> = items.iter().map(|it| Some(format!("{}, ", it.as_integer()?))).collect();
                listed.map(|listed| format!("({listed})"))
            }
            Some(given) => given.as_integer().map(|position| position.to_string()),
        };
        let positions = positions.ok_or_else(|| mistake("`argnums` must be an integer or a tuple of integers"))?;
        let [declared, passed] = spelled(&kernel.parameters);
        kernel.source.options.iter_mut().for_each(|options| options.locals.clear());
        let target = [Constant::Library(format!("kernbox.{name}").into()), Constant::Function(function)];
        self.forward(kernel, Value::Compound(Compound::Tuple, target.map(Value::Constant).into()), |target| {
            format!("lambda {declared}: {target}[0]({target}[1], {positions})({passed})")
        })
    }
}

/// The parameters as a lambda declares them, and as it passes them on.
fn spelled(parameters: &[Parameter<Value>]) -> [String; 2] {
    let (mut declared, mut passed, mut has_star) = (Vec::new(), Vec::new(), false);
    for Parameter { name, kind, .. } in parameters {
        let is_rest = *kind == ParameterKind::Rest;
        let is_keyword = *kind == ParameterKind::KeywordOnly;
        declared.extend((is_keyword && !has_star).then(|| "*".into()));
        has_star |= is_rest || is_keyword;
        declared.push(format!("{}{name}", if is_rest { "*" } else { "" }));
        passed.push(if is_keyword { format!("{name}={name}") } else { declared[declared.len() - 1].clone() });
    }
    [declared, passed].map(|list: Vec<String>| list.join(", "))
}
