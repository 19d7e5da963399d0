//! Follows each of the user's arrays back to those that were lent, by the marks of [`super::identity`].
//!
//! A whole array of a subclass reduces to one with no axes, so the scalars that come from arrays are followed too, by
//! their words.

use rustc_hash::FxHashMap;

use super::identity::{Origin, arrays_in};
use crate::ir;
use crate::lower::Lowering;
use crate::lower::calls::Arguments;
use crate::lower::value::{Value, mentions, parts};
use crate::types::{Constant, Type};
use crate::{Descent, Lineages, Step};

const STEP_LIMIT: usize = 6;
const DESCENT_LIMIT: usize = 32;
/// They may return their argument as it is, where NumPy would strip its subclass.
const CONVERSIONS: [&str; 5] =
    ["numpy.array", "numpy.asarray", "numpy.asarray_chkfinite", "numpy.ascontiguousarray", "numpy.asfortranarray"];

/// The library's other functions have no rules of their own for subclasses.
const NUMPYS: [&str; 6] = [Step::UFUNC, "numpy.", "ndarray.", "number.", "ufunc.", "builtins.abs"];

#[derive(Default)]
pub struct Tracing {
    by_scalar: FxHashMap<ir::Value, Vec<Descent>>,
    by_mark: FxHashMap<ir::Value, Vec<Descent>>,
    found: Lineages,
}

fn unknown(source: Option<usize>) -> Descent {
    Descent { source, steps: vec![Step { operation: Step::UNKNOWN.into(), is_first: true, gives_scalar: false }] }
}

/// The first word of each of NumPy's numbers within a value.
fn scalars_in(ty: &Type, words: &[ir::Value]) -> Vec<ir::Value> {
    match ty {
        Type::Scalar(scalar) if !scalar.python => vec![words[0]],
        _ => parts(ty).into_iter().flat_map(|(start, part)| scalars_in(part, &words[start..])).collect(),
    }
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
        let has_room = self.tracing.found.results.len() < (u64::MAX >> crate::abi::LINEAGE_SHIFT) as usize;
        let Some(lineage) = self.lineage(mark).filter(|_| has_room) else { return 0 };
        self.tracing.found.results.push(lineage);
        self.tracing.found.results.len() as u64
    }

    /// Those of the scalars within a value.
    fn scalar_descents(&self, value: &Value) -> Vec<Descent> {
        let known = &self.tracing.by_scalar;
        let words = if known.is_empty() { Vec::new() } else { scalars_in(&value.ty, &value.words) };
        words.iter().filter_map(|word| known.get(word)).flatten().cloned().collect()
    }

    pub(in crate::lower) fn take_lineages(&mut self) -> Lineages {
        Lineages { lent_count: self.lent_count(), ..std::mem::take(&mut self.tracing.found) }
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

    /// Notes that the scalars within a value get other words.
    pub(in crate::lower) fn lose_numbers(&mut self, value: &Value) {
        for descent in self.arrays.scalar_descents(value) {
            add(&mut self.arrays.tracing.found.lost_scalars, descent);
        }
    }

    /// Tells the embedder of the scalars in a part of the result, which is at this position.
    pub(super) fn trace_numbers(&mut self, value: &Value, position: &mut Vec<usize>) {
        if let Some(items) = value.items() {
            for (index, item) in items.iter().enumerate() {
                position.push(index);
                self.trace_numbers(item, position);
                position.pop();
            }
        } else if value.is_number() {
            let descents = Some(self.arrays.scalar_descents(value)).filter(|descents| !descents.is_empty());
            self.arrays.tracing.found.scalars.extend(descents.map(|descents| (position.clone(), descents)));
        } else {
            self.lose_numbers(value);
        }
    }

    /// Notes that an operator on numbers has given this result.
    pub(in crate::lower) fn derived_number(&mut self, operands: &[&Value], result: &Value) {
        let descents: Vec<_> = operands.iter().flat_map(|operand| self.arrays.scalar_descents(operand)).collect();
        self.note_scalars(result, &descents);
    }

    fn note_scalars(&mut self, result: &Value, descents: &[Descent]) {
        for word in if descents.is_empty() { Vec::new() } else { scalars_in(&result.ty, &result.words) } {
            // A constant stands for more than one object.
            let tracing = &mut self.arrays.tracing;
            let known = match self.values.bits(word) {
                Some(_) => &mut tracing.found.lost_scalars,
                None => tracing.by_scalar.entry(word).or_default(),
            };
            descents.iter().for_each(|descent| add(known, descent.clone()));
        }
    }

    /// Notes that the arrays and scalars within a result of the user's operation come from those within its operands.
    pub(in crate::lower) fn derived(&mut self, operation: &str, operands: &[Value], mut result: Value) -> Value {
        let arrays: Vec<_> = arrays_in(&result.ty).into_iter().map(|(last, _)| last).collect();
        let gives_scalar = arrays.is_empty();
        if self.in_library() || (gives_scalar && !NUMPYS.iter().any(|prefix| operation.starts_with(prefix))) {
            return result;
        }
        let (mut descents, mut given) = (Vec::new(), Vec::new());
        for (position, operand) in operands.iter().enumerate() {
            let marks: Vec<_> = arrays_in(&operand.ty).into_iter().map(|(last, _)| operand.words[last]).collect();
            let has_arrays = &mut |item: &Constant| matches!(item, Constant::Type(ty) if !arrays_in(ty).is_empty());
            let holds_others = mentions(&self.persistent.type_variables.resolve(&operand.ty), has_arrays);
            let known = marks.iter().flat_map(|&mark| self.arrays.lineage(mark).unwrap_or_else(|| vec![unknown(None)]));
            for mut descent in
                known.chain(holds_others.then(|| unknown(None))).chain(self.arrays.scalar_descents(operand))
            {
                descent.steps.push(Step { operation: operation.into(), is_first: position == 0, gives_scalar });
                add(&mut descents, descent);
            }
            given.extend(marks);
        }
        if gives_scalar {
            // A conversion may give the very word that it got, which then stands for two objects.
            let is_shared = operands.iter().any(|operand| operand.is_number() && operand.words == result.words);
            if is_shared && operation != Step::UFUNC {
                self.lose_numbers(&result);
            }
            self.note_scalars(&result, &descents);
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
                result.words[last] = self.values.separate_flag(mark, mark);
                self.arrays.origins.extend(origin.map(|origin| (result.words[last], origin)));
            }
            self.arrays.tracing.by_mark.insert(result.words[last], descents.clone());
        }
        result
    }
}
