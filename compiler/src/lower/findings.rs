//! Gathers what lowering has found into a module and its description, once the types have settled.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::flow::Exception;
use super::value::Value;
use crate::ir::{Body, Kind, Module};
use crate::source::Site;
use crate::types::{DType, Name, Scalar, Type};
use crate::{Assumptions, Compiled, Diagnostic, Routine, TypedExpression, TypedSpan};

/// A use of a host routine, before types have settled.
pub struct RoutineUse {
    pub id: crate::RoutineId,
    pub arguments: Vec<Type>,
    pub result: Type,
    pub site: Site,
}

/// What lowering adds to the module besides code.
#[derive(Default)]
pub struct Findings {
    pub failures: Vec<Exception>,
    pub assumptions: Assumptions,
    pub routines: Vec<RoutineUse>,
    pub is_recursive: bool,
    /// Whether the library has asked if the user's Python runs during the call.
    pub minds_pauses: bool,
    /// The function with which the embedder resumes the kernel's result, if that is a generator.
    pub generator: Option<(crate::ir::FunctionId, crate::Generator)>,
    pub warnings: Vec<Diagnostic>,
    /// The user's variables where they are assigned and, if they are to be shown, the expressions, which have no name.
    pub typed_places: Vec<(Site, Option<Name>, Type)>,
    constants: Vec<u8>,
    constant_offsets: FxHashMap<Vec<u8>, u32>,
}

impl Findings {
    /// Whether the user's own Python may run in the middle of a call.
    pub fn lets_python_run(&self) -> bool {
        self.generator.is_some() || self.routines.iter().any(|routine| routine.id.runs_users_python())
    }

    /// Whether two instructions fail in the same way, or call the same routine. In a message, numbers that are held
    /// alike may stand for each other.
    pub fn is_same_use(&self, a: &Kind, b: &Kind) -> bool {
        match (a, b) {
            (Kind::Check(a), Kind::Check(b)) | (Kind::Index(a), Kind::Index(b)) | (Kind::Raise(a), Kind::Raise(b)) => {
                let [a, b] = [a, b].map(|error| &self.failures[error.0 as usize]);
                let shown = |detail: &Value| match detail.as_scalar() {
                    Some(scalar) if a.template.is_some() => Type::Scalar(Scalar::numpy(scalar.number)),
                    _ => detail.ty.clone(),
                };
                (&a.class, &a.template) == (&b.class, &b.template)
                    && a.all_details().iter().map(shown).eq(b.all_details().iter().map(shown))
            }
            (Kind::Routine(a, _), Kind::Routine(b, _)) => {
                let [a, b] = [a, b].map(|&number| &self.routines[number as usize]);
                (a.id, &a.arguments, &a.result) == (b.id, &b.arguments, &b.result)
            }
            _ => false,
        }
    }

    /// The offset of these bytes among the module's constants.
    pub fn constant_offset(&mut self, bytes: Vec<u8>) -> u32 {
        *self.constant_offsets.entry(bytes).or_insert_with_key(|bytes| {
            let offset = self.constants.len().next_multiple_of(8);
            self.constants.resize(offset, 0);
            self.constants.extend(bytes);
            offset as u32
        })
    }
}

pub struct Lowered {
    pub module: Module,
    /// Complete but for what the passes and the emitter add.
    pub compiled: Compiled,
    pub stored: Vec<Option<DType>>,
}

impl Lowering<'_> {
    pub(super) fn finish(mut self, mut body: Body, (arguments, result): (Vec<Value>, Type)) -> Lowered {
        let (inputs, lineages) = (self.share_inputs(), self.arrays.take_lineages());
        self.body.append(&mut body);
        self.functions[0].body = std::mem::take(&mut self.body);
        let object_words = self.object_words().to_vec();
        self.functions[0].parameters.extend(object_words);

        let (variables, sites, findings) =
            (&self.persistent.type_variables, &self.sites, std::mem::take(&mut self.findings));
        let resolve_all = |types: &[Type]| types.iter().map(|ty| variables.resolve(ty)).collect();
        let stored = arguments.iter().map(|argument| self.arrays.stored_in(argument)).collect();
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
        let mut compiled = Compiled {
            inputs,
            result: variables.resolve(&result),
            constants: findings.constants,
            errors: findings
                .failures
                .iter()
                .map(|failure| failure.describe(sites, &|ty| variables.resolve(ty)))
                .collect(),
            assumptions: findings.assumptions,
            lineages,
            routines: (findings.routines.into_iter())
                .map(|routine| Routine {
                    id: routine.id,
                    arguments: resolve_all(&routine.arguments),
                    result: variables.resolve(&routine.result),
                    trace: sites.trace(routine.site),
                })
                .collect(),
            generator: (findings.generator.as_ref()).map(|(_, generator)| crate::Generator {
                step: variables.resolve(&generator.step),
                ..generator.clone()
            }),
            recursive: findings.is_recursive,
            warnings: findings.warnings,
            types,
            expression_types,
            ..Compiled::default()
        };
        let resume = findings.generator.map(|(function, _)| function);
        self.describe_objects(&mut compiled);
        let shares_objects = compiled.sharing.is_shared;
        Lowered {
            module: Module {
                values: self.values,
                functions: self.functions,
                task: None,
                resume,
                sites: self.sites,
                shares_objects,
                is_portable: false,
            },
            compiled,
            stored,
        }
    }
}
