//! Types that the user declared, in signatures and in `locals`.

use super::Callee;
use crate::Signature;
use crate::lower::value::{Value, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, Scalar, Type};

/// How far a value is from a declared type: 0 if it is that type, and `None` if it cannot be passed as one.
fn distance(actual: &Type, declared: &Type) -> Option<usize> {
    match (actual, declared) {
        (Type::Scalar(actual), Type::Scalar(declared)) => match () {
            () if actual.number == declared.number => Some(0),
            () if actual.number.casts_safely_to(declared.number) => Some(1),
            () => (actual.kind() <= declared.kind()).then_some(100),
        },
        (Type::Array(actual), Type::Array(declared)) => {
            (actual.dtype.native() == declared.dtype.native() && actual.rank == declared.rank).then_some(0)
        }
        (Type::Tuple(actual), Type::Tuple(declared)) if actual.len() == declared.len() => {
            actual.iter().zip(declared.iter()).map(|(actual, declared)| distance(actual, declared)).sum()
        }
        (Type::Union(actual), _) => actual.members().iter().filter_map(|member| distance(member, declared)).max(),
        (_, Type::Union(declared)) => declared.members().iter().filter_map(|member| distance(actual, member)).min(),
        (Type::Constant(Constant::Function(_) | Constant::Library(_) | Constant::Closure(_)) | Type::Object(_), _)
            if *declared == Signature::any_function() =>
        {
            Some(0)
        }
        (Type::Constant(Constant::Str(_)), Type::Object(declared)) => (declared.class.name() == "str").then_some(0),
        (Type::Constant(Constant::Bytes(_)), Type::Object(declared)) => (declared.class.name() == "bytes").then_some(0),
        (Type::Object(actual), Type::Object(declared)) => (actual.class == declared.class).then_some(0),
        _ => (actual == declared).then_some(0),
    }
}

impl Lowering<'_> {
    /// Casts the arguments to the callee's nearest signature, if it has any.
    pub(super) fn apply_signatures(&mut self, callee: &mut Callee, arguments: Vec<Value>) -> Flow<Vec<Value>> {
        let signatures = std::mem::replace(&mut callee.signatures, [].into());
        if signatures.is_empty() {
            return Ok(arguments);
        }
        let actual = Type::Tuple(arguments.iter().map(|argument| argument.ty.clone()).collect());
        let scored = signatures.iter().filter_map(|signature| {
            let declared = signature
                .arguments
                .iter()
                .cloned()
                .chain(parts(&actual).into_iter().skip(signature.arguments.len()).map(|(_, ty)| ty.clone()));
            Some((distance(&actual, &Type::Tuple(declared.collect()))?, signature))
        });
        // Numba casts a float to an integer if it has to.
        let only = signatures.first().filter(|_| signatures.len() == 1 && self.is_numba_dialect());
        let Some(signature) = scored.min_by_key(|(distance, _)| *distance).map(|(_, nearest)| nearest).or(only) else {
            let listed =
                |types: &[Type]| format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
            let given: Vec<_> = arguments.into_iter().map(|argument| argument.ty).collect();
            let offered: Vec<_> = signatures.iter().map(|signature| listed(&signature.arguments)).collect();
            let message = format!("{}() has no signature for {}", callee.name, listed(&given));
            return Err(self.error(
                "signature",
                message,
                format!("convert the arguments, or add a signature; it takes {}", offered.join(" or ")),
            ));
        };
        self.apply_signature(callee, signature, arguments)
    }

    pub(in crate::lower) fn apply_signature(
        &mut self,
        callee: &mut Callee,
        signature: &Signature,
        mut arguments: Vec<Value>,
    ) -> Flow<Vec<Value>> {
        callee.signatures = [].into();
        callee.result.clone_from(&signature.result);
        for ((argument, declared), parameter) in
            arguments.iter_mut().zip(&signature.arguments).zip(&callee.function.parameters)
        {
            *argument = self.cast_to_declared(argument, declared, &format!("`{}`", parameter.name))?;
        }
        Ok(arguments)
    }

    /// The value that a `return` gives, cast to the declared type if there is one.
    pub(in crate::lower) fn declared_result(&mut self, value: Value) -> Flow<Value> {
        match self.frame().callee.result.clone() {
            Some(declared) => self.cast_to_declared(&value, &declared, "the result"),
            None => Ok(value),
        }
    }

    pub(in crate::lower) fn cast_to_declared(&mut self, value: &Value, declared: &Type, subject: &str) -> Flow<Value> {
        match (&value.ty, declared) {
            // A Python number of the declared width stays one, so it still raises on division by zero.
            (&Type::Scalar(actual), Type::Scalar(declared)) if actual.number == declared.number => Ok(value.clone()),
            (&Type::Scalar(actual), &Type::Scalar(declared)) if actual.python && actual.kind() <= declared.kind() => {
                let python = Scalar::of_kind(declared.kind());
                self.adapt(value, if python.number == declared.number { python } else { declared })
            }
            (&Type::Scalar(actual), &Type::Scalar(declared))
                if actual.number.real() == actual.number || declared.number.real() != declared.number =>
            {
                self.cast(value, declared)
            }
            (Type::Tuple(actual), Type::Tuple(items)) if actual.len() == items.len() => {
                let cast = value
                    .parts()
                    .into_iter()
                    .zip(items.iter())
                    .map(|(item, ty)| self.cast_to_declared(&item, ty, subject));
                Ok(Value::tuple(cast.collect::<Flow<Vec<_>>>()?))
            }
            (Type::Union(_), _) => {
                self.each_member(value, &mut |this, it| this.cast_to_declared(&it, declared, subject))
            }
            (Type::Scalar(_) | Type::Tuple(_), _) if let Some(inner) = declared.as_optional() => {
                self.cast_to_declared(value, inner, subject)
            }
            (actual, _) if distance(actual, declared).is_some() => Ok(value.clone()),
            (actual, _) => {
                let message =
                    format!("{subject} is declared as {} but is {}", self.describe(declared), self.describe(actual));
                Err(self.error("signature", message, "change the declaration, or convert the value"))
            }
        }
    }

    /// Scalars as the loop of a ufunc receives them: NumPy's, with Python's adapted to the others (NEP 50).
    pub(super) fn as_ufunc_elements(&mut self, scalars: Vec<Value>) -> Flow<Vec<Value>> {
        let numpys = scalars.iter().filter_map(Value::as_scalar).filter(|scalar| !scalar.python);
        let common = numpys.reduce(Scalar::promote).filter(|_| !self.is_numba_dialect());
        let element = |value: Value| match value.as_scalar().filter(|scalar| scalar.python) {
            Some(scalar) => {
                self.adapt(&value, Scalar::numpy(common.map_or(scalar, |common| common.promote(scalar)).number))
            }
            None => Ok(value),
        };
        scalars.into_iter().map(element).collect()
    }
}
