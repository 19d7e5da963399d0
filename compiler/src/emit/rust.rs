//! Writes the main paths of the library's math functions as Rust, from which the runtime's wide loops are built.
//! So each function has one definition, and the same bits wherever it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::ir::{Function, Instruction, Kind, Module, Op, Primitive, Substitution, Value, Values};

const HEADING: &str = "\
//! The main path of each math function, and whether its operands need another.
//!
//! Generated from `compiler/library/elementary` by `KERNBOX_REFRESH=1 cargo test --release -p kernbox-compiler`.

use fearless_simd::*;

use super::{Strip, looked_up, narrowed, widened};
";

/// The source for those of a module's functions that [`crate::math::NAMES`] lists.
pub fn math_as_rust(module: &mut Module, constants: &[u8]) -> String {
    let numbered = module.functions.iter().filter_map(|function| Some((function.math?, function.clone())));
    let (mut list, mut code, mut tables) = (String::new(), String::new(), BTreeMap::new());
    for (number, function) in numbered.collect::<BTreeMap<_, _>>() {
        let ty = type_name(function.results[0].primitive);
        let name = format!("{}_{ty}", function.name);
        _ = writeln!(list, "    {number} => {name},");
        let printer =
            Printer { values: &mut module.values, constants, tables: &mut tables, lanes: 0, names: BTreeMap::new() };
        _ = write!(code, "\n#[inline(always)]\nfn {name}<S: Simd>{}", printer.function(&function));
    }
    let mut tables: Vec<_> = tables.into_iter().map(|(text, number)| (number, text)).collect();
    tables.sort();
    let tables: String = tables.iter().map(|(number, text)| format!("\nstatic TABLE_{number}: {text};\n")).collect();
    format!("{HEADING}\nnumbered! {{\n{list}}}\n{code}{tables}")
}

fn type_name(primitive: Primitive) -> String {
    format!("{primitive:?}").to_lowercase()
}

fn float_literal(primitive: Primitive, bits: u64) -> String {
    let (ty, value) = (
        type_name(primitive),
        if primitive == Primitive::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) },
    );
    match value {
        _ if value.is_nan() => format!("{ty}::NAN"),
        _ if value.is_infinite() => format!("{ty}::{}INFINITY", if value < 0.0 { "NEG_" } else { "" }),
        _ if primitive == Primitive::F32 => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}

struct Printer<'a> {
    values: &'a mut Values,
    constants: &'a [u8],
    /// The number of each table, by its type and contents.
    tables: &'a mut BTreeMap<String, usize>,
    lanes: usize,
    names: BTreeMap<Value, String>,
}

