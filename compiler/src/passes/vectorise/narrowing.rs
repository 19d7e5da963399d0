//! Does integer arithmetic in the narrowest lanes that its ranges allow, so that a sum of a few bytes
//! takes a quarter of the registers that Python's 64 bits would.
//!
//! A result is widened again on paper. The next narrow operation looks through that, and then
//! nothing uses it.

use super::Vectoriser;
use super::lanes::Lanes;
use crate::emit::has_vector_form;
use crate::ir::{Op, Primitive, Range, Value};

impl Vectoriser<'_> {
    /// The vector before the widenings that made this one.
    pub(super) fn unwidened(&self, mut vector: Value) -> Value {
        while let Some([inner]) = self.values.matching(Op::Convert, vector)
            && self.values.primitive(inner).is_integer()
            && self.values.primitive(vector).is_integer()
            && Range::of(self.values.primitive(vector)).contains(self.values.range(inner))
        {
            vector = inner;
        }
        vector
    }

    /// The size of the lanes in which an operand can be had for nothing.
    fn free_width(&self, lanes: Lanes) -> usize {
        match lanes {
            Lanes::Uniform(_) => 1,
            Lanes::Linear { .. } => 8,
            Lanes::Varying(vector) => self.values.primitive(self.unwidened(vector)).size(),
        }
    }

    fn narrowed(&mut self, lanes: Lanes, to: Primitive) -> Value {
        if let Lanes::Uniform(scalar) = lanes {
            let scalar = self.values.convert(scalar, to);
            return self.values.splat(scalar, self.lanes);
        }
        let vector = self.vector(lanes);
        self.resize(self.unwidened(vector), to)
    }

    /// An operation on integers in narrower lanes than its own, if the ranges allow that.
    pub(super) fn narrow_operation(
        &mut self,
        op: Op,
        original: Value,
        originals: &[Value],
        operands: &[Lanes],
    ) -> Option<Value> {
        // A select's condition and a shift's count are not numbers of the operation's type.
        let numbers = match op {
            Op::Select => 1..3,
            Op::ShiftLeft | Op::ShiftRight if self.values.bits(originals[1]).is_some() => 0..1,
            Op::Add | Op::Subtract | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::Minimum | Op::Maximum => 0..2,
            Op::Negate | Op::Absolute => 0..1,
            _ if op.is_comparison() => 0..2,
            _ => return None,
        };
        let wide = Some(self.values.primitive(originals[numbers.start])).filter(|wide| wide.is_integer())?;
        let ranges = originals[numbers.clone()].iter().chain([&original]).map(|&value| self.values.range(value));
        let range = ranges.reduce(Range::union)?;
        let counted = if op == Op::Select { operands } else { &operands[numbers.clone()] };
        let least = counted.iter().map(|&lanes| self.free_width(lanes)).max()?;
        let count = self.values.as_integer(originals[originals.len() - 1]).filter(|_| numbers.end < originals.len());
        let narrow = [1, 2, 4].into_iter().filter(|size| (least..wide.size()).contains(size));
        let narrow = narrow.flat_map(|size| [true, false].map(|is_signed| Primitive::integer(size, is_signed))).find(
            |&narrow| {
                Range::of(narrow).contains(range)
                    && (op == Op::Select || has_vector_form(op, narrow))
                    && count.is_none_or(|count| (0..8 * narrow.size() as i128).contains(&count))
            },
        )?;
        let vectors: Vec<_> = operands[numbers].iter().map(|&lanes| self.narrowed(lanes, narrow)).collect();
        let result = match (op, &vectors[..]) {
            (Op::Select, &[a, b]) => {
                let chosen = self.select(operands[0], Lanes::Varying(a), Lanes::Varying(b), narrow);
                self.vector(chosen)
            }
            (Op::ShiftLeft | Op::ShiftRight, &[a]) => self.values.binary(op, a, originals[1]),
            (_, &[a, b]) => self.values.binary(op, a, b),
            _ => self.values.unary(op, vectors[0]),
        };
        Some(if op.is_comparison() { result } else { self.resize(result, wide) })
    }
}
