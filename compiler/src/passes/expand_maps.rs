//! Turns each map that fusion has left into an allocation and a nest of loops that fills it.

use super::Writer;
use crate::abi::Import;
use crate::ir::{Body, Builder, Instruction, Kind, LoopHints, Map, Module, Op, Operands, Substitution, Value};

pub fn run(module: &mut Module) {
    for function in &mut module.functions {
        let mut strides = Substitution::default();
        let mut writer = Writer::new(&mut module.values);
        expand(&mut writer, std::mem::take(&mut function.body), &mut strides);
        function.body = writer.finish();
        strides.apply(&mut module.values, &mut function.body);
    }
}

fn expand(writer: &mut Writer, body: Body, placeholders: &mut Substitution) {
    for mut instruction in body {
        for inner in instruction.bodies_mut() {
            *inner = writer.nested(|writer| expand(writer, std::mem::take(inner), placeholders)).0;
        }
        match &instruction.kind {
            Kind::Map(map) => {
                let strides = materialise(writer, &instruction, map);
                placeholders.bind_all(&instruction.results[1..], &strides);
            }
            _ => writer.body().push(instruction),
        }
    }
}

/// Appends the code of a map, and returns its real strides.
fn materialise(writer: &mut Writer, instruction: &Instruction, map: &Map) -> Vec<Value> {
    let (shape, buffer) = (map.shape(&instruction.arguments), instruction.results[0]);
    let values = writer.values();
    values.site = instruction.site;
    let (bytes, zero) = (values.byte_size(shape, map.item_size()), values.int(0));
    let strides = map.strides(values, &instruction.arguments);
    writer.append(Kind::Runtime(Import::Allocate), &[bytes, zero], &[buffer]);
    let mut axes: Vec<_> = (0..shape.len()).collect();
    if map.fortran {
        axes.reverse();
    }
    let nest = Nest { map, shape, strides: &strides, buffer };
    nest.write(writer, &axes, zero, &mut map.indices.clone());
    strides
}

struct Nest<'a> {
    map: &'a Map,
    shape: &'a [Value],
    strides: &'a [Value],
    buffer: Value,
}

impl Nest<'_> {
    fn write(&self, writer: &mut Writer, axes: &[usize], offset: Value, indices: &mut Operands) {
        let Some((&axis, inner_axes)) = axes.split_first() else {
            for (position, part) in writer.map_element(self.map, indices).into_iter().enumerate() {
                let offset =
                    writer.values().with_constant(Op::Add, offset, (position * self.map.element.size()) as i64);
                writer.append(Kind::Store, &[self.buffer, offset, part], &[]);
            }
            return;
        };
        let zero = writer.values().int(0);
        let hints =
            LoopHints { cold: self.map.cold, threads: self.map.threads, assigns_once: true, ..LoopHints::default() };
        writer.counted_loop((zero, self.shape[axis], 1), &[], hints, |writer, index, _| {
            indices[axis] = index;
            let offset = writer.values().address(offset, &[index], &[self.strides[axis]]);
            self.write(writer, inner_axes, offset, indices);
            Operands::new()
        });
    }
}
