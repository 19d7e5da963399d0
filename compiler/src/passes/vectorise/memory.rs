//! Loads, stores and index checks across the lanes. An inactive lane never stores, and loads only
//! from a place that is known to exist.

use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Obstacle, Vectoriser};
use crate::analysis::memory::Access;
use crate::analysis::memory::lanes::InLanes;
use crate::ir::{Builder, Instruction, Kind, Op, Primitive, Value, Values, walk};
use crate::source::Site;

pub struct Store {
    buffer: Value,
    offset: Lanes,
    value: Lanes,
    primitive: Primitive,
    mask: Lanes,
    site: Site,
}

/// The loaded values that are indices, or among `scalars`. Taking the lanes out of a vector is slower than loading each.
pub fn wanted_apart(values: &Values, body: &[Instruction], scalars: &[Value]) -> FxHashSet<Value> {
    let mut wanted = scalars.to_vec();
    walk(body, &mut |each| wanted.extend(matches!(each.kind, Kind::Index(_)).then(|| each.arguments[0])));
    wanted.into_iter().map(|value| values.matching(Op::Convert, value).map_or(value, |[loaded]| loaded)).collect()
}

impl Vectoriser<'_> {
    /// Records an access, and returns its buffer.
    fn access(&mut self, instruction: &Instruction, buffer: Lanes, primitive: Primitive) -> Result<Value, Obstacle> {
        let access = Access::of(self.values, instruction).expect("it is a load or a store");
        if buffer != Lanes::Uniform(access.buffer) || primitive == Primitive::Buffer {
            return Err("which array it uses changes between iterations".into());
        }
        let offset = self.positions.value(self.values, access.offset);
        let (is_checked, is_delayed) = (offset != access.offset, access.is_store && self.pending_stores.is_some());
        self.accesses.push(InLanes { access: Access { offset, ..access }, is_checked, is_delayed });
        Ok(access.buffer)
    }

    /// If the lanes are adjacent in memory, their lowest offset and whether they run downward.
    fn contiguous(&mut self, offset: Lanes, primitive: Primitive) -> Option<(Value, bool)> {
        let Lanes::Linear { step, .. } = offset else { return None };
        let descends = self.values.as_integer(step).filter(|step| step.abs() == primitive.size() as i128)? < 0;
        Some((self.lane(offset, if descends { self.lanes - 1 } else { 0 }, Primitive::I64), descends))
    }

    fn reversed_if(&mut self, descends: bool, vector: Value) -> Value {
        if descends { self.values.unary(Op::Reverse, vector) } else { vector }
    }

    pub(super) fn load(
        &mut self,
        instruction: &Instruction,
        arguments: &[Lanes],
        speculable: bool,
    ) -> Result<(), Obstacle> {
        let primitive = self.values.primitive(instruction.results[0]);
        let buffer = self.access(instruction, arguments[0], primitive)?;
        if !speculable && self.known(self.active) != Some(true) {
            return Err("an element that it reads under a condition might not exist otherwise".into());
        }
        let kind = Kind::Load { speculable: false };
        let loaded = match (arguments[1], self.contiguous(arguments[1], primitive)) {
            (Lanes::Uniform(offset), _) => Lanes::Uniform(self.produce(kind, &[buffer, offset], primitive)),
            (_, Some((lowest, descends))) if !self.wanted_apart.contains(&instruction.results[0]) => {
                let stored = if primitive == Primitive::Bool { Primitive::I8 } else { primitive };
                let vector = self.produce(kind, &[buffer, lowest], stored.vector(self.lanes));
                let vector = self.reversed_if(descends, vector);
                Lanes::Varying(if stored == primitive {
                    vector
                } else {
                    self.values.with_constant(Op::NotEqual, vector, 0)
                })
            }
            (offsets, _) => self.gather(|this, lane| {
                let offset = this.lane(offsets, lane, Primitive::I64);
                this.produce(kind.clone(), &[buffer, offset], primitive)
            }),
        };
        self.translations.insert(instruction.results[0], loaded);
        Ok(())
    }

    pub(super) fn store(&mut self, instruction: &Instruction, arguments: &[Lanes]) -> Result<(), Obstacle> {
        let primitive = self.values.primitive(instruction.arguments[2]);
        let buffer = self.access(instruction, arguments[0], primitive)?;
        let mut store = Store {
            buffer,
            offset: arguments[1],
            value: arguments[2],
            primitive,
            mask: self.active,
            site: instruction.site,
        };
        let Some(pending) = &mut self.pending_stores else {
            self.write(&store);
            return Ok(());
        };
        // Both arms of a branch often store to the same place, and then no lane needs to be left out.
        let is_own_place = matches!(store.offset, Lanes::Linear { step, .. } if self.values.as_integer(step).is_some_and(|step| step.abs() >= primitive.size() as i128));
        if let Some(earlier) = pending.pop_if(|last| {
            is_own_place && (last.buffer, last.offset, last.primitive) == (buffer, store.offset, primitive)
        }) {
            store.value = self.select(store.mask, store.value, earlier.value, primitive);
            store.mask = self.union(earlier.mask, store.mask);
        }
        self.pending_stores.get_or_insert_default().push(store);
        Ok(())
    }

    pub(super) fn flush_stores(&mut self) {
        for store in self.pending_stores.as_mut().map(std::mem::take).unwrap_or_default() {
            self.write(&store);
        }
    }

    fn write(&mut self, store: &Store) {
        self.retreat = None;
        self.values.site = store.site;
        let place = self.contiguous(store.offset, store.primitive);
        let whole = |this: &mut Self| match place {
            Some((lowest, descends)) => {
                let vector = if store.primitive == Primitive::Bool {
                    let mask = this.mask(store.value, 1);
                    this.values.unary(Op::Negate, mask)
                } else {
                    this.vector(store.value)
                };
                let vector = this.reversed_if(descends, vector);
                this.append(Kind::Store, &[store.buffer, lowest, vector], &[]);
            }
            None => {
                this.has_separate_lanes = true;
                (0..this.lanes).for_each(|lane| this.write_lane(store, lane));
            }
        };
        if self.known(store.mask) == Some(true) {
            return whole(self);
        }
        let is_any_active = self.any(store.mask);
        let inactive = self.combine(Op::Not, &[store.mask]);
        let is_any_inactive = self.any(inactive);
        self.when(is_any_active, |this, label| {
            this.branch(is_any_inactive, |this, is_partial| {
                for lane in (0..this.lanes).filter(|_| is_partial) {
                    let is_active = this.lane(store.mask, lane, Primitive::Bool);
                    this.when(is_active, |this, label| {
                        this.write_lane(store, lane);
                        this.jump(label, &[]);
                    });
                }
                if !is_partial {
                    whole(this);
                }
                Default::default()
            });
            this.jump(label, &[]);
        });
    }

    fn write_lane(&mut self, store: &Store, lane: u8) {
        let (offset, value) =
            (self.lane(store.offset, lane, Primitive::I64), self.lane(store.value, lane, store.primitive));
        self.append(Kind::Store, &[store.buffer, offset, value], &[]);
    }

    /// Abandons the group unless the index is in range in every lane, active or not, so that loads through it are safe.
    pub(super) fn index(&mut self, instruction: &Instruction, index: Lanes, length: Lanes) -> Result<(), Obstacle> {
        let (mut position, mut checked) = (index, Vec::from_iter(0..self.lanes));
        match (index, length) {
            (Lanes::Uniform(index), Lanes::Uniform(length)) => {
                let (is_negative, from_end) =
                    (self.values.with_constant(Op::Less, index, 0), self.values.add(index, length));
                (position, checked) = (Lanes::Uniform(self.values.select(is_negative, from_end, index)), vec![0]);
            }
            (Lanes::Linear { step, .. }, Lanes::Uniform(_)) if self.values.range(step).magnitude() < 1 << 32 => {
                checked = vec![0, self.lanes - 1]
            }
            _ => {}
        }
        if position == index {
            let seen_through = self.positions.value(self.values, instruction.arguments[0]);
            self.positions.bind(instruction.results[0], seen_through);
        }
        let is_within = |lane| {
            let [position, length] = [position, length].map(|lanes| self.lane(lanes, lane, Primitive::I64));
            self.values.is_within(position, length)
        };
        let conditions: Vec<_> = checked.into_iter().map(is_within).collect();
        let are_within = self.values.all(conditions);
        let (fails, everywhere) = (Lanes::Uniform(self.values.not(are_within)), Lanes::Uniform(self.values.bool(true)));
        let active = std::mem::replace(&mut self.active, everywhere);
        self.retreat_if(fails, "an index must be checked after it has stored something")?;
        self.active = active;
        self.translations.insert(instruction.results[0], position);
        Ok(())
    }
}
