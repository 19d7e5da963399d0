//! The host routines that a module calls, and whether the loader has them.

use std::collections::BTreeSet;

use kernbox_compiler::abi::Import;
use kernbox_compiler::types::{Constant, Type};
use kernbox_compiler::{Compiled, Routine, RoutineId};
use wasmparser::{Operator, Parser, Payload};

use super::{Obstacle, line_of};

/// Those of `kernbox/export/routines.mjs`.
const SERVED: &[&str] = &["random.layers", "random.seed", "text.format", "text.print"];
/// By the start of a routine's name, what is left to it in a portable module.
const USES: &[(&str, &str)] = &[
    ("linalg.", "for the eigenvalues of a general matrix"),
    ("random.", "for this distribution or seed"),
    ("text.call_method", "for this method of text"),
    ("text.parse_hex", "for `fromhex`"),
    ("text.parse", "to read a number from bytes"),
    ("text.transcode", "to encode or decode text"),
    ("text.hash", "for the hash of text"),
    ("text.", "to write a value of this type as text"),
];

pub fn obstacles(compiled: &Compiled, kernel: &str) -> Vec<Obstacle> {
    let called = match called(compiled) {
        Ok(called) => called,
        Err(error) => return vec![Obstacle { message: error.to_string(), line: None }],
    };
    let missing = called.into_iter().filter(|(_, name, _)| !SERVED.contains(&&name[..])).map(|(_, name, line)| {
        let purpose = USES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, purpose)| format!(", {purpose}"));
        let purpose = purpose.unwrap_or_default();
        let message = format!("{kernel} needs the host routine `{name}`, which only the kernbox runtime has{purpose}");
        Obstacle { message, line }
    });
    missing.collect()
}

/// The number, the name and the line of each. `Compiled::routines` also lists those whose calls were optimised away.
pub fn called(compiled: &Compiled) -> wasmparser::Result<Vec<(usize, String, Option<u32>)>> {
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
    let routines = called.into_iter().filter_map(|number| Some((number, compiled.routines.get(number)?)));
    Ok(routines.map(|(number, routine)| (number, name_of(routine), line_of(&routine.trace))).collect())
}

/// One routine stands for all the special functions.
fn name_of(routine: &Routine) -> String {
    match (routine.id, routine.arguments.first()) {
        (RoutineId::Special, Some(Type::Constant(Constant::Str(function)))) => format!("scipy.special.{function}"),
        (id, _) => id.name.into(),
    }
}
