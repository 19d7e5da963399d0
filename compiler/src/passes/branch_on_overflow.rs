//! Tests for an overflow with a branch that is never taken, where the loop would compute a flag.
//!
//! ```text
//! continue n, or(flag, rarely t)      =>      if rarely t { true } else { flag }
//! ```
//!
//! Cranelift takes three instructions to make a number of a comparison and merge it, and one to branch on it. It must
//! follow `vectorise`, for which a flag is the better form.

use super::Writer;
use crate::ir::{Body, Builder, Instruction, Kind, Module, Op, Operands, Primitive, Substitution, Value, Values};

/// The operations of one flag.
const BUDGET: usize = 24;

pub fn run(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|function| !function.pure) {
        let mut writer = Writer::new(&mut module.values);
        rewrite(&mut writer, std::mem::take(&mut function.body), false);
        function.body = writer.finish();
    }
}

/// The rare conditions of which a flag is made.
fn rare_parts(values: &Values, flags: &[Value]) -> Vec<Value> {
    let mut budget = BUDGET;
    let is_logic = |value| {
        budget = budget.saturating_sub(1);
        budget > 0
            && values.ty(value) == Primitive::Bool.into()
            && matches!(values.operation(value), Some((Op::And | Op::Or | Op::Not | Op::Rarely, _)))
    };
    values.find_within(flags, is_logic, |op| op == Op::Rarely)
}

fn rewrite(writer: &mut Writer, body: Body, is_hot: bool) {
    for mut instruction in body {
        let values = writer.values();
        values.site = instruction.site;
        let rare_arm =
            matches!(instruction.kind, Kind::If(..)).then(|| values.rare_arm(instruction.arguments[0])).flatten();
        let parts = match instruction.kind {
            Kind::Check(_) if is_hot => rare_parts(values, &instruction.arguments[..1]),
            Kind::Jump(_) if is_hot => rare_parts(values, &instruction.arguments),
            _ => Vec::new(),
        };
        if !parts.is_empty() {
            branch(writer, &instruction, &parts);
            continue;
        }
        let is_hot = instruction.as_loop().map_or(is_hot, |inner| !inner.hints.cold);
        for (arm, inner) in instruction.bodies_mut().iter_mut().enumerate() {
            *inner = writer.nested(|writer| rewrite(writer, std::mem::take(inner), is_hot && rare_arm != Some(arm))).0;
        }
        writer.body().push(instruction);
    }
}

/// Appends a check or a jump for each part that may be the first to hold, and one for the case that none does.
fn branch(writer: &mut Writer, instruction: &Instruction, parts: &[Value]) {
    let [no, yes] = [false, true].map(|holds| writer.values().bool(holds));
    let append = |writer: &mut Writer, known: &[Value]| {
        let (values, mut substitution) = (writer.values(), Substitution::of(parts, known));
        let simplest =
            |&it: &Value| if rare_parts(values, &[it]).is_empty() { it } else { substitution.value(values, it) };
        let arguments: Operands = instruction.arguments.iter().map(simplest).collect();
        if !matches!(instruction.kind, Kind::Check(_)) || arguments[0] != yes {
            writer.append(instruction.kind.clone(), &arguments, &[]);
        }
    };
    for (position, &part) in parts.iter().enumerate() {
        writer.when(part, |writer, label| {
            append(writer, &[vec![no; position], vec![yes]].concat());
            if instruction.falls_through() {
                writer.jump(label, &[]);
            }
        });
    }
    append(writer, &vec![no; parts.len()]);
}
