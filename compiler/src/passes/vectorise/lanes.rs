//! What a scalar of the original loop has become, across the lanes.

use super::Vectoriser;
use crate::ir::{Op, Operands, Primitive, Ty, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// The same scalar in every lane.
    Uniform(Value),
    /// An int64 that is `first + lane * step`.
    Linear { first: Value, step: Value },
    /// A vector. For a `Bool` it is a mask, of whatever width it came with.
    Varying(Value),
}

impl Vectoriser<'_> {
    pub(super) fn translate_value(&mut self, value: Value) -> Lanes {
        if let Some(&known) = self.translations.get(&value) {
            return known;
        }
        if let Some(lanes) = self.recurrence(value) {
            return lanes;
        }
        let Some((op, operands)) = self.values.operation(value) else { return Lanes::Uniform(value) };
        let originals = Operands::from(operands);
        let operands = self.translate_all(&originals);
        // The update of a recurrence is known once the recurrence is.
        if let Some(&known) = self.translations.get(&value) {
            return known;
        }
        self.values.site = self.values.site_of(value);
        let lanes = self.operation(op, value, &originals, &operands);
        if let Lanes::Varying(vector) = lanes {
            self.values.inherit_name(vector, value);
        }
        self.translations.insert(value, lanes);
        lanes
    }

    pub(super) fn translate_all(&mut self, list: &[Value]) -> Vec<Lanes> {
        list.iter().map(|&value| self.translate_value(value)).collect()
    }

    /// The scalar in one lane.
    pub(super) fn lane(&mut self, lanes: Lanes, lane: u8, primitive: Primitive) -> Value {
        match lanes {
            Lanes::Uniform(scalar) => scalar,
            Lanes::Linear { first, step } => {
                let lane = self.values.int(lane.into());
                self.values.address(first, &[step], &[lane])
            }
            Lanes::Varying(vector) => {
                let scalar = self.values.extract(vector, lane);
                self.values.convert(scalar, primitive)
            }
        }
    }

    /// Lanes made from one scalar each.
    pub(super) fn gather(&mut self, mut scalar: impl FnMut(&mut Self, u8) -> Value) -> Lanes {
        self.has_separate_lanes |= !self.is_in_rare_code;
        let scalars: Vec<_> = (0..self.lanes)
            .map(|lane| {
                let value = scalar(self, lane);
                if self.values.primitive(value) == Primitive::Bool { self.fill(value, Primitive::I8) } else { value }
            })
            .collect();
        Lanes::Varying(self.values.pack(&scalars))
    }

    /// -1 or 0 for a `Bool`.
    fn fill(&mut self, condition: Value, primitive: Primitive) -> Value {
        let number = self.values.convert(condition, primitive);
        self.values.unary(Op::Negate, number)
    }

    /// The vector form of anything but a `Bool`.
    pub(super) fn vector(&mut self, lanes: Lanes) -> Value {
        match lanes {
            Lanes::Uniform(scalar) => self.values.splat(scalar, self.lanes),
            Lanes::Linear { first, step } => {
                let steps: Vec<_> =
                    (0..self.lanes).map(|lane| self.values.with_constant(Op::Multiply, step, lane.into())).collect();
                let (firsts, steps) = (self.values.splat(first, self.lanes), self.values.pack(&steps));
                self.values.add(firsts, steps)
            }
            Lanes::Varying(vector) => vector,
        }
    }

    /// The vector form of a `Bool`, with lanes of this many bytes.
    pub(super) fn mask(&mut self, condition: Lanes, width: usize) -> Value {
        let primitive = Primitive::integer(width, true);
        match condition {
            Lanes::Varying(mask) => self.resize(mask, primitive),
            _ => {
                let scalar = self.lane(condition, 0, Primitive::Bool);
                let filled = self.fill(scalar, primitive);
                self.values.splat(filled, self.lanes)
            }
        }
    }

    /// Converts a vector of integers in the steps that the machine has.
    pub(super) fn resize(&mut self, mut vector: Value, to: Primitive) -> Value {
        loop {
            let from = self.values.primitive(vector);
            let size = to.size().clamp(from.size() / 2, from.size() * 2);
            if size == to.size() && (size <= from.size() || from.is_signed() == to.is_signed()) {
                return self.values.convert(vector, to);
            }
            vector = self.values.convert(vector, Primitive::integer(size, from.is_signed()));
        }
    }

    /// The width of the first of these that is a vector.
    pub(super) fn width_of(&self, list: &[Lanes]) -> Option<usize> {
        list.iter().find_map(|lanes| match lanes {
            Lanes::Varying(vector) => Some(self.values.primitive(*vector).size()),
            _ => None,
        })
    }

    /// The narrowest type that can carry these lanes across a join.
    pub(super) fn carrier_type(&self, lanes: Lanes) -> Ty {
        match lanes {
            Lanes::Uniform(value) | Lanes::Varying(value) => self.values.ty(value),
            Lanes::Linear { .. } => Primitive::I64.vector(self.lanes),
        }
    }

    /// The lanes as one value of a type that can carry them.
    pub(super) fn carry(&mut self, lanes: Lanes, ty: Ty) -> Value {
        match lanes {
            Lanes::Uniform(scalar) if !ty.is_vector() => scalar,
            _ if self.carrier_type(lanes).primitive == ty.primitive => self.vector(lanes),
            _ => self.mask(lanes, ty.primitive.size()),
        }
    }

    pub(super) fn carried(&self, value: Value) -> Lanes {
        if self.values.ty(value).is_vector() { Lanes::Varying(value) } else { Lanes::Uniform(value) }
    }

    /// Whether a condition is known to be true, or false, in every lane.
    pub(super) fn known(&self, condition: Lanes) -> Option<bool> {
        match condition {
            Lanes::Uniform(value) | Lanes::Varying(value) => self.values.as_bool(value),
            Lanes::Linear { .. } => None,
        }
    }

    pub(super) fn any(&mut self, condition: Lanes) -> Value {
        match condition {
            Lanes::Varying(mask) => self.values.any(mask),
            _ => self.lane(condition, 0, Primitive::Bool),
        }
    }
}
