//! Gives values to the expressions at the top level of a text. It does no arithmetic: a kernel does that.

use std::sync::Arc;

use super::decorators::{Decorator, decorator_named_by};
use super::derivatives::MAKERS;
use super::reader::Reader;
use super::statements::{Term, TermKind};
use super::{Compound, Outcome, TOP_LEVEL, Value, annotations, classes, modules, refusal, types};
use crate::Signature;
use crate::types::{Constant, Name, Scalar};

/// Keys can be chosen to collide, and an embedder may not be able to stop while it inserts them.
pub const MAX_KEYS: usize = 1000;

impl Reader<'_> {
    pub fn value(&mut self, term: &Term) -> Outcome<Value> {
        let value = self.put_together(term).transpose().unwrap_or_else(|| self.compute(term));
        value.map_err(|error| self.placed(error, term.span))
    }

    pub fn values(&mut self, terms: &[Term]) -> Outcome<Vec<Value>> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    /// `None` for what must be computed.
    fn put_together(&mut self, term: &Term) -> Outcome<Option<Value>> {
        let made = match &term.kind {
            TermKind::Bool(value) => return Ok(Some(Value::bool(*value))),
            TermKind::Float(value) => return Ok(Some(Value::Number(Scalar::FLOAT, [value.to_bits(), 0]))),
            TermKind::Constant(Constant::BigInt(value)) => return Ok(Some(Value::int(value))),
            TermKind::Constant(constant) => return Ok(Some(Value::Constant(constant.clone()))),
            TermKind::Name(_) | TermKind::Attribute(..) => return self.look_up(term),
            TermKind::Lambda(function) if !self.is_in_signature => {
                Some(Value::Constant(Constant::Function(self.function(function, term.span)?)))
            }
            TermKind::Tuple(items) => Some(Value::Compound(Compound::Tuple, self.values(items)?.into())),
            TermKind::List(items) => Some(Value::Compound(Compound::List, self.values(items)?.into())),
            TermKind::Set(items) if items.len() <= 2 * MAX_KEYS => self.table(Compound::Set, items)?,
            TermKind::Dict(items) if items.len() <= 2 * MAX_KEYS => self.table(Compound::Dict, items)?,
            TermKind::Subscript(parts) => match self.declaration(&parts[0])?.as_ref().and_then(types::element_of) {
                Some(element) => Some(Value::Type(self.array_type(element, &parts[1])?)),
                None => None,
            },
            TermKind::Call { function, arguments, keywords } => self.call(function, arguments, keywords)?,
            _ => None,
        };
        made.map(|value| self.weighed(value)).transpose()
    }

    fn compute(&mut self, term: &Term) -> Outcome<Value> {
        if self.is_in_signature {
            return Err(types::mistake("this is not a type"));
        }
        let (line, text) = self.excerpt(term.span);
        let function = self.source(TOP_LEVEL.into(), line.saturating_sub(1), format!("lambda: (\n{text}\n)"));
        self.run(function).or_else(|error| {
            // Only now, since a kernel can use some aliases, as it does `int | float` in `isinstance`.
            annotations::alias_in(&text, |name| self.global(name)).filter(|_| error.code != "limit").ok_or(error)
        })
    }

    /// What a dotted name stands for, if only modules lead to it.
    pub fn look_up(&self, term: &Term) -> Outcome<Option<Value>> {
        match &term.kind {
            TermKind::Name(name) => {
                let own = if self.is_in_signature { types::named(name) } else { self.global(name).cloned() };
                Ok(own.or_else(|| modules::member("builtins", name)))
            }
            TermKind::Attribute(owner, name) => {
                let found = self.look_up(owner)?.map_or(Ok(None), |owner| modules::attribute(&owner, name));
                found.map_err(|error| self.placed(error, term.span))
            }
            _ => Ok(None),
        }
    }

    /// The type, maker of types or decorator that a term stands for, if it is one. Nothing else is evaluated.
    fn declaration(&mut self, term: &Term) -> Outcome<Option<Value>> {
        let declares = |value: &Value| {
            matches!(value, Value::Type(_) | Value::Maker(_) | Value::Decorator(_) | Value::Unavailable(_))
        };
        let mut root = term;
        loop {
            root = match &root.kind {
                TermKind::Call { function, .. } => function,
                TermKind::Subscript(parts) => &parts[0],
                _ if self.look_up(root)?.is_some_and(|value| declares(&value)) => break,
                _ => return Ok(None),
            };
        }
        Ok(Some(self.value(term)?).filter(declares))
    }

    fn table(&mut self, kind: Compound, items: &[Term]) -> Outcome<Option<Value>> {
        let table: Arc<[Value]> = self.values(items)?.into();
        // That bounds the walk below.
        Value::Compound(kind, table.clone()).weight()?;
        let mut keys: Vec<_> = table.iter().step_by(if kind == Compound::Dict { 2 } else { 1 }).collect();
        while let Some(key) = keys.pop() {
            match key {
                Value::Compound(Compound::Tuple, items) => keys.extend(items.iter()),
                Value::Compound(Compound::Held { .. }, _) => return Ok(None),
                Value::Compound(kind, _) => {
                    let message = format!("unhashable type: '{}'", format!("{kind:?}").to_lowercase());
                    return Err(refusal(message, "use numbers, text or tuples as keys"));
                }
                _ => {}
            }
        }
        Ok(Some(Value::Compound(kind, table)))
    }

    fn call(&mut self, function: &Term, arguments: &[Term], keywords: &[(Name, Term)]) -> Outcome<Option<Value>> {
        if let [fields] = arguments
            && self.is_record_dtype(function, fields)?
        {
            let dtype = types::record(&self.value(fields)?, &self.keywords(keywords)?)?;
            return Ok(Some(Value::Constant(Constant::DType(dtype))));
        }
        if let Some(decorator) = self.look_up(function)?.as_ref().and_then(decorator_named_by) {
            return self.call_decorator(&decorator, arguments, keywords).map(Some);
        }
        Ok(match self.declaration(function)? {
            Some(ref maker)
                if let Some(word) =
                    classes::word_for(maker).filter(|it| *it == "NamedTuple" || classes::is_maker(it)) =>
            {
                let keywords = self.keywords(keywords)?;
                Some(self.call_maker(word, arguments, keywords)?)
            }
            Some(alias) if annotations::is_for_annotations(&alias) => Some(alias),
            Some(Value::Unavailable(it)) => return Err(refusal(it.message(), it.hint)),
            Some(Value::Maker(maker)) => {
                Some(Value::Type(maker.make(self.values(arguments)?, self.keywords(keywords)?)?))
            }
            Some(Value::Type(result)) if keywords.is_empty() => {
                let arguments = self.values(arguments)?;
                if let Some(Value::Unavailable(it)) = arguments.iter().find(|it| matches!(it, Value::Unavailable(_))) {
                    return Err(refusal(it.message(), it.hint));
                }
                let types =
                    arguments.into_iter().map(|value| if let Value::Type(ty) = value { Some(ty) } else { None });
                let signature = |arguments| Value::Signature(Signature { arguments, result: Some(result) }.into());
                types.collect::<Option<_>>().map(signature)
            }
            Some(Value::Decorator(decorator)) => Some(self.call_decorator(&decorator, arguments, keywords)?),
            _ => None,
        })
    }

    fn keywords(&mut self, keywords: &[(Name, Term)]) -> Outcome<Vec<(Name, Value)>> {
        keywords.iter().map(|(name, term)| Ok((name.clone(), self.value(term)?))).collect()
    }

    /// Whether this is `np.dtype([...])`, which a kernel cannot compute.
    pub fn is_record_dtype(&self, function: &Term, fields: &Term) -> Outcome<bool> {
        let is_dtype = |value| matches!(value, Value::Constant(Constant::Library(name)) if &*name == "numpy.dtype");
        Ok(self.look_up(function)?.is_some_and(is_dtype)
            && (matches!(fields.kind, TermKind::List(_))
                || matches!(self.look_up(fields)?, Some(Value::Compound(Compound::List, _)))))
    }

    fn call_decorator(&mut self, callee: &Decorator, arguments: &[Term], keywords: &[(Name, Term)]) -> Outcome<Value> {
        let (mut decorator, arguments) = (callee.clone(), self.values(arguments)?);
        for (name, term) in keywords {
            let value = self.value(term)?;
            // Only the library knows what `math.inf` is. Two options are passed on unread.
            let is_needed = modules::is_computed(&value) && !["cval", "identity"].contains(&&**name);
            decorator.options.insert(name.clone(), if is_needed { self.compute(term)? } else { value });
        }
        if let [function, rest @ ..] = &arguments[..]
            && let Some(kernel) = self.kernel_in(function).filter(|_| rest.is_empty() || MAKERS.contains(&callee.name))
        {
            decorator.arguments.extend_from_slice(rest);
            let decorator = self.weighed(Value::Decorator(decorator.into()))?;
            return Ok(Value::Constant(Constant::Function(self.decorate(&decorator, kernel)?)));
        }
        Ok(Value::Decorator(Decorator { arguments, ..decorator }.into()))
    }
}
