//! Follows each of the user's arrays back to those that were lent, by the marks of [`super::identity`].

use rustc_hash::FxHashMap;

use super::identity::{Origin, arrays_in};
use crate::ir;
use crate::lower::Lowering;
use crate::lower::calls::Arguments;
use crate::lower::value::{Value, mentions};
use crate::types::Constant;
use crate::{Descent, Lineages, Step};

const STEP_LIMIT: usize = 6;
const DESCENT_LIMIT: usize = 32;
/// They may return their argument as it is, where NumPy would strip its subclass.
const CONVERSIONS: [&str; 5] =
    ["numpy.array", "numpy.asarray", "numpy.asarray_chkfinite", "numpy.ascontiguousarray", "numpy.asfortranarray"];

#[derive(Default)]
pub struct Tracing {
    by_mark: FxHashMap<ir::Value, Vec<Descent>>,
    found: Lineages,
}

fn unknown(source: Option<usize>) -> Descent {
    Descent { source, steps: vec![Step { operation: Step::UNKNOWN.into(), is_first: true }] }
}

/// Adds a descent, or one that stands for it if there are too many. Only the last step can still make a class certain.
fn add(descents: &mut Vec<Descent>, mut descent: Descent) {
    descent.steps.dedup();
    let is_full = descents.len() >= DESCENT_LIMIT && !descents.contains(&descent);
    if is_full || descent.steps.len() > STEP_LIMIT {
        let last = descent.steps.pop();
        descent = unknown(descent.source.filter(|_| !is_full));
        descent.steps.extend(last);
    }
    if !descents.contains(&descent) {
        descents.push(descent);
    }
}

impl super::Arrays {
    fn lineage(&self, mark: ir::Value) -> Option<Vec<Descent>> {
        self.tracing.by_mark.get(&mark).cloned().or_else(|| match self.origins.get(&mark)? {
            &Origin::Lent(position) => Some(vec![Descent { source: Some(position), steps: Vec::new() }]),
            _ => None,
        })
    }

    /// What to tell the embedder of an array of the result.
    pub(super) fn lineage_number(&mut self, mark: ir::Value) -> u64 {
        let Some(lineage) = self.lineage(mark) else { return 0 };
        self.tracing.found.results.push(lineage);
        self.tracing.found.results.len() as u64
    }

    pub(in crate::lower) fn take_lineages(&mut self) -> Lineages {
        Lineages { lent_count: self.lent_count, ..std::mem::take(&mut self.tracing.found) }
    }
}

impl Lowering<'_> {
    /// The operation and the operands for [`Self::derived`], if this is a user's call of the library.
    pub(in crate::lower) fn traced_operation<'v>(
        &self,
        function: &'v Value,
        arguments: &Arguments,
    ) -> Option<(&'v str, Vec<Value>)> {
        let operation = match function.as_library_name().filter(|_| !self.in_library())? {
            "hook.advanced_get" => return None,
            _ if arguments.keywords.iter().any(|(name, _)| **name == *"subok") => Step::UNKNOWN,
            "hook.array_power" | "hook.call_ufunc" => Step::UFUNC,
            _ if self.is_ufunc(function.as_constant()?) => Step::UFUNC,
            name => name,
        };
        let named = arguments.keywords.iter().map(|(_, value)| value);
        Some((operation, arguments.positional.iter().chain(named).cloned().collect()))
    }

    /// Notes that the arrays within a result of the user's operation come from those within its operands.
    pub(in crate::lower) fn derived(&mut self, operation: &str, operands: &[Value], mut result: Value) -> Value {
        let arrays: Vec<_> = arrays_in(&result.ty).into_iter().map(|(last, _)| last).collect();
        if arrays.is_empty() || self.in_library() {
            return result;
        }
        let (mut descents, mut given) = (Vec::new(), Vec::new());
        for (position, operand) in operands.iter().enumerate() {
            let marks: Vec<_> = arrays_in(&operand.ty).into_iter().map(|(last, _)| operand.words[last]).collect();
            let has_arrays = &mut |item: &Constant| matches!(item, Constant::Type(ty) if !arrays_in(ty).is_empty());
            let holds_others = mentions(&self.persistent.type_variables.resolve(&operand.ty), has_arrays);
            let known = marks.iter().flat_map(|&mark| self.arrays.lineage(mark).unwrap_or_else(|| vec![unknown(None)]));
            for mut descent in known.chain(holds_others.then(|| unknown(None))) {
                descent.steps.push(Step { operation: operation.into(), is_first: position == 0 });
                add(&mut descents, descent);
            }
            given.extend(marks);
        }
        for last in arrays {
            let mark = result.words[last];
            let is_given = given.contains(&mark);
            if is_given && self.arrays.origins.contains_key(&mark) && !CONVERSIONS.contains(&operation) {
                continue;
            }
            if operation != Step::SLICE {
                descents.iter().for_each(|descent| add(&mut self.arrays.tracing.found.made, descent.clone()));
            }
            let origin = self.arrays.origins.get(&mark).copied();
            if is_given || origin.is_none() || self.arrays.lineage(mark).is_some() {
                if self.values.bits(mark).is_none() {
                    continue;
                }
                result.words[last] = self.values.separate_constant(mark);
                self.arrays.origins.extend(origin.map(|origin| (result.words[last], origin)));
            }
            self.arrays.tracing.by_mark.insert(result.words[last], descents.clone());
        }
        result
    }
}
