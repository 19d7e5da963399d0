//! The host routines that a module calls, and whether the loader has them.

use std::collections::BTreeSet;

use kernbox_compiler::abi::Import;
use kernbox_compiler::outline::FORWARDER_LINE;
use kernbox_compiler::types::{Constant, Kind, Type};
use kernbox_compiler::{Compiled, Routine, RoutineId};
use wasmparser::{Operator, Parser, Payload};

use super::{Obstacle, class_name, line_of};
use crate::{Json, object};

/// Those of `kernbox/export/routines.mjs`. The library has its own form of every other.
const SERVED: &[RoutineId] =
    &[RoutineId::Format, RoutineId::Layers, RoutineId::Print, RoutineId::Seed, RoutineId::Special, RoutineId::Warn];

pub fn obstacles(compiled: &Compiled, kernel: &str) -> Vec<Obstacle> {
    let called = match called(compiled) {
        Ok(called) => called,
        Err(error) => return vec![Obstacle { message: error.to_string(), line: None }],
    };
    let missing = called.into_iter().filter(|(_, routine)| !SERVED.contains(&routine.id)).map(|(_, routine)| {
        let message = match (routine.id, &routine.arguments[..]) {
            (RoutineId::Repr | RoutineId::Str, [ty]) => format!("{kernel} needs Python to write a {ty} as text"),
            (id, _) => format!("{kernel} needs the host routine `{}`, which only the kernbox runtime has", id.name),
        };
        Obstacle { message, line: line_of(&routine.trace) }
    });
    missing.collect()
}

/// Each with its number. `Compiled::routines` also lists those whose calls were optimised away.
pub fn called(compiled: &Compiled) -> wasmparser::Result<Vec<(usize, &Routine)>> {
    let (mut callers, mut called) = (Vec::new(), BTreeSet::new());
    for payload in Parser::new(0).parse_all(&compiled.wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                for (import, index) in imports.into_imports().zip(0..) {
                    if [Import::Routine.name(), Import::ShortRoutine.name()].contains(&import?.name) {
                        callers.push(index);
                    }
                }
            }
            Payload::CodeSectionEntry(body) if !callers.is_empty() => {
                let mut constant = 0;
                for operator in body.get_operators_reader()? {
                    match operator? {
                        Operator::I64Const { value } => constant = value as usize,
                        Operator::Call { function_index } if callers.contains(&function_index) => {
                            called.insert(constant);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    Ok(called.into_iter().filter_map(|number| Some((number, compiled.routines.get(number)?))).collect())
}

/// Its name, and whatever else the loader must know that the words of a call do not tell.
pub fn described(routine: &Routine) -> Json {
    let name = routine.id.name;
    match (routine.id, &routine.arguments[..]) {
        (RoutineId::Special, [Type::Constant(Constant::Str(function)), numbers @ ..]) => {
            let letter = |ty: &Type| match ty {
                Type::Scalar(scalar) if scalar.kind() == Kind::Float => 'f',
                Type::Scalar(scalar) if scalar.kind() == Kind::Complex => 'c',
                _ => 'i',
            };
            object! { name: name, signature: format!("{function}:{}", numbers.iter().map(letter).collect::<String>()) }
        }
        (RoutineId::Warn, [_, Type::Constant(category), _]) => {
            let lines = routine.trace.iter().map(|place| place.line).filter(|&line| line < FORWARDER_LINE);
            object! { name: name, category: class_name(category), lines: lines.rev().collect::<Json>() }
        }
        _ => object! { name: name },
    }
}