impl Printer<'_> {
    /// Follows the usual path to the jump that ends it, and gathers the conditions for leaving it.
    fn follow<'b>(
        &mut self,
        body: &'b [Instruction],
        known: &mut Substitution,
        is_rare: &mut Value,
    ) -> &'b Instruction {
        for instruction in body {
            let arm = match instruction.kind {
                Kind::Jump(_) => return instruction,
                Kind::Block(..) => 0,
                Kind::If(..) if let Some(rare) = self.values.rare_arm(instruction.arguments[0]) => {
                    let condition = known.value(self.values, instruction.arguments[0]);
                    let leaves = if rare == 0 { condition } else { self.values.not(condition) };
                    *is_rare = self.values.or(*is_rare, leaves);
                    1 - rare
                }
                _ => panic!("the main path of a math function has {:?}", instruction.kind),
            };
            let jump = self.follow(&instruction.bodies()[arm], known, is_rare);
            if !matches!(jump.kind, Kind::Jump(label) if Some(label) == instruction.label()) {
                return jump;
            }
            let results = known.list(self.values, &jump.arguments);
            known.bind_all(&instruction.results, &results);
        }
        unreachable!("a pure body ends in a jump")
    }

    /// The parameters, the result and the body.
    fn function(mut self, function: &Function) -> String {
        let (mut known, mut is_rare) = (Substitution::default(), self.values.bool(false));
        let result = self.follow(&function.body, &mut known, &mut is_rare).arguments[0];
        let result = known.value(self.values, result);
        let operations = BTreeSet::from_iter(self.values.find_within(&[result, is_rare], |_| true, |_| true));
        // Each value is at most 512 bits.
        self.lanes = if operations.iter().any(|&it| self.values.primitive(it).size() == 8) { 8 } else { 16 };
        self.names.extend(function.parameters.iter().zip(0..).map(|(&it, place)| (it, format!("x[{place}]"))));
        let (ty, bits) = (self.vector(self.values.primitive(result)), 8 * self.values.primitive(result).size());
        let mask = format!("mask{bits}x{}", self.lanes);
        let mut text = format!("(simd: S, x: [{ty}<S>; {}]) -> ({ty}<S>, {mask}<S>) {{\n", function.parameters.len());
        for value in operations {
            let (expression, name) = (self.expression(value), format!("v{}", self.names.len()));
            _ = writeln!(text, "    let {name} = {expression};");
            self.names.insert(value, name);
        }
        let is_rare = self.names.get(&is_rare).cloned().unwrap_or_else(|| format!("{mask}::splat(simd, false)"));
        text + &format!("    ({}, {is_rare})\n}}\n", self.operand(result))
    }

    fn vector(&self, primitive: Primitive) -> String {
        format!("{}x{}", type_name(primitive), self.lanes)
    }

    fn operand(&self, value: Value) -> String {
        let (primitive, Some(bits)) = (self.values.primitive(value), self.values.bits(value)) else {
            return self.names[&value].clone();
        };
        let lane = self.values.as_integer(value).map_or_else(|| float_literal(primitive, bits), |it| it.to_string());
        format!("{}::splat(simd, {lane})", self.vector(primitive))
    }

    fn table(&mut self, offset: u32, primitive: Primitive, length: usize) -> usize {
        let entry = |index: usize| {
            let mut bytes = [0; 8];
            let stored = self.constants.iter().skip(offset as usize + index * primitive.size()).take(primitive.size());
            bytes.iter_mut().zip(stored).for_each(|(byte, stored)| *byte = *stored);
            float_literal(primitive, u64::from_le_bytes(bytes))
        };
        let entries: Vec<_> = (0..length).map(entry).collect();
        let rows: String = entries.chunks(4).map(|row| format!("    {},\n", row.join(", "))).collect();
        let next = self.tables.len();
        *self.tables.entry(format!("[{}; {length}] = [\n{rows}]", type_name(primitive))).or_insert(next)
    }

    fn expression(&mut self, value: Value) -> String {
        let Some((op, operands)) = self.values.operation(value) else { unreachable!("only operations were found") };
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (from, to) = (self.values.primitive(first), self.values.primitive(value));
        let (a, others) = (self.operand(first), operands[1..].iter().map(|&it| self.operand(it)).collect::<Vec<_>>());
        let method = |name: &str| format!("{a}.{name}({})", others.join(", "));
        let infix = |symbol: &str| format!("{a} {symbol} {}", others[0]);
        match op {
            Op::Add => infix("+"),
            Op::Subtract => infix("-"),
            Op::Multiply => infix("*"),
            Op::Divide if from.is_float() => infix("/"),
            Op::And => infix("&"),
            Op::Or => infix("|"),
            Op::Xor => infix("^"),
            Op::Negate => format!("-{a}"),
            Op::Not => format!("!{a}"),
            Op::ShiftLeft if let Some(count) = self.values.bits(last) => format!("{a} << {count}"),
            Op::ShiftRight if let Some(count) = self.values.bits(last) => format!("{a} >> {count}"),
            Op::Absolute => method("abs"),
            Op::Sqrt => method("sqrt"),
            Op::Floor => method("floor"),
            Op::Rint => method("round_ties_even"),
            Op::CopySign => method("copysign"),
            Op::Fma => method("mul_add_precise"),
            Op::Equal => method("simd_eq"),
            Op::NotEqual => method("simd_ne"),
            Op::Less => method("simd_lt"),
            Op::LessEqual => method("simd_le"),
            Op::Select => method("select"),
            Op::Convert if (from, to) == (Primitive::F32, Primitive::F64) => format!("widened({a})"),
            Op::Convert if (from, to) == (Primitive::F64, Primitive::F32) => format!("narrowed({a})"),
            Op::Convert | Op::Bitcast if op == Op::Bitcast || (from.is_integer() && to.is_integer()) => {
                format!("{a}.bitcast::<{}<S>>()", self.vector(to))
            }
            Op::Rarely => a,
            Op::Lookup(offset) => {
                format!(
                    "looked_up(simd, &TABLE_{}, {a})",
                    self.table(offset, to, self.values.range(first).high as usize + 1)
                )
            }
            _ => panic!("the main path of a math function has `{op}`"),
        }
    }
}
