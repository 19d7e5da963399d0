//! Primitives on numbers.

use crate::ir::{self, Op, Primitive};
use crate::lower::value::{Value, Words, primitive_of};
use crate::lower::{Flow, Lowering};
use crate::types::{Kind, Number, Scalar};

/// The primitives that are one operation on operands of one type: name, operation, operand count and kind.
const OPERATIONS: &[(&str, Op, usize, Kind)] = &[
    ("fma", Op::Fma, 3, Kind::Float),
    ("sqrt", Op::Sqrt, 1, Kind::Float),
    ("floor", Op::Floor, 1, Kind::Float),
    ("ceil", Op::Ceil, 1, Kind::Float),
    ("trunc", Op::Trunc, 1, Kind::Float),
    ("rint", Op::Rint, 1, Kind::Float),
    ("fabs", Op::Absolute, 1, Kind::Float),
    ("copysign", Op::CopySign, 2, Kind::Float),
    ("quotient", Op::Divide, 2, Kind::Integer),
    ("remainder", Op::Remainder, 2, Kind::Integer),
    ("count_ones", Op::CountOnes, 1, Kind::Integer),
    ("leading_zeros", Op::LeadingZeros, 1, Kind::Integer),
    ("trailing_zeros", Op::TrailingZeros, 1, Kind::Integer),
];

impl Lowering<'_> {
    pub(super) fn number_primitive(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        if let Some(&(_, op, count, kind)) = OPERATIONS.iter().find(|(known, ..)| *known == name) {
            let common = self.common_type(arguments)?;
            if count != arguments.len() || common.kind() != kind {
                return Ok(None);
            }
            let words =
                arguments.iter().map(|argument| Ok(self.adapt(argument, common)?.words[0])).collect::<Flow<Words>>()?;
            let result = self.values.pure(op, primitive_of(common.number).into(), &words);
            return Ok(Some(Value::scalar(
                common,
                &[if common.number == Number::Float16 { self.round_to_half(result) } else { result }],
            )));
        }
        Ok(Some(match (name, arguments) {
            ("promote" | "inexact", [_, ..]) => {
                let operands = self.operands(arguments)?;
                let mut common = Scalar::numpy(self.common_type(&operands)?.number);
                if name == "inexact" {
                    // Each of NumPy's integers need only fit the float: int8 and uint8 do not go by way of int16.
                    let floats = operands.iter().map(|operand| {
                        operand.as_scalar().filter(|it| !it.python).map(|it| it.number.promote(Number::Float16))
                    });
                    let floats = floats.collect::<Option<Vec<_>>>().unwrap_or_else(|| vec![common.number]);
                    common.number = floats.into_iter().fold(Number::Float16, Number::promote);
                }
                let mut promoted =
                    operands.iter().map(|operand| self.adapt(operand, common)).collect::<Flow<Vec<_>>>()?;
                if promoted.len() == 1 { promoted.remove(0) } else { Value::tuple(promoted) }
            }
            ("cast", [value, dtype]) => {
                let (value, number) = (self.element_if_no_axes(value)?, self.require_number_dtype(dtype)?);
                self.cast(&value, Scalar::numpy(number))?
            }
            ("coerce", [value, dtype]) => {
                let (value, number) = (self.element_if_no_axes(value)?, self.require_number_dtype(dtype)?);
                self.construct(&value, number, true)?
            }
            ("to_python", [value]) => match self.operand(value)? {
                big if big.is_number() && big.words.is_empty() => big,
                value => {
                    let scalar = self.require_number(&value)?;
                    self.cast(
                        &value,
                        if scalar.number == Number::UInt64 {
                            Scalar::UNSIGNED_INT
                        } else {
                            Scalar::of_kind(scalar.kind())
                        },
                    )?
                }
            },
            ("bitcast", [value, dtype]) => {
                let (from, to) = (self.require_number(value)?.number, self.require_number_dtype(dtype)?);
                let is_plain =
                    |number: Number| matches!(number.kind(), Kind::Integer | Kind::Float) && number != Number::Float16;
                if from.size() != to.size() || !is_plain(from) || !is_plain(to) {
                    return Ok(None);
                }
                Value::scalar(Scalar::numpy(to), &[self.bits_of(value.words[0], primitive_of(to))])
            }
            ("make_complex", [real, imaginary]) => {
                let common = self.common_type(arguments)?;
                let complex = Scalar { number: common.number.promote(Number::Complex64), ..common };
                Value::scalar(complex, &[self.cast(real, complex)?.words[0], self.cast(imaginary, complex)?.words[0]])
            }
            ("select", [condition, if_true, if_false]) => {
                let condition = self.truth(condition)?;
                self.choose(condition, if_true, if_false)?
            }
            ("rarely", [condition]) => {
                let condition = self.truth(condition)?;
                Value::bool(self.values.unary(Op::Rarely, condition))
            }
            ("expect", [value, usual]) => {
                let (value, usual) = (self.index_word(value, "a hinted value")?, self.index_word(usual, "a hint")?);
                Value::int(self.values.binary(Op::Expect, value, usual))
            }
            ("lookup", [table, index, dtype]) => {
                let scalar = Scalar::numpy(self.require_number_dtype(dtype)?);
                let words =
                    table.parts().iter().map(|item| Ok(self.cast(item, scalar)?.words[0])).collect::<Flow<Vec<_>>>()?;
                if !self.is_known(table) || words.is_empty() {
                    return Ok(None);
                }
                self.require_number(index)?;
                let index = self.values.convert(index.words[0], Primitive::I64);
                Value::scalar(scalar, &[self.lookup(&words, index)])
            }
            _ => return Ok(None),
        }))
    }

    fn common_type(&self, operands: &[Value]) -> Flow<Scalar> {
        let scalar = |operand: &Value| {
            if operand.is_number() {
                Ok(operand.as_scalar().unwrap_or(Scalar::INT))
            } else {
                self.require_number(operand)
            }
        };
        operands.iter().try_fold(Scalar::BOOL, |common, operand| Ok(common.promote(scalar(operand)?)))
    }

    /// An element of a table of constants. Pure values may be computed early, so any index must be safe.
    pub(in crate::lower) fn lookup(&mut self, table: &[ir::Value], index: ir::Value) -> ir::Value {
        let index = self.values.with_constant(Op::And, index, table.len().next_power_of_two() as i64 - 1);
        if let Some(known) = self.values.bits(index) {
            return table[(known as usize).min(table.len() - 1)];
        }
        let ty = self.values.ty(table[0]);
        let mut bytes: Vec<u8> = table
            .iter()
            .flat_map(|&word| self.values.bits(word).unwrap_or(0).to_le_bytes().into_iter().take(ty.size()))
            .collect();
        bytes.resize(table.len().next_power_of_two() * ty.size(), 0);
        let offset = self.findings.constant_offset(bytes);
        self.values.pure(Op::Lookup(offset), ty, &[index])
    }
}
