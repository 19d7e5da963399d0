//! `functools.cache` and `lru_cache`, which the library implements around the function.

use super::decorators::{Decorator, mistake, names_of};
use super::reader::Reader;
use super::{Compound, Kernel, Outcome, ParameterKind, Value};
use crate::types::{Constant, ObjectId};

const USUAL_LIMIT: &str = "128";

impl Reader<'_> {
    pub fn cache(&mut self, decorator: &Decorator, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        let is_known = |option: &str| ["maxsize", "typed"].contains(&option) && decorator.name == "lru_cache";
        if decorator.arguments.len() > 2 || !decorator.options.keys().all(|option| is_known(option)) {
            return Err(mistake("only `lru_cache` takes arguments: `maxsize` and `typed`"));
        } else if kernel.parameters.iter().any(|it| matches!(it.kind, ParameterKind::Rest | ParameterKind::KeywordOnly))
        {
            return Err(mistake("a function with a cache cannot have `*` among its parameters"));
        }
        let limit = match decorator.arguments.first().or(decorator.options.get("maxsize")) {
            None if decorator.name == "lru_cache" => USUAL_LIMIT.into(),
            Some(limit) if !limit.is_none() => {
                let limit = limit.as_integer().ok_or_else(|| mistake("`maxsize` must be an integer or None"))?;
                limit.clamp(0, i64::MAX.into()).to_string()
            }
            _ => "None".into(),
        };
        let target = [Constant::Library("functools._lru_cache_wrapper".into()), Constant::Function(function)];
        let listed = names_of(kernel).join(", ");
        self.forward(kernel, Value::Compound(Compound::Tuple, target.map(Value::Constant).into()), |target| {
            format!("lambda {listed}: {target}[0]({target}[1], {limit})({listed})")
        })
    }
}
