//! Takes out of the IR what only told of derivatives.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Instruction, Kind, Level, Marker, Module, Op, Operands, Value, Values};

/// Rewrites values without the operations of one level and of those above it.
pub struct Eraser {
    /// At 0 the operations that have no level go too.
    level: Level,
    known: FxHashMap<Value, Value>,
}

impl Eraser {
    pub fn new(level: Level) -> Self {
        Self { level, known: FxHashMap::default() }
    }

    pub fn value(&mut self, values: &mut Values, value: Value) -> Value {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let Some((op, operands)) = values.operation(value) else { return value };
        let operands = Operands::from(operands);
        for deep in values.deep_beneath(value, |it| self.known.contains_key(&it)) {
            self.value(values, deep);
        }
        let plain: Operands = operands.iter().map(|&operand| self.value(values, operand)).collect();
        let (ty, origin) = (values.ty(value), values.site_of(value));
        let site = std::mem::replace(&mut values.site, origin);
        let result = match op {
            Op::Hold(level) | Op::Slope(level) if level >= self.level => plain[0],
            Op::Opaque if self.level == 0 => plain[0],
            Op::Scale if self.level == 0 => {
                let (zero, product) = (values.zero(ty), values.multiply(plain[0], plain[1]));
                let counts = values.binary(Op::NotEqual, plain[0], zero);
                values.select(counts, product, zero)
            }
            _ if plain == operands => value,
            _ => values.pure(op, ty, &plain),
        };
        values.inherit_name(result, value);
        values.site = site;
        self.known.insert(value, result);
        result
    }

    pub fn code(&mut self, values: &mut Values, code: &mut [Instruction]) {
        for instruction in code {
            instruction.arguments.iter_mut().for_each(|argument| *argument = self.value(values, *argument));
            instruction.bodies_mut().iter_mut().for_each(|inner| self.code(values, inner));
        }
    }
}

/// An instruction with the results of `original`, which are these values.
pub fn giving(values: &mut Values, original: &Instruction, answers: &[Value]) -> Instruction {
    let (label, site) = (values.new_label(), original.site);
    let jump = Instruction { kind: Kind::Jump(label), arguments: answers.into(), results: Operands::new(), site };
    let results = original.results.clone();
    Instruction { kind: Kind::Block(label, vec![jump]), arguments: Operands::new(), results, site }
}

/// The markers that are left are in code that has no derivative, so each question gets the answer "no".
fn markers(values: &mut Values, body: &mut Body) {
    for instruction in body {
        instruction.bodies_mut().iter_mut().for_each(|inner| markers(values, inner));
        let answers = match instruction.kind {
            Kind::Marker(_, Marker::Seeds | Marker::Taps) => instruction.arguments.clone(),
            Kind::Marker(..) => instruction.results.iter().map(|&result| values.zero(values.ty(result))).collect(),
            _ => continue,
        };
        *instruction = giving(values, instruction, &answers);
    }
}

pub fn all(module: &mut Module) {
    let mut eraser = Eraser::new(0);
    for function in &mut module.functions {
        markers(&mut module.values, &mut function.body);
        eraser.code(&mut module.values, &mut function.body);
    }
}
