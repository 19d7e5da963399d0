//! Where the results of constructs and the parameters of loops get their values.

use rustc_hash::FxHashMap;

use crate::ir::{Instruction, Kind, Value, walk};

#[derive(Clone, Copy)]
pub struct Flow {
    pub from: Value,
    pub to: Value,
    /// `to` is a loop's parameter, and this is its value in the first iteration.
    pub is_initial: bool,
}

/// In the order of the text, but with a loop's results before its body.
pub fn flows(code: &[Instruction]) -> Vec<Flow> {
    let (mut targets, mut flows) = (FxHashMap::default(), Vec::new());
    let mut add = |from: &[Value], to: &[Value], is_initial| {
        flows.extend(from.iter().zip(to).map(|(&from, &to)| Flow { from, to, is_initial }));
    };
    walk(code, &mut |instruction| match &instruction.kind {
        Kind::Block(label, _) | Kind::If(label, _) => _ = targets.insert(*label, &instruction.results),
        Kind::Loop(inner) => {
            targets.insert(inner.label, &inner.parameters);
            add(instruction.initial_values(), &inner.parameters, true);
            add(&inner.parameters, &instruction.results, false);
        }
        Kind::Jump(label) if let Some(to) = targets.get(label) => add(&instruction.arguments, to, false),
        _ => {}
    });
    flows
}
