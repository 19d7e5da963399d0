//! Sends the calls and operators that Numba treats otherwise to the library's `extension/dialect.py`.

use crate::library;
use crate::lower::calls::Arguments;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::syntax::{BinaryOp, UnaryOp};
use crate::types::{Constant, Kind, Scalar};

fn function_name(op: BinaryOp) -> String {
    let suffix = if matches!(op, BinaryOp::And | BinaryOp::Or) { "_" } else { "" };
    format!("operator.{}{suffix}", op.spelling().1)
}

/// The operator that a function of two arguments stands for.
fn operator_named(name: &str) -> Option<BinaryOp> {
    use BinaryOp::{
        Add, And, Divide, FloorDivide, Multiply, Or, Power, Remainder, ShiftLeft, ShiftRight, Subtract, Xor,
    };
    if !name.starts_with("operator.") {
        return (name == "builtins.pow").then_some(Power);
    }
    [Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Power, ShiftLeft, ShiftRight, And, Or, Xor]
        .into_iter()
        .find(|&op| function_name(op) == name)
}

impl Lowering<'_> {
    /// The hook `numba.NAME` stands in for the entry `NAME`, and `numba.ufunc` for a ufunc. Each gets the entry first.
    pub(super) fn call_numba_variant(&mut self, function: &Constant, arguments: &Arguments) -> Flow<Option<Value>> {
        let Constant::Library(name) = function else { return Ok(None) };
        if !self.is_numba_dialect() || !arguments.keywords.is_empty() {
            return Ok(None);
        }
        if let (Some(op), [left, right]) = (operator_named(name), &arguments.positional[..]) {
            let result = self.binary(op, left, right)?;
            return self.settle(&result).map(Some);
        }
        let variant = match library::index().named(&format!("hook.numba.{name}")) {
            Some(_) => name,
            None if self.is_ufunc(function) => "ufunc",
            None => return Ok(None),
        };
        let arguments = [function.clone().into()].into_iter().chain(arguments.positional.iter().cloned());
        self.call_hook(&format!("numba.{variant}"), arguments.collect()).map(Some)
    }

    pub(in crate::lower) fn numba_unary(&mut self, op: UnaryOp, operand: Value) -> Flow<Value> {
        let function = match op {
            UnaryOp::Plus => "operator.pos",
            UnaryOp::Minus => "operator.neg",
            UnaryOp::Invert | UnaryOp::Not => "operator.invert",
        };
        self.call_hook("numba.unary", vec![Value::library(function), operand])
    }

    pub(in crate::lower) fn numba_array_operator(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        self.call_hook("numba.array_operator", vec![Value::library(&function_name(op)), left, right])
    }

    /// Numba does not round a Python number to float32 before it compares, which matters unless the number is exact.
    pub(in crate::lower) fn comparison_type(&self, operands: [&Value; 2], common: Scalar) -> Scalar {
        let is_exact = |operand: &Value| match operand.as_scalar().filter(|scalar| scalar.python) {
            Some(_) => operand.words.iter().all(|&word| {
                let known = self.values.as_float(word).or(self.values.as_integer(word).map(|integer| integer as f64));
                known.is_some_and(|known| f64::from(known as f32) == known)
            }),
            None => true,
        };
        if !self.is_numba_dialect()
            || common.python
            || common.kind() < Kind::Float
            || operands.into_iter().all(is_exact)
        {
            return common;
        }
        Scalar::numpy(Scalar::of_kind(common.kind()).number)
    }

    /// A kernel's result as its caller in Python gets it.
    pub(in crate::lower) fn boxed_result(&mut self, result: Value) -> Flow<Value> {
        if self.is_numba_dialect() { self.call_hook("numba.result", vec![result]) } else { Ok(result) }
    }
}
