//! Gathers what lowering has found into a module and its description, once the types have settled.

use super::arrays::Array;
use super::value::{Value, Words};
use super::{Lowering, Stored};
use crate::ir::{self, Body, Builder, Kind, Module};
use crate::types::{DType, Type};
use crate::{Compiled, Routine, TypedExpression, TypedSpan};

pub struct Lowered {
    pub module: Module,
    /// Complete but for what the passes and the emitter add.
    pub compiled: Compiled,
    pub stored: Vec<Option<DType>>,
}

impl Lowering<'_> {
    /// Replaces each pending jump with its code.
    pub(super) fn apply_patches(&mut self, body: &mut Body) {
        while let Some(&ir::Instruction { kind: Kind::Pending(patch), .. }) = body.last() {
            body.pop();
            body.append(&mut self.patches[patch]);
        }
        body.iter_mut().flat_map(ir::Instruction::bodies_mut).for_each(|inner| self.apply_patches(inner));
    }

    pub(super) fn finish(mut self, (arguments, result): (Vec<Value>, Type)) -> Lowered {
        let mut body = std::mem::take(&mut self.function.body);
        self.apply_patches(&mut body);
        if self.functions.iter().skip(1).any(|function| !function.pure) {
            let words: Words = self.findings.inputs.iter().flat_map(|(.., input)| input.words.clone()).collect();
            words.into_iter().zip(0..).for_each(|(word, global)| self.append(Kind::SetGlobal(global), &[word], &[]));
        }
        self.function.body.append(&mut body);
        self.functions[0].body = self.function.body;

        let (variables, sites, findings) = (&self.persistent.type_variables, &self.sites, self.findings);
        let resolve_all = |types: &[Type]| types.iter().map(|ty| variables.resolve(ty)).collect();
        let stored_in = |argument: &Value| match findings.stored.get(&Array::of(argument)?.buffer)?.clone()? {
            Stored::Number(scalar) => Some(DType::Number(scalar.number)),
            Stored::Other(dtype) => Some(dtype),
        };
        let stored = arguments.iter().map(stored_in).collect();
        let (mut types, mut expression_types) = (Vec::new(), Vec::new());
        let mut seen = rustc_hash::FxHashSet::default();
        for (site, name, ty) in findings.typed_places {
            let (Some(location), Some([start, end])) = (sites.user_location(site), sites.user_extent(site)) else {
                continue;
            };
            let ty = variables.resolve(&ty);
            if seen.insert((location.filename.clone(), start, end, name.is_some(), ty.clone())) {
                match name {
                    Some(name) => types.push(TypedSpan { location, name, ty }),
                    None => expression_types.push(TypedExpression { start, end, ty }),
                }
            }
        }
        let compiled = Compiled {
            inputs: findings.inputs.into_iter().map(|(id, ty, _)| (id, ty)).collect(),
            result: variables.resolve(&result),
            given_variables: findings
                .given_variables
                .iter()
                .map(|&(given, variable)| (given, variables.resolved(variable)))
                .collect(),

            constants: findings.constants,
            errors: findings
                .failures
                .iter()
                .map(|failure| failure.describe(sites, &|ty| variables.resolve(ty)))
                .collect(),
            assumptions: findings.assumptions,
            routines: (findings.routines.into_iter())
                .map(|routine| Routine {
                    name: routine.name,
                    arguments: resolve_all(&routine.arguments),
                    result: variables.resolve(&routine.result),
                    trace: sites.trace(routine.site),
                })
                .collect(),
            recursive: findings.is_recursive,
            warnings: findings.warnings,
            types,
            expression_types,
            ..Compiled::default()
        };
        Lowered {
            module: Module {
                values: self.values,
                functions: self.functions,
                task: None,
                routines: compiled.routines.iter().map(|routine| routine.name.clone()).collect(),
                sites: self.sites,
            },
            compiled,
            stored,
        }
    }
}
