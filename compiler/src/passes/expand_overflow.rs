//! Spells the tests for overflow that are left with operations that Wasm has.
//!
//! ```text
//! add_overflows n, 1      =>      rarely less 9223372036854775806, n
//! ```

use crate::ir::{Module, Op, Primitive, Range, Substitution, Value, Values, walk};

pub fn run(module: &mut Module) {
    let values = &mut module.values;
    for function in &mut module.functions {
        let mut roots = Vec::new();
        walk(&function.body, &mut |instruction| roots.extend(&instruction.arguments));
        let mut tests = values.find_within(&roots, |_| true, |op| op == Op::Or || op.overflowing().is_some());
        if tests.is_empty() {
            continue;
        }
        // An operand may depend on an earlier test.
        tests.sort_unstable();
        let mut substitution = Substitution::default();
        for test in tests {
            let Some((op, &[a, b])) = values.operation(test) else { continue };
            values.site = values.site_of(test);
            if op != Op::Or {
                let [a, b] = [a, b].map(|operand| substitution.value(values, operand));
                let overflows = spelled(values, op, a, b);
                substitution.bind(test, values.unary(Op::Rarely, overflows));
            } else if let Some((operand, safe)) =
                scaled_and_moved(values, a, b).or_else(|| scaled_and_moved(values, b, a))
            {
                let operand = substitution.value(values, operand);
                let overflows = is_outside(values, operand, safe);
                substitution.bind(test, values.unary(Op::Rarely, overflows));
            }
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

/// For the two tests of `3 * n + 1`: `n`, and its values that pass both.
fn scaled_and_moved(values: &mut Values, first: Value, second: Value) -> Option<(Value, Range)> {
    let [operand, factor] = values.matching(Op::MultiplyOverflows, first)?;
    let (test, &[product, offset]) = values.operation(second)? else { return None };
    let op = test.overflowing().filter(|&op| op != Op::Multiply)?;
    let (scale, offset) = (values.as_integer(factor).filter(|&scale| scale > 0)?, values.as_integer(offset)?);
    let products = safe_operands(op, offset);
    let safe = Range { low: -(-products.low).div_euclid(scale), high: products.high.div_euclid(scale) };
    (values.binary(Op::Multiply, operand, factor) == product).then_some((operand, safe))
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
    // With the low end moved to the least integer, one comparison serves both ends. Vectors have none without signs.
    let shift = i64::MIN.wrapping_sub(wanted.low as i64);
    let [value, high] = [value, high].map(|each| values.with_constant(Op::Add, each, shift));
    values.less(high, value)
}
