//! Evaluates the parts of a call.

use super::{Arguments, Callee};
use crate::FunctionKind;
use crate::lower::flow::Exception;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{Expr, ExprKind, ParameterKind};
use crate::types::{Constant, DType, Name};

impl Lowering<'_> {
    pub(in crate::lower) fn call_expression(
        &mut self,
        whole: &Expr,
        function: &Expr,
        positional: &[Expr],
        keywords: &[(Name, Expr)],
    ) -> Flow<Value> {
        let function = self.expression(function)?;
        // The message of an exception is formatted only if it is raised, and by the host.
        if let (Some(class), [Expr { kind: ExprKind::Formatted(parts), .. }]) = (function.as_constant(), positional)
            && Exception::is_class(class)
            && keywords.is_empty()
        {
            let (template, details) = self.template(parts)?;
            return Ok(Exception::new(class.clone(), Some(template), details).into_value());
        }
        let entry = function.field(".function").unwrap_or_else(|| function.clone());
        let is_numpy = entry.as_library_name().is_some_and(|name| {
            // `shuffle` changes its argument.
            (name.starts_with("numpy.") || name.starts_with("ndarray.")) && !name.starts_with("numpy.random.")
        });
        let inlined = self.plainly_inlined(&function)?;
        let evaluate = match inlined {
            Some(_) => Self::held_expression,
            None if is_numpy => Self::numpy_argument,
            None if entry.as_library_name().is_none() => Self::kept_expression,
            None => Self::expression,
        };
        let starts_with_list = matches!(positional.first(), Some(Expr { kind: ExprKind::List(_), .. }));
        let mut positional = self.expressions(positional, evaluate)?;
        let keywords = self.keyword_arguments(keywords, evaluate)?;
        self.at(whole.span);
        if let Some(callee) = inlined {
            let arguments = self.bind_arguments(&callee, Arguments { positional, keywords })?;
            return self.inline(Callee { returns_wide: true, ..callee }, arguments, None);
        }
        // A tuple of numbers would be one record, where a list has one for each number.
        let mut all = positional.iter().chain(keywords.iter().map(|(_, value)| value));
        if starts_with_list
            && all.any(|value| matches!(value.as_constant(), Some(Constant::DType(DType::Record(_)))))
            && positional[0].items().is_some_and(|items| items.iter().all(Value::is_number))
        {
            positional[0] = self.call_named("builtins.list", vec![positional[0].clone()])?;
        }
        self.call(&function, Arguments { positional, keywords })
    }

    /// The function, if it is the user's and a call is nothing but its body. Wide ints pass in and out of that, since a
    /// hash often has its rotation or its mask in a helper.
    fn plainly_inlined(&mut self, function: &Value) -> Flow<Option<Callee>> {
        let Some(constant @ (Constant::Function(_) | Constant::Closure(_))) = function.as_constant() else {
            return Ok(None);
        };
        if self.is_overloaded(constant) || self.calls.active.iter().any(|call| call.0 == *constant) {
            return Ok(None);
        }
        let callee = self.callee(function)?;
        let is_plain = callee.kind == FunctionKind::Plain
            && callee.signatures.is_empty()
            && !callee.function.is_generator
            && callee.function.keywords.is_none()
            && callee.function.parameters.iter().all(|parameter| parameter.kind != ParameterKind::Rest);
        Ok(Some(callee).filter(|callee| is_plain && !self.is_large(callee)))
    }

    /// NumPy takes a list as it does a tuple, whose length is known and whose items may differ in type.
    fn numpy_argument(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::List(items)
                if !items.iter().any(|item| matches!(item.kind, ExprKind::Starred(_))) && !items.is_empty() =>
            {
                self.step(|this| this.expressions(items, Self::numpy_argument)).map(Value::tuple)
            }
            _ => self.expression(expr),
        }
    }
}
