//! Blocks, `if`, checks and jumps.

use wasm_encoder::BlockType;

use super::control::Nesting;
use super::function::Emitter;
use crate::analysis::schedule::Schedule;
use crate::ir::{Body, ErrorId, Instruction, Kind, Label, Op, Value, Values};

/// Whether all that a construct yields is the condition of the `if` after it, as for `a and b`. Its jumps
/// can then go straight to the arms.
pub fn decides(values: &Values, schedule: &Schedule, first: &Instruction, second: &Instruction) -> bool {
    let (Kind::Block(..) | Kind::If(..), &[result], Kind::If(..)) = (&first.kind, &first.results[..], &second.kind)
    else {
        return false;
    };
    let condition = second.arguments[0];
    let is_negation = values.matching(Op::Not, condition) == Some([result]) && schedule.is_used_at_once(condition);
    (condition == result || is_negation) && schedule.is_used_once(result)
}

impl Emitter<'_> {
    fn block(&mut self, nesting: Nesting, write: impl FnOnce(&mut Self)) {
        self.code().block(BlockType::Empty);
        self.inside(nesting, write);
    }

    pub fn jump(&mut self, label: Label, arguments: &[Value]) {
        let decision = |side| {
            self.branch_depth(
                |nesting| matches!(*nesting, Nesting::Decision(own, when) if (own, when) == (label, side)),
            )
        };
        if let (Some(if_true), Some(if_false)) = (decision(true), decision(false)) {
            let known = self.values.as_bool(arguments[0]);
            if known.is_none() {
                self.push(arguments[0]);
                self.code().br_if(if_true);
            }
            self.code().br(if known == Some(true) { if_true } else { if_false });
            return;
        }
        self.push_all(arguments);
        let Some(depth) =
            self.branch_depth(|nesting| matches!(nesting, Nesting::Target(target, _) if *target == label))
        else {
            self.end_fuel();
            self.code().return_();
            return;
        };
        if let Nesting::Target(_, locals) = &self.nesting[self.nesting.len() - 1 - depth as usize] {
            self.set(&locals.clone());
        }
        // A jump is the last instruction of its body, so the innermost construct is about to end anyway.
        if depth > 0 {
            self.code().br(depth);
        }
    }

    /// Writes a block or an `if`. Each of `deciders` yields the condition of the next, and the last one this one's.
    pub fn construct(&mut self, end: Nesting, instruction: &Instruction, deciders: &[Instruction]) {
        let Kind::If(label, arms) = &instruction.kind else {
            return self.block(end, |this| this.body(&instruction.bodies()[0]));
        };
        let condition = instruction.arguments[0];
        if let Some((decider, earlier)) = deciders.split_last()
            && let Some(decided) = decider.label()
        {
            let is_first = condition == decider.results[0];
            return self.block(end, |this| {
                this.block(Nesting::Decision(decided, !is_first), |this| {
                    this.block(Nesting::Decision(decided, is_first), |this| {
                        this.construct(Nesting::Plain, decider, earlier)
                    });
                    this.body(&arms[0]);
                });
                this.body(&arms[1]);
            });
        }
        if let Some(rare) = self.values.rare_arm(condition) {
            return self.guarded(end, self.conjuncts(condition, rare == 1), [&arms[1 - rare], &arms[rare]]);
        }
        self.push(condition);
        self.code().if_(BlockType::Empty);
        self.inside(end, |this| {
            this.body(&arms[0]);
            if !matches!(&arms[1][..], [Instruction { kind: Kind::Jump(target), arguments, .. }] if target == label && arguments.is_empty()) {
                this.code().else_();
                this.body(&arms[1]);
            }
        });
    }

    /// The conditions that all hold if this one is `expected`, each with what it then is.
    fn conjuncts(&self, condition: Value, expected: bool) -> Vec<(Value, bool)> {
        match self.values.operation(condition).filter(|_| self.is_deferred(condition)) {
            Some((Op::Rarely, &[inner])) => self.conjuncts(inner, expected),
            Some((Op::Not, &[inner])) => self.conjuncts(inner, !expected),
            Some((op @ (Op::And | Op::Or), &[a, b])) if expected == (op == Op::And) => {
                [self.conjuncts(a, expected), self.conjuncts(b, expected)].concat()
            }
            _ => vec![(condition, expected)],
        }
    }

    /// Pushes whether a condition is `expected`.
    fn push_test(&mut self, condition: Value, expected: bool) {
        self.push(condition);
        if !expected {
            self.code().i32_eqz();
        }
    }

    /// Whether a condition holds by a comparison of floats. Cranelift negates one only after making a number of it.
    fn is_float_test(&self, (condition, expected): (Value, bool)) -> bool {
        let compares_floats =
            |(op, operands): (Op, &[Value])| op.is_comparison() && self.values.primitive(operands[0]).is_float();
        expected && self.values.operation(condition).is_some_and(compares_floats)
    }

    /// An `if` on the condition on the stack, whose second arm is cold.
    fn usually(&mut self, end: Nesting, usual: impl FnOnce(&mut Self), rare: impl FnOnce(&mut Self)) {
        self.hint(true);
        self.code().if_(BlockType::Empty);
        self.inside(end, |this| {
            usual(this);
            this.code().else_();
            rare(this);
        });
    }

    fn rare_body(&mut self, body: &Body) {
        let was_rare = std::mem::replace(&mut self.is_in_rare_code, !body.iter().any(Instruction::has_loop));
        self.body(body);
        self.is_in_rare_code = was_rare;
    }

    /// An `if` on conditions that nearly always hold. A branch for each is cheaper than combining them.
    fn guarded(&mut self, end: Nesting, conjuncts: Vec<(Value, bool)>, [usual, rare]: [&Body; 2]) {
        if let [only] = conjuncts[..]
            && self.is_float_test(only)
        {
            self.push(only.0);
            return self.usually(end, |this| this.body(usual), |this| this.rare_body(rare));
        }
        self.block(end, |this| {
            this.block(Nesting::Plain, |this| {
                for (condition, expected) in conjuncts {
                    this.push_test(condition, !expected);
                    this.hint(false);
                    this.code().br_if(0);
                }
                this.body(usual);
            });
            this.rare_body(rare);
        });
    }

    pub fn check(&mut self, error: ErrorId, condition: Value, details: &[Value]) {
        let fail = |this: &mut Self| this.scope(|this| this.fail(error, details));
        if self.is_in_rare_code && details.len() <= 2 {
            let depth = self.push_failure(error, details);
            self.push_test(condition, false);
            self.fail_from_rare_code(depth);
        } else if self.is_float_test((condition, true)) {
            self.push(condition);
            self.usually(Nesting::Plain, |_| {}, fail);
        } else {
            self.push_test(condition, false);
            self.rarely(fail);
        }
    }

    /// Fails if the condition on the stack holds, and keeps the code that follows cold.
    pub fn fail_from_rare_code(&mut self, depth: u32) {
        self.hint(true);
        self.code().br_if(depth).drop().drop().drop();
    }
}
