//! Replaces each buffer that has one owner with the values of its elements.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::owners::Owners;
use crate::abi::Import;
use crate::ir::{Body, Builder, Instruction, Kind, Label, Op, Operands, Origin, Substitution, Value, Values, walk};
use crate::passes::{Remarks, Writer};

/// A buffer and an offset.
type Place = (Value, u64);

/// What the jumps to a label pass.
struct Target {
    /// What they defined before.
    originals: Operands,
    /// The elements of buffers from outside the construct that are stored to within it.
    changed: BTreeSet<Place>,
}

struct Replacer<'a> {
    owners: &'a Owners,
    remarks: &'a mut Remarks,
    substitution: Substitution,
    held: FxHashMap<Place, Value>,
    targets: FxHashMap<Label, Target>,
}

pub fn replace(values: &mut Values, body: &mut Body, owners: &Owners, remarks: &mut Remarks) {
    let (mut substitution, (held, targets)) = (Substitution::default(), Default::default());
    for &comparison in &owners.comparisons {
        if let Some((op, operands)) = values.operation(comparison)
            && operands.iter().any(|&buffer| owners.elements(buffer).is_some())
        {
            substitution.bind(comparison, values.bool(op == Op::NotEqual));
        }
    }
    let mut writer = Writer::new(values);
    Replacer { owners, remarks, substitution, held, targets }.body(&mut writer, std::mem::take(body));
    *body = writer.finish();
}

impl Replacer<'_> {
    fn place(&self, values: &Values, access: &Instruction) -> Option<Place> {
        access.accessed_value().and_then(|_| self.owners.elements(access.arguments[0]))?;
        Some((access.arguments[0], values.bits(access.arguments[1])?))
    }

    fn body(&mut self, writer: &mut Writer, body: Body) {
        for mut instruction in body {
            let values = writer.values();
            values.site = instruction.site;
            match (&instruction.kind, self.place(values, &instruction)) {
                (Kind::Store, Some(place)) => {
                    self.held.insert(place, self.substitution.value(values, instruction.arguments[2]));
                }
                (_, Some(place)) => self.substitution.bind(instruction.results[0], self.held[&place]),
                (Kind::Runtime(Import::Allocate), _)
                    if let Some(elements) = self.owners.elements(instruction.results[0]) =>
                {
                    let buffer = instruction.results[0];
                    self.held.extend(elements.iter().map(|(&offset, &ty)| ((buffer, offset), values.zero(ty))));
                    self.remarks.note(instruction.site, "kept in registers");
                }
                (&Kind::Jump(label), _) if self.targets.contains_key(&label) => {
                    instruction.arguments = self.passed(writer, label, &instruction.arguments);
                    writer.body().push(instruction);
                }
                _ if let Some(label) = instruction.label() => self.construct(writer, instruction, label),
                _ => {
                    instruction.arguments = instruction.arguments.iter().map(|&it| self.whole(writer, it)).collect();
                    writer.body().push(instruction);
                }
            }
        }
    }

    /// The value, with a buffer put into memory.
    fn whole(&mut self, writer: &mut Writer, value: Value) -> Value {
        let values = writer.values();
        let Some(elements) = self.owners.elements(value) else { return self.substitution.value(values, value) };
        let (bytes, covered) = (self.owners.bytes(value), elements.values().map(|ty| ty.size() as u64).sum::<u64>());
        let (arguments, buffer) =
            ([values.int(bytes as i64), values.int((covered < bytes).into())], values.new_buffer(Origin::Allocated));
        values.inherit_name(buffer, value);
        writer.append(Kind::Runtime(Import::Allocate), &arguments, &[buffer]);
        for &offset in elements.keys() {
            let arguments = [buffer, writer.values().int(offset as i64), self.held[&(value, offset)]];
            writer.append(Kind::Store, &arguments, &[]);
        }
        buffer
    }

    fn passed(&mut self, writer: &mut Writer, label: Label, arguments: &[Value]) -> Operands {
        let mut passed = Operands::new();
        for (&argument, original) in arguments.iter().zip(self.targets[&label].originals.clone()) {
            let Some(elements) = self.owners.elements(original) else {
                passed.push(self.whole(writer, argument));
                continue;
            };
            // The null buffer has none.
            for (&offset, &ty) in elements {
                passed.push(self.held.get(&(argument, offset)).copied().unwrap_or_else(|| writer.values().zero(ty)));
            }
        }
        passed.extend(self.targets[&label].changed.iter().map(|place| self.held[place]));
        passed
    }

    /// What takes the values that [`Self::passed`] gives, in place of these.
    fn defined(&mut self, values: &mut Values, label: Label, originals: &[Value]) -> Operands {
        let mut defined = Operands::new();
        for &original in originals {
            let Some(elements) = self.owners.elements(original) else {
                defined.push(original);
                continue;
            };
            for (&offset, &ty) in elements {
                defined.push(values.anchored(ty));
                values.inherit_name(defined[defined.len() - 1], original);
                self.held.insert((original, offset), defined[defined.len() - 1]);
            }
        }
        for &place in &self.targets[&label].changed {
            defined.push(values.anchored(values.ty(self.held[&place])));
            values.inherit_name(defined[defined.len() - 1], place.0);
            self.held.insert(place, defined[defined.len() - 1]);
        }
        defined
    }

    fn construct(&mut self, writer: &mut Writer, mut construct: Instruction, label: Label) {
        let mut changed = BTreeSet::new();
        walk(std::slice::from_ref(&construct), &mut |each| {
            let place = self.place(writer.values(), each).filter(|_| matches!(each.kind, Kind::Store));
            changed.extend(place.filter(|place| self.held.contains_key(place)));
        });
        let before: Vec<_> = changed.iter().map(|&place| (place, self.held[&place])).collect();
        let originals = construct.as_loop().map_or(&construct.results, |inner| &inner.parameters).clone();
        self.targets.insert(label, Target { originals, changed });
        let own = construct.arguments.len() - construct.as_loop().map_or(0, |inner| inner.parameters.len());
        let mut arguments = self.substitution.list(writer.values(), &construct.arguments[..own]);
        let has_results = construct.as_loop().is_none_or(|inner| inner.counter.is_some());
        if let Kind::Loop(inner) = &mut construct.kind {
            arguments.extend(self.passed(writer, label, &construct.arguments[own..]));
            inner.parameters = self.defined(writer.values(), label, &inner.parameters);
        }
        for body in construct.bodies_mut() {
            *body = writer.nested(|writer| self.body(writer, std::mem::take(body))).0;
            self.held.extend(before.iter().copied());
        }
        if has_results {
            construct.results = self.defined(writer.values(), label, &construct.results);
        }
        writer.body().push(Instruction { arguments, ..construct });
    }
}
