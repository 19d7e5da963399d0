//! `**` in calls and among parameters.
//!
//! Keywords that are known while compiling travel as a tuple of pairs, so a wrapper that only passes them on costs
//! nothing. Any other use makes a dict. A dict that `**` marks is looked into when the kernel runs.

use super::{Arguments, Callee};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{Expr, ExprKind, Function, MAPPING, ParameterKind};
use crate::types::{Name, Type};

type Keywords = Vec<(Name, Value)>;

fn pairs(keywords: Keywords) -> Value {
    Value::tuple(keywords.into_iter().map(|(name, value)| Value::tuple([Value::text(&name), value])))
}

fn from_pairs(pairs: &Value) -> Option<Keywords> {
    let keyword = |pair: Value| {
        let [name, value] = pair.items()?.try_into().ok()?;
        Some((name.as_text()?.into(), value))
    };
    pairs.items()?.into_iter().map(keyword).collect()
}

impl Lowering<'_> {
    /// The keywords of a call, with at most one dict among them.
    pub(super) fn keyword_arguments(
        &mut self,
        written: &[(Name, Expr)],
        evaluate: fn(&mut Self, &Expr) -> Flow<Value>,
    ) -> Flow<Keywords> {
        let mut keywords = Keywords::new();
        for (name, expr) in written {
            if **name != *MAPPING {
                keywords.push((name.clone(), evaluate(self, expr)?));
                continue;
            }
            let value = self.expression(expr)?;
            self.at(expr.span);
            let own = self.frame().callee.function.keywords.as_ref().filter(|own| own.is_passed_on);
            let is_own = matches!((&expr.kind, own), (ExprKind::Name(name), Some(own)) if *name == own.name);
            match from_pairs(&value).filter(|_| is_own || self.in_library()) {
                Some(known) => keywords.extend(known),
                None => keywords.extend(self.mapping_argument(&value)?),
            }
        }
        let (mappings, mut keywords): (Keywords, Keywords) =
            keywords.into_iter().partition(|(name, _)| **name == *MAPPING);
        let mut mappings = mappings.into_iter().map(|(_, mapping)| mapping);
        if let Some(first) = mappings.next() {
            let merged =
                mappings.try_fold(first, |merged, next| self.call_hook("merge_keywords", vec![merged, next]))?;
            keywords.push((MAPPING.into(), merged));
        }
        Ok(keywords)
    }

    /// Nothing, for a dict that stays empty.
    fn mapping_argument(&mut self, value: &Value) -> Flow<Option<(Name, Value)>> {
        let mapping = self.call_hook("as_keywords", vec![value.clone()])?;
        Ok(Some((MAPPING.into(), mapping)).filter(|(_, mapping)| !mapping.is_none()))
    }

    /// Takes from a call the keywords that the callee's `**` collects, if there are any.
    pub(super) fn take_other_keywords(&mut self, callee: &Callee, arguments: &mut Arguments) -> Flow<Option<Value>> {
        let function = &callee.function;
        let has_mapping = arguments.keywords.iter().any(|(name, _)| **name == *MAPPING);
        if function.keywords.is_none() {
            // The library would be compiled for each value that each of its options might have.
            if has_mapping && callee.source.is_library {
                let message = format!("a kernel cannot pass the items of a dict to `{}` with `**`", callee.name);
                return Err(self.error("call-arguments", message, "name each keyword, as in `axis=options[\"axis\"]`"));
            }
            return Ok(None);
        }
        let named = function
            .parameters
            .iter()
            .filter(|it| matches!(it.kind, ParameterKind::Ordinary | ParameterKind::KeywordOnly));
        let names: Vec<_> = named.map(|parameter| &parameter.name).collect();
        let mut others = Keywords::new();
        for (name, value) in std::mem::take(&mut arguments.keywords) {
            if *name == *MAPPING && !names.is_empty() {
                let wanted = Value::tuple(names.iter().map(|name| Value::text(name)));
                let [own, rest] =
                    self.call_hook("split_keywords", vec![value, wanted])?.parts().try_into().expect("it gives two");
                arguments.keywords.push((name.clone(), own));
                others.push((name, rest));
            } else if names.contains(&&name) {
                arguments.keywords.push((name, value));
            } else {
                others.push((name, value));
            }
        }
        Ok((!others.is_empty()).then(|| pairs(others)))
    }

    /// Gives a function's `**` parameter its value, from pairs or from the embedder's dict.
    pub(super) fn collect_keywords(&mut self, function: &Function, given: Option<Value>) -> Flow<()> {
        let Some(parameter) = &function.keywords else { return Ok(()) };
        let mut value = match given {
            Some(mapping) if !matches!(mapping.ty, Type::Tuple(_)) => pairs(vec![(MAPPING.into(), mapping)]),
            given => given.unwrap_or(Value::tuple([])),
        };
        if !parameter.is_passed_on && !self.in_library() {
            value = self.call_hook("collect_keywords", vec![value])?;
        }
        self.write_variable(&parameter.name, value)
    }
}
