//! Decides where each pure value is computed: as late as all its uses allow, but outside every loop
//! in which it does not change, unless only a rare branch needs it.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Instruction, Kind, Primitive, SHALLOW, Value, Values};

/// Just before an instruction, in a numbered body.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Point {
    body: usize,
    position: usize,
}

struct BodyData {
    /// Just before the construct that owns this body.
    owner: Point,
    depth: usize,
    repeats: bool,
    is_rare: bool,
    instructions: Vec<*const Instruction>,
}

struct Usage {
    /// The innermost body that defines something that the value needs.
    home: usize,
    /// The last point that comes before all uses.
    point: Option<Point>,
    count: usize,
    is_hoisted: bool,
    /// Whether some use lies in a body within the one that has `point`.
    is_used_within: bool,
}

/// Instructions are known by their addresses, so the function must not change while this is in use.
pub struct Schedule {
    before: FxHashMap<*const Instruction, Vec<Value>>,
    usages: FxHashMap<Value, Usage>,
    condition_uses: FxHashMap<Value, usize>,
}

struct Scheduler<'a> {
    values: &'a Values,
    bodies: Vec<BodyData>,
    homes: FxHashMap<Value, usize>,
    usages: FxHashMap<Value, Usage>,
    /// How often each anchored condition is used.
    condition_uses: FxHashMap<Value, usize>,
    /// Every pure value in use, each after its operands.
    order: Vec<Value>,
}

impl Schedule {
    pub fn new(values: &Values, function: &Function) -> Self {
        let mut scheduler = Scheduler {
            values,
            bodies: Vec::new(),
            homes: FxHashMap::default(),
            usages: FxHashMap::default(),
            condition_uses: FxHashMap::default(),
            order: Vec::new(),
        };
        scheduler.visit(&function.body, Point { body: 0, position: 0 }, None);
        let mut before: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for value in std::mem::take(&mut scheduler.order).into_iter().rev() {
            let point = scheduler.place(value);
            before.entry(scheduler.bodies[point.body].instructions[point.position]).or_default().push(value);
        }
        before.values_mut().for_each(|list| list.reverse());
        Self { before, usages: scheduler.usages, condition_uses: scheduler.condition_uses }
    }

    /// The pure values to compute just before an instruction, each after its operands.
    pub fn before(&self, instruction: &Instruction) -> &[Value] {
        self.before.get(&std::ptr::from_ref(instruction)).map_or(&[], Vec::as_slice)
    }

    /// Whether a pure value is computed right before its only use.
    pub fn is_used_at_once(&self, value: Value) -> bool {
        self.usages.get(&value).is_some_and(|usage| usage.count == 1 && !usage.is_hoisted)
    }

    /// Whether an anchored condition has just one use.
    pub fn is_used_once(&self, condition: Value) -> bool {
        self.condition_uses.get(&condition) == Some(&1)
    }

    /// Whether a pure value is used inside some construct, rather than only by its neighbours.
    pub fn is_used_within(&self, value: Value) -> bool {
        self.usages.get(&value).is_some_and(|usage| usage.is_hoisted || usage.is_used_within)
    }
}

impl Scheduler<'_> {
    fn visit(&mut self, body: &[Instruction], owner: Point, construct: Option<&Instruction>) {
        let number = self.bodies.len();
        self.bodies.push(BodyData {
            owner,
            depth: construct.map_or(0, |_| self.bodies[owner.body].depth + 1),
            repeats: construct.is_some_and(|construct| construct.as_loop().is_some_and(|inner| !inner.hints.cold)),
            is_rare: construct.is_some_and(|construct| match &construct.kind {
                Kind::If(_, arms) => {
                    self.values.rare_arm(construct.arguments[0]).is_some_and(|arm| std::ptr::eq(&arms[arm][..], body))
                }
                _ => false,
            }),
            instructions: body.iter().map(std::ptr::from_ref).collect(),
        });
        self.homes.extend(construct.into_iter().flat_map(Instruction::bound_values).map(|value| (value, number)));
        for (position, instruction) in body.iter().enumerate() {
            let point = Point { body: number, position };
            for &argument in &instruction.arguments {
                self.discover(argument);
                self.record_use(argument, point);
            }
            for inner in instruction.bodies() {
                self.visit(inner, point, Some(instruction));
            }
            self.homes.extend(instruction.results.iter().map(|&result| (result, number)));
        }
    }

    /// Returns the value's home.
    fn discover(&mut self, value: Value) -> usize {
        let Some((_, operands)) = self.values.operation(value) else {
            return self.homes.get(&value).copied().unwrap_or(0);
        };
        if let Some(usage) = self.usages.get(&value) {
            return usage.home;
        }
        for deep in self.values.deep_beneath(value, |it| self.usages.contains_key(&it)) {
            self.discover(deep);
        }
        // All the homes enclose the use, so the one that was entered last is the innermost.
        let home = operands.iter().map(|&operand| self.discover(operand)).max().unwrap_or(0);
        self.usages.insert(value, Usage { home, point: None, count: 0, is_hoisted: false, is_used_within: false });
        self.order.push(value);
        home
    }

    fn record_use(&mut self, value: Value, mut point: Point) {
        let Some(usage) = self.usages.get_mut(&value) else {
            if self.values.primitive(value) == Primitive::Bool {
                *self.condition_uses.entry(value).or_default() += 1;
            }
            return;
        };
        if let Some(mut other) = usage.point {
            usage.is_used_within |= point.body != other.body;
            while point.body != other.body {
                let deeper =
                    if self.bodies[point.body].depth > self.bodies[other.body].depth { &mut point } else { &mut other };
                *deeper = self.bodies[deeper.body].owner;
            }
            point.position = point.position.min(other.position);
        }
        usage.point = Some(point);
        usage.count += 1;
    }

    /// Fixes the place of a value whose users all have theirs.
    fn place(&mut self, value: Value) -> Point {
        let usage = self.usages.get_mut(&value).expect("every ordered value was discovered");
        let mut best = usage.point.expect("every discovered value has a use");
        let mut body = best.body;
        while body != usage.home && body != 0 && !self.bodies[body].is_rare {
            let data = &self.bodies[body];
            if data.repeats {
                best = data.owner;
                usage.is_hoisted = true;
            }
            body = data.owner.body;
        }
        for &operand in self.values.operation(value).map_or(&[][..], |(_, operands)| operands) {
            self.record_use(operand, best);
            // The emitter recurses into an operand that has one use, so a long chain is cut by counting a second.
            if self.values.depth(operand) / SHALLOW != self.values.depth(value) / SHALLOW {
                self.record_use(operand, best);
            }
        }
        best
    }
}
