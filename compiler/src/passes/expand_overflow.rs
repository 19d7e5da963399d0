//! Spells the tests for overflow that are left with operations that Wasm has.
//!
//! ```text
//! add_overflows n, 1      =>      less 9223372036854775806, n
//! ```

use crate::ir::{Module, Op, Primitive, Range, Substitution, Value, Values, walk};

pub fn run(module: &mut Module) {
    let values = &mut module.values;
    for function in &mut module.functions {
        let mut roots = Vec::new();
        walk(&function.body, &mut |instruction| roots.extend(&instruction.arguments));
        let mut tests = values.find_within(&roots, |_| true, |op| op.overflowing().is_some());
        if tests.is_empty() {
            continue;
        }
        // An operand may depend on an earlier test.
        tests.sort_unstable();
        let mut substitution = Substitution::default();
        for test in tests {
            let Some((op, &[a, b])) = values.operation(test) else { continue };
            let [a, b] = [a, b].map(|operand| substitution.value(values, operand));
            values.site = values.site_of(test);
            substitution.bind(test, spelled(values, op, a, b));
        }
        substitution.apply(values, &mut function.body);
    }
}

fn spelled(values: &mut Values, test: Op, a: Value, b: Value) -> Value {
    let op = test.overflowing().expect("only tests are spelled");
    if let Some(constant) = values.as_integer(b) {
        return is_outside(values, a, safe_operands(op, constant));
    }
    let result = values.binary(op, a, b);
    match op {
        Op::Multiply => values.has_wrapped(op, [a, b], result),
        Op::Add if values.range(b).low >= 0 => values.less(result, a),
        Op::Add if values.range(a).low >= 0 => values.less(result, b),
        Op::Subtract if values.range(b).low >= 0 => values.less(a, result),
        _ => {
            // The result's sign is unlike `a`'s, although `b` pulled the same way.
            let turned = values.binary(Op::Xor, a, result);
            let pulled = values.binary(Op::Xor, b, if op == Op::Add { result } else { a });
            let both = values.and(turned, pulled);
            values.with_constant(Op::Less, both, 0)
        }
    }
}

/// The left operands for which an operation with this constant fits.
fn safe_operands(op: Op, constant: i128) -> Range {
    let Range { low, high } = Range::of(Primitive::I64);
    let (least, greatest) = match (op, constant) {
        (Op::Add, _) => (low - constant, high - constant),
        (Op::Subtract, _) => (low + constant, high + constant),
        (_, 0) => (low, high),
        (_, 1..) => (low / constant, high / constant),
        _ => (high / constant, low / constant),
    };
    Range { low: least.max(low), high: greatest.min(high) }
}

fn is_outside(values: &mut Values, value: Value, wanted: Range) -> Value {
    let (known, [low, high]) = (values.range(value), [wanted.low, wanted.high].map(|bound| values.int(bound as i64)));
    if known.low >= wanted.low {
        return values.less(high, value);
    } else if known.high <= wanted.high {
        return values.less(value, low);
    }
    // One comparison without signs serves both ends.
    let (distance, span) = (values.subtract(value, low), values.subtract(high, low));
    values.is_within(span, distance)
}
