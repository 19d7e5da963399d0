//! Matches the arguments of a call to parameters, as Python does.

use super::{Callee, Owner};
use crate::library;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{MAPPING, ParameterKind};
use crate::types::{Constant, Name, ObjectId};

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
}

impl From<Vec<Value>> for Arguments {
    fn from(positional: Vec<Value>) -> Self {
        Self { positional, keywords: Vec::new() }
    }
}

impl Lowering<'_> {
    /// One value for each of the callee's parameters, and then the keywords that its `**` collects, if there are any.
    pub(super) fn bind_arguments(&mut self, callee: &Callee, mut arguments: Arguments) -> Flow<Vec<Value>> {
        let others = self.take_other_keywords(callee, &mut arguments)?;
        let mut bound = self.bind_parameters(callee, arguments)?;
        bound.extend(others);
        Ok(bound)
    }

    fn bind_parameters(&mut self, callee: &Callee, arguments: Arguments) -> Flow<Vec<Value>> {
        let parameters = &callee.function.parameters;
        let list: Vec<_> = parameters.iter().map(|parameter| (&*parameter.name, parameter.kind)).collect();
        self.match_arguments(&callee.name, &list, arguments, |this, position| match (&callee.identity, callee.owner) {
            (Constant::Closure(number), _) => Ok(this.calls.closures[number].defaults[position].clone()),
            (_, Owner::Host(function)) => this.host_default(function, &parameters[position].name),
            (_, Owner::Library(_)) => (parameters[position].default.as_ref())
                .map(|default| this.evaluate_outside(callee, |this| this.expression(default)))
                .transpose(),
        })
    }

    pub(in crate::lower) fn host_default(&mut self, owner: ObjectId, parameter: &str) -> Flow<Option<Value>> {
        let answer = self.resolver.default(owner, parameter);
        answer.map_err(|refusal| self.refused(refusal))?.map(|binding| self.bind(binding, None)).transpose()
    }

    pub(in crate::lower) fn match_arguments(
        &mut self,
        function: &str,
        parameters: &[(&str, ParameterKind)],
        arguments: Arguments,
        mut default: impl FnMut(&mut Self, usize) -> Flow<Option<Value>>,
    ) -> Flow<Vec<Value>> {
        let mistake = |this: &Self, problem: String, hint: Option<String>| {
            let names: Vec<_> =
                parameters.iter().map(|(name, _)| *name).filter(|name| !["self", "cls"].contains(name)).collect();
            this.error(
                "call-arguments",
                format!("{function}() {problem}"),
                hint.unwrap_or(format!("its parameters are ({})", names.join(", "))),
            )
        };
        let mut positional = arguments.positional.into_iter();
        let mut bound: Vec<_> = (parameters.iter())
            .map(|(_, kind)| match kind {
                ParameterKind::PositionalOnly | ParameterKind::Ordinary => positional.next(),
                ParameterKind::Rest => Some(Value::tuple(positional.by_ref())),
                ParameterKind::KeywordOnly => None,
            })
            .collect();
        if positional.len() > 0 {
            return Err(mistake(self, format!("was given {} too many positional arguments", positional.len()), None));
        }
        let takes_keyword = |kind| matches!(kind, ParameterKind::Ordinary | ParameterKind::KeywordOnly);
        let (mappings, keywords): (Vec<_>, Vec<_>) =
            arguments.keywords.into_iter().partition(|(name, _)| **name == *MAPPING);
        for (keyword, value) in keywords {
            let Some(position) = parameters.iter().position(|&(name, kind)| *name == *keyword && takes_keyword(kind))
            else {
                let nearest = library::closest(
                    &keyword,
                    parameters.iter().filter(|(_, kind)| takes_keyword(*kind)).map(|(name, _)| name),
                );
                return Err(mistake(
                    self,
                    format!("has no keyword argument `{keyword}`"),
                    nearest.map(|name| format!("did you mean `{name}`?")),
                ));
            };
            if bound[position].replace(value).is_some() {
                return Err(mistake(self, format!("was given `{keyword}` twice"), None));
            }
        }
        let is_open = |position: usize| bound[position].is_none() && takes_keyword(parameters[position].1);
        let open: Vec<_> = (0..bound.len()).filter(|&position| is_open(position)).collect();
        if let Some((_, mapping)) = mappings.first() {
            let names = Value::tuple(open.iter().map(|&position| Value::text(parameters[position].0)));
            self.call_hook("require_keywords", vec![mapping.clone(), names, Value::text(function)])?;
        }
        let complete = |(position, value): (usize, Option<Value>)| match value {
            Some(value) => Ok(value),
            None if let Some((_, mapping)) = mappings.first().filter(|_| open.contains(&position)) => {
                let default = default(self, position)?;
                let [name, function] = [parameters[position].0, function].map(Value::text);
                self.call_hook("keyword_or", vec![mapping.clone(), name, Value::tuple(default), function])
            }
            None => default(self, position)?
                .ok_or_else(|| mistake(self, format!("needs the argument `{}`", parameters[position].0), None)),
        };
        bound.into_iter().enumerate().map(complete).collect()
    }
}
